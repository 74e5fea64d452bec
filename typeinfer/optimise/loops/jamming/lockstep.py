"""Which part of a loop's body can run for several turns at once.

The body is a *front*, which ends with its last inner loop, and a *back*, which is the rest. The
fronts of neighbouring turns can run in step if they take the same branches, cannot raise, and
depend on no earlier turn. The backs then run one after another.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

from cfg import Assign, Branch, Const, Goto, Perform, Var
from cfg.ir.values import Operand
from hoopl import Label, Loop
from typeinfer.analysis.ranges.recognising import indices_of
from typeinfer.ir.effects import Effect
from typeinfer.ir.operation import Apply
from typeinfer.optimise.loops.counted import CountedLoop
from typeinfer.optimise.loops.editing import Editor, loops_within, may_raise
from typeinfer.optimise.loops.rehearsing.values import SUSPECT, value_test
from typeinfer.optimise.loops.symbolic.accesses import (
    is_plain,
    is_store,
    noting_overlap,
    noting_shared_items,
)
from typeinfer.optimise.loops.symbolic.tracing import Site, Tracer


class Lockstep(NamedTuple):
    front: list[Label]
    back: list[Label]
    """Each starts with the block that is entered."""
    varying: set[str]
    """The variables of the front that differ between turns."""
    hazards: list[Apply]
    """Tests of memory, to be made when the loop starts. Each that fails sets `SUSPECT`."""


def lockstep_of(editor: Editor, loop: Loop, counted: CountedLoop) -> Lockstep | None:
    if (parts := _parts(editor, loop)) is None:
        return None
    front, back = parts
    early, late = ([n for at in part for n in editor.blocks[at][1:-1]] for part in parts)
    if not all(map(_is_simple, early + late)) or any(map(may_raise, early)):
        return None
    # A back that raises must find no store of a later turn. Nor may it be an index that raises,
    # since the ranges of later turns rest on its having passed.
    raising = [node.value.operation for node in late if may_raise(node)]
    if not all(map(value_test, raising)) or (raising and any(map(is_store, early))):
        return None

    if editor.live[front[0]].intersection(editor.blocks[loop.head][1].writes()):
        return None  # `while going := i < n` would be assigned once for all the lanes
    carried = editor.live[loop.head].intersection(editor.writers(loop)) - {counted.counter}
    branches = [editor.blocks[label][-1] for label in front]
    if any(carried.intersection((*node.reads(), *node.writes())) for node in early + branches):
        return None
    varying = _depending_on(counted.counter, early)
    if any(varying.intersection(branch.reads()) for branch in branches):
        return None
    hazards = _hazards(editor, loop, counted, front)
    return None if hazards is None else Lockstep(front, back, varying, hazards)


def _parts(editor: Editor, loop: Loop) -> tuple[list[Label], list[Label]] | None:
    """None unless every turn goes through the front and then the back."""
    ends = [editor.blocks[label][-1] for label in loop.labels]
    last_test = editor.blocks[loop.children[-1].head][-1]
    if type(last_test) is not Branch or any(type(end) not in (Goto, Branch) for end in ends):
        return None
    front = _reached(editor, ends[0].if_true, last_test.if_false, loop.labels[1:])
    back = _reached(editor, last_test.if_false, loop.head, loop.labels[1:])
    return (front, back) if front and back and set(front).isdisjoint(back) else None


def _reached(editor: Editor, start: Label, stop: Label, allowed: Sequence[Label]) -> list[Label]:
    """The blocks on the ways from `start` to `stop`, or none if a way strays."""
    found = [start]
    for label in found:
        if label not in allowed:
            return []
        targets = dict.fromkeys(editor.blocks[label][-1].successors())
        found += [target for target in targets if target is not stop and target not in found]
    return found


def _is_simple(node: Any) -> bool:
    """Whether it touches memory only as an item of an array."""
    if type(node) not in (Assign, Perform):
        return False
    if type(node.value) is not Apply:
        return type(node.value) in (Var, Const)
    return node.value.operation.effect is Effect.NONE or is_plain(node)


def _depending_on(name: str, nodes: Sequence[Any]) -> set[str]:
    found, size = {name}, 0
    while size < len(found):
        size = len(found)
        found.update(*(node.writes() for node in nodes if found.intersection(node.reads())))
    return found


def _hazards(
    editor: Editor, loop: Loop, counted: CountedLoop, front: Sequence[Label]
) -> list[Apply] | None:
    """None if a front may touch an item that another turn touches, and either stores."""
    # The inner loops pass as uncounted, so that only this one has a counter.
    loops = {each.head: (each, counted if each is loop else None) for each in loops_within([loop])}
    sites = Tracer(editor, loop.labels, loops).sites()
    accesses = [site for site in sites if site.node.value.operation.effect]
    hazards = {}
    for early, other in product([site for site in accesses if site.label in front], accesses):
        if not (is_store(early.node) or is_store(other.node)):
            continue
        arrays = [_on_entry(site.node.operands[0], editor, loop) for site in (early, other)]
        kinds = [site.node.value.operation.operands[0] for site in (early, other)]
        if None in arrays:
            return None
        if arrays[0] != arrays[1]:
            hazards[frozenset(arrays)] = Apply(noting_overlap(*kinds), (SUSPECT, *arrays))
        elif _axes_of_counter(early) & _axes_of_counter(other):
            hazards[frozenset(arrays)] = Apply(noting_shared_items(kinds[0]), (SUSPECT, arrays[0]))
        else:
            return None
    return list(hazards.values())


def _on_entry(array: Operand, editor: Editor, loop: Loop) -> Any:
    """An operand for it before the loop, or None. `for x in array` reads a copy of the variable."""
    if type(array) is not Var or array.name not in (writers := editor.writers(loop)):
        return array
    match writers[array.name]:
        case [Assign(_, Var(name) as original)] if name not in writers:
            return None if array.name in editor.live[loop.head] else original
    return None


def _axes_of_counter(access: Site) -> set[int]:
    """Where the index is this turn's counter, and does not count from the end."""
    operation = access.node.value.operation
    return {
        index.axis
        for index in indices_of(operation)
        if (term := access.operands[index.position]) and term.is_counter
        if index.negative not in operation.checks
    }
