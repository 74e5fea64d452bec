"""The run-time checks of the final graphs, and those that were proved needless."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from cfg import RequireBound, Span
from cfg.diagnostics import source_line
from hoopl import Node, loop_nest
from hooplc.debugging.describing import span_of
from hooplc.debugging.explaining.recording import Recording
from typeinfer.ir.operation import Apply
from typeinfer.ir.python_calls import PythonCall
from typeinfer.ir.table import Invocation
from typeinfer.machine.checks import ANY_ERROR, POLL

Status = Literal["remains", "in some copies", "removed"]


class RunTimeCheck(NamedTuple):
    """A test that an operation makes as it runs."""

    name: str
    raises: str
    """The name of the exception, or "" for a test that only picks a slower path."""
    status: Status
    """A loop that was versioned keeps its checks only in the copy for when its guard fails."""
    filename: str
    lineno: int
    expression: str
    operation: str


def checks_of(recording: Recording) -> list[RunTimeCheck]:
    """Every check of the final graphs, removed ones too, by line."""
    kept: dict[tuple[Span, str, str, str], set[bool]] = {}
    for steps in recording.steps.values():
        function = steps[-1].graph
        loops = loop_nest(function.graph, [function.entry])
        repeated = {
            id(n) for loop in loops for at in loop.labels for n in function.graph.blocks[at]
        }
        for node in function.graph.nodes():
            for operation, name, raises, is_kept in _checks_at(node, id(node) in repeated):
                place = span_of(node)._replace(caller=None)
                kept.setdefault((place, operation, name, raises), set()).add(is_kept)
    checks = []
    for (span, operation, name, raises), states in sorted(kept.items()):
        status: Status = "in some copies" if len(states) > 1 else "removed"
        status = "remains" if states == {True} else status
        line = span.filename, span.lineno
        checks.append(RunTimeCheck(name, raises, status, *line, _excerpt(span), operation))
    return sorted(checks, key=lambda check: (check.filename, check.lineno))


def _checks_at(node: Node, is_in_loop: bool) -> Iterator[tuple[str, str, str, bool]]:
    if isinstance(node, RequireBound):
        yield "require", "unbound variable", "UnboundLocalError", True
    value = getattr(node, "value", None)
    if isinstance(value, Apply) and not isinstance(value.operation.detail, Invocation):
        operation = value.operation
        for check in (*operation.checks, *operation.removed):
            raises = check.raises.__name__ if check.raises else ""
            call = operation.meaning
            is_delegated = check is ANY_ERROR and type(call) is PythonCall and not call.shortcut
            name = f"{check.name} in a loop" if is_delegated and is_in_loop else check.name
            if check is not POLL:  # it cannot fail, and says nothing of the user's values
                yield operation.name, name, raises, check in operation.checks


def _excerpt(span: Span) -> str:
    end = span.end_column if span.end_lineno == span.lineno else None
    return source_line(span).encode()[span.column : end].decode(errors="ignore").strip()
