"""Give a loop, or a small `if` in one, a second copy without checks, and a guard that picks one.

The guard has no effect and the checked copy is the code as it was, so an exception still comes
at the same iteration, after the same stores.
"""

from collections.abc import Sequence
from contextlib import suppress

from cfg import Assign, Branch, Const, Goto, Instruction
from hoopl import Label, Loop, Middle
from hoopl.graphs.traversal import loops_within
from typeinfer.analysis.loops.description import Region
from typeinfer.ir import opcodes as op
from typeinfer.ir.effects import PURE
from typeinfer.ir.hints import Bounded, Unlikely
from typeinfer.ir.operation import applied, effects_of
from typeinfer.legality import Declined, prefer
from typeinfer.machine.checks import ANY_ERROR
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.planning import Plan

MOST_NODES = 400
"""A larger loop is not worth compiling twice."""
FEWEST_TRIPS = 5
"""A loop known to run less often has no more checks than its guard would."""
MOST_ARM_NODES = 6
MOST_BLOCKS = 100
"""In a larger loop, a mispredicted jump matters less than the time to compile two copies."""
_CHEAP = op.ADD, op.SUB, op.MUL, op.AND, op.OR, op.XOR, op.LSHIFT, op.RSHIFT, op.NEG, op.ABS


def version_loops(editor: Editor) -> None:
    """Give each nest one guard, unless guards further in would remove more checks."""

    def gain(plan: Plan, loop: Loop) -> int:
        """How many checks it removes from the innermost loops, where the time goes."""
        labels = {at for each in _leaves(loop) for at in each.labels if at in editor.info.hot}
        return sum(len(checks) for site, checks in plan.removed.items() if site.label in labels)

    def pays(plan: Plan, leaf: Loop) -> bool:
        """Only a loop that is left with no check vectorises. Short of that, most must go."""
        sites = (site for at in leaf.labels for site in editor.info.definitions.sites[at])
        kept = [check for site in sites for check in plan.checks(site) if check.raises]
        return ANY_ERROR not in kept and gain(plan, leaf) > len(kept)

    def plans(loop: Loop) -> list[tuple[Loop, Plan, bool]]:
        inner = [each for child in loop.children for each in plans(child)]
        with editor.trying("version_loop", loop):
            plan, retries = _plan(editor, loop)
            is_enough = all(gain(plan, part) >= gain(other, part) for part, other, _ in inner)
            prefer(is_enough, "its guard removes as many checks as guards further in")
            is_worth = inner or any(pays(plan, leaf) for leaf in _leaves(loop))
            prefer(is_worth, "a guard removes most of its checks")
            return [(loop, plan, retries)]
        return inner

    for outermost in editor.info.outermost:
        for loop, plan, retries in plans(outermost):
            with editor.trying("version_loop", loop):
                _version_loop(editor, loop, plan, retries=retries)


def _leaves(loop: Loop) -> list[Loop]:
    return [each for each in loops_within([loop]) if not each.children]


def _has_checks(nodes: Sequence[Instruction]) -> bool:
    return any(value.operation.checks for value in map(applied, nodes) if value)


def _plan(editor: Editor, loop: Loop) -> tuple[Plan, bool]:
    """A plan for the loop, and whether its guard is to be tried again after each iteration."""
    nodes = editor.nodes(label for label in loop.labels if label in editor.info.hot)
    prefer(_has_checks(nodes), "it has checks")
    prefer(len(editor.nodes(loop.labels)) <= MOST_NODES, "it is small enough to copy")
    heads = (editor.blocks[each.head][0] for each in loops_within(loop.children))
    prefer(Bounded not in map(type, heads), "no other rule has made a loop in it")
    description = editor.hot_loop(loop)
    prefer((description.most_trips or FEWEST_TRIPS) >= FEWEST_TRIPS, "it may run often")
    plan = Plan(description.region)
    if plan.starts_from_end and not loop.children:
        unfolded = editor.info.describe(loop, fold=False)
        assert unfolded
        return Plan(unfolded.region), True
    return plan, False


def _version_loop(editor: Editor, loop: Loop, plan: Plan, *, retries: bool) -> None:
    entries, fast = editor.entries(loop), Label("fast")
    test = plan.guard.branch(loop.head, fast, span := editor.span(loop))
    editor.draw("version_loop", editor.blocks[loop.head][-1], test, plan.guard)
    copies = editor.copy(loop.labels, lambda site: [plan.node(site)])
    editor.block(fast, Goto(copies[loop.head], span=span))
    editor.redirect(
        [*entries, *loop.labels] if retries else entries, loop.head, editor.block("guard", *test)
    )


def version_branches(editor: Editor) -> None:
    """Guard each small `if` in a loop, so that LLVM can compute both arms and not jump.

    It does that for `n // 2 if n % 2 == 0 else 3 * n + 1`, whose jump no processor could predict,
    but only if neither arm can raise.
    """
    tight = (loop for loop in editor.info.loops if len(loop.labels) <= MOST_BLOCKS)
    for label in dict.fromkeys(at for loop in tight for at in loop.labels if at in editor.info.hot):
        if isinstance(branch := editor.blocks[label][-1], Branch) and type(branch) is not Unlikely:
            with suppress(Declined):
                _version_branch(editor, label, branch)


def _version_branch(editor: Editor, label: Label, branch: Branch) -> None:
    arms, join = small_arms(editor, branch)
    prefer(_has_checks(editor.nodes(arms)), "they have checks")
    plan = Plan(region := Region(editor.info.definitions, arms))
    middles = (site for site in region.values.sites if isinstance(site.node, Middle))
    prefer(plan.removed and all(_is_free(plan.node(site)) for site in middles), "both are cheap")
    checked, fast = Label("checked"), Label("fast")
    editor.draw(
        "version_branch", branch, test := plan.guard.branch(checked, fast, branch.span), plan.guard
    )
    copies = editor.copy(arms, lambda site: [plan.node(site)])
    editor.end(label, *test)
    editor.block(checked, branch)
    editor.block(fast, branch.map_labels(lambda to: copies.get(to, to)))
    # LLVM looks for a block that just the two ways lead to.
    editor.redirect(
        [fast, *copies.values()], join, editor.block("meet", Goto(join, span=branch.span))
    )


def small_arms(editor: Editor, branch: Branch) -> tuple[list[Label], Label]:
    """The one or two blocks after which the branch's ways meet, and where they do."""

    def after(label: Label) -> Label:
        *nodes, last = editor.blocks[label]
        is_small = isinstance(last, Goto) and len(nodes) <= MOST_ARM_NODES + 1
        return last.target if isinstance(last, Goto) and is_small else label

    ways = branch.successors()
    for join in map(after, ways):
        arms = [way for way in ways if way is not join]
        if all(after(arm) is join for arm in arms):
            sources = editor.info.definitions.sources
            prefer(all(len(sources[arm]) == 1 for arm in arms), "nothing else leads to the arms")
            return arms, join
    raise Declined("its arms are small")


def _is_free(node: Instruction) -> bool:
    """Whether computing it on the way not taken is harmless, and quicker than a wrong guess."""
    if not (value := applied(node)):
        return type(node) is Assign and effects_of(node) == PURE
    opcode = value.operation.opcode
    if not opcode or value.operation.effects != PURE:
        return False
    by_constant = opcode in (op.FLOORDIV, op.MOD) and type(value.arguments[1]) is Const
    return opcode in (*_CHEAP, op.MIN, op.MAX) or opcode.converts or by_constant
