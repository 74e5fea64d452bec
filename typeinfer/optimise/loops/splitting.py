"""Give a piece of its own to the one iteration that stores an item which every iteration reads.

    for j in range(n):
        d[i, j] = min(d[i, j], d[i, k] + d[k, j])

LLVM's vector loop runs only if the items stored do not include `d[i, k]`. They do not in the
iterations before `j == k`, nor in those after it.
"""

from itertools import product

from hoopl import Loop
from typeinfer.analysis.loops.dependences import meeting
from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import applied, effects_of
from typeinfer.legality import Declined, prefer
from typeinfer.machine import Machine, Word
from typeinfer.optimise.loops.cutting import Pieces
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import formula, value_of
from typeinfer.types import INT

FEWEST_TRIPS = 32


def _piece_end(_m: Machine, done: Word, total: Word, pivot: Word) -> Word:
    is_last = (total - done < FEWEST_TRIPS) | (done > pivot)
    return is_last.select(total, pivot.at_least(done + 1).at_most(total))


def split_loop(editor: Editor, loop: Loop) -> None:
    """Any split is right, so all that matters is whether this one pays."""
    nodes = editor.nodes(loop.labels)
    prefer(
        not loop.children and not any(effects_of(node).may_raise for node in nodes),
        "it could vectorise",
    )
    opcodes = {value.operation.opcode for value in map(applied, nodes) if value}
    prefer(opcodes >= {op.LOAD, op.STORE}, "it loads and stores")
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
