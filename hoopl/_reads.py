"""The one way in which a compile reads the user's program: `read(getattr, module, "name")`.

The disk cache records these reads, and trusts an entry only if repeating them gives the same. So
whatever can differ between two processes must be fetched through `read`, in every compile that
uses it. This module lives apart from the compiler, which a hit in the cache does not load.
"""

from __future__ import annotations

import builtins
import sys
from array import array
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from itertools import chain, count, islice
from types import FunctionType, MemberDescriptorType, ModuleType, WrapperDescriptorType
from typing import Any, Protocol, TypeVar

from hoopl._classes import attribute_names, is_field, is_plain_class
from hoopl._tuples import NamedTuple

Value = TypeVar("Value")

LONGEST_TUPLE = 1000
"""The compiler takes no longer one apart, and leaves its items to be read at run time."""
MAPPINGS = frozenset({dict, defaultdict, Counter, OrderedDict})
CONTAINERS = MAPPINGS | {list, tuple, deque, set, frozenset, array, memoryview}
"""The classes whose items have types."""
SAMPLED = 32
"""How many items, at each level of a container, its type is taken from."""


class Read(NamedTuple):
    """A question about the program, which another process can ask again."""

    reader: Callable[..., Any]
    operands: tuple[Any, ...]
    summary: Callable[[Any], object] | None
    """What the compile uses of the answer, if not all of it."""


FieldGetter = type(vars(Read)["reader"])
"""The class of the descriptor for a field of any named tuple."""


class Recorder(Protocol):
    """What makes a compile's reads for it, and keeps them."""

    def record(self, read: Read) -> Any:
        """Call the reader, and note what it gives or raises."""


_recorders: list[Recorder | None] = []
"""Compiles take turns, so this need not be local to a thread."""


@contextmanager
def recording(recorder: Recorder | None) -> Iterator[None]:
    """Send the reads in this block to the recorder, or to none."""
    _recorders.append(recorder)
    try:
        yield
    finally:
        _recorders.pop()


def read(
    reader: Callable[..., Value], *operands: Any, summary: Callable[[Any], object] | None = None
) -> Value:
    """`reader(*operands)`. The reader and the summary are built-ins or functions of this module."""
    if not _recorders or (recorder := _recorders[-1]) is None:
        return reader(*operands)
    answer: Value = recorder.record(Read(reader, operands, summary))
    return answer


class Reach:
    """Stands for some values and all that can be reached from them."""

    def __init__(self, *values: object) -> None:
        self.values = values


def depend_on(*values: object) -> None:
    """Note that the compile is about to run these, or hand them to code that it cannot watch."""
    read(Reach, *values)


# Readers


def global_named(namespace: dict[str, Any], name: str) -> Any:
    """The global, or else the built-in. Raises `KeyError` if there is neither."""
    if name in namespace:
        return namespace[name]
    fallback = namespace.get("__builtins__", builtins)
    return (vars(fallback) if isinstance(fallback, ModuleType) else fallback)[name]


def default_of(function: FunctionType, name: str) -> Any:
    """The default of a parameter. Raises `KeyError` if it has none."""
    code = function.__code__
    positional = code.co_varnames[: code.co_argcount]
    defaults = dict(zip(positional[::-1], (function.__defaults__ or ())[::-1], strict=False))
    return (defaults | (function.__kwdefaults__ or {}))[name]


def class_member(owner: type, name: str) -> Any:
    """What the class or a base holds under this name, with no descriptor run; else None."""
    return next((vars(base)[name] for base in owner.__mro__ if name in vars(base)), None)


def inherited_member(owner: type, after: type, name: str) -> Any:
    """What `super()` finds under this name in a method of `after`, for an instance of `owner`."""
    bases = owner.__mro__[owner.__mro__.index(after) + 1 :]
    return next((vars(base)[name] for base in bases if name in vars(base)), None)


def dataclass_fields(owner: Any) -> tuple[Any, ...]:
    """Whether a dataclass is frozen, then each field's name, whether it is stored, and defaults."""
    module = sys.modules["dataclasses"]
    fields = (
        (
            name,
            each._field_type is module._FIELD,
            () if each.default is module.MISSING else (each.default,),
            None if each.default_factory is module.MISSING else each.default_factory,
        )
        for name, each in owner.__dataclass_fields__.items()
        if each._field_type is not module._FIELD_CLASSVAR
    )
    return owner.__dataclass_params__.frozen, *fields


def allows_none(owner: type, name: str) -> bool:
    """Whether a class says that an attribute may be None, by a default or a field's annotation."""
    with suppress(AttributeError, KeyError):
        if default_of(class_member(owner, "__init__"), name) is None:
            return True
    field = getattr(owner, "__dataclass_fields__", {}).get(name)
    return field is not None and any(word in str(field.type) for word in ("None", "Optional"))


def has_own(owner: object, name: str) -> bool:
    """Whether the object's own dictionary has this name."""
    return name in getattr(owner, "__dict__", ())


def stored_attribute(owner: object, name: str) -> Any:
    """An attribute's value. Raises `AttributeError` if reading it would run the user's code."""
    from inspect import getattr_static

    if type(type(owner).__getattribute__) is WrapperDescriptorType:
        found = getattr_static(owner, name)
        if type(found) in (MemberDescriptorType, FieldGetter):
            return found.__get__(owner)
        with suppress(KeyError, TypeError):
            if vars(owner)[name] is found:
                return found
        if not hasattr(type(found), "__get__"):
            return found
    raise AttributeError(name)


def is_frozen(owner: type, name: str) -> bool:
    """Whether a frozen dataclass keeps this attribute of the class's instances from changing."""
    guard = next(base for base in owner.__mro__ if "__setattr__" in vars(base))
    if not getattr(vars(guard).get("__dataclass_params__"), "frozen", False):
        return False
    if any(field.name == name for field in sys.modules["dataclasses"].fields(guard)):
        return True
    # It lets a subclass set anything else, and `cached_property` goes round it.
    return guard is owner and not hasattr(class_member(owner, name), "__get__")


def values_of_members(enum: type[Enum], name: str) -> list[Any]:
    """This attribute of each member."""
    return [getattr(member, name) for member in enum]


def telling_items(items: list[Any] | tuple[Any, ...]) -> list[Any]:
    """The first few items, and one of each class that comes later."""
    return [*items[:8], *{type(item): item for item in items[8:]}.values()]


# Summaries


def type_key(value: Any, _visits: Iterator[int] | None = None) -> object:
    """What decides a value's type. For one that code is specialised on, that is the value."""
    kind, numpy, visits = type(value), sys.modules.get("numpy"), _visits or count()
    if next(visits) > LONGEST_TUPLE:
        return (value,)
    if kind is int:
        return kind, -(2**63) <= value < 2**63
    if numpy and kind in (numpy.datetime64, numpy.timedelta64):
        return kind, value.dtype
    if kind in (bool, float, complex) or (numpy and isinstance(value, numpy.number | numpy.bool_)):
        return kind, True
    if isinstance(value, tuple) and not kind.__dictoffset__ and len(value) <= LONGEST_TUPLE:
        items = tuple(type_key(item, visits) for item in value)
        return (kind, items) if _visits or next(visits) <= LONGEST_TUPLE + 1 else (value,)
    if numpy and (kind in (numpy.ndarray, numpy.memmap) or _is_recarray(kind)):
        is_unit = [stride == value.itemsize for stride in value.strides]
        layout = "C" if not is_unit or is_unit[-1] else "F" if is_unit[0] else "A"
        return kind, value.dtype, value.ndim, layout, is_writable(value)
    is_shared = kind in CONTAINERS or kind in (bytes, bytearray) or is_plain_class(kind)
    return container_key(value) if is_shared else (value,)


def _is_recarray(kind: type) -> bool:
    return kind.__name__ == "recarray" and kind.__module__.startswith("numpy")


def container_key(container: Any) -> Any:
    """What decides the type of a container or an instance. Its time does not grow with theirs."""
    return _common_key([container], 0)


def has_container_key(key: object, container: object) -> bool:
    """The test that an entry makes of an argument. Cached code calls this."""
    return bool(_common_key([container], 0) == key)


def _common_key(values: list[Any], depth: int, met: list[Any] | None = None) -> Any:
    """The class that all the values have, with more for tuples, arrays, containers and instances.

    Within a survey, instances are only added to those that it has `met`.
    """
    classes = set(map(type, values))
    if len(classes) > 1 and type(None) in classes:
        present = _common_key([each for each in values if each is not None], depth, met)
        return object if present is object else ("optional", type(None), present)
    if classes and all(map(is_plain_class, classes)):
        if met is not None:
            met += values
        return "instances", _by_name(classes), _survey([*values]) if met is None else ()
    if len(classes) != 1 or depth > 4:
        return object
    kind = classes.pop()
    lengths = set(map(len, values)) if depth and issubclass(kind, tuple) else ()
    if len(lengths) == 1 and max(lengths) <= SAMPLED // depth:
        places = zip(*values, strict=True)
        return "tuple", kind, *[_common_key([*each], depth + 1, met) for each in places]
    if kind in CONTAINERS:
        columns = [values, map(dict.values, values)] if kind in MAPPINGS else [values]
        try:
            samples = [[*islice(chain.from_iterable(each), SAMPLED)] for each in columns]
        except (NotImplementedError, TypeError, ValueError):  # a memoryview that has no iterator
            samples = [[]]
        if kind is list:
            samples[0] += values[-1][-1:]
        elif kind is defaultdict:  # what it makes for a missing key is one more value
            made = [each.default_factory for each in values[:1] if each.default_factory]
            samples[1] += [f() if f in (int, float, str, list, set, dict) else f for f in made]
        return "container", kind, *[_common_key(each, depth + 1, met) for each in samples]
    if kind.__name__ == "ndarray" and kind.__module__ == "numpy":
        shapes = {(each.dtype, each.ndim) for each in values}
        return ("array", *shapes.pop()) if len(shapes) == 1 else object
    return kind


def _survey(met: list[Any]) -> tuple[tuple[type, str, Any], ...]:
    """Each class, attribute and key that is found in some instances and in the first they hold."""
    keys: dict[tuple[type, str], dict[Any, None]] = {}
    seen: set[int] = set()
    room: dict[type, int] = {}
    while met:
        groups: dict[type, list[Any]] = {}
        for each in met:
            if id(each) not in seen and (left := room.get(kind := type(each), SAMPLED)):
                room[kind] = left - 1
                seen.add(id(each))
                groups.setdefault(kind, []).append(each)
        met = []
        for kind, instances in groups.items():
            for name in attribute_names(kind):
                for column in _columns(instances, name) if is_field(kind, name) else ():
                    keys.setdefault((kind, name), {})[_common_key(column, 1, met)] = None
    order = _by_name(room).index
    fields = sorted(keys, key=lambda field: (order(field[0]), field[1]))
    return tuple((*field, key) for field in fields for key in sorted(keys[field], key=repr))


def _columns(instances: list[Any], name: str) -> Iterable[list[Any]]:
    """The values that the instances have under a name, by class."""
    columns: dict[type, list[Any]] = {}
    for each in instances:
        try:
            value = object.__getattribute__(each, name)
        except AttributeError:
            continue
        columns.setdefault(type(value), []).append(value)
    return columns.values()


def _by_name(classes: Iterable[type]) -> tuple[type, ...]:
    return tuple(sorted(classes, key=lambda kind: (kind.__module__, kind.__qualname__)))


def is_writable(array: Any) -> bool:
    """Whether NumPy allows stores. Its `flags.writeable` warns after `broadcast_arrays`."""
    return bool(array.flags.num & 0x400)


def is_mapped(memmap: Any) -> bool:
    """Whether a `memmap` is over a file, as a copy of one is not. Cached code calls this too."""
    return memmap._mmap is not None


def guard_key(value: object) -> object:
    """What decides the type of a value that is fetched at run time, as strings and enums can be."""
    return type(value) if isinstance(value, (str, Enum)) else type_key(value)


def guard_keys(items: Iterable[object]) -> tuple[object, ...]:
    """The `guard_key` of each item."""
    return tuple(map(guard_key, items))


def distinct_guard_keys(items: list[Any]) -> object:
    """The `guard_keys`, but the same however many items have each."""
    classes = dict.fromkeys(map(type, items))
    if classes.keys() <= {bool, int, float, complex, str}:
        return tuple(classes)
    keys = guard_keys(items)
    try:
        return tuple(dict.fromkeys(keys))
    except TypeError:  # some item is not hashable
        return keys


def pinned_view(array: Any) -> Any:
    """A view that keeps an array's present shape, and keeps NumPy from moving its data.

    Even with `refcheck=False`, NumPy resizes no array that has a weak reference.
    """
    import weakref

    view, owner = array.view(), array
    while isinstance(owner.base, sys.modules["numpy"].ndarray):
        owner = owner.base
    weakref.finalize(view, id, weakref.ref(owner))
    return view
