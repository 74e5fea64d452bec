"""The fact at a loop head."""

from collections.abc import Collection, Iterable
from typing import Generic

from hoopl.graphs.nodes import Label
from hoopl.lattices.lattice import F
from hoopl.solver.attempt import NOTHING, Attempt

MOST_FUTILE_RESTARTS = 8
"""How often a head takes back its widening only to rise again, which nests would multiply."""


class Head(Generic[F]):
    """A fact that accumulates, which is what makes the iteration end.

    Rewriting makes even a monotone transfer non-monotone, so a narrowed fact may turn out too
    small. It then rises again and is left there, or the two could alternate for ever.
    """

    def __init__(self, attempt: Attempt[F], label: Label | None, fact: F = NOTHING) -> None:
        assert label is not None, "only a labelled block can be jumped back to"
        self._attempt, self._label, self.fact = attempt, label, fact
        self._entered: Collection[F] = ()
        self._restarted, self._futile_restarts = False, 0
        self.start_afresh()

    def start_afresh(self) -> None:
        """Allow narrowing again, because what surrounds the loop has changed."""
        self._may_narrow = self._attempt.narrows
        self._narrowed = False

    def _joined(self, facts: Iterable[F]) -> F:
        extend, joined = self._attempt.join, self.fact
        for fact in facts:
            if joined is NOTHING:
                joined = fact
            elif fact is not joined:
                extended, changed = extend(joined, fact, self._label)
                if changed:
                    joined = extended
        return joined

    def join(self, facts: Iterable[F]) -> None:
        """Take in what enters the loop. Widening that would lose an outer loop's counter."""
        earlier, self._entered = self._entered, tuple(facts)
        joined = self._joined(self._entered)
        if joined is not self.fact:
            self.fact = joined
            self.start_afresh()
        if earlier and self._attempt.has_narrowed and self._futile_restarts < MOST_FUTILE_RESTARTS:
            self._restart_if_fallen(earlier)

    def _restart_if_fallen(self, earlier: Iterable[F]) -> None:
        """Narrow toward what enters alone, if that has fallen, and let the loop rise from there.

            i = 0
            do: (an inner loop); i += 1; while i < 100

        The inner loop gets `i` widened, and carries it round. Its back edge would then keep
        `i` wide for ever, although the outer head has narrowed it.
        """
        attempt, lattice = self._attempt, self._attempt.lattice
        entering = join_all(attempt, self._entered, self._label)
        if entering is NOTHING or all(lattice.below(fact, entering) for fact in earlier):
            return
        if self._fall_toward(entering):
            self._restarted = True
            self.start_afresh()

    def widen(self, facts: Iterable[F]) -> bool:
        """Take in what comes round the loop, and say whether the fact rose."""
        joined = self._joined(facts)
        if joined is self.fact:
            return False
        if self._attempt.widens and self.fact is not NOTHING:
            joined = self._attempt.widen(self.fact, joined)
            self._attempt.check_made(joined, "widen")
        if self._narrowed:
            self._may_narrow = False
        if self._restarted:
            self._restarted = False
            self._futile_restarts += 1
        self.fact = joined
        return True

    def narrow(self, facts: Iterable[F]) -> bool:
        """Given all that reaches a settled head, say whether its fact fell."""
        if not self._may_narrow:
            return False
        arriving = join_all(self._attempt, facts, self._label)
        if arriving is NOTHING or not self._fall_toward(arriving):
            return False
        self._narrowed = self._attempt.has_narrowed = True
        return True

    def _fall_toward(self, lower: F) -> bool:
        lattice = self._attempt.lattice
        narrowed = self._attempt.narrow(self.fact, lower)
        if narrowed is self.fact:
            return False
        self._attempt.check_made(narrowed, "narrow")
        if lattice.equal(narrowed, self.fact):
            return False
        self.fact = narrowed
        return True


def join_all(attempt: Attempt[F], facts: Iterable[F], label: Label) -> F:
    """The join of the facts that meet at `label`, or NOTHING if there are none."""
    joined: F = NOTHING
    for fact in facts:
        if joined is NOTHING:
            joined = fact
        elif fact is not joined:
            joined, _ = attempt.join(joined, fact, label)
    return joined
