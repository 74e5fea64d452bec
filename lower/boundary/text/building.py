"""The shortcuts that make strings: `+`, `str` of an int, and the parts of an f-string."""

from collections.abc import Callable
from typing import Any

from lower.boundary import capi
from lower.boundary.boxing import box
from lower.boundary.calling import Caller
from lower.boundary.text.calling import given_boxes, pointer_of
from lower.boundary.text.characters import Text
from lower.memory import owners
from typeinfer.ir.python_calls import PythonCall
from typeinfer.machine import Datum, Machine, NativeFunction, Record, Word, convert, routine
from typeinfer.types import ADDRESS, INT, INT32, STR, UINT8

_P = ADDRESS
_new = NativeFunction("PyUnicode_New", (INT, INT32), _P)
_format = NativeFunction("PyObject_Format", (_P, _P), _P)
_join = NativeFunction("PyUnicode_Join", (_P, _P), _P)
_copy = NativeFunction("memcpy", (_P, _P, INT), _P)
_LAST_ASCII = 127


def _add(m: Caller, call: PythonCall, left: Datum, right: Datum) -> Datum:
    [first], [second] = (convert(m, each, call.result).fields for each in (left, right))
    joined = m.call(owners.append_text, 0, first, m.object_of(second))
    if first is not second:
        m.need_not_keep(first)
    m.propagate_if(joined.equals(0))
    return Record(call.result, [joined])


def _plainly(m: Caller, call: PythonCall, value: Any, *_format: Datum) -> Any:
    """A string or an int, with no conversion and no specification."""
    if value.type.family == STR:
        return convert(m, value, STR)
    return m.adopted(m.call(_decimal, value.cast(INT)), STR)


def _field(m: Caller, call: PythonCall, value: Datum, _conversion: Datum, form: Datum) -> Datum:
    """A built-in value, with a specification."""
    specification, boxed = pointer_of(m, form), box(m, value)
    made = given_boxes(m, [boxed], lambda: m.call(_format, boxed, specification), boxed)
    return m.result_of(call, made)


def _concatenate(m: Caller, call: PythonCall, *parts: Datum) -> Datum:
    vector = m.scratch(8 * len(parts) + 8)
    for position, part in enumerate(parts):
        capi.set_field(m, vector, 8 * position, pointer_of(m, part))
    return m.adopted(m.call(_joined, vector, len(parts), m.address_of("")), STR)


@routine(ADDRESS, INT, ADDRESS, result=ADDRESS, hot=True)
def _joined(m: Machine, vector: Word, count: Word, empty: Word) -> Word:
    """Some strings as one, or null."""

    def part(position: Word) -> Text:
        return Text(m, m.load(ADDRESS, m.offset(vector, position, 8)))

    length, is_ascii = m.cell(count.like(0)), m.cell(count > 0)
    with m.count(count, small=True) as position:
        text = part(position)
        length.set(length.get() + text.length)
        is_ascii.set(is_ascii.get() & text.is_ascii)

    def of_bytes() -> Word:
        made: Word = m.call(_new, length.get(), _LAST_ASCII)
        end = m.cell(m.offset(made, capi.ASCII))
        with m.count(made.equals(0).select(0, count), small=True) as position:
            text = part(position)
            m.call(_copy, end.get(), m.offset(text.pointer, capi.ASCII), text.length)
            end.set(m.offset(end.get(), text.length))
        return made

    def by_join() -> Word:
        items = m.call(capi.PyTuple_New, count)
        with m.count(items.equals(0).select(0, count), small=True) as position:
            item = capi.new_reference(m, part(position).pointer)
            capi.set_field(m, m.offset(items, position, 8), capi.TUPLE_ITEMS, item)
        made: Word = m.choose(items.equals(0), lambda: items, lambda: m.call(_join, empty, items))
        m.call(capi.Py_DecRef, items)
        return made

    return m.choose(is_ascii.get(), of_bytes, by_join)


@routine(INT, result=ADDRESS, hot=True)
def _decimal(m: Machine, number: Word) -> Word:
    """`str(number)`, or null."""
    magnitude = abs(number).unsigned()
    length, rest = m.cell((number < 0).cast(INT) + 1), m.cell(magnitude)
    with m.while_(lambda: rest.get() >= 10, small=True):
        length.set(length.get() + 1)
        rest.set(rest.get() / 10)
    made: Word = m.call(_new, length.get(), _LAST_ASCII)
    with m.when(made.differs(0)):
        digits = m.offset(made, capi.ASCII)
        rest.set(magnitude)
        with m.count(length.get(), small=True) as place:
            digit = rest.get().remainder(10) + ord("0")
            m.store(digit.cast(UINT8), m.offset(digits, length.get() - 1 - place))
            rest.set(rest.get() / 10)
        with m.when(number < 0):
            m.store(m.constant(UINT8, ord("-")), digits)
    return made


SHORTCUTS: dict[str, Callable[..., Datum | None]] = {
    "concatenate": _concatenate,
    "format_field": _field,
    "join_texts": _add,
    "plain_text": _plainly,
}
