"""Labels, shapes, and the three kinds of node from which a client derives its own."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias, TypeVar, final

from hoopl.reflection import map_attributes


@final
class O:
    """The open shape: control falls through this end."""


@final
class C:
    """The closed shape: control crosses this end only by a jump to a label."""


E = TypeVar("E", O, C)
X = TypeVar("X", O, C)

Ends: TypeAlias = tuple[type[O] | type[C], type[O] | type[C]]
"""The shapes of an entry and an exit, at run time."""

ClientNode: TypeAlias = Any
"""An instance of the client's own node class, which the engine cannot name."""

# Labels sit inside clients' nodes and facts, so a printer reaches them only through `repr`.
printed_names: ContextVar[Mapping[Label, str] | None] = ContextVar("printed_names", default=None)


@final
class Label:
    """The address of a block. Each is equal only to itself; its name is just for people."""

    __slots__ = ("name",)

    def __init__(self, name: str = "") -> None:
        self.name = name

    def __repr__(self) -> str:
        names = printed_names.get()
        if names is not None and self in names:
            return names[self]
        return f"Label({self.name!r})" if self.name else "Label()"


class Node:
    """One instruction. Derive from `First`, `Middle` or `Last`, and keep instances immutable.

    A node may have an `origin`: a hashable, picklable source position, by which its
    rewrites are then identified.
    """

    __slots__ = ()
    _ends: ClassVar[Ends]

    def map_labels(self, rename: Callable[[Label], Label]) -> Self:
        """This node with its labels renamed.

        By default they are found in its attributes, and in the tuples, lists and dicts there.
        """
        found = set()

        def renamed(part: Any) -> Any:
            if isinstance(part, Label):
                found.add(part)
                return rename(part)
            if isinstance(part, tuple | list):
                return getattr(part, "_make", type(part))(map(renamed, part))
            if type(part) is dict:
                return {renamed(key): renamed(value) for key, value in part.items()}
            return part

        twin: Self = renamed(self) if isinstance(self, tuple) else map_attributes(self, renamed)
        if not found.issuperset(self._labels()):
            raise NotImplementedError(f"{type(self).__name__} needs map_labels(rename)")
        return twin

    def _labels(self) -> Sequence[Label]:
        return ()


class First(Node):
    """The node that starts a block and holds its `label`: closed on entry, open on exit."""

    __slots__ = ()
    _ends = (C, O)

    if TYPE_CHECKING:  # At run time a property would get in the way of the subclass's field.

        @cached_property  # the one form that mypy lets a subclass assign or override at will
        def label(self) -> Label:
            """The address of the block."""

    def _labels(self) -> Sequence[Label]:
        return (self.label,)


class Middle(Node):
    """A node that control enters from the one before and leaves for the one after."""

    __slots__ = ()
    _ends = (O, O)

    def map_labels(self, rename: Callable[[Label], Label]) -> Self:
        return self


class Last(Node):
    """The node that ends a block: open on entry, closed on exit."""

    __slots__ = ()
    _ends = (O, C)

    def successors(self) -> Sequence[Label]:
        """Every label to which control may go from here."""
        raise NotImplementedError(f"{type(self).__name__} is a Last node and needs successors()")

    def map_labels(self, rename: Callable[[Label], Label]) -> Self:
        return super().map_labels(rename) if self.successors() else self

    def _labels(self) -> Sequence[Label]:
        return self.successors()


def describe_ends(ends: Ends) -> str:
    """The two shapes in words, such as "open/closed"."""
    return "/".join("open" if end is O else "closed" for end in ends)


def list_of_entries(entries: Iterable[Label]) -> list[Label]:
    """The entries as a list, with a clear error for a bare label."""
    if isinstance(entries, Label):
        raise TypeError(f"a list of entries is due: write [{entries!r}]")
    return list(entries)
