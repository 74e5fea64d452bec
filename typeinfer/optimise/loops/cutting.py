"""Run a loop whose trip count is known in pieces, each a plain count with no other test.

    start:  total = the trip count; done = 0; limit = where the first piece ends
    piece:  while done < limit: one iteration, without its counted exits; done += 1
    more:   if limit != total: limit = where the next piece ends; goto piece
    tail:   the start of one more iteration, as far as the exit that it takes

The first limit is found outside, so that LLVM can hoist it from the loops around this one.
"""

import operator
from collections.abc import Callable, Mapping, Sequence

from cfg import Assign, Branch, Const, Goto, Instruction, Var
from cfg.ir.values import Operand
from hoopl import Label
from typeinfer.analysis.loops.description import Description
from typeinfer.ir.hints import Bounded, Unlikely
from typeinfer.ir.operation import Apply, Operation
from typeinfer.legality import require
from typeinfer.optimise.loops.editing import Editor, Expansion
from typeinfer.optimise.loops.formulas import trip_count
from typeinfer.types import BOOL, INT

_ADD = Operation("add.int", (INT, INT), INT, operator.add, lambda m, a, b: a.plus(b))


def plus(operand: Operand, amount: int) -> Apply:
    """A sum of ints that is known to fit."""
    return Apply(_ADD, (operand, Const(amount)))


def compare(relation: Callable[..., object], left: Operand, right: Operand) -> Apply:
    """A comparison of two ints."""
    name = f"{relation.__name__}.int"
    return Apply(
        Operation(name, (INT, INT), BOOL, relation, lambda m, a, b: relation(a, b)), (left, right)
    )


def drop_exits(editor: Editor, loop: Description, copies: Mapping[Label, Label]) -> None:
    """In a copy of some of the loop's blocks, pass each counted exit without a test."""
    for label in filter(copies.__contains__, loop.exits):
        [stay] = (to for to in editor.successors(label) if to in loop.order)
        editor.end(copies[label], Goto(copies.get(stay, stay), span=editor.blocks[label][-1].span))


def add_tail(editor: Editor, loop: Description) -> Label:
    """Add the iteration that takes a counted exit, and give its label."""
    *_, last = loop.exits
    copies = editor.copy(loop.loop.labels[: loop.order[last] + 1])
    [leave] = (to for to in editor.successors(last) if to not in loop.order)
    editor.end(copies[last], Goto(leave, span=editor.blocks[last][-1].span))
    return copies[loop.head]


class Pieces:
    """The variables and labels of a loop in pieces. Nothing is added until `build` is called."""

    def __init__(self, editor: Editor, loop: Description) -> None:
        require(loop.has_known_trips, "its trip count can be worked out before it starts")
        self._editor, self._loop, self._span = editor, loop, editor.span(loop.loop)
        self.total, self.done, self.limit = map(editor.fresh, ("total", "done", "limit"))
        self.start, self.piece, self.more = Label("pieces"), Label("piece"), Label("more")

    def assign(self, variable: Var, value: Operand | Apply) -> Assign:
        """An assignment on the loop's line."""
        return Assign(variable.name, value, span=self._span)

    def add_loop(
        self,
        head: Label,
        limit: Var,
        then: Label,
        expand: Expansion | None = None,
        stepping: Sequence[Instruction] = (),
        is_bounded: bool = False,
    ) -> dict[Label, Label]:
        """Add a copy of the loop that counts `done` up to a limit, and give its body's labels."""
        editor, loop, span, test = self._editor, self._loop, self._span, Var("%goes_on")
        body = editor.copy(loop.loop.labels, expand)
        drop_exits(editor, loop, body)
        counting = self.assign(self.done, plus(self.done, 1))
        step = editor.block("next", *stepping, counting, Goto(head, span=span))
        editor.redirect(body.values(), body[loop.head], step)
        editor.block(
            head,
            self.assign(test, compare(operator.lt, self.done, limit)),
            Branch(test, body[loop.head], then, span=span),
            is_bounded=is_bounded,
        )
        return body

    def build(
        self,
        limit: Apply,
        *,
        counts_work: bool,
        before: Sequence[Instruction] = (),
        opening: Sequence[Instruction] = (),
        expand: Expansion | None = None,
        stepping: Sequence[Instruction] = (),
        closing: Label | None = None,
        between: Sequence[Instruction] = (),
        is_small: bool = False,
    ) -> None:
        """Add the blocks, from `start`. `limit` gives a value from `done + 1` to `total`, or `done`
        if they are equal. `opening` starts each piece, which goes on to `more` by way of `closing`.
        `stepping` ends each iteration. The nodes `between` two pieces may pass over iterations.
        """
        editor, loop, span, assign = self._editor, self._loop, self._span, self.assign
        test, head, piece = Var("%goes_on"), Label(loop.head.name), self.piece
        self.add_loop(head, self.limit, closing or self.more, expand, stepping, counts_work)
        go_on = assign(self.limit, limit), Goto(piece, span=span)
        counts = assign(self.total, trip_count(loop)), assign(self.done, Const(0))
        editor.block(self.start, *counts, *before, *go_on)
        editor.block(piece, *opening, Goto(head, span=span), is_bounded=counts_work)
        if is_small:
            editor.blocks[head][0] = Bounded(head, is_small=True, span=span)
        again = editor.block("again", *between, *go_on)
        editor.block(
            self.more,
            assign(test, compare(operator.ne, self.limit, self.total)),
            (Branch if between else Unlikely)(test, again, add_tail(editor, loop), span=span),
        )
