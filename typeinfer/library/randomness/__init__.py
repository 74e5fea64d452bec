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
from typeinfer.types.structures import BoundMethod, Static

__all__ = ["table"]

_HOMES = "random.", "numpy.random.", f"{__name__}."

table = Table()


@table.fallback
def resolve_randomness(request: Request) -> Operation | None:
    """A call of anything that belongs to a module of random numbers."""
    function, first = request.function, next(iter(request.types), None)
    if type(function) is not Member:
        subject = getattr(function, "__self__", function)
    else:
        subject = first.value if type(first) is Static else getattr(first, "python_class", None)
    is_bound = type(first) is BoundMethod and _belongs(
        getattr(first.items[0], "python_class", None)
    )
    if not (_belongs(subject) or is_bound):
        return None
    operation: Operation | None = import_module(f"{__name__}.calls").resolve(request)
    return operation


def _belongs(subject: object) -> bool:
    """Whether a function, a class or an object's class comes from one of the modules."""
    parts = [subject] if callable(subject) else type(subject).__mro__
    homes = (f"{getattr(part, '__module__', '')}." for part in parts)
    return any(home.startswith(_HOMES) for home in homes)
