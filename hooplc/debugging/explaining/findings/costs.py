"""Calls into the interpreter and allocations, read from the SSA form, where they are explicit."""

from collections.abc import Iterator, Mapping
from typing import cast

from cfg import Instruction, Span
from hooplc.debugging.describing import span_of
from hooplc.debugging.explaining.code.native import Native
from hooplc.debugging.explaining.findings.finding import Finding, Tone, context_of, place_of
from hooplc.debugging.explaining.recording import Recording
from hooplc.debugging.explaining.syntax import excerpt, is_generated
from lower.boundary import routines
from lower.containers import storage
from lower.containers.cells import Escape
from lower.memory import owners
from lower.ssa import ir
from lower.ssa.loops import hot_blocks
from typeinfer.ir.calls import Signature, callees_of
from typeinfer.ir.operation import Operation, applied
from typeinfer.ir.python_calls import PythonCall
from typeinfer.machine import NativeFunction
from typeinfer.machine.primitives import Primitive
from typeinfer.optimise.fusion import Uses
from typeinfer.types import OWNER

_Verdict = tuple[str, Tone, str]
_ALLOCATIONS = (
    (owners.adopt, "makes a Python object"),
    (storage.allocate, "makes a container"),
    (owners.allocate, "makes an array"),
    (owners.reallocate, "makes an array, in the memory of its last if that is free"),
)


def cost_findings(recording: Recording, native: Native) -> Iterator[Finding]:
    """What each expression leaves to the interpreter, and what it allocates."""
    operations: dict[Span, list[Operation]] = {}
    for steps in recording.steps.values():
        for node in steps[-1].graph.graph.nodes():
            if value := applied(node):
                operations.setdefault(span_of(node), []).append(value.operation)
    generated = {each.symbol: each for each in native.module.functions if _is_generated(each)}
    found: dict[tuple[Span, Signature | None, object], list[ir.Block]] = {}
    for block, each in native.instructions():
        for cost in _costs_of(each, generated):
            found.setdefault((each.span, native.signature_of(block), cost), []).append(block)
    for (span, signature, cost), blocks in found.items():
        usual = native.hot.intersection(blocks)
        here = [each for frame in span.frames() for each in operations.get(frame, ())]
        here = operations.get(span, here)
        is_repeated = not native.repeated.isdisjoint(usual)
        if cost is routines.call_object:
            said = _call(here, is_usual=bool(usual), is_repeated=is_repeated)
        else:
            said = _allocation(cost, here, is_repeated=is_repeated) if usual else None
        if said:
            kind, tone, text = said
            context = context_of(recording, span, signature)
            yield Finding(span, kind, tone, excerpt(span), text, (), context)


def container_findings(recording: Recording, native: Native) -> Iterator[Finding]:
    """Whether each container that the program makes is unboxed, and if not, why."""
    unboxing = native.module.unboxing
    for span, verdict in unboxing.verdicts if unboxing else ():
        said: _Verdict = "unboxed", "good", f"is a native {verdict}"
        if isinstance(verdict, Escape):
            where = f" ({place_of(verdict.span, span)})" if verdict.span.lineno else ""
            said = "not unboxed", "warn", f"stays a Python object: {verdict.reason}{where}"
        kind, tone, text = said
        yield Finding(span, kind, tone, excerpt(span), text, (), context_of(recording, span, None))


def _costs_of(
    instruction: ir.Instruction, generated: Mapping[str, ir.Function]
) -> Iterator[object]:
    """The costly routine that an instruction calls, or `STACK` for an array there. A call of a
    function that the compiler wrote, such as a constructor, has that function's costs."""
    if instruction.primitive is Primitive.STACK and instruction.results[0].type is OWNER:
        yield Primitive.STACK
    costly = (routines.call_object, *(routine for routine, _ in _ALLOCATIONS))
    yield from (routine for routine in costly if instruction.detail is routine)
    if type(instruction.detail) is NativeFunction and instruction.detail.symbol in generated:
        others = dict(generated)
        callee = others.pop(instruction.detail.symbol)
        for block in filter(hot_blocks(callee).__contains__, callee.blocks):
            yield from (cost for each in block.instructions for cost in _costs_of(each, others))


def _is_generated(function: ir.Function) -> bool:
    return is_generated(function.blocks[0].terminator.span.frames()[0])


def _call(operations: list[Operation], *, is_usual: bool, is_repeated: bool) -> _Verdict | None:
    calls = [each.meaning for each in operations if type(each.meaning) is PythonCall]
    if not operations or (not is_usual and calls):
        return None  # a `raise`, a handler, or a container's own slow path
    if not is_usual:
        return "interpreter", "plain", "is left to Python only on a rare path"
    text = "is left to Python"
    if call := next((call for call in calls if not call.shortcut), None):
        operands = f" for {', '.join(map(str, call.types))}" if call.types else ""
        text += f", and has no native form{operands}"
    return ("interpreter in a loop", "bad", text) if is_repeated else ("interpreter", "plain", text)


def _allocation(cost: object, operations: list[Operation], *, is_repeated: bool) -> _Verdict | None:
    if cost is Primitive.STACK:
        return "no allocation", "good", "keeps its array on the stack"
    if cost in (owners.allocate, owners.reallocate) and not any(
        each.effects.allocates for each in operations
    ):
        if any(map(callees_of, operations)):
            return None  # room for the results of threads
        return "may allocate", "plain", "makes a temporary array if it must, as when arrays overlap"
    text = next(text for routine, text in _ALLOCATIONS if routine is cost)
    return ("allocates in a loop", "warn", text) if is_repeated else ("allocates", "plain", text)


def fusion_findings(recording: Recording) -> Iterator[Finding]:
    """The temporary arrays that are never made."""
    for span, loop in fused_into(recording).items():
        where = "that reads it"
        if loop[:3] != span[:3]:
            where = f"of {place_of(loop, span)}"
        text = f"makes no array: its items are computed in the loop {where}"
        yield Finding(
            span, "fused", "good", excerpt(span), text, (), context_of(recording, span, None)
        )


def fused_into(recording: Recording) -> dict[Span, Span]:
    """For each fused operation, the one whose loop computes its items."""
    loops: dict[Span, Span] = {}
    for step in (step for steps in recording.steps.values() for step in steps):
        fused = {span_of(each.node) for each in step.rewrites if each.rule == "fuse"}
        for block in step.graph.graph.blocks.values() if fused else ():
            nodes = cast(list[Instruction], list(block))
            uses = Uses(nodes, frozenset())
            for index, node in reversed(list(enumerate(nodes))):
                if node.span in fused and index in uses.of:
                    reader = nodes[uses.of[index][-1].reader].span
                    loops[node.span] = loops.get(reader, reader)
    return loops
