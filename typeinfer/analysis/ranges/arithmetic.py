"""The range of a result, were integers of unlimited size."""

from collections.abc import Callable
from functools import reduce

from typeinfer.analysis.ranges.bounds import Range, combined, shifted
from typeinfer.ir import opcodes as op

_ZERO = Range(0, 0)


def _add(a: Range, b: Range) -> Range:
    return Range(
        a.low + b.low,
        a.high + b.high,
        combined(shifted(a.floors, b.low), shifted(b.floors, a.low), max),
        combined(shifted(a.ceilings, b.high), shifted(b.ceilings, a.high), min),
    )


def subtract(a: Range, b: Range) -> Range:
    """A symbol that bounds one operand from below and the other from above cancels."""
    lows = [a.floors[key] - offset for key, offset in b.ceilings.items() if key in a.floors]
    highs = [a.ceilings[key] - offset for key, offset in b.floors.items() if key in a.ceilings]
    low, high = max([a.low - b.high, *lows]), min([a.high - b.low, *highs])
    return Range(low, high, shifted(a.floors, -b.high), shifted(a.ceilings, -b.low))


def _negate(a: Range) -> Range:
    return Range(-a.high, -a.low)


def _absolute(a: Range) -> Range:
    return a if a.low >= 0 else Range(max(0, -a.high), max(-a.low, a.high))


def _multiply(a: Range, b: Range) -> Range:
    corners = a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high
    return Range(min(corners), max(corners))


def _floor_divide(a: Range, b: Range) -> Range:
    """By zero, Python raises and NumPy gives 0."""
    if b.low < 0:
        magnitude = max(-a.low, a.high)
        return Range(-magnitude, magnitude)
    corners = [n // max(d, 1) for n in (a.low, a.high) for d in (b.low, b.high)]
    quotient = Range(min(corners), max(corners))
    quotient = quotient if b.low else quotient.hull(_ZERO)
    return quotient.at_most(a) if a.low >= 0 else quotient


def _modulo(a: Range, b: Range) -> Range:
    if b.low < 0:
        return Range(b.low + 1, max(b.high - 1, 0))
    remainder = Range(0, max(b.high - 1, 0))
    remainder = remainder.at_most(b, -1) if b.low else remainder
    return remainder.at_most(a) if a.low >= 0 else remainder


def _and(a: Range, b: Range) -> Range | None:
    masks = [each for each in (a, b) if each.low >= 0]
    return reduce(Range.at_most, masks, Range(0, masks[0].high)) if masks else None


def _or(a: Range, b: Range) -> Range | None:
    if a.low < 0 or b.low < 0:
        return None
    return Range(0, (1 << max(a.high, b.high).bit_length()) - 1)


def _shift_left(a: Range, count: Range) -> Range | None:
    if count.low < 0 or count.high > 64:
        return None
    return _multiply(a, Range(1 << count.low, 1 << count.high))


def _shift_right(a: Range, count: Range) -> Range:
    """For a negative count, Python raises and NumPy shifts every bit out."""
    counts = (count.low, count.high) if count.low >= 0 else (0, 64)
    corners = [n >> min(by, 64) for n in (a.low, a.high) for by in counts]
    result = Range(min(corners), max(corners))
    return result.at_most(a) if a.low >= 0 else result


def _power(base: Range, exponent: Range) -> Range | None:
    if exponent.low < 0 or exponent.high > 64:
        return None
    largest = max(-base.low, base.high, 1) ** exponent.high
    is_even = exponent.low == exponent.high and exponent.low % 2 == 0
    return Range(0 if base.low >= 0 or is_even else -largest, largest)


def _least(*ranges: Range) -> Range:
    return reduce(Range.at_most, ranges, reduce(Range.hull, ranges))


def _greatest(*ranges: Range) -> Range:
    return reduce(Range.at_least, ranges, reduce(Range.hull, ranges))


ARITHMETIC: dict[op.Opcode | None, Callable[..., Range | None]] = {
    **{opcode: lambda a: a for opcode in op.OPCODES.values() if opcode.converts},
    op.ADD: _add,
    op.ADVANCE: _add,
    op.SUB: subtract,
    op.NEG: _negate,
    op.ABS: _absolute,
    op.MUL: _multiply,
    op.FLOORDIV: _floor_divide,
    op.MOD: _modulo,
    op.AND: _and,
    op.OR: _or,
    op.XOR: _or,
    op.LSHIFT: _shift_left,
    op.RSHIFT: _shift_right,
    op.POW: _power,
    op.MIN: _least,
    op.MINIMUM: _least,
    op.MAX: _greatest,
    op.MAXIMUM: _greatest,
}
"""By opcode, the result's range from the operands'. Of any other, only the type is known."""
