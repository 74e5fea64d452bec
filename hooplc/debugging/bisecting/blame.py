"""The first fact of an analysis that a real run contradicts, and the node whose transfer made it.

A right rule goes wrong on a false fact. So one more trial stops at the graph that an analysis
solved, and holds each fact to the state in which the interpreter reaches its node.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from cfg import Enter, FunctionGraph, Instruction, Var
from cfg.diagnostics import source_line
from cfg.interpreter import Observer
from cfg.ir.control import Attempt, EndAttempt
from cfg.ir.nodes import is_hidden
from cfg.printer import format_node
from hoopl import Label, Result
from hoopl.debugging.contradictions import first_contradiction
from hooplc.debugging.bisecting.report import FalseFact
from hooplc.debugging.describing import LabelNames, known_of, type_text
from typeinfer.analysis.definitions import Definitions, Phi, Site
from typeinfer.analysis.loops.info import LoopInfo
from typeinfer.analysis.ranges.claims import claims
from typeinfer.analysis.ranges.lattice import UNREACHED, Ranges
from typeinfer.inference.environment import Environment
from typeinfer.ir.lists import LENGTH
from typeinfer.types import NONE, Array, Scalar, Tuple, Union, UnsupportedValue, type_of
from typeinfer.types.facts import UNBOUND_ATOM, UNKNOWN_ATOM, Fact

Variables = Mapping[str, Any]
Falsehood = tuple[str, str, str]
"""The analysis, its fact, and what was so instead."""
Tell = Callable[[Instruction, Falsehood], None]
LOOPS = "loops"
"""The group of passes that rest on `Definitions`."""
_NEVER_REACHED = "control never comes this way", "it does"


class Watched(FunctionGraph):
    """A graph, each run of which tests the facts of an analysis."""

    watch: Callable[[], Observer]

    def _observer(self) -> Observer:
        return self.watch()


def watched(
    function: FunctionGraph,
    result: Result[Any] | None,
    name: str,
    send: Callable[[FalseFact], object],
) -> Watched:
    """The function as a pass left it, or with no result, as the passes over loops find it.

    The first false fact of any run is sent.
    """

    def tell(node: Instruction, falsehood: Falsehood) -> None:
        if not told:
            told.append(falsehood)
            text = (
                "the join of its edges"
                if isinstance(node, Enter)
                else format_node(node, LabelNames())
            )
            place = node.span.filename, node.span.lineno, source_line(node.span).strip()
            send(FalseFact(*falsehood, text, name, *place))

    told: list[Falsehood] = []
    graph = Watched(*(function if result is None else function.with_graph(result.graph)))
    if result is None:
        graph.watch = partial(_watch_definitions, LoopInfo(function).definitions, tell)
    else:
        graph.watch = partial(_watch_forward if result._forward else _watch_liveness, result, tell)
    return graph


def _watch_forward(result: Result[Any], tell: Tell) -> Observer:
    """Each step is checked as it comes, since the run may never end."""
    steps: list[tuple[Any, Variables | None]] = []

    def holds(fact: Any, state: Variables | None) -> bool:
        return state is None or not any(_falsehoods(fact, state))

    def observe(node: Instruction, variables: Variables) -> None:
        if found := first_contradiction(result, [*steps, (node, variables)], holds):
            fact: Any = found.fact
            why = (
                next(_falsehoods(fact, variables)) if found.reached else ("types", *_NEVER_REACHED)
            )
            tell(found.source or node, why)
        steps[:] = [(node, None)]

    return observe


def _watch_liveness(result: Result[Any], tell: Tell) -> Observer:
    """A variable's being dead is a claim about the future, which its next read contradicts."""
    last_dead_before: dict[str, Instruction] = {}
    attempts: dict[Label, dict[str, Instruction]] = {}

    def observe(node: Instruction, variables: Variables) -> None:
        nonlocal last_dead_before
        if type(node) is Enter:  # the edge to a handler leaves from the attempt, not its body
            last_dead_before = attempts.pop(node.label, last_dead_before)
        names = {*variables, *node.reads()}
        last_dead_before.update(dict.fromkeys(names - result.before(node), node))
        if type(node) is Attempt:
            attempts[node.handler] = dict(last_dead_before)
        elif type(node) is EndAttempt:
            attempts.clear()
        for name in last_dead_before.keys() & node.reads():
            read = f"line {node.span.lineno} reads it"
            tell(last_dead_before[name], ("liveness", f"{name} is dead before this", read))
        for name in node.writes():
            last_dead_before.pop(name, None)

    return observe


def _watch_definitions(definitions: Definitions, tell: Tell) -> Observer:
    """A read sees the last write, or a phi that control has passed since."""
    writers: dict[str, Site] = {}
    passed: defaultdict[str, set[Label]] = defaultdict(set)
    sites: Iterator[Site] = iter(())

    def observe(node: Instruction, _variables: Variables) -> None:
        nonlocal sites
        if isinstance(node, Enter):
            sites = iter(definitions.sites[node.label])
            for name in writers:
                passed[name].add(node.label)
        site = next(sites)
        for operand, claimed in zip(node.operands, definitions.inputs(site), strict=True):
            if type(operand) is Var and (writer := writers.get(name := operand.name)):
                is_phi = type(claimed) is Phi and claimed.label in passed[name]
                if claimed is not writer and not is_phi:
                    claim = f"line {node.span.lineno} never reads this {name}"
                    tell(writer.node, ("definitions", claim, "it does"))
        for name in node.writes():
            writers[name], passed[name] = site, set()

    return observe


def _falsehoods(fact: tuple[Environment, Ranges], variables: Variables) -> Iterator[Falsehood]:
    types, ranges = fact
    for name, known in types.items():
        if name in variables and not _admits(known, variables[name]):
            yield "types", f"{name}: {type_text(known)}", _actual(name, variables)
        is_claimed = known.type and UNBOUND_ATOM not in known.atoms and not is_hidden(name)
        if is_claimed and name not in variables:
            yield "types", f"{name} is bound", "it is not"
    if ranges is UNREACHED:
        yield "ranges", *_NEVER_REACHED
    for name, bounds in ranges.known.items():
        with suppress(KeyError):  # it speaks of a variable that has no value on this path
            if not all(claims(name, bounds, _State(variables))):
                actual = (
                    _actual(each, variables) for each in dict.fromkeys([name, *bounds.names()])
                )
                yield "ranges", f"{name}: {known_of(name, fact)}", ", ".join(actual)


def _admits(fact: Fact, value: Any) -> bool:
    """Only numbers, arrays and None are tested, also within unions and tuples."""
    if fact.type is None or UNKNOWN_ATOM in fact.atoms:
        return True
    if isinstance(fact.type, Tuple):
        is_as_long = isinstance(value, tuple) and len(value) == len(fact.items)
        return is_as_long and all(map(_admits, fact.items, value))
    members = fact.type.members if isinstance(fact.type, Union) else [fact.type]
    if not all(isinstance(each, Scalar | Array) or each == NONE for each in members):
        return True
    try:
        kind = type_of(value)
    except UnsupportedValue:
        return False
    # The graph has no conversions yet, so a value may still be of a type that only joined.
    is_python_number = isinstance(kind, Scalar) and not kind.is_numpy
    has_type = kind.family in {atom.type.family for atom in fact.atoms if atom.type} or (
        is_python_number and any(isinstance(each, Scalar) and each.is_numpy for each in members)
    )
    if has_type and fact.constant and isinstance(fact.type, Scalar):
        return repr(fact.type.coerce(value)) == repr(fact.type.coerce(fact.constant.value))
    return has_type


def _actual(name: str, variables: Variables) -> str:
    value = variables[name]
    if getattr(value, "ndim", 0):
        return f"{name} has the shape {value.shape} and the dtype {value.dtype}"
    return f"{name} = {value!r}"


class _State:
    """A `claims.State` of Python's values."""

    def __init__(self, variables: Variables) -> None:
        self._variables = variables

    def number(self, name: str) -> Any:
        value = self._variables[name]
        return value.item() if hasattr(value, "item") else value

    def length(self, name: str, axis: int) -> int:
        return len(self._variables[name]) if axis == LENGTH else self.lengths(name)[axis]

    def lengths(self, name: str) -> Sequence[int]:
        return getattr(self._variables[name], "shape", ())

    def items(self, name: str) -> Sequence[int]:
        return list(map(operator.index, self._variables[name]))
