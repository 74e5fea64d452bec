"""Native values to Python objects and back.

Neither direction branches to an error exit, since references would leak on the way. A box is
null when memory ran out, and an int that does not fit leaves its exception set.
"""

import marshal
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

from cfg.ir.closures import LocalFunction
from cfg.ir.intrinsics import flat_of
from lower.boundary import capi
from lower.boundary.capi import field, new_reference, set_field
from lower.boundary.layouts import time_unit
from lower.boundary.matching import is_memmap, item_of, matches
from lower.memory import owners
from lower.runtime.calls import FunctionMaker, as_recarray, ctypes_pointer, with_keywords
from typeinfer.machine import ArrayValue, Datum, Machine, Record, Word, routine
from typeinfer.machine.conversions import cast, convert, member
from typeinfer.machine.encodings import is_time
from typeinfer.machine.records import OF_MEMMAP, WHOLE, WRITABLE, assemble, word_types, words_of
from typeinfer.machine.unions import by_tag, first_of
from typeinfer.types import (
    ADDRESS,
    BOOL,
    BOOL_,
    COMPLEX,
    FLOAT,
    INT,
    INT32,
    INT64,
    NEVER,
    NONE,
    OWNER,
    UINT8,
    Array,
    Closure,
    Compound,
    List,
    NamedTuple,
    Object,
    Partial,
    Range,
    Records,
    Scalar,
    Static,
    Tuple,
    Type,
    Union,
)
from typeinfer.types.pointers import Pointer
from typeinfer.types.structures import BoundMethod, Flat

_NO_BYTES = Array(UINT8, 1)
MakeOwner = Callable[[Machine, Word], Word]


class SelfBoxing(Object):
    """The type of a value whose owner holds no Python object until `box` makes one."""

    __slots__ = ()

    def box(self, m: Machine, datum: Record) -> Word:
        """A new reference to an object with this value, or null."""
        raise NotImplementedError


def unbox(
    m: Machine, pointer: Word, kind: Type, make_owner: MakeOwner, or_twin: bool = False
) -> Datum:
    """The object must match the type."""
    if isinstance(kind, Union):

        def as_member(each: Type) -> Datum:
            held: Datum = convert(m, unbox(m, pointer, each, make_owner, or_twin), kind)
            return held

        is_member = partial(matches, m, pointer, or_twin=or_twin)
        members = sorted(kind.members, key=lambda each: each != NONE)  # the quickest to test
        return first_of(m, [(partial(is_member, t), partial(as_member, t)) for t in members])
    if or_twin and kind in (INT64, BOOL_):  # the other twins are laid out alike
        python = INT if kind is INT64 else BOOL
        return m.choose(
            matches(m, pointer, python),
            lambda: cast(m, unbox(m, pointer, python, make_owner), kind),
            lambda: unbox(m, pointer, kind, make_owner),
        )
    if kind is INT:
        number: Word = m.call(capi.PyLong_AsLongLong, pointer)
        return number
    if kind is BOOL:
        return pointer.equals(m.address_of(True))
    if isinstance(kind, Scalar):
        parts = enumerate(word_types(kind))
        return assemble(kind, (field(m, t, pointer, capi.NUMBER + i * t.size) for i, t in parts))
    if isinstance(kind, Array):
        make_owner = owners.share if make_owner is owners.hold else make_owner  # which pins it
        return _unbox_array(m, pointer, kind, make_owner(m, pointer))
    if isinstance(kind, Records):
        return Record(kind, [unbox(m, pointer, kind.bytes, make_owner)])
    if isinstance(kind, Object):
        return Record(kind, [make_owner(m, pointer)])
    items = enumerate(kind.fields)
    return Record(
        kind, [unbox(m, item_of(m, pointer, kind, i), t, make_owner, or_twin) for i, t in items]
    )


def ints_of(datum: Datum) -> list[Word]:
    """The words that may have been unboxed from a Python int. One that did not fit is -1."""
    if isinstance(datum, Word):
        return [datum] if datum.type in (INT, INT64) else []
    if isinstance(datum.type, Union):
        return [word for each in datum.fields[1:] for word in ints_of(each)]
    is_tuple = isinstance(datum.type, Tuple)
    return [word for item in datum.fields for word in ints_of(item)] if is_tuple else []


def _unbox_array(m: Machine, pointer: Word, kind: Array, owner: Word) -> ArrayValue:
    def per_axis(offset: int) -> list[Word]:
        table = field(m, ADDRESS, pointer, offset)
        return [field(m, INT, table, 8 * axis) for axis in range(kind.ndim)]

    writable = (field(m, INT32, pointer, capi.ARRAY_FLAGS) & capi.ARRAY_WRITEABLE).differs(0)
    flags = writable.select(m.constant(INT, WHOLE | WRITABLE), WHOLE)
    flags |= is_memmap(m, pointer).select(m.constant(INT, OF_MEMMAP), 0)
    data = field(m, ADDRESS, pointer, capi.ARRAY_DATA)
    shape, strides = per_axis(capi.ARRAY_SHAPE), per_axis(capi.ARRAY_STRIDES)
    return ArrayValue.of(kind, owner, data, flags, shape, strides)


def box(m: Machine, datum: Any) -> Any:
    """A new reference to an object with this value."""
    kind = datum.type
    if isinstance(kind, Scalar):
        return _box_scalar(m, kind, words_of(datum))
    if kind is NEVER:
        return m.constant(ADDRESS, 0)
    if isinstance(kind, Union):
        return by_tag(m, datum, lambda tag: box(m, member(m, datum, tag)))
    if isinstance(kind, Static):
        return new_reference(m, m.address_of(kind.value))
    if isinstance(kind, SelfBoxing):
        return kind.box(m, datum)
    if isinstance(kind, Object):
        return new_reference(m, owners.object_of(m, datum.fields[0]))
    if isinstance(kind, Array):
        return _box_as(m, datum, kind.dtype)
    if isinstance(kind, Records):
        array = _box_as(m, datum.fields[0], kind.dtype)
        if not kind.is_item and not kind.has_attributes:
            return array
        make = m.address_of(itemgetter(()) if kind.is_item else as_recarray)
        return m.call(capi.PyObject_CallFunction, make, capi.c_string(m, "N"), array)
    if isinstance(kind, Pointer):
        return _box_pointer(m, kind, *datum.fields)
    items = [box(m, item) for item in datum.fields]
    if isinstance(kind, Closure):
        make = m.address_of(_maker_of(kind.definition))
        return m.call(capi.PyObject_CallFunction, make, capi.c_string(m, "(N)"), box_all(m, items))
    assert isinstance(kind, Compound), f"a {kind} cannot leave compiled code"
    if isinstance(kind, Partial):
        make = m.address_of(partial(with_keywords, partial, kind.keywords))
        return m.call(capi.PyObject_CallFunction, make, capi.c_string(m, "N" * len(items)), *items)
    if isinstance(kind, NamedTuple):
        make, layout = m.address_of(partial(tuple.__new__, kind.python_class)), "(N)"
        return m.call(capi.PyObject_CallFunction, make, capi.c_string(m, layout), box_all(m, items))
    if isinstance(kind, (Tuple, List)):
        return box_all(m, items, "[]" if isinstance(kind, List) else "()")
    if isinstance(kind, BoundMethod):
        make = m.address_of(getattr)
        return m.call(capi.PyObject_CallFunction, make, capi.c_string(m, "NN"), *items)
    if isinstance(kind, Flat):
        make = m.address_of(flat_of)
        return m.call(capi.PyObject_CallFunction, make, capi.c_string(m, "N"), *items)
    make = m.address_of(range if isinstance(kind, Range) else slice)
    return m.call(capi.PyObject_CallFunction, make, capi.c_string(m, "NNN"), *items)


def _box_pointer(m: Machine, kind: Pointer, owner: Word, address: Word) -> Any:
    """An `int`, or else a ctypes pointer with an empty view that keeps the memory alive."""
    number = m.call(capi.PyLong_FromLongLong, address.cast(INT))
    if kind.form == "int":
        return number
    make = m.address_of(partial(ctypes_pointer, kind.item.dtype.char if kind.item else None))
    layout, empty = capi.c_string(m, "NN"), m.constant(INT, 0)
    keeper = box(m, ArrayValue.of(_NO_BYTES, owner, address, empty, [empty], [empty]))
    return m.call(capi.PyObject_CallFunction, make, layout, number, keeper)


def _box_as(m: Machine, array: ArrayValue, dtype: object) -> Any:
    axes, ndim = m.stack(16 * array.type.ndim + 8), array.type.ndim
    for i, word in enumerate((*array.shape, *array.strides)):
        set_field(m, axes, 8 * i, word)
    return m.call(_box_array, array.owner, array.data, array.flags, ndim, axes, m.address_of(dtype))


def _maker_of(function: LocalFunction) -> object:
    """What makes a nested function of its captured values. A plain one's can go in the cache."""
    cells: Any = tuple(function.closure[name] for name in function.code.co_freevars)
    if function.defaults or sorted(map(id, cells)) != sorted(map(id, function.captures)):
        return function.instantiate
    order = tuple((function.captures.index(cell), cell.is_shared) for cell in cells)
    return FunctionMaker(marshal.dumps(function.code), function.namespace, order)


def box_all(m: Machine, items: Sequence[Word], brackets: str = "()") -> Any:
    """A tuple or a list, which takes over the references to its items."""
    layout = capi.c_string(m, f"{brackets[0]}{'N' * len(items)}{brackets[1]}")
    return m.call(capi.Py_BuildValue, layout, *items)


def _box_scalar(m: Machine, kind: Scalar, words: list[Word]) -> Any:
    if kind.kind == "b":
        true, false = (m.address_of(kind.python_class(value)) for value in (True, False))
        return new_reference(m, words[0].select(true, false))
    if not kind.is_numpy:
        make = {
            INT: capi.PyLong_FromLongLong,
            FLOAT: capi.PyFloat_FromDouble,
            COMPLEX: capi.PyComplex_FromDoubles,
        }
        return m.call(make[kind], *words)
    scalar = m.call(capi.PyType_GenericAlloc, m.address_of(kind.python_class), 0)
    with m.when(scalar.differs(0)):
        for i, word in enumerate(words):
            set_field(m, scalar, capi.NUMBER + i * word.type.size, word)
        if is_time(kind):
            set_field(m, scalar, capi.TIME_UNIT, m.constant(INT, time_unit(kind.dtype)))
    return scalar


@routine(ADDRESS)
def _release_capsule(m: Machine, capsule: Word) -> None:
    m.call(owners.release, m.call(capi.PyCapsule_GetPointer, capsule, 0).cast(OWNER))


@routine(OWNER, ADDRESS, INT, INT, ADDRESS, ADDRESS, result=ADDRESS)
def _box_array(
    m: Machine, owner: Word, data: Word, flags: Word, ndim: Word, axes: Word, dtype: Word
) -> Word:
    """The array that was passed in, or else an ndarray whose base keeps the memory alive."""
    import numpy

    holder = owners.object_of(m, owner)

    def new_capsule() -> Word:
        capsule: Word = m.call(capi.PyCapsule_New, owner, 0, m.address_of(_release_capsule))
        with m.when(capsule.differs(0)):
            m.call(owners.retain, owner)
        return capsule

    def new_array() -> Word:
        writeable = (flags & WRITABLE).differs(0).select(m.constant(INT32, capi.ARRAY_WRITEABLE), 0)
        layout = ndim.cast(INT32), axes, m.offset(axes, ndim, 8), data, writeable
        kind = m.address_of(numpy.ndarray), new_reference(m, dtype)
        array = m.cell(capi.call_numpy(m, capi.PyArray_NewFromDescr, *kind, *layout, 0))
        with m.when(array.get().differs(0)):
            base = m.choose(holder.equals(0), new_capsule, lambda: new_reference(m, holder))
            with m.when(capi.call_numpy(m, capi.PyArray_SetBaseObject, array.get(), base) < 0):
                m.call(capi.Py_DecRef, array.get())
                array.set(base.like(0))
        return array.get()

    is_holder = holder.differs(0) & (flags & WHOLE).differs(0)
    return m.choose(is_holder, lambda: new_reference(m, holder), new_array)
