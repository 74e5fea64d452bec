"""Parts of arrays, in terms of the values with which a region is entered."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cfg import Var
from cfg.ir.values import Operand
from hoopl import Label
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.terms import Term
from typeinfer.machine.records import holds_owner
from typeinfer.types import Array, Records, Type


class Root(NamedTuple):
    """A value that is known when the region is entered, or an item of one that is a tuple."""

    operand: Operand
    whole: Type
    path: tuple[int, ...] = ()

    @property
    def kind(self) -> Type:
        kind = self.whole
        for position in self.path:
            kind = kind.fields[position]
        return kind

    def __str__(self) -> str:
        name = self.operand.name if type(self.operand) is Var else "a global array"
        is_records = self.path and type(self._replace(path=self.path[:-1]).kind) is Records
        return name + "".join(f"[{at}]" for at in (self.path[:-1] if is_records else self.path))


class Extent(NamedTuple):
    """The indices from `low` to `high` along an axis, unless one of the `presumed` is negative."""

    low: Term
    high: Term
    presumed: tuple[Term, ...]
    label: Label
    """The block whose view of the loops' counters this is."""


class Part(NamedTuple):
    """Some of the items of a root."""

    root: Root
    extents: tuple[Extent | None, ...]
    """For each axis of the root. None stands for all of it."""
    axes: tuple[int | None, ...] | None
    """For each axis of the view, the root's axis that it is the whole of, if that is known."""
    is_exact: bool = True
    """Whether it has every item within its extents."""


class Touch(NamedTuple):
    """A node may read, or may write, the items of a part."""

    site: Site
    part: Part
    is_write: bool


def whole_of(root: Root) -> Part:
    """All of a root. Records count as the array that they are held as."""
    root = root._replace(path=(*root.path, 0)) if type(root.kind) is Records else root
    ndim = kind.ndim if type(kind := root.kind) is Array else 0
    return Part(root, (None,) * ndim, tuple(range(ndim)))


def narrowed(part: Part, extents: Sequence[Extent | None]) -> Part:
    """The part that is left, given an extent along each of the first axes of the view."""
    found = list(part.extents)
    for axis, extent in zip(part.axes or (), extents, strict=False):
        if axis is not None and extent:
            found[axis] = extent
    return part._replace(extents=tuple(found))


def blurred(part: Part) -> Part:
    """Some view of the part."""
    return part._replace(axes=None, is_exact=False)


def item_of(part: Part, position: int) -> Part:
    """An item of a tuple. One that the region made stands for all the arrays in it."""
    if type(part.root.kind) is Array:
        return part
    path = *part.root.path, position % len(part.root.kind.fields)
    return whole_of(part.root._replace(path=path))


def arrays_in(parts: Iterable[Part]) -> Iterator[Part]:
    """The parts, with each tuple's arrays in place of it."""
    for part in parts:
        if type(kind := part.root.kind) is Array:
            yield part
        elif holds_owner(kind):
            items = (item_of(part, position) for position in range(len(kind.fields)))
            yield from map(blurred, arrays_in(items))
