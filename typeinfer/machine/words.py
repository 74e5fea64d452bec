"""Words: values in registers, whose operators emit primitives so that expansions are formulas."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, TypeAlias

from typeinfer.machine.meanings import MEANINGS, NUMBERS, Typing, wrap
from typeinfer.machine.primitives import EXACT, NativeFunction, Primitive
from typeinfer.types import ADDRESS, BOOL, INT, PYTHON_SCALARS, Scalar, numpy_scalar

Number: TypeAlias = "Word | int | float"
"""A Python number stands for a constant of the other operand's type."""
_LARGEST = {32: (2 - 2.0**-23) * 2.0**127, 64: (2 - 2.0**-52) * 2.0**1023}
"""Of the finite floats. To compare with infinity itself, LLVM moves to an integer register."""


class Word:
    """A value in a register. Arithmetic wraps, and `==` gives a word: tell two apart with `is`."""

    __slots__ = ("constant", "machine", "name", "type")

    def __init__(self, machine: "Emitter", type: Scalar, name: str, constant: Any = None) -> None:
        self.machine, self.type, self.name, self.constant = machine, type, name, constant

    def like(self, value: Number) -> "Word":
        """A number as a constant of this word's type. A word stays as it is."""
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
        """The remainder of a truncating division."""
        return self._with(Primitive.REMAINDER, other)

    def plus(self, other: Number) -> "Word":
        """A sum that is known to fit."""
        return self._with(Primitive.ADD, other, EXACT)

    def minus(self, other: Number) -> "Word":
        """A difference that is known to fit."""
        return self._with(Primitive.SUBTRACT, other, EXACT)

    def times(self, other: Number) -> "Word":
        """A product that is known to fit."""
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
        """Whether the two are equal."""
        return self.machine.compute(Primitive.EQUAL, BOOL, self, self.like(other))

    def differs(self, other: Number) -> "Word":
        """Whether the two are not equal, as a NaN never is."""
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
        return self.machine.compute(Primitive.LESS, BOOL, self.like(other), self)

    def __ge__(self, other: Number) -> "Word":
        return self.machine.compute(Primitive.LESS_EQUAL, BOOL, self.like(other), self)

    def is_nan(self) -> "Word":
        """Whether this float is NaN."""
        return self.differs(self)

    def is_infinite(self) -> "Word":
        """Whether this float is an infinity."""
        return abs(self) > _LARGEST[self.type.bits]

    def is_finite(self) -> "Word":
        """Whether this float is neither NaN nor an infinity."""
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
        """This word, or the other if that is less."""
        return (self > other).select(other, self)

    def at_least(self, other: Number) -> "Word":
        """This word, or the other if that is greater."""
        return (self < other).select(other, self)

    def intrinsic(self, name: str, *others: Number) -> "Word":
        """One of `INTRINSICS`, with this word as its first operand."""
        operands = self, *map(self.like, others)
        return self.machine.compute(Primitive.INTRINSIC, self.type, *operands, detail=name)

    def cast(self, to: Scalar) -> "Word":
        """C's conversion to another type."""
        if to.kind == "b" and self.type.kind != "b":
            return self.differs(0).cast(to)
        return self if to is self.type else self.machine.compute(Primitive.CAST, to, self)

    def reinterpret(self, to: Scalar) -> "Word":
        """The same bits as another type of this width."""
        return self.machine.compute(Primitive.REINTERPRET, to, self)

    def unsigned(self) -> "Word":
        """The same bits as an unsigned integer."""
        return self.cast(numpy_scalar("u", self.type.bits))

    def __bool__(self) -> bool:
        raise TypeError("a word has no value until the code runs; use `when` or `select`")

    def __repr__(self) -> str:
        return f"{self.type} {self.name if self.constant is None else self.constant}"


Steps: TypeAlias = Sequence[tuple[Word, Word]]
"""Pairs of an index and a stride in bytes."""


def any_too_large(words: Iterable[Word]) -> bool:
    """Whether one of these `is_too_large`. Every primitive asks, and few words are constants."""
    for word in words:
        if (n := word.constant) is not None and word.type is INT and not INT.min <= n <= INT.max:
            return True
    return False


def is_too_large(word: Word) -> bool:
    """Whether this is a constant Python int that no register can hold."""
    return word.constant is not None and any_too_large([word])


class Emitter(ABC):
    """The part of a machine that words need: constants, and primitives in a straight line."""

    _access: str | None = None
    """The detail of loads and stores here."""

    def constant(self, kind: Scalar, value: Any) -> Word:
        """A constant word. A Python int keeps its size, and raises only where it is used."""
        if kind is INT and type(value) is int:
            return Word(self, kind, "", value)
        if kind.kind == "b":
            return Word(self, kind, "", bool(value))
        if kind.kind == "f":
            return Word(self, kind, "", NUMBERS.round(kind, value))
        if isinstance(value, float) and kind.is_integer and not value.is_integer():
            return Word(self, kind, "", value)  # a mistake, which the verifier will locate
        return Word(self, kind, "", int(value) if kind is INT else wrap(kind, int(value)))

    @abstractmethod
    def emit(
        self,
        primitive: Primitive,
        results: Sequence[Scalar],
        operands: Sequence[Word],
        detail: object = None,
    ) -> list[Word]:
        """Add a primitive to the code, and give its results."""

    def compute(
        self, primitive: Primitive, result: Scalar, *operands: Word, detail: object = None
    ) -> Word:
        """The one result of a primitive, which is emitted unless it folds."""
        has_constant = operands and not (operands[0].constant is operands[-1].constant is None)
        if has_constant and (folded := _fold(primitive, result, operands, detail)) is not None:
            return folded
        return self.emit(primitive, (result,), operands, detail)[0]

    def overflowing(self, primitive: Primitive, left: Word, right: Word) -> list[Word]:
        """The wrapped result of checked arithmetic, and whether it wrapped."""
        return self.emit(primitive, (left.type, BOOL), (left, right))

    def offset(self, address: Word, count: Number, stride: Number = 1) -> Word:
        """The address `count * stride` bytes further on."""
        index = count if isinstance(count, Word) else self.constant(INT, count)
        if index.constant == 0:
            return address
        return self.compute(Primitive.OFFSET, ADDRESS, address, index, index.like(stride))

    def load(self, kind: Scalar, address: Word, steps: Steps = ()) -> Word:
        """The word at an address, moved by each index times its stride."""
        return self.emit(Primitive.LOAD, (kind,), (address, *chain(*steps)), self._access)[0]

    def store(self, word: Word, address: Word, steps: Steps = ()) -> None:
        """Put a word where `load` would find it."""
        self.emit(Primitive.STORE, (), (word, address, *chain(*steps)), self._access)

    def call(self, function: NativeFunction, *arguments: Number) -> Any:
        """Call C or a routine. Gives a word, or None if the function has no result."""
        words = [
            each if isinstance(each, Word) else self.constant(function.parameters[i], each)
            for i, each in enumerate(arguments)
        ]
        results = [function.result] if function.result else []
        return next(iter(self.emit(Primitive.CALL, results, words, function)), None)


_RIGHT_IDENTITY = {
    Primitive.ADD: 0,
    Primitive.SUBTRACT: 0,
    Primitive.MULTIPLY: 1,
    Primitive.DIVIDE: 1,
    Primitive.OR: 0,
}
_COMMUTING = Primitive.ADD, Primitive.MULTIPLY


def _fold(
    primitive: Primitive, result: Scalar, operands: Sequence[Word], detail: object
) -> Word | None:
    """Settle a primitive on constant integers, so that `x // 2` emits no test for zero."""
    first, last = operands[0], operands[-1]
    if first.type.kind not in "biu" or any_too_large(operands):
        return None
    if first.constant is not None:
        if primitive is Primitive.SELECT:
            return operands[1 if first.constant else 2]
        values = [word.constant for word in operands if isinstance(word.constant, int)]
        if len(values) == len(operands):
            typing = Typing(NUMBERS, first.type, result, detail)
            return first.machine.constant(result, MEANINGS[primitive].value(typing, *values))
    known, other = (last, first) if first.constant is None else (first, last)
    if first.type.kind == "b" and primitive in (Primitive.AND, Primitive.OR):
        return other if known.constant == (primitive is Primitive.AND) else known
    if (identity := _RIGHT_IDENTITY.get(primitive)) is None:
        return last.like(0) if last.constant == 1 and primitive is Primitive.REMAINDER else None
    if last.constant == identity:
        return first
    is_left_identity = first.constant == identity and primitive in _COMMUTING
    return last if is_left_identity else None
