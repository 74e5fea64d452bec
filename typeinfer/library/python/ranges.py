"""The steps of a `for` loop over a range."""

import operator

from cfg.ir import intrinsics
from typeinfer.ir.opcodes import ADVANCE
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.python.declaring import declarer
from typeinfer.machine import Machine, Word, convert
from typeinfer.machine.checks import DOMAIN, OVERFLOW, SATURATION
from typeinfer.machine.primitives import Primitive
from typeinfer.types import BOOL, BOOL_, INT

table = Table()
declare = declarer(table, "bi", INT)

COUNTING_UP = Operation("lt.int", (INT, INT), BOOL, operator.lt, lambda m, a, b: a < b)
COUNTING_DOWN = Operation("gt.int", (INT, INT), BOOL, operator.gt, lambda m, a, b: a > b)


@table.resolves(intrinsics.range_step)
def resolve_step(request: Request) -> Operation | None:
    if not request.are_scalars("biu", 1) or request.types[0] is BOOL_:
        return None
    as_int = request.part(int, *request.facts)

    def expand(m: Machine, step: Word) -> Word:
        checked: Word = convert(m, as_int.apply(m, step), INT)
        m.check(DOMAIN, lambda: checked.equals(0), "range() arg 3 must not be zero")
        return checked

    return request.operation(INT, expand, DOMAIN, *(OVERFLOW for _ in as_int.checks))


@declare((intrinsics.in_range,), arity=3, result=BOOL)
def in_range(m: Machine, counter: Word, stop: Word, step: Word) -> Word:
    return (step > 0).select(counter < stop, counter > stop)


def _advance(m: Machine, counter: Word, step: Word) -> Word:
    if not m.needs(SATURATION):
        return counter.plus(step)
    total, overflowed = m.overflowing(Primitive.ADD_OVERFLOWS, counter, step)

    def end() -> Word:
        return (step > 0).select(step.like(INT.max), INT.min)

    return m.choose(overflowed, end, lambda: total, rarely=True)


@table.resolves(intrinsics.advance)
def resolve_advance(request: Request) -> Operation | None:
    """A counter that would overflow stops at the end of the ints, which fails the loop's test."""
    if request.types != (INT, INT):
        return None
    assert ADVANCE.meaning
    operation = Operation(
        "advance", (INT, INT), INT, ADVANCE.meaning, _advance, checks=(SATURATION,)
    )
    # The counter has just passed the loop's test, so there is room for one more.
    return operation.without(SATURATION) if request.constant(1) in (1, -1) else operation
