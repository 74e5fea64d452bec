"""Take the polls for signals out of the loops that they would keep from vectorising.

A long loop runs in strips, and only the start of a strip polls. A short one leaves its work to be
counted by the code around it, and so LLVM can unroll it.
"""

from hoopl import Loop
from typeinfer.ir import work
from typeinfer.ir.hints import Bounded
from typeinfer.ir.operation import Apply
from typeinfer.legality import prefer
from typeinfer.machine import Machine, Word
from typeinfer.optimise.loops.cutting import Pieces
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import formula
from typeinfer.types import INT

MOST_SHORT_TRIPS = 256


def strip_mine(editor: Editor, loop: Loop) -> None:
    """Inner loops must come first."""
    heads = [editor.blocks[child.head][0] for child in loop.children]
    prefer(all(type(head) is Bounded and head.iterations for head in heads), "nothing in it polls")
    description, (first, *rest) = editor.hot_loop(loop), editor.blocks[loop.head]
    trips, weight = description.most_trips, work.work_per_iteration(editor.blocks, loop)
    if trips is not None and trips <= MOST_SHORT_TRIPS and trips * weight < work.FULL_BUDGET // 16:
        editor.draw("omit_poll", rest[-1], rest[-1:], f"it runs at most {trips} times")
        editor.add([Bounded(loop.head, iterations=max(trips, 1), span=first.span), *rest])
        return
    pieces, entries = Pieces(editor, description), editor.entries(loop)
    limit = strip_end(pieces, weight, longest_strip(weight))
    editor.draw(
        "strip_mine",
        rest[-1],
        [pieces.assign(pieces.limit, limit)],
        f"it runs {description.trips} times",
    )
    pieces.build(limit, counts_work=True)
    editor.redirect(entries, loop.head, pieces.start)


def longest_strip(weight: int) -> int:
    """How many iterations of this much work may run with no poll."""
    return max(work.FULL_BUDGET // 2 // weight, 1)


def strip_end(pieces: Pieces, weight: int, longest: int) -> Apply:
    """An operation that gives where the next strip ends, and counts its work."""

    def expand(m: Machine, done: Word, total: Word) -> Word:
        size = total.minus(done).at_most(longest)
        m.work(size.times(weight).plus(weight))
        return done.plus(size)

    inputs = (pieces.done, INT), (pieces.total, INT)
    return formula("strip_end", inputs, INT, expand, polls=True)
