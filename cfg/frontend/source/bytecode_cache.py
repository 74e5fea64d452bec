"""What a module's `.pyc` says of where a function's code came from.

Patch releases of CPython share their `.pyc` files but not always their bytecode, so code that is
unlike ours can still be that of the present text. PEP 552 gives the file's layout.
"""

import dis
import marshal
import os
import struct
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER, source_hash
from pathlib import Path
from types import CodeType, FunctionType

from cfg.frontend.source.tree import KIND_FLAGS, all_code, behaviour

_HEADER = struct.Struct("<4sI8s")
_IS_HASH_BASED = 1
_OPERATORS = "BINARY_", "UNARY_", "COMPARE_OP", "CONTAINS_OP", "IS_OP", "LOAD_SMALL_INT"


def is_from_current_cache(function: FunctionType) -> bool:
    """Whether the function's code is in a `.pyc` that was made from its file as that is now."""
    code, spec = function.__code__, function.__globals__.get("__spec__")
    # Any other loader may have rewritten the code on its way into the cache.
    if spec is None or type(spec.loader) is not SourceFileLoader or not spec.cached:
        return False
    try:
        cached = Path(spec.cached).read_bytes()
        magic, flags, stamp = _HEADER.unpack_from(cached)
        if flags & _IS_HASH_BASED:
            is_current = stamp == source_hash(Path(code.co_filename).read_bytes())
        else:
            status = os.stat(code.co_filename)
            present = struct.pack("<II", int(status.st_mtime) % 2**32, status.st_size % 2**32)
            # The stamp counts whole seconds, and so misses an edit within the same one.
            is_current = stamp == present and status.st_mtime <= os.stat(spec.cached).st_mtime
        if magic != MAGIC_NUMBER or not is_current:
            return False
        return code in all_code(marshal.loads(cached[_HEADER.size :]))
    except (OSError, EOFError, ValueError, struct.error):
        return False


def vocabulary(code: CodeType) -> object:
    """What patch releases agree on for one text: its signature, names, operators and literals."""
    words: set[object] = set()
    for each in all_code(code):
        words.update(each.co_names, each.co_varnames, each.co_cellvars, each.co_freevars)
        for instruction in dis.get_instructions(each):
            is_constant = instruction.opcode in dis.hasconst
            if instruction.opname.startswith(_OPERATORS):
                words.add((instruction.opname, instruction.argval))
            elif is_constant and not isinstance(instruction.argval, CodeType | None):
                words.add(behaviour(instruction.argval))
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return code.co_name, code.co_flags & KIND_FLAGS, parameters, words
