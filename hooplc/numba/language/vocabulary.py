"""Numba's names for the compiler, each with what it means to plain Python."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any, NoReturn, TypeVar

from hooplc.numba.sources import restore_source
from hooplc.signatures.types import (
    Integer,
    IntegerLiteral,
    StringLiteral,
    as_type,
    int64,
    typeof,
    unliteral,
)

T = TypeVar("T")


class _StandsForBuiltIn(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, cls.__bases__)


class List(list[Any], metaclass=_StandsForBuiltIn):
    """Makes a `list`. Compiled code shares Python's own, and finds the type of its items."""

    def __new__(cls, items: Iterable[Any] = (), /, **_details: Any) -> Any:
        return list(items)

    @staticmethod
    def empty_list(item_type: object, allocated: int = 0) -> list[Any]:
        """A new list."""
        return []


class Dict(dict[Any, Any], metaclass=_StandsForBuiltIn):
    """Makes a `dict`. Compiled code shares Python's own, and finds the type of its items."""

    def __new__(cls, items: Any = (), /, **_details: Any) -> Any:
        return dict(items)

    @staticmethod
    def empty(key_type: object, value_type: object, n_keys: int = 0) -> dict[Any, Any]:
        """A new dict."""
        return {}


class _IsItsOwnBlock(type):
    """`with objmode:` needs no call."""

    def __enter__(cls) -> None:
        """Python needs no change of mode."""

    def __exit__(cls, *_details: object) -> None:
        """Any exception passes on."""


class objmode(metaclass=_IsItsOwnBlock):
    """A block whose calls the interpreter makes. The keywords give the types of its results."""

    def __init__(self, **results: Any) -> None:
        for spelling in results.values():
            as_type(spelling)

    __enter__, __exit__ = _IsItsOwnBlock.__enter__, _IsItsOwnBlock.__exit__


def literal_unroll(items: T) -> T:
    """The tuple, for a loop that is compiled once for each item, since their types differ."""
    return items


def literally(value: T) -> T:
    """The value, which an overload may be told even if it is only known as the code runs."""
    return value


def get_thread_id() -> int:
    """0, since a `prange` loop gives what one thread would."""
    return 0


def get_parallel_chunksize() -> int:
    """0, since the pool chooses."""
    return 0


def set_parallel_chunksize(_size: int) -> int:
    """A hint that is not taken. Gives the earlier size."""
    return 0


def parallel_chunksize(_size: int) -> AbstractContextManager[None]:
    """Likewise, for a block."""
    return nullcontext()


class WrapperAddressProtocol:
    """The base of a C function that gives its `__wrapper_address__` and its `signature`."""

    @cached_property
    def _pointer(self: Any) -> Any:
        prototype = import_module("hooplc.exporting.c_signatures").prototype_for(self.signature())
        return prototype(self.__wrapper_address__())

    def __call__(self, *arguments: Any) -> Any:
        return self._pointer(*arguments)


# Overloads

_overloads: dict[object, list[Callable[..., Any]]] = {}
_chosen: dict[tuple[Any, ...], Any] = {}


def add_overload(target: object, choose: T) -> T:
    """Have compiled code ask `choose` for the implementation of a function or a member."""
    _overloads.setdefault(target, []).append(choose)  # type: ignore[arg-type]
    _chosen.clear()
    return choose


def is_overloaded(target: object) -> bool:
    """Whether it has any overload."""
    try:
        return target in _overloads
    except TypeError:  # it is not hashable
        return False


def implementation_for(target: object, types: tuple[Any, ...], keywords: tuple[str, ...]) -> Any:
    """What the first overload that takes these types gives, or None. The cache asks it again."""
    if (key := (target, types, keywords)) not in _chosen:
        _chosen[key] = _first_offer(_overloads.get(target, []), types, keywords)
        restore_source(_chosen[key])
    return _chosen[key]


def _first_offer(overloads: list[Any], types: tuple[Any, ...], keywords: tuple[str, ...]) -> Any:
    """One that raises, as for another number of arguments, leaves the call to the others."""
    errors = []
    for choose in overloads:
        try:
            if found := _offer(choose, types, keywords):
                return found
        except Exception as error:
            errors.append(error)
    if errors:
        raise errors[-1]
    return None


def _offer(choose: Callable[..., Any], types: tuple[Any, ...], keywords: tuple[str, ...]) -> Any:
    """As in Numba, an overload is told the values of integers only if it needs them."""
    plain = tuple(unliteral(x) if isinstance(x, IntegerLiteral) else x for x in types)
    split = len(types) - len(keywords)

    def ask(given: tuple[Any, ...]) -> Any:
        return choose(*given[:split], **dict(zip(keywords, given[split:], strict=True)))

    if plain != types:
        with suppress(Exception):
            if (found := ask(plain)) and not asks_for_values(found):
                return found
    return ask(types)


def asks_for_values(implementation: Any) -> bool:
    """Whether it is the stand-in `lambda x, n: literally(n)`, which Numba never runs."""
    if not isinstance(implementation, FunctionType):
        return False
    code, outer = implementation.__code__, implementation.__globals__
    names = {*code.co_freevars, *code.co_names} - {"numba"}
    return {name for name in names if not isinstance(outer.get(name), ModuleType)} == {"literally"}


def known_type(value: Any) -> Any:
    """The type of a value that is known when compiling."""
    if isinstance(kind := typeof(value), Integer):
        return IntegerLiteral(int(value)) if kind is int64 else kind
    return StringLiteral(value) if type(value) is str else kind


# What is not offered


class Refused:
    """A part of Numba that is not offered, or something that it would have made.

    A project that names or decorates with one can still be imported. Running it is the error.
    """

    def __init__(self, name: str, way_out: str, made: str = "") -> None:
        self._name, self.way_out, self._made = name, way_out, made
        self.__name__ = made or name

    @property
    def message(self) -> str:
        """What to tell the user."""
        needs = f"{self._made} needs" if self._made else "this needs"
        return f"{needs} numba.{self._name}, which hooplc.numba does not offer"

    def __call__(self, *arguments: Any, **keywords: Any) -> "Refused":
        if self._made:
            self.fail()
        is_decorating = len(arguments) == 1 and hasattr(arguments[0], "__code__")
        return Refused(self._name, self.way_out, arguments[0].__name__) if is_decorating else self

    def fail(self, *_arguments: object) -> NoReturn:
        """Raise the error that names it."""
        raise NotImplementedError(f"{self.message}; {self.way_out}")

    __getitem__ = fail

    def __getattr__(self, name: str) -> "Refused":
        if name.startswith("__") or name in ("_name", "_made", "way_out", "py_func"):
            raise AttributeError(name)
        return Refused(f"{self._name}.{name}", self.way_out)

    def __mro_entries__(self, _bases: object) -> tuple[type, ...]:
        return (object,)

    def __instancecheck__(self, _instance: object) -> bool:
        return False

    def __repr__(self) -> str:
        return f"<numba.{self._name}, which is not offered>"


def refusing(prefix: str, way_out: str) -> Callable[[str], Refused]:
    """The `__getattr__` of a module whose other names are not offered."""

    def refuse(name: str) -> Refused:
        if name.startswith("__"):
            raise AttributeError(name)
        return Refused(f"{prefix}.{name}", way_out)

    return refuse


def namespace(name: str, /, **members: object) -> ModuleType:
    """A module of Numba's insides, with these of its names."""
    module = ModuleType(name)
    inner = name.rpartition("numba.")[2]
    refuse = refusing(inner, "write the function in Python, or as a `hooplc.extend.operation`")
    vars(module).update(members, __getattr__=refuse, __path__=[])
    return module
