"""Analyses of Python functions. Run one with `python examples/engine/python/intervals.py`."""
