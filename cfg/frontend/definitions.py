"""`def` and `lambda`, with their defaults, annotations, type parameters and decorators."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from cfg.frontend.builder import call_to
from cfg.frontend.context import Context, define, translates
from cfg.frontend.scopes import annotations_of
from cfg.ir import intrinsics
from cfg.ir.scopes import Load, MakeFunction, NewCell, Place
from cfg.ir.spans import Span
from cfg.ir.values import Attribute, Call, Const, Item, Operand, SetItem, Value, Var


@translates("Lambda")
def _lambda(context: Context, node: ast.Lambda) -> Value:
    return function_for(context, node, _defaults(context, node.args))


@translates("FunctionDef", "AsyncFunctionDef")
def _function(context: Context, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    span, decorators = context.span(node), context.operands(node.decorator_list)
    defaults = _defaults(context, node.args)
    with type_parameters(context, node) as parameters:
        attributes = _annotations(context, node)
        function: Value = function_for(context, node, defaults)
    if parameters:
        attributes["__type_params__"] = parameters
    if attributes:
        from cfg.ir.objects import SetAttribute

        function = context.compute(function, span)
        for name, item in attributes.items():
            context.perform(SetAttribute(function, name, item), span)
    bind_decorated(context, node, decorators, function)


def function_for(
    context: Context, key: object, defaults: dict[str, Operand] | None = None
) -> MakeFunction:
    """The function for the scope that the current one keeps under this key."""
    return MakeFunction(define(context.scope.inner[key], context.unit), defaults or {})


def bind_decorated(context: Context, node: Any, decorators: Sequence[Operand], made: Value) -> None:
    """Apply the decorators, innermost first, and bind the definition's name."""
    span = whole = context.span(node)
    for decorator, syntax in zip(decorators[::-1], node.decorator_list[::-1], strict=True):
        made, span = Call(decorator, (context.as_operand(made, span),)), context.span(syntax)
    context.store(context.scope.place(node.name), made, span, whole)


def _defaults(context: Context, signature: ast.arguments) -> dict[str, Operand]:
    positional = [*signature.posonlyargs, *signature.args]
    optional = positional[len(positional) - len(signature.defaults) :]
    pairs = zip(
        optional + signature.kwonlyargs, [*signature.defaults, *signature.kw_defaults], strict=True
    )
    return {
        context.scope.mangle(each.arg): context.operand(value) for each, value in pairs if value
    }


def _annotations(context: Context, node: Any) -> dict[str, Operand]:
    """The attribute that holds a function's annotations, if it has any."""
    span, mode = context.span(node), context.unit.annotations
    if mode == "ignored" or not (annotations := annotations_of(node)):
        return {}
    if mode == "lazy":
        return {"__annotate__": context.compute(function_for(context, (node, "annotate")), span)}
    whole = context.call(intrinsics.make_dict, span=span)
    for name, each in annotations.items():
        item = Const(ast.unparse(each)) if mode == "text" else context.operand(each)
        context.perform(SetItem(whole, (Const(context.scope.mangle(name)),), item), span)
    return {"__annotations__": whole}


@contextmanager
def type_parameters(context: Context, node: Any) -> Iterator[Var | None]:
    """Bind a definition's type parameters for the code inside, and give the tuple of them."""
    if not getattr(node, "type_params", None):
        yield None
        return
    outer, context.scope = context.scope, context.scope.inner[node, "type parameters"]
    yield None if context.unit.annotations == "ignored" else make_alias(context, node, "_", None)[1]
    context.scope = outer


_STARS = {"TypeVar": "", "TypeVarTuple": "*", "ParamSpec": "**"}


def make_alias(context: Context, node: Any, name: str, value: ast.expr | None) -> tuple[Var, Var]:
    """A type alias and its parameters, which are bound in the current scope."""
    from cfg.ir import objects

    span: Span = context.span(node)
    places = [context.scope.place(each.name) for each in node.type_params]
    for place in places:
        if place.home == "cell":
            context.perform(NewCell(place), span)
    thunks: list[Operand] = []

    def lazy(part: ast.expr) -> str:
        thunks.append(context.compute(function_for(context, (part, "thunk")), span))
        return f"__thunks__[{len(thunks) - 1}]()"

    header = []
    for each in node.type_params:
        text = _STARS[type(each).__name__] + each.name
        if bound := getattr(each, "bound", None):
            text += f": (*{lazy(bound)},)" if isinstance(bound, ast.Tuple) else f": {lazy(bound)}"
        if default := getattr(each, "default_value", None):
            text += f" = {lazy(default)}"
        header.append(text)
    brackets = f"[{', '.join(header)}]" if header else ""
    statement = Const(f"type {name}{brackets} = {lazy(value) if value else None}")
    module = context.compute(Load(Place("__name__", "global")), span)
    alias = context.compute(call_to(objects.make_alias, statement, module, *thunks), span)
    parameters = context.compute(Attribute(alias, "__type_params__"), span)
    for index, place in enumerate(places):
        context.store(place, Item(parameters, (Const(index),)), span)
    return alias, parameters
