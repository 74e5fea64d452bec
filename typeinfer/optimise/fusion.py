"""Leave the items of a temporary array to the loop that reads them.

    t = a * b           t = deferred a * b      checks the shapes, and computes nothing
    s = t.sum()         s = t.sum()             one loop, which multiplies and adds

Every check stays where it was, so exceptions keep their order. Only reading `a` and `b` moves, so
nothing in between may store an item or let other code run. To the interpreter a deferred
operation means what it did before.
"""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple, TypeAlias, cast

from cfg import Assign, Const, FunctionGraph, Goto, Instruction, Var, live_variables
from hoopl import Fuel, Graph, Label, reverse_postorder
from hoopl.graphs.traversal import predecessors
from typeinfer.ir import opcodes as op
from typeinfer.ir.calls import invocation_of
from typeinfer.ir.effects import Memory
from typeinfer.ir.fusible import deferred, fusible_in
from typeinfer.ir.operation import applied, effects_of, with_operation
from typeinfer.legality import legal
from typeinfer.machine.checks import ANY_ERROR, POLL
from typeinfer.machine.records import holds_owner
from typeinfer.types import Object, Type

STAGE = "fuse"
MOST_FUSED = 48
"""Operations in one loop. More would run out of registers."""
_SAME_VIEW = "the value is the very view that it is stored to"

Origin: TypeAlias = int | str | Const
"""The index of a node, the name of a variable that the block was entered with, or a constant."""


class Use(NamedTuple):
    """A read of a value by the node at an index."""

    reader: int
    position: int | None
    """None if it is not read as an operand."""


class Uses:
    """Which node of a block made each value that another reads. Copies are looked through."""

    def __init__(self, nodes: Sequence[Instruction], live_out: Set[str]) -> None:
        self.origins: list[list[Origin]] = []
        """For each node, where each of its operands came from."""
        self.of: dict[Origin, list[Use]] = {}
        held: dict[str, Origin] = {}
        for index, node in enumerate(nodes):
            names = [each.name for each in node.operands if type(each) is Var]
            origins = [
                o if isinstance(o, Const) else held.get(o.name, o.name) for o in node.operands
            ]
            self.origins.append(origins)
            if type(node) is Assign and type(node.value) is Var:
                held[node.target] = origins[0]
                continue
            for position, origin in enumerate(origins):
                self.of.setdefault(origin, []).append(Use(index, position))
            for name in set(node.reads()).difference(names):
                self.of.setdefault(held.get(name, name), []).append(Use(index, None))
            held.update(dict.fromkeys(node.writes(), index))
        self.escaping = {held[name] for name in live_out if name in held}
        """The values that a later block may read."""


def fuse_arrays(function: FunctionGraph, fuel: Fuel) -> FunctionGraph:
    """Fuse within each block. No later stage may move code or split a block."""
    function = _with_chains_joined(function)
    live, blocks = live_variables(function), []
    has_finalisers = any(map(_gives_users_object, function.graph.nodes()))
    for label, block in function.graph.blocks.items():
        nodes = cast(list[Instruction], list(block))
        if label in live and any(map(fusible_in, nodes)):
            uses = Uses(nodes, frozenset().union(*(live[to] for to in block.successors())))
            _defer_producers(nodes, uses, fuel, has_finalisers)
            dropped = {
                index
                for index in _write_backs(nodes, uses)
                if fuel.draw("drop_write_back", nodes[index], Graph.of(), _SAME_VIEW, stage=STAGE)
            }
            nodes = [node for index, node in enumerate(nodes) if index not in dropped]
        blocks.append(nodes)
    return function.with_graph(Graph.of_blocks(blocks))


def _with_chains_joined(function: FunctionGraph) -> FunctionGraph:
    """A block that only one jump leads to joins the block before it. Pruning leaves many such."""
    sources, blocks = predecessors(function.graph), function.graph.blocks
    joined: dict[Label, list[Instruction]] = {}
    absorbed: set[Label] = set()
    for label in reverse_postorder(function.graph, [function.entry]):
        if label in absorbed:
            continue
        nodes = joined[label] = list(blocks[label])
        while type(last := nodes[-1]) is Goto and len(sources[to := last.successors()[0]]) == 1:
            nodes[-1:] = list(blocks[to])[1:]
            absorbed.add(to)
    kept = (joined[label] for label in blocks if label in joined)
    return function.with_graph(Graph.of_blocks(kept)) if absorbed else function


def _defer_producers(
    nodes: list[Instruction], uses: Uses, fuel: Fuel, has_finalisers: bool
) -> None:
    """Replace each node whose items can wait, from the last to the first."""
    loop_of: dict[int, int] = {}  # for each deferred node, the node whose loop evaluates it
    sizes: Counter[int] = Counter()
    original, barrier = list(nodes), len(nodes)
    polling: list[int] = []  # the later nodes that poll, nearest last
    for index, node in reversed(list(enumerate(original))):
        loops = {loop_of.get(use.reader, use.reader) for use in uses.of.get(index, ())}
        loop = max(loops, default=index)
        # With two loops, the items would be computed twice.
        is_worth_it = len(loops) <= 1 and sizes[loop] < MOST_FUSED
        if is_worth_it and _can_wait(index, original, uses) and legal(loop <= barrier):
            waiting = with_operation(node, deferred)
            reason = _reason(original[loop]) if loops else "nothing reads it"
            if fuel.draw("fuse", node, waiting, reason, stage=STAGE):
                nodes[index], loop_of[index] = waiting, loop
                sizes[loop] += 1
                while polling and polling[-1] < loop:
                    between = polling.pop()
                    nodes[between] = with_operation(nodes[between], lambda old: old.without(POLL))
                continue
        if not _keeps_items(node, has_finalisers):
            barrier = index
        elif effects_of(node).polls:
            polling.append(index)


def _can_wait(index: int, nodes: Sequence[Instruction], uses: Uses) -> bool:
    """Whether only loops read a node's array. One with more axes would compute items again."""
    producer = fusible_in(nodes[index])
    if not producer or not producer.deferred or not legal(index not in uses.escaping):
        return False
    readers = [(fusible_in(nodes[use.reader]), use.position) for use in uses.of.get(index, ())]
    return all(
        reader
        and legal(position in reader.streamed)
        and reader.ndim <= producer.ndim
        and (reader.folds or not producer.selects)
        for reader, position in readers
    )


def _keeps_items(node: Instruction, has_finalisers: bool) -> bool:
    """Whether no item can change during a node, once its own poll is put off."""
    effects = effects_of(node)
    if not legal(Memory.ITEMS not in effects.writes):
        return False
    if not (value := applied(node)):
        return True
    return (
        legal(ANY_ERROR not in value.operation.checks)
        and legal(not (effects.polls and invocation_of(node)))
        # An object is released after its last use, and a finaliser is other code.
        and legal(not (has_finalisers and any(map(_holds_object, value.operation.operands))))
    )


def _gives_users_object(node: object) -> bool:
    if not (value := applied(node)) or not _holds_object(value.operation.result):
        return False
    return Memory.INTERPRETER in value.operation.effects.writes


def _holds_object(kind: Type) -> bool:
    return holds_owner(kind) and kind.family != Object(str)


def _reason(loop: Instruction) -> str:
    return f"read only by the loop on line {loop.span.lineno}, with no store in between"


def _write_backs(nodes: Sequence[Instruction], uses: Uses) -> Iterator[int]:
    """The stores by which `a[i] += b` ends, of the view `a[i]` over itself."""

    def operands_of(origin: Origin, *opcodes: op.Opcode) -> list[Origin]:
        """Empty unless the value was made in this block, by one of the opcodes."""
        if type(origin) is not int or not (value := applied(nodes[origin])):
            return []
        return uses.origins[origin] if value.operation.opcode in opcodes else []

    for index, node in enumerate(nodes):
        if not node.writes() and (store := operands_of(index, op.ASSIGN)):
            array, updated, *indices = store
            update = operands_of(updated, op.UPDATE)
            if update and legal(operands_of(update[0], op.ROW, op.SLICE) == [array, *indices]):
                yield index
