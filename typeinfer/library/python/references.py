"""The ways into `library.objects` and `library.instances`, which numeric code never has to load."""

import operator
import sys
from array import array
from collections import Counter, OrderedDict, defaultdict, deque
from enum import EnumType
from functools import cache, cmp_to_key, lru_cache
from types import BuiltinFunctionType, SimpleNamespace

from cfg.ir import intrinsics
from hoopl._classes import is_users_class
from typeinfer.ir.effects import ALLOCATES, ANYTHING
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table, Unsupported, is_among
from typeinfer.types import (
    FLOAT,
    INT,
    NONE,
    OBJECT,
    List,
    NamedTuple,
    Object,
    Records,
    Slice,
    Static,
    Tuple,
    Type,
    leaves,
)
from typeinfer.types.of_values import is_record_dtype

of_users, typed, untyped = Table(), Table(), Table()
"""The first is asked before all others, the second before NumPy's, and the last afterwards."""

_MAKE_OBJECTS = (
    Counter, OrderedDict, array, bytearray, bytes, defaultdict, deque, dict,
    enumerate, filter, frozenset, iter, list, map, memoryview, reversed, set, sorted, tuple, zip,
    intrinsics.iteration_length, intrinsics.new_list, intrinsics.reversed_length,
    intrinsics.new_cell, intrinsics.opened, intrinsics.spread, intrinsics.unpack_starred,
    intrinsics.unpack_keywords,
)  # fmt: skip
_MAKE_CALLABLES = (
    cache, cmp_to_key, lru_cache, operator.attrgetter, operator.itemgetter, operator.methodcaller,
)  # fmt: skip
_FOR_VALUES = frozenset({
    "_functools", "_hashlib", "_pydecimal", "collections", "copy", "datetime", "decimal",
    "fractions", "itertools", "posixpath", "statistics", "typing",
})  # fmt: skip
"""The modules whose functions and classes the interpreter calls, whatever the operands."""
_GIVE_OBJECTS = SimpleNamespace, getattr, hash, object, sys.setrecursionlimit
_MEMOISED = type(cache(id))

_GETTERS = operator.itemgetter, operator.attrgetter


def _is_object(kind: Type) -> bool:
    """A constant string is only a mode, unless something is done to it."""
    is_mode = isinstance(kind, Static) and type(kind.value) is str
    return (isinstance(kind.family, Object) and not is_mode) or type(kind) is Records


def _has_objects(request: Request) -> bool:
    is_syntax = type(request.function) is intrinsics.Member
    is_syntax |= getattr(request.function, "__module__", "") in ("_operator", intrinsics.__name__)
    if is_syntax and any(isinstance(kind.family, Object) for kind in leaves(request.types)):
        return True
    if request.function is intrinsics.get_item and isinstance(request.types[0], Tuple):
        return type(request.types[1]) is Slice
    return any(map(_is_object, leaves(request.types))) or List in map(type, request.types)


def _is_users(kind: Type) -> bool:
    if type(kind) is Static:
        return _has_own_ways(kind.value if isinstance(kind.value, type) else type(kind.value))
    if isinstance(kind, Object):
        return _has_own_ways(kind.python_class)
    return type(kind) is NamedTuple


def _has_own_ways(owner: type) -> bool:
    return isinstance(owner, EnumType) or is_users_class(owner)


@of_users._guard
def resolve_of_users(request: Request) -> Operation | None:
    """A call of a user's class, or an operation on an instance of one."""
    function = request.function
    is_class = isinstance(function, type) and _has_own_ways(function)
    if not (
        is_class
        or function is object.__new__
        or any(map(_is_users, (*request.types, *leaves(request.types))))
    ):
        return None
    from typeinfer.library.instances import table

    return table._find(request)


@of_users._guard
def resolve_of_records(request: Request) -> Operation | None:
    """An operation that is given an array of records, or their dtype."""
    dtypes = (kind.value for kind in request.types if type(kind) is Static)
    if Records not in map(type, request.types) and not any(map(is_record_dtype, dtypes)):
        return None
    from typeinfer.library.numpy.records import table

    return table._find(request)


_FOR_TEXT = frozenset({
    "_struct", "base64", "binascii", "json", "re", "string", "textwrap", "unicodedata", "zlib",
})  # fmt: skip
"""The modules whose functions only compute."""


def _converts_text(request: Request) -> bool:
    function = request.function
    if type(function) is intrinsics.Member:
        if isinstance(first := request.types[0], Static):
            return function.is_method and type(first.value).__module__ in _FOR_TEXT
        return (function.name, first) in (("to_bytes", INT), ("hex", FLOAT))
    if getattr(function, "__objclass__", None) in (str, bytes):
        return bool(request.types)
    is_of_class = type(function) is BuiltinFunctionType and function.__name__ in _OF_CLASSES
    return is_of_class or getattr(function, "__module__", None) in _FOR_TEXT


_OF_CLASSES = "from_bytes", "fromhex", "maketrans"


@typed.fallback
def resolve_conversion(request: Request) -> Operation | None:
    """A function of the standard library that works on text or bytes."""
    if not _converts_text(request):
        return None
    from typeinfer.library.objects import encoding

    return encoding.resolve_conversion(request)


@typed.fallback
def resolve_typed(request: Request) -> Operation | None:
    """An operation that makes or takes a container or a string, and whose result has a type."""
    function = request.function
    is_maker = any(function is f for f in _MAKE_OBJECTS) or _is_from_keys(function)
    is_maker |= any(f is function or f is type(function) for f in _GETTERS)
    if not (is_maker or _has_objects(request) or _is_for_sequences(function)):
        return None
    if request.types and type(request.types[0]) is List and _may_change(function):
        message = "changing a list display that was passed straight to a method is not supported"
        raise Unsupported(message, "assign the list to a variable first")
    from typeinfer.library.objects import table

    return table._find(request)


def _may_change(function: object) -> bool:
    if type(function) is intrinsics.Member or getattr(function, "__module__", "") == "_heapq":
        return True
    changers = intrinsics.set_item, operator.delitem, operator.iadd, operator.imul
    return any(function is each for each in changers)


def _is_from_keys(function: object) -> bool:
    """A class method is another object each time that it is read."""
    return getattr(function, "__self__", None) is dict and function == dict.fromkeys


def _is_for_sequences(function: object) -> bool:
    modules = "_bisect", "heapq", "itertools", "cfg.ir.generators"
    return getattr(function, "__module__", "") in modules


@untyped.fallback
def resolve_untyped(request: Request) -> Operation | None:
    """Any other operation on an object, or one that makes an object or goes through a cache."""
    function = request.function
    owner = request.types[0] if type(function) is intrinsics.Member else None
    is_named = type(owner) is NamedTuple or getattr(function, "__name__", "") == "_make"
    is_listed = is_among(function, (*_MAKE_CALLABLES, *_GIVE_OBJECTS, iter))
    is_opaque = is_listed or type(function) is _MEMOISED or _module_of(function) in _FOR_VALUES
    is_generic = function is intrinsics.get_item and isinstance(request.constant(0), type)
    if not (_has_objects(request) or is_named or is_opaque or is_generic):
        return None
    from typeinfer.library.objects.dynamic import dynamic

    return dynamic(request)


def _module_of(function: object) -> object:
    """A class method that is written in C names no module, but its class does."""
    owner = getattr(function, "__self__", None)
    return getattr(owner if isinstance(owner, type) else function, "__module__", None)


@typed.resolves(intrinsics.as_object)
def resolve_as_object(request: Request) -> Operation | None:
    """Forgetting a value's type."""
    return request.operation(OBJECT, lambda m, value: value, effect=ALLOCATES)


@typed.resolves(intrinsics.keep_alive)
def resolve_keep_alive(request: Request) -> Operation | None:
    """A last use, after which any code may run."""
    return request.operation(NONE, lambda m, _value: m.literal(None), effect=ANYTHING)


@typed.resolves(intrinsics.reversed_length)
def resolve_reversed_length(request: Request) -> Operation | None:
    """A native sequence is as long backwards as forwards."""
    if isinstance(request.types[0], (Object, Static)):
        return None
    return request.part(intrinsics.iteration_length, *request.facts)
