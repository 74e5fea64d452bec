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
from typing import cast

from cfg import Assign, Branch, Const, Enter, Goto, Instruction, Raise, Var
from hoopl import Graph, Label, Loop
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.description import Description
from typeinfer.analysis.loops.info import LoopInfo
from typeinfer.analysis.loops.terms import (
    ZERO,
    Entry,
    Term,
    floor_divide,
    maximum,
    minimum,
)
from typeinfer.ir.hints import Unlikely
from typeinfer.legality import prefer
from typeinfer.machine import Word
from typeinfer.optimise.loops.cutting import Pieces, add_tail, compare, plus
from typeinfer.optimise.loops.edges.cases import Case
from typeinfer.optimise.loops.edges.guessing import usual_cases
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import Guard, formula, trip_count, value_of
from typeinfer.optimise.loops.planning import Plan
from typeinfer.types import BOOL, INT

MOST_NODES = 200
FEWEST_TRIPS = 16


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
            _split(editor, described, *usual_cases(editor.info, described))
            return True
        return False

    for outermost in editor.info.outermost:
        splits(outermost)


def _interior(cases: Iterable[Case], total: Term) -> tuple[Term, Term, Guard]:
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
    editor: Editor, loop: Description, settled: Mapping[Site, Case], indices: Sequence[Case]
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
