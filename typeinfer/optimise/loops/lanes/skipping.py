"""Pass over the iterations in which nothing unusual happens, a group at a time.

    while j >= 0 and a[j] > x:           for i in range(n):
        a[j + 1] = a[j]                      if a[i] < least:
        j -= 1                                   least, at = a[i], i

An iteration is *usual* if it neither leaves nor raises, no store of its group reaches its loads,
and it changes only counters and the variables that are *spread* over the lanes, as a sum is.
Such a group needs only its stores to be made.

    run the first few iterations as scalars
    while any are left:
        run groups in lanes, until one is not all usual
        run that one as scalars, or if it was the first, twice as many as last time

So a short loop never meets the lanes, and one in which little is usual soon stops asking them.
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple, cast

from cfg import Const, Instruction, Var
from cfg.ir.values import Operand
from hoopl import Label
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.dependences import dependence
from typeinfer.analysis.loops.description import Description
from typeinfer.analysis.loops.recurrences import Congruence, Reduction
from typeinfer.analysis.loops.terms import Entry, Term
from typeinfer.ir import opcodes as op
from typeinfer.ir.effects import on_items
from typeinfer.ir.operation import Apply
from typeinfer.ir.work import work_per_iteration
from typeinfer.legality import Declined, legal, prefer, require
from typeinfer.machine import ArrayValue, Datum, Machine, Record, Word, convert
from typeinfer.machine.checks import POLL
from typeinfer.machine.evaluator import Evaluator
from typeinfer.machine.records import WRITABLE, words_of
from typeinfer.optimise.loops.cutting import Pieces
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import Input, formula, value_of
from typeinfer.optimise.loops.lanes import memory
from typeinfer.optimise.loops.lanes.congruences import Generator, Hash
from typeinfer.optimise.loops.lanes.masking import Group, Values, fits_lanes, inputs_of
from typeinfer.optimise.loops.lanes.totals import FloatTotal, IntegerTotal, Spread
from typeinfer.optimise.loops.lanes.words import LEAST_GAIN, NARROW, WIDE, Lanes
from typeinfer.optimise.loops.strip_mining import longest_strip
from typeinfer.types import BOOL, INT, Scalar, Tuple, numpy_scalar

FEWEST_TRIPS = 32


class _Store(NamedTuple):
    place: memory.Place
    value: Word
    mask: Word
    loads_before: int


class _Holding(ArrayValue):
    """An array that keeps what is stored in it."""

    __slots__ = ("item",)

    def store(self, indices: Sequence[Any], item: Datum | float) -> None:
        self.item = cast(Word, item)


class _Usual(Group):
    """A group in which anything unusual is suspect."""

    def __init__(self, m: Machine, editor: Editor, loop: Description, width: int) -> None:
        super().__init__(m, editor, loop, width)
        self.steady: set[str] = set()
        """The variables that the loop carries, and that a usual iteration leaves as they are."""
        self.spreads: Mapping[str, Spread] = {}
        self.branches = ExitStack()
        self._loads: list[memory.Place] = []
        self._stores: list[_Store] = []

    def is_unusual(self, label: Label) -> bool:
        sites = self.info.definitions.sites[label] if label not in self.loop.spine else ()
        return any(self._changes_steady(site) or self._is_rare_store(site) for site in sites)

    def _changes_steady(self, site: Site) -> bool:
        is_idle = site.is_copy and [*site.node.reads()] == [*site.node.writes()]
        return not (self.steady.isdisjoint(site.node.writes()) or is_idle)

    def _is_rare_store(self, site: Site) -> bool:
        return site.opcode is op.STORE and not may_store_always(self.loop, site)

    def node(self, site: Site, values: Values) -> None:
        if site.opcode is op.STORE:
            return self._hold(site, values)
        datum: Datum
        if spread := next((each for each in self.spreads.values() if site in each.updates), None):
            datum = spread.updated(self.lanes, site, self.operands(site.node.operands, values))
        else:
            datum = self.compute(site, values)
        for name in site.node.writes():
            if name not in self.steady:
                values[name] = datum
            elif (old := values.get(name)) is None or old.type != datum.type:
                raise Declined("it carries only numbers")
            else:
                for before, after in zip(words_of(old), words_of(datum), strict=True):
                    self.lanes.suspect(_may_differ(before, after))
        return None

    def note_load(self, site: Site, place: memory.Place) -> None:
        self._loads.append(place)

    def load(self, place: memory.Place) -> Word:
        return memory.load(self.lanes, place, self.only_if)

    def only_if(self, condition: Word) -> None:
        """Leave out the rest of the group unless one of the other machine's bools holds."""
        self.branches.enter_context(self.m.when(condition))

    def _hold(self, site: Site, values: Values) -> None:
        assert site.operation
        lanes, operation = self.lanes, site.operation
        array, value, *indices = cast(list[Any], self.operands(site.node.operands, values))
        place = memory.place_of(lanes, array, indices)
        require(place.direction, "its stores fill a row")
        # Even a lane that is not running stores, so the array must be writable for all.
        lanes.spoil(~place.is_inside | (place.array.flags & WRITABLE).equals(0))
        lanes.removed = *operation.removed, *(c for at in operation.indices for c in at[2:])
        held = _Holding(array.type, array.fields)
        operation.expand(lanes, held, convert(lanes, value, operation.operands[1]), *indices)
        self._stores.append(_Store(place, held.item, lanes.mask, len(self._loads)))

    def check_order(self) -> None:
        """Spoil the group unless it may make all its loads, and then each of its stores in turn."""
        for position, store in enumerate(self._stores):
            for number, load in enumerate(self._loads):
                nearest = 1 if legal(number < store.loads_before) else 0
                self.lanes.spoil(memory.reaches(store.place, load, nearest))
            for earlier in self._stores[:position]:
                self.lanes.spoil(memory.reaches(store.place, earlier.place, 1))

    def commit(self) -> None:
        """Make the stores, and keep the lanes' parts of variables."""
        for spread in self.spreads.values():
            spread.keep()
        for place, value, mask, _loads_before in self._stores:
            memory.store(self.lanes, place, value, mask)


def _may_differ(old: Word, new: Word) -> Word:
    """A choice between the old value and another needs no comparison."""
    if type(new) is Lanes and new.choice and any(each is old for each in new.choice[1:]):
        return ~new.choice[0] if new.choice[1] is old else new.choice[0]
    if old.type.kind == "f":
        old, new = (each.reinterpret(numpy_scalar("i", old.type.bits)) for each in (old, new))
    return old.differs(new)


def _field(whole: Var, kind: Tuple, at: int) -> Apply:
    return formula(f"field[{at}]", [(whole, kind)], kind.fields[at], lambda m, r: r.fields[at])


def may_store_always(loop: Description, site: Site) -> bool:
    """Whether a store may put back the old item in the iterations that do not make it.

    Every iteration reads or stores that item anyway, so no other thread can be storing it.
    """
    [store] = (each for each in loop.accesses or () if each.site is site)
    touching = {each.site.label for each in loop.accesses or () if each[1:] == store[1:]}
    is_touched = loop.head not in loop.reached(loop.head, touching)
    return legal(is_touched) and any(index.varies for index in store.indices)


class Skipping:
    """Making one declines the rewrite unless it is right and pays."""

    def __init__(
        self,
        editor: Editor,
        loop: Description,
        first_scalars: int = 0,
        spread: Sequence[Reduction | Congruence] = (),
    ) -> None:
        self._editor, self._loop, self._first_scalars = editor, loop, first_scalars
        self._spread = {each.name: each for each in spread}
        self._pieces = Pieces(editor, loop)
        if loop.accesses is None:
            raise Declined("it touches memory only as items of known arrays")
        self._inputs, self._steps = inputs_of(editor, loop)
        self._steady = set(editor.info.carried(loop.loop)) - {*self._steps, *self._spread}
        count = len(self._steady)
        if loop.head in loop.exits:
            # An iteration follows the groups, and assigns these before anything can read them.
            [stay] = (to for to in editor.successors(loop.head) if to in loop.order)
            read = {name for node in editor.blocks[loop.head] for name in node.reads()}
            self._steady = {
                n for n in self._steady if not legal(n not in editor.info.live[stay] | read)
            }
        self._left_over = int(len(self._steady) < count)
        types = editor.types[loop.head]
        if not all(name in types and fits_lanes(types[name]) for name in self._steady):
            raise Declined("it carries only numbers")
        self._inputs |= {name: types[name] for name in (*sorted(self._steady), *self._spread)}
        self._check_distances()
        self._width = WIDE
        Evaluator(self._rehearse, list(self._inputs.values()))

    def _check_distances(self) -> None:
        """The groups test addresses for themselves. This finds the tests that must fail."""
        loop, accesses = self._loop, self._loop.accesses or []
        for position, store in enumerate(accesses):
            is_usual = store.site.label in loop.spine or may_store_always(loop, store.site)
            for number, load in enumerate(accesses) if store.is_store and is_usual else ():
                found = None if load.is_store else dependence(loop, store, load)
                is_near = found and found.distance in range(number < position, WIDE)
                prefer(not is_near, "no iteration loads what was just stored")

    def _spreads(self, m: Machine, data: Sequence[Datum]) -> dict[str, Spread]:
        starts = dict(zip(self._inputs, cast(Sequence[Word], data), strict=True))

        def read(operand: Operand) -> Word:
            if type(operand) is Const:
                return m.constant(INT, operand.value)
            prefer(str(operand) in starts, "it carries only numbers")
            return starts[str(operand)]

        def spread(of: Reduction | Congruence) -> Spread:
            start = starts[of.name]
            if isinstance(of, Congruence):
                return (Hash if of.takes_data else Generator)(m, self._width, of, start, read)
            total = IntegerTotal if start.type.is_integer else FloatTotal
            return total(m, self._width, of, start)

        return {name: spread(each) for name, each in self._spread.items()}

    def _run_group(
        self, m: Machine, data: Sequence[Datum], ran: Word, spreads: Mapping[str, Spread]
    ) -> _Usual:
        group = _Usual(m, self._editor, self._loop, self._width)
        inputs = dict(zip(self._inputs, data, strict=True))
        for name, step in self._steps.items():
            first = cast(Word, inputs[name])
            inputs[name] = first + ran.cast(first.type) * step
        group.steady, group.spreads, lanes = self._steady, spreads, group.lanes
        parts = {name: each.enter(lanes) for name, each in spreads.items()}
        prefer(ends := group.run(inputs, self._steps, parts), "some way through it changes nothing")
        values = group.join(self._loop.head, ends).values if spreads else {}
        for name, each in spreads.items():
            each.leave(lanes, cast(Word, values[name]))
        group.check_order()
        return group

    def _rehearse(self, m: Machine, *data: Datum) -> Word:
        spreads = self._spreads(m, data)
        group = self._run_group(m, data, m.constant(INT, 0), spreads)
        group.branches.close()
        lanes = group.lanes
        scalar = max([lanes.scalar_cycles, *(each.latency for each in spreads.values())])
        prefer(scalar > LEAST_GAIN * lanes.vector_cycles, "it would be quicker in vectors")
        self._width = WIDE if lanes.vector_cycles < 3 else NARROW
        return m.constant(BOOL, True)

    def nodes(self) -> list[Instruction]:
        """Those that run groups between two pieces, and choose the length of the next."""
        editor, pieces, width = self._editor, self._pieces, self._width
        both, ran, self._size = map(editor.fresh, ("outcome", "ran", "size"))
        self._weight = weight = work_per_iteration(editor.blocks, self._loop.loop)
        longest = longest_strip(weight)

        outcome = Tuple((INT, *map(self._inputs.__getitem__, self._spread)))
        # Spreading a variable and gathering it take a while, which a short run does not repay.
        fewest = 4 * width if self._spread else 1

        def run(m: Machine, done: Word, total: Word, *data: Datum) -> Record:
            most = (total - done - self._left_over).at_most(longest) - width
            begun, count, goes_on = m.cell(done.like(0)), m.cell(done.like(0)), m.cell(most >= 0)
            spreads = self._spreads(m, data)
            with m.while_(goes_on.get):
                # The next group reads nothing that waits for this one's verdict.
                goes_on.set(m.constant(BOOL, False))
                begun.set((first := begun.get()).plus(width))
                group = self._run_group(m, data, first, spreads)
                with group.branches:
                    group.only_if(~group.lanes.is_spoilt())
                    group.commit()
                    count.set(begun.get())
                    goes_on.set(count.get() <= most)
            m.work(count.get() * weight)
            return Record(
                outcome, [count.get(), *(each.result(count.get()) for each in spreads.values())]
            )

        def next_size(_m: Machine, ran: Word, size: Word) -> Word:
            return (ran >= fewest).select(width, (size * 2).at_least(width).at_most(longest))

        inputs: list[Input] = [(pieces.done, INT), (pieces.total, INT)]
        inputs += ((Var(name), kind) for name, kind in self._inputs.items())
        arrays = range(2, len(inputs))
        stores = any(access.is_store for access in self._loop.accesses or ())
        running = formula(
            "run_usual", inputs, outcome, run, effect=on_items(arrays, arrays if stores else ())
        )
        sized = formula("next_size", [(ran, INT), (self._size, INT)], INT, next_size)
        nodes: list[Instruction] = [
            # The next piece polls, when the variables have caught up with the stores.
            pieces.assign(both, Apply(running.operation.without(POLL), running.arguments)),
            *(
                pieces.assign(Var(name), _field(both, outcome, at))
                for at, name in enumerate((ran.name, *self._spread))
            ),
            pieces.assign(self._size, sized),
        ]
        for name, step in {**self._steps, pieces.done.name: 1}.items():
            moved = Term.of(Entry(name)) + Term.of(Entry(ran.name)) * step
            nodes.append(
                pieces.assign(Var(name), value_of(moved, cast(Scalar, self._inputs.get(name, INT))))
            )
        return nodes

    def apply(self, running: Sequence[Instruction]) -> None:
        """Cut the loop into pieces, with these nodes between them."""
        editor, pieces, weight = self._editor, self._pieces, self._weight
        entries = editor.entries(self._loop.loop)

        def piece_end(m: Machine, done: Word, total: Word, size: Word) -> Word:
            size = (total < FEWEST_TRIPS).select(total, total.minus(done).at_most(size))
            m.work(size.times(weight).plus(weight))
            return done.plus(size)

        inputs = ((each, INT) for each in (pieces.done, pieces.total, self._size))
        pieces.build(
            formula("piece_end", inputs, INT, piece_end, polls=True),
            counts_work=True,
            before=[pieces.assign(self._size, Const(self._first_scalars))],
            between=running,
            is_small=not self._first_scalars,
        )
        editor.redirect(entries, self._loop.head, pieces.start)
