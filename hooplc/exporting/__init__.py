"""Native code for other callers: NumPy's arrays, and C."""

from hooplc.exporting.c_functions import c_function
from hooplc.exporting.vectorizing import vectorize

__all__ = ["c_function", "vectorize"]
