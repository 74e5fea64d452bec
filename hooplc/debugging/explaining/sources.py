"""The source, with the types that each line gives its variables, and the findings on it."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from string import digits
from typing import NamedTuple

from cfg import CompileError, FunctionGraph, Span
from cfg.diagnostics import source_line
from cfg.ir.nodes import RETURN
from cfg.ir.spans import NOWHERE
from hoopl import First, Result
from hooplc.debugging.describing import environment_in, span_of, type_text, writes_of
from hooplc.debugging.explaining.findings.finding import Finding, place_of
from hooplc.debugging.explaining.places import Places
from hooplc.debugging.explaining.solutions import faults_of, typed_step
from hooplc.debugging.explaining.study import Study
from hooplc.debugging.explaining.syntax import is_generated, lines_of
from typeinfer.types.facts import Fact

_INLINED = re.compile(r"[%$](\w+\d)\.(\w+)")
"""How inlining renames a variable: it puts the function's name and a number in front."""


class Line(NamedTuple):
    """A line of source, with what is known of it."""

    key: str
    lineno: int
    text: str
    types: list[str]
    is_unreachable: bool
    remarks: list[str]
    """What the compile errors say of it."""
    findings: list[Finding]


class Source(NamedTuple):
    """The lines of one function."""

    name: str
    filename: str
    lines: list[Line]


def sources_of(study: Study, places: Places) -> list[Source]:
    """The source of each function that took part."""
    recording = study.recording
    types: dict[str, dict[str, dict[str, None]]] = {}
    written, reached = set(), set()
    definitions = {each.name.rstrip(digits): each.span for each in recording.translated}
    assigned = {each for function in recording.translated for each in _written_in(function)}
    for steps in recording.steps.values():
        if typed := typed_step(steps):
            step, solution = typed
            written |= _lines_of(steps[0].graph, places)
            reached |= _lines_of(step.graph, places)
            for span, name, kind in _assignments(step.graph, solution, definitions):
                if (span[:3], name) in assigned:  # and is no conversion on an edge
                    line = types.setdefault(places.key(span.filename, span.lineno), {})
                    line.setdefault(name, {})[kind] = None
    remarks, findings = _remarks(recording.error, places), _by_line(study.findings, places)

    def source(function: FunctionGraph) -> Source:
        span, lines = function.span, []
        texts = textwrap.dedent("\n".join(lines_of(span)).expandtabs(4)).split("\n")
        for number, text in enumerate(texts, span.lineno):
            key = places.key(span.filename, number)
            known = [f"{name}: {' or '.join(kinds)}" for name, kinds in types.get(key, {}).items()]
            is_unreachable = key in written - reached and not known and not recording.error
            notes = remarks.get(key, []), findings.get(key, [])
            lines.append(Line(key, number, text, known, is_unreachable, *notes))
        return Source(function.name, span.filename, lines)

    spans = [function.span for function in recording.translated]
    shown = (f for f in recording.translated if recording.error or not is_generated(f.span))
    return [source(each) for each in shown if not _is_nested(each.span, spans)]


def _by_line(findings: list[Finding], places: Places) -> dict[str, list[Finding]]:
    """What an inlined helper costs is said at each call too, since that is where it is paid."""
    lines: dict[str, list[Finding]] = {}
    for finding in findings:
        *calls, own = finding.span.frames()
        lines.setdefault(places.key(own.filename, own.lineno), []).append(finding)
        for call in calls if finding.tone != "good" and finding.kind != "rules" else ():
            seen = finding._replace(context=f"on {place_of(own, call)}")
            lines.setdefault(places.key(call.filename, call.lineno), []).append(seen)
    for here in lines.values():
        if any(
            each.kind in ("check", "guarded") and each.context.startswith("on ") for each in here
        ):
            here[:] = (each for each in here if each.kind != "no checks")
    return lines


def _written_in(function: FunctionGraph) -> Iterator[tuple[object, str]]:
    """Each variable that the source gives a value, with the line."""
    yield from ((function.span[:3], name) for name in function.parameters)
    yield from ((span_of(n)[:3], name) for n in function.graph.nodes() for name in writes_of(n))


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
                if (callee := callee.rstrip(digits)) != span.function.rstrip(digits):
                    span = definitions.get(callee, NOWHERE)  # the call passes an argument
            if name.isidentifier() and fact.typed_atoms and not _is_implicit(name, span):
                yield span, name, _shown(fact)


def _shown(fact: Fact) -> str:
    """The type, with its constant or its items if it has some."""
    text = type_text(fact)
    has_items = any(atom.contents for atom in fact.atoms) and "nothing" not in text
    if has_items and not fact.constant:
        return re.sub(r" = [^],]+", "", text)  # the items' constants last only until a store
    return text if fact.constant or not fact.type else str(fact.type)


def _is_implicit(name: str, span: Span) -> bool:
    """Whether this is the `return None` at the end of a function."""
    return name == RETURN and not re.search(r"\b(return|lambda)\b", source_line(span))


def _remarks(error: Exception | None, places: Places) -> dict[str, list[str]]:
    remarks: dict[str, list[str]] = {}
    diagnostics = error.diagnostics if isinstance(error, CompileError) else ()
    calls = ((call, "called here") for each in diagnostics for call in each.calls)
    for span, text in dict.fromkeys((*faults_of(error), *calls)):
        remarks.setdefault(places.key(span.filename, span.lineno), []).append(text)
    return remarks
