"""Several lattices side by side."""

from typing import Any

from hoopl.graphs.nodes import Label
from hoopl.lattices.lattice import Lattice, check_is_lattice

Facts = tuple[Any, ...]


class Product(Lattice[Facts]):
    """Tuples with one fact from each of `parts`, ordered part by part."""

    def __init__(self, *parts: Lattice[Any]) -> None:
        for part in parts:
            check_is_lattice(part, "Product")
        self.parts = parts
        self.bottom: Facts = tuple(part.bottom for part in parts)

    def join(self, old: Facts, new: Facts) -> Facts:
        return tuple([part.join(a, b) for part, a, b in zip(self.parts, old, new, strict=True)])

    def extend(self, old: Facts, new: Facts, label: Label) -> tuple[Facts, bool]:
        steps = [part.extend(a, b, label) for part, a, b in zip(self.parts, old, new, strict=True)]
        if any(changed for _, changed in steps):
            return tuple([fact for fact, _ in steps]), True
        return old, False

    def widen(self, old: Facts, new: Facts) -> Facts:
        # A part that only came along with the one that rose must not be widened.
        return tuple(
            a if part.equal(a, b) else part.widen(a, b)
            for part, a, b in zip(self.parts, old, new, strict=True)
        )

    def narrow(self, old: Facts, new: Facts) -> Facts:
        return tuple([part.narrow(a, b) for part, a, b in zip(self.parts, old, new, strict=True)])

    def equal(self, one: Facts, other: Facts) -> bool:
        return all(
            a is b or part.equal(a, b) for part, a, b in zip(self.parts, one, other, strict=True)
        )

    def admits(self, value: object) -> bool:
        return (
            isinstance(value, tuple)
            and len(value) == len(self.parts)
            and all(part.admits(fact) for part, fact in zip(self.parts, value, strict=True))
        )

    @property
    def widens(self) -> bool:
        return any(part.widens for part in self.parts)

    @property
    def narrows(self) -> bool:
        return any(part.narrows for part in self.parts)
