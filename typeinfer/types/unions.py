"""The type of a value that is one of several, and the walks that go through all types' parts."""

from collections.abc import Iterable, Iterator
from typing import Any, Self, cast

from cfg import Const
from hoopl._frozen import evolve, frozen
from typeinfer.types.model import INT, Scalar, Type
from typeinfer.types.structures import (
    NONE,
    OBJECT,
    Array,
    ArrayClass,
    Closure,
    Compound,
    Container,
    Instance,
    Object,
    Static,
    is_dynamic,
)


@frozen(repr=False, cache_hash=True)
class Union(Type):
    """One of several types. A *tag*, the position of one of the members, says which."""

    members: tuple[Type, ...]
    shared: Scalar | None = None
    """The member that holds every value of the others exactly, so that one payload serves all."""

    @classmethod
    def of(cls, members: Iterable[Type], shared: Scalar | None = None) -> Self:
        """The union of these types, whatever their order."""
        return cls(tuple(sorted(set(members), key=_rank)), shared)

    def with_members(self, members: Iterable[Type]) -> Self:
        """The same union, with a like type in the place of each member."""
        return type(self)(tuple(members), self.shared)

    @property
    def fields(self) -> tuple[Type, ...]:
        """The tag, and then the payload, or each member. Those that it does not name are zero."""
        return (INT, self.shared) if self.shared else (INT, *self.members)

    @property
    def principal(self) -> Type:
        """The member that the program is mostly about: not None, and NumPy's before Python's."""
        usual = (each for each in reversed(self.members) if each not in (NONE, OBJECT))
        return self.shared or next(usual)

    def tag_for(self, kind: Type) -> int:
        """The tag of the member that a value of this type is held as."""
        families = [each.family for each in self.members]
        wanted = (kind.family, OBJECT, self.principal.family)
        return next(families.index(each) for each in wanted if each in families)

    def tag_of(self, value: Any) -> int:
        """The tag of one of its values."""
        found = (tag for tag, each in enumerate(self.members) if _is_like(value, each))
        return next(found, self.tag_for(OBJECT))

    def coerce(self, value: Any) -> Any:
        return self.members[self.tag_of(value)].coerce(value)

    def admit(self, value: Any) -> Any:
        return self.members[self.tag_of(value)].admit(value)

    def __str__(self) -> str:
        return " | ".join(map(str, self.members))


def optional(kind: Type) -> Type:
    """The type that holds None too."""
    if kind in (NONE, OBJECT):
        return kind
    return Union.of([*(kind.members if isinstance(kind, Union) else [kind]), NONE])


def is_number(kind: Type | None) -> bool:
    """Whether it is a scalar type, or a union of them."""
    members = kind.members if type(kind) is Union else [kind]
    return all(type(each) is Scalar for each in members)


def untagged(kind: Type) -> Type:
    """The type with each union of numbers as its principal member: how C or an array holds it."""
    if isinstance(kind, Compound):
        return kind.with_items(map(untagged, kind.items))
    is_numeric = type(kind) is Union and all(isinstance(each, Scalar) for each in kind.members)
    return cast(Union, kind).principal if is_numeric else kind


def _rank(kind: Type) -> tuple[object, ...]:
    if isinstance(kind, Scalar):
        return 0, kind.is_numpy, "buiefcmM".index(kind.kind), kind.bits, kind.name
    return 1, kind == NONE, kind == OBJECT, str(erased(kind))


def _is_like(value: Any, kind: Type) -> bool:
    """Whether a value is of the type's family, which is enough to tell members apart."""
    if isinstance(kind, Union):
        return any(_is_like(value, each) for each in kind.members)
    if is_dynamic(kind):
        return True
    if isinstance(kind, Array):
        is_array = type(value).__name__ in ("ndarray", "memmap")
        return is_array and (value.ndim, value.dtype) == (kind.ndim, kind.dtype)
    if isinstance(kind, Static):
        return Const(value) == kind.constant
    if type(value) is not getattr(kind, "python_class", None):
        return False
    if not isinstance(kind, Compound):
        return True
    items = kind.take_apart(value)
    return len(items) == len(kind.items) and all(map(_is_like, items, kind.items))


def leaves(types: Iterable[Type]) -> Iterator[Type]:
    """The types, with each compound replaced by its items, and each union by its members."""
    for kind in types:
        if type(kind) is Union:
            yield from leaves(kind.members)
        else:
            yield from leaves(kind.items) if isinstance(kind, Compound) else [kind]


def with_array_class(kind: Type, of_class: ArrayClass) -> Type:
    """The type, with every array in it taken to be of this class."""
    if isinstance(kind, Compound):
        return kind.with_items(with_array_class(item, of_class) for item in kind.items)
    if isinstance(kind, Union):
        return kind.with_members(with_array_class(each, of_class) for each in kind.members)
    return evolve(kind, of_class=of_class) if isinstance(kind, Array) else kind


def erased(kind: Type) -> Type:
    """The type, less what it says of the items of containers."""
    if isinstance(kind, Compound):
        return kind.with_items(map(erased, kind.items))
    if isinstance(kind, Union):
        return kind.with_members(map(erased, kind.members))
    if isinstance(kind, Closure):
        return Closure(kind.definition, tuple(map(erased, kind.captured)))
    return Object(kind.python_class) if isinstance(kind, (Container, Instance)) else kind
