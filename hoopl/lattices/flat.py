"""The lattice of constant propagation."""

from typing import Any

from hoopl.lattices.extremes import BOTTOM, TOP
from hoopl.lattices.lattice import Lattice
from hoopl.lattices.sameness import same


class Flat(Lattice[Any]):
    """`BOTTOM`, any one value, or `TOP`. Values are compared by type and bits."""

    bottom = BOTTOM

    def join(self, old: Any, new: Any) -> Any:
        if old is BOTTOM:
            return new
        return old if new is BOTTOM or same(old, new) else TOP

    def equal(self, one: Any, other: Any) -> bool:
        return same(one, other)

    def admits(self, value: object) -> bool:
        return value is None or super().admits(value)
