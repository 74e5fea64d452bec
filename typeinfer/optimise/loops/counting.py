"""Test a new counter against a constant, in an inner loop such as `range(i - 1, i + 2)`.

Only the loop around it can tell how its two ends are related. After this, the later passes know
that it is short, and LLVM unrolls it so that the loop around it can vectorise.
"""

import operator

from cfg import Assign, Branch, Const, Goto, Var
from hoopl import Loop
from typeinfer.legality import prefer
from typeinfer.optimise.loops.cutting import compare, plus
from typeinfer.optimise.loops.editing import Editor

MOST_TRIPS = 16


def count_to_constant(editor: Editor, loop: Loop) -> None:
    """This is linear function test replacement."""
    condition = "it has a small fixed length, between ends that are not constants"
    own = editor.hot_loop(loop)
    label, first = next(iter(own.exits.items()))
    prefer(len(own.exits) == 1 and first.left.constant is None and not own.most_trips, condition)
    outer = editor.info.describe(next(each for each in editor.info.loops if loop in each.children))
    seen = outer.region.loops[loop.head] if outer else own
    trips = seen.most_trips if [*seen.exits] == [label] else None
    prefer(trips and trips <= MOST_TRIPS, condition)

    count, test, span = editor.fresh("count"), Var("%goes_on"), editor.span(loop)
    testing = Assign(test.name, compare(operator.lt, count, Const(trips)), span=span)
    editor.draw("count_to_constant", editor.blocks[label][-1], [testing], f"it runs {trips} times")
    stays = editor.info.function.graph.blocks[label].successors()[0] in own.order
    ways = editor.successors(label)[:: 1 if stays else -1]
    editor.end(label, testing, Branch(test, *ways, span=span))
    for sources, value in ((editor.entries(loop), Const(0)), (loop.labels, plus(count, 1))):
        nodes = Assign(count.name, value, span=span), Goto(loop.head, span=span)
        editor.redirect(sources, loop.head, editor.block("count", *nodes))
