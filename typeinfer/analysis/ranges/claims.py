"""What each range fact says of a state: the one meaning that proofs assume and real runs test."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from cfg.ir.values import Operand, Var
from typeinfer.analysis.ranges.bounds import Range, Symbol
from typeinfer.analysis.ranges.lattice import Comparison, Copy, Known, NotNegative, Shape


class State(Protocol):
    """The variables at some point, as exact numbers or as a solver's terms."""

    def number(self, name: str) -> Any:
        """The real number in a variable, with a bool as 0 or 1."""

    def length(self, name: str, axis: int) -> Any:
        """The length along an axis of the array in a variable."""

    def lengths(self, name: str) -> Sequence[Any]:
        """The shape of the array in a variable. Nothing else has any."""

    def items(self, name: str) -> Sequence[Any]:
        """The integers of the tuple in a variable."""


def claims(name: str, fact: Known, state: State) -> Iterator[Any]:
    """Conditions that all hold if a variable's fact is true of a state."""

    def value_of(operand: Operand) -> Any:
        return state.number(operand.name) if isinstance(operand, Var) else int(operand.value)

    def bound(symbol: Symbol, offset: int) -> Any:
        other, axis = symbol
        return (state.number(other) if axis is None else state.length(other, axis)) + offset

    match fact:
        case Range(low, high, floors, ceilings):
            value = state.number(name)
            yield from (value >= low, value <= high)
            yield from (value >= bound(*floor) for floor in floors.items())
            yield from (value <= bound(*ceiling) for ceiling in ceilings.items())
        case Comparison(relation, operands):
            yield (state.number(name) != 0) == relation.functions[0](*map(value_of, operands))
        case Shape(array):
            yield from (n == state.length(array, axis) for axis, n in enumerate(state.items(name)))
        case Copy(original):
            lengths = enumerate(state.lengths(name))
            yield from (n == state.length(original, axis) for axis, n in lengths)
        case NotNegative():
            yield (state.number(name) < 0) ^ True
