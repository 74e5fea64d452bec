"""One run of one graph, as a machine that stops wherever its driver has to make a call."""

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

from cfg.ir.control import Catch, Guarded, Handle, unguarded
from cfg.ir.function import FunctionGraph
from cfg.ir.nodes import Next, RequireBound, Return, Unbind
from cfg.ir.spans import NOWHERE, Span
from cfg.ir.values import Var
from cfg.verifier import InvalidGraph
from hoopl import Label, Last

Action = Callable[[Any, Any, list[Any]], Any]
"""Given a frame, a node and its operands' values, it gives the outcome or a call for the driver."""

EXHAUSTED = object()
"""The outcome of a `Next` that finds no item."""


class Step:
    """A node, with all that running it needs worked out beforehand."""

    __slots__ = (
        "action", "dying", "following", "handler", "inner", "inputs", "node", "normal", "targets",
    )  # fmt: skip

    def __init__(self, node: Any, action: Action, following: "Step | None") -> None:
        self.node, self.action, self.following = node, action, following
        self.inner: Any = unguarded(node)
        self.inputs = [(x.name, None) if type(x) is Var else ("", x.value) for x in node.operands]
        self.targets: Sequence[str] = () if isinstance(node, Unbind) else node.writes()
        self.normal: Label | None = node.normal if isinstance(node, Guarded) else None
        self.handler: Label | None = node.handler if isinstance(node, Guarded) else None
        self.dying: Sequence[str] = ()
        """The variables to let go of afterwards."""


class Program:
    """A graph's steps, which all its runs share."""

    def __init__(
        self,
        function: FunctionGraph,
        observe: Callable[[Any, Mapping[str, Any]], object] | None = None,
    ) -> None:
        self.function, self.observe = function, observe
        self._blocks: dict[Label, Step] = {}

    def block(self, label: Label) -> Step:
        """The first step of a block."""
        if (step := self._blocks.get(label)) is None:
            for node in reversed(self.function.graph.blocks[label]):
                step = self.decode(node, step)
            assert step
            self._blocks[label] = step
        return step

    def decode(self, node: Any, following: Step | None) -> Step:
        """The step for one node."""
        inner = unguarded(node)
        kinds = (*type(getattr(inner, "value", None)).__mro__, *type(inner).__mro__)
        action = next(filter(None, map(self.action_for, kinds)), _execute)
        return Step(node, action, following)

    def action_for(self, kind: type) -> Action | None:
        """The action for a class of node or of value that cannot say by itself what it does."""
        return _ACTIONS.get(kind)


class Frame:
    """The variables of one run, and how far it has come."""

    def __init__(self, program: Program, arguments: Sequence[Any]) -> None:
        function = program.function
        if len(arguments) != len(function.parameters):
            expected = f"{len(function.parameters)} arguments, not {len(arguments)}"
            raise TypeError(f"the graph of {function.name}() takes {expected}")
        self.program = program
        self.variables = dict(zip(function.parameters, arguments, strict=True))
        self.step = program.block(function.entry)
        self.outcome: Any = None
        """The result of the call that the driver has made, or in the end that of the function."""
        self.caught: BaseException | None = None
        self._is_waiting = False

    def advance(self, stop_at: type) -> Any:
        """Run until an action gives a `stop_at`, and give that; or to the end, and give None."""
        variables, program, step = self.variables, self.program, self.step
        if self._is_waiting:
            step = self._complete(step, self.outcome)
            self.outcome = None
        while True:
            if program.observe:
                self._observe(program.observe)
            try:
                inputs = [variables[name] if name else value for name, value in step.inputs]
            except KeyError as missing:
                raise InvalidGraph(f"`{step.node}` reads {missing}, which is unbound") from None
            if step.action is _return:
                self.outcome = inputs[0]
                variables.clear()
                return None
            outcome = step.action(self, step.inner, inputs)
            if type(outcome) is stop_at:
                self._is_waiting = True
                return outcome
            step = self._complete(step, outcome)

    def catch(self, error: BaseException) -> bool:
        """Take the present node's edge for an exception, if it has one."""
        self._is_waiting = False
        if self.step.handler is None:
            return False
        self.caught, self.step = error, self.program.block(self.step.handler)
        return True

    def spans(self) -> list[Span]:
        """The present place in the source, with the calls that were inlined to reach it."""
        span: Span = getattr(self.step.node, "span", NOWHERE)
        return [each for each in span.frames() if each.lineno]

    def _complete(self, step: Step, outcome: Any) -> Step:
        """Write the outcome, and move on."""
        variables, node = self.variables, step.inner
        if isinstance(node, Last):
            if isinstance(node, Next):
                outcome = self._take_item(node, outcome)
            following = self.program.block(outcome)
        else:
            if len(targets := step.targets) == 1:
                variables[targets[0]] = outcome
            elif targets:
                variables.update(zip(targets, outcome, strict=True))
            following = step.following or self.program.block(step.normal)  # type: ignore[arg-type]
        self.step, self._is_waiting = following, False
        for name in step.dying:
            variables.pop(name, None)
        return following

    def _take_item(self, node: Next, item: object) -> Label:
        if item is EXHAUSTED:
            self.variables.pop(str(node.iterator), None)
            return node.exhausted
        self.variables[node.target] = item
        return node.body

    def _observe(self, observe: Callable[[Any, Mapping[str, Any]], object]) -> None:
        """An observer's error is not the function's, so no handler of the function gets it."""
        step = self.step
        self.step = Step(RequireBound("", span=step.node.span), _execute, None)
        observe(step.node, MappingProxyType(self.variables))
        self.step = step


def _execute(frame: Frame, node: Any, inputs: list[Any]) -> Any:
    return node.execute(*inputs)


def _return(frame: Frame, node: Return, inputs: list[Any]) -> None:
    """`advance` sees to this itself."""


def _require(frame: Frame, node: RequireBound, inputs: list[Any]) -> None:
    if node.name not in frame.variables:
        raise UnboundLocalError(node.message)


def _unbind(frame: Frame, node: Unbind, inputs: list[Any]) -> None:
    frame.variables.pop(node.name, None)


def take_caught(frame: Frame, node: object, inputs: list[Any]) -> BaseException | None:
    """The action for `Catch`."""
    caught, frame.caught = frame.caught, None
    return caught


_ACTIONS: dict[type, Action] = {
    Return: _return,
    RequireBound: _require,
    Unbind: _unbind,
    Next: lambda frame, node, inputs: next(inputs[0], EXHAUSTED),
    Catch: take_caught,
    Handle: lambda frame, node, inputs: None,
}
