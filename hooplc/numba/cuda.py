"""`numba.cuda`, in which no device is ever available."""

from hooplc.numba.refusals import CUDA, refusing

__getattr__ = refusing("cuda", CUDA.way_out)


def is_available() -> bool:
    """False."""
    return False
