"""Unroll an outer loop and jam its inner ones, so that several float sums run side by side.

    for i in range(n):
        total = 0.0
        for j in range(m):
            total += a[i, j] * x[j]
        y[i] = total

Each addition waits for the one before, and their order is part of the answer. But the sums of four
rows can share one inner loop, each in a *lane* of its own and in its own order.

The body is a *front*, which ends with its last inner loop, and a *back*, which is the rest. The
fronts of the lanes run in step, and then the backs run one after another:

    while LANES iterations are left:
        poll, and give each lane its induction variables
        the front, with each node that varies once for each lane
        for each lane: move its results to their own names, and run the back

Nothing polls inside a group, so no signal handler finds an iteration half done. The loop as it was
runs the iterations that are left over.
"""

import operator
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import product
from typing import cast

from cfg import Assign, Branch, Const, Goto, Instruction, Value, Var
from hoopl import Label, Loop
from hoopl.graphs.traversal import loops_within
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.bounds import Unbounded, most_iterations
from typeinfer.analysis.loops.dependences import dependence, is_loaded_next
from typeinfer.analysis.loops.description import Access, Description
from typeinfer.analysis.loops.terms import ZERO, Entry, Term
from typeinfer.ir import opcodes as op
from typeinfer.ir.effects import PURE
from typeinfer.ir.hints import Bounded, Unlikely
from typeinfer.ir.operation import applied, effects_of
from typeinfer.ir.work import FULL_BUDGET, work_of
from typeinfer.legality import Declined, prefer, require
from typeinfer.machine import Machine, Word
from typeinfer.optimise.loops.cutting import add_tail, compare, drop_exits
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import Guard, formula, trip_count, value_of
from typeinfer.optimise.loops.planning import Plan
from typeinfer.optimise.loops.value_tests import has_vector_form, value_test
from typeinfer.types import INT, Scalar

LANES = 4
MOST_NODES = 80
"""Of the outer loop. A long body keeps the processor busy without help."""
FEWEST_INNER_TRIPS = 16
MOST_WORK = 64 * FULL_BUDGET
"""Of one group, which no poll interrupts."""


def jam_loops(editor: Editor) -> None:
    """Jam the innermost loop of each nest that can be jammed."""

    def jams(loop: Loop) -> bool:
        inner = [jams(child) for child in loop.children]  # each of them, whatever the first gives
        if any(inner) or not inner:
            return any(inner)
        with editor.trying("jam_loop", loop):
            check_size(editor, loop)
            condition = "its inner loops wait for sums of floats, or for products"
            prefer(all(_waits(editor, leaf) for leaf in _leaves(loop)), condition)
            jam = Jam(editor, editor.hot_loop(loop))
            editor.draw("jam_loop", editor.blocks[loop.head][-1], jam.test, jam.guard)
            jam.apply()
            return True
        return False

    for outermost in editor.info.outermost:
        jams(outermost)


def _leaves(loop: Loop) -> list[Loop]:
    return [each for each in loops_within([loop]) if not each.children]


def check_size(editor: Editor, loop: Loop) -> None:
    """Decline a nest that would not be quicker for being four times as long."""
    prefer(loop.head in editor.info.hot, "it is not a fallback")
    prefer(len(editor.nodes(loop.labels)) <= MOST_NODES, "it is small")
    nodes = (node for leaf in _leaves(loop) for node in editor.nodes(leaf.labels))
    prefer(all(map(_is_quick, nodes)), "it makes no call")


def _is_quick(node: Instruction) -> bool:
    """Whether it is done with no call, which would take longer than the wait for a sum."""
    if not (value := applied(node)) or has_vector_form(node):
        return has_vector_form(node)
    return not value.operation.stands_for and value.effects == PURE


def _waits(editor: Editor, loop: Loop) -> bool:
    """Whether an innermost loop spends its time on a chain of float operations, or products."""
    leaf = editor.hot_loop(loop)
    if (leaf.most_trips or FEWEST_INNER_TRIPS) < FEWEST_INNER_TRIPS:
        return False
    pairs = product(leaf.accesses or (), repeat=2)
    if any(
        store.kind.item.kind == "f" and is_loaded_next(leaf, store, load) for store, load in pairs
    ):
        return True
    recurrent = filter(leaf.is_recurrent, editor.info.carried(loop))
    chain = (
        each for name in recurrent if not leaf.induction(name) for each in leaf.dependents(name)
    )
    return any(
        isinstance(each, Site) and (each.gives_float or each.opcode is op.MUL) for each in chain
    )


class Jam:
    """Making one declines the rewrite unless it is right."""

    is_rest_rare = True
    """Whether the loop as it was need not be quick."""

    def __init__(self, editor: Editor, described: Description, varying: Iterable[str] = ()) -> None:
        """Each lane has its own copy of the `varying` variables, as of all that differ."""
        loop = described.loop
        self.is_in_group = type(editor.blocks[loop.head][0]) is Bounded
        """Whether it is part of another jam's group, in which nothing may poll."""
        self._span, self._start, leaves = editor.span(loop), Label("jam"), _leaves(loop)
        self._editor, self._loop = editor, described
        prefer((self._loop.most_trips or LANES) >= LANES, "it may fill the lanes")
        require(self._loop.has_known_trips, "its trip count can be worked out before it starts")
        require(not self._loop.has_other_exits, "no iteration can end it early")
        inner_end = self._loop.order[loop.children[-1].labels[-1]]
        splits = [
            at for at in map(self._loop.order.__getitem__, self._loop.spine) if at > inner_end
        ]
        if not splits:
            raise Declined("every iteration goes on to one block after the inner loops")
        self._front, self._back = loop.labels[: splits[0]], loop.labels[splits[0] :]
        self._check_variables(varying)
        self._plan = Plan(self._loop.region)
        self._check_exceptions()
        self._check_memory()
        try:
            counts = [most_iterations(self._loop.region.around(leaf.head)[1:]) for leaf in leaves]
        except Unbounded:
            raise Declined("the work of its inner loops has a bound") from None
        self._work = sum((each.term for each in counts), ZERO) * (
            LANES * work_of(editor.nodes(loop.labels))
        )
        self._plan.guard.add(
            [-self._work + MOST_WORK, *(t for each in counts for t in each.presumed)]
        )

    def _check_variables(self, varying: Iterable[str]) -> None:
        """The fronts must depend on no earlier iteration, and take the same branches."""
        editor, loop = self._editor, self._loop
        carried = editor.info.carried(loop.loop)
        self._steps = {
            name: i.step for name in carried if (i := loop.induction(name)) and i.step != ZERO
        }
        nodes = [node for label in self._front for node in editor.blocks[label]]
        used = {name for node in nodes for name in (*node.reads(), *node.writes())}
        require(
            used.intersection(carried) <= self._steps.keys(), "it carries nothing into the front"
        )
        self._written = {name for node in nodes for name in node.writes()}
        self._varying = _influenced([*self._steps, *varying], nodes)
        exits = {at: e for inner in loop.region.loops.values() for at, e in inner.exits.items()}
        for label in self._front:
            if label not in loop.exits and self._varying.intersection(
                editor.blocks[label][-1].reads()
            ):
                test = exits.get(label)
                is_uniform = (
                    test and test.speed.constant and not (test.trips.varies or test.presumed)
                )
                require(is_uniform, "its inner loops take the same branches in every iteration")

    def _check_exceptions(self) -> None:
        """An iteration that raises must find that no later one has been seen to start."""
        nodes = {site: self._plan.node(site) for site in self._loop.sites}
        raising = [site for site, node in nodes.items() if effects_of(node).may_raise]
        stores = any(site.opcode is op.STORE and site.label in self._front for site in nodes)
        require(all(site.label in self._back for site in raising), "the front cannot raise")
        require(not (raising and stores), "the front stores nothing, or the back cannot raise")
        # The ranges of later iterations rest on earlier ones having passed any other check.
        values = (applied(nodes[site]) for site in raising)
        require(all(v and value_test(v.operation) for v in values), "the back only checks data")

    def _check_memory(self) -> None:
        """Jamming moves an access of the front ahead of the three iterations before it."""
        accesses = self._loop.accesses
        require(accesses is not None, "it touches memory only as items of known arrays")
        early = [access for access in accesses or () if access.site.label in self._front]
        for first, second in product(early, accesses or ()):
            if (first.is_store or second.is_store) and not self.is_ordered(first, second):
                found = dependence(self._loop, first, second)
                require(found, "its dependences are known")
                if found:
                    distance = found.distance or 0
                    is_kept = distance > 0 and second.site.label in self._back
                    require(is_kept or not 0 < abs(distance) < LANES, "no lane depends on another")
                    self._plan.presume(found)

    def is_ordered(self, first: Access, second: Access) -> bool:
        """Whether a subclass keeps two accesses in order for itself."""
        return False

    @property
    def guard(self) -> Guard:
        """What must hold for the groups to run."""
        return self._plan.guard

    @cached_property
    def test(self) -> list[Instruction]:
        """The nodes that choose between the groups and the loop as it was."""
        return self._plan.guard.branch(self._loop.head, self._start, self._span)

    # Building

    def apply(self) -> None:
        """Put the groups before the loop."""
        editor, loop = self._editor, self._loop
        entries, head, test = editor.entries(loop.loop), Label("group"), Var("%goes_on")
        self._prefixes = [editor.fresh("lane").name for _ in range(LANES)]
        left, work = editor.fresh("left"), editor.fresh("work")
        following = head
        for lane in reversed(range(LANES)):
            following = self._add_back(lane, following)
        inputs = (left, INT), (work, INT)
        counting = formula("start_group", inputs, INT, _start_group, polls=True)
        values = {
            left.name: value_of(Term.of(Entry(left.name)) - LANES) if self.is_in_group else counting
        }
        for (name, step), lane in product(self._steps.items(), range(LANES)):
            kind = cast(Scalar, editor.types[loop.head][name])
            values[self._in_lane(lane, name)] = value_of(Term.of(Entry(name)) + step * lane, kind)
        group = self._add("lanes", values, self._add_front(following))
        rest = loop.head
        if self.is_rest_rare:
            rest = editor.block(
                "rest",
                Assign(test.name, compare(operator.ne, left, Const(0)), span=self._span),
                Unlikely(test, loop.head, add_tail(editor, loop), span=self._span),
            )
        editor.block(
            head,
            Assign(test.name, compare(operator.ge, left, Const(LANES)), span=self._span),
            Branch(test, group, rest, span=self._span),
            is_bounded=True,
        )
        self._add(self._start, {left.name: trip_count(loop), work.name: value_of(self._work)}, head)
        editor.redirect(entries, loop.head, editor.block("guard", *self.test))

    def _in_lane(self, lane: int, name: str) -> str:
        """The lanes share what does not vary, under the first one's name."""
        if name in self._varying:
            return f"{self._prefixes[lane]}.{name}"
        return f"{self._prefixes[0]}.{name}" if name in self._written else name

    def spread(self, site: Site) -> list[Instruction]:
        """A node of the front, for each lane or for them all."""
        node = self._plan.node(site)
        is_shared = self._varying.isdisjoint((*node.reads(), *node.writes()))
        return [node.renamed(partial(self._in_lane, n)) for n in range(1 if is_shared else LANES)]

    def finish_front(self, copies: dict[Label, Label]) -> None:
        """A subclass may change the front, given the label of each block's copy."""

    def _add_front(self, following: Label) -> Label:
        editor = self._editor
        copies = editor.copy(self._front, self.spread)
        drop_exits(editor, self._loop, copies)
        for old, label in copies.items():
            first, *middles, last = editor.blocks[label]
            if old in self._loop.region.loops and old is not self._loop.head:
                first = Bounded(label, span=first.span)
            editor.add([first, *middles, last.renamed(partial(self._in_lane, 0))])
        editor.redirect(copies.values(), self._back[0], following)
        self.finish_front(copies)
        return copies[self._loop.head]

    def _add_back(self, lane: int, following: Label) -> Label:
        editor = self._editor
        copies = editor.copy(self._back, lambda site: [self._plan.node(site)])
        drop_exits(editor, self._loop, copies)
        editor.redirect(copies.values(), self._loop.head, following)
        results = sorted(self._written & editor.info.live[self._back[0]])
        return self._add(
            "lane",
            {name: Var(self._in_lane(lane, name)) for name in results},
            copies[self._back[0]],
        )

    def _add(self, name: str | Label, values: Mapping[str, Value], following: Label) -> Label:
        assignments = (Assign(target, value, span=self._span) for target, value in values.items())
        return self._editor.block(name, *assignments, Goto(following, span=self._span))


def _influenced(names: Iterable[str], nodes: Sequence[Instruction]) -> set[str]:
    """These variables, and those that the nodes compute from them."""
    found, size = set(names), 0
    while size < len(found):
        size = len(found)
        found.update(*(node.writes() for node in nodes if found.intersection(node.reads())))
    return found


def _start_group(m: Machine, left: Word, work: Word) -> Word:
    m.work(work)
    return left.minus(LANES)
