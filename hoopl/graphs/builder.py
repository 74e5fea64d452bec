"""New blocks of a client's own nodes: structured control flow, split edges and preheaders."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from hoopl.errors import LabelError
from hoopl.graphs.graph import AnyGraph, Graph, label_of
from hoopl.graphs.nodes import C, E, First, Label, Last, Middle, Node, O, X, list_of_entries
from hoopl.graphs.traversal import loop_nest, reverse_postorder

Code: TypeAlias = Middle | Last | Graph[O, O] | Graph[O, C]
"""An arm or a body. It may end with a jump of its own, such as a return."""
Test: TypeAlias = Callable[[Label, Label], Last | Graph[O, C]]
"""Given where to go if it holds and where if it does not, the code that branches."""
Edge: TypeAlias = tuple[Label | None, Label]
"""The labels of the block that jumps, None for an open entry block, and of its target."""


class Builder:
    """Makes and edits graphs, from a client's way to `start` a block and to `jump` to one."""

    def __init__(self, start: Callable[[Label], First], jump: Callable[[Label], Last]) -> None:
        self._start, self._jump = start, jump

    def if_else(self, test: Test, then: Code, otherwise: Code | None = None) -> Graph[O, O]:
        """`if test: then`, with `else: otherwise` if that is given."""
        yes, done = Label("then"), Label("endif")
        no = done if otherwise is None else Label("else")
        graph = _branch(test, yes, no) | self._arm(yes, then, done)
        if otherwise is not None:
            graph |= self._arm(no, otherwise, done)
        return graph | Graph.of(self._start(done))

    def while_loop(self, test: Test, body: Code) -> Graph[O, O]:
        """`while test: body`."""
        head, again, done = Label("while"), Label("do"), Label("endwhile")
        return (
            Graph.of(self._jump(head))
            | Graph.of(self._start(head)) + _branch(test, again, done)
            | self._arm(again, body, head)
            | Graph.of(self._start(done))
        )

    def split_edge(
        self, graph: Graph[E, X], source: Label | None, target: Label, code: Code | None = None
    ) -> tuple[Graph[E, X], Label]:
        """The graph with a new block, of `code`, on each edge between the two; and its label."""
        graph, labels = self.split_edges(graph, {(source, target): code})
        return graph, labels[source, target]

    def split_edges(
        self, graph: Graph[E, X], edges: Iterable[Edge] | Mapping[Edge, Code | None]
    ) -> tuple[Graph[E, X], dict[Edge, Label]]:
        """As `split_edge`, for many at once, with the code for each if `edges` is a mapping."""
        codes = edges if isinstance(edges, Mapping) else dict.fromkeys(edges)
        labels = {edge: Label("edge") for edge in codes}
        unsplit = dict(labels)
        nodes: list[Node] = []
        for block in graph.all_blocks():
            source = label_of(block)
            detours = {
                to: new for to in block.successors() if (new := unsplit.pop((source, to), None))
            }
            nodes += _redirected(block.nodes, detours)
            for target, label in detours.items():
                nodes += self._arm(label, codes[source, target], target).nodes()
        for source, target in unsplit:
            raise LabelError(f"the graph has no edge from {source!r} to {target!r}")
        return Graph.of_nodes(nodes), labels

    def make_preheader(
        self,
        graph: Graph[E, X],
        head: Label,
        entries: Iterable[Label] = (),
        code: Code | None = None,
    ) -> tuple[Graph[E, X], Label]:
        """The graph with a new block, of `code`, on every way into the loop; and its label.

        If `head` is an entry, the preheader takes over its label, so that `entries` stay right.
        """
        entries = list_of_entries(entries)
        inside = _natural_loop(graph, head, entries)
        is_entry = head in entries
        fresh = Label(head.name if is_entry else "preheader")
        preheader, new_head = (head, fresh) if is_entry else (fresh, head)
        nodes: list[Node] = []
        for block in graph.all_blocks():
            label = label_of(block)
            line: tuple[Node, ...] = block.nodes
            if label is head:
                nodes += self._arm(preheader, code, new_head).nodes()
                line = (
                    (line[0].map_labels(lambda old: fresh if old is head else old), *line[1:])
                    if is_entry
                    else line
                )
            is_redirected = head in block.successors() and (label in inside) == is_entry
            nodes += _redirected(line, {head: fresh} if is_redirected else {})
        return Graph.of_nodes(nodes), preheader

    def _arm(self, label: Label, code: Code | None, to: Label) -> Graph[C, C]:
        body: AnyGraph = (
            code if isinstance(code, Graph) else Graph.of_nodes([] if code is None else [code])
        )
        arm: AnyGraph = Graph.of(self._start(label)) + body
        return arm if arm.shape[1] is C else arm + Graph.of(self._jump(to))


def _branch(test: Test, yes: Label, no: Label) -> Graph[O, C]:
    code = test(yes, no)
    return code if isinstance(code, Graph) else Graph.of(code)


def _redirected(nodes: tuple[Node, ...], detours: Mapping[Label, Label]) -> tuple[Node, ...]:
    if not detours:
        return nodes
    return (*nodes[:-1], nodes[-1].map_labels(lambda label: detours.get(label, label)))


def _natural_loop(graph: AnyGraph, head: Label, entries: list[Label]) -> set[Label]:
    """The blocks of the loop at `head`, which control must enter nowhere else."""
    loops = loop_nest(graph, entries)
    for loop in loops:
        loops += loop.children
    inside = next((set(loop.labels) for loop in loops if loop.head is head), None)
    if inside is None:
        raise LabelError(f"{head!r} is not the head of a reachable loop")
    outside = {None, *reverse_postorder(graph, entries)} - inside
    blocks = (block for block in graph.all_blocks() if label_of(block) in outside)
    for label in (*entries, *(target for block in blocks for target in block.successors())):
        if label in inside and label is not head:
            raise LabelError(f"the loop at {head!r} can have no preheader: {label!r} enters it too")
    return inside
