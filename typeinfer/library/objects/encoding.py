"""The standard library's ways between numbers, text and bytes, and the views of a buffer.

All call the interpreter. Those that are listed have a type, and the rest give any object.
"""

import operator
import struct
import sys
from array import array
from contextlib import suppress
from typing import Any

from cfg.ir.intrinsics import Member, attribute, method
from typeinfer.ir.effects import ANYTHING
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.objects.dynamic import dynamic
from typeinfer.library.objects.items import class_of, gives, methods
from typeinfer.library.python.forwarding import forwarded
from typeinfer.types import (
    BOOL,
    FLOAT,
    INT,
    NONE,
    OBJECT,
    PYTHON_SCALARS,
    STR,
    Array,
    Container,
    Object,
    Static,
    Tuple,
    Type,
    scalar_for,
)

table = Table()

_BYTES = Object(bytes)
_RESULTS: dict[str, Type] = {
    name: result
    for result, names in {
        _BYTES: """pack Struct.pack bytes.fromhex int.to_bytes hexlify unhexlify b16decode b16encode
            b32decode b32encode b64decode b64encode urlsafe_b64decode urlsafe_b64encode""",
        Object(bytearray): "bytearray.fromhex",
        STR: "capwords category dedent east_asian_width fill float.hex normalize shorten",
        INT: "adler32 calcsize combining crc32 int.from_bytes",
        FLOAT: "float.fromhex",
        NONE: "pack_into Struct.pack_into",
        Container(list, (STR,)): "wrap",
    }.items()
    for name in names.split()
}
"""By the function's qualified name."""
_UNPACKING = "unpack", "unpack_from"
_LONGEST_RECORD = 256
"""In bytes. The fields of a longer one are too many to be a variable each."""
_ITEMS = {**dict.fromkeys("bBhHiIlLqQ", INT), **dict.fromkeys("fd", FLOAT)}
_OF_BUFFERS: dict[object, Type] = {
    **dict.fromkeys(map(attribute, ["itemsize", "nbytes", "ndim"]), INT),
    **dict.fromkeys(map(attribute, ["format", "typecode"]), STR),
    **dict.fromkeys(methods("byteswap frombytes fromlist release"), NONE),
    attribute("readonly"): BOOL,
    method("hex"): STR,
    method("tobytes"): _BYTES,
}


def item_for(code: object) -> Type:
    """The type of the items of a buffer that has this type code."""
    return _ITEMS.get(code, OBJECT) if isinstance(code, str) else OBJECT


def resolve_conversion(request: Request) -> Operation:
    """A function of one of the modules for text, or a method of a number or of a `Struct`."""
    function, layout = request.function, request.constant(0) if request.types else None
    name = getattr(function, "__qualname__", "")
    if type(function) is Member:
        first = request.types[0]
        owner = type(first.value) if isinstance(first, Static) else first.python_class
        name, layout = f"{owner.__name__}.{function.name}", getattr(layout, "format", None)
    elif (owner := getattr(function, "__objclass__", None)) and class_of(request.types[0]) is owner:
        return forwarded(request, method(function.__name__), range(len(request.types)))
    if name.removeprefix("Struct.") in _UNPACKING and isinstance(layout, str):
        with suppress(struct.error):
            if (size := struct.calcsize(layout)) <= _LONGEST_RECORD:
                classes = map(type, struct.unpack(layout, bytes(size)))
                items = tuple(PYTHON_SCALARS.get(each, _BYTES) for each in classes)
                return request.in_python(Tuple(items), ANYTHING)
    return request.in_python(_RESULTS[name], ANYTHING) if name in _RESULTS else dynamic(request)


@table.resolves(*_OF_BUFFERS)
def resolve_member(request: Request) -> Operation | None:
    """An attribute or a method of an `array.array` or a `memoryview`."""
    is_buffer = class_of(request.types[0]) in (array, memoryview)
    return gives(request, _OF_BUFFERS[request.function]) if is_buffer else None


@table.resolves(method("cast"))
def resolve_cast(request: Request) -> Operation | None:
    """A view with other items, and one axis."""
    if len(request.types) != 2 or class_of(request.types[0]) is not memoryview:
        return None
    return gives(request, Container(memoryview, (item_for(request.constant(1)),)))


@table.resolves(operator.add, operator.iadd, operator.mod)
def resolve_mixed(request: Request) -> Operation | None:
    """Bytes with another buffer, or with what they format, have the class of the left operand."""
    left, right = map(class_of, request.types)
    is_buffer = right in (bytes, bytearray, memoryview)
    is_plain = is_buffer or request.function is operator.mod
    return gives(request, Object(left)) if left in (bytes, bytearray) and is_plain else None


@table.fallback
def resolve_array_of_buffer(request: Request) -> Operation | None:
    """`np.frombuffer`, with a dtype that is known."""
    numpy = sys.modules.get("numpy")
    if not numpy or request.function is not numpy.frombuffer:
        return None
    split = len(request.types) - len(request.keywords)
    names = *("buffer", "dtype", "count", "offset")[:split], *request.keywords
    dtype: Any = request.constant(names.index("dtype")) if "dtype" in names else float
    with suppress(TypeError):
        if dtype is not None and (item := scalar_for(dtype := numpy.dtype(dtype))):
            return request.in_python(Array(item, 1, "C", swapped=not dtype.isnative), ANYTHING)
    return None
