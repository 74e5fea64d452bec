"""Loads and stores. The items of arrays go through memrefs, and C's fields through pointers.

A memref counts its strides in items, and NumPy's are bytes: the float64 field of a packed
record may step by 9. So an array is a memref of bytes, and an item is a view into that.
"""

from collections.abc import Sequence

from lower.mlir.writer import POINTER, Writer, mlir_type
from lower.ssa.ir import Instruction
from typeinfer.machine import Word
from typeinfer.types import Scalar

_BYTES = "memref<?xi8>"
_DESCRIPTOR = "!llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>"
# No operation makes a memref of a pointer, so this fills in the struct that one is lowered to.
_BYTES_AT = f"""\
func.func private @hoopl.bytes_at(%address: {POINTER}) -> {_BYTES} attributes {{\
passthrough = ["alwaysinline"], llvm.linkage = #llvm.linkage<internal>}} {{
  %length = arith.constant {2**63 - 1} : i64
  %stride = arith.constant 1 : i64
  %0 = llvm.mlir.zero : {_DESCRIPTOR}
  %1 = llvm.insertvalue %address, %0[0] : {_DESCRIPTOR}
  %2 = llvm.insertvalue %address, %1[1] : {_DESCRIPTOR}
  %3 = llvm.insertvalue %length, %2[3, 0] : {_DESCRIPTOR}
  %4 = llvm.insertvalue %stride, %3[4, 0] : {_DESCRIPTOR}
  %bytes = builtin.unrealized_conversion_cast %4 : {_DESCRIPTOR} to {_BYTES}
  return %bytes : {_BYTES}
}}"""
_UNALIGNED = "{alignment = 1}"


def offset(e: Writer, instruction: Instruction) -> str:
    return _moved(e, instruction.operands)


def load(e: Writer, instruction: Instruction) -> str:
    kind, place = instruction.results[0].type, instruction.operands
    stored = _in_memory(kind)
    if _is_item(kind, place):
        text = f"memref.load {_item(e, stored, place)}[] {_UNALIGNED} : memref<{stored}>"
    else:
        text = f"llvm.load {_address(e, place)} {_UNALIGNED} : {POINTER} -> {stored}"
    if kind.kind != "b":
        return text
    return f"arith.cmpi ne, {e.temporary(text)}, {e.constant('arith.constant 0 : i8')} : i8"


def store(e: Writer, instruction: Instruction) -> str:
    word, *place = instruction.operands
    value, stored = e.value(word), _in_memory(word.type)
    if word.type.kind == "b":
        value = e.temporary(f"arith.extui {value} : i1 to i8")
    if _is_item(word.type, place):
        return f"memref.store {value}, {_item(e, stored, place)}[] {_UNALIGNED} : memref<{stored}>"
    return f"llvm.store {value}, {_address(e, place)} {_UNALIGNED} : {stored}, {POINTER}"


def atomic_load(e: Writer, instruction: Instruction) -> str:
    address = e.values(instruction.operands)
    return f"llvm.load {address} atomic seq_cst {{alignment = 8 : i64}} : {POINTER} -> i64"


def compare_exchange(e: Writer, instruction: Instruction) -> str:
    operands = e.values(instruction.operands)
    pair = e.temporary(f"llvm.cmpxchg {operands} seq_cst seq_cst : {POINTER}, i64")
    return f"llvm.extractvalue {pair}[0] : !llvm.struct<(i64, i1)>"


def _in_memory(kind: Scalar) -> str:
    """A bool is a byte, and any but zero is true."""
    return "i8" if kind.kind == "b" else mlir_type(kind)


def _is_item(kind: Scalar, place: Sequence[Word]) -> bool:
    return len(place) > 1 and kind.kind != "p" and kind.lanes == 1


def _item(e: Writer, stored: str, place: Sequence[Word]) -> str:
    bytes_at = e.declare("hoopl.bytes_at", _BYTES_AT)
    memory = e.temporary(f"call {bytes_at}({e.value(place[0])}) : ({POINTER}) -> {_BYTES}")
    shift = e.temporary(f"arith.index_cast {_distance(e, place, ' overflow<nsw>')} : i64 to index")
    return e.temporary(f"memref.view {memory}[{shift}][] : {_BYTES} to memref<{stored}>")


def _address(e: Writer, place: Sequence[Word]) -> str:
    return e.temporary(_moved(e, place)) if len(place) > 1 else e.value(place[0])


def _moved(e: Writer, place: Sequence[Word]) -> str:
    moved = f"{e.value(place[0])}[{_distance(e, place)}]"
    return f"llvm.getelementptr {moved} : ({POINTER}, i64) -> {POINTER}, i8"


def _distance(e: Writer, place: Sequence[Word], flags: str = "") -> str:
    """The bytes from the address to the place."""
    total = ""
    for index, stride in zip(place[1::2], place[2::2], strict=True):
        step = e.value(index)
        if stride.constant != 1:
            step = e.temporary(f"arith.muli {step}, {e.value(stride)}{flags} : i64")
        total = e.temporary(f"arith.addi {total}, {step}{flags} : i64") if total else step
    return total
