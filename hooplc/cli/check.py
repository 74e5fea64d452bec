"""`hooplc check`: run analyses over source files, which are read but never imported."""

import argparse
import os
import pkgutil
import runpy
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stdout, suppress
from importlib.util import decode_source
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple, TypeAlias

from cfg import SourceGraph, Span, graphs_in
from cfg.analyses.dead_stores import dead_stores
from cfg.analyses.taint import Taint
from cfg.analyses.unbound import possibly_unbound
from hoopl._frames import drop_our_frames
from hooplc.cli.status import BadInput, Status

Analysis: TypeAlias = Callable[[SourceGraph], Iterable[tuple[Any, str]] | None]

_SHIPPED = {"unbound": possibly_unbound, "dead-stores": dead_stores, "taint": Taint}
SECONDS_BEFORE_PROGRESS = 2.0


class Finding(NamedTuple):
    """One line of output. Lines and columns count from 1, and columns count characters."""

    line: int
    column: int
    message: str
    analysis: str


class _AnalysisFailed(Exception):
    """An analysis has raised the exception that is this one's cause."""


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `check`."""
    parser.add_argument("paths", metavar="PATH", nargs="+", help="a file, or a folder of .py files")
    parser.add_argument(
        "--analysis",
        dest="analyses",
        action="append",
        metavar="NAME",
        help=f"one of {', '.join(_SHIPPED)}, or your own as MODULE:NAME or FILE:NAME; "
        "may be repeated (default: the first three)",
    )


def main(args: argparse.Namespace) -> int:
    """Print each finding as `file:line:column: message [analysis]`."""
    analyses = {name: _load(name) for name in args.analyses or _SHIPPED}
    faults: list[OSError] = []
    files = list(_files_in(args.paths, faults.append))
    for fault in faults:
        print(f"{fault.filename}: cannot read: {fault.strerror}", file=sys.stderr)
    if not files and not faults:
        raise BadInput(f"no Python file in {', '.join(args.paths)}")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status, progress = Status.BAD_INPUT if faults else Status.SUCCESS, _Progress(len(files))
    for done, file in enumerate(files):
        progress.show(done)
        try:
            findings = _check(file, analyses)
        except (OSError, SyntaxError, UnicodeError, LookupError, _AnalysisFailed) as error:
            progress.clear()
            print(_describe(file, error), file=sys.stderr)
            is_ours = not isinstance(error, _AnalysisFailed)
            status = max(status, Status.BAD_INPUT if is_ours else Status.REFUSED)
            continue
        for line, column, message, analysis in findings:
            progress.clear()
            print(f"{file}:{line}:{column}: {message} [{analysis}]", flush=True)
            status = max(status, Status.FAILED)
    progress.clear()
    return status


def _load(reference: str) -> Analysis:
    """A class stands for its instance, which lasts for the whole run."""
    place, _, name = reference.rpartition(":")
    if reference not in _SHIPPED and not (place and name):
        raise BadInput(f"expected {', '.join(_SHIPPED)} or MODULE:NAME, not {reference!r}")
    try:
        found: Any = _SHIPPED.get(reference)
        with redirect_stdout(sys.stderr):
            if place.endswith(".py"):
                sys.path.append(str(Path(place).absolute().parent))
                found = getattr(argparse.Namespace(**runpy.run_path(place)), name, None)
            elif place:
                sys.path.append(os.getcwd())
                found = pkgutil.resolve_name(reference)
            found = found() if isinstance(found, type) else found
    except (Exception, SystemExit) as error:
        raise BadInput(f"cannot load {reference}: {type(error).__name__}: {error}") from None
    if not callable(found):
        raise BadInput(f"{place} has no function {name!r}")
    analysis: Analysis = found
    return analysis


def _files_in(paths: Iterable[str], on_error: Callable[[OSError], None]) -> Iterator[str]:
    """Each file once. A folder's hidden folders and virtual environments are left out."""
    seen: set[str] = set()
    for path in paths:
        for file in _walk(path, on_error) if os.path.isdir(path) else [path]:
            if (real := os.path.realpath(file)) not in seen:
                seen.add(real)
                yield file


def _walk(root: str, on_error: Callable[[OSError], None]) -> Iterator[str]:
    for folder, folders, names in os.walk(root, onerror=on_error):
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "." and not os.path.exists(os.path.join(folder, name, "pyvenv.cfg"))
        )
        files = (str(Path(folder, name)) for name in sorted(names) if name.endswith(".py"))
        yield from filter(os.path.isfile, files)


def _check(file: str, analyses: dict[str, Analysis]) -> list[Finding]:
    text = decode_source(Path(file).read_bytes())
    lines, found = text.split("\n"), set()
    graphs = list(graphs_in(text, file, every_scope=True))
    with warnings.catch_warnings(action="ignore"), suppress(RecursionError):
        compile(text, file, "exec", dont_inherit=True)  # for the errors that parsing lets through
    for graph in graphs:
        for name, analysis in analyses.items():
            try:
                for place, message in analysis(graph) or ():
                    span = getattr(place, "span", place)
                    if not isinstance(span, Span):
                        raise TypeError(f"a finding starts with a node or a Span, not {place!r}")
                    before = "".join(lines[span.lineno - 1 : span.lineno]).encode()[: span.column]
                    column = len(before.decode(errors="ignore")) + 1
                    found.add(Finding(span.lineno, column, str(message), name))
            except (BrokenPipeError, SyntaxError):  # the latter from the graph of another function
                raise
            except Exception as error:
                raise _AnalysisFailed(f"{name} failed on {graph.name}") from error
    return sorted(found)


def _describe(file: str, error: Exception) -> str:
    if isinstance(error, SyntaxError):
        return f"{file}:{error.lineno or 1}:{error.offset or 1}: cannot parse: {error.msg}"
    if isinstance(error, UnicodeDecodeError):
        line = error.object[: error.start].count(b"\n") + 1
        return f"{file}:{line}:1: cannot parse: {error}"
    if isinstance(error, _AnalysisFailed) and (cause := error.__cause__):
        drop_our_frames(cause)
        return f"{file}: {error}:\n{''.join(traceback.format_exception(cause)).rstrip()}"
    if isinstance(error, OSError):
        return f"{file}: cannot read: {error.strerror}"
    return f"{file}:1:1: cannot parse: {error}"  # its encoding is not one of text


class _Progress:
    """A count on standard error once a run is long: one line on a terminal, or a few in a log."""

    def __init__(self, total: int) -> None:
        self._total, self._due = total, monotonic() + SECONDS_BEFORE_PROGRESS
        self._is_terminal, self._is_showing = sys.stderr.isatty(), False

    def show(self, done: int) -> None:
        if (now := monotonic()) >= self._due:
            self._due = now + (0.1 if self._is_terminal else 5.0)
            end, self._is_showing = "\r" if self._is_terminal else "\n", self._is_terminal
            print(f"checked {done} of {self._total} files", end=end, file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._is_showing:
            print("\x1b[K", end="", file=sys.stderr, flush=True)
            self._is_showing = False
