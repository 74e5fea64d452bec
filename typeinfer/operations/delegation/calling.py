"""The call that compiled code makes into NumPy."""

from collections.abc import Sequence
from contextvars import Context
from typing import Any

import numpy as np

from typeinfer.types import PYTHON_SCALARS, Array, Compound, Scalar, Type, numpy_scalar

_QUIET = Context()
"""NumPy keeps its error state in a context, and entering a copy is far cheaper than `errstate`."""
_QUIET.run(np.seterr, all="ignore")


class Delegate:
    """Calls without floating-point warnings, and keeps the promise of the result's layout."""

    __slots__ = ("__name__", "axis", "function", "result", "scalar")

    def __init__(self, name: str, function: Any, result: Type) -> None:
        self.__name__, self.function, self.result = name, function, result
        self.axis = result.unit_axis if isinstance(result, Array) else None
        self.scalar = result.python_class if isinstance(result, Scalar) else type(None)

    def __call__(self, *operands: Any) -> Any:
        value = _QUIET.copy().run(self.function, *operands)
        if type(value) is np.ndarray:
            axis = self.axis
            if axis is None or (axis < value.ndim and value.strides[axis] == value.itemsize):
                return value
        elif type(value) is self.scalar:
            return value
        return _laid_out(value, self.result, operands)


def numpy_twin(kind: Type | None) -> Scalar | None:
    """`float64` for `float`, and so on."""
    is_python = isinstance(kind, Scalar) and not kind.is_numpy
    return numpy_scalar(kind.kind, kind.bits) if is_python else None  # type: ignore[union-attr]


def _laid_out(value: Any, kind: Type, operands: Sequence[Any]) -> Any:
    """NumPy lays some results out after their operands, in ways that no sample showed.

    A new array can be copied unnoticed. A view cannot, and is left to fail the guard.
    """
    if numpy_twin(PYTHON_SCALARS.get(type(value))) is kind:
        return kind.coerce(value)  # in a corner case, such as the step of a single point
    if isinstance(kind, Compound):
        if type(value) is not kind.python_class or len(value) != len(kind.items):
            return value
        pairs = zip(value, kind.items, strict=True)
        return kind.put_together(_laid_out(*pair, operands) for pair in pairs)
    if not isinstance(kind, Array) or type(value) is not np.ndarray or value.ndim != kind.ndim:
        return value
    axis = kind.unit_axis
    if axis is None or value.strides[axis] == value.itemsize or value.shape[axis] <= 1:
        return value
    return value if _is_view(value, operands) else value.copy(kind.layout)


def _is_view(array: Any, operands: Sequence[Any]) -> bool:
    arrays = (each for each in operands if isinstance(each, np.ndarray))
    nested = (each for each in operands if isinstance(each, (tuple, list)))
    shares = any(np.may_share_memory(array, each) for each in arrays)
    return shares or any(_is_view(array, each) for each in nested)
