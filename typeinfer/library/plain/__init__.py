"""NumPy's functions, written in the Python that compiles. A module loads when a call needs it."""

from importlib import import_module

from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.plain.declaring import library

__all__ = ["table"]

CONTENTS = {
    "products": "dot .dot",
}
"""For each module, the `__name__` of everything that it implements."""

table = Table()


@table.fallback
def resolve_in_library(request: Request) -> Operation | None:
    """A call that no hand-written expansion has taken."""
    name = request.name
    for module, names in CONTENTS.items():
        if name in names and name in names.split():
            import_module(f"{__name__}.{module}")
    return library._find(request)
