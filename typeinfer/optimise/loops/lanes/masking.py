"""The body of a loop, run for a group of its iterations with masks in place of branches.

    for each block, in order:
        mask = the union of the masks of the edges into it
        each variable = what the edges bring, blended by their masks
        run its nodes in lanes, and part the mask between its successors

A variable that lanes cannot compute is *serial*. It is absent, and so is all that depends on it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias, cast

from cfg import Assign, Branch, Const, Goto, Var
from cfg.ir.values import Operand
from hoopl import Label, Loop
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.description import Description
from typeinfer.ir import opcodes as op
from typeinfer.ir.effects import PURE
from typeinfer.ir.operation import Operation
from typeinfer.legality import Declined, legal, prefer, require
from typeinfer.machine import ArrayValue, Check, Datum, Machine, Word
from typeinfer.machine.checks import FAR_OPERAND, NEGATIVE_OPERAND
from typeinfer.machine.conversions import truth
from typeinfer.machine.records import select, words_of
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.lanes import memory
from typeinfer.optimise.loops.lanes.machine import LaneMachine
from typeinfer.optimise.loops.lanes.words import Cost, is_large, varies
from typeinfer.types import INT, INT64, Array, Scalar, Static, Type, type_of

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
        self._items: dict[object, Word] = {}
        self._forks: dict[Word | None, _Fork] = {}
        """By the mask of the lanes for which the condition held."""

    def run(
        self, inputs: Mapping[str, Datum], steps: Mapping[str, int], parts: Mapping[str, Word] = {}
    ) -> list[Arrival]:
        """Start from the first lane's variables, and some `parts`. Gives the ways to the end."""
        values: Values = {name: self.lanes.lifted(datum) for name, datum in inputs.items()}
        values |= parts
        for name, step in steps.items():
            first = cast(Word, inputs[name])
            values[name] = self.lanes.line(first, first.like(step))
        arrivals = {self.loop.head: [Arrival(self.everywhere, values)]}
        self.walk(self.loop, self.loop.loop.labels, arrivals, self.everywhere)
        self.lanes.mask = self.everywhere
        return arrivals.get(self.loop.head, [])

    # What a subclass decides

    def node(self, site: Site, values: Values) -> None:
        """Run a middle node of one of the loop's own blocks."""
        raise NotImplementedError

    def run_loop(self, loop: Loop, mask: Word | None, values: Values) -> dict[Label, Arrival]:
        """Run an inner loop, and give the lanes that go on to each block outside it."""
        raise NotImplementedError

    def inner_node(self, site: Site, values: Values) -> None:
        """Run a middle node of an inner loop."""
        values.update(dict.fromkeys(site.node.writes(), self.compute(site, values)))

    def is_unusual(self, label: Label) -> bool:
        """Whether a lane that comes to this block is suspect."""
        return False

    def note_load(self, site: Site, place: memory.Place) -> None:
        """Note that a node makes its load before any store of the group."""
        raise NotImplementedError

    def load(self, place: memory.Place) -> Word:
        """The item of each lane."""
        return memory.load(self.lanes, place)

    # Blocks

    def walk(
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
                    edges = self.run_loop(children[label], mask, values)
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
                values[name] = select(chooser, a, b)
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
        """An item that every iteration of its loop has loaded by now need not be again."""
        loop = self.loop.region.around(site.label)[-1]
        [item] = ((loop.head, *each[1:]) for each in self.loop.accesses or () if each.site is site)
        self.note_load(site, place := memory.place_of(self.lanes, array, indices))
        if (word := self._items.get(item)) is None:
            word = self.load(place)
            if legal(site.label in loop.spine):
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


def forget(site: Site, values: Values) -> None:
    """Note that what a node writes is serial."""
    for name in site.node.writes():
        values.pop(name, None)
