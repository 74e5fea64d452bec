"""Whether the strings among some arguments are labels, or modes that are worth a compile each."""

import math
from types import FunctionType

from cfg import CompileError
from hoopl import Fuel
from hooplc.compiling.program import Program
from hooplc.dispatch.options import Options
from typeinfer.ir.calls import Signature
from typeinfer.ir.operation import applied
from typeinfer.types import OBJECT, STR, Tuple, Type, leaves


def with_any_strings(types: tuple[Type, ...]) -> tuple[Type, ...]:
    """The types, with each particular string replaced by `str`."""
    return tuple(
        kind.with_items(with_any_strings(kind.items))
        if isinstance(kind, Tuple)
        else (STR if kind.family == STR else kind)
        for kind in types
    )


def are_modes(function: FunctionType, types: tuple[Type, ...], options: Options) -> bool:
    """Whether knowing the strings lets the function compile, or gives more of its values a type."""
    as_labels = _untyped_values(function, with_any_strings(types), options)
    return as_labels == math.inf or (
        as_labels > 0 and _untyped_values(function, types, options) < as_labels
    )


def _untyped_values(function: FunctionType, types: tuple[Type, ...], options: Options) -> float:
    try:
        root = Signature(function, types, declared=options.declared)
        graphs = Program(root, options, Fuel()).typed_graphs()
    except CompileError:
        return math.inf
    values = (applied(node) for each in graphs for node in each.graph.nodes())
    return sum(OBJECT in leaves([value.operation.result]) for value in values if value)
