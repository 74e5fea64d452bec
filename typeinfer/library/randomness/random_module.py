"""The methods of `random.Random`. Those that compile as they stand are taken from its source."""

import math
from random import Random
from typing import Annotated, Any, TypeAlias

from typeinfer.library.implementations import Accepts
from typeinfer.library.plain.declaring import is_array, is_number, or_none, or_object
from typeinfer.library.randomness.steps import Implementation, Methods, decline_unless
from typeinfer.library.randomness.twister import is_free, next_word, set_spare, spare_of
from typeinfer.types import FLOAT, INT, Compound, Static

_AS_WRITTEN = """uniform normalvariate lognormvariate expovariate vonmisesvariate gammavariate
    betavariate paretovariate weibullvariate"""
_WIDEST = 2**61
"""No arithmetic on bounds within this overflows."""

methods = Methods(
    (name, Implementation(getattr(Random, name), is_built_in=False)) for name in _AS_WRITTEN.split()
)

Int: TypeAlias = Annotated[Any, Accepts(lambda kind: kind is INT)]
Index: TypeAlias = Annotated[Any, Accepts(lambda kind: is_number(kind, "i") and kind.bits == 64)]
Stop: TypeAlias = Annotated[Any, Accepts(or_none(lambda kind: is_number(kind, "i")))]
End: TypeAlias = Annotated[Any, Accepts(lambda kind: kind in (INT, FLOAT), known=None)]
Mode: TypeAlias = Annotated[Any, Accepts(or_none(lambda kind: kind in (INT, FLOAT)))]
Number: TypeAlias = Annotated[Any, Accepts(is_number)]
Sequence: TypeAlias = Annotated[Any, Accepts(lambda kind: type(kind) is not Static)]
Changeable: TypeAlias = Annotated[
    Any,
    Accepts(
        lambda kind: (
            is_array(kind, ndim=1)
            or (not isinstance(kind, Compound) and getattr(kind, "python_class", None) is list)
        )
    ),
]


@methods.add
def random(source: Any, /) -> Any:
    """A number in [0, 1), of 53 bits from two words."""
    decline_unless(is_free(source))
    upper = next_word(source) >> 5
    return (upper << 26 | next_word(source) >> 6) * 2.0**-53


def _bits(source: Any, count: int) -> Any:
    if count <= 32:
        return next_word(source) >> (32 - count)
    lower = next_word(source)
    return next_word(source) >> (64 - count) << 32 | lower


@methods.add
def getrandbits(source: Any, k: Int, /) -> Any:
    """As many bits as an `int` holds."""
    decline_unless(0 < k < 64 and is_free(source))
    return _bits(source, k)


def _below(source: Any, bound: int) -> Any:
    count = bound.bit_length()
    while True:
        if (drawn := _bits(source, count)) < bound:
            return drawn


@methods.add
def randrange(source: Any, start: Index, stop: Stop = None, step: Int = 1) -> Any:
    """An item of a range."""
    if stop is None:
        decline_unless(step == 1 and start > 0 and is_free(source))
        return _below(source, int(start))
    first, bound = int(start), int(stop)
    is_narrow = min(first, bound, step) > -_WIDEST and max(first, bound, step) < _WIDEST
    decline_unless(is_narrow and step != 0)
    count = bound - first if step == 1 else -((first - bound) // step)
    decline_unless(count > 0 and is_free(source))
    return first + step * _below(source, count)


@methods.add
def randint(source: Any, a: Index, b: Index) -> Any:
    """An integer from `a` to `b`, both included."""
    decline_unless(-_WIDEST < a <= b < _WIDEST and is_free(source))
    return int(a) + _below(source, int(b) - int(a) + 1)


@methods.add
def choice(source: Any, seq: Sequence) -> Any:
    """An item of a sequence."""
    decline_unless(len(seq) > 0 and is_free(source))
    return seq[_below(source, len(seq))]


@methods.add
def shuffle(source: Any, x: Changeable) -> None:
    """Fisher and Yates's shuffle, from the end."""
    decline_unless(is_free(source))
    for i in range(len(x) - 1, 0, -1):
        j = _below(source, i + 1)
        x[i], x[j] = x[j], x[i]


@methods.add
def gauss(source: Any, mu: Number = 0.0, sigma: Number = 1.0) -> Any:
    """Box and Muller's method, which makes two at a time."""
    decline_unless(is_free(source))
    is_absent, is_there, normal, place = spare_of(source)
    if is_there:
        decline_unless(set_spare(source, place, None))
    else:
        decline_unless(is_absent)
        angle = random(source) * math.tau
        radius = math.sqrt(-2.0 * math.log(1.0 - random(source)))
        normal = math.cos(angle) * radius
        if not set_spare(source, place, math.sin(angle) * radius):
            raise MemoryError
    return mu + normal * sigma


@methods.add
def triangular(source: Any, low: End = 0.0, high: End = 1.0, mode: Mode = None) -> Any:
    """By inversion, from the end that is on the same side of the mode."""
    decline_unless(mode is None or low != high)
    peak = 0.5 if mode is None else (mode - low) / (high - low)
    u = random(source)
    if u > peak:
        drawn = high + (low - high) * math.sqrt((1.0 - u) * (1.0 - peak))
    else:
        drawn = low + (high - low) * math.sqrt(u * peak)
    may_give_an_int = mode is not None and isinstance(low, int) and low == high
    return or_object(drawn) if may_give_an_int else drawn
