"""Library functions in fusion: they take operands that are not in memory, and give such results.

A parameter is streamed if the body only asks for its shape, loads its items, or hands it to an
operation that streams it in turn. A body of one block whose last step could be deferred can be.
"""

from collections.abc import Hashable, Iterator
from enum import IntEnum
from functools import partial
from typing import Any

from cfg import Assign, FunctionGraph, Instruction, Var
from cfg.ir.nodes import RETURN, is_hidden
from hoopl import Graph, Loop, loop_nest
from hoopl._frozen import evolve
from hoopl.graphs.traversal import loops_within
from typeinfer.ir import opcodes as op
from typeinfer.ir.bodies import Body
from typeinfer.ir.calls import LibraryCall, invocation_of
from typeinfer.ir.fusible import Fusible, deferred, fusible_in
from typeinfer.ir.operation import Operation, applied, with_operation
from typeinfer.legality import legal
from typeinfer.library.implementations import inlined
from typeinfer.library.numpy.traversal.expressions import Expression
from typeinfer.library.numpy.traversal.storing import in_memory
from typeinfer.machine import Check, Datum, Machine
from typeinfer.types import Array

NATIVE_ERROR = Check("operands", Exception)
"""That of a body which never calls the interpreter."""


class Demand(IntEnum):
    """What one use of an array needs of it."""

    SHAPE = 0
    FOLD = 1
    """One pass over its items, in which their places do not matter."""
    PASS = 2
    ITEMS = 3
    """Any item, at any time."""
    MEMORY = 4


def fusible(operation: Operation) -> Operation:
    """The inlined operation, with all that fusion can know of it."""
    call: LibraryCall = operation.detail
    body = call.body
    demands = {
        source: sorted(filter(None, _demands(body, body.root, position, kind.ndim)))
        for position, (source, kind) in enumerate(zip(call.sources, call.types, strict=True))
        if type(kind) is Array and isinstance(source, int)
    }
    streamed = {at: uses for at, uses in demands.items() if legal(Demand.MEMORY not in uses)}
    if not legal(not body.effects.writes):
        streamed = {}

    def real(m: Machine, *data: Datum) -> Any:
        return operation.expand(m, *(in_memory(m, each) for each in data))

    def expand(body: Body, m: Machine, *data: Datum) -> Any:
        operands = (_prepared(m, each, streamed.get(at, [])) for at, each in enumerate(data))
        running = inlined(evolve(operation, expand=real, detail=call._replace(body=body)))
        return running.expand(m, *operands)

    waiting = _with_result_deferred(body)
    arrays = (operation.result, *(operation.operands[at] for at in streamed))
    expansion = Fusible(
        partial(expand, body),
        streamed,
        max((kind.ndim for kind in arrays if type(kind) is Array), default=0),
        waiting and partial(expand, waiting),
        folds=all(use is Demand.FOLD for uses in streamed.values() for use in uses),
    )
    checks = operation.checks if body.calls_python else (NATIVE_ERROR,)
    effects = operation.effects._replace(polls=True)
    return evolve(inlined(operation), expand=expansion, checks=checks, effect=effects)


def _prepared(m: Machine, operand: Datum, uses: list[Demand]) -> Datum:
    """Items that come in batches are dear, and cannot be had one by one."""
    is_batched = isinstance(operand, Expression) and operand.longest_run
    return in_memory(m, operand) if is_batched and (uses[1:] or Demand.ITEMS in uses) else operand


def _demands(body: Body, key: Hashable, parameter: int, loops_left: int) -> Iterator[Demand]:
    """Those of each use of a parameter. In more loops than it has axes, items are read again."""
    function = body.functions[key][0]
    nodes, names = function.graph.nodes(), [function.parameters[parameter]]
    for name in names:  # the list grows by the parameters of inlined helpers
        copies = (node.target for node in nodes if _copied(node) == name)
        names += [copy for copy in copies if is_hidden(copy) and copy not in (*names, RETURN)]
    loops = loops_within(loop_nest(function.graph, [function.entry]))
    for label, block in function.graph.blocks.items():
        around = [loop for loop in loops if label in loop.labels]
        # A `while` around a `for` is taken to step through blocks of one pass.
        depth = sum(_counts(function, loop) for loop in around) or len(around)
        for node in block:
            if any(name in names for name in node.writes()):
                if _copied(node) not in names:
                    yield Demand.MEMORY
                elif _copied(node):
                    continue
            for position, operand in enumerate(node.operands):
                if type(operand) is Var and operand.name in names:
                    yield from _demands_at(body, node, position, depth, loops_left)


def _demands_at(
    body: Body, node: Instruction, position: int, depth: int, loops_left: int
) -> Iterator[Demand]:
    opcode = value.operation.opcode if (value := applied(node)) else None
    if opcode in (op.LENGTH, op.SHAPE, op.SIZE):
        yield Demand.SHAPE
    elif opcode is op.LOAD and depth <= loops_left:
        yield Demand.ITEMS
    elif (loop := fusible_in(node)) and position in loop.streamed and depth == 0:
        yield Demand.FOLD if loop.folds else Demand.PASS
    elif (call := invocation_of(node)) and position in call.sources and depth == 0:
        yield from _demands(body, call.callee, call.sources.index(position), loops_left)
    else:
        yield Demand.MEMORY


def _counts(function: FunctionGraph, loop: Loop) -> bool:
    """Whether it is a `for` loop, which advances a counter on its way back to its head."""
    blocks = (function.graph.blocks[label] for label in loop.labels)
    steps = (applied(node) for block in blocks if loop.head in block.successors() for node in block)
    return any(step and step.operation.opcode is op.ADVANCE for step in steps)


def _copied(node: Instruction) -> str | None:
    return node.value.name if type(node) is Assign and type(node.value) is Var else None


def _with_result_deferred(body: Body) -> Body | None:
    """The body that leaves its result's items to whoever reads them, if there is one."""
    block, *others = body.graph.graph.blocks.values()
    if others or body.effects.writes or body.calls_python or type(body.result) is not Array:
        return None
    *nodes, returned = block
    name, at = returned.result.name, len(nodes) - 1
    while _copied(nodes[at]) and nodes[at].target == name:
        name, at = nodes[at].value.name, at - 1
    producer = fusible_in(nodes[at])
    if not (producer and producer.deferred and name in nodes[at].writes()) or producer.selects:
        return None
    nodes[at] = with_operation(nodes[at], deferred)
    graph = body.graph.with_graph(Graph.of_blocks([[*nodes, returned]]))
    return body._replace(functions={**body.functions, body.root: (graph, body.result)})
