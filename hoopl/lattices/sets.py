"""Lattices of sets: frozensets, and sets held as the bits of one int."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from typing import Any, Generic, TypeAlias, TypeVar, final

from hoopl.lattices.extremes import BOTTOM, Extreme
from hoopl.lattices.lattice import Lattice

M = TypeVar("M", bound=Hashable)
Members: TypeAlias = frozenset[Any]


class SetUnion(Lattice[Members]):
    """What holds on some path, such as live variables."""

    bottom: Members = frozenset()

    def join(self, old: Members, new: Members) -> Members:
        return old if new <= old else old | new

    def admits(self, value: object) -> bool:
        return isinstance(value, (frozenset, set))


class SetIntersection(Lattice[Any]):
    """What holds on every path, such as available expressions.

    The least fact is the set of everything: `universe` if given, else `BOTTOM` stands for it.
    A forward pass never meets it. A backward pass does, so give that a universe.
    """

    def __init__(self, universe: Members | None = None) -> None:
        self.bottom: Members | Extreme = BOTTOM if universe is None else frozenset(universe)

    def join(self, old: Any, new: Any) -> Any:
        if old is BOTTOM:
            return new
        return old if new is BOTTOM or old <= new else old & new

    def admits(self, value: object) -> bool:
        return value is self.bottom or isinstance(value, (frozenset, set))


@final
class BitSet(Set[M]):
    """An immutable set, made by `BitSets.of`. It mixes with other sets as a frozenset does."""

    __slots__ = ("_bits", "_lattice")

    def __init__(self, lattice: BitSets[M], bits: int) -> None:
        self._lattice, self._bits = lattice, bits

    def __contains__(self, member: object) -> bool:
        return self._bits & self._lattice._bit.get(member, 0) != 0

    def __iter__(self) -> Iterator[M]:
        members, digits = self._lattice._members, bin(self._bits)[:1:-1]
        number = -1
        while (number := digits.find("1", number + 1)) >= 0:
            yield members[number]

    def __len__(self) -> int:
        return self._bits.bit_count()

    def __or__(self, other: Iterable[M]) -> BitSet[M]:  # type: ignore[override]
        return BitSet(self._lattice, self._bits | self._lattice._bits_of(other))

    def __and__(self, other: Iterable[M]) -> BitSet[M]:
        return BitSet(self._lattice, self._bits & self._lattice._bits_of(other))

    def __sub__(self, other: Iterable[M]) -> BitSet[M]:
        return BitSet(self._lattice, self._bits & ~self._lattice._bits_of(other))

    @classmethod
    def _from_iterable(cls, members: Iterable[M]) -> frozenset[M]:  # type: ignore[override]
        return frozenset(members)  # what the operators that `Set` supplies give

    def __eq__(self, other: object) -> bool:
        if type(other) is BitSet and other._lattice is self._lattice:
            return self._bits == other._bits
        return super().__eq__(other)

    def __hash__(self) -> int:
        return hash(frozenset(self))

    def __repr__(self) -> str:
        return f"{{{', '.join(map(repr, self))}}}"


class BitSets(Lattice[BitSet[M]], Generic[M]):
    """Sets of what holds on some path, or with `must` on every path.

    Members are numbered as they are met. With `must` the bottom is the set of them all, so a
    backward pass needs them in `universe`. `keys(member)` says what the member depends on, such
    as the variables of an expression, for `without`. By default it is its own key.
    """

    def __init__(
        self,
        universe: Iterable[M] = (),
        *,
        must: bool = False,
        keys: Callable[[M], Iterable[Hashable]] | None = None,
    ) -> None:
        self.must, self._keys = must, keys
        self._members: list[M] = []
        self._bit: dict[object, int] = {}
        self._dependents: dict[object, int] = self._bit if keys is None else {}
        self._bits_of(universe)

    @property
    def bottom(self) -> BitSet[M]:
        """The empty set, or with `must` the set of every member so far."""
        return BitSet(self, (1 << len(self._members)) - 1 if self.must else 0)

    def of(self, members: Iterable[M] = ()) -> BitSet[M]:
        """The set of these members."""
        return BitSet(self, self._bits_of(members))

    def without(self, fact: BitSet[M], keys: Iterable[Hashable]) -> BitSet[M]:
        """The members of `fact` that have none of these keys."""
        bits = fact._bits
        for key in keys:
            bits &= ~self._dependents.get(key, 0)
        return BitSet(self, bits)

    def join(self, old: BitSet[M], new: BitSet[M]) -> BitSet[M]:
        bits = old._bits & new._bits if self.must else old._bits | new._bits
        return old if bits == old._bits else BitSet(self, bits)

    def equal(self, one: BitSet[M], other: BitSet[M]) -> bool:
        return one._bits == other._bits

    def admits(self, value: object) -> bool:
        return type(value) is BitSet and value._lattice is self

    def _bits_of(self, members: Iterable[M]) -> int:
        if type(members) is BitSet and members._lattice is self:
            return members._bits
        if type(members) is str:
            raise TypeError(f"a collection of members is due: write [{members!r}]")
        bits, bit = 0, self._bit
        for member in members:
            bits |= bit.get(member) or self._number(member)
        return bits

    def _number(self, member: M) -> int:
        bit = self._bit[member] = 1 << len(self._members)
        self._members.append(member)
        if self._keys is not None:
            if type(keys := self._keys(member)) is str:
                raise TypeError(f"a collection of keys is due: write [{keys!r}]")
            for key in keys:
                self._dependents[key] = self._dependents.get(key, 0) | bit
        return bit
