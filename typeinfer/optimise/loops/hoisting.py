"""Compute the bound of `while i < len(a) - 1` once, which makes the loop a counted one."""

from typing import Any

from cfg import Assign, Branch, Goto
from cfg.ir.nodes import is_temporary
from hoopl import Fuel, Graph, Loop
from typeinfer.ir.effects import Effect
from typeinfer.ir.operation import Apply
from typeinfer.optimise.loops.editing import STAGE, Editor


def hoist_loop_bound(editor: Editor, number: int, loop: Loop, fuel: Fuel) -> bool:
    """A head runs as soon as its loop is entered, so what starts it can move even if it raises."""
    first, *middles, last = editor.blocks[loop.head]
    if not isinstance(last, Branch) or len(middles) < 2:
        return False
    *bound, test = middles
    if type(test) is not Assign or last.reads() != [test.target]:
        return False
    writers = editor.writers(loop)
    names: dict[str, str] = {}
    for node in bound:
        if not _is_pure(node) or not is_temporary(node.target) or len(writers[node.target]) > 1:
            return False
        if any(name in writers and name not in names for name in node.reads()):
            return False
        names[node.target] = f"$bound{number}.{len(names)}"
    read_here = [name for node in middles for name in node.reads()]
    if any(editor.reads[name] != read_here.count(name) for name in names):
        return False

    def rename(name: str) -> str:
        return names.get(name, name)

    before = [editor.start_like(loop.head, "bound"), *(node.renamed(rename) for node in bound)]
    before.append(Goto(loop.head, span=last.span))
    reason = "the loop assigns nothing that its bound reads"
    if not fuel.draw(hoist_loop_bound, test, Graph.of_nodes(before[1:-1]), reason, stage=STAGE):
        return False
    editor.blocks[loop.head] = [first, test.renamed(rename), last]
    editor.enter_through(loop, before)
    return True


def _is_pure(node: Any) -> bool:
    if type(node) is not Assign or type(node.value) is not Apply:
        return False
    return node.value.operation.effect is Effect.NONE
