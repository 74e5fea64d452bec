"""Graphs as text. Labels are numbered in order, so equal graphs always print alike."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from cfg.ir.control import Attempt, Guarded, Suppression
from cfg.ir.nodes import BoolBranch, Branch, Goto, Instruction
from cfg.ir.spans import NOWHERE, Span
from hoopl import C, First, Graph, Label, Last, reverse_postorder

Annotate = Callable[[Any], str]

_COMMENT_COLUMN = 44


class Function(Protocol):
    """What is printed of a `FunctionGraph`, which itself needs this module to print."""

    @property
    def name(self) -> str: ...
    @property
    def parameters(self) -> tuple[str, ...]: ...
    @property
    def entry(self) -> Label: ...
    @property
    def graph(self) -> Graph[C, C]: ...
    @property
    def span(self) -> Span: ...


def format_graph(function: Function, annotate: Annotate | None = None) -> str:
    """`annotate` gives a comment for each node, or "" for none."""
    return "\n".join(text for text, _ in graph_lines(function, annotate))


def graph_lines(function: Function, annotate: Annotate | None = None) -> list[tuple[str, Span]]:
    """Each line of the text, with the source that it came from."""
    names = label_names(function)
    lines = [(f"def {function.name}({', '.join(function.parameters)}):", function.span)]
    for label in names:
        for node in function.graph.blocks[label]:
            text = ("" if isinstance(node, First) else "    ") + format_node(node, names)
            if annotate and (comment := annotate(node)):
                text = f"{text:<{_COMMENT_COLUMN - 2}}  # {comment}"
            lines.append((text, getattr(node, "span", NOWHERE)))
    return lines


def label_names(function: Function) -> dict[Label, str]:
    """A name for each block, in printing order. Any that are unreachable come last."""
    blocks = function.graph.blocks
    order = dict.fromkeys([*_reachable(function), *blocks])
    return {label: f"{label.name or 'block'}_{number}" for number, label in enumerate(order)}


def format_node(node: Any, names: Mapping[Label, str]) -> str:
    def name(label: Label) -> str:
        return names.get(label, "<undefined>")

    if isinstance(node, First):
        return f"{name(node.label)}:"
    if type(node) is Goto:
        return f"goto {name(node.target)}"
    if type(node) in (Branch, BoolBranch, Suppression):
        return f"if {node.condition} goto {name(node.if_true)} else {name(node.if_false)}"
    if type(node) is Attempt:
        return f"attempt {name(node.body)} except {name(node.handler)}"
    if isinstance(node, Guarded):
        onward = f" goto {name(node.normal)}" if node.normal else ""
        return f"{format_node(node.node, names)}{onward} except {name(node.handler)}"
    if any("__str__" in vars(base) for base in type(node).__mro__[:-1]):
        text = str(node)
    else:
        text = f"{type(node).__name__}({', '.join(map(str, getattr(node, 'operands', ())))})"
        if isinstance(node, Instruction) and (targets := node.writes()):
            text = f"{', '.join(targets)} = {text}"
    if isinstance(node, Last) and (successors := node.successors()):
        text += f" goto {' or '.join(map(name, successors))}"
    return text


def _reachable(function: Function) -> list[Label]:
    """A broken graph must print too, since that is when it is looked at."""
    blocks = function.graph.blocks
    targets = (label for block in blocks.values() for label in block.last.successors())
    if all(label in blocks for label in (function.entry, *targets)):
        return list(reverse_postorder(function.graph, [function.entry]))
    return []
