"""An explanation for a terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from textwrap import indent, wrap

from cfg import format_graph
from hooplc.debugging.describing import change_of, known_of, span_of, writes_of
from hooplc.debugging.explaining.findings.finding import Finding, tally
from hooplc.debugging.explaining.places import Places
from hooplc.debugging.explaining.recording import Recording, Step
from hooplc.debugging.explaining.solutions import block_facts, joins_of, typed_step
from hooplc.debugging.explaining.sources import Source, sources_of
from hooplc.debugging.explaining.study import Study
from typeinfer.ir.calls import Signature

_WIDEST_CELL = 56
_WIDEST_FINDING = 98
_WITHDRAWN_SHOWN = 10

_Section = tuple[str, list[str]]


def brief_text_of(study: Study) -> str:
    """The source, with what there is to say of each line."""
    recording = study.recording
    summary, counts = recording.summary(), ", ".join(text for text, _ in tally(study.findings))
    joins = [str(join) for each in joins_of(recording).values() for join in each]
    heading = "\n".join(filter(None, [f"{summary.title}: {summary.status}", summary.note, counts]))
    sections = [*map(_source, sources_of(study, Places(()))), ("Failed joins", joins)]
    return _joined([heading, summary.error], sections)


def text_of(study: Study) -> str:
    """The brief text, and then how the compiler got there."""
    recording = study.recording
    steps = [step for each in recording.steps.values() for step in each]
    sections = [
        *(graph for each in recording.steps.items() for graph in _graphs(*each)),
        ("Rewrites", _rewrites(steps)),
        ("Speculative rewrites that were withdrawn", _withdrawn(steps)),
        ("Rules for loops", _rules(study.findings)),
        ("Run-time checks that remain", [] if recording.result is None else _checks(study)),
        ("Time", _times(recording)),
    ]
    return _joined([brief_text_of(study)], sections)


def _joined(opening: list[str], sections: list[_Section]) -> str:
    shown = (f"{title}\n" + indent("\n".join(rows), "  ") for title, rows in sections if rows)
    return "\n\n".join(filter(None, [*opening, *shown]))


def _source(source: Source) -> _Section:
    cells = []
    for line in source.lines:
        notes = ", ".join(["unreachable"] if line.is_unreachable else line.types)
        cells.append((f"{line.lineno:>4}  {line.text}", notes and f"# {notes}"))
    rows = []
    for line, row in zip(source.lines, _table(cells), strict=True):
        margin = " " * (6 + len(line.text) - len(line.text.lstrip()))
        rows.append(row)
        for finding in (each for each in line.findings if each.kind != "rules"):
            rows += wrap(
                _sentence(finding),
                max(_WIDEST_FINDING, len(margin) + _WIDEST_CELL),
                initial_indent=f"{margin}^ ",
                subsequent_indent=f"{margin}    ",
                break_long_words=False,
                break_on_hyphens=False,
            )
    return f"Source of {source.name}, in {source.filename}", rows


def _sentence(finding: Finding) -> str:
    context = finding.context and f"[{finding.context}]"
    return " ".join(filter(None, [f"{finding.kind}:", finding.subject, finding.text, context]))


def _rules(findings: Sequence[Finding]) -> list[str]:
    return _table(
        (f"{each.span.function}, line {each.span.lineno}", detail)
        for each in findings
        if each.kind == "rules"
        for detail in each.details
    )


def _times(recording: Recording) -> list[str]:
    return _table((name, f"{s * 1000:7.1f} ms") for name, s in recording.seconds.items())


def _graphs(signature: Signature, steps: list[Step]) -> Iterator[_Section]:
    shown = None
    if typed := typed_step(steps):
        step, solution = typed
        comments = {}
        for label, (facts, news, afters) in block_facts(step.graph, solution).items():
            block = step.graph.graph.blocks[label]
            for node, after in zip(block, afters, strict=True):
                comments[id(node)] = "; ".join(known_of(name, after) for name in writes_of(node))
            comments[id(block.first)] = "; ".join(f"{n}: {text}" for n, text in facts if n in news)
        text = format_graph(step.graph, lambda node: comments.get(id(node), ""))
        yield f"Graph of {signature} after {step.name}, with facts", text.splitlines()
        shown = str(step.graph)
    if (last := str(steps[-1].graph)) != shown:
        yield f"Graph of {signature} after {steps[-1].name}", last.splitlines()


def _rewrites(steps: Sequence[Step]) -> list[str]:
    counts = Counter((step.name, rewrite.rule) for step in steps for rewrite in step.rewrites)
    return _table((stage, rule, f"{count:>3}") for (stage, rule), count in counts.items())


def _withdrawn(steps: Sequence[Step]) -> list[str]:
    visits = (visit for step in steps for trace in step.passes for visit in trace.visits)
    withdrawn = [rewrite for visit in visits for rewrite in visit.withdrawn]
    rows = _table(
        (f"line {span_of(each.node).lineno}", each.rule, change_of(each)[:100])
        for each in withdrawn[:_WITHDRAWN_SHOWN]
    )
    more = len(withdrawn) - len(rows)
    return [*rows, f"and {more} more; the page steps through them all"] if more else rows


def _checks(study: Study) -> list[str]:
    rows = _table(
        (
            f"{check.function}, line {check.lineno}",
            check.expression,
            check.name,
            (check.raises or "(picks a slower path)") + (", in some copies" if is_partial else ""),
            check.context,
        )
        for check, *_ in study.sites
        if (is_partial := check.status == "in some copies") or check.status == "remains"
    )
    removed = len(study.sites) - len(rows)
    rows = rows or ["none"]
    return [*rows, f"{removed} proved needless and removed"] if removed else rows


def _table(rows: Iterable[Sequence[str]]) -> list[str]:
    listed = list(rows)
    widths = [min(max(map(len, column)), _WIDEST_CELL) for column in zip(*listed, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in listed]
