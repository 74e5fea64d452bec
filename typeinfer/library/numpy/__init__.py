"""Operations on NumPy's scalars and arrays. Importing this imports NumPy."""

from typeinfer.ir.table import Table
from typeinfer.library.numpy import (
    assignment,
    attributes,
    choosing,
    creation,
    dtypes,
    indexing,
    iterating,
    reductions,
    reshaping,
    scalars,
    views,
)
from typeinfer.library.numpy.ufuncs import on_arrays, on_scalars

table = Table(
    scalars.table,
    dtypes.table,
    attributes.table,
    indexing.table,
    views.table,
    reshaping.table,
    iterating.table,
    assignment.table,
    choosing.table,
    creation.table,
    on_scalars.table,
    on_arrays.table,
    reductions.table,
)

__all__ = ["table"]
