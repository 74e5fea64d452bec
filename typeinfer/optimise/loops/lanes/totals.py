"""Sums in lanes, with the bits that adding in order gives.

The floats between two powers of two, a *binade*, are the multiples of one *unit*. While a total
stays in its binade, each addition rounds the addend to a whole number of units, and adds that
exactly. The rounding does not depend on the total, unless it is a tie. So the order is free:

    each lane starts from the total, and adds its own addends
    a tie is suspect, and so is a lane that has used up its share of the room in the binade
    afterwards, the total takes what each lane has gained

A long sum seldom meets either. Its total soon dwarfs the addends, and doubles ever more slowly.
"""

import operator
from collections.abc import Callable, Collection
from typing import cast

from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.recurrences import Reduction
from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import Operation, effects_of
from typeinfer.legality import legal
from typeinfer.machine import Datum, Machine, Word, convert
from typeinfer.machine.records import words_of
from typeinfer.optimise.loops.lanes.machine import LaneMachine
from typeinfer.optimise.loops.lanes.words import PART_BITS, SUM_LATENCY, TOTAL_BITS, splat
from typeinfer.types import INT, Tuple, numpy_scalar

_MANTISSA_BITS = {32: 23, 64: 52}


class Spread:
    """A variable that has a part in each lane, for one run of groups."""

    latency = 0.0
    """The cycles for which an iteration of scalar code would wait for the one before."""

    def __init__(self, m: Machine, width: int, start: Word, parts: Word) -> None:
        self._lanes, self._start = LaneMachine(m, width), start
        self._parts, self._kept = m.cell(parts), m.cell(parts)
        self.updates: Collection[Site] = ()
        """The nodes whose results `updated` gives."""

    def enter(self, lanes: LaneMachine) -> Word:
        """The value with which each lane starts its iteration."""
        return lanes.lifted(self._parts.get())

    def updated(self, lanes: LaneMachine, site: Site, operands: list[Datum]) -> Word:
        """What a node gives in each lane. An integer is held far from overflow."""
        operation = cast(Operation, site.operation)
        lanes.removed = operation.removed
        after: Word = operation.apply(lanes, *operands)
        lanes.suspect_beyond(after, PART_BITS)
        return after

    def leave(self, lanes: LaneMachine, end: Word) -> None:
        """Go on to the next group, given the value with which each lane ended."""
        self._parts.set(lanes.vector(end))

    def keep(self) -> None:
        """Note that the group was usual."""
        self._kept.set(self._parts.get())

    def result(self, ran: Word) -> Word:
        """The variable after the groups that were kept."""
        lanes, m = self._lanes, self._lanes.m
        whole, parts = m.cell(self._start), lanes.lifted(self._kept.get())
        with m.when(ran > 0):
            whole.set(self._gathered(parts))
        return whole.get()

    def _gathered(self, parts: Word) -> Word:
        raise NotImplementedError

    def _folded(self, parts: Word, first: Word, step: Callable[[Word, Word], Word]) -> Word:
        """The other machine's scalar, after a step with each lane's part in turn."""
        lanes, m = self._lanes, self._lanes.m
        whole = m.cell(first)
        with m.count(m.constant(INT, lanes.width), small=True) as lane:
            whole.set(step(whole.get(), lanes.lane(parts, lane)))
        return whole.get()


class IntegerTotal(Spread):
    """Lanes add up from zero. Only a sum that can raise need be held far from overflow."""

    def __init__(self, m: Machine, width: int, total: Reduction, start: Word) -> None:
        super().__init__(m, width, start, splat(start.like(0), width))
        sites = [site for site, _ in total.updates]
        may_raise = any(effects_of(site.node).may_raise for site in sites)
        self.updates = () if legal(not may_raise) else sites

    def enter(self, lanes: LaneMachine) -> Word:
        if not legal(not self.updates):
            lanes.suspect_beyond(lanes.lifted(self._start), TOTAL_BITS)
        return super().enter(lanes)

    def _gathered(self, parts: Word) -> Word:
        return self._folded(parts, self._start, operator.add)


class FloatTotal(Spread):
    """Of a total that is zero, tiny or not finite, every addition is suspect."""

    latency = SUM_LATENCY

    def __init__(self, m: Machine, width: int, total: Reduction, start: Word) -> None:
        super().__init__(m, width, start, splat(start, width))
        self.updates = self._addends = dict(total.updates)
        bits = _MANTISSA_BITS[start.type.bits]
        whole = start.reinterpret(numpy_scalar("i", start.type.bits))
        near = (whole >> bits << bits).reinterpret(start.type)  # the binade's edge, towards zero
        inwards, outwards = (near - start) / width, (near - start + near) / width
        self._least = start + inwards.at_most(outwards)
        self._greatest = start + inwards.at_least(outwards)
        self._half_unit = abs(near) * 2.0 ** -(bits + 1)

    def updated(self, lanes: LaneMachine, site: Site, operands: list[Datum]) -> Word:
        """An addend may be an open number, both ends of which must then round alike."""
        at, kinds = self._addends[site], cast(Operation, site.operation).operands
        before, addend = cast(Word, operands[1 - at]), operands[at]
        if type(kinds[at]) is Tuple:
            likeliest, low, high = words_of(addend)[:3]
        else:
            likeliest = low = high = convert(lanes, convert(lanes, addend, kinds[at]), before.type)
        if site.stands_for is op.SUB:
            step = before - (after := before - likeliest)
        else:
            step = (after := before + likeliest) - before
        half, least, greatest = map(lanes.lifted, (self._half_unit, self._least, self._greatest))
        if low is high:
            is_clear = abs(step - low) < half
        else:
            is_clear = (step - low < half) & (high - step < half)
        lanes.suspect(~(is_clear & (least < after) & (after < greatest)))
        return after

    def _gathered(self, parts: Word) -> Word:
        def step(total: Word, part: Word) -> Word:
            gain = part - self._start  # without one, a total may be -0.0 or not finite
            return (abs(gain) > 0).select(total + gain, total)

        return self._folded(parts, self._start, step)
