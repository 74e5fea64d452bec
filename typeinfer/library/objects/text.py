"""The methods of strings and bytes, their shortcuts, and the length and comparison of objects."""

import operator
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import ItemsView, KeysView, ValuesView

from cfg.ir import intrinsics
from hoopl._reads import CONTAINERS
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.objects.items import class_of, gives, methods
from typeinfer.library.objects.text_shortcuts import shortcut_for
from typeinfer.types import BOOL, INT, STR, Container, Object, Tuple, Type

table = Table()

_TEXTS = str, bytes, bytearray
_SIZED = CONTAINERS | {*_TEXTS, ItemsView, KeysView, ValuesView}
_SIZED_NATIVELY = {*_TEXTS, list, tuple, deque, set, frozenset, dict, defaultdict, Counter}

_GIVE_TEXT = methods(
    """capitalize casefold center expandtabs format format_map join ljust lower lstrip removeprefix
    removesuffix replace rjust rstrip strip swapcase title translate upper zfill"""
)
_GIVE_LISTS, _GIVE_THREE = methods("split rsplit splitlines"), methods("partition rpartition")
_RESULTS: dict[object, Type] = {
    **dict.fromkeys(methods("count find index rfind rindex"), INT),
    **dict.fromkeys(methods("startswith endswith"), BOOL),
    **dict.fromkeys(methods(" ".join(name for name in dir(str) if name.startswith("is"))), BOOL),
    **dict.fromkeys(methods("decode hex"), STR),
    intrinsics.method("encode"): Object(bytes),
}


@table.resolves(*_GIVE_TEXT, *_GIVE_LISTS, *_GIVE_THREE, *_RESULTS, keywords=True)
def resolve_method(request: Request) -> Operation | None:
    """A method of a string or of bytes."""
    if (owner := class_of(request.types[0])) not in _TEXTS:
        return None
    text, shortcut = Object(owner), shortcut_for(request)
    if request.function in _GIVE_LISTS:
        return gives(request, Container(list, (text,)), shortcut=shortcut)
    if request.function in _GIVE_THREE:  # the middle one is the separator as it was given
        is_alike = len(request.types) == 2 and class_of(request.types[1]) is owner
        return gives(request, Tuple((text,) * 3), shortcut=shortcut) if is_alike else None
    return gives(request, _RESULTS.get(request.function, text), shortcut=shortcut)


@table.resolves(len, bool, operator.truth, operator.not_)
def resolve_size(request: Request) -> Operation | None:
    """The length or truth of a built-in container."""
    if len(request.types) != 1 or (owner := class_of(request.types[0])) not in _SIZED:
        return None
    shortcut = "length" if owner in _SIZED_NATIVELY else ""
    if owner in (array, memoryview) and request.function is len:
        shortcut = "buffer_length"
    return gives(request, INT if request.function is len else BOOL, shortcut=shortcut)


@table.resolves(intrinsics.is_in, intrinsics.is_not_in)
def resolve_membership(request: Request) -> Operation | None:
    """`x in container`."""
    return (
        gives(request, BOOL, shortcut="contains") if class_of(request.types[1]) in _SIZED else None
    )


@table.resolves(operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
def resolve_comparison(request: Request) -> Operation | None:
    """Two containers. An order of sequences is that of their items, which may be NumPy's bool."""
    classes = [class_of(kind) for kind in request.types]
    if request.function in (operator.eq, operator.ne):
        is_plain = _SIZED.issuperset(classes)
    else:
        is_plain = {set, frozenset, *_TEXTS}.issuperset(classes)
    return gives(request, BOOL, shortcut=shortcut_for(request)) if is_plain else None
