"""The inlining that has to wait until a function is typed, since it would upset that fixpoint."""

from collections.abc import Callable, Sequence
from itertools import count

from cfg import Assign, Const, FunctionGraph, Instruction, Perform
from cfg.ir.control import Attempt
from hoopl import Fuel, Graph, loop_nest
from hoopl.graphs.graph import AnyGraph
from typeinfer.ir.calls import Invocation, Signature, invocation_of
from typeinfer.ir.operation import applied
from typeinfer.ir.table import Context
from typeinfer.legality import legal
from typeinfer.optimise.combined import Inference, infer
from typeinfer.optimise.inlining import can_be_copied, copy_of
from typeinfer.types import NEVER, Array, Scalar, Type, leaves

MOST_LOOP_NODES = 120
"""In all the bodies with loops that one function takes in."""
MOST_RECURSIVE_NODES = 120
"""In a function with its copies of itself."""
MOST_LEVELS = 3


def inline_late(typed: Inference, signature: Signature, context: Context, fuel: Fuel) -> Inference:
    """A well-typed function with more of its calls inlined."""
    typed = _inline_loops(typed, signature.types, context, fuel)
    if typed.errors:
        return typed
    return typed._replace(function=_inline_recursion(typed.function, signature, fuel))


def _inline_loops(
    typed: Inference, types: Sequence[Type], context: Context, fuel: Fuel
) -> Inference:
    """Copy in the small functions with loops that are called in a loop, and specialise again.

    The loops then form a nest, which the passes for loops can see whole.
    """
    function, callees, mark = typed.function, context.callees, fuel.mark()
    nest = loop_nest(function.graph, [function.entry])
    repeated = {id(n) for loop in nest for at in loop.labels for n in function.graph.blocks[at]}
    room = MOST_LOOP_NODES

    def body_for(node: Instruction, call: Invocation) -> FunctionGraph | None:
        nonlocal room
        if id(node) not in repeated or not legal(callees.may_inline(call.callee)):
            return None
        body = callees.generic_graph(call.callee)
        if _size(body) > room or not can_be_copied(body):
            return None
        if not loop_nest(body.graph, [body.entry]):
            return None
        room -= _size(body)
        return body

    def draw(node: Instruction, new: AnyGraph) -> bool:
        return fuel.draw("inline_loop", node, new, "it is called in a loop", stage="specialise")

    inlined = _inlined(function, body_for, draw)
    if inlined is function:
        return typed
    again = infer(inlined, types, context, fuel)
    # A constant argument can narrow a result, and so make a join fail that had not.
    if fuel.interfered or legal(not again.errors and again.result == typed.result):
        return again
    fuel.rollback(mark)
    return typed


def _inline_recursion(function: FunctionGraph, signature: Signature, fuel: Fuel) -> FunctionGraph:
    """Copy a small function into its own calls, a few levels deep, since most calls are leaves."""

    def body_for(_node: Instruction, call: Invocation) -> FunctionGraph | None:
        return function if legal(call.callee == signature) else None

    def draw(node: Instruction, new: AnyGraph) -> bool:
        return fuel.draw("inline_recursion", node, new, "it is small", stage="specialise")

    calls = filter(None, map(invocation_of, function.graph.nodes()))
    width, deeper = sum(call.callee == signature for call in calls), function
    for level in range(1, MOST_LEVELS + 1) if width and can_be_copied(function) else ():
        if _size(deeper) + width**level * _size(function) > MOST_RECURSIVE_NODES:
            break
        deeper = _inlined(deeper, body_for, draw)
    return deeper


def _size(function: FunctionGraph) -> int:
    return len(function.graph.nodes())


def _inlined(
    function: FunctionGraph,
    body_for: Callable[[Instruction, Invocation], FunctionGraph | None],
    draw: Callable[[Instruction, AnyGraph], bool],
) -> FunctionGraph:
    """The function with a copy in place of each call that has a body, and fuel."""
    if Attempt in map(type, function.graph.nodes()):  # no pass for loops could use the copy
        return function
    numbers = count(_size(function))  # no earlier round has used them

    def rewritten(node: Instruction) -> Sequence[Instruction]:
        call, value = invocation_of(node), applied(node)
        if not (call and value and isinstance(node, Assign | Perform)):
            return [node]
        if not legal(call.can_be_inlined) or value.operation.result is NEVER:
            return [node]
        # What a container holds is a fact about where it was made, which a copy would change.
        kinds = leaves([*call.callee.types, value.operation.result])
        is_plain = all(isinstance(kind, Scalar | Array) or not kind.fields for kind in kinds)
        if not is_plain or not (body := body_for(node, call)):
            return [node]
        arguments = [s if isinstance(s, Const) else value.arguments[s] for s in call.sources]
        number = next(numbers)

        def rename(name: str) -> str:
            return f"{'%' if name[0] == '%' else '$'}{body.name}{number}.{name}"

        copy = copy_of(body, arguments, node, rename)
        return copy.nodes() if draw(node, copy) else [node]

    nodes = [new for node in function.graph.nodes() for new in rewritten(node)]
    is_changed = len(nodes) != _size(function)
    return function.with_graph(Graph.of_nodes(nodes)) if is_changed else function
