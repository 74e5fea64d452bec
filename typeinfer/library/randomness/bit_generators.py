"""The inside of a `Generator` or a `RandomState`, and the C functions that draw from it.

Both hold a `bitgen_t`: the address of a state, and the functions that advance it. It is read at
each draw, since `set_bit_generator` replaces it.

NumPy draws without the GIL, but takes the bit generator's lock first and then needs the GIL to go
on. So while native code holds the GIL and sees the lock free, no other thread can be drawing, and
it need not take the lock. Without the GIL it takes a lease on it. If the lock is busy, the draw is
left to the real method.
"""

import ctypes
import struct
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState

from typeinfer.ir.effects import PURE
from typeinfer.library.randomness.steps import Step, step
from typeinfer.library.randomness.twister import LENGTH, twisted
from typeinfer.machine import Machine, NativeFunction, Record, Word
from typeinfer.machine.checks import ANY_ERROR
from typeinfer.types import ADDRESS, BOOL, FLOAT, FLOAT32, INT, INT32, Object, Scalar, type_of

_EXPORTER = "numpy.random._generator"
_STATE, _NEXT_DOUBLE, _BITGEN_SIZE = 0, 24, 40
"""Of `bitgen_t`, from NumPy's header `bitgen.h`."""
_BINOMIAL_SIZE = 136
_HAS_SPARE, _SPARE = 48, 56
"""From a `RandomState`'s `bitgen_t` to the normal that was left over from the last pair."""
_TYPE = object.__basicsize__ - 8
_C_TYPES: dict[Scalar, Any] = {
    FLOAT: ctypes.c_double,
    FLOAT32: ctypes.c_float,
    INT: ctypes.c_int64,
    ADDRESS: ctypes.c_void_p,
}
_POINTER_TO_NEXT = NativeFunction("", (ADDRESS, ADDRESS), FLOAT)


class Layout(NamedTuple):
    """The offsets of fields in a source, and in its lock."""

    bit_generator: int
    bitgen: int
    """That of its own copy of the bit generator's `bitgen_t`."""
    original: int
    """That of the `bitgen_t` in a bit generator."""
    binomial: int
    """What NumPy keeps of the last binomial distribution, to save setting it up again."""
    lock: int
    lock_class: type
    is_held: int
    """In the lock, a 32-bit word that is zero only while it is free."""


@cache
def layout_of(source_class: type) -> Layout | None:
    """Where a sample of the class keeps its parts, or None if it is not as expected."""
    bits = np.random.PCG64(0)
    source, lock = source_class(bits), bits.lock
    source.binomial(1000, 0.375)
    spare = (1, 0.125)
    if source_class is RandomState:
        source.set_state({**bits.state, "has_gauss": spare[0], "gauss": spare[1]})
    content, free = _bytes_of(source), _bytes_of(lock)
    with lock:
        held = _bytes_of(lock)
    changes = zip(struct.iter_unpack("i", free), struct.iter_unpack("i", held), strict=True)
    flags = [4 * i for i, change in enumerate(changes) if change == ((0,), (1,))]
    original = bits.ctypes.bit_generator.value
    bitgen = content.find(ctypes.string_at(original, _BITGEN_SIZE))
    binomial = content.find(struct.pack("dq", 0.375, 1000)) - 8
    at_bits, at_lock = (content.find(struct.pack("P", id(each))) for each in (bits, lock))
    if min(at_bits, bitgen, binomial) < 0 or at_lock != binomial + _BINOMIAL_SIZE or not flags:
        return None
    if source_class is RandomState and (
        struct.unpack_from("id", content, bitgen + _HAS_SPARE) != spare
    ):
        return None
    return Layout(at_bits, bitgen, original - id(bits), binomial, at_lock, type(lock), flags[0])


@cache
def _is_twister_known() -> bool:
    """Whether the state of an `MT19937` is its words, and then the position in them."""
    bits = np.random.MT19937(0)
    bits.random_raw()
    state = bits.state["state"]
    expected = state["key"].tobytes() + struct.pack("i", state["pos"])
    return ctypes.string_at(bits.ctypes.state_address, len(expected)) == expected


def _bytes_of(value: object) -> bytes:
    return ctypes.string_at(id(value), type(value).__basicsize__)


@cache
def fuses_products() -> bool:
    """Whether NumPy was built to round `a + b * c` once, which our formulas would not match."""
    plain = 0.1 + 0.6 * RandomState(0).standard_normal(64)
    return bool((RandomState(0).normal(0.1, 0.6, 64) != plain).any())


def _layout(source: Any) -> Layout:
    kind: Any = source.type if type(source) is Record else type_of(source)
    layout = layout_of(kind.python_class)
    assert layout
    return layout


def _field(m: Machine, source: Record, offset: int) -> Word:
    return m.offset(m.object_of(source.fields[0]), offset)


def _bit_generator(m: Machine, source: Record) -> Word:
    return m.load(ADDRESS, _field(m, source, _layout(source).bit_generator))


def _in_bitgen(m: Machine, source: Record, offset: int) -> Word:
    """Without the GIL, another thread may be replacing the source's copy."""
    if m.holds_gil:
        return _field(m, source, _layout(source).bitgen + offset)
    return m.offset(m.leased(), _layout(source).original + offset)


def _is_of_class(m: Machine, address: Word, wanted: type) -> Word:
    return m.load(ADDRESS, m.offset(address, _TYPE)).equals(m.address_of(wanted))


def _expand_is_free(m: Machine, source: Record) -> Word:
    if not m.holds_gil:
        with m.when(m.leased().differs(_bit_generator(m, source)), rarely=True):
            m.take_lease(_field(m, source, 0))
        return m.leased().differs(m.address_of(None))
    layout = _layout(source)
    lock = m.load(ADDRESS, _field(m, source, layout.lock))
    is_usual = _is_of_class(m, lock, layout.lock_class)
    return m.both(is_usual, lambda: m.load(INT32, m.offset(lock, layout.is_held)).equals(0))


@step(BOOL, _expand_is_free, ANY_ERROR)
def is_free(_source: Any) -> bool:
    """Whether the state may be used directly, up to the next poll or call of the interpreter."""
    return True  # each of the interpreter's steps takes the lock


def _expand_next_double(m: Machine, source: Record) -> Any:
    function, state = (m.load(ADDRESS, _in_bitgen(m, source, at)) for at in (_NEXT_DOUBLE, _STATE))
    return m.call(_POINTER_TO_NEXT, function, state)


@step(FLOAT, _expand_next_double)
def next_double(source: Any) -> Any:
    """A number in [0, 1)."""
    return source.random()


def _in_spare(m: Machine, source: Record, offset: int) -> Word:
    return _field(m, source, _layout(source).bitgen + offset)


def _spare_field(source: Any, kind: Any, offset: int) -> Any:
    return kind.from_address(id(source) + _layout(source).bitgen + offset)


@step(BOOL, lambda m, source: m.load(INT32, _in_spare(m, source, _HAS_SPARE)).differs(0))
def has_spare(source: RandomState) -> bool:
    """Whether a normal is left over."""
    return bool(_spare_field(source, ctypes.c_int32, _HAS_SPARE).value)


def _expand_swap_spare(m: Machine, source: Record, is_kept: Word, normal: Word) -> Word:
    old = m.load(FLOAT, _in_spare(m, source, _SPARE))
    m.store(is_kept.cast(INT32), _in_spare(m, source, _HAS_SPARE))
    m.store(normal, _in_spare(m, source, _SPARE))
    return old


@step(FLOAT, _expand_swap_spare)
def swap_spare(source: RandomState, is_kept: bool, normal: float) -> Any:
    """Set both fields of the spare normal, and give the value that it had."""
    spare = _spare_field(source, ctypes.c_double, _SPARE)
    old, spare.value = spare.value, normal
    _spare_field(source, ctypes.c_int32, _HAS_SPARE).value = is_kept
    return old


@cache
def _c_function(function: NativeFunction) -> Any:
    assert function.result
    signature = ctypes.PYFUNCTYPE(
        *map(_C_TYPES.__getitem__, (function.result, *function.parameters))
    )
    return signature((function.symbol, _exporter()))


@cache
def _exporter() -> ctypes.CDLL:
    return ctypes.CDLL(np.random._generator.__file__)


def is_exported(name: str) -> bool:
    """Whether this build of NumPy lets its C function for a distribution be called."""
    return hasattr(_exporter(), f"random_{name}")


@cache
def exported(name: str, result: Scalar, *parameters: Scalar) -> Step:
    """NumPy's C function `random_<name>`, with a source in the place of its `bitgen_t`."""
    keeps_setup = name.startswith("binomial")
    types = ADDRESS, *parameters, *([ADDRESS] if keeps_setup else [])
    function = NativeFunction(f"random_{name}", types, result, library=_EXPORTER)

    def meaning(source: Any, *operands: Any) -> Any:
        layout = _layout(source)
        setup = [id(source) + layout.binomial] if keeps_setup else []
        with source._bit_generator.lock:
            return _c_function(function)(id(source) + layout.bitgen, *operands, *setup)

    def expand(m: Machine, source: Record, *operands: Word) -> Any:
        setup = [_field(m, source, _layout(source).binomial)] if keeps_setup else []
        return m.call(function, _in_bitgen(m, source, 0), *operands, *setup)

    meaning.__name__ = function.symbol
    return Step(meaning, result, expand)


def _expand_up_to(m: Machine, source: Record, most: Word) -> Any:
    def in_numpy() -> Any:
        return _interval.expand(m, source, most)

    def from_twister() -> Word:
        words = m.load(ADDRESS, _in_bitgen(m, source, _STATE))
        mask = (most.like(-1).unsigned() >> most.intrinsic("ctlz").unsigned()).cast(INT)
        drawn = m.cell(most.like(INT.max))
        with m.while_(lambda: drawn.get() > most, small=True):
            drawn.set(twisted(m, words, m.offset(words, 4 * LENGTH)) & mask)
        return drawn.get()

    if source.type != Object(RandomState) or not _is_twister_known():
        return in_numpy()
    bits = _bit_generator(m, source) if m.holds_gil else m.leased()
    is_usual = _is_of_class(m, bits, np.random.MT19937) & ((most - 1).unsigned() < 2**32 - 1)
    return m.choose(~is_usual, in_numpy, from_twister, rarely=True)


_interval = exported("interval", INT, INT)


@step(INT, _expand_up_to)
def up_to(source: Any, most: int) -> Any:
    """An integer from 0 to `most`, by masking bits and rejecting. The usual case makes no call."""
    return _interval(source, most)


def from_libm(name: str, arity: int = 1) -> Step:
    """The C library's function, which unlike `math`'s never raises."""
    function = NativeFunction(name, (FLOAT,) * arity, FLOAT, pure=True)

    def meaning(*operands: float) -> Any:
        return _c_function(function)(*operands)

    meaning.__name__ = name
    return Step(meaning, FLOAT, lambda m, *operands: m.call(function, *operands), effects=PURE)


def is_usable(source_class: type) -> bool:
    """Whether native code can draw from such a source."""
    return layout_of(source_class) is not None and is_exported("interval")
