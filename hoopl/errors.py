"""What the engine raises. An exception from a client's own code passes through, with notes."""


class HooplError(Exception):
    """The base of the engine's errors."""


class ShapeError(HooplError):
    """An open end met a closed one, or a replacement has another shape than its node."""


class LabelError(HooplError):
    """A label is defined twice, or is used and never defined."""


class FactError(HooplError):
    """A transfer function or a caller gave something other than the facts that were due."""


class NoFixpoint(HooplError):
    """The facts of a block, or the rewriting of a node, did not settle."""
