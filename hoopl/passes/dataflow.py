"""`Forward` and `Backward`: a lattice, a transfer and a rewrite, solved together under fuel."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, reduce
from types import UnionType
from typing import Any, ClassVar, Generic, TypeAlias

from hoopl.errors import FactError, HooplError
from hoopl.fuel.fuel import Fuel
from hoopl.fuel.rewrite import rule_name
from hoopl.graphs.graph import AnyGraph, Block, Graph
from hoopl.graphs.nodes import ClientNode, E, Label, Last, O, X, list_of_entries
from hoopl.graphs.region import Region, region_of
from hoopl.lattices.lattice import F, Lattice, check_is_lattice
from hoopl.passes.result import Result
from hoopl.passes.rules import Rule, Rules, compile_rules, deep, map_rules, then
from hoopl.solver.assembly import Solution
from hoopl.solver.attempt import NOTHING, Attempt, Choices
from hoopl.solver.backward import BackwardSolver
from hoopl.solver.base import run_steps
from hoopl.solver.edges import JoinedEdges, Transfer
from hoopl.solver.forward import ForwardSolver

Classes: TypeAlias = type | UnionType | tuple[type, ...]
"""What `isinstance` takes."""


class Pass(Generic[F]):
    """What the two directions share. A pass holds no state, so it can be run many times."""

    _forward: ClassVar[bool]

    def __init__(
        self,
        lattice: Lattice[F],
        transfer: Transfer,
        rewrite: Rule | Rules | None = None,
        *,
        name: str | None = None,
        max_visits: int = 1000,
        max_depth: int = 1000,
        per_edge: Classes = Last,
    ) -> None:
        """`name` defaults to the transfer's. Passing either limit raises `NoFixpoint`.

        `max_visits` is for one block, and `max_depth` for replacements of replacements.
        Only Last nodes of the classes `per_edge` have a fact for each edge. To the transfer and
        the rules, the others have one fact on each side, as a Middle node has.
        """
        check_is_lattice(lattice, "a pass")
        if max_visits < 1:
            raise ValueError(f"max_visits must be at least 1, not {max_visits}")
        if not callable(transfer):
            raise TypeError(f"a transfer is a function of a node and a fact, not {transfer!r}")
        self.name = rule_name(transfer) if name is None else name
        if per_edge is not Last:
            if not isinstance(per_edge, type | UnionType | tuple):
                raise TypeError(
                    f"per_edge takes classes of nodes, or () for none, not {per_edge!r}"
                )
            if self._forward:
                transfer = _on_every_edge(transfer, per_edge)
            else:
                transfer = _given_the_join(transfer, lattice, per_edge)
                if rewrite is not None:
                    rewrite = map_rules(rewrite, lambda r: _given_the_join(r, lattice, per_edge))
        self.lattice, self.transfer, self.rewrite = lattice, transfer, rewrite
        self.max_visits, self.max_depth = max_visits, max_depth
        self._rules = None if rewrite is None else then(rewrite)

    @cached_property
    def _choices(self) -> Choices:
        """Compiled when first run, which a pass that is only part of another never is."""
        return compile_rules(self._rules) if self._rules else []

    def _region(self, graph: AnyGraph, entries: list[Label]) -> Region:
        if not isinstance(graph, Graph):
            raise TypeError(f"pass {self.name!r} runs on a Graph, not {graph!r}")
        return region_of(graph, entries)

    def _check_given(self, fact: object, where: str) -> None:
        if not self.lattice.admits(fact):
            raise FactError(
                f"pass {self.name!r} was given {fact!r} {where}, "
                f"where a fact of {type(self.lattice).__name__} was due"
            )

    def _check_end(self, is_open: bool, fact: object, keyword: str) -> None:
        if is_open == (fact is NOTHING):
            state, verb = ("open", "needs") if is_open else ("closed", "cannot take")
            raise FactError(f"the graph is {state} there, so pass {self.name!r} {verb} {keyword}=")
        if is_open:
            self._check_given(fact, f"as {keyword}")

    def _run(
        self,
        graph: AnyGraph,
        entries: list[Label],
        fuel: Fuel | None,
        record: bool,
        solve: Callable[[Attempt[F]], Solution[F]],
    ) -> Result[F]:
        """Solve without a limit first, so that speculation never starves a rewrite that lasts."""
        if fuel is None:
            fuel = Fuel()
        elif not isinstance(fuel, Fuel):
            raise TypeError(f"fuel must be a Fuel, such as Fuel(10), not {fuel!r}")
        run = fuel._begin(self.name, graph)
        trace = None if fuel.trace is None else fuel.trace._begin(run, self._forward, entries)
        limit = None
        while True:
            recorded: dict[int, tuple[ClientNode, object, object]] = {}
            attempt = Attempt(
                self.lattice,
                _recording(self.transfer, recorded) if record else self.transfer,
                run,
                max_visits=self.max_visits,
                max_depth=self.max_depth,
                limit=limit,
                only=fuel.only,
                trace=trace,
            )
            try:
                solution = solve(attempt)
            except Exception as error:
                # Bisecting relies on this: a rewrite beyond the limit must not fail the run.
                if limit is not None or fuel.amount is None:
                    if not isinstance(error, HooplError):
                        error.add_note(attempt.where())
                    fuel._offers += attempt.offers
                    fuel._interrupted = True
                    if trace is not None:
                        trace.error = error
                    raise
            else:
                if fuel.remaining is None or len(solution.rewrites) <= fuel.remaining:
                    break
            limit = fuel.remaining
            if trace is not None:
                trace._start_over()
        fuel._offers += attempt.offers
        fuel._pay(run, solution.rewrites, solution.denied)
        result = Result(solution, self.transfer, self._forward, recorded)
        if trace is not None:
            trace._finish(result)
        return result

    def __repr__(self) -> str:
        return f"<{type(self).__name__} pass {self.name!r}>"


class Forward(Pass[F]):
    """`transfer(node, before)` gives the fact after the node. Rules get the fact before.

    For a Last node the transfer gives a dict by successor, or `(label, fact)` pairs. Leaving an
    edge out says that control never takes it.
    """

    _forward = True

    def run(
        self,
        graph: AnyGraph | Result[Any],
        entries: Mapping[Label, F] | None = None,
        fuel: Fuel | None = None,
        *,
        at_entry: F = NOTHING,
        record: bool = False,
    ) -> Result[F]:
        """Start with a fact at each of `entries`, and with `at_entry` if the entry is open.

        An earlier pass's result stands for its graph. With `record`, the fact at every node is
        kept, so that reading it from the result never calls the transfer.
        """
        if isinstance(graph, Result):
            graph = graph.graph
        if entries is None:
            entries = {}
        elif not isinstance(entries, Mapping):
            raise TypeError(f"a forward pass takes its entries as {{label: fact}}, not {entries!r}")
        labels = list(entries)
        region = self._region(graph, labels)
        self._check_end(graph.shape[0] is O, at_entry, "at_entry")
        start = {} if at_entry is NOTHING else {0: at_entry}
        for label, fact in entries.items():
            self._check_given(fact, f"at {label!r}")
            start[region.index[label]] = fact

        def solve(attempt: Attempt[F]) -> Solution[F]:
            attempt.watch(self.lattice.bottom, *start.values())
            solver = ForwardSolver(attempt, region, self._choices, None)
            run_steps(solver.solve(start))
            return Solution(solver, labels, at_entry, solver.at_exit)

        return self._run(graph, labels, fuel, record, solve)


class Backward(Pass[F]):
    """`transfer(node, after)` gives the fact before the node. Rules get the fact after.

    For a Last node, `after` is a dict with the fact of each successor.
    """

    _forward = False

    def run(
        self,
        graph: AnyGraph | Result[Any],
        entries: Iterable[Label] = (),
        fuel: Fuel | None = None,
        *,
        at_exit: F = NOTHING,
        record: bool = False,
    ) -> Result[F]:
        """Cover what `entries` or an open entry reach. An open exit has the fact `at_exit`.

        An earlier pass's result stands for its graph and its entries. `record` is as in `Forward`.
        """
        labels = list_of_entries(entries)
        if isinstance(entries, Mapping):
            self._refuse_facts(entries)
        if isinstance(graph, Result):
            labels, graph = labels or list(graph.entries), graph.graph
        region = self._region(graph, labels)
        self._check_end(graph.shape[1] is O, at_exit, "at_exit")
        ends = () if at_exit is NOTHING else (at_exit,)

        def solve(attempt: Attempt[F]) -> Solution[F]:
            attempt.watch(self.lattice.bottom, *ends)
            solver = BackwardSolver(attempt, region, self._choices, None)
            run_steps(solver.solve(at_exit))
            at_entry = solver.facts[0] if graph.shape[0] is O else NOTHING
            return Solution(solver, labels, at_entry, at_exit)

        return self._run(graph, labels, fuel, record, solve)

    def _refuse_facts(self, entries: Mapping[Label, Any]) -> None:
        """A mapping such as `graph.blocks` may serve as a list, but no fact is dropped."""
        lattice = self.lattice
        for label, fact in entries.items():
            if fact is None or isinstance(fact, Block):
                continue
            if not (type(fact) is type(lattice.bottom) and lattice.equal(fact, lattice.bottom)):
                raise TypeError(
                    f"pass {self.name!r} goes backward, so it takes a list of entries and cannot "
                    f"use the fact {fact!r} at {label!r} (facts start at an open exit, by "
                    "at_exit=, and in the transfer of a node that has no successors)"
                )


def _on_every_edge(transfer: Transfer, per_edge: Classes) -> Transfer:
    def spread(node: ClientNode, before: object) -> object:
        after = transfer(node, before)
        if not isinstance(node, Last) or isinstance(node, per_edge):
            return after
        return JoinedEdges.fromkeys(node.successors(), after)

    return spread


def _given_the_join(function: Transfer, lattice: Lattice[Any], per_edge: Classes) -> Transfer:
    def joined(node: ClientNode, after: Any) -> object:
        if isinstance(node, Last) and not isinstance(node, per_edge):
            after = reduce(lattice.join, after.values()) if after else lattice.bottom
        return function(node, after)

    return joined


def _recording(
    transfer: Transfer, recorded: dict[int, tuple[ClientNode, object, object]]
) -> Transfer:
    """`transfer`, noting its last call on each node, which is that of the last visit."""

    def noting(node: ClientNode, given: object) -> object:
        answer = transfer(node, given)
        if isinstance(node, Last) and isinstance(answer, Iterator):
            answer = list(answer)
        recorded[id(node)] = node, given, answer
        return answer

    return noting


class _NoFacts(Lattice[None]):
    bottom = None

    def join(self, old: None, new: None) -> None:
        return None


def _reach_everything(node: ClientNode, _fact: None) -> Mapping[Label, None] | None:
    return JoinedEdges.fromkeys(node.successors()) if isinstance(node, Last) else None


def simplify(
    graph: Graph[E, X],
    rewrite: Rule | Rules,
    entries: Iterable[Label] | None = None,
    fuel: Fuel | None = None,
    *,
    name: str = "simplify",
) -> Graph[E, X]:
    """Apply the rules, with None for a fact, until none applies to any node.

    What `entries` do not reach is dropped. By default every block is an entry.
    """
    if entries is None:
        entries = [block.label for block in graph.all_blocks()[graph.shape[0] is O :]]
    simplifier = Forward(_NoFacts(), _reach_everything, deep(rewrite), name=name)
    start = dict.fromkeys(list_of_entries(entries))
    at_entry = None if graph.shape[0] is O else NOTHING
    return simplifier.run(graph, start, fuel, at_entry=at_entry).graph
