"""Lay down nodes in the order of the source, and end with a tidy graph."""

from collections import Counter
from itertools import accumulate, count

from cfg.frontend.limits import MAX_OPERATIONS, too_large
from cfg.ir.nodes import Assign, Branch, Enter, Goto, Instruction, RequireBound, is_temporary
from cfg.ir.spans import Span
from cfg.ir.values import Operand, Value, Var
from hoopl import C, Graph, Label

_EVERYTHING = -1


class Builder:
    """Appends to a current block. Where control cannot reach there is none, and nodes are dropped.

    It also knows which variables are assigned on every path to the current point. One sweep is
    enough for that: nothing unbinds a variable, so a loop's back edge brings no news.
    """

    def __init__(self, function: Span) -> None:
        self.entry = Label("entry")
        self._function = function
        self._blocks: dict[Label, list[Instruction]] = {self.entry: []}
        self._current: list[Instruction] | None = self._blocks[self.entry]
        self._size = 0
        self._temporaries, self._states = count(1), count(1)
        self._bits: dict[str, int] = {}
        self._bound = 0
        """A set of variables, as bits."""
        self._bound_at: dict[Label, int] = {}

    def temporary(self) -> str:
        return f"%{next(self._temporaries)}"

    def state(self) -> str:
        return f"${next(self._states)}"

    @property
    def reachable(self) -> bool:
        return self._current is not None

    def is_bound(self, name: str) -> bool:
        return bool(self._bound & self._bits.get(name, 0))

    def mark_bound(self, name: str) -> None:
        self._bound |= self._bits.setdefault(name, 1 << len(self._bits))

    def emit(self, node: Instruction) -> None:
        if self._current is not None:
            self._current.append(node)
            self._size += 1
            if self._size > MAX_OPERATIONS:
                raise too_large(self._function)

    def assign(self, target: str, value: Value, span: Span) -> Var:
        self.emit(Assign(target, value, span=span))
        if not is_temporary(target):
            self.mark_bound(target)
        return Var(target)

    def compute(self, value: Value, span: Span) -> Var:
        return self.assign(self.temporary(), value, span)

    def read(self, name: str, span: Span) -> Var:
        if not self.is_bound(name):
            self.emit(RequireBound(name, span=span))
            self.mark_bound(name)
        return Var(name)

    def end(self, last: Instruction, *successors: Label) -> None:
        if self._current is not None:
            self.emit(last)
            for label in successors:
                self._bound_at[label] = self._bound_at.get(label, _EVERYTHING) & self._bound
            self._current = None

    def goto(self, target: Label, span: Span) -> None:
        self.end(Goto(target, span=span), target)

    def branch(self, condition: Operand, if_true: Label, if_false: Label, span: Span) -> None:
        self.end(Branch(condition, if_true, if_false, span=span), if_true, if_false)

    def start(self, label: Label) -> None:
        """Begin a block. The one before must have ended, and so must all that jump forward here."""
        assert self._current is None
        if label in self._bound_at:
            self._current = self._blocks[label] = []
            self._bound = self._bound_at[label]

    def fall_into(self, label: Label, span: Span) -> None:
        self.goto(label, span)
        self.start(label)

    def finish(self) -> Graph[C, C]:
        blocks = self._blocks
        holding = _blocks_holding_temporaries(blocks)
        _skip_empty_blocks(blocks, self.entry)
        _separate_twin_edges(blocks, holding)
        _merge_straight_lines(blocks)
        return Graph.of_blocks(
            [Enter(label, between_statements=label not in holding, span=nodes[0].span), *nodes]
            for label, nodes in blocks.items()
        )


def _successors(last: Instruction) -> tuple[Label, ...]:
    return last.successors() if isinstance(last, (Goto, Branch)) else ()


def _blocks_holding_temporaries(blocks: dict[Label, list[Instruction]]) -> set[Label]:
    """No loop carries a temporary, so each lives at most from its first write to its last read."""
    written: dict[str, int] = {}
    read: dict[str, int] = {}
    for index, nodes in enumerate(blocks.values()):
        for node in nodes:
            for name in node.reads():
                read[name] = index
            if type(node) is Assign and is_temporary(node.target):
                written.setdefault(node.target, index)
    changes = [0] * (len(blocks) + 1)
    for name, index in written.items():
        changes[index + 1] += 1
        changes[read.get(name, index) + 1] -= 1
    return {label for label, held in zip(blocks, accumulate(changes), strict=False) if held}


def _skip_empty_blocks(blocks: dict[Label, list[Instruction]], entry: Label) -> None:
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
    for label, nodes in list(blocks.items()):
        last = nodes[-1]
        if label in skipped:
            del blocks[label]
        elif type(last) is Goto and last.target in skipped:
            nodes[-1] = Goto(destination(last.target), span=last.span)
        elif type(last) is Branch:
            if_true, if_false = destination(last.if_true), destination(last.if_false)
            nodes[-1] = Branch(last.condition, if_true, if_false, span=last.span)


def _separate_twin_edges(blocks: dict[Label, list[Instruction]], holding: set[Label]) -> None:
    """A branch gives a fact to each successor, so in `if x: pass` the two must still differ."""
    for nodes in list(blocks.values()):
        if type(last := nodes[-1]) is Branch and last.if_true is last.if_false:
            blocks[detour := Label("then")] = [Goto(last.if_true, span=last.span)]
            nodes[-1] = Branch(last.condition, detour, last.if_false, span=last.span)
            if last.if_true in holding:
                holding.add(detour)


def _merge_straight_lines(blocks: dict[Label, list[Instruction]]) -> None:
    entrances = Counter(label for nodes in blocks.values() for label in _successors(nodes[-1]))
    for label in list(blocks):
        while (nodes := blocks.get(label)) and type(last := nodes[-1]) is Goto:
            if entrances[last.target] > 1:
                break
            nodes[-1:] = blocks.pop(last.target)
