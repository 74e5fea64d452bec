"""`sum(x * x for x in a)` and its like become loops, so that no generator has to exist."""

import ast
import copy
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

from cfg.frontend import assignments, closures, conditions, expressions, iteration
from cfg.frontend.context import Context
from cfg.ir import intrinsics
from cfg.ir.nodes import Raise
from cfg.ir.values import BinOp, Call, Const, Operand, Value, Var
from hoopl import Label

_KEYWORDS: dict[Any, set[str]] = {
    sum: {"start"}, math.prod: {"start"}, any: set(), all: set(),
    min: {"key", "default"}, max: {"key", "default"},
}  # fmt: skip


def reduction(context: Context, function: Any, node: ast.Call) -> Value | None:
    """None if the call needs no loop of ours: type inference knows tuples and arrays."""
    allowed = next((names for known, names in _KEYWORDS.items() if known is function), None)
    if allowed is None or not node.args:
        return None
    (source, *rest), options = node.args, {str(each.arg): each.value for each in node.keywords}
    if function is sum and len(rest) == 1 and not options:
        options["start"] = rest.pop()
    elif function in (min, max) and rest and options.keys() == {"key"}:
        source, rest = ast.copy_location(ast.Tuple(node.args, ast.Load()), node), []
    if rest or not options.keys() <= allowed:
        return None
    if not isinstance(source, (ast.GeneratorExp, ast.ListComp)):
        if not iteration.builtin_called(context, source) and not options.keys() - {"start"}:
            return None
        target, item = (ast.Name("item", use) for use in (ast.Store(), ast.Load()))
        whole = ast.GeneratorExp(item, [ast.comprehension(target, source, [], 0)])
        source = ast.fix_missing_locations(ast.copy_location(whole, source))
    inner = (each for part in _inside(source) for each in ast.walk(part))
    if odd := next((each for each in inner if isinstance(each, (ast.Lambda, ast.NamedExpr))), None):
        construct = "`lambda`" if isinstance(odd, ast.Lambda) else "`:=`"
        return context.refuse(odd, f"{construct} in a generator expression", "write a `for` loop")
    if isinstance(source, ast.ListComp) and _order_may_show(context, source, options):
        construct = f"`{function.__name__}` of a list comprehension, with calls that may store,"
        return context.refuse(source, construct, "write a generator expression, with `(` and `)`")
    loops = _Loops(context, source, node)
    if function in (any, all):
        return loops.quantifier(function is any)
    if function in (min, max):
        return loops.extreme(function, options)
    return loops.total(function is sum, options.get("start"))


def _order_may_show(context: Context, source: ast.ListComp, options: dict[str, ast.expr]) -> bool:
    """CPython makes the whole list before it looks at the options, and our loop does not.

    So in `sum([step(state) for _ in range(n)], np.zeros(3))`, which may list one array many
    times, that array would be added before its last change.
    """

    def is_plain(node: ast.expr) -> bool:
        node = node.operand if isinstance(node, ast.UnaryOp) else node
        known = context.scope.constant(node)
        return isinstance(node, ast.Constant) or bool(known and type(known.value) in (int, float))

    def only_computes(callee: ast.expr) -> bool:
        known = context.scope.constant(callee)
        home = getattr(known.value, "__module__", None) if known else None
        return home in ("builtins", "cmath", "math", "math.integer") and not (
            known and known.value is print
        )

    if all(map(is_plain, options.values())):
        return False
    nodes = [each for part in (*_inside(source), *options.values()) for each in ast.walk(part)]
    callees = [each.func for each in nodes if isinstance(each, ast.Call)]
    if (key := options.get("key")) and not isinstance(key, (ast.Lambda, ast.Constant)):
        callees.append(key)
    return not all(only_computes(each) or _allocates(context, each) for each in callees)


def _allocates(context: Context, callee: ast.expr) -> bool:
    known, numpy = context.scope.constant(callee), sys.modules.get("numpy")
    names = "zeros", "zeros_like", "ones", "ones_like", "array"
    return bool(known and numpy and any(known.value is getattr(numpy, name) for name in names))


def _inside(source: ast.GeneratorExp | ast.ListComp) -> list[ast.AST]:
    """All but the first iterable, which belongs to the scope outside."""
    first, *others = source.generators
    return [source.elt, first.target, *first.ifs, *others]


def _copy_of(root: Any) -> Any:
    """`copy.deepcopy` would recurse along a long chain of operators."""
    copies = {id(node): copy.copy(node) for node in ast.walk(root)}
    for node in copies.values():
        for name, part in ast.iter_fields(node):
            parts = [
                copies.get(id(each), each) for each in (part if type(part) is list else [part])
            ]
            setattr(node, name, parts if type(part) is list else parts[0])
    return copies[id(root)]


def _with_own_variables(context: Context, source: ast.GeneratorExp | ast.ListComp) -> Any:
    """A copy whose targets have names that nothing else in the function has."""
    source = _copy_of(source)
    targets = (each for loop in source.generators for each in ast.walk(loop.target))
    fresh = {}
    for each in targets:
        if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store) and each.id not in fresh:
            fresh[each.id] = context.scope.new_local(each.id)
    for part in _inside(source):
        for each in ast.walk(part):
            if isinstance(each, ast.Name):
                each.id = fresh.get(each.id, each.id)
    return source


class _Loops:
    def __init__(self, context: Context, source: Any, call: ast.Call) -> None:
        self._context, self._span = context, context.span(call)
        self._source = _with_own_variables(context, source)
        self._outermost = iteration.Iteration(context, self._source.generators[0].iter)
        self._done = Label("reduced")

    def total(self, is_sum: bool, start: ast.expr | None) -> Value:
        context, span = self._context, self._span
        neutral = expressions.call_to(intrinsics.start_total, Const(0 if is_sum else 1))
        initial = self._variable(expressions.value(context, start) if start else neutral)
        total, symbol = self._variable(initial), "+" if is_sum else "*"
        compensates = is_sum and intrinsics.sum_compensates(float, float)
        error = self._variable(Const(0j)) if compensates else Const(0j)
        is_first = self._variable(Const(True)) if intrinsics.KEEPS_REAL_OPERANDS else None

        def include(element: ast.expr) -> None:
            item, added = expressions.operand(context, element), Label("added")
            if isinstance(error, Var):
                lost = expressions.call_to(intrinsics.rounding_error, error, total, item)
                context.assign(error.name, lost, span)
            if is_first:
                # The loop's join has made the start complex, and `0 + z` is not `0j + z`.
                maybe, first, later = Label("complex"), Label("first"), Label("later")
                kind = context.compute(expressions.call_to(type, item), span)
                is_complex = context.compute(BinOp("is", kind, Const(complex)), span)
                context.branch(is_complex, maybe, later, span)
                context.start(maybe)
                context.branch(is_first, first, later, span)
                context.start(first)
                context.assign(total.name, BinOp(symbol, initial, item), span)
                context.goto(added, span)
                context.start(later)
            context.assign(total.name, BinOp(symbol, total, item), span)
            if is_first:
                context.fall_into(added, span)
                context.assign(is_first.name, Const(False), span)

        self._run(include)
        return expressions.call_to(intrinsics.finish_total, total, error)

    def quantifier(self, is_any: bool) -> Value:
        context, span = self._context, self._span
        answer = self._variable(Const(not is_any))

        def include(element: ast.expr) -> None:
            decided, undecided = Label("decided"), Label("undecided")
            conditions.test(context, element, *(decided, undecided)[:: 1 if is_any else -1])
            context.start(decided)
            context.assign(answer.name, Const(is_any), span)
            is_lazy = isinstance(self._source, ast.GeneratorExp)  # a list is made in full
            context.goto(self._done if is_lazy else undecided, span)
            context.start(undecided)

        self._run(include)
        return answer

    def extreme(self, function: Any, options: dict[str, ast.expr]) -> Value:
        context, span = self._context, self._span
        given = {name: self._option(node) for name, node in options.items()}
        key = None if given.get("key") == Const(None) else given.get("key")
        is_empty, best = self._variable(Const(True)), context.state()
        best_rank = context.state() if key else best

        def include(element: ast.expr) -> None:
            item = expressions.operand(context, element)
            rank = context.compute(Call(key, (item,)), span) if key else item
            compare, take, following = Label("compare"), Label("better"), Label("compared")
            context.branch(is_empty, take, compare, span)
            context.start(compare)
            beats = BinOp("<" if function is min else ">", rank, context.read(best_rank, span))
            context.branch(context.compute(beats, span), take, following, span)
            context.start(take)
            for name, value in {best: item, best_rank: rank, is_empty.name: Const(False)}.items():
                context.assign(name, value, span)
            context.fall_into(following, span)

        self._run(include)
        context.branch(is_empty, empty := Label("empty"), found := Label("found"), span)
        context.start(empty)
        if "default" in given:
            context.assign(best, given["default"], span)
            context.goto(found, span)
        else:
            context.end(Raise.of(ValueError, intrinsics.empty_message(function), span))
        context.start(found)
        return context.read(best, span)

    def _option(self, node: ast.expr) -> Operand:
        context = self._context
        if isinstance(node, ast.Lambda) or context.scope.function_named(node):
            return self._variable(closures.function_value(context, node, is_brief=True))
        value = expressions.value(context, node)
        return value if isinstance(value, Const) else self._variable(value)

    def _variable(self, value: Value) -> Var:
        return self._context.assign(self._context.state(), value, self._span)

    def _run(self, include: Callable[[ast.expr], None]) -> None:
        self._loop(self._outermost, self._source.generators, include)
        self._context.fall_into(self._done, self._span)

    def _loop(
        self,
        items: "iteration.Iteration",
        clauses: Sequence[ast.comprehension],
        include: Callable[[ast.expr], None],
    ) -> None:
        context, span, (clause, *inner) = self._context, self._span, clauses
        head, body, latch, exhausted = Label("for"), Label("body"), Label("next"), Label("endfor")
        context.descend(clause.iter)
        context.fall_into(head, span)
        items.cursor.test(body, exhausted)
        context.start(body)
        assignments.store(context, clause.target, items.cursor.item)
        for condition in clause.ifs:
            conditions.require(context, condition, Label("then"), latch)
        if inner:
            self._loop(iteration.Iteration(context, inner[0].iter), inner, include)
        else:
            include(self._source.elt)
        context.fall_into(latch, span)
        items.advance()
        context.goto(head, span)
        context.start(exhausted)
        context.ascend()
