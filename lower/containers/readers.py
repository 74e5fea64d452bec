"""The calls of the interpreter that can be given a copy of an unboxed container.

Each reads the whole of an operand, so a copy costs no more than the call does. None changes that
operand or keeps it.
"""

import heapq
import math
import numbers
import sys
from collections import Counter, deque
from typing import NamedTuple

from cfg import Var
from cfg.ir import intrinsics
from cfg.ir.intrinsics import method
from cfg.ir.nodes import is_temporary
from lower.containers.cells import is_view
from lower.containers.sites import Site
from lower.containers.values import CLASSES, MAPPINGS, SEQUENCES, Boxing
from lower.ssa.ir import Function, Instruction
from typeinfer.ir.operation import applied
from typeinfer.ir.python_calls import PythonCall
from typeinfer.legality import legal
from typeinfer.machine.primitives import Primitive
from typeinfer.types import Array, Object, Scalar, Static, Type

_PRINTING = print, str, repr, intrinsics.format_field
_ITERATING = (
    list, tuple, deque, set, frozenset, dict, Counter, bytes, bytearray, sorted, sum, min, max,
    intrinsics.spread, intrinsics.unpack_starred, math.fsum, math.prod, method("most_common"),
)  # fmt: skip
_ITERATING_SECOND = (
    heapq.nlargest,
    heapq.nsmallest,
    intrinsics.sort_by_keys,
    *map(method, ["join", "extend", "update"]),
)
_INDEXING = intrinsics.get_item, intrinsics.set_item
_LAZY = enumerate, filter, map, reversed, zip
NEW_ARRAY = "numpy.array"
_RECEIVERS = *CLASSES, str, bytes, bytearray
_NUMPY = """amax amin argmax argmin argsort array asarray bincount concatenate cumsum diff hstack
    max mean median min percentile prod sort stack std sum unique var vstack"""


class Copy(NamedTuple):
    """How an operand is copied."""

    boxing: Boxing
    is_deep: bool
    """If not, the call may keep the items, so the containers among them must be real."""


def called(call: PythonCall) -> object:
    """The function of a call, as forms name it. A `sum` has been given the zero to start from."""
    if is_numpys(call.function, "array asarray"):
        return NEW_ARRAY
    return sum if getattr(call.function, "func", None) is sum else call.function


def copy_for(
    call: PythonCall, position: int, inside: set[type], *, is_drained: bool = False
) -> Copy | None:
    """How the call can take a copy of a container or a view, which has these classes in it."""
    function, kind = called(call), call.types[position]
    if position >= len(call.types) - len(call.keywords) or not isinstance(kind, Object):
        return None
    if _is_among(function, _PRINTING):
        return Copy("copy", is_deep=True) if legal(not is_view(kind)) else None
    if is_numpys(call.function, _NUMPY):
        is_deep = legal(inside <= {*SEQUENCES}) and legal(all(map(_is_numeric, call.types[1:])))
        return Copy("copy", is_deep) if not position and kind.python_class in SEQUENCES else None
    if isinstance(call.types[0], Array) and _is_among(function, _INDEXING):
        return Copy("copy", is_deep=True)
    if not legal(_exhausts(call, position) or is_drained):
        return None
    # A list of a set's items keeps the order that a loop over it has, but can be reversed.
    is_listed = kind.python_class not in MAPPINGS and function is not reversed
    return Copy("items" if is_listed or is_view(kind) else "copy", is_deep=False)


def _exhausts(call: PythonCall, position: int) -> bool:
    """Whether the call takes all the items of an operand, and does nothing else with it."""
    function, positional = called(call), len(call.types) - len(call.keywords)
    if position == 0:
        is_alone = positional == 1 or _is_among(
            function, (method("most_common"), intrinsics.unpack_starred)
        )
        return legal(is_alone) and _is_among(function, _ITERATING)
    receiver = getattr(call.types[0].family, "python_class", None)
    is_built_in = type(function) is not intrinsics.Member or receiver in _RECEIVERS
    return position == 1 and legal(is_built_in) and _is_among(function, _ITERATING_SECOND)


def _is_numeric(option: Type) -> bool:
    """Whether an option of NumPy's cannot ask for an array of objects."""
    value = option.value if isinstance(option, Static) else None
    is_number = isinstance(value, type) and issubclass(value, numbers.Number)
    return isinstance(option, Scalar) or is_number


def drained_iterators(function: Function) -> list[PythonCall]:
    """The calls such as the `zip` of `list(zip(a, b))`, which read as eagerly as their users."""
    instructions = [each for block in function.blocks for each in block.instructions]
    calls = [each for each in instructions if each.primitive is Primitive.CALL]
    drained: list[PythonCall] = []
    wanted: set[Var] = set()  # what the calls that come next will drain
    for each in reversed(calls):
        if type(site := each.detail) is not Site:
            wanted = set()
        elif not _is_lazy(each):
            is_direct = (value := applied(site.node)) and value.operation.meaning is site.call
            pairs = enumerate(site.node.operands if is_direct else ())
            wanted = {x for at, x in pairs if type(x) is Var and _exhausts(site.call, at)}
        elif legal(_gives_temporary(site, wanted)):
            drained.append(site.call)
            wanted |= {x for x in site.node.operands if type(x) is Var}
    return drained


def _gives_temporary(site: Site, among: set[Var]) -> bool:
    return any(is_temporary(name) and Var(name) in among for name in site.node.writes())


def _is_lazy(call: Instruction) -> bool:
    return type(call.detail) is Site and _is_among(call.detail.call.function, _LAZY)


def _is_among(function: object, functions: tuple[object, ...]) -> bool:
    return any(function is each for each in functions)


def is_numpys(function: object, names: str) -> bool:
    """Whether it is NumPy's function of one of these names."""
    name = getattr(function, "__name__", "")
    return name in names.split() and getattr(sys.modules.get("numpy"), name, None) is function
