"""The blocks of a loop that runs several turns at once, each in a *lane* of its own:

head:   if there is room for another `LANES` turns:
            give each lane its counter
            the front, with each node that varies once for each lane
            for each lane: move its results to their own names, and run the back
            goto head
"""

import operator
from functools import partial
from itertools import product
from typing import Any

from attrs import evolve

from cfg import Assign, Const, Goto, Var
from hoopl import Label
from typeinfer.ir.operation import Apply, Operation
from typeinfer.machine import Machine, Word
from typeinfer.optimise.loops.counted import CountedLoop
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.jamming.lockstep import Lockstep
from typeinfer.types import BOOL, INT

LANES = 4


def _in_lane(lane: int, name: str) -> str:
    return f"$lane{lane}.{name}"


class LaneLoop:
    """Building it adds its blocks. When there is no more room, it goes to the loop as it was."""

    def __init__(self, editor: Editor, counted: CountedLoop, lockstep: Lockstep) -> None:
        self._editor, self._counted, self._lockstep = editor, counted, lockstep
        _first, test, branch = editor.blocks[counted.head]
        self._span, self._step = branch.span, counted.step.constant or 0
        written = {name for node in editor.nodes(lockstep.front) for name in node.writes()}
        self._results = sorted(written & editor.live[lockstep.back[0]])

        start = editor.start_like(counted.head, "jam")
        self.head: Label = start.label
        following = self.head
        for lane in reversed(range(LANES)):
            following = self._add_back(lane, following)
        body = self._add_counters(test.value.operation.operands[0], self._add_front(following))
        room = Apply(_has_room(self._step), (Var(counted.counter), counted.stop))
        editor.add(
            [start, test.with_value(room), evolve(branch, if_true=body, if_false=counted.head)]
        )

    def _add_counters(self, kind: Any, following: Label) -> Label:
        ahead = Operation("ahead", (kind, kind), kind, operator.add, lambda m, a, b: a.plus(b))
        counter = Var(self._counted.counter)
        values = {
            _in_lane(lane, counter.name): Apply(ahead, (counter, Const(lane * self._step)))
            for lane in range(LANES)
        }
        return self._add(self._editor.start_like(self._counted.head, "lanes"), values, following)

    def _add_front(self, following: Label) -> Label:
        editor, (front, (middle, *_), varying, _) = self._editor, self._lockstep
        shared = product(range(LANES), (name for name in self._results if name not in varying))
        start = editor.start_like(middle, "gather")
        end = self._add(start, {_in_lane(*each): Var(each[1]) for each in shared}, following)
        blocks = editor.copies(front).values()
        for first, *middles, last in blocks:
            nodes = (new for node in middles for new in self._spread(node))
            editor.add([first, *nodes, last])
        labels: list[Label] = [block[0].label for block in blocks]
        editor.redirect(labels, middle, end)
        return labels[0]

    def _add_back(self, lane: int, following: Label) -> Label:
        editor, head = self._editor, self._counted.head
        blocks = editor.copies(self._lockstep.back).values()
        labels = [block[0].label for block in blocks]
        editor.add(*blocks)
        editor.redirect(labels, head, following)
        results = {name: Var(_in_lane(lane, name)) for name in self._results}
        return self._add(editor.start_like(head, "lane"), results, labels[0])

    def _add(self, start: Any, values: dict[str, Any], following: Label) -> Label:
        """A block of assignments."""
        assignments = (Assign(name, value, span=self._span) for name, value in values.items())
        self._editor.add([start, *assignments, Goto(following, span=self._span)])
        label: Label = start.label
        return label

    def _spread(self, node: Any) -> list[Any]:
        varying = self._lockstep.varying

        def rename(lane: int, name: str) -> str:
            return _in_lane(lane, name) if name in varying else name

        if varying.isdisjoint((*node.reads(), *node.writes())):
            return [node]
        return [node.renamed(partial(rename, lane)) for lane in range(LANES)]


def _has_room(step: int) -> Operation:
    """Whether the counter of the last lane is still short of the stop."""
    reach, order = (LANES - 1) * abs(step), 1 if step > 0 else -1

    def meaning(counter: int, stop: int) -> bool:
        return (stop - counter) * order > reach

    def expand(_m: Machine, counter: Word, stop: Word) -> Word:
        low, high = (counter, stop)[::order]
        return (low < high) & ((high - low).unsigned() > reach)

    return Operation("has_room", (INT, INT), BOOL, meaning, expand)
