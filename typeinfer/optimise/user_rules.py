"""Running a user's rewrite inside the combined pass."""

from cfg import Const, Instruction, Var
from cfg.ir.spans import NOWHERE
from cfg.ir.values import Operand
from hoopl import Graph, Node, Rule
from hoopl._frozen import evolve
from hoopl.fuel.rewrite import rule_name
from hoopl.graphs.graph import AnyGraph
from hoopl.lattices import Interval
from typeinfer.analysis.ranges.lattice import Ranges
from typeinfer.inference.environment import Environment
from typeinfer.types import Type


class Facts:
    """What a user's rule may ask about an operand, or about a variable by its name."""

    __slots__ = ("_environment", "_ranges")

    def __init__(self, environment: Environment, ranges: Ranges) -> None:
        self._environment, self._ranges = environment, ranges

    def type_of(self, operand: Operand | str) -> Type | None:
        """Its type, or None if the variable is unbound or has no one type."""
        return self._environment.of(_as_operand(operand)).type

    def constant_of(self, operand: Operand | str) -> Const | None:
        """Its value, or None if it may have more than one."""
        return self._environment.of(_as_operand(operand)).constant

    def range_of(self, operand: Operand | str) -> Interval | None:
        """An interval that holds every value that it may have. None if it is not an integer."""
        kind = self.type_of(operand)
        known = self._ranges.of(_as_operand(operand), kind) if kind else None
        return Interval(known.low, known.high) if known else None


def _as_operand(operand: Operand | str) -> Operand:
    return Var(operand) if isinstance(operand, str) else operand


def _require_well_formed(node: Instruction) -> None:
    """Refuse a malformed node while the error can still name the rule that made it."""
    name = type(node).__name__
    if not hasattr(node, "span"):
        raise TypeError(f"the node class {name} must be declared with `attrs.frozen`")
    for operand in node.operands:
        if type(operand) not in (Var, Const):
            raise TypeError(f"an operand of {name} must be a Var or a Const, not {operand!r}")
    for variable in (*node.reads(), *node.writes()):
        if not isinstance(variable, str):
            raise TypeError(f"{name} must name each variable with a str, not {variable!r}")


def adapted(rule: Rule) -> Rule:
    """The rule, shown only the public view, and with its new nodes placed at the old one's span."""

    def apply(node: Instruction, facts: tuple[Environment, Ranges]) -> "Node | AnyGraph | None":
        def placed(new: Node) -> Node:
            if not isinstance(new, Instruction):
                return new
            _require_well_formed(new)
            return evolve(new, span=node.span) if new.span is NOWHERE else new

        replacement = rule(node, Facts(*facts))
        if isinstance(replacement, Graph):
            return replacement.map_nodes(placed)
        return None if replacement is None else placed(replacement)

    apply.__name__ = rule_name(rule)
    return apply
