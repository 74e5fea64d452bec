"""Loops and visiting order of a directed graph whose vertices are 0, 1, 2, ...

A loop is a strongly connected component. Its head is the vertex that a depth-first search
enters first, and the components that remain without the head are the loops inside it. This
gives every cycle a head, in irreducible graphs too.
"""

from collections.abc import Iterable, Iterator, Sequence

UNSEEN = -1


class Search:
    """A depth-first search that can be continued from further roots."""

    __slots__ = ("back_edges", "last_descendant", "postorder", "preorder", "rank", "successors")

    def __init__(self, successors: Sequence[Sequence[int]]) -> None:
        self.successors = successors
        self.preorder: list[int] = []
        self.postorder: list[int] = []
        self.rank = [UNSEEN] * len(successors)
        self.last_descendant = [UNSEEN] * len(successors)
        self.back_edges: dict[int, list[int]] = {}  # head -> the vertices that jump back to it

    def explore(self, roots: Sequence[int]) -> None:
        """Search from more roots. Going last to first puts the first first in the order."""
        successors, rank, last_descendant = self.successors, self.rank, self.last_descendant
        preorder, postorder = self.preorder, self.postorder
        path: list[tuple[int, Iterator[int]]] = []
        vertex = UNSEEN
        targets: Iterator[int] = reversed(roots)
        while True:
            for target in targets:
                if rank[target] == UNSEEN:
                    rank[target] = len(preorder)
                    preorder.append(target)
                    path.append((vertex, targets))
                    vertex, targets = target, reversed(successors[target])
                    break
                if last_descendant[target] == UNSEEN:
                    self.back_edges.setdefault(target, []).append(vertex)
            else:
                if not path:
                    return
                last_descendant[vertex] = len(preorder) - 1
                postorder.append(vertex)
                vertex, targets = path.pop()

    def enclosing_heads(self) -> dict[int, int]:
        """For each vertex in a loop, the head of the innermost loop that it does not head.

        Havlak's method: from inner heads to outer ones, walk backward from the back edges
        through the head's descendants, and collapse what is found into the head.
        """
        rank = self.rank
        sources: list[list[int]] = [[] for _ in rank]
        for vertex in self.preorder:
            for target in self.successors[vertex]:
                sources[target].append(vertex)
        collapsed = list(range(len(rank)))
        enclosing = {}
        for head in sorted(self.back_edges, key=rank.__getitem__, reverse=True):
            first, last = rank[head], self.last_descendant[head]
            side_entries = set()
            pending = list(self.back_edges[head])
            while pending:
                vertex = pending.pop()
                while collapsed[vertex] != vertex:
                    collapsed[vertex] = collapsed[collapsed[vertex]]
                    vertex = collapsed[vertex]
                if not first <= rank[vertex] <= last:
                    side_entries.add(vertex)
                elif vertex != head:
                    collapsed[vertex] = enclosing[vertex] = head
                    pending += sources[vertex]
            sources[head] += side_entries
        return enclosing

    def nested_order(self) -> list[int]:
        """Reverse postorder with each loop contiguous, and `~head` just after its last vertex."""
        order = self.postorder[::-1]
        if not self.back_edges:
            return order
        enclosing = self.enclosing_heads()
        members: dict[int, list[int]] = {head: [~head] for head in self.back_edges}
        pending = members[UNSEEN] = []
        for vertex in self.postorder:
            members[enclosing.get(vertex, UNSEEN)].append(vertex)
        order.clear()
        while pending:
            order.append(vertex := pending.pop())
            if vertex in self.back_edges:
                pending += members[vertex]
        return order


def search(successors: Sequence[Sequence[int]], roots: Iterable[int]) -> Search:
    """The finished search from these roots."""
    result = Search(successors)
    result.explore(list(roots))
    return result
