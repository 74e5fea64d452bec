"""Operations on NumPy's scalars and arrays. Importing this imports NumPy."""

from typeinfer.operations.numpy import (
    assignment,
    attributes,
    creation,
    dtypes,
    indexing,
    reductions,
    scalars,
    views,
)
from typeinfer.operations.numpy.ufuncs import on_arrays, on_scalars
from typeinfer.operations.table import Table

table = Table(
    scalars.table,
    dtypes.table,
    attributes.table,
    indexing.table,
    views.table,
    assignment.table,
    creation.table,
    on_scalars.table,
    on_arrays.table,
    reductions.table,
)

__all__ = ["table"]
