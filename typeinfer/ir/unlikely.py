"""A branch that tells the back end which of its ways is cold."""

from cfg import Branch


class Unlikely(Branch):
    """Its condition is expected to be false. Loops that only `if_true` leads to are kept small."""

    __slots__ = ()
