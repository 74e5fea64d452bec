"""How LLVM spells each primitive."""

import re
import struct
from collections.abc import Callable, Sequence, Sized
from functools import cache, lru_cache

from cfg import Span
from lower.boundary.routines import poll
from lower.llvm.effort import MOST_TRACKED_RESULTS
from lower.module import Module
from lower.runtime.llvm import host
from lower.runtime.loading import object_symbol
from lower.ssa.ir import Instruction
from typeinfer.machine import NativeFunction, Word
from typeinfer.machine.primitives import EXACT, INDEPENDENT, MASK, REASSOCIATE, Primitive, Region
from typeinfer.types import Scalar

P = Primitive
_is_plain_name = re.compile(r"[a-zA-Z$._][\w$.]*", re.ASCII).fullmatch


@lru_cache(1024)
def quoted(name: str) -> str:
    """A name as LLVM reads it, in quotes if it needs them."""
    if _is_plain_name(name):
        return name
    escaped = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in name.encode())
    return f'"{"".join(escaped)}"'


@cache
def llvm_type(kind: Scalar) -> str:
    """The type of a word. LLVM's integers have no sign."""
    if kind.kind == "f":
        item = "double" if kind.bits == 64 else "float"
    else:
        item = {"b": "i1", "p": "ptr"}.get(kind.kind) or f"i{kind.bits}"
    return f"<{kind.lanes} x {item}>" if kind.lanes > 1 else item


class Writer:
    """The lines of a module so far, and the names that an instruction is spelled with."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.lines: list[tuple[str, Span | None]] = []
        self._declarations: dict[str, str] = {}
        self._defined = {function.symbol for function in module.functions}
        self._temporaries = 0
        self._span: Span | None = None

    def value(self, word: Word) -> str:
        """A word as an operand."""
        constant, kind = word.constant, word.type.kind
        if constant is None:
            return f"%{quoted(word.name)}"
        if kind == "f":
            return f"0x{struct.pack('>d', constant).hex()}"
        if kind == "p":
            return f"inttoptr (i64 {constant} to ptr)" if constant else "null"
        return str(constant).lower()

    def typed(self, word: Word) -> str:
        """A word as an operand, after its type."""
        return f"{llvm_type(word.type)} {self.value(word)}"

    def line(self, text: str) -> None:
        """Add a line to the current block."""
        self.lines.append((f"  {text}", self._span))

    def temporary(self, text: str) -> str:
        """Add an instruction, and give the name of its result."""
        self._temporaries += 1
        self.line(f"%t{self._temporaries} = {text}")
        return f"%t{self._temporaries}"

    def intrinsic(self, name: str, result: str, parameters: Sequence[str]) -> str:
        """The name of one of LLVM's intrinsics, which this declares."""
        self._declarations[name] = f"declare {result} @{name}({', '.join(parameters)})"
        return f"@{name}"

    def function(self, function: NativeFunction, results: Sequence[Scalar]) -> str:
        """The name of a function, which this declares unless the module defines it."""
        name = f"@{quoted(function.symbol)}"
        if function.symbol not in self._defined:
            parameters = list(map(llvm_type, function.parameters))
            if function.variadic:
                parameters.append("...")
            # `nobuiltin` keeps LLVM from trading a libm function for one that rounds otherwise.
            traits = "nounwind nobuiltin memory(none) willreturn" if function.pure else "nounwind"
            # LLVM does not unswitch a loop around a convergent call. So it copies only the
            # innermost loops, which do not poll, and where that pays.
            if function is poll:
                traits += " convergent"
            self._declarations[name] = (
                f"declare {result_type(results)} {name}({', '.join(parameters)}) {traits}"
            )
        return name

    def object(self, target: object) -> str:
        """The symbol whose address is that of a Python object."""
        name = f"@{object_symbol(self.module.position_of(target))}"
        self._declarations[name] = f"{name} = external global i8"
        return name


Speller = Callable[[Writer, Instruction], str | None]
"""Gives the right-hand side of the instruction, or None if it has written all its lines."""


def spell(e: Writer, instruction: Instruction) -> None:
    """Write the lines of one instruction."""
    text, results = _SPELLERS[instruction.primitive](e, instruction), instruction.results
    if text is None:
        return
    if len(results) > 1:
        kind, packed = result_type([word.type for word in results]), e.temporary(text)
        for position, word in enumerate(results):
            e.line(f"{e.value(word)} = extractvalue {kind} {packed}, {path_to(position, results)}")
    else:
        e.line(f"{e.value(results[0])} = {text}" if results else text)


# The opcode for signed integers, for unsigned ones (with bools and pointers), and for floats.
_OPCODES = {
    P.ADD: ("add", "add", "fadd"),
    P.SUBTRACT: ("sub", "sub", "fsub"),
    P.MULTIPLY: ("mul", "mul", "fmul"),
    P.DIVIDE: ("sdiv", "udiv", "fdiv"),
    P.REMAINDER: ("srem", "urem", "frem"),
    P.AND: ("and", "and"),
    P.OR: ("or", "or"),
    P.XOR: ("xor", "xor"),
    P.SHIFT_LEFT: ("shl", "shl"),
    P.SHIFT_RIGHT: ("ashr", "lshr"),
    P.EQUAL: ("icmp eq", "icmp eq", "fcmp oeq"),
    P.NOT_EQUAL: ("icmp ne", "icmp ne", "fcmp une"),
    P.LESS: ("icmp slt", "icmp ult", "fcmp olt"),
    P.LESS_EQUAL: ("icmp sle", "icmp ule", "fcmp ole"),
}
_OVERFLOWING = {P.ADD_OVERFLOWS: "add", P.SUBTRACT_OVERFLOWS: "sub", P.MULTIPLY_OVERFLOWS: "mul"}


def _binary(e: Writer, instruction: Instruction) -> str:
    left, right = instruction.operands
    kind = left.type.kind
    opcode = _OPCODES[instruction.primitive][0 if kind == "i" else 2 if kind == "f" else 1]
    if instruction.primitive is P.REMAINDER and kind == "u" and right.constant:
        # Spelt out, `n % 10` shares its quotient with `n // 10`. LLVM folds a lone one back.
        quotient = e.temporary(_binary(e, instruction._replace(primitive=P.DIVIDE)))
        product = e.temporary(f"mul {e.typed(right)}, {quotient}")
        return f"sub {e.typed(left)}, {product}"
    if instruction.detail is EXACT and kind in "iu":
        opcode += " nsw" if kind == "i" else " nuw"
    elif instruction.detail is REASSOCIATE:
        opcode += " reassoc contract nsz"
    return f"{opcode} {e.typed(left)}, {e.value(right)}"


def _call_intrinsic(e: Writer, name: str, result: str, operands: Sequence[Word], *more: str) -> str:
    kind = operands[0].type
    types = [llvm_type(word.type) for word in operands] + [text.split()[0] for text in more]
    lanes = f"v{kind.lanes}" if kind.lanes > 1 else ""
    callee = e.intrinsic(
        f"llvm.{name}.{lanes}{'f' if kind.kind == 'f' else 'i'}{kind.bits}", result, types
    )
    return f"call {result} {callee}({', '.join([*map(e.typed, operands), *more])})"


def _overflowing(e: Writer, instruction: Instruction) -> str:
    kind = instruction.operands[0].type
    name = f"{'s' if kind.kind == 'i' else 'u'}{_OVERFLOWING[instruction.primitive]}.with.overflow"
    return _call_intrinsic(e, name, f"{{{llvm_type(kind)}, i1}}", instruction.operands)


def _intrinsic(e: Writer, instruction: Instruction) -> str:
    name, result = instruction.detail, llvm_type(instruction.results[0].type)
    zero_is_poison = ["i1 false"] if name in ("ctlz", "cttz") else []
    return _call_intrinsic(e, name, result, instruction.operands, *zero_is_poison)


def _cast(e: Writer, instruction: Instruction) -> str:
    [word], to = instruction.operands, instruction.results[0].type
    source = word.type
    widens = source.kind == "b" or (to.kind != "b" and source.bits < to.bits)
    if llvm_type(source) == llvm_type(to):
        opcode = "bitcast"
    elif "p" in (source.kind, to.kind):
        opcode = "ptrtoint" if source.kind == "p" else "inttoptr"
    elif source.kind == "f" and to.kind == "f":
        opcode = "fpext" if widens else "fptrunc"
    elif source.kind == "f":
        opcode = "fptosi" if to.kind == "i" else "fptoui"
    elif to.kind == "f":
        opcode = "sitofp" if source.kind == "i" else "uitofp"
    else:
        opcode = ("sext" if source.kind == "i" else "zext") if widens else "trunc"
    return f"{opcode} {e.typed(word)} to {llvm_type(to)}"


def _pack(e: Writer, instruction: Instruction) -> str:
    items, kind = instruction.operands, instruction.results[0].type
    vector, packed = llvm_type(kind), "poison"
    for lane, item in enumerate(items):
        packed = e.temporary(f"insertelement {vector} {packed}, {e.typed(item)}, i64 {lane}")
    if len(items) > 1:
        return f"bitcast {vector} {packed} to {vector}"
    return f"shufflevector {vector} {packed}, {vector} poison, <{kind.lanes} x i32> zeroinitializer"


def _opaque(e: Writer, instruction: Instruction) -> str:
    """LLVM's fence is for floats only."""
    [word] = instruction.operands
    if instruction.detail is MASK and "+avx512vl" in host()[2]:
        return _bitcast(e, instruction)
    count = word.type.lanes * word.type.bits // 32
    floats = f"<{count} x float>"
    fence = e.intrinsic(f"llvm.arithmetic.fence.v{count}f32", floats, [floats])
    given = e.temporary(f"bitcast {e.typed(word)} to {floats}")
    fenced = e.temporary(f"call {floats} {fence}({floats} {given})")
    return f"bitcast {floats} {fenced} to {llvm_type(word.type)}"


def _prefetch(e: Writer, instruction: Instruction) -> str:
    callee = e.intrinsic("llvm.prefetch.p0", "void", ["ptr", "i32", "i32", "i32"])
    return f"call void {callee}({e.typed(instruction.operands[0])}, i32 0, i32 3, i32 1)"


def _bitcast(e: Writer, instruction: Instruction) -> str:
    return f"bitcast {e.typed(instruction.operands[0])} to {llvm_type(instruction.results[0].type)}"


def _step(e: Writer, address: str, index: Word, stride: Word, flags: str) -> str:
    if stride.constant is not None and 0 < stride.constant < 2**31:
        return f"getelementptr {flags}[{stride.constant} x i8], ptr {address}, {e.typed(index)}"
    distance = e.temporary(f"mul {e.typed(index)}, {e.value(stride)}")
    return f"getelementptr {flags}i8, ptr {address}, i64 {distance}"


def _address(e: Writer, operands: Sequence[Word]) -> str:
    address = e.value(operands[0])
    for index, stride in zip(operands[1::2], operands[2::2], strict=True):
        address = e.temporary(_step(e, address, index, stride, "inbounds "))
    return address


def _offset(e: Writer, instruction: Instruction) -> str:
    address, index, stride = instruction.operands
    return _step(e, e.value(address), index, stride, "")


def tag_of(region: Region) -> int:
    """The number of a region's metadata, which tells LLVM what cannot alias."""
    return 8 + region.value


def _access(instruction: Instruction) -> str:
    if type(instruction.detail) is Region:
        return f"align 1, !tbaa !{tag_of(instruction.detail)}"
    return "align 1, !llvm.access.group !4" if instruction.detail is INDEPENDENT else "align 1"


def _load(e: Writer, instruction: Instruction) -> str:
    kind, address = instruction.results[0].type, _address(e, instruction.operands)
    if kind.kind == "b":  # a byte in memory, and any but zero is true
        return f"icmp ne i8 {e.temporary(f'load i8, ptr {address}, {_access(instruction)}')}, 0"
    return f"load {llvm_type(kind)}, ptr {address}, {_access(instruction)}"


def _store(e: Writer, instruction: Instruction) -> str:
    word, *place = instruction.operands
    stored = e.typed(word)
    if word.type.kind == "b":
        stored = f"i8 {e.temporary(f'zext {stored} to i8')}"
    return f"store {stored}, ptr {_address(e, place)}, {_access(instruction)}"


def _compare_exchange(e: Writer, instruction: Instruction) -> str:
    pair = e.temporary(f"cmpxchg {', '.join(map(e.typed, instruction.operands))} seq_cst seq_cst")
    return f"extractvalue {{i64, i1}} {pair}, 0"


def _object(e: Writer, instruction: Instruction) -> str:
    if type(target := instruction.detail) is NativeFunction:
        return f"bitcast ptr {e.function(target, [target.result] if target.result else [])} to ptr"
    return f"bitcast ptr {e.object(target)} to ptr"


def _call(e: Writer, instruction: Instruction) -> str:
    function, arguments = instruction.detail, instruction.operands
    results = [word.type for word in instruction.results]
    if function.symbol:
        callee = e.function(function, results)
    else:
        callee, arguments = e.value(arguments[0]), arguments[1:]
    kind = result_type(results)
    if function.variadic:
        kind += f" ({', '.join(map(llvm_type, function.parameters))}, ...)"
    # Recursion must use up the stack, or a runaway one would never raise.
    return f"notail call {kind} {callee}({', '.join(map(e.typed, arguments))})"


def result_type(results: Sequence[Scalar]) -> str:
    """The type that a function returns: a struct if it has several results."""
    types = ", ".join(map(llvm_type, results))
    if len(results) > MOST_TRACKED_RESULTS:
        types = f"{{{types}}}"
    return f"{{{types}}}" if len(results) > 1 else types or "void"


def path_to(position: int, results: Sized) -> str:
    """The indices of one of several results in their `result_type`."""
    return f"0, {position}" if len(results) > MOST_TRACKED_RESULTS else str(position)


_SPELLERS: dict[Primitive, Speller] = {
    **dict.fromkeys(_OPCODES, _binary),
    **dict.fromkeys(_OVERFLOWING, _overflowing),
    P.NEGATE: lambda e, i: f"fneg {e.typed(i.operands[0])}",
    P.SELECT: lambda e, i: f"select {', '.join(map(e.typed, i.operands))}",
    P.CAST: _cast,
    P.REINTERPRET: _bitcast,
    P.PACK: _pack,
    P.LANE: lambda e, i: f"extractelement {', '.join(map(e.typed, i.operands))}",
    P.LANE_UNION: lambda e, i: _call_intrinsic(
        e, "vector.reduce.or", llvm_type(i.results[0].type), i.operands
    ),
    P.PREFETCH: _prefetch,
    P.OPAQUE: _opaque,
    P.LANE_BITS: _bitcast,
    P.INTRINSIC: _intrinsic,
    P.OFFSET: _offset,
    P.LOAD: _load,
    P.STORE: _store,
    P.ATOMIC_LOAD: lambda e, i: f"load atomic i64, {e.typed(i.operands[0])} seq_cst, align 8",
    P.COMPARE_EXCHANGE: _compare_exchange,
    P.STACK: lambda e, i: None,  # reserved in the entry block
    P.STACK_POINTER: lambda e, i: f"call ptr {e.intrinsic('llvm.stacksave.p0', 'ptr', [])}()",
    P.OBJECT: _object,
    P.CALL: _call,
    P.KEEP: lambda e, i: None,
}
