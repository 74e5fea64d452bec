"""The state of one translation, and the table of rules through which its parts call each other."""

import ast
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, Literal, TypeAlias, TypeVar

from cfg.frontend.builder import Builder, call_to
from cfg.frontend.limits import MAX_NESTING, MAX_OPERATIONS, room_to_recurse, too_deep
from cfg.frontend.scopes import Scope, Unit, parameters_of, syntax_error
from cfg.ir.nodes import RETURN, BoolBranch, Return
from cfg.ir.scopes import Definition, Delete, Load, Place, SourceGraph, Store
from cfg.ir.spans import Span
from cfg.ir.values import BinOp, Const, Operand, Value, Var
from hoopl import Label
from hoopl._tuples import NamedTuple

Rule = TypeVar("Rule", bound=Callable[..., Any])
Jump: TypeAlias = Literal["break", "continue", "return"]

_RULES: dict[str, Callable[["Context", Any], Any]] = {}

# Most functions use little of the language, so a module is loaded when its syntax first occurs.
_MODULES = {
    "expressions": "Name Constant BinOp UnaryOp Attribute Subscript Slice Tuple List Call"
    " Compare BoolOp IfExp JoinedStr FormattedValue Starred",
    "assignments": "Assign AugAssign AnnAssign NamedExpr",
    "statements": "Expr If While For Return Break Continue Pass Global Nonlocal Assert Raise"
    " Lambda.body",
    "displays": "Dict Set ListComp SetComp DictComp GeneratorExp TemplateStr Interpolation"
    " GeneratorExp.body",
    "definitions": "FunctionDef AsyncFunctionDef Lambda",
    "classes": "ClassDef TypeAlias ClassDef.body Module.body",
    "effects": "Delete Import ImportFrom Yield YieldFrom Await",
    "exceptions": "Try TryStar With AsyncWith AsyncFor",
    "patterns": "Match",
}


def translates(*kinds: str) -> Callable[[Rule], Rule]:
    """Make a function the rule for the `ast` classes of these names.

    The rule for `Lambda.body` emits the frame of a lambda, and likewise for the other scopes.
    """

    def register(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(kinds, rule))
        return rule

    return register


def _load_rule(kind: str) -> Callable[["Context", Any], Any]:
    [module] = (name for name, kinds in _MODULES.items() if kind in kinds.split())
    import_module(f"cfg.frontend.{module}")
    return _RULES[kind]


class Loop(NamedTuple):
    """Where `continue` and `break` go."""

    on_continue: Label
    on_break: Label


Cleanup: TypeAlias = dict[Jump, Label]
"""Code that must run on the way out of a statement. It is copied for each jump that passes it."""


class Context(Builder):
    """Translates the code of one frame: a function, a class body or a module."""

    def __init__(self, scope: Scope, unit: Unit, tested: Sequence[ast.expr]) -> None:
        self.frame = self.scope = scope
        """`scope` is the innermost, which is not the frame's own inside a comprehension."""
        self.unit, self.tested = unit, tested
        self._filename, self._name = unit.filename, scope.name
        self.function_span = self.span(scope.syntax)
        # The limit is on the bound graph, where names and iterators take fewer nodes.
        limit = 4 * MAX_OPERATIONS if unit.is_limited else sys.maxsize
        super().__init__(self.function_span, sorted(scope.deleted), limit)
        self.parameters = tuple(scope.mangle(each.arg) for each in parameters_of(scope.signature))
        self.exit = Label("exit")
        self.enclosing: list[Loop | Cleanup] = []
        self.handled: Operand = Const(None)
        """The exception that the innermost handler around this point has caught."""
        self.iterators: list[str] = []
        """The variable of each `for` so far."""
        self.statements: list[ast.stmt] = []
        """Those that control can reach."""
        self.comprehensions: dict[str, ast.expr] = {}
        """By the variable that holds the result of each."""
        self.finally_depth = self._depth = 0

    def span(self, node: Any) -> Span:
        """Where a piece of syntax stands."""
        return tuple.__new__(Span, (  # the constructor itself takes twice as long
            self._filename, self._name, node.lineno, node.col_offset, node.end_lineno,
            node.end_col_offset, None,
        ))  # fmt: skip

    def operation_span(self, node: ast.expr) -> Span:
        """In a chain of methods over several lines, CPython blames the line of the name."""
        span = self.span(node)
        if span.lineno != span.end_lineno:
            member = node.func if isinstance(node, ast.Call) else node
            if isinstance(member, ast.Attribute) and member.end_lineno != span.lineno:
                *_, lineno, end, _ = self.span(member)
                return span._replace(lineno=lineno, column=max(end - len(member.attr.encode()), 0))
        return span

    def descend(self, node: ast.AST) -> None:
        """Count a level of nesting."""
        self._depth += 1
        if self._depth > MAX_NESTING and self.unit.is_limited:
            raise too_deep(self.span(node))

    def ascend(self) -> None:
        """Leave a level of nesting."""
        self._depth -= 1

    def value(self, node: ast.AST) -> Value:
        """Emit all but an expression's last operation, and give that for the caller to place."""
        self.descend(node)
        kind = type(node).__name__
        result: Value = (_RULES.get(kind) or _load_rule(kind))(self, node)
        self._depth -= 1
        return result

    def operand(self, node: ast.expr) -> Operand:
        """Emit the whole of an expression."""
        result = self.value(node)
        if type(result) is Var or type(result) is Const:
            return result
        return self.compute(result, self.operation_span(node))

    def operands(self, nodes: Sequence[ast.expr]) -> tuple[Operand, ...]:
        """Evaluate from left to right."""
        return tuple([self.operand(node) for node in nodes])

    def call(self, function: Callable[..., Any], *arguments: Operand, span: Span) -> Var:
        """Emit the call of an intrinsic."""
        return self.compute(call_to(function, *arguments), span)

    def suite(self, statements: Sequence[ast.stmt]) -> None:
        """Emit statements, as far as control can reach."""
        for node in statements:
            if not self.reachable:
                break
            self.statements.append(node)
            self.value(node)

    def load(self, node: ast.Name) -> Value:
        """A name's value. It is copied if `:=` may change it before use, as in `x + (x := 1)`."""
        name, home, _ = place = self.scope.place(node.id)
        if home != "local":
            return Load(place)
        variable = Var(name) if self.is_bound(name) else self.read(name, self.span(node))
        return (
            self.compute(variable, self.span(node)) if name in self.frame.reassigned else variable
        )

    def store(self, place: Place, value: Value, span: Span, named: Span | None = None) -> None:
        """Bind a name to a value that is computed at `span`."""
        if place.home == "local":
            self.assign(place.name, value, span, named)
        else:
            self.perform(Store(place, self.as_operand(value, span)), named or span)

    def delete(self, place: Place, span: Span) -> None:
        """Unbind a name, which must have a value."""
        if place.home == "local":
            self.unbind(self.read(place.name, span).name, span)
        else:
            self.perform(Delete(place), span)

    def decide(self, truth: Value, if_true: Label, if_false: Label, span: Span) -> None:
        """End the current block with a choice on what is known to give a `bool`."""
        self.end(BoolBranch(self.as_operand(truth, span), if_true, if_false, span=span))

    def unless_none(self, operand: Operand, otherwise: Label, span: Span) -> None:
        """Carry on if the operand is not None."""
        self.decide(BinOp("is not", operand, Const(None)), going := Label("then"), otherwise, span)
        self.start(going)

    def jump(self, kind: Jump, span: Span) -> None:
        """Go to where the jump leads, or to the first cleanup on its way."""
        for each in reversed(self.enclosing):
            if not isinstance(each, Loop):
                return self.goto(each.setdefault(kind, Label("cleanup")), span)
            if kind != "return":
                return self.goto(each.on_break if kind == "break" else each.on_continue, span)
        if kind != "return":
            raise syntax_error(f"'{kind}' outside loop", self.unit, span.lineno, span.column)
        return self.goto(self.exit, span)

    def run(self) -> None:
        """Emit the whole frame."""
        tree, span = self.frame.syntax, self.function_span
        for name in self.parameters:
            self.mark_bound(name)
            if name in self.frame.cells:
                self.store(Place(name, "cell"), Var(name), span)
        end = span._replace(lineno=span.end_lineno, column=max(span.end_column - 1, 0))
        kind = f"{type(tree).__name__}.body"
        if isinstance(tree, ast.FunctionDef | ast.AsyncFunctionDef):
            self.suite(tree.body)
        else:
            (_RULES.get(kind) or _load_rule(kind))(self, tree)
        self.assign(RETURN, Const(None), end)
        self.fall_into(self.exit, end)
        self.end(Return(Var(RETURN), span=end))


def translate(scope: Scope, unit: Unit, tested: Sequence[ast.expr] = ()) -> Context:
    """A frame's blocks, in the order of the source and not yet tidied.

    The `tested` comprehensions give only the truth of each item.
    """
    context = Context(scope, unit, tested)
    try:
        context.run()
    except RecursionError:
        if unit.is_limited:  # within our limit, but the caller had used up most of the stack
            raise too_deep(context.function_span) from None
        with room_to_recurse():
            (context := Context(scope, unit, tested)).run()
    return context


def define(scope: Scope, unit: Unit) -> Definition:
    """The description of a frame. A `finally` is copied, but what it defines is described once."""

    def graph() -> SourceGraph:
        context = translate(scope, unit)
        parts = context.parameters, context.entry, context.finish(), context.function_span
        result = SourceGraph(scope.qualname, *parts)
        result.definition = define(scope, unit)
        return result

    if scope.definition is None:
        scope.definition = Definition(
            scope.syntax,
            scope.name,
            scope.qualname,
            signature=scope.signature,
            closure=dict(sorted(scope.closure.items())),
            cells=frozenset(scope.cells),
            nonlocals=frozenset(scope.assigned_within),
            outer=scope.parent.frame.definition if scope.parent else None,
            inner=lambda: [define(each, unit) for each in scope.frames()],
            is_generator=scope.is_generator,
            is_async=scope.is_async,
            translate=graph,
        )
    return scope.definition
