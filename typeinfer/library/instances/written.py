"""Functions that the compiler writes out, for what CPython does in C or generates without source.

A constructor is one. Being plain Python, they are inferred, inlined and interpreted like any other.
"""

import linecache
from collections.abc import Iterable, Sequence
from functools import cache
from types import FunctionType
from zlib import crc32

from cfg import Const
from hoopl._frames import WRITTEN
from typeinfer.ir.calls import Source
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request
from typeinfer.library.python.forwarding import forwarded


def call_written(
    request: Request, name: str, parameters: dict[str, Source], lines: Iterable[str]
) -> Operation:
    """The operation that calls a function of these lines, on a source for each parameter."""
    text = f"def {name}({', '.join(parameters)}):\n" + "".join(f"    {line}\n" for line in lines)
    function = _defined(text)
    filename = function.__code__.co_filename
    linecache.cache[filename] = len(text), None, text.splitlines(True), filename
    return forwarded(request, function, parameters.values(), ())


def passed_on(request: Request, first: int = 0) -> tuple[dict[str, Source], str]:
    """Parameters for the operands from `first` on, and the arguments that pass them on."""
    names = [f"x{at}" for at in range(first, len(request.types))]
    keywords: Sequence[str] = [""] * (len(names) - len(request.keywords)) + [*request.keywords]
    arguments = (
        f"{key}={name}" if key else name for key, name in zip(keywords, names, strict=True)
    )
    return dict(zip(names, range(first, len(request.types)), strict=True)), ", ".join(arguments)


def constants(**values: object) -> dict[str, Source]:
    """Parameters that are given these values. The text then holds nothing of the user's."""
    return {name: Const(value) for name, value in values.items()}


@cache
def _defined(text: str) -> FunctionType:
    """It has this module's globals, by which the disk cache knows it for the compiler's own."""
    defined: dict[str, FunctionType] = {}
    exec(compile(text, f"{WRITTEN}{crc32(text.encode()):08x}>", "exec"), globals(), defined)
    return defined.popitem()[1]
