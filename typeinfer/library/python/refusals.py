"""Ways out of the things that numeric code often has and that do not compile. Asked last."""

import functools
import operator

from cfg.ir import intrinsics
from cfg.ir.values import BINARY, IN_PLACE
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table, Unsupported
from typeinfer.types import List, Slice, Static, Tuple

table = Table()

_IN_A_LOOP = "use it directly in the header of a `for` loop"
_WAYS_OUT: dict[object, str] = {
    **dict.fromkeys([list, dict, set, frozenset, bytearray], "use a tuple or an array"),
    **dict.fromkeys([enumerate, zip, reversed], _IN_A_LOOP),
    **dict.fromkeys([map, filter, iter, next, functools.reduce], "write a `for` loop"),
    **dict.fromkeys([open, input], "do this outside the compiled function"),
    operator.index: "divide with `//`, or convert it with `int()`",
    sorted: "use `np.sort`",
    tuple: "a tuple's length must be known when compiling: name each item, as in `(a[0], a[1])`",
    operator.is_: "compare values with `==`, or test for None",
}
_WAYS_OUT[operator.is_not] = _WAYS_OUT[operator.is_]
_CHANGES = "add append clear extend insert pop remove reverse setdefault sort update"


@table.fallback
def explain(request: Request) -> Operation | None:
    """Raise `Unsupported` with a way out, for a call that one is known for."""
    function, first = request.function, request.types[0] if request.types else None
    if way_out := next((text for known, text in _WAYS_OUT.items() if known is function), None):
        raise Unsupported("", way_out)
    if function is intrinsics.spread:
        message = f"unpacking {first} with `*` is not supported: it needs a tuple"
        raise Unsupported(message, "name each item, as in `f(a[0], a[1])`")
    if getattr(function, "__module__", None) == "itertools":
        raise Unsupported("", "write `for` loops over `range`, one inside another if need be")
    if hasattr(function, "__wrapped__"):
        message = f"{request.name} is wrapped by a decorator that is not supported"
        raise Unsupported(message, "remove the decorator, or call the function that it wraps")
    is_change = function is intrinsics.set_item or function in IN_PLACE.values()
    is_change |= type(function) is intrinsics.Member and function.name in _CHANGES.split()
    is_global = isinstance(first, Static) and isinstance(first.value, (list, dict, set))
    if is_change and (is_global or isinstance(first, List)):
        name = type(first.value).__name__ if isinstance(first, Static) else "list"
        raise Unsupported(f"changing a {name} is not supported", "use an array")
    if function in BINARY.values() and any(isinstance(kind, List) for kind in request.types):
        raise Unsupported("", "lists are not supported: use a tuple, or `np.array([...])`")
    if (
        function is intrinsics.get_item
        and isinstance(first, Tuple)
        and type(request.types[1]) is Slice
    ):
        message = "a slice of a tuple needs bounds that are known when compiling"
        raise Unsupported(message, "use constant bounds, or an array")
    return None
