"""Operations on NumPy's scalars and arrays. Importing this imports NumPy."""

from typeinfer.operations.numpy import attributes, indexing, scalars
from typeinfer.operations.table import Table

table = Table(scalars.table, attributes.table, indexing.table)

__all__ = ["table"]
