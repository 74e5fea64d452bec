"""Which loop of a ufunc runs for which types. NumPy itself is asked."""

import warnings
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from typeinfer.ir.opcodes import OPCODES, Function
from typeinfer.ir.table import AlwaysRaises
from typeinfer.library.numpy.ufuncs.encoded_kernels import half_kernel, time_kernel
from typeinfer.library.numpy.ufuncs.inner_loops import InnerLoop, inner_loop
from typeinfer.library.numpy.ufuncs.kernels import COMPARISONS, Kernel
from typeinfer.machine import Check
from typeinfer.machine.checks import DOMAIN, OVERFLOW
from typeinfer.machine.encodings import (
    cast_checks,
    casts_natively,
    is_time,
    times_raise_on_overflow,
)
from typeinfer.types import BOOL, INT, INT64, Scalar, scalar_for
from typeinfer.types.model import FLOAT16

UFUNC_OF_OPERATOR: dict[Function, np.ufunc] = {
    function: getattr(np, opcode.ufunc)
    for opcode in OPCODES.values()
    if opcode.forms and opcode.ufunc and not opcode.as_floats
    for function in opcode.functions
}

UFUNCS = {each for each in vars(np).values() if isinstance(each, np.ufunc) and not each.signature}


class Loop(NamedTuple):
    """The types that a ufunc computes in, and the checks of converting the operands to them."""

    inputs: tuple[Scalar, ...]
    outputs: tuple[Scalar, ...]
    checks: tuple[Check, ...]
    inner: InnerLoop | None
    kernel: Kernel | None = None
    """For `float16` and times, whose kernels are not among those of numbers."""


@cache
def loop_for(ufunc: np.ufunc, operands: tuple[Scalar, ...]) -> Loop | None:
    """The loop for some operands, or None if they are left to NumPy.

    A Python number takes the other's type, and must fit it.
    """
    any_strong = any(each.is_numpy for each in operands)
    given = [
        each.python_class if any_strong and not (each.is_numpy or each is BOOL) else each.dtype
        for each in operands
    ]
    if any(map(is_time, operands)):
        return _loop_of_times(ufunc, operands, given)
    try:
        dtypes = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout))
    except TypeError as error:
        raise AlwaysRaises(error) from None
    scalars = [scalar for dtype in dtypes if (scalar := scalar_for(dtype))]
    if len(scalars) < len(dtypes):
        return None
    inputs, outputs = tuple(scalars[: ufunc.nin]), tuple(scalars[ufunc.nin :])
    if ufunc in COMPARISONS and all(each.is_integer for each in operands):
        inputs = operands  # these compare by value, whether or not one type holds both
    narrowed = any(
        source is INT and to.is_integer and to not in (INT, INT64)
        for source, to in zip(operands, inputs, strict=True)
    )
    may_be_negative_power = ufunc is np.power and inputs[1].kind == "i"
    checks = (OVERFLOW,) * narrowed + (DOMAIN,) * may_be_negative_power
    kernel = half_kernel(ufunc) if inputs[0] is FLOAT16 else None
    return Loop(inputs, outputs, checks, inner_loop(ufunc, dtypes), kernel)


def _loop_of_times(ufunc: np.ufunc, operands: tuple[Scalar, ...], given: list[Any]) -> Loop | None:
    """NumPy's own loops are never run on times, since they may raise."""
    try:
        with warnings.catch_warnings(action="ignore"):
            dtypes = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout))
    except (TypeError, OverflowError):  # `==` has an answer even so
        return None
    *inputs, output = scalars = [scalar for dtype in dtypes if (scalar := scalar_for(dtype))]
    if len(scalars) < len(dtypes) or not (kernel := time_kernel(ufunc, inputs, output)):
        return None
    if not all(map(casts_natively, operands, inputs)):
        return None
    may_wrap = ufunc in (np.add, np.subtract, np.multiply) and times_raise_on_overflow()
    may_raise = may_wrap or any(map(cast_checks, operands, inputs))
    return Loop(tuple(inputs), (output,), (OVERFLOW,) if may_raise else (), None, kernel)
