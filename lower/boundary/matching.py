"""Testing whether a Python object has a type. This is `type_of`, in native code."""

import sys
from collections.abc import Iterable
from functools import partial, reduce
from operator import or_
from typing import Any, cast

from hoopl._reads import SAMPLED, has_container_key
from lower.boundary import capi
from lower.boundary.capi import field
from lower.boundary.layouts import time_unit
from typeinfer.machine import Machine, NativeFunction, Word, routine
from typeinfer.machine.encodings import is_time
from typeinfer.types import (
    ADDRESS,
    BOOL,
    INT,
    INT32,
    PYTHON_SCALARS,
    STR,
    UINT8,
    Array,
    ArrayClass,
    Container,
    Instance,
    List,
    Object,
    Records,
    Scalar,
    Static,
    Tuple,
    Type,
    Union,
)
from typeinfer.types.of_values import instances_in

_FOREIGN_ORDER = ord(">" if sys.byteorder == "little" else "<")
_COMPARE = NativeFunction("PyObject_RichCompareBool", (ADDRESS, ADDRESS, INT32), INT32)


def matches(
    m: Machine, pointer: Word, kind: Type, *, exactly: bool = False, or_twin: bool = False
) -> Word:
    """Whether the object has this type. With `exactly`, an array's must be its most precise.

    `or_twin` lets a `float` pass for a `float64`.
    """
    if isinstance(kind, Union):
        tests = (matches(m, pointer, t, exactly=exactly, or_twin=or_twin) for t in kind.members)
        return reduce(or_, tests)
    if isinstance(kind, Static) and type(kind.value) is str:
        text = m.address_of(kind.value)
        is_text = _is_one_of(m, pointer, [str])
        return m.both(is_text, lambda: m.call(capi.PyUnicode_Compare, pointer, text).equals(0))
    if isinstance(kind, Static):
        return pointer.equals(m.address_of(kind.value))
    if isinstance(kind, Scalar) and is_time(kind):
        is_of_class = _is_one_of(m, pointer, [kind.python_class])
        return m.both(is_of_class, lambda: _has_unit(m, pointer, capi.TIME_UNIT, kind))
    if isinstance(kind, Scalar):
        classes = [dtype.type for dtype in _equal_dtypes(kind)] if kind.is_numpy else []
        twins = [python for python, each in PYTHON_SCALARS.items() if or_twin and each.twin is kind]
        return _is_one_of(m, pointer, classes + twins or [kind.python_class])
    if isinstance(kind, Object):
        if not kind.is_exact:
            return m.constant(BOOL, True)
        is_one = _is_one_of(m, pointer, [kind.python_class])
        if exactly and isinstance(kind, (Container, Instance)) and any(instances_in(kind)):
            return m.both(is_one, lambda: _has_survey(m, pointer, kind))
        if not (exactly and isinstance(kind, Container)):
            return is_one
        return m.both(is_one, lambda: _has_key(m, pointer, kind))
    if isinstance(kind, Array):
        import numpy

        own = numpy.memmap if kind.of_class is ArrayClass.MEMMAP else numpy.ndarray
        is_array = _is_one_of(m, pointer, [own] if exactly else [numpy.ndarray, numpy.memmap])
        return m.both(is_array, lambda: _array_matches(m, pointer, kind, exactly))
    if isinstance(kind, Records) and not kind.is_item:
        is_array = _is_one_of(m, pointer, [kind.python_class])
        return m.both(is_array, lambda: _records_match(m, pointer, kind))
    if isinstance(kind, (Tuple, List)):
        return _sequence_matches(m, pointer, kind, exactly, or_twin)
    return m.constant(BOOL, False)


def _has_key(m: Machine, pointer: Word, kind: Container) -> Word:
    """Whether a container of the right class has the type's `container_key`."""
    [item, *_] = kind.items
    if kind.python_class is list and (item == STR or item in PYTHON_SCALARS.values()):
        wanted = m.address_of(cast(Scalar, item).python_class)
        return cast(Word, m.call(_samples_are, pointer, wanted)).differs(0)
    test = m.address_of(partial(has_container_key, kind.key))
    return cast(Word, m.call(_passes, test, pointer)).differs(0)


def _has_survey(m: Machine, pointer: Word, kind: Container | Instance) -> Word:
    """Whether the instances in an object of the right class hold what the type says."""
    from lower.boundary.surveys import QuickSurvey

    key = (
        kind.key
        if isinstance(kind, Container)
        else ("instances", (kind.python_class,), kind.survey)
    )
    test = m.address_of(partial(has_container_key, key))
    return m.choose(
        QuickSurvey(m, kind, matches).passes(pointer),
        lambda: m.constant(BOOL, True),
        lambda: cast(Word, m.call(_passes, test, pointer)).differs(0),
    )


@routine(ADDRESS, ADDRESS, result=INT, hot=True)
def _samples_are(m: Machine, pointer: Word, wanted: Word) -> Word:
    """Whether a list has items, and those that give it its type are of this class."""
    length = field(m, INT, pointer, capi.LENGTHS[list])
    items = field(m, ADDRESS, pointer, capi.LIST_ITEMS)

    def is_wanted(position: Word) -> Word:
        item = m.load(ADDRESS, m.offset(items, position, 8))
        return field(m, ADDRESS, item, capi.TYPE).equals(wanted)

    alike = m.cell(m.both(length > 0, lambda: is_wanted(length - 1)))
    with m.count(length.at_most(SAMPLED), small=True) as position:
        alike.set(alike.get() & is_wanted(position))
    return alike.get().cast(INT)


@routine(ADDRESS, ADDRESS, result=INT)
def _passes(m: Machine, test: Word, pointer: Word) -> Word:
    """Whether a Python function says True of an object. If it raises, the slow way will again."""
    answer = m.call(capi.PyObject_CallOneArg, test, pointer)
    with m.when(answer.equals(0)):
        m.call(capi.PyErr_Clear)
    m.call(capi.Py_DecRef, answer)
    passes: Word = answer.equals(m.address_of(True)).cast(INT)
    return passes


def is_memmap(m: Machine, pointer: Word) -> Word:
    """Whether an object is a `numpy.memmap`."""
    return _is_one_of(m, pointer, [sys.modules["numpy"].memmap])


def item_of(m: Machine, pointer: Word, kind: Type, position: int) -> Word:
    """The address of the object at this position of a tuple or a list."""
    if isinstance(kind, List):
        return field(m, ADDRESS, field(m, ADDRESS, pointer, capi.LIST_ITEMS), 8 * position)
    return field(m, ADDRESS, pointer, capi.TUPLE_ITEMS + 8 * position)


def _is_one_of(m: Machine, pointer: Word, classes: Iterable[type]) -> Word:
    actual = field(m, ADDRESS, pointer, capi.TYPE)
    return reduce(or_, (actual.equals(m.address_of(each)) for each in classes))


def _equal_dtypes(item: Scalar) -> list[Any]:
    """C's long and long long are different dtypes, even where they are the same size."""
    import numpy

    alike = [dtype for dtype in map(numpy.dtype, "?bBhHiIlLqQfdFD") if dtype == item.dtype]
    return alike or [item.dtype]


def _has_unit(m: Machine, record: Word, offset: int, time: Scalar) -> Word:
    return field(m, INT, record, offset).equals(time_unit(time.dtype))


def _sequence_matches(
    m: Machine, pointer: Word, kind: Tuple | List, exactly: bool, or_twin: bool
) -> Word:
    def item_matches(position: int) -> Word:
        item = item_of(m, pointer, kind, position)
        return matches(m, item, kind.items[position], exactly=exactly, or_twin=or_twin)

    so_far = m.both(
        _is_one_of(m, pointer, [kind.python_class]),
        lambda: field(m, INT, pointer, capi.TUPLE_LENGTH).equals(len(kind.items)),
    )
    for position in range(len(kind.items)):
        so_far = m.both(so_far, partial(item_matches, position))
    return so_far


def _records_match(m: Machine, pointer: Word, kind: Records) -> Word:
    dtype, equal = field(m, ADDRESS, pointer, capi.ARRAY_DTYPE), 2
    is_alike = field(m, INT32, pointer, capi.ARRAY_NDIM).equals(kind.ndim)
    is_alike &= field(m, ADDRESS, dtype, capi.DTYPE_CLASS).equals(m.address_of(kind.dtype.type))
    return m.both(
        is_alike, lambda: m.call(_COMPARE, dtype, m.address_of(kind.dtype), equal).equals(1)
    )


def _array_matches(m: Machine, pointer: Word, kind: Array, exactly: bool) -> Word:
    dtype = field(m, ADDRESS, pointer, capi.ARRAY_DTYPE)
    number = field(m, INT32, dtype, capi.DTYPE_NUMBER)
    alike = reduce(or_, (number.equals(each.num) for each in _equal_dtypes(kind.item)))
    if is_time(kind.item):
        extras = partial(field, m, ADDRESS, dtype, capi.DTYPE_EXTRAS)
        alike = m.both(alike, lambda: _has_unit(m, extras(), capi.EXTRAS_TIME_UNIT, kind.item))
    alike &= (
        field(m, UINT8, dtype, capi.DTYPE_BYTE_ORDER).equals(_FOREIGN_ORDER).equals(kind.swapped)
    )
    alike &= field(m, INT32, pointer, capi.ARRAY_NDIM).equals(kind.ndim)
    if kind.writable or exactly:
        flags = field(m, INT32, pointer, capi.ARRAY_FLAGS)
        alike &= (flags & capi.ARRAY_WRITEABLE).differs(0).equals(kind.writable)

    def layout_matches() -> Word:
        strides = field(m, ADDRESS, pointer, capi.ARRAY_STRIDES)
        last, first = (
            field(m, INT, strides, 8 * i).equals(kind.item.size) for i in (kind.ndim - 1, 0)
        )
        if exactly:
            return {"C": last, "F": first & ~last, "A": ~first & ~last}[kind.layout]
        # A stride that is never taken can be anything, and NumPy leaves many of them zero.
        shape = field(m, ADDRESS, pointer, capi.ARRAY_SHAPE)
        lengths = [field(m, INT, shape, 8 * axis) for axis in range(kind.ndim)]
        is_unused = (n <= int(axis == kind.unit_axis) for axis, n in enumerate(lengths))
        return reduce(or_, is_unused, last if kind.layout == "C" else first)

    return m.both(alike, layout_matches) if kind.ndim and (exactly or kind.layout != "A") else alike
