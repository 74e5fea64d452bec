"""One run of one graph, as a machine that stops wherever its driver has to make a call."""

import ctypes
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from itertools import pairwise
from types import MappingProxyType
from typing import Any, TypeVar

from cfg.analyses.liveness import solve
from cfg.ir.control import Attempt, Catch, EndAttempt, EndHandler, Guarded, Handle, unguarded
from cfg.ir.function import FunctionGraph
from cfg.ir.intrinsics import defined
from cfg.ir.nodes import Goto, Next, RequireBound, Return, Unbind
from cfg.ir.spans import NOWHERE, Span
from cfg.ir.values import Operand, Var
from cfg.verifier import InvalidGraph
from hoopl import Label

Entry = TypeVar("Entry")
Action = Callable[[Any, "Step", Sequence[Any]], Any]
"""Given a frame, a step and its operands' values, it gives the outcome or a call for the driver."""
Observer = Callable[[Any, Mapping[str, Any]], object]

set_handled = ctypes.PYFUNCTYPE(None, ctypes.py_object)(
    ("PyErr_SetHandledException", ctypes.pythonapi)
)
"""Sets what `sys.exception()` gives, which nothing in Python can do outside an `except`."""

EXHAUSTED = object()
"""The outcome of a `Next` that finds no item."""


class Step:
    """A node, with all that running it needs worked out beforehand."""

    def __init__(self, node: Any, action: Action, operands: Sequence[Operand]) -> None:
        self.node, self.action = node, action
        self.inner: Any = unguarded(node)
        shape = tuple(type(each) is Var for each in operands)
        parts = (each.name if isinstance(each, Var) else each.value for each in operands)
        self.fetch: Callable[[dict[str, Any]], Sequence[Any]] = _fetcher(shape)(*parts)
        targets: Sequence[str] = () if isinstance(node, Unbind) else node.writes()
        self.target: str | None = targets[0] if len(targets) == 1 else None
        self.following: Step | None = None
        """The next step, if there is no choice and `target` is all that there is to write."""
        self.edges: dict[Label | None, Step] = {}
        self.handler: Step | None = None
        self.dying: Sequence[str] = ()
        """The variables to let go of afterwards."""
        self.site: int | None = None
        self.function: Any = None
        """For a driver that makes the calls: from where, and of what."""


@cache
def _fetcher(shape: tuple[bool, ...]) -> Callable[..., Any]:
    """Makes a function that gives operands' values, given a name or a constant for each."""
    parts = "".join(
        f"variables[x{i}], " if is_name else f"x{i}, " for i, is_name in enumerate(shape)
    )
    names = ", ".join(f"x{index}" for index in range(len(shape)))
    return defined(f"def _({names}): return lambda variables: ({parts})")


class Program:
    """A graph's steps, which all its runs share."""

    def __init__(self, function: FunctionGraph, observe: Observer | None = None) -> None:
        self.function, self.observe = function, observe
        blocks = {label: list(map(self.decode, b)) for label, b in function.graph.blocks.items()}
        starts = {label: steps[0] for label, steps in blocks.items()}
        self.entry = starts[function.entry]
        for steps in blocks.values():
            last, node = steps[-1], steps[-1].node
            last.edges = {label: starts[label] for label in node.successors() if label in starts}
            if isinstance(node, Guarded):
                last.handler = starts[node.handler]
                steps += [starts[node.normal]] if node.normal else []
            elif type(node) is Goto and node.target in starts:
                steps.append(starts[node.target])
            for step, following in pairwise(steps):
                step.edges[None] = following
                step.following = following if len(step.node.writes()) < 2 else None

    def decode(self, node: Any) -> Step:
        """The step for one node."""
        return Step(node, find(_ACTIONS, unguarded(node)) or _execute, node.operands)

    @cached_property
    def live(self) -> dict[int, frozenset[str]]:
        """The variables that are live before each node, by its identity."""
        return {id(node): before for node, before, _ in solve(self.function).walk_all()}


def find(table: Mapping[type, Entry], node: Any) -> Entry | None:
    """The entry for the nearest class of the node's value, or else of the node."""
    kinds = (*type(getattr(node, "value", None)).__mro__, *type(node).__mro__)
    return next(filter(None, map(table.get, kinds)), None)


class Frame:
    """The variables of one run, and how far it has come."""

    def __init__(self, program: Program, arguments: Sequence[Any], *stop_at: type) -> None:
        function = program.function
        if len(arguments) != len(function.parameters):
            expected = f"{len(function.parameters)} arguments, not {len(arguments)}"
            raise TypeError(f"the graph of {function.name}() takes {expected}")
        self.program, self.step, self._stop_at = program, program.entry, stop_at
        self.variables = dict(zip(function.parameters, arguments, strict=True))
        self.outcome: Any = None
        """The result of the call that the driver has made, or in the end that of the function."""
        self.caught: BaseException | None = None
        self.attempt: Step | None = None
        """The `Attempt` that is under way."""
        self.has_generators = False
        """Whether it has made one. If so, values go after their last use, as in native code."""
        self._callers_exception: list[BaseException | None] = []
        """It has one item while this run handles an exception of its own."""
        self._is_waiting = False
        self._observer = program.observe or function._observer()

    def advance(self) -> Any:
        """Run until there is a call for the driver, and give that; or to the end, and give None."""
        variables, step, outcome, self.outcome = self.variables, self.step, self.outcome, None
        while True:
            if self._is_waiting:
                if (following := step.following) is None:
                    following = self._choose(step, outcome)
                elif step.target:
                    variables[step.target] = outcome
                self.step, self._is_waiting = following, False
                for name in step.dying:
                    variables.pop(name, None)
                step = following
            if self._observer:
                self._observe(self._observer)
            try:
                inputs = step.fetch(variables)
            except KeyError as missing:
                raise InvalidGraph(f"`{step.node}` reads {missing}, which is unbound") from None
            # A handler or an observer may look at what is dead here.
            if self.has_generators and not (self.attempt or self._observer):
                outcome = None
                for name in variables.keys() - self.program.live[id(step.node)]:
                    del variables[name]
            if step.function:
                self._is_waiting = True
                return step.site, step.function, inputs, {}
            if step.action is _return:
                self.outcome = inputs[0]
                variables.clear()
                return None
            outcome = step.action(self, step, inputs)
            self._is_waiting = True
            if type(outcome) in self._stop_at:
                return outcome

    def catch(self, error: BaseException) -> bool:
        """Take the present node's edge for an exception, if it has one."""
        self._is_waiting = False
        if self.step.handler is None:
            return False
        self.caught, self.step = error, self.step.handler
        return True

    def fail_attempt(self, error: BaseException) -> None:
        """Go to the handler of the attempt that is under way, and handle the exception there."""
        assert self.attempt
        self.step, self.attempt = self.attempt.edges[self.attempt.node.handler], None
        self._callers_exception = self._callers_exception or [sys.exception()]
        self._is_waiting = False
        set_handled(error)

    def end_handler(self, outer: BaseException | None = None) -> None:
        """Go back to handling an outer handler's exception, or else the caller's."""
        if outer is not None:
            set_handled(outer)
        elif self._callers_exception:
            set_handled(self._callers_exception.pop())

    def put_aside(self) -> BaseException | None:
        """Leave any handler, as a generator that pauses does. Gives what it was handling."""
        handled = sys.exception() if self._callers_exception else None
        self.end_handler()
        return handled

    def take_up(self, handled: BaseException | None) -> None:
        """Go back to handling what `put_aside` gave."""
        if handled is not None:
            self._callers_exception = [sys.exception()]
            set_handled(handled)

    def spans(self) -> list[Span]:
        """The present place in the source, with the calls that were inlined to reach it."""
        span: Span = getattr(self.step.node, "span", NOWHERE)
        return [each for each in span.frames() if each.lineno]

    def _choose(self, step: Step, outcome: Any) -> Step:
        """Complete a step that has several edges, or several results."""
        node = step.inner
        if type(node) is Next:
            if outcome is EXHAUSTED:
                self.variables.pop(str(node.iterator), None)
                return step.edges[node.exhausted]
            self.variables[node.target] = outcome
            return step.edges[node.body]
        if None in step.edges:
            self.variables.update(zip(node.writes(), outcome, strict=True))
            return step.edges[None]
        return step.edges[outcome]

    def _observe(self, observe: Observer) -> None:
        """An observer's error is not the function's, so no handler of the function gets it."""
        step = self.step
        self.step = unhandled(step.node.span)
        observe(step.node, MappingProxyType(self.variables))
        self.step = step


def unhandled(span: Span) -> Step:
    """A step that stands for a place from which an exception leaves the function."""
    return Step(RequireBound("", span=span), _execute, ())


def _execute(frame: Frame, step: Step, inputs: Sequence[Any]) -> Any:
    return step.inner.execute(*inputs)


def _return(frame: Frame, step: Step, inputs: Sequence[Any]) -> None:
    """`advance` sees to this itself."""


def _require(frame: Frame, step: Step, inputs: Sequence[Any]) -> None:
    if step.inner.name not in frame.variables:
        raise UnboundLocalError(step.inner.message)


def _unbind(frame: Frame, step: Step, inputs: Sequence[Any]) -> None:
    frame.variables.pop(step.inner.name, None)


def _attempt(frame: Frame, step: Step, inputs: Sequence[Any]) -> Any:
    frame.attempt = step
    return step.node.body


def _end_attempt(frame: Frame, step: Step, inputs: Sequence[Any]) -> None:
    frame.attempt = None


def take_caught(frame: Frame, step: Step, inputs: Sequence[Any]) -> BaseException | None:
    """The action for `Catch`."""
    caught, frame.caught = frame.caught, None
    return caught


_ACTIONS: dict[type, Action] = {
    Return: _return,
    RequireBound: _require,
    Unbind: _unbind,
    Next: lambda frame, step, inputs: next(inputs[0], EXHAUSTED),
    Attempt: _attempt,
    EndAttempt: _end_attempt,
    EndHandler: lambda frame, step, inputs: frame.end_handler(inputs[0]),
    Catch: take_caught,
    Handle: lambda frame, step, inputs: None,
}
"""For the classes of node and of value that cannot say by themselves what they do."""
