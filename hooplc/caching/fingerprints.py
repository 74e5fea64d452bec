"""A digest of everything that compiling a function could read.

It is taken from code objects and values, with no parsing. It errs on the side of too much: any
name in any reachable code may be an attribute that the compiler reads from any reachable module.
"""

import copyreg
import sys
from collections.abc import Iterator
from functools import cached_property
from hashlib import sha256
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    ModuleType,
)
from typing import Any

from hooplc.dispatch import JitFunction

MOST_OBJECTS = 200_000
_LIBRARIES = sys.stdlib_module_names - {"__main__"} | {
    *("hoopl", "cfg", "typeinfer", "lower", "hooplc", "attr", "attrs", "numpy", "scipy")
}
"""Their functions and classes are known by name and version, and not read."""
_CODE_FIELDS = (
    *("co_code", "co_names", "co_varnames", "co_freevars", "co_cellvars", "co_flags"),
    *("co_argcount", "co_posonlyargcount", "co_kwonlyargcount", "co_exceptiontable"),
    *("co_filename", "co_qualname", "co_firstlineno", "co_linetable"),  # for tracebacks
)
_NO_STATE = (MemberDescriptorType, GetSetDescriptorType)


class Uncacheable(Exception):
    """The message completes "not cached:"."""


class Fingerprint:
    def __init__(self, *roots: Any) -> None:
        self.objects: list[Any] = []
        """All that was reached, in an order that any process with the same digest repeats."""
        self._positions: dict[int, int] = {}
        self._tokens: list[object] = []
        self._names: dict[str, None] = {}
        self._modules: dict[ModuleType, int] = {}
        """How many of the names have been looked up in each."""
        self._described = 0
        self._obstacle: Uncacheable | None = None
        self._refer(*roots)
        while self._described < len(self.objects) <= MOST_OBJECTS:
            self._describe_pending()
            self._read_modules()

    @cached_property
    def digest(self) -> str:
        if len(self.objects) > MOST_OBJECTS:
            raise Uncacheable(f"it can reach more than {MOST_OBJECTS} objects")
        if self._obstacle:
            raise self._obstacle
        return sha256(ascii(self._tokens).encode()).hexdigest()

    def _refer(self, *values: Any) -> None:
        self._tokens.append(len(values))
        for value in values:
            if value is None or type(value) in (bool, str, bytes):
                self._tokens.append((value,))
            elif type(value) is int:
                self._tokens.append(hex(value))
            elif type(value) in (float, complex):
                self._tokens.append((type(value).__name__, value.real.hex(), value.imag.hex()))
            elif type(value) is tuple and all(type(item) is str for item in value):
                self._tokens.append([value])  # CPython shares such tuples as it pleases
            else:
                if id(value) not in self._positions:
                    self._positions[id(value)] = len(self.objects)
                    self.objects.append(value)
                self._tokens.append(self._positions[id(value)])

    def _describe_pending(self) -> None:
        while self._described < len(self.objects) <= MOST_OBJECTS:
            value = self.objects[self._described]
            self._described += 1
            self._tokens.append(type(value).__name__)
            try:
                self._refer(*self._parts(value))
            except Uncacheable as obstacle:
                self._obstacle = obstacle

    def _read_modules(self) -> None:
        for module, done in self._modules.items():
            namespace = vars(module)
            for name in list(self._names)[done:]:
                if name in namespace:
                    self._refer(module, name, namespace[name])
            self._modules[module] = len(self._names)

    def _parts(self, value: Any) -> Iterator[Any]:
        kind = type(value)
        if kind in (tuple, list):
            yield from value
        elif kind in (set, frozenset):
            yield from sorted(value, key=repr)
        elif kind is dict:
            yield from (part for item in value.items() for part in item)
        elif kind is CodeType:
            self._names.update(dict.fromkeys(value.co_names))
            yield from (*(getattr(value, name) for name in _CODE_FIELDS), *value.co_consts)
        elif kind is CellType:
            yield from _contents(value)
        elif isinstance(value, ModuleType):
            yield from self._module(value)
        elif kind is JitFunction:
            yield from map(vars(value).get, ("py_func", "_options"))  # none while it is unpickled
        elif name := _library_name(value):
            yield from name
        elif kind is FunctionType:
            yield from _function(value)
        elif isinstance(value, type):
            yield from (value.__module__, value.__qualname__, *value.__bases__)
            members = vars(value).items()
            yield from (part for m in members if not isinstance(m[1], _NO_STATE) for part in m)
        else:
            yield from _instance(value)

    def _module(self, module: ModuleType) -> Iterator[Any]:
        self._modules[module] = 0
        yield from (module.__name__, _version_of(module.__name__))
        is_lazy = "__getattr__" in vars(module) or type(module) is not ModuleType
        if is_lazy and not _is_library(module.__name__):
            raise Uncacheable(f"the module {module.__name__} computes its attributes")


def _contents(cell: CellType) -> list[Any]:
    try:
        return [cell.cell_contents]
    except ValueError:
        return []


def _is_library(module: object) -> bool:
    """A user's own `statistics.py` is not the standard library's."""
    package = module.partition(".")[0] if isinstance(module, str) else ""
    if package not in sys.stdlib_module_names:
        return package in _LIBRARIES
    path = getattr(sys.modules.get(package), "__file__", None)
    return package in _LIBRARIES and (path is None or path.startswith(sys.base_prefix))


def _version_of(module: str) -> str:
    package = sys.modules.get(module.partition(".")[0])
    return str(vars(package).get("__version__")) if package else ""


def _library_name(value: Any) -> tuple[Any, ...] | None:
    if isinstance(value, BuiltinFunctionType):
        return value.__module__, value.__qualname__, value.__self__
    if isinstance(value, FunctionType):
        # `functools.wraps` can give a user's function a library's `__module__`.
        module = value.__globals__.get("__name__")
        is_named = _is_library(module) and not value.__closure__
    else:
        module = getattr(value, "__module__", None) if isinstance(value, type) else None
        is_named = _is_library(module)
    return (module, value.__qualname__, _version_of(str(module))) if is_named else None


def _function(function: FunctionType) -> Iterator[Any]:
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
    yield from (function.__closure__, function.__dict__ or None)
    pending = [function.__code__]
    for code in pending:
        pending += (constant for constant in code.co_consts if type(constant) is CodeType)
        for name in code.co_names:
            for namespace in (function.__globals__, function.__builtins__):  # type: ignore[attr-defined]
                if name in namespace:
                    yield from (name, namespace[name])
                    break


def _instance(value: Any) -> Iterator[Any]:
    numpy = sys.modules.get("numpy")
    yield type(value)
    if numpy and isinstance(value, numpy.ndarray):
        # Code refers to the array itself. Its items are read when the code runs.
        yield from (value.dtype, *value.shape, *value.strides, bool(value.flags.writeable))
    elif isinstance(value, property):
        yield value.fget
    elif isinstance(value, (staticmethod, classmethod)):
        yield value.__func__
    else:
        try:
            reducer = copyreg.dispatch_table.get(type(value))  # which is how a ufunc pickles
            state = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:
            raise Uncacheable(f"the state of a {type(value).__name__} cannot be read") from None
        if isinstance(state, str):
            module = getattr(value, "__module__", None)
            yield from (state, module, getattr(value, "__wrapped__", None))
        else:
            yield from (list(part) if isinstance(part, Iterator) else part for part in state)
