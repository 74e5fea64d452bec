"""Paying for the optimisations that are made while a node becomes SSA."""

from cfg import Instruction
from hoopl import Fuel
from hoopl._frozen import evolve
from typeinfer.ir.operation import applied, with_operation

STAGE = "lower"
"""The stage under which they draw. It follows the pipeline, and is no part of it."""


class Account:
    """What one node has drawn. A rule costs it one unit, however often its expansion asks."""

    def __init__(self, node: Instruction, fuel: Fuel) -> None:
        self._node, self._fuel = node, fuel
        self._answers: dict[str, bool] = {}

    def draw(self, rule: str, reason: str) -> bool:
        """Whether the rule may apply to this node."""
        if rule not in self._answers:
            node = shown = self._node
            if applied(node):
                shown = with_operation(node, lambda old: evolve(old, name=f"{rule} {old.name}"))
            self._answers[rule] = self._fuel.draw(rule, node, shown, reason, stage=STAGE)
        return self._answers[rule]
