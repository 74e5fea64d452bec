"""Types, typed operations, and the passes that specialise and optimise a function's graph."""

from typeinfer.types import Array, Scalar, Tuple, Type, type_of

__all__ = ["Array", "Scalar", "Tuple", "Type", "type_of"]
