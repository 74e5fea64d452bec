"""Which of some words are live at the two ends of each block of a function in SSA form."""

from collections.abc import Callable, Mapping

from hoopl import Backward, Graph, Label, loop_nest
from hoopl.graphs.region import WholeBlock
from hoopl.lattices import SetUnion
from lower.ssa.ir import Block, Function, Instruction, Leave
from typeinfer.machine import Word


class _Summary(WholeBlock):
    """A whole block, as liveness sees it."""

    def __init__(self, block: Block, labels: Mapping[Block, Label], tracked: set[Word]) -> None:
        self.label = labels[block]
        self._successors = [labels[edge.target] for edge in block.edges]
        self.used = frozenset(tracked.intersection(block.used()))
        self.made = frozenset(tracked.intersection(block.made()))


def passed_on(block: Block) -> list[Word]:
    """The words that a block returns, or gives to phi nodes."""
    if isinstance(block.terminator, Leave):
        return list(block.terminator.results)
    return [word for edge in block.edges for word in edge.arguments]


def _liveness(node: _Summary, live: Mapping[Label, frozenset[Word]]) -> frozenset[Word]:
    return node.used.union(*live.values()) - node.made


class Liveness:
    """The solution for one function and one set of words."""

    def __init__(self, function: Function, tracked: set[Word]) -> None:
        self._labels = labels = {block: Label() for block in function.blocks}
        self._graph = Graph.of_blocks([_Summary(block, labels, tracked)] for block in labels)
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
