"""SSA as the text of an LLVM module. Text is twenty times quicker to build than llvmlite's IR."""

from lower.llvm.effort import (
    effort_for,
    is_worth_interleaving,
    not_worth_inlining,
    not_worth_optimising,
)
from lower.llvm.instructions import Writer, llvm_type, path_to, quoted, result_type, spell, tag_of
from lower.module import Module
from lower.ssa.ir import Block, Edge, Fork, Function, Jump
from lower.ssa.loops import Loop, loops_of
from typeinfer.machine.primitives import Primitive, Region

_METADATA = """
!0 = !{!"branch_weights", i32 1, i32 100000}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = !{!"llvm.loop.vectorize.width", i32 1}
!3 = !{!"llvm.loop.interleave.count", i32 1}
!4 = distinct !{}
!5 = !{!"llvm.loop.parallel_accesses", !4}
!6 = !{!"llvm.loop.unroll.runtime.disable"}
!7 = !{!"llvm.licm.disable"}
!8 = !{!"llvm.loop.align", i32 64}"""
_SMALL, _INDEPENDENT = "!1, !2, !3, !7", "!5, !6, !8"
_USUAL = "!6, !8"
"""Unrolling a loop of unknown length doubles LLVM's time, and a modern processor gains little.
It does gain when a tight loop is aligned, and so lies in one cache line."""
_REGIONS = [
    f"!{tag_of(region)} = !{{{kind}, {kind}, i64 0}}"
    for region in Region
    for kind in [f'!{{!"{region.name.lower()}", !{{!"containers"}}, i64 0}}']
]
_FIRST_LOOP = 9 + len(_REGIONS)


class Emitter(Writer):
    """Writes a whole module: its functions, their blocks, and hints for their loops."""

    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self._unoptimised = not_worth_optimising(module.functions)
        self._outlined = not_worth_inlining(module.functions)
        self._loop_hints: dict[Block, tuple[int, str]] = {}
        self._loops = {function.symbol: loops_of(function) for function in module.functions}
        for function in module.functions:
            self._function(function)

    @property
    def text(self) -> str:
        """The module as LLVM IR."""
        bodies = [self._loops[each.symbol] for each in self.module.functions if not each.exported]
        return "\n".join([
            *(text for text, _span in self.lines),
            *self._declarations.values(),
            _METADATA,
            *_REGIONS,
            *(f"!{n} = distinct !{{!{n}, {hints}}}" for n, hints in self._loop_hints.values()),
            effort_for(bodies).value,
            "",
        ])  # fmt: skip

    def _function(self, function: Function) -> None:
        linkage = "" if function.exported else "internal "
        traits = "nounwind noinline" if function.symbol in self._outlined else "nounwind"
        if function.symbol in self._unoptimised:
            traits = "nounwind noinline optnone"
        parameters = ", ".join(map(self.typed, function.parameters))
        name = f"@{quoted(function.symbol)}({parameters})"
        self.lines.append(
            (f"define {linkage}{result_type(function.results)} {name} {traits} {{", None)
        )
        waiting = {loop.head: loop for loop in self._loops[function.symbol]}
        started: dict[Block, Loop] = {}
        for block, incoming in function.incoming().items():
            if block in waiting:
                started[block] = waiting[block]
            self.lines.append((f"{quoted(block.name)}:", None))
            self._span = None
            if block is function.blocks[0]:
                self._reserve_stack(function)
            self._phi_nodes(block, incoming)
            for instruction in block.instructions:
                self._span = instruction.span
                spell(self, instruction)
            self._span = block.terminator.span
            self._terminator(block, function, self._loop_hint(block, started))
        self.lines.append(("}\n", None))

    def _reserve_stack(self, function: Function) -> None:
        for block in function.blocks:
            for each in block.instructions:
                if each.primitive is Primitive.STACK:
                    self.line(
                        f"{self.value(each.results[0])} = alloca [{each.detail} x i8], align 16"
                    )

    def _phi_nodes(self, block: Block, incoming: list[tuple[Block, Edge]]) -> None:
        for position, parameter in enumerate(block.parameters):
            choices = (
                f"[{self.value(edge.arguments[position])}, %{quoted(source.name)}]"
                for source, edge in incoming
            )
            self.line(
                f"{self.value(parameter)} = phi {llvm_type(parameter.type)} {', '.join(choices)}"
            )

    def _loop_hint(self, block: Block, started: dict[Block, Loop]) -> str:
        """For a jump back. A loop that is seldom reached is not worth making fast."""
        last = block.terminator
        for loop in filter(None, (started.get(edge.target) for edge in block.edges)):
            hints = _USUAL
            if not loop.is_hot or (isinstance(last, Jump) and last.closes_small_loop):
                hints = _SMALL
            elif isinstance(last, Jump) and last.closes_independent_loop:
                hints = _INDEPENDENT
            if hints is not _SMALL and not is_worth_interleaving(loop):
                hints += ", !3"
            fresh = _FIRST_LOOP + len(self._loop_hints), hints
            return f", !llvm.loop !{self._loop_hints.setdefault(loop.head, fresh)[0]}"
        return ""

    def _terminator(self, block: Block, function: Function, hint: str) -> None:
        last = block.terminator
        targets = ", ".join(f"label %{quoted(edge.target.name)}" for edge in block.edges)
        if isinstance(last, Fork):
            weights = ", !prof !0" if last.rarely else ""
            weights += ", !unpredictable !{}" if last.unpredictable else ""
            self.line(f"br {self.typed(last.condition)}, {targets}{weights}{hint}")
        elif isinstance(last, Jump):
            self.line(f"br {targets}{hint}")
        elif len(last.results) < 2:
            self.line(f"ret {self.typed(last.results[0]) if last.results else 'void'}")
        else:
            kind, packed = result_type(function.results), "poison"
            for position, word in enumerate(last.results):
                path = path_to(position, last.results)
                packed = self.temporary(f"insertvalue {kind} {packed}, {self.typed(word)}, {path}")
            self.line(f"ret {kind} {packed}")
