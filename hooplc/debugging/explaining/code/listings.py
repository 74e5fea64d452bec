"""The function as text after each stage, down to LLVM IR, each row tied to its source line."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from cfg import FunctionGraph, Span
from cfg.printer import graph_lines, label_names
from hoopl._phrases import counted
from hooplc.debugging.explaining.code.copies import Copy, Origins
from hooplc.debugging.explaining.code.native import Native
from hooplc.debugging.explaining.code.optimised import Optimised, OptimisedBlock
from hooplc.debugging.explaining.findings.costs import fused_into
from hooplc.debugging.explaining.places import Places
from hooplc.debugging.explaining.study import Study
from lower.ssa.ir import Block

_LABEL = re.compile(r" {0,2}(?!def |function )\S.*:$")


class Rank(IntEnum):
    """The order in which the copies of a line are visited: where most time goes is first."""

    THREADED_VECTOR = 0
    THREADED = 1
    VECTOR = 2
    LOOP = 3
    OTHER = 4
    RARE = 5


class Part(NamedTuple):
    """The kind of code that a block is."""

    rank: Rank = Rank.OTHER
    name: str = ""
    """Such as "fast copy", if its loop has several."""
    lineno: int = 0
    """Of that loop."""


class Listing(NamedTuple):
    """The function as text, after one stage."""

    name: str
    rows: list[tuple[str, str, int]]
    """Each row's text, the keys of its source lines, and the number of its part."""
    parts: list[Part]
    note: str = ""
    is_graph: bool = False
    is_unchanged: bool = False


_Row = tuple[str, Span | None, Part]


def listings_of(study: Study, places: Places) -> list[Listing]:
    """A listing for each stage that ran, and for each form on the way to machine code."""
    listings: list[Listing] = []
    steps = [step for each in study.recording.steps.values() for step in each]
    with_fused = places.keys_with_fused(fused_into(study.recording))
    shared: Mapping[Span, str] = {}
    for name, functions in study.recording.stages():
        group = (step for step in steps if name in (step.name, step.name.partition(".")[0]))
        rules = [rewrite.rule for step in group for rewrite in step.rewrites]
        shared = with_fused if "fuse" in rules else shared
        rows = _apart(_graph_rows(function, study.origins) for function in functions)
        note = counted(len(rules), "rewrite") if listings else "generic"
        listing = _listing(name, rows, places, shared)._replace(note=note, is_graph=True)
        # A group's own stage is compared with what came before its passes.
        earlier = [each for each in listings if not each.name.startswith(f"{name}.")]
        is_unchanged = bool(earlier) and earlier[-1].rows == listing.rows
        listings.append(listing._replace(is_unchanged=is_unchanged))
    for name, rows, note in _native_forms(study):
        listings.append(_listing(name, rows, places, shared)._replace(note=note))
    return listings


def part_of(copy: Copy | None, *, is_hot: bool = True) -> Part:
    """That of a block in this copy of a loop, or in none."""
    if copy and (is_hot or copy.is_fallback):
        rank = Rank.THREADED if copy.is_threaded else Rank.LOOP
        if copy.has_vectors:
            rank = Rank.THREADED_VECTOR if copy.is_threaded else Rank.VECTOR
        return Part(Rank.RARE if copy.is_fallback else rank, copy.name, copy.origin.span.lineno)
    return Part() if is_hot else Part(Rank.RARE, "rare path")


def _listing(name: str, rows: list[_Row], places: Places, shared: Mapping[Span, str]) -> Listing:
    own = [(text, (span and shared.get(span)) or places.keys(span)) for text, span, _ in rows]
    numbers = {part: number for number, part in enumerate(dict.fromkeys(row[2] for row in rows))}
    keyed = zip(rows, places.completed(own), strict=True)
    return Listing(name, [(text, keys, numbers[p]) for (text, _, p), keys in keyed], list(numbers))


def _apart(functions: Iterable[Iterable[_Row]]) -> list[_Row]:
    return [row for rows in functions for row in (("", None, Part()), *rows)][1:]


def _in_parts(lines: Iterable[tuple[str, Span | None]], parts: Iterable[Part]) -> Iterator[_Row]:
    """The lines, given the part of each block in order. A label has no line of source."""
    part, following = Part(), iter(parts)
    for text, span in lines:
        if _LABEL.match(text):
            part, span = next(following, Part()), None
        yield text.rstrip("\n"), span, part


def _graph_rows(function: FunctionGraph, origins: Origins) -> Iterator[_Row]:
    copies = origins.copies_in(function)
    parts = (part_of(copies.get(label)) for label in label_names(function))
    return _in_parts(graph_lines(function), parts)


def _native_forms(study: Study) -> Iterator[tuple[str, list[_Row], str]]:
    if not (native := study.native):
        return

    def parts(blocks: Iterable[Block]) -> Iterator[Part]:
        return (_native_part(native, block) for block in blocks)

    functions, llvm_ir = native.module.functions, study.recording.llvm_ir
    yield "SSA", _apart(_in_parts(each.lines(), parts(each.blocks)) for each in functions), ""
    if not (emitter := study.emitter):
        return
    if emitter.text != llvm_ir:
        foreign: list[_Row] = [(line, None, Part()) for line in llvm_ir.splitlines()]
        yield "LLVM IR from the back end", foreign, "no source lines"
    note = "" if emitter.text == llvm_ir else "by the default back end"
    yield "LLVM IR", list(_in_parts(emitter.lines, parts(native.function_of))), note
    if study.optimised:
        yield "optimised LLVM IR", list(_optimised_rows(native, study.optimised)), ""


def _native_part(native: Native, block: Block | None) -> Part:
    return part_of(native.copies.get(block), is_hot=block in native.hot) if block else Part()


def _optimised_rows(native: Native, optimised: Optimised) -> Iterator[_Row]:
    for heading, blocks in optimised.functions:
        yield heading, None, Part()
        for block, part in zip(blocks, _optimised_parts(native, blocks), strict=True):
            yield from ((row.text, row.span, part) for row in block.rows)
        yield "}", None, Part()


def _optimised_parts(native: Native, blocks: Sequence[OptimisedBlock]) -> Iterator[Part]:
    """The vectoriser leaves a scalar copy beside its own, for the iterations that are left over."""
    parts = [_native_part(native, block.source) for block in blocks]
    vectorised = {part for block, part in zip(blocks, parts, strict=True) if block.is_vector_loop}
    for block, part in zip(blocks, parts, strict=True):
        is_threaded = part.rank <= Rank.THREADED
        prefix, best = ("threaded ", Rank.THREADED_VECTOR) if is_threaded else ("", Rank.VECTOR)
        if block.is_vector_loop:
            rank = part.rank if "epilog" in block.loop[0].name else best
            yield Part(rank, f"{prefix}vector copy", part.lineno)
        elif part.rank < Rank.OTHER and not block.loop:  # hoisted, or unrolled
            yield Part()
        else:
            yield part._replace(name=f"{prefix}scalar copy") if part in vectorised else part
