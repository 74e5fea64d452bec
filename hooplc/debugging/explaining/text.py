"""An explanation for a terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from textwrap import indent

from cfg import format_graph
from hooplc.debugging.describing import change_of, known_of, span_of, writes_of
from hooplc.debugging.explaining.checks import checks_of
from hooplc.debugging.explaining.recording import Recording, Step
from hooplc.debugging.explaining.solutions import block_facts, joins_of, typed_step
from hooplc.debugging.explaining.sources import Places, Source, sources_of
from typeinfer.ir.table import Signature

_WIDEST_CELL = 56
_WITHDRAWN_SHOWN = 10


def text_of(recording: Recording) -> str:
    """The text of a compilation."""
    summary = recording.summary()
    steps = [step for each in recording.steps.values() for step in each]
    joins = [str(join) for each in joins_of(recording).values() for join in each]
    sections = [
        *(_source(source) for source in sources_of(recording, Places())),
        ("Failed joins", joins),
        *(graph for each in recording.steps.items() for graph in _graphs(*each)),
        ("Rewrites", _rewrites(steps)),
        ("Speculative rewrites that were withdrawn", _withdrawn(steps)),
        ("Run-time checks that remain", [] if recording.result is None else _checks(recording)),
        ("Time", _table((name, f"{s * 1000:7.1f} ms") for name, s in recording.seconds.items())),
    ]
    shown = (f"{title}\n" + indent("\n".join(rows), "  ") for title, rows in sections if rows)
    return "\n\n".join(filter(None, [f"{summary.title}: {summary.status}", summary.error, *shown]))


def _source(source: Source) -> tuple[str, list[str]]:
    rows = []
    for line in source.lines:
        notes = ", ".join(["unreachable"] if line.is_unreachable else line.types)
        rows.append((f"{line.lineno:>4}  {line.text}", notes and f"# {notes}"))
    return f"Source of {source.name}, in {source.filename}", _table(rows)


def _graphs(signature: Signature, steps: list[Step]) -> Iterator[tuple[str, list[str]]]:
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


def _checks(recording: Recording) -> list[str]:
    checks = checks_of(recording)
    rows = _table(
        (
            f"line {check.lineno}",
            check.expression,
            check.name,
            (check.raises or "(picks a slower path)") + (", in some copies" if is_partial else ""),
        )
        for check in checks
        if (is_partial := check.status == "in some copies") or check.status == "remains"
    )
    removed = len(checks) - len(rows)
    rows = rows or ["none"]
    return [*rows, f"{removed} proved needless and removed"] if removed else rows


def _table(rows: Iterable[Sequence[str]]) -> list[str]:
    listed = list(rows)
    widths = [min(max(map(len, column)), _WIDEST_CELL) for column in zip(*listed, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in listed]
