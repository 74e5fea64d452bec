"""A value in a register. Its operators are the primitives, so that expansions read as formulas."""

from typing import TYPE_CHECKING, Any, TypeAlias

from typeinfer.machine.primitives import EXACT, Primitive
from typeinfer.types import BOOL, PYTHON_SCALARS, Scalar, numpy_scalar

if TYPE_CHECKING:
    from typeinfer.machine.machine import Machine

Number: TypeAlias = "Word | int | float"
"""A Python number stands for a constant of the other operand's type."""


class Word:
    """Arithmetic wraps. A comparison gives a word too, so tell two words apart with `is`."""

    __slots__ = ("constant", "machine", "name", "type")

    def __init__(self, machine: "Machine", type: Scalar, name: str, constant: Any = None) -> None:
        self.machine, self.type, self.name, self.constant = machine, type, name, constant

    def like(self, value: Number) -> "Word":
        return value if isinstance(value, Word) else self.machine.constant(self.type, value)

    def _with(self, primitive: Primitive, other: Number, detail: object = None) -> "Word":
        return self.machine.compute(primitive, self.type, self, self.like(other), detail=detail)

    def __add__(self, other: Number) -> "Word":
        return self._with(Primitive.ADD, other)

    def __sub__(self, other: Number) -> "Word":
        return self._with(Primitive.SUBTRACT, other)

    def __rsub__(self, other: Number) -> "Word":
        return self.like(other) - self

    def __mul__(self, other: Number) -> "Word":
        return self._with(Primitive.MULTIPLY, other)

    def __truediv__(self, other: Number) -> "Word":
        """On integers, this truncates."""
        return self._with(Primitive.DIVIDE, other)

    def __rtruediv__(self, other: Number) -> "Word":
        return self.like(other) / self

    def remainder(self, other: Number) -> "Word":
        return self._with(Primitive.REMAINDER, other)

    def plus(self, other: Number) -> "Word":
        """A sum that is known to fit."""
        return self._with(Primitive.ADD, other, EXACT)

    def minus(self, other: Number) -> "Word":
        return self._with(Primitive.SUBTRACT, other, EXACT)

    def times(self, other: Number) -> "Word":
        return self._with(Primitive.MULTIPLY, other, EXACT)

    def __neg__(self) -> "Word":
        if self.type.kind != "f":
            return 0 - self
        return self.machine.compute(Primitive.NEGATE, self.type, self)

    def __abs__(self) -> "Word":
        if self.type.kind == "f":
            return self.intrinsic("fabs")
        return (self < 0).select(-self, self) if self.type.kind == "i" else self

    def __and__(self, other: Number) -> "Word":
        return self._with(Primitive.AND, other)

    def __or__(self, other: Number) -> "Word":
        return self._with(Primitive.OR, other)

    def __xor__(self, other: Number) -> "Word":
        return self._with(Primitive.XOR, other)

    def __invert__(self) -> "Word":
        return self ^ (-1 if self.type.kind == "i" else self.type.max)

    def __lshift__(self, other: Number) -> "Word":
        return self._with(Primitive.SHIFT_LEFT, other)

    def __rshift__(self, other: Number) -> "Word":
        return self._with(Primitive.SHIFT_RIGHT, other)

    __radd__, __rmul__, __rand__, __ror__, __rxor__ = __add__, __mul__, __and__, __or__, __xor__

    def __rlshift__(self, other: Number) -> "Word":
        return self.like(other) << self

    def __rrshift__(self, other: Number) -> "Word":
        return self.like(other) >> self

    def equals(self, other: Number) -> "Word":
        return self.machine.compute(Primitive.EQUAL, BOOL, self, self.like(other))

    def differs(self, other: Number) -> "Word":
        return self.machine.compute(Primitive.NOT_EQUAL, BOOL, self, self.like(other))

    def __eq__(self, other: Any) -> Any:
        return self.equals(other) if isinstance(other, (Word, int, float)) else NotImplemented

    def __ne__(self, other: Any) -> Any:
        return self.differs(other) if isinstance(other, (Word, int, float)) else NotImplemented

    __hash__ = object.__hash__

    def __lt__(self, other: Number) -> "Word":
        return self.machine.compute(Primitive.LESS, BOOL, self, self.like(other))

    def __le__(self, other: Number) -> "Word":
        return self.machine.compute(Primitive.LESS_EQUAL, BOOL, self, self.like(other))

    def __gt__(self, other: Number) -> "Word":
        return self.like(other) < self

    def __ge__(self, other: Number) -> "Word":
        return self.like(other) <= self

    def is_nan(self) -> "Word":
        return self.differs(self)

    def is_infinite(self) -> "Word":
        return abs(self).equals(float("inf"))

    def is_finite(self) -> "Word":
        return abs(self) < float("inf")

    def select(self, if_true: Number, if_false: Number) -> "Word":
        """One of two words. Two Python numbers give a word of the wider one's type."""
        typed = if_true if isinstance(if_true, Word) else if_false
        if not isinstance(typed, Word):
            wider = max(type(if_true), type(if_false), key=[bool, int, float].index)
            typed = self.machine.constant(PYTHON_SCALARS[wider], 0)
        choices = typed.like(if_true), typed.like(if_false)
        return self.machine.compute(Primitive.SELECT, typed.type, self, *choices)

    def at_most(self, other: Number) -> "Word":
        return (self > other).select(other, self)

    def at_least(self, other: Number) -> "Word":
        return (self < other).select(other, self)

    def intrinsic(self, name: str, *others: Number) -> "Word":
        operands = self, *map(self.like, others)
        return self.machine.compute(Primitive.INTRINSIC, self.type, *operands, detail=name)

    def cast(self, to: Scalar) -> "Word":
        return self if to is self.type else self.machine.compute(Primitive.CAST, to, self)

    def reinterpret(self, to: Scalar) -> "Word":
        return self.machine.compute(Primitive.REINTERPRET, to, self)

    def unsigned(self) -> "Word":
        return self.cast(numpy_scalar("u", self.type.bits))

    def __bool__(self) -> bool:
        raise TypeError("a word has no value until the code runs; use `when` or `select`")

    def __repr__(self) -> str:
        return f"{self.type} {self.name if self.constant is None else self.constant}"
