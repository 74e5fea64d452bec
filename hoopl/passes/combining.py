"""Several passes as one super-analysis, in which each profits from the others' rewrites at once."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar, overload

from hoopl.errors import FactError
from hoopl.graphs.nodes import ClientNode, Label, Last
from hoopl.lattices.product import Facts, Product
from hoopl.passes.dataflow import Backward, Forward, Pass
from hoopl.passes.rules import NamedRule, Rule, Rules, map_rules, then
from hoopl.solver.attempt import NOTHING
from hoopl.solver.edges import JoinedEdges, Transfer, by_successor

A = TypeVar("A")
B = TypeVar("B")
AnyPass: TypeAlias = Pass[Any]


@overload
def pair(
    a: Forward[A], b: Forward[B], rewrite: Rule | Rules | None = None, *, name: str | None = None
) -> Forward[tuple[A, B]]: ...
@overload
def pair(
    a: Backward[A], b: Backward[B], rewrite: Rule | Rules | None = None, *, name: str | None = None
) -> Backward[tuple[A, B]]: ...
def pair(
    a: AnyPass, b: AnyPass, rewrite: Rule | Rules | None = None, *, name: str | None = None
) -> AnyPass:
    """The pass whose facts are `(a's, b's)`. Going forward, either can rule out an edge.

    The rules of `a` go first, then those of `b`, each seeing only its own facts. Last comes
    `rewrite`, whose rules see both; wrap it in `restart` to give `a` and `b` its replacements.
    """
    _check_direction("pair", (a, b))
    return _combined((a, b), Product(a.lattice, b.lattice), rewrite, name)


@overload
def combine(
    rewrite: Rule | Rules | None = None, *, name: str | None = None, **passes: Forward[Any]
) -> Forward[Any]: ...
@overload
def combine(
    rewrite: Rule | Rules | None = None, *, name: str | None = None, **passes: Backward[Any]
) -> Backward[Any]: ...
def combine(
    rewrite: Rule | Rules | None = None, *, name: str | None = None, **passes: AnyPass
) -> AnyPass:
    """As `pair`, for any number of passes. A fact is a named tuple, with a field for each."""
    if isinstance(rewrite, Pass) or not passes:
        raise TypeError("combine() takes its passes by name, as in combine(constants=a, ranges=b)")
    parts = tuple(passes.values())
    _check_direction("combine", parts)
    lattice = Product(**{field: part.lattice for field, part in passes.items()})
    return _combined(parts, lattice, rewrite, name)


def _check_direction(function: str, parts: Sequence[AnyPass]) -> None:
    if not any(all(isinstance(part, way) for part in parts) for way in (Forward, Backward)):
        given = " and ".join(map(repr, parts))
        raise TypeError(f"{function}() takes passes of one direction, not {given}")


def _combined(
    parts: Sequence[AnyPass], lattice: Product, rewrite: Rule | Rules | None, name: str | None
) -> AnyPass:
    forward = parts[0]._forward
    rules = [
        map_rules(part.rewrite, _seeing_only(side, forward))
        for side, part in enumerate(parts)
        if part.rewrite is not None
    ]
    if rewrite is not None:
        rules.append(rewrite)
    return (Forward if forward else Backward)(
        lattice,
        _transfer(parts, lattice._make, forward),
        then(*rules),
        name="+".join(part.name for part in parts) if name is None else name,
        max_visits=sum(part.max_visits for part in parts),
        max_depth=sum(part.max_depth for part in parts),
    )


def _seeing_only(side: int, forward: bool) -> Callable[[Rule], Rule]:
    def wrap(rule: Rule) -> Rule:
        def projected(node: ClientNode, fact: Any) -> Any:
            return rule(node, _project(fact, side) if isinstance(node, Last) else fact[side])

        return NamedRule(rule, side=side) if forward else projected

    return wrap


def _project(edges: Mapping[Label, Facts], side: int) -> dict[Label, object]:
    return {label: facts[side] for label, facts in edges.items()}


def _transfer(
    parts: Sequence[AnyPass], make: Callable[[list[Any]], Facts], forward: bool
) -> Transfer:
    """The solver sees only well-formed tuples, so the form of each part is checked here."""
    numbered = list(enumerate(parts))
    transfers = [(side, part.transfer) for side, part in numbered]

    def at_last(node: Last, given: Any) -> Facts | JoinedEdges[Facts]:
        if not forward:
            made = []
            for side, part in numbered:
                after = _project(given, side)
                made.append(_checked(part, node, after, part.transfer(node, after)))
            return make(made)
        successors = node.successors()
        edges = [_edges(part, node, successors, given[side]) for side, part in numbered]
        joined: JoinedEdges[Facts] = JoinedEdges()
        for label in edges[0]:
            facts = None
            for side, part in numbered:
                if (new := edges[side].get(label, NOTHING)) is NOTHING:
                    break
                if new is not (old := given[side]):
                    facts = facts or list(given)
                    facts[side] = new if type(new) is type(old) else _checked(part, node, old, new)
            else:
                joined[label] = given if facts is None else make(facts)
        return joined

    def transfer(node: ClientNode, given: Facts) -> Facts | JoinedEdges[Facts]:
        if isinstance(node, Last):
            return at_last(node, given)
        made = None
        for side, of_part in transfers:
            old = given[side]
            if (new := of_part(node, old)) is not old:
                made = made or list(given)
                made[side] = (
                    new if type(new) is type(old) else _checked(parts[side], node, old, new)
                )
        return given if made is None else make(made)

    return transfer


def _checked(part: Pass[A], node: ClientNode, given: object, fact: A) -> A:
    if fact is given or not part.lattice.admits(fact):
        raise FactError(
            f"the transfer of {part.name!r} gave {fact!r} for {node!r}, "
            f"where a fact of {type(part.lattice).__name__} was due"
        )
    return fact


def _edges(part: Pass[A], node: Last, successors: Sequence[Label], before: A) -> Mapping[Label, A]:
    given = part.transfer(node, before)
    edges = by_successor(given, node, successors, before, part.transfer, part.lattice)
    if edges is None or not set(successors).issuperset(edges):
        raise FactError(
            f"the transfer of {part.name!r} gave {given!r} for the Last node {node!r}, "
            "where a dict from its successors to facts was due"
        )
    return edges
