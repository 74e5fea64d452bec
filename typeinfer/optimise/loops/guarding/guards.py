"""One operation that tests, by interval arithmetic, all that a region's fast copy relies on.

It never raises: if its own arithmetic overflows, it fails. So an operation whose term it has
bounded cannot overflow either.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

from cfg.ir.values import Operand
from typeinfer.ir.operation import Apply, Operation
from typeinfer.library.python.integers import floor_divmod
from typeinfer.machine import Machine, Word
from typeinfer.machine.primitives import Primitive
from typeinfer.machine.records import WRITABLE
from typeinfer.optimise.loops.symbolic.terms import Term
from typeinfer.types import BOOL, FLOAT, INT, Type

_ARITHMETIC = {
    "+": (operator.add, Primitive.ADD_OVERFLOWS),
    "-": (operator.sub, Primitive.SUBTRACT_OVERFLOWS),
    "*": (operator.mul, Primitive.MULTIPLY_OVERFLOWS),
}


class Condition(NamedTuple):
    """By `kind`, the parts are:

    bounded     a term, whose bounds must not overflow
    <, <=       two terms, which compare so for all their values
    nonzero     an operand that converts to a float
    writable    an array's operand and type
    """

    kind: str
    parts: tuple[Any, ...]

    def __str__(self) -> str:
        first, *others = self.parts
        if self.kind in ("<", "<="):
            return f"{first} {self.kind} {others[0]}"
        return f"{first} {'fits' if self.kind == 'bounded' else f'is {self.kind}'}"


def guard_fails(conditions: Iterable[Condition]) -> Apply:
    """A bool that is true unless all the conditions are sure to hold."""
    unique = list(dict.fromkeys(conditions))
    inputs = inputs_of(unique)

    def fails(numbers: "_Numbers", values: Sequence[Any]) -> Any:
        bounds = _Bounds(numbers, dict(zip(inputs, values, strict=True)))
        for condition in unique:
            bounds.require(condition)
        return numbers.verdict()

    operation = Operation(
        "guard_fails",
        tuple(kind for _, kind in inputs),
        BOOL,
        lambda *values: fails(_Numbers(), values),
        lambda m, *values: fails(_Words(m), values),
    )
    return Apply(operation, tuple(operand for operand, _ in inputs))


def inputs_of(conditions: list[Condition]) -> list[tuple[Operand, Type]]:
    inputs: dict[tuple[Operand, Type], None] = {}
    seen: set[Term] = set()
    pending: list[Term | Condition] = [*conditions]
    for each in pending:
        if each.kind in ("operand", "nonzero"):
            inputs[each.parts[0], INT if each.kind == "operand" else FLOAT] = None
        elif each.kind in ("length", "writable"):
            inputs[each.parts[0], each.parts[1]] = None
        new = [part for part in each.parts if type(part) is Term and part not in seen]
        seen.update(new)
        pending += new
    return list(inputs)


class _Numbers:
    """The guard's arithmetic on Python's ints, for the interpreter."""

    failed: Any = False

    def verdict(self) -> Any:
        return self.failed

    def fail_if(self, failed: Any) -> None:
        self.failed |= failed

    def constant(self, value: int) -> Any:
        fits = INT.min <= value <= INT.max
        self.fail_if(not fits)
        return value if fits else 0

    def compute(self, kind: str, a: Any, b: Any) -> Any:
        return self.constant(_ARITHMETIC[kind][0](a, b))

    def divide(self, a: Any, positive: Any) -> Any:
        return a // positive

    def least(self, a: Any, b: Any) -> Any:
        return min(a, b)

    def greatest(self, a: Any, b: Any) -> Any:
        return max(a, b)

    def is_zero(self, number: Any) -> Any:
        return number == 0

    def is_read_only(self, array: Any) -> Any:
        return not array.flags.writeable


class _Words(_Numbers):
    """The same in primitives."""

    def __init__(self, m: Machine) -> None:
        self.m, self.failed = m, m.constant(BOOL, False)
        self._linear: dict[Word, tuple[Word, int, int]] = {}
        """For a word that is `base * scale + offset`, those three."""
        self._limits: dict[Word, tuple[int, int]] = {}

    def verdict(self) -> Any:
        for base, (low, high) in self._limits.items():
            self.fail_if((base < min(low, INT.max)) | (base > max(high, INT.min)) | (low > high))
        return self.failed

    def _compute_linear(self, kind: str, a: Word, constant: int) -> Word:
        """One test of its range shows that all of `3 * n` and `3 * n + 1` fit."""
        compute = _ARITHMETIC[kind][0]
        base, scale, offset = self._linear.get(a, (a, 1, 0))
        scale, offset = scale * constant if kind == "*" else scale, compute(offset, constant)
        low, high = self._limits.get(base, (INT.min, INT.max))
        least, greatest = -((offset - INT.min) // scale), (INT.max - offset) // scale
        self._limits[base] = max(low, least), min(high, greatest)
        result: Word = compute(a, constant)
        self._linear[result] = base, scale, offset
        return result

    def constant(self, value: int) -> Word:
        return self.m.constant(INT, super().constant(value))

    def compute(self, kind: str, a: Word, b: Word) -> Any:
        if a.constant is not None and b.constant is not None:
            return super().compute(kind, a.constant, b.constant)
        if a.constant is not None and kind != "-":
            a, b = b, a
        if b.constant is not None and (kind != "*" or b.constant > 0):
            return self._compute_linear(kind, a, b.constant)
        result, overflowed = self.m.overflowing(_ARITHMETIC[kind][1], a, b)
        self.fail_if(overflowed)
        return result

    def divide(self, a: Word, positive: Word) -> Word:
        return floor_divmod(self.m, a, positive)[0]

    def least(self, a: Word, b: Word) -> Word:
        return a.at_most(b)

    def greatest(self, a: Word, b: Word) -> Word:
        return a.at_least(b)

    def is_zero(self, number: Word) -> Word:
        return number.equals(0)

    def is_read_only(self, array: Any) -> Any:
        return (array.flags & WRITABLE).equals(0)


class _Bounds:
    """The least and greatest value of each term."""

    def __init__(self, numbers: _Numbers, inputs: dict[tuple[Operand, Type], Any]) -> None:
        self.numbers, self.inputs = numbers, inputs
        self.known: dict[Term, tuple[Any, Any]] = {}

    def require(self, condition: Condition) -> None:
        numbers, parts = self.numbers, condition.parts
        if condition.kind == "bounded":
            self.of(parts[0])
        elif condition.kind == "nonzero":
            numbers.fail_if(numbers.is_zero(self.inputs[parts[0], FLOAT]))
        elif condition.kind == "writable":
            numbers.fail_if(numbers.is_read_only(self.inputs[parts[0], parts[1]]))
        else:
            high, low = self.of(parts[0])[1], self.of(parts[1])[0]
            numbers.fail_if(high >= low if condition.kind == "<" else high > low)

    def of(self, term: Term) -> tuple[Any, Any]:
        if term not in self.known:
            self.known[term] = self._find(term)
        return self.known[term]

    def _find(self, term: Term) -> tuple[Any, Any]:
        numbers, kind, parts = self.numbers, term.kind, term.parts
        if kind == "constant":
            return (numbers.constant(parts[0]),) * 2
        if kind == "operand":
            return (self.inputs[parts[0], INT],) * 2
        if kind == "length":
            return (self.inputs[parts[0], parts[1]].shape[parts[2]],) * 2
        low, high = self.of(parts[0])
        zero, one = numbers.constant(0), numbers.constant(1)
        if kind == "fit":
            numbers.fail_if((low < parts[1]) | (high > parts[2]))
            return low, high
        if kind == "width":
            width = numbers.compute("+", numbers.compute("-", high, low), one)
            return zero, numbers.greatest(width, zero)
        other_low, other_high = self.of(parts[1])
        if kind == "between":
            return low, other_high
        if kind == "//":
            numbers.fail_if(other_low < one)
            divisors = [numbers.greatest(end, one) for end in _ends(other_low, other_high)]
            return self._corners(numbers.divide, _ends(low, high), divisors)
        combine = self._combiner(kind)
        if kind == "*":
            return self._corners(combine, _ends(low, high), _ends(other_low, other_high))
        if kind == "-":
            other_low, other_high = other_high, other_low
        least = combine(low, other_low)
        return least, least if low is high and other_low is other_high else combine(
            high, other_high
        )

    def _combiner(self, kind: str) -> Callable[[Any, Any], Any]:
        if kind in _ARITHMETIC:
            return lambda a, b: self.numbers.compute(kind, a, b)
        return self.numbers.least if kind == "min" else self.numbers.greatest

    def _corners(
        self, combine: Callable[[Any, Any], Any], lefts: Sequence[Any], rights: Sequence[Any]
    ) -> tuple[Any, Any]:
        corners = [combine(left, right) for left in lefts for right in rights]
        return reduce(self.numbers.least, corners), reduce(self.numbers.greatest, corners)


def _ends(low: Any, high: Any) -> tuple[Any, ...]:
    return (low,) if low is high else (low, high)
