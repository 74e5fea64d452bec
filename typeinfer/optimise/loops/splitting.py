"""Split a loop's range where its body changes, so that each part can vectorise.

d[i, j] = min(d[i, j], d[i, k] + d[k, j])    before and after `j == k`, no store is to `d[i, k]`
for q in range(p * p, n, p): ...             from some `p` on, the inner loop is empty
"""

from itertools import product

from cfg import Assign, Branch, Goto, Var
from hoopl import Loop
from typeinfer.analysis.loops.bounds import Bounds, Unbounded
from typeinfer.analysis.loops.dependences import meeting
from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import effects_of
from typeinfer.legality import Declined, prefer, require
from typeinfer.machine import Machine, Word
from typeinfer.optimise.loops.cutting import Pieces
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import Guard, formula, value_of
from typeinfer.types import INT

FEWEST_TRIPS = 32


def _piece_end(_m: Machine, done: Word, total: Word, pivot: Word) -> Word:
    is_last = (total - done < FEWEST_TRIPS) | (done > pivot)
    return is_last.select(total, pivot.at_least(done + 1).at_most(total))


def split_loop(editor: Editor, loop: Loop) -> None:
    """Give a piece of its own to the one iteration that stores an item which all of them read.

    Any split is right, so all that matters is whether this one pays.
    """
    nodes = editor.nodes(loop.labels)
    prefer(
        not any(effects_of(node).may_raise for node in nodes),
        "it could vectorise",
    )
    description = editor.hot_loop(loop)
    accesses = description.accesses or []
    # A loop such as `range(k + 1, n)` probably starts past the item.
    prefer(description.iteration.atoms == [description.counter], "it starts at a constant")
    pairs = (pair for pair in product(accesses, repeat=2) if pair[0].is_store > pair[1].is_store)
    pivots = (meeting(description, store, load) for store, load in pairs)
    if not (pivot := next((each for each in pivots if each and not each.is_negative), None)):
        raise Declined("one iteration stores an item that all of them read")
    pieces, entries, at = Pieces(editor, description), editor.entries(loop), editor.fresh("pivot")
    found, reason = pieces.assign(at, value_of(pivot)), f"iteration {pivot} stores what all read"
    editor.draw("split_loop", editor.blocks[loop.head][-1], [found], reason)
    inputs = ((each, INT) for each in (pieces.done, pieces.total, at))
    limit = formula("piece_end", inputs, INT, _piece_end)
    pieces.build(limit, counts_work=False, before=[found])
    editor.redirect(entries, loop.head, pieces.start)


def skip_empty_loop(editor: Editor, loop: Loop) -> None:
    """Go on to a copy without the inner loop, once a guard finds that it will never run again."""
    condition = "it has one inner loop, which starts at a square"
    prefer(len(loop.children) == 1, condition)
    [child] = loop.children
    inner = editor.hot_loop(loop).region.loops[child.head]
    test = inner.exits.get(child.head)
    is_square = test and any(sum(bool(a.varies) for a in each) > 1 for each in test.left.summands)
    prefer(is_square and not child.children, condition)
    described = editor.info.describe(loop, fold=False)
    assert described
    test = described.region.loops[child.head].exits[child.head]
    require(test.relation is not op.NE, "its inner loop stops at a bound")
    excess = test.left - test.right - (test.relation is op.LE)
    try:
        conditions = Bounds(described.region, child.head).natural(excess, *test.presumed)
    except Unbounded:
        raise Declined("the start of its inner loop has bounds") from None
    (guard := Guard()).add(conditions)
    entries, span, failed = editor.entries(loop), editor.span(loop), Var("%guard")
    testing = Assign(failed.name, guard.fails(), span=span)
    editor.draw("skip_empty_loop", editor.blocks[loop.head][-1], [testing], guard)
    copies = editor.copy(label for label in loop.labels if label not in child.labels[1:])
    [leave] = inner.ways_out(child.head)
    editor.end(copies[child.head], Goto(copies.get(leave, leave), span=span))
    choice = editor.block("guard", testing, Branch(failed, loop.head, copies[loop.head], span=span))
    editor.redirect([*entries, *loop.labels], loop.head, choice)
