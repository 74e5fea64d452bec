"""Python functions that run graphs."""

import __future__

import functools
import inspect
from collections.abc import Sequence
from types import CellType, FunctionType
from typing import Any

from cfg.frontend.files import definition_of
from cfg.interpreter.actions import adapt
from cfg.interpreter.scopes import SourceProgram
from cfg.ir.scopes import SourceGraph


def interpreted_copy(function: FunctionType) -> FunctionType:
    """A function that shares this one's globals, cells and defaults, and runs its graph."""
    if SourceProgram in map(type, function.__code__.co_consts):  # it does so already
        return function
    original, definition = function.__code__, definition_of(function)
    flags = original.co_flags & __future__.annotations.compiler_flag
    code = SourceProgram(definition.graph, adapt, flags).shell()
    code = code.replace(co_flags=code.co_flags | original.co_flags & inspect.CO_ITERABLE_COROUTINE)
    cells = dict(zip(original.co_freevars, function.__closure__ or (), strict=True))
    closure = tuple(cells[name] for name in code.co_freevars)
    copy = FunctionType(code, function.__globals__, None, function.__defaults__, closure or None)
    copy.__kwdefaults__ = function.__kwdefaults__
    functools.update_wrapper(copy, function)
    return copy


def run_source(
    graph: SourceGraph, arguments: Sequence[Any], namespace: dict[str, Any], observe: Any
) -> Any:
    """Call a graph with one argument for each parameter. Its free variables have no values."""
    code = SourceProgram(graph, adapt, 0, observe).shell(is_positional=True)
    closure = tuple(CellType() for _ in code.co_freevars)
    return FunctionType(code, namespace, closure=closure)(*arguments)
