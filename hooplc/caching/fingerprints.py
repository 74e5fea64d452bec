"""A digest of values, with a name for each that any process with the same digest shares.

A value is taken in to one of two depths:

- Its *outline* is what the compiler can learn of it with no further `read`: all of a number or a
  tuple, a function's code, the names in a class, but of a dict or an instance only its class.
- Its *reach* is all that arbitrary code could get from it. That is the price of running a user's
  rule or expansion, whose reads cannot be recorded.
"""

import copyreg
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from functools import cached_property
from hashlib import sha256
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, TypeAlias

from hoopl._classes import is_numpy
from hoopl._reads import LONGEST_TUPLE, Reach, global_named, type_key
from hooplc._code import code_within
from hooplc.caching.libraries import is_library, library_name
from hooplc.dispatch.options import Decorated, Options

Token: TypeAlias = str | int
"""The digest of an immutable value, or the number of an object in the order of their coming."""

MOST_OBJECTS = 200_000
_ATOMS = frozenset({type(None), type(...), bool, int, float, complex, str, bytes})
_CODE_FIELDS = (
    *("co_code", "co_consts", "co_names", "co_varnames", "co_freevars", "co_cellvars", "co_flags"),
    *("co_argcount", "co_posonlyargcount", "co_kwonlyargcount", "co_exceptiontable"),
    *("co_filename", "co_qualname", "co_firstlineno", "co_linetable"),  # for tracebacks
)
_CLASS_CACHES = ("__slotnames__", "_abc_impl", "__annotations__", "__annotations_cache__")


class Uncacheable(Exception):
    """The message completes "not cached:"."""


class Fingerprint:
    """Takes in values one by one. Equal digests mean that equal tokens name like objects."""

    def __init__(self, *values: object, with_array_items: bool = True) -> None:
        self.objects: dict[Token, Any] = {}
        self.obstacle: Uncacheable | None = None
        """Why there is no digest, if there is none. The objects are gathered all the same."""
        self._with_array_items = with_array_items
        self._known: dict[int, tuple[Token, object]] = {}
        """By address. Holding each object keeps its address from being used again."""
        self._hash = sha256()
        self._count = 0
        self._unoutlined: list[Any] = []
        self._added: list[Any] = []
        """What the user's rules could look into, if any turn up."""
        self._has_rules = False
        self._explored: set[Token] = set()
        self._names: dict[str, None] = {}
        """Those in explored code. Any of them may be read from any explored module."""
        self._modules: dict[ModuleType, int] = {}
        """How many of the names have been looked up in each."""
        for value in values:
            self.add(value)

    @property
    def digest(self) -> str:
        """Of all that has been added so far, in order. Raises `Uncacheable` if there is none."""
        if self.obstacle:
            raise self.obstacle
        return self._hash.hexdigest()

    @contextmanager
    def noting_obstacles(self) -> Iterator[None]:
        """Whatever goes wrong in the block costs the digest, and no more."""
        try:
            yield
        except Uncacheable as obstacle:
            self.obstacle = obstacle
        except Exception as error:  # describing an object runs its class's code
            self.obstacle = Uncacheable(f"something that it reads cannot be described ({error!r})")

    def token_of(self, value: object) -> Token | None:
        """The token of this very object, if it has been met."""
        return self._known.get(id(value), (None,))[0]

    def name(self, value: object) -> Token:
        """The value's token. An object that is new has its outline taken in."""
        token: Token = ""
        with self.noting_obstacles():
            token = self._token(value)
            for each in self._unoutlined:  # which grows
                self._write(*map(self._token, _outline(each)))
        self._unoutlined.clear()
        return token

    def add(self, value: object) -> None:
        """Take in a value, as deep as the compile can see it."""
        if type(value) is Reach:
            self._explore(list(value.values))
            return
        self._write(self.name(value))
        self._added.append(value)
        if type(value) is Options and _has_extensions(value):
            self._has_rules = True
        if self._has_rules:  # which are shown every constant
            self._explore(self._added)
            self._added = []

    def _write(self, *tokens: Token) -> None:
        self._hash.update(ascii(tokens).encode())

    def _token(self, value: Any) -> Token:
        if type(value) in _ATOMS:
            return _spelling(value)
        if (token := self.token_of(value)) is not None:
            return token
        if (parts := _parts_of_immutable(value)) is not None:
            token = sha256(ascii(list(map(self._token, parts))).encode()).hexdigest()
        else:
            token = self._count = self._count + 1
            self._unoutlined.append(value)
        self._known[id(value)] = token, value
        self.objects.setdefault(token, value)
        return token

    def _explore(self, pending: list[Any]) -> None:
        while pending:
            for value in pending:  # which grows
                self._write(token := self.name(value))
                if type(value) not in _ATOMS and token not in self._explored:
                    self._explored.add(token)
                    with self.noting_obstacles():
                        pending += self._contents(value)
                    self._write(len(pending))
                if len(self._explored) > MOST_OBJECTS:
                    self.obstacle = Uncacheable(f"it can reach more than {MOST_OBJECTS} objects")
                    return
            pending = list(self._attributes_of_modules())

    def _attributes_of_modules(self) -> Iterator[Any]:
        for module, done in self._modules.items():
            for name in list(self._names)[done:]:
                if name in vars(module):
                    yield from (module, name, vars(module)[name])
            self._modules[module] = len(self._names)

    def _contents(self, value: Any) -> Iterator[Any]:
        """What can be reached from a value in one step."""
        kind = type(value)
        if kind in (tuple, list):
            yield from value
        elif kind in (set, frozenset):
            yield from sorted(value, key=repr)
        elif kind in (dict, MappingProxyType):
            yield from (part for item in value.items() for part in item)
        elif kind is CellType:
            with suppress(ValueError):  # it is still empty
                yield value.cell_contents
        elif kind is MethodType:
            yield from (value.__func__, value.__self__)
        elif kind is FunctionType:
            yield from self._reach_of_function(value)
        elif isinstance(value, BuiltinFunctionType):
            yield value.__self__
        elif isinstance(value, ModuleType):
            self._modules[value] = 0
            is_lazy = "__getattr__" in vars(value) or kind is not ModuleType
            if is_lazy and not library_name(value):
                raise Uncacheable(f"the module {value.__name__} computes its attributes")
        elif isinstance(value, type):
            if not library_name(value):
                yield from (kind, *value.__bases__, *_members(value).values())
        elif is_numpy(value, "ndarray"):
            if self._with_array_items:
                yield getattr(value, "__dict__", None)
                yield value.tolist() if value.dtype.hasobject else sha256(value.tobytes()).digest()
        elif kind not in (CodeType, MemberDescriptorType, GetSetDescriptorType):
            yield from _state(value)

    def _reach_of_function(self, function: FunctionType) -> Iterator[Any]:
        yield function.__closure__
        if library_name(function):
            return
        yield from (function.__defaults__, function.__kwdefaults__, vars(function))
        for code in code_within(function.__code__):
            with self.noting_obstacles():
                _require_only_library_imports(code)
            for name in (*code.co_names, *(each for each in code.co_consts if type(each) is str)):
                self._names[name] = None
                with suppress(KeyError):
                    yield from (global_named(function.__globals__, name), name)


def _spelling(atom: Any) -> str:
    if type(atom) in (float, complex):  # by its bits, which tell NaNs and zeros apart
        return type(atom).__name__ + struct.pack("dd", atom.real, atom.imag).hex()
    return hex(atom) if type(atom) is int else repr(atom)


def _parts_of_immutable(value: Any) -> tuple[Any, ...] | None:
    """What a value is made of, or None if it is an object, whose identity matters."""
    kind = type(value)
    if issubclass(kind, tuple) and not kind.__dictoffset__:
        items = tuple.__getitem__(value, slice(LONGEST_TUPLE + 1))
        return (kind, *items) if len(items) <= LONGEST_TUPLE else None
    if kind is frozenset and set(map(type, value)) <= _ATOMS:
        return kind, *sorted(map(_spelling, value))
    if kind in (range, slice):
        return kind, value.start, value.stop, value.step
    if kind is CodeType:
        return kind, *(getattr(value, name) for name in _CODE_FIELDS)
    if kind is MethodType:  # made afresh each time it is read
        return kind, value.__func__, value.__self__
    if issubclass(kind, BuiltinFunctionType):
        return kind, value.__module__, value.__qualname__, value.__self__
    if is_numpy(value, "dtype"):
        return kind, repr(value), value.metadata is None
    if is_numpy(value, "generic") and not is_numpy(value, "void") and library_name(kind):
        return kind, value.dtype, value.tobytes()
    return None


def _outline(value: Any) -> Iterator[Any]:
    """What the compiler can learn of an object with no further `read`."""
    kind = type(value)
    if name := library_name(value):
        yield name
        yield value.__closure__ if kind is FunctionType else None
        return
    yield kind
    if kind is FunctionType:
        yield from (value.__code__, value.__globals__, value.__closure__)
        yield from (value.__module__, value.__name__, value.__qualname__)
    elif issubclass(kind, type):
        yield from (value.__module__, value.__name__, value.__qualname__, value.__bases__)
        yield from (f"{name} {type(each).__name__}" for name, each in _members(value).items())
        yield getattr(value, "_fields", None) if issubclass(value, tuple) else None
    elif issubclass(kind, ModuleType):
        yield value.__name__
    elif issubclass(kind, Enum):
        yield value._name_
    elif is_numpy(value, "ndarray"):
        yield from (type_key(value), value.shape, value.strides)
    elif callable(value):
        yield from _outline_of_callable(value)


def _outline_of_callable(value: Any) -> Iterator[Any]:
    attributes = getattr(value, "__dict__", {})
    if "py_func" in attributes:  # by which the compiler knows a decorated function
        yield from (attributes["py_func"], attributes.get("__wrapped__"))
    if library_name(type(value)):
        # Tables know a library's callables by identity, and SciPy has a `log1p` as NumPy does.
        yield from (name := str(getattr(value, "__name__", "")), getattr(value, "__module__", None))
        yield getattr(value, "__objclass__", None)
        yield vars(sys.modules.get("numpy", sys)).get(name) is value


def _members(kind: type) -> dict[str, Any]:
    return {name: each for name, each in vars(kind).items() if name not in _CLASS_CACHES}


def _has_extensions(options: Options) -> bool:
    return bool(options.rules or options.tables or options.pipeline or callable(options.backend))


def _require_only_library_imports(code: CodeType) -> None:
    from dis import get_instructions

    for instruction in get_instructions(code):
        if instruction.opname == "IMPORT_NAME" and not is_library(instruction.argval):
            raise Uncacheable(f"{code.co_qualname} imports a module as it runs")


def _state(value: Any) -> Iterator[Any]:
    """What an instance holds, as `pickle` would find it."""
    kind = type(value)
    yield kind
    if isinstance(value, property):
        yield value.fget
    elif isinstance(value, (staticmethod, classmethod)):
        yield value.__func__
    elif isinstance(value, cached_property):
        yield value.func
    elif isinstance(value, Decorated):
        # It has neither while it is being unpickled.
        yield from (getattr(value, name, None) for name in ("py_func", "_options"))
    else:
        reducer = copyreg.dispatch_table.get(kind)  # which is how a ufunc pickles
        try:
            state = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:
            raise Uncacheable(f"the state of a {kind.__name__} cannot be read") from None
        if isinstance(state, str):
            yield from (state, getattr(value, "__wrapped__", None))
        else:
            yield from (list(part) if isinstance(part, Iterator) else part for part in state)
        if not library_name(kind):  # its pickle may leave attributes out
            yield getattr(value, "__dict__", None)
            members = (member for base in kind.__mro__ for member in vars(base).items())
            slots = [name for name, member in members if type(member) is MemberDescriptorType]
            yield from (getattr(value, name, None) for name in slots)
