"""What an operation tells the fusion pass."""

from collections.abc import Collection
from typing import cast

from hoopl._frozen import evolve
from typeinfer.ir.operation import Expansion, Operation, applied
from typeinfer.machine import Datum, Machine


class Fusible:
    """An expansion that reads some operands item by item, so that they need not be in memory."""

    def __init__(
        self,
        expand: Expansion,
        streamed: Collection[int],
        ndim: int,
        deferred: Expansion | None = None,
        *,
        selects: bool = False,
        folds: bool = False,
    ) -> None:
        self._expand = expand
        self.streamed = streamed
        """The positions of those operands."""
        self.ndim = ndim
        """How many axes its loop runs over."""
        self.deferred = deferred
        """An expansion that makes the same checks, but leaves the items to whoever reads them."""
        self.selects = selects
        """Whether its items have no places until they are gathered, as those of `a[mask]`."""
        self.folds = folds
        """Whether it can do without the places of its operands' items, as a sum can."""

    def __call__(self, m: Machine, *operands: Datum) -> Datum | None:
        return self._expand(m, *operands)


def fusible_in(node: object) -> Fusible | None:
    """The expansion of a node's operation, if fusion can use it."""
    expand = value.operation.expand if (value := applied(node)) else None
    return expand if type(expand) is Fusible else None


def deferred(operation: Operation) -> Operation:
    """The operation that leaves its items to whoever reads them."""
    eager = cast(Fusible, operation.expand)
    assert eager.deferred
    expand = Fusible(eager.deferred, eager.streamed, eager.ndim)
    return evolve(operation, name=f"deferred {operation.name}", expand=expand)
