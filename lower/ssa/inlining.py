"""A library function's body, built into the SSA of its caller.

Constants are folded as the words are made, so a body that is given a short array of known length
loses its tests of that length, and an array that it returns can go on the caller's stack.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from cfg import Branch, Instruction, Raise, Return, Span
from hoopl import Label
from lower.ssa.blocks import Arrival
from lower.ssa.bodies import BodyBuilder
from lower.ssa.graphs import Walk
from lower.ssa.interrupts import add_polls, count_work
from lower.ssa.ir import Block
from lower.ssa.variables import Variables
from typeinfer.ir.bodies import Body, declines
from typeinfer.machine import Datum, Word, convert
from typeinfer.machine.conversions import truth
from typeinfer.machine.records import words_of
from typeinfer.types import Type

_RESULT = "result"


def inline_body(
    m: BodyBuilder, body: Body, arguments: Sequence[Datum], declined: Callable[[], Datum]
) -> Datum:
    """Build the body here. Where it declines, `declined` gives the result."""
    refusal, end = _Exit(m, "declined"), _Exit(m, "inlined")

    def copy(callee: Hashable, given: Sequence[Datum]) -> Datum:
        returned = _Exit(m, "returned")
        with m.nesting(copy):
            _Copy(m, body, callee, given, returned, refusal).build()
            return returned.enter(body.functions[callee][1])

    with m.nesting(copy):
        _Copy(m, body, body.root, arguments, end, refusal).build()
        if refusal.arrivals:
            refusal.enter(body.result)
            with m.expanding(None, arguments):
                result = declined()
            end.reach(result)
        return end.enter(body.result)


class _Exit:
    """A block that a body may leave by, from several places."""

    def __init__(self, m: BodyBuilder, name: str) -> None:
        self._m = m
        self._block: Block = m.new_block(name)
        self.arrivals: list[Arrival] = []

    def reach(self, result: Datum | None = None) -> None:
        m = self._m
        if result is not None:
            m.in_registers(words_of(result))
        self.arrivals.append(m.jump(self._block, {m.budget: m.budget.get(), _RESULT: result}))

    def enter(self, kind: Type) -> Datum:
        """Go on from here, with the result."""
        m = self._m
        if not self.arrivals:
            m.start(self._block)
            m.cells = {m.budget: m.hidden_parameters[0]}
            return m.zero(kind)
        values = m.start_join(self._block, self.arrivals)
        m.cells = {m.budget: values[m.budget]}
        result: Datum = values[_RESULT]
        return result


class _Copy(Walk):
    """The walk over one function of a body."""

    def __init__(
        self,
        m: BodyBuilder,
        body: Body,
        function: Hashable,
        arguments: Sequence[Datum],
        end: _Exit,
        refusal: _Exit,
    ) -> None:
        graph, self._result = body.functions[function]
        self._function = count_work(graph) if body.is_built_in else add_polls(graph)
        self._call, self._is_hidden = m.span, body.is_built_in
        self._end, self._refusal = end, refusal
        super().__init__(m, Variables(m, graph, arguments))

    def build(self) -> None:
        self.run(self._function)
        self.m.span = self._call

    def _place(self, node: Instruction) -> Span:
        return self._call if self._is_hidden else node.span.inlined_at(self._call)

    def _lower(self, node: Any) -> None:
        m = self.m
        if type(node) is Return:
            self._end.reach(convert(m, self._read(node.result), self._result))
        elif declines(node):
            self._refusal.reach()
        elif type(node) is Branch:
            test = truth(m, self._read(node.condition))
            if test.constant is None:
                self._fork(test, node.if_true, node.if_false)
            else:
                self.variables.jump(node.if_true if test.constant else node.if_false)
        else:
            super()._lower(node)

    def _fork(self, test: Word, if_true: Label, if_false: Label) -> None:
        """A way that only raises or declines is rare."""
        blocks = self._function.graph.blocks
        if type(blocks[if_false].last) is Raise:
            test, if_true, if_false = ~test, if_false, if_true
        self.variables.fork(test, if_true, if_false, rarely=type(blocks[if_true].last) is Raise)
