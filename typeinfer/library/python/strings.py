"""Text and `print`. A constant string is a type of its own, and the interpreter does the rest."""

import operator
import os
from typing import Any

from cfg.ir import intrinsics
from typeinfer.ir import opcodes as op
from typeinfer.ir.effects import ALLOCATES, ANYTHING
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.python.comparisons import RELATIONS
from typeinfer.types import BOOL, FLOAT, INT, INT64, NONE, STR, Static, Type

table = Table()


def _methods(names: str) -> list[Any]:
    return [intrinsics.method(name) for name in names.split()]


_TIDY = _methods("lower upper title capitalize strip lstrip rstrip")
_MAKE_TEXT = str, repr, ascii, format, chr, bin, hex, oct
_OF_TEXT: dict[object, Type] = {
    **dict.fromkeys([*op.MOD.functions, intrinsics.get_item], STR),
    **dict.fromkeys([*_TIDY, *_methods("format join replace zfill ljust rjust center")], STR),
    **dict.fromkeys(_methods("startswith endswith isdigit isalpha isupper islower isspace"), BOOL),
    **dict.fromkeys([*_methods("count find index"), len], INT),
    **dict.fromkeys([bool, operator.not_, operator.truth], BOOL),
    os.fspath: STR,
    ord: INT,
    int: INT,
    float: FLOAT,
}
"""By the function, when its first operand is a string."""


def is_text(kind: Type) -> bool:
    """Whether a type is a string's, constant or not."""
    return kind.family == STR


def _in_python(request: Request, result: Type) -> Operation:
    """A question about constant strings is answered now, so that a branch on it can be pruned.

    Text is not built now, or a recursion that adds to a string would never stop specialising.
    """
    if result == STR and request.function not in _TIDY:
        return request.in_python(STR, ALLOCATES, shortcut=_shortcut(request))
    constants = [kind.value for kind in request.types if type(kind) is Static and is_text(kind)]
    if len(constants) == len(request.types):
        return request.evaluated(*constants)
    return request.in_python(result, shortcut=_shortcut(request))


def _shortcut(request: Request) -> str:
    from typeinfer.library.objects.text_shortcuts import shortcut_for

    return shortcut_for(request)


@table.resolves(print, keywords=True)
def resolve_print(request: Request) -> Operation | None:
    """`print`."""
    return request.in_python(NONE, ANYTHING)


@table.resolves(*_MAKE_TEXT, intrinsics.format_field, intrinsics.concatenate)
def resolve_formatting(request: Request) -> Operation | None:
    """`str`, `repr`, f-strings and the other ways of making text."""
    return _in_python(request, STR)


@table.resolves(*_OF_TEXT, keywords=True)
def resolve_function_of_text(request: Request) -> Operation | None:
    """A method of a string, or a function of one."""
    if not request.types or not is_text(request.types[0]):
        return None
    return _in_python(request, _OF_TEXT[request.function])


@table.resolves(*RELATIONS, intrinsics.is_in, intrinsics.is_not_in, *op.ADD.functions)
def resolve_two_texts(request: Request) -> Operation | None:
    """Comparing, searching or adding two strings."""
    if len(request.types) != 2 or not all(map(is_text, request.types)):
        return None
    return _in_python(request, STR if request.function in op.ADD.functions else BOOL)


@table.resolves(*op.MUL.functions)
def resolve_repetition(request: Request) -> Operation | None:
    """`text * count`."""
    counts = [kind for kind in request.types if not is_text(kind)]
    if len(request.types) != 2 or counts not in ([INT], [BOOL], [INT64]):
        return None
    return _in_python(request, STR)
