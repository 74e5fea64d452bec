"""A guard for clients whose facts are sets, dicts or lists.

Many blocks share one fact, so changing it in place silently changes the answer at all of them.
Such a client copies a fact at each change anyway, so one more copy to compare with is affordable.
"""

from collections.abc import Callable
from typing import Any

from hoopl.graphs.nodes import ClientNode, Last

MUTABLE: frozenset[type] = frozenset({set, dict, list})


def guarded(
    transfer: Callable[[ClientNode, Any], Any],
    forward: bool,
    complain: Callable[[ClientNode], Exception],
) -> Callable[[ClientNode, Any], Any]:
    """`transfer`, raising `complain(node)` if it changes a fact that it was given."""

    def checked(node: ClientNode, given: Any) -> Any:
        facts = given.values() if isinstance(node, Last) and not forward else (given,)
        copies = [(fact, fact.copy()) for fact in facts if type(fact) in MUTABLE]
        result = transfer(node, given)
        if any(fact != copy for fact, copy in copies):
            raise complain(node)
        return result

    return checked
