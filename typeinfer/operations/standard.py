"""The table of every built-in operation."""

import sys
from functools import cache

from typeinfer.operations.python import (
    builtins,
    calls,
    comparisons,
    floats,
    integers,
    maths,
    ranges,
    tuples,
)
from typeinfer.operations.table import Table


def standard_table() -> Table:
    """NumPy's half is loaded only once the user has loaded NumPy."""
    return _table("numpy" in sys.modules)


@cache
def _table(with_numpy: bool) -> Table:
    python = (integers, floats, comparisons, builtins, maths, ranges, tuples, calls)
    tables = [module.table for module in python]
    if with_numpy:
        from typeinfer.operations import delegation, numpy

        tables += [numpy.table, delegation.table]
    return Table(*tables)
