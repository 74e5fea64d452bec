"""What became of each loop of the source in the optimised code: vectors, a call, or nothing."""

import re
from collections import Counter
from functools import cached_property

from hooplc.debugging.explaining.code.copies import Origin
from hooplc.debugging.explaining.code.native import Native
from hooplc.debugging.explaining.code.optimised import Optimised, OptimisedBlock, Row
from lower.ssa.ir import Block, Jump
from typeinfer.ir.calls import Signature

_VECTOR = re.compile(r"<(?:vscale x )?(\d+) x (?!i1>)")
_SHUFFLING = re.compile(r"= (phi|insertelement|extractelement|shufflevector) ")
_BULK_CALL = re.compile(r"@(?:llvm\.)?(memcpy|memmove|memset)")


class CompiledLoop:
    """A loop of the source in one function, with its copies that are no fallbacks."""

    def __init__(self, origin: Origin, signature: Signature | None) -> None:
        self.origin, self.signature = origin, signature
        self.blocks: set[Block] = set()
        self.rows: list[Row] = []
        """The optimised instructions that are still in some loop."""
        self.widths: Counter[int] = Counter()
        """Of the vectors that LLVM's loop vectoriser made."""
        self.packed: Counter[int] = Counter()
        """Of the vectors that LLVM made of straight-line code."""
        self.ends: dict[Block, bool] = {}
        """Whether each copy that is still a loop was vectorised, by the block that closes it."""
        self.bulk_call = ""

    @cached_property
    def lanes(self) -> int:
        """The most in the vectors that our own rules made, or 0 if they made none."""
        made = (
            word for block in self.blocks for each in block.instructions for word in each.results
        )
        return max((word.type.lanes for word in made if word.type.lanes > 1), default=0)

    def holds(self, other: "CompiledLoop") -> bool:
        """Whether the other loop is inside this one."""
        is_near = other is not self and other.signature == self.signature
        return is_near and not self.origin.is_operation and self.origin.holds(other.origin.head)

    @property
    def has_scalar_part(self) -> bool:
        """Whether some copy has no vectors, and is not one that was expected to be short."""
        return not all(self.ends.values())


def compiled_loops(native: Native, optimised: Optimised) -> list[CompiledLoop]:
    """Every loop that has code. Of one that is threaded, only what the threads run counts."""
    threaded = {copy.origin for copy in native.copies.values() if copy.is_threaded}
    loops: dict[tuple[Origin, Signature | None], CompiledLoop] = {}
    loop_of: dict[Block | None, CompiledLoop] = {}
    for block, copy in native.copies.items():
        if not copy.is_fallback and copy.is_threaded == (copy.origin in threaded):
            key = copy.origin, native.signature_of(block)
            loop_of[block] = loops.setdefault(key, CompiledLoop(*key))
            loop_of[block].blocks.add(block)
    for function in optimised.functions:
        for each in function.blocks:
            _read(each, loop_of, native)
    return list(loops.values())


def _read(block: OptimisedBlock, loop_of: dict[Block | None, CompiledLoop], native: Native) -> None:
    # A loop ends with its own jump, whatever has been unrolled into it. That of strips is rare.
    ends = (latch.rows[-1].source or latch.source for latch in block.latches)
    is_rare = block.loop and (head := block.loop[0].source) and head not in native.hot
    end = None if is_rare else next((each for each in ends if each in native.hot), None)
    if end and (owner := loop_of.get(end)):
        is_done = block.is_vector_loop or not block.is_innermost or _is_small(end, native)
        owner.ends[end] = owner.ends.get(end) or is_done
    is_widened = block.is_vector_loop or any("%wide." in row.text for row in block.rows)
    for row in block.rows:
        if not (loop := loop_of.get(row.source)):
            continue
        if block.loop:
            loop.rows.append(row)
        if row.source not in native.hot:
            continue
        if bulk := _BULK_CALL.search(row.text):
            loop.bulk_call = bulk[1]
        if (vector := _VECTOR.search(row.text)) and not _SHUFFLING.search(row.text):
            loop = loop_of.get(end, loop) if block.is_vector_loop else loop
            (loop.widths if is_widened else loop.packed)[int(vector[1])] += 1


def _is_small(end: Block, native: Native) -> bool:
    """Whether this block heads or closes a loop that the back end is told not to vectorise."""
    lasts = (block.terminator for block in native.function_of[end].blocks)
    small = (last for last in lasts if isinstance(last, Jump) and last.closes_small_loop)
    return any(last is end.terminator or last.edge.target is end for last in small)
