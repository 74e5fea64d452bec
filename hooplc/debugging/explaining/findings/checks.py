"""The run-time checks of the final graphs: which were proved needless, and why others remain."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from cfg import Const, FunctionGraph, RequireBound, Span, Var
from cfg.ir.intrinsics import get_item
from cfg.ir.nodes import is_hidden
from hoopl import loop_nest
from hooplc.debugging.describing import known_of, span_of, writes_of
from hooplc.debugging.explaining.code.native import Native
from hooplc.debugging.explaining.code.optimised import Optimised
from hooplc.debugging.explaining.findings.finding import (
    Finding,
    Tone,
    context_of,
    without_recursion,
)
from hooplc.debugging.explaining.recording import Recording, Step
from hooplc.debugging.explaining.solutions import typed_step
from hooplc.debugging.explaining.syntax import excerpt
from typeinfer.analysis.loops.info import LoopInfo
from typeinfer.ir import opcodes as op
from typeinfer.ir.calls import Invocation
from typeinfer.ir.lists import LENGTH
from typeinfer.ir.operation import Operation, applied
from typeinfer.ir.python_calls import PythonCall
from typeinfer.library.numpy.traversal.memory import TOO_BIG
from typeinfer.library.plain.streaming import NATIVE_ERROR
from typeinfer.machine import Check, checks
from typeinfer.types import INT, Cursor, Object

Status = Literal["remains", "in some copies", "removed"]

_UNBOUND = Check("unbound variable", UnboundLocalError)
_KEY = Check("key", KeyError)
_INLINED_PREFIX = re.compile(r"[%$]\w+\d\.(?=[^\W\d])")
_DOUBTS = {
    _UNBOUND: ("some path reaches it with no value assigned", ()),
    _KEY: ("the key may be missing", ()),
    checks.ZERO_DIVISION: ("{0} may be zero", (-1,)),
    checks.DOMAIN: ("{0} may be outside the function's domain", (0,)),
    checks.NEGATIVE_SHIFT: ("{0} may be negative", (-1,)),
    checks.NEGATIVE_OPERAND: ("{0} or {1} may be negative", (0, -1)),
    checks.INEXACT_OPERAND: ("{0} or {1} may be beyond 2**53", (0, -1)),
    checks.SATURATION: ("the counter may step past the largest int", ()),
    checks.READ_ONLY: ("the array may be read-only", ()),
    NATIVE_ERROR: ("it checks its operands as NumPy does", ()),
    checks.MEMORY: ("memory may run out", ()),
}
"""For each check, why it may fail, and the positions of the operands that this names."""
_DOUBTS_BY_NAME = {
    "bounds": "nothing shows that the index is in range",
    "contents": "what the container holds is known only at run time",
    "member": "an operand may be None, or another type that this does not take",
    "overflow": "a value may be too large",
    "Python call": "Python's own code may raise anything",
    "shape": "the shapes are known only at run time",
    "zero step": "the step may be zero",
}
"""The same for families of checks, by a part of their names."""


class RunTimeCheck(NamedTuple):
    """A test that an operation makes as it runs."""

    name: str
    raises: str
    """The name of the exception, or "" for a test that only picks a slower path."""
    status: Status
    """A loop that was versioned keeps its checks only in the copy for when its guard fails."""
    filename: str
    lineno: int
    expression: str
    operation: str
    function: str
    context: str
    """The calls that it was inlined at. A helper's check is listed once for each."""
    reason: str
    """Why it could not be removed."""


class Site(NamedTuple):
    """A check, with all its copies in one function."""

    check: RunTimeCheck
    span: Span
    is_in_loop: bool
    is_usual: bool
    """Whether a copy that is no fallback makes it."""


class _Copy(NamedTuple):
    operation: str
    is_kept: bool
    is_in_loop: bool
    is_hot: bool


class _Operand(NamedTuple):
    text: str
    known: str


class Emitted:
    """The checks that are in the code. An expansion leaves out some that its operation lists, as
    for the shapes in `a * a`, and LLVM proves others needless."""

    def __init__(self, native: Native, optimised: Optimised | None) -> None:
        self._dividing, left = native.dividing, optimised.failures if optimised else None
        unboxing = native.module.unboxing
        self._unboxed = unboxing.native if unboxing else frozenset()
        self._is_left: dict[tuple[Span, object], bool] = {}
        for number, (span, failure) in native.failures.items():
            key = span, MemoryError if TOO_BIG in failure.arguments[:1] else failure.error
            self._is_left[key] = self._is_left.get(key) or left is None or number in left

    def unlisted(self, operation: Operation, span: Span) -> Iterator[Check]:
        """Those of a container's native code. Its operation only says that it calls Python."""
        if type(call := operation.meaning) is not PythonCall or operation.indices:
            return
        if Cursor in map(type, (*call.types, operation.result)):  # a loop's steps cannot fail
            return
        if call.function is get_item and call.types[0].family == Object(dict):
            yield _KEY
        for error in (IndexError, ValueError):
            if self._is_left.get((span, error)):
                yield Check("contents", error)

    def lacks(self, check: Check, operation: Operation, span: Span) -> bool:
        """Whether the code certainly does not make this check."""
        if check is checks.ANY_ERROR and type(operation.meaning) is PythonCall:
            return operation.meaning in self._unboxed
        if check is checks.NEGATIVE_OPERAND:
            return span not in self._dividing
        is_left = self._is_left.get((span, check.raises)) if check.raises else True
        if check in (checks.SHAPE, checks.MEMORY, *(each.bounds for each in operation.indices)):
            return not is_left and checks.ANY_ERROR not in operation.checks
        return is_left is False  # a routine may make it, and raise by itself


def sites_of(recording: Recording, code: Emitted | None) -> list[Site]:
    """Every check of the final graphs, removed ones too, by line. Untyped graphs list none."""
    sites = []
    for signature, steps in recording.steps.items() if recording.result else ():
        reasons = _reasons(steps)
        graphs = [recording.steps[part][-1].graph for part in recording.parts_of(signature)]
        for (span, _opcode, check), copies in _copies_of_checks(graphs, code).items():
            kept = [copy for copy in copies if copy.is_kept]
            usual = [copy for copy in kept if copy.is_hot]
            status: Status = "remains" if usual and kept == copies else "in some copies"
            described = RunTimeCheck(
                check.name,
                check.raises.__name__ if check.raises else "",
                status if kept else "removed",
                span.filename,
                span.lineno,
                excerpt(span),
                copies[0].operation,
                span.function,
                context_of(recording, span, signature),
                reasons.get((span, check), _reason(check)) if kept else "",
            )
            sites.append(Site(described, span, any(c.is_in_loop for c in usual), bool(usual)))
    return sorted(sites, key=lambda site: (site.span[:6], site.check.context, site.check.name))


def check_findings(sites: Sequence[Site]) -> Iterator[Finding]:
    """The checks of each line. It is said to have none only if they have all gone."""
    lines: dict[tuple[str, int, str], list[Site]] = {}
    for site in sites:
        key = site.span.filename, site.span.lineno, site.check.context
        lines.setdefault(key, []).append(site)
    for (_, _, context), here in lines.items():
        left = [site for site in here if site.check.status != "removed"]
        # Calls of Python and allocations have findings of their own.
        own = [s for s in left if not s.check.name.startswith((checks.ANY_ERROR.name, "memory"))]
        raising = {site.span for site in own if site.is_usual and site.check.raises}
        for site in own:
            if site.is_usual and (site.check.raises or site.span not in raising):
                yield _finding(site)
        if guarded := [site.check for site in own if not site.is_usual and site.check.raises]:
            subject = ", ".join(dict.fromkeys(check.expression for check in guarded))
            text = "can raise only in a fallback copy, for when a cheaper test fails"
            details = tuple(f"{each.expression}: {each.reason}" for each in guarded)
            yield Finding(here[0].span, "guarded", "plain", subject, text, details, context)
        names = [site.check.name.rstrip(" 0123456789") for site in here if site.check.raises]
        names = [name for name in names if not name.startswith(checks.ANY_ERROR.name)]
        if names and not left:
            text = f"proved needless: {', '.join(dict.fromkeys(names))}"
            yield Finding(here[0].span, "no checks", "good", "", text, (), context)


def _finding(site: Site) -> Finding:
    check = site.check
    outcome = f"may raise {check.raises}" if check.raises else "may take a slower path"
    outcome += "" if check.status == "remains" else " in some copies"
    text = f"{'may raise' if check.raises == 'Exception' else outcome}: {check.reason}"
    tone: Tone = "warn" if site.is_in_loop else "plain"
    return Finding(site.span, "check", tone, check.expression, text, (), check.context)


def _copies_of_checks(
    functions: Sequence[FunctionGraph], code: Emitted | None
) -> dict[tuple[Span, object, Check], list[_Copy]]:
    """By span, opcode and check: `a[i] += 1` has a load and a store in one place."""
    copies: dict[tuple[Span, object, Check], list[_Copy]] = defaultdict(list)
    for node, is_in_loop, is_hot in (each for function in functions for each in _nodes(function)):
        span, value = span_of(node), applied(node)
        if isinstance(node, RequireBound):
            copy = _Copy("require", True, is_in_loop, is_hot)
            copies[without_recursion(span), None, _UNBOUND].append(copy)
        if not value or isinstance((operation := value.operation).detail, Invocation):
            continue
        made = (*operation.checks, *(code.unlisted(operation, span) if code else ()))
        for check in (*made, *operation.removed):
            if check is not checks.POLL:  # it cannot fail, and says nothing of the user's values
                is_lacking = code is not None and code.lacks(check, operation, span)
                is_kept = check in made and not is_lacking
                named = _named(check, operation, is_in_loop)
                copy = _Copy(operation.name, is_kept, is_in_loop, is_hot)
                copies[without_recursion(span), operation.opcode, named].append(copy)
    return copies


def _nodes(function: FunctionGraph) -> Iterator[tuple[object, bool, bool]]:
    """Each node, whether it is in a loop, and whether a usual path leads to it."""
    hot, loops = LoopInfo(function).hot, loop_nest(function.graph, [function.entry])
    repeated = {label for loop in loops for label in loop.labels}
    for label, block in function.graph.blocks.items():
        yield from ((node, label in repeated, label in hot) for node in block)


def _named(check: Check, operation: Operation, is_in_loop: bool) -> Check:
    call = operation.meaning
    if check is checks.ANY_ERROR and type(call) is PythonCall and not call.shortcut and is_in_loop:
        return check._replace(name=f"{check.name} in a loop")
    return check._replace(passes=None)


def _reasons(steps: list[Step]) -> dict[tuple[Span, Check], str]:
    """Why each check is left, from the facts that the rules which remove checks were given."""
    reasons: dict[tuple[Span, Check], str] = {}
    texts: dict[str, str] = {}  # the source of each hidden variable
    typed = typed_step(steps)
    for node, before, _after in typed[1].walk_all() if typed else ():
        if (value := applied(node)) and value.operation.checks:
            operands = [_operand(each, texts, before) for each in value.arguments]
            for check in value.operation.checks:
                key = span_of(node), check._replace(passes=None)
                reasons[key] = _reason(check, value.operation, operands)
        texts.update(dict.fromkeys(writes_of(node), excerpt(span_of(node))))
    return reasons


def _operand(operand: Var | Const, texts: dict[str, str], fact: object) -> _Operand:
    if isinstance(operand, Const):
        return _Operand(str(operand), "")
    name = _INLINED_PREFIX.sub("", operand.name)
    # A bound in terms of a temporary would tell the reader nothing.
    clauses = _INLINED_PREFIX.sub("", known_of(operand.name, fact)).split(", ")
    known = ", ".join(clause for clause in clauses if not re.search("[%$]", clause))
    return _Operand(texts.get(operand.name, name) if is_hidden(name) else name, known)


def _reason(
    check: Check, operation: Operation | None = None, operands: Sequence[_Operand] = ()
) -> str:
    doubt, positions = _doubt(check, operation)
    if positions and not operands:
        return "nothing that is known rules it out"
    named = [operands[position] for position in positions]
    facts = "; ".join(dict.fromkeys(f"{text}: {known}" for text, known in named if known))
    return doubt.format(*(each.text for each in named)) + (f" (known: {facts})" if facts else "")


def _doubt(check: Check, operation: Operation | None) -> tuple[str, Sequence[int]]:
    for index in operation.indices if operation else ():
        if check == index.negative:
            return "{0} may be negative", [index.position]
        if check == index.bounds:
            within = "the list" if index.axis == LENGTH else f"axis {index.axis}"
            return f"nothing shows that {{0}} is within {within}", [index.position]
    if check == checks.OVERFLOW and operation:
        ints = [position for position, kind in enumerate(operation.operands) if kind is INT]
        if operation.opcode is op.STORE:
            return "{0} may not fit the array's type", [1]
        if operation.result is INT:
            return "the result may not fit 64 bits", range(len(operation.operands))
        if ints and operation.opcode:
            return "{0} may not fit the type that it meets", ints
    named = (doubt for part, doubt in _DOUBTS_BY_NAME.items() if part in check.name)
    return _DOUBTS.get(check, (next(named, f"no rule removes its check of {check.name}"), ()))
