"""Products of vectors and matrices. Large ones go to BLAS."""

from typing import Any

import numpy as np

from cfg.ir.intrinsics import method
from typeinfer.library.plain.declaring import Vector, implements, when_compiling

LONGEST_DOT = 2000


@when_compiling
def zero_of(*dtypes: Any) -> Any:
    """The zero that a sum of products of such items starts from."""
    return np.result_type(*dtypes).type(0)


@implements(np.dot, method("dot"))
def dot_of_vectors(a: Vector, b: Vector) -> Any:
    """The sum of the products."""
    if len(a) != len(b):
        raise ValueError("the shapes of a product's operands are not aligned")
    if len(a) > LONGEST_DOT:
        raise NotImplementedError
    total = zero_of(a.dtype, b.dtype)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
