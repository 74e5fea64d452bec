"""Operations on pointers: taking them from arrays, indexing them, and viewing them as arrays."""

import operator
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from cfg.ir.intrinsics import attribute, get_item, method, set_item
from hoopl._reads import read
from hooplc.foreign import prototypes
from hooplc.foreign.prototypes import VOID, carray, farray
from hooplc.signatures import types as declared
from typeinfer.ir.effects import Effects, Memory
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import AlwaysRaises, Request, Table, Unsupported
from typeinfer.library.numpy.dtypes import named_dtype
from typeinfer.library.numpy.traversal.shapes import all_of
from typeinfer.library.python.calls import bind, python_function
from typeinfer.library.python.forwarding import picked_data, picked_facts
from typeinfer.machine import ArrayValue, Check, Datum, Machine, Record, Word
from typeinfer.machine.checks import OVERFLOW
from typeinfer.machine.conversions import cast, fit
from typeinfer.machine.records import WRITABLE
from typeinfer.types import ADDRESS, BOOL, FLOAT, INT, NONE, Array, Scalar, Tuple, Type, scalar_for
from typeinfer.types.pointers import VOID_POINTER, Pointer

table = Table()

READS = Effects(reads=Memory.ITEMS, read_operands=None)
"""A pointer may lead into any array. Making one counts as a read, so that nothing moves it."""
_WRITES = Effects(writes=Memory.ITEMS, written_operands=None)
_BAD_POINTER = Check("pointer", ValueError)
_NULL = "NULL pointer access"


def type_for(code: str) -> Type | None:
    """The type that a prototype spells so, or None if native code has none."""
    if code == prototypes.UNKNOWN:
        return None
    item = None if code.startswith(VOID) else scalar_for(np.dtype(code[0]))
    if code.endswith("*"):
        return Pointer(item) if item else VOID_POINTER
    return item or NONE


def python_type(number: Scalar) -> Scalar:
    """The type of the Python number that ctypes gives for one of C's."""
    return {"b": BOOL, "f": FLOAT}.get(number.kind, INT)


def as_python_number(m: Machine, number: Any) -> Any:
    """One of C's numbers as Python's. Only a `uint64` may not fit."""
    to = python_type(number.type)
    return fit(m, number, to) if to is INT else cast(m, number, to)


def unowned(m: Machine, kind: Pointer, address: Word) -> Record:
    """A pointer to memory that is not ours to keep alive."""
    return Record(kind, [m.borrow(None), address])


def pointer_from(m: Machine, datum: Any) -> Record:
    """A pointer, from itself or from an integer."""
    if isinstance(datum.type, Pointer):
        return datum  # type: ignore[no-any-return]
    return unowned(m, VOID_POINTER, datum.cast(INT).cast(ADDRESS))


def _is_integer(kind: Type) -> bool:
    return type(kind) is Scalar and kind.is_integer


def is_address(kind: Type) -> bool:
    """Whether `pointer_from` takes a value of this type."""
    return isinstance(kind, Pointer) or _is_integer(kind)


def _retyped(request: Request, kind: Pointer, position: int = 0) -> Operation:
    def expand(m: Machine, *operands: Datum) -> Record:
        return Record(kind, pointer_from(m, operands[position]).fields)

    return request.operation(kind, expand, effect=READS)


# From arrays


@table.resolves(attribute("ctypes"))
def resolve_ctypes(request: Request) -> Operation | None:
    """`a.ctypes`."""
    if not isinstance(array := request.types[0], Array) or array.swapped:
        return None
    kind = Pointer(array.item, "ctypes")
    return request.operation(kind, lambda m, a: Record(kind, [a.owner, a.data]), effect=READS)


@table.resolves(attribute("data"), method("data_as"))
def resolve_data(request: Request) -> Operation | None:
    """`a.ctypes.data` and `a.ctypes.data_as(kind)`."""
    if getattr(request.types[0], "form", None) != "ctypes":
        return None
    if not request.function.is_method:
        return _retyped(request, VOID_POINTER)
    kind = type_for(read(prototypes.code_of, request.constant(-1)))
    return _retyped(request, Pointer(kind.item)) if isinstance(kind, Pointer) else None


@table.resolves(method("from_buffer"), method("cast"))
def resolve_cffi(request: Request) -> Operation | None:
    """`ffi.from_buffer(a)`, `ffi.from_buffer("double[]", a)` and `ffi.cast("double *", p)`."""
    ffi, given = request.constant(0), request.types[-1]
    if type(ffi).__name__ != "FFI" or len(request.types) not in (2, 3):
        return None
    kind: Any = Pointer(getattr(given, "item", None))
    if len(request.types) == 3:
        name = request.constant(1)
        kind = type(name) is str and type_for(read(prototypes.code_named, ffi, name))
    if not isinstance(kind, Pointer):
        return None
    kind = Pointer(kind.item, "buffer")
    if request.function.name == "cast":
        return _retyped(request, kind, -1) if is_address(given) else None

    def expand(m: Machine, *operands: Any) -> Record:
        array = operands[-1]
        steps = _strides(m, array.shape, given.item, "C")
        axes = zip(array.shape, array.strides, steps, strict=True)
        is_dense = all_of(m, [(n <= 1) | stride.equals(step) for n, stride, step in axes])
        message = "ndarray is not C-contiguous"
        m.check(_BAD_POINTER, lambda: ~is_dense & (array.size > 0), message)
        return Record(kind, [array.owner, array.data])

    is_array = isinstance(given, Array)
    return request.operation(kind, expand, _BAD_POINTER, effect=READS) if is_array else None


@table.resolves(operator.add, operator.iadd, operator.sub, operator.isub)
def resolve_offset(request: Request) -> Operation | None:
    """An address plus so many bytes, which still keeps its array alive."""
    if request.types[0] != VOID_POINTER or not _is_integer(request.types[1]):
        return None
    sign = 1 if request.function in (operator.add, operator.iadd) else -1

    def expand(m: Machine, pointer: Record, size: Word) -> Record:
        owner, address = pointer.fields
        return Record(VOID_POINTER, [owner, m.offset(address, size.cast(INT), sign)])

    return request.operation(VOID_POINTER, expand)


# Items


@table.resolves(get_item, set_item)
def resolve_item(request: Request) -> Operation | None:
    """`p[i]` and `p[i] = x`, which nothing can check but for a null pointer."""
    kind, *value, index = request.types
    is_store = request.function is set_item
    if not isinstance(kind, Pointer) or kind.form != "pointer" or not (item := kind.item):
        return None
    if not _is_integer(index) or len(value) != is_store:
        return None

    def place(m: Machine, pointer: Record, position: Word) -> Word:
        m.check(_BAD_POINTER, lambda: pointer.fields[1].equals(0), _NULL)
        return m.offset(pointer.fields[1], position.cast(INT), item.size)

    def load(m: Machine, pointer: Record, position: Word) -> Any:
        return as_python_number(m, m.load(item, place(m, pointer, position)))

    def store(m: Machine, pointer: Record, number: Word, position: Word) -> None:
        m.store(cast(m, number, item), place(m, pointer, position))

    if not is_store:
        return request.operation(python_type(item), load, _BAD_POINTER, OVERFLOW, effect=READS)
    if type(value[0]) is not Scalar or value[0].kind not in ("biu" if item.is_integer else "biuf"):
        raise Unsupported(f"{value[0]} cannot be stored through a {kind}", "convert it first")
    return request.operation(NONE, store, _BAD_POINTER, effect=_WRITES)


# As arrays


def _strides(m: Machine, shape: Sequence[Word], item: Scalar, order: str) -> list[Word]:
    outwards, strides = shape if order == "F" else shape[::-1], [m.constant(INT, item.size)]
    for length in outwards:
        strides.append(strides[-1] * length)
    return strides[:-1] if order == "F" else strides[-2::-1]


@table.resolves(carray, farray, np.ctypeslib.as_array, keywords=True)
def resolve_view(request: Request) -> Operation | None:
    """`carray(p, shape, dtype)` and its like."""
    sources = bind(request.function, len(request.types), request.keywords)
    types: list[Any] = [fact.type for fact in picked_facts(sources, request.facts)]
    pointer, shape, *named = types
    lengths = shape.items if isinstance(shape, Tuple) else (shape,)
    if not (is_address(pointer) and all(map(_is_integer, lengths))):
        if request.function is np.ctypeslib.as_array:
            return None
        message = f"{request.name}() takes a pointer and a shape, not {pointer} and {shape}"
        raise Unsupported(message, "pass it a pointer of a C function, or `a.ctypes`")
    order: Literal["C", "F"] = "F" if request.function is farray else "C"
    kind = Array(_item_of(pointer, *named), len(lengths), order, writable=True)

    def expand(m: Machine, *operands: Datum) -> ArrayValue:
        source, given, *_ = picked_data(sources, m, operands)
        owner, address = pointer_from(m, source).fields
        sizes = [x.cast(INT) for x in (given.fields if isinstance(given, Record) else [given])]
        message = "all elements of broadcast shape must be non-negative"
        m.check(_BAD_POINTER, lambda: ~all_of(m, [size >= 0 for size in sizes]), message)
        strides = _strides(m, sizes, kind.item, order)
        array = ArrayValue.of(kind, owner, address, m.constant(INT, WRITABLE), sizes, strides)
        m.check(_BAD_POINTER, lambda: address.equals(0) & array.size.differs(0), _NULL)
        return array

    return request.operation(kind, expand, _BAD_POINTER, effect=READS)


def _item_of(pointer: Type, name: Any = NONE) -> Scalar:
    own = getattr(pointer, "item", None)
    if isinstance(name.value if hasattr(name, "value") else None, declared.Scalar):
        given = scalar_for(name.value.dtype)
    else:
        given = getattr(named_dtype(name), "item", None)
    if not (item := given or own) or (not given and name != NONE):
        raise AlwaysRaises(TypeError("a void pointer needs a dtype to be viewed as an array"))
    if own and own is not item:
        raise AlwaysRaises(TypeError(f"a pointer to {own} cannot be viewed as {item}"))
    return item


# As integers


def as_integers(request: Request) -> Operation | None:
    """Any other use of an address is one of the `int` that Python has for it."""
    if VOID_POINTER not in request.types or request.keywords or python_function(request.function):
        return None
    facts = [INT if fact.type == VOID_POINTER else fact for fact in request.facts]
    inner = request.part(request.function, *facts)

    def expand(m: Machine, *operands: Any) -> Any:
        plain = [x.fields[1].cast(INT) if x.type == VOID_POINTER else x for x in operands]
        return inner.apply(m, *plain)

    return request.operation(inner.result, expand, *inner.checks, effect=inner.effects)
