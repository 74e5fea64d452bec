"""Compiling safely: from any thread, on any stack, and again after an interruption."""

import gc
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from importlib.machinery import ExtensionFileLoader
from types import FunctionType, ModuleType
from typing import TypeVar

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


def importing(work: Callable[[], T]) -> T:
    """Do work that imports modules, so that it can be done again if Ctrl-C stops it.

    Python forgets a module whose import fails, but keeps its submodules, which a second import
    does not bind again, and the modules that hold on to it. This forgets those too.
    """
    known = set(sys.modules)
    try:
        return work()
    except BaseException as error:
        failed, traceback = set(), error.__traceback__
        while traceback:
            if traceback.tb_frame.f_code.co_name == "<module>":
                failed.add(traceback.tb_frame.f_globals.get("__name__", ""))
            traceback = traceback.tb_next
        _forget_dependents(failed - sys.modules.keys(), known)
        raise


def _forget_dependents(forgotten: set[str], known: set[str]) -> None:
    while forgotten:
        new = [(name, module) for name, module in sys.modules.copy().items() if name not in known]
        forgotten = {name for name, module in new if forgotten & _held_by(name, module)}
        for name in forgotten:
            del sys.modules[name]


def _held_by(name: str, module: object) -> set[str]:
    """The names of a module's package, and of the modules that its globals came from."""
    if type(getattr(module, "__loader__", None)) is ExtensionFileLoader:
        return set()  # an extension cannot be loaded twice
    values = list(getattr(module, "__dict__", {}).values())
    return {
        name.rpartition(".")[0],
        *(each.__name__ for each in values if type(each) is ModuleType),
        *(each.__module__ for each in values if issubclass(type(each), type | FunctionType)),
    }
