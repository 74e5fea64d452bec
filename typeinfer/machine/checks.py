"""The run-time checks that an operation makes, which a pass may prove needless."""

from collections.abc import Callable

from hoopl._tuples import NamedTuple
from typeinfer.types import INT


class Check(NamedTuple):
    """A test that an operation makes when it runs."""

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
NEGATIVE_SHIFT = Check("negative shift", ValueError)
ANY_ERROR = Check("Python call", Exception)
"""That of an operation that may call the interpreter, where other code can run."""

POLL = Check("poll", None)
"""Without it, an operation counts its work but leaves the poll to a later one."""
NEGATIVE_OPERAND = Check("negative operand", None, lambda a, b: bool(a >= 0 and b >= 0))
"""Without it, floor division and modulo are the machine's own."""
FAR_OPERAND = Check("far operand", None, lambda a, b: bool(-int(b) <= a < 2 * int(b)))
"""Without it, modulo needs no division."""
INEXACT_OPERAND = Check("inexact operand", None, lambda *ints: all(abs(n) <= 2**53 for n in ints))
"""Without it, true division is a division of floats."""
SATURATION = Check("saturation", None, lambda counter, step: INT.min <= counter + step <= INT.max)
"""Without it, a range loop's next counter is a plain sum."""


class Index(NamedTuple):
    """An integer operand that indexes an axis of the first operand, with its two checks."""

    position: int
    axis: int
    bounds: Check
    negative: Check
