"""What range analysis knows at one point, and how that joins and widens."""

from __future__ import annotations

from typing import TypeAlias

from cfg.ir.nodes import is_hidden, is_temporary
from cfg.ir.values import BINARY, Operand, Var
from hoopl import Lattice
from hoopl._tuples import NamedTuple
from typeinfer.analysis.ranges.bounds import Offsets, Range, combined
from typeinfer.ir.lists import LENGTH
from typeinfer.ir.opcodes import Opcode
from typeinfer.types import Scalar, Type

MOST_VARIABLES = 64
"""The facts of older variables are forgotten, so that a step costs no more in a long function."""
UNBOUNDED = 2**64
"""Beyond every type. A variable's own type bounds it when it is read."""
_WORTH_NARROWING = 2**48
_MOST_WIDENINGS = 8
"""In `a = b; b = c; c = i`, each visit widens one more variable. After these, all are given up."""


class Comparison(NamedTuple):
    """A bool that says whether `left relation right`. A branch on it teaches both edges."""

    relation: Opcode
    operands: tuple[Operand, ...]
    types: tuple[Type, ...]

    def negated(self) -> Comparison:
        """The comparison that holds when this one does not."""
        assert self.relation.negated
        return self._replace(relation=self.relation.negated)

    def names(self) -> list[str]:
        return [operand.name for operand in self.operands if type(operand) is Var]

    def __repr__(self) -> str:
        [symbol] = (text for text, each in BINARY.items() if each in self.relation.functions)
        return f"{self.operands[0]} {symbol} {self.operands[1]}"


class Shape(NamedTuple):
    """A tuple of the lengths of the array in a variable."""

    array: str
    longest: int

    def names(self) -> list[str]:
        return [self.array]

    def __repr__(self) -> str:
        return f"{self.array}.shape"


class Copy(NamedTuple):
    """The value of another variable: the array that a loop runs over, or an inlined argument."""

    original: str

    def names(self) -> list[str]:
        return [self.original]

    def __repr__(self) -> str:
        return self.original


class NotNegative(NamedTuple):
    """A float that is not below zero. It may be NaN."""

    def names(self) -> list[str]:
        return []

    def __repr__(self) -> str:
        return "not negative"


Known: TypeAlias = Range | Comparison | Shape | Copy | NotNegative


class Ranges:
    """What is known of each variable at one point. Of one that is not listed, only its type is."""

    __slots__ = ("known", "mentioned", "widenings")

    def __init__(
        self, known: dict[str, Known], mentioned: frozenset[str] | None = None, widenings: int = 0
    ) -> None:
        self.known, self.widenings = known, widenings
        if mentioned is None:
            mentioned = frozenset(name for fact in known.values() for name in fact.names())
        self.mentioned = mentioned
        """At least the variables that the facts of others refer to."""

    def of(self, operand: Operand, kind: Type) -> Range | None:
        """The range of an operand that is read as `kind`, if that is an integer that holds it."""
        if type(kind) is not Scalar or kind.kind not in "biu":
            return None
        if not isinstance(operand, Var):
            value = int(operand.value)
            return Range(value, value) if kind.min <= value <= kind.max else None
        fact = self.known.get(name := operand.name)
        itself: Offsets = {} if is_hidden(name) else {(name, None): 0}
        if type(fact) is not Range:
            return Range(kind.min, kind.max, itself, itself)
        low, high = max(fact.low, kind.min), min(fact.high, kind.max)
        if low > high:
            return None
        floors, ceilings = combined(fact.floors, itself, max), combined(fact.ceilings, itself, min)
        return Range(low, high, floors, ceilings)

    def original_of(self, array: Var) -> str:
        """The variable by which the array's lengths are known."""
        fact = self.known.get(array.name)
        return fact.original if type(fact) is Copy else array.name

    def is_not_negative(self, operand: Operand, kind: Type) -> bool:
        """Whether a real operand is known not to be below zero. It may be NaN."""
        if not isinstance(operand, Var):
            return not operand.value < 0
        if type(fact := self.known.get(operand.name)) is Range:
            return fact.low >= 0
        return type(fact) is NotNegative or (type(kind) is Scalar and kind.kind in "bu")

    def assigning(self, name: str, fact: Known | None) -> Ranges:
        """The facts after a write, which ends all that was known in terms of the old value."""
        known, mentioned = self.known, self.mentioned
        if name in mentioned:
            kept = ((other, _forgetting(old, name)) for other, old in known.items())
            known = {other: old for other, old in kept if old is not None}
            mentioned -= {name}
        elif fact is None and name not in known:
            return self
        return Ranges(known, mentioned).learning(name, fact)

    def without_list_lengths(self) -> Ranges:
        """The facts once any list may have been shortened."""
        changed = {
            name: fact._replace(ceilings={k: n for k, n in fact.ceilings.items() if k[1] != LENGTH})
            for name, fact in self.known.items()
            if type(fact) is Range and any(axis == LENGTH for _, axis in fact.ceilings)
        }
        return Ranges(self.known | changed, self.mentioned) if changed else self

    def learning(self, name: str, fact: Known | None) -> Ranges:
        """The facts with one for a variable whose value has not changed."""
        known, mentioned = self.known.copy(), self.mentioned
        known.pop(name, None)
        if fact is not None and (fact := _forgetting(fact, name)) is not None:
            known[name] = fact
            if not mentioned.issuperset(names := fact.names()):
                mentioned = mentioned.union(names)
        return Ranges(known, mentioned) if len(known) <= MOST_VARIABLES else _thinned(known)

    def __eq__(self, other: object) -> bool:
        if self is UNREACHED or other is UNREACHED:
            return self is other
        return isinstance(other, Ranges) and self.known == other.known

    def __hash__(self) -> int:
        return hash(frozenset(self.known))  # which tells the engine that it is never changed

    def __repr__(self) -> str:
        if self is UNREACHED:
            return "unreached"
        return "{" + ", ".join(f"{name}: {fact}" for name, fact in self.known.items()) + "}"


UNREACHED = Ranges({})
"""On an edge that the ranges rule out. It stays in the graph, so that ranges never decide which
programs are accepted."""
NOTHING_KNOWN = Ranges({})


def _forgetting(fact: Known, name: str) -> Known | None:
    if name not in fact.names():
        return fact
    return fact.forgetting(name) if type(fact) is Range else None


def _thinned(known: dict[str, Known]) -> Ranges:
    """Keep the newest facts, and those of variables before those of temporaries."""
    names = list(known)
    variables = [name for name in names[:-8] if not is_temporary(name)]
    return Ranges({name: known[name] for name in variables[-MOST_VARIABLES // 2 :] + names[-8:]})


class RangeLattice(Lattice[Ranges]):
    """Ranges, ordered by the states that they allow. A join keeps what both sides know."""

    bottom = UNREACHED

    def join(self, old: Ranges, new: Ranges) -> Ranges:
        if old is UNREACHED or new is UNREACHED:
            return new if old is UNREACHED else old
        known: dict[str, Known] = {}
        for name, mine in old.known.items():
            if (theirs := new.known.get(name)) is mine or theirs == mine:
                known[name] = mine
            elif type(mine) is Range and type(theirs) is Range:
                known[name] = mine.hull(theirs)
        return old if known == old.known else Ranges(known, old.mentioned, old.widenings)

    def widen(self, old: Ranges, new: Ranges) -> Ranges:
        if old is UNREACHED:
            return new
        known = self.join(old, new).known.copy()
        for name, fact in known.items():
            if type(fact) is Range and type(before := old.known[name]) is Range and fact != before:
                known[name] = _widened(before, fact)
        if old.widenings >= _MOST_WIDENINGS:
            known = {name: fact for name, fact in known.items() if _is_structural(name, fact)}
        return Ranges(known, old.mentioned, old.widenings + 1)

    def narrow(self, old: Ranges, new: Ranges) -> Ranges:
        """Take back only a bound that is small enough to prove something, as after `h %= m`.

        Narrowing costs another visit of the loop, which a counter's bound would not repay.
        """
        narrowed = old
        for name, fact in old.known.items():
            if type(fact) is not Range or fact.high != UNBOUNDED or is_hidden(name):
                continue
            if type(found := new.known.get(name)) is Range and found.high < _WORTH_NARROWING:
                narrowed = narrowed.learning(name, fact._replace(high=found.high))
        return narrowed

    def admits(self, value: object) -> bool:
        return type(value) is Ranges


def _is_structural(name: str, fact: Known) -> bool:
    """Whether it is the state of a `for` loop, or ties a variable to the length of an array."""
    if type(fact) is Range and any(axis is not None for _name, axis in fact.ceilings):
        return True
    return is_hidden(name)


def _widened(old: Range, new: Range) -> Range:
    """A falling bound stops at 0 and at -1, where indices that count down end."""
    low = new.low if new.low == old.low else 0 if new.low >= 0 else -1
    floors, ceilings = (
        {symbol: offset for symbol, offset in now.items() if before[symbol] == offset}
        for before, now in ((old.floors, new.floors), (old.ceilings, new.ceilings))
    )
    high = new.high if new.high == old.high else max(UNBOUNDED, new.high)
    return Range(low if low <= new.low else min(-UNBOUNDED, new.low), high, floors, ceilings)
