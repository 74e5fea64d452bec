"""A fact for each variable."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar

from hoopl.graphs.nodes import Label
from hoopl.lattices.lattice import Lattice, check_is_lattice
from hoopl.lattices.persistent_map import SMALL, Map, map_of, overlay

V = TypeVar("V")
Facts: TypeAlias = Map[Any, V]
"""A map whose keys are the client's own, and which a `MapOf` never looks at."""

_VALUES_BOTTOM: Any = object()


class MapOf(Lattice[Facts[V]]):
    """Maps from any keys to the facts of `values`, ordered key by key.

    In the maps that `of` makes, a key that is not stored has the fact `missing`, by default
    the bottom of `values`. In `bottom`, every key has that bottom whatever `missing` is.
    Each operation returns `old` itself when nothing changes.
    """

    def __init__(self, values: Lattice[V], missing: V = _VALUES_BOTTOM) -> None:
        check_is_lattice(values, "MapOf")
        least = values.bottom
        self.values = values
        self.missing = least if missing is _VALUES_BOTTOM else missing
        self.bottom: Facts[V] = map_of({}, least)

    def of(self, facts: Mapping[Any, V] | None = None) -> Facts[V]:
        """The map with these facts."""
        return map_of(facts or {}, self.missing)

    def join(self, old: Facts[V], new: Facts[V]) -> Facts[V]:
        # Folding from `bottom` is the usual way to join a Last node's successors.
        if self._is_bottom(new):
            return old
        if self._is_bottom(old):
            return new
        return self._pointwise(self.values.join, old, new, self._lopsided(old, new))

    def _lopsided(self, old: Facts[V], new: Facts[V]) -> bool:
        """Whether joining needs only the keys of one map, which are far fewer.

        In liveness, each early return joins a few variables with thousands.
        """
        few, many = len(old), len(new)
        if few > many:
            few, many = many, few
        return many > SMALL and 2 * few < many and old.missing is new.missing is self.bottom.missing

    def _is_bottom(self, facts: Facts[V]) -> bool:
        return facts.missing is self.bottom.missing and not facts

    def extend(self, old: Facts[V], new: Facts[V], label: Label) -> tuple[Facts[V], bool]:
        if type(self).join is not MapOf.join or self._is_bottom(old) or self._is_bottom(new):
            return super().extend(old, new, label)
        extend = self.values.extend

        def combine(mine: V, theirs: V) -> V:
            fact, changed = extend(mine, theirs, label)
            return fact if changed else mine

        lopsided = self._lopsided(old, new)
        merged = overlay(old, new, combine) if lopsided else old.merge(new, combine)
        return merged, merged is not old

    def widen(self, old: Facts[V], new: Facts[V]) -> Facts[V]:
        return self._pointwise(self.values.widen, old, new)

    def narrow(self, old: Facts[V], new: Facts[V]) -> Facts[V]:
        return self._pointwise(self.values.narrow, old, new)

    def _pointwise(
        self,
        operation: Callable[[V, V], V],
        old: Facts[V],
        new: Facts[V],
        lopsided: bool = False,
    ) -> Facts[V]:
        equal = self.values.equal

        def combine(mine: V, theirs: V) -> V:
            fact = operation(mine, theirs)
            return mine if fact is mine or equal(fact, mine) else fact

        return overlay(old, new, combine) if lopsided else old.merge(new, combine)

    def equal(self, one: Facts[V], other: Facts[V]) -> bool:
        return one.matches(other, self.values.equal)

    def admits(self, value: object) -> bool:
        return isinstance(value, Map)

    @property
    def widens(self) -> bool:
        return self.values.widens or type(self).widen is not MapOf.widen

    @property
    def narrows(self) -> bool:
        return self.values.narrows or type(self).narrow is not MapOf.narrow
