"""The body of a loop, run for a group of its iterations with masks in place of branches.

    for each block, in order:
        mask = the union of the masks of the edges into it
        each variable = what the edges bring, blended by their masks
        run its nodes in lanes, and part the mask between its successors
    for an inner loop:
        while any lane is left: run its blocks, and keep the variables of the lanes that leave

A variable that lanes cannot compute is *serial*. It is absent, and so is all that depends on it.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import takewhile
from operator import or_
from typing import NamedTuple, TypeAlias, cast

from cfg import Assign, Branch, Const, Goto, Var
from cfg.ir.values import Operand
from hoopl import Label, Loop
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.description import Description
from typeinfer.ir import opcodes as op
from typeinfer.ir.effects import PURE
from typeinfer.ir.operation import Operation
from typeinfer.ir.work import FULL_BUDGET, work_of
from typeinfer.legality import Declined, legal, prefer, require
from typeinfer.machine import ArrayValue, Check, Datum, Machine, Word
from typeinfer.machine.checks import FAR_OPERAND, NEGATIVE_OPERAND
from typeinfer.machine.conversions import truth
from typeinfer.machine.records import assemble, word_types, words_of
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.lanes import memory
from typeinfer.optimise.loops.lanes.machine import LaneMachine
from typeinfer.optimise.loops.lanes.words import Cost, Lanes, is_large, ready_at, varies
from typeinfer.types import INT, INT64, Array, Scalar, Static, Type, type_of

MOST_WORK = 16 * FULL_BUDGET
"""Of one group, which no poll interrupts."""
_MISPREDICTION = 12
"""The cycles that scalar code loses, on average, in leaving a loop whose length varies."""

_ROUNDING_DOWN = Cost(0, 3, 0)

Values: TypeAlias = dict[str, Datum]


class Arrival(NamedTuple):
    """The lanes that take an edge, and their variables."""

    mask: Word | None
    """None if a serial value decides."""
    values: Values


class _Fork(NamedTuple):
    """How a branch parted a mask."""

    whole: Word
    condition: Word
    otherwise: Word


Arrivals: TypeAlias = dict[Label, list[Arrival]]


class Estimate(NamedTuple):
    """The cycles of one lane's iteration of a loop, if every lane is busy."""

    scalar: float
    vector: float
    chain: float
    """From one iteration's values to the next's."""


def fits_lanes(kind: Type) -> bool:
    """Whether a value of this type is only numbers."""
    if isinstance(kind, Scalar | Static | Array):
        return type(kind) is Static or (type(kind) is Scalar and kind.kind != "p")
    return bool(kind.fields) and all(map(fits_lanes, kind.fields))


def inputs_of(editor: Editor, loop: Description) -> tuple[dict[str, Type], dict[str, int]]:
    """The variables that lanes could start from, and the steps of the induction variables."""
    nodes = [node for label in loop.order for node in editor.blocks[label]]
    read, types = {name for node in nodes for name in node.reads()}, editor.types[loop.head]
    names = sorted(read & types.keys())
    inputs = {n: types[n] for n in names if fits_lanes(types[n]) or type(types[n]) is Array}
    carried = (name for name in editor.info.carried(loop.loop) if types.get(name) in (INT, INT64))
    steps = {n: i.step.constant for n in carried if n in inputs and (i := loop.induction(n))}
    return inputs, {name: step for name, step in steps.items() if step and abs(step) < 2**56}


class Group:
    """Emits one group to a machine. A subclass says what becomes of the nodes that lanes cannot."""

    def __init__(self, m: Machine, editor: Editor, loop: Description, width: int) -> None:
        self.m, self.info, self.types, self.loop = m, editor.info, editor.types, loop
        self.lanes = LaneMachine(m, width)
        self.everywhere = self.lanes.mask
        self.credit, self.work = m.cell(m.constant(INT, 0)), m.cell(m.constant(INT, 0))
        """The cycles that inner loops have saved, which may not be negative, and their work."""
        self.estimates: dict[Label, Estimate] = {}
        """For each inner loop, by its head."""
        self.exits: dict[Label, dict[Label, Arrival]] = {}
        """By the head of an inner loop, the lanes that go on to each block outside it."""
        self._items: dict[object, Word] = {}
        self._forks: dict[Word | None, _Fork] = {}
        """By the mask of the lanes for which the condition held."""

    def run(self, inputs: Mapping[str, Datum], steps: Mapping[str, int]) -> bool:
        """Start from the first lane's variables. Gives whether any lane can reach the end."""
        values: Values = {name: self.lanes.lifted(datum) for name, datum in inputs.items()}
        for name, step in steps.items():
            first = cast(Word, inputs[name])
            values[name] = self.lanes.line(first, first.like(step))
        arrivals = {self.loop.head: [Arrival(self.everywhere, values)]}
        self._walk(self.loop, self.loop.loop.labels, arrivals, self.everywhere)
        self.lanes.mask = self.everywhere
        return self.loop.head in arrivals

    # What a subclass decides

    def node(self, site: Site, values: Values) -> None:
        """Run a middle node of one of the loop's own blocks."""
        raise NotImplementedError

    def inner_node(self, site: Site, values: Values) -> None:
        """Run a middle node of an inner loop."""
        values.update(dict.fromkeys(site.node.writes(), self.compute(site, values)))

    def is_unusual(self, label: Label) -> bool:
        """Whether a lane that comes to this block is suspect."""
        return False

    def load(self, site: Site, place: memory.Place) -> Word:
        """The items that a node loads."""
        return memory.load(self.lanes, place)

    # Blocks

    def _walk(
        self, loop: Description, labels: Sequence[Label], arrivals: Arrivals, whole: Word | None
    ) -> None:
        """Run some blocks of a loop. `whole` is the mask of its spine, if that is known."""
        children = {child.head: child for child in loop.loop.children}
        inner = {label for child in children.values() for label in child.labels[1:]}
        for label in labels:
            if label in inner or label not in arrivals:
                continue
            mask, values = self.join(label, arrivals.pop(label))
            mask = whole if whole is not None and label in loop.spine else mask
            if mask is not None and self.is_unusual(label):
                self._suspect(mask)
                continue
            if label in children:
                with self.m._standing_for(self.info.definitions.blocks[label].last.span):
                    edges = self._run_loop(children[label], mask, values)
            else:
                edges = self._run_block(loop, label, mask, values)
            for target, arrival in edges.items():
                if loop is not self.loop or target in loop.order:
                    arrivals.setdefault(target, []).append(arrival)
                elif label not in loop.exits and arrival.mask is not None:
                    self._suspect(arrival.mask)

    def _suspect(self, mask: Word) -> None:
        self.lanes.mask = self.everywhere
        self.lanes.suspect(mask)

    def join(self, label: Label, arrivals: Sequence[Arrival]) -> Arrival:
        """What some edges bring to a block, taken together."""
        waiting = list(arrivals)
        while waiting[1:]:
            # Where the two sides of a branch meet, its own condition and mask serve.
            forks = [(a, fork.otherwise) for a in waiting if (fork := self._forks.get(a.mask))]
            pairs = ((a, b) for a, other in forks for b in waiting if b.mask is other)
            one, other = next(pairs, waiting[:2])
            waiting = [each for each in waiting if each is not one and each is not other]
            waiting.append(self._merged(label, one, other))
        return Arrival(waiting[0].mask, dict(waiting[0].values))

    def _merged(self, label: Label, one: Arrival, other: Arrival) -> Arrival:
        mask = chooser = None
        if (fork := self._forks.get(one.mask)) and fork.otherwise is other.mask:
            mask, chooser = fork.whole, fork.condition
        elif one.mask is not None and other.mask is not None:
            mask, chooser = one.mask | other.mask, one.mask
        values = {}
        for name in sorted(self.info.live[label] & one.values.keys() & other.values.keys()):
            a, b = one.values[name], other.values[name]
            if a is b:
                values[name] = a
            elif chooser is not None and fits_lanes(a.type) and a.type == b.type:
                values[name] = self.lanes.blend(chooser, a, b)
        return Arrival(mask, values)

    def _run_block(
        self, loop: Description, label: Label, mask: Word | None, values: Values
    ) -> dict[Label, Arrival]:
        *middles, last = self.info.definitions.sites[label][1:]
        self.lanes.mask = self.everywhere if mask is None else mask
        self.lanes.is_usual = label in loop.spine
        for site in middles:
            with self.m._standing_for(site.node.span):
                if mask is None:
                    forget(site, values)
                elif loop is self.loop:
                    self.node(site, values)
                else:
                    self.inner_node(site, values)
        targets = self.info.definitions.blocks[label].successors()
        if not isinstance(last.node, Goto | Branch):
            raise Declined("its blocks end in plain branches")
        if len(set(targets)) == 1 or (loop is self.loop and label in loop.exits):
            return dict.fromkeys(targets, Arrival(mask, values))
        if mask is None or (condition := self._read(last.node.operands[0], values)) is None:
            if loop is not self.loop:
                raise Declined("its inner loops need nothing from earlier iterations")
            return dict.fromkeys(targets, Arrival(None, values))
        holds = truth(self.lanes, condition)
        taken, otherwise = mask & holds, mask & ~holds
        if taken is not mask:
            self._forks[taken] = _Fork(mask, holds, otherwise)
        return {targets[0]: Arrival(taken, values), targets[1]: Arrival(otherwise, values)}

    # Nodes

    def _read(self, operand: Operand, values: Values) -> Datum | None:
        if type(operand) is Var:
            return values.get(operand.name)
        value = cast(Const, operand).value
        kind = type_of(value)
        return self.lanes.literal(value) if fits_lanes(kind) or type(kind) is Array else None

    def operands(self, operands: Sequence[Operand], values: Values) -> list[Datum]:
        """The values of operands, none of which may be serial."""
        data = [self._read(operand, values) for operand in operands]
        if any(datum is None for datum in data):
            raise Declined("its inner loops need nothing from earlier iterations")
        return cast(list[Datum], data)

    def compute(self, site: Site, values: Values) -> Datum:
        """What a node gives in each lane. It declines a node that has an effect."""
        if not (operation := site.operation):
            value = site.node.value if type(site.node) is Assign else None
            if not isinstance(value, Var | Const):
                raise Declined("its operations have vector forms")
            return self.operands([value], values)[0]
        prefer(site.node.operands, "its operations have vector forms")
        first, *rest = operands = self.operands(site.node.operands, values)
        if site.opcode is op.LOAD:
            return self._loaded(site, cast(ArrayValue, first), cast(list[Word], rest))
        if site.opcode is op.ROW:
            array, indices = cast(ArrayValue, first), cast(list[Word], rest)
            return memory.row_of(self.lanes, array, indices, cast(Array, operation.result))
        reads_shape = site.opcode in (op.LENGTH, op.SHAPE, op.SIZE)
        of_numbers = all(map(fits_lanes, (*operation.operands, operation.result)))
        is_pure = operation.effects._replace(may_raise=False) == PURE
        require((reads_shape or of_numbers) and is_pure, "its operations have vector forms")
        self.lanes.removed = *operation.removed, *self._presumed(operation, operands)
        result: Datum = operation.apply(self.lanes, *operands)
        return result

    def _loaded(self, site: Site, array: ArrayValue, indices: Sequence[Word]) -> Word:
        """An item that every iteration of an inner loop has loaded by now need not be again."""
        loop = self.loop.region.around(site.label)[-1]
        [item] = ((loop.head, *each[1:]) for each in self.loop.accesses or () if each.site is site)
        if (word := self._items.get(item)) is None:
            word = self.load(site, memory.place_of(self.lanes, array, indices))
            if loop is not self.loop and legal(site.label in loop.spine):
                self._items[item] = word
        return word

    def _presumed(self, operation: Operation, operands: Sequence[Datum]) -> list[Check]:
        """A division that may have to round down is only worth doing for natural numbers."""
        divides = operation.opcode in (op.FLOORDIV, op.MOD, op.DIVMOD)
        words = [word for each in operands for word in words_of(each)]
        if not divides or FAR_OPERAND in operation.removed or not any(map(varies, words)):
            return []
        if (
            any(word.type.kind == "f" for word in words)
            or (words[1].constant or 0).bit_count() == 1
        ):
            return []
        for word in words:
            self.lanes.suspect_bits(word.cast(INT), INT.min if is_large(word) else -(2**51))
        if NEGATIVE_OPERAND in operation.checks:
            self.lanes.charge(_ROUNDING_DOWN)
        return [NEGATIVE_OPERAND]

    # Inner loops

    def _run_loop(self, loop: Loop, mask: Word | None, values: Values) -> dict[Label, Arrival]:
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
            self._walk(inner, loop.labels[:tests], arrivals, None)
            outside.leave(arrivals, here)
            staying = reduce(or_, (cast(Word, a.mask) for each in arrivals.values() for a in each))
            lanes.spoil((self.credit.get() < 0) | (self.work.get() > MOST_WORK))
            return lanes.bits(staying).differs(0) & ~lanes.is_spoilt()

        lanes.is_spoilt()
        with m.while_(goes_on):
            self._walk(inner, loop.labels[tests:], arrivals, mask if is_uniform else None)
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


def forget(site: Site, values: Values) -> None:
    """Note that what a node writes is serial."""
    for name in site.node.writes():
        values.pop(name, None)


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
        lanes = self._group.lanes
        for way, target in enumerate(self._targets):
            if target not in arrivals:
                continue
            mask, values = self._last[target] = self._group.join(target, arrivals.pop(target))
            assert mask is not None
            for name, cell in self._kept[target].items():
                old, new = cell.get(), values.get(name)
                if new is None or new.type != old.type:
                    raise Declined("its inner loops carry only numbers")
                cell.set(lanes.blend(mask if running is None else running, new, old))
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
