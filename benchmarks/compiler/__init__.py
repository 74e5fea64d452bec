"""The compiler beside CPython and Numba: `python -m benchmarks.compiler --help`."""
