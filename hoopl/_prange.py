"""`prange`, which is here so that the front end and a program can share it and load nothing."""

from typing import SupportsIndex


def prange(*bounds: SupportsIndex) -> range:
    """`range`, for a loop that compiled code should run on several threads if that is safe."""
    return range(*bounds)
