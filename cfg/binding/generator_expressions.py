"""A generator expression that no reduction uses up becomes a nested generator function.

(f(x) for x in xs if x)         def <genexpr>(items):
                                    for x in items:
                                        if x:
                                            yield f(x)
"""

import ast
from typing import Any

from cfg.binding.closures import Closure, cell_named
from cfg.binding.context import Binder, Deferred
from cfg.ir.closures import LocalFunction
from cfg.ir.nodes import Instruction
from cfg.ir.scopes import MakeFunction
from cfg.ir.values import Opaque, Value


def define_generator(binder: Binder, node: Instruction, made: MakeFunction) -> Value | Deferred:
    """The function that is called with the first iterable."""
    subject = binder.subject
    scope, outer = subject.scopes[made.definition], subject.names.source
    syntax: Any = scope.syntax
    walrus = (each for each in ast.walk(syntax) if isinstance(each, ast.NamedExpr))
    assigned = sorted({each.target.id for each in walrus})
    if any(scope.mangle(name) not in scope.closure for name in assigned):
        return binder.output.refuse(node.span, "this use of `:=`", "write a `for` loop")
    if scope.is_async:
        return Opaque()  # the function as a whole has been refused for this
    source = outer._replace(tree=_as_function(syntax, assigned))
    code = source.recompile(scope.closure).replace(co_qualname=scope.qualname)
    closure = {name: cell_named(binder, scope.closure.get(name, name)) for name in code.co_freevars}
    function = LocalFunction(source._replace(code=code), subject.names.namespace, closure, {})
    return Closure(function, node.span)


def _as_function(expression: ast.GeneratorExp, assigned: list[str]) -> ast.FunctionDef:
    names = {each.id for each in ast.walk(expression) if isinstance(each, ast.Name)}
    parameter = "items"
    while parameter in names:
        parameter += "_"
    element, first = expression.elt, expression.generators[0]
    step = ast.YieldFrom(element.value) if isinstance(element, ast.Starred) else ast.Yield(element)
    body: ast.stmt = ast.copy_location(ast.Expr(step), element)
    for loop in reversed(expression.generators):
        for test in reversed(loop.ifs):
            body = ast.copy_location(ast.If(test, [body], []), test)
        items = ast.Name(parameter, ast.Load()) if loop is first else loop.iter
        body = ast.copy_location(ast.For(loop.target, items, [body], []), loop.iter)
    function: Any = ast.parse(f"def _({parameter}): pass").body[0]
    for each in function, *function.args.args:
        ast.copy_location(each, expression)
    function.name = "<genexpr>"
    function.body = [ast.Nonlocal(assigned), body] if assigned else [body]
    made: ast.FunctionDef = ast.fix_missing_locations(function)
    return made
