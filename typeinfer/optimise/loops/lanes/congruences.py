"""Linear congruences in lanes, each of which jumps a whole group ahead.

    state = (a * state + c) % m            code = (code * 31 + text[i]) % m

Rounds of this form compose into one of the same form. A *generator*, on the left, has all its
states to hand: lane k holds the state of iteration k, and one round takes it to the next group's.
A *hash* is Horner's rule, so each lane keeps the hash of its own items, with the multiplier to the
power of the width.
"""

from collections.abc import Callable

from cfg.ir.values import Operand
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.recurrences import Congruence
from typeinfer.legality import legal
from typeinfer.machine import Machine, Word
from typeinfer.machine.vectors import vector_of
from typeinfer.optimise.loops.lanes.machine import LaneMachine
from typeinfer.optimise.loops.lanes.totals import Spread
from typeinfer.optimise.loops.lanes.words import PART_BITS
from typeinfer.types import INT, UINT64

_LARGEST_MODULUS, _LARGEST_BINARY_MODULUS = 2**31, 2**62
"""The product of two residues must fit, unless only its low bits are wanted."""


class _Congruential(Spread):
    """The constants of a congruence, in unsigned words, and the round that jumps a group."""

    def __init__(
        self, m: Machine, width: int, of: Congruence, start: Word, read: Callable[[Operand], Word]
    ) -> None:
        modulus, state = read(of.rounds[0].modulus).cast(UINT64), start.cast(UINT64)
        self._is_binary = (modulus.constant or 0).bit_count() == 1
        largest = _LARGEST_BINARY_MODULUS if legal(self._is_binary) else _LARGEST_MODULUS
        self._is_usual = (state < modulus) & (modulus <= largest)
        self._modulus = modulus.at_least(1)
        self.latency = len(of.rounds) * (4 if self._is_binary else 14)
        self._rounds = []
        for multiplier, addend, _ in of.rounds:
            a = read(multiplier).cast(UINT64)
            c = a.like(0) if isinstance(addend, Site) else read(addend).cast(UINT64)
            # Then no round overflows, which would make NumPy's wrap and Python's raise.
            self._is_usual &= (a <= (INT.max - 2**PART_BITS) / self._modulus) & (c < 2**PART_BITS)
            self._rounds.append((a, c))
        # The images of 0 and 1 give the jump, and those of the start give the lanes.
        parts, images = m.stack(8 * width), [m.cell(state.like(each)) for each in (0, 1, state)]
        with m.count(m.constant(INT, width), small=True) as lane:
            part = self._first_part(lane.equals(width - 1), state, images[2].get())
            m.store(part, parts, [(lane, lane.like(8))])
            for image in images:
                image.set(self._following(image.get()))
        self._addend = images[0].get()
        self._multiplier = (images[1].get() + self._modulus - self._addend).remainder(self._modulus)
        super().__init__(m, width, start, m.load(vector_of(start.type, width), parts))
        self.updates = [each.addend for each in of.rounds if isinstance(each.addend, Site)]

    def _first_part(self, is_last: Word, start: Word, state: Word) -> Word:
        """What a lane holds at first, given the state after a round for each lane before it."""
        raise NotImplementedError

    def _following(self, state: Word) -> Word:
        for a, c in self._rounds:
            state = (state * a + c).remainder(self._modulus)
        return state

    def _jump(self, lanes: LaneMachine, addend: Word) -> None:
        multiplier, modulus = (
            lanes.lifted(each.cast(addend.type)) for each in (self._multiplier, self._modulus)
        )
        lanes.spoil(~self._is_usual)
        whole = super().enter(lanes) * multiplier + addend
        super().leave(lanes, whole & (modulus - 1) if self._is_binary else whole.remainder(modulus))


class Generator(_Congruential):
    """Lanes run the rounds as written too, for whatever reads the states in between."""

    def _first_part(self, is_last: Word, start: Word, state: Word) -> Word:
        return state

    def leave(self, lanes: LaneMachine, end: Word) -> None:
        self._jump(lanes, lanes.lifted(self._addend.cast(end.type)))

    def _gathered(self, parts: Word) -> Word:
        return self._lanes.lane(parts, 0)


class Hash(_Congruential):
    """Lanes run the round as written from zero, which gives the residues of their addends."""

    def _first_part(self, is_last: Word, start: Word, state: Word) -> Word:
        return is_last.select(start, 0)

    def enter(self, lanes: LaneMachine) -> Word:
        return lanes.constant(self._start.type, 0)

    def leave(self, lanes: LaneMachine, end: Word) -> None:
        self._jump(lanes, end)

    def _gathered(self, parts: Word) -> Word:
        def step(code: Word, part: Word) -> Word:
            return (self._following(code) + part.cast(UINT64)).remainder(self._modulus)

        return self._folded(parts, self._modulus.like(0), step).cast(self._start.type)
