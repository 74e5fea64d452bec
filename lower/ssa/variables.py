"""The variables of a graph, as words, and how they cross its edges.

Liveness keeps the SSA pruned: a dead variable crosses no edge, so it never gets a phi node.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import partial

from cfg import FunctionGraph, RequireBound, live_variables
from cfg.ir.nodes import is_hidden
from hoopl import Label, Loop, loop_nest
from hoopl.graphs.traversal import loops_within
from lower.ssa.blocks import Arrival, Values
from lower.ssa.bodies import BodyBuilder
from lower.ssa.ir import Block, Jump
from typeinfer.ir.hints import Bounded
from typeinfer.ir.verifier import types_at
from typeinfer.machine import Datum, Word, convert
from typeinfer.machine.primitives import INDEPENDENT
from typeinfer.machine.records import words_of
from typeinfer.types import BOOL, OBJECT, Type, leaves


def _flag(name: str) -> Hashable:
    """The key of the bool that says whether a variable is bound."""
    return name, "is bound"


class Variables:
    """The datum that each variable holds at the point being built.

    Blocks must be entered in reverse postorder, so that only back edges are yet to come.
    """

    def __init__(self, m: BodyBuilder, function: FunctionGraph, arguments: Sequence[Datum]) -> None:
        self._m, self.function, self._graph = m, function, function.graph.blocks
        self._live = live_variables(function)
        self._types = types_at(function, [datum.type for datum in arguments], self._live)
        self._checked = {n.name for n in function.graph.nodes() if type(n) is RequireBound}
        self._edge_counts = Counter(s for at in self._live for s in self._graph[at].successors())
        loops = loops_within(loop_nest(function.graph, [function.entry]))
        self._independent = {
            label for loop in loops if self._hints(loop.head)[1] for label in loop.labels
        }
        self._changing = {loop.head: self._changed_by(loop) for loop in loops}
        """For each loop's head, the variables that a back edge may bring other words for."""
        self._blocks = {label: m.new_block(label.name or "block") for label in self._graph}
        self._arrivals: dict[Label, list[Arrival]] = defaultdict(list)
        self._landings: dict[Label, list[tuple[Block, Values]]] = defaultdict(list)
        """For each handler, its attempts' landings, and the variables as each attempt began."""
        self._inherited: dict[Label, Values] = {}
        """What a fork left for a block that nothing else leads to."""
        self._carried: dict[Label, list[Hashable]] = {}
        """The parameters of each loop's head that has been entered."""
        self._values: Values = {
            _flag(name): m.constant(BOOL, name in function.parameters) for name in self._checked
        }
        self._values.update(zip(function.parameters, arguments, strict=True))

    def _changed_by(self, loop: Loop) -> set[str]:
        inside = Counter(s for label in loop.labels for s in self._graph[label].successors())
        if any(inside[at] < self._edge_counts[at] for at in loop.labels if at is not loop.head):
            return set(self._live[loop.head])  # a second way in brings words of its own
        nodes = (node for label in loop.labels for node in self._graph[label])
        return {name for node in nodes for name in node.writes()}

    def _hints(self, head: Label) -> tuple[bool, bool]:
        """Whether a loop is said to be small, and whether to be independent."""
        first = self._graph[head].first
        return (first.is_small, first.is_independent) if type(first) is Bounded else (False, False)

    @property
    def has_loops(self) -> bool:
        """Whether the function has a loop."""
        return bool(self._changing)

    # Within a block

    def get(self, name: str) -> Datum | None:
        """A variable's datum, or None if it has no one type here, when only a copy may read it."""
        return self._values.get(name)

    def set(self, name: str, datum: Datum | None) -> None:
        """Bind a variable."""
        if datum is None:
            self._values.pop(name, None)
        else:
            self._values[name] = datum
        if type(datum) is Word and datum.name[:1] == "." and not is_hidden(name):
            datum.name = name + datum.name
        if name in self._checked:
            self._values[_flag(name)] = self._m.constant(BOOL, True)

    def unbind(self, name: str) -> None:
        """Leave a variable without a value."""
        self._values.pop(name, None)
        if name in self._checked:
            self._values[_flag(name)] = self._m.constant(BOOL, False)

    def convert(self, name: str, kind: Type) -> None:
        """Hold a variable as another type, and leave it as bound or unbound as it was."""
        if (datum := self._values.get(name)) is None:
            return
        m, converted = self._m, partial(convert, self._m, datum, kind)
        if name in self._checked and OBJECT in leaves([kind]):  # an unbound one cannot be boxed
            self._values[name] = m.choose(self.is_bound(name), converted, partial(m.zero, kind))
        else:
            self._values[name] = converted()

    def is_bound(self, name: str) -> Word:
        """The word that says whether a variable is bound."""
        flag: Word = self._values[_flag(name)]
        return flag

    # Leaving a block

    def jump(self, label: Label) -> None:
        """End the block with an edge to a label."""
        self._cross(label, self._crossing_to(label))

    def attempt(self, body: Label, handler: Label) -> Block:
        """End the block with an edge to the body. Gives the landing for the body's failures."""
        landing = self._m.new_landing("caught")
        self._landings[handler].append((landing, self._crossing_to(handler)))
        if (side := self._sole_way_into(body)) is None:
            self.jump(body)
        else:
            self._m.jump(side, {})
        return landing

    def land(self, handler: Label) -> None:
        """Make a handler's edges. It follows its attempts' bodies, so their failures are known."""
        for landing, values in self._landings.pop(handler, ()):
            if landing in self._m.failed_to:
                self._m.catch(landing)
                self._cross(handler, values)

    def _cross(self, label: Label, values: Values) -> None:
        m = self._m
        if (carried := self._carried.get(label)) is None:
            self._arrivals[label].append(m.jump(self._blocks[label], values))
        else:
            m.jump_carrying(self._blocks[label], values, carried)
            m.block.terminator = Jump(m.block.edges[0], m.span, *self._hints(label))

    def fork(self, condition: Word, if_true: Label, if_false: Label, **hints: bool) -> None:
        """End the block with two edges. One into a join gets a block of its own."""
        m, labels = self._m, (if_true, if_false)
        sides = [self._sole_way_into(label) or m.new_block("edge") for label in labels]
        m.fork(condition, sides[0], sides[1], **hints)
        for label, side in zip(labels, sides, strict=True):
            if side is not self._blocks[label]:
                m.start(side)
                self.jump(label)

    def _sole_way_into(self, label: Label) -> Block | None:
        if self._edge_counts[label] > 1:
            return None
        names, budget = self._live[label], self._m.budget
        kept = (*names, *map(_flag, names & self._checked))
        values = {key: self._values[key] for key in kept if key in self._values}
        self._inherited[label] = values | {budget: budget.get()}
        return self._blocks[label]

    def _crossing_to(self, label: Label) -> Values:
        """The variables that are live at a label. One that is unbound is checked before a read."""
        m = self._m
        values: Values = {}
        for name, kind in sorted(self._types[label].items()):
            values[name] = self._values[name] if name in self._values else m.zero(kind)
        m.in_registers([word for datum in values.values() for word in words_of(datum)])
        for name in sorted(self._live[label] & self._checked):
            values[_flag(name)] = self._values.get(_flag(name), m.constant(BOOL, False))
        values[m.budget] = m.budget.get()
        return values

    # Entering a block

    def is_reached(self, label: Label) -> bool:
        """Whether an edge leads to the label. A user's node need not go to all its successors."""
        return label in self._inherited or label in self._arrivals

    def enter(self, label: Label) -> None:
        """Start the block of a label, with a phi node for each variable whose edges differ."""
        m, block = self._m, self._blocks[label]
        if label in self._inherited:
            m.start(block)
            self._values = self._inherited.pop(label)
        else:
            self._values = m.start_join(block, self._arrivals.pop(label))
        if self._independent:
            m._access = INDEPENDENT if label in self._independent else None
        if label in self._changing:
            self._start_loop(label)
        m.cells = {m.budget: self._values.pop(m.budget)}

    def _start_loop(self, label: Label) -> None:
        """The edges from outside have met in a block before the head. Back edges go to the head."""
        m, names = self._m, self._changing[label]
        changing = {m.budget, *names, *map(_flag, names & self._checked)}
        carried = [key for key in self._values if key in changing]
        m.block.name = f"before.{m.block.name}"
        self._carried[label], self._blocks[label] = carried, m.new_block(label.name or "loop")
        self._values = m.start_loop(self._blocks[label], self._values, carried)
