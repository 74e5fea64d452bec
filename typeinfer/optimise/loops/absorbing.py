"""Leave the last bit of a power open, where what is done with it may not show that bit.

    total += (a[i] - mean) ** 2         if x**2 + y**2 < 1.0:

C's `pow` gives one of two floats that are quick to find, and mostly they are the same. When they
are not, a sum often cannot tell them apart, and a comparison hardly ever does. So the expression
around a power is worked out on intervals, and `pow` is called only if its two ends differ.

Each node stays where it was, with its checks. All but the last give an *open* number: a tuple of
an `Enclosure`, and then of the plain floats from which the exact number can be had.
"""

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, cast

from cfg import Assign, Const, Var
from hoopl import Label
from hoopl._frozen import evolve
from typeinfer.analysis.definitions import Site
from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import Apply, Operation
from typeinfer.legality import Declined, legal
from typeinfer.library.python.arithmetic import libm
from typeinfer.library.python.floats import is_negative
from typeinfer.library.python.powers import Enclosure, enclose, has_formula
from typeinfer.machine import Datum, Machine, Record, Word, convert
from typeinfer.machine.records import words_of
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import formula
from typeinfer.types import FLOAT, FLOAT64, INT64, Tuple

MOST_FLOATS = 16
"""In one open number."""
_ORDERINGS = op.LT, op.LE, op.GT, op.GE
_SCALINGS = op.MUL, op.TRUEDIV


class _Expression(NamedTuple):
    """A power, or an operation with one in it. A part that is None is a plain float."""

    site: Site
    parts: tuple["_Expression | None", ...]

    def walk(self) -> Iterator["_Expression"]:
        """Itself, and the expressions inside it."""
        yield self
        for part in filter(None, self.parts):
            yield from part.walk()

    @property
    def type(self) -> Tuple:
        """That of its open number."""
        plain = sum(each.parts.count(None) for each in self.walk())
        return Tuple((FLOAT,) * (len(Enclosure._fields) + plain))


def absorb_powers(editor: Editor) -> None:
    """Rewrite each largest expression of powers in a loop."""
    labels = (at for loop in editor.info.outermost for at in loop.labels if at in editor.info.hot)
    for label in () if editor.fastmath else labels:
        for root in _expressions(editor, label):
            with suppress(Declined):
                _absorb(editor, root)


# Finding


def _expressions(editor: Editor, label: Label) -> list[_Expression]:
    """Those of a block that are more than a power, and part of no other."""
    definitions, found = editor.info.definitions, dict[Site, _Expression]()
    for site in definitions.sites[label]:
        if _exponent(site):
            found[site] = _Expression(site, (None,))
        elif site.opcode in (op.ADD, op.SUB, *_SCALINGS, *_ORDERINGS) and _are_real(site, 0, 1):
            sources = (found.get(cast(Site, each)) for each in definitions.inputs(site))
            left, right = (
                each if each and _may_stay_open(editor, each) else None for each in sources
            )
            # Only a product with a plain number, or a quotient by one, is monotone.
            if not legal(site.opcode is not op.TRUEDIV and not (site.opcode is op.MUL and left)):
                right = None
            if left or right:
                found[site] = _Expression(site, (left, right))
                for part in filter(None, (left, right)):
                    del found[part.site]
    return [each for each in found.values() if any(each.parts)]


def _exponent(site: Site) -> int:
    """That of a power which is C's `pow` of a float and a small natural constant, or else 0."""
    if not site.operation or site.opcode not in (op.POW, op.REAL_POW):
        return 0
    n = getattr(site.node.operands[1], "value", None)
    is_of_c = legal(not hasattr(site.operation.meaning, "nin") and type(n) in (int, float))
    is_usual = is_of_c and has_formula(n) and legal(n in range(2, 13))
    return int(cast(float, n)) if is_usual and _are_real(site, 0) else 0


def _are_real(site: Site, *positions: int) -> bool:
    """Whether some operands are floats of 64 bits, or constants that those hold."""
    pairs = [*zip(site.node.operands, cast(Operation, site.operation).operands, strict=True)]
    return bool(site.node.writes()) and all(
        legal(kind in (FLOAT, FLOAT64) or _is_small_int(operand))
        for operand, kind in map(pairs.__getitem__, positions)
    )


def _is_small_int(operand: object) -> bool:
    return type(operand) is Const and type(operand.value) is int and abs(operand.value) < 2**53


def _may_stay_open(editor: Editor, part: _Expression) -> bool:
    """Whether it is a float that only one operand reads."""
    site, info = part.site, editor.info
    reads = sum(info.definitions.inputs(s).count(site) for s in info.definitions.sites[site.label])
    is_live = any(site.node.writes()[0] in info.live[to] for to in editor.successors(site.label))
    is_small = len(part.type.fields) <= MOST_FLOATS
    return is_small and site.gives_float and legal(reads == 1) and legal(not is_live)


# Rewriting


def _absorb(editor: Editor, root: _Expression) -> None:
    names = {each.site: editor.fresh("open") for each in root.walk() if each is not root}
    nodes = {each.site: _rewritten(each, names) for each in root.walk()}
    reason = "it seldom shows a power's last bit"
    editor.draw("absorb_power", root.site.node, [*reversed(nodes.values())], reason)
    for site, node in nodes.items():
        editor.blocks[site.label][site.position] = node


def _rewritten(whole: _Expression, names: dict[Site, Var]) -> Assign:
    """The node for the last operation of an expression. It stays open if it has one of `names`."""
    site, old = whole.site, cast(Operation, whole.site.operation)
    inputs = [
        (names[part.site], part.type) if part else (site.node.operands[at], old.operands[at])
        for at, part in enumerate(whole.parts)
    ]

    def expand(m: Machine, *operands: Datum) -> Datum:
        ends, plain = [], list[Word]()
        for part, operand in zip(whole.parts, operands, strict=True):
            words = words_of(operand) if part else [convert(m, operand, FLOAT)] * 4
            ends.append(Enclosure(*words[:3]))
            plain += words[3:]
        if site in names:
            return Record(whole.type, [*_enclosed(m, site, ends), *plain])
        is_test = site.opcode in _ORDERINGS
        value, is_sure = _decided(site, *ends) if is_test else _closed(m, whole, ends)
        return m.choose(~is_sure, lambda: _exact(whole, iter(plain)), lambda: value, rarely=True)

    value = formula(f"open_{old.name}", inputs, whole.type if site in names else old.result, expand)
    new = evolve(value.operation, checks=old.checks, removed=old.removed, detail=site.opcode)
    target = names[site].name if site in names else site.node.writes()[0]
    return Assign(target, Apply(new, value.arguments), span=site.node.span)


def _enclosed(m: Machine, site: Site, operands: Sequence[Enclosure]) -> Enclosure:
    """Rounding is monotone, so the ends need no rounding outwards."""
    operation = cast(Operation, site.operation)
    if n := _exponent(site):
        if not legal(not operation.may_raise):
            _check_overflow(m, operation, operands[0].likeliest, n)
        return enclose(operands[0].likeliest, n)
    a, b = operands
    if site.opcode is op.SUB:
        b = Enclosure(b.likeliest, b.high, b.low)
    if site.opcode is op.TRUEDIV and not legal(not operation.may_raise):
        operation.expand(m, a.likeliest, b.likeliest)
    likeliest, low, high = map(cast(op.Opcode, site.opcode).functions[0], a, b)
    if legal(site.opcode not in _SCALINGS):
        return Enclosure(likeliest, low, high)
    turns = is_negative((a if a.low is a.high else b).likeliest)
    return Enclosure(likeliest, turns.select(high, low), turns.select(low, high))


def _check_overflow(m: Machine, power: Operation, base: Word, n: int) -> None:
    """The bases that overflow start near the root of the greatest float."""
    least = sys.float_info.max ** (1 / n) * (1 - 2**-46)
    try:
        while True:
            power.meaning(least := math.nextafter(least, math.inf), n)
    except OverflowError as error:
        m.fail_if((abs(base) >= least) & base.is_finite(), OverflowError, error.args[-1])


def _closed(m: Machine, whole: _Expression, operands: Sequence[Enclosure]) -> tuple[Word, Word]:
    """A float, and whether it is sure."""
    likeliest, low, high = _enclosed(m, whole.site, operands)
    is_sure = low >= high  # unlike `==`, this takes one jump
    if not legal(all(each.site.opcode not in _SCALINGS for each in whole.walk())):
        is_sure &= low.reinterpret(INT64).equals(high.reinterpret(INT64))  # as of 0.0 and -0.0
    return likeliest, is_sure


def _decided(site: Site, left: Enclosure, right: Enclosure) -> tuple[Word, Word]:
    """Whether a comparison holds, and whether that is sure, as it is not if any end is NaN."""
    holds = cast(op.Opcode, site.opcode).functions[0](left.likeliest, right.likeliest)
    return holds, (left.high - right.low) * (left.low - right.high) > 0


def _exact(part: _Expression | None, plain: Iterator[Word]) -> Word:
    if part is None:
        return next(plain)
    first, *rest = (_exact(each, plain) for each in part.parts)
    if n := _exponent(part.site):
        return libm("pow", first, first.like(n))
    return cast(Word, cast(op.Opcode, part.site.opcode).functions[0](first, *rest))
