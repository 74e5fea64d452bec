"""The reference interpreter. Nodes say what they do, so it runs a graph from any stage.

`frames` steps through a graph. `scopes` and `actions` add what a graph needs if it has no name
bound, and `shells` and `functions` make a real Python function of such a graph.
"""

import sys
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import nullcontext
from types import FunctionType
from typing import TYPE_CHECKING, Any, TypeAlias

from cfg.ir.function import FunctionGraph
from cfg.ir.generators import Pause, Suspension
from cfg.ir.scopes import SourceGraph
from hoopl._frames import drop_our_frames, passing_through
from hoopl._tuples import NamedTuple

if TYPE_CHECKING:
    from cfg.interpreter.frames import Frame

MAX_DEPTH = 50_000

Observer: TypeAlias = Callable[[Any, Mapping[str, Any]], object]


class Activation(NamedTuple):
    """What a node's `execute` gives to have a graph called without using Python's stack."""

    function: FunctionGraph
    arguments: Sequence[Any]
    finish: Callable[[Any], Any]
    """Turns the callee's result into the node's."""


PAUSES = Activation, Suspension
"""The classes of the outcomes that a frame leaves to its driver."""


def interpret(
    function: FunctionGraph,
    arguments: Sequence[Any],
    *,
    observe: Observer | None = None,
    namespace: dict[str, Any] | None = None,
) -> Any:
    """Run the graph. An exception's traceback shows the user's lines, and none of ours.

    `observe(node, variables)` is called before each node of this graph. A graph from `graphs_in`
    finds its globals in `namespace`.
    """
    from cfg.interpreter.frames import Frame, Program

    if isinstance(function, SourceGraph):
        from cfg.interpreter.functions import run_source

        return run_source(function, arguments, {} if namespace is None else namespace, observe)
    stack = [Frame(Program(function, observe), arguments, *PAUSES)]
    try:
        return _drive(stack)
    except BaseException as error:
        drop_our_frames(error)
        raise


def _drive(stack: "list[Frame]", resumed: "_Resumed | None" = None) -> Any:
    numpy = sys.modules.get("numpy")
    with numpy.errstate(all="ignore") if numpy else nullcontext():
        try:
            return _run_and_restore(stack, resumed)
        except BaseException as error:
            passing_through(error, [span for frame in stack for span in frame.spans()])
            raise  # a bare `raise` does not add this frame again


def interpreted(function: FunctionType) -> FunctionType:
    """A function like this one, which runs its graph instead of its bytecode.

    Raises `CompileError` if the source is missing or has changed.
    """
    from cfg.interpreter.functions import interpreted_copy

    if not isinstance(function, FunctionType):
        raise TypeError(f"expected a function written in Python, not {type(function).__name__}")
    return interpreted_copy(function)


def _run_and_restore(stack: "list[Frame]", resumed: "_Resumed | None") -> Any:
    """Only the end of an `except` can put back the caller's exception while another is raised."""
    from cfg.interpreter.frames import set_handled

    callers = sys.exception()
    try:
        raise LookupError
    except LookupError:
        set_handled(callers)
        if resumed is None:
            return _run(stack, [])
        (frame := stack[0]).take_up(resumed.handled.pop())
        outcome = _run(stack, resumed.thrown)
        resumed.handled.append(frame.put_aside())
        return outcome


class _Resumed(NamedTuple):
    """The exception that a generator was handling, and any that is thrown into it."""

    handled: list[BaseException | None]
    thrown: list[BaseException]


def _generator(frame: "Frame") -> Generator[Any, Any, Any]:
    """The rest of a run that has come to its first suspension."""
    resumed = _Resumed([None], [])
    while type(pause := _drive([frame], resumed)) is Suspension:
        if pause.reason is Pause.RETURN:
            return pause.operand
        try:
            if pause.reason is Pause.YIELD:
                frame.outcome = yield pause.operand
            else:
                frame.outcome = yield from pause.operand
        except BaseException as error:
            resumed.thrown.append(error)
    return None


def _run(stack: "list[Frame]", thrown: list[BaseException]) -> Any:
    """Run to the end of the first frame, or until that is a generator's and pauses."""
    from cfg.interpreter.frames import Frame, Program

    programs = {id(stack[0].program.function): stack[0].program}
    finishes: list[Callable[[Any], Any]] = []
    while True:
        try:
            if thrown:
                raise thrown.pop()
            is_pause = type(call := stack[-1].advance()) is Suspension
            if is_pause and call.reason is not Pause.START:
                return call
            if call is None or is_pause:
                result = _generator(stack.pop()) if is_pause else stack.pop().outcome
                if not stack:
                    return result
                stack[-1].outcome = finishes.pop()(result)
                stack[-1].has_generators |= is_pause
                del result
            elif len(stack) < MAX_DEPTH:
                if id(call.function) not in programs:
                    programs[id(call.function)] = Program(call.function)
                stack.append(Frame(programs[id(call.function)], call.arguments, *PAUSES))
                finishes.append(call.finish)
            else:
                raise RecursionError("maximum recursion depth exceeded")
        except BaseException as error:
            if not any(frame.attempt for frame in stack):
                raise
            caught = [error]
        else:
            continue
        # Outside the `except`, whose end would put back the exception that was being handled.
        spans = stack[-1].spans()
        while not stack[-1].attempt:
            stack.pop().end_handler()
            finishes.pop()
            spans[:0] = stack[-1].spans()
        stack[-1].fail_attempt(passing_through(caught.pop(), spans))
