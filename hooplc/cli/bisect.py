"""`hooplc bisect`: progress goes to standard error, and the report to standard output."""

import argparse
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import hooplc
from hooplc.cli.status import BadInput, Status
from hooplc.cli.targets import add_target, load_target, seconds

if TYPE_CHECKING:
    from hooplc.debugging.bisecting.report import Report

_USAGE = """%(prog)s [options] FILE:FUNCTION [ARG ...]
       %(prog)s [--timeout SECONDS] [--quiet] -- COMMAND ..."""
_EPILOG = "A function must do what it does in CPython. A command must exit with status 0."
_STATUSES = {"nothing fails": Status.SUCCESS, "does not compile": Status.REFUSED}

Progress = Callable[[str], object] | None


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage, parser.epilog = _USAGE, _EPILOG
    parser.add_argument(
        "--timeout",
        type=seconds,
        metavar="SECONDS",
        help="when a trial counts as hung (default: scaled to the trials that pass)",
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="do not show each trial")
    add_target(parser)


def main(args: argparse.Namespace) -> int:
    progress = None if args.quiet else _show_progress
    words = args.words[args.words.index("--") + 1 :] if "--" in args.words else []
    is_command = words[:1] == [args.target]
    report = _command(args, words, progress) if is_command else _function(args, progress)
    print("\n" * (progress is not None and sys.stdout.isatty()), report, sep="")
    return _STATUSES.get(report.verdict, Status.FAILED)


def _show_progress(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _function(args: argparse.Namespace, progress: Progress) -> "Report":
    target = load_target(args)
    from hooplc.debugging.bisecting.functions import NoReference

    try:
        return hooplc.bisect(target.function, target.bound, timeout=args.timeout, progress=progress)
    except NoReference as error:
        raise BadInput(str(error)) from None


@contextmanager
def _interrupted_by(number: signal.Signals) -> Iterator[None]:
    """A trial has a session of its own, so one that hangs would outlive us unless we stop it."""
    usual = signal.getsignal(number)
    if usual is signal.SIG_DFL:  # and not ignored, as under nohup
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(number, usual)


def _command(args: argparse.Namespace, words: list[str], progress: Progress) -> "Report":
    from hooplc.debugging.bisecting.commands import NothingCompiled, bisect_command
    from hooplc.dispatch.options import Options

    if any(getattr(args, name, None) is not None for name in Options._fields):
        raise BadInput("the options of jit go with FILE:FUNCTION; a command has its own")
    try:
        with _interrupted_by(signal.SIGTERM), _interrupted_by(signal.SIGHUP):
            return bisect_command(words, timeout=args.timeout, progress=progress)
    except NothingCompiled as error:
        raise BadInput(str(error)) from None
    except OSError as error:
        raise BadInput(f"cannot run {words[0]}: {error.strerror}") from None
