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

import operator
from functools import partial
from itertools import product
from typing import Any

from attrs import evolve

from cfg import Assign, Branch, Const, Goto, Var
from hoopl import Fuel, Graph, Label, Loop
from typeinfer.loops.accesses import is_plain, is_store
from typeinfer.loops.counted import CountedLoop, counted_loop
from typeinfer.loops.editing import STAGE, Editor, leaves_of, may_raise
from typeinfer.loops.lockstep import Lockstep, lockstep_of
from typeinfer.loops.values import SUSPECT
from typeinfer.machine import Machine, Word
from typeinfer.operations.operation import Apply, Operation
from typeinfer.ranges.recognising import spelling_of
from typeinfer.types import BOOL, INT, Scalar

LANES = 4
MOST_NODES = 80
"""Of the outer loop. A long body keeps the processor busy without help."""
_LONGEST_STEP = 2**32


def waits_for_floats(editor: Editor, loop: Loop) -> bool:
    """Whether an innermost loop is short, and spends its time on a chain of float operations."""
    body, counted = editor.straight_body(loop), counted_loop(editor, loop)
    if (
        not counted
        or counted.is_short
        or not all(_is_quick(node) and not may_raise(node) for node in body)
    ):
        return False
    written = {name for node in body for name in node.writes()}
    return any(_is_float_recurrence(body, at, written) for at in range(len(body)))


def _is_quick(node: Any) -> bool:
    if is_plain(node):
        return True
    if type(value := getattr(node, "value", None)) is not Apply:
        return False
    is_square = spelling_of(value.operation) == "**" and value.arguments[1] == Const(2)
    return is_square or not any(type(kind) is Scalar for kind in value.operation.operands[:1])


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


def lanes_for(editor: Editor, loop: Loop, counted: CountedLoop) -> Lockstep | None:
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
        if [child for child in loop.children if jams(child)]:
            return True
        counted = counted_loop(editor, loop) if loop.children and loop.head in hot else None
        if counted and (lockstep := lanes_for(editor, loop, counted)):
            _jam_loop(editor, loop, counted, lockstep, fuel)
            return True
        return False

    for outermost in editor.loops:
        jams(outermost)


def _jam_loop(
    editor: Editor, loop: Loop, counted: CountedLoop, lockstep: Lockstep, fuel: Fuel
) -> None:
    step = counted.step.constant or 0
    branch = editor.blocks[loop.head][-1]
    span, room = branch.span, Apply(_has_room(step), (Var(counted.counter), counted.stop))
    tests = [Assign(SUSPECT.name, Const(False), span=span)]
    for hazard in lockstep.hazards:
        noting = Apply(hazard.operation, (SUSPECT, *hazard.arguments))
        tests.append(Assign(SUSPECT.name, noting, span=span))
    reason = "the inner loops of neighbouring turns do not depend on each other"
    if fuel.draw("jam_loop", branch, Graph.of_nodes(tests), reason, stage=STAGE):
        start, head = (editor.start_like(loop.head, name) for name in ("apart", "jam"))
        editor.enter_through(
            loop, [start, *tests, Branch(SUSPECT, loop.head, head.label, span=span)]
        )
        body = _add_body(editor, loop, counted, lockstep, head.label)
        test = Assign(branch.condition.name, room, span=span)
        editor.add([head, test, evolve(branch, if_true=body, if_false=loop.head)])


def _lane(name: str, lane: int) -> str:
    return f"$lane{lane}.{name}"


def _add_body(
    editor: Editor, loop: Loop, counted: CountedLoop, lockstep: Lockstep, head: Label
) -> Label:
    """The fronts of all the lanes in step, and then the back of each. Gives the first label."""
    span, middle = editor.blocks[loop.head][-1].span, lockstep.back[0]
    written = {name for node in editor.nodes(lockstep.front) for name in node.writes()}
    results = sorted(written & editor.live[middle])

    def copy(target: str, source: str) -> Assign:
        return Assign(target, Var(source), span=span)

    following = head
    for lane in reversed(range(LANES)):
        back, start = editor.copies(lockstep.back), editor.start_like(loop.head, "lane")
        restored = [copy(name, _lane(name, lane)) for name in results]
        editor.add(*back.values(), [start, *restored, Goto(back[middle][0].label, span=span)])
        editor.redirect([block[0].label for block in back.values()], loop.head, following)
        following = start.label

    front = [_in_lanes(block, lockstep) for block in editor.copies(lockstep.front).values()]
    [start, end] = _in_lanes(
        [editor.start_like(middle, "gather"), Goto(following, span=span)], lockstep
    )
    uniform = [name for name in results if name not in lockstep.varying]
    shared = [copy(_lane(name, lane), name) for name in uniform for lane in range(LANES)]
    editor.add(*front, [start, *shared, end])
    editor.redirect([block[0].label for block in front], middle, start.label)

    start, counter = editor.start_like(loop.head, "lanes"), counted.counter
    offsets = (Const(lane * (counted.step.constant or 0)) for lane in range(LANES))
    counters = [
        Assign(
            _lane(counter, lane), Apply(_ahead(editor, counted), (Var(counter), offset)), span=span
        )
        for lane, offset in enumerate(offsets)
    ]
    editor.add([start, *counters, Goto(front[0][0].label, span=span)])
    label: Label = start.label
    return label


def _in_lanes(block: list[Any], lockstep: Lockstep) -> list[Any]:
    """What differs between turns is done once for each lane, in variables of that lane's own."""
    first, *middles, last = block
    varying, facts = lockstep.varying, first.facts
    for name, lane in product(sorted(varying), range(LANES)) if facts else ():
        facts = facts.set(_lane(name, lane), facts.get(name))

    def spread(node: Any) -> list[Any]:
        if varying.isdisjoint((*node.reads(), *node.writes())):
            return [node]
        return [node.renamed(partial(rename, lane)) for lane in range(LANES)]

    def rename(lane: int, name: str) -> str:
        return _lane(name, lane) if name in varying else name

    return [evolve(first, facts=facts), *(new for node in middles for new in spread(node)), last]


def _ahead(editor: Editor, counted: CountedLoop) -> Operation:
    """Adds to the counter, in its own type, an offset that keeps it short of the stop."""
    kind = editor.blocks[counted.head][1].value.operation.operands[0]
    return Operation("ahead", (kind, kind), kind, operator.add, lambda m, a, b: a.plus(b))


def _has_room(step: int) -> Operation:
    """Whether the counter of the last lane is still short of the stop."""
    reach, order = (LANES - 1) * abs(step), 1 if step > 0 else -1

    def meaning(counter: int, stop: int) -> bool:
        return (stop - counter) * order > reach

    def expand(_m: Machine, counter: Word, stop: Word) -> Word:
        low, high = (counter, stop)[::order]
        return (low < high) & ((high - low).unsigned() > reach)

    return Operation("has_room", (INT, INT), BOOL, meaning, expand)
