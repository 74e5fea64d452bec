"""The rewrites that ranges allow. Each stands alone: it changes no result, and so no fact."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial, wraps

from cfg.ir.nodes import Assign, Instruction, Perform
from cfg.ir.values import Var
from hoopl import Forward, Rule, then
from typeinfer.analysis.ranges.arithmetic import subtract
from typeinfer.analysis.ranges.bounds import Range
from typeinfer.analysis.ranges.lattice import UNREACHED, RangeLattice, Ranges
from typeinfer.analysis.ranges.transfer import exact_result, operand_ranges, transfer
from typeinfer.ir import opcodes as op
from typeinfer.ir.calls import Dispatch, on_payloads
from typeinfer.ir.operation import Apply, applied
from typeinfer.legality import legal
from typeinfer.library.python.ranges import COUNTING_DOWN, COUNTING_UP
from typeinfer.machine import Check
from typeinfer.machine.checks import (
    DOMAIN,
    FAR_OPERAND,
    INEXACT_OPERAND,
    NEGATIVE_OPERAND,
    NEGATIVE_SHIFT,
    OVERFLOW,
    SATURATION,
    ZERO_DIVISION,
    Index,
)
from typeinfer.types import INT, Array, Scalar

_FLOORING = op.FLOORDIV, op.MOD, op.DIVMOD
_SIGN_CHECKS: dict[op.Opcode | None, Check] = {
    op.LSHIFT: NEGATIVE_SHIFT,
    op.RSHIFT: NEGATIVE_SHIFT,
    op.SQRT: DOMAIN,
}


def _removing(prove: Callable[[Apply, Ranges], Sequence[Check]]) -> Rule:
    """The rule that removes whichever checks `prove` gives."""

    @wraps(prove)
    def rule(node: Assign | Perform, facts: Ranges) -> Instruction | None:
        value = getattr(node, "value", None)  # `applied`, but ten rules see each node at each visit
        if type(value) is not Apply or facts is UNREACHED:
            return None
        is_dispatch = type(value.operation.detail) is Dispatch
        plain = on_payloads(value) if is_dispatch else value
        if not value.operation.checks and plain.operation.opcode not in _FLOORING:
            return None
        if not (
            needless := (partial(_in_each_case, prove) if is_dispatch else prove)(value, facts)
        ):
            return None
        return node.with_value(Apply(value.operation.without(*needless), value.arguments))

    return rule


def _in_each_case(
    prove: Callable[[Apply, Ranges], Sequence[Check]], value: Apply, facts: Ranges
) -> list[Check]:
    """The checks of an operation on unions of numbers that none of its cases needs."""
    whole = value.operation
    if not whole.detail.uniform:
        return []
    cases = [whole.detail.uniform, *(case for _, case in whole.detail.cases)]
    proofs = [(case, prove(Apply(case, value.arguments), facts)) for case in cases]
    return [
        check
        for check in dict.fromkeys(check for _, needless in proofs for check in needless)
        if check not in whole.removed
        and legal(all(check in needless or check not in case.checks for case, needless in proofs))
    ]


def _operand(value: Apply, position: int, facts: Ranges) -> Range | None:
    return facts.of(value.arguments[position], value.operation.operands[position])


def _indices(value: Apply, facts: Ranges) -> Iterator[tuple[Index, Range]]:
    checks = value.operation.checks
    for index in value.operation.indices:
        is_checked = index.bounds in checks or index.negative in checks
        if is_checked and (known := _operand(value, index.position, facts)):
            yield index, known


@_removing
def remove_negative_index_check(value: Apply, facts: Ranges) -> list[Check]:
    """An index that is not negative need not be counted from the end."""
    return [
        index.negative
        for index, known in _indices(value, facts)
        if index.negative in value.operation.checks and legal(known.low >= 0)
    ]


@_removing
def remove_bounds_check(value: Apply, facts: Ranges) -> list[Check]:
    """An index from zero up to the length is in bounds."""

    def is_below_length(known: Range, axis: int) -> bool:
        if isinstance(array := value.arguments[0], Var):
            return legal(known.is_below((facts.original_of(array), axis)))
        return legal(known.high < array.value.shape[axis])

    return [
        index.bounds
        for index, known in _indices(value, facts)
        if index.bounds in value.operation.checks
        and legal(known.low >= 0)
        and is_below_length(known, index.axis)
    ]


@_removing
def remove_overflow_check(value: Apply, facts: Ranges) -> list[Check]:
    """An int that fits where it goes needs no check."""
    return [OVERFLOW] if OVERFLOW in value.operation.checks and _fits(value, facts) else []


def _fits(value: Apply, facts: Ranges) -> bool:
    operation = value.operation
    if operation.opcode is op.STORE and type(array := operation.operands[0]) is Array:
        item, *indices = (_operand(value, i, facts) for i in range(1, len(value.arguments)))
        indices_fit = legal(all(each and each.fits(INT) for each in indices))
        return indices_fit and legal(item and item.fits(array.item))
    if not (operands := operand_ranges(value, facts)):
        return False
    if operation.opcode in (op.FLOORDIV, op.DIVMOD) and operation.operands == (INT, INT):
        return legal(not (operands[0].may_be(INT.min) and operands[1].may_be(-1)))
    if type(result := operation.result) is Scalar and result.is_integer and result is not INT:
        # The result may wrap. What raises is a Python int that does not convert.
        pairs = zip(operands, operation.operands, strict=True)
        ints_fit = legal(all(known.fits(result) for known, kind in pairs if kind is INT))
        return ints_fit and legal(operation.opcode)
    exact = exact_result(value, facts)
    return legal(exact and exact.fits(INT))


@_removing
def remove_saturation(value: Apply, facts: Ranges) -> list[Check]:
    """A range loop's next counter that fits is a plain sum."""
    exact = exact_result(value, facts) if SATURATION in value.operation.checks else None
    return [SATURATION] if exact and legal(exact.fits(INT)) else []


@_removing
def remove_zero_check(value: Apply, facts: Ranges) -> list[Check]:
    """A divisor that cannot be zero needs no check."""
    if ZERO_DIVISION not in value.operation.checks:
        return []
    if not legal(value.operation.opcode in (op.TRUEDIV, *_FLOORING)):
        return []
    if isinstance(divisor := value.arguments[1], Var):
        # A divisor with a range is an int, which converts to zero only if it is zero.
        known = facts.known.get(divisor.name)
        return [ZERO_DIVISION] if type(known) is Range and legal(not known.may_be(0)) else []
    return [ZERO_DIVISION] if legal(divisor.value) else []


@_removing
def remove_sign_check(value: Apply, facts: Ranges) -> list[Check]:
    """A shift's count or a square root's argument that cannot be negative needs no check."""
    operation = value.operation
    if (check := _SIGN_CHECKS.get(operation.opcode)) is None or check not in operation.checks:
        return []
    is_natural = facts.is_not_negative(value.arguments[-1], operation.operands[-1])
    return [check] if legal(is_natural) else []


@_removing
def divide_unsigned(value: Apply, facts: Ranges) -> list[Check]:
    """With no negative operand, flooring is truncating."""
    if value.operation.opcode not in _FLOORING or NEGATIVE_OPERAND in value.operation.removed:
        return []
    operands = operand_ranges(value, facts)
    return [NEGATIVE_OPERAND] if operands and legal(all(n.low >= 0 for n in operands)) else []


@_removing
def remove_division(value: Apply, facts: Ranges) -> list[Check]:
    """`(i + 1) % n` only has to add or subtract `n`, if `i` is below it."""
    operation = value.operation
    if operation.opcode is not op.MOD or operation.operands != (INT, INT):
        return []
    operands = operand_ranges(value, facts) if type(value.arguments[1]) is Var else None
    if not operands or FAR_OPERAND in operation.removed:
        return []
    a, b = operands
    excess = subtract(a, b).high
    least_modulus = max(b.low, a.low - excess)
    is_above = legal(a.low >= -least_modulus)
    if is_above and legal(excess < least_modulus):  # the two make the modulus positive
        return [FAR_OPERAND, *{ZERO_DIVISION}.intersection(operation.checks)]
    return []


@_removing
def divide_as_floats(value: Apply, facts: Ranges) -> list[Check]:
    """`int / int` rounds only once if floats hold both operands."""
    operands = operand_ranges(value, facts) if INEXACT_OPERAND in value.operation.checks else None
    is_exact = operands and legal(all(max(-each.low, each.high) <= 2**53 for each in operands))
    return [INEXACT_OPERAND] if is_exact else []


def settle_direction(node: Assign, facts: Ranges) -> Instruction | None:
    """A range loop whose step has a known sign tests its counter with `<` or `>`."""
    if not (value := applied(node)) or value.operation.opcode is not op.IN_RANGE:
        return None
    step = _operand(value, 2, facts) if facts is not UNREACHED else None
    if step is None or not legal(step.low > 0 or step.high <= 0):
        return None
    test = COUNTING_UP if step.low > 0 else COUNTING_DOWN
    return node.with_value(Apply(test, value.arguments[:2]))


RANGES = Forward(
    RangeLattice(),
    transfer,
    then(
        remove_negative_index_check,
        remove_bounds_check,
        remove_overflow_check,
        remove_saturation,
        remove_zero_check,
        remove_sign_check,
        divide_unsigned,
        remove_division,
        divide_as_floats,
        settle_direction,
    ),
    name="ranges",
)
