"""Which node of a block made each value that another reads."""

from collections.abc import Sequence, Set
from typing import Any, NamedTuple

from cfg import Assign, Const, Var

Origin = int | str | Const
"""The index of a node, the name of a variable that the block was entered with, or a constant."""


class Use(NamedTuple):
    reader: int
    position: int | None
    """None if it is not read as an operand."""


class Uses:
    """Copies are looked through: they neither make nor use a value."""

    def __init__(self, nodes: Sequence[Any], live_out: Set[str]) -> None:
        self.origins: list[list[Origin]] = []
        """For each node, where each of its operands came from."""
        self.of: dict[Origin, list[Use]] = {}
        held: dict[str, Origin] = {}
        for index, node in enumerate(nodes):
            names = [each.name for each in node.operands if type(each) is Var]
            origins = [held.get(o.name, o.name) if type(o) is Var else o for o in node.operands]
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
