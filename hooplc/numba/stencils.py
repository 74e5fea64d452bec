"""`stencil`: a kernel with relative indices, written out as a jitted loop nest."""

import ast
import copy
import inspect
from collections.abc import Collection, Sequence
from functools import partial
from importlib import import_module
from textwrap import indent
from types import FunctionType
from typing import Any

import numpy as np

from hooplc._code import compile_with_source
from hooplc.dispatch.binding import parameters_of
from hooplc.dispatch.checking import checked_options
from hooplc.dispatch.options import SelfResolving
from hooplc.numba.decorators import njit, options_for
from hooplc.numba.sources import restore_source

Neighborhood = Sequence[tuple[int, int]]
"""The least and the greatest offset along each axis."""


def stencil(func_or_mode: Any = "constant", **options: Any) -> Any:
    """Make a function that applies a kernel at each item whose neighbours are all in the array."""
    if callable(func_or_mode):
        return _make_stencil(func_or_mode, **options)
    if func_or_mode != "constant":
        raise ValueError(f"the mode of a stencil must be 'constant', not {func_or_mode!r}")
    return partial(_make_stencil, **options)


def _make_stencil(
    kernel: FunctionType,
    *,
    neighborhood: Neighborhood | None = None,
    cval: Any = None,
    standard_indexing: Collection[str] = (),
) -> Any:
    restore_source(kernel)
    tree = copy.deepcopy(import_module("cfg.frontend.files").definition_of(kernel).syntax)
    body = [ast.Return(tree.body)] if isinstance(tree, ast.Lambda) else tree.body
    parameters = parameters_of(kernel)
    if unknown := set(standard_indexing).difference(parameters):
        raise ValueError(f"standard_indexing names {min(unknown)!r}, which is no parameter")
    relative = set(parameters).difference(standard_indexing)
    accesses = [
        node
        for node in ast.walk(ast.Module(body, []))
        if isinstance(node, ast.Subscript) and getattr(node.value, "id", None) in relative
    ]
    neighborhood = neighborhood or _neighborhood_of(accesses)
    for access in accesses:
        _centre(access)
    text = _text_of(parameters, body, neighborhood, fills_out=cval is not None)
    outer = {"_cval": 0 if cval is None else cval, "_np": np, "_result_class": _result_class}
    outer |= inspect.getclosurevars(kernel).nonlocals
    text = f"def _make({', '.join(outer)}):\n{indent(text, '    ')}\n    return _stencil"
    made: dict[str, Any] = {}
    exec(compile_with_source(text, "generated"), kernel.__globals__, made)
    function = made["_make"](**outer)
    function.__defaults__ = kernel.__defaults__
    jitted = njit(function)
    jitted.neighborhood = tuple(neighborhood)
    return jitted


def _offsets(access: ast.Subscript) -> list[Any]:
    return access.slice.elts if isinstance(access.slice, ast.Tuple) else [access.slice]


def _neighborhood_of(accesses: Sequence[ast.Subscript]) -> Neighborhood:
    try:
        axes = list(zip(*(map(ast.literal_eval, _offsets(x)) for x in accesses), strict=True))
    except ValueError:
        axes = []
    if not axes:
        raise ValueError("a stencil needs a `neighborhood`, or a constant index for each axis")
    return [(min(0, *offsets), max(0, *offsets)) for offsets in axes]


def _centre(access: ast.Subscript) -> None:
    """Add the position of the current item to each offset."""

    def moved(axis: int, offset: Any) -> Any:
        if isinstance(offset, ast.Slice):
            bounds = (each and moved(axis, each) for each in (offset.lower, offset.upper))
            return ast.Slice(next(bounds), next(bounds), offset.step)
        return ast.BinOp(ast.Name(f"_i{axis}"), ast.Add(), offset)

    access.slice = ast.Tuple([moved(*pair) for pair in enumerate(_offsets(access))])


def _text_of(
    parameters: Sequence[str], body: list[ast.stmt], neighborhood: Neighborhood, *, fills_out: bool
) -> str:
    first, given, ndim = parameters[0], ", ".join(parameters), len(neighborhood)
    centre = ", ".join(f"_i{axis}" for axis in range(ndim))
    nest = [
        f"for _i{axis} in range({-min(low, 0)}, {first}.shape[{axis}] - {max(high, 0)}):"
        for axis, (low, high) in enumerate(neighborhood)
    ]
    nest.append(f"out[{centre}] = _kernel({centre}, {given})")
    lines = [
        ast.unparse(ast.fix_missing_locations(_defined(f"_kernel({centre}, {given})", body))),
        f"def _stencil({given}, *, out=None):",
        f"    if {first}.ndim != {ndim}:",
        f"        raise ValueError('the stencil takes arrays of {ndim} dimensions')",
        "    if out is None:",
        f"        _item = _result_class(_kernel, {'0, ' * ndim}{given})",
        f"        out = _np.full({first}.shape, _cval, _item)",
        *["    else:", "        out[...] = _cval"] * fills_out,
        *("    " * depth + line for depth, line in enumerate(nest, 1)),
        "    return out",
    ]
    return "\n".join(lines)


def _defined(header: str, body: list[ast.stmt]) -> ast.AST:
    definition: Any = ast.parse(f"def {header}: ...").body[0]
    definition.body = body
    return definition  # type: ignore[no-any-return]


class _ResultClass(SelfResolving):
    """NumPy's class for what a call would give. The call is not made."""

    __name__ = "result_class"

    def __call__(self, kernel: FunctionType, *arguments: Any) -> type:
        from hooplc.compiling.arguments import actual_types
        from hooplc.exporting.kernels import only_typed

        types = actual_types(kernel, arguments)
        return self._of(only_typed(kernel, types, checked_options(**options_for())).result_type)

    def _resolve(self, request: Any) -> Any:
        return request.known(self._of(request.part(request.constant(0), *request.facts[1:]).result))

    def _of(self, result: Any) -> type:
        from typeinfer.ir.table import Unsupported
        from typeinfer.types import Scalar, untagged

        if not isinstance(number := untagged(result), Scalar):
            raise Unsupported(f"a stencil's kernel must return a number, not {result}")
        return number.dtype.type  # type: ignore[no-any-return]


_result_class = _ResultClass()
