"""Constructs that are refused: what each is called, and what to write instead.

Binding meets operations, and the user wrote syntax. A span leads from the one to the other.
"""

import ast
from collections import defaultdict
from typing import Any

from cfg.binding.subject import Subject, value_of
from cfg.diagnostics import Diagnostic
from cfg.ir.scopes import Store
from cfg.ir.spans import Span
from cfg.ir.values import Opaque

_OUTSIDE = "do this outside the compiled function"

_CONSTRUCTS = {
    "TryStar": ("`except*`", "use a plain `except`, or catch the group in the caller"),
    "ClassDef": ("a `class` definition", _OUTSIDE),
    "AsyncFunctionDef": ("`async def`", "use a plain `def`"),
    "TypeAlias": ("a `type` statement", "move it to the top of the module"),
    "TemplateStr": ("a t-string", "use an f-string"),
}

_HAVE_SUITES = ast.TryStar, ast.AsyncFunctionDef
"""What is inside these is checked too. Any other construct gets one error, whatever it holds."""


def _holds(outer: Span, inner: Span) -> bool:
    return outer[2:4] <= inner[2:4] and inner[4:6] <= outer[4:6]


class Refusals:
    """Reports the constructs of one function."""

    def __init__(self, subject: Subject, diagnostics: list[Diagnostic]) -> None:
        self._subject, self._diagnostics = subject, diagnostics
        self._on_line: dict[int, list[Any]] = defaultdict(list)
        """The constructs that cover each line, with the outer ones first."""
        self._whole: dict[int, set[Span]] = defaultdict(set)
        """The refused constructs that get one error only."""
        for node in ast.walk(self._subject.scope.syntax):
            if type(node).__name__ in _CONSTRUCTS or isinstance(node, ast.AsyncFor | ast.AsyncWith):
                span = self._subject.code.span(node)
                for line in range(span.lineno, span.end_lineno + 1):
                    self._on_line[line].append(node)
        stores = (value_of(node) for node in self._subject.nodes)
        self._excused = {each.place.name for each in stores if isinstance(each, Store)}
        """Names from outside that have a diagnostic already, or will get one."""

    def refuse(self, operation: Span) -> None:
        """Report the innermost construct around an operation."""
        span_of = self._subject.code.span
        around = [
            each for each in self._on_line[operation.lineno] if _holds(span_of(each), operation)
        ]
        if not around:
            self._report(operation, "this construct", _OUTSIDE)
        elif described := _CONSTRUCTS.get(type(around[-1]).__name__):  # or it is part of an `async`
            self._report(span := span_of(around[-1]), *described)
            if not isinstance(around[-1], _HAVE_SUITES):
                for line in range(span.lineno, span.end_lineno + 1):
                    self._whole[line].add(span)

    def undefined(self, name: str, span: Span) -> Opaque:
        """Report a name that has no value, once."""
        if name in self._excused:
            return Opaque()
        self._excused.add(name)
        way_out = (
            "names from outside are read when the function is compiled, so define it before then"
        )
        self._diagnostics.append(Diagnostic(f"name '{name}' is not defined", span, help=way_out))
        return Opaque()

    def outermost(self) -> list[Diagnostic]:
        """The diagnostics that are not about part of something that has been refused as a whole."""

        def is_inner(span: Span) -> bool:
            return any(
                each[2:6] != span[2:6] and _holds(each, span) for each in self._whole[span.lineno]
            )

        return [each for each in self._diagnostics if not is_inner(each.span)]

    def _report(self, span: Span, construct: str, way_out: str) -> None:
        self._diagnostics.append(Diagnostic(f"{construct} is not supported", span, help=way_out))
