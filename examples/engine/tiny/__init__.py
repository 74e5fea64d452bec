"""A small IR with passes of its own. Run one with `python -m examples.engine.tiny.constants`."""
