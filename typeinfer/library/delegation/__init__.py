"""Calling NumPy itself for whatever has no native operation. Importing this imports NumPy.

`purity` says which calls may be tried when compiling, `samples` makes small operands to try them
on, and `prediction` reads the result's type from the trials. Native code checks each result
against the prediction, so a wrong one is an error, and is never misread.
"""

from typeinfer.library.delegation.resolver import table

__all__ = ["table"]
