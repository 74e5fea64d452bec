"""What `array ** number` runs. For some numbers it is not `np.power`, by rules that vary with
NumPy's version, so NumPy is watched doing it."""

from functools import cache
from typing import Any

import numpy as np

from hoopl._frozen import evolve
from typeinfer.ir.table import Request
from typeinfer.library.numpy.ufuncs.promotion import UFUNC_OF_OPERATOR, UFUNCS
from typeinfer.machine.encodings import is_time
from typeinfer.types import Array, Scalar, Type, scalar_for

_SPECIAL_EXPONENTS = -1, 0, 0.5, 1, 2


def ufunc_call(request: Request, ufunc: np.ufunc) -> tuple[Any, tuple[Type, ...]] | None:
    """The ufunc that really runs and its operands' types, or None if only the run can tell."""
    types = request.types[: ufunc.nin]
    if UFUNC_OF_OPERATOR.get(request.function) is not np.power:
        return ufunc, types
    base, exponent = types
    if any(is_time(getattr(each, "item", each)) for each in types):
        return None
    if type(base) is not Array or (type(exponent) is Array and exponent.ndim):
        return ufunc, types
    if (known := request.constant(1)) is None or type(exponent) is not Scalar:
        return None if _shortcuts_show(request.function, base, exponent) else (ufunc, types)
    shortcut, item = _watched(request.function, base.item, known)
    if shortcut is np.power:
        return ufunc, types
    # With no axes, NumPy gives the array that it cast to, where we would give a scalar.
    if shortcut not in UFUNCS or (item is not base.item and not base.ndim):
        return None
    return shortcut, (evolve(base, item=item),)


class _Spy(np.ndarray[Any, Any]):
    """Gives the ufunc that is called on it, and the item type that it was cast to first."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: Any, *inputs: Any, **keywords: Any) -> Any:
        return ufunc, scalar_for(inputs[0].dtype)


def _watched(power: Any, item: Scalar, exponent: Any) -> Any:
    if exponent not in _SPECIAL_EXPONENTS:
        return np.power, item
    return power(np.ones(2, item.dtype).view(_Spy), exponent)


@cache
def _shortcuts_show(power: Any, base_type: Array, exponent: Scalar | Array) -> bool:
    """Whether for some exponent of this type, a shortcut gives other than `np.power` would."""
    item, number = base_type.item, exponent.item if isinstance(exponent, Array) else exponent
    base = np.array([-np.inf, -0.0, 3] if item.kind in "ef" else [1, 3], item.dtype)
    for special in _SPECIAL_EXPONENTS:
        if number.kind in "bu" and special < 0:
            continue
        value = number.python_class(special)
        value = np.array(value) if isinstance(exponent, Array) else value
        shortcut, cast_to = _watched(power, item, value)
        if shortcut is np.power:
            continue
        with np.errstate(all="ignore"):
            short, general = shortcut(base.astype(cast_to.dtype)), np.power(base, value)
        agree = short.dtype == general.dtype and repr(short.tolist()) == repr(general.tolist())
        # Complex powers round otherwise, which a few samples may not show.
        if not agree or item.kind == "c" or (cast_to is not item and base_type.ndim == 0):
            return True
    return False
