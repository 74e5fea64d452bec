"""Fields of records as attributes, and the casts of items that go into typed containers."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from cfg import Assign, Call, Const, FunctionGraph, Var
from cfg.frontend.builder import call_to
from cfg.ir.intrinsics import attribute, get_item, method, set_item
from cfg.ir.values import Attribute, SetItem
from hoopl import Graph
from hooplc.dispatch.options import SelfResolving
from hooplc.numba.language.vocabulary import Dict, List
from hooplc.signatures.casts import cast_to
from hooplc.signatures.types import Scalar
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request
from typeinfer.library.python.forwarding import forwarded, resolved
from typeinfer.types.structures import Records

_MAKERS = (List.empty_list, 0, "item_type"), (Dict.empty, 1, "value_type")
"""Each with the position and the name of the argument that is the type of its items."""


class _Field(SelfResolving):
    """Reads an attribute, or assigns it if given a value. That of a record is its field."""

    def __init__(self, name: str) -> None:
        self._name, self.__name__ = name, f".{name}"

    def __call__(self, owner: Any, *assigned: Any) -> Any:
        if isinstance(owner, np.ndarray | np.void) and self._name in (owner.dtype.names or ()):
            return set_item(owner, assigned[1], self._name) if assigned else owner[self._name]
        return setattr(owner, *assigned) if assigned else getattr(owner, self._name)

    def _resolve(self, request: Request) -> Operation:
        (owner, *assigned), name = request.types, Const(self._name)
        if not (isinstance(owner, Records) and self._name in owner.dtype.names):
            function = setattr if assigned else attribute(self._name)
            return resolved(Request(request.context, function, request.facts))
        if assigned:
            return forwarded(request, set_item, [0, 2, name])
        return forwarded(request, get_item, [0, name])


_field = cache(_Field)


class _MaybeField(Attribute):
    """An attribute that no array has of its own."""

    __slots__ = ()

    @property
    def function(self) -> Callable[..., Any]:
        return _field(self.name)


def with_members(function: FunctionGraph) -> FunctionGraph:
    """The source graph, with both."""
    item_types = _item_types(function)

    def rewritten(node: Any) -> Iterator[Any]:
        value: Any = getattr(node, "value", None)
        match value:
            case Attribute(owner, name) if not hasattr(np.ndarray, name):
                value = _MaybeField(owner, name)
            case Call(Const(store), (_, Const(str(name)), _) as given) if store is setattr:
                value = call_to(_field(name), *given)
        if (stored := _stored_in(value)) and (kind := item_types.get(stored[0])):
            yield Assign("%item", call_to(cast_to(kind), value.operands[stored[1]]), span=node.span)
            operands = list(value.operands)
            operands[stored[1]] = Var("%item")
            value = value.with_operands(operands)
        yield node if value is getattr(node, "value", None) else node.with_value(value)

    blocks = function.graph.blocks.values()
    return function.with_graph(
        Graph.of_blocks([new for node in block for new in rewritten(node)] for block in blocks)
    )


def _item_types(function: FunctionGraph) -> dict[object, Scalar]:
    """For each variable that only ever names one new typed container of numbers, their type."""
    nodes = function.graph.nodes()
    writers = Counter([*function.parameters, *(name for node in nodes for name in node.writes())])
    found: dict[object, Any] = {}
    for node in nodes:
        match node:
            case Assign(name, Call(Const(make), operands, keywords)) if writers[name] == 1:
                for maker, at, keyword in _MAKERS:
                    at = keywords.index(keyword) - len(keywords) if keyword in keywords else at
                    if make is maker and at < len(operands):
                        found[Var(name)] = getattr(operands[at], "value", None)
            case Assign(name, Var() as source) if writers[name] == 1:
                found[Var(name)] = found.get(source)
    return {container: kind for container, kind in found.items() if isinstance(kind, Scalar)}


def _stored_in(value: object) -> tuple[Var, int] | None:
    """The container that a value stores one item in, and which of its operands that is."""
    match value:
        case SetItem(Var() as container):
            return container, 1
        case Call(Const(member), (Var() as container, _, *_), ()):
            if member is method("append") or member is method("insert"):
                return container, -1
    return None
