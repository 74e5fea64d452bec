"""The loops of a function, with all that is worked out about them on demand."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from cfg import FunctionGraph, live_variables
from cfg.ir.control import Attempt
from hoopl import Label, Loop, loop_nest
from hoopl.graphs.traversal import loops_within
from typeinfer.analysis.definitions import Definitions
from typeinfer.analysis.loops.description import Description, Region
from typeinfer.ir.hints import Unlikely
from typeinfer.ir.operation import applied
from typeinfer.legality import legal


class LoopInfo:
    """The analyses of one graph, which stay true for as long as no pass changes it."""

    def __init__(self, function: FunctionGraph) -> None:
        self.function = function
        self.nest = loop_nest(function.graph, [function.entry])
        self.outermost = list(self._without_handlers(self.nest))
        self.loops = loops_within(self.outermost)
        """All but those in which an exception can be caught, whose edges no pass could keep."""
        self._described: dict[tuple[Label, bool], Description | None] = {}
        self._opcodes: dict[Label, set[object]] = {}

    @cached_property
    def definitions(self) -> Definitions:
        return Definitions(self.function, loops_within(self.nest))

    @cached_property
    def live(self) -> Mapping[Label, frozenset[str]]:
        return live_variables(self.function)

    @cached_property
    def hot(self) -> set[Label]:
        """The blocks that can be reached without going an unlikely way."""
        hot, pending = {self.function.entry}, [self.function.entry]
        while pending:
            last = self.function.graph.blocks[pending.pop()].last
            targets = {last.if_false} if type(last) is Unlikely else set(last.successors())
            pending += targets - hot
            hot |= targets
        return hot

    def describe(self, loop: Loop, *, fold: bool = True) -> Description | None:
        """A loop in terms of the values that enter it, or None if it has a second way in.

        With `fold`, a variable that is known to enter as a constant is that constant.
        """
        if (key := (loop.head, fold)) not in self._described:
            self._described[key] = None
            nest = loops_within([loop])
            if legal(all(each.head in self.definitions.natural for each in nest)):
                region = Region(self.definitions, loop.labels, nest, fold=fold)
                self._described[key] = region.loops[loop.head]
        return self._described[key]

    def opcodes(self, loop: Loop) -> set[object]:
        """Those of a loop's operations, and those that a rewritten one says that it stands for."""
        if loop.head not in self._opcodes:
            found = set[object]().union(*map(self.opcodes, loop.children))
            for label in set(loop.labels).difference(*(child.labels for child in loop.children)):
                values = filter(None, map(applied, self.function.graph.blocks[label]))
                found.update([value.operation.stands_for for value in values])
            self._opcodes[loop.head] = found
        return self._opcodes[loop.head]

    def carried(self, loop: Loop) -> list[str]:
        """The variables whose values pass from an iteration to the next, or out of the loop."""
        live = self.live[loop.head]
        return [name for name in self.definitions.assigned[loop.head] if name in live]

    def _without_handlers(self, loops: Iterable[Loop]) -> Iterator[Loop]:
        blocks = self.function.graph.blocks
        for loop in loops:
            if any(type(blocks[label].last) is Attempt for label in loop.labels):
                yield from self._without_handlers(loop.children)
            else:
                yield loop
