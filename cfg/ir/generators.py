"""How a bound graph has a generator's steps: as calls, which no pass need know from any other.

The graph starts with `$generator = start()`, which is where the call of the function ends. The
other steps take that variable, so that inference sees a `yield` as a store into a container.
"""

from enum import Enum, auto
from typing import Any

from hoopl._tuples import NamedTuple


class Pause(Enum):
    """Why a generator gives up control."""

    START = auto()
    YIELD = auto()
    DELEGATE = auto()
    RETURN = auto()


class Suspension(NamedTuple):
    """What a step gives to have the interpreter put its graph aside."""

    reason: Pause
    operand: Any = None


def start() -> Suspension:
    """The first step."""
    return Suspension(Pause.START)


def yield_item(_generator: object, item: Any) -> Suspension:
    """`yield item`."""
    return Suspension(Pause.YIELD, item)


def yield_from(_generator: object, items: Any) -> Suspension:
    """`yield from items`."""
    return Suspension(Pause.DELEGATE, iter(items))


def finish(_generator: object, value: Any) -> Suspension:
    """`return value`, once every `finally` has run."""
    return Suspension(Pause.RETURN, value)
