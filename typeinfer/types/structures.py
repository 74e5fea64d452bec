"""The types of arrays, of groups of values, of constants, and of references to Python objects."""

from __future__ import annotations

import builtins
from collections.abc import Hashable, Iterable
from enum import Enum, auto
from functools import partial
from types import MethodType
from typing import Any, Literal, Self, cast

from cfg import Const
from cfg.ir.intrinsics import call_with_keywords
from hoopl._classes import extends_container, is_plain_class
from hoopl._frozen import evolve, field, frozen
from hoopl._reads import CONTAINERS
from typeinfer.types.model import ADDRESS, INT, OWNER, UINT8, Scalar, Type


class ArrayClass(Enum):
    """What is known of whether an array is an `ndarray` or a `memmap`."""

    NDARRAY = auto()
    MEMMAP = auto()
    """The very object that came from outside."""
    DERIVED_MEMMAP = auto()
    """Such as a copy or a transpose of one. Its flags may not say so."""
    AS_FLAGGED = auto()
    """An array from outside or a slice of one, whose flags tell at run time."""
    UNKNOWN = auto()

    def __or__(self, other: ArrayClass) -> ArrayClass:
        if self is other:
            return self
        are_flagged = {self, other}.isdisjoint({ArrayClass.DERIVED_MEMMAP, ArrayClass.UNKNOWN})
        return ArrayClass.AS_FLAGGED if are_flagged else ArrayClass.UNKNOWN


@frozen(repr=False, cache_hash=True)
class Array(Type):
    """A NumPy array of a fixed dtype and number of axes."""

    item: Scalar
    ndim: int
    layout: Literal["C", "F", "A"] = "A"
    """Which axis is known to step one item at a time: the last, the first, or neither."""
    writable: bool = field(default=False, kw_only=True)
    """Whether it is known to be writable. If not, a store checks."""
    swapped: bool = field(default=False, kw_only=True)
    """Whether its bytes are in the order that this machine does not use."""
    of_class: ArrayClass = field(default=ArrayClass.NDARRAY, kw_only=True)

    @property
    def fields(self) -> tuple[Type, ...]:
        """Owner, data, flags, then the shape and the strides in bytes."""
        return OWNER, ADDRESS, INT, *[INT] * (2 * self.ndim)

    @property
    def family(self) -> Hashable:
        return Array, self.item, self.ndim, self.swapped

    @property
    def unit_axis(self) -> int | None:
        """The axis that is known to step one item at a time, if any."""
        return {"C": self.ndim - 1, "F": 0, "A": None}[self.layout] if self.ndim else None

    @property
    def dtype(self) -> Any:
        """Its dtype, byte order included."""
        return self.item.dtype.newbyteorder() if self.swapped else self.item.dtype

    def __str__(self) -> str:
        axes = ("::1" if axis == self.unit_axis else ":" for axis in range(self.ndim))
        text = f"{self.item}[{', '.join(axes) or '()'}]"
        return f"byte-swapped {text}" if self.swapped else text


@frozen(repr=False, cache_hash=True)
class Records(Type):
    """An array with a structured dtype, or one item of it, which is a view too."""

    dtype: Any
    ndim: int
    is_item: bool = False
    has_attributes: bool = False
    """Whether it belongs to a `recarray`."""

    @property
    def bytes(self) -> Array:
        """What it is held as: an array of the first byte of each record."""
        return Array(UINT8, self.ndim)

    @property
    def fields(self) -> tuple[Type, ...]:
        return (self.bytes,)

    @property
    def python_class(self) -> Any:
        """The class of its values."""
        import numpy

        if self.is_item:
            return self.dtype.type
        return numpy.recarray if self.has_attributes else numpy.ndarray

    def part(self, ndim: int, is_item: bool) -> Records:
        """The type of some of these records."""
        return evolve(self, ndim=ndim, is_item=is_item)

    def __str__(self) -> str:
        names = f"record({', '.join(self.dtype.names)})"
        return names if self.is_item else f"{names}[{', '.join(':' * self.ndim) or '()'}]"


@frozen(repr=False, cache_hash=True)
class Compound(Type):
    """A fixed number of values that travel together."""

    items: tuple[Type, ...]

    @property
    def fields(self) -> tuple[Type, ...]:
        return self.items

    @property
    def family(self) -> Hashable:
        return self.with_items(()), len(self.items)

    @property
    def python_class(self) -> Any:
        """The class of its values."""
        return getattr(builtins, type(self).__name__.lower())

    def with_items(self, items: Iterable[Type]) -> Self:
        """The same sort of compound, of other types."""
        return type(self)(tuple(items))

    def take_apart(self, value: Any) -> tuple[Any, ...]:
        """The items of one of its values."""
        return tuple(value)

    def put_together(self, items: Iterable[Any]) -> Any:
        """The value that has these items."""
        raise NotImplementedError

    def coerce(self, value: Any) -> Any:
        pairs = zip(self.items, self.take_apart(value), strict=True)
        return self.put_together(kind.coerce(item) for kind, item in pairs)

    def admit(self, value: Any) -> Any:
        pairs = zip(self.items, self.take_apart(value), strict=True)
        return self.put_together(kind.admit(item) for kind, item in pairs)

    def __str__(self) -> str:
        return f"{self.python_class.__name__}[{', '.join(map(str, self.items))}]"


class Tuple(Compound):
    """A tuple of a fixed length."""

    __slots__ = ()

    def put_together(self, items: Iterable[Any]) -> Any:
        return tuple(items)


@frozen(repr=False, cache_hash=True)
class NamedTuple(Tuple):
    """A tuple of a class that adds only names and methods."""

    named_by: type[tuple[Any, ...]]

    @property
    def python_class(self) -> Any:
        return self.named_by

    def with_items(self, items: Iterable[Type]) -> Self:
        return type(self)(tuple(items), self.named_by)

    def put_together(self, items: Iterable[Any]) -> Any:
        return tuple.__new__(self.python_class, items)


class List(Compound):
    """A list display that is used up at once, so that nothing can change it."""

    __slots__ = ()

    def put_together(self, items: Iterable[Any]) -> Any:
        return list(items)


class Slice(Compound):
    """Start, stop and step, each an integer or None."""

    __slots__ = ()

    def take_apart(self, value: Any) -> tuple[Any, ...]:
        return value.start, value.stop, value.step

    def put_together(self, items: Iterable[Any]) -> Any:
        return slice(*items)


class Flat(Compound):
    """`a.flat`, where it is indexed or looped over at once. Its one item is the array."""

    __slots__ = ()

    @property
    def python_class(self) -> Any:
        import numpy

        return numpy.flatiter

    def take_apart(self, value: Any) -> tuple[Any, ...]:
        return (value.base,)

    def put_together(self, items: Iterable[Any]) -> Any:
        [array] = items
        return array.flat


class Range(Slice):
    """Start, stop and step of a range that is used as a value."""

    __slots__ = ()

    def put_together(self, items: Iterable[Any]) -> Any:
        return range(*items)


class BoundMethod(Compound):
    """An object, and the name of one of its methods."""

    __slots__ = ()

    @property
    def name(self) -> str:
        """The name of the method."""
        return str(cast(Static, self.items[1]).value)

    @property
    def python_class(self) -> Any:
        return MethodType

    def take_apart(self, value: Any) -> tuple[Any, ...]:
        return value.__self__, value.__name__

    def put_together(self, items: Iterable[Any]) -> Any:
        return getattr(*items)


@frozen(repr=False, cache_hash=True)
class Partial(Compound):
    """A `functools.partial`: a function and some arguments, the last of them under `keywords`."""

    keywords: tuple[str, ...]

    @property
    def python_class(self) -> Any:
        return partial

    def with_items(self, items: Iterable[Type]) -> Self:
        return type(self)(tuple(items), self.keywords)

    def take_apart(self, value: Any) -> tuple[Any, ...]:
        return value.func, *value.args, *value.keywords.values()

    def put_together(self, items: Iterable[Any]) -> Any:
        return call_with_keywords(partial, tuple(items), self.keywords)


@frozen(repr=False, cache_hash=True)
class Closure(Type):
    """A nested function, with the values that it captured."""

    definition: Any
    captured: tuple[Type, ...]

    @property
    def fields(self) -> tuple[Type, ...]:
        return self.captured

    def __str__(self) -> str:
        return f"function {self.definition.name}"


@frozen(repr=False, cache_hash=True)
class Static(Type):
    """The type of one value that is known when compiling: None, a function, a dtype, a string."""

    constant: Const

    @property
    def value(self) -> Any:
        """The only value of this type."""
        return self.constant.value

    @property
    def family(self) -> Hashable:
        """Two strings can join, as can two members of an enum, containers or instances."""
        kind = type(self.value)
        has_peers = kind in (str, bytes, bytearray) or kind in CONTAINERS or issubclass(kind, Enum)
        is_users = is_plain_class(kind) or extends_container(kind)
        return Object(kind) if has_peers or is_users else self

    def coerce(self, value: Any) -> Any:
        return self.value

    def __str__(self) -> str:
        if self.value is None or isinstance(self.value, type):
            return str(self.constant)
        if callable(self.value) and hasattr(self.value, "__name__"):
            return f"function {self.constant}"
        if isinstance(self.value, Enum):
            return f"{type(self.value).__name__}.{self.value.name}"
        if isinstance(self.value, str) or type(self.value).__module__ == "numpy.dtypes":
            return repr(self.value)
        return type(self.value).__name__


NONE = Static(Const(None))


@frozen(repr=False, cache_hash=True)
class Object(Type):
    """A reference to a Python object of this very class, or of any if that is `object`."""

    python_class: type

    fields = (OWNER,)

    @property
    def is_exact(self) -> bool:
        """Whether its values' class is known. One of `collections.abc` only says what they do."""
        return self.python_class is not object and self.python_class.__module__ != "collections.abc"

    def __str__(self) -> str:
        return self.python_class.__name__


OBJECT = Object(object)
"""Any value at all. The interpreter does whatever is done to it."""
STR = Object(str)


@frozen(repr=False, cache_hash=True)
class Container(Object):
    """A container with the types of its items, or of its keys and values.

    Only signatures and results have one. A variable's type is `erased`, and its fact has the rest.
    """

    items: tuple[Type, ...]
    key: Hashable = None
    """For an argument from Python, the `container_key` that an entry tests it by."""

    @property
    def family(self) -> Hashable:
        return Object(self.python_class)

    def __str__(self) -> str:
        return f"{self.python_class.__name__}[{', '.join(map(str, self.items))}]"


@frozen(repr=False, cache_hash=True)
class Instance(Object):
    """An instance that comes from outside, with what was seen of its attributes.

    Like a `Container`, it is `erased` in a variable.
    """

    survey: tuple[tuple[type, str, Hashable], ...]
    """A class, an attribute and a `container_key` of its values, for all that it holds."""

    @property
    def family(self) -> Hashable:
        return Object(self.python_class)


class Cursor(Object):
    """The end of a `for` loop that has no fixed length: one over a `list`, or over any `object`."""

    __slots__ = ()

    @property
    def is_exact(self) -> bool:
        return False

    def __str__(self) -> str:
        return f"end of {self.python_class.__name__}"


def is_dynamic(kind: Type) -> bool:
    """Whether only the run can tell the class of a value."""
    return isinstance(kind, Object) and not kind.is_exact
