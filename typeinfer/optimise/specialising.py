"""The rewrite from a generic operation to the typed one for its operands."""

from collections.abc import Hashable

from cfg.ir.nodes import Assign, Branch, Instruction, Perform, Raise
from cfg.ir.values import UnaryOp, Var
from hoopl import Graph
from hoopl.graphs.graph import AnyGraph
from typeinfer.inference.environment import Environment
from typeinfer.inference.transfer import typed
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import AlwaysRaises, Context, Request, Table, Unsupported
from typeinfer.optimise.constants import raising
from typeinfer.types import NEVER, Array, Scalar, Union


class _Remembering(Table):
    """Another table, which is asked just once for an opcode on the same numbers and arrays."""

    def __init__(self, table: Table) -> None:
        self._table, self._resolvers_of = table, table._resolvers_of  # type: ignore[method-assign]
        self._found: dict[Hashable, tuple[Operation, object]] = {}

    def _find(self, request: Request) -> Operation | None:
        if request.keywords or not {Scalar, Array}.issuperset(map(type, request.types)):
            return self._table._find(request)
        key = id(request.function), *request.types, *[fact.atoms for fact in request.facts]
        if found := self._found.get(key):
            return found[0]
        if (operation := self._table._find(request)) and operation.opcode:
            self._found[key] = operation, request.function  # which keeps its id from another
        return operation


class Specialise:
    """The rule that picks a typed operation, once each operand has a type."""

    __name__ = "specialise"

    def __init__(self, context: Context) -> None:
        self.context = context._replace(table=_Remembering(context.table))

    def __call__(self, node: Instruction, facts: Environment) -> "Instruction | AnyGraph | None":
        if type(node) is Branch:
            return _test_truth(node, facts)
        if type(node) is not Assign and type(node) is not Perform:
            return None
        try:
            applied = typed(node.value, facts, self.context)
        except Unsupported:
            return None  # reported later, if the node survives
        except AlwaysRaises as always:
            return raising(Raise.of(always.error_class, always.message, node.span))
        if applied and applied.operation.result is NEVER:
            beyond = Raise.of(SystemError, "a call that cannot return did", node.span)
            return Graph.of(Perform(applied, span=node.span)) + raising(beyond)
        return node.with_value(applied) if applied else None


def _test_truth(node: Branch, facts: Environment) -> "AnyGraph | None":
    """A branch on what is not a number, as one on its truth."""
    kind = facts.of(node.condition).type
    if kind is None or type(kind) is Scalar or (type(kind) is Union and kind.shared):
        return None
    span, test = node.span, Var("%not")
    return Graph.of(
        Assign(test.name, UnaryOp("not", node.condition), span=span),
        Branch(test, node.if_false, node.if_true, span=span),
    )
