"""The state of one function's translation, which every part of the front end is handed."""

import ast
from typing import Any, NamedTuple

from cfg.diagnostics import Diagnostic
from cfg.frontend import syntax
from cfg.frontend.builder import Builder
from cfg.frontend.limits import MAX_NESTING, too_deep
from cfg.frontend.scope import Scope
from cfg.ir.spans import Span
from cfg.ir.values import Opaque, Operand, Value, Var
from hoopl import Label


class Loop(NamedTuple):
    syntax: ast.stmt
    on_continue: Label
    on_break: Label


class Context(Builder):
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        tree, code, lines = scope.source[:3]
        self._place = code.co_filename, code.co_name
        super().__init__(self.span(tree))
        self.exit = Label("exit")
        self.loops: list[Loop] = []
        self.statement: ast.AST = tree
        self.diagnostics: list[Diagnostic] = []
        self.refused_names: set[str] = set()
        """Names from outside that have had their diagnostic."""
        self.has_walrus = any(":=" in line for line in lines[tree.lineno - 1 : tree.end_lineno])
        self._depth = 0

    def span(self, node: Any) -> Span:
        return Span(
            *self._place, node.lineno, node.col_offset, node.end_lineno, node.end_col_offset
        )

    def descend(self, node: ast.AST) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise too_deep(self.span(node))

    def ascend(self) -> None:
        self._depth -= 1

    def report(self, node: ast.AST, message: str, way_out: str) -> Opaque:
        """Record an error, and give the value with which translation goes on."""
        if self.reachable:
            self.diagnostics.append(Diagnostic(message, self.span(node), help=way_out))
        return Opaque()

    def refuse(self, node: ast.AST, construct: str, way_out: str) -> Opaque:
        """Report a construct that is left untranslated."""
        self.obscure(node)
        return self.report(node, f"{construct} is not supported", way_out)

    def obscure(self, node: ast.AST) -> None:
        """Give an unknown value to each variable that the node binds."""
        for name in dict.fromkeys(self.scope.mangle(name) for name, _ in syntax.bindings(node)):
            if name in self.scope.locals:
                self.assign(name, Opaque(), self.span(node))
            else:
                self.refused_names.add(name)

    def as_operand(self, value: Value, node: ast.AST) -> Operand:
        return value if isinstance(value, Operand) else self.compute(value, self.span(node))

    def hold(self, operand: Operand, node: ast.AST, *later: ast.AST) -> Operand:
        """Copy a variable if it is reassigned before its use, as in `x + (x := 1)`."""
        if self.has_walrus and isinstance(operand, Var) and operand.name in self.scope.locals:
            for each in later:
                if operand.name in self.names_bound(each):
                    return self.compute(operand, self.span(node))
        return operand

    def names_bound(self, node: ast.AST) -> set[str]:
        if isinstance(node, ast.Name):
            return {self.scope.mangle(node.id)} if isinstance(node.ctx, ast.Store) else set()
        return {self.scope.mangle(name) for name, _ in syntax.bindings(node)}
