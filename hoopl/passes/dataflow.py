"""`Forward` and `Backward`: a lattice, a transfer and a rewrite, solved together under fuel."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Generic

from hoopl.errors import FactError, HooplError, LabelError
from hoopl.fuel.fuel import Fuel
from hoopl.fuel.rewrite import rule_name
from hoopl.graphs.block import label_of
from hoopl.graphs.graph import AnyGraph, Graph
from hoopl.graphs.nodes import ClientNode, Label, O, list_of_entries
from hoopl.lattices.lattice import F, Lattice, check_is_lattice
from hoopl.passes.result import Result
from hoopl.passes.rules import Rule, Rules, compile_rules
from hoopl.solver.assembly import Solution
from hoopl.solver.attempt import Attempt
from hoopl.solver.backward import BackwardSolver
from hoopl.solver.forward import ForwardSolver
from hoopl.solver.head import NOTHING
from hoopl.solver.region import Region
from hoopl.solver.trampoline import run_steps


class Pass(Generic[F]):
    """What the two directions share. A pass holds no state, so it can be run many times."""

    _forward: ClassVar[bool]

    def __init__(
        self,
        lattice: Lattice[F],
        transfer: Callable[[ClientNode, Any], Any],
        rewrite: Rule | Rules | None = None,
        *,
        name: str | None = None,
        max_visits: int = 1000,
        max_depth: int = 1000,
    ) -> None:
        """`name` defaults to the transfer's. Passing either limit raises `NoFixpoint`.

        `max_visits` is for one block, and `max_depth` for replacements of replacements.
        """
        check_is_lattice(lattice, "a pass")
        if max_visits < 1:
            raise ValueError(f"max_visits must be at least 1, not {max_visits}")
        if not callable(transfer):
            raise TypeError(f"a transfer is a function of a node and a fact, not {transfer!r}")
        self.lattice, self.transfer, self.rewrite = lattice, transfer, rewrite
        self.name = rule_name(transfer) if name is None else name
        self.max_visits, self.max_depth = max_visits, max_depth
        self._choices = compile_rules(rewrite)

    def _region(self, graph: AnyGraph, entries: list[Label]) -> Region:
        if not isinstance(graph, Graph):
            raise TypeError(f"pass {self.name!r} runs on a Graph, not {graph!r}")
        blocks, falls_in = graph.all_blocks(), graph.shape[0] is O
        if blocks and not entries and not falls_in:
            raise LabelError(f"pass {self.name!r} needs entries: the graph is closed on entry")
        open_exit = [label_of(blocks[-1])] if graph.shape[1] is O else []
        for label in entries:
            if label not in graph.blocks and (label is None or label not in open_exit):
                raise LabelError(f"the entry {label!r} of pass {self.name!r} is not in the graph")
        return Region(blocks, entries, falls_in)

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
        self, graph: AnyGraph, fuel: Fuel | None, solve: Callable[[Attempt], Solution]
    ) -> Result[F]:
        """Solve without a limit first, so that speculation never starves a rewrite that lasts."""
        if fuel is None:
            fuel = Fuel()
        elif not isinstance(fuel, Fuel):
            raise TypeError(f"fuel must be a Fuel, such as Fuel(10), not {fuel!r}")
        run = fuel._begin(self.name, graph)
        trace = None if fuel.trace is None else fuel.trace._begin(run, self._forward)
        limit = None
        while True:
            attempt = Attempt(
                self.lattice,
                self.transfer,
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
        result: Result[F] = Result(solution, self.transfer, self._forward)
        if trace is not None:
            trace._finish(result)
        return result

    def __repr__(self) -> str:
        return f"<{type(self).__name__} pass {self.name!r}>"


class Forward(Pass[F]):
    """`transfer(node, before)` gives the fact after the node. Rules get the fact before.

    For a Last node the transfer gives a dict with a fact for each successor. Leaving one out
    says that control never takes that edge.
    """

    _forward = True

    def run(
        self,
        graph: AnyGraph,
        entries: Mapping[Label, F] | None = None,
        fuel: Fuel | None = None,
        *,
        at_entry: F = NOTHING,
    ) -> Result[F]:
        """Start with a fact at each of `entries`, and with `at_entry` if the entry is open."""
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

        def solve(attempt: Attempt) -> Solution:
            attempt.guard_facts(start.values(), forward=True)
            solver = ForwardSolver(attempt, region, self._choices, None)
            run_steps(solver.solve(start))
            return Solution(solver, labels, at_entry, solver.at_exit)

        return self._run(graph, fuel, solve)


class Backward(Pass[F]):
    """`transfer(node, after)` gives the fact before the node. Rules get the fact after.

    For a Last node, `after` is a dict with the fact of each successor.
    """

    _forward = False

    def run(
        self,
        graph: AnyGraph,
        entries: Iterable[Label] = (),
        fuel: Fuel | None = None,
        *,
        at_exit: F = NOTHING,
    ) -> Result[F]:
        """Cover what `entries` or an open entry reach. An open exit has the fact `at_exit`."""
        labels = list_of_entries(entries)
        region = self._region(graph, labels)
        self._check_end(graph.shape[1] is O, at_exit, "at_exit")

        def solve(attempt: Attempt) -> Solution:
            attempt.guard_facts([at_exit], forward=False)
            solver = BackwardSolver(attempt, region, self._choices, None)
            run_steps(solver.solve(at_exit))
            at_entry = solver.facts[0] if graph.shape[0] is O else NOTHING
            return Solution(solver, labels, at_entry, at_exit)

        return self._run(graph, fuel, solve)
