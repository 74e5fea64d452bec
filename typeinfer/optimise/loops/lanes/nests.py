"""Inner loops in lanes, each of which may go round a different number of times.

    while any lane is left:
        run the blocks, and keep the variables of the lanes that leave
        credit += what scalar code would take for the lanes that are left - what vectors took

Lanes that wait for a few others cost more than they save, so a group ends if its credit runs out.
"""

from functools import reduce
from itertools import takewhile
from operator import or_
from typing import NamedTuple, cast

from hoopl import Label, Loop
from typeinfer.analysis.loops.description import Description
from typeinfer.ir.work import FULL_BUDGET, work_of
from typeinfer.legality import Declined, legal
from typeinfer.machine import Datum, Machine, Word
from typeinfer.machine.records import assemble, select, word_types, words_of
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.lanes.machine import LaneMachine
from typeinfer.optimise.loops.lanes.masking import Arrival, Arrivals, Group, Values, fits_lanes
from typeinfer.optimise.loops.lanes.words import Lanes, ready_at
from typeinfer.types import INT

MOST_WORK = 16 * FULL_BUDGET
"""Of one group, which no poll interrupts."""
_MISPREDICTION = 12
"""The cycles that scalar code loses, on average, in leaving a loop whose length varies."""


class Estimate(NamedTuple):
    """The cycles of one lane's iteration of a loop, if every lane is busy."""

    scalar: float
    vector: float
    chain: float
    """From one iteration's values to the next's."""


class Nest(Group):
    """A group whose iterations may hold loops."""

    def __init__(self, m: Machine, editor: Editor, loop: Description, width: int) -> None:
        super().__init__(m, editor, loop, width)
        self.credit, self.work = m.cell(m.constant(INT, 0)), m.cell(m.constant(INT, 0))
        """The cycles that inner loops have saved, which may not be negative, and their work."""
        self.estimates: dict[Label, Estimate] = {}
        """For each inner loop, by its head."""
        self.exits: dict[Label, dict[Label, Arrival]] = {}
        """By the head of an inner loop, the lanes that go on to each block outside it."""

    def run_loop(self, loop: Loop, mask: Word | None, values: Values) -> dict[Label, Arrival]:
        m, lanes, inner = self.m, self.lanes, self.loop.region.loops[loop.head]
        carried = self.info.carried(loop)
        if mask is None or not values.keys() >= set(carried):
            raise Declined("its inner loops need nothing from earlier iterations")
        is_uniform = self._is_uniform(inner)
        cells = {name: self._carrying(inner, name, values[name]) for name in carried}
        running = _Carried(lanes, lanes.widened(mask))
        outside = _Outside(self, inner, mask, values, is_uniform=is_uniform)
        # The blocks that test whether to go on are the condition of the machine's loop.
        tests = sum(1 for _ in takewhile(inner.ways_out, loop.labels)) if not loop.children else 1
        arrivals: Arrivals = {}
        before = lanes.scalar_cycles, lanes.vector_cycles
        start = max((ready_at(words_of(each)) for each in values.values()), default=0) + 100
        if not is_uniform:
            self.credit.set(self.credit.get() + lanes.how_many(mask) * _MISPREDICTION)

        staying = mask

        def goes_on() -> Word:
            nonlocal staying
            now = {n: cell.get(0 if inner.induction(n) else start) for n, cell in cells.items()}
            here = mask if is_uniform else lanes.narrowed(cast(Word, running.get()))
            arrivals[loop.head] = [Arrival(here, values | now)]
            self.walk(inner, loop.labels[:tests], arrivals, None)
            outside.leave(arrivals, here)
            staying = reduce(or_, (cast(Word, a.mask) for each in arrivals.values() for a in each))
            lanes.spoil((self.credit.get() < 0) | (self.work.get() > MOST_WORK))
            return lanes.bits(staying).differs(0) & ~lanes.is_spoilt()

        lanes.is_spoilt()
        with m.while_(goes_on):
            self.walk(inner, loop.labels[tests:], arrivals, mask if is_uniform else None)
            outside.leave(arrivals)
            again, following = self.join(loop.head, arrivals[loop.head])
            assert again is not None
            if not following.keys() >= cells.keys():
                raise Declined("its inner loops carry only numbers")
            for name, cell in cells.items():
                cell.set(following[name])
            chain = max(ready_at(words_of(following[name])) for name in cells) if cells else start
            scalar, vector = lanes.scalar_cycles - before[0], lanes.vector_cycles - before[1]
            vector += 0 if is_uniform else 0.25
            estimate = Estimate(max(scalar, chain - start), vector, chain - start)
            self.estimates[loop.head] = estimate
            if not is_uniform:
                running.set(lanes.widened(again))
            busy = lanes.how_many(mask if is_uniform else staying)
            saved = busy * round(estimate.scalar) - round(lanes.width * estimate.vector)
            self.credit.set(self.credit.get() + saved)
            nodes = (site.node for site in inner.sites)
            self.work.set(self.work.get() + (busy + lanes.width) * work_of(nodes))
            lanes.is_spoilt()
        self.exits[loop.head] = outside.arrivals()
        return self.exits[loop.head]

    def _is_uniform(self, loop: Description) -> bool:
        """Whether all the lanes that enter a loop leave it together, from its head."""
        if loop.has_other_exits or list(loop.exits) != [loop.head] or loop.trips is None:
            return False
        [test] = loop.exits.values()
        return legal(not any(term.varies for term in (loop.trips, *test.conditions)))

    def _carrying(self, loop: Description, name: str, start: Datum) -> "_Carried":
        """An induction variable whose step is the same in every lane needs no vector."""
        if not fits_lanes(start.type):
            raise Declined("its inner loops carry only numbers")
        induction = loop.induction(name) if isinstance(start, Word) else None
        is_even = induction and not induction.step.varies
        return _Carried(
            self.lanes, start, self.lanes.as_line(cast(Word, start)) if is_even else None
        )


class _Carried:
    """A value that passes from one iteration of an inner loop to the next, or out of the loop."""

    def __init__(
        self, lanes: LaneMachine, start: Datum, line: tuple[Word, Word] | None = None
    ) -> None:
        self._lanes, self._type, self._step = lanes, start.type, line[1] if line else None
        words = [line[0]] if line else map(lanes.vector, words_of(start))
        self._cells = [lanes.m.cell(word) for word in words]

    def get(self, ready: float = 0) -> Datum:
        held = [cell.get() for cell in self._cells]
        if self._step is not None and self._step.constant != 0:
            return self._lanes.line(held[0], self._step)
        pairs = zip(word_types(self._type), held, strict=True)
        return assemble(self._type, (Lanes(self._lanes, *pair, ready) for pair in pairs))

    def set(self, datum: Datum) -> None:
        if datum.type != self._type:
            raise Declined("its inner loops carry only numbers")
        if self._step is None:
            for cell, word in zip(self._cells, words_of(datum), strict=True):
                cell.set(self._lanes.vector(word))
        else:
            line = self._lanes.as_line(cast(Word, datum))
            self._cells[0].set(line[0] if line else self._lanes.lane(cast(Word, datum), 0))


class _Outside:
    """The lanes that have left an inner loop for each block, and their variables as they left."""

    def __init__(
        self, group: Group, loop: Description, mask: Word, values: Values, *, is_uniform: bool
    ) -> None:
        self._group, self._entered, self._is_uniform = group, mask, is_uniform
        assigned = group.info.definitions.assigned[loop.head]
        self._values = {name: datum for name, datum in values.items() if name not in assigned}
        self._targets = loop.targets
        if not self._targets:
            raise Declined("its inner loops can end")
        lanes, self._last = group.lanes, dict[Label, Arrival]()
        self._way = _Carried(lanes, lanes.constant(INT, 0))
        """For each lane, which of the targets it went to."""
        self._kept: dict[Label, dict[str, _Carried]] = {target: {} for target in self._targets}
        for target in () if is_uniform else self._targets:
            for name in sorted(group.info.live[target].intersection(assigned)):
                kind = group.types[target].get(name)
                if kind is None or not fits_lanes(kind):
                    raise Declined("its inner loops carry only numbers")
                zero = assemble(kind, (lanes.constant(each, 0) for each in word_types(kind)))
                self._kept[target][name] = _Carried(lanes, zero)

    def leave(self, arrivals: Arrivals, running: Word | None = None) -> None:
        """Take away the arrivals at blocks outside the loop.

        Values may be kept for all the lanes that are `running`, since the rest replace them later.
        """
        for way, target in enumerate(self._targets):
            if target not in arrivals:
                continue
            mask, values = self._last[target] = self._group.join(target, arrivals.pop(target))
            assert mask is not None
            for name, cell in self._kept[target].items():
                old, new = cell.get(), values.get(name)
                if new is None or new.type != old.type:
                    raise Declined("its inner loops carry only numbers")
                cell.set(select(mask if running is None else running, new, old))
            if way:
                self._way.set(mask.select(way, cast(Word, self._way.get())))

    def arrivals(self) -> dict[Label, Arrival]:
        """After the loop."""
        if self._is_uniform:
            return {to: Arrival(self._entered, each.values) for to, each in self._last.items()}
        found, went = {}, cast(Word, self._way.get())
        for way, (target, kept) in enumerate(self._kept.items()):
            mask = self._entered & went.equals(way) if self._targets[1:] else self._entered
            found[target] = Arrival(mask, self._values | {n: c.get() for n, c in kept.items()})
        return found
