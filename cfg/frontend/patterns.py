"""`match`. A pattern is a chain of tests, and its names are bound only once all have passed."""

import ast

from cfg.frontend import conditions
from cfg.frontend.context import Context, translates
from cfg.ir import protocols
from cfg.ir.spans import Span
from cfg.ir.values import BinOp, Const, Item, Operand, Var
from hoopl import Label


@translates("Match")
def _match(context: Context, node: ast.Match) -> None:
    span, done = context.span(node), Label("endmatch")
    subject = context.keep(context.value(node.subject), context.span(node.subject))
    for case in node.cases:
        matcher, otherwise = _Matcher(context), Label("case")
        matcher.require(case.pattern, subject, otherwise)
        for name, (state, named) in matcher.captured.items():
            context.store(context.scope.place(name), context.read(state, named), named, named)
        if case.guard:
            conditions.require(context, case.guard, Label("then"), otherwise)
        context.suite(case.body)
        context.goto(done, span)
        context.start(otherwise)
    context.fall_into(done, span)


class _Matcher:
    """Emits the tests of one case."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.captured: dict[str, tuple[str, Span]] = {}
        """For each name, the variable in which its value waits."""

    def require(self, pattern: ast.pattern, subject: Var, otherwise: Label) -> None:
        """Carry on if the subject matches."""
        context, span = self._context, self._context.span(pattern)
        context.descend(pattern)
        match pattern:
            case ast.MatchValue(value):
                is_equal = context.compute(BinOp("==", subject, context.operand(value)), span)
                context.branch(is_equal, matched := Label("matched"), otherwise, span)
                context.start(matched)
            case ast.MatchSingleton(literal):
                matched = Label("matched")
                context.decide(BinOp("is", subject, Const(literal)), matched, otherwise, span)
                context.start(matched)
            case ast.MatchAs(inner, name):
                if inner:
                    self.require(inner, subject, otherwise)
                self._capture(name, subject, span)
            case ast.MatchStar(name):
                self._capture(name, subject, span)
            case ast.MatchOr([*leading, last]):
                matched = Label("matched")
                for alternative in leading:
                    self.require(alternative, subject, following := Label("or"))
                    context.goto(matched, span)
                    context.start(following)
                self.require(last, subject, otherwise)
                context.fall_into(matched, span)
            case _:
                self._take_apart(pattern, subject, otherwise)
        context.ascend()

    def _take_apart(self, pattern: ast.pattern, subject: Var, otherwise: Label) -> None:
        context, span = self._context, self._context.span(pattern)
        match pattern:
            case ast.MatchSequence(items):
                shape = Const(tuple(map(_shape_of, items)))
                found = context.call(protocols.match_sequence, subject, shape, span=span)
                parts = [each for each in items if "x" in _shape_of(each)]
            case ast.MatchMapping(keys, parts, rest):
                if ast.Attribute in map(type, keys):  # which only a mapping has evaluated
                    found = context.call(protocols.match_mapping, subject, Const(False), span=span)
                    context.unless_none(found, otherwise, span)
                given: tuple[Operand, ...] = Const(bool(rest)), *context.operands(keys)
                found = context.call(protocols.match_mapping, subject, *given, span=span)
                if rest:
                    parts = [*parts, ast.copy_location(ast.MatchAs(None, rest), pattern)]
            case ast.MatchClass(kind, positional, names, named):
                given = context.operand(kind), Const(len(positional)), Const(tuple(names))
                found = context.call(protocols.match_class, subject, *given, span=span)
                parts = positional + named
        context.unless_none(found, otherwise, span)
        for index, part in enumerate(parts):
            item = context.compute(Item(found, (Const(index),)), context.span(part))
            self.require(part, item, otherwise)

    def _capture(self, name: str | None, subject: Var, span: Span) -> None:
        if name:
            if name not in self.captured:
                self.captured[name] = self._context.state(), span
            self._context.assign(self.captured[name][0], subject, span)


def _shape_of(pattern: ast.pattern) -> str:
    if isinstance(pattern, ast.MatchStar):
        return "*x" if pattern.name else "*_"
    is_wildcard = isinstance(pattern, ast.MatchAs) and not pattern.name
    return "_" if is_wildcard else "x"
