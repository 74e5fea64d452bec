"""The variables that `nonlocal` assigns. Each is Python's own cell: a container of one item."""

from types import CellType

from cfg.ir import intrinsics
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.objects.items import as_item, changes, contents_of, gives, gives_item, joined
from typeinfer.types.facts import fact_of_container

table = Table()


@table.resolves(intrinsics.new_cell)
def resolve_cell(request: Request) -> Operation | None:
    """A new cell, which is empty or holds an argument."""
    return gives(request, fact_of_container(CellType, joined(map(as_item, request.facts))))


@table.resolves(intrinsics.read_cell)
def resolve_read(request: Request) -> Operation | None:
    """The value of the variable."""
    return gives_item(request, contents_of(request.facts[0])[0], shortcut="read_cell")


@table.resolves(intrinsics.write_cell)
def resolve_write(request: Request) -> Operation | None:
    """An assignment to the variable."""
    return changes(request, as_item(request.facts[1]), shortcut="write_cell")
