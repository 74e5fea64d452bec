"""C's `pow` to the bit, and for the usual constant exponents mostly without calling it.

`pow(x, 2)` is not always `x * x`: the library is only within 0.515 of a unit in the last place.
So a correctly rounded result stands in for it only where it was not a close call to round.
"""

import operator
import sys
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from typeinfer.ir import opcodes as op
from typeinfer.library.python.arithmetic import expands, libm
from typeinfer.library.python.estimates import estimator_for
from typeinfer.machine import Machine, Word
from typeinfer.types import BOOL, FLOAT, UINT64
from typeinfer.types.model import COMPLEX_POWER

_IS_ERROR_KNOWN = sys.platform == "linux"
_TINY = 2.0**-400
"""What lies below this may have lost bits to underflow."""


class Enclosure(NamedTuple):
    """Floats between which a result lies. If they are equal, it is `likeliest`."""

    likeliest: Word
    low: Word
    high: Word


def _error() -> float:
    """The relative error of glibc's and musl's `pow` before it rounds, for a small exponent.

    Its exponential rounds five times by up to `2 ** -62`, and once more if it has no FMA.
    Its logarithm errs by far less.
    """
    return 2.0**-62 * (5.5 if estimator_for("pow") else 8)


def has_formula(exponent: float | None, bits: int = 64) -> bool:
    """Whether `by_formula` takes this exponent, for a base of this width."""
    if not _IS_ERROR_KNOWN or exponent is None or exponent in (0, 1) or not abs(exponent) <= 12:
        return False
    return exponent == 0.5 or exponent % (0.5 if bits == 64 else 1) == 0


def c_power(
    m: Machine, base: Word, exponent: Word, checked: Callable[[Word], Word] = lambda power: power
) -> Word:
    """C's `pow`. `checked` sees each result that might not be finite."""

    def from_library() -> Word:
        return checked(libm("pow", base, exponent))

    n = exponent.constant
    is_loose = m.fastmath and n == 2
    is_small = is_loose or has_formula(n, base.type.bits)
    if not is_small or not m._draw("expand_power", f"the exponent is {n}"):
        return from_library()
    if is_loose:
        return checked(base * base)
    power, is_sure = by_formula(base, n)
    return m.choose(~is_sure, from_library, lambda: power, rarely=True)


def by_formula(base: Word, n: float) -> tuple[Word, Word]:
    """A float, and whether it is sure to be the library's power."""
    if base.type.bits == 32:
        return _single_power(base, n)
    if n == 0.5:
        return _root(base)
    power = enclose(base, n)
    return power.likeliest, power.high - power.low <= 0  # two infinities are not sure


class _Product(NamedTuple):
    """The number `left * right + rest`, to about twice a float's precision."""

    left: Word
    right: Word
    rest: Word | None = None

    def rounded(self) -> tuple[Word, Word | None]:
        """A float, and what that lacks."""
        if self.left.constant == 1:
            return self.right, self.rest
        product = self.left * self.right
        lost = self.left.intrinsic("fma", self.right, -product)
        return product, lost if self.rest is None else lost + self.rest

    def times(self, other: "_Product") -> "_Product":
        (a, a_lost), (b, b_lost) = self.rounded(), other.rounded()
        rests = [lost * factor for lost, factor in ((a_lost, b), (b_lost, a)) if lost is not None]
        return _Product(a, b, reduce(operator.add, rests) if rests else None)

    def squared(self) -> "_Product":
        a, lost = self.rounded()
        return _Product(a, a, None if lost is None else lost * (a + a))

    def root(self) -> "_Product":
        a, lost = self.rounded()
        root = a.intrinsic("sqrt")
        residue = (-root).intrinsic("fma", root, a)
        return _Product(a.like(1), root, (residue if lost is None else residue + lost) / (2 * root))


def enclose(base: Word, n: float) -> Enclosure:
    """The library's power of a float of 64 bits. If it may raise, some end is not finite."""
    factor = _Product(base.like(1), base)
    if n < 0:
        inverse = 1 / base
        factor = _Product(base.like(1), inverse, inverse * (-inverse).intrinsic("fma", base, 1))
    power = factor
    for bit in f"{int(abs(n)):b}"[1:]:
        power = power.squared().times(factor) if bit == "1" else power.squared()
    if n % 1:
        power = power.times(factor.root()) if abs(n) > 1 else factor.root()
    left, right, rest = power
    rough = left * right
    size = abs(rough) if n % 2 else rough
    doubt = size.intrinsic("fma", _error(), abs(right).at_most(_TINY))
    if rest is None:
        return Enclosure(rough, *(left.intrinsic("fma", right, each) for each in (-doubt, doubt)))
    return Enclosure(*(left.intrinsic("fma", right, e) for e in (rest, rest - doubt, rest + doubt)))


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
    """Its error is `residue / (2 * root)`. It is never sure for a tiny base, or less."""
    root = base.intrinsic("sqrt")
    residue = root.intrinsic("fma", root, -base)
    leading_bit = (root.reinterpret(UINT64) & 0x7FF << 52).reinterpret(root.type)
    half_unit = root.intrinsic("fma", -2 * _error(), leading_bit * 2.0**-52)
    return root, abs(residue) + _TINY**2 < root * half_unit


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
