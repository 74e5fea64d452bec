"""Whether each loop was vectorised or threaded, or else why not."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from hooplc.debugging.explaining.code.copies import Origins
from hooplc.debugging.explaining.code.native import Native
from hooplc.debugging.explaining.code.optimised import Optimised
from hooplc.debugging.explaining.code.vectors import CompiledLoop, compiled_loops
from hooplc.debugging.explaining.findings.finding import Finding, Tone, context_of, place_of
from hooplc.debugging.explaining.findings.rules import rewritten_loops, rule_findings
from hooplc.debugging.explaining.recording import Recording
from hooplc.debugging.explaining.syntax import excerpt
from lower.boundary import handling, routines
from lower.llvm.effort import not_worth_optimising

_CALLEE = re.compile(r'call .*?@"?(?:py\d*\.)?([\w.]+)')
_OF_EVERY_LOOP = "llvm.", routines.poll.symbol, routines.fail.symbol, handling.fail.symbol
_ROUTINES = {
    ("lower.memory.owners", "Py_DecRef", "Py_IncRef"): "a routine that counts references",
    ("lower.", "typeinfer."): "a routine",
    ("Py", "_Py"): "Python's {}",
}
_MOST_NAMED = 3
_IN_ORDER = "its floats must be combined in order to give the same bits"
_LLVM_SAYS = {
    "reorder floating-point": _IN_ORDER,
    "unsafe dependent memory": "an iteration may use an item that another one stores",
    "cannot identify array bounds": "its indices do not change by fixed steps, and may collide",
    "uncountable loop": "LLVM cannot work out its number of iterations beforehand",
    "number of loop iterations": "LLVM cannot work out its number of iterations beforehand",
    "early exit": "it may be left early",
    "potentially faulting load": "it may be left early",
    "identified as reduction": "a variable needs its value from the iteration before",
    "call instruction": "it makes a call that has no vector form",
    "not beneficial": "LLVM expects that vectors would be no quicker",
    "explicitly disabled": "it is expected to be short, or holds a search that is",
}
"""Parts of the vectoriser's remarks, with what they mean. The most telling come first."""


class LoopFindings:
    """The loops of a compilation. `others` are the findings that may explain a scalar one."""

    def __init__(
        self,
        recording: Recording,
        origins: Origins,
        native: Native,
        optimised: Optimised,
        others: Sequence[Finding],
    ) -> None:
        self._recording, self._origins, self._native = recording, origins, native
        self._optimised, self._others = optimised, others
        self._unoptimised = not_worth_optimising(native.module.functions)
        self._loops = compiled_loops(native, optimised)
        kept = {copy.origin for copy in native.copies.values()}
        rewritten = (each for each in rewritten_loops(recording, origins) if each[0] not in kept)
        self._loops += (CompiledLoop(*each) for each in dict.fromkeys(rewritten))

    def __iter__(self) -> Iterator[Finding]:
        for loop in self._loops:
            span, (kind, tone, text) = loop.origin.span, self._verdict(loop)
            found = [
                Finding(span, kind, tone, "", text),
                *rule_findings(self._recording, self._origins, loop),
            ]
            if self._could_ask_for_threads(loop, found):
                text = "it is no prange loop"
                text += "" if self._recording.options.parallel else ", and parallel is off"
                found.insert(1, Finding(span, "not threaded", "plain", "", text))
            subject = excerpt(span) if loop.origin.is_operation else ""
            context = context_of(self._recording, span, loop.signature)
            yield from (each._replace(subject=subject, context=context) for each in found)

    def _could_ask_for_threads(self, loop: CompiledLoop, found: list[Finding]) -> bool:
        """Whether it is an outermost loop that is neither vectorised nor tried on threads."""
        if loop.origin.is_operation or loop.signature != self._recording.signature:
            return False
        is_answered = any(each.tone == "good" or each.kind == "not threaded" for each in found)
        return not is_answered and not any(each.holds(loop) for each in self._loops)

    def _verdict(self, loop: CompiledLoop) -> tuple[str, Tone, str]:
        is_operation, inside = loop.origin.is_operation, self._inside(loop)
        if loop.lanes and any(each.lanes and each.holds(loop) for each in self._loops):
            return "in lanes", "good", "runs for several iterations of the loop around it at once"
        if loop.lanes:
            return "vectorised", "good", f"runs {loop.lanes} iterations at a time, in lanes"
        if loop.widths and is_operation and loop.has_scalar_part:
            text = f"has loops that run {_commonest(loop.widths)} items at a time, and scalar ones"
            return "partly vectorised", "good", text
        if loop.widths:
            unit = "items" if is_operation else "iterations"
            return "vectorised", "good", f"runs {_commonest(loop.widths)} {unit} at a time"
        if loop.bulk_call and not (loop.has_scalar_part if is_operation else loop.ends):
            return "vectorised", "good", f"is one call of {loop.bulk_call}"
        if any(excerpt(span).startswith("yield") for span in loop.origin.spans):
            return "not vectorised", "plain", "it stops at each yield"
        if not loop.ends:
            return "no loop", "good", "is unrolled, or its result is worked out without a loop"
        if not all(each.origin.is_operation for each in inside):
            return "outer loop", "plain", "holds other loops, and is not vectorised itself"
        if loop.packed and not inside:
            text = f"packs some of its work into vectors of {_commonest(loop.packed)}"
            return "partly vectorised", "good", f"{text}, but {self._obstacle(loop)}"
        if is_operation:
            return "not vectorised", "plain", f"is a loop, and {self._obstacle(loop)}"
        return "not vectorised", "warn", self._obstacle(loop)

    def _inside(self, loop: CompiledLoop) -> list[CompiledLoop]:
        """The loops in a loop that LLVM did not unroll."""
        return [each for each in self._loops if each.ends and loop.holds(each)]

    def _obstacle(self, loop: CompiledLoop) -> str:
        """The first thing that the user would have to change."""
        if self._native.function_of[next(iter(loop.blocks))].symbol in self._unoptimised:
            return "the function is too large for LLVM to optimise"

        def listed(kind: str, opening: str = "") -> str:
            found = (each for each in self._others if each.kind == kind and each.tone != "plain")
            inside = [f for f in found if loop.origin.holds(f.span) and f.text.startswith(opening)]
            return "" if loop.origin.is_operation else _listed(inside, loop)

        if calls := listed("interpreter in a loop"):
            return f"it calls the interpreter, for {calls}"
        if allocations := listed("allocates in a loop"):
            return f"it allocates, for {allocations}"
        if inner := self._inside(loop):
            place = place_of(inner[0].origin.span, loop.origin.span)
            return f"it holds a loop over a whole array, on {place}"
        if call := self._call(loop, is_hot=True):
            return call
        if checks := listed("check", "may raise"):
            return f"a check may end it at any iteration, in {checks}"
        return self._call(loop, is_hot=False) or self._remark_of_llvm(loop)

    def _call(self, loop: CompiledLoop, *, is_hot: bool) -> str:
        """The first call on a usual path, or on a rare one."""
        for text, span, source in loop.rows:
            callee = _CALLEE.search(text) if (source in self._native.hot) == is_hot else None
            if callee and span and not callee[1].startswith(_OF_EVERY_LOOP):
                names = (text for prefix, text in _ROUTINES.items() if callee[1].startswith(prefix))
                name = next(names, "{}").format(callee[1])
                said = f"it {'calls' if is_hot else 'may call'} {name}"
                where = f", for {excerpt(span)} ({place_of(span, loop.origin.span)})"
                return said if loop.origin.is_operation else said + where
        return ""

    def _remark_of_llvm(self, loop: CompiledLoop) -> str:
        blocks, own = loop.blocks & self._native.hot, loop.origin.span
        remarks = [each for each in self._optimised.remarks if each.source in blocks]
        for part, meaning in _LLVM_SAYS.items():
            for text, span, _source in remarks:
                if part in text.lower():
                    place = f" ({place_of(span, own)})" if span and span[:3] != own[:3] else ""
                    can_lift = not (loop.origin.is_operation or self._recording.options.fastmath)
                    advice = (
                        "; fastmath=True lifts that" if meaning == _IN_ORDER and can_lift else ""
                    )
                    return meaning + place + advice
        said = [each.text for each in remarks if each.text != "loop not vectorized"]
        return f'LLVM says "{said[0]}"' if said else "LLVM gives no reason"


def _commonest(widths: Counter[int]) -> int:
    """A vector loop is followed by a narrower one, for what is left over."""
    return max(widths, key=lambda width: (widths[width], width))


def _listed(findings: Sequence[Finding], loop: CompiledLoop) -> str:
    named = [f"{each.subject} ({place_of(each.span, loop.origin.span)})" for each in findings]
    named = list(dict.fromkeys(named))
    more = len(named) - _MOST_NAMED
    return ", ".join(named[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
