"""A machine that runs an expansion in every lane, by emitting vectors to another machine.

A branch becomes a mask, and a failed check makes the group suspect. Lanes outside the mask go on
with whatever they hold, so nothing that is emitted may trap or be undefined.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, NoReturn, cast

from typeinfer.legality import Declined, require
from typeinfer.machine import Cell, Check, Datum, Machine, NativeFunction, Word
from typeinfer.machine.machine import D
from typeinfer.machine.primitives import Primitive
from typeinfer.machine.records import assemble, word_types, words_of
from typeinfer.machine.vectors import vector_of
from typeinfer.machine.words import Number, is_too_large
from typeinfer.optimise.loops.lanes.arithmetic import TOTAL_FORMS
from typeinfer.types import BOOL, INT, Scalar, numpy_scalar

P = Primitive
NARROW, WIDE = 8, 16
"""More lanes hide more latency, but wait longer for the last, and take longer to compile."""
LEAST_GAIN = 1.3
"""How many times quicker than scalar code the lanes must be expected to be."""
_NEGATIONS = {P.NOT_EQUAL: P.EQUAL, P.LESS_EQUAL: P.LESS}
_COMPARISONS = P.EQUAL, P.NOT_EQUAL, P.LESS, P.LESS_EQUAL


class Cost(NamedTuple):
    """Rough cycles for one lane's worth of a primitive."""

    latency: float
    scalar: float
    """Between one and the next that does not wait for it."""
    vector: float


_INTEGER, _FLOAT, _FREE = Cost(1, 0.3, 0.08), Cost(3, 0.4, 0.1), Cost(0, 0, 0)
_DIVISION, _ROOT, _CALL = Cost(14, 4.5, 1.2), Cost(20, 8.5, 2.2), Cost(40, 25, 32)
_UNSURE = Cost(0, 0, 8)
"""Of the calls that estimates leave."""


class Lanes(Word):
    """A number in each lane. Its type is that of one lane, so that expansions need not know."""

    __slots__ = ("first", "held", "limit", "mask", "ready", "step")

    def __init__(self, machine: "LaneMachine", kind: Scalar, held: Word, ready: float = 0) -> None:
        super().__init__(machine, kind, held.name)  # never constant, so that every run is alike
        self.held = held
        """The other machine's word: a vector, or a scalar if the lanes are *uniform*."""
        self.ready = ready
        """When scalar code would have it, in cycles."""
        self.mask: Word | None = None
        """Of bools, the same as a vector of -1 and 0 that is as wide as what was compared."""
        self.limit = INT.max
        """Of an integer, a bound on its size in the lanes that are running."""
        self.first: Word | None = None
        self.step: Word | None = None
        """If known, lane k holds `first + k * step`, modulo 2**64."""


def varies(word: Word) -> bool:
    """Whether the lanes may differ."""
    return type(word) is Lanes and word.held.type.lanes > 1


class LaneMachine(Machine):
    """It also estimates what the code costs, as scalars and as vectors."""

    def __init__(self, m: Machine, width: int) -> None:
        self.m, self.fastmath = m, m.fastmath
        self.width = width
        """The number of lanes."""
        self.mask = self.constant(BOOL, True)
        """The lanes that are running."""
        self.removed: Collection[Check] = ()
        """The checks that the operation being expanded leaves out."""
        self.scalar_cycles = self.vector_cycles = 0.0
        """For one lane, of all that has been emitted."""
        self._is_spoilt = m.cell(m.constant(BOOL, False))
        self._suspects = self.constant(BOOL, False)
        self._suspect_bits: dict[int, Word] = {}
        self._is_rare = False

    # Between the two machines

    def lifted(self, datum: D) -> D:
        """A value of the other machine's, as one of this."""
        if isinstance(datum, Word):
            return cast(D, Lanes(self, getattr(datum.type, "item", datum.type), datum))
        return cast(D, assemble(datum.type, map(self.lifted, datum.words())))

    def held(self, word: Word) -> Word:
        """The other machine's word for one of this."""
        require(not is_too_large(word), "its constants fit 64 bits")
        return word.held if type(word) is Lanes else self.m.constant(word.type, word.constant)

    def vector(self, word: Word) -> Word:
        """The other machine's vector for a word, even if it is uniform."""
        return self.held(word) if varies(word) else self.pack(word.type, [self.held(word)]).held

    def pack(self, kind: Scalar, items: Sequence[Word]) -> Lanes:
        """From the other machine's scalar for each lane, or its one for all."""
        return Lanes(self, kind, self.m.emit(P.PACK, [vector_of(kind, self.width)], items)[0])

    def lane(self, word: Word, number: Number) -> Word:
        """The other machine's scalar for one lane."""
        if not varies(word):
            return self.held(word)
        index = self.m.constant(INT, 0).like(number)
        return self.m.emit(P.LANE, [word.type], [self.held(word), index])[0]

    def line(self, first: Word, step: Word) -> Word:
        """Lanes that start at one of the other machine's integers, and rise by another."""
        kind = first.type
        numbers = self.pack(kind, [first.like(number) for number in range(self.width)])
        rise = self.plain(P.MULTIPLY, kind, numbers, self.lifted(step), cost=_FREE)
        lanes = self.plain(P.ADD, kind, self.lifted(first), rise, cost=_FREE)
        if kind.bits == 64:
            lanes.first, lanes.step = first, step
        return lanes

    def as_line(self, word: Word) -> tuple[Word, Word] | None:
        """The first lane and the step, if the lanes are known to be evenly spaced."""
        if not varies(word):
            return self.held(word), self.m.constant(word.type, 0)
        first, step = cast(Lanes, word).first, cast(Lanes, word).step
        return None if first is None or step is None else (first, step)

    def bits(self, mask: Word) -> Word:
        """The other machine's integer with a bit for each lane that holds."""
        return self.m.emit(P.LANE_BITS, [numpy_scalar("u", self.width)], [self.vector(mask)])[0]

    def any(self, mask: Word) -> Word:
        """The other machine's bool for whether some lane holds."""
        if (wide := getattr(mask, "mask", None)) is not None:
            return self._has_bits(self.lifted(wide))
        return self.bits(mask).differs(0) if varies(mask) else self.held(mask)

    def _has_bits(self, word: Word) -> Word:
        return self.bits(self.plain(P.NOT_EQUAL, BOOL, word, word.like(0), cost=_FREE)).differs(0)

    def widened(self, mask: Word, kind: Scalar = INT) -> Word:
        """Bools as integers, which are -1 or 0. Without AVX-512, LLVM packs and unpacks bools."""
        if (wide := getattr(mask, "mask", None)) is not None:
            return self.lifted(wide).cast(kind)
        if not varies(mask):
            return -mask.cast(kind)
        ones = self.plain(P.CAST, kind, mask, cost=_FREE)
        return self.opaque(self.plain(P.SUBTRACT, kind, ones.like(0), ones, cost=_FREE))

    def opaque(self, word: Word) -> Word:
        """The same lanes, where LLVM would see through them and choose slower instructions."""
        return self.plain(P.OPAQUE, word.type, word, cost=_FREE) if varies(word) else word

    def narrowed(self, wide: Word, kind: Scalar = BOOL) -> Word:
        """The inverse of `widened`."""
        mask = self.plain(P.LESS, kind, wide, wide.like(0), cost=_FREE)
        mask.mask = self.held(wide)
        return mask

    def how_many(self, mask: Word) -> Word:
        """The other machine's int for how many lanes hold."""
        return self.bits(mask).intrinsic("ctpop").cast(INT)

    # Failing

    def suspect(self, condition: Word) -> None:
        """Spoil the group if this holds in a lane that is running."""
        if condition.constant is False:
            return
        if not varies(failed := self.mask & condition):
            self.spoil(self.held(failed))
        else:
            self._suspects |= failed

    def suspect_bits(self, word: Word, bits: int) -> None:
        """Spoil the group if an integer has any of these bits, which takes no comparison."""
        if not varies(word):
            return self.suspect((word & bits).differs(0))
        if self.mask.constant is not True:
            word &= self.widened(self.mask)
        self._suspect_bits[bits] = word | self._suspect_bits.get(bits, 0)

    def spoil(self, condition: Word) -> None:
        """Spoil the group if one of the other machine's bools holds."""
        self._is_spoilt.set(self._is_spoilt.get() | condition)

    def is_spoilt(self) -> Word:
        """The other machine's bool. Ask for it before that machine enters or leaves a branch."""
        self.spoil(self.any(self._suspects))
        for bits, word in self._suspect_bits.items():
            self.spoil(self._has_bits(self.opaque(word & bits)))
        self._suspects, self._suspect_bits = self.constant(BOOL, False), {}
        return self._is_spoilt.get()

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
        if (
            primitive is P.CAST
            and results[0].kind == "b"
            and getattr(operands[0], "mask", None) is not None
        ):
            return [self.narrowed(self.lifted(operands[0].mask), results[0])]
        if primitive is P.CALL:
            return [self._call(cast(NativeFunction, detail), operands)]
        if form := TOTAL_FORMS.get(primitive):
            before = self.scalar_cycles
            found = form(self, primitive, results[0], *operands)
            cost = _cost_of(primitive, results[0], detail)
            self.scalar_cycles = before + (0 if self._is_rare else cost.scalar)
            if type(found[0]) is Lanes:
                found[0].ready = ready_at(operands) + cost.latency
            return found
        masks = [
            wide.type for word in operands if (wide := getattr(word, "mask", None)) is not None
        ]
        if masks and primitive in (P.AND, P.OR, P.XOR):
            kind = numpy_scalar("i", max(each.bits for each in masks))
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

    def plain(
        self,
        primitive: Primitive,
        result: Scalar,
        *operands: Word,
        detail: object = None,
        cost: Cost | None = None,
    ) -> Lanes:
        """A primitive as it stands, on vectors unless its operands are all uniform."""
        cost = cost or _cost_of(primitive, operands[-1].type, detail)
        is_varying = any(map(varies, operands))
        self.charge(cost if is_varying else cost._replace(vector=cost.scalar / self.width))
        if is_varying:
            kind = vector_of(result, self.width)
            [held] = self.m.emit(primitive, [kind], [*map(self.vector, operands)], detail)
        else:
            held = self.m.compute(primitive, result, *map(self.held, operands), detail=detail)
        lanes = Lanes(self, result, held, ready_at(operands) + cost.latency)
        if is_varying and result.is_integer and result.bits == 64:
            lanes.first, lanes.step = self._line_of(primitive, result, operands) or (None, None)
        return lanes

    def _line_of(
        self, primitive: Primitive, result: Scalar, operands: Sequence[Word]
    ) -> tuple[Word, Word] | None:
        lines = [self.as_line(word) for word in operands if word.type.is_integer]
        match primitive, lines:
            case P.CAST, [(first, step)]:
                return first.cast(result), step.cast(result)
            case P.ADD, [(a, step), (b, other)]:
                return a + b, step + other
            case P.SUBTRACT, [(a, step), (b, other)]:
                return a - b, step - other
            case P.MULTIPLY, [(a, step), (b, other)] if 0 in (step.constant, other.constant):
                return a * b, (step * b if other.constant == 0 else other * a)
        return None

    def charge(self, cost: Cost) -> None:
        """Add to the estimates."""
        if not self._is_rare:
            self.scalar_cycles += cost.scalar
            self.vector_cycles += cost.vector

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
        if not self._is_rare and any(map(varies, arguments)):
            from typeinfer.library.python.estimates import estimator_for

            if estimator := estimator_for(function.symbol):
                scalar_cycles = self.scalar_cycles + _CALL.scalar
                estimate, is_sure = estimator(*arguments)
                self.charge(_UNSURE)
                self.scalar_cycles, exact = scalar_cycles, partial(self._call, function, arguments)
                return self.choose(~is_sure, exact, lambda: estimate, rarely=True)
        self.charge(_CALL)
        results, left = m.stack(self.width * kind.size), m.cell(self.bits(self.mask))
        m.store(self.vector(self.constant(kind, 0)), results)
        with m.while_(lambda: left.get().differs(0), small=True):
            number = left.get().intrinsic("cttz").cast(INT)
            result = m.call(function, *(self.lane(word, number) for word in arguments))
            m.store(result, results, [(number, number.like(kind.size))])
            left.set(left.get() & (left.get() - 1))
        held = m.load(vector_of(kind, self.width), results)
        return Lanes(self, kind, held, ready_at(arguments) + _CALL.latency)

    # Control

    def blend(self, mask: Word, chosen: D, other: D) -> D:
        """One value in the lanes where the mask holds, and another elsewhere."""
        pairs = zip(words_of(chosen), words_of(other), strict=True)
        words = (a if a is b else mask.select(a, b) for a, b in pairs)
        return cast(D, assemble(chosen.type, words))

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
            return self.blend(condition, chosen, usual)
        self.is_spoilt()
        cells = [self.m.cell(self.vector(word)) for word in words_of(usual)]
        with self.when(condition, rarely=True), self.m.when(self.any(self.mask), rarely=True):
            blended = self.blend(condition, if_true(), usual)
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
        self._datum = self._machine.blend(self._machine.mask, datum, self._datum)


def ready_at(words: Sequence[Word]) -> float:
    """When scalar code would have them all."""
    return max((word.ready for word in words if type(word) is Lanes), default=0)


def _cost_of(primitive: Primitive, kind: Scalar, detail: object) -> Cost:
    if primitive in (P.DIVIDE, P.REMAINDER):
        return _DIVISION
    return _ROOT if detail == "sqrt" else _FLOAT if kind.kind == "f" else _INTEGER
