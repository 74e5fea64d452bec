"""The loops that apply a scalar function over arrays. They are Python, compiled like any other."""

import linecache
from collections.abc import Iterator, Sequence
from itertools import product
from types import FunctionType
from typing import Any, Literal, NamedTuple
from zlib import crc32

import numpy as np

from hooplc.dispatch.binding import parameters_of
from hooplc.dispatch.function import JitFunction

_MOST_DEPTH = 8
"""Of the loops that are compiled. Python runs those around them."""

Order = Literal["C", "F"]
Axes = tuple[int, ...] | None
"""The loops whose indices an argument takes, or None if it is no array."""


class Plan(NamedTuple):
    """All that the text of a loop nest depends on."""

    depth: int
    inputs: tuple[Axes, ...]
    outputs: int | None
    """How many arrays a tuple is unpacked into, or None if the result is a number."""


def order_of(arrays: Sequence[Any]) -> Order:
    """The order in which to visit items: Fortran's only if every array is laid out so."""
    is_fortran = all(each.flags.f_contiguous for each in arrays)
    return "F" if is_fortran and not all(each.flags.c_contiguous for each in arrays) else "C"


def planned(
    inputs: Sequence[Any], outputs: Sequence[Any], order: Order, *, is_tuple: bool
) -> Iterator[tuple[Plan, list[Any]]]:
    """The loops to run, each with its arguments, so as to visit the items in this order.

    NumPy merges axes where the strides allow, so that inner loops are long.
    """
    arrays = [each for each in inputs if isinstance(each, np.ndarray)]
    access: Any = [["writeonly"]] * len(outputs) + [["readonly"]] * len(arrays)
    views: Any = np.nditer([*outputs, *arrays], op_flags=access, order=order).itviews
    for outer in product(*map(range, views[0].shape[:-_MOST_DEPTH])):
        parts = (view[(*outer, ...)] for view in views)
        written = [np.atleast_1d(next(parts)) for _ in outputs]
        read = [_narrowed(next(parts)) if isinstance(x, np.ndarray) else (None, x) for x in inputs]
        axes = tuple(axes for axes, _ in read)
        plan = Plan(written[0].ndim, axes, len(outputs) if is_tuple else None)
        yield plan, [*written, *(value for _, value in read)]


def _narrowed(view: Any) -> tuple[Axes, Any]:
    """An input without the axes that it is broadcast along, so that its load leaves those loops."""
    axes = tuple(axis for axis, stride in enumerate(view.strides) if stride)
    return axes or None, view[tuple(slice(None) if stride else 0 for stride in view.strides)]


def loop_for(plan: Plan, function: JitFunction) -> FunctionType:
    """A Python function that runs this loop nest, and calls `function` for each item."""
    keywords = parameters_of(function.py_func)[function.py_func.__code__.co_argcount :]
    text = _text_of(plan, keywords)
    filename = f"<vectorize {crc32(text.encode()):08x}>"
    linecache.cache[filename] = len(text), None, text.splitlines(keepends=True), filename
    namespace: dict[str, Any] = {"function": function}
    exec(compile(text, filename, "exec"), namespace)
    loop: FunctionType = namespace["vectorized"]
    return loop


def _text_of(plan: Plan, keywords: Sequence[str]) -> str:
    def item(name: str, axes: Axes) -> str:
        return name if axes is None else f"{name}[{', '.join(f'i{axis}' for axis in axes)}]"

    outputs = [f"out{number}" for number in range(plan.outputs or 1)]
    inputs = {f"x{number}": axes for number, axes in enumerate(plan.inputs)}
    targets = ", ".join(item(name, tuple(range(plan.depth))) for name in outputs)
    passed = [item(*pair) for pair in inputs.items()]
    split = len(passed) - len(keywords)
    passed[split:] = map("{}={}".format, keywords, passed[split:])
    call = f"function({', '.join(passed)})"
    lines = [
        f"def vectorized({', '.join([*outputs, *inputs])}):",
        *(f"for i{axis} in range(out0.shape[{axis}]):" for axis in range(plan.depth)),
        f"{targets}, = {call}" if plan.outputs else f"{targets} = {call}",
    ]
    return "".join(f"{'    ' * depth}{line}\n" for depth, line in enumerate(lines))
