"""Vectorise a loop whose checks depend on its data, by looking at the data first.

    for i in range(n):
        out[i] = math.sqrt(a[i])

A rehearsal runs the loop without its stores, and notes whether any operand would fail its check.
If none would, a copy without the checks runs. Neither loop has a second exit, so both vectorise.
The rehearsal sees what the loop will see only if no store changes what a later check reads.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from cfg import Assign, Const, Goto, Perform, Var, live_variables
from hoopl import Fuel, Graph, Label, Loop
from typeinfer.loops.accesses import accesses_in, is_store, walks_items
from typeinfer.loops.counted import CountedLoop, counted_loop
from typeinfer.loops.editing import STAGE, Editor, checks_of, may_raise
from typeinfer.loops.unlikely import Unlikely
from typeinfer.loops.values import value_test
from typeinfer.operations.operation import Apply, Operation
from typeinfer.ranges.recognising import indices_of, spelling_of
from typeinfer.types import BOOL, Array, Scalar

MOST_NODES = 100
FEWEST_TRIPS = 16
_SUSPECT = Var("$suspect")
_SCALAR_ONLY = ("exp", "**", "//", "%", "divmod")
"""With one of these the loop might not vectorise anyway."""


def screen_loops(editor: Editor, fuel: Fuel) -> None:
    hot, screener = editor.hot_labels(), _Screener(editor, fuel)
    for loop in editor.all_loops():
        if not loop.children and loop.head in hot and needs_screening(editor, loop):
            screener.screen(loop)


def needs_screening(editor: Editor, loop: Loop) -> bool:
    """Whether only checks of values keep it from being a plain loop over items."""
    nodes = [node for label in loop.labels for node in editor.blocks[label][1:-1]]
    exits = (editor.blocks[label][-1].successors() for label in loop.labels[1:])
    if len(nodes) > MOST_NODES or not all(map(_is_plain, nodes)):
        return False
    is_closed = all(targets and set(targets) <= set(loop.labels) for targets in exits)
    return is_closed and any(map(may_raise, nodes)) and any(map(is_store, nodes))


def _is_plain(node: Any) -> bool:
    if type(node) not in (Assign, Perform) or type(node.value) is not Apply:
        return type(node) is Assign and type(node.value) in (Var, Const)
    operation = node.value.operation
    if may_raise(node) and not value_test(operation):
        return False
    if indices := indices_of(operation):
        kind: Any = operation.operands[0]
        is_item = len(indices) == kind.ndim == len(operation.operands) - 1 - is_store(node)
        return is_item and type(operation.operands[1]) is Scalar
    spelling = spelling_of(operation)
    by_constant = spelling in ("//", "%") and type(node.value.arguments[1]) is Const
    return bool(spelling) and (spelling not in _SCALAR_ONLY or by_constant)


class _Screener:
    def __init__(self, editor: Editor, fuel: Fuel) -> None:
        self.editor, self.fuel = editor, fuel

    @cached_property
    def live(self) -> Mapping[Label, frozenset[str]]:
        return live_variables(self.editor.function)

    def screen(self, loop: Loop) -> None:
        editor, counted = self.editor, counted_loop(self.editor, loop)
        if not counted or not counted.step.constant:
            return
        if counted.trips is not None and counted.trips < FEWEST_TRIPS:
            return
        # Whatever else the rehearsal assigns, the loop assigns again before it is read.
        if not self.live[loop.head].intersection(editor.writers(loop)) <= counted.steps.keys():
            return
        if (tests := _overlap_tests(editor, loop, counted)) is None:
            return
        at = editor.blocks[loop.head][-1]
        checked, rehearsal = editor.copies(loop.labels), editor.copies(loop.labels)
        saved = {name: f"$saved.{name}" for name in counted.steps}
        before = [Assign(copy, Var(name), span=at.span) for name, copy in saved.items()]
        before += [Assign(_SUSPECT.name, test, span=at.span) for test in (Const(False), *tests)]
        reason = "no store of the loop changes what its checks read"
        if not self.fuel.draw("screen_loop", at, Graph.of_nodes(before), reason, stage=STAGE):
            return
        start, verdict = (editor.start_like(loop.head, name) for name in ("screen", "verdict"))
        restored = [Assign(name, Var(copy), span=at.span) for name, copy in saved.items()]
        choice = Unlikely(_SUSPECT, checked[loop.head][0].label, loop.head, span=at.span)
        first = rehearsal[loop.head][0].label
        editor.enter_through(loop, [start, *before, Goto(first, span=at.span)])
        editor.add(*checked.values(), [verdict, *restored, choice])
        editor.add(
            *([new for node in old for new in _rehearsed(node)] for old in rehearsal.values())
        )
        editor.redirect([first], at.if_false, verdict.label)
        for label in loop.labels:
            editor.blocks[label] = list(map(_unchecked, editor.blocks[label]))


def _unchecked(node: Any) -> Any:
    if not may_raise(node):
        return node
    raising = [check for check in checks_of(node) if check.raises]
    return node.with_value(Apply(node.value.operation.without(*raising), node.value.arguments))


def _rehearsed(node: Any) -> Iterator[Any]:
    if may_raise(node) and (test := value_test(node.value.operation)):
        operands = list(node.operands)
        operand, operands[test.position] = operands[test.position], Var("%harmless")
        yield Assign(_SUSPECT.name, Apply(test.noting(), (_SUSPECT, operand)), span=node.span)
        yield Assign("%harmless", Apply(test.replacing(), (operand,)), span=node.span)
        node = _unchecked(node).with_operands(operands)
    if not is_store(node):
        yield node


def _overlap_tests(editor: Editor, loop: Loop, counted: CountedLoop) -> list[Apply] | None:
    """What must be false at run time for the rehearsal to be faithful. None if it cannot be."""
    accesses = accesses_in(editor, loop, counted)
    writers = editor.writers(loop)
    if any(getattr(site.node.operands[0], "name", None) in writers for site in accesses):
        return None
    stores = [site for site in accesses if is_store(site.node)]
    if not all(map(walks_items, stores)):
        return None
    relevant, tests = _deciding(editor, loop, writers), {}
    for load in accesses:
        if is_store(load.node) or relevant.isdisjoint(load.node.writes()):
            continue
        for store in stores:
            arrays = load.node.operands[0], store.node.operands[0]
            is_later = accesses.index(load) > accesses.index(store)
            if arrays[0] != arrays[1]:
                kinds = (site.node.value.operation.operands[0] for site in (load, store))
                tests[arrays] = Apply(_noting_overlap(*kinds), (_SUSPECT, *arrays))
            elif load.operands[1:] != store.operands[2:] or is_later:
                return None
    return list(tests.values())


def _deciding(editor: Editor, loop: Loop, writers: Mapping[str, list[Any]]) -> set[str]:
    """The variables on which a check or a branch of the loop depends."""
    pending = [name for label in loop.labels for name in editor.blocks[label][-1].reads()]
    for node in filter(may_raise, editor.nodes(loop.labels)):
        pending += node.reads()
    found = set(pending)
    for name in pending:
        new = {read for node in writers.get(name, ()) for read in node.reads()} - found
        found |= new
        pending += new
    return found


def _noting_overlap(one: Array, other: Array) -> Operation:
    import numpy

    from typeinfer.operations.numpy.traversal.memory import may_overlap

    return Operation(
        "note_overlap",
        (BOOL, one, other),
        BOOL,
        lambda flag, a, b: flag or numpy.may_share_memory(a, b),
        lambda m, flag, a, b: flag | may_overlap(a, b),
    )
