"""What an operation tells the fusion pass."""

from collections.abc import Callable, Collection
from typing import Any

from typeinfer.ir.operation import Apply
from typeinfer.machine import Machine


class Fusible:
    """An expansion that reads some operands item by item, so that they need not be in memory."""

    def __init__(
        self,
        expand: Callable[..., Any],
        streamed: Collection[int],
        ndim: int,
        deferred: Callable[..., Any] | None = None,
    ) -> None:
        self._expand = expand
        self.streamed = streamed
        """The positions of those operands."""
        self.ndim = ndim
        """How many axes its loop runs over."""
        self.deferred = deferred
        """An expansion that makes the same checks, but leaves the items to whoever reads them."""

    def __call__(self, m: Machine, *operands: Any) -> Any:
        return self._expand(m, *operands)


def fusible_in(node: object) -> Fusible | None:
    value = getattr(node, "value", None)
    if type(value) is Apply and type(expand := value.operation.expand) is Fusible:
        return expand
    return None
