"""What LLVM made of a module, read from its optimised IR.

Each instruction goes in with a debug location, which LLVM's passes carry along. Its line is the
number of a span, and its column that of a block of the SSA form.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from cfg import Span
from hooplc.debugging.explaining.code.copies import cycles
from lower.boundary import handling, routines
from lower.llvm import codegen
from lower.llvm.emit import Emitter
from lower.llvm.remarks import vectoriser_remarks
from lower.ssa.ir import Block

_FIRST_NODE = 1_000_000
"""Where our metadata's numbers start: past any that the emitter uses."""
_MOST_COLUMNS = 2**16 - 1
_ATTACHMENT = re.compile(r",? !dbg !(\d+)")
_LOCATION = re.compile(
    r"^!(\d+) = (?:distinct )?!DILocation\(line: (\d+)(?:, column: (\d+))?", re.M
)
_NAME = r'("[^"]*"|[-\w$.]+)'
_LABEL, _TARGET = re.compile(rf"{_NAME}:"), re.compile(rf"label %{_NAME}")
_FAILS = "|".join(re.escape(each.fail.symbol) for each in (handling, routines))
_REPORTED = re.compile(rf"call .*@(?:{_FAILS})\(.*?, i64 (?:\w+ )*([^,]+),")
_CHOSEN = re.compile(r"(?:\[|, i64) ([^, ]+)")
_LOOP_HINT = re.compile(r"!llvm\.loop (!\d+)")


class Row(NamedTuple):
    """A line of the optimised IR, and where it came from."""

    text: str
    span: Span | None = None
    source: Block | None = None


class OptimisedBlock:
    """A block of the optimised IR. Its first row is its label."""

    def __init__(self, name: str, rows: list[Row]) -> None:
        self.name, self.rows = name, rows
        self.loop: Sequence[OptimisedBlock] = ()
        """The blocks of the innermost loop that it is in, head first."""
        self.latches: Sequence[OptimisedBlock] = ()
        """Those of them that jump back to the head."""

    @property
    def source(self) -> Block | None:
        """The block of the SSA form that most of it came from."""
        sources = Counter(row.source for row in self.rows if row.source)
        return max(sources, key=sources.__getitem__, default=None)

    @property
    def is_innermost(self) -> bool:
        """Whether its loop holds no other."""
        return all(block.loop is self.loop for block in self.loop)

    @property
    def is_vector_loop(self) -> bool:
        """Whether it is in a loop that the loop vectoriser made."""
        return bool(self.loop) and "vector.body" in self.loop[0].name


class OptimisedFunction(NamedTuple):
    """A function of the optimised IR."""

    heading: str
    blocks: list[OptimisedBlock]


class Optimised:
    """The optimised IR of what an emitter wrote."""

    def __init__(self, emitter: Emitter) -> None:
        blocks = [block for function in emitter.module.functions for block in function.blocks]
        self._blocks: list[Block | None] = [None, *blocks]
        self._input, self._spans = _with_locations(emitter)
        text = codegen.optimised_ir(self._input)
        self._locations = {node: place for node, *place in _LOCATION.findall(text)}
        self.functions = list(self._parsed(text.splitlines()))

    @cached_property
    def remarks(self) -> list[Row]:
        """Why the loop vectoriser declined, each time at an instruction or at a loop's end."""
        return [self._placed(*each) for each in vectoriser_remarks(self._input)]

    @cached_property
    def failures(self) -> set[int] | None:
        """The numbers of the failures that can still be reported, or None if that is unclear."""
        numbers: set[int] = set()
        for function in self.functions:
            texts = [row.text for block in function.blocks for row in block.rows]
            definitions = dict(text.strip().partition(" = ")[::2] for text in texts)
            values = [value for text in texts for value in _REPORTED.findall(text)]
            for value in values:
                if value.isdigit():
                    numbers.add(int(value))
                elif definitions.get(value, "").startswith(("phi ", "select ")):
                    values += set(_CHOSEN.findall(definitions[value])).difference(values)
                elif value not in ("poison", "undef"):
                    return None
        return numbers

    def _placed(self, text: str, line: int, column: int) -> Row:
        return Row(text, self._spans[line], self._blocks[column])

    def _parsed(self, lines: Iterable[str]) -> Iterator[OptimisedFunction]:
        function = None
        for line in filter(None, lines):
            attachment = _ATTACHMENT.search(line)
            text = re.sub(r"\s+; preds = .*", "", _ATTACHMENT.sub("", line))
            if line.startswith("define "):
                function = OptimisedFunction(text, [])
            elif function and line == "}":
                _find_loops(function.blocks)
                yield function
                function = None
            elif function and (label := _LABEL.match(line)):
                function.blocks.append(OptimisedBlock(label[1], [Row(text)]))
            elif function:
                place = self._locations.get(attachment[1] if attachment else "", "00")
                function.blocks[-1].rows.append(self._placed(text, *(int(n or 0) for n in place)))


def _find_loops(blocks: list[OptimisedBlock]) -> None:
    named = {block.name: block for block in blocks}

    def successors(block: OptimisedBlock) -> list[OptimisedBlock]:
        return [named[name] for row in block.rows for name in _TARGET.findall(row.text)]

    for loop in cycles(blocks, successors):
        latches = [block for block in loop if loop[0] in successors(block)]
        for block in loop:
            block.loop, block.latches = loop, latches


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
    rest = emitter.text[len("\n".join(text for text, _span in emitter.lines)) :]
    scope, blocks = "", 0
    for text, span in emitter.lines:
        if text.startswith("define "):
            scope = node(
                f'distinct !DISubprogram(name: "f{len(rows)}", file: {file}, type: {kind}, '
                f"spFlags: DISPFlagDefinition, unit: {unit})"
            )
            text = f"{text.removesuffix('{')}!dbg {scope} {{"
        elif _LABEL.match(text):
            blocks += 1
        elif text.startswith("  "):
            line, column = spans.setdefault(span, len(spans)), blocks
            column = column if column <= _MOST_COLUMNS else 0
            location = node(f"!DILocation(line: {line}, column: {column}, scope: {scope})")
            if hint := _LOOP_HINT.search(text):  # so that a remark on a whole loop has a place
                rest = rest.replace(f"!{{{hint[1]}, ", f"!{{{hint[1]}, {location}, ", 1)
            text += f", !dbg {location}"
        rows.append(text)
    rows += [rest, f"!llvm.dbg.cu = !{{{unit}}}", f"!llvm.module.flags = !{{{version}}}"]
    rows += [f"!{_FIRST_NODE + number} = {text}" for text, number in nodes.items()]
    return "\n".join(rows), list(spans)
