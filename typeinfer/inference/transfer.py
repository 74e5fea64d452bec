"""The transfer function of type inference and constant propagation."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from cfg import FunctionGraph, Span
from cfg.ir import intrinsics
from cfg.ir.nodes import RETURN, Assign, Enter, RequireBound, is_hidden
from cfg.ir.values import BinOp, Call, Const, Value, Var
from hoopl import Label, Last, loop_nest
from typeinfer.inference.environment import Environment, Environments
from typeinfer.inference.facts import UNBOUND_ATOM, UNKNOWN, Fact, fact_of_constant, fact_of_type
from typeinfer.ir.operation import Apply
from typeinfer.ir.verifier import declared_result
from typeinfer.types import INT

Seeds = Mapping[Label, Mapping[str, Fact]]
"""Facts to join in at the start of a block."""


class TypeTransfer:
    """Only a typed operation has a known result, so this sees what the rewrites have made."""

    def __init__(
        self, lattice: Environments, function: FunctionGraph, seeds: Seeds, failed: Fact = UNKNOWN
    ) -> None:
        """`failed` is the result of an operation that was not specialised."""
        self.lattice, self.seeds, self.failed = lattice, seeds, failed
        self.counters = _counters(function)
        self.between_statements = {
            label
            for label, block in function.graph.blocks.items()
            if getattr(block.first, "between_statements", False)
        }

    def __call__(self, node: Any, facts: Environment) -> Any:
        if type(node) is Assign:
            return facts.set(node.target, _assigned(node.value, node.span, facts) or self.failed)
        if isinstance(node, Last):
            bare = self.lattice.without_temporaries(facts)
            return {
                to: bare if to in self.between_statements else facts for to in node.successors()
            }
        if type(node) is RequireBound:
            old = facts.get(node.name)
            bound = Fact(old.atoms - {UNBOUND_ATOM}, old.type, old.constant, old.places, old.blame)
            return facts.set(node.name, bound)
        if type(node) is Enter:
            for name, seed in self.seeds.get(node.label, {}).items():
                facts = self.lattice.join(facts, facts.set(name, seed))
            for name in self.counters.get(node.label, ()):
                if (fact := facts.get(name)).constant and fact.type is INT:
                    any_int = fact_of_type(INT).assigned_at(fact.place_of(fact.typed_atoms[0]))
                    facts = self.lattice.join(facts, facts.set(name, any_int))
        for name in node.writes():
            facts = facts.set(name, _written(node, facts))
        return facts


def _written(node: Any, facts: Environment) -> Fact:
    """A node that a user declared may say what type it writes."""
    kind = declared_result(node, [facts.of(operand).type for operand in node.operands])
    return fact_of_type(kind).assigned_at(node.span) if kind else UNKNOWN


def _counters(function: FunctionGraph) -> dict[Label, list[str]]:
    """For each loop's head, the variables whose one assignment steps them at the end of a turn.

    These are never constant there. Taking them to be on the first visit would fold away the test
    `i < len(a)`, and the head of an inner loop would lose that bound for good.
    """
    blocks, counters = function.graph.blocks, {}
    loops = loop_nest(function.graph, [function.entry])
    for loop in loops:
        loops += loop.children
        labels = loop.labels
        writes = Counter(name for at in labels for node in blocks[at] for name in node.writes())
        latches = (blocks[at] for at in labels if loop.head in blocks[at].successors())
        steps = (node.target for block in latches for node in block if _is_step(node))
        counters[loop.head] = [name for name in steps if writes[name] == 1]
    return counters


def _is_step(node: Any) -> bool:
    if type(node) is not Assign:
        return False
    match node.value:
        case BinOp("+" | "-", Var(node.target), Const(int(step))):
            return step != 0
        case Call(Const(intrinsics.advance)):
            return True
    return False


def _assigned(value: Value, span: Span, facts: Environment) -> Fact | None:
    if type(value) is Apply:
        fact = value.operation.result_fact(lambda: [facts.of(each) for each in value.arguments])
    elif type(value) is Const:
        fact = fact_of_constant(value)
    elif type(value) is not Var:
        return None
    elif (fact := facts.get(value.name)).type is None:
        # A copy of a mismatch is no error yet: it may never be used.
        is_named = not is_hidden(value.name) and value.name != RETURN
        blame = fact.blame or ((value.name, span) if is_named else None)
        return Fact(fact.atoms, None, None, fact.places, blame)
    return fact.assigned_at(span)
