"""Whether one rewrite keeps the behaviour of its node, in every state that its facts allow."""

import math
from collections.abc import Collection, Iterator, Mapping
from itertools import count
from random import Random
from typing import Any, Literal, NamedTuple

from cfg import Instruction
from hoopl import Graph
from hoopl.graphs.graph import AnyGraph
from hooplc.debugging.proving.concrete import LONGEST, Concrete, value_of
from hooplc.debugging.proving.paths import Observed
from hooplc.debugging.proving.solver import OutOfTime, Solver
from hooplc.debugging.proving.symbolic import Symbolic
from hooplc.debugging.proving.terms import BitVector, Mathematical, Term
from typeinfer.analysis.ranges.lattice import Ranges
from typeinfer.inference.environment import Environment
from typeinfer.ir.operation import Operation, with_operation
from typeinfer.ir.table import Context
from typeinfer.machine.evaluator import Unmodelled

_ATTEMPTS = (
    (Mathematical, 0.05, False),
    (BitVector, 0.15, True),
    (BitVector, 0.6, False),
    (Mathematical, 0.2, False),
)
"""A theory, its share of the time, and whether to guess the inputs, which can only refute."""
_MOST_MODELS = 4
_GUESSES = 40
_EXTREMES = 0.1, 0.0, 1e-300, 1e36, 1e305, math.inf
_UNCONFIRMED = "the solver tells the two apart, but no run did"


class Obligation(NamedTuple):
    """That a replacement does what a node does."""

    node: Instruction
    replacement: AnyGraph
    facts: Environment
    ranges: Ranges
    observed: Observed
    context: Context
    rule: str = ""
    """The name of the rule, if all that it changes is the node's expansion."""

    @property
    def reads(self) -> list[str]:
        """The variables that either side reads."""
        return [name for each in (self.node, *self.replacement.nodes()) for name in each.reads()]

    @property
    def variables(self) -> frozenset[str]:
        """Those whose values a run needs. Others only tie these together."""
        return self.observed.usually.union(self.observed.by_handler, self.reads)

    @property
    def original(self) -> AnyGraph:
        """The node. For a rule of its expansion, it has back the checks that passes removed."""
        node = with_operation(self.node, Operation.with_all_checks) if self.rule else self.node
        return Graph.of_nodes([node])


class Decision(NamedTuple):
    """The answer to an obligation."""

    status: Literal["proved", "refuted", "undecided"]
    detail: str = ""
    counterexample: Mapping[str, Any] | None = None


def decide(obligation: Obligation, seconds: float) -> Decision:
    """Prove it, or refute it with a run. Nothing else makes it anything but undecided."""
    for integers, share, guesses in _ATTEMPTS:
        solver, tried = Solver(integers, seconds * share), 0
        walk = Symbolic(obligation.facts, obligation.ranges, obligation.context, solver)
        try:
            difference = _difference(obligation, walk)
            if not guesses and solver.model(difference) is None:
                return Decision("proved")
            for guess in _guesses(solver) if guesses else [True]:
                for values in _candidates(walk, difference & guess, obligation.variables):
                    tried += 1
                    if refutation := _refutation(obligation, values):
                        return refutation
            reason = _UNCONFIRMED
        except Unmodelled as missing:
            return Decision("undecided", f"not modelled: {missing}")
        except OutOfTime:
            reason = "the solver ran out of time"
        if tried and integers is BitVector:  # which is exact, so no other theory has a proof
            return Decision("undecided", _UNCONFIRMED)
    return Decision("undecided", reason)


def _difference(obligation: Obligation, walk: Symbolic) -> Any:
    old = walk.paths(obligation.original)
    if not obligation.rule:
        return walk.difference(old, walk.paths(obligation.replacement), obligation.observed)
    # The checks that were removed stand for the facts that removed them.
    as_it_is = walk.paths(Graph.of_nodes([obligation.node]))
    is_excluded = walk.difference(old, as_it_is, obligation.observed)
    walk.rule = obligation.rule
    new = walk.paths(obligation.replacement)
    if not walk.was_drawn and obligation.replacement.nodes()[0] is obligation.node:
        raise Unmodelled("where values are kept")
    return walk.difference(old, new, obligation.observed) & (is_excluded ^ True)


def _guesses(solver: Solver) -> Iterator[Any]:
    """Values for the floats, and in turn for the integers too. Rounding is slow to solve for."""
    draw = Random(0)
    for attempt in range(_GUESSES):
        guess: Any = True
        for kind, unknown in solver.inputs:
            if kind.kind == "f":
                scale = draw.choice([1, 0.1] if attempt < _GUESSES // 2 else _EXTREMES)
                number = solver.round(kind, draw.randint(-99, 999) * scale)
                guess &= solver.differ(unknown, number) ^ True
            elif kind.is_integer and attempt % 2:
                guess &= unknown == draw.randint(kind.min, kind.max) >> draw.choice([0, 30, 56])
        if guess is not True:
            yield guess


def _candidates(walk: Symbolic, difference: Any, read: Collection[str]) -> Iterator[dict[str, Any]]:
    """States in which the solver finds a difference, each unlike those before it."""
    solver = walk.solver
    conditions = [difference, *(length <= LONGEST for length in walk.lengths)]
    short = [(length >= 2) & (length <= 3) for length in walk.lengths]  # easy to read
    for _ in range(_MOST_MODELS):
        if (model := solver.model(*conditions)) is None:
            return
        if short and (neater := solver.model(*conditions, *short)) is not None:
            model = neater
        values, is_new, items = {}, False, count(1)
        for name, (fact, words, is_bound) in walk.inputs.items():
            if name in read and fact.type and solver.number_in(model, is_bound):
                numbers = [solver.number_in(model, word) for word in words]
                values[name] = value_of(fact.type, iter(numbers), items)
                for word, number in zip(words, numbers, strict=True):
                    is_new |= isinstance(word, Term) and solver.differ(word, number)
        yield values
        conditions.append(is_new)


def _refutation(obligation: Obligation, values: dict[str, Any]) -> Decision | None:
    _, replacement, facts, _, observed, context, rule = obligation
    old = Concrete(facts, context, values).account(obligation.original, observed)
    new = Concrete(facts, context, values, rule).account(replacement, observed)
    if old == new:
        return None
    shown = {name: values[name] for name in obligation.reads if name in values}
    return Decision("refuted", f"the node {old}, but the replacement {new}", shown)
