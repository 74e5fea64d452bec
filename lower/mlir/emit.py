"""SSA as the text of an MLIR module. Block parameters are MLIR's own, so they carry over."""

import math
import re
import struct
from collections.abc import Iterable, Sequence

from lower.mlir.instructions import spell
from lower.mlir.types import POINTER, mlir_type, signature
from lower.module import Module
from lower.runtime.loading import object_symbol
from lower.ssa.ir import Block, Edge, Fork, Function, Jump
from typeinfer.machine import NativeFunction, Word
from typeinfer.machine.primitives import Primitive
from typeinfer.types import Scalar

_SMALL_LOOP = (
    "#llvm.loop_annotation<unroll = <disable = true>, vectorize = <width = 1 : i32>, "
    "interleave = <count = 1 : i32>>"
)
# `nobuiltin` keeps LLVM from trading a libm function for one that rounds otherwise.
_PURE = '"nobuiltin", "willreturn", ["memory", "0"]'
# Recursion must use up the stack, or a runaway one would never raise.
_NO_TAIL_CALLS = '["disable-tail-calls", "true"]'


def symbol(name: str) -> str:
    if re.fullmatch(r"[a-zA-Z_][\w$.]*", name, re.ASCII):
        return f"@{name}"
    escaped = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in name.encode())
    return f'@"{"".join(escaped)}"'


def _local(name: str) -> str:
    """MLIR cannot quote the name of a value or a block. Its number keeps each one unique."""
    return re.sub(r"^\d|[^\w$.]", "_", name, flags=re.ASCII)


def _literal(word: Word) -> str:
    kind, value = word.type, word.constant
    if kind.kind == "b":
        return str(value).lower()
    if kind.kind != "f":
        return f"{value} : {mlir_type(kind)}"
    if math.isfinite(value):
        text = repr(value) if "." in repr(value) else repr(value).replace("e", ".0e")
    else:
        text = "0x" + struct.pack(">d" if kind.bits == 64 else ">f", value).hex()
    return f"{text} : {mlir_type(kind)}"


class Emitter:
    def __init__(self, module: Module) -> None:
        self.module = module
        self._lines: list[str] = []
        self._declarations: dict[str, str] = {}
        self._defined = {function.symbol for function in module.functions}
        self._addressed = {
            each.detail.symbol
            for function in module.functions
            for block in function.blocks
            for each in block.instructions
            if each.primitive is Primitive.OBJECT and type(each.detail) is NativeFunction
        }
        self._temporaries = 0
        self._preamble: dict[str, str] = {}
        for function in module.functions:
            self._function(function)

    @property
    def text(self) -> str:
        return "\n".join([*self._lines, *self._declarations.values(), ""])

    # What an instruction is spelled with

    def value(self, word: Word) -> str:
        if word.constant is None:
            return f"%{_local(word.name)}"
        if word.type.kind != "p":
            return self.constant(f"arith.constant {_literal(word)}")
        if not word.constant:
            return self.constant(f"llvm.mlir.zero : {POINTER}")
        address = self.constant(f"arith.constant {word.constant} : i64")
        return self.constant(f"llvm.inttoptr {address} : i64 to {POINTER}")

    def values(self, words: Iterable[Word]) -> str:
        return ", ".join(map(self.value, words))

    def constant(self, text: str) -> str:
        """A value that is made once, at the start of the function."""
        return self._preamble.setdefault(text, f"%c{len(self._preamble)}")

    def line(self, text: str) -> None:
        self._lines.append(f"  {text}")

    def temporary(self, text: str) -> str:
        self._temporaries += 1
        self.line(f"%t{self._temporaries} = {text}")
        return f"%t{self._temporaries}"

    def declare(self, name: str, text: str) -> str:
        self._declarations[name] = text
        return symbol(name)

    def needs_llvm_dialect(self, function: NativeFunction) -> bool:
        """The func dialect has no variadic functions, and no addresses of functions."""
        return function.variadic or function.symbol in self._addressed

    def function(self, function: NativeFunction, results: Sequence[Scalar]) -> str:
        name = symbol(function.symbol)
        if function.symbol in self._defined:
            return name
        keyword = "llvm.func" if self.needs_llvm_dialect(function) else "func.func private"
        kind = signature(function.parameters, results, variadic=function.variadic)
        traits = ", ".join(['"nounwind"', *[_PURE] * function.pure])
        return self.declare(
            function.symbol, f"{keyword} {name}{kind} attributes {{passthrough = [{traits}]}}"
        )

    def object(self, target: object) -> str:
        name = object_symbol(self.module.position_of(target))
        return self.declare(name, f"llvm.mlir.global external {symbol(name)}() : i8")

    # Functions and blocks

    def _function(self, function: Function) -> None:
        traits = ['"nounwind"', _NO_TAIL_CALLS, *['"noinline"'] * (not function.inlinable)]
        attributes = f"passthrough = [{', '.join(traits)}]"
        if not function.exported:
            attributes += ", llvm.linkage = #llvm.linkage<internal>"
        self._lines.append(
            f"func.func {'' if function.exported else 'private '}{symbol(function.symbol)}"
            f"({self._declared(function.parameters)}) "
            f"-> ({', '.join(map(mlir_type, function.results))}) attributes {{{attributes}}} {{"
        )
        self._preamble, start = {}, len(self._lines)
        self._reserve_stack(function)
        for block in function.blocks:
            if block is not function.blocks[0]:
                parameters = f"({self._declared(block.parameters)})" if block.parameters else ""
                self._lines.append(f"^{_local(block.name)}{parameters}:")
            for instruction in block.instructions:
                spell(self, instruction)
            self.line(self._terminator(block))
        self._lines[start:start] = (f"  {name} = {text}" for text, name in self._preamble.items())
        self._lines.append("}\n")

    def _declared(self, words: Sequence[Word]) -> str:
        return ", ".join(f"{self.value(word)}: {mlir_type(word.type)}" for word in words)

    def _passed(self, words: Sequence[Word]) -> str:
        return f"{self.values(words)} : {', '.join(mlir_type(word.type) for word in words)}"

    def _reserve_stack(self, function: Function) -> None:
        for block in function.blocks:
            for each in block.instructions:
                if each.primitive is Primitive.STACK:
                    size = self.constant(f"arith.constant {each.detail} : i64")
                    self.line(
                        f"{self.value(each.results[0])} = "
                        f"llvm.alloca {size} x i8 {{alignment = 16}} : (i64) -> {POINTER}"
                    )

    def _edge(self, edge: Edge) -> str:
        arguments = f"({self._passed(edge.arguments)})" if edge.arguments else ""
        return f"^{_local(edge.target.name)}{arguments}"

    def _terminator(self, block: Block) -> str:
        last, targets = block.terminator, ", ".join(map(self._edge, block.edges))
        if isinstance(last, Fork):
            weights = " weights([1, 100000])" * last.rarely
            return f"cf.cond_br {self.value(last.condition)}{weights}, {targets}"
        if isinstance(last, Jump):
            hint = f" {{loop_annotation = {_SMALL_LOOP}}}" * last.closes_small_loop
            return f"cf.br {targets}{hint}"
        return f"return {self._passed(last.results)}" if last.results else "return"
