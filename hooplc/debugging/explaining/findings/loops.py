"""Whether each loop was vectorised or threaded, or else why not."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from cfg import Span
from hoopl import Rewrite
from hooplc.debugging.describing import span_of
from hooplc.debugging.explaining.code.copies import Origin, Origins
from hooplc.debugging.explaining.code.native import Native
from hooplc.debugging.explaining.code.optimised import Optimised, Row
from hooplc.debugging.explaining.findings.finding import Finding, Tone, context_of, place_of
from hooplc.debugging.explaining.recording import Recording
from hooplc.debugging.explaining.syntax import excerpt
from lower.llvm.effort import not_worth_optimising
from lower.ssa.ir import Block
from typeinfer.ir.table import Signature
from typeinfer.legality import Remark

_VECTOR = re.compile(r"<(?:vscale x )?(\d+) x (?!i1>)")
_SHUFFLING = re.compile(r"= (phi|insertelement|extractelement|shufflevector) ")
_BULK_CALL = re.compile(r"@(?:llvm\.)?(memcpy|memmove|memset)")
_CALLEE = re.compile(r'call .*?@"?(?:py\d*\.)?([\w.]+)')
_MOST_NAMED = 3
_LLVM_SAYS = {
    "reorder floating-point": (
        "its floats must be combined in order to give CPython's bits; fastmath=True lifts that"
    ),
    "unsafe dependent memory": "an iteration may use an item that another one stores",
    "cannot identify array bounds": "its indices do not change by fixed steps, and may collide",
    "uncountable loop": "its number of iterations is not known when it starts",
    "number of loop iterations": "its number of iterations is not known when it starts",
    "early exit": "it may be left early",
    "potentially faulting load": "it may be left early",
    "identified as reduction": "a variable needs its value from the iteration before",
    "call instruction": "it makes a call that has no vector form",
    "not beneficial": "LLVM expects that vectors would be no quicker",
    "explicitly disabled": "it is expected to be short",
}
"""Parts of the vectoriser's remarks, with what they mean. The most telling come first."""


class _Loop:
    """A loop of the source in one function, and what became of its copies that are no fallbacks."""

    def __init__(self, origin: Origin, signature: Signature | None) -> None:
        self.origin, self.signature = origin, signature
        self.blocks: set[Block] = set()
        self.rows: list[Row] = []
        """The optimised instructions that are still in some loop."""
        self.widths: Counter[int] = Counter()
        """Of the vectors that the loop vectoriser made."""
        self.packed: Counter[int] = Counter()
        """Of the other vectors."""
        self.is_left = False
        """Whether it is still a loop."""
        self.bulk_call = ""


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
        self._loop_of: dict[Block | None, _Loop] = {}
        loops: dict[tuple[Origin, Signature | None], _Loop] = {}
        for block, copy in native.copies.items():
            if block in native.hot and not copy.is_fallback:
                key = copy.origin, native.signature_of(block)
                self._loop_of[block] = loops.setdefault(key, _Loop(*key))
                self._loop_of[block].blocks.add(block)
        self._loops = list(loops.values())
        self._read_optimised_code()

    def __iter__(self) -> Iterator[Finding]:
        for loop in self._loops:
            span = loop.origin.span
            subject = excerpt(span) if loop.origin.is_operation else ""
            context = context_of(self._recording, span, loop.signature)
            yield Finding(span, *self._verdict(loop, subject), (), context)
            if not loop.origin.is_operation:
                yield from (each._replace(context=context) for each in self._rules(loop))

    def _read_optimised_code(self) -> None:
        for block in (block for each in self._optimised.functions for block in each.blocks):
            # A loop ends with its own jump, whatever has been unrolled into it.
            owner = self._loop_of.get(block.loop[-1].rows[-1].source) if block.loop else None
            if owner:
                owner.is_left = True
            is_widened = block.is_vector_loop or any("%wide." in row.text for row in block.rows)
            for row in block.rows:
                if not (loop := self._loop_of.get(row.source)):
                    continue
                if block.loop:
                    loop.rows.append(row)
                if bulk := _BULK_CALL.search(row.text):
                    loop.bulk_call = bulk[1]
                if (vector := _VECTOR.search(row.text)) and not _SHUFFLING.search(row.text):
                    loop = (block.is_vector_loop and owner) or loop
                    (loop.widths if is_widened else loop.packed)[int(vector[1])] += 1

    def _verdict(self, loop: _Loop, subject: str) -> tuple[str, Tone, str, str]:
        if loop.widths:
            unit = "items" if loop.origin.is_operation else "iterations"
            return "vectorised", "good", subject, f"runs {_commonest(loop.widths)} {unit} at a time"
        if loop.bulk_call and (loop.origin.is_operation or not loop.is_left):
            return "vectorised", "good", subject, f"is one call of {loop.bulk_call}"
        is_outer = any(not each.is_operation for each in self._inside(loop))
        if loop.packed and not is_outer:
            text = f"some of its work is done in vectors of {_commonest(loop.packed)}"
            return "partly vectorised", "good", subject, text
        if not loop.is_left:
            return "no loop", "good", subject, "LLVM unrolled it, or found its result without it"
        if is_outer:
            return "outer loop", "plain", subject, "holds other loops, and is not vectorised itself"
        if loop.origin.is_operation:
            return "not vectorised", "plain", subject, f"is a loop, and {self._obstacle(loop)}"
        return "not vectorised", "warn", subject, self._obstacle(loop)

    def _obstacle(self, loop: _Loop) -> str:
        """The first thing that the user would have to change."""
        if self._native.function_of[next(iter(loop.blocks))].symbol in self._unoptimised:
            return "the function is too large for LLVM to optimise"
        inside = [each for each in self._others if loop.origin.holds(each.span)]

        def having(*kinds: str) -> list[Finding]:
            return [each for each in inside if each.kind in kinds and each.tone != "plain"]

        if calls := having("interpreter in a loop"):
            return f"it calls the interpreter, for {_listed(calls, loop)}"
        if allocations := having("allocates in a loop"):
            return f"it allocates, for {_listed(allocations, loop)}"
        if inner := self._inside(loop):
            place = place_of(inner[0].span, loop.origin.span)
            return f"it holds a loop over a whole array, on {place}"
        if callee := next(filter(None, map(self._callee, loop.rows)), None):
            return f"it calls {callee}, which has no vector form"
        raising = [each for each in having("check") if each.text.startswith("may raise")]
        if raising and not loop.origin.is_operation:
            return f"a check may end it at any iteration, in {_listed(raising, loop)}"
        return self._remark_of_llvm(loop)

    def _inside(self, loop: _Loop) -> list[Origin]:
        """The loops in a loop that LLVM did not unroll."""
        left = (each for each in self._loops if each.is_left and each.signature == loop.signature)
        others = (each.origin for each in left if each is not loop)
        return [] if loop.origin.is_operation else [o for o in others if loop.origin.holds(o.span)]

    def _callee(self, row: Row) -> str | None:
        """The function that a row calls. One of the run-time system's is named by its cause."""
        callee = _CALLEE.search(row.text)
        if not callee or callee[1].startswith("llvm.") or not row.span:
            return None
        is_ours = callee[1].startswith(("lower.", "typeinfer.", "Py", "_Py"))
        return f"a routine for {excerpt(row.span)}" if is_ours else callee[1]

    def _remark_of_llvm(self, loop: _Loop) -> str:
        remarks = [each for each in self._optimised.remarks if each.source in loop.blocks]
        for part, meaning in _LLVM_SAYS.items():
            for remark in remarks:
                if part in remark.text:
                    span, own = remark.span, loop.origin.span
                    is_elsewhere = span and span[:3] != own[:3]
                    return (
                        f"{meaning} ({place_of(span, own)})" if span and is_elsewhere else meaning
                    )
        said = [each.text for each in remarks if each.text != "loop not vectorized"]
        return f'LLVM says "{said[0]}"' if said else "LLVM gives no reason"

    def _rules(self, loop: _Loop) -> Iterator[Finding]:
        """What the rules for threads did with the loop, and then all the others."""
        origin, recording = loop.origin, self._recording

        def is_here(span: Span) -> bool:
            return self._origins.around([span]) == origin

        steps = recording.steps.get(loop.signature, []) if loop.signature else []
        rewrites = (
            each for step in steps if step.name.startswith("loops") for each in step.rewrites
        )
        fired = {each.rule: each for each in rewrites if is_here(span_of(each.node))}
        remarks = recording.remarks.get(loop.signature, []) if loop.signature else []
        declined = [each for each in remarks if is_here(each.span) and each.rule not in fired]
        yield from _threading(origin.span, list(fired.values()), declined)
        if fired or declined:
            text = ", ".join(fired) or "none fired"
            details = (
                *(
                    f"{rule} fired" + (f": {_why(each)}" if _why(each) else "")
                    for rule, each in fired.items()
                ),
                *(f"{each.rule} did not fire: it needs that {each.condition}" for each in declined),
            )
            yield Finding(origin.span, "rules", "plain", "", text, details)


def _threading(span: Span, fired: list[Rewrite], declined: list[Remark]) -> Iterator[Finding]:
    for rewrite in fired:
        if "thread" in rewrite.rule:
            yield Finding(span, "threaded", "good", "", _why(rewrite))
    for remark in declined:
        if "thread" in remark.rule:
            yield Finding(span, "not threaded", "warn", "", f"that needs that {remark.condition}")


def _why(rewrite: Rewrite) -> str:
    return "" if rewrite.fact is None else str(rewrite.fact)


def _commonest(widths: Counter[int]) -> int:
    """A vector loop is followed by a narrower one, for what is left over."""
    return max(widths, key=lambda width: (widths[width], width))


def _listed(findings: Sequence[Finding], loop: _Loop) -> str:
    named = [f"{each.subject} ({place_of(each.span, loop.origin.span)})" for each in findings]
    named = list(dict.fromkeys(named))
    more = len(named) - _MOST_NAMED
    return ", ".join(named[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
