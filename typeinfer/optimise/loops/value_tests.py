"""The checks that depend on the value of one operand alone, as tests that cannot raise."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from cfg import Const, Instruction, Var
from cfg.ir.values import Operand
from typeinfer.ir import opcodes as op
from typeinfer.ir.effects import PURE
from typeinfer.ir.operation import Apply, Operation, applied, effects_of
from typeinfer.legality import legal
from typeinfer.machine import Check, Machine, Word
from typeinfer.machine.checks import DOMAIN, OVERFLOW, ZERO_DIVISION
from typeinfer.optimise.loops.formulas import formula
from typeinfer.types import BOOL, FLOAT, FLOAT64, INT, UINT64, Array, Scalar, Type

_ROUNDINGS = {op.CONVERT: "trunc", op.TRUNC: "trunc", op.FLOOR: "floor", op.CEIL: "ceil"}
_VECTOR_OPCODES = (
    *_ROUNDINGS,
    *(op.LOAD, op.STORE, op.ROW, op.LENGTH, op.SHAPE, op.ITEM, op.UNPACK),
    *(op.ADD, op.SUB, op.MUL, op.TRUEDIV, op.NEG, op.ABS, op.FABS, op.SQRT, op.MIN, op.MAX),
    *(op.AND, op.OR, op.XOR, op.LSHIFT, op.RSHIFT, op.NOT, op.ADVANCE, *op.COMPARISONS),
)


def has_vector_form(node: Instruction) -> bool:
    """Whether vector instructions could do it, were it not for its checks."""
    if not (value := applied(node)):
        return effects_of(node) == PURE
    opcode = value.operation.opcode
    by_constant = opcode in (op.FLOORDIV, op.MOD) and type(value.arguments[1]) is Const
    return bool(opcode and (opcode in _VECTOR_OPCODES or opcode.converts or by_constant))


class ValueTest(NamedTuple):
    """The checks pass for an operand that is not suspect, and 1 never is."""

    checks: tuple[Check, ...]
    position: int
    kind: Scalar
    is_suspect: Callable[[Word], Word]
    quicker: Callable[[Machine, Word], Word] | None = None
    """An expansion of the operation that is right for an operand that is not suspect."""

    def noting(self, flag: Var, operand: Operand) -> Apply:
        """An operation that gives whether the flag is set or the operand is suspect."""
        inputs = (flag, BOOL), (operand, self.kind)
        return formula("note_suspect", inputs, BOOL, lambda m, flag, x: flag | self.is_suspect(x))

    def replacing(self, operand: Operand) -> Apply:
        """An operation that gives the operand, or 1 if it is suspect."""
        inputs = [(operand, self.kind)]
        return formula(
            "unless_suspect", inputs, self.kind, lambda m, x: self.is_suspect(x).select(1, x)
        )


def value_test(operation: Operation) -> ValueTest | None:
    """The test that stands for all of the operation's checks that raise, if there is one."""
    opcode, types, test = operation.opcode, operation.operands, None
    if opcode is op.SQRT and types == (FLOAT,):
        test = ValueTest((DOMAIN,), 0, FLOAT, lambda x: x < 0)
    elif opcode is op.TRUEDIV and types == (FLOAT, FLOAT):
        test = ValueTest((ZERO_DIVISION,), 1, FLOAT, lambda x: abs(x) <= 0)
    elif opcode in _ROUNDINGS and operation.result is INT and types[0] in (FLOAT, FLOAT64):
        quicker = partial(_small_float_to_int, _ROUNDINGS[opcode])
        test = ValueTest((OVERFLOW, DOMAIN), 0, FLOAT, lambda x: ~(abs(x) < 2.0**50), quicker)
    elif opcode is op.CONVERT and types[0] is not UINT64:  # ranges follow that, and 1 may not fit
        test = _of_conversion(0, types[0], operation.result)
    elif opcode is op.STORE and type(types[0]) is Array:
        test = _of_conversion(1, types[1], types[0].item)
    raising = (check for check in operation.checks if check.raises)
    return test if test and legal(all(check in test.checks for check in raising)) else None


def _small_float_to_int(rounding: str, m: Machine, x: Word) -> Word:
    """Few processors convert vectors to 64-bit integers. This sum has the int in its low bits."""
    return (x.intrinsic(rounding) + 1.5 * 2**52).reinterpret(INT) - (0x4338 << 48)


def _of_conversion(position: int, source: Type, to: Type) -> ValueTest | None:
    if not (
        type(to) is Scalar and to.is_integer and type(source) is Scalar and source.kind in "iuf"
    ):
        return None
    if source.kind == "f":
        low, beyond = float(to.min), float(to.max + 1)
        return ValueTest(
            (OVERFLOW, DOMAIN),
            position,
            source,
            lambda x: ~((x.cast(FLOAT) >= low) & (x.cast(FLOAT) < beyond)),
        )
    least, most = max(to.min, source.min), min(to.max, source.max)
    return ValueTest((OVERFLOW,), position, source, lambda n: (n < least) | (n > most))
