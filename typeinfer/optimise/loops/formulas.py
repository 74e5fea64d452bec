"""Operations that work out terms before a region runs: values, trip counts and guards."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import TypeAlias, cast

from cfg import Assign, Instruction, Span, Var
from cfg.ir.values import Operand
from hoopl import Label
from hoopl._tuples import NamedTuple
from typeinfer.analysis.loops.description import Description, Exit
from typeinfer.analysis.loops.terms import (
    WRAPPING,
    ZERO,
    Applied,
    Atom,
    Factors,
    Length,
    Term,
    floor_divide,
    minimum,
    wrap,
)
from typeinfer.ir import opcodes as op
from typeinfer.ir.effects import ALLOCATES, PURE, Effects
from typeinfer.ir.hints import Unlikely
from typeinfer.ir.operation import Apply, Operation
from typeinfer.library.python.integers import floor_divmod
from typeinfer.machine import ArrayValue, Datum, Machine, Word, meanings
from typeinfer.machine.checks import POLL
from typeinfer.machine.primitives import Primitive
from typeinfer.machine.records import WRITABLE
from typeinfer.types import BOOL, INT, OWNER, Array, Scalar, Type

Input: TypeAlias = tuple[Operand, Type]
"""An operand, and the type that it is read as."""


def formula(
    name: str,
    inputs: Iterable[Input],
    result: Type,
    expand: Callable[..., Datum],
    *,
    polls: bool = False,
    effect: Effects = PURE,
) -> Apply:
    """An operation with no meaning in Python but its expansion, which the interpreter evaluates."""
    inputs = list(inputs)
    types = tuple(kind for _, kind in inputs)
    recorded: list[Callable[..., object]] = []

    def meaning(*values: object) -> object:
        if not recorded:
            from typeinfer.machine.evaluator import Evaluator  # native code never needs it

            recorded.append(Evaluator(expand, types))
        return recorded[0](*values)

    checks, effect = (POLL,) if polls else (), effect._replace(polls=polls)
    operation = Operation(name, types, result, meaning, expand, checks=checks, effect=effect)
    return Apply(operation, tuple(operand for operand, _ in inputs))


def new_buffer(kind: Array, shape: Sequence[int]) -> Apply:
    """An operation that gives one row of items on the stack."""

    def meaning() -> object:
        import numpy

        return numpy.empty(shape, kind.dtype)

    def expand(m: Machine) -> ArrayValue:
        size = m.constant(INT, kind.item.size)
        data, lengths = m.stack(math.prod(shape) * kind.item.size), [*map(size.like, shape)]
        owner, flags = m.constant(OWNER, 0), size.like(WRITABLE)
        return ArrayValue.of(kind, owner, data, flags, lengths, [size] * kind.ndim)

    return Apply(Operation("buffer", (), kind, meaning, expand, effect=ALLOCATES), ())


class Test(NamedTuple):
    """A condition on values that are not integers."""

    text: str
    inputs: tuple[Input, ...]
    fails: Callable[..., Word]


Condition: TypeAlias = Term | Test
"""A term that must not be negative, or a test that must not fail."""


class _Evaluation:
    """The values of terms in words, which wrap. A guard's bounds share most of their parts."""

    def __init__(self, m: Machine, inputs: Mapping[Input, Datum]) -> None:
        self.m, self.inputs, self.overflowed = m, inputs, m.constant(BOOL, False)
        self._known: dict[Term | Atom, Word] = {}
        self._products: dict[tuple[Factors, int], Word] = {}

    def of(self, part: Term | Atom) -> Word:
        if part not in self._known:
            word = self._of_term(part) if isinstance(part, Term) else self._of_atom(part)
            self._known[part] = word
        return self._known[part]

    def _of_term(self, term: Term) -> Word:
        total = self._constant(0)
        for factors, times in sorted(term.summands.items(), key=lambda pair: pair[1] < 0):
            product = self._of_product(factors, abs(times))
            if times < 0:
                total = self._do(Primitive.SUBTRACT_OVERFLOWS, total, product)
            else:
                is_first = total.constant == 0
                total = product if is_first else self._do(Primitive.ADD_OVERFLOWS, total, product)
        return total

    def _of_product(self, factors: Factors, times: int) -> Word:
        if (factors, times) not in self._products:
            words = [*map(self.of, factors)]
            if times != 1 or not words:
                words.append(self._constant(times))
            product = reduce(lambda a, b: self._do(Primitive.MULTIPLY_OVERFLOWS, a, b), words)
            self._products[factors, times] = product
        return self._products[factors, times]

    def _constant(self, value: int) -> Word:
        self.overflowed |= value > INT.max
        return self.m.constant(INT, meanings.wrap(INT, value))

    def _do(self, primitive: Primitive, a: Word, b: Word) -> Word:
        result, overflowed = self.m.overflowing(primitive, a, b)
        self.overflowed |= overflowed
        return result

    def _of_atom(self, atom: Atom) -> Word:
        if isinstance(atom, Length):
            return cast(ArrayValue, self.inputs[atom.array, atom.kind]).shape[atom.axis]
        if not isinstance(atom, Applied):
            return cast(Word, self.inputs[Var(str(atom)), INT])
        a, b = map(self.of, atom.parts)
        if atom.function is floor_divide:
            is_zero = b.equals(0)
            return is_zero.select(0, floor_divmod(self.m, a, is_zero.select(1, b))[0])
        if atom.function is wrap:
            return a.cast(WRAPPING[b.constant]).cast(INT)
        return a.at_most(b) if atom.function is minimum else a.at_least(b)


def _inputs_of(parts: Iterable[Condition]) -> Iterator[Input]:
    for each in parts:
        if isinstance(each, Test):
            yield from each.inputs
            continue
        for atom in each.atoms:
            if isinstance(atom, Applied):
                yield from _inputs_of(atom.parts)
            else:
                yield (atom.array, atom.kind) if isinstance(atom, Length) else (Var(str(atom)), INT)


def _of_terms(
    name: str, parts: Iterable[Condition], result: Scalar, expand: Callable[[_Evaluation], Word]
) -> Apply:
    inputs = list(dict.fromkeys(_inputs_of(parts)))

    def evaluated(m: Machine, *data: Datum) -> Word:
        return expand(_Evaluation(m, dict(zip(inputs, data, strict=True))))

    return formula(name, inputs, result, evaluated)


def value_of(term: Term, kind: Scalar = INT) -> Apply:
    """An operation that gives a term's value, modulo 2**64."""
    return _of_terms(f"value[{term}]", [term], kind, lambda words: words.of(term))


def trip_count(loop: Description) -> Apply:
    """An operation that gives the number of iterations that will pass the counted exits.

    If working out a bound overflows, the count is wrong, but the loop raises before it matters.
    A count beyond an int is cut short, which a loop would take centuries to show.
    """
    exits = loop.exits.values()

    def passing(words: _Evaluation, test: Exit) -> Word:
        left, right, speed = words.of(test.left), words.of(test.right), test.speed.offset
        gap = ((right if test.relation is op.NE else right.at_least(left)) - left).unsigned()
        has_more = left <= right if test.relation is op.LE else gap.remainder(speed).differs(0)
        return (gap / speed).at_most(INT.max - 1).cast(INT).plus(has_more.cast(INT))

    def expand(words: _Evaluation) -> Word:
        return reduce(Word.at_most, (passing(words, test) for test in exits))

    return _of_terms("trip_count", (x for e in exits for x in (e.left, e.right)), INT, expand)


def _is_outside(words: _Evaluation, term: Term, low: float, high: float) -> Word:
    """Where the bounds are next to zero, `a - b` is tested by comparing `a` with `b`."""
    taken = Term({part: -times for part, times in term.summands.items() if times < 0})
    if not (low in (-math.inf, 0, 1) and high in (math.inf, 0, -1)):
        taken = ZERO
    a, b = words.of(term + taken), words.of(taken)
    outside = words.m.constant(BOOL, False)
    if low > INT.min:
        outside |= a < b if low == 0 else a <= b + int(min(low - 1, INT.max))
    if high < INT.max:
        outside |= a > b if high == 0 else a >= b + int(max(high + 1, INT.min))
    return outside


class Guard:
    """Conditions that are tested together. Those on one quantity become one range."""

    def __init__(self) -> None:
        self._ranges: dict[Term, tuple[float, float]] = {}
        self._tests: dict[tuple[str, tuple[Input, ...]], Test] = {}

    def add(self, conditions: Iterable[Condition]) -> None:
        """Test these too."""
        for each in conditions:
            if isinstance(each, Test):
                self._tests[each.text, each.inputs] = each
            elif not each.is_natural:
                self._add_range(each)

    def __bool__(self) -> bool:
        """Whether it tests anything."""
        return bool(self._ranges or self._tests)

    def _add_range(self, term: Term) -> None:
        """`scale * quantity + offset >= 0`, where the quantity's first coefficient is positive."""
        varying = {factors: times for factors, times in sorted(term.summands.items()) if factors}
        scale = math.gcd(*varying.values()) or 1
        if next(iter(varying.values()), 1) < 0:
            scale = -scale
        quantity = Term({factors: times // scale for factors, times in varying.items()})
        low, high = self._ranges.get(quantity, (-math.inf, math.inf))
        if scale > 0:
            self._ranges[quantity] = max(low, -(term.offset // scale)), high
        else:
            self._ranges[quantity] = low, min(high, term.offset // -scale)

    def fails(self) -> Apply:
        """An operation that is true unless every condition is sure to hold. It never raises."""
        ranges, tests = dict(self._ranges), list(self._tests.values())

        def expand(words: _Evaluation) -> Word:
            failed = words.m.constant(BOOL, False)
            for term, (low, high) in ranges.items():
                failed |= _is_outside(words, term, low, high)
            for test in tests:
                failed |= test.fails(*(words.inputs[each] for each in test.inputs))
            return failed | words.overflowed

        return _of_terms("guard_fails", [*ranges, *tests], BOOL, expand)

    def branch(self, checked: Label, fast: Label, span: Span) -> list[Instruction]:
        """The end of a block that goes to one copy of a region or the other."""
        failed = Var("%guard")
        return [
            Assign(failed.name, self.fails(), span=span),
            Unlikely(failed, checked, fast, span=span),
        ]

    def __str__(self) -> str:
        said = []
        for term, (low, high) in self._ranges.items():
            text = f"{low} <= {term}" if low > INT.min else str(term)
            said.append(
                f"{text} <= {high}" if high < INT.max else text if low > INT.min else f"{term} fits"
            )
        said += (test.text for test in self._tests.values())
        return "the guard tests that " + ", ".join(said) if said else "the bounds are always safe"
