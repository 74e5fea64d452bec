"""Assignment in all its forms."""

import ast
from collections.abc import Iterator, Sequence

from cfg.frontend import conditions, expressions
from cfg.frontend.builder import call_to
from cfg.frontend.context import Context, translates
from cfg.frontend.scopes import CONDITIONAL_ANNOTATIONS, syntax_error
from cfg.ir import intrinsics
from cfg.ir.scopes import Load, Place
from cfg.ir.spans import Span
from cfg.ir.values import Attribute, BinOp, Const, Item, Operand, SetItem, Subscript, Value, Var


@translates("Assign")
def _assign(context: Context, node: ast.Assign) -> None:
    _assign_to(context, node.targets, node.value)


def _assign_to(context: Context, targets: Sequence[ast.expr], node: ast.expr) -> None:
    match targets:
        case [ast.Name(name) as target]:
            conditions.assign(context, context.scope.place(name), node, context.span(target))
        case [target]:
            pairs = [(part, context.operand(each)) for part, each in _pairs(target, node)]
            _store_all(context, pairs)
        case _:
            shared = context.operand(node)
            _store_all(context, [(target, shared) for target in targets])


@translates("NamedExpr")
def _named(context: Context, node: ast.NamedExpr) -> Value:
    place, named = context.scope.place(node.target.id), context.span(node.target)
    if place.home == "local":
        conditions.assign(context, place, node.value, named)
        return context.load(node.target)
    context.store(place, result := context.operand(node.value), named)
    return result


@translates("AugAssign")
def _augment(context: Context, node: ast.AugAssign) -> None:
    target, op, span = node.target, expressions.OPERATORS[type(node.op)], context.span(node.target)
    place = context.value(target)
    old = context.as_operand(place, span)
    new = BinOp(op, old, context.operand(node.value), in_place=True)
    if isinstance(target, ast.Name):
        context.store(context.scope.place(target.id), new, span, span)
    else:
        _update(context, place, context.compute(new, context.span(node)), span)


@translates("AnnAssign")
def _annotated(context: Context, node: ast.AnnAssign) -> None:
    target, scope, span = node.target, context.scope, context.span(node)
    if node.value:
        _assign_to(context, [target], node.value)
    elif not isinstance(target, ast.Name):
        context.value(target)  # all but the last step
    mode = context.unit.annotations
    if scope.kind == "function" or mode == "ignored":
        return
    if mode == "lazy":
        if CONDITIONAL_ANNOTATIONS in scope.cells and node.simple:
            ran = context.compute(Load(Place(CONDITIONAL_ANNOTATIONS, "cell")), span)
            context.perform(call_to(set.add, ran, Const(scope.annotated.index(node))), span)
        return
    is_text = mode == "text"
    item = Const(ast.unparse(node.annotation)) if is_text else context.operand(node.annotation)
    if node.simple and isinstance(target, ast.Name):
        kept = Load(Place("__annotations__", "class" if scope.kind == "class" else "global"))
        key = Const(scope.mangle(target.id))
        context.perform(SetItem(context.compute(kept, span), (key,), item), span)


def _parts(node: ast.expr) -> list[ast.expr]:
    """The items of a tuple or list display, unless a `*` leaves their number open."""
    parts = node.elts if isinstance(node, ast.Tuple | ast.List) else []
    return [] if expressions.has_star(parts) else parts


def _pairs(target: ast.expr, node: ast.expr) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each target with its value. A tuple that is taken apart at once need not be made."""
    if 0 < len(parts := _parts(target)) == len(items := _parts(node)):
        for part, item in zip(parts, items, strict=True):
            yield from _pairs(part, item)
    else:
        yield target, node


def _store_all(context: Context, pairs: Sequence[tuple[ast.expr, Operand]]) -> None:
    """Assign from left to right, having first copied what `a, b = b, a` would overwrite."""
    overwritten: set[str] = set()
    safe = []
    for index, (target, value) in enumerate(pairs, 1):
        if isinstance(value, Var) and value.name in overwritten:
            value = context.compute(value, context.span(target))
        safe.append((target, value))
        if index < len(pairs):
            overwritten.update(context.scope.place(name).name for name in _names_in(target))
    for target, value in safe:
        store(context, target, value)


def _names_in(target: ast.expr) -> list[str]:
    if isinstance(target, ast.Tuple | ast.List):
        return [name for part in target.elts for name in _names_in(part)]
    if isinstance(target, ast.Starred):
        return _names_in(target.value)
    return [target.id] if isinstance(target, ast.Name) else []


def store(context: Context, target: ast.expr, value: Value) -> None:
    """Assign a value, which cannot fail, to any kind of target."""
    span = context.span(target)
    if isinstance(target, ast.Name):
        context.store(context.scope.place(target.id), value, span, span)
        return
    item = context.as_operand(value, span)
    if isinstance(target, ast.Tuple | ast.List):
        _unpack(context, target.elts, item, span)
    elif isinstance(target, ast.Starred):
        message = "starred assignment target must be in a list or tuple"
        raise syntax_error(message, context.unit, span.lineno, span.column)
    else:
        _update(context, context.value(target), item, span)


def _unpack(context: Context, parts: Sequence[ast.expr], whole: Operand, span: Span) -> None:
    stars = [Const(index) for index, part in enumerate(parts) if isinstance(part, ast.Starred)]
    unpack = intrinsics.unpack_starred if stars else intrinsics.unpack
    items = context.call(unpack, whole, Const(len(parts)), *stars[:1], span=span)
    for index, part in enumerate(parts):
        target = part.value if isinstance(part, ast.Starred) else part
        store(context, target, Item(items, (Const(index),)))


def _update(context: Context, place: Value, item: Operand, span: Span) -> None:
    """Store to the item or the attribute that `place` would read."""
    if isinstance(place, Subscript):
        context.perform(SetItem(place.container, place.indices, item), span)
    else:
        from cfg.ir.objects import SetAttribute

        assert isinstance(place, Attribute)
        context.perform(SetAttribute(place.owner, place.name, item), span)
