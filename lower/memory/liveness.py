"""Which of some words are live at the two ends of each block of a function in SSA form."""

from collections.abc import Callable, Mapping
from typing import Any

from hoopl import Backward, First, Graph, Label, Last, loop_nest
from hoopl.lattices import SetUnion
from lower.ssa.ir import Block, Fork, Function, Instruction, Leave
from typeinfer.machine import Word


class _Start(First):
    def __init__(self, label: Label) -> None:
        self.label: Label = label


class _Summary(Last):
    """A whole block, as liveness sees it."""

    def __init__(self, block: Block, labels: Mapping[Block, Label], tracked: set[Word]) -> None:
        self.targets = [labels[edge.target] for edge in block.edges]
        used = [word for each in block.instructions for word in each.operands]
        used += [block.terminator.condition] if isinstance(block.terminator, Fork) else []
        made = [word for each in block.instructions for word in each.results]
        self.used = frozenset(tracked.intersection(used + passed_on(block)))
        self.made = frozenset(tracked.intersection(made + block.parameters))

    def successors(self) -> list[Label]:
        return self.targets


def passed_on(block: Block) -> list[Word]:
    """The words that a block returns, or gives to phi nodes."""
    if isinstance(block.terminator, Leave):
        return list(block.terminator.results)
    return [word for edge in block.edges for word in edge.arguments]


def _liveness(node: _Start | _Summary, live: Any) -> frozenset[Word]:
    """After a summary, `live` has a set for each successor."""
    if isinstance(node, _Start):
        return frozenset(live)
    return node.used.union(*(live[label] for label in node.targets)) - node.made


class Liveness:
    """The solution for one function and one set of words."""

    def __init__(self, function: Function, tracked: set[Word]) -> None:
        self._labels = labels = {block: Label() for block in function.blocks}
        self._graph = Graph.of_blocks(
            (_Start(label), _Summary(block, labels, tracked)) for block, label in labels.items()
        )
        self._entries = [labels[function.blocks[0]]]
        facts = Backward(SetUnion(), _liveness).run(self._graph, self._entries).facts
        self.at_start = {block: facts[label] for block, label in labels.items()}
        self.at_end = {
            block: tracked.intersection(passed_on(block)).union(
                *(facts[labels[edge.target]] for edge in block.edges)
            )
            for block in function.blocks
        }

    def blocks_in_loops(self) -> list[Block]:
        """The blocks that may run more than once in a call."""
        inside = {at for loop in loop_nest(self._graph, self._entries) for at in loop.labels}
        return [block for block, label in self._labels.items() if label in inside]


def live_at_any(
    function: Function, tracked: set[Word], is_chosen: Callable[[Instruction], bool]
) -> set[Word]:
    """Those of some words that are live as some chosen instruction starts."""
    found: set[Word] = set()
    for block, at_end in Liveness(function, tracked).at_end.items():
        live = set(at_end)
        for each in reversed(block.instructions):
            live.difference_update(each.results)
            live.update(tracked.intersection(each.operands))
            if is_chosen(each):
                found |= live
    return found
