"""The rewrite that replaces a call of a small function with its body."""

from collections import defaultdict
from collections.abc import Callable

from cfg import FunctionGraph
from cfg.ir.control import Attempt
from cfg.ir.nodes import Assign, Enter, Instruction, Perform, RequireBound, Return
from cfg.ir.values import Const, Operand
from hoopl import Graph, Label, loop_nest
from hoopl._frozen import evolve
from hoopl.graphs.graph import AnyGraph
from typeinfer.inference.environment import Environment
from typeinfer.ir.calls import Invocation
from typeinfer.ir.operation import Apply
from typeinfer.ir.table import Context
from typeinfer.legality import legal
from typeinfer.types import NEVER

MOST_NODES = 40
MOST_DEPTH = 3


class Inline:
    """The rule that inlines. Its copy is generic, and is specialised with this call's constants."""

    __name__ = "inline"

    def __init__(self, context: Context) -> None:
        self.callees = context.callees

    def __call__(self, node: Instruction, _facts: Environment) -> "AnyGraph | None":
        if type(node) is not Assign and type(node) is not Perform:
            return None
        if type(call := node.value) is not Apply or type(call.operation.detail) is not Invocation:
            return None
        callee, sources, can_be_inlined = call.operation.detail
        if not legal(can_be_inlined) or call.operation.result is NEVER:  # that one runs just once
            return None
        if len(node.span.frames()) > MOST_DEPTH or not legal(self.callees.may_inline(callee)):
            return None
        body = self.callees.generic_graph(callee)
        if not _is_small(body) or not can_be_copied(body):
            return None
        arguments = [s if isinstance(s, Const) else call.arguments[s] for s in sources]
        # Copies at one depth never run at once, so they can share names.
        prefix = f"%{body.name}{len(node.span.frames())}."
        return copy_of(body, arguments, node, lambda name: prefix + name)


def can_be_copied(body: FunctionGraph) -> bool:
    """Attempts do not nest, and a check that a variable is bound would see an earlier run's."""
    kinds = set(map(type, body.graph.nodes()))
    return legal(RequireBound not in kinds) and legal(Attempt not in kinds) and Return in kinds


def _is_small(body: FunctionGraph) -> bool:
    """Whether the body is short, and has no loop."""
    return len(list(body.graph.nodes())) <= MOST_NODES and not loop_nest(body.graph, [body.entry])


def copy_of(
    body: FunctionGraph,
    arguments: list[Operand],
    call: Assign | Perform,
    rename: Callable[[str], str],
) -> AnyGraph:
    """The nodes that stand for a call."""
    labels: dict[Label, Label] = defaultdict(lambda: Label(body.name))

    def copied(node: Instruction) -> Instruction:
        node = node.renamed(rename)
        if type(node) is Return:
            return call.with_value(node.result)
        if type(node) is Enter:
            node = Enter(node.label, span=node.span)  # the caller's temporaries live on
        if hasattr(node, "map_labels"):
            node = node.map_labels(labels.__getitem__)
        return evolve(node, span=node.span.inlined_at(call.span))

    blocks = {label: [copied(node) for node in block] for label, block in body.graph.blocks.items()}
    [exit_] = (label for label, block in body.graph.blocks.items() if type(block.last) is Return)
    passing = zip(body.parameters, arguments, strict=True)
    start = [Assign(rename(name), value, span=call.span) for name, value in passing]
    graph: AnyGraph = Graph.of_nodes(start + blocks.pop(body.entry)[1:])
    if exit_ is body.entry:
        return graph
    end = blocks.pop(exit_)
    return graph | Graph.of_blocks(blocks.values()) | Graph.of_nodes(end)
