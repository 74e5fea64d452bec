"""Nodes that mean what their bases do, and tell lowering something more."""

from cfg import Branch, Enter
from hoopl._frozen import field, frozen
from typeinfer.ir.operation import applied

PARALLEL = "parallel"
"""The detail of the operation that advances a `prange` loop."""


def asks_for_threads(node: object) -> bool:
    """Whether a node advances a `prange` loop."""
    return (value := applied(node)) is not None and value.operation.detail is PARALLEL


class Unlikely(Branch):
    """A branch that is expected not to be taken. Loops that only it leads to are kept small."""

    __slots__ = ()


class Unpredictable(Branch):
    """A branch that goes either way as often, and is better computed than guessed."""

    __slots__ = ()


class Remainder(Enter):
    """The head of a loop that runs what a quicker copy leaves, and is not worth a second such."""

    __slots__ = ()


@frozen
class Bounded(Enter):
    """The head of a loop that needs no poll of its own, since its work is counted outside it."""

    iterations: int = field(default=0, kw_only=True)
    """How many the code around it must count. With none, an operation has counted them."""
    is_small: bool = field(default=False, kw_only=True)
    """Whether it is not worth unrolling or vectorising."""
    is_independent: bool = field(default=False, kw_only=True)
    """Whether no iteration loads or stores what another stores."""
