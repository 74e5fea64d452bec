"""The SSA form of a compilation, with what is worked out about its blocks."""

import re
from collections.abc import Iterator
from functools import cached_property

from cfg import Span
from hooplc.debugging.explaining.code.copies import Copy, Origins, Outline, cycles
from hooplc.debugging.explaining.recording import Recording
from lower.boundary import handling, routines
from lower.module import Module
from lower.runtime.failures import Failure, FailureTable
from lower.ssa.ir import Block, Edge, Function, Instruction
from lower.ssa.loops import hot_blocks
from typeinfer.ir.calls import Outlined, Signature
from typeinfer.machine import NativeFunction
from typeinfer.machine.primitives import Primitive

_COMPILED, _CHUNK = re.compile(r"py(\d*)\."), "chunk."
"""How the symbols start: of a function by its number, and of a piece of one that threads run."""


class Native:
    """A module, and for each of its blocks the function, the copy of a loop, and how often."""

    def __init__(self, recording: Recording, module: Module, origins: Origins) -> None:
        self.module = module
        self.function_of = {block: each for each in module.functions for block in each.blocks}
        self.hot = {block for function in module.functions for block in hot_blocks(function)}
        """The blocks that can be reached without taking a rare edge."""
        self.copies: dict[Block, Copy] = {}
        self._signatures: dict[str, Signature] = {}
        signatures, chunks = list(recording.steps), set[str]()
        for function in module.functions:
            if number := _COMPILED.match(function.symbol):
                signature = signatures[int(number[1] or 0)]
                self._signatures[function.symbol] = recording.owner_of(signature)
                if type(signature.function) is Outlined:
                    chunks.add(function.symbol)
            for callee in function.natives() if function.symbol in self._signatures else ():
                if callee.symbol.startswith(_CHUNK):
                    self._signatures[callee.symbol] = self._signatures[function.symbol]
                    chunks.add(callee.symbol)
            outlines = {each: self._outline(each) for each in function.blocks}
            self.copies |= origins.copies(outlines, is_threaded=function.symbol in chunks)

    def signature_of(self, block: Block) -> Signature | None:
        """That of the function of the source which a block is part of."""
        return self._signatures.get(self.function_of[block].symbol)

    def instructions(self) -> Iterator[tuple[Block, Instruction]]:
        """Each instruction that has a place in the source, with its block."""
        for block in self.function_of:
            yield from ((block, each) for each in block.instructions if each.span.lineno)

    @cached_property
    def repeated(self) -> set[Block]:
        """The blocks of loops, and of the functions that those call."""
        functions = {function.symbol: function for function in self.module.functions}
        pending = [block for each in functions.values() for block in _in_loops(each)]
        for block in pending:
            for each in block.instructions:
                if type(each.detail) is NativeFunction and each.detail.symbol in functions:
                    pending += functions.pop(each.detail.symbol).blocks
        return set(pending)

    @cached_property
    def failures(self) -> dict[int, tuple[Span, Failure]]:
        """Each place that can raise, by the number that it reports."""
        details = (each.detail for block in self.function_of for each in block.instructions)
        table = next((each for each in details if type(each) is FailureTable), FailureTable())
        return {
            site: (block.terminator.span, table.sites[site])
            for block in self.function_of
            for edge in block.edges
            if (site := _site_reported(edge)) is not None
        }

    @cached_property
    def dividing(self) -> set[Span]:
        """The spans that have a division instruction."""
        kinds = Primitive.DIVIDE, Primitive.REMAINDER
        return {each.span for _block, each in self.instructions() if each.primitive in kinds}

    def _outline(self, block: Block) -> Outline:
        has_vectors = any(word.type.lanes > 1 for i in block.instructions for word in i.results)
        return Outline(_successors(block), block.terminator.span, block in self.hot, has_vectors)


def _site_reported(edge: Edge) -> int | None:
    """The number of the failure that an edge reports. A landing with one edge has it built in."""
    landing, arguments = edge
    calls = (
        i for i in landing.instructions if i.detail is routines.fail or i.detail is handling.fail
    )
    site = next((each.operands[1] for each in calls), None)
    if site is not None:
        site = dict(zip(landing.parameters, arguments, strict=True)).get(site, site)
    return None if site is None or site.constant is None else int(site.constant)


def _successors(block: Block) -> list[Block]:
    return [edge.target for edge in block.edges]


def _in_loops(function: Function) -> set[Block]:
    return {block for loop in cycles(function.blocks, _successors) for block in loop}
