"""Names that live outside a function's own variables, and the functions that share them.

A `Var` can change only where the graph writes it. Any call may change a global, a name in a
class body, or a cell that a nested function shares, so these are loaded and stored like memory.
"""

import ast
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

from cfg.ir.function import FunctionGraph
from cfg.ir.values import Operand, Record, Value
from hoopl import C, Graph
from hoopl._tuples import NamedTuple

Home: TypeAlias = Literal["local", "cell", "global", "class"]

NAMESPACE = "__classdict__"
"""The cell that holds the namespace of a class body."""


class Place(NamedTuple):
    """Where a name lives. A load that misses in a class goes on to the globals, then built-ins."""

    name: str
    home: Home
    class_first: bool = False
    """Whether a load looks in the class's namespace before it looks at home."""

    def __str__(self) -> str:
        return f"{self.home} {self.name}"


class _OnPlace(Record):
    """An operation that has a place and no operand."""

    __match_args__ = ("place",)

    def __init__(self, place: Place) -> None:
        self.place = place


class Load(_OnPlace):
    """The value of a global, of a cell, or of a name in a class body."""

    def __str__(self) -> str:
        return str(self.place)


class Store(Record):
    """Bind a global, a cell, or a name in a class body. It gives None."""

    __match_args__ = ("place", "item")

    def __init__(self, place: Place, item: Operand) -> None:
        self.place, self.item = place, item

    @property
    def may_raise(self) -> bool:
        return self.place.home == "class"  # whose namespace may be any mapping

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self.item,)

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return type(self)(self.place, operands[0])

    def __str__(self) -> str:
        return f"{self.place} = {self.item}"


class Delete(_OnPlace):
    """Unbind a global, a cell, or a name in a class body. It raises if there is no value."""

    def __str__(self) -> str:
        return f"del {self.place}"


class NewCell(_OnPlace):
    """Put an empty cell in this place, and give it. Earlier closures keep the old one."""

    may_raise = False

    def __str__(self) -> str:
        return f"new {self.place}"


class Definition:
    """What the source says of one function, class body or module."""

    def __init__(
        self,
        syntax: Any,
        name: str,
        qualname: str,
        *,
        signature: ast.arguments,
        closure: Mapping[str, str],
        cells: frozenset[str],
        nonlocals: frozenset[str],
        outer: "Definition | None",
        inner: "Callable[[], Sequence[Definition]]",
        is_generator: bool,
        is_async: bool,
        translate: Callable[[], "SourceGraph"],
    ) -> None:
        self.syntax, self.name, self.qualname = syntax, name, qualname
        self.signature = signature
        """The parameters, as the source declares them."""
        self.closure = closure
        """Each cell that comes from outside, and what the function around this one calls it."""
        self.cells = cells
        """Its own variables that nested functions share."""
        self.nonlocals = nonlocals
        """Those of its cells that a nested function may assign."""
        self.outer = outer
        """The definition around this one, as far as the source is known."""
        self.is_generator, self.is_async = is_generator, is_async
        self._inner, self._translate = inner, translate

    @property
    def inner(self) -> "Sequence[Definition]":
        """The definitions directly inside this one, also those that control never reaches."""
        return self._inner()

    @cached_property
    def graph(self) -> "SourceGraph":
        """Its graph, which is built when it is first asked for."""
        return self._translate()

    def __repr__(self) -> str:
        return f"<definition of {self.qualname}>"


class SourceGraph(FunctionGraph):
    """A graph as the front end made it, with no name bound to a value."""

    definition: Definition

    def with_graph(self, graph: Graph[C, C]) -> "SourceGraph":
        changed = self._replace(graph=graph)
        changed.definition = self.definition
        return changed


class MakeFunction(Value):
    """A new function over the present cells. `defaults` has a value for some of its parameters."""

    __slots__ = ("defaults", "definition")

    def __init__(self, definition: Definition, defaults: Mapping[str, Operand]) -> None:
        self.definition, self.defaults = definition, defaults

    removable = True

    @property
    def operands(self) -> tuple[Operand, ...]:
        return tuple(self.defaults.values())

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return type(self)(self.definition, dict(zip(self.defaults, operands, strict=True)))

    def __str__(self) -> str:
        defaults = ", ".join(f"{name}={value}" for name, value in self.defaults.items())
        cells = ", ".join(self.definition.closure.values())
        return f"function {self.definition.name}({defaults})[{cells}]"
