"""Expansions that the fusion pass can join together."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from typeinfer.machine import Machine
from typeinfer.operations.numpy.traversal.expressions import Expression
from typeinfer.operations.numpy.traversal.storing import evaluate
from typeinfer.types import Array


class Fusible(NamedTuple):
    """An expansion that reads some operands item by item, so that they need not be in memory."""

    expand: Callable[..., Any]
    streamed: Collection[int]
    """The positions of the operands that may be an `Expression`."""
    deferred: Callable[..., Expression] | None = None
    """An expansion that makes the same checks, but leaves the items to whoever reads them."""

    def __call__(self, m: Machine, *operands: Any) -> Any:
        return self.expand(m, *operands)


def producer(
    describe: Callable[..., Expression],
    streamed: Collection[int],
    result: Array,
    *,
    may_wait: bool = True,
) -> Fusible:
    """The expansion that puts what `describe` gives into a new array."""

    def expand(m: Machine, *operands: Any) -> Any:
        return evaluate(m, describe(m, *operands), result)

    return Fusible(expand, streamed, describe if may_wait else None)
