"""Several lattices side by side."""

from collections import namedtuple
from collections.abc import Callable
from typing import Any, cast

from hoopl.graphs.nodes import Label
from hoopl.lattices.lattice import Lattice, check_is_lattice

Facts = tuple[Any, ...]


class Product(Lattice[Facts]):
    """Tuples with one fact from each of `parts`, ordered part by part.

    If the parts are given by name, the facts are named tuples.
    """

    def __init__(self, *parts: Lattice[Any], **named: Lattice[Any]) -> None:
        if parts and named:
            raise TypeError("the parts of a Product are either all named or all unnamed")
        self.parts = parts or tuple(named.values())
        for part in self.parts:
            check_is_lattice(part, "Product")
        self._kind: Any = namedtuple("Facts", named) if named else tuple
        self._make: Callable[[list[Any]], Facts] = cast(Any, self._kind)._make if named else tuple
        self.bottom: Facts = self._make([part.bottom for part in self.parts])

    def of(self, *facts: object, **named: object) -> Facts:
        """The tuple of these facts, given in order or by name."""
        made: Facts = facts if self._kind is tuple and not named else self._kind(*facts, **named)
        return made

    def join(self, old: Facts, new: Facts) -> Facts:
        steps = zip(self.parts, old, new, strict=True)
        return self._make([part.join(a, b) for part, a, b in steps])

    def extend(self, old: Facts, new: Facts, label: Label) -> tuple[Facts, bool]:
        steps = [part.extend(a, b, label) for part, a, b in zip(self.parts, old, new, strict=True)]
        if any(changed for _, changed in steps):
            return self._make([fact for fact, _ in steps]), True
        return old, False

    def widen(self, old: Facts, new: Facts) -> Facts:
        # A part that only came along with the one that rose must not be widened.
        steps = zip(self.parts, old, new, strict=True)
        return self._make([a if part.equal(a, b) else part.widen(a, b) for part, a, b in steps])

    def narrow(self, old: Facts, new: Facts) -> Facts:
        steps = zip(self.parts, old, new, strict=True)
        return self._make([part.narrow(a, b) for part, a, b in steps])

    def equal(self, one: Facts, other: Facts) -> bool:
        return all(
            a is b or part.equal(a, b) for part, a, b in zip(self.parts, one, other, strict=True)
        )

    def admits(self, value: object) -> bool:
        return (
            isinstance(value, tuple)
            and isinstance(value, self._kind)
            and len(value) == len(self.parts)
            and all(part.admits(fact) for part, fact in zip(self.parts, value, strict=True))
        )

    @property
    def widens(self) -> bool:
        return any(part.widens for part in self.parts)

    @property
    def narrows(self) -> bool:
        return any(part.narrows for part in self.parts)
