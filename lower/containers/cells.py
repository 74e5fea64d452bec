"""Classes of containers that may be the same one, found by unification, after Steensgaard.

A *cell* stands for some containers, or for a place inside them. Its *parts* are the cells of their
items, of their keys and values, or of the fields of a tuple. All the containers of a cell are held
alike, so it has one layout: unboxed, or else *real*, which is as Python objects.
"""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from cfg import Span
from lower.containers.keys import is_hashable
from lower.containers.values import CLASSES, MAPPINGS, SEQUENCES, VIEWS, Boxing, Unboxed
from typeinfer.legality import legal, require
from typeinfer.machine.records import word_types
from typeinfer.types import (
    NEVER,
    NONE,
    OBJECT,
    OWNER,
    Array,
    List,
    Object,
    Scalar,
    Tuple,
    Type,
    Union,
)
from typeinfer.types.contents import MOST_DEPTH
from typeinfer.types.facts import NOTHING, Fact, fact_of_type
from typeinfer.types.joins import StrictTypes


class Escape(NamedTuple):
    """Why some containers stay real."""

    reason: str
    span: Span


class Cell:
    """A node of the union-find forest. Only a root's fields mean anything."""

    __slots__ = ("_link", "escape", "makers", "parts", "stored")

    def __init__(self) -> None:
        self._link: Cell | None = None
        self.parts: list[Cell] = []
        self.stored: dict[Type, None] = {}
        """For a place: the types that are put there. A tuple's leaves its fields to `parts`."""
        self.makers: dict[tuple[type, type | None], None] = {}
        """For containers: the class of each, and its factory if it is a `defaultdict`."""
        self.escape: Escape | None = None

    @property
    def root(self) -> "Cell":
        """The cell that stands for this one's class."""
        root = self
        while root._link:
            root._link = root._link._link or root._link
            root = root._link
        return root

    def part(self, position: int) -> "Cell":
        """One of the parts, which is made when it is first asked for."""
        parts = self.root.parts
        parts += (Cell() for _ in range(position + 1 - len(parts)))
        return parts[position]

    def unify(self, other: "Cell") -> None:
        """Make one class of two, and so of their parts."""
        pending = [(self, other)]
        for a, b in pending:
            if (kept := a.root) is not (gone := b.root):
                gone._link = kept
                kept.stored |= gone.stored
                kept.makers |= gone.makers
                kept.escape = kept.escape or gone.escape
                pending += zip(kept.parts, gone.parts, strict=False)
                kept.parts += gone.parts[len(kept.parts) :]

    def make_real(self, escape: Escape) -> bool:
        """Give up unboxing these containers. Tells whether that is news."""
        is_news = self.root.escape is None
        self.root.escape = self.root.escape or escape
        return is_news

    # Values that go into a place, or come out. `cells` has one for each owner of the value.

    def store(self, kind: Type, cells: Iterator["Cell"], span: Span) -> list["Cell"]:
        """Note that a value is put in this place. Gives the lists that its displays become."""
        stored, made = self.root.stored, []
        if isinstance(kind, Tuple):
            stored[kind.with_items([NEVER] * len(kind.items))] = None
            parts = [(self.part(position), item) for position, item in enumerate(kind.items)]
        elif isinstance(kind, List):
            stored[Object(list)] = self.root.makers[list, None] = None
            parts, made = [(self.part(0), item) for item in kind.items], [self]
        elif isinstance(kind, Union):
            parts = [(self, member) for member in kind.members]
        else:
            family, parts = kind.family, []
            stored[family if isinstance(family, Object) else kind] = None
            self.read(kind, cells, span)
        return made + [cell for place, part in parts for cell in place.store(part, cells, span)]

    def read(self, kind: Type, cells: Iterator["Cell"], span: Span) -> None:
        """Note that what is in this place is a value of some type."""
        if isinstance(kind, Tuple):
            for position, item in enumerate(kind.items):
                self.part(position).read(item, cells, span)
        elif isinstance(kind, Union):
            for member in kind.members:
                self.read(member, cells, span)
        elif is_container(kind):
            self.unify(next(cells))
        elif kind != NONE and not isinstance(kind, Scalar):
            for cell in (self, *take(kind, cells)):
                cell.make_real(Escape(f"it shares a place with {kind}", span))

    # Layouts. These raise `Declined` if there is none.

    def layout(self, boxing: Boxing = "copy", depth: int = 0) -> Unboxed:
        """The type of these containers, unboxed."""
        require(len(self.root.makers) == 1, "it is of one class")
        [(python_class, factory)] = self.root.makers
        parts = map(self.part, range(2 if python_class in MAPPINGS else 1))
        items = tuple(part.held(boxing, depth + 1) for part in parts)
        has_keys = python_class in SEQUENCES or is_hashable(items[0])
        require(has_keys, "its keys are numbers, strings, or tuples of these")
        return Unboxed(python_class, items, factory, None, boxing)

    def held(self, boxing: Boxing = "copy", depth: int = 0) -> Type:
        """The type that this place holds its values as."""
        require(depth <= 2 * MOST_DEPTH, "it does not hold itself")

        def resolved(kind: Type) -> Type:
            if isinstance(kind, Tuple):
                parts = map(self.part, range(len(kind.items)))
                return kind.with_items(part.held(boxing, depth + 1) for part in parts)
            if is_container(kind) and not self.root.escape:
                return self.layout(boxing, depth)
            is_plain = kind == NONE or isinstance(kind, (Scalar, Array, Object))
            require(is_plain, f"it holds no {kind}")
            return kind

        return _one_type(list(map(resolved, self.root.stored)))


def _one_type(types: list[Type]) -> Type:
    """The type that holds all of these as they are: a union, if there are several families."""
    families: dict[Hashable, Fact] = {}
    members = [kind for kind in types if not isinstance(kind, Array)]
    for array in (kind for kind in types if isinstance(kind, Array)):
        known = families.get(array.family, NOTHING)
        families[array.family] = StrictTypes().join(known, fact_of_type(array))
    members += (fact.type for fact in families.values() if fact.type)
    if set(members) == {OBJECT, NONE}:
        return OBJECT
    have_parts = [kind for kind in members if isinstance(kind, (Tuple, Unboxed))]
    require(len(have_parts) <= 1, "its items have one shape")
    if len(members) < 2:
        return members[0] if members else NEVER
    twins = (kind.twin for kind in members if isinstance(kind, Scalar) and len(members) == 2)
    return Union.of(members, next((twin for twin in twins if twin in members), None))


def is_container(kind: Type) -> bool:
    """Whether it is the type of a reference to a container that might be unboxed."""
    return type(kind) is Object and kind.python_class in CLASSES


def is_view(kind: Type) -> bool:
    """Whether it is the type of a view of a dict."""
    return type(kind) is Object and kind.python_class in VIEWS


def take(kind: Type, cells: Iterator[Cell]) -> list[Cell]:
    """The cells of the next value, which has this type."""
    return [next(cells) for word in word_types(kind) if word is OWNER]


def as_unboxed(kind: Type, cells: Iterator[Cell], boxing: Boxing = "copy") -> Type:
    """The type of a value, with the layout of each container in it that is not real."""
    if isinstance(kind, Tuple):
        return kind.with_items([as_unboxed(item, cells, boxing) for item in kind.items])
    if isinstance(kind, Union):
        return kind.with_members([as_unboxed(each, cells, boxing) for each in kind.members])
    own = take(kind, cells)
    return own[0].layout(boxing) if is_container(kind) and not own[0].root.escape else kind


def out_of_sight(kind: Type, cells: Iterator[Cell]) -> Iterator[Cell]:
    """The cells of a value that `as_unboxed` cannot give a layout, such as those of a closure."""
    if isinstance(kind, (Tuple, Union)):
        for item in kind.fields:
            yield from out_of_sight(item, cells)
    else:
        own = take(kind, cells)
        yield from () if legal(is_container(kind)) else own


def classes_within(cell: Cell) -> set[type]:
    """The classes of some containers, and of all those inside them."""
    reached = [cell.root]
    for each in reached:
        reached += [part.root for part in each.parts if part.root not in reached]
    return {python_class for each in reached for python_class, _ in each.makers}


def spread_reality(cells: Iterable[Cell]) -> None:
    """What is inside a real container is real."""
    pending = [cell.root for cell in cells if cell.root.escape]
    seen = set(pending)
    for cell in pending:
        assert cell.escape
        for part in cell.parts:
            part.make_real(cell.escape)
            if part.root not in seen:
                seen.add(part.root)
                pending.append(part.root)
