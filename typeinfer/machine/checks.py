"""The run-time checks that an operation makes, which a pass may prove needless."""

from collections.abc import Callable
from typing import NamedTuple


class Check(NamedTuple):
    name: str
    raises: type[Exception] | None
    """None for a test that only picks a slower path, such as that for a negative index."""
    passes: Callable[..., bool] | None = None
    """Given the operands, for the interpreter. Without it, `raises` tells that it failed."""


OVERFLOW = Check("overflow", OverflowError)
ZERO_DIVISION = Check("zero division", ZeroDivisionError)
DOMAIN = Check("domain", ValueError)
SHAPE = Check("shape", ValueError)
MEMORY = Check("memory", MemoryError)
READ_ONLY = Check("read-only", ValueError, lambda array, *_: bool(array.flags.writeable))
