"""What stands between native code and the Python functions that it calls.

Code from the cache refers to these, so nothing here imports the compiler.
"""

from collections.abc import Sequence
from contextvars import Context
from typing import Any


def get_item(container: Any, *indices: Any) -> Any:
    return container[indices]


def set_item(container: Any, item: Any, *indices: Any) -> None:
    container[indices[0] if len(indices) == 1 else indices] = item


def call_method(name: str, owner: Any, /, *arguments: Any, **keywords: Any) -> Any:
    return getattr(owner, name)(*arguments, **keywords)


def contains(is_wanted: bool, item: Any, container: Any) -> bool:
    return (item in container) == is_wanted


def with_keywords(function: Any, keywords: Sequence[str], *arguments: Any) -> Any:
    split = len(arguments) - len(keywords)
    return function(*arguments[:split], **dict(zip(keywords, arguments[split:], strict=True)))


class NumPyCall:
    """Calls without floating-point warnings, and keeps the promises of the result's type.

    A promise is the axis of an array that steps by one item, the class of a NumPy scalar, a list
    of promises for a sequence, or None.
    """

    __slots__ = ("_array", "_function", "_promise", "_quiet")

    def __init__(self, function: Any, promise: Any) -> None:
        import numpy

        self._function, self._promise, self._array = function, promise, numpy.ndarray
        # NumPy keeps its error state in a context, and a copy is far cheaper than `errstate`.
        self._quiet = Context()
        self._quiet.run(numpy.seterr, all="ignore")

    def __reduce__(self) -> tuple[Any, ...]:
        return NumPyCall, (self._function, self._promise)

    def __call__(self, *operands: Any) -> Any:
        value, promise = self._quiet.copy().run(self._function, *operands), self._promise
        if promise is None or type(value) is promise:
            return value
        return self._as_promised(value, promise, operands)

    def _as_promised(self, value: Any, promise: Any, operands: Sequence[Any]) -> Any:
        """NumPy lays some results out after their operands, in ways that no sample showed.

        A new array can be copied unnoticed. A view cannot, and is left to fail the guard.
        """
        if type(promise) is int and type(value) is self._array and promise < value.ndim:
            if value.strides[promise] == value.itemsize or value.shape[promise] <= 1:
                return value
            return value if self._is_view(value, operands) else value.copy("C" if promise else "F")
        if type(promise) is list and isinstance(value, (tuple, list)) and len(value) == len(promise):
            items = [self._as_promised(*pair, operands) for pair in zip(value, promise, strict=True)]
            return items if type(value) is list else tuple.__new__(type(value), items)  # type: ignore[type-var]
        if isinstance(promise, type) and type(value) in (bool, int, float, complex):
            is_twin = type(self._array((), type(value))[()]) is promise
            return promise(value) if is_twin else value
        return value

    def _is_view(self, array: Any, operands: Sequence[Any]) -> bool:
        from numpy import may_share_memory

        arrays = (each for each in operands if isinstance(each, self._array))
        nested = (each for each in operands if isinstance(each, (tuple, list)))
        shares = any(may_share_memory(array, each) for each in arrays)
        return shares or any(self._is_view(array, each) for each in nested)
