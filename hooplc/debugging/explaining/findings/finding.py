"""One answer about a line of source."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from cfg import Span
from hoopl._phrases import counted
from hooplc.debugging.explaining.recording import Recording
from hooplc.debugging.explaining.syntax import excerpt, is_generated
from typeinfer.ir.calls import Signature

Tone = Literal["good", "plain", "warn", "bad"]

_TALLIED: dict[tuple[str, Tone], tuple[str, str]] = {
    ("threaded", "good"): ("loop threaded", "loops threaded"),
    ("not threaded", "warn"): ("loop not threaded", "loops not threaded"),
    ("vectorised", "good"): ("loop vectorised", "loops vectorised"),
    ("partly vectorised", "good"): ("loop partly vectorised", "loops partly vectorised"),
    ("not vectorised", "warn"): ("loop not vectorised", "loops not vectorised"),
    ("interpreter in a loop", "bad"): (
        "call of the interpreter in a loop",
        "calls of the interpreter in loops",
    ),
    ("allocates in a loop", "warn"): ("allocation in a loop", "allocations in loops"),
    ("not unboxed", "warn"): ("container not unboxed", "containers not unboxed"),
    ("check", "warn"): ("check in a loop", "checks in loops"),
}


class Finding(NamedTuple):
    """Something that a line does at run time, or is spared."""

    span: Span
    """Its frames are the calls that it was inlined at."""
    kind: str
    """A word or two, such as "vectorised"."""
    tone: Tone
    """What costs time in a loop is "warn", or "bad" if it costs a great deal."""
    subject: str
    """The source text that it is about, or "" for the whole line."""
    text: str
    details: tuple[str, ...] = ()
    """What only a reader who asks for more is shown."""
    context: str = ""
    """Which use of the line it is about, if there may be several."""


def place_of(span: Span, seen_from: Span) -> str:
    """A line in words, with its function and file unless they are the reader's own."""
    place = f"line {span.lineno}"
    if span[:2] != seen_from[:2]:
        place += f" of {span.function}"
    return place if span.filename == seen_from.filename else f"{place}, in {span.filename}"


def without_recursion(span: Span) -> Span:
    """A copy of a function within itself is no other place to the reader."""
    first = next(each for each in span.frames() if each[:2] == span[:2])
    return span._replace(caller=first.caller and without_recursion(first.caller))


def as_written(finding: Finding) -> Finding:
    """A finding in code that the compiler wrote, moved to the user's call that it is inlined at."""
    span = without_recursion(finding.span)
    if not is_generated(span) or not span.caller:
        return finding._replace(span=span)
    call = span.caller
    return as_written(
        finding._replace(span=call, subject=finding.subject and excerpt(call), context="")
    )


def context_of(recording: Recording, span: Span, signature: Signature | None) -> str:
    """The calls that the code was inlined at, and its types if its function has several sets."""
    frames = without_recursion(span).frames()
    calls = [f"inlined at {place_of(call, span)}" for call in reversed(frames[:-1])]
    if signature and sum(each.function is signature.function for each in recording.steps) > 1:
        calls.append(f"in {signature}")
    return ", ".join(calls)


def tally(findings: Sequence[Finding]) -> list[tuple[str, Tone]]:
    """How many there are of the findings that matter most, in words."""
    counts = Counter((each.kind, each.tone) for each in findings)
    return [
        (counted(count, *nouns), tone)
        for (kind, tone), nouns in _TALLIED.items()
        if (count := counts[kind, tone])
    ]
