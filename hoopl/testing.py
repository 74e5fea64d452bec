"""Checks of a client's lattice and transfer on random facts. They need hypothesis.

A broken law raises `LawViolation` with a shrunk counterexample. The examples depend only on
`seed`, so a check gives the same answer on every run.
"""

from collections.abc import Callable, Mapping
from copy import deepcopy
from itertools import permutations
from typing import Any, TypeVar, cast

try:
    import hypothesis
    from hypothesis import strategies
    from hypothesis.strategies import SearchStrategy
except ImportError as error:
    raise ImportError("hoopl.testing needs hypothesis: pip install 'hoopl[testing]'") from error

from hoopl.graphs.nodes import ClientNode, Label, Last
from hoopl.lattices.lattice import Lattice
from hoopl.passes.dataflow import Backward, Forward
from hoopl.solver.edges import by_successor
from hoopl.solver.mutation import has_changed, is_mutable, snapshot

__all__ = ["LawViolation", "check_lattice", "check_transfer", "check_widening"]

F = TypeVar("F")


class LawViolation(AssertionError):
    """The `law` does not hold for the values in `counterexample`."""

    def __init__(self, law: str, counterexample: Mapping[str, object]) -> None:
        super().__init__(law, counterexample)
        self.law, self.counterexample = law, counterexample

    def __str__(self) -> str:
        values = [f"  {name} = {value!r}" for name, value in self.counterexample.items()]
        return "\n".join([f"this law is broken: {self.law}", *values])


def check_lattice(
    lattice: Lattice[F], facts: SearchStrategy[F], *, examples: int = 200, seed: int = 0
) -> None:
    """Check the laws of `join`, `bottom`, `extend`, `widen` and `narrow` on the given facts."""
    join, equal, below = lattice.join, lattice.equal, lattice.below
    label = Label("join")

    def check_join(a: F, b: F, c: F) -> None:
        _require(lattice.admits(a), "every fact is admitted", a=a)
        for old, new in permutations((lattice.bottom, a, b, c), 2):
            if is_mutable((old, new), set()):  # first, and on copies, or it spoils the bottom
                copies = deepcopy(old), deepcopy(new)
                before = snapshot(copies)
                join(*copies)
                unchanged = not has_changed(copies, before)
                _require(unchanged, "join(a, b) changes neither a nor b", a=old, b=new)
        _require(equal(a, a), "a fact equals itself", a=a)
        _require(equal(join(a, a), a), "join(a, a) == a", a=a)
        _require(equal(join(lattice.bottom, a), a), "join(bottom, a) == a", a=a)
        both = join(a, b)
        _require(equal(both, join(b, a)), "join(a, b) == join(b, a)", a=a, b=b)
        associative = equal(join(both, c), join(a, join(b, c)))
        _require(associative, "join(join(a, b), c) == join(a, join(b, c))", a=a, b=b, c=c)

    def check_the_rest(a: F, b: F) -> None:
        both = join(a, b)
        extended, changed = lattice.extend(a, b, label)
        _require(equal(extended, both), "extend(a, b) gives join(a, b)", a=a, b=b)
        _require(changed != equal(both, a), "extend(a, b) says whether a changed", a=a, b=b)
        _require(below(both, lattice.widen(a, both)), "widen(a, b) is above a and b", a=a, b=both)
        narrowed = lattice.narrow(both, a)
        between = below(a, narrowed) and below(narrowed, both)
        _require(between, "narrow(a, b) is between b and a", a=both, b=a)

    facts |= strategies.just(lattice.bottom)
    # The other laws rest on those of the join, so they would only hide a fault in it.
    _for_all(strategies.tuples(facts, facts, facts), check_join, examples, seed)
    _for_all(strategies.tuples(facts, facts), check_the_rest, examples, seed)


def check_widening(
    lattice: Lattice[F],
    facts: SearchStrategy[F],
    grow: Callable[[F], F],
    *,
    steps: int = 100,
    examples: int = 50,
    seed: int = 0,
) -> None:
    """Check that a loop whose body is `grow` settles within `steps` rounds, from any start.

    `grow` should push a fact upward for ever, as `i += 1` does to an interval. Narrowing,
    if the lattice has it, must then settle too.
    """

    def settle(step: Callable[[F], F], fact: F, law: str, start: F) -> F:
        for _ in range(steps):
            if lattice.equal(following := step(fact), fact):
                return fact
            fact = following
        raise LawViolation(f"{law} within {steps} steps", {"start": start, "reached": fact})

    def check(start: F) -> None:
        def ascend(fact: F) -> F:
            joined = lattice.join(fact, grow(fact))
            return fact if lattice.equal(joined, fact) else lattice.widen(fact, joined)

        def descend(fact: F) -> F:
            arriving = lattice.join(start, grow(fact))
            return lattice.narrow(fact, arriving) if lattice.below(arriving, fact) else fact

        settle(
            descend, settle(ascend, start, "widening settles", start), "narrowing settles", start
        )

    _for_all(strategies.tuples(facts), check, examples, seed)


def check_transfer(
    analysis: Forward[F] | Backward[F],
    nodes: SearchStrategy[ClientNode],
    facts: SearchStrategy[F],
    *,
    examples: int = 200,
    seed: int = 0,
) -> None:
    """Check that the transfer is monotone: a higher fact never gives a lower one or fewer edges."""
    lattice, transfer = analysis.lattice, analysis.transfer

    def check(node: ClientNode, pairs: list[tuple[F, F]]) -> None:
        ordered = [(low, lattice.join(low, more)) for low, more in pairs]
        low: Any = ordered[0][0]
        high: Any = ordered[0][1]
        if isinstance(node, Last) and isinstance(analysis, Backward):
            edges = {to: ordered[at % len(ordered)] for at, to in enumerate(node.successors())}
            low, high = ({to: both[side] for to, both in edges.items()} for side in (0, 1))
        from_low: Any = transfer(node, low)
        from_high: Any = transfer(node, high)
        if isinstance(node, Last) and isinstance(analysis, Forward):
            from_low, from_high = (
                cast(Any, by_successor(edges, node, node.successors(), before, transfer, lattice))
                for edges, before in ((from_low, low), (from_high, high))
            )
            _require(None not in (from_low, from_high), "each edge is given a fact", node=node)
            monotone = all(
                to in from_high and lattice.below(fact, from_high[to])
                for to, fact in from_low.items()
            )
        else:
            monotone = lattice.below(from_low, from_high)
        values = {"low": low, "high": high, "from low": from_low, "from high": from_high}
        _require(monotone, "the transfer is monotone", node=node, **values)

    pairs = strategies.lists(strategies.tuples(facts, facts), min_size=1, max_size=3)
    _for_all(strategies.tuples(nodes, pairs), check, examples, seed)


def _require(holds: bool, law: str, /, **counterexample: object) -> None:
    if not holds:
        raise LawViolation(law, counterexample)


def _for_all(
    arguments: SearchStrategy[tuple[Any, ...]],
    check: Callable[..., None],
    examples: int,
    seed: int,
) -> None:
    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=examples,
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(arguments)
    def law(values: tuple[Any, ...]) -> None:
        check(*values)

    law()
