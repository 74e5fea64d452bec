"""Dead stores: assignments whose value nothing reads.

A variable is live where some path goes on to read it before writing it. That is a backward
gen/kill problem, and a store is dead if its variable is not live after it. Globals and cells are
not variables of the graph, so a store that another function might read is never reported.
"""

from collections.abc import Iterator
from typing import Any

import cfg
from hoopl import GenKill, Label

_SEE_EVERY_VARIABLE = {"locals", "vars", "eval", "exec"}


def dead_stores(function: cfg.SourceGraph) -> Iterator[tuple[cfg.Span, str]]:
    """Each assignment to a local whose value is never read."""
    nodes = function.graph.nodes()
    if any(_may_see_every_variable(node) for node in nodes):
        return
    problem = GenKill(function.graph, _uses, lambda node: node.writes(), on_edges=_on_edges)
    live = problem.backward().run(function.graph, [function.entry])
    items = {node.target for node in map(cfg.unguarded, nodes) if isinstance(node, cfg.Next)}

    # A `finally` has a copy for each way out, and its store is dead only if it is so in all.
    is_dead: dict[tuple[cfg.Span, str], bool] = {}
    for node, _, after in live.walk_all():
        store = cfg.unguarded(node)
        if (
            isinstance(store, cfg.Assign)
            and store.target_span
            and _is_meant(store, items, function)
        ):
            is_live = store.target in (
                after[node.normal] if isinstance(node, cfg.Guarded) else after
            )
            key = store.target_span, store.target
            is_dead[key] = is_dead.get(key, True) and not is_live
    for (span, name), verdict in is_dead.items():
        if verdict:
            yield span, f"the value assigned to '{name}' is never read"


def _uses(node: cfg.Instruction) -> list[str]:
    """`del x` counts, since `x` was then there to keep an object alive."""
    return [node.name] if isinstance(node, cfg.Unbind) else node.reads()


def _on_edges(last: Any) -> list[tuple[Label, list[str], tuple[str, ...]]]:
    """A node that raises has written nothing, so the old value is still wanted in the handler."""
    return [(label, last.reads(), last.writes_on(label)) for label in last.successors()]


def _may_see_every_variable(node: cfg.Instruction) -> bool:
    value = getattr(node, "value", None)
    return isinstance(value, cfg.Load) and value.place.name in _SEE_EVERY_VARIABLE


def _is_meant(store: cfg.Assign, items: set[str], function: cfg.SourceGraph) -> bool:
    """Whether the store is there for its value, and not because syntax or an idiom asks for it."""
    if store.target.startswith("_") or not store.target.isidentifier():
        return False
    match store.value:
        case cfg.Item():  # one name of `a, b = pair`
            return False
        case cfg.Var(name):  # the target of a `for`
            return name not in items
        case cfg.Const(None):  # which lets go of an object
            return False
        case cfg.Import():  # which tests that a module is there
            return False
        case cfg.BinOp(in_place=True, right=right):  # which may change an object that others hold
            return isinstance(right, cfg.Const) and store.target not in function.parameters
    return True
