"""The fact at a loop head."""

from collections.abc import Iterable
from typing import Any

from hoopl.graphs.nodes import Label
from hoopl.solver.attempt import Attempt

NOTHING: Any = object()
"""No fact: nothing reaches this point. That is not the lattice's bottom, on which rules fire."""


class Head:
    """A fact that accumulates, which is what makes the iteration end.

    Rewriting makes even a monotone transfer non-monotone, so a narrowed fact may turn out too
    small. It then rises again and is left there, or the two could alternate for ever.
    """

    __slots__ = ("_attempt", "_label", "_may_narrow", "_narrowed", "fact")

    def __init__(self, attempt: Attempt, label: Label | None, fact: Any = NOTHING) -> None:
        assert label is not None, "only a labelled block can be jumped back to"
        self._attempt, self._label, self.fact = attempt, label, fact
        self.start_afresh()

    def start_afresh(self) -> None:
        """What surrounds the loop has changed, so a rise no longer speaks against narrowing."""
        self._may_narrow = self._attempt.narrows
        self._narrowed = False

    def _joined(self, facts: Iterable[Any]) -> Any:
        extend, joined = self._attempt.lattice.extend, self.fact
        for fact in facts:
            if joined is NOTHING:
                joined = fact
            elif fact is not joined:
                extended, changed = extend(joined, fact, self._label)
                if changed:
                    joined = extended
        return joined

    def join(self, facts: Iterable[Any]) -> None:
        """Take in what enters the loop. Widening that would lose an outer loop's counter."""
        joined = self._joined(facts)
        if joined is not self.fact:
            self.fact = joined
            self.start_afresh()

    def widen(self, facts: Iterable[Any]) -> bool:
        """Take in what comes round the loop, and say whether the fact rose."""
        joined = self._joined(facts)
        if joined is self.fact:
            return False
        if self._attempt.widens and self.fact is not NOTHING:
            joined = self._attempt.lattice.widen(self.fact, joined)
        if self._narrowed:
            self._may_narrow = False
        self.fact = joined
        return True

    def narrow(self, facts: Iterable[Any]) -> bool:
        """Given all that reaches a settled head, say whether its fact fell."""
        if not self._may_narrow:
            return False
        lattice, arriving = self._attempt.lattice, join_all(self._attempt, facts, self._label)
        narrowed = self.fact if arriving is NOTHING else lattice.narrow(self.fact, arriving)
        if narrowed is self.fact or lattice.equal(narrowed, self.fact):
            return False
        self.fact, self._narrowed = narrowed, True
        return True


def join_all(attempt: Attempt, facts: Iterable[Any], label: Any) -> Any:
    """The join of the facts that meet at `label`, or NOTHING if there are none."""
    joined = NOTHING
    for fact in facts:
        if joined is NOTHING:
            joined = fact
        elif fact is not joined:
            joined, _ = attempt.lattice.extend(joined, fact, label)
    return joined
