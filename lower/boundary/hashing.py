"""The code that picks among many specialisations, by a hash of the arguments' types.

The hash only chooses a bucket, whose wrappers still test the arguments. It has to be the same for
arguments of the same types, and should differ for others.
"""

from collections.abc import Callable
from enum import Enum
from functools import partial
from types import MethodType

from lower.boundary import capi
from lower.boundary.capi import field
from lower.boundary.wrapper import vectorcall_parameters
from lower.runtime.entries import BUCKETS_OFFSET
from lower.ssa.ir import Function
from lower.ssa.plain import PlainBuilder
from typeinfer.machine import Machine, NativeFunction, Word
from typeinfer.machine.unions import first_of
from typeinfer.types import ADDRESS, INT, INT32, UINT8, UINT64

HASH = NativeFunction("hash_types", (ADDRESS, INT, INT), INT)
"""Of a vector of objects, its length, and a budget."""
BUDGET = 2**20
"""Divided among the items of a tuple, so that no nest of tuples takes much time or stack."""

_Expansion = Callable[[], Word]
_MULTIPLIER = 0x5851F42D4C957F2D
_is_callable = NativeFunction("PyCallable_Check", (ADDRESS,), INT32)


def build_selector(array_class: type | None) -> list[Function]:
    """A vectorcall that calls one of its callable's buckets, and the `HASH` that it goes by."""
    m = PlainBuilder()
    callable_, vector, count, keywords = parameters = vectorcall_parameters(m)
    buckets = field(m, ADDRESS, callable_, BUCKETS_OFFSET)
    mask = field(m, INT, buckets, capi.TUPLE_LENGTH) - 1
    index = m.call(HASH, vector, count & INT.max, BUDGET) & mask
    bucket = m.load(ADDRESS, m.offset(field(m, ADDRESS, buckets, capi.LIST_ITEMS), index, 8))
    m.leave(m.call(capi.PyObject_Vectorcall, bucket, vector, count, keywords))
    return [m.finish("select", parameters, [ADDRESS], exported=True), _build_hash(array_class)]


def _build_hash(array_class: type | None) -> Function:
    m = PlainBuilder()
    vector, count, budget = parameters = [m.new_word(kind) for kind in HASH.parameters]
    total = m.cell(count)
    with m.count(count.at_most(budget), small=True) as position:
        item = m.load(ADDRESS, m.offset(vector, position, 8))
        share = partial(budget.__truediv__, count + 1)
        total.set(_mixed(total.get(), _hash_of_type(m, item, share, array_class)))
    m.leave(_mixed(total.get(), count))
    return m.finish(HASH.symbol, parameters, [INT], exported=True)


def _mixed(total: Word, more: Word) -> Word:
    product = (total ^ more) * _MULTIPLIER
    return product ^ (product.cast(UINT64) >> 32).cast(INT)


def _hash_of_type(m: Machine, item: Word, budget: _Expansion, array_class: type | None) -> Word:
    """It follows `typeinfer.types.argument_type`."""
    kind = field(m, ADDRESS, item, capi.TYPE)

    def is_exactly(python_class: type) -> Word:
        return kind.equals(m.address_of(python_class))

    def is_a(python_class: type) -> Word:
        derives: Word = m.call(capi.PyType_IsSubtype, kind, m.address_of(python_class)).differs(0)
        return derives

    def is_function() -> Word:
        """An instance of a user's class may be callable, but its class has no vectorcall."""
        flags: Word = m.call(capi.PyType_GetFlags, kind) & (capi.HEAP_TYPE | capi.HAVE_VECTORCALL)
        is_called: Word = m.call(_is_callable, item).differs(0)
        return is_called & flags.differs(capi.HEAP_TYPE)

    def of_tuple() -> Word:
        length = field(m, INT, item, capi.TUPLE_LENGTH)
        items: Word = m.call(HASH, m.offset(item, capi.TUPLE_ITEMS), length, budget())
        return kind.cast(INT) ^ items

    # Each is a test, and the hash if it is the first to hold.
    cases: list[tuple[_Expansion, _Expansion]] = [
        (lambda: is_exactly(int) | is_exactly(float), lambda: kind.cast(INT)),
        (lambda: is_exactly(str), lambda: m.call(capi.PyObject_Hash, item)),
        (lambda: is_a(tuple), of_tuple),
        (lambda: is_exactly(MethodType) | is_exactly(partial), lambda: kind.cast(INT)),
        (lambda: is_a(Enum) | is_function(), lambda: ~item.cast(INT)),
    ]
    if array_class:
        cases.insert(2, (lambda: is_a(array_class), lambda: kind.cast(INT) ^ _of_array(m, item)))
    return first_of(m, [*cases, (is_function, lambda: kind.cast(INT))])  # the last is not tested


def _of_array(m: Machine, array: Word) -> Word:
    dtype = field(m, ADDRESS, array, capi.ARRAY_DTYPE)
    ndim = field(m, INT32, array, capi.ARRAY_NDIM).cast(INT)

    def layout() -> Word:
        strides = field(m, ADDRESS, array, capi.ARRAY_STRIDES)
        first, last = (m.load(INT, m.offset(strides, axis, 8)) for axis in (0, ndim - 1))
        size = field(m, INT, dtype, capi.DTYPE_ITEM_SIZE)
        return last.equals(size).select(1, first.equals(size).select(2, 3))

    return (
        field(m, INT32, dtype, capi.DTYPE_NUMBER).cast(INT) << 32
        | field(m, UINT8, dtype, capi.DTYPE_BYTE_ORDER).cast(INT) << 16
        | (field(m, INT32, array, capi.ARRAY_FLAGS) & capi.ARRAY_WRITEABLE).cast(INT)
        | ndim << 2
        | m.choose(ndim > 0, layout, lambda: ndim)
    )
