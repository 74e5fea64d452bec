"""Loops that step a counter towards a fixed end: `for` over a range, and `while i < n`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cfg import Assign, Branch, Const, Var
from cfg.ir.values import Operand
from hoopl import Label, Loop
from typeinfer.analysis.ranges.recognising import is_integer, spelling_of
from typeinfer.ir.operation import Apply
from typeinfer.optimise.loops.editing import Editor
from typeinfer.types import INT, INT64, UINT64

_DIRECTIONS = {"<": 1, "<=": 1, ">": -1, ">=": -1, "in range": 1}
_LONGEST_STEP = 2**62


class Step(NamedTuple):
    """`variable += sign * amount`, once on every way round a loop."""

    amount: Operand
    sign: int

    @property
    def constant(self) -> int | None:
        return self.sign * int(self.amount.value) if isinstance(self.amount, Const) else None


class CountedLoop(NamedTuple):
    """The head does nothing but go on while `counter` is short of `stop`.

    A step that is not constant is only presumed to go in the loop's direction.
    """

    head: Label
    counter: str
    stop: Operand
    direction: int
    is_inclusive: bool
    steps: Mapping[str, Step]
    """Of the counter, and of the other variables that keep pace with it."""
    start: int | None
    """The counter's first value, if that is known."""

    @property
    def step(self) -> Step:
        return self.steps[self.counter]

    @property
    def is_short(self) -> bool:
        """Whether it is known to be too short for vector instructions."""
        return self.trips is not None and self.trips < 16

    @property
    def trips(self) -> int | None:
        """How often it runs at most, if that is known."""
        if self.start is None or not isinstance(self.stop, Const) or not self.step.constant:
            return None
        end = int(self.stop.value) + self.direction * self.is_inclusive
        return max(0, -((self.start - end) // self.step.constant))


def counted_loop(editor: Editor, loop: Loop) -> CountedLoop | None:
    inside = set(loop.labels)
    match editor.blocks[loop.head][1:]:
        case [Assign(tested, Apply(test, (Var(counter), stop, *_))), Branch(Var(read), on, off)]:
            relation = spelling_of(test)
        case _:
            return None
    if tested != read or on not in inside or off in inside or relation not in _DIRECTIONS:
        return None
    if test.operands[0] not in (INT, INT64) or not _is_signed_word(stop, test.operands[1]):
        return None
    writers = editor.writers(loop)
    latches = [label for label in editor.sources[loop.head] if label in inside]
    has_side_entry = any(not inside.issuperset(editor.sources[at]) for at in loop.labels[1:])
    if len(latches) != 1 or has_side_entry or (isinstance(stop, Var) and stop.name in writers):
        return None
    if any(latches[0] in child.labels for child in loop.children):
        return None
    steps = _steps(editor.blocks[latches[0]], writers)
    direction, is_inclusive = _DIRECTIONS[relation], relation.endswith("=")
    if counter not in steps or (step := steps[counter].constant) == 0:
        return None
    if step is not None and (step * direction < 0 or relation == "in range"):
        return None
    if test.operands[0] is INT64 and (is_inclusive or step != direction):
        return None  # it might wrap
    entries = editor.entries(loop)
    start = _last_constant(editor.blocks[entries[0]], counter) if len(entries) == 1 else None
    return CountedLoop(loop.head, counter, stop, direction, is_inclusive, steps, start)


def _is_signed_word(operand: Operand, kind: object) -> bool:
    if not is_integer(kind) or kind is UINT64:
        return False
    return not isinstance(operand, Const) or INT.min <= int(operand.value) <= INT.max


def increment_of(node: Any) -> Step | None:
    """If the node is `x += amount` or `x -= amount` on 64-bit integers."""
    match node:
        case Assign(target, Apply(operation, (Var(name), amount))) if name == target:
            sign = {"+": 1, "advance": 1, "-": -1}.get(spelling_of(operation) or "")
            is_wide = operation.operands[0] in (INT, INT64) and operation.result in (INT, INT64)
            is_short = not isinstance(amount, Const) or (sign and abs(amount.value) < _LONGEST_STEP)
            if sign and is_wide and is_short and _is_signed_word(amount, operation.operands[1]):
                return Step(amount, sign)
    return None


def _steps(latch: Sequence[Any], writers: Mapping[str, Sequence[Any]]) -> dict[str, Step]:
    steps = {}
    for node in latch:
        if (step := increment_of(node)) and len(writers[node.target]) == 1:
            is_fixed = not isinstance(step.amount, Var) or step.amount.name not in writers
            if is_fixed:
                steps[node.target] = step
    return steps


def _last_constant(block: Sequence[Any], name: str) -> int | None:
    match [node for node in block if name in node.writes()]:
        case [*_, Assign(_, Const(int(value)))] if INT.min <= value <= INT.max:
            return int(value)
    return None
