"""Z3's terms with Python's operators, so that the primitives' meanings run on them unchanged.

What is known stays a Python number. An integer is exact, like Python's, in either of two theories:
`Mathematical` is quick at sums and products, and `BitVector` at bits and floats.
"""

import operator
from abc import abstractmethod
from collections.abc import Callable
from functools import partialmethod
from typing import Any, Self

import z3

NEAREST, DOUBLE = z3.RNE(), z3.Float64()
Operator = Callable[[Any, Any], Any]


class Term:
    """A value that depends on the inputs."""

    def __init__(self, term: Any) -> None:
        self.term = term

    @abstractmethod
    def _compared(self, relation: Operator, other: Any) -> Any:
        """Whether the relation holds between the two."""

    def __eq__(self, other: Any) -> Any:
        return self._compared(operator.eq, other)

    def __ne__(self, other: Any) -> Any:
        return (self == other) ^ True

    def __lt__(self, other: Any) -> Any:
        return self._compared(operator.lt, other)

    def __le__(self, other: Any) -> Any:
        return self._compared(operator.le, other)

    def __gt__(self, other: Any) -> Any:
        return self._compared(operator.gt, other)

    def __ge__(self, other: Any) -> Any:
        return self._compared(operator.ge, other)

    def __bool__(self) -> bool:
        raise TypeError("a term has no one truth value")


class Truth(Term):
    """A bool."""

    @staticmethod
    def term_of(value: Any) -> Any:
        """The term for a `Truth` or a bool."""
        return value.term if isinstance(value, Term) else z3.BoolVal(bool(value))

    def __and__(self, other: Any) -> Any:
        if isinstance(other, Term):
            return Truth(z3.And(self.term, other.term))
        return self if other else False

    def __or__(self, other: Any) -> Any:
        if isinstance(other, Term):
            return Truth(z3.Or(self.term, other.term))
        return True if other else self

    def __xor__(self, other: Any) -> Any:
        if isinstance(other, Term):
            return Truth(z3.Xor(self.term, other.term))
        return Truth(z3.Not(self.term)) if other else self

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def _compared(self, relation: Operator, other: Any) -> Any:
        if relation is operator.eq:
            return self ^ other ^ True
        return Truth(relation(z3.If(self.term, 1, 0), z3.If(self.term_of(other), 1, 0)))


class Double(Term):
    """A float. One of 32 bits is held exactly, and every NaN is the same."""

    @staticmethod
    def term_of(value: Any) -> Any:
        """The term for a `Double` or a Python number."""
        return value.term if isinstance(value, Term) else z3.FPVal(float(value), DOUBLE)

    def __add__(self, other: Any) -> "Double":
        return Double(z3.fpAdd(NEAREST, *_in_order(self.term, self.term_of(other))))

    def __mul__(self, other: Any) -> "Double":
        return Double(z3.fpMul(NEAREST, *_in_order(self.term, self.term_of(other))))

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Double":
        return Double(z3.fpNeg(self.term))

    def __abs__(self) -> "Double":
        return Double(z3.fpAbs(self.term))

    def _compared(self, relation: Operator, other: Any) -> Truth:
        compare = z3.fpEQ if relation is operator.eq else relation
        return Truth(compare(self.term, self.term_of(other)))


def _in_order(*terms: Any) -> list[Any]:
    """A solver takes minutes to find that floats commute."""
    return sorted(terms, key=lambda term: term.get_id())


def _signed_width(*numbers: int) -> int:
    return max((~n if n < 0 else n).bit_length() for n in numbers) + 1


class Integer(Term):
    """An integer of any size. Its bounds spare the solver most wrapping, and give the width."""

    def __init__(self, term: Any, low: int, high: int) -> None:
        self.term, self.low, self.high = term, low, high

    @classmethod
    @abstractmethod
    def sort(cls, width: int) -> Any:
        """A sort that holds the signed numbers of this many bits."""

    @classmethod
    @abstractmethod
    def of_bits(cls, bits: Any) -> Self:
        """The signed number that a bit vector spells."""

    @abstractmethod
    def bits(self) -> Any:
        """A signed bit vector that spells this number."""

    @abstractmethod
    def at(self, width: int) -> Any:
        """The term, in the sort for a width that holds its value."""

    @abstractmethod
    def _bitwise(self, function: Operator, other: Self, width: int) -> Any:
        """The term for `&`, `|` or `^`."""

    @abstractmethod
    def _quotient(self, divisor: Self, width: int) -> Any:
        """The term for `//`."""

    @property
    def width(self) -> int:
        """The bits that it needs, with the sign."""
        return _signed_width(self.low, self.high)

    @classmethod
    def of(cls, value: Any) -> Self:
        """An integer of this theory for a Python int too."""
        if isinstance(value, cls):
            return value
        return cls(cls.sort(_signed_width(value)).cast(int(value)), int(value), int(value))

    @classmethod
    def bounded(cls, term: Any, *corners: int) -> Any:
        """A term whose value lies among some corners."""
        low, high = min(corners), max(corners)
        return low if low == high else cls(term, low, high)

    @classmethod
    def chosen(cls, condition: Any, if_true: Any, if_false: Any) -> Any:
        """One of two integers."""
        if not isinstance(condition, Truth):
            return if_true if condition else if_false
        a, b = cls.of(if_true), cls.of(if_false)
        width = max(a.width, b.width)
        term = z3.If(condition.term, a.at(width), b.at(width))
        return cls.bounded(term, a.low, a.high, b.low, b.high)

    def _arithmetic(self, function: Operator, other: Any) -> Any:
        b = self.of(other)
        corners = [function(x, y) for x in (self.low, self.high) for y in (b.low, b.high)]
        width = max(self.width, b.width, _signed_width(*corners))
        return self.bounded(function(self.at(width), b.at(width)), *corners)

    def _reflected(self, function: Operator, other: Any) -> Any:
        return function(self.of(other), self)

    __add__ = __radd__ = partialmethod(_arithmetic, operator.add)
    __mul__ = __rmul__ = partialmethod(_arithmetic, operator.mul)
    __sub__ = partialmethod(_arithmetic, operator.sub)
    __rsub__ = partialmethod(_reflected, operator.sub)
    __rfloordiv__ = partialmethod(_reflected, operator.floordiv)

    def __neg__(self) -> Any:
        return 0 - self

    def __abs__(self) -> Any:
        size = self.of(self.chosen(self < 0, -self, self))
        return self.bounded(size.term, max(size.low, 0), size.high)

    def __floordiv__(self, other: Any) -> Any:
        """A zero divisor gives some number."""
        b = self.of(other)
        size = max(-self.low, self.high)
        corners = [-size, size] if b.low < 0 else [n // max(b.low, 1) for n in self._ends()]
        return self.bounded(self._quotient(b, max(self.width, b.width) + 1), 0, *corners)

    def __mod__(self, other: Any) -> Any:
        b = self.of(other)
        if self.low >= 0 and self.high < b.low:
            return self
        rest = self.of(self - self // other * other)
        return self.bounded(rest.term, min(b.low + 1, 0), max(b.high - 1, 0))

    def _ends(self) -> tuple[int, int]:
        return self.low, self.high

    def _shifted(self, function: Operator, count: Any) -> Any:
        """A case for each count, which keeps a shift linear."""
        b = self.of(count)
        result = function(self, 1 << b.high)
        for each in range(b.low, b.high):
            result = self.chosen(b == each, function(self, 1 << each), result)
        return result

    __lshift__ = partialmethod(_shifted, operator.mul)
    __rshift__ = partialmethod(_shifted, operator.floordiv)
    __rlshift__ = partialmethod(_reflected, operator.lshift)
    __rrshift__ = partialmethod(_reflected, operator.rshift)

    def _logic(self, function: Operator, other: Any) -> Any:
        b = self.of(other)
        width = max(self.width, b.width)
        signs = [function(x < 0, y < 0) for x in self._ends() for y in b._ends()]
        limit = 1 << width - 1
        return self.bounded(self._bitwise(function, b, width), -limit * any(signs), limit - 1)

    def __and__(self, other: Any) -> Any:
        is_mask = isinstance(other, int) and other > 0 and other & other + 1 == 0
        return self % (other + 1) if is_mask else self._logic(operator.and_, other)

    __rand__ = __and__
    __or__ = __ror__ = partialmethod(_logic, operator.or_)
    __xor__ = __rxor__ = partialmethod(_logic, operator.xor)

    def _compared(self, relation: Operator, other: Any) -> Any:
        b = self.of(other)
        if self.high < b.low or b.high < self.low:
            return relation(self.low, b.low)
        width = max(self.width, b.width)
        return Truth(relation(self.at(width), b.at(width)))


class Mathematical(Integer):
    """An integer in the theory of arithmetic, which knows only the sign of `&`, `|` and `^`."""

    @classmethod
    def sort(cls, width: int) -> Any:
        return z3.IntSort()

    @classmethod
    def of_bits(cls, bits: Any) -> Self:
        limit = 1 << bits.size() - 1
        return cls(z3.BV2Int(bits, is_signed=True), -limit, limit - 1)

    def bits(self) -> Any:
        return z3.Int2BV(self.term, self.width)

    def at(self, width: int) -> Any:
        return self.term

    def _bitwise(self, function: Operator, other: Self, width: int) -> Any:
        unknown = z3.Function(function.__name__, *[z3.IntSort()] * 3)(self.term, other.term)
        is_negative, limit = Truth.term_of(function(self < 0, other < 0)), 1 << width - 1
        return unknown % limit - z3.If(is_negative, limit, 0)

    def _quotient(self, divisor: Self, width: int) -> Any:
        a, b = self.term, divisor.term
        return a / b if divisor.low >= 0 else z3.If(b < 0, -a / -b, a / b)


class BitVector(Integer):
    """An integer in as many bits as it needs, so that no operation wraps."""

    @classmethod
    def sort(cls, width: int) -> Any:
        return z3.BitVecSort(width)

    @classmethod
    def of_bits(cls, bits: Any) -> Self:
        limit = 1 << bits.size() - 1
        return cls(bits, -limit, limit - 1)

    def bits(self) -> Any:
        return self.at(self.width)

    def at(self, width: int) -> Any:
        spare = width - self.term.size()
        if spare < 0:
            return z3.Extract(width - 1, 0, self.term)
        return z3.SignExt(spare, self.term) if spare else self.term

    def _bitwise(self, function: Operator, other: Self, width: int) -> Any:
        return function(self.at(width), other.at(width))

    def _quotient(self, divisor: Self, width: int) -> Any:
        a, b = self.at(width), divisor.at(width)
        if divisor.low == divisor.high > 0 and divisor.low.bit_count() == 1:
            return a >> divisor.low.bit_length() - 1
        return z3.UDiv(a, b) if self.low >= 0 and divisor.low >= 0 else (a - a % b) / b

    def __mod__(self, other: Any) -> Any:
        if not isinstance(other, int) or other < 2 or other.bit_count() != 1:
            return super().__mod__(other)
        if self.low >= 0 and self.high < other:
            return self
        return BitVector(z3.ZeroExt(1, self.at(other.bit_length() - 1)), 0, other - 1)
