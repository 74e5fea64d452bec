"""`TOP` and `BOTTOM`, and the lattices that add them to another lattice or to plain values."""

from __future__ import annotations

from typing import Any, Final, cast, final

from hoopl.graphs.nodes import Label
from hoopl.lattices.lattice import F, Lattice, check_is_lattice
from hoopl.lattices.sameness import same


@final
class Extreme:
    """The type of `TOP` and `BOTTOM`."""

    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return self._name

    def __reduce__(self) -> str:
        return self._name  # so that copying and pickling keep `is` true


TOP: Final = Extreme("TOP")
BOTTOM: Final = Extreme("BOTTOM")


class _WithExtreme(Lattice[F | Extreme]):
    """A lattice and one more fact.

    The inner lattice may use `TOP` and `BOTTOM` itself. Its own then merges with the added
    one, which is harmless: both are the greatest, or both the least.
    """

    _added: Extreme

    def __init__(self, inner: Lattice[F]) -> None:
        check_is_lattice(inner, type(self).__name__)
        self.inner: Lattice[Any] = inner  # a test by `is` cannot narrow `F | Extreme` to `F`

    def _join_added(self, old: F | Extreme, new: F | Extreme) -> F | Extreme:
        if self._added is TOP:
            return TOP
        return new if old is BOTTOM else old

    def join(self, old: F | Extreme, new: F | Extreme) -> F | Extreme:
        if old is self._added or new is self._added:
            return self._join_added(old, new)
        return cast(F, self.inner.join(old, new))

    def extend(self, old: F | Extreme, new: F | Extreme, label: Label) -> tuple[F | Extreme, bool]:
        if old is self._added or new is self._added:
            joined = self._join_added(old, new)
            return joined, joined is not old
        return self.inner.extend(old, new, label)

    def widen(self, old: F | Extreme, new: F | Extreme) -> F | Extreme:
        if old is self._added or new is self._added:
            return self._join_added(old, new)
        return cast(F, self.inner.widen(old, new))

    def narrow(self, old: F | Extreme, new: F | Extreme) -> F | Extreme:
        if old is self._added or new is self._added:
            return new
        return cast(F, self.inner.narrow(old, new))

    def equal(self, one: F | Extreme, other: F | Extreme) -> bool:
        if one is self._added or other is self._added:
            return one is other
        return self.inner.equal(one, other)

    def admits(self, value: object) -> bool:
        return value is self._added or self.inner.admits(value)

    @property
    def widens(self) -> bool:
        return self.inner.widens

    @property
    def narrows(self) -> bool:
        return self.inner.narrows


class WithTop(_WithExtreme[F]):
    """The facts of `inner`, with `TOP` above them all."""

    _added = TOP

    @property
    def bottom(self) -> F | Extreme:
        return cast(F, self.inner.bottom)


class WithBottom(_WithExtreme[F]):
    """The facts of `inner`, with `BOTTOM` below them all."""

    _added = BOTTOM
    bottom = BOTTOM


class Flat(Lattice[Any]):
    """`BOTTOM`, any one value, or `TOP`. Values are compared by type and bits."""

    bottom = BOTTOM

    def join(self, old: object, new: object) -> object:
        if old is BOTTOM:
            return new
        return old if new is BOTTOM or same(old, new) else TOP

    def equal(self, one: object, other: object) -> bool:
        return same(one, other)

    def admits(self, value: object) -> bool:
        return value is None or super().admits(value)
