"""Assignment in all its forms."""

import ast
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from cfg.frontend import closures, expressions, unsupported
from cfg.frontend.context import Context
from cfg.frontend.syntax import OPERATORS
from cfg.ir import intrinsics
from cfg.ir.nodes import Perform
from cfg.ir.values import BinOp, Const, Operand, SetItem, Subscript, Value, Var

Packed: TypeAlias = "Value | list[Packed]"
"""A list stands for a tuple that need not be made if it is unpacked at once."""


def variable(context: Context, target: ast.Name) -> str:
    """The variable that an assignment to this name writes."""
    name = context.scope.mangle(target.id)
    if name in context.scope.locals:
        return name
    kind = "nonlocal" if name in context.scope.closure else "global"
    way_out = "return the new value, or keep it in an array that is passed in"
    context.refuse(target, f"assignment to the {kind} '{name}'", way_out)
    return context.temporary()


def assign(context: Context, targets: Sequence[ast.expr], node: ast.expr) -> None:
    match targets:
        case [ast.Name() as name] if isinstance(node, ast.Lambda):
            closures.bind(context, name, node)
        case [ast.Name() as name]:
            expressions.assign(context, variable(context, name), node, name)
        case [ast.Subscript() as target] if isinstance(node, ast.List):
            _store(context, target, expressions.operand_or_list(context, node))
        case [target]:
            _store_all(context, list(_pairs(context, target, _packed(context, target, node))))
        case _:
            shared = expressions.operand(context, node)
            _store_all(context, [(target, shared) for target in targets])


def store(context: Context, target: ast.expr, item: Packed) -> None:
    """Assign a loop's item, whose values cannot fail and read none of the user's variables."""
    pairs = list(_pairs(context, target, item))
    if all(isinstance(part, ast.Name) for part, _ in pairs):
        for part, value in pairs:
            _store(context, part, value)
    else:
        _store_all(context, [(part, context.as_operand(value, part)) for part, value in pairs])


def augment(context: Context, node: ast.AugAssign) -> None:
    target, op = node.target, OPERATORS[type(node.op)]
    match target:
        case ast.Name():
            name = variable(context, target)
            old = context.hold(expressions.operand(context, target), target, node.value)
            new = BinOp(op, old, expressions.operand(context, node.value), in_place=True)
            context.assign(name, new, context.span(target))
        case ast.Subscript():
            place = expressions.subscript(context, target)
            place = place.with_operands(
                [context.hold(each, target, node.value) for each in place.operands]
            )
            old = context.compute(place, context.span(target))
            new = BinOp(op, old, expressions.operand_or_list(context, node.value), in_place=True)
            _set_item(context, place, context.compute(new, context.span(node)), target)
        case _:
            unsupported.construct(context, target)
            expressions.operand(context, node.value)


def _packed(context: Context, target: ast.expr, node: ast.expr) -> Packed:
    """Evaluate a right-hand side, without making the tuples that `target` takes apart."""

    def split(target: ast.expr, node: ast.expr) -> list[tuple[ast.expr, ast.expr]]:
        items = _parts(node)
        return list(zip(_parts(target), items, strict=True)) if _fits(target, items) else []

    def leaves(target: ast.expr, node: ast.expr) -> list[ast.expr]:
        return [leaf for pair in split(target, node) for leaf in leaves(*pair)] or [node]

    def rebuild(target: ast.expr, node: ast.expr) -> Packed:
        return [rebuild(*pair) for pair in split(target, node)] or next(results)

    results = iter(expressions.operands(context, leaves(target, node)))
    return rebuild(target, node)


def _parts(node: ast.expr) -> list[ast.expr]:
    """The items of a tuple or list display, unless a `*` leaves their number open."""
    parts = node.elts if isinstance(node, (ast.Tuple, ast.List)) else []
    return [] if any(isinstance(part, ast.Starred) for part in parts) else parts


def _fits(target: ast.expr, items: Sequence[object]) -> bool:
    return 0 < len(items) == len(_parts(target))


def _pairs(context: Context, target: ast.expr, item: Packed) -> Iterator[tuple[ast.expr, Value]]:
    if isinstance(item, list) and _fits(target, item):
        for part, each in zip(_parts(target), item, strict=True):
            yield from _pairs(context, part, each)
    else:
        yield target, _made(context, item, target)


def _made(context: Context, item: Packed, node: ast.expr) -> Value:
    if not isinstance(item, list):
        return item
    return expressions.tuple_of([context.as_operand(_made(context, i, node), node) for i in item])


def _store_all(context: Context, pairs: Sequence[tuple[ast.expr, Value]]) -> None:
    """Assign from left to right, having first copied what `a, b = b, a` would overwrite."""
    overwritten: set[str] = set()
    safe = []
    for index, (target, value) in enumerate(pairs, 1):
        if isinstance(value, Var) and value.name in overwritten:
            value = context.compute(value, context.span(target))
        safe.append((target, value))
        if index < len(pairs):
            overwritten |= context.names_bound(target)
    for target, value in safe:
        _store(context, target, value)


def _store(context: Context, target: ast.expr, value: Value) -> None:
    span = context.span(target)
    match target:
        case ast.Name():
            context.assign(variable(context, target), value, span)
        case ast.Subscript():
            item = context.hold(context.as_operand(value, target), target, target)
            _set_item(context, expressions.subscript(context, target), item, target)
        case ast.Tuple(parts) | ast.List(parts):
            if starred := [part for part in parts if isinstance(part, ast.Starred)]:
                context.obscure(target)
                unsupported.construct(context, starred[0])
                return
            whole = context.as_operand(value, target)
            unpack = expressions.call_to(intrinsics.unpack, whole, Const(len(parts)))
            items = context.compute(unpack, span)
            for index, part in enumerate(parts):
                _store(context, part, Subscript(items, (Const(index),)))
        case _:
            unsupported.construct(context, target)


def _set_item(context: Context, place: Subscript, item: Operand, target: ast.expr) -> None:
    context.emit(Perform(SetItem(place.container, place.indices, item), span=context.span(target)))
