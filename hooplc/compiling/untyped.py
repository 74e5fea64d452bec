"""What keeps a graph from native code, when inference has found no fault in the source."""

from collections.abc import Mapping
from itertools import pairwise

from cfg import Assign, Const, FunctionGraph, Instruction, MakeClosure, Var
from cfg.diagnostics import Diagnostic
from cfg.ir.nodes import Unbind
from cfg.ir.values import Generic
from lower.ssa.graphs import no_lowering
from typeinfer.ir.operation import Apply


def generic_nodes(function: FunctionGraph) -> list[Instruction]:
    """The nodes whose operations are not specialised."""
    nodes = function.graph.nodes()
    return [n for n in nodes if isinstance(getattr(n, "value", None), (Generic, MakeClosure))]


def untyped_writers(function: FunctionGraph) -> list[Instruction]:
    """A user's nodes and values that do not say what type they write."""

    def is_untyped(node: Instruction) -> bool:
        if type(node) is Assign:
            return not isinstance(node.value, (Apply, Var, Const, Generic, MakeClosure))
        return bool(node.writes()) and type(node) is not Unbind and not hasattr(node, "result_type")

    return list(filter(is_untyped, function.graph.nodes()))


def is_typed(function: FunctionGraph) -> bool:
    """Whether every node says what type it writes."""
    return not generic_nodes(function) and not untyped_writers(function)


def why_untyped(history: Mapping[str, FunctionGraph]) -> Diagnostic:
    """The error that blames a user's node, or the last stage that left a typed graph untyped."""
    from cfg.verifier import InvalidGraph, verify

    *_, function = history.values()
    if writers := untyped_writers(function):
        return no_lowering(writers[0])
    try:
        verify(function)
    except InvalidGraph as fault:
        way_out = "a rule or a stage did this; `hooplc.bisect` names it"
        return Diagnostic(str(fault), function.span, help=way_out)
    for (_, before), (name, after) in reversed(list(pairwise(history.items()))):
        if (left := generic_nodes(after)) and not generic_nodes(before):
            return Diagnostic(
                f"stage {name!r} left `{left[0]}` without types",
                left[0].span if left[0].span.lineno else function.span,
                help="put the stage before 'specialise', or specialise again after it",
            )
    message = f"the types in {function.name} could not be inferred"
    return Diagnostic(message, function.span, help="give it simpler types")
