"""An entry's quick test of an argument with instances: that the first few hold nothing new.

    queue = the instances that the argument is or holds
    for each in the queue, which grows up to its capacity:
        each attribute has a type that the survey found for it, and its instances join the queue

If this says no, Python's survey has the last word. That is some hundred times slower.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial

from hoopl._classes import attribute_names, is_field
from hoopl._reads import MAPPINGS, SAMPLED, read
from lower.boundary import capi
from lower.boundary.capi import field
from lower.boundary.places import place_of
from typeinfer.machine import Machine, NativeFunction, Word
from typeinfer.types import (
    ADDRESS,
    BOOL,
    INT,
    INT32,
    OBJECT,
    Container,
    Instance,
    Tuple,
    Type,
    Union,
)
from typeinfer.types.of_values import instances_in, types_in_survey

_P = ADDRESS
_next_entry = NativeFunction("PyDict_Next", (_P, _P, _P, _P), INT32)
_MOST_CLASSES = 4
"""The queue has room for a full sample of so many."""


class QuickSurvey:
    """The test, as it is built. `matches` tests an object against a type, by itself."""

    def __init__(self, m: Machine, kind: Type, matches: Callable[..., Word]) -> None:
        self._m, self._kind, self._matches = m, kind, partial(matches, m)
        self._fields: dict[type, dict[str, list[Type]]] = {}
        for instance in instances_in(kind):
            self._fields.setdefault(instance.python_class, defaultdict(list))
            for owner, name, found in types_in_survey(instance):
                self._fields.setdefault(owner, defaultdict(list))[name].append(found)
        self._capacity = SAMPLED * min(len(self._fields), _MOST_CLASSES)
        self._queue, self._length = m.stack(8 * self._capacity), m.cell(m.constant(INT, 0))

    def passes(self, pointer: Word) -> Word:
        """Whether the argument fits."""
        m, length = self._m, self._length
        fits, position = m.cell(self._fits(pointer, self._kind)), m.cell(m.constant(INT, 0))
        with m.while_(lambda: fits.get() & (position.get() < length.get()), small=True):
            instance = m.load(ADDRESS, m.offset(self._queue, position.get(), 8))
            for owner in self._fields:
                with m.when(field(m, ADDRESS, instance, capi.TYPE).equals(m.address_of(owner))):
                    fits.set(self._has_known_attributes(instance, owner))
            position.set(position.get() + 1)
        return fits.get()

    def _has_known_attributes(self, instance: Word, owner: type) -> Word:
        m = self._m

        def is_known(name: str) -> Word:
            place = place_of(m, instance, owner, name)
            fits = partial(self._fits_any, content := place.content(m), self._fields[owner][name])
            return m.choose(content.equals(0), lambda: place.exists, fits)

        names = (name for name in read(attribute_names, owner) if read(is_field, owner, name))
        return self._all([partial(is_known, name) for name in names])

    def _all(self, tests: Iterable[Callable[[], Word]]) -> Word:
        holds = self._m.constant(BOOL, True)
        for test in tests:
            holds = self._m.both(holds, test)
        return holds

    def _fits_any(self, pointer: Word, kinds: Iterable[Type]) -> Word:
        def differs(kind: Type) -> Word:
            return ~self._fits(pointer, kind)

        return ~self._all([partial(differs, kind) for kind in kinds])

    def _fits(self, pointer: Word, kind: Type) -> Word:
        m = self._m
        if isinstance(kind, Union):
            return self._fits_any(pointer, kind.members)
        is_alike = self._matches(pointer, kind)
        if type(kind) is Instance:
            with m.when(is_alike):
                self._enqueue(pointer)
        elif isinstance(kind, Container):
            inside = self._entries_fit if kind.python_class in MAPPINGS else self._items_fit
            return m.both(is_alike, partial(inside, pointer, kind))
        elif isinstance(kind, Tuple):

            def item_fits(at: int) -> Word:
                return self._fits(field(m, _P, pointer, capi.TUPLE_ITEMS + 8 * at), kind.items[at])

            tests = [partial(item_fits, at) for at in range(len(kind.items))]
            return m.both(is_alike, partial(self._all, tests))
        return is_alike

    def _item_fits(self, pointer: Word, kind: Type) -> Word:
        """A container that was empty, or mixed, may be worth a compile now that it is neither."""
        return self._m.constant(BOOL, False) if kind == OBJECT else self._fits(pointer, kind)

    def _enqueue(self, instance: Word) -> None:
        m, length = self._m, self._length
        with m.when(length.get() < self._capacity):
            is_new = m.cell(m.constant(BOOL, True))
            with m.count(length.get(), small=True) as at:
                is_new.set(
                    is_new.get() & m.load(_P, m.offset(self._queue, at, 8)).differs(instance)
                )
            m.store(instance, m.offset(self._queue, length.get(), 8))
            length.set(length.get() + is_new.get().cast(INT))

    def _sampled(self, step: Callable[[], Word], fits: Callable[[], Word]) -> Word:
        """Whether the first few items fit. `step` moves to the next, and says if there is one."""
        m = self._m
        holds, count = m.cell(m.constant(BOOL, True)), m.cell(m.constant(INT, 0))
        with m.while_(lambda: m.both(holds.get() & (count.get() < SAMPLED), step), small=True):
            holds.set(fits())
            count.set(count.get() + 1)
        return holds.get()

    def _items_fit(self, container: Word, kind: Container) -> Word:
        m = self._m
        iterator, slot = m.call(capi.PyObject_GetIter, container), m.stack(8)

        def step() -> Word:
            m.store(m.call(capi.PyIter_Next, iterator), slot)
            return m.load(_P, slot).differs(0)

        def fits() -> Word:
            holds = self._item_fits(item := m.load(_P, slot), kind.items[0])
            m.call(capi.Py_DecRef, item)  # if it is an instance, the container still has it
            return holds

        holds = m.both(iterator.differs(0), partial(self._sampled, step, fits))
        m.call(capi.Py_DecRef, iterator)
        m.call(capi.PyErr_Clear)  # some memoryviews cannot be read so
        if kind.python_class is not list:
            return holds
        last = field(m, INT, container, capi.LENGTHS[list]) - 1

        def last_fits() -> Word:
            items = field(m, _P, container, capi.LIST_ITEMS)
            return self._item_fits(m.load(_P, m.offset(items, last, 8)), kind.items[0])

        return m.choose(holds & (last >= SAMPLED), last_fits, lambda: holds)

    def _entries_fit(self, mapping: Word, kind: Container) -> Word:
        m = self._m
        position, *slots = (m.stack(8) for _ in range(3))
        m.store(m.constant(INT, 0), position)

        def step() -> Word:
            status: Word = m.call(_next_entry, mapping, position, *slots)
            return status.differs(0)

        def fits() -> Word:
            key, value = map(self._item_fits, (m.load(_P, slot) for slot in slots), kind.items)
            return key & value

        return self._sampled(step, fits)
