"""SSA as the text of an MLIR module. Block parameters are MLIR's own, so they carry over."""

from collections.abc import Sequence

from lower.mlir.instructions import spell
from lower.mlir.writer import POINTER, Writer, local_name, mlir_type, symbol
from lower.module import Module
from lower.ssa.ir import Block, Edge, Fork, Function, Jump
from typeinfer.machine import Word
from typeinfer.machine.primitives import Primitive

_SMALL_LOOP = (
    "#llvm.loop_annotation<unroll = <disable = true>, vectorize = <width = 1 : i32>, "
    "interleave = <count = 1 : i32>>"
)
# Recursion must use up the stack, or a runaway one would never raise.
_NO_TAIL_CALLS = '["disable-tail-calls", "true"]'


class Emitter(Writer):
    """Writes a whole module: its functions and their blocks."""

    def __init__(self, module: Module) -> None:
        super().__init__(module)
        for function in module.functions:
            self._function(function)

    @property
    def text(self) -> str:
        return "\n".join([*self._lines, *self._declarations.values(), ""])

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
        written: set[Block] = set()
        for block in function.blocks:
            written.add(block)
            if block is not function.blocks[0]:
                parameters = f"({self._declared(block.parameters)})" if block.parameters else ""
                self._lines.append(f"^{local_name(block.name)}{parameters}:")
            for instruction in block.instructions:
                spell(self, instruction)
            self.line(self._terminator(block, written))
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
        return f"^{local_name(edge.target.name)}{arguments}"

    def _terminator(self, block: Block, written: set[Block]) -> str:
        last, targets = block.terminator, ", ".join(map(self._edge, block.edges))
        # Once it has cut a loop off, `canonicalize` would merge the head into the end of a `cf.br`
        # to it, and then fold `%i = arith.addi %i, %one` for ever. It leaves an `llvm.br` alone.
        dialect = "llvm" if any(edge.target in written for edge in block.edges) else "cf"
        if isinstance(last, Fork):
            weights = " weights([1, 100000])" * last.rarely
            return f"{dialect}.cond_br {self.value(last.condition)}{weights}, {targets}"
        if isinstance(last, Jump):
            hint = f" {{loop_annotation = {_SMALL_LOOP}}}" * last.closes_small_loop
            return f"{dialect}.br {targets}{hint}"
        return f"return {self._passed(last.results)}" if last.results else "return"
