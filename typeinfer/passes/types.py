"""The transfer function of type inference and constant propagation."""

from collections.abc import Mapping
from typing import Any

from cfg import FunctionGraph, Span
from cfg.ir.nodes import RETURN, Assign, Enter, RequireBound, is_hidden
from cfg.ir.values import Const, Value, Var
from hoopl import Label, Last
from typeinfer.lattice.environment import Environment, Environments
from typeinfer.lattice.facts import UNBOUND_ATOM, UNKNOWN, Fact, fact_of_constant
from typeinfer.operations.operation import Apply

Seeds = Mapping[Label, Mapping[str, Fact]]
"""Facts to join in at the start of a block."""


class TypeTransfer:
    """Only a typed operation has a known result, so this sees what the rewrites have made."""

    def __init__(self, lattice: Environments, function: FunctionGraph, seeds: Seeds) -> None:
        self.lattice, self.seeds = lattice, seeds
        self.between_statements = {
            label
            for label, block in function.graph.blocks.items()
            if getattr(block.first, "between_statements", False)
        }

    def __call__(self, node: Any, facts: Environment) -> Any:
        if type(node) is Assign:
            return facts.set(node.target, _assigned(node.value, node.span, facts))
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
        for name in node.writes():
            facts = facts.set(name, UNKNOWN)
        return facts


def _assigned(value: Value, span: Span, facts: Environment) -> Fact:
    if type(value) is Apply:
        fact = value.operation.result_fact(lambda: [facts.of(each) for each in value.arguments])
    elif type(value) is Const:
        fact = fact_of_constant(value)
    elif type(value) is not Var:
        return UNKNOWN
    elif (fact := facts.get(value.name)).type is None:
        # A copy of a mismatch is no error yet: it may never be used.
        is_named = not is_hidden(value.name) and value.name != RETURN
        blame = fact.blame or ((value.name, span) if is_named else None)
        return Fact(fact.atoms, None, None, fact.places, blame)
    return fact.assigned_at(span)
