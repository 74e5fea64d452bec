"""The cases of a branch, a clamp or a remainder, as conditions that are affine in the iteration."""

from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from functools import cached_property, partial
from typing import NamedTuple, cast

from cfg import Branch
from hoopl import Label
from hoopl.graphs.traversal import loops_within
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.bounds import LOW, Bounds, Unbounded
from typeinfer.analysis.loops.description import Description, Region
from typeinfer.analysis.loops.terms import (
    Applied,
    Atom,
    Entry,
    Term,
    Unknown,
    exact,
)
from typeinfer.analysis.loops.values import Comparison, Range, Values
from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import Operation
from typeinfer.legality import legal
from typeinfer.types import INT

_ITERATION = Entry("$iteration")


class Line(NamedTuple):
    """The condition that `start + stride * k` is not negative in iteration k."""

    start: Term
    stride: int


class Case(NamedTuple):
    """Where some conditions hold, a branch goes one way, or a node gives one of its operands."""

    choice: int
    """The position of that successor or operand."""
    lines: list[Line]
    presumed: list[Line]
    """Conditions too, which are expected to hold in every iteration."""
    unknowns: frozenset[Unknown]

    @property
    def moves(self) -> bool:
        """Whether it may hold in some iterations and not in others."""
        return any(line.stride for line in self.lines)


class _SettledValues(Values):
    """The values of a loop in which some cases hold."""

    def __init__(self, loop: Description, settled: Mapping[Site, Case]) -> None:
        self._settled, definitions = settled, copy(loop.region.values.definitions)
        sources: dict[Label, list[Label]] = {label: [] for label in loop.order}
        reached: list[Site] = []
        for label in (label for label in loop.order if sources[label] or label is loop.head):
            reached += definitions.sites[label]
            ways, case = definitions.blocks[label].successors(), settled.get(reached[-1])
            for to in [ways[case.choice]] if case else ways:
                sources.get(to, []).append(label)
        definitions.sources = definitions.sources | sources
        super().__init__(definitions, loop.loop.labels, fold=True)
        self.sites = reached

    def _defined_at(self, site: Site) -> Term:
        case = self._settled.get(site)
        return self.operand(site, case.choice) if case else super()._defined_at(site)


class Iteration(Region):
    """One iteration of a loop's interior."""

    def __init__(self, loop: Description, settled: Mapping[Site, Case]) -> None:
        self.loop = loop
        self.values = _SettledValues(loop, settled) if settled else loop.region.values
        # An edge comes first, so the loop's own induction variables are those that it always had.
        inner = {each.head: Description(self, each) for each in loops_within(loop.loop.children)}
        self.loops = {loop.head: loop, **inner}
        self._counts = {*loop.exits, *(head for head in inner if head in inner[head].exits)}

    def range_of(self, unknown: Unknown, label: Label) -> Range | None:
        if unknown != self.loop.counter:
            return super().range_of(unknown, label)
        counter = self.loop.first(Term.of(unknown)) + Term.of(_ITERATION)
        return Range(counter, counter, is_tight=True)

    def _case(self, site: Site, choice: int, *terms: Term) -> Case | None:
        """The case in which no term is negative at a node, if its conditions are affine."""
        with suppress(Unbounded):
            lows = [Bounds(self, site.label).of(term, LOW) for term in terms]
            presumed = [_line(term) for low in lows for term in low.presumed]
            unknowns = frozenset().union(*(low.eliminated for low in lows))
            return Case(choice, [_line(low.term) for low in lows], presumed, unknowns)
        return None

    def cases(self, site: Site) -> list[Case | None]:
        """Those of a branch, a clamp or a remainder."""
        case = partial(self._case, site)
        if isinstance(site.node, Branch) and site.label not in self._counts:
            test = self.values.meanings.get(self.values.operand(site, 0).atom)
            if type(test) is not Comparison:
                return []
            left, right, *presumed = (exact(self.closed(t)) for t in (*test[1:3], *test.presumed))
            below, equal, above = (test.relation.functions[0](sign, 0) for sign in (-1, 0, 1))
            sides = (above, left - right), (below, right - left)
            return [case(int(not holds), gap - (holds != equal), *presumed) for holds, gap in sides]
        if site.opcode not in (op.MIN, op.MAX, op.ABS, op.MOD) or not site.node.writes():
            return []
        operation = cast(Operation, site.operation)
        if not legal(all(kind is INT for kind in (*operation.operands, operation.result))):
            return []
        match site.opcode, [exact(self.operand(site, at)) for at in range(len(operation.operands))]:
            case op.MAX, [a, b]:
                return [case(0, a - b), case(1, b - a)]
            case op.MIN, [a, b]:
                return [case(0, b - a), case(1, a - b)]
            case op.ABS, [a]:
                return [case(0, a)]
            case op.MOD, [a, b]:
                return [case(0, a, b - a - 1)]
        return []

    @cached_property
    def indices(self) -> list[Case]:
        """For each index that moves with the loop, the case that it does not count from the end."""
        found = (
            self._case(site, index.position, exact(self.operand(site, index.position)))
            for site in self.values.sites
            for index in (site.operation.indices if site.operation else ())
        )
        return [case for case in found if case and case.moves]


def _line(term: Term) -> Line:
    """Raises `Unbounded` unless the term is affine in the iteration."""
    stride = term.summands.get((_ITERATION,), 0)
    if not legal(_ITERATION not in leaves(start := term - Term.of(_ITERATION) * stride)):
        raise Unbounded
    return Line(start, stride)


def leaves(*terms: Term) -> set[Atom]:
    """The atoms without parts that terms are made of."""
    atoms = (atom for term in terms for atom in term.atoms)
    return set().union(*(leaves(*a.parts) if isinstance(a, Applied) else {a} for a in atoms))
