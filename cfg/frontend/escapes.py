"""Whether a function that is passed as an argument can outlive the call."""

import ast
from types import FunctionType

from cfg.diagnostics import CompileError
from cfg.frontend.decorated import undecorated
from cfg.frontend.scope import Scope
from cfg.ir.closures import LocalFunction

_Parameter = tuple[FunctionType | LocalFunction, str]


def is_only_called(
    scope: Scope, call: ast.Call, argument: ast.expr, assumed: set[_Parameter] | None = None
) -> bool:
    """Whether the callee does nothing with the argument but call it, or pass it on to be called.

    The answer is no if the callee is not known. `assumed` makes recursion end.
    """
    assumed = set() if assumed is None else assumed
    if (callee := _callee(scope, call.func)) is None:
        return False
    if isinstance(callee, LocalFunction):
        source, inner = callee.source, None  # the functions that it names may not be defined yet
    else:
        try:
            inner = Scope(callee)
        except CompileError:
            return False
        source = inner.source
    name = _parameter_for(source.tree.args, call, argument)
    if name is None or name not in source.code.co_varnames or name in source.code.co_cellvars:
        return False
    if (callee, name) in assumed:
        return True
    assumed.add((callee, name))

    nodes = list(ast.walk(source.tree))
    reads = (n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))
    uses: set[ast.expr] = {node for node in reads if node.id == name}
    for node in nodes:
        if isinstance(node, ast.Compare):
            uses -= {node.left, *node.comparators}
        elif isinstance(node, ast.Call):
            uses -= {node.func}
            for passed in (*node.args, *(keyword.value for keyword in node.keywords)):
                if inner and passed in uses and is_only_called(inner, node, passed, assumed):
                    uses -= {passed}
    return not uses


def _callee(scope: Scope, node: ast.expr) -> FunctionType | LocalFunction | None:
    if constant := scope.constant(node):
        return undecorated(constant.value)
    return scope.function_named(node)


def _parameter_for(signature: ast.arguments, call: ast.Call, argument: ast.expr) -> str | None:
    for parameter, given in zip([*signature.posonlyargs, *signature.args], call.args, strict=False):
        if given is argument:
            return parameter.arg
    return next((keyword.arg for keyword in call.keywords if keyword.value is argument), None)
