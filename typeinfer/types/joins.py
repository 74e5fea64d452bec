"""The type lattices. A join is a union of atoms, so it keeps the laws and never loses a side.

Whether the atoms then resolve to one machine type is a separate question, and the only one on
which the strict lattice and the promoting one differ. A join that does not resolve is a fact
like any other, and becomes an error only if the final graph reads it.
"""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from itertools import starmap, zip_longest
from types import ModuleType
from typing import Any, cast

from cfg import Span
from cfg.ir.spans import NOWHERE
from hoopl import Lattice
from hoopl._classes import is_plain_class
from hoopl._frozen import evolve
from typeinfer.types import (
    INT,
    INT64,
    NONE,
    OBJECT,
    Array,
    Closure,
    Compound,
    Object,
    Scalar,
    Static,
    Tuple,
    Type,
    Union,
    scalar_for,
)
from typeinfer.types.facts import (
    ANY_OBJECT,
    EMPTY_TOTAL,
    NONE_ATOM,
    NOTHING,
    UNKNOWN_ATOM,
    Atom,
    Fact,
    Places,
    fact_of_items,
    fact_of_type,
)

MOST_FUNCTIONS = 12
"""More than these join to an `object`, since each call has a case for each."""


class StrictTypes(Lattice[Fact]):
    """A Python number joins a NumPy type that holds it exactly, and None joins anything.

    Either way the result is a union, whose tag keeps which it is. All else must match.
    """

    bottom = NOTHING
    keeps_tags = True

    def join(self, old: Fact, new: Fact) -> Fact:
        if new.atoms <= old.atoms:
            return old
        atoms = {atom.family: atom for atom in old.atoms}
        places: dict[Hashable, Span] = {atom.family: old.place_of(atom) for atom in old.atoms}
        for atom in new.atoms:
            known = atoms.setdefault(atom.family, atom)
            places.setdefault(atom.family, new.place_of(atom))
            if known != atom:
                atoms[atom.family] = self._merge(known, atom)
        joined = frozenset(atoms.values())
        if joined == old.atoms:
            return old
        fact = self.fact_of(joined)
        return Fact(joined, fact.type, fact.constant, places, old.blame or new.blame)

    def fact_of(self, atoms: Iterable[Atom], places: Places = NOWHERE) -> Fact:
        """The fact that has these atoms, which are of different families."""
        whole = frozenset(atoms)
        typed = [atom for atom in whole if atom.type or atom.items]
        kind = None if UNKNOWN_ATOM in whole else self.resolve(typed)
        constant = None
        if kind and len(typed) == 1 and typed[0].family != EMPTY_TOTAL:
            only = typed[0]
            is_compound = isinstance(kind, Compound)
            constant = _compound(only, only.items).constant if is_compound else only.constant
        return Fact(whole, kind, constant, places)

    def members_of(self, fact: Fact) -> list[Fact]:
        """For each member of a union, what is known of the value when it is that one."""
        if not isinstance(union := fact.type, Union):
            return [fact]
        members = [NOTHING] * len(union.members)
        for atom in fact.typed_atoms:
            family = INT if atom.family == EMPTY_TOTAL else atom.family
            plain = self.fact_of([atom._replace(family=family)])
            tag = union.tag_for(atom.type or OBJECT)
            members[tag] = self.join(members[tag], plain)
        pairs = zip(members, union.members, strict=True)
        return [each if each.type == kind else fact_of_type(kind) for each, kind in pairs]

    def _merge(self, one: Atom, other: Atom) -> Atom:
        """The least atom that covers two different ones of a family."""
        if one.is_variant or other.is_variant:
            plain, rest = one._replace(is_variant=False), other._replace(is_variant=False)
            merged = plain if plain == rest else self._merge(plain, rest)
            return merged._replace(is_variant=True)
        if one.items:
            [merged] = _compound(one, list(map(self.join, one.items, other.items))).atoms
            return merged
        if isinstance(one.type, Array) and isinstance(other.type, Array):
            return Atom(one.family, _either_layout(one.type, other.type))
        if isinstance(one.family, (Object, Closure)):
            pairs = zip_longest(one.contents, other.contents, fillvalue=ANY_OBJECT)
            contents = tuple(starmap(self.join, pairs))
            return Atom(one.family, one.family, contents=contents, sites=one.sites | other.sites)
        return Atom(one.family, one.type, holders=one.holders & other.holders)

    def resolve(self, atoms: Sequence[Atom]) -> Type | None:
        """The machine type that holds the values of all these atoms."""
        if len(atoms) == 1:
            return atoms[0].type
        usual = [atom for atom in atoms if not atom.is_variant and atom != NONE_ATOM]
        kind = usual[0].type if len(usual) == 1 else self._cover(usual)
        others = [atom for atom in atoms if atom not in usual]
        if kind == OBJECT:
            return kind
        if (usual and not kind) or not all(atom.type for atom in others):
            return None
        if isinstance(kind, Scalar) and not self.keeps_tags:
            others = [atom for atom in others if not isinstance(atom.type, Scalar)]
        elif isinstance(kind, Scalar) and _holder(usual):
            others += usual
        members = [*(kind.members if isinstance(kind, Union) else [kind])]
        found = {each for each in (*members, *(atom.type for atom in others)) if each}
        if found == {OBJECT, NONE} or (NONE in found and any(map(_may_be_recursive, found))):
            return OBJECT
        return Union.of(found, _holder(atoms)) if len(found) > 1 else next(iter(found), None)

    def _cover(self, atoms: Sequence[Atom]) -> Type | None:
        """The type to which atoms of different families join, if they may."""
        if atoms and (kind := polymorphic(atoms)):
            return kind
        return OBJECT if _need_objects(atoms) else _holder(atoms)

    def either(self, facts: Sequence[Fact]) -> Fact:
        """A join that is no mismatch: whatever differs from the first fact is a variant."""
        atoms = reduce(self.join, facts).atoms
        is_guess = any(atom.type == OBJECT for atom in atoms)  # so it is no ground for an error
        usual = {NONE, *(atom.family for atom in facts[0].atoms if not is_guess)}
        fact = self.fact_of(a if a.family in usual else a._replace(is_variant=True) for a in atoms)
        return fact if fact.type and facts[0].type != OBJECT else ANY_OBJECT

    def common_type(self, facts: Sequence[Fact]) -> Type | None:
        return reduce(self.join, facts).type


class UntaggedTypes(StrictTypes):
    """A Python number becomes the NumPy one that it joins, as it does inside NumPy's functions."""

    keeps_tags = False


def _may_be_recursive(kind: Type) -> bool:
    """Whether a tuple may be a link of a chain that ends in None, whose type would never settle."""

    def is_link(item: Type) -> bool:
        members = item.members if isinstance(item, Union) else ()
        return item == OBJECT or any(isinstance(each, Tuple) for each in members)

    return isinstance(kind, Tuple) and any(map(is_link, kind.items))


def _holder(atoms: Sequence[Atom]) -> Scalar | None:
    """The type among theirs, if they are all numbers, that holds every value exactly."""
    for atom in atoms:
        kind = atom.type
        if isinstance(kind, Scalar) and all(a.type is kind or kind in a.holders for a in atoms):
            return kind
    return None


def polymorphic(atoms: Sequence[Atom]) -> Type | None:
    """The union of instances of several classes, or of several functions that are known."""
    families: list[Any] = [atom.family for atom in atoms]
    are_instances = all(type(f) is Object and is_plain_class(f.python_class) for f in families)
    are_functions = len(atoms) <= MOST_FUNCTIONS and all(map(is_known_function, families))
    return Union.of(families) if are_instances or are_functions else None


def is_known_function(kind: object) -> bool:
    """Whether a type is that of one function or user's class, which its address identifies."""
    if type(kind) is not Static or not callable(value := kind.value):
        return False
    if isinstance(value, type):
        return is_plain_class(value)
    return isinstance(getattr(value, "__self__", sys), ModuleType) and kind.family is kind


def _need_objects(atoms: Sequence[Atom]) -> bool:
    """Whether one is any object already, or all are functions, or are sequences of no one form."""
    types = [atom.type for atom in atoms]
    if Object(tuple) in types and all(isinstance(t, Tuple) or t == Object(tuple) for t in types):
        return True
    if len(atoms) == 2 and Tuple(()) in types and any(atom.contents for atom in atoms):
        return True  # as in `items or ()`
    if Tuple(()) in types and all(type(each) is Tuple for each in types):
        return True  # as in `path += (node,)`
    return OBJECT in types or (bool(types) and all(map(_is_function, types)))


def _is_function(kind: Type | None) -> bool:
    if isinstance(kind, Static):
        return callable(kind.value) and (
            not isinstance(kind.value, type) or is_known_function(kind)
        )
    return isinstance(kind, Closure)


class PromotingTypes(StrictTypes):
    """Numbers also widen: bool to int to float to complex, and as NumPy promotes its own."""

    def _cover(self, atoms: Sequence[Atom]) -> Type | None:
        scalars = [atom.type for atom in atoms if isinstance(atom.type, Scalar)]
        if (strict := super()._cover(atoms)) or not atoms or len(scalars) < len(atoms):
            return strict
        if not any(scalar.is_numpy for scalar in scalars):
            return max(scalars, key=lambda scalar: "bifc".index(scalar.kind))
        # An int that the result might not hold counts as an int64, since it could only raise.
        promoted = _promoted(scalars)
        ints = [atom for atom in atoms if atom.type is INT]
        if promoted and promoted.is_integer and ints and promoted not in ints[0].holders:
            return _promoted([promoted, INT64])
        return promoted


def _promoted(scalars: Sequence[Scalar]) -> Scalar | None:
    """The type of their sum in NumPy, where a Python number is weak."""
    import numpy

    if any(each.kind in "Mm" for each in scalars):
        return None
    samples = [each.dtype if each.is_numpy else each.python_class() for each in scalars]
    return scalar_for(numpy.result_type(*samples))


def presumed(fact: Fact) -> Fact:
    """A mismatch of numbers as the NumPy type that they promote to, inside tuples too."""
    atoms = [atom for atom in fact.typed_atoms if atom != NONE_ATOM and not atom.is_variant]
    scalars = [atom.type for atom in atoms if isinstance(atom.type, Scalar)]
    if fact.type or UNKNOWN_ATOM in fact.atoms:
        return fact
    if len(atoms) == 1 and atoms[0].items:
        whole = _compound(atoms[0], list(map(presumed, atoms[0].items)))
    elif len(scalars) == len(atoms) and any(scalar.is_numpy for scalar in scalars):
        whole = fact_of_type(_promoted(scalars) or scalars[0])
    else:
        return fact
    places = {atom.family: fact.place_of(atom) for atom in fact.atoms}
    places.setdefault(whole.typed_atoms[0].family, fact.place_of(atoms[0]))
    return StrictTypes().fact_of(fact.atoms.difference(atoms) | whole.atoms, places)


def without_shifting_constants(old: Fact, new: Fact) -> Fact:
    """A long tuple in which each item that is as a changed one was has changed alike.

    `t = t[1:] + (x,)` would take a visit for each item. Items keep their types.
    """
    changes = {was: now for was, now in zip(old.items, new.items, strict=True) if was != now}
    [atom] = new.typed_atoms
    whole = _compound(atom, [changes.get(item, item) for item in new.items])
    return Fact(new.atoms - {atom} | whole.atoms, whole.type, whole.constant, new.places)


def _compound(like: Atom, items: Sequence[Fact]) -> Fact:
    empty, _length = cast(tuple[Compound, int], like.family)
    return fact_of_items(empty, items)


def _either_layout(one: Array, other: Array) -> Array:
    layout = one.layout if one.layout == other.layout else "A"
    writable = one.writable and other.writable
    return evolve(one, layout=layout, writable=writable, of_class=one.of_class | other.of_class)
