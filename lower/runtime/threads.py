"""The process's pool of threads: how many there are, and starting and ending them.

They are the C library's threads, which run `lower/threads/pool.py` and no Python. None starts
until a loop needs it. Code from the cache uses this module, so it imports no compiler.
"""

import ctypes
import operator
import os
from ctypes import c_int64, c_size_t, c_void_p
from typing import Any

from lower.runtime.processors import usable_processors

MOST_THREADS = 256
VARIABLE = "HOOPLC_NUM_THREADS"
STACK_SIZE = 16 * 2**20
_CACHE_LINE = 128
"""With its neighbour, which processors fetch along with it."""


class Seat(ctypes.Structure):
    """The place of one thread in the pool. The first is for the thread that has the loop."""

    _fields_ = (
        ("state", c_int64),
        ("team", c_void_p),
        ("next", c_int64),  # with `end`, the chunks of its share that nobody has taken
        ("end", c_int64),
        ("alarm", c_void_p),  # a lock that is released to wake it
        ("done", c_void_p),  # and one that it releases for whoever waits for it
        ("number", c_int64),
        ("thread", c_void_p),
        ("padding", ctypes.c_char * (_CACHE_LINE - 64)),
    )


class Pool(ctypes.Structure):
    """What native code knows of the threads."""

    _fields_ = (
        ("seats", Seat * MOST_THREADS),
        ("lock", c_void_p),  # held by whoever uses the seats
        ("limit", c_int64),  # how many threads a loop may use, or 0 until that is worked out
        ("size", c_int64),  # how many it does use, or 0 until they have been started
        ("started", c_int64),  # not counting the first seat
        ("is_closing", c_int64),
    )


def _python(name: str, result: Any, *parameters: Any) -> Any:
    """One of CPython's functions, to be called without the GIL."""
    return ctypes.CFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


_new_lock = _python("PyThread_allocate_lock", c_void_p)
_acquire = _python("PyThread_acquire_lock", ctypes.c_int, c_void_p, ctypes.c_int)
_release = _python("PyThread_release_lock", None, c_void_p)
_calloc = ctypes.PYFUNCTYPE(c_size_t, c_size_t, c_size_t)(("PyMem_RawCalloc", ctypes.pythonapi))
_libc = ctypes.CDLL(None)

# It is never freed, since its threads outlive the interpreter.
POOL = Pool.from_address((_calloc(1, ctypes.sizeof(Pool) + _CACHE_LINE) | _CACHE_LINE - 1) + 1)
POOL.lock = _new_lock()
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
    POOL.limit = POOL.size = 0


def get_num_threads() -> int:
    """How many threads a threaded loop may use, counting the one that calls it."""
    count = _chosen or _from_environment() or min(usable_processors(), MOST_THREADS)
    if count != POOL.limit:
        POOL.limit, POOL.size = count, 0
    return count


def _from_environment() -> int | None:
    if not (text := os.environ.get(VARIABLE, "").strip()):
        return None
    if not (text.isdecimal() and 1 <= int(text) <= MOST_THREADS):
        raise ValueError(f"{VARIABLE} must be a number from 1 to {MOST_THREADS}, not {text!r}")
    return int(text)


def start_threads(serve: int) -> None:
    """Fill the seats that loops may use, as far as the system allows. The pool's lock is held."""
    count = get_num_threads()
    while POOL.started < count - 1 and _start(serve, POOL.started + 1):
        pass
    POOL.size = min(count, POOL.started + 1) if count == POOL.limit else 0


def _start(serve: int, number: int) -> bool:
    seat = POOL.seats[number]
    seat.state, seat.number = 0, number
    for name in ("alarm", "done"):
        if not (lock := getattr(seat, name) or _new_lock()):
            return False
        _acquire(lock, False)
        setattr(seat, name, lock)
    attributes = (ctypes.c_uint64 * 32)()
    _libc.pthread_attr_init(attributes)
    _libc.pthread_attr_setstacksize(attributes, c_size_t(STACK_SIZE))
    thread, seat.thread = ctypes.byref(seat, Seat.thread.offset), None
    try:
        failed = _libc.pthread_create(thread, attributes, c_void_p(serve), ctypes.byref(seat))
        if failed:
            seat.thread = None
    finally:  # whatever a signal handler raises, no thread is left without a seat
        if seat.thread:
            POOL.started = number
            _acquire(seat.done, True)  # it needs the GIL once, to become known to CPython
    _libc.pthread_attr_destroy(attributes)
    return not failed


def _end_threads() -> None:
    """Before a fork, which is safe only in a process with one thread. A later loop starts more."""
    if not POOL.started or not _acquire(POOL.lock, False):
        return
    try:
        POOL.is_closing, POOL.size = True, 0
        while POOL.started:
            seat = POOL.seats[POOL.started]
            _acquire(seat.alarm, False)  # in case it has been released already
            _release(seat.alarm)
            POOL.started -= 1
            _libc.pthread_join(c_void_p(seat.thread), None)
    finally:
        POOL.is_closing = False
        _release(POOL.lock)


def _forget_threads() -> None:
    """In a child. Another thread of its parent may have been using the pool."""
    ctypes.memset(ctypes.addressof(POOL), 0, ctypes.sizeof(POOL))
    POOL.lock = _new_lock()


os.register_at_fork(before=_end_threads, after_in_child=_forget_threads)
