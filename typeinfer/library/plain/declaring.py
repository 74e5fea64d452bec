"""What the implementations are declared with: the library, and the types of their parameters.

Every parameter has one of these types, or another `Annotated` with `Accepts`. An operand that it
does not accept leaves the call to the next implementation, and in the end to NumPy.
"""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import numpy as np

from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request
from typeinfer.library.implementations import Accepts, Function, Library
from typeinfer.library.python.tuples import is_sequence
from typeinfer.types import (
    BOOL,
    FLOAT,
    FLOAT64,
    INT,
    INT64,
    NONE,
    OBJECT,
    UINT64,
    Array,
    Scalar,
    Static,
    Type,
    Union,
)


class _BuiltIn(Library):
    _is_built_in = True

    def _inlined(self, operation: Operation) -> Operation:
        from typeinfer.library.plain.streaming import fusible

        return fusible(operation)


library = _BuiltIn()
implements = library.implements


def when_compiling(function: Function) -> Function:
    """Mark a helper that takes constants, such as dtypes, and that CPython runs when compiling."""

    @library.resolves(function)
    def resolve(request: Request) -> Operation | None:
        constants = [fact.constant.value for fact in request.facts if fact.constant]
        return request.evaluated(*constants) if len(constants) == len(request.facts) else None

    return function


@when_compiling
def common_dtype(*kinds: Any) -> Any:
    """The dtype that these dtypes and classes of scalars promote to."""
    return np.result_type(*kinds)


def or_object(value: Any) -> Any:
    """The value, typed so that the real function may give any other if the call is declined."""
    return value


@library.resolves(or_object)
def _resolve_or_object(request: Request) -> Operation:
    return request.operation(Union.of([*request.types, OBJECT]), lambda m, value: value)


def is_array(kind: Type, kinds: str = "biufc", ndim: int | None = None) -> bool:
    """Whether it is an array with axes, in this machine's byte order, of one of these kinds."""
    if type(kind) is not Array or kind.swapped or kind.item.kind not in kinds:
        return False
    return kind.ndim > 0 and ndim in (None, kind.ndim)


def is_numpys(kind: Type) -> bool:
    """Whether it is an array, or one of NumPy's scalars."""
    return type(kind) is Array or (isinstance(kind, Scalar) and kind.is_numpy)


def is_number(kind: Type, kinds: str = "biufc") -> bool:
    """Whether it is a scalar, Python's or NumPy's, of one of these kinds."""
    return type(kind) is Scalar and kind.kind in kinds


def is_count(kind: Type) -> bool:
    """Whether it is an integer that an `int` can hold."""
    return is_number(kind, "iu") and kind is not UINT64


def is_array_like(kind: Type, kinds: str = "biufc") -> bool:
    """Whether it is such an array, or a tuple or list of numbers that `np.asarray` makes one of."""
    if not is_sequence(kind):
        return is_array(kind, kinds)
    return bool(kind.fields) and all(is_number(item, kinds) for item in kind.fields)


def is_vector_like(kind: Type, kinds: str = "biufc") -> bool:
    """Whether it is array-like, with one axis."""
    return is_array_like(kind, kinds) and getattr(kind, "ndim", 1) == 1


def is_double(kind: Type) -> bool:
    """Whether it is a real scalar that a `float64` absorbs, and whose arithmetic is as wide."""
    return kind in (INT, INT64, FLOAT, FLOAT64)


def values(kinds: str = "biufc") -> Accepts:
    """Accepts a number or an array of one of these kinds."""
    return Accepts(lambda kind: is_number(kind, kinds) or is_array(kind, kinds))


def arrays(kinds: str = "biufc", ndim: int | None = None) -> Accepts:
    """Accepts what `is_array` does."""
    return Accepts(lambda kind: is_array(kind, kinds, ndim))


def or_none(test: Callable[[Type], object]) -> Callable[[Type], object]:
    """The test, which None passes too."""
    return lambda kind: kind == NONE or test(kind)


AnyArray: TypeAlias = Annotated[Any, arrays()]
RealArray: TypeAlias = Annotated[Any, arrays("biuf")]
Vector: TypeAlias = Annotated[Any, arrays(ndim=1)]
RealVector: TypeAlias = Annotated[Any, arrays("biuf", 1)]
VectorOrMatrix: TypeAlias = Annotated[Any, Accepts(lambda kind: is_array(kind) and kind.ndim <= 2)]
Matrix: TypeAlias = Annotated[Any, arrays(ndim=2)]
ArrayLike: TypeAlias = Annotated[Any, Accepts(is_array_like)]
Sample: TypeAlias = Annotated[
    Any, Accepts(lambda kind: is_array(kind, "iu") or (is_array(kind) and kind.item is FLOAT64))
]
"""An array whose statistics are of `float64` in every version of NumPy."""
Double: TypeAlias = Annotated[Any, Accepts(is_double)]
Int: TypeAlias = Annotated[Any, Accepts(lambda kind: kind in (INT, INT64))]
Count: TypeAlias = Annotated[Any, Accepts(is_count)]
Number: TypeAlias = Annotated[Any, Accepts(is_number)]
Real: TypeAlias = Annotated[Any, Accepts(lambda kind: is_number(kind, "biuf"))]
Integer: TypeAlias = Annotated[Any, Accepts(lambda kind: is_number(kind, "iu"))]
AnyAxis: TypeAlias = Annotated[Any, Accepts(or_none(lambda kind: is_number(kind, "i")))]
Absent: TypeAlias = Annotated[None, Accepts(lambda kind: kind == NONE)]
"""A parameter of NumPy's that only holds the place of those after it."""

# The body knows the values of these, so they can decide its types.
Flag: TypeAlias = Annotated[bool, Accepts(lambda kind: kind is BOOL, known=True)]
Axis: TypeAlias = Annotated[Any, Accepts(or_none(lambda kind: is_number(kind, "i")), known=True)]
Text: TypeAlias = Annotated[
    str, Accepts(lambda kind: type(kind) is Static and type(kind.value) is str)
]
