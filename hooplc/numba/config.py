"""The settings that Numba reads from the environment."""

import os as _os

from lower.runtime import threads as _threads


def _number(name: str) -> int:
    text = _os.environ.get(f"NUMBA_{name}", "").strip() or "0"
    if not text.isdecimal():
        raise ValueError(f"NUMBA_{name} must be a whole number, not {text!r}")
    return int(text)


DISABLE_JIT = _number("DISABLE_JIT")
"""If true when a function is decorated, it stays plain Python."""

if _number("NUM_THREADS"):
    _threads.set_num_threads(_number("NUM_THREADS"))
NUMBA_NUM_THREADS = NUMBA_DEFAULT_NUM_THREADS = _threads.get_num_threads()

# Projects read and assign these, and nothing here depends on them.
BOUNDSCHECK = 1
CACHE_DIR = ""
CPU_FEATURES = CPU_NAME = None
DEBUG = 0
DISABLE_CUDA = 1
ENABLE_CUDASIM = 0
THREADING_LAYER = "default"
THREADING_LAYER_PRIORITY = ["tbb", "omp", "workqueue"]
