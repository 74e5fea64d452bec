"""The function as text after each stage, down to LLVM IR, each row tied to its source line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cfg import Span
from cfg.printer import graph_lines
from hooplc.debugging.explaining.recording import Recording
from hooplc.debugging.explaining.sources import Places
from lower.llvm import codegen
from lower.llvm.emit import Emitter

Lines = Sequence[tuple[str, Span | None]]

_FIRST_NODE = 1_000_000
"""Where our metadata's numbers start: past any that the emitter uses."""
_ATTACHMENT = re.compile(r",? !dbg !(\d+)")
_LOCATION = re.compile(r"^!(\d+) = (?:distinct )?!DILocation\(line: (\d+)", re.MULTILINE)


class Listing(NamedTuple):
    """The function as text, after one stage."""

    name: str
    rows: list[tuple[str, str]]
    """Each row's text, and the keys of its source lines."""
    note: str = ""
    is_graph: bool = False
    is_unchanged: bool = False


def listings_of(recording: Recording, places: Places) -> list[Listing]:
    """A listing for each stage that ran, and for each form on the way to machine code."""

    def rows(lines: Lines) -> list[tuple[str, str]]:
        return [(text, places.keys(span)) for text, span in lines]

    listings: list[Listing] = []
    steps = [step for each in recording.steps.values() for step in each]
    for name in dict.fromkeys(step.name for step in steps):
        these = [step for step in steps if step.name == name]
        text = rows(_apart(graph_lines(step.graph) for step in these))
        count = sum(len(step.rewrites) for step in these)
        note = f"{count} rewrite{'' if count == 1 else 's'}" if listings else "generic"
        is_unchanged = bool(listings) and listings[-1].rows == text
        listings.append(Listing(name, text, note, True, is_unchanged))
    return listings + [Listing(name, rows(lines), note) for name, lines, note in _native(recording)]


def _apart(parts: Iterable[Lines]) -> Lines:
    return [line for part in parts for line in (("", None), *part)][1:]


def _native(recording: Recording) -> Iterator[tuple[str, Lines, str]]:
    if not (module := recording.module):
        return
    yield "SSA", _apart(list(function.lines()) for function in module.functions), ""
    if not recording.llvm_ir:
        return
    emitter = Emitter(module)
    if emitter.text != recording.llvm_ir:
        text = [(line, None) for line in recording.llvm_ir.splitlines()]
        yield "LLVM IR from the back end", text, "no source lines"
    lines = [(text.rstrip("\n"), span) for text, span in emitter.lines]
    yield "LLVM IR", lines, "" if emitter.text == recording.llvm_ir else "by the default back end"
    if not recording.error:
        yield "optimised LLVM IR", _optimised(emitter), ""


def _optimised(emitter: Emitter) -> Lines:
    """The optimised IR. LLVM carries the source lines through its passes as debug locations."""
    text, spans = _with_locations(emitter)
    optimised = codegen.optimised_ir(text)
    lines = {node: int(line) for node, line in _LOCATION.findall(optimised)}
    rows: list[tuple[str, Span | None]] = []
    is_inside = False
    for row in optimised.splitlines():
        is_inside = is_inside or row.startswith("define ")
        if is_inside and row:
            attachment = _ATTACHMENT.search(row)
            span = spans[lines.get(attachment[1], 0)] if attachment else None
            rows.append((re.sub(r"\s+; preds = .*", "", _ATTACHMENT.sub("", row)), span))
        is_inside = is_inside and row != "}"
    return rows


def _with_locations(emitter: Emitter) -> tuple[str, list[Span | None]]:
    """The IR with debug locations, and the list of spans that their line numbers index."""
    spans: dict[Span | None, int] = {None: 0}
    nodes: dict[str, int] = {}

    def node(text: str) -> str:
        return f"!{_FIRST_NODE + nodes.setdefault(text, len(nodes))}"

    file = node('!DIFile(filename: "source", directory: "")')
    unit = node(
        f"distinct !DICompileUnit(language: DW_LANG_Python, file: {file}, "
        "emissionKind: LineTablesOnly)"
    )
    kind = node("!DISubroutineType(types: !{})")
    version = node('!{i32 2, !"Debug Info Version", i32 3}')
    rows: list[str] = []
    scope = ""
    for text, span in emitter.lines:
        if text.startswith("define "):
            scope = node(
                f'distinct !DISubprogram(name: "f{len(rows)}", file: {file}, type: {kind}, '
                f"spFlags: DISPFlagDefinition, unit: {unit})"
            )
            text = f"{text.removesuffix('{')}!dbg {scope} {{"
        elif text.startswith("  "):
            line = spans.setdefault(span, len(spans))
            text += f", !dbg {node(f'!DILocation(line: {line}, scope: {scope})')}"
        rows.append(text)
    rest = emitter.text[len("\n".join(text for text, _span in emitter.lines)) :]
    rows += [rest, f"!llvm.dbg.cu = !{{{unit}}}", f"!llvm.module.flags = !{{{version}}}"]
    rows += [f"!{_FIRST_NODE + number} = {text}" for text, number in nodes.items()]
    return "\n".join(rows), list(spans)
