"""How many threads a loop may use."""

import operator
import os

MOST_THREADS = 256

_chosen: int | None = None


def set_num_threads(count: int | None) -> None:
    """Let each threaded loop of this process use so many threads. None restores the default."""
    global _chosen
    if count is not None:
        if isinstance(count, bool) or not hasattr(count, "__index__"):
            raise TypeError(f"the number of threads must be a whole number or None, not {count!r}")
        if not 1 <= (count := operator.index(count)) <= MOST_THREADS:
            raise ValueError(f"the number of threads must be from 1 to {MOST_THREADS}, not {count}")
    _chosen = count


def get_num_threads() -> int:
    """How many threads a threaded loop may use, counting the one that calls it."""
    return _chosen or min(os.cpu_count() or 1, MOST_THREADS)
