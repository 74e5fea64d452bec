"""Lay down nodes in the order of the source, and end with a tidy graph."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any, TypeAlias

from cfg.frontend.limits import MAX_OPERATIONS, too_large
from cfg.ir import intrinsics
from cfg.ir.control import Guarded
from cfg.ir.nodes import (
    Assign,
    Branch,
    Enter,
    Goto,
    Instruction,
    Perform,
    RequireBound,
    Unbind,
    is_temporary,
)
from cfg.ir.spans import Span
from cfg.ir.values import Call, Const, Operand, Value, Var
from hoopl import C, Graph, Label

Blocks: TypeAlias = dict[Label, list[Any]]
"""The nodes of each block but its `Enter`. Only a loop's back edge leads to an earlier block."""

_EVERYTHING = -1


def call_to(function: Callable[..., Any], *arguments: Operand) -> Call:
    """The call of an intrinsic."""
    return Call(Const(function), arguments)


def tuple_of(items: Sequence[Operand]) -> Value:
    """A tuple display, which is a constant if all its items are."""
    constants = [item.value for item in items if type(item) is Const]
    if len(constants) == len(items):
        return Const(tuple(constants))
    return call_to(intrinsics.make_tuple, *items)


class Builder:
    """Appends to a current block. Where control cannot reach there is none, and nodes are dropped.

    It also knows which variables are assigned on every path to the current point. One sweep is
    enough for that: a loop's back edge brings news only of the variables that are ever `deleted`.
    """

    def __init__(
        self, function: Span, deleted: Iterable[str] = (), limit: int = MAX_OPERATIONS
    ) -> None:
        self.entry = Label("entry")
        self.blocks: Blocks = {self.entry: []}
        self.handler: Label | None = None
        """Where an exception goes from here, unless it leaves the function."""
        self.loop_heads: dict[Label, Label | None] = {}
        """The handler at the head of each loop."""
        self._function, self._limit = function, limit
        self._current: list[Instruction] | None = self.blocks[self.entry]
        self._size = self._temporaries = self._states = 0
        self._bits = {name: 1 << index for index, name in enumerate(deleted)}
        self._deleted = sum(self._bits.values())
        self._bound = 0
        """A set of variables, as bits."""
        self._bound_at: dict[Label, int] = {}

    def temporary(self) -> str:
        """A new variable for part of an expression."""
        self._temporaries += 1
        return f"%{self._temporaries}"

    def state(self) -> str:
        """A new variable that may last over statements and iterations."""
        self._states += 1
        return f"${self._states}"

    @property
    def reachable(self) -> bool:
        """Whether control can come to the current point."""
        return self._current is not None

    def is_bound(self, name: str) -> bool:
        """Whether every path to the current point gives the variable a value."""
        return bool(self._bound & self._bits.get(name, 0))

    def mark_bound(self, name: str) -> None:
        """Note that the variable has a value from here on."""
        self._bound |= self._bits.setdefault(name, 1 << len(self._bits))

    def emit(self, node: Instruction) -> None:
        """Append a middle node. If it may raise and there is a handler, it ends its block."""
        if self.handler and node.may_raise:
            normal = Label("then")
            self._close(Guarded(node, normal, self.handler, span=node.span))
            self.start(normal)
        elif self._current is not None:
            self._current.append(node)
            self._size += 1
            if self._size > self._limit:
                raise too_large(self._function)

    def assign(self, target: str, value: Value, span: Span, named: Span | None = None) -> Var:
        """`target = value`. The source may have `named` the target."""
        self.emit(Assign(target, value, span=span, target_span=named))
        if not is_temporary(target):
            self.mark_bound(target)
        return Var(target)

    def compute(self, value: Value, span: Span) -> Var:
        """Put a value in a new temporary."""
        self.emit(Assign(target := self.temporary(), value, span=span))
        return Var(target)

    def as_operand(self, value: Value, span: Span) -> Operand:
        """The value itself if it is a variable or a constant, or else a temporary that holds it."""
        return value if type(value) is Var or type(value) is Const else self.compute(value, span)

    def keep(self, value: Value, span: Span) -> Var:
        """Put a value where it lasts for the rest of its statement."""
        return self.assign(self.state(), value, span)

    def perform(self, value: Value, span: Span) -> None:
        """Compute a value for its effect alone."""
        self.emit(Perform(value, span=span))

    def take_back(self, operand: Operand) -> Assign | None:
        """Remove the last node if it made this temporary, so that its value can go elsewhere."""
        last = self._current[-1] if self._current else None
        is_newest = type(operand) is Var and operand.name == f"%{self._temporaries}"
        if not (is_newest and type(last) is Assign and Var(last.target) == operand):
            return None
        assert self._current
        self._current.pop()
        self._temporaries -= 1
        return last

    def read(self, name: str, span: Span) -> Var:
        """The variable, after a check if it may have no value."""
        if not self.is_bound(name):
            self.emit(RequireBound(name, span=span))
            self.mark_bound(name)
        return Var(name)

    def unbind(self, name: str, span: Span) -> None:
        """Leave the variable without a value."""
        self.emit(Unbind(name, span=span))
        self._bound &= ~self._bits.get(name, 0)

    def end(self, last: Instruction) -> None:
        """End the current block."""
        if self.handler and last.may_raise:
            last = Guarded(last, None, self.handler, span=last.span)
        self._close(last)

    def _close(self, last: Any) -> None:
        if self._current is not None:
            self._current.append(last)
            self._size += 1
            for label in last.successors():
                self._bound_at[label] = self._bound_at.get(label, _EVERYTHING) & self._bound
            self._current = None

    def goto(self, target: Label, span: Span) -> None:
        """End the current block with a jump."""
        if self._current is not None:
            self._close(Goto(target, span=span))

    def branch(self, condition: Operand, if_true: Label, if_false: Label, span: Span) -> None:
        """End the current block with a choice."""
        self.end(Branch(condition, if_true, if_false, span=span))

    def start(self, label: Label) -> None:
        """Begin a block. The one before must have ended, and so must all that jump forward here."""
        assert self._current is None
        if label in self._bound_at:
            self._current = self.blocks[label] = []
            self._bound = self._bound_at[label]

    def fall_into(self, label: Label, span: Span) -> None:
        """End the current block, and go on in another."""
        self.goto(label, span)
        self.start(label)

    def start_loop(self, head: Label, span: Span) -> None:
        """Go on in a block to which later ones jump back."""
        self.fall_into(head, span)
        self.loop_heads[head] = self.handler
        self.enter_loop(span)

    def enter_loop(self, span: Span) -> None:
        """Note that the block just begun is the head of a loop."""
        self._bound &= ~self._deleted

    def finish(self) -> Graph[C, C]:
        """The graph, with no needless jump. This uses up `blocks`."""
        blocks = self.blocks
        holding = _blocks_holding_temporaries(blocks)
        _skip_empty_blocks(blocks, self.entry)
        _separate_twin_edges(blocks, holding)
        _merge_straight_lines(blocks)
        nodes: list[Instruction] = []
        for label, body in blocks.items():
            nodes.append(Enter(label, between_statements=label not in holding, span=body[0].span))
            nodes += body
        return Graph.of_nodes(nodes)


def _blocks_holding_temporaries(blocks: Blocks) -> set[Label]:
    """No loop carries a temporary, so each lives at most from its first write to its last read."""
    written: dict[str, int] = {}
    read: dict[str, int] = {}
    for index, nodes in enumerate(blocks.values()):
        for node in nodes:
            for operand in node.operands:
                if type(operand) is Var:
                    read[operand.name] = index
            for name in node.writes():
                written.setdefault(name, index)
    changes = [0] * (len(blocks) + 1)
    for name, index in written.items():
        if is_temporary(name):
            changes[index + 1] += 1
            changes[read.get(name, index) + 1] -= 1
    return {label for label, held in zip(blocks, accumulate(changes), strict=False) if held}


def _skip_empty_blocks(blocks: Blocks, entry: Label) -> None:
    skipped: dict[Label, Label] = {}

    def destination(label: Label) -> Label:
        while label in skipped:
            label = skipped[label]
        return label

    for label, nodes in reversed(blocks.items()):
        first = nodes[0]
        # One block of an empty endless loop has to stay.
        if type(first) is Goto and label is not entry and destination(first.target) is not label:
            skipped[label] = destination(first.target)
    for label in skipped:
        del blocks[label]
    for nodes in blocks.values():
        if not skipped.keys().isdisjoint(nodes[-1].successors()):
            nodes[-1] = nodes[-1].map_labels(destination)


def _separate_twin_edges(blocks: Blocks, holding: set[Label]) -> None:
    """A node gives a fact to each successor, so in `if x: pass` the two must still differ."""
    for nodes in list(blocks.values()):
        edges = nodes[-1].successors()
        if len(edges) > 1 and edges[0] is edges[1]:
            blocks[detour := Label("then")] = [Goto(edges[0], span=nodes[-1].span)]
            labels = iter((detour, *edges[1:]))
            nodes[-1] = nodes[-1].map_labels(lambda _, labels=labels: next(labels))
            if edges[0] in holding:
                holding.add(detour)


def _merge_straight_lines(blocks: Blocks) -> None:
    entrances = Counter([label for nodes in blocks.values() for label in nodes[-1].successors()])
    for label in list(blocks):
        while (nodes := blocks.get(label)) and type(last := nodes[-1]) is Goto:
            if entrances[last.target] > 1:
                break
            nodes[-1:] = blocks.pop(last.target)
