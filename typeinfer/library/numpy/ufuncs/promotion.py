"""Which loop of a ufunc runs for which types. NumPy itself is asked."""

from functools import cache
from typing import NamedTuple

import numpy as np

from typeinfer.ir.opcodes import OPCODES, Function
from typeinfer.ir.table import AlwaysRaises, Unsupported
from typeinfer.library.numpy.ufuncs.inner_loops import InnerLoop, inner_loop
from typeinfer.library.numpy.ufuncs.kernels import COMPARISONS
from typeinfer.machine import Check
from typeinfer.machine.checks import DOMAIN, OVERFLOW
from typeinfer.types import BOOL, INT, INT64, Scalar, scalar_for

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


@cache
def loop_for(ufunc: np.ufunc, operands: tuple[Scalar, ...]) -> Loop:
    """The loop for some operands. A Python number takes the other's type, and must fit it."""
    any_strong = any(each.is_numpy for each in operands)
    given = [
        each.python_class if any_strong and not (each.is_numpy or each is BOOL) else each.dtype
        for each in operands
    ]
    try:
        dtypes = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout))
    except TypeError as error:
        raise AlwaysRaises(error) from None
    scalars = [scalar for dtype in dtypes if (scalar := scalar_for(dtype))]
    if unknown := [dtype for dtype in dtypes if not scalar_for(dtype)]:
        raise Unsupported(
            f"np.{ufunc.__name__} of {' and '.join(map(str, operands))} works in {unknown[0]}, "
            "which is not supported",
            "convert the operands to float32 or float64 first",
        )
    inputs, outputs = tuple(scalars[: ufunc.nin]), tuple(scalars[ufunc.nin :])
    if ufunc in COMPARISONS and all(each.is_integer for each in operands):
        inputs = operands  # these compare by value, whether or not one type holds both
    narrowed = any(
        source is INT and to.is_integer and to not in (INT, INT64)
        for source, to in zip(operands, inputs, strict=True)
    )
    may_be_negative_power = ufunc is np.power and inputs[1].kind == "i"
    checks = (OVERFLOW,) * narrowed + (DOMAIN,) * may_be_negative_power
    return Loop(inputs, outputs, checks, inner_loop(ufunc, dtypes))
