"""An immutable map that is cheap to change, compare and merge at any size."""

from __future__ import annotations

from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from itertools import chain, islice
from typing import Any, Generic, TypeVar, final, overload

import hoopl.lattices.trie as trie
from hoopl.lattices.sameness import same

K = TypeVar("K")
V = TypeVar("V")
D = TypeVar("D")

SMALL = 64
"""Up to this many keys, copying a dict beats walking a trie."""


@final
class Map(Generic[K, V]):
    """A fact for every key. Keys whose fact is `missing` are not stored, and are not `in` it.

    Make one with `MapOf.of`. The order of iteration follows the order in which keys were
    added, never their hashes.
    """

    __slots__ = ("_large", "_size", "_small", "missing")

    def __init__(self, missing: V, small: dict[K, V], large: trie.Trie | None, size: int) -> None:
        self.missing = missing
        self._small = small
        self._large = large  # if there is one, it holds everything
        self._size = size

    def __getitem__(self, key: K) -> V:
        """The key's fact, which is `missing` if it is not stored."""
        if self._large is None:
            return self._small.get(key, self.missing)
        return self.get(key, self.missing)

    @overload
    def get(self, key: K) -> V | None: ...
    @overload
    def get(self, key: K, default: D) -> V | D: ...
    def get(self, key: K, default: Any = None) -> Any:
        """The key's fact if it is stored, else `default`, as in a dict."""
        if self._large is None:
            return self._small.get(key, default)
        entry = trie.find(self._large, key)
        return default if entry is None else entry[1]

    def set(self, key: K, value: V) -> Map[K, V]:
        """A map in which `key` has this fact."""
        missing = self.missing
        if type(value) is type(missing) and same(value, missing):
            return self.discard(key)
        if self._large is None:
            if self._small.get(key, missing) is value:
                return self
            small = self._small.copy()
            small[key] = value
            size = len(small)
            return Map(missing, small, None, size) if size <= SMALL else _of_dict(small, missing)
        entry = trie.find(self._large, key)
        if entry is not None and entry[1] is value:
            return self
        age = trie.next_age() if entry is None else entry[0]
        large = trie.put(self._large, key, (age, value))
        return Map(missing, self._small, large, self._size + (entry is None))

    def _updated(self, facts: Mapping[K, V]) -> Map[K, V]:
        """As `set` for each of these, but one that is the missing fact may be stored."""
        if self._large is None:
            return _of_dict({**self._small, **facts}, self.missing)
        updated = self
        for key, value in facts.items():
            updated = updated.set(key, value)
        return updated

    def discard(self, key: K) -> Map[K, V]:
        """A map in which `key` has the missing fact."""
        if key not in self:
            return self
        if self._large is not None:
            return Map(self.missing, self._small, trie.put(self._large, key, None), self._size - 1)
        small = self._small.copy()
        del small[key]
        return Map(self.missing, small, None, len(small))

    def merge(self, other: Map[K, V], combine: Callable[[V, V], V]) -> Map[K, V]:
        """The map of `combine(self[key], other[key])`, skipping facts that the two share.

        It is this map itself if `combine` always returns its first argument.
        """
        if self is other:
            return self
        if self.missing is not other.missing:
            missing = combine(self.missing, other.missing)
            if missing is not self.missing:
                keys = self._as_dict() | other._as_dict()
                return map_of({key: combine(self[key], other[key]) for key in keys}, missing)
        if self._large is not None and other._large is not None and self.missing is other.missing:
            return self._merge_tries(self._large, other._large, combine)
        pairs = self._differences(other)
        changes = {key: new for key, a, b in pairs if (new := combine(a, b)) is not a}
        merged = self._updated(changes) if changes else self
        for key, value in changes.items():
            if same(value, self.missing):
                merged = merged.discard(key)
        return merged

    def _merge_tries(
        self, large: trie.Trie, other: trie.Trie, combine: Callable[[V, V], V]
    ) -> Map[K, V]:
        missing, merged, size = self.missing, large, self._size
        for key, entry, other_entry in trie.differences(large, other):
            other_age, theirs = other_entry or (0, missing)
            age, mine = entry or (other_age, missing)
            if mine is theirs or (value := combine(mine, theirs)) is mine:
                continue
            if not same(value, missing):
                merged = trie.put(merged, key, (age, value))
                size += entry is None
            elif entry is not None:
                merged = trie.put(merged, key, None)
                size -= 1
        return self if merged is large else Map(missing, self._small, merged, size)

    def matches(self, other: Map[K, V], equal: Callable[[V, V], bool]) -> bool:
        """Whether every key has `equal` facts in the two maps."""
        if self is other:
            return True
        if self.missing is not other.missing and not equal(self.missing, other.missing):
            return False
        if (self._large is None) != (other._large is None):
            return self._matches_lopsided(other, equal)
        if self._large is None or other._large is None:
            return all(equal(mine, theirs) for _, mine, theirs in self._differences(other))
        absent = (0, self.missing)
        return all(
            equal((entry or absent)[1], (other_entry or absent)[1])
            for _, entry, other_entry in trie.differences(self._large, other._large)
        )

    def _matches_lopsided(self, other: Map[K, V], equal: Callable[[V, V], bool]) -> bool:
        """A trie and a dict nearly always differ, so stop at the first key that shows it."""
        keys = (
            each._small if each._large is None else trie.keys(each._large) for each in (self, other)
        )
        return all(equal(self[key], other[key]) for key in chain.from_iterable(keys))

    def _differences(self, other: Map[K, V]) -> Iterator[tuple[K, V, V]]:
        mine, theirs = self._as_dict(), other._as_dict()
        for key, value in mine.items():
            if (their_value := theirs.get(key, other.missing)) is not value:
                yield key, value, their_value
        for key, value in theirs.items():
            if key not in mine:
                yield key, self.missing, value

    def _as_dict(self) -> dict[K, V]:
        return self._small if self._large is None else trie.to_dict(self._large)

    def _sample(self) -> Iterable[V]:
        """The facts of a small map, or a few of a large one, which cannot be read at each step."""
        if self._large is None:
            return self._small.values()
        return [self[key] for key in islice(trie.keys(self._large), 2)]

    def keys(self) -> KeysView[K]:
        """The keys that are stored."""
        return self._as_dict().keys()

    def values(self) -> ValuesView[V]:
        """The facts that are stored."""
        return self._as_dict().values()

    def items(self) -> ItemsView[K, V]:
        """Each stored key with its fact."""
        return self._as_dict().items()

    def __iter__(self) -> Iterator[K]:
        return iter(self._as_dict())

    def __contains__(self, key: object) -> bool:
        if self._large is None:
            return key in self._small
        return trie.find(self._large, key) is not None

    def __len__(self) -> int:
        return self._size

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Map):
            return NotImplemented
        return self._size == other._size and self.matches(other, same)

    def __hash__(self) -> int:
        return hash(frozenset(self))  # of the keys alone, since facts need not be hashable

    def __reduce__(self) -> tuple[object, ...]:
        return map_of, (self._as_dict(), self.missing)  # another process hashes differently

    def __repr__(self) -> str:
        return repr(self._as_dict())


def overlay(old: Map[K, V], new: Map[K, V], combine: Callable[[V, V], V]) -> Map[K, V]:
    """`old.merge(new, combine)` in the time of the smaller map, where `missing` is a unit."""
    merged, smaller = (new, old) if len(old) < len(new) else (old, new)
    for key in smaller:
        merged = merged.set(key, combine(old[key], new[key]))
    return merged


def map_of(facts: Mapping[K, V], missing: V) -> Map[K, V]:
    """The map with these facts, and `missing` for every other key."""
    stored = {key: value for key, value in facts.items() if not same(value, missing)}
    return _of_dict(stored, missing)


def _of_dict(stored: dict[K, V], missing: V) -> Map[K, V]:
    if len(stored) <= SMALL:
        return Map(missing, stored, None, len(stored))
    return Map(missing, {}, trie.build(stored.items()), len(stored))
