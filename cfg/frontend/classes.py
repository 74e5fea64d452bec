"""`class` and `type` statements, and the bodies of classes and modules."""

import ast
import sys
from typing import Any

from cfg.frontend import definitions, expressions
from cfg.frontend.builder import call_to
from cfg.frontend.context import Context, translates
from cfg.frontend.scopes import ARGUMENT, CONDITIONAL_ANNOTATIONS, OWN_CLASS
from cfg.frontend.source import first_line
from cfg.ir import intrinsics, objects
from cfg.ir.scopes import NAMESPACE, Load, NewCell, Place
from cfg.ir.values import Const, Value, Var


@translates("ClassDef")
def _class(context: Context, node: ast.ClassDef) -> None:
    span, decorators = context.span(node), context.operands(node.decorator_list)
    with definitions.type_parameters(context, node) as parameters:
        body = context.compute(definitions.function_for(context, node), span)
        bases = context.as_operand(expressions.gather(context, node.bases, span), span)
        keywords = expressions.keywords(context, node.keywords, Const(__build_class__), span)
    parts = body, Const(node.name), parameters or Const(()), bases, keywords
    definitions.bind_decorated(context, node, decorators, call_to(objects.build_class, *parts))


@translates("TypeAlias")
def _type_alias(context: Context, node: Any) -> None:
    outer = context.scope
    context.scope = outer.inner.get((node, "type parameters"), outer)
    alias, _ = definitions.make_alias(context, node, node.name.id, node.value)
    context.scope = outer
    context.store(outer.place(node.name.id), alias, context.span(node.name))


@translates("ClassDef.body")
def _class_body(context: Context, node: ast.ClassDef) -> None:
    scope, span = context.frame, context.function_span

    def put(name: str, value: Value) -> None:
        context.store(Place(name, "class"), value, span)

    cells = {"__classdictcell__": context.keep(NewCell(Place(NAMESPACE, "cell")), span)}
    context.store(Place(NAMESPACE, "cell"), Var(ARGUMENT), span)
    if NAMESPACE not in scope.cells or sys.version_info < (3, 12):
        cells.clear()
    if OWN_CLASS in scope.cells:
        cells["__classcell__"] = context.keep(NewCell(Place(OWN_CLASS, "cell")), span)
    if CONDITIONAL_ANNOTATIONS in scope.cells:
        context.store(Place(CONDITIONAL_ANNOTATIONS, "cell"), call_to(intrinsics.make_set), span)
    put("__module__", Load(Place("__name__", "class")))
    put("__qualname__", Const(scope.qualname))
    if sys.version_info >= (3, 13):
        put("__firstlineno__", Const(first_line(node)))
    _annotated_body(context, node, "__annotate_func__")
    if sys.version_info >= (3, 13):
        put("__static_attributes__", Const(tuple(sorted(_attributes_of_self(node)))))
    for name, cell in cells.items():
        put(name, cell)


@translates("Module.body")
def _module_body(context: Context, node: ast.Module) -> None:
    _annotated_body(context, node, "__annotate__")


def _annotated_body(context: Context, node: ast.ClassDef | ast.Module, annotate: str) -> None:
    def put(name: str, value: Value) -> None:
        place = Place(name, "class" if isinstance(node, ast.ClassDef) else "global")
        context.store(place, value, context.function_span)

    mode = context.unit.annotations if context.frame.annotated else "ignored"
    if mode in ("eager", "text"):
        span = context.function_span
        namespace = context.call(locals, span=span)
        context.perform(call_to(objects.set_up_annotations, namespace), span)
    if (docstring := docstring_of(node, context.unit.optimize)) is not None:
        put("__doc__", Const(docstring))
    context.suite(node.body)
    if mode == "lazy":
        put(annotate, definitions.function_for(context, (node, "annotate")))


def docstring_of(node: Any, optimize: int) -> str | None:
    """A definition's `__doc__`. CPython makes it, since newer versions take out the indentation."""
    if isinstance(node, ast.expr) or (text := ast.get_docstring(node, clean=False)) is None:
        return None
    namespace: dict[str, Any] = {}
    exec(compile(ascii(text), "<docstring>", "exec", optimize=optimize), namespace)
    return namespace.get("__doc__")


def _attributes_of_self(node: ast.ClassDef) -> set[str]:
    names, pending = set(), list[ast.AST](node.body)
    while pending:
        match each := pending.pop():
            case ast.Attribute(ast.Name("self"), name, ast.Store()):
                names.add(name)
        if not isinstance(each, ast.ClassDef):
            pending += ast.iter_child_nodes(each)
    return names
