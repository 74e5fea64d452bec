"""Compute the bound of `while i < n // k` once, which lets the loop be counted."""

from cfg import Assign, Branch, Goto, Var
from hoopl import Loop
from typeinfer.ir.effects import PURE
from typeinfer.ir.operation import applied, effects_of
from typeinfer.legality import legal, prefer
from typeinfer.optimise.loops.editing import Editor


def hoist_loop_bound(editor: Editor, loop: Loop) -> None:
    """A head runs as soon as its loop is entered, so what starts it can move even if it raises."""
    first, *middles, last = editor.blocks[loop.head]
    prefer(isinstance(last, Branch) and middles[1:], "its head computes a test")
    changing = {name for node in editor.nodes(loop.labels) for name in node.writes()}
    hoisted: list[Assign] = []
    moved: dict[str, Var] = {}
    for position, node in enumerate(middles):
        effects, value = effects_of(node), applied(node)
        is_invariant = legal(changing.isdisjoint(set(node.reads()) - moved.keys()))
        if (
            value
            and isinstance(node, Assign)
            and is_invariant
            and legal(effects._replace(may_raise=False) == PURE)
        ):
            operands = [
                moved.get(each.name, each) if type(each) is Var else each for each in value.operands
            ]
            moved[node.target] = editor.fresh("bound")
            hoisted.append(
                Assign(moved[node.target].name, value.with_operands(operands), span=node.span)
            )
            middles[position] = node.with_value(moved[node.target])
        elif legal(effects == PURE):
            moved = {name: held for name, held in moved.items() if legal(name not in node.writes())}
        else:
            break
    prefer(hoisted, "part of its test is the same in every iteration")
    entries = editor.entries(loop)
    editor.draw("hoist_loop_bound", last, hoisted, "the loop assigns nothing that its bound reads")
    editor.add([first, *middles, last])
    editor.redirect(
        entries, loop.head, editor.block("bound", *hoisted, Goto(loop.head, span=last.span))
    )
