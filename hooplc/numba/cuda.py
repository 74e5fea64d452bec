"""`numba.cuda`, in which no device is ever available."""

from hooplc.numba.decorators import CUDA
from hooplc.numba.language.vocabulary import refusing

__getattr__ = refusing("cuda", CUDA.way_out)


def is_available() -> bool:
    """False."""
    return False
