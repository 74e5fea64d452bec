"""The shortcuts that read strings: indexing, slicing, comparing, searching and classifying."""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

from cfg.ir import intrinsics
from lower.boundary import capi
from lower.boundary.calling import Caller
from lower.boundary.text.calling import directly, in_full
from lower.boundary.text.characters import Text, character, from_ordinal
from typeinfer.ir.python_calls import PythonCall
from typeinfer.machine import Datum, Machine, NativeFunction, Record, Word, routine
from typeinfer.machine.slices import cut
from typeinfer.types import ADDRESS, BOOL, INT, INT32, STR, UINT8

_P = ADDRESS
_substring = NativeFunction("PyUnicode_Substring", (_P, INT, INT), _P)
_tail_match = NativeFunction("PyUnicode_Tailmatch", (_P, _P, INT, INT, INT32), INT)
_find = NativeFunction("PyUnicode_Find", (_P, _P, INT, INT, INT32), INT)
_LATIN, _ASCII = 256, 128
_MOST_DIGITS = 18
"""Any number of this many fits an int."""


def position_in(m: Machine, length: Word, index: Word) -> tuple[Word, Word]:
    """An index counted from the start, and whether that is in bounds."""
    index = index.cast(INT)
    position = (index < 0).select(index + length, index)
    return position, position.unsigned() < length.unsigned()


def _character(m: Caller, call: PythonCall, whole: Datum, index: Word) -> Datum:
    text = Text.of(m, whole)
    position, is_inside = position_in(m, text.length, index)
    m.fail_if(~is_inside, IndexError, "string index out of range")
    return character(m, text.code(position))


def _slice(m: Caller, call: PythonCall, whole: Datum, bounds: Record) -> Datum:
    """`text[i:j]`."""
    text = Text.of(m, whole)
    first, count, _step = cut(m, text.length, *bounds.fields)
    return m.adopted(m.call(_substring, text.pointer, first, first + count), STR)


def _code(m: Caller, call: PythonCall, whole: Datum) -> Word:
    text, message = Text.of(m, whole), "ord() expected a character, but string of length {} found"
    m.fail_if(text.length.differs(1), TypeError, message, text.length)
    return text.code()


def _of_code(m: Caller, call: PythonCall, number: Word) -> Datum:
    """`chr`. Only the first page is kept, since a program may well run through all of Unicode."""
    code = number.cast(INT)

    def made() -> Any:
        is_valid = code.unsigned() <= 0x10FFFF
        return m.choose(
            is_valid,
            lambda: m.adopted(m.call(from_ordinal, code.cast(INT32)), STR),
            lambda: in_full(m, call, number),
        )

    return m.choose(code.unsigned() >= _LATIN, made, lambda: character(m, code), rarely=True)


def _compare(m: Caller, call: Any, left: Datum, right: Datum) -> Word:
    a, b = Text.of(m, left), Text.of(m, right)
    if call.function in (operator.eq, operator.ne):
        return a.equals(b) ^ (call.function is operator.ne)
    holds: Word = call.function(a.order(b), 0)
    return holds


@cache
def _table(function: Callable[[str], object], size: int) -> bytes:
    """What a function gives for each of the first characters: a truth, or another character."""
    results = map(function, map(chr, range(size)))
    return bytes(ord(each) if isinstance(each, str) else bool(each) for each in results)


def _by_table(
    m: Caller, text: Text, table: bytes, found: Callable[[Word], Any], otherwise: Callable[[], Any]
) -> Any:
    """Look up a string of one character that the table has."""
    code = m.choose(text.length.equals(1), text.code, lambda: m.constant(INT, len(table)))
    entries = m.offset(m.address_of(table), capi.BYTES)
    return m.choose(
        code < len(table), lambda: found(m.load(UINT8, m.offset(entries, code))), otherwise
    )


def _is_set(entry: Word) -> Word:
    return entry.differs(0)


def _classify(m: Caller, call: Any, whole: Datum) -> Any:
    """`isdigit` and the like."""
    table = _table(getattr(str, call.function.name), _LATIN)
    return _by_table(m, Text.of(m, whole), table, _is_set, lambda: directly(m, call, whole))


def _change_case(m: Caller, call: Any, whole: Datum) -> Any:
    """`lower` and the like. Beyond ASCII, one character may become two."""
    table = _table(getattr(str, call.function.name), _ASCII)

    def found(entry: Word) -> Datum:
        return character(m, entry.cast(INT))

    return _by_table(m, Text.of(m, whole), table, found, lambda: directly(m, call, whole))


def _has(m: Caller, call: PythonCall, part: Datum, whole: Datum) -> Word:
    """`part in text`. A character is looked up in a constant text."""
    sought, text = Text.of(m, part), Text.of(m, whole)

    def search() -> Word:
        found: Word = m.call(capi.PyUnicode_Contains, text.pointer, sought.pointer)
        m.propagate_if(found < 0)
        return found.differs(0)

    if text.value is None:
        return search() ^ (call.function is intrinsics.is_not_in)
    table = bytes(chr(code) in text.value for code in range(_LATIN))
    has: Word = _by_table(m, sought, table, _is_set, search)
    return has ^ (call.function is intrinsics.is_not_in)


def _search(m: Caller, call: Any, whole: Datum, part: Datum, *bounds: Word) -> Any:
    """`startswith`, `endswith`, `find` and `rfind`, with a start and an end or without."""
    name, (text, sought) = call.function.name, (Text.of(m, each) for each in (whole, part))
    start = bounds[0].cast(INT) if bounds else 0
    end = bounds[1].cast(INT) if bounds[1:] else INT.max
    operands = text.pointer, sought.pointer, start, end
    if call.result is BOOL:
        found: Word = m.call(_tail_match, *operands, 1 if name == "endswith" else -1)
        m.propagate_if(found < 0)
        return found.differs(0)
    found = m.call(_find, *operands, 1 if name == "find" else -1)
    m.propagate_if(found < -1)
    return found


def _parse_int(m: Caller, call: PythonCall, whole: Datum) -> Any:
    number: Word = m.call(_value_of_digits, Text.of(m, whole).pointer)
    return m.choose(number < 0, lambda: directly(m, call, whole), lambda: number)


@routine(ADDRESS, result=INT, hot=True)
def _value_of_digits(m: Machine, pointer: Word) -> Word:
    """The number that a few ASCII digits spell, or -1 for any other text."""
    text, number = Text(m, pointer), m.cell(m.constant(INT, 0))
    is_plain = m.cell(text.is_ascii & ((text.length - 1).unsigned() < _MOST_DIGITS))
    with m.count(is_plain.get().select(text.length, 0), small=True) as position:
        digit = text.byte(position) - ord("0")
        is_plain.set(is_plain.get() & (digit.unsigned() < 10))
        number.set(number.get() * 10 + digit)
    return is_plain.get().select(number.get(), -1)


SHORTCUTS: dict[str, Callable[..., Datum | None]] = {
    "change_case": _change_case,
    "character": _character,
    "classify": _classify,
    "code": _code,
    "compare_texts": _compare,
    "direct": directly,
    "has_text": _has,
    "of_code": _of_code,
    "parse_int": _parse_int,
    "search_text": _search,
    "substring": _slice,
}
