"""The least and greatest value of a term, as terms that are known when the region is entered.

Unknowns are eliminated from the latest to the earliest, each by the bound that its coefficient
calls for. A bound may mention earlier unknowns, which then cancel: under `j < n - i`, the greatest
value of `i + j` is `n - 1`.
"""

from collections.abc import Iterable
from functools import reduce
from itertools import product

from hoopl import Label
from hoopl._tuples import NamedTuple
from typeinfer.analysis.loops.description import Description, Region
from typeinfer.analysis.loops.terms import (
    ONE,
    WRAPPING,
    ZERO,
    Applied,
    Atom,
    Factors,
    Term,
    Unknown,
    floor_divide,
    maximum,
    minimum,
    wrap,
)

LOW, HIGH = -1, 1


class Unbounded(Exception):
    """The term depends on a value of which nothing is known."""


class Bound(NamedTuple):
    """A bound that holds if none of the `presumed` terms is negative."""

    term: Term
    presumed: tuple[Term, ...] = ()
    eliminated: frozenset[Unknown] = frozenset()
    is_tight: bool = True
    """Whether some iteration is likely to reach it. None reaches those of `i * i - i`."""


def _derived(term: Term, *parts: Bound) -> Bound:
    """A bound that rests on others. It is not tight if two of them eliminated one unknown."""
    eliminated = frozenset().union(*(part.eliminated for part in parts))
    are_apart = len(eliminated) == sum(len(part.eliminated) for part in parts)
    presumed = tuple(dict.fromkeys(each for part in parts for each in part.presumed))
    return Bound(term, presumed, eliminated, are_apart and all(part.is_tight for part in parts))


class Bounds:
    """Bounds over all the times that one block of a region runs."""

    def __init__(self, region: Region, label: Label) -> None:
        self._region, self._label = region, label
        self._known: dict[tuple[Term, int], Bound] = {}

    def of(self, term: Term, side: int) -> Bound:
        """The `LOW` or `HIGH` bound of a closed term. Raises `Unbounded` if it has none."""
        if not term.varies:
            return Bound(term)
        if (found := self._known.get(key := (term, side))) is None:
            steps = []
            while term.varies:
                factors = max(term.summands, key=_latest)
                times = term.summands[factors]
                steps.append(self._of_product(factors, side if times > 0 else -side))
                term += (steps[-1].term - Term({factors: 1})) * times
            found = self._known[key] = _derived(term, *steps)
        return found

    def natural(self, *terms: Term) -> tuple[Term, ...]:
        """Terms known on entry: if none of them is negative, none of these ever is."""
        lows = [self.of(term, LOW) for term in terms]
        return tuple(each for low in lows for each in (low.term, *low.presumed))

    def _of_product(self, factors: Factors, side: int) -> Bound:
        if len(factors) == 1:
            return self._of_atom(factors[0], side)
        fixed = Term({tuple(atom for atom in factors if not atom.varies): 1})
        ends = [
            [self.of(Term.of(atom), end) for end in (LOW, HIGH)] for atom in factors if atom.varies
        ]
        corners = [fixed]
        for low, high in ends:
            corners = [corner * end.term for corner, end in product(corners, (low, high))]
        extreme = reduce(maximum if side == HIGH else minimum, dict.fromkeys(corners))
        return _derived(extreme, *(_both(*pair) for pair in ends))

    def _of_atom(self, atom: Atom, side: int) -> Bound:
        if isinstance(atom, Unknown):
            if (found := self._region.range_of(atom, self._label)) is None:
                raise Unbounded
            end = found.high if side == HIGH else found.low
            return Bound(end, self.natural(*found.presumed), frozenset([atom]), found.is_tight)
        assert isinstance(atom, Applied)
        a, b = atom.parts
        if atom.function is wrap:
            return self._of_wrapped(a, b.offset, side)
        if atom.function is not floor_divide:
            parts = [self.of(part, side) for part in (a, b)]
            return _derived(atom.function(parts[0].term, parts[1].term), *parts)
        dividend, divisors = self.of(a, side), [self.of(b, end) for end in (LOW, HIGH)]
        quotients = dict.fromkeys(floor_divide(dividend.term, each.term) for each in divisors)
        extreme = reduce(maximum if side == HIGH else minimum, quotients)
        return _derived(extreme, dividend, _both(*divisors), Bound(b, self.natural(b - 1)))

    def _of_wrapped(self, term: Term, greatest: int, side: int) -> Bound:
        """It is presumed not to wrap, unless it is narrow and data may well make it."""
        kind = WRAPPING[greatest]
        try:
            bound = self.of(term, side)
            if bound.is_tight or kind.bits == 64:
                fits = self.natural(term - kind.min, -term + kind.max)
                return _derived(bound.term, bound, Bound(term, fits))
        except Unbounded:
            if kind.bits == 64:
                raise
        return Bound(Term.of(kind.max if side == HIGH else kind.min), is_tight=False)


def most_iterations(loops: Iterable[Description]) -> Bound:
    """A bound on how often a block runs, given the loops around it."""
    total, presumed = ONE, list[Term]()
    for loop in loops:
        if loop.trips is None:
            raise Unbounded
        bounds = Bounds(loop.region, loop.head)
        most = bounds.of(maximum(loop.trips, ZERO) + 1, HIGH)  # the last starts, and then leaves
        total *= most.term
        presumed += most.presumed
        for each in loop.exits.values():
            presumed += bounds.natural(*each.conditions)
    return Bound(total, tuple(presumed))


def _both(low: Bound, high: Bound) -> Bound:
    """What the two bounds of one term rest on."""
    presumed, eliminated = low.presumed + high.presumed, low.eliminated | high.eliminated
    return Bound(low.term, presumed, eliminated, low.is_tight and high.is_tight)


def _latest(factors: Factors) -> tuple[int, int]:
    return max((unknown.order for atom in factors for unknown in atom.varies), default=(-1, 0))
