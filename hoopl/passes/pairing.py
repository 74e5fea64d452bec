"""Two passes as one super-analysis, in which each profits from the other's rewrites at once."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, overload

from hoopl.errors import FactError
from hoopl.fuel.rewrite import rule_name
from hoopl.graphs.nodes import ClientNode, Label, Last
from hoopl.lattices.product import Product
from hoopl.passes.dataflow import Backward, Forward, Pass
from hoopl.passes.rules import OneSided, Rule, Rules, map_rules, then

A = TypeVar("A")
B = TypeVar("B")


@overload
def pair(
    a: Forward[A], b: Forward[B], rewrite: Rule | Rules | None = None, *, name: str | None = None
) -> Forward[tuple[A, B]]: ...
@overload
def pair(
    a: Backward[A], b: Backward[B], rewrite: Rule | Rules | None = None, *, name: str | None = None
) -> Backward[tuple[A, B]]: ...
def pair(
    a: Pass[Any], b: Pass[Any], rewrite: Rule | Rules | None = None, *, name: str | None = None
) -> Pass[Any]:
    """The pass whose facts are `(a's, b's)`. Going forward, either can rule out an edge.

    The rules of `a` go first, then those of `b`, each seeing only its own facts. Last comes
    `rewrite`, whose rules see both; wrap it in `restart` to give `a` and `b` its replacements.
    """
    forward = isinstance(a, Forward) and isinstance(b, Forward)
    if not forward and not (isinstance(a, Backward) and isinstance(b, Backward)):
        raise TypeError(f"pair() takes two passes of one direction, not {a!r} and {b!r}")
    rules = [
        map_rules(part.rewrite, _seeing_only(side, forward))
        for side, part in enumerate((a, b))
        if part.rewrite is not None
    ]
    if rewrite is not None:
        rules.append(rewrite)
    return (Forward if forward else Backward)(
        Product(a.lattice, b.lattice),
        _forward_transfer(a, b) if forward else _backward_transfer(a, b),
        then(*rules),
        name=f"{a.name}+{b.name}" if name is None else name,
        max_visits=a.max_visits + b.max_visits,
        max_depth=a.max_depth + b.max_depth,
    )


def _seeing_only(side: int, forward: bool) -> Callable[[Rule], Rule]:
    def wrap(rule: Rule) -> Rule:
        if forward:
            return OneSided(rule, side)

        def projected(node: ClientNode, fact: Any) -> Any:
            return rule(node, _project(fact, side) if isinstance(node, Last) else fact[side])

        projected.__name__ = rule_name(rule)
        return projected

    return wrap


def _project(edges: Mapping[Label, Any], side: int) -> dict[Label, Any]:
    return {label: facts[side] for label, facts in edges.items()}


def _forward_transfer(a: Pass[Any], b: Pass[Any]) -> Callable[[ClientNode, Any], Any]:
    transfer_a, transfer_b = a.transfer, b.transfer

    def transfer(node: ClientNode, facts: tuple[Any, Any]) -> Any:
        given_a, given_b = facts
        of_a, of_b = transfer_a(node, given_a), transfer_b(node, given_b)
        if isinstance(node, Last):
            _check_edges(a, node, given_a, of_a)
            _check_edges(b, node, given_b, of_b)
            return {label: (fact, of_b[label]) for label, fact in of_a.items() if label in of_b}
        if of_a is given_a and of_b is given_b:
            return facts
        if type(of_a) is not type(given_a) or type(of_b) is not type(given_b):
            _checked(a, node, given_a, of_a)
            _checked(b, node, given_b, of_b)
        return of_a, of_b

    return transfer


def _backward_transfer(a: Pass[Any], b: Pass[Any]) -> Callable[[ClientNode, Any], Any]:
    def transfer(node: ClientNode, facts: Any) -> Any:
        if isinstance(node, Last):
            facts = _project(facts, 0), _project(facts, 1)
        given_a, given_b = facts
        return (
            _checked(a, node, given_a, a.transfer(node, given_a)),
            _checked(b, node, given_b, b.transfer(node, given_b)),
        )

    return transfer


# The solver sees only well-formed pairs, so each half's form is checked here.
def _checked(part: Pass[Any], node: ClientNode, given: Any, fact: Any) -> Any:
    if (fact is given and isinstance(node, Last)) or not part.lattice.admits(fact):
        raise FactError(
            f"the transfer of {part.name!r} gave {fact!r} for {node!r}, "
            f"where a fact of {type(part.lattice).__name__} was due"
        )
    return fact


def _check_edges(part: Pass[Any], node: Last, given: Any, edges: Any) -> None:
    if (
        edges is given
        or not (type(edges) is dict or isinstance(edges, Mapping))
        or not edges.keys() <= set(node.successors())
        or not all(map(part.lattice.admits, edges.values()))
    ):
        raise FactError(
            f"the transfer of {part.name!r} gave {edges!r} for the Last node {node!r}, "
            "where a dict from its successors to facts was due"
        )
