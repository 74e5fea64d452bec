"""The loop nests that apply a ufunc's kernel over arrays, written out as Python."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, product
from types import FunctionType
from typing import Any, Literal, NamedTuple

import numpy as np

from hoopl._prange import prange
from hooplc._code import compile_with_source
from hooplc.dispatch.binding import parameters_of
from hooplc.dispatch.function import JitFunction

_MOST_DEPTH = 8
"""Of the loops that are compiled. Python runs those around them."""

Order = Literal["C", "F"]
Axes = tuple[int, ...] | None
"""The loops whose indices an argument takes, or None if it is no array."""
Kernel = Callable[..., Any]


class Plan(NamedTuple):
    """All that the text of a loop nest depends on."""

    depth: int
    inputs: tuple[Axes, ...]
    outputs: int = 0
    """How many arrays take the kernel's result. A gufunc's kernel stores its own."""
    is_tuple: bool = False
    is_masked: bool = False
    """Whether the last input says which items to compute."""


def order_of(arrays: Sequence[Any]) -> Order:
    """The order in which to visit items: Fortran's only if every array is laid out so."""
    is_fortran = all(each.flags.f_contiguous for each in arrays)
    return "F" if is_fortran and not all(each.flags.c_contiguous for each in arrays) else "C"


def over_items(
    inputs: Sequence[Any], outputs: Sequence[Any], order: Order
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
        plan = Plan(written[0].ndim, tuple(axes for axes, _ in read), len(outputs))
        yield plan, [*written, *(value for _, value in read)]


def _narrowed(view: Any) -> tuple[Axes, Any]:
    """An input without the axes that it is broadcast along, so that its load leaves those loops."""
    axes = tuple(axis for axis, stride in enumerate(view.strides) if stride)
    return axes or None, view[tuple(slice(None) if stride else 0 for stride in view.strides)]


def over_cores(operands: Sequence[Any], shape: tuple[int, ...]) -> tuple[Plan, list[Any]]:
    """The loop over a shape that all the arrays start with, and its arguments."""
    axes = [axis for axis, length in enumerate(shape) if length != 1]
    if all(
        each.strides[outer] == each.strides[inner] * shape[inner]
        for outer, inner in pairwise(axes)
        for each in operands
    ):
        operands = [each.reshape(math.prod(shape), *each.shape[len(shape) :]) for each in operands]
        shape = (math.prod(shape),)
    return Plan(len(shape), (tuple(range(len(shape))),) * len(operands)), list(operands)


def loop_for(plan: Plan, kernel: JitFunction, *, is_parallel: bool) -> FunctionType:
    """A Python function that runs this loop nest, and calls the kernel in it."""
    keywords = parameters_of(kernel.py_func)[kernel.py_func.__code__.co_argcount :]
    text = _text_of(plan, keywords, is_parallel)
    namespace: dict[str, Any] = {"function": kernel, "prange": prange}
    exec(compile_with_source(text, "vectorize"), namespace)
    loop: FunctionType = namespace["vectorized"]
    return loop


def _text_of(plan: Plan, keywords: Sequence[str], is_parallel: bool) -> str:
    def item(name: str, axes: Axes) -> str:
        return name if axes is None else f"{name}[{', '.join(f'i{axis}' for axis in axes)}]"

    outputs = [f"out{number}" for number in range(plan.outputs)]
    inputs = {f"x{number}": axes for number, axes in enumerate(plan.inputs)}
    parameters = [*outputs, *inputs]
    targets = ", ".join(item(name, tuple(range(plan.depth))) for name in outputs)
    passed = [item(*pair) for pair in inputs.items()]
    tests = [f"if {passed.pop()}:"] if plan.is_masked else []
    split = len(passed) - len(keywords)
    passed[split:] = map("{}={}".format, keywords, passed[split:])
    call = f"function({', '.join(passed)})"
    ranges = ["prange" if is_parallel else "range", *["range"] * (plan.depth - 1)]
    lines = [
        f"def vectorized({', '.join(parameters)}):",
        *(f"for i{at} in {each}({parameters[0]}.shape[{at}]):" for at, each in enumerate(ranges)),
        *tests,
        f"{targets}{',' * plan.is_tuple} = {call}" if outputs else call,
    ]
    nest = "".join(f"{'    ' * depth}{line}\n" for depth, line in enumerate(lines))
    return f"{nest}    return {(outputs or parameters[::-1])[0]}\n"  # for a test of `bisect`
