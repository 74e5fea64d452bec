"""`numba.experimental`."""

from hooplc.numba.classes import jitclass

__all__ = ["jitclass"]
