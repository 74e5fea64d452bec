"""A small IR with passes of its own. Run one with `python examples/engine/tiny/constants.py`."""
