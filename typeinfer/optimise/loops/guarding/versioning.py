"""Give a loop a second copy without checks, and one guard that picks between the two.

The guard has no effect and the checked copy is the loop as it was, so an exception still comes
at the same iteration, after the same stores.
"""

from hoopl import Fuel, Graph, Label, Loop
from typeinfer.machine.checks import ANY_ERROR
from typeinfer.optimise.loops.counted import CountedLoop
from typeinfer.optimise.loops.editing import STAGE, Editor, checks_of, leaves_of
from typeinfer.optimise.loops.guarding.planning import Plan
from typeinfer.optimise.loops.rehearsing.sums import is_checked_sum
from typeinfer.optimise.loops.rehearsing.values import value_test
from typeinfer.optimise.loops.symbolic.tracing import Loops, Tracer

MOST_NODES = 400
"""A larger loop is not worth compiling twice."""
FEWEST_TRIPS = 5
"""A loop known to run less often has no more checks than its guard would."""


def version_loops(editor: Editor, known: Loops, fuel: Fuel, *, may_jam: bool) -> None:
    hot = editor.hot_labels()
    retried: set[Label] = set()

    def plans(loop: Loop) -> list[tuple[Loop, Plan]]:
        """One guard for the whole nest, unless guards further in would remove more."""
        inner = [each for child in loop.children for each in plans(child)]
        counted, nodes = known[loop.head][1], list(editor.nodes(loop.labels))
        if not counted or (counted.trips or FEWEST_TRIPS) < FEWEST_TRIPS or len(nodes) > MOST_NODES:
            return inner
        if loop.head not in hot or not any(map(checks_of, nodes)):
            return inner
        plan = Plan(Tracer(editor, loop.labels, known))
        if plan.starts_from_end and not loop.children and counted.direction > 0:
            retried.add(loop.head)
            plan = Plan(
                Tracer(editor, loop.labels, {loop.head: (loop, counted._replace(start=None))})
            )
        is_enough = all(_gain(plan, part) >= _gain(other, part) for part, other in inner)
        is_worth = inner or any(_is_worthwhile(plan, leaf) for leaf in leaves_of(loop))
        is_worth = is_worth or (may_jam and _allows_jamming(editor, loop, counted, plan))
        return [(loop, plan)] if is_enough and is_worth else inner

    for outermost in editor.loops:
        for loop, plan in plans(outermost):
            _version_loop(editor, loop, plan, fuel, retries=loop.head in retried)


def _gain(plan: Plan, loop: Loop) -> int:
    """How many checks it removes from the innermost loops, where the time goes."""
    labels = {label for leaf in leaves_of(loop) for label in leaf.labels}
    return sum(len(checks) for (label, _), checks in plan.removed.items() if label in labels)


def _is_worthwhile(plan: Plan, loop: Loop) -> bool:
    """Only a loop that is left with no check vectorises. Short of that, most of them must go."""
    nodes = [node for label in loop.labels for node in plan.applied_to(label)]
    if any(ANY_ERROR in checks_of(node) for node in nodes):
        return False
    # Later rewrites may yet remove the checks of values and of sums.
    kept = [node for node in nodes if checks_of(node) and not value_test(node.value.operation)]
    if all(map(is_checked_sum, kept)):
        kept = []
    left = sum(bool(check.raises) for node in kept for check in checks_of(node))
    return _gain(plan, loop) > left


def _allows_jamming(editor: Editor, loop: Loop, counted: CountedLoop, plan: Plan) -> bool:
    if not (loop.children and plan.removed):
        return False
    from typeinfer.optimise.loops.jamming.choosing import lockstep_to_jam  # only a nest needs it

    with editor.supposing(map(plan.applied_to, loop.labels)):
        return lockstep_to_jam(editor, loop, counted) is not None


def _version_loop(editor: Editor, loop: Loop, plan: Plan, fuel: Fuel, *, retries: bool) -> None:
    """If it `retries`, the checked copy goes back to the guard after each turn."""
    checked, last = editor.copies(loop.labels), editor.blocks[loop.head][-1]
    guard = plan.guard(checked[loop.head][0].label, loop.head, last.span)
    if fuel.draw("version_loop", last, Graph.of_nodes(guard), plan, stage=STAGE):
        editor.blocks.update({label: plan.applied_to(label) for label in loop.labels})
        first = editor.start_like(loop.head, "guard")
        editor.enter_through(loop, [first, *guard])
        editor.add(*checked.values())
        if retries:
            labels = [block[0].label for block in checked.values()]
            editor.redirect(labels, labels[0], first.label)
