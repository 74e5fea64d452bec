"""What is known of a loop: its induction variables, trip count and accesses.

    i = 0                       i is an induction variable, with start 0 and step 1
    while n > i:                a counted exit, which gives the trip count n
        total += a[i][k + 1]    a reduction, and a load of a[i, k + 1]
        i = 1 + i

All of it is said in terms of the values with which a *region* is entered: the loop itself, or one
around it. Each counted loop of the region has one unknown, its *counter*, and its induction
variables are terms in that.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import cast

from cfg import Branch
from cfg.ir.values import Operand
from hoopl import Label, Loop
from hoopl._tuples import NamedTuple
from typeinfer.analysis.definitions import Definitions, Phi, Site
from typeinfer.analysis.loops.recurrences import Recurrences
from typeinfer.analysis.loops.terms import (
    ONE,
    ZERO,
    Applied,
    Term,
    Unknown,
    exact,
    floor_divide,
    maximum,
    minimum,
    wrap,
)
from typeinfer.analysis.loops.values import Comparison, Range, Values, common
from typeinfer.ir import opcodes as op
from typeinfer.ir.effects import Effects
from typeinfer.ir.operation import effects_of
from typeinfer.legality import legal
from typeinfer.types import INT, Array


class Induction(NamedTuple):
    """A variable that is `start + step * k` at the head of iteration k."""

    start: Term
    step: Term


class Exit(NamedTuple):
    """A test that every iteration makes, and passes while `left relation right`.

    The two are the values in the first iteration, and the gap between them closes by `speed` in
    each. The relation is `<`, `<=` or `!=`.
    """

    label: Label
    relation: op.Opcode
    left: Term
    right: Term
    speed: Term
    presumed: tuple[Term, ...]
    """None of these may be negative, or the test is not this one."""
    trips: Term
    """How many iterations pass it, if that is positive and the gap does close."""
    origin: Term
    """The first value of a counter that rises by one.

    It is the loop's own index where it can be, since the bounds of `j * n` are tighter than those
    of `(start + k) * n` when `start` varies.
    """

    @property
    def conditions(self) -> tuple[Term, ...]:
        """The terms that must not be negative for `trips` to be right."""
        return *self.presumed, self.trips if self.relation is op.NE else self.speed - 1


class Access(NamedTuple):
    """A load or a store of one item, in the indices of an array that is known on entry."""

    site: Site
    array: Operand
    kind: Array
    indices: tuple[Term, ...]

    @property
    def is_store(self) -> bool:
        return self.site.opcode is op.STORE


class Region:
    """Blocks that are entered at one point, and the loops among them."""

    def __init__(
        self,
        definitions: Definitions,
        labels: Sequence[Label],
        loops: Sequence[Loop] = (),
        *,
        fold: bool = True,
    ) -> None:
        self.values = Values(definitions, labels, fold=fold)
        self.loops = {loop.head: Description(self, loop) for loop in loops}
        """By their heads, each before those inside it."""

    def closed(self, term: Term) -> Term:
        """The term with each induction variable written in its loop's counter."""
        phis = [(each, phi) for each in term.varies if (phi := self.values.carried.get(each))]
        forms = {each: form for each, phi in phis if (form := self.loops[phi.label].form(phi.name))}
        return term.substituted(forms) if forms else term

    def operand(self, site: Site, position: int) -> Term:
        """The term for an operand of a node."""
        return self.closed(self.values.operand(site, position))

    def result(self, site: Site) -> Term:
        """The term for the value that a node assigns."""
        return self.closed(self.values.of(site, site.node.writes()[0]))

    def around(self, label: Label) -> list[Description]:
        """The loops that hold a block, from the outermost in."""
        return [loop for loop in self.loops.values() if label in loop.order]

    def range_of(self, unknown: Unknown, label: Label) -> Range | None:
        """The bounds of an unknown, as a block sees it."""
        for loop in self.loops.values():
            if loop.counter == unknown:
                return loop.range_at(label)
        meaning = self.values.meanings.get(unknown)
        if type(meaning) is not Range:
            return Range(ZERO, ONE) if type(meaning) is Comparison else None
        low, high, *presumed = (exact(self.closed(t)) for t in (*meaning[:2], *meaning.presumed))
        return Range(low, high, tuple(presumed), meaning.is_tight)


class Description(Recurrences):
    """One loop of a region. Every way into the loop must go through its head."""

    def __init__(self, region: Region, loop: Loop) -> None:
        super().__init__(region.values.definitions, loop)
        self.region, self._values = region, region.values
        self.counter = Unknown("the counter", (self._values.order[loop.head], 0))
        self._forms: dict[str, Term] = {}
        self._inductions: dict[str, Induction | None] = {}
        self._ranges: dict[Label, Range] = {}

    # Branches

    def _last(self, label: Label) -> Site:
        """The node that ends a block."""
        return self._definitions.sites[label][-1]

    @property
    def has_other_exits(self) -> bool:
        """Whether a branch that is not a counted exit can leave it."""
        return any(self.ways_out(label) for label in self.order if label not in self.exits)

    def deciding(self, label: Label) -> frozenset[Unknown]:
        """The unknowns that decide whether an iteration that passes the counted exits gets here."""
        here = self.order[label]
        since = max(self.order[each] for each in self.spine if self.order[each] <= here)
        found: set[Unknown] = set()
        for each in self.loop.labels[:here]:
            is_open = self.order[each] >= since or self.ways_out(each)
            is_data = is_open and each in self._own and each not in self.exits
            if is_data and (test := self._test(each)):
                found |= self.region.closed(test.left - test.right).varies
        return frozenset(found)

    @cached_property
    def _own(self) -> set[Label]:
        return set(self.order).difference(*(child.labels for child in self.loop.children))

    def _test(self, label: Label) -> Comparison | None:
        """What the branch at the end of a block asks, were its condition an integer."""
        if not isinstance((site := self._last(label)).node, Branch):
            return None
        condition = self._values.operand(site, 0)
        meaning = self._values.meanings.get(condition.atom)
        return meaning if type(meaning) is Comparison else Comparison(op.NE, condition, ZERO)

    # Induction variables

    def is_invariant(self, term: Term) -> bool:
        """Whether a term has one value throughout a run of the loop."""
        first, count = self.counter.order[0], len(self.order)
        return not (term.varies and any(0 <= each.order[0] - first < count for each in term.varies))

    def start(self, name: str) -> Term | None:
        """The value with which a variable enters the loop."""
        found = common([self._values.of(each, name) for each in self._incoming(name, back=False)])
        if found is None and self.counter.order[0] == 0:
            return self._values.of(None, name)
        return found

    def induction(self, name: str) -> Induction | None:
        """How a variable that the loop assigns changes, if by the same amount in each iteration."""
        if name not in self._inductions:
            self._inductions[name] = self._induction(name)
        return self._inductions[name]

    def _induction(self, name: str) -> Induction | None:
        following = common([self._values.of(each, name) for each in self._incoming(name)])
        start = self.start(name)
        if following is None or start is None:
            return None
        step = following - self._values.of(Phi(self.head, name), name)
        return Induction(start, step) if legal(self.is_invariant(step)) else None

    def form(self, name: str) -> Term | None:
        """The value of an induction variable at the head, as a term in the counter."""
        if name not in self._forms and self.exits and (induction := self.induction(name)):
            start, step = map(self.region.closed, induction)
            self._forms[name] = start + step * self.iteration
        return self._forms.get(name)

    def _affine(self, term: Term) -> Induction | None:
        """The value of a term in the first iteration, and what each iteration adds to it."""
        if self.is_invariant(term):
            return Induction(term, ZERO)
        starts, following = {}, {}
        for unknown in term.varies:
            phi = self._values.carried.get(unknown)
            if phi and phi.label is self.head and (induction := self.induction(phi.name)):
                starts[unknown] = induction.start
                following[unknown] = Term.of(unknown) + induction.step
        start, step = term.substituted(starts), term.substituted(following) - term
        return Induction(start, step) if legal(all(map(self.is_invariant, (start, step)))) else None

    # The trip count

    @cached_property
    def exits(self) -> dict[Label, Exit]:
        """The counted exits, in order. A loop that has one is *counted*."""
        tests = (label for label in self.order if self.ways_out(label))
        certain = (label for label in tests if legal(label in self.spine))
        return {label: found for label in certain if (found := self._exit(label))}

    def _exit(self, label: Label) -> Exit | None:
        if not (test := self._test(label)) or not all(map(self.is_invariant, test.presumed)):
            return None
        stays_if_true = cast(Branch, self._last(label).node).if_true in self.order
        relation = test.relation if stays_if_true else cast(op.Opcode, test.relation.negated)
        sides = [self._affine(_unwrapped(side)) for side in (test.left, test.right)]
        if relation is op.EQ or not (sides[0] and sides[1]):
            return None
        left, right = sides[0], sides[1]
        is_falling = relation is op.NE and (left.step - right.step).offset < 0
        if relation in (op.GT, op.GE) or is_falling:
            left, right, relation = right, left, cast(op.Opcode, relation.swapped)
        speed = left.step - right.step
        moving = [side for side in (left, right) if side.step != ZERO]
        is_unit = speed == ONE and len(moving) == 1
        if not legal(speed.constant is None or speed.constant > 0):
            return None
        if not legal(is_unit or relation is not op.NE):
            return None
        # An integer that wraps can pass its bound unnoticed, unless it must meet it.
        may_wrap = any(side.step.may_wrap for side in moving)
        if not legal((is_unit and relation is not op.LE) or not may_wrap):
            return None
        first, last, speed, *presumed = (
            exact(self.region.closed(term))
            for term in (left.start, right.start, speed, *test.presumed)
        )
        origin = ZERO if not is_unit else first if moving == [left] else -last
        trips = floor_divide(last - first - (relation is not op.LE), speed) + 1
        return Exit(label, relation, first, last, speed, tuple(presumed), trips, origin)

    @cached_property
    def trips(self) -> Term | None:
        """How many iterations pass all the counted exits, if that is positive."""
        return reduce(minimum, (each.trips for each in self.exits.values())) if self.exits else None

    @property
    def most_trips(self) -> int | None:
        """A constant bound on the number of whole iterations, if there is one."""
        bounds = [
            max(trips, 0)
            for each in self.exits.values()
            if (trips := each.trips.constant) is not None
            and legal(all(term.is_natural for term in each.conditions))
        ]
        return min(bounds, default=None)

    @property
    def has_known_trips(self) -> bool:
        """Whether code before the region can work out the trip count."""
        return bool(self.exits) and all(
            0 < (each.speed.constant or 0) <= INT.max
            and not (each.presumed or (each.left.varies | each.right.varies))
            for each in self.exits.values()
        )

    @cached_property
    def _origin(self) -> Term:
        return next(iter(self.exits.values())).origin

    @cached_property
    def iteration(self) -> Term:
        """How many whole iterations came before this one."""
        return Term.of(self.counter) - self._origin

    def range_at(self, label: Label) -> Range | None:
        """The bounds of the counter, as a block of the region sees it."""
        if self.trips is None or label in self._ranges:
            return self._ranges.get(label)
        here = self.order.get(label, -1)
        passed = [each for each in self.exits.values() if legal(self.order[each.label] < here)]
        last = reduce(minimum, [e.trips - 1 for e in passed] or [maximum(self.trips, ZERO)])
        presumed = (term for each in passed or self.exits.values() for term in each.conditions)
        found = Range(self._origin, self._origin + last, tuple(presumed), is_tight=here >= 0)
        return self._ranges.setdefault(label, found)

    def stride(self, term: Term) -> Term | None:
        """What each iteration adds to a closed term, if that is known on entry."""
        step = term.substituted({self.counter: Term.of(self.counter) + 1}) - term
        return None if step.varies else step

    def first(self, term: Term) -> Term:
        """A closed term as it is in the first iteration."""
        return term.substituted({self.counter: self._origin})

    # Memory

    @cached_property
    def accesses(self) -> list[Access] | None:
        """Its loads and stores in order, or None if it may touch memory in any other way."""
        found = []
        for site in self.sites:
            if site.opcode in (op.LOAD, op.STORE) and (view := self._values.indexed(site)):
                indices = (self.region.closed(each) for each in view.indices if type(each) is Term)
                found.append(Access(site, view.array, view.kind, tuple(indices)))
            elif not legal(_leaves_memory_alone(effects_of(site.node))):
                return None
        return found


def _leaves_memory_alone(effects: Effects) -> bool:
    return not (effects.reads or effects.writes or effects.polls or effects.may_diverge)


def _unwrapped(term: Term) -> Term:
    """The inverse of `exact`."""
    atom = term.atom
    if isinstance(atom, Applied) and atom.function is wrap and atom.parts[1].offset == INT.max:
        return Term(atom.parts[0].summands, may_wrap=True)
    return term
