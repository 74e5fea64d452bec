"""Graphs written by hand, and nodes such as a user might define."""

from typing import Any

from attrs import frozen

from cfg import Enter, FunctionGraph, Instruction, Var
from cfg.ir.spans import NOWHERE
from hoopl import Graph, Label, Last, Middle


def function_of(parameters, *blocks):
    """Each block is its label or `Enter`, then its nodes. The first is the entry."""
    blocks = [(Enter(x) if isinstance(x, Label) else x, *nodes) for x, *nodes in blocks]
    return FunctionGraph("f", parameters, blocks[0][0].label, Graph.of_blocks(blocks), NOWHERE)


@frozen
class Halve(Instruction, Middle):
    source: Var

    @property
    def operands(self):
        return (self.source,)

    def writes(self):
        return "half", "odd"

    def execute(self, number):
        return divmod(number, 2)


@frozen
class Switch(Instruction, Last):
    index: Var
    targets: tuple[Any, ...]

    @property
    def operands(self):
        return (self.index,)

    def successors(self):
        return self.targets

    def execute(self, index):
        return self.targets[index]
