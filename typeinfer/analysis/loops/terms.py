"""Integers as polynomials over atoms. `1 + i`, `i + 1` and `i + 2 - 1` are one term."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Self, TypeAlias, cast

from cfg.ir.values import Operand
from typeinfer.types import INT, Array, numpy_scalar

WRAPPING = {
    kind.max: kind
    for kind in (numpy_scalar(sign, bits) for sign in "iu" for bits in (8, 16, 32, 64))
    if kind.max <= INT.max
}
"""NumPy's integer types whose values fit an int, by their greatest value."""


class Atom(str):
    """A value that is not a sum or a product. It is its own spelling, and compares as that."""

    varies: frozenset[Unknown] = frozenset()
    """The unknowns that it depends on. With none, it is known when the region is entered."""
    depth = 0


class Entry(Atom):
    """The value that the variable of this name has when the region is entered."""


class Length(Atom):
    """The length along one axis of an array that is known when the region is entered."""

    array: Operand
    kind: Array
    axis: int

    def __new__(cls, array: Operand, kind: Array, axis: int) -> Self:
        length = super().__new__(cls, f"{array}.shape[{axis}]")
        length.array, length.kind, length.axis = array, kind, axis
        return length


class Unknown(Atom):
    """A value that is computed in the region. One that is defined later has a higher `order`."""

    order: tuple[int, int]

    def __new__(cls, name: str, order: tuple[int, int]) -> Self:
        unknown = super().__new__(cls, f"{name}?{order[0]}.{order[1]}")
        unknown.order, unknown.varies = order, frozenset([unknown])
        return unknown


class Applied(Atom):
    """`minimum`, `maximum`, `floor_divide` or `wrap`, of two terms."""

    function: Callable[[Term, Term], Term]
    parts: tuple[Term, Term]

    def __new__(cls, function: Callable[[Term, Term], Term], a: Term, b: Term) -> Self:
        atom = super().__new__(cls, f"{function.__name__}({a}, {b})")
        atom.function, atom.parts = function, (a, b)
        atom.varies, atom.depth = a.varies | b.varies, 1 + max(a.depth, b.depth)
        return atom


Factors: TypeAlias = tuple[Atom, ...]
"""A product, in sorted order. The empty one is 1."""


class Term:
    """A sum of products of atoms, each with a coefficient."""

    __slots__ = ("may_wrap", "summands", "varies")

    def __init__(self, summands: dict[Factors, int], may_wrap: bool = False) -> None:
        if 0 in summands.values():
            summands = {factors: times for factors, times in summands.items() if times}
        self.summands = summands
        self.may_wrap = may_wrap
        """Whether NumPy's arithmetic made it, so that the value equals it only modulo 2**64."""
        self.varies = Atom.varies
        for factors in summands:
            for atom in factors:
                if atom.varies:
                    self.varies = self.varies | atom.varies if self.varies else atom.varies

    @classmethod
    def of(cls, value: Term | Atom | int) -> Term:
        """The term for a constant or an atom."""
        if isinstance(value, Term):
            return value
        return cls({(value,): 1} if isinstance(value, Atom) else {(): value})

    @property
    def atoms(self) -> list[Atom]:
        return [atom for factors in self.summands for atom in factors]

    @property
    def depth(self) -> int:
        return max([atom.depth for factors in self.summands for atom in factors] or [0])

    @property
    def offset(self) -> int:
        """The constant summand."""
        return self.summands.get((), 0)

    @property
    def constant(self) -> int | None:
        return None if any(self.summands) else self.offset

    @property
    def is_natural(self) -> bool:
        """Whether its form alone shows that it is not negative."""
        are_lengths = all(type(atom) is Length for atom in self.atoms)
        return are_lengths and all(times > 0 for times in self.summands.values())

    @property
    def is_negative(self) -> bool:
        """Whether its form alone shows that it is negative."""
        return self.offset < 0 and (-self).is_natural

    @property
    def atom(self) -> Atom | None:
        """The atom, if it is no more than one."""
        if len(self.summands) != 1:
            return None
        [(factors, times)] = self.summands.items()
        return factors[0] if times == len(factors) == 1 else None

    def __add__(self, other: Term | int, sign: int = 1) -> Term:
        total = self.summands.copy()
        if isinstance(other, int):
            total[()] = total.get((), 0) + sign * other
            return Term(total, self.may_wrap)
        for factors, times in other.summands.items():
            total[factors] = total.get(factors, 0) + sign * times
        return Term(total, self.may_wrap or other.may_wrap)

    def __mul__(self, other: Term | int) -> Term:
        if isinstance(other, int):
            return Term({part: n * other for part, n in self.summands.items()}, self.may_wrap)
        total: dict[Factors, int] = {}
        for left, a in self.summands.items():
            for right, b in other.summands.items():
                factors = tuple(sorted(left + right))
                total[factors] = total.get(factors, 0) + a * b
        return Term(total, self.may_wrap or other.may_wrap)

    def __neg__(self) -> Term:
        return self * -1

    def __sub__(self, other: Term | int) -> Term:
        return self.__add__(other, -1)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.summands == other.summands

    def __hash__(self) -> int:
        return hash(frozenset(self.summands.items()))

    def substituted(self, values: Mapping[Unknown, Term]) -> Term:
        """This term with others in place of some unknowns."""
        if self.varies.isdisjoint(values):
            return self
        if (atom := self.atom) in values and not self.may_wrap:
            return values[cast(Unknown, atom)]
        return self.mapped(lambda atom: Term.of(values.get(cast(Unknown, atom), atom)))

    def mapped(self, replace: Callable[[Atom], Term]) -> Term:
        """This term with another in place of each atom that has no parts."""

        def replaced(atom: Atom) -> Term:
            if not isinstance(atom, Applied):
                return replace(atom)
            parts = (part.mapped(replace) for part in atom.parts)
            return atom.function(*(parts if atom.function is wrap else map(exact, parts)))

        total = Term({(): self.offset}, self.may_wrap)
        for factors, times in self.summands.items():
            if factors:
                total += reduce(Term.__mul__, map(replaced, factors)) * times
        return total

    def __str__(self) -> str:
        text = ""
        for factors in sorted(self.summands, key=lambda factors: (not factors, factors)):
            times = self.summands[factors]
            shown = factors if factors and abs(times) == 1 else (str(abs(times)), *factors)
            text += (" - " if times < 0 else " + ") + " * ".join(shown)
        return text.removeprefix(" + ").replace(" - ", "-", text.startswith(" - ")) or "0"

    __repr__ = __str__


ZERO, ONE = Term.of(0), Term.of(1)


def minimum(a: Term, b: Term) -> Term:
    """The lesser of two terms."""
    if (excess := (a - b).constant) is not None:
        return b if excess > 0 else a
    return Term.of(Applied(minimum, a, b))


def maximum(a: Term, b: Term) -> Term:
    """The greater of two terms."""
    if (excess := (a - b).constant) is not None:
        return a if excess > 0 else b
    return Term.of(Applied(maximum, a, b))


def floor_divide(a: Term, b: Term) -> Term:
    """`a // b`, which is 0 if `b` is, as in NumPy."""
    divisor, varying = b.constant or 0, (times for part, times in a.summands.items() if part)
    if divisor > 0 and all(times % divisor == 0 for times in varying):
        return Term({part: times // divisor for part, times in a.summands.items()})
    return Term.of(Applied(floor_divide, a, b))


def wrap(a: Term, greatest: Term) -> Term:
    """`a`, wrapped into the integer type that has this greatest value."""
    kind = WRAPPING[greatest.offset]
    if a.constant is not None:
        return Term.of((a.constant - kind.min) % 2**kind.bits + kind.min)
    return Term.of(Applied(wrap, Term(a.summands), greatest))


def exact(term: Term) -> Term:
    """A term that equals the value, and not only modulo 2**64."""
    return wrap(term, Term.of(INT.max)) if term.may_wrap else term
