"""A digest of everything that compiling a function could read.

It is taken from code objects and values, with no parsing. It errs on the side of too much: any
name in any reachable code may be an attribute that the compiler reads from any reachable module.

A user's extensions are run by the compiler, and not compiled, so they can read more: the items of
an array, an attribute named by a string, a module that they import.
"""

import copyreg
import os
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
    MappingProxyType,
    MemberDescriptorType,
    ModuleType,
)
from typing import Any, cast

from hooplc.dispatch.options import Decorated, Options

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
_CLASS_CACHES = ("__slotnames__", "_abc_impl")
_IMMUTABLE_TYPE = 1 << 8


class Uncacheable(Exception):
    """The message completes "not cached:"."""


class Fingerprint:
    def __init__(self, *roots: Any, are_extensions: bool = False) -> None:
        self.objects: list[Any] = []
        """All that was reached, in an order that any process with the same digest repeats."""
        self._positions: dict[int, int] = {}
        self._tokens: list[object] = []
        self._names: dict[str, None] = {}
        self._modules: dict[ModuleType, int] = {}
        """How many of the names have been looked up in each."""
        self._are_extensions = are_extensions
        self._extensions: list[Any] = []
        self._memories: dict[str, int] = {}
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
        digests = []
        if self._extensions and not self._are_extensions:
            digests.append(Fingerprint(*self._extensions, are_extensions=True).digest)
        return sha256(ascii((self._tokens, digests)).encode()).hexdigest()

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
            except Exception:  # describing an object runs its class's code
                kind = type(value).__name__
                self._obstacle = Uncacheable(f"the state of a {kind} cannot be read")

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
        elif kind in (dict, MappingProxyType):
            yield from (part for item in value.items() for part in item)
        elif kind is CodeType:
            self._names.update(dict.fromkeys(self._names_in(value)))
            yield from (*(getattr(value, name) for name in _CODE_FIELDS), *value.co_consts)
        elif kind is CellType:
            yield from _contents(value)
        elif isinstance(value, ModuleType):
            yield from self._module(value)
        elif issubclass(kind, Decorated):
            # It has neither while it is being unpickled.
            yield from (getattr(value, name, None) for name in ("py_func", "_options"))
        elif name := _library_name(value):
            yield from name
        elif kind is FunctionType:
            yield from self._function(value)
        elif isinstance(value, type):
            yield from (value.__module__, value.__qualname__, kind, *value.__bases__)
            for member in list(vars(value).items()):
                if not isinstance(member[1], _NO_STATE) and member[0] not in _CLASS_CACHES:
                    yield from member
        elif isinstance(value, getattr(sys.modules.get("numpy"), "ndarray", ())):
            yield from self._array(value)
        else:
            self._extensions += _extensions_in(value)
            yield from _instance(value)

    def _names_in(self, code: CodeType) -> tuple[str, ...]:
        if not self._are_extensions:
            return code.co_names
        _require_only_library_imports(code)
        return *code.co_names, *(each for each in code.co_consts if type(each) is str)

    def _function(self, function: FunctionType) -> Iterator[Any]:
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
        yield from (function.__closure__, function.__dict__ or None)
        pending = [function.__code__]
        for code in pending:
            pending += (constant for constant in code.co_consts if type(constant) is CodeType)
            for name in self._names_in(code):
                for namespace in (function.__globals__, cast(Any, function).__builtins__):
                    if name in namespace:
                        yield from (name, namespace[name])
                        break

    def _array(self, array: Any) -> Iterator[Any]:
        """Code refers to the array itself, and reads its items when it runs."""
        yield from (type(array), array.dtype, array.ndim, *array.shape, *array.strides)
        yield from (bool(array.flags.writeable), bool(array.flags.aligned))
        # A stored image finds an array by its memory, so it matters which ones share theirs.
        yield self._memories.setdefault(memory_of(array), len(self._memories))
        if self._are_extensions:
            yield array.tolist() if array.dtype.hasobject else sha256(array.tobytes()).digest()

    def _module(self, module: ModuleType) -> Iterator[Any]:
        self._modules[module] = 0
        yield from (module.__name__, _version_of(module.__name__))
        is_lazy = "__getattr__" in vars(module) or type(module) is not ModuleType
        if is_lazy and not _is_library(module.__name__):
            raise Uncacheable(f"the module {module.__name__} computes its attributes")


def memory_of(array: Any) -> str:
    return repr(array.__array_interface__)


def _extensions_in(value: Any) -> list[Any]:
    if type(value) is Options:
        has_any = value.rules or value.tables or value.pipeline or callable(value.backend)
        return [value] if has_any else []
    return [value] if type(value).__module__ == "hooplc.extend.operations" else []


def _require_only_library_imports(code: CodeType) -> None:
    from dis import get_instructions

    for instruction in get_instructions(code):
        if instruction.opname == "IMPORT_NAME" and not _is_library(instruction.argval):
            raise Uncacheable(f"{code.co_qualname} imports a module as it runs")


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
    standard = os.path.dirname(os.__file__) + os.sep
    return package in _LIBRARIES and (path is None or path.startswith(standard))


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
        is_named = _is_library(module) and _is_defined_in(value, str(module))
    return (module, value.__qualname__, _version_of(str(module))) if is_named else None


def _is_defined_in(kind: type, module: str) -> bool:
    """`make_dataclass` and its like give a user's class their own `__module__`."""
    if kind.__flags__ & _IMMUTABLE_TYPE:
        return True
    found: Any = sys.modules.get(module)
    for name in kind.__qualname__.split("."):
        found = getattr(found, "__dict__", {}).get(name)
    return found is kind


def _instance(value: Any) -> Iterator[Any]:
    kind = type(value)
    yield kind
    if isinstance(value, property):
        yield value.fget
    elif isinstance(value, (staticmethod, classmethod)):
        yield value.__func__
    elif isinstance(value, cached_property):
        yield value.func
    else:
        reducer = copyreg.dispatch_table.get(kind)  # which is how a ufunc pickles
        state = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(state, str):
            module = getattr(value, "__module__", None)
            yield from (state, module, getattr(value, "__wrapped__", None))
        else:
            yield from (list(part) if isinstance(part, Iterator) else part for part in state)
        if not _library_name(kind):  # its pickle may leave out attributes that the compiler reads
            yield getattr(value, "__dict__", None)
            members = (member for base in kind.__mro__ for member in vars(base).items())
            slots = [name for name, member in members if type(member) is MemberDescriptorType]
            yield from (getattr(value, name, None) for name in slots)
