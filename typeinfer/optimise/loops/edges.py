"""Give the interior of a loop a copy in which the tests of its edges are settled.

    for i in range(n):                       for i in range(0, 1): the body as it was
        if i > 0: total += a[i - 1]          for i in range(1, n - 1): total += a[i - 1] + a[i + 1]
        total += a[min(i + 1, n - 1)]        for i in range(n - 1, n): the body as it was

This is index-set splitting. A branch, a clamp or a remainder has *cases*, each of which holds while
some terms are not negative. If those are affine in the iteration, they bound a range of iterations.
The *interior* is where the usual cases all hold. Any choice of cases is right, so the usual ones
are guessed from a sample of sizes.

The interior has no checks that a guard can stand in for. Both edges share one checked copy:

    start:  limit, end = where the interior starts and ends; if it is empty, limit = total
    piece:  while done < limit: the body as it was
            if done == total: leave
            if the guard holds: while done < end: the interior's body
            limit = total; goto piece
"""

import operator
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property, partial
from itertools import product
from typing import NamedTuple, cast

from cfg import Assign, Branch, Const, Enter, Goto, Instruction, Raise, Var
from hoopl import Graph, Label, Loop
from hoopl.graphs.traversal import loops_within, reverse_postorder
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.bounds import LOW, Bounds, Unbounded
from typeinfer.analysis.loops.description import Description, Region
from typeinfer.analysis.loops.info import LoopInfo
from typeinfer.analysis.loops.terms import (
    ZERO,
    Applied,
    Atom,
    Entry,
    Length,
    Term,
    Unknown,
    exact,
    floor_divide,
    maximum,
    minimum,
)
from typeinfer.analysis.loops.values import Comparison, Range, Values
from typeinfer.ir import opcodes as op
from typeinfer.ir.hints import Unlikely
from typeinfer.ir.operation import Operation
from typeinfer.legality import legal, prefer, require
from typeinfer.machine import Word
from typeinfer.optimise.loops.cutting import Pieces, add_tail, compare, plus
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import Guard, formula, trip_count, value_of
from typeinfer.optimise.loops.planning import Plan
from typeinfer.types import BOOL, INT

MOST_NODES = 200
FEWEST_TRIPS = 16
MOST_STRIDE = 4
"""A test that moves faster is that of a tile, and the last tile may be much of the loop."""
_ITERATION = Entry("$iteration")
_LARGE, _SMALL = Term.of(1000), Term.of(2)


class _Line(NamedTuple):
    """The condition that `start + stride * k` is not negative in iteration k."""

    start: Term
    stride: int


class _Case(NamedTuple):
    """Where some conditions hold, a branch goes one way, or a node gives one of its operands."""

    choice: int
    """The position of that successor or operand."""
    lines: list[_Line]
    presumed: list[_Line]
    """Conditions too, which are expected to hold in every iteration."""
    unknowns: frozenset[Unknown]

    @property
    def moves(self) -> bool:
        return any(line.stride for line in self.lines)


def split_edges(editor: Editor) -> None:
    """Split the innermost loops that have edges."""

    def splits(loop: Loop) -> bool:
        inner = [splits(child) for child in loop.children]  # each, whatever the first gives
        if any(inner):
            return True
        with editor.trying("split_edges", loop):
            prefer(len(editor.nodes(loop.labels)) <= MOST_NODES, "it is small enough to copy")
            described = editor.hot_loop(loop)
            prefer((described.most_trips or FEWEST_TRIPS) >= FEWEST_TRIPS, "it may run often")
            prefer(described.accesses, "it touches memory only as items of known arrays")
            _split(editor, described, *_usual_cases(editor.info, described))
            return True
        return False

    for outermost in editor.info.outermost:
        splits(outermost)


# Finding the cases


class _SettledValues(Values):
    """The values of a loop in which some cases hold."""

    def __init__(self, loop: Description, settled: Mapping[Site, _Case]) -> None:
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


class _Iteration(Region):
    """One iteration of a loop's interior."""

    def __init__(self, loop: Description, settled: Mapping[Site, _Case]) -> None:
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

    def _case(self, site: Site, choice: int, *terms: Term) -> _Case | None:
        """The case in which no term is negative at a node, if its conditions are affine."""
        with suppress(Unbounded):
            lows = [Bounds(self, site.label).of(term, LOW) for term in terms]
            presumed = [_line(term) for low in lows for term in low.presumed]
            unknowns = frozenset().union(*(low.eliminated for low in lows))
            return _Case(choice, [_line(low.term) for low in lows], presumed, unknowns)
        return None

    def cases(self, site: Site) -> list[_Case | None]:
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
    def indices(self) -> list[_Case]:
        """For each index that moves with the loop, the case that it does not count from the end."""
        found = (
            self._case(site, index.position, exact(self.operand(site, index.position)))
            for site in self.values.sites
            for index in (site.operation.indices if site.operation else ())
        )
        return [case for case in found if case and case.moves]


def _line(term: Term) -> _Line:
    """Raises `Unbounded` unless the term is affine in the iteration."""
    stride = term.summands.get((_ITERATION,), 0)
    if not legal(_ITERATION not in _leaves(start := term - Term.of(_ITERATION) * stride)):
        raise Unbounded
    return _Line(start, stride)


def _leaves(*terms: Term) -> set[Atom]:
    """The atoms without parts that terms are made of."""
    atoms = (atom for term in terms for atom in term.atoms)
    return set().union(*(_leaves(*a.parts) if isinstance(a, Applied) else {a} for a in atoms))


def _unclamped(term: Term) -> Term:
    """The term with the moving part of each clamp in its place."""
    for atom in term.atoms:
        if isinstance(atom, Applied) and atom.function in (minimum, maximum) and atom.varies:
            moving = max(atom.parts, key=lambda part: len(part.varies))
            term += (_unclamped(moving) - Term.of(atom)) * term.summands.get((atom,), 0)
    return term


def _usual_cases(info: LoopInfo, loop: Description) -> tuple[dict[Site, _Case], list[_Case]]:
    """Those of the nodes, and those of the indices. One branch may show what the next one tests."""
    condition = "it tests an index against an edge that few iterations are near"
    iteration, settled = _Iteration(loop, {}), dict[Site, _Case]()
    sites = iteration.values.sites
    moves = [site for site in sites if any(case and case.moves for case in iteration.cases(site))]
    prefer(moves, condition)
    # Or else a test only picks a row for a long inner loop, whose own guard does as well.
    inner = [iteration.loops[child.head] for child in loop.loop.children]
    is_inside = any(site.label in each.order for site in moves for each in inner)
    indices = (index.varies for access in loop.accesses or () for index in access.indices)
    starts = (e.origin.varies | {each.counter} for each in inner for e in each.exits.values())
    slides = any(varies > {loop.counter} for varies in (*indices, *starts))
    prefer(is_inside or slides or not inner, "its inner loops are windows")
    sample = _Sample(info, iteration)
    while found := {
        site: case
        for site in iteration.values.sites
        if site not in settled
        for case in iteration.cases(site)
        if case and sample.has(case)
    }:
        settled |= found
        iteration = _Iteration(loop, settled)
    settled = {site: settled[site] for site in iteration.values.sites if site in settled}
    moving = [case for case in settled.values() if case.moves]
    prefer(moving, condition)
    require(iteration.values.definitions.sources[loop.head], "its usual way does not leave it")
    for case in moving:
        prefer(any(case.unknowns <= index.unknowns for index in iteration.indices), condition)
    return settled, [*filter(sample.has, iteration.indices)]


class _Sample:
    """Likely values of what enters a loop. Arrays and loops are long, and windows are short."""

    def __init__(self, info: LoopInfo, iteration: _Iteration) -> None:
        function, loop = info.function, iteration.loop
        nest = next(each for each in info.outermost if loop.head in each.labels)
        order = reverse_postorder(function.graph, [function.entry])
        in_loops = {label for each in info.nest for label in each.labels}
        before = [label for label in order[: order.index(nest.head)] if label not in in_loops]
        self._context = Region(info.definitions, [*before, *nest.labels], loops_within([nest]))
        *outer, self._loop = self._context.around(loop.head)
        self._trips = self._in_context(cast(Term, loop.trips))

        starts = (self._in_context(line.start) for case in iteration.indices for line in case.lines)
        offsets = {part[0] for start in starts for part in start.summands if len(part) == 1}
        added = Term({part: n for part, n in self._trips.summands.items() if n > 0})
        long = (each.trips or ZERO for each in outer if each.counter not in offsets)
        nested = (self._context.loops[each.head] for each in loops_within(loop.loop.children))
        lengths = (each.trips or ZERO for each in (*outer, self._loop, *nested))
        self._sizes = dict.fromkeys(
            _leaves(*map(_unclamped, lengths), *map(Term.of, offsets)), _SMALL
        )
        self._sizes |= dict.fromkeys(_leaves(added, *long), _LARGE)

    def _in_context(self, term: Term) -> Term:
        """A term in the values that enter the function, as far as that is easy."""

        def defined(atom: Atom) -> Term:
            return (type(atom) is Entry and self._loop.start(str(atom))) or Term.of(atom)

        return self._context.closed(term.mapped(defined))

    def _value(self, tenths: int, atom: Atom) -> Term:
        """What has a range, as the counter of an outer loop has, is some tenths through it."""
        span = type(atom) is Unknown and self._context.range_of(atom, self._loop.head)
        if span and span.is_tight:
            low, high = (end.mapped(partial(self._value, tenths)) for end in span[:2])
            return low + floor_divide((high - low) * tenths + 5, Term.of(10))
        return self._sizes.get(atom, _LARGE if type(atom) is Length else Term.of(atom))

    def _holds(self, line: _Line, *tenths: int) -> bool:
        """Whether it is known to hold at each of some places in this loop and the outer ones."""
        run = (self._trips - 1) * line.stride
        terms = (line.start * 10 + run * each for each in tenths)
        values = (term.mapped(partial(self._value, at)) for term, at in product(terms, tenths))
        return all(value.constant is not None and value.offset >= 0 for value in values)

    def has(self, case: _Case) -> bool:
        """Whether a case depends on some loop, and holds in all but the first and last tenths."""
        lines = [_Line(self._in_context(start), stride) for start, stride in case.lines]
        for line in lines:
            # If it would never fail were all arrays as long, its being there says that they differ.
            lengths = (atom for atom in _leaves(line.start) if type(atom) is Length)
            is_idle = any(each not in self._sizes for each in lengths) and self._holds(line, 0, 10)
            if is_idle or abs(line.stride) > MOST_STRIDE or not self._holds(line, 1, 9):
                return False
        return any(line.stride or line.start.varies for line in lines)


# Rewriting


def _interior(cases: Iterable[_Case], total: Term) -> tuple[Term, Term, Guard]:
    """Its first iteration, the one after its last, and a guard that those are right."""
    first, stop, guard = ZERO, total, Guard()
    for case in cases:
        for start, stride in case.lines:
            if stride > 0:
                first = maximum(first, -floor_divide(start, Term.of(stride)))
            elif stride < 0:
                stop = minimum(stop, floor_divide(start, Term.of(-stride)) + 1)
            else:
                guard.add([start])
        for start, stride in case.presumed:
            guard.add([start + (total - 1) * min(stride, 0)])
    guard.add([stop - first - 1])
    return first, stop, guard


def _split(
    editor: Editor, loop: Description, settled: Mapping[Site, _Case], indices: Sequence[_Case]
) -> None:
    pieces, entries, span = Pieces(editor, loop), editor.entries(loop.loop), editor.span(loop.loop)
    assign, total, limit, test = pieces.assign, pieces.total, pieces.limit, Var("%goes_on")
    first, stop, guard = _interior([*settled.values(), *indices], Term.of(Entry(total.name)))
    end, edge, interior, rest = editor.fresh("end"), Label("edge"), Label("interior"), Label("rest")
    inputs = (test, BOOL), (total, INT), (limit, INT)
    opening = [
        assign(total, trip_count(loop)),
        assign(pieces.done, Const(0)),
        assign(test, guard.fails()),
        assign(limit, value_of(first)),
        assign(limit, formula("select", inputs, INT, lambda m, *words: Word.select(*words))),
        assign(end, value_of(stop)),
    ]
    reason = f"only its edges need {len(settled)} of its tests"
    editor.draw("split_edges", editor.blocks[loop.head][-1], opening, reason)

    def settle(site: Site) -> list[Instruction]:
        if site not in settled:
            return [site.node]
        chosen = site.node.operands[settled[site].choice]
        return [cast(Assign, site.node).with_value(plus(chosen, 0))]  # a copy would not convert it

    copies = pieces.add_loop(interior, end, rest, settle)
    for site, case in settled.items():
        if isinstance(site.node, Branch):
            way = editor.successors(copies[site.label])[case.choice]
            editor.end(copies[site.label], Goto(way, span=site.node.span))
    checks = _remove_checks(editor, interior, {rest, *loop.targets})

    pieces.add_loop(edge, limit, pieces.more)
    editor.block(pieces.start, *opening, Goto(pieces.piece, span=span))
    editor.block(
        pieces.piece,
        assign(test, compare(operator.lt, pieces.done, limit)),
        Unlikely(test, edge, pieces.more, span=span),
        is_bounded=True,
    )
    guarded = editor.block("guard", *checks.branch(rest, interior, span))
    editor.block(
        pieces.more,
        assign(test, compare(operator.ne, pieces.done, total)),
        Branch(test, guarded, add_tail(editor, loop), span=span),
    )
    editor.block(rest, assign(limit, total), Goto(pieces.piece, span=span))
    editor.redirect(entries, loop.head, pieces.start)


def _remove_checks(editor: Editor, head: Label, targets: set[Label]) -> Guard:
    """Take from a new loop the checks that a guard can stand in for, and give that guard."""
    span, entry, labels = editor.blocks[head][0].span, Label("entry"), [head]
    for label in labels:
        labels += (to for to in editor.successors(label) if to not in labels and to not in targets)
    blocks = [
        [Enter(entry, span=span), Goto(head, span=span)],
        *(editor.blocks[at] for at in labels),
    ]
    blocks += ([Enter(to, span=span), Raise(Const(Exception), span=span)] for to in targets)
    info = LoopInfo(editor.info.function._replace(entry=entry, graph=Graph.of_blocks(blocks)))
    plan = Plan(cast(Description, info.describe(info.loops[0])).region)
    for site in plan.removed:
        editor.blocks[site.label][site.position] = plan.node(site)
    return plan.guard
