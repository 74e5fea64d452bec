"""Compiling safely from any thread."""

import gc
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from lower.runtime.locking import LOCK
from lower.runtime.stack import stack_size

T = TypeVar("T")

_ENOUGH_STACK = 4 * 1024 * 1024
_MANY_MODULES = 30
"""As many as only loading the compiler imports. What those make lives as long as the process."""
_resizing = threading.Lock()


@contextmanager
def collector_paused() -> Iterator[None]:
    """Python's cycle collector would walk the compiler's modules and graphs, and find nothing."""
    was_enabled, modules = gc.isenabled(), len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if len(sys.modules) - modules > _MANY_MODULES and not gc.get_freeze_count():
                gc.freeze()  # there and back makes every object old, with no walk over them
                gc.unfreeze()
            gc.enable()


def _has_enough_stack() -> bool:
    """Even the main thread may not: a forked child's is whichever thread forked."""
    try:
        return stack_size() >= _ENOUGH_STACK
    except OSError:
        return False


def exclusively(work: Callable[[], T]) -> T:
    """Do it while no other thread compiles, and on a stack that LLVM cannot overflow."""

    def locked() -> T:
        with LOCK, collector_paused():
            return work()

    if _has_enough_stack():
        return locked()
    outcome: dict[str, Any] = {}

    def run() -> None:
        try:
            outcome["result"] = locked()
        except BaseException as error:
            outcome["error"] = error

    helper = threading.Thread(target=run, name="hooplc compiler")
    with _resizing:
        usual = threading.stack_size(4 * _ENOUGH_STACK)
        try:
            helper.start()
        finally:
            threading.stack_size(usual)
    helper.join()
    if "error" in outcome:
        raise outcome.pop("error")
    result: T = outcome["result"]
    return result
