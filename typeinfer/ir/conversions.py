"""The nodes that give a variable another type on an edge into a join."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Self, cast

from cfg import Assign, FunctionGraph, Instruction, Span, Var
from hoopl import Graph, Middle
from hoopl._frozen import evolve, frozen
from typeinfer.ir.effects import ALLOCATES, PURE
from typeinfer.ir.operation import Apply, Operation, applied, with_operation
from typeinfer.machine.checks import OVERFLOW
from typeinfer.machine.conversions import narrow
from typeinfer.types import INT, OBJECT, Scalar, Type, leaves


def conversion(name: str, source: Type, target: Type, span: Span) -> Assign:
    """`name = to.target(name)`. It cannot fail: a join's type holds every value that arrives."""
    boxes = OBJECT in leaves([target])
    operation = Operation(
        f"to.{target}",
        (source,),
        target,
        target.python_class if type(target) is Scalar else target.coerce,
        _unchanged,
        removed=(OVERFLOW,) if INT in leaves([source]) and not boxes else (),
        effect=ALLOCATES if boxes else PURE,
    )
    return Assign(name, Apply(operation, (Var(name),)), span=span)


def _unchanged(_machine: object, datum: object) -> object:
    """An operation converts what its expansion gives to its result's type."""
    return datum


TAG = ".tag"
"""Ends the name of each variable that `split_tags` adds, and is the detail of its operations."""


KEEPS_ZERO = "keeps zero"
"""The detail of an operation that gives the tag 0 if each tag that it reads is 0."""


class Retagging:
    """The meaning of an operation that gives a tag from the tags of its operands."""

    def __init__(self, table: Mapping[tuple[int, ...], int]) -> None:
        self.table = table

    def __call__(self, *tags: int) -> int:
        return self.table[tags]

    def only_lowers(self, position: int) -> bool:
        """Whether it gives the least of one tag and of something that the others decide."""
        top = max(key[position] for key in self.table)
        return all(
            tag == min(key[position], self(*key[:position], top, *key[position + 1 :]))
            for key, tag in self.table.items()
        )


def tag_name(name: str) -> str:
    """The variable that holds the tag of another."""
    return f"${name}{TAG}"


def is_tag(name: str) -> bool:
    """Whether a variable is the tag of another. It is 0 if that holds the payload's own type."""
    return name[0] == "$" and name.endswith(TAG)


def payload(name: str, source: Type, target: Type, span: Span) -> Assign:
    """The conversion of a number whose tag is kept in another variable, so that nothing is lost."""
    node = conversion(name, source, target, span)
    return cast(Assign, with_operation(node, lambda old: evolve(old, expand=_bare, detail=TAG)))


def _bare(_machine: object, datum: object) -> object:
    return datum


def keeps_tag(node: Instruction) -> bool:
    """Whether `split_tags` added the node."""
    is_marked = (value := applied(node)) and value.operation.detail is TAG
    return bool(is_marked) or any(name.endswith(TAG) for name in node.writes())


def narrowing(name: str, source: Type, target: Type, span: Span) -> Assign:
    """`name = as.target(name)`, on the edge of a test that rules out the other members.

    It counts as making something new, so that no pass moves it away from that edge.
    """
    expand = partial(narrow, to=target)
    operation = Operation(f"as.{target}", (source,), target, _same, expand, effect=ALLOCATES)
    return Assign(name, Apply(operation, (Var(name),)), span=span)


def _same(value: object) -> object:
    return value


def is_conversion(node: Instruction) -> bool:
    """Whether `conversion` or `narrowing` made the node."""
    operation = value.operation if (value := applied(node)) else None
    return operation is not None and (operation.expand is _unchanged or operation.meaning is _same)


@frozen
class ConvertIfBound(Instruction, Middle):
    """The conversion of a variable that may be unbound, which no assignment can read.

    It changes how the value is held and not the value, so it counts as neither a read nor a write.
    """

    name: str
    type: Type
    source: Type | None = None

    def renamed(self, rename: Callable[[str], str]) -> Self:
        return evolve(self, name=rename(self.name))

    def __str__(self) -> str:
        return f"{self.name} = to.{self.type}({self.name}) if it is bound"


def without_conversions(function: FunctionGraph) -> FunctionGraph:
    """The graph as only the interpreter can run it: values keep their types across joins."""
    blocks = function.graph.blocks.values()
    kept = (
        [n for n in b if not is_conversion(n) and type(n) is not ConvertIfBound] for b in blocks
    )
    return function.with_graph(Graph.of_blocks(kept))
