"""From the front end's graph of a live function to one that can be compiled.

Names from outside become the constants that they hold now, and cells become plain variables.
`cursors` gives loops counters for iterators, `reductions` inlines generators, and `closures`
lifts nested functions out. Any other operation is reported and stepped over, so that all the
errors come out at once.
"""

import ast
from collections.abc import Iterable
from types import FunctionType

from cfg.binding.context import Binder, Output
from cfg.binding.nodes import bind
from cfg.binding.subject import Subject
from cfg.diagnostics import CompileError, Diagnostic, remember_text
from cfg.frontend.builder import call_to
from cfg.ir import generators
from cfg.ir.closures import LocalFunction
from cfg.ir.function import GENERATOR, FunctionGraph
from cfg.ir.intrinsics import as_object, new_cell, unpack_keywords
from cfg.ir.spans import Span
from cfg.ir.values import Const, Var

__all__ = ["build_graph", "translate"]


def build_graph(function: FunctionType | LocalFunction) -> FunctionGraph:
    """The function's graph. Raises `CompileError` with everything in it that is unsupported."""
    graph, diagnostics = translate(function)
    if diagnostics:
        raise CompileError(diagnostics)
    return graph


def translate(function: FunctionType | LocalFunction) -> tuple[FunctionGraph, list[Diagnostic]]:
    """The function's graph, with `Opaque` values wherever there is a diagnostic.

    Raises `CompileError` only if the source is missing, has changed or is beyond the limits.
    """
    if not isinstance(function, (FunctionType, LocalFunction)):
        raise TypeError(f"expected a function written in Python, not {type(function).__name__}")
    subject = Subject.of(function)
    graph, output = _bound(subject)
    while not output.late_bound <= subject.scope.assigned_within:
        subject.scope.assigned_within |= output.late_bound
        graph, output = _bound(subject)
    keeping: list[str] = []
    while len(output.keepers) > len(keeping):  # each needs a value from the start
        graph, output = _bound(subject, keeping := list(output.keepers))
    found = output.refusals.outermost() if output.diagnostics else []
    return graph, sorted(dict.fromkeys(found), key=lambda each: each.span[2:4])


def _bound(subject: Subject, keeping: Iterable[str] = ()) -> tuple[FunctionGraph, Output]:
    scope, code, (_, compiled, lines, *_) = subject.scope, subject.code, subject.names.source
    remember_text(compiled, lines)
    binder = Binder(subject, output := Output(subject), bind)

    parameters = (*code.parameters, *output.captured.values())
    for name in parameters:
        output.mark_bound(name)
    if scope.is_generator and not scope.is_async:
        output.assign(GENERATOR, call_to(generators.start), code.function_span)
    if scope.signature.kwarg and not subject.passed_on:
        name = code.parameters[-1]
        output.assign(name, call_to(unpack_keywords, Var(name)), _first_mention(subject, name))
    for name in sorted(scope.assigned_within):
        first = [Var(name)] if name in code.parameters else []
        output.assign(name, call_to(new_cell, *first), _first_mention(subject, name))
    for name in keeping:
        output.keepers[name] = output.keep(call_to(as_object, Const(None)), code.function_span).name
    if scope.is_async:
        binder.refuse(code.span(scope.syntax))
    for statement in code.statements:
        if isinstance(statement, ast.TryStar):  # even if it happens to need no operation
            binder.refuse(code.span(statement))
    binder.run(code.blocks)

    graph = FunctionGraph(scope.name, parameters, output.entry, output.finish(), code.function_span)
    return graph, output


def _first_mention(subject: Subject, name: str) -> Span:
    """Where a variable is named. Cells that are made at one place are taken to be aliases."""
    syntax, mangle = subject.scope.syntax, subject.scope.mangle
    for node in ast.walk(syntax):
        text = node.arg if isinstance(node, ast.arg) else getattr(node, "id", "")
        if mangle(text) == name:
            return subject.code.span(node)
    return subject.code.function_span
