"""Check the rules that every pass may rely on, and so must keep."""

from collections.abc import Iterator
from typing import Any

from cfg.analyses import liveness
from cfg.ir.control import Guarded, unguarded
from cfg.ir.function import FunctionGraph
from cfg.ir.nodes import Enter, Instruction, RequireBound, Return, Unbind, is_temporary
from cfg.ir.values import Const, Var
from hoopl import Backward, Label


class InvalidGraph(Exception):
    """A fault of the front end or of a rewrite, never of the function being compiled."""


_Fault = tuple[Any, str]
"""A node, and what is wrong with it."""


def verify(function: FunctionGraph) -> None:
    """Raises `InvalidGraph` for the first rule that the graph breaks."""
    if function.entry not in function.graph.blocks:
        raise InvalidGraph(f"in {function.name}: the entry block is not defined")
    for check in (_malformed_nodes, _unbound_reads, _stray_temporaries):
        for node, fault in check(function):
            raise invalid_node(function, node, fault)


def invalid_node(function: FunctionGraph, node: object, fault: str) -> InvalidGraph:
    """The error that shows a node, where it came from, and what is wrong with it."""
    from cfg.printer import format_node, label_names

    text = format_node(node, label_names(function))
    span = getattr(node, "span", None)
    place = f" ({span.filename}:{span.lineno})" if span and span.lineno else ""
    return InvalidGraph(f"in {function.name}: `{text}`{place} {fault}")


def _malformed_nodes(function: FunctionGraph) -> Iterator[_Fault]:
    blocks = function.graph.blocks
    has_return = False
    for block in blocks.values():
        for node in block:
            if not isinstance(node, Instruction):
                yield node, "is not an Instruction"
            elif not all(type(operand) in (Var, Const) for operand in node.operands):
                yield node, "has an operand that is neither a Var nor a Const"
        for label in block.last.successors():
            if label not in blocks:
                yield block.last, "goes to a label that is not defined"
            if label is function.entry:
                yield block.last, "goes back to the entry block"
        if isinstance(block.last, Return):
            if has_return:
                yield block.last, "is a second return"
            has_return = True


def _needed(node: Any, needed: Any) -> frozenset[str]:
    """Liveness, in which a check counts as a write: past it the variable has a value."""
    if isinstance(node, RequireBound):
        return frozenset(needed - {node.name})
    if isinstance(node, Guarded) and isinstance(node.node, RequireBound):
        return frozenset(needed[node.normal] - {node.node.name} | needed[node.handler])
    return liveness.transfer(node, needed)


def _unbound_reads(function: FunctionGraph) -> Iterator[_Fault]:
    needed = Backward(liveness.LIVE, _needed).run(function.graph, [function.entry])
    for name in sorted(needed.facts[function.entry].difference(function.parameters)):
        yield _unchecked_read(function, name), f"reads '{name}', which may be unbound"
    for label, block in function.graph.blocks.items():
        if any(type(node) is Unbind for node in block):
            for node, _, after in needed.walk(label):
                if type(node) is Unbind and node.name in after:
                    yield node, "unbinds a variable that is then read without a check"


def _unchecked_read(function: FunctionGraph, name: str) -> Any:
    """The nearest read of the variable that control can reach before any write or check."""
    pending: list[Label] = [function.entry]
    seen = set(pending)
    for label in pending:
        block = function.graph.blocks[label]
        node: Any
        onward = block.last.successors()
        for node in block:
            inner = unguarded(node)
            is_check = isinstance(inner, RequireBound) and inner.name == name
            if name in node.reads() and not is_check:
                return node
            if is_check or name in node.writes():
                edges = onward if node is block.last else ()
                onward = [each for each in edges if name not in node.writes_on(each)]
                if is_check and isinstance(node, Guarded):
                    onward = [node.handler]
                break
        pending += [each for each in onward if each not in seen]
        seen.update(onward)
    raise AssertionError(f"no read of {name!r} is reachable")


def _stray_temporaries(function: FunctionGraph) -> Iterator[_Fault]:
    for label, live in liveness.live_variables(function).items():
        first = function.graph.blocks[label].first
        if isinstance(first, Enter) and first.between_statements:
            for name in sorted(filter(is_temporary, live)):
                yield first, f"is marked as between statements, but '{name}' is live there"
