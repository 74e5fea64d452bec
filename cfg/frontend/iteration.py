"""What a `for` loop runs over. No iterator exists at run time, only integer counters."""

import ast
import operator
from collections.abc import Callable, Mapping, Set
from typing import NamedTuple

from cfg.frontend import assignments, expressions
from cfg.frontend.context import Context
from cfg.ir import intrinsics
from cfg.ir.nodes import Raise
from cfg.ir.values import BinOp, Const, Opaque, Operand, Subscript, UnaryOp, Value, Var
from hoopl import Label


class Cursor(NamedTuple):
    """One iterable, part of the way through."""

    test: Callable[[Label, Label], None]
    """Ends the block by going to the first label if there is an item, or else to the second."""
    item: "assignments.Packed"


def builtin_called(context: Context, node: ast.expr) -> str | None:
    """The name of the built-in that the node calls, if it is one that a loop takes apart."""
    if isinstance(node, ast.Call) and (callee := context.scope.constant(node.func)):
        if callee.value is range and any(isinstance(each, ast.Starred) for each in node.args):
            return None  # it is made as a value
        for builtin in (range, enumerate, zip, reversed):
            if callee.value is builtin:
                return str(callee)
    return None


class Iteration:
    """Emits the set-up of one loop's cursors, and keeps the counters that they run on."""

    def __init__(self, context: Context, node: ast.expr) -> None:
        self._context = context
        self._span = context.span(node)
        self._steps: dict[Var, Operand] = {}
        self._position: Var | None = None
        self.cursor = self._cursor(node)

    def advance(self) -> None:
        for counter, step in self._steps.items():
            following = expressions.call_to(intrinsics.advance, counter, step)
            self._context.assign(counter.name, following, self._span)

    def _cursor(self, node: ast.expr) -> Cursor:
        if isinstance(node, ast.Call):
            match builtin_called(self._context, node):
                case "range":
                    bounds = self._range_bounds(node)
                    return self._count(*bounds) if bounds else self._refuse(node, "range")
                case "enumerate":
                    return self._enumerate(node)
                case "zip":
                    return self._zip(node)
                case "reversed":
                    return self._reversed(node)
        sequence, length = self._sequence(node)
        position = self._shared_position()
        return Cursor(self._test(BinOp("<", position, length)), Subscript(sequence, (position,)))

    def _sequence(self, node: ast.expr) -> tuple[Operand, Operand]:
        """An iterable that is read by index, and its length."""
        context = self._context
        is_list = isinstance(node, (ast.List, ast.Tuple))
        value = (expressions.operand_or_list if is_list else expressions.value)(context, node)
        if isinstance(value, Const) and isinstance(value.value, (Mapping, Set)):
            kind = type(value.value).__name__
            value = context.refuse(node, f"a loop over a {kind}", "use a tuple or an array")
        sequence = self._keep(value, node)
        return sequence, self._keep(
            expressions.call_to(intrinsics.iteration_length, sequence), node
        )

    def _range_bounds(self, node: ast.Call) -> tuple[Operand, Operand, Operand] | None:
        if node.keywords or not 1 <= len(node.args) <= 3:
            return None
        given = expressions.operands(self._context, node.args)
        bounds = [self._integer(bound, node) for bound in given[:2]]
        step = given[2] if len(given) == 3 else Const(1)
        if not _literal(step):
            step = self._keep(expressions.call_to(intrinsics.range_step, step), node)
        return bounds[0] if len(bounds) == 2 else Const(0), bounds[-1], step

    def _count(self, start: Operand, stop: Operand, step: Operand) -> Cursor:
        # A start that is not constant already has a variable, which nothing else needs.
        counter = start if isinstance(start, Var) else self._new_state(start)
        self._steps[counter] = step
        if known := _literal(step):
            return Cursor(self._test(BinOp("<" if known > 0 else ">", counter, stop)), counter)
        return Cursor(
            self._test(expressions.call_to(intrinsics.in_range, counter, stop, step)), counter
        )

    def _enumerate(self, node: ast.Call) -> Cursor:
        names = [None] * len(node.args) + [keyword.arg or "**" for keyword in node.keywords]
        if names not in ([None], [None, None], [None, "start"]):
            return self._refuse(node, "enumerate")
        iterable, *rest = [*node.args, *(keyword.value for keyword in node.keywords)]
        inner = self._cursor(iterable)
        number: Value = (position := self._shared_position())
        if rest:
            start = self._integer(expressions.operand(self._context, rest[0]), node)
            number = BinOp("+", position, start)
        return Cursor(inner.test, [number, inner.item])

    def _zip(self, node: ast.Call) -> Cursor:
        match node.keywords:
            case [] if node.args:
                strict = False
            case [ast.keyword("strict", ast.Constant(literal))] if node.args:
                strict = bool(literal)
            case _:
                return self._refuse(node, "zip")
        context = self._context
        first, *others = cursors = [self._cursor(argument) for argument in node.args]

        def test_all(more: Label, done: Label) -> None:
            for cursor in cursors[:-1]:
                cursor.test(following := Label("zip"), done)
                context.start(following)
            cursors[-1].test(more, done)

        def test_strictly(more: Label, done: Label) -> None:
            first.test(going := Label("zip"), ended := Label("zip_ended"))
            for start, end, fault in ((going, more, "shorter"), (ended, done, "longer")):
                context.start(start)
                for count, cursor in enumerate(others, 1):
                    even, uneven = Label("zip"), Label("zip_uneven")
                    cursor.test(*((even, uneven) if start is going else (uneven, even)))
                    context.start(uneven)
                    before = "argument 1" if count == 1 else f"arguments 1-{count}"
                    message = f"zip() argument {count + 1} is {fault} than {before}"
                    context.end(Raise.of(ValueError, message, self._span))
                    context.start(even)
                context.goto(end, self._span)

        return Cursor(test_strictly if strict else test_all, [cursor.item for cursor in cursors])

    def _reversed(self, node: ast.Call) -> Cursor:
        if node.keywords or len(node.args) != 1:
            return self._refuse(node, "reversed")
        inner = node.args[0]
        if (builtin := builtin_called(self._context, inner)) is None:
            sequence, length = self._sequence(inner)
            last = self._new_state(BinOp("-", length, Const(1)))
            return self._count(last, Const(-1), Const(-1))._replace(
                item=Subscript(sequence, (last,))
            )
        if builtin != "range":
            message = f"`{builtin}` objects cannot be reversed"
            return self._unknown(self._context.report(node, message, "reverse what it is given"))
        assert isinstance(inner, ast.Call)
        bounds = self._range_bounds(inner)
        return self._count_back(*bounds) if bounds else self._refuse(inner, "range")

    def _count_back(self, start: Operand, stop: Operand, step: Operand) -> Cursor:
        """`reversed(range(a, b, s))` is `range(last, a - s, -s)`."""
        context, span, known, first = self._context, self._span, _literal(step), _literal(start)
        end = stop  # the first of a, a + s, ... that is not in the range
        if known not in (1, -1):
            distance = context.compute(BinOp("-", start, stop), span)
            overshoot = context.compute(BinOp("%", distance, step), span)
            end = context.compute(BinOp("+", stop, overshoot), span)
        last = self._new_state(BinOp("-", end, step))
        if known and first is not None:
            return self._count(last, Const(first - known), Const(-known))
        back = Const(-known) if known else self._new_state(UnaryOp("-", step))
        return self._count(last, self._new_state(BinOp("-", start, step)), back)

    def _shared_position(self) -> Var:
        """How many turns the loop has made. With one counter for all, indices are provably safe."""
        if self._position is None:
            self._position = self._new_state(Const(0))
            self._steps[self._position] = Const(1)
        return self._position

    def _test(self, condition: Value) -> Callable[[Label, Label], None]:
        context, span = self._context, self._span
        return lambda more, done: context.branch(context.compute(condition, span), more, done, span)

    def _integer(self, operand: Operand, node: ast.expr) -> Operand:
        if _literal(operand) is not None:
            return operand
        return self._keep(expressions.call_to(operator.index, operand), node)

    def _keep(self, value: Value, node: ast.expr) -> Operand:
        """An operand that keeps its value whatever the loop's body assigns."""
        if isinstance(value, Const):
            return value
        return self._context.assign(self._context.state(), value, self._context.span(node))

    def _new_state(self, value: Value) -> Var:
        return self._context.assign(self._context.state(), value, self._span)

    def _refuse(self, node: ast.Call, builtin: str) -> Cursor:
        construct = f"`{builtin}` with these arguments"
        return self._unknown(self._context.refuse(node, construct, f"write {_FORMS[builtin]}"))

    def _unknown(self, value: Opaque) -> Cursor:
        return Cursor(self._test(value), value)


_FORMS = {
    "range": "`range(stop)`, `range(start, stop)` or `range(start, stop, step)`",
    "enumerate": "`enumerate(items)` or `enumerate(items, start)`",
    "zip": "`zip(a, b, ...)`, with a literal True or False for `strict`",
    "reversed": "`reversed(items)`",
}


def _literal(operand: Operand) -> int | None:
    return operand.value if isinstance(operand, Const) and type(operand.value) is int else None
