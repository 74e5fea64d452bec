"""The arguments whose items a function expects may be None.

A container from Python gets its type from a few of its items, and a missing value need not be
among those. But a function that asks whether an item is None has said that one may be.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from cfg import Assign, BinOp, Call, Const, FunctionGraph, Var
from cfg.ir import intrinsics
from cfg.ir.values import Subscript, Value
from typeinfer.types import Container, Tuple, Type, optional

_TESTS = "is", "is not", "==", "!="
_PASS_ITEMS_ON = intrinsics.unpack, *map(intrinsics.method, ["items", "values"])


def with_gaps(function: FunctionGraph, types: Sequence[Type]) -> list[Type]:
    """The types of the arguments, with None among the items of those that are tested for it."""
    sources: dict[str, list[tuple[str, bool]]] = defaultdict(list)
    tested: list[tuple[str, bool]] = []
    for node in function.graph.nodes():
        if type(node) is Assign:
            sources[node.target] += _sources(node.value)
            if _tests_for_none(node.value):
                tested += ((name, False) for name in node.reads())
    for name, is_item in tested:  # the list grows as sources are found
        found = ((source, is_item or is_read) for source, is_read in sources[name])
        tested += [each for each in found if each not in tested]
    return [
        _optional_items(kind) if _is_sampled(kind) and (name, True) in tested else kind
        for name, kind in zip(function.parameters, types, strict=True)
    ]


def _is_sampled(kind: Type) -> bool:
    return isinstance(kind, Container) and kind.key is not None


def _tests_for_none(value: Value) -> bool:
    return isinstance(value, BinOp) and value.op in _TESTS and Const(None) in value.operands


def _sources(value: Value) -> Iterator[tuple[str, bool]]:
    """The variable that a value comes from, if any, and whether it is an item of that."""
    match value:
        case Var(name):
            yield name, False
        case Subscript(Var(name)):
            yield name, True
        case Call(Const(function), (Var(name), *_)) if any(function is f for f in _PASS_ITEMS_ON):
            yield name, False


def _optional_items(kind: Type) -> Type:
    """The innermost items of a sequence, or values of a mapping, may be None."""
    if isinstance(kind, Container):
        return Container(kind.python_class, (*kind.items[:-1], _optional_items(kind.items[-1])))
    if isinstance(kind, Tuple):
        return kind.with_items(map(_optional_items, kind.items))
    return optional(kind)
