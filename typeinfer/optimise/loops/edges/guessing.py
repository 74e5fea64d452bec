"""Which cases are the usual ones. A wrong guess costs only time."""

from functools import partial
from itertools import product
from typing import cast

from hoopl.graphs.traversal import loops_within, reverse_postorder
from typeinfer.analysis.definitions import Site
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
    floor_divide,
    maximum,
    minimum,
)
from typeinfer.legality import prefer, require
from typeinfer.optimise.loops.edges.cases import Case, Iteration, Line, leaves

MOST_STRIDE = 4
"""A test that moves faster is that of a tile, and the last tile may be much of the loop."""
_LARGE, _SMALL = Term.of(1000), Term.of(2)


def usual_cases(info: LoopInfo, loop: Description) -> tuple[dict[Site, Case], list[Case]]:
    """The usual cases of the nodes and of the indices. One branch may show what the next tests."""
    condition = "it tests an index against an edge that few iterations are near"
    iteration, settled = Iteration(loop, {}), dict[Site, Case]()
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
        iteration = Iteration(loop, settled)
    settled = {site: settled[site] for site in iteration.values.sites if site in settled}
    moving = [case for case in settled.values() if case.moves]
    prefer(moving, condition)
    require(iteration.values.definitions.sources[loop.head], "its usual way does not leave it")
    for case in moving:
        prefer(any(case.unknowns <= index.unknowns for index in iteration.indices), condition)
    return settled, [*filter(sample.has, iteration.indices)]


class _Sample:
    """Likely values of what enters a loop. Arrays and loops are long, and windows are short."""

    def __init__(self, info: LoopInfo, iteration: Iteration) -> None:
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
            leaves(*map(_unclamped, lengths), *map(Term.of, offsets)), _SMALL
        )
        self._sizes |= dict.fromkeys(leaves(added, *long), _LARGE)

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

    def _holds(self, line: Line, *tenths: int) -> bool:
        """Whether it is known to hold at each of some places in this loop and the outer ones."""
        run = (self._trips - 1) * line.stride
        terms = (line.start * 10 + run * each for each in tenths)
        values = (term.mapped(partial(self._value, at)) for term, at in product(terms, tenths))
        return all(value.constant is not None and value.offset >= 0 for value in values)

    def has(self, case: Case) -> bool:
        """Whether a case depends on some loop, and holds in all but the first and last tenths."""
        lines = [Line(self._in_context(start), stride) for start, stride in case.lines]
        for line in lines:
            # If it would never fail were all arrays as long, its being there says that they differ.
            lengths = (atom for atom in leaves(line.start) if type(atom) is Length)
            is_idle = any(each not in self._sizes for each in lengths) and self._holds(line, 0, 10)
            if is_idle or abs(line.stride) > MOST_STRIDE or not self._holds(line, 1, 9):
                return False
        return any(line.stride or line.start.varies for line in lines)


def _unclamped(term: Term) -> Term:
    """The term with the moving part of each clamp in its place."""
    for atom in term.atoms:
        if isinstance(atom, Applied) and atom.function in (minimum, maximum) and atom.varies:
            moving = max(atom.parts, key=lambda part: len(part.varies))
            term += (_unclamped(moving) - Term.of(atom)) * term.summands.get((atom,), 0)
    return term
