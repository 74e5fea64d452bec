"""`gcd`, `lcm`, `isqrt` and `pow` with a modulus."""

import math

from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.python.forwarding import forwarded
from typeinfer.library.python.integers import floor_divmod, power_by_squaring
from typeinfer.machine import Machine, Word
from typeinfer.machine.checks import ANY_ERROR, DOMAIN, OVERFLOW
from typeinfer.machine.conversions import fit
from typeinfer.machine.primitives import Primitive
from typeinfer.types import BOOL_, FLOAT, INT, NONE, UINT64
from typeinfer.types.model import INT_OVERFLOW

table = Table()


def _are_integers(request: Request, count: int | None = None) -> bool:
    return request.are_scalars("biu", count) and BOOL_ not in request.types


def _magnitude(number: Word) -> Word:
    return (number if number.type.kind == "u" else abs(number.cast(INT))).cast(UINT64)


def _gcd(m: Machine, first: Word, second: Word) -> Word:
    """One step of Euclid's brings the two to one size. Stein's, which only subtracts, goes on."""

    def of_positives(x: Word, y: Word) -> Word:
        a, b = (m.cell(each >> each.intrinsic("cttz")) for each in (x, y))
        with m.while_(lambda: a.get().differs(b.get()), small=True):
            low, high = a.get().at_most(b.get()), a.get().at_least(b.get())
            a.set((high - low) >> (a.get() - b.get()).intrinsic("cttz"))
            b.set(low)
        return a.get() << (x | y).intrinsic("cttz")

    if second.constant == 0:
        return first
    small, large = first.at_most(second), first.at_least(second)
    rest = large.remainder(small.at_least(1))
    divisor = small.equals(0).select(large, small)
    return m.choose(rest.equals(0), lambda: divisor, lambda: of_positives(small, rest))


@table.resolves(math.gcd)
def resolve_gcd(request: Request) -> Operation | None:
    """`math.gcd` of any number of integers."""

    def expand(m: Machine, *numbers: Word) -> Word:
        result = m.constant(UINT64, 0)
        for number in numbers:
            result = _gcd(m, _magnitude(number), result)
        return fit(m, result, INT)

    return request.operation(INT, expand, OVERFLOW) if _are_integers(request) else None


@table.resolves(math.lcm)
def resolve_lcm(request: Request) -> Operation | None:
    """`math.lcm` of two integers."""

    def expand(m: Machine, first: Word, second: Word) -> Word:
        a, b = _magnitude(first), _magnitude(second)
        part = a / _gcd(m, a, b).at_least(1)
        product, wrapped = m.overflowing(Primitive.MULTIPLY_OVERFLOWS, part, b)
        m.check(OVERFLOW, lambda: wrapped, INT_OVERFLOW)
        return fit(m, product, INT)

    return request.operation(INT, expand, OVERFLOW) if _are_integers(request, 2) else None


@table.resolves(math.isqrt)
def resolve_isqrt(request: Request) -> Operation | None:
    """`math.isqrt`."""

    def expand(m: Machine, number: Word) -> Word:
        if number.type.kind == "i":
            m.check(DOMAIN, lambda: number < 0, "isqrt() argument must be nonnegative")
        n = number.cast(UINT64)
        root = n.cast(FLOAT).intrinsic("sqrt").cast(UINT64).at_most(2**32 - 1)
        return (root * root > n).select(root - 1, root).cast(INT)  # rounding is never downward

    return request.operation(INT, expand, DOMAIN) if _are_integers(request, 1) else None


@table.resolves(pow)
def resolve_modular_power(request: Request) -> Operation | None:
    """`pow(a, b, m)`. A float holds a quotient by a modulus of up to 50 bits to within one."""
    if not request.are_scalars("bi", 3, numpy=False):
        return None

    def expand(m: Machine, base: Word, exponent: Word, modulus: Word) -> Word:
        def natively() -> Word:
            inverse = 1 / modulus.cast(FLOAT)

            def times(a: Word, b: Word) -> Word:
                rest = a * b - (a.cast(FLOAT) * b.cast(FLOAT) * inverse).cast(INT) * modulus
                rest = (rest < 0).select(rest + modulus, rest)
                return (rest < modulus).select(rest, rest - modulus)

            return power_by_squaring(m, floor_divmod(m, base, modulus)[1], exponent, times)

        def in_python() -> Word:
            power: Word = m.call_python(pow, [base, exponent, modulus], INT)
            return power

        unusual = (exponent < 0) | (modulus <= 1) | (modulus > 2**50)
        return m.choose(unusual, in_python, natively, rarely=True)

    return request.operation(INT, expand, ANY_ERROR, operands=[INT] * 3)


@table.resolves(pow, keywords=True)
def resolve_power_by_keywords(request: Request) -> Operation | None:
    """`pow(base=a, exp=b)`, and a modulus of None."""
    names, count = ("base", "exp", "mod"), len(request.types)
    given = (*names[: count - len(request.keywords)], *request.keywords)
    if count < 2 or sorted(given) != sorted(names[:count]):
        return None
    order = [given.index(name) for name in names[:count]]
    if count == 3 and request.types[order[2]] == NONE:
        order.pop()
    is_plain = not request.keywords and len(order) == count
    return None if is_plain else forwarded(request, pow, order, ())
