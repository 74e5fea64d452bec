"""The reference interpreter. Nodes say what they do, so it runs a graph from any stage."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

from cfg.ir.function import FunctionGraph
from cfg.ir.nodes import RequireBound, Return
from cfg.ir.spans import NOWHERE, Span
from cfg.ir.values import Var
from cfg.verifier import InvalidGraph
from hoopl import Label, Last
from hoopl._frames import drop_our_frames, with_frames

MAX_DEPTH = 50_000


class Activation(NamedTuple):
    """What a node's `execute` gives to have a graph called without using Python's stack."""

    function: FunctionGraph
    arguments: Sequence[Any]
    finish: Callable[[Any], Any]
    """Turns the callee's result into the node's."""


def interpret(function: FunctionGraph, arguments: Sequence[Any]) -> Any:
    """Run the graph. An exception's traceback shows the user's lines, and none of ours."""
    stack = [_Frame(Activation(function, arguments, lambda result: result))]
    numpy = sys.modules.get("numpy")
    with numpy.errstate(all="ignore") if numpy else nullcontext():
        try:
            return _run(stack)
        except BaseException as error:
            drop_our_frames(error)
            with_frames(error, [span for frame in stack for span in frame.spans()])
            raise  # a bare `raise` does not add this frame again


class _Frame:
    def __init__(self, activation: Activation) -> None:
        function, arguments, self.finish = activation
        if len(arguments) != len(function.parameters):
            expected = f"{len(function.parameters)} arguments, not {len(arguments)}"
            raise TypeError(f"the graph of {function.name}() takes {expected}")
        self.blocks = function.graph.blocks
        self.variables = dict(zip(function.parameters, arguments, strict=True))
        self.node: Any = None
        self.jump(function.entry)

    def jump(self, label: Label) -> None:
        self.rest: Iterator[Any] = iter(self.blocks[label])

    def step(self) -> Any:
        """Execute the next node, and give what it gives."""
        node = self.node = next(self.rest)
        variables = self.variables
        if isinstance(node, RequireBound) and node.name not in variables:
            raise UnboundLocalError(node.message)
        try:
            inputs = [variables[x.name] if type(x) is Var else x.value for x in node.operands]
        except KeyError as missing:
            raise InvalidGraph(f"`{node}` reads {missing}, which is unbound") from None
        return inputs[0] if isinstance(node, Return) else node.execute(*inputs)

    def complete(self, outcome: Any) -> None:
        if isinstance(self.node, Last):
            self.jump(outcome)
        elif len(targets := self.node.writes()) == 1:
            self.variables[targets[0]] = outcome
        elif targets:
            self.variables.update(zip(targets, outcome, strict=True))

    def spans(self) -> list[Span]:
        span: Span = getattr(self.node, "span", NOWHERE)
        return [each for each in span.frames() if each.lineno]


def _run(stack: list[_Frame]) -> Any:
    while True:
        frame = stack[-1]
        outcome = frame.step()
        if isinstance(frame.node, Return):
            outcome = stack.pop().finish(outcome)
            if not stack:
                return outcome
            stack[-1].complete(outcome)
        elif type(outcome) is not Activation:
            frame.complete(outcome)
        elif len(stack) < MAX_DEPTH:
            stack.append(_Frame(outcome))
        else:
            raise RecursionError("maximum recursion depth exceeded")
