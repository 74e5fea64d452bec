"""A graph as boxes and arrows. Facts stand beside the nodes, and only where they change."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from cfg import Branch, FunctionGraph, Goto
from cfg.printer import format_node, label_names
from hoopl import HooplError, Label, Loop, Result, loop_nest
from hooplc.debugging.describing import environment_in, known_of, span_of, writes_of
from hooplc.debugging.explaining.layout import Edge, lay_out
from hooplc.debugging.explaining.places import Places
from hooplc.debugging.explaining.solutions import BlockFacts, FailedJoin, block_facts

# These match the style sheet, in pixels.
_CHARACTER, _ROW, _PADDING = 7.3, 17, 20
_WIDEST_CODE, _WIDEST_FACT = 54, 34
_MOST_FACTS = 8
_REMOVED_CHECKS = re.compile(r"\[no [^\]]*\](\(.*)$")


class Row(NamedTuple):
    text: str
    fact: str = ""
    keys: str = ""
    kind: str = "node"
    """Or "fact", for what holds at the start of the block; or "mismatch"."""
    whole: str = ""
    """The text, if it is shown shortened."""


class Box(NamedTuple):
    name: str
    rows: list[Row]
    facts: list[tuple[str, str]]
    """All that is known at its start of the variables that are still to be read."""
    frame: tuple[int, int, int, int]


class Arrow(NamedTuple):
    source: int
    target: int
    path: str
    kind: str


class Drawing(NamedTuple):
    width: int
    height: int
    boxes: list[Box]
    arrows: list[Arrow]


def draw(
    function: FunctionGraph,
    places: Places,
    solution: Result[Any] | None = None,
    joins: Sequence[FailedJoin] = (),
) -> Drawing:
    names, blocks = label_names(function), function.graph.blocks
    known = block_facts(function, solution) if solution else {}

    contents = []
    for label in names:
        facts, news, afters = known.get(label, BlockFacts([], set(), []))
        failed = {join.variable for join in joins if join.label is label}
        rows = list(_opening_rows(facts, news, failed))
        for index, node in enumerate(blocks[label]):
            if index == 1 or (index and type(node) is not Goto):  # arrows show the other jumps
                fact, whole = _written(node, afters[index] if afters else None), _text(node, names)
                text = _REMOVED_CHECKS.sub(r"\1 ✓", whole)
                keys = places.keys(span_of(node))
                rows.append(Row(text, fact, keys, whole=whole * (text != whole)))
        contents.append((rows, facts))

    numbers = {label: number for number, label in enumerate(names)}
    links = [
        (numbers[label], numbers[target], _kind(blocks[label].last, side))
        for label in names
        for side, target in enumerate(blocks[label].last.successors())
        if target in numbers
    ]
    sizes = [_size(name, rows) for name, (rows, _) in zip(names.values(), contents, strict=True)]
    layout = lay_out(sizes, [link[:2] for link in links], sorted(_after_loops(function, numbers)))
    placed = zip(names.values(), contents, layout.corners, sizes, strict=True)
    return Drawing(
        layout.width,
        layout.height,
        [Box(name, *content, (*corner, *size)) for name, content, corner, size in placed],
        [
            Arrow(source, target, path, f"{kind} back" if target <= source else kind)
            for (source, target, kind), path in zip(links, layout.paths, strict=True)
        ],
    )


def _opening_rows(facts: list[tuple[str, str]], news: set[str], failed: set[str]) -> Iterator[Row]:
    shown = [row for row in facts if row[0] in news | failed]
    shown.sort(key=lambda row: row[0] not in failed)
    for name, text in shown[:_MOST_FACTS]:
        yield Row(f"{name}: {text}", kind="mismatch" if name in failed else "fact")
    if len(shown) > _MOST_FACTS:
        yield Row(f"and {len(shown) - _MOST_FACTS} more", kind="fact")


def _text(node: Any, names: Mapping[Label, str]) -> str:
    """The arrows say where a branch goes."""
    return f"if {node.condition}" if type(node) is Branch else format_node(node, names)


def _written(node: Any, after: Any) -> str:
    written = writes_of(node)
    if environment_in(after) is not None:
        return "; ".join(known_of(name, after) for name in written)
    operation = getattr(getattr(node, "value", None), "operation", None)
    return str(operation.result) if operation and written else ""


def _kind(last: Any, side: int) -> str:
    return ("true", "false")[side] if type(last) is Branch else "jump"


def _size(name: str, rows: list[Row]) -> tuple[int, int]:
    code = max((min(len(row.text), _WIDEST_CODE) for row in rows if row.kind == "node"), default=0)
    fact = max((min(len(row.fact), _WIDEST_FACT) for row in rows), default=0)
    opening = max((min(len(row.text), _WIDEST_CODE) for row in rows), default=0)
    characters = max(len(name), opening, code + (fact and fact + 2))
    return round(characters * _CHARACTER) + _PADDING, (len(rows) + 1) * _ROW + 4 + 3 * bool(rows)


def _after_loops(function: FunctionGraph, numbers: Mapping[Label, int]) -> Iterator[Edge]:
    """Pairs of a block that goes round a loop, and the block that the loop's head leaves to."""
    blocks = function.graph.blocks
    try:
        loops: list[Loop] = list(loop_nest(function.graph, [function.entry]))
    except HooplError:
        return
    for loop in loops:
        loops += loop.children
        inside = set(loop.labels)
        latches = [label for label in inside if loop.head in blocks[label].last.successors()]
        for target in blocks[loop.head].last.successors():
            if target not in inside and numbers[target] > numbers[loop.head]:
                yield from ((numbers[latch], numbers[target]) for latch in latches)
