"""NumPy's rules for the operands of any ufunc: overrides, dtypes, outputs and subclasses."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

Dtypes = tuple[np.dtype[Any], ...]

_OWN = np.ndarray.__array_ufunc__
_RANKS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}
_WEAK_RANKS = {int: 1, float: 2, complex: 3}


def overriding(operands: Sequence[Any]) -> list[Any]:
    """One operand of each class that has its own `__array_ufunc__`, subclasses first."""
    found: list[Any] = []
    for each in operands:
        kind = type(each)
        if getattr(kind, "__array_ufunc__", _OWN) is not _OWN and kind not in map(type, found):
            bases = (at for at, other in enumerate(found) if isinstance(each, type(other)))
            found.insert(next(bases, len(found)), each)
    return found


def overridden(
    handlers: Sequence[Any], ufunc: Any, method: str, inputs: Sequence[Any], options: dict[str, Any]
) -> Any:
    """The answer of the first of the `overriding` operands that has one."""
    for each in handlers:
        if type(each).__array_ufunc__ is None:
            kind = type(each).__name__
            raise TypeError(f"operand '{kind}' does not support ufuncs (__array_ufunc__=None)")
    for each in handlers:
        answer = type(each).__array_ufunc__(each, ufunc, method, *inputs, **options)
        if answer is not NotImplemented:
            return answer
    names = ", ".join(repr(type(each).__name__) for each in handlers)
    raise TypeError(f"{ufunc.__name__}.{method} got NotImplemented from the operands: {names}")


def as_input(value: Any) -> Any:
    """An array for what is like one. A Python number stays one, and so stays weak."""
    if isinstance(value, np.generic):
        return value
    is_array_like = isinstance(value, (list, tuple, range)) or hasattr(value, "__array__")
    return np.asarray(value) if is_array_like and not isinstance(value, type) else value


def is_beyond_int64(value: object) -> bool:
    """Whether it is a Python `int` to which NumPy gives another dtype than to most."""
    return type(value) is int and not -(2**63) <= value < 2**63


def takes(dtypes: Dtypes, inputs: Sequence[Any], casting: Any) -> bool:
    """Whether a loop's inputs can be given these. A Python number gives way to an array's kind."""
    ranks = [_RANKS.get(x.dtype.kind, 4) for x in inputs if hasattr(x, "dtype")]
    are_weak = max(ranks, default=-1) >= max(_WEAK_RANKS.get(type(x), 0) for x in inputs)

    def fits(value: Any, dtype: np.dtype[Any]) -> bool:
        if are_weak and _RANKS.get(dtype.kind, 0) >= _WEAK_RANKS.get(type(value), 4):
            return True
        return np.can_cast(np.asarray(value).dtype, dtype, casting)

    return all(map(fits, inputs, dtypes))


def converted(value: Any, dtype: np.dtype[Any]) -> Any:
    """An input as this dtype. It is copied only if it has another."""
    cast = np.asarray(value, dtype)
    return cast if isinstance(value, np.ndarray) else cast[()]


def checked_outputs(given: Sequence[Any], dtypes: Dtypes, casting: Any) -> list[Any]:
    """A plain view of each output that is given, and None for each that is not."""
    if given and len(given) != len(dtypes):
        raise ValueError(f"out needs one array for each result: {len(dtypes)}, not {len(given)}")
    for target, dtype in zip(given, dtypes, strict=False):
        if target is None:
            continue
        if not isinstance(target, np.ndarray):
            raise TypeError(f"out must be a NumPy array, not {type(target).__name__}")
        if not target.flags.writeable:
            raise ValueError("out is read-only")
        if not np.can_cast(dtype, target.dtype, casting):
            raise TypeError(f"cannot cast the result from {dtype} to out's {target.dtype}")
    return [None if each is None else np.asarray(each) for each in given or [None] * len(dtypes)]


def checked_order(order: object) -> Literal["C", "F"] | None:
    """The layout that `order=` asks for, or None if it leaves that to the operands."""
    if order not in ("C", "F", "A", "K", None):
        raise ValueError(f"order must be one of 'C', 'F', 'A', or 'K', not {order!r}")
    return "C" if order == "C" else "F" if order == "F" else None


def copy_to(target: Any, computed: Any, where: Any = True) -> None:
    """Cast a result into an output that has been checked, unless it was computed there."""
    if target is not None and target is not computed:
        with np.errstate(all="ignore"):
            np.copyto(target, computed, "unsafe", where)


def wrapped(result: Any, target: Any, inputs: Sequence[Any], context: Any = None) -> Any:
    """What the caller gets: its output, or else an array of the class of the foremost input."""
    if target is not None:
        is_plain = type(target) is np.ndarray
        return target if is_plain else target.__array_wrap__(target, context, False)
    wrappers = [
        each
        for each in inputs
        if hasattr(each, "__array_wrap__") and not isinstance(each, np.generic | type)
    ]
    foremost = max(wrappers, key=_priority, default=result)
    if type(foremost) is np.ndarray:
        return result if result.ndim else result[()]
    return foremost.__array_wrap__(result, context, not result.ndim)


def _priority(array: Any) -> tuple[float, bool]:
    return getattr(array, "__array_priority__", 0.0), type(array) is not np.ndarray
