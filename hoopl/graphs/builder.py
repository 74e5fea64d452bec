"""Structured control flow for replacements."""

from collections.abc import Callable
from typing import TypeAlias

from hoopl.graphs.graph import AnyGraph, Graph
from hoopl.graphs.nodes import C, First, Label, Last, Middle, O

Code: TypeAlias = Middle | Last | Graph[O, O] | Graph[O, C]
"""An arm or a body. It may end with a jump of its own, such as a return."""
Test: TypeAlias = Callable[[Label, Label], Last | Graph[O, C]]
"""Given where to go if it holds and where if it does not, the code that branches."""


class Builder:
    """Makes open/open graphs with fresh labels, from a client's way to `start` and to `jump`."""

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

    def _arm(self, label: Label, code: Code, to: Label) -> Graph[C, C]:
        body: AnyGraph = code if isinstance(code, Graph) else Graph.of_nodes([code])
        arm: AnyGraph = Graph.of(self._start(label)) + body
        return arm if arm.shape[1] is C else arm + Graph.of(self._jump(to))


def _branch(test: Test, yes: Label, no: Label) -> Graph[O, C]:
    code = test(yes, no)
    return code if isinstance(code, Graph) else Graph.of(code)
