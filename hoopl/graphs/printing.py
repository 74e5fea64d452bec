"""Graphs as text, with labels numbered in order so that the text never varies."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from hoopl.graphs.graph import AnyGraph
from hoopl.graphs.nodes import ClientNode, First, Label, Last, printed_names


def label_names(*graphs: AnyGraph) -> dict[Label, str]:
    """A distinct name for each label: `L0`, `L1`, ..., with its own name after, as `L2_loop`."""
    nodes = [node for graph in graphs for node in graph.nodes()]
    labels = [node.label for node in nodes if isinstance(node, First)]
    labels += [label for node in nodes if isinstance(node, Last) for label in node.successors()]
    return {
        label: f"L{number}_{label.name}" if label.name else f"L{number}"
        for number, label in enumerate(dict.fromkeys(labels))
        if isinstance(label, Label)  # an error about one that is not must still be printable
    }


@contextmanager
def naming_labels(*graphs: AnyGraph) -> Iterator[Mapping[Label, str]]:
    """Within this context, the `repr` of a label of these graphs is its printed name."""
    names = label_names(*graphs)
    token = printed_names.set(names)
    try:
        yield names
    finally:
        printed_names.reset(token)


def format_graph(
    graph: AnyGraph,
    facts: Mapping[Label, object] | None = None,
    show: Callable[[ClientNode], str] = str,
) -> str:
    """One node a line, with each block's fact, if it has one, beside its First node."""
    lines = []
    with naming_labels(graph):
        for node in graph.nodes():
            if not isinstance(node, First):
                lines.append(f"    {show(node)}")
            elif facts is not None and node.label in facts:
                lines.append(f"{show(node)}  # {facts[node.label]}")
            else:
                lines.append(show(node))
    return "\n".join(lines)
