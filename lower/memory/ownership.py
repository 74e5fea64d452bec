"""Reference counts, inserted after SSA.

Each owner that a function makes, is given by a call, or merges in a phi node has a slot that
holds one reference. The slot is emptied when the owner dies, and when the function leaves by
any exit. A view shares its base's owner word, and arguments are borrowed, so neither counts.

The rewrite `reuse_buffer` has the slot of an allocation in a loop keep a small block. A later
iteration uses it again once nothing else refers to it.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from hoopl import Backward, First, Graph, Label, Last, loop_nest
from hoopl.lattices import SetUnion
from lower.boundary import capi
from lower.memory import owners
from lower.ssa.bodies import BodyBuilder
from lower.ssa.ir import Block, Function, Instruction, Leave
from typeinfer.machine import Word
from typeinfer.machine.primitives import Primitive
from typeinfer.types import OWNER


def count_references(m: BodyBuilder, function: Function) -> None:
    """Insert the calls that retain and release the function's owners."""
    owned = _owned_words(function)
    if owned or OWNER in function.results:
        _Slots(m, function, owned).insert()


def _owned_words(function: Function) -> list[Word]:
    calls = (i for b in function.blocks for i in b.instructions if i.primitive is Primitive.CALL)
    owned = [word for call in calls for word in call.results if word.type is OWNER]
    flows: dict[Word, list[Word]] = {}
    for block in function.blocks if owned else ():
        for edge in block.edges:
            for argument, parameter in zip(edge.arguments, edge.target.parameters, strict=True):
                flows.setdefault(argument, []).append(parameter)
    for word in owned:  # the list grows as phi nodes are found
        owned += flows.pop(word, ())
    return list(dict.fromkeys(owned))


class _Start(First):
    def __init__(self, label: Label) -> None:
        self.label: Label = label


class _Summary(Last):
    """A whole block, as liveness sees it."""

    def __init__(self, block: Block, labels: Mapping[Block, Label], tracked: set[Word]) -> None:
        self.targets = [labels[edge.target] for edge in block.edges]
        used = [word for each in block.instructions for word in each.operands]
        made = [word for each in block.instructions for word in each.results]
        self.used = frozenset(tracked.intersection(used + _passed_on(block)))
        self.made = frozenset(tracked.intersection(made + block.parameters))

    def successors(self) -> list[Label]:
        return self.targets


def _passed_on(block: Block) -> list[Word]:
    if isinstance(block.terminator, Leave):
        return list(block.terminator.results)
    return [word for edge in block.edges for word in edge.arguments]


def _liveness(node: _Start | _Summary, live: Any) -> frozenset[Word]:
    """After a summary, `live` has a set for each successor."""
    if isinstance(node, _Start):
        return frozenset(live)
    return node.used.union(*(live[label] for label in node.targets)) - node.made


class _Slots:
    """The slots of one function, and the calls that fill and empty them."""

    def __init__(self, m: BodyBuilder, function: Function, owned: list[Word]) -> None:
        self.m, self.function, self.owned = m, function, owned
        self.rank = {word: i for i, word in enumerate(owned)}
        self.slots: dict[Word, Word] = {}
        labels, tracked = {block: Label() for block in function.blocks}, set(owned)
        graph = Graph.of_blocks(
            (_Start(label), _Summary(block, labels, tracked)) for block, label in labels.items()
        )
        entries = [labels[function.blocks[0]]]
        in_loops = {label for loop in loop_nest(graph, entries) for label in loop.labels}
        self.reused = {
            each.results[0]
            for block in function.blocks
            for each in (block.instructions if labels[block] in in_loops else ())
            if each.detail is owners.allocate
            and m.accounts[each.results[0]].draw("reuse_buffer", "it is allocated in a loop")
        }
        self.size = 8 * len(owned) + owners.SPARE * len(self.reused)
        facts = Backward(SetUnion(), _liveness).run(graph, entries).facts
        self.live_in = {block: facts[label] for block, label in labels.items()}
        self.live_out = {
            block: tracked.intersection(_passed_on(block)).union(
                *(self.live_in[edge.target] for edge in block.edges)
            )
            for block in function.blocks
        }

    def insert(self) -> None:
        m, incoming = self.m, self.function.incoming()
        for block in self.function.blocks:
            original, block.instructions, m.block = block.instructions, [], block
            m.span = original[0].span if original else block.terminator.span
            if block is self.function.blocks[0] and self.owned:
                self._reserve()
            merged = [word for word in block.parameters if word in self.slots]
            for word in merged:  # all before any is released: one may be another's old value
                m.call(owners.retain, word)
            for word in merged:
                m.call(owners.replace, self.slots[word], word)

            last_use = {
                word: position
                for position, each in enumerate(original)
                for word in (*each.operands, *each.results)
                if word in self.slots
            }
            leaves = isinstance(block.terminator, Leave)
            arriving = set(merged).union(*(self.live_out[source] for source, _ in incoming[block]))
            dying: dict[int, list[Word]] = {}
            for word in (arriving | last_use.keys()) - self.live_out[block]:
                dying.setdefault(last_use.get(word, -1), []).append(word)
            if not leaves:
                self._retire(dying.get(-1, ()))
            for position, each in enumerate(original):
                m.span = each.span
                if each.detail is owners.append_text and each.operands[1] in set(
                    dying.get(position, ())
                ):
                    each = each._replace(
                        operands=[self.slots[each.operands[1]], *each.operands[1:]]
                    )
                self._copy(each)
                self._retire(dying.get(position, ()))
            if isinstance(block.terminator, Leave):
                self._leave(block.terminator)

    def _reserve(self) -> None:
        """The slots are side by side, so that one call empties them all."""
        m, offset = self.m, 0
        self.frame = m.stack(self.size)
        m.call(capi.memset, self.frame, 0, self.size)
        for word in self.owned:
            self.slots[word] = m.offset(self.frame, offset)
            offset += 8 + owners.SPARE * (word in self.reused)

    def _copy(self, instruction: Instruction) -> None:
        m = self.m
        if not self.reused.isdisjoint(instruction.results):
            operands = [self.slots[instruction.results[0]], *instruction.operands]
            m.block.instructions.append(
                instruction._replace(operands=operands, detail=owners.reallocate)
            )
        elif instruction.primitive is not Primitive.KEEP:
            m.block.instructions.append(instruction)
            for word in instruction.results:
                if word in self.slots:
                    m.call(owners.replace, self.slots[word], word)

    def _retire(self, words: Iterable[Word]) -> None:
        for word in sorted(words, key=self.rank.__getitem__):
            if word in self.reused:
                self.m.call(owners.retire, self.slots[word])
            else:
                self.m.call(owners.replace, self.slots[word], 0)

    def _leave(self, leave: Leave) -> None:
        for word in leave.results:
            if word.type is OWNER and word.constant is None:
                self.m.call(owners.retain, word)
        if self.owned:
            self.m.call(owners.release_all, self.frame, self.size // 8)
