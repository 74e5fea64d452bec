"""A graph as boxes and arrows, each of a known size so that the page need measure nothing."""

from collections.abc import Iterator, Sequence
from textwrap import wrap
from typing import NamedTuple
from unicodedata import east_asian_width

from hoopl.graphs.graph import AnyGraph, label_of
from hoopl.graphs.nodes import Label, O
from hoopl.graphs.region import Region
from hoopl.page.layout import Edge, lay_out
from hoopl.page.wording import FactRows, Row, Wording
from hoopl.passes.result import Result

_CHARACTER, _ROW, _PADDING = 7.3, 17, 20
"""In pixels, as the style sheet has them."""
_WIDEST = 60
"""In characters. Longer text goes on in the next row."""
_MOST_ROWS_OF_A_FACT = 4


class Box(NamedTuple):
    """A block. Its frame is its left, top, width and height."""

    name: str
    caption: str
    rank: int
    rows: list[Row]
    facts: FactRows
    frame: tuple[int, int, int, int]


class Arrow(NamedTuple):
    """A jump between two boxes, with its path in SVG's notation."""

    source: int
    target: int
    path: str
    kind: str


class Drawing(NamedTuple):
    """A graph, laid out."""

    width: int
    height: int
    boxes: list[Box]
    arrows: list[Arrow]


def draw(
    graph: AnyGraph,
    entries: Sequence[Label],
    wording: Wording,
    result: Result[object] | None = None,
) -> tuple[Drawing, dict[Label | None, int]]:
    """The drawing, with the facts of `result` if given, and the number of each block's box.

    A broken graph is drawn too, since that is when it is looked at.
    """
    blocks = graph.all_blocks()
    defined = set(map(label_of, blocks))
    region = Region(blocks, [each for each in entries if each in defined], graph.shape[0] is O)
    reachable = set(region.reachable)
    order = sorted(
        (block for block in region.order if block >= 0), key=lambda b: b not in reachable
    )
    labels = [region.labels[block] for block in order]
    numbers = {label: number for number, label in enumerate(labels)}

    contents, links = [], []
    for number, (label, block) in enumerate(zip(labels, order, strict=True)):
        rows, facts = wording.contents(label, blocks[block], result)
        lines = [part for row in rows for part in _wrapped(row)]
        contents.append((wording.name(label), *wording.caption(label), lines, facts))
        for side, target in enumerate(blocks[block].successors()):
            if target in numbers:
                kind = wording.edge_kind(blocks[block].nodes[-1], side)
                links.append((number, numbers[target], kind))
    sizes = [_size(f"{name}  {caption}".rstrip(), rows) for name, caption, _, rows, _ in contents]
    below = [
        (numbers[region.labels[a]], numbers[region.labels[b]]) for a, b in _after_loops(region)
    ]
    layout = lay_out(sizes, [link[:2] for link in links], below)
    boxes = [
        Box(*content, (*corner, *size))
        for content, corner, size in zip(contents, layout.corners, sizes, strict=True)
    ]
    arrows = [
        Arrow(source, target, path, f"{kind} back" if target <= source else kind)
        for (source, target, kind), path in zip(links, layout.paths, strict=True)
    ]
    return Drawing(layout.width, layout.height, boxes, arrows), numbers


def _wrapped(row: Row) -> Iterator[Row]:
    """The row, in as many lines as it needs."""
    lines = _lines(row.text, None if row.kind == "node" else _MOST_ROWS_OF_A_FACT)
    facts = _lines(row.fact, _MOST_ROWS_OF_A_FACT) if row.fact else []
    beside = facts.pop() if len(facts) == 1 and len(lines[-1] + facts[0]) < _WIDEST + 10 else ""
    for line in lines[:-1]:
        yield row._replace(text=line, fact="")
    yield row._replace(text=lines[-1], fact=beside)
    for fact in facts:
        yield row._replace(text="", fact=fact)


def _lines(text: str, most: int | None) -> list[str]:
    if len(text) <= _WIDEST and text.isprintable():
        return [text]
    lines = [
        part for line in text.splitlines() for part in wrap(line, _WIDEST, subsequent_indent="  ")
    ]
    if most is not None and len(lines) > most:
        lines[most - 1 :] = [f"{lines[most - 1]} …"]
    return lines or [""]


def _columns(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def _size(name: str, rows: list[Row]) -> tuple[int, int]:
    lines = [name, *(f"{row.text}  {row.fact}" if row.fact else row.text for row in rows)]
    height = len(lines) * _ROW + (7 if rows else 4)
    return round(max(map(_columns, lines)) * _CHARACTER) + _PADDING, height


def _after_loops(region: Region) -> Iterator[Edge]:
    """Pairs of a block that goes round a loop, and the block that the loop's head leaves to."""
    for latch, block in enumerate(region.blocks):
        for head in map(region.index.get, block.successors()):
            if head in region.end_of_loop and region.rank[head] <= region.rank[latch]:
                for after in map(region.index.get, region.blocks[head].successors()):
                    if after is not None and region.rank[after] > region.end_of_loop[head]:
                        yield latch, after
