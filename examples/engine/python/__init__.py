"""Analyses of Python functions. Run one with `python -m examples.engine.python.intervals`."""
