"""The graphs of a whole file, or of one live function, with no name bound."""

import __future__

import ast
from collections.abc import Iterator
from types import FunctionType

from cfg.frontend.context import define
from cfg.frontend.scopes import Unit, annotation_mode, function_scope, module_scope
from cfg.frontend.source import find_source
from cfg.frontend.source.tree import no_syntax_warnings
from cfg.ir.scopes import Definition, SourceGraph


def graphs_in(
    source: str | bytes, filename: str = "<unknown>", *, every_scope: bool = False
) -> Iterator[SourceGraph]:
    """A graph for each `def` and `async def`, in the order of the text. Nothing is run.

    With `every_scope`, the module, class bodies, lambdas and generator expressions come too.
    Raises `SyntaxError` if the text does not parse or has no graph. It is not compiled, so an
    error such as `await` in a plain `def` passes.
    """
    tree = _parse(source, filename)
    is_future = any(
        isinstance(node, ast.ImportFrom)
        and node.module == "__future__"
        and any(alias.name == "annotations" for alias in node.names)
        for node in tree.body
    )
    unit = Unit(filename, annotations=annotation_mode(is_future))
    kinds = ast.AST if every_scope else (ast.FunctionDef, ast.AsyncFunctionDef)
    definitions = _all_in(define(module_scope(tree, unit), unit))
    return (each.graph for each in definitions if isinstance(each.syntax, kinds))


def _parse(source: str | bytes, filename: str) -> ast.Module:
    text = source.removeprefix("\N{BYTE ORDER MARK}") if isinstance(source, str) else source
    try:
        with no_syntax_warnings():
            tree = ast.parse(text, filename)
    except ValueError as error:  # a null byte, before Python 3.11.4
        raise SyntaxError(str(error), (filename, 1, 1, None)) from None
    except (RecursionError, MemoryError):
        raise SyntaxError("too deeply nested to parse", (filename, 1, 1, None)) from None
    last = tree.body[-1] if tree.body else None
    end_lineno, end = (last.end_lineno, last.end_col_offset) if last else (1, 0)
    vars(tree).update(lineno=1, col_offset=0, end_lineno=end_lineno, end_col_offset=end)
    return tree


def _all_in(root: Definition) -> list[Definition]:
    found = [root]
    for definition in found:
        found += definition.inner
    return sorted(found, key=lambda each: (each.syntax.lineno, each.syntax.col_offset))


def definition_of(function: FunctionType) -> Definition:
    """Raises `CompileError` if the function's source is missing or has changed."""
    tree, code, _, class_name, optimize = find_source(function)
    is_future = bool(code.co_flags & __future__.annotations.compiler_flag)
    unit = Unit(code.co_filename, optimize, annotation_mode(is_future))
    return define(function_scope(tree, unit, code.co_qualname, class_name, code.co_freevars), unit)
