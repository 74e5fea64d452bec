"""Run a counted loop in pieces:

start:  limit = where the first piece ends
piece:  goto head
head:   if counter < limit: body, goto head
more:   if limit != stop: limit = where the next piece ends, goto piece

The first limit is found outside, so that it can be hoisted from the loops around this one.
"""

import operator
from typing import Any

from attrs import evolve

from cfg import Assign, Enter, Goto, Var
from cfg.ir.values import BINARY, Operand
from hoopl import Label, Loop
from typeinfer.ir.operation import Apply, Operation
from typeinfer.ir.unlikely import Unlikely
from typeinfer.optimise.loops.counted import CountedLoop
from typeinfer.optimise.loops.editing import Editor
from typeinfer.types import BOOL, INT


def cut(
    editor: Editor, loop: Loop, counted: CountedLoop, name: str, first_end: Apply, next_end: Apply
) -> None:
    """Each end is the stop, or a value between the counter and the stop."""
    first, test, branch = editor.blocks[loop.head]
    start, piece, again = (editor.start_like(loop.head, each) for each in ("start", name, "again"))
    more, span = Enter(Label("more"), span=branch.span), branch.span
    # One loop in pieces can be inside another, so each has a limit of its own.
    limit = Var(f"${name}_end{len(editor.blocks)}")
    relation = BINARY["<>"[counted.direction < 0] + "=" * counted.is_inclusive]
    within = _test(relation, Var(counted.counter), limit)
    is_early = _test(operator.ne, limit, counted.stop)
    go_on = Goto(piece.label, span=span)
    editor.enter_through(loop, [start, Assign(limit.name, first_end, span=span), go_on])
    editor.add(
        [piece, Goto(loop.head, span=span)],
        [first, test.with_value(within), evolve(branch, if_false=more.label)],
        [
            more,
            test.with_value(is_early),
            Unlikely(branch.condition, again.label, branch.if_false, span=span),
        ],
        [again, Assign(limit.name, next_end, span=span), go_on],
    )


def _test(relation: Any, left: Operand, right: Operand) -> Apply:
    name = f"{relation.__name__}.int"
    return Apply(
        Operation(name, (INT, INT), BOOL, relation, lambda m, a, b: relation(a, b)), (left, right)
    )
