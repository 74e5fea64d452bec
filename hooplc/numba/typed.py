"""`numba.typed`."""

from hooplc.numba.language.vocabulary import Dict, List

__all__ = ["Dict", "List"]
