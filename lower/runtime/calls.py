"""What stands between native code and the Python functions that it calls.

Code from the cache refers to these, so nothing here imports the compiler.
"""

from __future__ import annotations

import ctypes
import marshal
import sys
from collections.abc import Iterator, Sequence
from contextvars import Context
from functools import partial
from importlib import import_module
from itertools import islice
from types import CellType, FunctionType
from typing import Any


def get_item(container: Any, *indices: Any) -> Any:
    """`container[i, j, ...]`"""
    return container[indices]


def set_item(container: Any, item: Any, *indices: Any) -> None:
    """`container[i, ...] = item`"""
    container[indices[0] if len(indices) == 1 else indices] = item


def call_method(name: str, owner: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """`owner.name(...)`"""
    return getattr(owner, name)(*arguments, **keywords)


def contains(is_wanted: bool, item: Any, container: Any) -> bool:
    """`item in container`, or `not in`"""
    return (item in container) == is_wanted


def unpack(items: Any, count: int) -> tuple[Any, ...]:
    """The items for `a, b = items`."""
    if type(items) not in (list, tuple):
        items = list(islice(items, count + 1))
    if len(items) != count:  # CPython words the error, which differs between its versions
        exec(compile(f"({'_,' * count}) = items", __file__, "exec"), globals(), {"items": items})
    return tuple(items)


def same(value: Any) -> Any:
    """The value, which passing it has made an object of."""
    return value


def as_recarray(array: Any) -> Any:
    """An array of records, with their fields as attributes."""
    recarray = import_module("numpy").recarray
    return array if type(array) is recarray else array.view(recarray)


def new_list(*items: Any) -> list[Any]:
    """`[a, b]`"""
    return list(items)


def on_empty(function: Any, container_class: type, *arguments: Any) -> Any:
    """Call with an empty container first, for the error that names a missing key."""
    return function(container_class(), *arguments)


def sort_by_keys(items: list[Any], keys: list[Any], is_reversed: bool) -> None:
    """`items.sort(key=f)`, given what `f` gives for each."""
    items.sort(key=partial(next, iter(keys)), reverse=is_reversed)


def sorted_positions(items: list[Any], is_reversed: bool) -> bytes:
    """Where each item of `sorted(items)` comes from, as ints of 64 bits."""
    order = sorted(range(len(items)), key=items.__getitem__, reverse=is_reversed)
    return b"".join(position.to_bytes(8, sys.byteorder) for position in order)


def cursor(items: Any) -> list[Any]:
    """The state of a loop: its iterator, and the item that it has come to."""
    return [iter(items), None]


def reversed_cursor(items: Any) -> list[Any]:
    """The state of a loop over `reversed(items)`."""
    return [reversed(items), None]


def fetch(position: int, *operands: Any) -> bool:
    """Move on the cursor that is at this position among the operands. False if it has ended."""
    state = operands[position]
    state[1] = next(state[0], fetch)
    return state[1] is not fetch


def fetched(_items: Any, _position: Any, state: list[Any]) -> Any:
    """The item that a cursor has come to."""
    return state[1]


class FunctionMaker:
    """Makes a function of some code, given the values of its free variables in another order.

    `order` has the position of each, and whether it is a cell already.
    """

    def __init__(
        self, code: bytes, namespace: dict[str, Any], order: Sequence[tuple[int, bool]]
    ) -> None:
        self._parts, self._code = (code, namespace, order), marshal.loads(code)

    def __call__(self, values: Sequence[Any]) -> FunctionType:
        _, namespace, order = self._parts
        cells = tuple([values[at] if is_cell else CellType(values[at]) for at, is_cell in order])
        return FunctionType(self._code, namespace, closure=cells)

    def __reduce__(self) -> tuple[Any, ...]:
        return FunctionMaker, self._parts


def with_keywords(function: Any, keywords: Sequence[str], *arguments: Any) -> Any:
    """Call `function`, passing the last of the arguments under these keywords."""
    split = len(arguments) - len(keywords)
    return function(*arguments[:split], **dict(zip(keywords, arguments[split:], strict=True)))


def call_numpy(quiet: Quiet, function: Any, promise: Any, *operands: Any) -> Any:
    """Call without floating-point warnings, and keep the promise of the result's type.

    A promise is the axis of an array that steps by one item, the class of a NumPy scalar, a list
    of promises for a sequence, or None.
    """
    value = quiet.context.copy().run(function, *operands)
    if promise is None or type(value) is promise:
        return value
    return _as_promised(quiet.numpy, value, promise, operands)


class Quiet:
    """A context in which NumPy gives no warnings. A copy of it is far cheaper than `errstate`."""

    def __init__(self) -> None:
        self.context = Context()
        self.numpy = import_module("numpy")  # at shutdown, `sys.modules` is empty
        self.context.run(self.numpy.seterr, all="ignore")

    def __reduce__(self) -> tuple[Any, ...]:
        return Quiet, ()


def _as_promised(numpy: Any, value: Any, promise: Any, operands: Sequence[Any]) -> Any:
    """NumPy lays some results out after their operands, in ways that no sample showed.

    A new array can be copied unnoticed. A view cannot, and is left to fail the guard.
    """
    kind = type(value)
    if kind is numpy.ndarray and type(promise) is int and promise < value.ndim:
        if value.strides[promise] == value.itemsize or value.shape[promise] <= 1:
            return value
        is_view = any(numpy.may_share_memory(value, each) for each in _arrays_in(numpy, operands))
        return value if is_view else value.copy("C" if promise else "F")
    if type(promise) is list and isinstance(value, (tuple, list)) and len(value) == len(promise):
        items = [_as_promised(numpy, each, promise[i], operands) for i, each in enumerate(value)]
        return items if kind is list else tuple.__new__(kind, items)
    is_twin = kind in (bool, int, float, complex) and numpy.dtype(kind).type is promise
    return promise(value) if is_twin else value


def _arrays_in(numpy: Any, operands: Sequence[Any]) -> Iterator[Any]:
    for each in operands:
        if isinstance(each, (tuple, list)):
            yield from _arrays_in(numpy, each)
        elif isinstance(each, numpy.ndarray):
            yield each


class _Lease(tuple[Any]):
    """A bit generator, whose lock is held as long as this lives. None if it could not be had."""

    __slots__ = ()

    def __del__(self) -> None:
        if self[0] is not None:
            self[0].lock.release()


def lease_bit_generator(source: Any) -> _Lease:
    """Take the lock of a `Generator` or a `RandomState`, unless that means waiting."""
    bits = source._bit_generator
    is_usual = isinstance(bits, import_module("numpy.random").BitGenerator)
    return _Lease([bits if is_usual and bits.lock.acquire(blocking=False) else None])


def ctypes_pointer(item: str | None, address: int, keeper: object) -> object:
    """A pointer to items of the dtype with this letter, or to `void`, which holds the keeper."""
    from numpy.ctypeslib import as_ctypes_type

    pointer: Any = ctypes.cast(
        address, ctypes.POINTER(as_ctypes_type(item)) if item else ctypes.c_void_p
    )
    pointer._keeper = keeper
    return pointer


class _CharacterPages:
    """For each `PAGE` code points, their strings, or None until native code first needs one."""

    __slots__ = ("pages",)

    def __init__(self) -> None:
        self.pages = [None] * ((sys.maxunicode + 1) // PAGE)

    def __reduce__(self) -> str:
        return "CHARACTER_PAGES"


PAGE = 256
CHARACTER_PAGES = _CharacterPages()
