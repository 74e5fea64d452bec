"""C's `pow` to the bit, and for the usual constant exponents mostly without calling it.

`pow(x, 2)` is not always `x * x`: the library is only within 0.515 of a unit in the last place.
So a correctly rounded result stands in for it only where it was not a close call to round.
"""

import operator
import sys
from collections.abc import Callable
from functools import reduce

from typeinfer.ir import opcodes as op
from typeinfer.library.python.arithmetic import expands, libm
from typeinfer.machine import Machine, Word
from typeinfer.types import BOOL, FLOAT, UINT64
from typeinfer.types.model import COMPLEX_POWER

_IS_ERROR_KNOWN = sys.platform == "linux"
_ERROR = 2.0**-59
"""The relative error of glibc's and musl's `pow` before it rounds, for a result of moderate size.

Its exponential rounds six times below `2 ** -61`, and its logarithm is good to `2 ** -67`.
"""
_WIDEST = 80
"""A result is moderate within a factor of `2 ** _WIDEST` of 1."""


def has_formula(exponent: float | None) -> bool:
    """Whether `by_formula` takes this exponent."""
    return _IS_ERROR_KNOWN and exponent in (0.5, *range(-12, 0), *range(2, 13))


def c_power(
    m: Machine, base: Word, exponent: Word, checked: Callable[[Word], Word] = lambda power: power
) -> Word:
    """C's `pow`. `checked` sees each result that might not be finite."""

    def from_library() -> Word:
        return checked(libm("pow", base, exponent))

    n = exponent.constant
    is_loose = m.fastmath and n == 2
    if not (is_loose or has_formula(n)) or not m._draw("expand_power", f"the exponent is {n}"):
        return from_library()
    if is_loose:
        return checked(base * base)
    power, is_sure = by_formula(base, n)
    return m.choose(~is_sure, from_library, lambda: power, rarely=True)


def by_formula(base: Word, n: float) -> tuple[Word, Word]:
    """A float, and whether it is sure to be the library's power."""
    if base.type.bits == 32:
        return _single_power(base, n)
    power, is_clear = _root(base) if n == 0.5 else _whole_power(base, int(n))
    return power, is_moderate(base, n) & is_clear


def candidates(base: Word, n: int) -> tuple[Word, Word]:
    """Two floats, mostly equal, of which the library's power is one if it is moderate.

    The products keep what rounding lost. The second float is where the library's error could lead.
    """
    power, lost = base, base.like(0)

    def times(factor: Word, share: Word) -> tuple[Word, Word]:
        product = power * factor
        rest = power.intrinsic("fma", factor, -product)
        return product, rest if lost.constant == 0 else lost.intrinsic("fma", share, rest)

    for bit in f"{abs(n):b}"[1:]:
        power, lost = times(power, power + power)
        if bit == "1":
            power, lost = times(base, base)
    if n < 0:
        inverse = 1 / power
        rest = (-inverse).intrinsic("fma", lost, (-inverse).intrinsic("fma", power, 1))
        power, lost = inverse, rest * inverse
    if n != 2:
        rounded = power + lost
        power, lost = rounded, (power - rounded) + lost
    other = power + power.intrinsic("copysign", lost).intrinsic("fma", _ERROR, lost)
    if n % 2:  # `(-0.0) ** 3` is `-0.0`
        return power.intrinsic("copysign", base), other.intrinsic("copysign", base)
    return power, other


def _whole_power(base: Word, n: int) -> tuple[Word, Word]:
    """The nearest float, and whether it is far from a close call."""
    nearest, other = candidates(base, n)
    return nearest, nearest.equals(other)


def _single_power(base: Word, n: float) -> tuple[Word, Word]:
    """In doubles, as the library's `powf` works too."""
    wide = base.cast(FLOAT)
    power = wide.intrinsic("sqrt") if n == 0.5 else reduce(operator.mul, [wide] * abs(int(n)))
    power = 1 / power if n < 0 else power
    error = (1 + abs(n) / 4) * 2.0**-33  # a third more than the worst that any mantissa has
    low, high = ((power * factor).cast(base.type) for factor in (1 - error, 1 + error))
    is_usual = base > 0 if n == 0.5 else abs(power) < 2.0**120  # `(-0.0) ** 0.5` is `0.0`
    return low, low.equals(high) & is_usual


def _root(base: Word) -> tuple[Word, Word]:
    """Its error is `residue / (2 * root)`. It is never clear for zero or less."""
    root = base.intrinsic("sqrt")
    residue = root.intrinsic("fma", root, -base)
    leading_bit = (root.reinterpret(UINT64) & 0x7FF << 52).reinterpret(root.type)
    return root, abs(residue) < root * root.intrinsic("fma", -2 * _ERROR, leading_bit * 2.0**-52)


def is_moderate(base: Word, n: float) -> Word:
    """Whether its power is zero or of moderate size."""
    magnitude, widest = base.reinterpret(UINT64) << 1, int(_WIDEST / abs(n))
    low, high = (1023 - widest) << 53, (1023 + widest) << 53
    return (magnitude - 1 >= low) & (magnitude < high)


@expands(op.POW, "ff")
def float_power(m: Machine, base: Word, exponent: Word) -> Word:
    """`base ** exponent`."""

    def checked(power: Word) -> Word:
        with (
            m.when(~power.is_finite(), rarely=True),
            m.when(base.is_finite() & exponent.is_finite()),
        ):
            m.fail_if(base.equals(0), ZeroDivisionError, "0.0 cannot be raised to a negative power")
            m.fail_if(power.is_nan(), ValueError, COMPLEX_POWER)
            m.fail_if(m.constant(BOOL, True), OverflowError, "Numerical result out of range")
        return power

    return c_power(m, base, exponent, checked)
