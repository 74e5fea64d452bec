"""How MLIR spells our types, values and symbols."""

import math
import re
import struct
from collections.abc import Iterable, Sequence

from lower.module import Module
from lower.runtime.loading import object_symbol
from typeinfer.machine import NativeFunction, Word
from typeinfer.machine.primitives import Primitive
from typeinfer.types import Scalar

POINTER = "!llvm.ptr"
# `nobuiltin` keeps LLVM from trading a libm function for one that rounds otherwise.
_PURE = '"nobuiltin", "willreturn", ["memory", "0"]'


def mlir_type(kind: Scalar) -> str:
    """The type of a word. Integers have no sign, so the operation says which is meant."""
    item = {"b": "i1", "p": POINTER, "f": f"f{kind.bits}"}.get(kind.kind) or f"i{kind.bits}"
    return f"vector<{kind.lanes}x{item}>" if kind.lanes > 1 else item


def signature(
    parameters: Iterable[Scalar], results: Sequence[Scalar], *, variadic: bool = False
) -> str:
    taken = ", ".join([*map(mlir_type, parameters), *["..."] * variadic])
    return f"({taken}) -> ({', '.join(map(mlir_type, results))})"


def symbol(name: str) -> str:
    if re.fullmatch(r"[a-zA-Z_][\w$.]*", name, re.ASCII):
        return f"@{name}"
    escaped = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in name.encode())
    return f'@"{"".join(escaped)}"'


def local_name(name: str) -> str:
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


class Writer:
    """The lines of a module so far, and the names that an instruction is spelled with."""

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

    def value(self, word: Word) -> str:
        """A word as an operand."""
        if word.constant is None:
            return f"%{local_name(word.name)}"
        if word.type.kind != "p":
            return self.constant(f"arith.constant {_literal(word)}")
        if not word.constant:
            return self.constant(f"llvm.mlir.zero : {POINTER}")
        address = self.constant(f"arith.constant {word.constant} : i64")
        return self.constant(f"llvm.inttoptr {address} : i64 to {POINTER}")

    def values(self, words: Iterable[Word]) -> str:
        """Words as a list of operands."""
        return ", ".join(map(self.value, words))

    def constant(self, text: str) -> str:
        """A value that is made once, at the start of the function."""
        return self._preamble.setdefault(text, f"%c{len(self._preamble)}")

    def line(self, text: str) -> None:
        """Add a line to the current block."""
        self._lines.append(f"  {text}")

    def temporary(self, text: str) -> str:
        """Add an instruction, and give the name of its result."""
        self._temporaries += 1
        self.line(f"%t{self._temporaries} = {text}")
        return f"%t{self._temporaries}"

    def declare(self, name: str, text: str) -> str:
        """Add a declaration to the module, and give its symbol."""
        self._declarations[name] = text
        return symbol(name)

    def defines(self, function: NativeFunction) -> bool:
        """Whether the function is one of the module's own."""
        return function.symbol in self._defined

    def needs_llvm_dialect(self, function: NativeFunction) -> bool:
        """The func dialect has no variadic functions, and no addresses of functions."""
        return function.variadic or function.symbol in self._addressed - self._defined

    def function(self, function: NativeFunction, results: Sequence[Scalar]) -> str:
        """The name of a function, which this declares unless the module defines it."""
        name = symbol(function.symbol)
        if self.defines(function):
            return name
        keyword = "llvm.func" if self.needs_llvm_dialect(function) else "func.func private"
        kind = signature(function.parameters, results, variadic=function.variadic)
        traits = ", ".join(['"nounwind"', *[_PURE] * function.pure])
        return self.declare(
            function.symbol, f"{keyword} {name}{kind} attributes {{passthrough = [{traits}]}}"
        )

    def object(self, target: object) -> str:
        """The symbol whose address is that of a Python object."""
        name = object_symbol(self.module.position_of(target))
        return self.declare(name, f"llvm.mlir.global external {symbol(name)}() : i8")
