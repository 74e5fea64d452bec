"""Give a region a second copy without checks, and one guard that picks between the two.

The guard has no effect and the checked copy is the region as it was, so an exception still comes
at the same iteration, after the same stores.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from cfg import Assign, Branch, Const, Enter, Goto, Var
from hoopl import Fuel, Graph, Label, Loop
from typeinfer.loops.counted import counted_loop
from typeinfer.loops.editing import STAGE, Editor
from typeinfer.loops.guards import guard_fails
from typeinfer.loops.planning import Plan
from typeinfer.loops.tracing import Tracer
from typeinfer.loops.unlikely import Unlikely
from typeinfer.machine import Check
from typeinfer.operations.operation import Apply, Effect
from typeinfer.operations.table import ANY_ERROR
from typeinfer.ranges.recognising import spelling_of

MOST_NODES = 400
"""A larger loop is not worth compiling twice."""
FEWEST_TRIPS = 5
"""A loop known to run less often has no more checks than its guard would."""
MOST_ARM_NODES = 6
_CHEAP = ("+", "-", "*", "&", "|", "^", "<<", ">>", "negate", "copy", "abs", "min", "max")


def version_loops(editor: Editor, fuel: Fuel) -> None:
    known = {loop.head: (loop, counted_loop(editor, loop)) for loop in editor.all_loops()}
    hot = editor.hot_labels()

    def plans(loop: Loop) -> list[tuple[Loop, Plan]]:
        """One guard for the whole nest, unless guards further in would remove more."""
        inner = [each for child in loop.children for each in plans(child)]
        counted, nodes = known[loop.head][1], list(editor.nodes(loop.labels))
        if not counted or (counted.trips or FEWEST_TRIPS) < FEWEST_TRIPS or len(nodes) > MOST_NODES:
            return inner
        if loop.head not in hot or not any(map(_checks_of, nodes)):
            return inner
        plan = Plan(Tracer(editor, loop.labels, known))
        is_enough = all(_gain(plan, part) >= _gain(other, part) for part, other in inner)
        is_worth = inner or any(_is_worthwhile(editor, plan, leaf) for leaf in _leaves(loop))
        return [(loop, plan)] if is_enough and is_worth else inner

    for outermost in editor.loops:
        for loop, plan in plans(outermost):
            _version_loop(editor, loop, plan, fuel)


def _leaves(loop: Loop) -> Iterator[Loop]:
    if not loop.children:
        yield loop
    for child in loop.children:
        yield from _leaves(child)


def _checks_of(node: Any) -> tuple[Check, ...]:
    value = getattr(node, "value", None)
    return value.operation.checks if type(value) is Apply else ()


def _gain(plan: Plan, loop: Loop) -> int:
    """How many checks it removes from the innermost loops, where the time goes."""
    labels = {label for leaf in _leaves(loop) for label in leaf.labels}
    return sum(len(checks) for (label, _), checks in plan.removed.items() if label in labels)


def _is_worthwhile(editor: Editor, plan: Plan, loop: Loop) -> bool:
    """Only a loop that is left with no check vectorises. Short of that, most of them must go."""
    before = [check for node in editor.nodes(loop.labels) for check in _checks_of(node)]
    gone = [
        check
        for (label, _), checks in plan.removed.items()
        if label in loop.labels
        for check in checks
    ]
    left = sum(bool(check.raises) for check in before) - sum(bool(check.raises) for check in gone)
    return ANY_ERROR not in before and len(gone) > left


def _version_loop(editor: Editor, loop: Loop, plan: Plan, fuel: Fuel) -> None:
    checked, last = editor.copies(loop.labels), editor.blocks[loop.head][-1]
    guard = _guard(plan, checked[loop.head][0].label, loop.head, last)
    if fuel.draw("version_loop", last, Graph.of_nodes(guard), stage=STAGE):
        editor.blocks.update({label: plan.applied_to(label) for label in loop.labels})
        editor.enter_through(loop, [editor.start_like(loop.head, "guard"), *guard])
        editor.add(*checked.values())


def _guard(plan: Plan, checked: Label, fast: Label, at: Any) -> list[Any]:
    failed = Var("%guard")
    return [
        Assign(failed.name, guard_fails(plan.conditions), span=at.span),
        Unlikely(failed, checked, fast, span=at.span),
    ]


def version_branches(editor: Editor, fuel: Fuel) -> None:
    """Free the arms of a small `if` in a loop of their checks, so that both can be computed.

    `n // 2 if n % 2 == 0 else 3 * n + 1` then needs no jump, which no processor could predict.
    """
    hot = editor.hot_labels()
    for label in [label for loop in editor.loops for label in loop.labels if label in hot]:
        *_, branch = editor.blocks[label]
        if type(branch) is not Branch or not (arms := _small_arms(editor, branch)):
            continue
        split = Label("split")
        editor.blocks[split] = [Enter(split, span=branch.span), branch]
        region = [split, *arms]
        plan = Plan(Tracer(editor, region, {}))
        fast = {label: plan.applied_to(label) for label in region}
        checked = editor.copies(region)
        del editor.blocks[split]
        if not plan.removed or not all(_is_free(node) for arm in arms for node in fast[arm][1:-1]):
            continue
        guard = _guard(plan, checked[split][0].label, split, branch)
        if fuel.draw("version_branch", branch, Graph.of_nodes(guard), stage=STAGE):
            editor.blocks[label][-1:] = guard
            editor.add(*fast.values(), *checked.values())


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
    return arms if any(map(_checks_of, editor.nodes(arms))) else ()


def _is_free(node: Any) -> bool:
    """Whether computing it on the way not taken is harmless, and quicker than a wrong guess."""
    if type(node) is not Assign or type(value := node.value) is not Apply:
        return type(node) is Assign and type(node.value) in (Var, Const)
    spelling = spelling_of(value.operation)
    by_constant = spelling in ("//", "%") and type(value.arguments[1]) is Const
    is_harmless = value.operation.effect is Effect.NONE and not value.operation.may_raise
    return is_harmless and (spelling in _CHEAP or by_constant)
