"""Which of our own rules fired on a loop and why the others did not, those for threads first."""

import re
from collections.abc import Iterator
from string import digits

from cfg import Assign, Span, Var
from cfg.ir.nodes import is_hidden, is_temporary
from hoopl import Rewrite
from hooplc.debugging.describing import span_of
from hooplc.debugging.explaining.code.copies import Origin, Origins
from hooplc.debugging.explaining.code.vectors import CompiledLoop
from hooplc.debugging.explaining.findings.finding import Finding
from hooplc.debugging.explaining.recording import Recording, Step
from hooplc.debugging.explaining.solutions import typed_step
from hooplc.debugging.explaining.syntax import excerpt
from typeinfer.ir.calls import Signature

_THREAD_LOOP, _THREAD_ARRAY = "thread_loop", "thread_array"
_HIDDEN = re.compile(r"[$%](?:\w+\d\.[$%]?)?(\w+)")
"""A variable that the source does not have. Inlining puts the function's name in front."""


def rewritten_loops(recording: Recording, origins: Origins) -> Iterator[tuple[Origin, Signature]]:
    """The loop of each rewrite by a rule for loops, which may have left nothing of it."""
    for signature, steps in recording.steps.items():
        for rewrite in _of_loops(steps):
            if origin := origins.around([span_of(rewrite.node)]):
                yield origin, recording.owner_of(signature)


def rule_findings(recording: Recording, origins: Origins, loop: CompiledLoop) -> Iterator[Finding]:
    """Whether the loop was threaded, if that was tried; and what the other rules did."""
    origin, span = loop.origin, loop.origin.span
    parts = recording.parts_of(loop.signature)
    steps = [step for part in parts for step in recording.steps[part]]
    if origin.is_operation:
        rewrites = (each for step in steps for each in step.rewrites if each.rule == _THREAD_ARRAY)
        if any(span_of(each.node) == span for each in rewrites):
            yield Finding(span, "threaded", "good", "", "runs on several threads if it is large")
        return

    def is_here(place: Span) -> bool:
        return origins.around([place]) == origin

    fired = {each.rule: each for each in _of_loops(steps) if is_here(span_of(each.node))}
    remarks = (each for part in parts for each in recording.remarks.get(part, ()))
    declined = {r.rule: r.condition for r in remarks if is_here(r.span) and r.rule not in fired}
    why = {rule: _in_source_terms(str(each.fact or ""), steps) for rule, each in fired.items()}
    if _THREAD_LOOP in fired:
        text = "runs on several threads, if a test finds that safe and worth it"
        yield Finding(span, "threaded", "good", "", text, (why[_THREAD_LOOP],))
    elif _THREAD_LOOP in declined:
        yield Finding(span, "not threaded", "warn", "", f"it needs that {declined[_THREAD_LOOP]}")
    details = [
        *(f"{rule} fired: {reason}".removesuffix(": ") for rule, reason in why.items()),
        *(f"{rule} did not fire: it needs that {needed}" for rule, needed in declined.items()),
    ]
    if details:
        yield Finding(span, "rules", "plain", "", ", ".join(fired) or "none fired", tuple(details))


def _of_loops(steps: list[Step]) -> Iterator[Rewrite]:
    return (each for step in steps if step.name.startswith("loops") for each in step.rewrites)


def _in_source_terms(reason: str, steps: list[Step]) -> str:
    """With a loop's hidden counter as its variable, and a hidden bound as its expression."""
    if not _HIDDEN.search(reason):
        return reason
    typed = typed_step(steps)
    nodes = (typed[0] if typed else steps[0]).graph.graph.nodes()
    texts: dict[str, str] = {}
    for node in (each for each in nodes if type(each) is Assign):
        first = str(node.operands[0]) if len(node.operands) == 1 else ""
        if not is_hidden(node.target):
            if type(node.value) is Var and first.startswith("$"):
                texts[first] = node.target
        elif is_temporary(node.target):
            texts[node.target] = f"({text})" if " " in (text := excerpt(node.span)) else text
        elif first and type(node.operands[0]) is Var:
            texts.setdefault(node.target, texts.get(first, first))

    def spelt(name: re.Match[str]) -> str:
        text = texts.get(name[0], name[0])
        return _HIDDEN.sub(lambda left: left[1].rstrip(digits) or "a counter", text)

    return _HIDDEN.sub(spelt, reason)
