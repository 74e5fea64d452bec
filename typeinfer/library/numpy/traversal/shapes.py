"""Broadcasting, and the checks that it needs."""

from collections.abc import Sequence
from functools import reduce
from operator import and_, or_

from typeinfer.machine import Machine, Word
from typeinfer.machine.checks import SHAPE
from typeinfer.machine.words import Emitter
from typeinfer.types import BOOL

Shape = Sequence[Word]


def all_of(m: Emitter, conditions: Sequence[Word]) -> Word:
    """Whether every condition holds."""
    return reduce(and_, conditions, m.constant(BOOL, True))


def any_of(m: Emitter, conditions: Sequence[Word]) -> Word:
    """Whether some condition holds."""
    return reduce(or_, conditions, m.constant(BOOL, False))


def equal(a: Word, b: Word) -> Word:
    """Whether two words are equal, which is known if they are one word."""
    return a.machine.constant(BOOL, True) if a is b else a.equals(b)


def broadcast(m: Machine, one: Shape, other: Shape) -> Shape:
    """The shape that both stretch to, or `ValueError`."""
    message = "operands could not be broadcast together with " + (
        "shapes ({},) ({},) " if len(one) == len(other) == 1 else "axes of lengths {} and {}"
    )

    def either(a: Word, b: Word) -> Word:
        if a is b:
            return a
        m.check(SHAPE, lambda: a.differs(b) & a.differs(1) & b.differs(1), message, a, b)
        return b if b.constant not in (None, 1) else a.equals(1).select(b, a)

    shared = min(len(one), len(other))
    leading = *one[: len(one) - shared], *other[: len(other) - shared]
    return *leading, *map(either, one[len(one) - shared :], other[len(other) - shared :])


def require_fit(m: Machine, source: Shape, target: Shape) -> None:
    """Raise unless `source` stretches to `target`. Any spare axes must be of length 1."""
    message = "could not broadcast input array from " + (
        "shape ({},) into shape ({},)"
        if len(source) == len(target) == 1
        else "an axis of length {} into one of length {}"
    )
    for axis in range(-len(source), 0):
        have = source[axis]
        want = target[axis] if -axis <= len(target) else have.like(1)
        if m.needs(SHAPE):
            m.fail_if(~equal(have, want) & have.differs(1), ValueError, message, have, want)
