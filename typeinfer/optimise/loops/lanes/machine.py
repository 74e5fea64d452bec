"""A machine that runs an expansion in every lane, by emitting vectors to another machine.

A branch becomes a mask, and a failed check makes the group suspect. Lanes outside the mask go on
with whatever they hold, so nothing that is emitted may trap or be undefined.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NoReturn, cast

from typeinfer.legality import Declined
from typeinfer.machine import Cell, Check, Datum, Machine, NativeFunction, Word
from typeinfer.machine.machine import D
from typeinfer.machine.primitives import Primitive
from typeinfer.machine.records import assemble, select, word_types, words_of
from typeinfer.machine.vectors import vector_of
from typeinfer.optimise.loops.lanes.arithmetic import TOTAL_FORMS
from typeinfer.optimise.loops.lanes.words import (
    Cost,
    LaneEmitter,
    Lanes,
    cost_of,
    mask_of,
    ready_at,
    varies,
)
from typeinfer.types import BOOL, INT, Scalar, numpy_scalar

P = Primitive
_NEGATIONS = {P.NOT_EQUAL: P.EQUAL, P.LESS_EQUAL: P.LESS}
_COMPARISONS = P.EQUAL, P.NOT_EQUAL, P.LESS, P.LESS_EQUAL
_CALL, _MAPPED, _BY_CONSTANT = Cost(40, 25, 32), Cost(80, 60, 8), Cost(5, 1.5, 0)
_UNSURE = Cost(0, 0, 8)
"""Of the calls that estimates leave."""


class LaneMachine(LaneEmitter, Machine):
    """All that an expansion can ask for, as far as lanes can give it."""

    def __init__(self, m: Machine, width: int) -> None:
        super().__init__(m, width)
        self.fastmath = m.fastmath
        self.is_usual = True
        """Whether every iteration runs this code, so that most lanes will be running."""
        self.removed: Collection[Check] = ()
        """The checks that the operation being expanded leaves out."""

    def fail_if(self, failed: Word, error: type[Exception], message: str, *values: Word) -> None:
        self.suspect(failed)

    def needs(self, check: Check) -> bool:
        return check not in self.removed

    # Primitives

    def emit(
        self,
        primitive: Primitive,
        results: Sequence[Scalar],
        operands: Sequence[Word],
        detail: object = None,
    ) -> list[Word]:
        kinds = [*results, *(word.type for word in operands)]
        if not operands or any(kind.kind == "p" for kind in kinds):
            self._refuse()
        masks = [mask for mask in map(mask_of, operands) if mask is not None]
        if masks and primitive is P.CAST and results[0].kind == "b":
            return [
                self.narrowed(
                    self.widened(operands[0], numpy_scalar("i", masks[0].type.bits)), results[0]
                )
            ]
        if primitive is P.CALL:
            return [self._call(cast(NativeFunction, detail), operands)]
        if primitive in TOTAL_FORMS:
            return self._total(primitive, results[0], operands)
        if masks and primitive in (P.AND, P.OR, P.XOR):
            kind = numpy_scalar("i", max(each.type.bits for each in masks))
            wide = self.plain(primitive, kind, *(self.widened(word, kind) for word in operands))
            return [self.narrowed(wide, results[0])]
        if primitive in _NEGATIONS and operands[0].type.is_integer and any(map(varies, operands)):
            # Processors have only the opposite test, and can negate it for free in an `and`.
            return [~self.emit(_NEGATIONS[primitive], results, operands[::-1])[0]]
        name = detail if primitive is P.INTRINSIC else None  # no sum is promised to fit
        lanes = self.plain(primitive, results[0], *operands, detail=name)
        if primitive in _COMPARISONS and varies(lanes) and (bits := operands[0].type.bits) >= 32:
            lanes.mask = self.held(self.widened(lanes, numpy_scalar("i", bits)))
        return [lanes]

    def _total(self, primitive: Primitive, result: Scalar, operands: Sequence[Word]) -> list[Word]:
        """Its total form, which scalar code does in one step."""
        scalar, vector = self.scalar_cycles, self.vector_cycles
        found = TOTAL_FORMS[primitive](self, primitive, result, *operands)
        cost = cost_of(primitive, result, None)
        if primitive in (P.DIVIDE, P.REMAINDER) and result.is_integer:
            cost = cost if operands[1].constant is None else _BY_CONSTANT
            if primitive is P.DIVIDE:  # it comes with the remainder, and shares all its work
                cost, self.vector_cycles = cost._replace(scalar=0), vector
        self.scalar_cycles = scalar + (0 if self._is_rare else cost.scalar)
        if type(found[0]) is Lanes:
            found[0].ready = ready_at(operands) + cost.latency
        return found

    def _call(self, function: NativeFunction, arguments: Sequence[Word]) -> Word:
        """Call a function of C's for each lane that is running. A routine might trap."""
        m, kind = self.m, function.result
        if not (
            function.pure and kind and kind.kind != "b" and (self._is_rare or not function.body)
        ):
            self._refuse()
        if function.body:
            self.suspect(self.constant(BOOL, True))
            return self.constant(kind, 0)
        is_usual = self.is_usual or function.symbol == "log"  # whose `if` mostly keeps out zeros
        if is_usual and not self._is_rare and any(map(varies, arguments)):
            from typeinfer.library.python.estimates import estimator_for

            if estimator := estimator_for(function.symbol):
                scalar_cycles = self.scalar_cycles + _CALL.scalar
                estimate, is_sure = estimator(*arguments)
                self.charge(_UNSURE)
                self.scalar_cycles, exact = scalar_cycles, partial(self._call, function, arguments)
                return self.choose(~is_sure, exact, lambda: estimate, rarely=True)
        self.charge(_CALL)
        held = self.each(kind, lambda at: m.call(function, *(self.lane(w, at) for w in arguments)))
        return Lanes(self, kind, held, ready_at(arguments) + _CALL.latency)

    def map_item(
        self,
        argument: Word,
        once: Callable[[], Word],
        many: Callable[[Machine, Word, Sequence[Word]], object],
    ) -> Word:
        m, kind, size = self.m, argument.type, self.width * argument.type.size
        arguments = m.stack(3 * size)
        results = m.offset(arguments, 2 * size)  # NumPy takes neighbours to overlap
        m.store(self.vector(self.mask.select(argument, 0.5)), arguments)  # which is never slow
        many(m, m.constant(INT, self.width), [arguments, results])
        self.charge(_MAPPED)
        held = m.load(vector_of(kind, self.width), results)
        return Lanes(self, kind, held, ready_at([argument]) + _MAPPED.latency)

    # Control

    def cell(self, initial: D) -> Cell[D]:
        return _Cell(self, initial)

    @contextmanager
    def when(self, condition: Word, *, rarely: bool = False) -> Iterator[None]:
        outer = self.mask, self._is_rare
        self.mask, self._is_rare = self.mask & condition, self._is_rare or rarely
        try:
            yield
        finally:
            self.mask, self._is_rare = outer

    def choose(
        self,
        condition: Word,
        if_true: Callable[[], D],
        if_false: Callable[[], D],
        *,
        rarely: bool = False,
    ) -> D:
        if condition.constant is not None:
            return if_true() if condition.constant else if_false()
        before = self.scalar_cycles
        with self.when(~condition):
            usual = if_false()
        if not rarely:
            between = self.scalar_cycles
            with self.when(condition):
                chosen = if_true()
            self.scalar_cycles = before + min(between - before, self.scalar_cycles - between)
            return cast(D, select(condition, chosen, usual))
        self.is_spoilt()
        cells = [self.m.cell(self.vector(word)) for word in words_of(usual)]
        with self.when(condition, rarely=True), self.m.when(self.any(self.mask), rarely=True):
            blended = select(condition, if_true(), usual)
            for cell, word in zip(cells, words_of(blended), strict=True):
                cell.set(self.vector(word))
            self.is_spoilt()
        pairs = zip(word_types(usual.type), cells, strict=True)
        words = (Lanes(self, kind, cell.get(), ready_at(words_of(usual))) for kind, cell in pairs)
        return cast(D, assemble(usual.type, words))

    def literal(self, value: object) -> Datum:
        datum = self.m.literal(value)
        words = words_of(datum)
        own = (
            self.lifted(w) if w.constant is None else self.constant(w.type, w.constant)
            for w in words
        )
        return assemble(datum.type, own)

    def _refuse(self, *_arguments: Any, **_options: Any) -> NoReturn:
        raise Declined("its operations have vector forms")

    while_ = work = allocate = borrow = object_of = call_python = call_compiled = _refuse
    inline = _refuse


class _Cell(Cell[Any]):
    def __init__(self, machine: LaneMachine, datum: Datum) -> None:
        self._machine, self._datum = machine, datum

    def get(self) -> Datum:
        return self._datum

    def set(self, datum: Datum) -> None:
        self._datum = select(self._machine.mask, datum, self._datum)
