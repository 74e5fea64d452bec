"""A function's blocks as lists that a region pass can change."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from attrs import evolve

from cfg import FunctionGraph, live_variables
from hoopl import Graph, Label, Loop, loop_nest
from hoopl.graphs.traversal import predecessors
from typeinfer.ir.operation import Apply
from typeinfer.ir.unlikely import Unlikely
from typeinfer.machine import Check

STAGE = "loops"
"""The stage under which these passes draw fuel."""
_MOST_BODY_NODES = 100


def checks_of(node: Any) -> tuple[Check, ...]:
    value = getattr(node, "value", None)
    return value.operation.checks if type(value) is Apply else ()


def may_raise(node: Any) -> bool:
    return any(check.raises for check in checks_of(node))


def loops_within(outermost: Iterable[Loop]) -> list[Loop]:
    """These loops and all that they hold, each before those inside it."""
    loops = list(outermost)
    for loop in loops:
        loops += loop.children
    return loops


def leaves_of(loop: Loop) -> list[Loop]:
    """The innermost loops of a nest."""
    return [each for each in loops_within([loop]) if not each.children]


class Editor:
    """`loops` are those of the function as it was given. `sources` may list too many blocks."""

    def __init__(self, function: FunctionGraph) -> None:
        self.function = function
        self.blocks: dict[Label, list[Any]] = {
            label: list(block) for label, block in function.graph.blocks.items()
        }
        self.loops = loop_nest(function.graph, [function.entry])
        self.sources = predecessors(function.graph) if self.loops else {}

    def all_loops(self) -> list[Loop]:
        return loops_within(self.loops)

    def nodes(self, labels: Iterable[Label]) -> Iterator[Any]:
        return (node for label in labels for node in self.blocks[label])

    def writers(self, loop: Loop) -> dict[str, list[Any]]:
        """For each variable that the loop assigns, the nodes that do."""
        writers: dict[str, list[Any]] = {}
        for node in self.nodes(loop.labels):
            for name in node.writes():
                writers.setdefault(name, []).append(node)
        return writers

    @cached_property
    def reads(self) -> Counter[str]:
        """How often each variable is read."""
        return Counter(name for node in self.function.graph.nodes() for name in node.reads())

    @cached_property
    def live(self) -> Mapping[Label, frozenset[str]]:
        """In the function as it was given."""
        return live_variables(self.function)

    def straight_body(self, loop: Loop) -> list[Any]:
        """The middle nodes of a small innermost loop that only its head leaves. Otherwise none."""
        nodes = [node for label in loop.labels for node in self.blocks[label][1:-1]]
        inside = set(loop.labels)
        exits = (self.blocks[label][-1].successors() for label in loop.labels[1:])
        is_closed = all(targets and inside.issuperset(targets) for targets in exits)
        return nodes if is_closed and not loop.children and len(nodes) <= _MOST_BODY_NODES else []

    def entries(self, loop: Loop) -> list[Label]:
        """The blocks outside the loop that lead to its head."""
        inside = set(loop.labels)
        return [label for label in self.sources[loop.head] if label not in inside]

    def hot_labels(self) -> set[Label]:
        """The blocks that can be reached without going an unlikely way."""
        hot, pending = {self.function.entry}, [self.function.entry]
        while pending:
            last = self.blocks[pending.pop()][-1]
            targets = {last.if_false} if type(last) is Unlikely else set(last.successors())
            pending += targets - hot
            hot |= targets
        return hot

    def start_like(self, label: Label, name: str) -> Any:
        """The first node of a new block, with the place in the source of the one at `label`."""
        return evolve(self.blocks[label][0], label=Label(name))

    def copies(self, labels: Iterable[Label]) -> dict[Label, list[Any]]:
        """A copy of each block under a fresh label, by its old one. Jumps among them follow."""
        fresh = {label: Label(label.name) for label in labels}
        copies = {}
        for label in fresh:
            first, *middles, last = self.blocks[label]
            first, last = (end.map_labels(lambda to: fresh.get(to, to)) for end in (first, last))
            copies[label] = [first, *middles, last]
        return copies

    def add(self, *blocks: list[Any]) -> None:
        """Add blocks, or put them in place of those with their labels."""
        for block in blocks:
            self.blocks[label := block[0].label] = block
            for target in block[-1].successors():
                if label not in (sources := self.sources.setdefault(target, [])):
                    sources.append(label)

    @contextmanager
    def supposing(self, blocks: Iterable[list[Any]]) -> Iterator[None]:
        """For a while, put blocks in place of those that have their labels, jumps and variables."""
        trial = {block[0].label: block for block in blocks}
        real = {label: self.blocks[label] for label in trial}
        self.blocks.update(trial)
        yield
        self.blocks.update(real)

    def redirect(self, sources: Iterable[Label], old: Label, new: Label) -> None:
        for label in sources:
            *nodes, last = self.blocks[label]
            self.add([*nodes, last.map_labels(lambda to: new if to is old else to)])

    def enter_through(self, loop: Loop, block: list[Any]) -> None:
        """Add a block, and send to it all that came to the loop's head from outside."""
        self.redirect(self.entries(loop), loop.head, block[0].label)
        self.add(block)

    def finish(self) -> FunctionGraph:
        return self.function.with_graph(Graph.of_blocks(self.blocks.values()))
