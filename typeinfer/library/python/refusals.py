"""Ways out of the things that numeric code often has and that do not compile. Asked last."""

import operator
from typing import Any

from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table, Unsupported
from typeinfer.types import Array

table = Table()

_WAYS_OUT: dict[Any, str] = {
    input: "do this outside the compiled function",
    operator.index: "divide with `//`, or convert it with `int()`",
    operator.is_: "compare values with `==`, or test for None",
}
_WAYS_OUT[operator.is_not] = _WAYS_OUT[operator.is_]


@table.fallback
def explain(request: Request) -> Operation | None:
    """Raise `Unsupported` with a way out, for a call that one is known for."""
    function, first = request.function, request.types[0] if request.types else None
    if way_out := next((text for known, text in _WAYS_OUT.items() if known is function), None):
        raise Unsupported("", way_out)
    if function is setattr:
        is_shape = isinstance(first, Array) and request.constant(1) == "shape"
        way_out = "write `a = a.reshape(...)`" if is_shape else "return the new value instead"
        raise Unsupported("assignment to an attribute is not supported", way_out)
    if hasattr(function, "__wrapped__"):
        message = f"{request.name} is wrapped by a decorator that is not supported"
        raise Unsupported(message, "remove the decorator, or call the function that it wraps")
    return None
