"""Source for functions that a project generates with `exec`, which Numba compiles from bytecode.

The compiler reads source, and Python keeps none for those. So an audit hook notes what is compiled
once this package is imported, and a decorator gives its function the same code from a named text.
Any hook slows all that Python audits, and cannot be removed, so `HOOPLC_EXEC_SOURCES=0` adds none.
"""

import __future__

import ast
import linecache
import os
import sys
from collections import defaultdict
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

from hoopl._handling import OUR_PACKAGES
from hooplc._code import code_within, compile_with_source

_MOST_KEPT = 2_000
_NOT_A_PROJECT = frozenset({*OUR_PACKAGES, *sys.stdlib_module_names, "_pytest", "attr", "numpy"})

_texts: dict[object, dict[Any, None]] = defaultdict(dict)
"""The texts that were compiled under each name, oldest first. Trees are under None."""


def _note(event: str, details: tuple[Any, ...]) -> None:
    if event == "compile" and isinstance(source := details[0], str | bytes | ast.Module):
        caller = sys._getframe().f_back
        package = str(caller.f_globals.get("__name__")).partition(".")[0] if caller else ""
        if package not in _NOT_A_PROJECT and not str(details[1]).endswith(".py"):
            kept = _texts[None if isinstance(source, ast.Module) else details[1]]
            kept[source] = None
            if len(kept) > _MOST_KEPT:
                del kept[next(iter(kept))]


if os.environ.get("HOOPLC_EXEC_SOURCES", "").strip() != "0":
    sys.addaudithook(_note)


def restore_source(function: object) -> None:
    """Give a function whose text was only seen by the hook the same code, from a named text."""
    if not isinstance(function, FunctionType):
        return
    code = function.__code__
    if code.co_filename.endswith(".py") or linecache.getlines(code.co_filename):
        return
    for source in reversed([*_texts[None], *_texts[code.co_filename]]):
        if isinstance(source, bytes) and code.co_name.strip("<>").encode() not in source:
            continue
        with suppress(SyntaxError, TypeError, ValueError):
            if twin := _twin_in(source, code):
                function.__code__ = twin
                return


def _twin_in(source: Any, code: CodeType) -> CodeType | None:
    flags = code.co_flags & __future__.annotations.compiler_flag
    originals = code_within(compile(source, code.co_filename, "exec", flags, True))
    if code not in originals:
        return None
    text = ast.unparse(source) if isinstance(source, ast.Module) else source
    text = text.decode() if isinstance(text, bytes) else text
    return code_within(compile_with_source(text, "generated", flags))[originals.index(code)]
