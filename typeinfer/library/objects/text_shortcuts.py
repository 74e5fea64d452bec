"""Which shortcut of `lower/boundary/text` serves a call on strings, bytes or buffers."""

import operator
from array import array

from cfg import Const
from cfg.ir import intrinsics
from cfg.ir.intrinsics import get_item, method, set_item
from typeinfer.ir import opcodes as op
from typeinfer.ir.table import Request
from typeinfer.library.objects.items import class_of, is_index, methods
from typeinfer.machine.slices import is_slice
from typeinfer.types import BOOL, FLOAT, FLOAT64, NONE, STR, UINT64, Scalar, Static, Type, leaves

_EMPTY = Static(Const(""))
_CLASSES = methods(" ".join(name for name in dir(str) if name.startswith("is")))
_BY_OPERANDS: dict[tuple[object, str], str] = {
    **{(f, "s"): "length" for f in (len, bool, operator.not_, operator.truth)},
    **{(f, "s"): "classify" for f in _CLASSES},
    **{(f, "s"): "change_case" for f in methods("casefold lower swapcase upper")},
    **{(opcode.functions[0], "ss"): "compare_texts" for opcode in op.COMPARISONS},
    **{(f, "ss"): "join_texts" for f in op.ADD.functions},
    **{(f, "ss"): "has_text" for f in (intrinsics.is_in, intrinsics.is_not_in)},
    **{
        (f, operands): "search_text"
        for f in methods("endswith find rfind startswith")
        for operands in ("ss", "ssi", "ssii")
    },
    (ord, "s"): "code",
    (chr, "i"): "of_code",
    (int, "s"): "parse_int",
    (str, "s"): "plain_text",
    (str, "i"): "plain_text",
    (get_item, "si"): "character",
    (get_item, "s:"): "substring",
    (get_item, "mi"): "buffer_item",
    **{(set_item, f"m{item}i"): "buffer_store" for item in "?if"},
    (method("append"), "mi"): "append_byte",
}
"""By the function and a letter for each operand."""
_MAY_RUN_CODE = bytearray, bytes, str, *methods("decode encode format_map translate")
"""With arguments, these can reach a codec or a mapping that is written in Python."""


def _letter(kind: Type) -> str:
    """String, memory, integer that an int holds, bool, double, or slice with no step."""
    if kind.family == STR:
        return "s"
    if class_of(kind) in (bytes, bytearray, array, memoryview):
        return "m"
    if is_slice(kind) and kind.fields[2] == NONE:
        return ":"
    if is_index(kind) and kind is not UINT64:
        return "?" if kind is BOOL else "i"
    return "f" if kind in (FLOAT, FLOAT64) else "-"


def _is_built_in(kind: Type) -> bool:
    """Whether no code but CPython's own runs for such an operand."""
    is_number = type(kind) is Scalar and (kind.is_integer or not kind.is_numpy)
    return is_number or kind == NONE or class_of(kind) in (str, bytes, bytearray)


def shortcut_for(request: Request) -> str:
    """The name of the shortcut, if there is one."""
    function, types = request.function, request.types
    if request.keywords or not types:
        return ""
    name, first = _BY_OPERANDS.get((function, "".join(map(_letter, types)))), class_of(types[0])
    is_wrong = {"append_byte": first is not bytearray, "buffer_store": first is bytes}
    if name and not is_wrong.get(name):
        return name
    if function is intrinsics.concatenate:
        return "concatenate" if all(kind.family == STR for kind in types) else ""
    if function is method("join") and class_of(types[-1]) in (list, tuple) and first is str:
        return "direct"
    if not all(map(_is_built_in, leaves(types))):
        return ""
    if function is intrinsics.format_field:
        if types[1:] == (_EMPTY, _EMPTY) and _letter(types[0]) in "si":
            return "plain_text"
        return "format_field" if types[1] == _EMPTY else ""
    return "" if function in _MAY_RUN_CODE and len(types) > 1 else "direct"
