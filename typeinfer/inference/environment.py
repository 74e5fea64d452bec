"""A fact for every variable: what the forward pass knows at one point."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from cfg.ir.nodes import Assign, is_temporary
from cfg.ir.values import Operand, Var
from hoopl import Label, Lattice
from hoopl._tuples import NamedTuple
from hoopl.lattices import Map, MapOf
from typeinfer.types.facts import UNBOUND, Fact, fact_of_constant


class Environment(NamedTuple):
    """A fact for each variable. One that is not listed is unbound."""

    variables: Map[str, Fact]
    temporaries: Map[str, Fact]
    """Apart, so that all can be forgotten at once. Dead ones would keep loops from settling."""

    def get(self, name: str) -> Fact:
        """The fact of a variable."""
        return (self.temporaries if is_temporary(name) else self.variables).get(name, UNBOUND)

    def of(self, operand: Operand) -> Fact:
        """The fact of a variable or a constant."""
        return self.get(operand.name) if isinstance(operand, Var) else fact_of_constant(operand)

    def set(self, name: str, fact: Fact) -> "Environment":
        """This environment after a write."""
        if is_temporary(name):
            return Environment(self.variables, self.temporaries.set(name, fact))
        return Environment(self.variables.set(name, fact), self.temporaries)

    def items(self) -> Iterator[tuple[str, Fact]]:
        """Each variable that may be bound, with its fact."""
        yield from self.variables.items()
        yield from self.temporaries.items()

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{name}: {fact}" for name, fact in self.items()) + "}"


Evaluate: TypeAlias = Callable[[Assign, Environment], Fact]
"""What a generic assignment would write, once it was specialised and folded."""


class Edge(NamedTuple):
    """The facts along one edge of a solved graph."""

    target: Label
    before: Environment
    """Those before the last node, which may narrow them."""
    leaving: Environment
    arriving: Environment


class Environments(Lattice[Environment]):
    """The lattice of environments, ordered variable by variable."""

    def __init__(self, types: Lattice[Fact]) -> None:
        self._maps = MapOf(types, missing=UNBOUND)
        self.bottom: Environment = Environment(self._maps.bottom, self._maps.bottom)
        self.nothing_bound = Environment(self._maps.of(), self._maps.of())

    def join(self, old: Environment, new: Environment) -> Environment:
        variables, temporaries = map(self._maps.join, old, new)
        if variables is old.variables and temporaries is old.temporaries:
            return old
        return Environment(variables, temporaries)

    def without_temporaries(self, facts: Environment) -> Environment:
        """The environment between two statements."""
        return Environment(facts.variables, self.nothing_bound.temporaries)
