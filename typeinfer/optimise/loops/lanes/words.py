"""Words that hold a number in each lane, and the vectors of another machine that stand for them."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple, cast

from typeinfer.legality import require
from typeinfer.machine import Machine, Word
from typeinfer.machine.machine import D
from typeinfer.machine.primitives import MASK, Primitive
from typeinfer.machine.records import assemble
from typeinfer.machine.vectors import Vector, vector_of
from typeinfer.machine.words import Emitter, Number, is_too_large
from typeinfer.types import BOOL, INT, Scalar, numpy_scalar

P = Primitive
NARROW, WIDE = 8, 16
"""More lanes hide more latency, but wait longer for the last, and take longer to compile."""
PART_BITS, TOTAL_BITS = 56, 61
"""Such parts of a sum, one for each lane, cannot make such a total overflow at any point."""
SUM_LATENCY = 3.0
"""The cycles from one addition of floats to the next that waits for it."""
LEAST_GAIN = 1.3
"""How many times quicker than scalar code the lanes must be expected to be."""


class Cost(NamedTuple):
    """Rough cycles for one lane's worth of a primitive."""

    latency: float
    scalar: float
    """Between one and the next that does not wait for it."""
    vector: float


_INTEGER, _FLOAT, _FREE = Cost(1, 0.25, 0.08), Cost(3, 0.3, 0.1), Cost(0, 0, 0)
_DIVISION, _ROOT = Cost(14, 4.5, 1.2), Cost(20, 8.5, 2.2)


class Lanes(Word):
    """A number in each lane. Its type is that of one lane, so that expansions need not know."""

    __slots__ = ("choice", "first", "held", "is_product", "limit", "mask", "ready", "step")

    def __init__(self, machine: "LaneEmitter", kind: Scalar, held: Word, ready: float = 0) -> None:
        super().__init__(machine, kind, held.name)  # never constant, so that every run is alike
        self.held = held
        """The other machine's word: a vector, or a scalar if the lanes are *uniform*."""
        self.ready = ready
        """When scalar code would have it, in cycles."""
        self.mask: Word | None = None
        """Of bools, the same as a vector of -1 and 0 that is as wide as what was compared."""
        self.limit = INT.max
        """Of an integer, a bound on its size in the lanes that are running."""
        self.is_product = False
        """Whether it is made from a product of integers, and so is likely to be large."""
        self.choice: Sequence[Word] = ()
        """Of a `SELECT`, its operands."""
        self.first: Word | None = None
        self.step: Word | None = None
        """If known, lane k holds `first + k * step`, modulo 2**64."""


def is_large(word: Word) -> bool:
    """Whether an integer is likely to be more than a float can hold."""
    return type(word) is Lanes and word.is_product


def _may_be_large(word: Word) -> bool:
    return word.constant is None or abs(word.constant) > 2**16


def mask_of(word: Word) -> Word | None:
    """The other machine's vector of -1 and 0 for some bools, if they have one."""
    return word.mask if type(word) is Lanes else None


def splat(word: Word, width: int) -> Word:
    """A vector with one of a machine's scalars in every lane."""
    return word.machine.emit(P.PACK, [vector_of(word.type, width)], [word])[0]


def varies(word: Word) -> bool:
    """Whether the lanes may differ."""
    return type(word) is Lanes and word.held.type.lanes > 1


class LaneEmitter(Emitter):
    """Keeps track of the lanes that run, of those that are suspect, and of what the code costs."""

    def __init__(self, m: Machine, width: int) -> None:
        self.m = m
        self.width = width
        """The number of lanes."""
        self.mask = self.constant(BOOL, True)
        """The lanes that are running."""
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
        return self.held(word) if varies(word) else splat(self.held(word), self.width)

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
        if (wide := mask_of(mask)) is not None:
            return self._union(wide).differs(0)
        return self.bits(mask).differs(0) if varies(mask) else self.held(mask)

    def _union(self, vector: Word) -> Word:
        return self.m.emit(P.LANE_UNION, [cast(Vector, vector.type).item], [vector])[0]

    def widened(self, mask: Word, kind: Scalar = INT) -> Word:
        """Bools as integers, which are -1 or 0. Without AVX-512, LLVM packs and unpacks bools."""
        if (wide := mask_of(mask)) is not None:
            return Lanes(self, cast(Vector, wide.type).item, wide, ready_at([mask])).cast(kind)
        if not varies(mask):
            return -mask.cast(kind)
        ones = self.plain(P.CAST, kind, mask, cost=_FREE)
        return self.opaque(self.plain(P.SUBTRACT, kind, ones.like(0), ones, cost=_FREE), MASK)

    def opaque(self, word: Word, detail: object = None) -> Word:
        """The same lanes, where LLVM would see through them and choose slower instructions."""
        if not varies(word):
            return word
        return self.plain(P.OPAQUE, word.type, word, detail=detail, cost=_FREE)

    def narrowed(self, wide: Word, kind: Scalar = BOOL) -> Word:
        """The inverse of `widened`."""
        mask = self.plain(P.LESS, kind, wide, wide.like(0), cost=_FREE)
        mask.mask = self.held(wide)
        return mask

    def how_many(self, mask: Word) -> Word:
        """The other machine's int for how many lanes hold."""
        return self.bits(mask).intrinsic("ctpop").cast(INT)

    def each(self, kind: Scalar, compute: Callable[[Word], Word]) -> Word:
        """The other machine's vector of what scalar code gives for each lane that is running."""
        m = self.m
        results, left = m.stack(self.width * kind.size), m.cell(self.bits(self.mask))
        m.store(self.vector(self.constant(kind, 0)), results)
        with m.while_(lambda: left.get().differs(0), small=True):
            number = left.get().intrinsic("cttz").cast(INT)
            m.store(compute(number), results, [(number, number.like(kind.size))])
            left.set(left.get() & (left.get() - 1))
        return m.load(vector_of(kind, self.width), results)

    # Failing

    def suspect(self, condition: Word) -> None:
        """Spoil the group if this holds in a lane that is running."""
        if condition.constant is False:
            return
        if not varies(self.mask) and not varies(condition):
            self.spoil(self.held(self.mask & condition))
        elif varies(condition) or condition.constant:
            self._suspects |= self.mask & condition
        else:
            with self.m.when(self.held(condition), rarely=True):
                self.spoil(self.any(self.mask))

    def suspect_bits(self, word: Word, bits: int) -> None:
        """Spoil the group if an integer has any of these bits, which takes no comparison."""
        if not varies(word):
            return self.suspect((word & bits).differs(0))
        if self.mask.constant is not True:
            word &= self.widened(self.mask)
        self._suspect_bits[bits] = word | self._suspect_bits.get(bits, 0)

    def suspect_beyond(self, n: Word, bits: int) -> None:
        """Spoil the group unless an integer is in `range(-2**bits, 2**bits)`."""
        if n.type.kind == "u":
            self.suspect_bits(n.cast(INT), -(2**bits))
        else:
            self.suspect_bits(n.cast(INT) + 2**bits, -(2 ** (bits + 1)))

    def spoil(self, condition: Word) -> None:
        """Spoil the group if one of the other machine's bools holds."""
        self._is_spoilt.set(self._is_spoilt.get() | condition)

    def is_spoilt(self) -> Word:
        """The other machine's bool. Ask for it before that machine enters or leaves a branch."""
        if parts := [word & bits for bits, word in self._suspect_bits.items()]:
            # LLVM tests one union with one instruction, and two with a dozen.
            union = reduce(or_, parts) | self.widened(self._suspects)
            self.spoil(self._union(self.vector(self.opaque(union))).differs(0))
        else:
            self.spoil(self.any(self._suspects))
        self._suspects, self._suspect_bits = self.constant(BOOL, False), {}
        return self._is_spoilt.get()

    # Primitives

    def plain(
        self,
        primitive: Primitive,
        result: Scalar,
        *operands: Word,
        detail: object = None,
        cost: Cost | None = None,
    ) -> Lanes:
        """A primitive as it stands, on vectors unless its operands are all uniform."""
        cost = cost or cost_of(primitive, operands[-1].type, detail)
        is_varying = any(map(varies, operands))
        self.charge(cost if is_varying else cost._replace(vector=cost.scalar / self.width))
        if is_varying:
            kind = vector_of(result, self.width)
            [held] = self.m.emit(primitive, [kind], [*map(self.vector, operands)], detail)
        else:
            held = self.m.compute(primitive, result, *map(self.held, operands), detail=detail)
        lanes = Lanes(self, result, held, ready_at(operands) + cost.latency)
        lanes.choice = operands if primitive is P.SELECT else ()
        if is_varying and result.is_integer and result.bits == 64:
            lanes.first, lanes.step = self._line_of(primitive, result, operands) or (None, None)
            is_product = primitive is P.MULTIPLY and all(map(_may_be_large, operands))
            lanes.is_product = is_product or (
                primitive in (P.ADD, P.CAST) and any(map(is_large, operands))
            )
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


def ready_at(words: Sequence[Word]) -> float:
    """When scalar code would have them all."""
    return max((word.ready for word in words if type(word) is Lanes), default=0)


def cost_of(primitive: Primitive, kind: Scalar, detail: object) -> Cost:
    """That of a primitive on this type."""
    if primitive in (P.DIVIDE, P.REMAINDER):
        return _DIVISION
    return _ROOT if detail == "sqrt" else _FLOAT if kind.kind == "f" else _INTEGER
