"""`with objmode(...)`, `literal_unroll(...)` and overloads, as changes to the source graph."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from cfg import Assign, Branch, Call, CompileError, Const, FunctionGraph, Goto, Perform, Var
from cfg.diagnostics import Diagnostic
from cfg.frontend.builder import call_to
from cfg.ir import intrinsics
from cfg.ir.protocols import context_methods
from cfg.ir.values import LoopItem
from hoopl import Graph, Label, Loop, loop_nest
from hoopl._reads import read
from hooplc.numba.language.overloads import call_overloaded, call_with_values
from hooplc.numba.language.registry import is_overloaded
from hooplc.numba.language.vocabulary import literal_unroll, literally, objmode
from hooplc.signatures.casts import cast_to
from hooplc.signatures.types import as_type
from typeinfer.library.python.calls import python_function
from typeinfer.types import Tuple, Type

_Blocks = dict[Label, list[Any]]


def with_blocks(function: FunctionGraph, given: Sequence[Type]) -> FunctionGraph:
    """The graph with each such block and loop made plain."""
    calls = [n for n in function.graph.nodes() if _opens_block(n) or _callee(n) is literal_unroll]
    for call in reversed(calls):  # inner loops first
        blocks = {label: list(block) for label, block in function.graph.blocks.items()}
        if _opens_block(call):
            _interpret_calls(blocks, call)
        elif loop := _loop_over(function, call):
            _peel(blocks, loop, _longest_tuple(function, given) + 1)  # the last finds the end
        function = function.with_graph(Graph.of_blocks(blocks.values()))
    gives_values = any(_callee(node) is literally for node in function.graph.nodes())
    through = partial(_through_overloads, call_with_values if gives_values else call_overloaded)
    return function.with_graph(function.graph.map_nodes(through))


def _through_overloads(caller: Any, node: Any) -> Any:
    """A call that lacks the fuel to be specialised must still run the overload."""
    if not (python_function(callee := _callee(node)) and read(is_overloaded, callee)):
        return node
    call = node.value
    return node.with_value(Call(Const(caller), (call.callee, *call.arguments), call.keywords))


def _callee(node: object) -> Any:
    match getattr(node, "value", None):
        case Call(Const(function)) if callable(function):
            return function
    return None


# objmode


def interpreted(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """A call that the interpreter makes, whatever the function is."""
    return function(*arguments, **keywords)


def _opens_block(node: Any) -> bool:
    is_bare = _callee(node) is context_methods and node.value.arguments[0] == Const(objmode)
    return is_bare or _callee(node) is objmode


def _interpret_calls(blocks: _Blocks, opening: Assign) -> None:
    """The nodes that enter and leave the block have the span of its `objmode(...)`."""
    conversions = list(_conversions(opening))
    pending = [(label, nodes.index(opening)) for label, nodes in blocks.items() if opening in nodes]
    seen = set()
    for label, start in pending:
        nodes = blocks[label]
        for at, node in enumerate(nodes[start:], start):
            if node is opening:
                if _callee(node) is objmode:
                    nodes[at] = node.with_value(call_to(intrinsics.as_object, Const(objmode)))
            elif node.span != opening.span:
                nodes[at] = _interpreting(node)
            elif isinstance(node, Perform) and _callee(node) is None:  # `__exit__`
                nodes[at : at + 1] = conversions
                break
            elif isinstance(node, Branch):  # on whether the exception is swallowed
                nodes[at] = Goto(node.if_false, span=node.span)
                break
        else:
            pending += [(to, 0) for to in nodes[-1].successors() if to not in seen]
            seen.update(nodes[-1].successors())


def _conversions(opening: Assign) -> Iterator[Assign]:
    call: Any = opening.value
    for name, operand in zip(call.keywords, call.arguments, strict=False):
        try:
            kind = as_type(getattr(operand, "value", "a value that is not constant"))
        except TypeError as error:
            way_out = f"write the type as a string, as in `objmode({name}='float64[:]')`"
            raise CompileError([Diagnostic(str(error), opening.span, help=way_out)]) from None
        yield Assign(name, call_to(cast_to(kind), Var(name)), span=opening.span)


def _interpreting(node: Any) -> Any:
    call, callee = getattr(node, "value", None), _callee(node)
    is_syntax = str(getattr(callee, "__module__", "")).startswith(("cfg.", "hoopl.", "_operator"))
    if type(call) is not Call or (is_syntax and type(callee) is not intrinsics.Member):
        return node
    return node.with_value(Call(Const(interpreted), (call.callee, *call.arguments), call.keywords))


# literal_unroll


def _loop_over(function: FunctionGraph, call: Any) -> Loop | None:
    """The innermost loop that reads its item from the call's result."""
    found, loops = None, loop_nest(function.graph, [function.entry])
    items = Var(getattr(call, "target", ""))
    for loop in loops:  # which grows
        nodes = (node for label in loop.labels for node in function.graph.blocks[label])
        values = (getattr(node, "value", None) for node in nodes)
        if any(type(value) is LoopItem and value.container == items for value in values):
            found = loop
            loops += loop.children
    return found


def _longest_tuple(function: FunctionGraph, given: Sequence[Type]) -> int:
    """A bound on the length of the tuple. The copies that it does not need are pruned."""
    kinds, lengths = list(given), [0]
    for kind in kinds:  # which grows
        if isinstance(kind, Tuple):
            lengths.append(len(kind.items))
            kinds += kind.items
    for node in function.graph.nodes():
        constants = (each.value for each in node.operands if type(each) is Const)
        lengths += (len(each) for each in constants if isinstance(each, tuple))
        if _callee(node) is intrinsics.make_tuple:
            lengths.append(len(node.value.arguments))
    return max(lengths)


def _peel(blocks: _Blocks, loop: Loop, count: int) -> None:
    """Put copies of the loop before it, one for each of its first iterations."""
    outside, head = [label for label in blocks if label not in loop.labels], loop.head
    for _ in range(count):
        labels = {label: Label(label.name) for label in loop.labels}
        for old, new in labels.items():
            first, *middles, last = blocks[old]
            last = _redirected(last, {**labels, loop.head: head})
            blocks[new] = [_redirected(first, labels), *middles, last]
        head = labels[loop.head]
    for label in outside:
        blocks[label][-1] = _redirected(blocks[label][-1], {loop.head: head})


def _redirected(node: Any, labels: dict[Label, Label]) -> Any:
    return node.map_labels(lambda label: labels.get(label, label))
