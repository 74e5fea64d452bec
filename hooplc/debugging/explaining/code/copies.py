"""Which loop of the source each loop of the code is a copy of.

Rules copy loops, cut them into strips and add loops of their own, but every jump keeps a span. So a
loop of the code belongs to the innermost loop of the source that has the spans of all its jumps.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from cfg import Enter, FunctionGraph, Span
from hoopl import Graph, Label, Last, Loop, loop_nest
from hoopl.graphs.traversal import loops_within
from hooplc.debugging.describing import span_of
from hooplc.debugging.explaining.recording import Recording
from hooplc.debugging.explaining.syntax import line_of_while
from typeinfer.analysis.loops.info import LoopInfo
from typeinfer.ir.calls import Outlined
from typeinfer.ir.operation import applied
from typeinfer.types import Array

K = TypeVar("K", bound=Hashable)


class Origin(NamedTuple):
    """A loop of the source, or an operation on whole arrays, which is a loop too.

    A function that is inlined twice has two for each of its loops.
    """

    span: Span
    """Where it is spoken of."""
    head: Span
    """That of its first jump, which is the same but for `while True`."""
    spans: frozenset[Span]
    """Of all that is in it."""
    is_operation: bool = False

    def holds(self, span: Span) -> bool:
        """Whether this code is in it, or was inlined there."""
        frames = (each for each in span.frames() if each.caller == self.span.caller)
        return any(each._replace(caller=None) in self.spans for each in frames)


class Copy(NamedTuple):
    """One version of a loop in some form of the code."""

    origin: Origin
    number: int
    is_threaded: bool
    is_fallback: bool
    """Whether only a rare edge, such as that of a failed guard, leads round it."""
    has_vectors: bool
    name: str
    """What tells it from the other copies, or "" if there are none."""


class Outline(NamedTuple):
    """What is needed of a block, in any form, to tell which copy it is in."""

    successors: Sequence[Hashable]
    span: Span
    """That of its jump."""
    is_hot: bool
    has_vectors: bool = False


class _Jump(Last):
    def __init__(self, targets: Sequence[Label]) -> None:
        self._targets = targets

    def successors(self) -> Sequence[Label]:
        return self._targets


def cycles(blocks: Sequence[K], successors: Callable[[K], Iterable[Hashable]]) -> list[list[K]]:
    """The blocks of each loop, head first, and outer loops before inner. The entry is first."""
    labels: dict[Hashable, Label] = {block: Label() for block in blocks}
    graph = Graph.of_blocks(
        [Enter(labels[block]), _Jump([labels[to] for to in successors(block)])] for block in blocks
    )
    block_at = {labels[block]: block for block in blocks}
    loops = loops_within(loop_nest(graph, [labels[blocks[0]]]))
    return [[block_at[label] for label in loop.labels] for loop in loops]


class Origins:
    """The loops and whole-array operations in the source of a compilation."""

    def __init__(self, recording: Recording) -> None:
        self.loops = [each for function in recording.translated for each in _loops_of(function)]
        """Inner loops come before those around them."""
        graphs = (step.graph.graph for steps in recording.steps.values() for step in steps[:2])
        spans = (span_of(node) for graph in graphs for node in graph.nodes() if _is_bulk(node))
        self._operations = {
            span: Origin(span, span, frozenset({span._replace(caller=None)}), True)
            for span in spans
        }
        self._outlined = {s.function.name for s in recording.steps if type(s.function) is Outlined}
        self._known = frozenset().union(*(loop.spans for loop in self.loops))

    def of(self, spans: Iterable[Span]) -> Origin | None:
        """That of a loop whose jumps have these spans."""
        chains = {tuple(span.frames()) for span in spans if span.lineno}
        while chains:
            outermost = {chain[0] for chain in chains}
            if len(outermost) > 1:
                return self.around(outermost)
            [span] = outermost
            if span in self._operations:
                return self._operations[span]
            if not (chains := {chain[1:] for chain in chains if chain[1:]}):
                return self.around([span])
        return None

    def around(self, spans: Collection[Span]) -> Origin | None:
        """The innermost loop of the source that has all these spans, which have one caller."""
        known = self._known.intersection(span._replace(caller=None) for span in spans)
        loop = next((loop for loop in self.loops if known and known <= loop.spans), None)
        if not loop:
            return None
        span, head = (each._replace(caller=next(iter(spans)).caller) for each in loop[:2])
        return loop._replace(span=span, head=head)

    def copies(self, blocks: Mapping[K, Outline], *, is_threaded: bool) -> dict[K, Copy]:
        """The innermost copy that each block is in. The strips of a loop are part of its copy."""
        found: dict[K, Copy] = {}
        counts: Counter[Origin] = Counter()
        running, in_lanes = set(), set()
        for loop in cycles(list(blocks), lambda block: blocks[block].successors):
            if not (origin := self.of(blocks[block].span for block in loop)):
                continue
            if loop[0] not in found or found[loop[0]].origin != origin:
                counts[origin] += 1
                found.update(
                    dict.fromkeys(loop, Copy(origin, counts[origin], is_threaded, False, False, ""))
                )
            if any(blocks[at].is_hot and loop[0] in blocks[at].successors for at in loop):
                running.add(found[loop[0]])
            if any(blocks[at].has_vectors for at in loop):
                in_lanes.add(found[loop[0]])
        named = {
            copy: _named(copy, running, in_lanes, counts[copy.origin])
            for copy in set(found.values())
        }
        return {block: named[copy] for block, copy in found.items()}

    def copies_in(self, function: FunctionGraph) -> dict[Label, Copy]:
        """The copies in a graph, or none if a faulty stage has broken it."""
        blocks = function.graph.blocks
        targets = {function.entry, *(to for block in blocks.values() for to in block.successors())}
        if not targets <= blocks.keys():
            return {}
        hot = LoopInfo(function).hot
        outlines = {
            label: Outline(blocks[label].successors(), span_of(blocks[label].last), label in hot)
            for label in (function.entry, *blocks)
        }
        return self.copies(outlines, is_threaded=function.name in self._outlined)


def _named(copy: Copy, running: set[Copy], in_lanes: set[Copy], count: int) -> Copy:
    usual = sorted(each.number for each in running if each.origin == copy.origin)
    name = "fast copy" if len(usual) < count else "copy"
    if copy not in running:
        name = "fallback copy"
    elif any(each.origin == copy.origin for each in in_lanes):
        name = "vector copy" if copy in in_lanes else "scalar copy"
    elif len(usual) > 1:
        name = f"{name} {usual.index(copy.number) + 1} of {len(usual)}"
    name = f"threaded {name}" if copy.is_threaded else name if count > 1 else ""
    return copy._replace(is_fallback=copy not in running, has_vectors=copy in in_lanes, name=name)


def _loops_of(function: FunctionGraph) -> list[Origin]:
    blocks, taken = function.graph.blocks, set[int]()

    def origin(loop: Loop) -> Origin:
        spans = frozenset(span_of(node) for label in loop.labels for node in blocks[label])
        span, lines = span_of(blocks[loop.head].last), [each.lineno for each in spans]
        # The head of `while True` is the first statement of its body.
        if loop.head.name in ("while", "body") and (
            lineno := line_of_while(function.span, min(lines), max(lines), taken)
        ):
            taken.add(lineno)
            span = span._replace(lineno=lineno, end_lineno=lineno)
        return Origin(span, span_of(blocks[loop.head].last), spans)

    return list(map(origin, reversed(loops_within(loop_nest(function.graph, [function.entry])))))


def _is_bulk(node: object) -> bool:
    if not (value := applied(node)) or not value.effects.polls:
        return False
    return Array in map(type, (value.operation.result, *value.operation.operands))
