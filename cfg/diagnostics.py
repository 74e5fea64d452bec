"""What the user reads when a function is refused."""

from __future__ import annotations

import linecache
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from types import CodeType
from typing import Any
from weakref import ref

from cfg.ir.spans import NOWHERE, Span
from hoopl._frames import WRITTEN
from hoopl._tuples import NamedTuple

_TAB = "    "

_compiled_text: dict[tuple[str, str], tuple[Sequence[str], ref[CodeType]]] = {}


def remember_text(code: CodeType, lines: Sequence[str]) -> None:
    """Keep the lines that code was compiled from while it lives, since its file may change."""
    key, forget = (code.co_filename, code.co_name), _compiled_text.pop
    _compiled_text[key] = lines, ref(code, lambda _: forget(key, None))


def source_line(span: Span) -> str:
    """The first line of the span as it was compiled, or "" if there is none."""
    kept = _compiled_text.get((span.filename, span.function))
    lines = kept[0] if kept else linecache.getlines(span.filename)
    return lines[span.lineno - 1].rstrip() if 0 < span.lineno <= len(lines) else ""


class Diagnostic(NamedTuple):
    message: str
    span: Span
    labels: tuple[tuple[Span, str], ...] = ()
    """Places to underline, each with a remark. `span` is underlined in any case."""
    help: str = ""
    calls: tuple[Span, ...] = ()
    """The calls that led here and were not inlined, outermost first."""

    def __str__(self) -> str:
        return "\n".join(_render(self))


class CompileError(Exception):
    """A function was refused. `filename` and `lineno` are those of the first diagnostic."""

    def __init__(self, diagnostics: Iterable[Diagnostic] | str) -> None:
        if isinstance(diagnostics, str):  # as a user's extension raises it
            diagnostics = [Diagnostic(diagnostics, NOWHERE)]
        self.diagnostics = tuple(map(_in_users_code, diagnostics))
        if not self.diagnostics:
            raise ValueError("a CompileError needs at least one diagnostic")
        self.filename = self.diagnostics[0].span.filename
        self.lineno = self.diagnostics[0].span.lineno
        super().__init__("\n\n".join(map(str, self.diagnostics)))

    def __reduce__(self) -> tuple[Any, ...]:
        # The text travels too: the receiving process may not have the source.
        return type(self), (self.diagnostics,), {**vars(self), "args": self.args}


def _in_users_code(diagnostic: Diagnostic) -> Diagnostic:
    """The diagnostic without the places in functions that the compiler wrote."""
    frames = [frame for call in (*diagnostic.calls, diagnostic.span) for frame in call.frames()]
    users = [each._replace(caller=None) for each in frames if not each.filename.startswith(WRITTEN)]
    if len(users) in (0, len(frames)):
        return diagnostic
    labels = tuple(each for each in diagnostic.labels if not each[0].filename.startswith(WRITTEN))
    return diagnostic._replace(span=users[-1], labels=labels, calls=tuple(users[:-1]))


def _render(diagnostic: Diagnostic) -> Iterator[str]:
    span = diagnostic.span
    labels = list(dict.fromkeys(diagnostic.labels))
    if all(place[:6] != span[:6] for place, _ in labels):
        labels.append((span, ""))
    labels.sort(key=lambda label: (label[0].filename != span.filename, label[0][0], label[0][2:4]))
    callers = [frame for call in (*diagnostic.calls, span) for frame in call.frames()][:-1]
    margin = max(4, *(len(str(place.lineno)) for place in (*callers, *dict(labels))))

    yield f"error: {diagnostic.message}"
    for filename, group in groupby(labels, lambda label: label[0].filename):
        in_file = list(group)
        yield f"  --> {filename}:{(span if filename == span.filename else in_file[0][0]).lineno}"
        yield from _excerpt(in_file, margin)
    for call, _repeats in groupby(reversed(callers), lambda call: call._replace(caller=None)):
        yield f"  called from {call.function}, {call.filename}:{call.lineno}"
        yield from _excerpt([(call, "")], margin)
    if diagnostic.help:
        yield f"help: {diagnostic.help}"


def _excerpt(labels: Sequence[tuple[Span, str]], margin: int) -> Iterator[str]:
    shown = None
    for span, remark in labels:
        if not (line := source_line(span)):
            if remark:
                yield f"{span.lineno:>{margin}} | {remark}"
            continue
        if span.lineno != shown:
            yield f"{span.lineno:>{margin}} | " + line.replace("\t", _TAB)
            shown = span.lineno
        encoded = line.encode()
        end = span.end_column if span.end_lineno == span.lineno else len(encoded)
        indent = _width(encoded[: span.column].decode(errors="ignore"))
        carets = max(_width(encoded[span.column : end].decode(errors="ignore")), 1)
        yield f"{'':>{margin}} | {' ' * indent}{'^' * carets} {remark}".rstrip()


def _width(text: str) -> int:
    """How many cells of a terminal the text takes."""
    from unicodedata import category, east_asian_width

    return sum(
        2 if east_asian_width(character) in "WF" else 1
        for character in text.replace("\t", _TAB)
        if category(character) not in ("Mn", "Me", "Cf")
    )
