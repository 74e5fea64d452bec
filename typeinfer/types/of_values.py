"""The type of a Python value. NumPy is consulted only if the user has imported it."""

import sys
from collections.abc import Iterator
from enum import Enum
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any, Literal

from cfg import Const
from cfg.ir.values import is_named_tuple, is_small_tuple
from hoopl._classes import extends_container, is_plain_class
from hoopl._frozen import evolve
from hoopl._reads import CONTAINERS, container_key, is_writable
from typeinfer.types.model import INT, NUMPY_SCALARS, PYTHON_SCALARS, Scalar, Type, encoded_scalar
from typeinfer.types.pointers import is_foreign
from typeinfer.types.structures import (
    NONE,
    OBJECT,
    Array,
    ArrayClass,
    Compound,
    Container,
    Instance,
    NamedTuple,
    Object,
    Range,
    Records,
    Slice,
    Static,
    Tuple,
)
from typeinfer.types.unions import Union, optional


class UnsupportedValue(TypeError):
    """Compiled code cannot take this value. The message says what it is."""


def type_of(value: Any) -> Type:
    """The type of a value. What native code cannot hold is `Static`: it can only be known."""
    if scalar := PYTHON_SCALARS.get(type(value)):
        return scalar
    if value is None:
        return NONE
    if isinstance(value, tuple) and is_small_tuple(value):
        if type(value) is tuple:
            return Tuple(tuple(map(type_of, value)))
        if is_named_tuple(type(value)):
            return NamedTuple(tuple(map(type_of, value)), type(value))
    if type(value) is slice:
        return Slice((type_of(value.start), type_of(value.stop), type_of(value.step)))
    if type(value) is range and max(map(abs, (value.start, value.stop, value.step))) <= INT.max:
        return Range((INT, INT, INT))
    if is_random_class(type(value)):
        return Object(type(value))
    if numpy := sys.modules.get("numpy"):
        if isinstance(value, numpy.generic) and type(value) is value.dtype.type:
            return scalar_for(value.dtype) or Static(Const(value))
        if type(value) in (numpy.ndarray, numpy.memmap) and (item := scalar_for(value.dtype)):
            return Array(
                item,
                value.ndim,
                _layout(value),
                writable=is_writable(value),
                swapped=not value.dtype.isnative,
                of_class=ArrayClass.MEMMAP if type(value) is numpy.memmap else ArrayClass.NDARRAY,
            )
        if _is_of_records(numpy, value):
            return Records(value.dtype, value.ndim, False, type(value) is not numpy.ndarray)
        if isinstance(value, numpy.dtype) and (item := scalar_for(value)) and value.isnative:
            value = item.dtype  # equal dtypes need not be one object
    return Static(Const(value))


def is_record_dtype(dtype: Any) -> bool:
    """Whether it is a structured dtype that holds no Python object."""
    is_dtype = isinstance(dtype, getattr(sys.modules.get("numpy"), "dtype", ()))
    return is_dtype and bool(dtype.names) and not dtype.hasobject


def _is_of_records(numpy: Any, value: Any) -> bool:
    is_recarray = type(value).__name__ == "recarray" and type(value) is numpy.recarray
    return (is_recarray or type(value) is numpy.ndarray) and is_record_dtype(value.dtype)


def is_random_class(kind: type) -> bool:
    """Whether it is `random.Random`, or a generator, bit generator or seed of NumPy's."""
    is_numpys = str(kind.__module__).startswith("numpy.random")
    return is_numpys or kind is getattr(sys.modules.get("random"), "Random", None)


def scalar_for(dtype: Any) -> Scalar | None:
    """The type of a dtype's items, or None if native code has none for them."""
    if dtype.isbuiltin == 2 or dtype.char in "gG":  # a third party's, or long double
        return None
    if dtype.char in "eMm":
        return encoded_scalar(dtype.name)
    return NUMPY_SCALARS.get((dtype.kind, dtype.itemsize * 8))


def _layout(array: Any) -> Literal["C", "F", "A"]:
    if array.ndim == 0 or array.strides[-1] == array.itemsize:
        return "C"
    return "F" if array.strides[0] == array.itemsize else "A"


def has_type(value: Any, kind: Type, *, or_twin: bool = False) -> bool:
    """Whether a value has the type, layout aside. `or_twin` lets a `float` pass for a `float64`."""
    if isinstance(kind, Object):
        return not kind.is_exact or type(value) is kind.python_class
    if isinstance(kind, Union):
        return any(has_type(value, each, or_twin=or_twin) for each in kind.members)
    if isinstance(kind, Records):
        return type(value) is kind.python_class and (value.dtype, value.ndim) == (
            kind.dtype,
            kind.ndim,
        )
    if isinstance(kind, Compound):
        if type(value) is not kind.python_class:
            return False
        items, has = kind.take_apart(value), partial(has_type, or_twin=or_twin)
        return len(items) == len(kind.items) and all(map(has, items, kind.items))
    found = type_of(value)
    if or_twin and isinstance(found, Scalar) and found.twin is kind:
        return True
    return found.family == kind.family if isinstance(kind, Array) else found == kind


def argument_type(value: Any) -> Type:
    """The type of a value that is passed in from Python."""
    kind = type_of(value)
    if isinstance(kind, Tuple):
        return kind.with_items(map(argument_type, value))
    if type(value) in (*CONTAINERS, bytes, bytearray) or is_plain_class(type(value)):
        return container_type(value)
    if isinstance(kind, Static) and _is_opaque(value):
        return Object(type(value))
    if isinstance(kind, Slice) or (isinstance(kind, Static) and not _can_specialise_on(value)):
        raise UnsupportedValue(describe(value))
    return kind


def _is_opaque(value: object) -> bool:
    """Whether an argument is passed as a reference, of which only the class is known."""
    if type(value) in (MethodType, partial) or isinstance(value, (BaseException, Iterator)):
        return type(value).__module__.partition(".")[0] != "numpy"
    return extends_container(type(value)) and not isinstance(value, Enum)


def container_type(container: Any) -> Type:
    """The type of a container, whose items are taken to be like the few that are looked at."""
    kind = type_of_key(key := container_key(container))
    return evolve(kind, key=key) if isinstance(kind, Container) else kind


def type_of_key(key: Any) -> Type:
    """The type of the values that have this `container_key`, or this part of one."""
    if isinstance(key, type):
        if key in (str, bytes, bytearray) or issubclass(key, Enum) or is_random_class(key):
            return Object(key)
        numpy = sys.modules.get("numpy")
        if numpy and key.__module__ == "numpy" and issubclass(key, (numpy.number, numpy.bool_)):
            dtype = numpy.dtype(key)  # the class of a time does not tell its unit
            return (dtype.kind != "m" and scalar_for(dtype)) or OBJECT
        return NONE if key is type(None) else PYTHON_SCALARS.get(key, OBJECT)
    form, kind, *parts = key
    if form == "instances":
        members = [Instance(each, *parts) for each in kind]
        return Union.of(members) if len(members) > 1 else members[0]
    if form == "array":
        item = scalar_for(kind)
        return Array(item, parts[0], swapped=not kind.isnative) if item else OBJECT
    items = tuple(map(type_of_key, parts))
    if form == "optional":
        return optional(*items)
    if form == "container":
        return Container(kind, items)
    if kind is tuple:
        return Tuple(items)
    return NamedTuple(items, kind) if is_named_tuple(kind) else OBJECT


def instances_in(kind: Type) -> Iterator[Instance]:
    """The instances that a type is or holds."""
    if type(kind) is Instance:
        yield kind
    for part in kind.items if isinstance(kind, Container) else kind.fields:
        yield from instances_in(part)


def types_in_survey(instance: Instance) -> Iterator[tuple[type, str, Type]]:
    """Each class and attribute, with a type that it had. A chain of instances ends somewhere."""
    for owner, name, key in instance.survey:
        kind = type_of_key(key)
        yield owner, name, optional(kind) if type(kind) is Instance else kind


def _can_specialise_on(value: Any) -> bool:
    """Whether a value is the same thing every time that the same object is passed."""
    if value is None or type(value) is str or isinstance(value, (FunctionType, type, Enum)):
        return True
    if "py_func" in getattr(value, "__dict__", ()) or (callable(value) and is_foreign(value)):
        return True
    if isinstance(value, BuiltinFunctionType):
        return isinstance(value.__self__, ModuleType)
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.dtype):
        return is_record_dtype(value) or (scalar_for(value) is not None and bool(value.isnative))
    return bool(numpy and isinstance(value, (numpy.ufunc, type(numpy.sum))))


def describe(value: Any) -> str:
    """Name what is unsupported about a value."""
    numpy = sys.modules.get("numpy")
    if numpy and type(value) in (numpy.ndarray, numpy.memmap):
        return f"an array of dtype {value.dtype}"
    name = type(value).__name__
    return f"{'an' if name[0].lower() in 'aeio' else 'a'} {name}"
