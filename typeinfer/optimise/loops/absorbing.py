"""Leave the last bit of a power open, where what is done with it would not show that bit.

    total += (a[i] - mean) ** 2         if x**2 + y**2 < 1.0:

C's `pow` gives one of two floats that are quick to find, and mostly they are the same. When they
are not, a total that is larger than the power still seldom tells them apart, and a comparison
hardly ever does. So the whole expression is worked out on intervals, and `pow` is called only if
the two ends differ.
"""

import operator
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, reduce
from typing import NamedTuple, TypeAlias, cast

from cfg import Assign, Const, Instruction, Perform, Var
from cfg.ir.values import Operand
from hoopl import Label, Loop
from hoopl._frozen import evolve
from typeinfer.analysis.definitions import Site
from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import Apply, Operation
from typeinfer.legality import Declined, legal, prefer, require
from typeinfer.library.python import powers
from typeinfer.machine import Machine, Word, convert
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import Input, formula
from typeinfer.types import FLOAT, FLOAT64, NONE, Scalar

_ORDERINGS = op.LT, op.LE, op.GT, op.GE
Ends: TypeAlias = tuple[Word, Word]
Part: TypeAlias = "Expression | int"
"""An int is the position of an input."""


class Expression(NamedTuple):
    """An operation on floats with a power in it."""

    site: Site
    parts: tuple[Part, ...]

    def walk(self) -> Iterator["Expression"]:
        """Itself, and the expressions inside it."""
        yield self
        for part in self.parts:
            yield from part.walk() if isinstance(part, Expression) else ()

    @property
    def powers(self) -> list["Expression"]:
        return [each for each in self.walk() if _exponent(each.site)]


def absorb_powers(editor: Editor) -> None:
    """Rewrite each comparison of powers in a loop, and each addition of them to a total."""
    for label in (at for loop in editor.info.outermost for at in loop.labels):
        if label in editor.info.hot:
            _absorb_in(editor, label)


def _absorb_in(editor: Editor, label: Label) -> None:
    replaced: dict[Site, list[Instruction]] = {}
    sites = editor.info.definitions.sites[label]
    for site in reversed(sites):
        if site not in replaced and site.opcode in (op.ADD, op.SUB, *_ORDERINGS):
            with suppress(Declined):
                replaced |= _Absorption(editor, site).apply()
    if replaced:
        editor.add([node for site in sites for node in replaced.get(site, [site.node])])


def _exponent(site: Site) -> int:
    """That of a power which is C's `pow` of a float and a small constant, or else 0."""
    if not site.operation or site.opcode not in (op.POW, op.REAL_POW):
        return 0
    exponent = getattr(site.node.operands[1], "value", None)
    is_of_c = legal(not hasattr(site.operation.meaning, "nin") and type(exponent) in (int, float))
    is_usual = is_of_c and powers.has_formula(exponent) and exponent in range(2, 7)
    return int(cast(float, exponent)) if is_usual and _is_real(site, 0) else 0


def _is_real(site: Site, position: int) -> bool:
    """Whether an operand is a float of 64 bits, or a constant that one holds."""
    operand, kinds = site.node.operands[position], cast(Operation, site.operation).operands
    is_small = type(operand) is Const and type(operand.value) is int and abs(operand.value) < 2**53
    return legal(is_small or kinds[position] in (FLOAT, FLOAT64))


class _Absorption:
    """The expression that ends at a node. Each input is copied where the expression read it."""

    def __init__(self, editor: Editor, root: Site) -> None:
        self._editor, self._inputs = editor, list[tuple[Site, Input]]()
        self._has_power = cache(self._is_of_power)
        if not self._has_power(root):
            raise Declined("it has a power")
        self._root = self._expression(root)

    def _is_of_power(self, site: Site) -> bool:
        if _exponent(site):
            return True
        if site.opcode not in (op.ADD, op.SUB, op.MUL, *_ORDERINGS):
            return False
        if not (_is_real(site, 0) and _is_real(site, 1)):
            return False
        inner = [each for position in (0, 1) if (each := self._inner(site, position))]
        if site.opcode is op.MUL:  # of a power, whose ends have one sign, and a plain number
            return legal(len(inner) == 1) and legal(inner[0].opcode not in (op.ADD, op.SUB))
        return bool(inner)

    def _inner(self, site: Site, position: int) -> Site | None:
        """What computes an operand, if it has a power and nothing else reads it."""
        definitions = self._editor.info.definitions
        source = definitions.inputs(site)[position]
        if not isinstance(source, Site) or not legal(source.label is site.label):
            return None
        name, successors = source.node.writes()[0], self._editor.successors(site.label)
        if not self._has_power(source):
            return None
        reads = sum(
            definitions.inputs(each).count(source) for each in definitions.sites[site.label]
        )
        is_live = any(name in self._editor.info.live[to] for to in successors)
        return source if legal(reads == 1 and not is_live) else None

    def _expression(self, site: Site) -> Expression:
        parts: list[Part] = []
        for position in range(1 if _exponent(site) else 2):
            if not _exponent(site) and (source := self._inner(site, position)):
                parts.append(self._expression(source))
            else:
                kind = cast(Operation, site.operation).operands[position]
                parts.append(len(self._inputs))
                self._inputs.append((site, (site.node.operands[position], kind)))
        return Expression(site, tuple(parts))

    def _estimator(self) -> Callable[[Expression, list[Word]], tuple[Word, Word]]:
        if self._root.site.opcode in _ORDERINGS:
            return _comparison
        around = [loop for loop in self._editor.info.loops if self._root.site.label in loop.labels]
        if self._is_total_of(around[0]):
            return _long_sum
        prefer(self._is_total_of(around[-1]), "it adds to a total")
        require(len(self._root.powers) == 1, "it has one power")
        return _short_sum

    def _is_total_of(self, loop: Loop) -> bool:
        info = self._editor.info
        totals = map(found.reduction, info.carried(loop)) if (found := info.describe(loop)) else ()
        return any(self._root.site is at for total in totals if total for at, _ in total.updates)

    def apply(self) -> dict[Site, list[Instruction]]:
        """The nodes that stand for each of the expression's."""
        root, node = self._root, cast(Assign, self._root.site.node)
        estimate = self._estimator()
        new = {each.site: _check_of(each.site) for each in root.walk()}
        inputs: list[Input] = []
        for site, (operand, kind) in self._inputs:
            held: Operand = self._editor.fresh("operand") if type(operand) is Var else operand
            if isinstance(held, Var):
                new[site].append(Assign(held.name, operand, span=site.node.span))
            inputs.append((held, kind))

        def expand(m: Machine, *operands: Word) -> Word:
            words = [convert(m, each, FLOAT) for each in operands]
            if m.fastmath:
                return _exact(m, root, words)
            value, is_sure = estimate(root, words)
            return m.choose(~is_sure, lambda: _exact(m, root, words), lambda: value, rarely=True)

        result = cast(Scalar, cast(Operation, root.site.operation).result)
        value = formula("with_powers", inputs, result, expand)
        if estimate is _comparison:  # as a power would, it keeps LLVM from vectorising
            value = Apply(evolve(value.operation, detail=op.POW), value.arguments)
        merged = node.with_value(value)
        self._editor.draw("absorb_power", node, [merged], "it seldom shows a power's last bit")
        new[root.site].append(merged)
        return new


def _check_of(site: Site) -> list[Instruction]:
    """If the node is a power that may raise, one that does no more than that."""
    operation = cast(Operation, site.operation)
    if not _exponent(site) or legal(not operation.may_raise):
        return []

    def expand(m: Machine, base: Word, exponent: Word) -> None:
        with m.when(abs(base) > 2.0 ** (1000 // _exponent(site)), rarely=True):
            operation.expand(m, base, exponent)

    def meaning(base: float, exponent: float) -> None:
        operation.meaning(base, exponent)

    check = evolve(operation, name="check_power", result=NONE, meaning=meaning, expand=expand)
    return [Perform(Apply(check, tuple(site.node.operands)), span=site.node.span)]


def _function(site: Site) -> Callable[[Word, Word], Word]:
    return cast(op.Opcode, site.opcode).functions[0]


def _exact(m: Machine, part: Part, words: list[Word]) -> Word:
    if isinstance(part, int):
        return words[part]
    first, *rest = (_exact(m, each, words) for each in part.parts)
    if exponent := _exponent(part.site):
        return powers.c_power(m, first, first.like(exponent))
    return _function(part.site)(first, *rest)


def _interval(part: Part, words: list[Word], of_power: Callable[[Word, int], Ends]) -> Ends:
    """Rounding is monotone, so the ends need no rounding outwards."""
    if isinstance(part, int):
        return words[part], words[part]
    (low, high), *others = (_interval(each, words, of_power) for each in part.parts)
    if exponent := _exponent(part.site):
        return of_power(low, exponent)
    [(other_low, other_high)] = others
    if part.site.opcode is op.ADD:
        return low + other_low, high + other_high
    if part.site.opcode is op.SUB:
        return low - other_high, high - other_low
    ends, factor = (low * other_low, high * other_high), low if low is high else other_low
    return (factor < 0).select(*ends[::-1]), (factor < 0).select(*ends)


def _rough_power(base: Word, n: int) -> Ends:
    """Floats either side of a product, as far as it and `pow` can err. Overflow gives NaN."""
    power = reduce(operator.mul, [base] * n)
    doubt = (abs(power) if n % 2 else power).intrinsic("fma", (n + 0.25) * 2.0**-53, 2.0**-1000)
    return power - doubt, power + doubt


def _comparison(root: Expression, words: list[Word]) -> tuple[Word, Word]:
    """Whether it holds, and whether that is sure."""
    left, right = (_interval(each, words, _rough_power) for each in root.parts)
    # With a test of its own for the value, LLVM cannot make that a jump that is hard to predict.
    holds = left[0] < right[1] if root.site.opcode in (op.LT, op.LE) else left[1] > right[0]
    return holds, (left[1] < right[0]) | (left[0] > right[1])


def _long_sum(root: Expression, words: list[Word]) -> tuple[Word, Word]:
    """Its value, and whether that is sure. A large total absorbs even a rough power's doubt."""
    low, high = _interval(root, words, _rough_power)
    if legal(all(each.site.opcode is not op.MUL for each in root.walk())):
        return low, low.equals(high)
    return low, low.equals(high) & low.differs(0)  # the ends do not tell a zero's sign


def _short_sum(root: Expression, words: list[Word]) -> tuple[Word, Word]:
    """Its value, and whether that is sure. It has one power, whose ends come in either order."""
    [power] = root.powers
    one, other = _interval(root, words, powers.candidates)
    base = words[cast(int, power.parts[0])]
    return one, one.equals(other) & powers.is_moderate(base, _exponent(power.site))
