"""The types of the attributes of instances: one fact for each class and name, in a whole program.

    gather(program):
        fields = what the arguments and constants hold
        repeat: infer the program, in which each store raises its field
        until no field has risen since it was read, and none that was read is still unknown

A class's attributes can hold its own instances, so these facts cannot be part of a variable's, as
a container's are. Numbers of two types make a union. A field that is given any other two types,
or that other code may assign, is an `object`.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from typing import Any, NamedTuple

from cfg import Span
from cfg.ir.intrinsics import Member
from cfg.ir.values import IN_PLACE
from hoopl import Summaries
from hoopl._classes import is_plain_class
from hoopl._reads import CONTAINERS, allows_none, class_member, container_key, read
from hoopl.lattices import MapOf
from typeinfer.ir.table import Request
from typeinfer.types import (
    NEVER,
    NONE,
    OBJECT,
    Object,
    Scalar,
    Static,
    Type,
    Union,
    is_dynamic,
    leaves,
    optional,
)
from typeinfer.types.contents import after_store, described, exposing, readable
from typeinfer.types.facts import ANY_OBJECT, NOTHING, Atom, Fact, fact_of_atom, fact_of_type
from typeinfer.types.joins import StrictTypes
from typeinfer.types.of_values import instances_in, type_of_key, types_in_survey

_TYPES = StrictTypes()
_MOST_DEPTH = 5
_HARMLESS_MODULES = "_operator", "builtins", "copy", "dataclasses", "math", "numpy"
_CHANGERS = next, setattr, vars, operator.call, operator.delitem, *IN_PLACE.values()
"""The functions of those modules whose special methods are there to change their operand."""


class Field(NamedTuple):
    """An attribute of a class's instances, of any class's (`object`), or of a class (`type`)."""

    owner: type
    name: str


# What the interpreter may do rises in the same fixpoint, as fields that are only there or not.
_EVERY = "<every attribute>"
"""Of a class: the interpreter may assign any attribute of its instances."""
_CAPTURED = "<captured>"
"""Of a class: a nested function or a bound method holds one of its instances."""


class _Called:
    """The owner of a field for each method that is called on an `object`, or for `_CAPTURED`."""


class FieldTypes:
    """What each field holds. Stores raise it only while it `is_gathering`."""

    def __init__(self, slots: Mapping[Field, Fact], *, is_gathering: bool) -> None:
        self.slots, self.is_gathering = dict(slots), is_gathering
        self._answers: dict[Field, Type] = {}
        """What each read was first told."""

    def read(self, owner: type, name: str) -> Fact:
        """All that may have been stored in a field. It can be read as one type."""
        slot = self._slot(field := Field(owner, name))
        self._answers.setdefault(field, described(readable(slot)))
        return slot

    def write(self, owner: type, name: str, item: Fact) -> tuple[Atom, ...]:
        """Note a store. It gives the stores by which the item's containers learn of the field's."""
        self._raise(field := Field(owner, name), item)
        return tuple(_shared_contents(item, self._slot(field)))

    def note_store(self, store: Atom) -> None:
        """Raise the containers in fields that are the target of this store."""
        for field, slot in list(self.slots.items()):
            if (new := after_store(slot, store, _TYPES.join)) is not slot:
                self._raise(field, new)

    def note_interpreted(self, request: Request) -> None:
        """Note a call that the interpreter makes, if it may run the user's code."""
        function = request.function
        if function is setattr and type(name := request.constant(1)) is str:
            self._raise(Field(object, name), ANY_OBJECT)
        elif type(function) is Member and function.is_method:
            self._raise(Field(_Called, function.name), ANY_OBJECT)
        elif function is operator.call and is_dynamic(request.types[0]):
            self._raise(Field(_Called, _CAPTURED), ANY_OBJECT)
        if _may_assign(function):
            self.expose(request.facts)

    def note_captured(self, facts: Iterable[Fact]) -> None:
        """Note what a nested function captures. The interpreter may call it, as an `object`."""
        for owner in _classes_in(facts):
            self._raise(Field(owner, _CAPTURED), ANY_OBJECT)

    def expose(self, facts: Iterable[Fact]) -> None:
        """Note that code which is not compiled may assign the attributes of these values."""
        for owner in _classes_in(facts):
            self._raise(Field(owner, _EVERY), ANY_OBJECT)

    def note_outside(self, kind: Type) -> None:
        """Note what was found in the instances of an argument or a constant."""
        for value in (each.value for each in leaves([kind]) if type(each) is Static):
            if type(value) in CONTAINERS or is_plain_class(type(value)):
                self.note_outside(type_of_key(read(container_key, value)))
        for instance in instances_in(kind):
            for owner, name, found in types_in_survey(instance):
                kind = optional(found) if read(allows_none, owner, name) else found
                self._raise(Field(owner, name), fact_of_type(kind))

    def is_settled(self) -> bool:
        """Whether each read stands. If so far they do, those of unknown fields are revised."""
        if self._are_answers_right():
            for field in self._answers:
                self._raise(field, _without_unknowns(self.slots.get(field, NOTHING)))
        return self._are_answers_right()

    def _are_answers_right(self) -> bool:
        self._spread_exposure()
        answers = self._answers.items()
        return all(described(readable(self._slot(field))) == kind for field, kind in answers)

    def _slot(self, field: Field) -> Fact:
        slot = self.slots.get(field, NOTHING)
        is_open = (
            Field(field.owner, _EVERY) in self.slots or Field(object, field.name) in self.slots
        )
        return _TYPES.join(slot, ANY_OBJECT) if is_open else slot

    def _raise(self, field: Field, item: Fact) -> None:
        if self.is_gathering:
            self.slots[field] = _held(_TYPES.join(self.slots.get(field, NOTHING), item), field)

    def _is_reached_by(self, owner: type, method: str) -> bool:
        if method == _CAPTURED:
            return Field(owner, method) in self.slots
        return read(class_member, owner, method) is not None

    def _spread_exposure(self) -> None:
        """The interpreter reaches a class by calling a method of an `object`, or through fields."""
        called = [name for owner, name in self.slots if owner is _Called]
        owners = dict.fromkeys(owner for owner, _ in self.slots if is_plain_class(owner))
        exposed = [
            owner
            for owner in owners
            if Field(owner, _EVERY) in self.slots
            or any(self._is_reached_by(owner, name) for name in called)
        ]
        for owner in exposed:  # the list grows
            self._raise(Field(owner, _EVERY), ANY_OBJECT)
            held = (slot for field, slot in self.slots.items() if field.owner is owner)
            exposed += (each for each in dict.fromkeys(_classes_in(held)) if each not in exposed)


def gathered(infer_program: Callable[[FieldTypes], None]) -> FieldTypes:
    """The fields of a program, given what infers all of its functions."""
    settled: list[Mapping[Field, Fact]] = []
    lattice = MapOf(_TYPES)

    def summarise(key: None, summary_of: Callable[[None], Any]) -> Any:
        so_far = summary_of(key)
        if settled:
            return so_far
        infer_program(fields := FieldTypes(dict(so_far.items()), is_gathering=True))
        if fields.is_settled():
            settled.append(fields.slots)
        return lattice.of(fields.slots)

    return FieldTypes(dict(Summaries(lattice, summarise)[None].items()), is_gathering=False)


def _may_assign(function: Any) -> bool:
    """Whether a call that the interpreter makes is one that assigns its operands' attributes."""
    if type(function) is Member:
        return function.is_method
    if isinstance(function, type) and issubclass(function, BaseException):
        return False
    is_harmless = getattr(function, "__module__", "") in _HARMLESS_MODULES
    return not is_harmless or any(function is each for each in _CHANGERS)


def _classes_in(facts: Iterable[Fact]) -> Iterator[type]:
    for atom in (atom for fact in facts for atom in fact.atoms):
        if isinstance(atom.family, Object) and is_plain_class(atom.family.python_class):
            yield atom.family.python_class
        yield from _classes_in(atom.items or atom.contents)


def _changed(slot: Fact, change: Callable[[Atom, int, Fact], Fact]) -> Fact:
    """The slot, with each part of each of its tuples and containers changed."""
    atoms = []
    for atom in slot.atoms:
        parts = tuple(change(atom, *each) for each in enumerate(atom.items or atom.contents))
        atoms.append(atom._replace(items=parts) if atom.items else atom._replace(contents=parts))
    return reduce(_TYPES.join, map(fact_of_atom, atoms), NOTHING)


def _held(slot: Fact, site: tuple[Any, ...]) -> Fact:
    """The slot as a field keeps it: readable at each level, and with a site in each container.

    The sites of parameters are dropped, since they mean nothing in another function.
    """
    if len(site) > _MOST_DEPTH + len(Field._fields):
        return ANY_OBJECT
    atoms = []
    for atom in _changed(slot, lambda _, at, part: _held(part, (*site, at))).atoms:
        is_container = atom.contents and isinstance(atom.type, Object)
        sites = {each for each in atom.sites if not _is_parameter(each)} | {site}
        atoms.append(atom._replace(sites=frozenset(sites)) if is_container else atom)
    held = reduce(_TYPES.join, map(fact_of_atom, atoms), NOTHING)
    if not held.type and all(type(atom.type) is Scalar or atom.type == NONE for atom in held.atoms):
        held = _either_number(held)
    return held if readable(held).type else _TYPES.join(held, ANY_OBJECT)


def _either_number(slot: Fact) -> Fact:
    """Numbers of several types, as after `self.total = 0` and `self.total += 0.5`, as a union."""
    if not slot.atoms:
        return slot
    usual = Union.of(atom.type for atom in slot.atoms if atom.type).principal, NONE
    return _TYPES.fact_of(
        atom if atom.type in usual else atom._replace(is_variant=True) for atom in slot.atoms
    )


def _is_parameter(site: Any) -> bool:
    return not isinstance(site[0], (Span, type))


def _without_unknowns(slot: Fact) -> Fact:
    """A slot that compiled code leaves empty, or only gives None, is filled by other code."""
    if readable(slot).type in (NEVER, NONE):
        return ANY_OBJECT
    return _changed(slot, lambda atom, _, part: part if atom.items else _without_unknowns(part))


def _shared_contents(item: Fact, slot: Fact) -> Iterator[Atom]:
    """The stores that give each container in an item all that those in the slot are given."""
    if readable(slot).type == OBJECT:
        yield from exposing([item])
        return
    for atom in item.atoms:
        for held in (each for each in slot.atoms if each.family == atom.family):
            if atom.sites:
                yield held._replace(sites=atom.sites)
            for pair in zip(atom.items or atom.contents, held.items or held.contents, strict=False):
                yield from _shared_contents(*pair)
