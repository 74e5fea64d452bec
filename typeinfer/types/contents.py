"""What is known of the items of containers.

A container is a real Python object, so how it is held never depends on its items, and a variable's
type is just `list`. Its atom says more: the *sites* where it may have been made, and its
*contents*, which are one fact for its items, or two for a dict's keys and values. A store raises
the contents of every atom that shares a site with its target, which is how aliases learn of it.
Other code can store unseen, so each item is still checked as it is read.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeAlias, cast

from cfg import Span
from typeinfer.types.facts import ANY_OBJECT, Atom, Fact, fact_of_atom, fact_of_items, fact_of_type
from typeinfer.types.joins import StrictTypes
from typeinfer.types.model import NEVER, Scalar, Type
from typeinfer.types.structures import OBJECT, Closure, Compound, Container, Object, Static
from typeinfer.types.unions import Union

MOST_DEPTH = 6
"""Nothing is known of the items of a container that is nested more deeply."""

Path: TypeAlias = tuple[int, ...]
_STRICT = StrictTypes()


def containers_in(fact: Fact) -> Iterator[Atom]:
    """The atoms of the containers that a value is or holds, outer ones first."""
    for atom in fact.atoms:
        if atom.sites:
            yield atom
        for part in atom.items or atom.contents:
            yield from containers_in(part)


def _rebuilt(fact: Fact, change: Callable[[Atom, Path], Atom], path: Path = ()) -> Fact:
    """The fact with each container's atom changed, inner ones first."""
    atoms = []
    for atom in fact.atoms:
        old = atom.items or atom.contents
        new = tuple(_rebuilt(part, change, (*path, at)) for at, part in enumerate(old))
        if any(one is not other for one, other in zip(old, new, strict=True)):
            atom = atom._replace(items=new) if atom.items else atom._replace(contents=new)
        if atom.contents and isinstance(atom.type, Object):
            atom = change(atom, path) if len(path) < MOST_DEPTH else atom._replace(contents=())
        atoms.append(atom)
    if all(new is old for new, old in zip(atoms, fact.atoms, strict=True)):
        return fact
    return Fact(frozenset(atoms), fact.type, fact.constant, fact.places, fact.blame)


def made_at(fact: Fact, span: Span) -> Fact:
    """The fact, with this as the site of each new container and the place of each new item."""

    def placed(slot: Fact) -> Fact:
        places = {atom.family: slot.place_of(atom) for atom in slot.atoms}
        places = {family: place if place.lineno else span for family, place in places.items()}
        atoms = (a._replace(items=tuple(map(placed, a.items))) for a in slot.atoms)
        return Fact(frozenset(atoms), slot.type, slot.constant, places)

    def label(atom: Atom, path: Path) -> Atom:
        sites = atom.sites or frozenset({(span, path)})
        return atom._replace(sites=sites, contents=tuple(map(placed, atom.contents)))

    return fact if type(fact.type) is Scalar else _rebuilt(fact, label)


def passed_in(kind: Type, name: str, span: Span) -> Fact:
    """The fact of a parameter. Two parameters are taken to be different containers."""
    fact = _rebuilt(fact_of_type(kind), lambda atom, path: _at_sites(atom, [(name, path)]))
    return made_at(fact, span).assigned_at(span)


def _at_sites(atom: Atom, sites: Iterable[Hashable]) -> Atom:
    return atom._replace(sites=frozenset(sites))


def after_store(fact: Fact, store: Atom, join: Callable[[Fact, Fact], Fact]) -> Fact:
    """The fact once the contents of `store` have been put in the containers of its sites."""

    def raised(atom: Atom, _path: Path) -> Atom:
        if atom.sites.isdisjoint(store.sites):
            return atom
        joined = (*map(join, atom.contents, store.contents), *atom.contents[len(store.contents) :])
        return atom if joined == atom.contents else atom._replace(contents=joined)

    new = _rebuilt(fact, raised)
    return new if new is fact else _rebuilt(new, lambda atom, _path: atom)


def exposing(facts: Iterable[Fact]) -> tuple[Atom, ...]:
    """The stores of code that is given these values, and may put anything in them."""
    atoms = (atom for fact in facts for atom in containers_in(fact))
    return tuple(atom._replace(contents=(ANY_OBJECT,) * len(atom.contents)) for atom in atoms)


def readable(slot: Fact) -> Fact:
    """The fact of an item that is read. It has no type if items of two types were stored."""
    if not (atoms := slot.typed_atoms):
        return fact_of_type(NEVER)
    if isinstance(union := slot.type, Union):
        members = list(map(readable, _STRICT.members_of(slot)))
        return _STRICT.either(sorted(members, key=lambda each: each.type != union.principal))
    if len(atoms) > 1:
        return ANY_OBJECT if slot.type else slot
    [atom] = atoms
    if atom.items:
        like, _length = cast(tuple[Compound, int], atom.family)
        return fact_of_items(like, map(readable, atom.items))
    assert atom.type
    if isinstance(atom.type, Object):
        return fact_of_atom(atom)
    return fact_of_type(atom.family if isinstance(atom.family, Object) else atom.type)


# Calls. A signature is made of types, so there a type says what a container holds.


def described(fact: Fact) -> Type:
    """The fact's type, with the types of the items of each container in it."""
    kind, atoms = fact.type or OBJECT, fact.typed_atoms
    if isinstance(kind, Union):
        return kind.with_members(map(described, _STRICT.members_of(fact)))
    if len(atoms) != 1 or isinstance(kind, (Scalar, Static)):
        return kind
    [atom] = atoms
    if isinstance(kind, Compound):
        return kind.with_items(map(described, atom.items))
    if isinstance(kind, Closure) and atom.contents:
        return Closure(kind.definition, tuple(map(described, atom.contents)))
    if isinstance(kind, Object) and atom.contents:
        items = tuple(described(readable(slot)) for slot in atom.contents)
        return Container(kind.python_class, items)
    return kind


def after_call(
    arguments: Sequence[Fact], afterwards: Sequence[Type], result: Type
) -> tuple[Fact, tuple[Atom, ...]]:
    """The fact of a call's result, and its stores, given the types it leaves its arguments with.

    A container that the callee gives back or stores may be any of its arguments of that type.
    """
    pairs = [pair for each in zip(arguments, afterwards, strict=True) for pair in _matched(*each)]

    def linked(atom: Atom, _path: Path) -> Atom:
        kind = described(fact_of_atom(atom))
        return _at_sites(atom, (site for old, new in pairs if new == kind for site in old.sites))

    stores: list[Atom] = []
    for old, new in pairs:
        if new == OBJECT:
            stores += exposing([fact_of_atom(old)])
        elif new != described(fact_of_atom(old)):
            stores += (_at_sites(a, old.sites) for a in _rebuilt(fact_of_type(new), linked).atoms)
    return _rebuilt(fact_of_type(result), linked), tuple(stores)


def _matched(fact: Fact, kind: Type) -> Iterator[tuple[Atom, Type]]:
    """Each container in a value, with the part of a type that describes it."""
    if isinstance(kind, Union):
        for atom in fact.typed_atoms:
            yield from _matched(fact_of_atom(atom), kind.members[kind.tag_for(atom.type or OBJECT)])
        return
    parts = kind.items if isinstance(kind, Container) else kind.fields
    for atom in fact.atoms:
        if isinstance(kind, Object) and not isinstance(kind, Container):
            yield from ((each, OBJECT) for each in containers_in(fact_of_atom(atom)))
            continue
        if atom.sites:
            yield atom, kind
        for pair in zip(atom.items or atom.contents, parts, strict=False):
            yield from _matched(*pair)
