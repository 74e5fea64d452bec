"""The source, with the types that each line gives its variables."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cfg import CompileError, FunctionGraph, Span
from cfg.diagnostics import source_line
from cfg.ir.nodes import RETURN
from cfg.ir.spans import NOWHERE
from hoopl import First, Result
from hooplc.debugging.describing import environment_in, span_of, type_text, writes_of
from hooplc.debugging.explaining.recording import Recording
from hooplc.debugging.explaining.solutions import typed_step

_INLINED = re.compile(r"%(.+?)\d+\.(\w+)")
"""How inlining renames a variable."""


class Places:
    """The keys by which every part of an explanation refers to a line of source."""

    def __init__(self) -> None:
        self._files: dict[str, int] = {}

    def key(self, filename: str, lineno: int) -> str:
        """The key of one line."""
        return f"{self._files.setdefault(filename, len(self._files))}:{lineno}"

    def keys(self, span: Span | None) -> str:
        """The key of the span's line, then those of the calls that it was inlined at."""
        frames = reversed(span.frames()) if span else ()
        return " ".join(self.key(each.filename, each.lineno) for each in frames if each.lineno)


class Line(NamedTuple):
    """A line of source, with what is known of it."""

    key: str
    lineno: int
    text: str
    types: list[str]
    is_unreachable: bool
    remarks: list[str]
    """What the compile errors say of it."""


class Source(NamedTuple):
    """The lines of one function."""

    name: str
    filename: str
    lines: list[Line]


def sources_of(recording: Recording, places: Places) -> list[Source]:
    """The source of each function that took part."""
    types: dict[str, dict[str, dict[str, None]]] = {}
    written, reached = set(), set()
    definitions = {function.name: function.span for function in recording.translated}
    for steps in recording.steps.values():
        if typed := typed_step(steps):
            step, solution = typed
            written |= _lines_of(steps[0].graph, places)
            reached |= _lines_of(step.graph, places)
            for span, name, kind in _assignments(step.graph, solution, definitions):
                line = types.setdefault(places.key(span.filename, span.lineno), {})
                line.setdefault(name, {})[kind] = None
    remarks = _remarks(recording.error, places)

    def source(function: FunctionGraph) -> Source:
        span, lines = function.span, []
        numbers = range(span.lineno, span.end_lineno + 1)
        texts = [source_line(span._replace(lineno=n)).expandtabs(4) for n in numbers]
        for number, text in zip(
            numbers, textwrap.dedent("\n".join(texts)).split("\n"), strict=True
        ):
            key = places.key(span.filename, number)
            known = [f"{name}: {' or '.join(kinds)}" for name, kinds in types.get(key, {}).items()]
            is_unreachable = key in written - reached and not known and not recording.error
            lines.append(Line(key, number, text, known, is_unreachable, remarks.get(key, [])))
        return Source(function.name, span.filename, lines)

    spans = [function.span for function in recording.translated]
    return [source(each) for each in recording.translated if not _is_nested(each.span, spans)]


def _is_nested(span: Span, others: list[Span]) -> bool:
    return any(
        other.filename == span.filename
        and other[2:4] < span[2:4]
        and span.end_lineno <= other.end_lineno
        for other in others
    )


def _lines_of(function: FunctionGraph, places: Places) -> set[str]:
    blocks = function.graph.blocks.values()
    nodes = (n for block in blocks for n in block if not isinstance(n, First))
    spans = (span_of(node) for node in nodes)
    return {key for span in spans for key in places.keys(span).split()}


def _assignments(
    function: FunctionGraph, solution: Result[object], definitions: Mapping[str, Span]
) -> Iterator[tuple[Span, str, str]]:
    at_entry = environment_in(solution.facts[function.entry])
    assert at_entry is not None
    for name in filter(str.isidentifier, function.parameters):
        yield function.span, name, str(at_entry.get(name))
    for node, _before, after in solution.walk_all():
        if (types := environment_in(after)) is None:
            continue
        for name in writes_of(node):
            span, fact = span_of(node), types.get(name)
            if inlined := _INLINED.fullmatch(name):
                callee, name = inlined.groups()
                if callee != span.function:  # the call passes an argument
                    span = definitions.get(callee, NOWHERE)
            if name.isidentifier() and fact.typed_atoms and not _is_implicit(name, span):
                is_plain = fact.type and not fact.constant
                yield span, name, str(fact.type) if is_plain else type_text(fact)


def _is_implicit(name: str, span: Span) -> bool:
    """Whether this is the `return None` at the end of a function."""
    return name == RETURN and not re.search(r"\b(return|lambda)\b", source_line(span))


def _remarks(error: Exception | None, places: Places) -> dict[str, list[str]]:
    remarks: dict[str, list[str]] = {}
    for diagnostic in error.diagnostics if isinstance(error, CompileError) else ():
        labels = diagnostic.labels or ((diagnostic.span, diagnostic.message),)
        for span, text in (*labels, *((call, "called here") for call in diagnostic.calls)):
            remarks.setdefault(places.key(span.filename, span.lineno), []).append(text)
    return remarks
