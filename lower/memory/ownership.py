"""Reference counts, inserted after SSA.

Each owner that a function makes, is given by a call, or merges in a phi node has a slot that
holds one reference. The slot is emptied when the owner dies, and when the function leaves by
any exit. A view shares its base's owner word, and arguments are borrowed, so neither counts.

The rewrite `reuse_buffer` has the slot of an allocation in a loop keep a small block. A later
iteration uses it again once nothing else refers to it.
"""

from collections.abc import Iterable

from lower.boundary import capi
from lower.memory import owners
from lower.memory.liveness import Liveness
from lower.ssa.bodies import BodyBuilder
from lower.ssa.ir import Function, Instruction, Leave
from typeinfer.machine import Word
from typeinfer.machine.primitives import Primitive
from typeinfer.types import OWNER

_MOST_RELEASED_SINGLY = 2


def count_references(m: BodyBuilder, function: Function) -> tuple[Word, int] | None:
    """Insert the calls that retain and release owners. Gives the slots' address and number."""
    owned = _owned_words(function)
    if owned or OWNER in function.results:
        (slots := _Slots(m, function, owned)).insert()
        return (slots.frame, slots.size // 8) if owned else None
    for block in function.blocks:
        block.instructions = [i for i in block.instructions if i.primitive is not Primitive.KEEP]
    return None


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


class _Slots:
    """The slots of one function, and the calls that fill and empty them."""

    def __init__(self, m: BodyBuilder, function: Function, owned: list[Word]) -> None:
        self.m, self.function, self.owned = m, function, owned
        self.rank = {word: i for i, word in enumerate(owned)}
        self.slots: dict[Word, Word] = {}
        liveness = Liveness(function, set(owned))
        self.live_out = liveness.at_end
        self.reused = {
            each.results[0]
            for block in liveness.blocks_in_loops()
            for each in block.instructions
            if each.detail is owners.allocate
            and m.accounts[each.results[0]].draw("reuse_buffer", "it is allocated in a loop")
        }
        self.size = 8 * len(owned) + owners.SPARE * len(self.reused)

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
            filled = set().union(*(self.live_out[source] for source, _ in incoming[block]))
            for word in merged:
                self._fill(word, filled)

            last_use = {
                word: position
                for position, each in enumerate(original)
                for word in (*each.operands, *each.results)
                if word in self.slots
            }
            leaves = isinstance(block.terminator, Leave)
            arriving = filled.union(merged)
            dying: dict[int, list[Word]] = {}
            for word in (arriving | last_use.keys()) - self.live_out[block]:
                dying.setdefault(last_use.get(word, -1), []).append(word)
            if not leaves:
                self._retire(dying.get(-1, ()))
            for position, each in enumerate(original):
                m.span = each.span
                if each.detail is owners.append_text:
                    each = self._using_up(each, dying.get(position, ()))
                self._copy(each, filled)
                self._retire(dying.get(position, ()))
            if isinstance(block.terminator, Leave):
                self._leave(block.terminator, dying.get(-1, []))

    def _using_up(self, append: Instruction, dying: Iterable[Word]) -> Instruction:
        """`append_text`, given the slot of its first string if that dies there."""
        _, text, more = append.operands
        return (
            append._replace(operands=[self.slots[text], text, more]) if text in {*dying} else append
        )

    def _reserve(self) -> None:
        """The slots are side by side, so that one call empties them all."""
        m, offset = self.m, 0
        self.frame = m.stack(self.size)
        m.call(capi.memset, self.frame, 0, self.size)
        for word in self.owned:
            self.slots[word] = m.offset(self.frame, offset)
            offset += 8 + owners.SPARE * (word in self.reused)

    def _copy(self, instruction: Instruction, filled: set[Word]) -> None:
        m, results, routine = self.m, instruction.results, instruction.detail
        if not self.reused.isdisjoint(results):
            operands = [self.slots[results[0]], *instruction.operands]
            m.block.instructions.append(
                instruction._replace(operands=operands, detail=owners.reallocate)
            )
        elif instruction.primitive is not Primitive.KEEP:
            if any(routine is each for each in owners.IN_LINE):
                given = routine.body(m, *instruction.operands)
                instruction = Instruction(Primitive.CAST, results, [given], None, m.span)
            m.block.instructions.append(instruction)
            for word in results:
                if word in self.slots:
                    self._fill(word, filled)

    def _fill(self, word: Word, filled: set[Word]) -> None:
        """Put a reference in its slot, which is empty unless it was `filled` as the block began."""
        if word in filled:
            self.m.call(owners.replace, self.slots[word], word)
        else:
            self.m.store(word, self.slots[word])

    def _retire(self, words: Iterable[Word]) -> None:
        for word in sorted(words, key=self.rank.__getitem__):
            if word in self.reused:
                self.m.call(owners.retire, self.slots[word])
            else:
                self.m.call(owners.replace, self.slots[word], 0)

    def _leave(self, leave: Leave, dead: list[Word]) -> None:
        """Give away the result's references, and release the others: a few singly, or else all."""
        m, given = self.m, set()
        for word in leave.results:
            if word in self.slots and word not in given:
                given.add(word)
                m.store(word.like(0), self.slots[word])
            elif word.type is OWNER and word.constant is None:
                m.call(owners.retain, word)
        if self.reused or len(dead) > _MOST_RELEASED_SINGLY:
            m.call(owners.release_all, self.frame, self.size // 8)
        else:
            self._retire(dead)
