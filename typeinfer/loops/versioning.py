"""Give a loop a second copy without checks, and one guard that picks between the two.

The guard has no effect and the checked copy is the loop as it was, so an exception still comes
at the same iteration, after the same stores.
"""

from collections.abc import Iterator

from hoopl import Fuel, Graph, Loop
from typeinfer.loops.counted import counted_loop
from typeinfer.loops.editing import STAGE, Editor, checks_of
from typeinfer.loops.planning import Plan
from typeinfer.loops.tracing import Tracer
from typeinfer.operations.table import ANY_ERROR

MOST_NODES = 400
"""A larger loop is not worth compiling twice."""
FEWEST_TRIPS = 5
"""A loop known to run less often has no more checks than its guard would."""


def version_loops(editor: Editor, fuel: Fuel) -> None:
    known = {loop.head: (loop, counted_loop(editor, loop)) for loop in editor.all_loops()}
    hot = editor.hot_labels()

    def plans(loop: Loop) -> list[tuple[Loop, Plan]]:
        """One guard for the whole nest, unless guards further in would remove more."""
        inner = [each for child in loop.children for each in plans(child)]
        counted, nodes = known[loop.head][1], list(editor.nodes(loop.labels))
        if not counted or (counted.trips or FEWEST_TRIPS) < FEWEST_TRIPS or len(nodes) > MOST_NODES:
            return inner
        if loop.head not in hot or not any(map(checks_of, nodes)):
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


def _gain(plan: Plan, loop: Loop) -> int:
    """How many checks it removes from the innermost loops, where the time goes."""
    labels = {label for leaf in _leaves(loop) for label in leaf.labels}
    return sum(len(checks) for (label, _), checks in plan.removed.items() if label in labels)


def _is_worthwhile(editor: Editor, plan: Plan, loop: Loop) -> bool:
    """Only a loop that is left with no check vectorises. Short of that, most of them must go."""
    before = [check for node in editor.nodes(loop.labels) for check in checks_of(node)]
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
    guard = plan.guard(checked[loop.head][0].label, loop.head, last.span)
    if fuel.draw("version_loop", last, Graph.of_nodes(guard), plan, stage=STAGE):
        editor.blocks.update({label: plan.applied_to(label) for label in loop.labels})
        editor.enter_through(loop, [editor.start_like(loop.head, "guard"), *guard])
        editor.add(*checked.values())
