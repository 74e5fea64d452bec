"""Peel the iterations in which a number is still Python's.

    for x in a:                          while $total.tag:  (a cold copy of the loop)
        if x > 0:                        for x in the rest of a:
            total += x; $total.tag = 0       if x > 0: total += x

A tag that a loop sets only on some paths keeps its branches from becoming selects, and its `max`
from being vectorised. But once such a tag is 0 it stays so, and the rest of the loop can drop it.
"""

from cfg import Assign, Branch, Const, Goto, Instruction, Var
from hoopl import Label, Loop
from typeinfer.ir.conversions import KEEPS_ZERO, is_tag
from typeinfer.ir.hints import Unlikely
from typeinfer.ir.operation import applied
from typeinfer.legality import legal, prefer
from typeinfer.optimise.loops.editing import Editor

FEWEST_TRIPS = 16
"""LLVM unrolls a shorter loop, unless a copy has hidden where it starts."""


def peel_for_tags(editor: Editor, loop: Loop) -> None:
    """Run a copy of the loop until its tags are 0, and then the loop without them."""
    head, blocks, span = loop.head, editor.blocks, editor.span(loop)
    editor.check_hot(loop)
    settling = _settling([node for node in editor.nodes(loop.labels) if _sets_tag(node)])
    carried = sorted(settling & editor.info.live[head])
    latches = [label for label in loop.labels if head in editor.successors(label)]
    always = blocks[latches[0]] if len(latches) == 1 else []
    is_in_the_way = (
        node.target in carried and (node not in always or type(node.value) is not Const)
        for node in editor.nodes(loop.labels)
        if type(node) is Assign
    )
    prefer(any(is_in_the_way), "a tag is set on some paths only, and then stays")
    described = editor.info.describe(loop)
    most = described and described.most_trips
    prefer((most or FEWEST_TRIPS) >= FEWEST_TRIPS, "it may run often")

    zeros = [Assign(name, Const(0), span=span) for name in sorted(settling)]
    editor.draw("peel_for_tags", blocks[head][-1], zeros, f"{', '.join(carried)} stays 0")
    entries, cold = editor.entries(loop), editor.copy(loop.labels)
    settled = editor.block("settled", *zeros, Goto(head, span=span))

    def while_tagged(branch: type[Branch]) -> Label:
        test = settled
        for name in carried:
            test = editor.block("tagged", branch(Var(name), cold[head], test, span=span))
        return test

    # With a test of its own, the copy is wholly cold, and no later pass spends time on it.
    editor.redirect(cold.values(), cold[head], while_tagged(Branch))
    editor.redirect(entries, head, while_tagged(Unlikely))
    for label in loop.labels:
        editor.add([node for node in blocks[label] if settling.isdisjoint(node.writes())])


def _sets_tag(node: Instruction) -> bool:
    return type(node) is Assign and is_tag(node.target)


def _settling(assignments: list[Instruction]) -> set[str]:
    """The most tags that a loop keeps at 0 once they all are."""
    names = {name for node in assignments for name in node.writes()}

    def keeps_zero(node: Instruction) -> bool:
        assert type(node) is Assign
        if type(node.value) is Const:
            return legal(node.value.value == 0)
        value = applied(node)
        is_known = not value or legal(value.operation.detail is KEEPS_ZERO)
        return is_known and legal(names.issuperset(name for name in node.reads() if is_tag(name)))

    while lost := names.intersection(n.writes()[0] for n in assignments if not keeps_zero(n)):
        names -= lost
    return names
