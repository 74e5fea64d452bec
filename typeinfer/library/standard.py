"""The table of every built-in operation."""

import sys
from functools import cache

from typeinfer.ir.table import Table
from typeinfer.library import randomness, unions
from typeinfer.library.python import (
    calls,
    comparisons,
    complexes,
    control,
    introspection,
    maths,
    named_tuples,
    number_theory,
    objects,
    operators,
    patterns,
    powers,  # noqa: F401  # it only gives expansions
    reductions,
    references,
    refusals,
    strings,
    tuples,
)


def standard_table() -> Table:
    """NumPy's half is loaded only once the user has loaded NumPy."""
    return _table("numpy" in sys.modules)


@cache
def _table(with_numpy: bool) -> Table:
    numbers = operators, complexes, comparisons
    functions = maths, number_theory
    sequences = tuples, named_tuples, reductions, strings
    others = control, patterns, introspection, calls, objects
    tables = [module.table for module in (*numbers, *functions, *sequences, *others)]
    tables.append(references.typed)
    if with_numpy:
        from typeinfer.library import delegation, numpy, plain

        tables = [plain.table, *tables, numpy.table, delegation.table]
    guards = unions.table, references.of_users
    return Table(*guards, randomness.table, *tables, references.untyped, refusals.table)
