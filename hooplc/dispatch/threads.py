"""Compiling safely: from any thread, whatever the size of its stack."""

import gc
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

from hooplc.dispatch.imports import importing
from lower.runtime.locking import LOCK
from lower.runtime.stack import stack_size

T = TypeVar("T")

_ENOUGH_STACK = 4 * 1024 * 1024
_MANY_MODULES = 30
"""As many as only loading the compiler imports. What those make lives as long as the process."""
_resizing = threading.Lock()


def exclusively(work: Callable[[], T]) -> T:
    """Do it while no other thread compiles, and on a stack that LLVM cannot overflow."""

    def locked() -> T:
        with LOCK, collector_paused():
            return importing(work)

    return on_large_stack(locked)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Turn off the cycle collector, which would walk the compiler's graphs and find nothing."""
    was_enabled, modules = gc.isenabled(), len(sys.modules)
    try:
        gc.disable()
        yield
    finally:
        if was_enabled:
            if len(sys.modules) - modules > _MANY_MODULES and not gc.get_freeze_count():
                gc.freeze()  # there and back makes every object old, with no walk over them
                gc.unfreeze()
            gc.enable()


def on_large_stack(work: Callable[[], T]) -> T:
    """Do it here if this thread's stack is large, and else on another thread while this waits.

    Even the main thread's may be small: a forked child's is that of whichever thread forked.
    """
    if stack_size() >= _ENOUGH_STACK:
        return work()
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    helper = threading.Thread(target=copy_context().run, args=(run,), name="hooplc compiler")
    with _resizing:
        usual = threading.stack_size(4 * _ENOUGH_STACK)
        try:
            helper.start()
        finally:
            threading.stack_size(usual)
    helper.join()
    if errors:
        raise errors.pop()
    return results[0]
