"""How the command ends."""

from enum import IntEnum


class Status(IntEnum):
    """The exit statuses."""

    SUCCESS = 0
    FAILED = 1
    BAD_INPUT = 2
    REFUSED = 3
    INTERRUPTED = 130


class BadInput(Exception):
    """Something on the command line is wrong. The message is all that the user sees."""
