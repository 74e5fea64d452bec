"""What the resolvers of containers share: the facts of items, and operations that store them."""

from collections.abc import ItemsView, Iterable, ValuesView
from enum import EnumType
from functools import reduce
from typing import Any

from cfg.ir.intrinsics import method
from hoopl._frozen import evolve
from hoopl._reads import CONTAINERS, container_key, read
from typeinfer.ir.effects import ALLOCATES
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import MixedItems, Request, Unsupported
from typeinfer.types import (
    BOOL_,
    INT,
    NEVER,
    NONE,
    OBJECT,
    STR,
    Array,
    List,
    Object,
    Range,
    Scalar,
    Static,
    Tuple,
    Type,
    Union,
)
from typeinfer.types.contents import containers_in, exposing, readable
from typeinfer.types.facts import (
    ANY_OBJECT,
    NOTHING,
    Atom,
    Fact,
    fact_of_atom,
    fact_of_container,
    fact_of_items,
    fact_of_type,
)
from typeinfer.types.joins import PromotingTypes, StrictTypes, is_known_function
from typeinfer.types.of_values import type_of_key

_STRICT = StrictTypes()


def methods(names: str) -> list[Any]:
    """The intrinsics that call the methods with these names."""
    return [method(name) for name in names.split()]


def class_of(kind: Type) -> type | None:
    """The class of a value that is a Python object, or that becomes one when it is passed on."""
    if isinstance(kind, (Tuple, List)):
        return list if isinstance(kind, List) else tuple
    return family.python_class if isinstance(family := kind.family, Object) else None


def owner_of(request: Request) -> type | None:
    """The `class_of` the first operand, if there is one."""
    return class_of(request.types[0]) if request.types else None


def is_index(kind: Type) -> bool:
    """Whether a sequence takes it for a position."""
    return type(kind) is Scalar and kind.kind in "biu" and kind is not BOOL_


def joined(facts: Iterable[Fact]) -> Fact:
    """The contents of a container that is given all of these."""
    return reduce(_STRICT.join, facts, NOTHING)


def as_item(fact: Fact) -> Fact:
    """The fact of a value once it is inside a container."""
    kind, atoms = fact.type, fact.typed_atoms
    if isinstance(kind, Union):
        members = sorted(_STRICT.members_of(fact), key=lambda each: each.type != kind.principal)
        return _STRICT.either(list(map(as_item, members)))
    if isinstance(kind, List):
        return fact_of_container(list, joined(map(as_item, fact.items)))
    if isinstance(kind, Tuple):
        return fact_of_items(kind, map(as_item, fact.items))
    if isinstance(kind, Static) and type(kind.value) in CONTAINERS:
        return fact_of_type(type_of_key(read(container_key, kind.value)))
    if is_known_function(kind):
        return Fact(frozenset(atoms), kind)
    if not kind or not (kind == NONE or isinstance(kind, (Scalar, Array)) or class_of(kind)):
        return ANY_OBJECT
    if len(atoms) > 1 and kind != OBJECT:
        return fact_of_type(kind)
    return Fact(frozenset(atoms), kind)


def tuple_of(*slots: Fact) -> Fact:
    """The contents of a container of tuples, each with one item from each of these."""
    return fact_of_items(Tuple(()), slots) if all(slot.atoms for slot in slots) else NOTHING


def contents_of(fact: Fact) -> tuple[Fact, Fact]:
    """What a container holds: its items and nothing known, or its keys and values."""
    atom = as_item(fact).typed_atoms[0]
    first, second, *_ = *(atom.contents if fact.type != OBJECT else ()), ANY_OBJECT, ANY_OBJECT
    return first, second


def items_of(fact: Fact) -> Fact:
    """What iterating over a value gives."""
    kind = fact.type
    assert kind
    if isinstance(kind, Array):
        row = evolve(kind, ndim=kind.ndim - 1, layout="A", writable=False)
        return fact_of_type(row if kind.ndim > 1 else kind.item)
    if isinstance(kind, (Tuple, List)):
        return joined(map(as_item, fact.items))
    if type(kind) is Static and type(kind.value) is EnumType:
        return fact_of_type(Object(kind.value))
    owner = class_of(kind)
    if owner in (bytes, bytearray, str) or isinstance(kind, Range):
        return fact_of_type(STR if owner is str else INT)
    keys, values = contents_of(fact)
    return tuple_of(keys, values) if owner is ItemsView else values if owner is ValuesView else keys


def shared_with(fact: Fact, python_class: type) -> Fact:
    """A view of a container, which goes on to see what is stored in that."""
    atom, kind = as_item(fact).typed_atoms[0], Object(python_class)
    return fact_of_atom(Atom(kind, kind, contents=atom.contents, sites=atom.sites))


def gives(request: Request, result: Fact | Type, *stores: Atom, **options: Any) -> Operation:
    """The call of the interpreter that has this result, and makes these stores."""
    fact = result if isinstance(result, Fact) else fact_of_type(result)
    assert fact.type
    operation = request.in_python(fact.type, ALLOCATES, **options)
    return evolve(operation, refine=lambda *_: fact, stores=stores)


def gives_item(
    request: Request, slot: Fact, *stores: Atom, default: Fact | None = None, shortcut: str = ""
) -> Operation:
    """The call whose result is one of some contents, or else a default."""
    item = readable(slot)
    if not item.type and not isinstance(request.context.lattice, PromotingTypes):
        raise MixedItems(item)
    if default is not None:
        slot = joined([slot, as_item(default)])
        item = readable(slot)
    if not item.type or item.type == OBJECT:  # whatever takes it may store in it, unseen
        item, stores = ANY_OBJECT, (*stores, *exposing([slot]))
    return gives(request, item, *stores, is_item=True, shortcut=shortcut)


def store(request: Request, *contents: Fact) -> Atom:
    """The store of these contents into the first operand."""
    target = request.facts[0]
    if isinstance(target.type, Static):
        for old, new in zip(contents_of(target), contents, strict=False):
            _require_alike(target.type, old, new)
    sites = next((atom.sites for atom in containers_in(target)), frozenset())
    return Atom(OBJECT, OBJECT, contents=contents, sites=sites)


def _require_alike(container: Static, old: Fact, new: Fact) -> None:
    """A container from outside outlives the call, and is read as having the type it has now."""
    if readable(joined([old, new])).type is None:
        message = f"this {container} holds {readable(old)}, and is given {readable(new)}"
        raise Unsupported(message, "store one type in it, or pass it as an argument")


def changes(request: Request, *contents: Fact, shortcut: str = "") -> Operation:
    """A method that stores these contents and gives None."""
    return gives(request, NONE, store(request, *contents), shortcut=shortcut)


def changes_in_place(request: Request, *contents: Fact) -> Operation:
    """An operator such as `+=`, which stores these contents and gives its left operand."""
    [atom] = as_item(request.facts[0]).typed_atoms
    raised = tuple(map(joined, zip(atom.contents, contents, strict=False)))
    return gives(request, fact_of_atom(atom._replace(contents=raised)), store(request, *contents))


def is_empty(slot: Fact) -> bool:
    """Whether nothing has been stored."""
    return readable(slot).type is NEVER
