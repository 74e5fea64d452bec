"""Compute in lanes all that no earlier iteration affects, and do the rest in order.

    for start in range(n):               for i in range(n):
        steps = 0                            energy += 1.0 / math.sqrt(r[i])
        while ...: steps += 1
        best = max(best, steps)

The inner loop on the left, and the addend on the right, run for a group of iterations at once and
leave their results in a buffer. Then the body runs for each iteration in turn, and reads those:

    while a group of iterations are left:
        poll
        run the lanes; if anything was suspect, or they have stopped paying, break
        for each lane: the body, with a read of the buffer for what the lanes computed
    the loop as it was, from the same iteration

Only that body stores or raises, so both happen in the order that they did.
"""

import operator
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import TypeAlias, cast

from cfg import Assign, Branch, Const, Goto, Instruction, Value, Var
from hoopl import Label
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.dependences import dependence
from typeinfer.analysis.loops.description import Access, Description
from typeinfer.ir import opcodes as op
from typeinfer.ir.effects import on_items
from typeinfer.ir.hints import Bounded, Remainder, Unlikely
from typeinfer.ir.operation import Apply
from typeinfer.ir.work import work_of
from typeinfer.legality import Declined, legal, prefer, require
from typeinfer.machine import ArrayValue, Datum, Machine, Word
from typeinfer.machine.checks import POLL
from typeinfer.machine.evaluator import Evaluator
from typeinfer.machine.records import assemble, word_types, words_of
from typeinfer.optimise.loops.cutting import compare, drop_exits
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import Condition, Guard, formula, new_buffer, trip_count
from typeinfer.optimise.loops.lanes import memory
from typeinfer.optimise.loops.lanes.masking import Values, fits_lanes, forget, inputs_of
from typeinfer.optimise.loops.lanes.nests import Nest
from typeinfer.optimise.loops.lanes.words import (
    LEAST_GAIN,
    NARROW,
    PART_BITS,
    SUM_LATENCY,
    TOTAL_BITS,
    WIDE,
)
from typeinfer.optimise.loops.planning import is_int_sum, presumptions
from typeinfer.types import INT, INT64, Array, Scalar, Type

_HANDING_OVER, _LONG_CHAIN = 0.4, 12
_FIRST_CREDIT, _CREDIT_PER_TRIP, _MOST_CREDIT = 256, 4, 2**24
"""The cycles that lanes may lose, as by waiting for one that runs long, before they are dropped."""
_BUFFER = Array(INT64, 1, "C", writable=True)

Output: TypeAlias = Site | tuple[Label, Label, str | None]
"""A node's result. Or for an inner loop and a block after it, a variable, or else the mask."""


class _Front(Nest):
    """The part of a group that runs in lanes."""

    def __init__(
        self, m: Machine, editor: Editor, loop: Description, width: int, serial: set[Site]
    ) -> None:
        super().__init__(m, editor, loop, width)
        self.serial = serial
        """The nodes that are left to scalar code, to which this adds those that it cannot run."""
        self.results: dict[Output, Datum] = {}
        self.moved: set[Site] = set()
        """The nodes that scalar code leaves out. It repeats those that only count."""
        self.loaded: list[Site] = []
        self.additions: Collection[Site] = ()
        """Those of Python's ints to the totals of which each lane finds its own part."""

    def inner_node(self, site: Site, values: Values) -> None:
        super().inner_node(site, values)
        if not legal(site not in self.additions):
            self.lanes.suspect_beyond(cast(Word, values[site.node.writes()[0]]), PART_BITS)

    def node(self, site: Site, values: Values) -> None:
        if site not in self.serial and site.node.writes():
            with suppress(Declined):
                values[site.node.writes()[0]] = datum = self.compute(site, values)
                self.results[site] = datum
                if fits_lanes(datum.type) and not all(map(self.lanes.as_line, words_of(datum))):
                    self.moved.add(site)
                return
        self.serial.add(site)
        forget(site, values)

    def note_load(self, site: Site, place: memory.Place) -> None:
        require(site not in self.serial, "no iteration stores what a later one's inner loop loads")
        self.loaded.append(site)

    def outputs(self) -> dict[Output, Datum]:
        """What scalar code may ask for, once the group has run."""
        found = dict(self.results)
        for child in self.loop.loop.children:
            assigned = self.info.definitions.assigned[child.head]
            for target, (mask, values) in self.exits[child.head].items():
                assert mask is not None
                found[child.head, target, None] = mask
                for name in sorted(self.info.live[target].intersection(assigned)):
                    if name not in values or not fits_lanes(values[name].type):
                        raise Declined("its inner loops carry only numbers")
                    found[child.head, target, name] = values[name]
        return found


class Grouping:
    """Making one declines the rewrite unless it is right."""

    def __init__(self, editor: Editor, loop: Description) -> None:
        self._editor, self._loop, self._span = editor, loop, editor.span(loop.loop)
        require(loop.has_known_trips, "its trip count can be worked out before it starts")
        require(loop.accesses is not None, "it touches memory only as items of known arrays")
        inner = {label for child in loop.loop.children for label in child.labels}
        self._own = [label for label in loop.order if label not in inner]
        self._inputs, self._steps = inputs_of(editor, loop)
        carried, types = editor.info.carried(loop.loop), editor.types[loop.head]
        self._sums = [
            name for name in carried if types.get(name) in (INT, INT64) and self._is_sum(name)
        ]
        self._flags = {
            n: c for n in carried if type(types.get(n)) is Scalar and (c := self._flag(n))
        }
        self._inputs |= {name: types[name] for name in (*self._sums, *self._flags)}
        for name in carried:
            if not legal(name in (*self._steps, *self._sums, *self._flags)):
                self._inputs.pop(name, None)
        loads = [access for access in loop.accesses or () if not access.is_store]
        conditions = {load.site: self._conditions(load) for load in loads}
        self._serial = {site for site, each in conditions.items() if each is None}
        self._width = NARROW
        Evaluator(self._rehearse, list(self._inputs.values()))
        if any(
            e.chain > min(NARROW * e.vector, _LONG_CHAIN) for e in self._front.estimates.values()
        ):
            self._width = WIDE
        self.guard = Guard()
        self.guard.add(each for site in self._front.loaded for each in conditions[site] or ())

    def _is_sum(self, name: str) -> bool:
        """Whether just one inner loop uses a variable, and only to add to it."""
        assigned = self._editor.info.definitions.assigned
        writers = [child for child in self._loop.loop.children if name in assigned[child.head]]
        own = self._editor.nodes(self._own)
        is_inner = len(writers) == 1 and not any(name in node.writes() for node in own)
        if not legal(is_inner) or not (total := self._loop.reduction(name)):
            return False
        adds = (site.opcode in (op.ADD, op.SUB) for site, _ in total.updates)
        # Only the total itself gets the lane's part added to it.
        sites = (each for each in self._loop.dependents(name) if isinstance(each, Site))
        parts = {part for site in sites for part in site.node.writes()} - {name}
        live, targets = self._editor.info.live, self._loop.region.loops[writers[0].head].targets
        is_private = all(parts.isdisjoint(live[target]) for target in targets)
        return legal(not total.is_read) and legal(all(adds)) and legal(is_private)

    def _flag(self, name: str) -> Const | None:
        """The one constant that the loop assigns to a variable which it never reads."""
        nodes = [node for label in self._loop.order for node in self._editor.blocks[label]]
        first, *rest = (getattr(node, "value", None) for node in nodes if name in node.writes())
        is_int = type(first) is Const and type(first.value) in (bool, int)
        is_unread = legal(not any(name in node.reads() for node in nodes))
        return first if is_int and is_unread and legal(all(e == first for e in rest)) else None

    def _conditions(self, load: Access) -> list[Condition] | None:
        """Those under which a load may come before the stores of its group, if there are any."""
        conditions, sites = [], self._loop.sites
        for store in (access for access in self._loop.accesses or () if access.is_store):
            if not (found := dependence(self._loop, load, store)):
                return None
            if found.distance is not None:
                is_earlier = sites.index(load.site) < sites.index(store.site)
                if not legal(found.distance <= -WIDE or (found.distance, is_earlier) > (0, False)):
                    return None
            conditions += presumptions(found)
        return conditions

    def _run_front(self, m: Machine, data: Sequence[Datum], credit: Word) -> _Front:
        front = _Front(m, self._editor, self._loop, self._width, self._serial)
        front.credit.set(credit)
        inputs = dict(zip(self._inputs, data, strict=True))
        totals = filter(None, map(self._loop.reduction, self._sums))
        front.additions = [site for each in totals if is_int_sum(each) for site, _ in each.updates]
        for name in self._sums:
            total = cast(Word, inputs[name])
            if not legal(total.type is not INT):
                front.lanes.suspect_beyond(front.lanes.lifted(total), TOTAL_BITS)
            inputs[name] = total.like(0)
        front.run(inputs, self._steps)
        return front

    def _rehearse(self, m: Machine, *data: Datum) -> Word:
        """Find what lanes can compute, and which of that the scalar code reads."""
        front = self._front = self._run_front(m, data, m.constant(INT, 0))
        sites, live = self._editor.info.definitions.sites, self._editor.info.live
        kept = (site for label in self._own for site in sites[label] if site not in front.moved)
        read = {name for site in kept for name in site.node.reads()}
        read.update(live[self._loop.head], *(live[to] for to in self._loop.targets))
        self._slots: dict[Output, tuple[int, Type]] = {}
        self._size = 0
        for key, datum in front.outputs().items():
            if isinstance(key, Site):
                is_wanted = key in front.moved and key.node.writes()[0] in read
            else:
                is_wanted = key[2] in read if key[2] else len(front.exits[key[0]]) > 1
            if is_wanted:
                self._slots[key] = self._size, datum.type
                self._size += len(words_of(datum))
        return front.credit.get()

    # What it would gain

    def check_inner_loops_gain(self) -> None:
        """Decline unless each inner loop is quicker in lanes, when they are all busy."""
        gains = (each.scalar > LEAST_GAIN * each.vector for each in self._front.estimates.values())
        prefer(all(gains), "its inner loops would be quicker in vectors")

    def check_addends_gain(self) -> None:
        """Decline unless its arithmetic takes longer than the chain of additions that stays."""
        lanes = self._front.lanes
        vector = max(SUM_LATENCY, lanes.vector_cycles + _HANDING_OVER * self._size)
        prefer(lanes.scalar_cycles > LEAST_GAIN * vector, "it would be quicker in vectors")

    # Building

    def nodes(self) -> list[Instruction]:
        """Those that run the lanes."""
        self._buffer, self._credit = map(self._editor.fresh, ("lanes", "credit"))

        def expand(m: Machine, buffer: ArrayValue, credit: Word, *data: Datum) -> Word:
            front = self._run_front(m, data, credit)
            outputs = front.outputs()
            for key, (slot, _kind) in self._slots.items():
                for at, word in enumerate(words_of(outputs[key]), slot):
                    held = front.lanes.vector(word.cast(memory.in_memory(word.type)))
                    m.store(held, buffer.address([credit.like(at * self._width)]))
            m.work(front.work.get())
            return front.lanes.is_spoilt().select(-1, front.credit.get().at_most(_MOST_CREDIT))

        inputs = [(self._buffer, _BUFFER), (self._credit, INT)]
        inputs += ((Var(name), kind) for name, kind in self._inputs.items())
        effect = on_items(reads=range(2, len(inputs)), writes=[0])
        run = formula("run_lanes", inputs, INT, expand, effect=effect)
        # A poll here would let a signal handler store between the loads and the rest of the group.
        return [self._assign(self._credit, Apply(run.operation.without(POLL), run.arguments))]

    def apply(self, running: Sequence[Instruction]) -> None:
        """Put the groups, which start with these nodes, before the loop."""
        editor, loop, span, assign = self._editor, self._loop, self._span, self._assign
        entries, test, credit = editor.entries(loop.loop), Var("%goes_on"), self._credit
        left, self._lane = editor.fresh("left"), editor.fresh("lane")
        more, each = Label("groups"), Label("lane")
        weight = self._width * work_of(editor.nodes(self._own))

        def start_group(m: Machine, left: Word) -> Word:
            m.work(weight)
            return left.minus(self._width)

        def branch(name: str | Label, condition: Apply, *targets: Label) -> Label:
            ends = assign(test, condition), Branch(test, *targets, span=span)
            return editor.block(name, *ends, is_bounded=type(name) is Label)

        step = formula("next_lane", [(self._lane, INT)], INT, lambda m, lane: lane.plus(1))
        following = editor.block("next", assign(self._lane, step), Goto(each, span=span))
        branch(
            each,
            compare(operator.lt, self._lane, Const(self._width)),
            self._add_back(following),
            more,
        )
        editor.blocks[each][0] = Bounded(each, is_small=bool(self._loop.loop.children), span=span)
        group = editor.block(
            "group",
            assign(left, formula("start_group", [(left, INT)], INT, start_group, polls=True)),
            *running,
            assign(self._lane, Const(0)),
            assign(test, compare(operator.lt, credit, Const(0))),
            Unlikely(test, loop.head, each, span=span),
        )
        branch(more, compare(operator.ge, left, Const(self._width)), group, loop.head)
        guard = editor.block(
            "guard",
            assign(self._buffer, new_buffer(_BUFFER, [max(self._size, 1) * self._width])),
            assign(credit, formula("first_credit", [(left, INT)], INT, _first_credit)),
            *self.guard.branch(loop.head, more, span),
        )
        start = branch("lanes", compare(operator.ge, left, Const(self._width)), guard, loop.head)
        editor.blocks[start].insert(1, assign(left, trip_count(loop)))
        editor.redirect(entries, loop.head, start)
        editor.blocks[loop.head][0] = Remainder(loop.head, span=editor.blocks[loop.head][0].span)

    def _add_back(self, following: Label) -> Label:
        """The body as scalar code, which takes what the lanes have computed."""
        editor, loop = self._editor, self._loop

        def expand(site: Site) -> list[Instruction]:
            if site not in self._slots:
                return [] if site in self._front.moved else [site.node]
            return [Assign(site.node.writes()[0], self._read(site), span=site.node.span)]

        copies = editor.copy(self._own, expand)
        copies |= {child.head: Label(child.head.name) for child in loop.loop.children}
        drop_exits(editor, loop, copies)
        for child in loop.loop.children:
            editor.redirect([copies[at] for at in self._own], child.head, copies[child.head])
            self._add_ways_out(child.head, copies | {loop.head: following})
        editor.redirect(copies.values(), copies[loop.head], following)
        return copies[loop.head]

    def _add_ways_out(self, head: Label, copies: Mapping[Label, Label]) -> None:
        """In place of an inner loop: go where this lane went, with the variables that it had."""
        editor, span, label, took = self._editor, self._span, copies[head], Var("%took")
        *_, last = targets = self._front.exits[head]
        for target in targets:
            keys = (key for key in self._slots if type(key) is tuple and key[:2] == (head, target))
            values = (node for key in keys if key[2] for node in self._taking(key[2], key))
            nodes = *values, Goto(copies.get(target, target), span=span)
            if target is last:
                editor.block(label, *nodes)
            else:
                ways = editor.block("left", *nodes), Label("otherwise")
                test = self._assign(took, self._read((head, target, None)))
                editor.block(label, test, Branch(took, *ways, span=span))
                label = ways[1]

    def _taking(self, name: str, key: Output) -> list[Assign]:
        """Give a variable what this lane left in it, and keep what earlier lanes did."""
        variable, part, kind = Var(name), Var("%part"), self._slots[key][1]

        def combined(_m: Machine, old: Word, new: Word) -> Word:
            if name in self._sums:
                return old + new
            return new.equals(self._flags[name].value).select(new, old)

        if name not in (*self._sums, *self._flags):
            return [self._assign(variable, self._read(key))]
        both = formula("combine", [(variable, kind), (part, kind)], kind, combined)
        return [self._assign(part, self._read(key)), self._assign(variable, both)]

    def _read(self, key: Output) -> Apply:
        slot, kind = self._slots[key]

        def expand(m: Machine, buffer: ArrayValue, lane: Word) -> Datum:
            def word(at: int, part: Scalar) -> Word:
                address = buffer.address([lane.like(at * self._width)])
                return m.load(part, address, [(lane, lane.like(part.size))])

            return assemble(kind, (word(*pair) for pair in enumerate(word_types(kind), slot)))

        inputs = (self._buffer, _BUFFER), (self._lane, INT)
        return formula(f"from_lanes[{slot}]", inputs, kind, expand, effect=on_items(reads=[0]))

    def _assign(self, variable: Var, value: Value) -> Assign:
        return Assign(variable.name, value, span=self._span)


def _first_credit(_m: Machine, trips: Word) -> Word:
    return trips.at_most(_MOST_CREDIT) * _CREDIT_PER_TRIP + _FIRST_CREDIT
