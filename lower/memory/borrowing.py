"""The rewrite `borrow_item`: an item that its container keeps alive needs no count of its own.

In `table[i][j]`, the row is read and used before anything can take it out of the table. So the
table is kept alive for as long as the row is used, and the row's retain and release both go.
"""

from lower.memory import owners
from lower.memory.liveness import live_at_any, passed_on
from lower.ssa.bodies import BodyBuilder, calls_body
from lower.ssa.ir import Function, Instruction
from typeinfer.legality import legal
from typeinfer.machine import Word
from typeinfer.machine.primitives import Primitive


def borrow_items(m: BodyBuilder, function: Function) -> None:
    """Drop the count of each item that is dead before any container can lose one."""
    reads = (i for b in function.blocks for i in b.instructions if i.detail is owners.share_item)
    containers = {each.results[0]: each.operands[1] for each in reads}
    if not containers:
        return
    leaving = {word for block in function.blocks for word in passed_on(block)}
    containers = {item: whole for item, whole in containers.items() if legal(item not in leaving)}
    _keep_containers(function, containers)
    at_risk = _live_across_a_loss(function, set(containers))
    reason = "no container loses an item while this one is in use"
    for block in function.blocks:
        for position, each in enumerate(block.instructions):
            if each.detail is not owners.share_item or (item := each.results[0]) not in containers:
                continue
            if legal(item not in at_risk) and m.accounts[item].draw("borrow_item", reason):
                copy = Instruction(Primitive.CAST, [item], each.operands[:1], None, each.span)
                block.instructions[position] = copy


def _keep_containers(function: Function, containers: dict[Word, Word]) -> None:
    """Make each use of an item one of its container too, and of whatever holds that."""
    for block in function.blocks:
        original, block.instructions = block.instructions, []
        for each in original:
            block.instructions.append(each)
            kept = [containers[word] for word in each.operands if word in containers]
            for word in kept:  # the list grows as outer containers are found
                kept += [containers[word]] if word in containers else []
            if kept:
                block.instructions.append(Instruction(Primitive.KEEP, (), kept, None, each.span))


def _live_across_a_loss(function: Function, items: set[Word]) -> set[Word]:
    def may_lose(each: Instruction) -> bool:
        is_loss = each.detail is owners.discard_item or each.detail is owners.take_item
        return is_loss or calls_body(each)

    return live_at_any(function, items, may_lose)
