"""The Python function inside which a graph runs.

Python code can see its callers: in tracebacks, in warnings, and through `sys._getframe`. And only
a real frame can be suspended. So the interpreter makes no call itself, but hands each to a shell:
a function with the name, parameters, globals and closure of the original. The shell has one *site*
for each place in the source, which is all that it knows of the graph:

    frame = program.start(lambda: free variables, arguments)
    while True:
        try:
            while call := frame.advance():
                if call.site == 0: frame.outcome = function(*arguments, **keywords)
                if call.site == 1: frame.outcome = yield frame.take()
                ...
            return frame.take()
        except:
            if not frame.recover(): raise
"""

import ast
from collections.abc import Sequence
from types import CodeType
from typing import Any, NamedTuple, TypeVar

from cfg.frontend.source import first_line, inner_code
from cfg.ir.scopes import SourceGraph
from cfg.ir.spans import Span

Syntax = TypeVar("Syntax", bound=ast.AST)

_PROGRAM = "<the program>"
_LOOP = """
while True:
    try:
        while call := frame.advance():
            site, function, arguments, keywords = call
            SITES
        {finish}
    except:
        call = function = arguments = keywords = None
        if not frame.recover():
            raise
"""
# Leaving a handler puts back the exception that the caller was handling, whatever we have set.
_IN_A_HANDLER = """
try:
    raise frame.marker
except:
    frame.handle(None)
    LOOP
"""
_LOCALS = {"frame", "call", "site", "function", "arguments", "keywords"}
_SUSPENSIONS: dict[str, Any] = {"yield": ast.Yield, "yield from": ast.YieldFrom, "await": ast.Await}


class Site(NamedTuple):
    """A place in the source, and what is done there: "call", or a kind of `Suspend`."""

    kind: str
    span: Span


def shell_code(
    graph: SourceGraph,
    sites: Sequence[Site],
    program: object,
    *,
    has_handlers: bool,
    is_positional: bool,
    flags: int,
) -> CodeType:
    """The code of the graph's shell. If it `is_positional`, each parameter takes one argument."""
    definition, span = graph.definition, graph.span
    parameters, free = graph.parameters, list(definition.closure)
    has_result = not (definition.is_async and definition.is_generator)
    body = _parse(_LOOP.format(finish="return frame.take()" if has_result else "return"), span)
    _replace(body, "SITES", _dispatch(sites, 0, span) if sites else [])
    if definition.is_generator:  # even if no `yield` can be reached
        body += _parse("yield", span)
    elif has_handlers and not definition.is_async:
        body, loop = _parse(_IN_A_HANDLER, span), body
        _replace(body, "LOOP", loop)

    [start] = _parse(f"frame = {_PROGRAM!r}.start(lambda: FREE, ARGUMENTS)", span)
    call: Any = start.value
    call.args[0].body = ast.List([ast.Name(name, ast.Load()) for name in free], ast.Load())
    call.args[1] = ast.Tuple([ast.Name(name, ast.Load()) for name in parameters], ast.Load())
    forget = [ast.Delete([ast.Name(name, ast.Del())]) for name in parameters]
    opening = [
        ast.fix_missing_locations(_at(each, span))
        for each in (*_docstring(definition.syntax), start, *forget)
    ]

    keyword = "async def" if definition.is_async else "def"
    [outer] = _parse(f"def outer():\n {keyword} shell(): pass", span)
    [shell] = outer.body
    outer.args.args = [_at(ast.arg(name), span) for name in free]
    shell.name, shell.args = "<shell>", _signature(graph, is_positional)
    shell.body, shell.lineno = opening + body, first_line(definition.syntax)
    module = compile(ast.Module([outer], []), span.filename, "exec", flags, dont_inherit=True)
    [code] = inner_code(inner_code(module)[0])
    constants = [program if each == _PROGRAM else each for each in code.co_consts]
    return code.replace(
        co_name=definition.name, co_qualname=definition.qualname, co_consts=tuple(constants)
    )


def _dispatch(sites: Sequence[Site], first: int, span: Span) -> list[Any]:
    """A binary search for the site, whose number is `first` more than its index."""
    if len(sites) > 1:
        half, place = len(sites) // 2, _place(span)
        number = ast.Name("$site", ast.Load(), **place)
        test = ast.Compare(number, [ast.Lt()], [ast.Constant(first + half, **place)], **place)
        below, above = (
            _dispatch(sites[:half], first, span),
            _dispatch(sites[half:], first + half, span),
        )
        return [ast.If(test, below, above, **place)]
    kind, place = sites[0].kind, _place(sites[0].span)

    def local(name: str) -> ast.Name:
        return ast.Name(f"${name}", ast.Load(), **place)

    if kind == "call":
        positional = ast.Starred(local("arguments"), ast.Load(), **place)
        named = ast.keyword(None, local("keywords"), **place)
        value = ast.Call(local("function"), [positional], [named], **place)
    else:
        take = ast.Attribute(local("frame"), "take", ast.Load(), **place)
        value = _SUSPENSIONS[kind](ast.Call(take, [], [], **place), **place)
    return [
        ast.Assign([ast.Attribute(local("frame"), "outcome", ast.Store(), **place)], value, **place)
    ]


def _signature(graph: SourceGraph, is_positional: bool) -> ast.arguments:
    declared = graph.definition.signature
    names = iter([_at(ast.arg(name), graph.span) for name in graph.parameters])
    if is_positional:
        return ast.arguments(list(names), [], None, [], [], None, [])
    only, either, named = (
        [next(names) for _ in group]
        for group in (declared.posonlyargs, declared.args, declared.kwonlyargs)
    )
    star, stars = (each and next(names) for each in (declared.vararg, declared.kwarg))
    return ast.arguments(only, either, star, named, [None] * len(named), stars, [])


def _docstring(syntax: Any) -> list[ast.stmt]:
    is_documented = isinstance(syntax, ast.FunctionDef | ast.AsyncFunctionDef)
    text = ast.get_docstring(syntax, clean=False) if is_documented else None
    return [] if text is None else [ast.Expr(ast.Constant(text))]


def _parse(text: str, span: Span) -> list[Any]:
    """Statements of the shell, whose variables get names that no parameter can have."""
    module = ast.parse(text)
    for node in ast.walk(module):
        _at(node, span)
        if isinstance(node, ast.Name) and node.id in _LOCALS:
            node.id = f"${node.id}"
    return module.body


def _replace(statements: list[Any], placeholder: str, replacement: list[Any]) -> None:
    for node in ast.walk(statements[0]):
        body = getattr(node, "body", None)
        if (
            isinstance(body, list)
            and getattr(getattr(body[-1], "value", None), "id", "") == placeholder
        ):
            body[-1:] = replacement
            return


def _place(span: Span) -> dict[str, Any]:
    names = "lineno", "col_offset", "end_lineno", "end_col_offset"
    return dict(zip(names, span[2:6], strict=True))


def _at(node: Syntax, span: Span) -> Syntax:
    if "lineno" in node._attributes:  # the others, such as `Load()`, are shared by all trees
        vars(node).update(_place(span))
    return node
