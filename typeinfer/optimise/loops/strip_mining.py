"""Take the polls for signals out of the loops that they would keep from vectorising.

A long loop runs in strips, and only the start of a strip polls. A short one leaves its work to be
counted by the code around it, and so LLVM can unroll it. One whose iterations keep the
processor waiting counts its work in that time, and compiles sooner as it is.
"""

from cfg import Const
from hoopl import Loop
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.description import Description
from typeinfer.ir import opcodes as op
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
LONG_LATENCY = 6
"""Cycles from one iteration to the next, which hide the counting."""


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
    may_be_brief = description.has_other_exits and loop not in editor.info.outermost
    prefer(not may_be_brief, "it is not an inner loop that data may end at once")
    prefer(not _divides(description), "it waits for no division")
    latencies = (_latency(editor, description, name) for name in editor.info.carried(loop))
    prefer(max(latencies, default=0) < LONG_LATENCY, "its iterations do not wait for each other")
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


def _divides(loop: Description) -> bool:
    """Whether every iteration divides by a variable. LLVM's vectors only make that slower."""
    divisions = (site for site in loop.sites if site.opcode in (op.FLOORDIV, op.MOD, op.DIVMOD))
    return any(
        site.label in loop.spine and type(site.node.operands[1]) is not Const and loop.varies(site)
        for site in divisions
    )


def _latency(editor: Editor, loop: Description, name: str) -> int:
    """About how many cycles a carried variable takes to follow from its last value."""
    if not loop.is_recurrent(name) or loop.induction(name):
        return 0
    steps = [each for each in loop.dependents(name) if isinstance(each, Site) and each.opcode]
    if total := loop.reduction(name):  # only floats must be combined in order
        steps = [site for site, _ in total.updates if site.gives_float and not editor.fastmath]
    return sum(3 if site.gives_float or site.opcode is op.MUL else 1 for site in steps)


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
