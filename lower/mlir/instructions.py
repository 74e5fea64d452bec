"""How MLIR spells each primitive. The llvm dialect serves only where no other has the word."""

from collections.abc import Callable
from typing import NoReturn

from cfg.diagnostics import CompileError, Diagnostic
from lower.mlir import memory
from lower.mlir.writer import POINTER, Writer, mlir_type, signature
from lower.ssa.ir import Instruction
from typeinfer.machine import NativeFunction
from typeinfer.machine.primitives import EXACT, REASSOCIATE, Primitive

P = Primitive
Speller = Callable[[Writer, Instruction], str | None]
"""Gives the right-hand side of the instruction, or None if it has written all its lines."""


def spell(e: Writer, instruction: Instruction) -> None:
    if text := _SPELLERS.get(instruction.primitive, _refuse)(e, instruction):
        e.line(f"{e.values(instruction.results)} = {text}" if instruction.results else text)


def _refuse(_e: Writer, instruction: Instruction) -> NoReturn:
    what = instruction.detail if instruction.primitive is P.INTRINSIC else None
    message = f"the MLIR back end cannot lower `{what or instruction.primitive.name.lower()}`"
    raise CompileError([Diagnostic(message, instruction.span, help='use backend="llvm"')])


# The operation for signed integers, for unsigned ones (with bools), and for floats.
_ARITHMETIC = {
    P.ADD: ("addi", "addi", "addf"),
    P.SUBTRACT: ("subi", "subi", "subf"),
    P.MULTIPLY: ("muli", "muli", "mulf"),
    P.DIVIDE: ("divsi", "divui", "divf"),
    P.REMAINDER: ("remsi", "remui", "remf"),
    P.AND: ("andi", "andi"),
    P.OR: ("ori", "ori"),
    P.XOR: ("xori", "xori"),
    P.SHIFT_LEFT: ("shli", "shli"),
    P.SHIFT_RIGHT: ("shrsi", "shrui"),
}
_PREDICATES = {
    P.EQUAL: ("eq", "eq", "oeq"),
    P.NOT_EQUAL: ("ne", "ne", "une"),
    P.LESS: ("slt", "ult", "olt"),
    P.LESS_EQUAL: ("sle", "ule", "ole"),
}
_OVERFLOWING = {P.ADD_OVERFLOWS: "add", P.SUBTRACT_OVERFLOWS: "sub", P.MULTIPLY_OVERFLOWS: "mul"}
# Each is exact. A function such as `sin` stays a call to libm, since `math.sin` need not be it.
_MATH = {
    "fabs": "absf",
    **{name: name for name in ("sqrt", "floor", "ceil", "trunc", "roundeven", "copysign", "fma")},
    **{name: name for name in ("ctpop", "ctlz", "cttz")},
}


def _by_kind(choices: tuple[str, ...], instruction: Instruction) -> str:
    return choices[{"i": 0, "f": 2}.get(instruction.operands[0].type.kind, 1)]


def _plain(e: Writer, name: str, instruction: Instruction, flags: str = "") -> str:
    kind = mlir_type(instruction.operands[-1].type)
    return f"{name} {e.values(instruction.operands)}{flags} : {kind}"


def _generic(e: Writer, name: str, instruction: Instruction, result: str) -> str:
    types = ", ".join(mlir_type(word.type) for word in instruction.operands)
    return f'"{name}"({e.values(instruction.operands)}) : ({types}) -> {result}'


def _arithmetic(e: Writer, instruction: Instruction) -> str:
    kind, flags = instruction.operands[0].type.kind, ""
    if instruction.detail is EXACT and kind in "iu":
        flags = " overflow<nsw>" if kind == "i" else " overflow<nuw>"
    elif instruction.detail is REASSOCIATE:
        flags = " fastmath<reassoc,nsz,contract>"
    name = _by_kind(_ARITHMETIC[instruction.primitive], instruction)
    return _plain(e, f"arith.{name}", instruction, flags)


def _compare(e: Writer, instruction: Instruction) -> str:
    predicate = _by_kind(_PREDICATES[instruction.primitive], instruction)
    spellings = {"p": 'llvm.icmp "{}"', "f": "arith.cmpf {},"}
    name = spellings.get(instruction.operands[0].type.kind, "arith.cmpi {},")
    return _plain(e, name.format(predicate), instruction)


def _overflowing(e: Writer, instruction: Instruction) -> None:
    name = _by_kind(("s", "u"), instruction) + _OVERFLOWING[instruction.primitive]
    pair = f"!llvm.struct<({mlir_type(instruction.operands[0].type)}, i1)>"
    packed = e.temporary(_generic(e, f"llvm.intr.{name}.with.overflow", instruction, pair))
    for position, word in enumerate(instruction.results):
        e.line(f"{e.value(word)} = llvm.extractvalue {packed}[{position}] : {pair}")


def _intrinsic(e: Writer, instruction: Instruction) -> str:
    if instruction.detail == "bswap":
        return _generic(e, "llvm.intr.bswap", instruction, mlir_type(instruction.results[0].type))
    if instruction.detail not in _MATH:
        _refuse(e, instruction)
    return _plain(e, f"math.{_MATH[instruction.detail]}", instruction)


def _cast(e: Writer, instruction: Instruction) -> str:
    [word], to = instruction.operands, instruction.results[0].type
    source = word.type
    widens = source.kind == "b" or (to.kind != "b" and source.bits < to.bits)
    if mlir_type(source) == mlir_type(to) or instruction.primitive is P.REINTERPRET:
        name = "llvm.bitcast" if to.kind == "p" else "arith.bitcast"
    elif "p" in (source.kind, to.kind):
        name = "llvm.ptrtoint" if source.kind == "p" else "llvm.inttoptr"
    elif source.kind == "f" and to.kind == "f":
        name = "arith.extf" if widens else "arith.truncf"
    elif source.kind == "f":
        name = "arith.fptosi" if to.kind == "i" else "arith.fptoui"
    elif to.kind == "f":
        name = "arith.sitofp" if source.kind == "i" else "arith.uitofp"
    elif widens:
        name = "arith.extsi" if source.kind == "i" else "arith.extui"
    else:
        name = "arith.trunci"
    return f"{name} {e.value(word)} : {mlir_type(source)} to {mlir_type(to)}"


def _select(e: Writer, instruction: Instruction) -> str:
    condition, chosen, _other = (mlir_type(word.type) for word in instruction.operands)
    types = chosen if condition == "i1" else f"{condition}, {chosen}"
    return f"arith.select {e.values(instruction.operands)} : {types}"


def _pack(e: Writer, instruction: Instruction) -> str:
    items, vector = instruction.operands, mlir_type(instruction.results[0].type)
    if len(items) > 1:
        return f"vector.from_elements {e.values(items)} : {vector}"
    return f"vector.broadcast {e.value(items[0])} : {mlir_type(items[0].type)} to {vector}"


def _converting(name: str) -> Speller:
    return lambda e, i: _generic(e, name, i, mlir_type(i.results[0].type))


def _object(e: Writer, instruction: Instruction) -> str:
    if type(target := instruction.detail) is NativeFunction:
        name = e.function(target, results := [target.result] if target.result else [])
        if e.defines(target):  # in the func dialect
            kind = signature(target.parameters, results)
            constant = e.temporary(f"func.constant {name} : {kind}")
            return f"builtin.unrealized_conversion_cast {constant} : {kind} to {POINTER}"
    else:
        name = e.object(target)
    return f"llvm.mlir.addressof {name} : {POINTER}"


def _call(e: Writer, instruction: Instruction) -> str:
    function, arguments = instruction.detail, instruction.operands
    results = [word.type for word in instruction.results]
    if not function.symbol:
        pointer, *arguments = arguments
        kind = signature((word.type for word in arguments), results)
        return f"llvm.call {e.value(pointer)}({e.values(arguments)}) : {POINTER}, {kind}"
    text = f"call {e.function(function, results)}({e.values(arguments)})"
    if function.variadic:
        result = mlir_type(results[0]) if results else "void"
        fixed = ", ".join(map(mlir_type, function.parameters))
        text += f" vararg(!llvm.func<{result} ({fixed}, ...)>)"
    dialect = "llvm." * e.needs_llvm_dialect(function)
    return f"{dialect}{text} : {signature((word.type for word in arguments), results)}"


_SPELLERS: dict[Primitive, Speller] = {
    **dict.fromkeys(_ARITHMETIC, _arithmetic),
    **dict.fromkeys(_PREDICATES, _compare),
    **dict.fromkeys(_OVERFLOWING, _overflowing),
    P.NEGATE: lambda e, i: _plain(e, "arith.negf", i),
    P.SELECT: _select,
    P.PACK: _pack,
    P.LANE: _converting("llvm.extractelement"),
    P.LANE_UNION: _converting("llvm.intr.vector.reduce.or"),
    P.PREFETCH: lambda e, i: None,
    P.OPAQUE: _converting("llvm.bitcast"),
    P.LANE_BITS: _converting("llvm.bitcast"),
    P.CAST: _cast,
    P.REINTERPRET: _cast,
    P.INTRINSIC: _intrinsic,
    P.OFFSET: memory.offset,
    P.LOAD: memory.load,
    P.STORE: memory.store,
    P.ATOMIC_LOAD: memory.atomic_load,
    P.COMPARE_EXCHANGE: memory.compare_exchange,
    P.STACK: lambda e, i: None,  # reserved in the entry block
    P.STACK_POINTER: lambda e, i: f"llvm.intr.stacksave : {POINTER}",
    P.OBJECT: _object,
    P.CALL: _call,
    P.KEEP: lambda e, i: None,
}
