"""A supply of rewrites, shared by any number of passes."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from operator import index
from typing import TYPE_CHECKING

from hoopl._tuples import NamedTuple
from hoopl.fuel.rewrite import Identity, Position, Rewrite, Run, rule_name
from hoopl.graphs.graph import AnyGraph
from hoopl.graphs.nodes import ClientNode, Node

if TYPE_CHECKING:
    from hoopl.debugging.trace import Trace


class Mark(NamedTuple):
    """A moment to which a `Fuel` can be rolled back."""

    spent: int
    denied: bool
    counted: int
    last_runs: dict[tuple[Hashable, ...], Run]
    traced: int


class Fuel:
    """Allows `amount` rewrites, or any number if that is None. Speculation is free.

    With `only`, it allows just the rewrites with those identities. With `trace`, every pass
    that draws on it records its visits there.
    """

    def __init__(
        self,
        amount: int | None = None,
        *,
        only: Iterable[Identity] | None = None,
        trace: "Trace | None" = None,
    ) -> None:
        if amount is not None and (amount := index(amount)) < 0:
            raise ValueError(f"an amount of fuel cannot be negative, and this is {amount}")
        self.amount = amount
        self.only = None if only is None else frozenset(only)
        self.trace = trace
        self.rewrites: list[Rewrite] = []
        """The rewrites that survived, pass after pass."""
        self.denied = False
        """Whether some final solution lacks a rewrite because this fuel refused it."""
        self._offers: list[Rewrite] = []  # speculative and refused ones too, for bisecting
        self._interrupted = False  # a pass raised, so some of its rewrites were never paid for
        self._scope: tuple[Hashable, ...] = ()
        self._last_runs: dict[tuple[Hashable, ...], Run] = {}
        self._counts: dict[Hashable, int] = {}
        self._counted: list[Hashable] = []

    @property
    def spent(self) -> int:
        """How many rewrites have been paid for."""
        return len(self.rewrites)

    @property
    def remaining(self) -> int | None:
        """How many more rewrites are allowed; None if there is no limit."""
        return None if self.amount is None else self.amount - len(self.rewrites)

    @property
    def offers(self) -> Sequence[Rewrite]:
        """All that rules proposed, in order: speculative and refused rewrites too."""
        return self._offers

    @property
    def interfered(self) -> bool:
        """Whether it ever refused a rewrite, even a speculative one, and so may have cost facts."""
        return not all(offer._granted for offer in self._offers)

    @contextmanager
    def scope(self, name: Hashable) -> Iterator[None]:
        """Put `name`, such as a function's, in the identities of rewrites made in this context."""
        outer = self._scope
        self._scope = (*outer, name)
        try:
            yield
        finally:
            self._scope = outer

    def draw(
        self,
        rule: str | Callable[..., object],
        node: ClientNode,
        replacement: "Node | AnyGraph",
        fact: object = None,
        *,
        stage: str,
    ) -> bool:
        """Ask to make a rewrite outside the solver. If the answer is True, it is paid for.

        `node` stands for the region that is replaced, and its `origin` identifies the rewrite.
        """
        name = rule if isinstance(rule, str) else rule_name(rule)
        origin = getattr(node, "origin", None)
        position = Position(origin, self._count((self._scope, stage, name, origin)))
        rewrite = Rewrite(name, name, node, replacement, fact, None, None, 0)
        rewrite._identity = Identity(self._scope, stage, 0, name, position, ())
        self._offers.append(rewrite)
        if self.remaining == 0 or (self.only is not None and rewrite.identity not in self.only):
            rewrite._granted = False
            self.denied = True
            return False
        self.rewrites.append(rewrite)
        return True

    def mark(self) -> Mark:
        """The present state, for `rollback`."""
        traced = 0 if self.trace is None else len(self.trace.passes)
        return Mark(self.spent, self.denied, len(self._counted), dict(self._last_runs), traced)

    def rollback(self, mark: Mark) -> None:
        """Refund everything since `mark`, because the caller has thrown those results away."""
        del self.rewrites[mark.spent :]
        self.denied = mark.denied
        self._last_runs = dict(mark.last_runs)
        while len(self._counted) > mark.counted:
            self._counts[self._counted.pop()] -= 1
        if self.trace is not None:
            for record in self.trace.passes[mark.traced :]:
                record.rolled_back = True

    def _count(self, key: Hashable) -> int:
        """How often `key` was counted before."""
        earlier = self._counts.get(key, 0)
        self._counts[key] = earlier + 1
        self._counted.append(key)
        return earlier

    def _begin(self, stage: str, graph: AnyGraph) -> Run:
        scope = self._scope
        return Run(scope, stage, self._count((scope, stage)), graph, self._last_runs.get(scope))

    def _pay(self, run: Run, survivors: Sequence[Rewrite], denied: bool) -> None:
        run.survivors = survivors
        self._last_runs[run.scope] = run
        self.rewrites += survivors
        self.denied |= denied

    def __repr__(self) -> str:
        only = "" if self.only is None else f", only {len(self.only)} chosen rewrites"
        return (
            f"<Fuel: {self.spent} spent of {'any' if self.amount is None else self.amount}{only}>"
        )
