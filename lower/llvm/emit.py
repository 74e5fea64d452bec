"""SSA as the text of an LLVM module. Text is twenty times quicker to build than llvmlite's IR."""

from collections.abc import Sequence

from lower.llvm.effort import (
    Effort,
    effort_for,
    effort_for_half,
    is_worth_interleaving,
    not_worth_optimising,
    worth_inlining,
)
from lower.llvm.halving import halved
from lower.llvm.instructions import Writer, llvm_type, path_to, quoted, result_type, spell, tag_of
from lower.llvm.parts import CONTINUATION, SHARED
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

    def __init__(self, module: Module, *, may_halve: bool = False) -> None:
        super().__init__(module)
        self._unoptimised = not_worth_optimising(module.functions)
        self._inlined = worth_inlining(module.functions)
        self._loop_hints: dict[Block, tuple[int, str]] = {}
        self.blocks: list[Block] = []
        """In the order that they are written. Some may be in both halves of a body."""
        loops = {function.symbol: loops_of(function) for function in module.functions}
        self._loops = {loop.head: loop for each in loops.values() for loop in each}
        body, *others = module.functions
        bodies = [loops[each.symbol] for each in module.functions if not each.exported]
        is_lone = len(bodies) == 1 and not body.inlinable and body.symbol not in self._unoptimised
        if not (halves := may_halve and is_lone and halved(body, bodies[0])):
            self._part(module.functions, effort_for(bodies))
            return
        caller, continuation = halves
        self._defined.add(continuation.symbol)
        self._part([caller, *others], effort_for_half(caller, bodies[0]))
        self.lines.append((CONTINUATION, None))
        self._part([continuation], effort_for_half(continuation, bodies[0]))
        self.lines.append((SHARED, None))

    @property
    def text(self) -> str:
        """The module as LLVM IR."""
        return "\n".join([
            *(text for text, _span in self.lines),
            *self._declarations.values(),
            _METADATA,
            *_REGIONS,
            *(f"!{n} = distinct !{{!{n}, {hints}}}" for n, hints in self._loop_hints.values()),
            "",
        ])  # fmt: skip

    def _part(self, functions: Sequence[Function], effort: Effort) -> None:
        for function in functions:
            self._function(function)
        self.lines.append((effort.value, None))

    def _function(self, function: Function) -> None:
        linkage = "" if function.exported else "internal "
        traits = "nounwind" if function.symbol in self._inlined else "nounwind noinline"
        if function.symbol in self._unoptimised:
            traits = "nounwind noinline optnone"
        parameters = ", ".join(map(self.typed, function.parameters))
        name = f"@{quoted(function.symbol)}({parameters})"
        self.lines.append(
            (f"define {linkage}{result_type(function.results)} {name} {traits} {{", None)
        )
        incoming: dict[str, list[tuple[Block, Edge]]] = {each.name: [] for each in function.blocks}
        for block in function.blocks:
            for edge in block.edges:
                incoming[edge.target.name].append((block, edge))
        started: dict[Block, Loop] = {}
        self.blocks += function.blocks
        for block in function.blocks:
            if block in self._loops:
                started[block] = self._loops[block]
            self.lines.append((f"{quoted(block.name)}:", None))
            self._span = None
            if block is function.blocks[0]:
                self._reserve_stack(function)
            self._phi_nodes(block, incoming[block.name])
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
