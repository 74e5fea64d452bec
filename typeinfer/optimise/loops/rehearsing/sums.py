"""Vectorise a sum of Python ints that nothing bounds, such as `total += int(a[i])`.

The loop stores nothing, so it can be tried without its overflow checks, noting only whether some
addend was large. If one was, the checked copy starts again from the beginning.
"""

from typing import Any

from cfg import Assign, Const, Goto, Var
from hoopl import Fuel, Graph, Loop
from typeinfer.ir.unlikely import Unlikely
from typeinfer.machine.checks import OVERFLOW
from typeinfer.optimise.loops.counted import CountedLoop, counted_loop, increment_of
from typeinfer.optimise.loops.editing import STAGE, Editor, may_raise
from typeinfer.optimise.loops.guarding.guards import Condition, guard_fails
from typeinfer.optimise.loops.rehearsing.values import SUSPECT, ValueTest, rehearsed
from typeinfer.optimise.loops.symbolic.accesses import is_plain, is_store
from typeinfer.optimise.loops.symbolic.terms import Terms
from typeinfer.types import INT

LARGEST_ADDEND = 2**32 - 1
_IS_LARGE = ValueTest((OVERFLOW,), 1, INT, lambda n: (n < -LARGEST_ADDEND) | (n > LARGEST_ADDEND))


def is_checked_sum(node: Any) -> bool:
    return may_raise(node) and bool(increment_of(node)) and node.value.operation.result is INT


def only_sums_are_checked(editor: Editor, loop: Loop) -> bool:
    body = editor.straight_body(loop)
    others = (node for node in body if not is_checked_sum(node))
    is_simple = all(is_plain(node) and not (may_raise(node) or is_store(node)) for node in others)
    return is_simple and any(map(is_checked_sum, body))


def try_sums(editor: Editor, loop: Loop, fuel: Fuel) -> None:
    counted = counted_loop(editor, loop)
    if not counted or not counted.step.constant or counted.is_short:
        return
    nodes, writers = list(editor.nodes(loop.labels)), editor.writers(loop)
    sums = list(filter(is_checked_sum, nodes))
    totals = list(dict.fromkeys(node.target for node in sums))
    uses = sum(name in totals for node in nodes for name in (*node.reads(), *node.writes()))
    carried = [*totals, *counted.steps]
    if uses != 2 * len(sums) or len(set(carried)) < len(carried):
        return  # a total is used for more than adding to it
    if not editor.live[loop.head].intersection(writers) <= set(carried):
        return
    at = editor.blocks[loop.head][-1]
    span, checked = at.span, editor.copies(loop.labels)
    slow = checked[loop.head][0].label
    test = Assign(SUSPECT.name, guard_fails(_room_for(totals, len(sums), counted)), span=span)
    if not fuel.draw(try_sums, at, Graph.of(test), "the loop stores nothing", stage=STAGE):
        return
    saved = {name: f"$saved.{name}" for name in carried}
    start, verdict, again = (editor.start_like(loop.head, n) for n in ("try", "verdict", "again"))
    saving = [Assign(copy, Var(name), span=span) for name, copy in saved.items()]
    restoring = [Assign(name, Var(copy), span=span) for name, copy in saved.items()]
    editor.enter_through(
        loop, [start, *saving, test, Unlikely(SUSPECT, slow, loop.head, span=span)]
    )
    for label in loop.labels:
        block = editor.blocks[label]
        editor.add([new for node in block for new in rehearsed(node, lambda _: _IS_LARGE)])
    editor.redirect([loop.head], at.if_false, verdict.label)
    editor.add(
        [verdict, Unlikely(SUSPECT, again.label, at.if_false, span=span)],
        [again, *restoring, Goto(slow, span=span)],
        *checked.values(),
    )


def _room_for(totals: list[str], additions: int, loop: CountedLoop) -> list[Condition]:
    """That no total overflows if every addend is small."""
    terms = Terms()
    start = terms.operand(Var(loop.counter))
    stop = terms.operand(loop.stop if isinstance(loop.stop, Var) else Const(int(loop.stop.value)))
    turns = terms.make("width", terms.counter(start, stop, loop.direction, is_tight=False))
    ends = (terms.constant(sign * additions * LARGEST_ADDEND) for sign in (-1, 1))
    added = terms.make("*", terms.between(*ends, is_tight=False), turns)
    return [Condition("bounded", (terms.make("+", terms.operand(Var(t)), added),)) for t in totals]
