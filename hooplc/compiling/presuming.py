"""Whether to presume the usual shapes, where those decide a result's type.

The cross product of two vectors is a vector, but in the plane it is a number. Native code can only
be quick if it knows which. So a program is tried with vectors. If it then has errors, or gives an
array where a number would do, or has no loop to speed up, the product is a union with `object`.
"""

import operator
from collections.abc import Callable, Sequence

from cfg import CompileError, FunctionGraph
from hoopl import loop_nest
from typeinfer.ir.operation import Operation, applied
from typeinfer.ir.python_calls import PythonCall
from typeinfer.types import Array


def pays(typed_graphs: Callable[[], Sequence[FunctionGraph]]) -> bool:
    """Whether the functions of a program that presumes are worth it."""
    try:
        functions = typed_graphs()
    except CompileError:
        return False
    values = (applied(node) for each in functions for node in each.graph.nodes())
    if any(value and _may_want_number(value.operation) for value in values):
        return False
    return any(loop_nest(each.graph, [each.entry]) for each in functions)


def _may_want_number(operation: Operation) -> bool:
    """Whether it tests an array, puts it in a container, or gives it to the interpreter."""
    if Array not in map(type, operation.operands) or type(operation.result) is Array:
        return False
    is_call = isinstance(operation.meaning, PythonCall) and operation.detail is None
    return is_call or bool(operation.stores) or operation.meaning in (bool, operator.not_)
