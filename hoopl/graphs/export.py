"""Graphs for other tools: networkx and Graphviz."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from hoopl.graphs.graph import AnyGraph, label_of, naming_labels
from hoopl.graphs.nodes import ClientNode, Label

if TYPE_CHECKING:
    import networkx


def to_networkx(graph: AnyGraph) -> networkx.DiGraph[Label]:
    """A vertex for each label, with its `block` as an attribute, and an edge for each jump.

    An open entry block is the vertex `Label("entry")`, kept as `digraph.graph["entry"]`.
    """
    import networkx

    digraph: networkx.DiGraph[Label] = networkx.DiGraph()
    vertices = []
    for block in graph.all_blocks():
        if (label := label_of(block)) is None:
            label = digraph.graph["entry"] = Label("entry")
        digraph.add_node(label, block=block)
        vertices.append(label)
    for label, block in zip(vertices, graph.all_blocks(), strict=True):
        digraph.add_edges_from((label, target) for target in block.successors())
    return digraph


def to_dot(
    graph: AnyGraph,
    facts: Mapping[Label, object] | None = None,
    show: Callable[[ClientNode], str] = str,
) -> str:
    """The graph in the DOT language, each block headed by its fact if it has one."""
    lines = ["digraph {", '  node [shape=box, fontname="monospace"];']
    with naming_labels(graph) as names:
        vertex = {label: f"b{number}" for number, label in enumerate(names)}
        for block in graph.all_blocks():
            label = label_of(block)
            rows = [show(node) for node in block]
            if facts is not None and label is not None and label in facts:
                rows.insert(0, f"# {facts[label]}")
            source = "entry" if label is None else vertex[label]
            lines.append(f'  {source} [label="{"".join(map(_left_aligned, rows))}"];')
            lines += [f"  {source} -> {vertex[target]};" for target in block.successors()]
    return "\n".join([*lines, "}"])


def _left_aligned(text: str) -> str:
    """Text that stays text in a quoted DOT string, where entities and escapes are both read."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return "".join(f"{line}\\l" for line in escaped.replace("\0", "\\\\0").splitlines())
