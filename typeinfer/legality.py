"""How a rewrite states the conditions under which it is right, and those under which it pays.

`python dev.py legality` ignores each call of `require` and `legal` in turn, and expects a test
to fail.
"""

from cfg import Span
from hoopl._tuples import NamedTuple


class Declined(Exception):
    """A rewrite does not apply. The message is the condition that does not hold."""


class Remark(NamedTuple):
    """Why a rule left a loop alone."""

    rule: str
    span: Span
    """The source of the loop's head."""
    condition: str
    """The first of the rule's conditions that does not hold."""


def require(holds: object, condition: str) -> None:
    """Decline the rewrite unless a condition holds without which it could be wrong."""
    if not holds:
        raise Declined(condition)


def legal(holds: object) -> bool:
    """Mark a condition without which a rewrite could be wrong, inside a larger expression."""
    return bool(holds)


def prefer(holds: object, condition: str) -> None:
    """Decline a rewrite that would be right, unless a condition holds that makes it pay."""
    if not holds:
        raise Declined(condition)
