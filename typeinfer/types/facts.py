"""What is known about one value: a set of atoms, one for each family of types that reaches it."""

from __future__ import annotations

import struct
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any, TypeAlias

from cfg import Const, Span
from cfg.ir.spans import NOWHERE
from hoopl._tuples import NamedTuple
from typeinfer.types import (
    COMPLEX,
    FLOAT,
    INT,
    NEVER,
    NONE,
    NUMPY_SCALARS,
    OBJECT,
    Closure,
    Compound,
    Container,
    Instance,
    List,
    Object,
    Partial,
    Scalar,
    Static,
    Type,
    Union,
    erased,
    type_of,
)
from typeinfer.types.model import FLOAT16


class Atom(NamedTuple):
    """Some values of one family of types."""

    family: Hashable
    type: Type | None = None
    constant: Const | None = None
    """The value, if there is only one."""
    holders: frozenset[Scalar] = frozenset()
    """For Python numbers, the NumPy types that hold every one of the values exactly."""
    items: tuple[Fact, ...] = ()
    """For tuples and the like, what is known of each item."""
    contents: tuple[Fact, ...] = ()
    """What a container holds (see `types.contents`), or what a nested function has captured."""
    sites: frozenset[Hashable] = frozenset()
    """Where a container may have been made."""
    is_variant: bool = False
    """Whether it is what an operation gives for a rarer member of a union. It joins any type."""

    def __str__(self) -> str:
        if self.type is None:
            return f"({', '.join(map(str, self.items))})" if self.items else str(self.family)
        if self.sites and self.contents:
            return f"{self.type}[{', '.join(map(str, self.contents))}]"
        if self.constant is None or isinstance(self.type, Static):
            return str(self.type)
        return f"{self.type} = {self.constant}"


UNBOUND_ATOM = Atom("unbound")
UNKNOWN_ATOM = Atom("unknown")
"""The result of an operation that was not specialised, for lack of fuel or through an error."""


Places: TypeAlias = Span | Mapping[Hashable, Span]


class Fact:
    """A set of atoms, and the one machine type that they resolve to, if there is one.

    Two facts are equal if their atoms are. The places only serve error messages.
    """

    __slots__ = ("atoms", "blame", "constant", "places", "type")

    def __init__(
        self,
        atoms: frozenset[Atom],
        type: Type | None,
        constant: Const | None = None,
        places: Places = NOWHERE,
        blame: tuple[str, Span] | None = None,
    ) -> None:
        self.atoms, self.type, self.constant = atoms, type, constant
        self.places = places
        """Where the value was assigned, for each family if they differ."""
        self.blame = blame
        """For a copy of a mismatched variable: that variable, and where it was read."""

    def assigned_at(self, span: Span) -> Fact:
        return Fact(self.atoms, self.type, self.constant, span)

    def place_of(self, atom: Atom) -> Span:
        return self.places if isinstance(self.places, Span) else self.places[atom.family]

    @property
    def typed_atoms(self) -> list[Atom]:
        return [atom for atom in self.atoms if atom.type or atom.items]

    @property
    def items(self) -> tuple[Fact, ...]:
        """The facts of a tuple's items. The fact must have resolved to one."""
        return self.typed_atoms[0].items

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fact) and self.atoms == other.atoms

    def __hash__(self) -> int:
        return hash(self.atoms)

    def __repr__(self) -> str:
        return " | ".join(sorted(map(str, self.atoms))) or "nothing"


NOTHING = Fact(frozenset(), None)
UNBOUND = Fact(frozenset({UNBOUND_ATOM}), None)
UNKNOWN = Fact(frozenset({UNKNOWN_ATOM}), None)


@cache
def _numpy_types(kinds: str) -> list[Scalar]:
    return [scalar for scalar in NUMPY_SCALARS.values() if scalar.kind in kinds]


EMPTY_TOTAL = "empty total"
"""The family of the int that a sum or a product starts from. It is never folded away."""


def empty_total(start: int) -> Fact:
    """The 0 or 1 that a total of no items is. It joins any type, and any number holds it."""
    holders = frozenset([FLOAT, COMPLEX, FLOAT16, *_numpy_types("iufc")])
    return Fact(frozenset({Atom(EMPTY_TOTAL, INT, Const(start), holders, is_variant=True)}), INT)


EMPTY_SUM = empty_total(0)


def fact_of_atom(atom: Atom) -> Fact:
    return Fact(frozenset((atom,)), atom.type, atom.constant)


@lru_cache(maxsize=1024)
def fact_of_type(kind: Type) -> Fact:
    if isinstance(kind, Compound):
        return fact_of_items(kind, map(fact_of_type, kind.items))
    if isinstance(kind, Union):
        return Fact(frozenset(_atoms_of_members(kind)), erased(kind))
    if isinstance(kind, Container):
        slots = (NOTHING if item is NEVER else fact_of_type(item) for item in kind.items)
        return fact_of_container(kind.python_class, *slots)
    if isinstance(kind, Instance):
        return fact_of_type(Object(kind.python_class))
    if isinstance(kind, Closure):
        return fact_of_closure(kind.definition, map(fact_of_type, kind.captured))
    if isinstance(kind, Scalar) and (twin := kind.twin):
        return fact_of_atom(Atom(kind, kind, holders=frozenset({twin})))
    return fact_of_atom(Atom(kind.family, kind, kind.constant if type(kind) is Static else None))


def _atoms_of_members(union: Union) -> Iterator[Atom]:
    """Atoms that resolve to this very union."""
    for member in union.members:
        [atom] = fact_of_type(member).atoms
        if member != NONE and (member != union.principal or OBJECT in union.members):
            holders = atom.holders | {union.shared} if union.shared else atom.holders
            atom = atom._replace(holders=holders, is_variant=True)
        yield atom


ANY_OBJECT = fact_of_atom(Atom(OBJECT, OBJECT))
NONE_ATOM = Atom(NONE, NONE, NONE.constant)


def fact_of_container(python_class: type, *contents: Fact) -> Fact:
    """A new container of these items, or of these keys and values."""
    return fact_of_atom(Atom(kind := Object(python_class), kind, contents=contents))


def fact_of_closure(definition: object, captured: Iterable[Fact]) -> Fact:
    """A nested function that has captured these values, each of which has a type."""
    facts = tuple(captured)
    kind = Closure(definition, tuple(fact.type for fact in facts if fact.type))
    return fact_of_atom(Atom(kind, kind, contents=facts))


def fact_of_constant(constant: Const) -> Fact:
    if type(constant.value) is int:
        return _fact_of_int(constant.value)
    kind = type_of(constant.value)
    if isinstance(kind, Compound):
        items = (fact_of_constant(Const(item)) for item in kind.take_apart(constant.value))
        return fact_of_items(kind, items)
    if not isinstance(kind, Scalar):
        return fact_of_type(kind)  # an array is never constant: its items can change
    holders = frozenset() if kind.is_numpy else _holders(kind, constant.value)
    return fact_of_atom(Atom(kind, kind, constant, holders))


@lru_cache(maxsize=1024)
def _fact_of_int(value: int) -> Fact:
    holders = frozenset(each for each in _numpy_types("iu") if each.min <= value <= each.max)
    kind = type_of(value)
    return fact_of_atom(Atom(kind, kind, Const(value), holders))


def fact_of_items(like: Compound, facts: Iterable[Fact]) -> Fact:
    """A tuple, or whatever `like` is, of these items."""
    items = tuple(map(_opaque_if_object, facts))
    types = [item.type for item in items if item.type]
    kind = like.with_items(types) if len(types) == len(items) else None
    values = [item.constant.value for item in items if item.constant]
    is_constant = len(values) == len(items) and not isinstance(like, (List, Partial))
    constant = Const(like.put_together(values)) if is_constant else None
    # The atom leaves the constant out, since its items already tell it from others.
    atom = Atom((like.with_items(()), len(items)), kind, items=items)
    return Fact(frozenset((atom,)), kind, constant)


def _opaque_if_object(fact: Fact) -> Fact:
    """The tuples that have joined to an `object` are forgotten, or they could nest for ever."""
    has_tuples = len(fact.atoms) > 1 and fact.type == OBJECT and any(a.items for a in fact.atoms)
    return ANY_OBJECT if has_tuples else fact


def _holders(kind: Scalar, value: Any) -> frozenset[Scalar]:
    narrow = _fits("f", value.real) and _fits("f", value.imag)
    holders = [each for each in _numpy_types(kind.kind) if narrow or each.bits == kind.bits]
    return frozenset([*holders, FLOAT16] if kind.kind == "f" and _fits("e", value) else holders)


def _fits(code: str, value: float) -> bool:
    try:
        return bool(value != value or struct.unpack(code, struct.pack(code, value))[0] == value)
    except OverflowError:
        return False
