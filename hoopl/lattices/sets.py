"""Lattices of frozensets."""

from typing import Any, TypeAlias

from hoopl.lattices.extremes import BOTTOM, Extreme
from hoopl.lattices.lattice import Lattice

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
