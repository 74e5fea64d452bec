"""A bound on the stack frames of compiled code.

Only the register allocator knows a frame's size, and llvmlite offers none of LLVM's reports of
it. So it is read from the instructions that lower the stack pointer, whichever back end ran.
"""

import re
import struct
from collections.abc import Iterator, Sequence
from ctypes import c_bool, c_size_t, string_at

from lower.runtime.llvm import call, host, owned
from lower.ssa.ir import Function
from typeinfer.machine.primitives import Primitive

_REGISTER_ARGUMENTS = 6
_SUB_RSP = re.compile(rb"\x48\x81\xec(...[\x00-\x0f])", re.DOTALL)
_SUB_IMMEDIATE, _AND_IMMEDIATE, _SP = 0b110100010, 0b100100100, 31


def frame_bytes(functions: Sequence[Function], object_code: bytes) -> int:
    """The sum of the frames of these functions, which were compiled to this object file."""
    inlined = {each.symbol for each in functions if each.symbol.encode() not in object_code}
    # What a prologue takes unseen: saved registers, alignment, and a frame with a short encoding.
    unseen, allocated = (256, _x86_64) if host()[0].startswith("x86") else (512, _aarch64)
    return (
        sum(map(allocated, text_sections(object_code)))
        + unseen * (len(functions) - len(inlined))
        + sum(_pushed(function, inlined) for function in functions)
    )


def text_sections(object_code: bytes) -> Iterator[bytes]:
    """The sections of an object file that hold instructions."""
    file = call("CreateObjectFile", object_code, c_size_t(len(object_code)))
    with (
        owned(file, "DisposeObjectFile"),
        owned(call("GetSections", file), "DisposeSectionIterator") as section,
    ):
        while not call("IsSectionIteratorAtEnd", file, section, gives=c_bool):
            if call("IsSectionText", section, gives=c_bool):
                size = call("GetSectionSize", section, gives=c_size_t)
                yield string_at(call("GetSectionContents", section), size)
            call("MoveToNextSection", section)


def _x86_64(text: bytes) -> int:
    """The sum of the operands of `sub rsp, imm32`."""
    return sum(int.from_bytes(size, "little") for size in _SUB_RSP.findall(text))


def _aarch64(text: bytes) -> int:
    """The sum of the operands of `sub xN, sp, imm12`, and of each `sub xN, xN, imm12` after one."""
    total, lowered = 0, _SP
    for (word,) in struct.iter_unpack("<I", text):
        source, is_shifted = word >> 5 & 31, word >> 22 & 1
        if word >> 23 == _SUB_IMMEDIATE and source in (_SP, lowered):
            total += (word >> 10 & 0xFFF) << (12 if is_shifted else 0)
            lowered = word & 31
        elif word >> 23 == _AND_IMMEDIATE:  # which realigns the frame, and ends the run
            lowered = _SP
    return total


def _pushed(function: Function, inlined: set[str]) -> int:
    """The bytes of the most arguments that one of its calls passes on the stack."""
    counts = (
        len(each.operands) - _REGISTER_ARGUMENTS
        for block in function.blocks
        for each in block.instructions
        if each.primitive is Primitive.CALL and each.detail.symbol not in inlined
    )
    return 8 * max(0, max(counts, default=0))
