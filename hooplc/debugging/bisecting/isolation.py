"""Running something in a forked process, which may crash or hang without harm to this one."""

import faulthandler
import gc
import os
import resource
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from typing import Any, NamedTuple

_COMPILER = ("hoopl", "cfg", "typeinfer", "lower", "hooplc")
_PATIENCE = 5
"""A limit is on processor time, so that a busy machine makes no trial fail. One that sleeps
uses none, and is given this many times as long by the clock."""


class _Limit(NamedTuple):
    seconds: float | None


class _Imported(NamedTuple):
    """What a child had to import. The parent does so too, to spare the next child."""

    modules: list[str]


class Parent:
    """What the child knows of the process that waits for it."""

    def __init__(self, connection: Connection) -> None:
        self.send = connection.send

    def allow(self, seconds: float | None) -> None:
        """From now on the child has this long."""
        self.send(_Limit(seconds))
        signal.setitimer(signal.ITIMER_PROF, seconds or 0)


def in_child(work: Callable[[Parent], object]) -> tuple[list[Any], str]:
    """All that `work` sent, and how the child died if it did not finish."""
    receiving, sending = Pipe(duplex=False)
    if sys.stdout:
        sys.stdout.flush()  # or a child that prints would repeat what is waiting
    with warnings.catch_warnings():
        # Python warns whenever there are threads, as in any notebook. A child that is stuck on
        # one of their locks runs out of time like any other.
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child == 0:
        _live(work, Parent(sending))
    sending.close()
    messages: list[Any] = []
    imported: list[str] = []
    limit, deadline, has_ended = None, None, False
    try:
        while receiving.poll(deadline and max(deadline - time.monotonic(), 0)):
            message = receiving.recv()
            if type(message) is _Limit:
                limit = message.seconds
                deadline = limit and time.monotonic() + _PATIENCE * limit
            elif type(message) is _Imported:
                imported = message.modules
            else:
                messages.append(message)
    except (EOFError, OSError):
        has_ended = True
    finally:
        if not has_ended:
            os.kill(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        receiving.close()
    for module in imported:
        import_module(module)
    if not has_ended or status == -signal.SIGPROF:
        return messages, f"did not finish in {limit:.3g} s"
    return messages, describe_status(status) if status else ""


def describe_status(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"crashed: {signal.strsignal(-status) or f'signal {-status}'}"


def _live(work: Callable[[Parent], object], parent: Parent) -> None:
    """It never returns: the caller's `finally` clauses and exit handlers are the parent's."""
    status = 1
    try:
        faulthandler.disable()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it too, and kills us
        warnings.simplefilter("ignore")
        gc.freeze()  # a collection would make the child copy all of the parent's pages
        known = set(sys.modules)
        work(parent)
        new = [name for name in sys.modules if name not in known]
        parent.send(_Imported([name for name in new if name.partition(".")[0] in _COMPILER]))
        status = 0
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(status)
