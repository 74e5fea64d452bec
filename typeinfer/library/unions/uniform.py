"""Arithmetic whose cases all give one value, and differ only in its tag and in what they check.

`x * 0.5` is the same product whether `x` is a `float` or a `float64`. So the operation of NumPy's
case can stand for all, and the passes that know its opcode treat it as they always do.
"""

from collections.abc import Sequence

from cfg import Const
from cfg.ir.intrinsics import finish_total
from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request
from typeinfer.legality import legal
from typeinfer.types import INT, Scalar, Union
from typeinfer.types.facts import Fact

_SAME_IN_NUMPY = {
    op.ADD, op.SUB, op.MUL, op.TRUEDIV, op.FLOORDIV, op.MOD, op.POW, op.NEG, op.POS, op.ABS,
    op.AND, op.OR, op.XOR, op.INVERT, op.LSHIFT, op.RSHIFT, *op.COMPARISONS,
}  # fmt: skip
"""Where Python's form of these gives a real number, NumPy's gives the same in that one's twin."""


def uniform_operation(
    request: Request, cases: Sequence[tuple[Sequence[Fact], Operation]]
) -> Operation | None:
    """The principal case's operation, if it gives the value of each case that does not raise."""
    payloads = [kind.shared if isinstance(kind, Union) else kind for kind in request.types]
    (facts, principal), *others = cases
    if not all(type(kind) is Scalar for kind in (*payloads, principal.result)):
        return None
    if principal.known:
        return None
    if request.function is finish_total:  # a total that is still an int has lost nothing
        return principal if legal(all(case.result is INT for _, case in others)) else None
    if principal.opcode is None:
        return None
    return principal if all(_agrees(principal, facts, *case) for case in others) else None


def _agrees(
    principal: Operation, usual: Sequence[Fact], facts: Sequence[Fact], case: Operation
) -> bool:
    if type(case.result) is not Scalar:
        return False
    if case.known:
        value = principal.on_constants([fact.constant for fact in facts])
        return value is not None and legal(_are_equal(value, case.known))
    if case.opcode is not principal.opcode or case.opcode not in _SAME_IN_NUMPY:
        return False
    if not legal(_domain(case.result) == _domain(principal.result)):
        return False
    if any(_scalar(fact).kind == "c" for fact in usual):
        return case.opcode in (op.ADD, op.SUB)
    kinds = {_scalar(fact).kind for fact in facts}
    if case.opcode in op.COMPARISONS:
        return legal(_compare_alike(usual, facts))
    if case.opcode is op.TRUEDIV and all(not _scalar(fact).is_numpy for fact in facts):
        return legal("f" in kinds or facts[0].constant == Const(0))  # ints are not rounded first
    return True


def _scalar(fact: Fact) -> Scalar:
    assert isinstance(fact.type, Scalar)
    return fact.type


def _domain(kind: object) -> tuple[str, int]:
    assert isinstance(kind, Scalar)
    return kind.kind, kind.bits


def _are_equal(one: Const, other: Const) -> bool:
    """Whether the payload `one` stands for the number `other`, to the sign of a zero."""
    a, b = (
        each.value.item() if hasattr(each.value, "item") else each.value for each in (one, other)
    )
    return a == b and Const(a) == Const(type(a)(b))


def _compare_alike(usual: Sequence[Fact], facts: Sequence[Fact]) -> bool:
    """Python compares exactly. NumPy does so for integers, and otherwise rounds both sides."""
    if all(_scalar(fact).kind in "biu" for fact in usual):
        return True
    widths = {_scalar(fact).bits for fact in (*usual, *facts) if _scalar(fact).is_numpy}
    constants = [fact.constant.value for fact in facts if fact.constant]
    is_small = any(abs(value) < 2**53 for value in constants)
    return widths <= {64} and (is_small or all(_scalar(fact).kind == "f" for fact in facts))
