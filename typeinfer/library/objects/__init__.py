"""Operations on real Python objects. The standard table loads these when it first meets one.

Each is a call of the interpreter whose result is checked, so its meaning is CPython's own. The
resolvers only predict the result's type, say what is stored, and name a shortcut for native code.
"""

from typeinfer.ir.table import Table
from typeinfer.library.objects import (
    cells,
    combinatorics,
    encoding,
    generators,
    iteration,
    mappings,
    sequences,
    sorting,
    text,
)

table = Table(
    generators.table,
    iteration.table,
    combinatorics.table,
    text.table,
    sorting.table,
    sequences.table,
    mappings.table,
    cells.table,
    encoding.table,
)
