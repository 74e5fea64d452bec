"""Run a counted loop in pieces:

piece:  limit = where the piece from counter towards stop ends
head:   if counter < limit: body, goto head
more:   if counter < stop: goto piece
"""

from attrs import evolve

from cfg import Assign, Enter, Goto, Var
from cfg.ir.values import BINARY
from hoopl import Label, Loop
from typeinfer.loops.counted import CountedLoop
from typeinfer.loops.editing import Editor
from typeinfer.operations.operation import Apply, Operation
from typeinfer.types import BOOL, INT


def cut(editor: Editor, loop: Loop, counted: CountedLoop, name: str, end: Apply) -> None:
    """`end` gives the limit: the stop, or a value between the counter and the stop."""
    first, test, branch = editor.blocks[loop.head]
    piece, more, span = editor.start_like(loop.head, name), Label("more"), branch.span
    # One loop in pieces can be inside another, so each has a limit of its own.
    limit = Assign(f"${name}_end{len(editor.blocks)}", end, span=span)
    relation = BINARY["<>"[counted.direction < 0] + "=" * counted.is_inclusive]
    within = Operation(
        f"{relation.__name__}.int", (INT, INT), BOOL, relation, lambda m, a, b: relation(a, b)
    )
    editor.enter_through(loop, [piece, limit, Goto(loop.head, span=span)])
    inner_test = test.with_value(Apply(within, (Var(counted.counter), Var(limit.target))))
    editor.add(
        [first, inner_test, evolve(branch, if_false=more)],
        [Enter(more, span=span), test, evolve(branch, if_true=piece.label)],
    )
