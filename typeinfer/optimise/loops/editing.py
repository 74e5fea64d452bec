"""A function's blocks as lists that a pass over loops can change."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import count
from typing import TypeAlias, cast

from cfg import Enter, FunctionGraph, Goto, Instruction, Span, Var
from hoopl import C, Fuel, Graph, Label, Last, Loop
from hoopl.graphs.traversal import predecessors
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.description import Description
from typeinfer.analysis.loops.info import LoopInfo
from typeinfer.ir.hints import Bounded
from typeinfer.ir.opcodes import Opcode
from typeinfer.ir.verifier import types_at
from typeinfer.legality import Declined, Remark, prefer
from typeinfer.types import Type

Block: TypeAlias = list[Instruction]
Expansion: TypeAlias = Callable[[Site], Sequence[Instruction]]
"""Gives the nodes that stand for a middle node in a copy of its block."""


def label_of(block: Block) -> Label:
    """The label with which a block starts."""
    return cast(Enter, block[0]).label


class Editor:
    """The blocks as a pass has left them so far. `info` describes those that the pass was given."""

    def __init__(
        self, info: LoopInfo, fuel: Fuel, arguments: Sequence[Type], fastmath: bool = False
    ) -> None:
        self.fastmath = fastmath
        self.info, self._fuel, self._arguments = info, fuel, arguments
        self.is_changed = False
        self.remarks: list[Remark] = []

    @cached_property
    def blocks(self) -> dict[Label, Block]:
        return {label: list(block) for label, block in self.info.function.graph.blocks.items()}

    @cached_property
    def types(self) -> dict[Label, dict[str, Type]]:
        """The type of each live variable, at the labels that the pass was given."""
        return types_at(self.info.function, self._arguments, self.info.live)

    @cached_property
    def _sources(self) -> dict[Label, list[Label]]:
        """The blocks that jump to each label, and perhaps some that no longer do."""
        return predecessors(self.info.function.graph)

    @cached_property
    def _names(self) -> set[str]:
        return {name for node in self.info.function.graph.nodes() for name in node.writes()}

    # Asking

    def nodes(self, labels: Iterable[Label]) -> list[Instruction]:
        """The middle nodes of these blocks."""
        return [node for label in labels for node in self.blocks[label][1:-1]]

    def has(self, loop: Loop, *opcodes: Opcode) -> bool:
        """Whether some node of a loop, as the pass was given it, has one of these opcodes."""
        return not self.info.opcodes(loop).isdisjoint(opcodes)

    def successors(self, label: Label) -> Sequence[Label]:
        """Where a block may go."""
        return cast(Last, self.blocks[label][-1]).successors()

    def check_hot(self, loop: Loop) -> None:
        """Decline a loop that is not worth transforming, which takes no analysis to see."""
        prefer(loop.head in self.info.hot, "it is not a fallback")
        prefer(type(self.blocks[loop.head][0]) is not Bounded, "no other rule has made it")

    def hot_loop(self, loop: Loop) -> Description:
        """The description of a counted loop that is worth transforming."""
        self.check_hot(loop)
        if not (description := self.info.describe(loop)) or not description.exits:
            raise Declined("it has one way in, and a test that counts its iterations")
        return description

    def span(self, loop: Loop) -> Span:
        """The source of a loop's head."""
        span: Span = self.info.function.graph.blocks[loop.head].last.span
        return span

    def trying(self, rules: str, loop: Loop) -> _Trial:
        """Around some rules' attempt on a loop. If they decline, note why, and go on."""
        return _Trial(self, rules, loop)

    def draw(
        self, rule: str, node: Instruction, new: Sequence[Instruction], reason: object
    ) -> None:
        """Pay for a rewrite, or decline it for lack of fuel. `new` stands for all that it adds."""
        if not self._fuel.draw(rule, node, Graph.of_nodes(new), reason, stage="loops"):
            raise Declined("there is fuel")
        self.is_changed = True

    # Changing

    def fresh(self, stem: str) -> Var:
        """A new variable."""
        name = next(name for n in count(1) if (name := f"${stem}{n}") not in self._names)
        self._names.add(name)
        return Var(name)

    def block(self, name: str | Label, *nodes: Instruction, is_bounded: bool = False) -> Label:
        """Add a block with these nodes after its first."""
        label = Label(name) if isinstance(name, str) else name
        self.add([(Bounded if is_bounded else Enter)(label, span=nodes[-1].span), *nodes])
        return label

    def add(self, *blocks: Block) -> None:
        """Add blocks, or put them in place of those with their labels."""
        for block in blocks:
            self.blocks[label := label_of(block)] = block
            for target in self.successors(label):
                if label not in (sources := self._sources.setdefault(target, [])):
                    sources.append(label)

    def copy(self, labels: Iterable[Label], expand: Expansion | None = None) -> dict[Label, Label]:
        """Add a copy of each block, and give its label by the old one. Jumps among them follow."""
        fresh = {label: Label(label.name) for label in labels}
        for label in fresh:
            first, *middles, last = self.blocks[label]
            if expand:
                middles = [
                    new for site in self.info.definitions.sites[label][1:-1] for new in expand(site)
                ]
            first, last = (end.map_labels(lambda to: fresh.get(to, to)) for end in (first, last))
            self.add([first, *middles, last])
        return fresh

    def end(self, label: Label, *nodes: Instruction) -> None:
        """Put these nodes in place of a block's last."""
        self.add([*self.blocks[label][:-1], *nodes])

    def redirect(self, sources: Iterable[Label], old: Label, new: Label) -> None:
        """Make these blocks jump to `new` where they jump to `old`."""
        for label in sources:
            self.end(label, self.blocks[label][-1].map_labels(lambda to: new if to is old else to))

    def entries(self, loop: Loop) -> list[Label]:
        """The blocks outside a loop that lead to its head."""
        return [label for label in self._sources[loop.head] if label not in loop.labels]

    def finish(self) -> FunctionGraph:
        """The function with the blocks that can be reached."""
        function = self.info.function
        return function.with_graph(self.graph_from(function.entry)) if self.is_changed else function

    def graph_from(self, entry: Label) -> Graph[C, C]:
        """The blocks that a label leads to. A sole successor joins its block."""
        ways_in = Counter(pending := [entry])
        for label in pending:
            for target in self.successors(label):
                pending += () if target in ways_in else [target]
                ways_in[target] += 1
        kept = {label: self.blocks[label] for label in pending}
        for block in filter(None, map(kept.get, pending)):
            while type(last := block[-1]) is Goto and ways_in[last.target] == 1:
                block[-1:] = kept.pop(last.target)[1:]
        return Graph.of_blocks(kept.values())


class _Trial:
    def __init__(self, editor: Editor, rules: str, loop: Loop) -> None:
        self._editor, self._rules, self._loop = editor, rules, loop

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if isinstance(error, Declined) and self._loop.head in self._editor.info.hot:
            span, condition = self._editor.span(self._loop), str(error)
            self._editor.remarks += [Remark(rule, span, condition) for rule in self._rules.split()]
        return isinstance(error, Declined)
