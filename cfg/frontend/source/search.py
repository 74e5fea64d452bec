"""Find the text of a function.

A candidate counts only if it compiles to the function's code, or a `.pyc` ties that code to it.
"""

from __future__ import annotations

import ast
import linecache
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType

from cfg.diagnostics import CompileError, Diagnostic
from cfg.frontend.limits import too_deep
from cfg.frontend.source.tree import (
    Definition,
    Source,
    all_code,
    behaviour,
    first_line,
    no_syntax_warnings,
)
from cfg.ir.spans import Span
from hoopl._tuples import NamedTuple


class _Candidate(NamedTuple):
    tree: Definition
    class_name: str
    imports: Sequence[Iterable[str]]
    """Guesses at the names that were imported in the same unit of compilation."""


def find_source(function: FunctionType) -> Source:
    """Raises `CompileError` if the source is missing, or is no longer that of this function."""
    code = function.__code__
    span = Span(code.co_filename, code.co_name, code.co_firstlineno, 0, code.co_firstlineno, 0)
    has_text = os.path.isfile(code.co_filename)  # even if it can no longer be decoded
    for lines in _versions(code.co_filename, function):
        has_text = has_text or bool(lines)
        try:
            for optimize in dict.fromkeys((sys.flags.optimize, 0, 1, 2)):
                for tree, class_name, imports in _candidates(function, lines):
                    source = Source(tree, code, lines, class_name, optimize)
                    if _is_source_of(function, source, imports):
                        return source
            if vouched := _vouched_for(function, lines):
                return vouched
        except (RecursionError, MemoryError):  # how CPython's parser reports too deep a tree
            raise too_deep(span) from None
    if has_text and code.co_filename != "<string>":
        message = f"the source of '{code.co_name}' has changed since it was imported"
        way_out = "reload the module or restart Python; code rewritten on import cannot be compiled"
    else:
        message = f"cannot find the source of '{code.co_name}'"
        way_out = "define it in a file or a notebook cell, not with exec() or at the plain prompt"
    raise CompileError([Diagnostic(message, span, help=way_out)])


def _versions(filename: str, function: FunctionType) -> Iterator[Sequence[str]]:
    """The file's lines. Notebooks and doctest serve theirs through `linecache` too."""
    if filename.startswith("<frozen "):  # a module of the standard library that is built in
        filename = function.__globals__.get("__file__", filename)
    try:
        linecache.checkcache(filename)
        yield linecache.getlines(filename, function.__globals__)
        if os.path.isfile(filename):  # an edit can keep both the size and the time stamp
            yield linecache.updatecache(filename, function.__globals__)
    except (SyntaxError, UnicodeError):
        return


def _candidates(function: FunctionType, lines: Sequence[str]) -> Iterator[_Candidate]:
    """First a guess that parses only the function's own lines, then all that the file offers."""
    code = function.__code__
    if not 0 < code.co_firstlineno <= len(lines):
        return
    if code.co_name != "<lambda>" and (tree := _parse_alone(code, lines)):
        names = {name for each in all_code(code) for name in each.co_names}
        modules = [name for name in names if type(function.__globals__.get(name)) is ModuleType]
        yield _Candidate(tree, _class_in(code.co_qualname), [modules, ()])
    on_line = _definitions("".join(lines)).get(code.co_firstlineno, [])
    # Equal lambdas can share a line. Any would do, but errors should point at the right one.
    ends = {(line, column) for _, line, _, column in code.co_positions()}
    yield from sorted(on_line, key=lambda c: (c.tree.end_lineno, c.tree.end_col_offset) not in ends)


def _parse_alone(code: CodeType, lines: Sequence[str]) -> Definition | None:
    start = code.co_firstlineno - 1
    indent = len(lines[start]) - len(lines[start].lstrip())
    end = max(start + 1, *(line or 0 for _, _, line in code.co_lines()))
    while end < len(lines) and lines[end][: indent + 1].strip()[:1] in ("", "#"):
        end += 1
    padding = "\n" * (start - 1) + "if 1:\n" if indent else "\n" * start
    module = _parse(padding + "".join(lines[start:end]))
    tree = module.body[0] if module and module.body else None
    if indent and isinstance(tree, ast.If):
        tree = tree.body[0]
    return tree if isinstance(tree, (ast.FunctionDef, ast.AsyncFunctionDef)) else None


def _class_in(qualname: str) -> str:
    parts = qualname.split(".")
    for name, following in zip(parts[-2::-1], parts[::-1], strict=False):
        if name.isidentifier() and following != "<locals>":
            return name
    return ""


def _parse(text: str) -> ast.Module | None:
    try:
        with no_syntax_warnings():
            return ast.parse(text)
    except (SyntaxError, ValueError):
        return None


@lru_cache(maxsize=16)
def _definitions(text: str) -> dict[int, list[_Candidate]]:
    """Every function in a file, by its first line."""
    found: dict[int, list[_Candidate]] = {}
    in_file: set[str] = set()
    for statement in module.body if (module := _parse(text)) else ():
        in_statement: set[str] = set()  # a notebook compiles each statement by itself
        pending: list[tuple[ast.AST, str, bool]] = [(statement, "", True)]
        while pending:
            node, class_name, at_top = pending.pop()
            if isinstance(node, Definition):
                candidate = _Candidate(node, class_name, [in_file, in_statement])
                found.setdefault(first_line(node), []).append(candidate)
            elif isinstance(node, ast.alias) and at_top and node.name != "*":
                in_statement.add(node.asname or node.name.partition(".")[0])
            at_top = at_top and not isinstance(node, Definition | ast.ClassDef)
            for child in ast.iter_child_nodes(node):
                if isinstance(node, ast.ClassDef) and isinstance(child, ast.stmt):
                    pending.append((child, node.name, at_top))
                else:
                    pending.append((child, class_name, at_top))
        in_file |= in_statement
    return found


def _is_source_of(function: FunctionType, source: Source, imports: Sequence[Iterable[str]]) -> bool:
    wanted = behaviour(source.code)
    rewrite = _assert_rewriter(function, source.lines)
    try:
        return any(
            behaviour(source.recompile(source.code.co_freevars, imported, rewrite)) == wanted
            for imported in imports
        )
    except SyntaxError:
        return False
    except RecursionError:  # CPython takes far deeper code as text than as a tree
        found = _compiled_with_file(source)
        if len(found) > 1:  # lambdas on one line, and no telling which is this tree's
            raise
        return wanted in map(behaviour, found)


def _vouched_for(function: FunctionType, lines: Sequence[str]) -> Source | None:
    """The source of code from a current `.pyc`, which another patch release may have written."""
    from cfg.frontend.source.bytecode_cache import is_from_current_cache, vocabulary

    code = function.__code__
    if not is_from_current_cache(function):
        return None
    on_line = _definitions("".join(lines)).get(code.co_firstlineno, [])
    ends = {(line, column) for _, line, _, column in code.co_positions()}
    found = []
    for tree, class_name, _ in on_line:
        source = Source(tree, code, lines, class_name, sys.flags.optimize)
        if len(on_line) == 1 or (tree.end_lineno, tree.end_col_offset) in ends:
            with suppress(SyntaxError):
                if vocabulary(source.recompile(code.co_freevars)) == vocabulary(code):
                    found.append(source)
    return found[0] if len(found) == 1 else None


def _compiled_with_file(source: Source) -> list[CodeType]:
    """The code that the whole file gives for functions with this one's name and line."""
    try:
        with no_syntax_warnings():
            module = source.compile("".join(source.lines))
    except SyntaxError:
        return []
    place = getattr(source.tree, "name", "<lambda>"), first_line(source.tree)
    return [code for code in all_code(module) if (code.co_name, code.co_firstlineno) == place]


def _assert_rewriter(
    function: FunctionType, lines: Sequence[str]
) -> Callable[[ast.Module], None] | None:
    """If pytest has rewritten the function's asserts, a way to do the same to a candidate."""
    rewriter, code = function.__globals__.get("@pytest_ar"), function.__code__
    if rewriter is None or all("@pytest_ar" not in each.co_names for each in all_code(code)):
        return None
    config = getattr(function.__globals__.get("__loader__"), "config", None)
    text = "".join(lines).encode()
    return lambda module: rewriter.rewrite_asserts(module, text, code.co_filename, config)
