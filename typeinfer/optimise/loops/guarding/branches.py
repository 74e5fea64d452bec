"""Give a small `if` in a loop a copy whose arms have no checks.

LLVM computes both arms of `n // 2 if n % 2 == 0 else 3 * n + 1` rather than make a jump that no
processor could predict, but only if neither can raise.
"""

from collections.abc import Sequence
from typing import Any

from cfg import Assign, Branch, Const, Enter, Goto, Var
from hoopl import Fuel, Graph, Label
from typeinfer.analysis.ranges.recognising import spelling_of
from typeinfer.ir.effects import Effect
from typeinfer.ir.operation import Apply
from typeinfer.machine.checks import NEGATIVE_OPERAND
from typeinfer.optimise.loops.editing import STAGE, Editor, checks_of
from typeinfer.optimise.loops.guarding.planning import Plan
from typeinfer.optimise.loops.symbolic.tracing import Tracer

MOST_ARM_NODES = 6
MOST_BLOCKS = 100
"""Of the loop. In a larger one, a jump matters less than the time to compile two copies."""
_CHEAP = ("+", "-", "*", "&", "|", "^", "<<", ">>", "negate", "copy", "abs", "min", "max")


def version_branches(editor: Editor, fuel: Fuel) -> None:
    hot = editor.hot_labels()
    tight = (loop for loop in editor.all_loops() if len(loop.labels) <= MOST_BLOCKS)
    for label in dict.fromkeys(label for loop in tight for label in loop.labels if label in hot):
        branch = editor.blocks[label][-1]
        if type(branch) is Branch and (arms := _small_arms(editor, branch)):
            _version_branch(editor, label, arms, fuel)


def _version_branch(editor: Editor, label: Label, arms: Sequence[Label], fuel: Fuel) -> None:
    branch, split = editor.blocks[label][-1], Label("split")
    editor.blocks[split] = [Enter(split, span=branch.span), branch]
    region = [split, *arms]
    plan = Plan(Tracer(editor, region, {}))
    fast, checked = {at: plan.applied_to(at) for at in region}, editor.copies(region)
    del editor.blocks[split]
    if not plan.removed or not all(_is_free(node) for arm in arms for node in fast[arm][1:-1]):
        return
    plan.require_natural(_known_naturals(editor.blocks[label]))
    guard = plan.guard(checked[split][0].label, split, branch.span)
    if fuel.draw("version_branch", branch, Graph.of_nodes(guard), plan, stage=STAGE):
        editor.add(editor.blocks[label][:-1] + guard)
        # LLVM looks for a block that just the two ways lead to.
        join = fast[arms[0]][-1]
        meeting = editor.start_like(join.target, "meet")
        editor.add(*fast.values(), *checked.values(), [meeting, join])
        editor.redirect(region, join.target, meeting.label)


def _known_naturals(block: Sequence[Any]) -> set[str]:
    """The variables that a division in the block shows not to be negative at its end."""
    naturals: set[str] = set()
    for node in block:
        value = getattr(node, "value", None)
        if type(value) is Apply and NEGATIVE_OPERAND in value.operation.removed:
            naturals.update(node.reads())
        naturals.difference_update(node.writes())
    return naturals


def _small_arms(editor: Editor, branch: Branch) -> Sequence[Label]:
    """The one or two blocks after which the branch's ways meet again, if they have checks."""

    def after(label: Label) -> Label | None:
        block = editor.blocks[label]
        is_small = len(editor.sources[label]) == 1 and len(block) <= MOST_ARM_NODES + 2
        return block[-1].target if is_small and type(block[-1]) is Goto else None

    one, other = branch.if_true, branch.if_false
    if after(one) is other or after(other) is one:
        arms = [one if after(one) is other else other]
    else:
        arms = (
            [one, other] if one is not other and after(one) and after(one) is after(other) else []
        )
    return arms if any(map(checks_of, editor.nodes(arms))) else ()


def _is_free(node: Any) -> bool:
    """Whether computing it on the way not taken is harmless, and quicker than a wrong guess."""
    if type(node) is not Assign or type(value := node.value) is not Apply:
        return type(node) is Assign and type(node.value) in (Var, Const)
    spelling = spelling_of(value.operation)
    by_constant = spelling in ("//", "%") and type(value.arguments[1]) is Const
    is_harmless = value.operation.effect is Effect.NONE and not value.operation.may_raise
    return is_harmless and (spelling in _CHEAP or by_constant)
