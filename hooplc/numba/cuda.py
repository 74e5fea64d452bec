"""`numba.cuda`, in which no device is ever available."""

from typing import Any, NoReturn

from hooplc.numba.decorators import CUDA
from hooplc.numba.language.vocabulary import refusing

__getattr__ = refusing("cuda", CUDA.way_out)


def is_available() -> bool:
    """False."""
    return False


def jit(*_arguments: Any, **_options: Any) -> NoReturn:
    """Refuse a kernel."""
    CUDA.fail()
