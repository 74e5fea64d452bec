"""What each ufunc does to one item of `float16`, `datetime64` or `timedelta64`."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from typeinfer.library.numpy.ufuncs.kernels import COMPARISONS, Kernel, exact_kernel
from typeinfer.library.python import integers
from typeinfer.machine import Machine, Record, Word
from typeinfer.machine.conversions import cast
from typeinfer.machine.encodings import NOT_A_TIME, narrowed, time_arithmetic, widened
from typeinfer.machine.primitives import Primitive
from typeinfer.types import FLOAT32, FLOAT64, INT64, Scalar

_IN_FLOAT32 = {
    *COMPARISONS, np.add, np.subtract, np.multiply, np.true_divide, np.floor_divide, np.remainder,
    np.negative, np.positive, np.absolute, np.sign, np.square, np.reciprocal, np.sqrt, np.floor,
    np.ceil, np.trunc, np.rint, np.isnan, np.isinf, np.isfinite, np.signbit, np.logical_and,
    np.logical_or, np.logical_xor, np.logical_not,
}  # fmt: skip
"""NumPy widens the operands of these, and rounds the result. The rest run its own loops."""


def half_kernel(ufunc: np.ufunc) -> Kernel | None:
    """The kernel for operands of `float16`."""
    if ufunc in (np.maximum, np.minimum):
        return partial(_half_extreme, operator.ge if ufunc is np.maximum else operator.le)
    if ufunc not in _IN_FLOAT32 or not (wide := exact_kernel(ufunc, FLOAT32)):
        return None

    def kernel(m: Machine, *halves: Record) -> Word | Record:
        result: Word = wide(m, *map(widened, halves))
        return narrowed(result) if result.type.kind == "f" else result

    return kernel


def _half_extreme(keeps: Callable[[Word, Word], Word], m: Machine, a: Record, b: Record) -> Record:
    wins = keeps(widened(a), widened(b)) | widened(a).is_nan()
    return Record(a.type, [wins.select(a.fields[0], b.fields[0])])


# The kernels of times work on counts of the loop's unit.


def _are_times(*counts: Word) -> Word:
    return counts[0].differs(NOT_A_TIME) & counts[-1].differs(NOT_A_TIME)


def _sum(primitive: Primitive, m: Machine, a: Word, b: Word) -> Word:
    return time_arithmetic(m, primitive, a, b, _are_times(a, b))


def _comparison(function: Callable[[Word, Word], Word], m: Machine, a: Word, b: Word) -> Word:
    if function is operator.ne:
        return a.differs(b) | ~_are_times(a, b)
    return function(a, b) & _are_times(a, b)


def _times_integer(m: Machine, time: Word, factor: Word) -> Word:
    return time_arithmetic(m, Primitive.MULTIPLY_OVERFLOWS, time, factor, _are_times(time))


def _with_float(function: Callable[[Word, Word], Word], m: Machine, time: Word, x: Word) -> Word:
    result = function(time.cast(FLOAT64), x)
    return (_are_times(time) & result.is_finite()).select(cast(m, result, INT64), NOT_A_TIME)


def _over_integer(m: Machine, time: Word, divisor: Word) -> Word:
    """It truncates, even for `//`."""
    is_defined = _are_times(time) & divisor.differs(0)
    return is_defined.select(time / is_defined.select(divisor, 1), NOT_A_TIME)


def _ratio(m: Machine, a: Word, b: Word) -> Word:
    return _are_times(a, b).select(a.cast(FLOAT64) / b.cast(FLOAT64), float("nan"))


def _divmod(m: Machine, a: Word, b: Word) -> tuple[Word, Word]:
    is_defined = _are_times(a, b) & b.differs(0)
    quotient, remainder = integers.floor_divmod(m, a, is_defined.select(b, 1))
    return is_defined.select(quotient, 0), is_defined.select(remainder, NOT_A_TIME)


_OF_TIMES: dict[tuple[np.ufunc, str], Kernel] = {
    **{(ufunc, "tt"): partial(_comparison, function) for ufunc, function in COMPARISONS.items()},
    (np.add, "tt"): partial(_sum, Primitive.ADD_OVERFLOWS),
    (np.subtract, "tt"): partial(_sum, Primitive.SUBTRACT_OVERFLOWS),
    (np.multiply, "ti"): _times_integer,
    (np.multiply, "it"): lambda m, factor, time: _times_integer(m, time, factor),
    (np.multiply, "tf"): partial(_with_float, operator.mul),
    (np.multiply, "ft"): lambda m, x, time: _with_float(operator.mul, m, time, x),
    (np.true_divide, "tt"): _ratio,
    (np.true_divide, "ti"): _over_integer,
    (np.true_divide, "tf"): partial(_with_float, operator.truediv),
    (np.floor_divide, "tt"): lambda m, a, b: _divmod(m, a, b)[0],
    (np.floor_divide, "ti"): _over_integer,
    (np.remainder, "tt"): lambda m, a, b: _divmod(m, a, b)[1],
    (np.maximum, "tt"): lambda m, a, b: _are_times(a, b).select(a.at_least(b), NOT_A_TIME),
    (np.minimum, "tt"): lambda m, a, b: a.at_most(b),  # NaT is the least count
    (np.negative, "t"): lambda m, a: -a,  # and is its own negation
    (np.absolute, "t"): lambda m, a: abs(a),
    (np.positive, "t"): lambda m, a: a,
    (np.isnat, "t"): lambda m, a: ~_are_times(a),
    (np.isnan, "t"): lambda m, a: ~_are_times(a),
    (np.isfinite, "t"): lambda m, a: _are_times(a),
}
"""By the ufunc and its operands: t is a time, i an integer and f a float."""


def time_kernel(ufunc: np.ufunc, inputs: Sequence[Scalar], output: Scalar) -> Kernel | None:
    """The kernel for a loop with a time among its inputs."""
    letters = "".join("t" if each.fields else each.kind for each in inputs)
    if not (of_counts := _OF_TIMES.get((ufunc, letters))):
        return None

    def kernel(m: Machine, *items: Any) -> Any:
        result = of_counts(m, *(item.fields[0] if type(item) is Record else item for item in items))
        return Record(output, [result]) if output.fields else result

    return kernel
