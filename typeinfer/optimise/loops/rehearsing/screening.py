"""Vectorise a loop whose checks depend on its data, by looking at the data first.

    for i in range(n):
        out[i] = math.sqrt(a[i])

A rehearsal runs the loop without its stores, and notes whether any operand would fail its check.
If none would, a copy without the checks runs. Neither loop has a second exit, so both vectorise.
The rehearsal sees what the loop will see only if no store changes what a later check reads.
"""

from collections.abc import Mapping
from typing import Any

from cfg import Assign, Const, Goto, Var
from hoopl import Fuel, Graph, Loop
from typeinfer.analysis.ranges.recognising import indices_of
from typeinfer.ir.operation import Apply
from typeinfer.ir.unlikely import Unlikely
from typeinfer.optimise.loops.counted import CountedLoop, counted_loop
from typeinfer.optimise.loops.editing import STAGE, Editor, may_raise
from typeinfer.optimise.loops.rehearsing.values import SUSPECT, rehearsed, unchecked, value_test
from typeinfer.optimise.loops.symbolic.accesses import (
    accesses_in,
    is_plain,
    is_store,
    noting_overlap,
    walks_items,
)
from typeinfer.optimise.loops.symbolic.tracing import Site


def only_values_are_checked(editor: Editor, loop: Loop) -> bool:
    body = editor.straight_body(loop)
    checked = [node.value.operation for node in body if may_raise(node)]
    is_simple = all(map(is_plain, body)) and all(map(value_test, checked))
    return is_simple and bool(checked) and any(map(is_store, body))


def screen_loop(editor: Editor, loop: Loop, fuel: Fuel) -> None:
    counted = counted_loop(editor, loop)
    if not counted or not counted.step.constant or counted.is_short:
        return
    # Whatever else the rehearsal assigns, the loop assigns again before it is read.
    if not editor.live[loop.head].intersection(editor.writers(loop)) <= counted.steps.keys():
        return
    if (tests := _overlap_tests(editor, loop, counted)) is None:
        return
    at = editor.blocks[loop.head][-1]
    saved = {name: f"$saved.{name}" for name in counted.steps}
    before = [Assign(copy, Var(name), span=at.span) for name, copy in saved.items()]
    before += [Assign(SUSPECT.name, test, span=at.span) for test in (Const(False), *tests)]
    reason = "no store of the loop changes what its checks read"
    if not fuel.draw(screen_loop, at, Graph.of_nodes(before), reason, stage=STAGE):
        return
    checked, rehearsal = editor.copies(loop.labels), editor.copies(loop.labels)
    start, verdict = (editor.start_like(loop.head, name) for name in ("screen", "verdict"))
    restored = [Assign(name, Var(copy), span=at.span) for name, copy in saved.items()]
    choice = Unlikely(SUSPECT, checked[loop.head][0].label, loop.head, span=at.span)
    first = rehearsal[loop.head][0].label
    editor.enter_through(loop, [start, *before, Goto(first, span=at.span)])
    editor.add(*checked.values(), [verdict, *restored, choice])
    for block in rehearsal.values():
        editor.add([new for node in block for new in _rehearsed(node)])
    editor.redirect([first], at.if_false, verdict.label)
    editor.add(*(list(map(unchecked, editor.blocks[label])) for label in loop.labels))


def _rehearsed(node: Any) -> list[Any]:
    return [new for new in rehearsed(node, value_test) if not is_store(new)]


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
                tests[arrays] = Apply(noting_overlap(*kinds), (SUSPECT, *arrays))
            elif load.operands[1:] != store.operands[2:] or is_later:
                return None
            elif _may_count_from_end(load) or _may_count_from_end(store):
                return None  # `a[-1]` and `a[n - 1]` are one item, met in two turns
    return list(tests.values())


def _may_count_from_end(access: Site) -> bool:
    operation = access.node.value.operation
    along_row = indices_of(operation)[operation.operands[0].unit_axis]
    return along_row.negative in operation.checks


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
