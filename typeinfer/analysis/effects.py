"""The effects of a whole function, in terms of its parameters: the summary that its callers use.

A forward analysis finds the parameters whose arrays each variable may share memory with. The
summary is then the union of the nodes' effects on those. What a function does to an array that it
made itself is no effect. Callees come first, and a recursion rises from `PURE` to a fixpoint.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_
from typing import TypeAlias, cast

from cfg import Assign, Branch, Const, FunctionGraph, Goto, Instruction, Raise, Return
from cfg.ir.values import Operand
from hoopl import First, Forward, Label, Last, Lattice, Loop, Summaries, loop_nest
from hoopl.lattices import Map, MapOf
from typeinfer.ir import opcodes as op
from typeinfer.ir.calls import Signature, invocation_of
from typeinfer.ir.effects import ANYTHING, NO_OPERANDS, PURE, Effects, Positions, union
from typeinfer.ir.operation import applied, effects_of
from typeinfer.machine.checks import ANY_ERROR
from typeinfer.machine.records import holds_owner
from typeinfer.types import Array, Type, type_of

Origins: TypeAlias = Map[str, Positions]
"""For each variable, the parameters that its arrays may be views of."""

_UNKNOWN = ANYTHING._replace(may_raise=True)
_RECURSION = Effects(polls=True, may_raise=True, may_diverge=True)


class _EffectLattice(Lattice[Effects]):
    bottom = PURE

    def join(self, old: Effects, new: Effects) -> Effects:
        return old | new


class _PositionLattice(Lattice[Positions]):
    bottom = NO_OPERANDS

    def join(self, old: Positions, new: Positions) -> Positions:
        return union([old, new])


_ORIGINS = MapOf(_PositionLattice())


def summaries(
    typed_graph: Callable[[Signature], FunctionGraph | None],
    is_recursive: Callable[[Signature], bool],
) -> Summaries[Signature, Effects]:
    """The effects of each function, found when first asked. One with no graph may do anything."""

    def summarise(signature: Signature, summary_of: Callable[[Signature], Effects]) -> Effects:
        if (function := typed_graph(signature)) is None:
            return _UNKNOWN
        effects = _of_nodes(function, signature.types, summary_of) | _of_loops(function)
        return effects | _RECURSION if is_recursive(signature) else effects

    return Summaries(_EffectLattice(), summarise)


def _of_nodes(
    function: FunctionGraph, types: Sequence[Type], summary_of: Callable[[Signature], Effects]
) -> Effects:
    def of_node(node: Instruction, origins: Origins) -> Effects:
        if isinstance(node, (First, Goto, Branch, Return, Raise)):
            return Effects(may_raise=isinstance(node, Raise))
        call = invocation_of(node)
        effects = call.effects(summary_of(call.callee)) if call else effects_of(node)
        if not (effects.reads or effects.writes):
            return effects
        return effects.through([_origin(operand, origins) for operand in node.operands])

    arrays = [at for at, kind in enumerate(types) if holds_owner(kind)]
    entry = _ORIGINS.of({function.parameters[at]: frozenset([at]) for at in arrays})
    result = Forward(_ORIGINS, _transfer).run(function.graph, {function.entry: entry})
    return reduce(or_, {of_node(node, before) for node, before, _ in result.walk_all()})


def _origin(operand: Operand, origins: Origins) -> Positions:
    if isinstance(operand, Const):
        return None if holds_owner(type_of(operand.value)) else NO_OPERANDS
    return origins[operand.name]


def _transfer(node: Instruction, origins: Origins) -> Origins | dict[Label, Origins]:
    if isinstance(node, Last):
        return dict.fromkeys(node.successors(), origins)
    for name in node.writes():
        origins = origins.set(name, _origin_of_result(node, origins))
    return origins


def _origin_of_result(node: Instruction, origins: Origins) -> Positions:
    """A result is a new array, or is made from the operands, unless unseen code made it."""
    if value := applied(node):
        operation = value.operation
        if not holds_owner(operation.result):
            return NO_OPERANDS
        if operation.effects.read_operands is None or ANY_ERROR in operation.checks:
            return None
        # A library function's summary does not say whether it gives a view.
        may_be_view = operation.effects.may_be_view or operation.detail is not None
        if operation.effects.allocates and type(operation.result) is Array and not may_be_view:
            return NO_OPERANDS
    elif not node.removable:
        return None
    elif type(constant := cast(Assign, node).value) is Const:
        return _origin(constant, origins)
    return union(_origin(operand, origins) for operand in node.operands)


def _of_loops(function: FunctionGraph) -> Effects:
    loops = loop_nest(function.graph, [function.entry])
    for loop in loops:  # the list grows as inner loops are found
        loops += loop.children
    all_end = all(_is_over_a_range(function, loop) for loop in loops)
    return Effects(polls=bool(loops), may_diverge=not all_end)


def _is_over_a_range(function: FunctionGraph, loop: Loop) -> bool:
    """Whether it is a `for` loop, which ends: only those advance a counter on each way round."""
    blocks = [function.graph.blocks[label] for label in loop.labels]
    return all(
        any((value := applied(node)) and value.operation.opcode is op.ADVANCE for node in block)
        for block in blocks
        if loop.head in block.successors()
    )
