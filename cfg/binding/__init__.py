"""From the front end's graph of a live function to one that can be compiled.

Names from outside become the constants that they hold now, and cells become plain variables.
`iteration` gives loops counters for iterators, `reductions` inlines generators, and `closures`
lifts nested functions out. Any other operation is reported and stepped over, so that all the
errors come out at once.
"""

import ast
from types import FunctionType

from cfg.binding.context import Binder, Output
from cfg.binding.nodes import bind
from cfg.binding.subject import Subject
from cfg.diagnostics import CompileError, Diagnostic, remember_text
from cfg.ir.closures import LocalFunction
from cfg.ir.function import FunctionGraph
from cfg.ir.values import Opaque

__all__ = ["build_graph", "translate"]

_NEVER_COMPILED = ast.Try, ast.TryStar, ast.Match
"""Statements that are refused even if they happen to need no operation that is."""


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
    scope, code, (_, compiled, lines, *_) = subject.scope, subject.code, subject.names.source
    remember_text(compiled, lines)
    binder = Binder(subject, output := Output(subject), bind)

    count = compiled.co_argcount + compiled.co_kwonlyargcount
    parameters = (*code.parameters[:count], *output.captured.values())
    for name in parameters:
        output.mark_bound(name)
    for name in code.parameters[count:]:
        output.assign(name, Opaque(), code.function_span)
    output.refuse_kind(scope)
    for statement in code.statements:
        if isinstance(statement, _NEVER_COMPILED):
            binder.refuse(code.span(statement))
    binder.run(code.blocks)

    graph = FunctionGraph(scope.name, parameters, output.entry, output.finish(), code.function_span)
    found = output.refusals.outermost() if output.diagnostics else []
    return graph, sorted(dict.fromkeys(found), key=lambda each: each.span[2:4])
