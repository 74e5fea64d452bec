"""Expressions for the values in a region, in terms of what is known when it is entered."""

from collections.abc import Hashable
from typing import Any

from cfg.ir.values import Const, Operand
from typeinfer.types import Array, Scalar, Type

_DEEPEST = 24
_FOLDS: dict[str, Any] = {
    "+": int.__add__,
    "-": int.__sub__,
    "*": int.__mul__,
    "min": min,
    "max": max,
    "//": lambda a, b: a // b if b else 0,
    "fit": lambda a, *_: a,
}


class Term:
    """A guard bounds a term by its parts. The rest only helps to guess whether it will pass.

    By `kind`, the parts are:

        constant            an int
        operand             an operand, as it is on entry
        shape, length       an array's operand and type, and for a length, the axis
        test                the terms that a comparison reads; no guard bounds this or a shape
        + - * // min max    two terms
        between             the terms for a least and a greatest value
        width               a term, of which this bounds the number of different values
        fit                 a term, and the least and greatest ints that it may be
    """

    __slots__ = ("depth", "first", "is_counter", "is_tight", "kind", "magnitude", "parts", "varies")

    def __init__(self, kind: str, parts: tuple[Any, ...]) -> None:
        self.kind, self.parts = kind, parts
        terms = [part for part in parts if type(part) is Term]
        self.depth: int = 1 + max((term.depth for term in terms), default=0)
        self.varies: frozenset[Hashable] = frozenset().union(*(term.varies for term in terms))
        """The counters and unknown values that it depends on. With none, it has one value."""
        self.is_tight: bool = all(term.is_tight for term in terms) and len(self.varies) == sum(
            len(term.varies) for term in terms
        )
        """Whether it reaches its bounds, which `i - i` does not."""
        self.is_counter = False
        """Whether it is a loop's counter, which at least comes near its bounds."""
        firsts = [term.first for term in terms]
        self.first: int | None = parts[0] if kind == "constant" else None
        """Its value on the first turn of every loop, if that is known."""
        if kind in _FOLDS and None not in firsts:
            self.first = _FOLDS[kind](*firsts)
        sizes = [term.magnitude for term in terms]
        self.magnitude: int = sizes[0] * sizes[1] if kind == "*" else max(sizes, default=1)
        """How large it can be, if the variables on entry are small."""
        if kind == "constant":
            self.magnitude = abs(parts[0])

    def __str__(self) -> str:
        return self._written(levels=4)

    def _written(self, levels: int) -> str:
        if self.kind in ("constant", "operand"):
            return str(self.parts[0])
        if self.kind == "length":
            return f"{self.parts[0]}.shape[{self.parts[2]}]"
        if not levels:
            return "..."
        parts = [part._written(levels - 1) for part in self.parts if type(part) is Term]
        if self.kind in ("between", "fit"):
            return f"[{' to '.join(parts)}]" if self.kind == "between" else parts[0]
        is_named = self.kind.isalpha()
        return (
            f"{self.kind}({', '.join(parts)})" if is_named else f"({f' {self.kind} '.join(parts)})"
        )


class Terms:
    """Makes each term once, so that equal ones are identical."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Term] = {}

    def make(self, kind: str, *parts: Any) -> Term:
        if (key := (kind, *parts)) not in self._made:
            self._made[key] = Term(kind, parts)
        return self._made[key]

    def constant(self, value: int) -> Term:
        return self.make("constant", value)

    def operand(self, operand: Operand) -> Term:
        return self.make("operand", operand)

    def length(self, array: Operand, kind: Array, axis: int) -> Term:
        if isinstance(array, Const):
            return self.constant(array.value.shape[axis])
        return self.make("length", array, kind, axis)

    def apply(self, kind: str, a: Term | None, b: Term | None) -> Term | None:
        if a is None or b is None or max(a.depth, b.depth) >= _DEEPEST:
            return None
        if b.kind == "constant" and b.first == {"+": 0, "-": 0, "*": 1, "//": 1}.get(kind):
            return a
        return self.make(kind, a, b)

    def between(self, low: Term, high: Term, *, is_tight: bool) -> Term:
        """A value of its own, equal to no other."""
        term = Term("between", (low, high))
        term.varies |= {term}
        term.is_tight = is_tight and low.is_tight and high.is_tight
        return term

    def counter(self, start: Term, last: Term, direction: int, *, is_tight: bool) -> Term:
        term = self.between(*(start, last)[::direction], is_tight=is_tight)
        term.is_counter, term.first = start.is_tight and last.is_tight, start.first
        return term

    def within(self, kind: Type) -> Term | None:
        """Any value of a type, if that is narrow enough for it to tell something."""
        if type(kind) is not Scalar or kind.kind not in "biu" or kind.bits == 64:
            return None
        return self.between(self.constant(kind.min), self.constant(kind.max), is_tight=False)
