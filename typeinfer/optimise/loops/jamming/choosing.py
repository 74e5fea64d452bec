"""Unroll an outer loop and jam its inner ones, so that several float sums run side by side.

    for i in range(n):
        total = 0.0
        for j in range(m):
            total += a[i, j] * x[j]
        y[i] = total

Each addition waits for the one before, and their order is part of the answer. But the sums of
four rows can take turns in one inner loop, each in its own order. The loop as it was then runs
the turns that are left over.
"""

from typing import Any

from cfg import Assign, Branch, Const
from hoopl import Fuel, Graph, Loop
from typeinfer.analysis.ranges.recognising import spelling_of
from typeinfer.ir.operation import Apply
from typeinfer.optimise.loops.counted import CountedLoop, counted_loop
from typeinfer.optimise.loops.editing import STAGE, Editor, leaves_of, may_raise
from typeinfer.optimise.loops.jamming.lanes import LANES, LaneLoop
from typeinfer.optimise.loops.jamming.lockstep import Lockstep, lockstep_of
from typeinfer.optimise.loops.rehearsing.values import SUSPECT
from typeinfer.optimise.loops.symbolic.accesses import is_plain, is_store
from typeinfer.types import Scalar

MOST_NODES = 80
"""Of the outer loop. A long body keeps the processor busy without help."""
_LONGEST_STEP = 2**32


def waits_for_floats(editor: Editor, loop: Loop) -> bool:
    """Whether an innermost loop spends its time on a chain of float operations."""
    body, counted = editor.straight_body(loop), counted_loop(editor, loop)
    if not counted or counted.is_short or not all(map(_is_quick, body)):
        return False
    written = {name for node in body for name in node.writes()}
    return any(_is_float_recurrence(body, at, written) for at in range(len(body)))


def _is_quick(node: Any) -> bool:
    """Arithmetic with no call, an item, or a look at a shape or a tuple."""
    if type(value := getattr(node, "value", None)) is not Apply:
        return is_plain(node)
    is_square = spelling_of(value.operation) == "**" and value.arguments[1] == Const(2)
    is_of_scalar = any(type(kind) is Scalar for kind in value.operation.operands[:1])
    return not may_raise(node) and (is_plain(node) or is_square or not is_of_scalar)


def _is_float_recurrence(body: list[Any], at: int, written: set[str]) -> bool:
    """`total += ...`, or a store of a float into the same item on every turn."""
    node = body[at]
    if type(node.value) is not Apply:
        return False
    if is_store(node):
        is_fixed = written.isdisjoint(getattr(each, "name", "") for each in node.operands[2:])
        array: Any = node.value.operation.operands[0]
        return is_fixed and array.item.kind == "f"
    set_earlier = {name for earlier in body[:at] for name in earlier.writes()}
    is_carried = not (written - set_earlier).isdisjoint(node.reads())
    is_float = getattr(node.value.operation.result, "kind", "") == "f"
    return is_carried and is_float and spelling_of(node.value.operation) is not None


def lockstep_to_jam(editor: Editor, loop: Loop, counted: CountedLoop) -> Lockstep | None:
    """How neighbouring turns can run in step, if that is both safe and worth it."""
    step = counted.step.constant
    if not step or abs(step) > _LONGEST_STEP or (counted.trips or LANES) < LANES:
        return None
    if sum(len(editor.blocks[label]) - 2 for label in loop.labels) > MOST_NODES:
        return None
    is_worth = loop.children and all(waits_for_floats(editor, leaf) for leaf in leaves_of(loop))
    return lockstep_of(editor, loop, counted) if is_worth else None


def jam_loops(editor: Editor, fuel: Fuel) -> None:
    hot = editor.hot_labels()

    def jams(loop: Loop) -> bool:
        """Whether this loop or one inside it can be jammed. The innermost such loop is."""
        inner = [jams(child) for child in loop.children]  # each of them, whatever the first gives
        if any(inner):
            return True
        counted = counted_loop(editor, loop) if loop.children and loop.head in hot else None
        if counted and (lockstep := lockstep_to_jam(editor, loop, counted)):
            _jam_loop(editor, loop, counted, lockstep, fuel)
            return True
        return False

    for outermost in editor.loops:
        jams(outermost)


def _jam_loop(
    editor: Editor, loop: Loop, counted: CountedLoop, lockstep: Lockstep, fuel: Fuel
) -> None:
    at = editor.blocks[loop.head][-1]
    tests = [Assign(SUSPECT.name, test, span=at.span) for test in (Const(False), *lockstep.hazards)]
    reason = "the inner loops of neighbouring turns do not depend on each other"
    if fuel.draw("jam_loop", at, Graph.of_nodes(tests), reason, stage=STAGE):
        entries, start = editor.entries(loop), editor.start_like(loop.head, "apart")
        choice = Branch(SUSPECT, loop.head, LaneLoop(editor, counted, lockstep).head, span=at.span)
        editor.redirect(entries, loop.head, start.label)
        editor.add([start, *tests, choice])
