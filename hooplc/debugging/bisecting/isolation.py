"""Running something in a forked process, which may crash or hang without harm to this one.

A process that ignores SIGCHLD, or reaps in a handler, never learns how its children end. So the
work runs in a grandchild, and the child between them waits for it and reports.
"""

import faulthandler
import gc
import os
import random
import resource
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection, Pipe, wait
from socket import SHUT_RDWR, socket
from typing import Any, NamedTuple, NoReturn

from hoopl._handling import OUR_PACKAGES
from hooplc.dispatch.threads import on_large_stack

_CLOCK_FACTOR = 5
"""A limit is on processor time, so that a busy machine makes no trial fail. One that sleeps
uses none, and is given this many times as long by the clock."""


class _Limit(NamedTuple):
    seconds: float | None


class _Imported(NamedTuple):
    """What a child had to import. The parent does so too, to spare the next child."""

    modules: list[str]


class _Ended(NamedTuple):
    """The worker's exit status, or minus the signal that killed it."""

    status: int


class Parent:
    """What the child knows of the process that waits for it."""

    def __init__(self, connection: Connection) -> None:
        self.send = connection.send

    def allow(self, seconds: float | None) -> None:
        """Give the worker this much processor time from now on."""
        self.send(_Limit(seconds))
        signal.setitimer(signal.ITIMER_PROF, seconds or 0)


def in_child(work: Callable[[Parent], object]) -> tuple[list[Any], str]:
    """All that `work` sent, and how the child died if it did not finish."""
    receiving, sending = Pipe()
    if sys.stdout:
        sys.stdout.flush()  # or a child that prints would repeat what is waiting
    with warnings.catch_warnings():
        # Python warns whenever there are threads, as in any notebook. A child that is stuck on
        # one of their locks runs out of time like any other.
        warnings.simplefilter("ignore", DeprecationWarning)
        child = _fork()
    if child == 0:
        receiving.close()
        _supervise(work, sending)
    sending.close()
    messages: list[Any] = []
    imported: list[str] = []
    limit, deadline, status = None, None, None
    try:
        while status is None and receiving.poll(deadline and max(deadline - time.monotonic(), 0)):
            message = receiving.recv()
            if type(message) is _Limit:
                limit = message.seconds
                deadline = limit and time.monotonic() + _CLOCK_FACTOR * limit
            elif type(message) is _Imported:
                imported = message.modules
            elif type(message) is _Ended:
                status = message.status
            else:
                messages.append(message)
    except (EOFError, OSError):  # the worker died in mid-message, or took the child too
        status = -signal.SIGKILL
    finally:
        with socket(fileno=os.dup(receiving.fileno())) as end, suppress(OSError):
            end.shutdown(SHUT_RDWR)  # unlike closing, this is heard though other forks hold the end
        receiving.close()
        with suppress(ChildProcessError):
            os.waitpid(child, 0)
    for module in imported:
        on_large_stack(partial(import_module, module))
    if status is None or status == -signal.SIGPROF:
        return messages, f"did not finish in {limit:.3g} s"
    return messages, describe_status(status) if status else ""


def _fork() -> int:
    """`os.fork`, but the `random` module, which reseeds itself in a child, keeps its place."""
    state = random.getstate()
    if (child := os.fork()) == 0:
        random.setstate(state)
    return child


def describe_status(status: int) -> str:
    """How a process with this exit status ended, in words."""
    if status >= 0:
        return f"exited with status {status}"
    return f"crashed: {signal.strsignal(-status) or f'signal {-status}'}"


def _supervise(work: Callable[[Parent], object], sending: Connection) -> NoReturn:
    """Run the worker until it ends or the parent hangs up, and report its status.

    It never returns: the caller's `finally` clauses and exit handlers are the parent's.
    """
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it too, and hangs up
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        warnings.simplefilter("ignore")
        ended, alive = os.pipe()
        if (worker := _fork()) == 0:
            _run_worker(work, Parent(sending))
        os.close(alive)
        if ended not in wait([ended, sending]):
            os.kill(worker, signal.SIGKILL)
        sending.send(_Ended(os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])))
    finally:
        os._exit(0)


def _run_worker(work: Callable[[Parent], object], parent: Parent) -> NoReturn:
    status = 1
    try:
        faulthandler.disable()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        gc.freeze()  # a collection would make the child copy all of the parent's pages
        known = set(sys.modules)
        work(parent)
        new = [name for name in sys.modules if name not in known]
        parent.send(_Imported([name for name in new if name.partition(".")[0] in OUR_PACKAGES]))
        status = 0
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(status)
