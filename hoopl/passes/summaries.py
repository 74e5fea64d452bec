"""Analysis across functions: a summary of each, made on demand from those of its callees.

    solve(function):
        while function is stale:
            new = summarise(function), in which reading a callee's summary first solves the
                  callee, unless that is already being solved: then it gives the summary so far
            if new is not below the function's summary:
                raise the summary, widening if it has had a value before
                make every function that has read it stale, and solve those

Only recursion makes a function stale a second time, so nothing else is ever widened.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Generic, TypeVar

from hoopl.errors import FactError, NoFixpoint
from hoopl.lattices.lattice import F, Lattice, check_is_lattice
from hoopl.solver.mutation import ATOMS, has_changed, is_mutable, snapshot

K = TypeVar("K", bound=Hashable)

MOST_NESTING = 12
"""How many calls of `summarise` may be on Python's stack. Deeper callees wait on a list."""


class Summaries(Mapping[K, F]):
    """The least summaries for which `summarise(key, summary_of)` gives nothing new.

    A key is a function, or anything hashable, such as a function and the fact at its entry.
    `summarise` reads its callees by `summary_of(key)`, which gives the lattice's bottom for a
    recursive call at first. It may be called many times for one key, so it must be pure.
    Indexing solves a key and all that it needs. Iterating gives the keys solved so far.
    """

    def __init__(
        self,
        lattice: Lattice[F],
        summarise: Callable[[K, Callable[[K], F]], F],
        *,
        max_visits: int = 1000,
        max_depth: int = 100_000,
    ) -> None:
        """`max_visits` bounds the rises of one summary, and `max_depth` a chain of calls."""
        check_is_lattice(lattice, "Summaries")
        self.lattice, self.summarise = lattice, summarise
        self.max_visits, self.max_depth = max_visits, max_depth
        self._solved: dict[K, F] = {}
        self._search: _Search[K, F] | None = None

    def __getitem__(self, key: K) -> F:
        if self._search is not None:  # `summarise` has indexed this in place of `summary_of`
            return self._search.summary_of(key)
        if key not in self._solved:
            self._search = search = _Search(self)
            try:
                search.solve(key)
            finally:
                self._search = None
            self._solved.update(search.summaries)  # an exception leaves no half-risen summary
        return self._solved[key]

    def __contains__(self, key: object) -> bool:
        return key in self._solved

    def __iter__(self) -> Iterator[K]:
        return iter(self._solved)

    def __len__(self) -> int:
        return len(self._solved)


class _Search(Generic[K, F]):
    """The solving of one key, and of every unsolved key that it needs."""

    def __init__(self, problem: Summaries[K, F]) -> None:
        self.problem = problem
        self.summaries: dict[K, F] = {}
        self.readers: dict[K, dict[K, None]] = {}  # since the summary last rose, in order
        self.fresh: set[K] = set()  # no summary that these have read has risen since
        self.unfinished: set[K] = set()
        self.rises: dict[K, int] = {}
        self.callers: list[tuple[K, list[K]]] = []  # each with the callees that it must wait for
        self.immutable = set(ATOMS)
        self.lent: list[tuple[K, F, object]] = []  # mutable summaries that callers have read

    def solve(self, root: K) -> None:
        """Summarise `root`, and whatever that makes stale, until all of them are fresh."""
        pending = [(root, False)]
        while pending:
            key, resumed = pending.pop()
            if not resumed and (key in self.fresh or key in self.unfinished):
                continue
            if key in self.fresh:
                self.unfinished.remove(key)
                continue
            self.unfinished.add(key)
            if len(self.unfinished) > self.problem.max_depth:
                raise NoFixpoint(
                    f"a chain of calls is {self.problem.max_depth} long at {key!r} "
                    "(give recursive calls fewer distinct keys, or raise max_depth)"
                )
            pending.append((key, True))
            pending += [(other, False) for other in reversed(self._visit(key))]

    def summary_of(self, callee: K) -> F:
        """What `summarise` is given to read its callees by."""
        solved = self.problem._solved
        summary = solved[callee] if callee in solved else self._so_far(callee)
        if type(summary) not in self.immutable and is_mutable(summary, self.immutable):
            self.lent.append((callee, summary, snapshot(summary)))
        return summary

    def _so_far(self, callee: K) -> F:
        caller, awaited = self.callers[-1]
        if callee not in self.summaries and callee not in self.unfinished:
            if len(self.callers) < MOST_NESTING:
                self.solve(callee)
            else:
                awaited.append(callee)
        self.readers.setdefault(callee, {})[caller] = None
        return self.summaries.get(callee, self.problem.lattice.bottom)

    def _visit(self, key: K) -> list[K]:
        """Summarise `key` once, and give the keys to solve before it is looked at again."""
        problem, lattice = self.problem, self.problem.lattice
        awaited: list[K] = []
        lent_before = len(self.lent)
        self.fresh.add(key)
        self.callers.append((key, awaited))
        try:
            new = problem.summarise(key, self.summary_of)
        except Exception as error:
            error.add_note(f"while summarising {key!r}")
            raise
        finally:
            self.callers.pop()
        while len(self.lent) > lent_before:
            callee, summary, before = self.lent.pop()
            if has_changed(summary, before):
                raise FactError(f"summarising {key!r} changed the summary of {callee!r} in place")
        if awaited:
            self.fresh.discard(key)
            return awaited
        if not lattice.admits(new):
            kind = type(lattice).__name__
            raise FactError(f"the summary of {key!r} is {new!r}, where a fact of {kind} was due")
        if key in self.summaries:
            old = self.summaries[key]
            if lattice.equal(joined := lattice.join(old, new), old):
                return []
            new = lattice.widen(old, joined)
        self.summaries[key] = new
        self.rises[key] = self.rises.get(key, 0) + 1
        if self.rises[key] > problem.max_visits:
            raise NoFixpoint(
                f"the summary of {key!r} is still changing after {problem.max_visits} visits "
                f"(give the lattice a widen() or raise max_visits); it was last {new!r}"
            )
        readers = list(self.readers.pop(key, ()))
        self.fresh.difference_update(readers)
        return readers
