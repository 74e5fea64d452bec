"""Rewrites that use what is known to be constant."""

from cfg.ir.nodes import Assign, Branch, Enter, Goto, Instruction, Raise, RequireBound
from cfg.ir.values import Const, Var
from hoopl import Graph, Label, O
from typeinfer.inference.environment import Environment
from typeinfer.ir.operation import Apply
from typeinfer.legality import legal
from typeinfer.types import Scalar, type_of
from typeinfer.types.facts import UNBOUND_ATOM


def propagate_constants(node: Instruction, facts: Environment) -> Instruction | None:
    """Put its value in place of each variable that has only one."""
    operands, replaced = node.operands, None
    for position, operand in enumerate(operands):
        if type(operand) is Var and (constant := facts.get(operand.name).constant):
            replaced = replaced or list(operands)
            replaced[position] = constant
    return node.with_operands(replaced) if replaced else None


def fold(node: Instruction, _facts: Environment) -> Instruction | None:
    """Compute an operation on constants. One that would raise is left to do so when it runs."""
    if type(node) is not Assign or type(value := node.value) is not Apply:
        return None
    operands = [operand if type(operand) is Const else None for operand in value.arguments]
    result = value.operation.known or value.operation.on_constants(operands)
    return node.with_value(result) if result else None


def prune_branch(node: Instruction, _facts: Environment) -> Instruction | None:
    """Turn a branch on a constant into a jump."""
    if type(node) is not Branch or type(condition := node.condition) is not Const:
        return None
    if not legal(type(type_of(condition.value)) is Scalar):
        return None
    return Goto(node.if_true if condition.value else node.if_false, span=node.span)


def settle_bound_check(node: Instruction, facts: Environment) -> Graph[O, O] | None:
    """Drop the check of a variable that is surely bound, or raise if it surely is not."""
    if type(node) is not RequireBound:
        return None
    atoms = facts.get(node.name).atoms
    if legal(UNBOUND_ATOM not in atoms):
        return Graph.of()
    if legal(len(atoms) == 1):
        return raising(Raise.of(UnboundLocalError, node.message, node.span))
    return None


def raising(node: Raise) -> Graph[O, O]:
    """A raise in the shape of a middle node. What followed it becomes unreachable."""
    return Graph.of(node) | Graph.of(Enter(Label("unreachable"), span=node.span))
