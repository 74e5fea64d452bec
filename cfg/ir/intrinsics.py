"""Functions that give a meaning to syntax which Python has no function for.

The front end calls these from the graph, the interpreter runs them as they are, and type
inference specialises them like any other function.
"""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from types import CellType
from typing import Any


def call_with_keywords(function: Any, arguments: Sequence[Any], keywords: Sequence[str]) -> Any:
    """Call with `keywords` naming the last of the arguments."""
    split = len(arguments) - len(keywords)
    return function(*arguments[:split], **dict(zip(keywords, arguments[split:], strict=True)))


def make_tuple(*items: Any) -> tuple[Any, ...]:
    return items


def make_list(*items: Any) -> list[Any]:
    """A list display."""
    return list(items)


def make_dict() -> dict[Any, Any]:
    """An empty dict, to which a display or a comprehension then adds."""
    return {}


def make_set() -> set[Any]:
    """An empty set, to which a display or a comprehension then adds."""
    return set()


def check_signals() -> None:
    """A place in a loop where Ctrl-C can arrive, even if nothing else there can fail."""


def get_item(container: Any, *indices: Any) -> Any:
    return container[indices[0] if len(indices) == 1 else indices]


def set_item(container: Any, item: Any, *indices: Any) -> None:
    container[indices[0] if len(indices) == 1 else indices] = item


def is_in(item: Any, container: Any) -> bool:
    return item in container


def is_not_in(item: Any, container: Any) -> bool:
    return item not in container


def unpack(sequence: Any, count: int) -> tuple[Any, ...]:
    """The items for `a, b = sequence`, all read before any is assigned."""
    return _unpacker(count, None)(sequence)


def unpack_starred(sequence: Any, count: int, starred: int) -> tuple[Any, ...]:
    """The items for `a, *b = sequence`, with a list at the index `starred`."""
    return _unpacker(count, starred)(sequence)


@cache
def _unpacker(count: int, starred: int | None) -> Callable[[Any], tuple[Any, ...]]:
    """CPython does the unpacking, so the errors are those of the running version."""
    items = "".join(f"x{index}, " for index in range(count))
    targets = items.replace(f"x{starred},", f"*x{starred},")
    return defined(f"def _(sequence):\n ({targets}) = sequence\n return ({items})")


def defined(text: str) -> Callable[..., Any]:
    """The function `_` that the text defines."""
    namespace: dict[str, Any] = {"__name__": __name__}
    exec(text, namespace)
    function: Callable[..., Any] = namespace["_"]
    return function


def new_list(*items: Any) -> list[Any]:
    """A list display whose list may be kept, and changed."""
    return list(items)


def new_cell(*value: Any) -> CellType:
    """The cell of a variable that `nonlocal` assigns."""
    return CellType(*value)


def read_cell(cell: CellType, error: type[NameError], message: str) -> Any:
    """The value of such a variable, or the error if it has none."""
    with suppress(ValueError):
        return cell.cell_contents
    raise error(message)


def write_cell(cell: CellType, value: Any) -> None:
    """Assign such a variable."""
    cell.cell_contents = value


def as_object(value: Any) -> Any:
    """The value, of which no type is to be assumed."""
    return value


def keep_alive(_value: Any) -> None:
    """A use of a value that does nothing, but for putting off its finaliser."""


def extend_by(container: Any, name: str, items: tuple[Any, ...]) -> None:
    """One step of a container's `extend` or `update`, when that is given a generator expression."""
    step = getattr(container, name)
    if getattr(getattr(type(container), name, None), "__qualname__", "") not in _TAKE_ITEMS_IN_TURN:
        given = f"{type(container).__name__}.{name} is given a generator expression"
        raise TypeError(f"{given}, but was compiled for a built-in container; pass it a list")
    step(items)


_TAKE_ITEMS_IN_TURN = frozenset({
    "array.extend", "bytearray.extend", "deque.extend", "list.extend", "Counter.update",
    "OrderedDict.update", "dict.update", "set.update",
})  # fmt: skip


def sort_by_keys(items: list[Any], keys: list[Any], is_reversed: bool) -> None:
    """Sort a list by the keys that have been made for its items."""
    items.sort(key=partial(next, iter(keys)), reverse=is_reversed)


class Stream:
    """Stands for the length of what a loop cannot index. Comparing with it fetches an item."""

    def __init__(self, items: Any) -> None:
        self.iterator = iter(items)
        self.item: Any = None

    def __gt__(self, _counter: int) -> bool:
        self.item = next(self.iterator, self)
        return self.item is not self

    def __add__(self, _step: int) -> Stream:
        return self

    __sub__ = __add__


def _has_fixed_length(items: Any) -> bool:
    kind = type(items)
    if kind.__module__ == "numpy":
        return kind.__name__ in ("ndarray", "memmap")
    return kind in (range, str, bytes) or getattr(kind, "__iter__", None) is tuple.__iter__


def iteration_length(items: Any) -> int | Stream:
    """Where a `for` loop ends. Unlike `len`, its error speaks of iterating."""
    stream = Stream(items)
    return len(items) if _has_fixed_length(items) else stream


def opened(items: Any) -> Any:
    """`iter(items)`, for a generator to run over later. A sequence serves as it is."""
    return items if _has_fixed_length(items) or type(items) is list else iter(items)


def reversed_length(items: Any) -> int | Stream:
    """The `iteration_length` of a loop over `reversed(items)`."""
    return iteration_length(items) if _has_fixed_length(items) else reversed_stream(items)


def reversed_stream(items: Any) -> Stream:
    """The stream of `reversed(items)`."""
    return Stream(reversed(items))


def loop_item(items: Any, position: int, end: int | Stream) -> Any:
    """The item of a loop that has just passed its test."""
    return end.item if isinstance(end, Stream) else items[position]


def flat_of(owner: Any) -> Any:
    """`owner.flat`, where nothing keeps it: an array's iterator is then as good as a sequence."""
    return owner.flat


def index_space(arguments: tuple[Any, ...]) -> tuple[int, ...]:
    """The shape that `np.ndindex(*arguments)` runs over."""
    is_shape = len(arguments) == 1 and isinstance(arguments[0], tuple)
    shape = tuple(map(operator.index, arguments[0] if is_shape else arguments))
    if any(length < 0 for length in shape):
        raise ValueError("negative dimensions are not allowed")
    return shape


def next_index(index: tuple[int, ...], shape: tuple[int, ...]) -> tuple[int, ...]:
    """The index that follows in C order. The first follows the last."""
    for axis in reversed(range(len(index))):
        if index[axis] + 1 < shape[axis]:
            return *index[:axis], index[axis] + 1, *[0] * (len(index) - axis - 1)
    return (0,) * len(index)


def range_step(step: Any) -> int:
    if (checked := operator.index(step)) == 0:
        raise ValueError("range() arg 3 must not be zero")
    return checked


def in_range(counter: int, stop: int, step: int) -> bool:
    """The test of a range loop whose step has an unknown sign."""
    return counter < stop if step > 0 else counter > stop


def advance(counter: int, step: int) -> int:
    """A range loop's next counter. Past the last item it need only fail the loop's test."""
    return counter + step


def advance_in_parallel(counter: int, step: int) -> int:
    """`advance`, for a `prange` loop."""
    return counter + step


def spread(items: Any) -> tuple[Any, ...]:
    """`*items`, in a call or a tuple."""
    return (*items,)


def call_spread(function: Any, arguments: tuple[Any, ...], /, **keywords: Any) -> Any:
    """A call with stars. The keyword `**` brings some more, packed."""
    more = unpack_keywords(keywords.pop("**", ((),)))
    return function(*arguments, **keywords, **more)


def pack_keywords(mapping: Any) -> tuple[Any, ...]:
    """How a bound graph passes `**mapping`: a tuple of the names, and then the values."""
    keywords = {**mapping}
    return tuple(keywords), *keywords.values()


def unpack_keywords(packed: tuple[Any, ...]) -> dict[str, Any]:
    """The dict of packed keywords."""
    return dict(zip(packed[0], packed[1:], strict=True))


KEEPS_REAL_OPERANDS = math.copysign(1, (complex(0, -0.0) + 0).imag) < 0
"""Whether a real number stays real in arithmetic with a complex one, as it does from 3.14."""


def sum_compensates(total: type, item: type) -> bool:
    """Whether this Python's `sum` keeps track of the rounding error in adding such numbers."""
    is_number = issubclass(item, (int, float, complex)) and item.__module__ in ("builtins", "numpy")
    return total in (float, complex) and is_number and sum([item(1), -1e100], total(1e100)) == 1


def start_total(start: int) -> int:
    """What a `sum` or product starts from, which takes the type of the items."""
    return start


def rounding_error(error: complex, total: Any, item: Any) -> complex:
    """The error of a `sum` so far, once `item` has been added to `total`. Neumaier's method."""
    if not sum_compensates(type(total), type(item)):
        return error

    def lost(a: float, b: float) -> float:
        larger, smaller = (a, b) if abs(a) >= abs(b) else (b, a)
        return (larger - (a + b)) + smaller

    item = complex(item)
    return error + complex(lost(total.real, item.real), lost(total.imag, item.imag))


def finish_total(total: Any, error: complex) -> Any:
    """A `sum`, corrected by its rounding error."""

    def corrected(part: float, lost: float) -> float:
        return part + lost if lost and math.isfinite(lost) else part

    if type(total) is complex:
        return complex(corrected(total.real, error.real), corrected(total.imag, error.imag))
    return corrected(total, error.real) if type(total) is float else total


def empty_message(extreme: Callable[..., Any]) -> str:
    """What this version of Python says of `min` or `max` of nothing."""
    is_older = sys.version_info < (3, 12)
    fault = "arg is an empty sequence" if is_older else "iterable argument is empty"
    return f"{extreme.__name__}() {fault}"


def format_field(value: Any, conversion: str, specification: str) -> str:
    """One `{value!conversion:specification}` of an f-string."""
    if conversion:
        value = {"r": repr, "s": str, "a": ascii}[conversion](value)
    return format(value, specification)


def concatenate(*parts: str) -> str:
    return "".join(parts)


def update_dict(items: dict[Any, Any], more: Any) -> None:
    """`**more` in a dict."""
    items.update({**more})


def make_interpolation(value: Any, text: str, conversion: str | None, specification: str) -> Any:
    """One field of a t-string."""
    return _templates().Interpolation(value, text, conversion, specification)


def make_template(*parts: Any) -> Any:
    """A t-string."""
    return _templates().Template(*parts)


def _templates() -> Any:
    return __import__("string.templatelib").templatelib


INFALLIBLE = make_tuple, make_list, make_dict, make_set, concatenate, slice, list.append
"""What cannot raise, given the operands that the front end gives it."""


def inherited(instance: Any, use: tuple[type, str, bool], /, *arguments: Any, **named: Any) -> Any:
    """`super().name`, given the class that says it, the name, and whether it is then called."""
    after, name, is_called = use
    member = getattr(super(after, instance), name)
    return member(*arguments, **named) if is_called else member


class Member:
    """Reads an attribute of its first argument, or calls a method of it."""

    def __init__(self, name: str, is_method: bool) -> None:
        self.name, self.is_method, self.__name__ = name, is_method, f".{name}"

    def __call__(self, owner: Any, /, *arguments: Any, **keywords: Any) -> Any:
        member = getattr(owner, self.name)
        return member(*arguments, **keywords) if self.is_method else member

    def __reduce__(self) -> tuple[Callable[[str], Member], tuple[str]]:
        return (method if self.is_method else attribute), (self.name,)


@cache
def attribute(name: str) -> Member:
    return Member(name, is_method=False)


@cache
def method(name: str) -> Member:
    return Member(name, is_method=True)
