"""Python as Numba reads it: the `Language` that `hooplc.numba` gives to `jit`.

| Module | Its job |
| --- | --- |
| `vocabulary` | The names that mean something only to the compiler |
| `registry` | The overloads that users have registered |
| `arithmetic` | Scalars are computed in 64 bits |
| `blocks` | `objmode` and `literal_unroll`, as changes to the source graph |
| `members` | Fields of records, and items of typed containers |
| `overloads` | Calls of what users overload |
| `operations` | The table that resolves all of these |
| `dispatchers` | What a jitted function tells of itself |

Only the first two are loaded before something is compiled.
"""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from hooplc.signatures.types import Scalar, uint64

_ONLY_KEEP_ATTRIBUTES = frozenset({
    "__array_finalize__", "__array_priority__", "__array_wrap__", "__doc__", "__init__", "__new__",
    "__reduce__", "__reduce_ex__", "__repr__", "__setstate__", "__str__",
})  # fmt: skip
"""What a subclass of `ndarray` may override, and still compute as one."""
_OF_DISPATCHERS = """compile inspect_asm inspect_llvm inspect_types nopython_signatures overloads
    signatures targetoptions"""


class NumbaLanguage(NamedTuple):
    """The language, with one of Numba's two error models."""

    error_model: str = "python"

    def table(self) -> Any:
        """Its operations."""
        return import_module(f"{__name__}.operations").table

    def rewritten(self, function: Any, given: Sequence[Any]) -> Any:
        """The source graph with Numba's blocks, members and arithmetic."""
        function = import_module(f"{__name__}.blocks").with_blocks(function, given)
        function = import_module(f"{__name__}.members").with_members(function)
        return import_module(f"{__name__}.arithmetic").with_arithmetic(function, self.error_model)

    def attribute_of(self, function: Any, name: str) -> Any:
        """An attribute of Numba's dispatchers."""
        if name not in _OF_DISPATCHERS.split():
            raise AttributeError(
                f"hooplc.numba does not offer the attribute {name!r} of a function"
            )
        return getattr(import_module(f"{__name__}.dispatchers").Dispatcher(function), name)

    def admitted(self, arguments: tuple[Any, ...], declared: Any) -> tuple[Any, ...]:
        """The arguments, with NumPy's own form of each that only Numba takes as it is.

        A signature says that an array is plain, whatever its class. A mask is never dropped.
        """
        plain: tuple[Any, ...] = _plain(arguments, declared.signatures if declared else ())
        return plain


def is_only_unsigned(value: object) -> bool:
    """Whether it is an `int` that Numba takes for a `uint64`."""
    return type(value) is int and 2**63 <= value < 2**64


def _plain(value: Any, signatures: Sequence[Any]) -> Any:
    if isinstance(value, np.ndarray):
        kind: type = type(value)
        is_plain = _only_adds_attributes(kind) or (signatures and not hasattr(kind, "mask"))
        return np.asarray(value) if is_plain else value
    if is_only_unsigned(value) and (not signatures or any(uint64 in x for _, x in signatures)):
        return np.uint64(value)
    if isinstance(value, Scalar):
        return value.dtype.type
    if isinstance(value, tuple):
        items = [_plain(item, signatures) for item in value]
        if any(new is not old for new, old in zip(items, value, strict=True)):
            return tuple.__new__(type(value), items)
    return value


@cache
def _only_adds_attributes(kind: type) -> bool:
    if kind is np.recarray:  # whose attributes are fields, as those of any records are here
        return True
    added = kind.__mro__[: kind.__mro__.index(np.ndarray)]
    overridden = {name for base in added for name in vars(base) if hasattr(np.ndarray, name)}
    return overridden <= _ONLY_KEEP_ATTRIBUTES | {"__dict__", "__module__"}
