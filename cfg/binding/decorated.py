"""The Python function behind a compiler's decorator."""

from types import FunctionType


def undecorated(callee: object) -> FunctionType | None:
    """The callee itself, or the `py_func` of what `jit` or the like made of a function.

    `functools.wraps` copies `py_func` to any wrapper of that, which may do something else.
    """
    if type(callee) is FunctionType:
        return callee
    attributes = getattr(callee, "__dict__", {})
    function = attributes.get("py_func")
    is_own = attributes.get("__wrapped__", function) is function
    return function if is_own and type(function) is FunctionType else None
