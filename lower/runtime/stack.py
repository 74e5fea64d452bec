"""How deep the current thread's native stack may grow."""

import ctypes
import sys
import threading

_MARGIN = 256 * 1024
"""Room to call NumPy from the deepest frame, and to build the `RecursionError`."""
_MOST = 64 * 1024 * 1024
"""A stack with no limit would take all memory before it ran low."""
_known = threading.local()


def stack_limit() -> int:
    try:
        limit: int = _known.limit
    except AttributeError:
        top, size = _stack_of_this_thread()
        size = min(size, _MOST)
        limit = _known.limit = top - size + min(_MARGIN, size // 2)
    return limit


def stack_size() -> int:
    if not hasattr(_known, "size"):  # the main thread's takes a millisecond to find
        _known.size = _stack_of_this_thread()[1]
    return int(_known.size)


def _stack_of_this_thread() -> tuple[int, int]:
    libc = ctypes.CDLL(None)
    thread = ctypes.c_void_p(threading.get_ident())
    if sys.platform == "darwin":
        libc.pthread_get_stackaddr_np.restype = ctypes.c_size_t
        libc.pthread_get_stacksize_np.restype = ctypes.c_size_t
        return libc.pthread_get_stackaddr_np(thread), libc.pthread_get_stacksize_np(thread)
    attributes = (ctypes.c_uint64 * 32)()
    low, size = ctypes.c_size_t(), ctypes.c_size_t()
    if code := libc.pthread_getattr_np(thread, attributes):
        raise OSError(code, "cannot find this thread's stack, which recursive code needs")
    libc.pthread_attr_getstack(attributes, ctypes.byref(low), ctypes.byref(size))
    libc.pthread_attr_destroy(attributes)
    return low.value + size.value, size.value
