"""Random numbers, drawn from the very state that Python's own calls use.

A *source* is a `Generator`, a `RandomState` or a `random.Random`. The functions of `np.random` and
of `random` are methods of one. Its state stays in the object, and each draw reads and writes it
there, so nothing has to be put back when Python code runs or an exception leaves.

`calls` picks an implementation, or else has `results` type a call of the real method. The rest of
this package loads only when a function draws.
"""

from importlib import import_module

from cfg.ir.intrinsics import Member
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.types.model import BoundMethod

__all__ = ["table"]

_HOMES = "random", "numpy.random", __name__

table = Table()


@table.fallback
def resolve_randomness(request: Request) -> Operation | None:
    """A call of anything that belongs to a module of random numbers."""
    function, first = request.function, next(iter(request.types), None)
    if type(function) is Member:
        subject = getattr(first, "python_class", None)
    else:
        subject = getattr(function, "__self__", function)
    home = getattr(subject, "__module__", None) or type(subject).__module__
    is_ours = type(home) is str and any(f"{home}.".startswith(f"{each}.") for each in _HOMES)
    if not is_ours and type(first) is not BoundMethod:
        return None
    operation: Operation | None = import_module(f"{__name__}.calls").resolve(request)
    return operation
