"""Reading the facts that a stage found."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from cfg import CompileError, FunctionGraph, Span, live_variables
from cfg.ir.nodes import RETURN, is_hidden
from cfg.printer import label_names
from hoopl import HooplError, Label, Result
from hoopl.page.wording import fact_text
from hooplc.debugging.describing import environment_in, known_of, span_of
from hooplc.debugging.explaining.recording import Recording, Step
from typeinfer.ir.calls import Signature
from typeinfer.ir.conversions import keeps_tag, without_conversions
from typeinfer.types.facts import Fact


class FailedJoin(NamedTuple):
    """A block at which a variable that is later read has no one type."""

    variable: str
    label: Label
    block: str
    sides: list[tuple[str, Span]]
    """Each type that arrives, and where it was assigned."""

    def __str__(self) -> str:
        subject = "the result" if self.variable == RETURN else f"'{self.variable}'"
        sides = " with ".join(f"{kind} (line {span.lineno})" for kind, span in self.sides)
        return (
            f"at {self.block}: {'a value' if is_hidden(self.variable) else subject} joins {sides}"
        )


class BlockFacts(NamedTuple):
    """What a stage knows in one block."""

    at_start: list[tuple[str, str]]
    news: set[str]
    """The names of which a join or a branch has changed what is known."""
    after_each_node: list[object]


def solved(step: Step) -> tuple[Step, Result[object] | None]:
    """The step with the output of its last pass, and that pass's facts, if it added nothing but
    conversions to that output. Otherwise the step as it is, and no facts."""
    results = [each.result for each in step.passes if each.result and not each.rolled_back]
    output = step.graph.with_graph(results[-1].graph) if results else None
    if output and _outline(output) == _outline(step.graph):
        return step._replace(graph=output), results[-1]
    return step, None


def _outline(function: FunctionGraph) -> dict[Label, int]:
    """The size of each block that does more than convert, conversions aside."""
    blocks = without_conversions(function).graph.blocks
    sizes = {at: sum(not keeps_tag(node) for node in block.middles) for at, block in blocks.items()}
    return {label: size for label, size in sizes.items() if size}


def typed_step(steps: list[Step]) -> tuple[Step, Result[object]] | None:
    """The first stage that inferred types, with the graph as its last pass for them left it."""
    for step in steps:
        for each in reversed(step.passes):
            result = None if each.rolled_back else each.result
            if result and environment_in(result.facts.get(step.graph.entry)) is not None:
                return step._replace(graph=step.graph.with_graph(result.graph)), result
    return None


def live_in(function: FunctionGraph) -> Mapping[Label, frozenset[str]]:
    """The live variables at each block, or nothing for a broken graph."""
    try:
        return live_variables(function)
    except HooplError:  # a faulty stage broke the graph, which is all the more reason to show it
        return {}


def facts_at(fact: object, live: frozenset[str] | None) -> list[tuple[str, str]]:
    """A fact as rows of a name and what is known of it."""
    if (types := environment_in(fact)) is not None:
        names = [name for name, _ in types.items()] if live is None else live
        ordered = sorted(names, key=lambda name: (not name.isidentifier(), name))
        return [(name, known_of(name, fact)) for name in ordered]
    if isinstance(fact, frozenset):
        return [("live", ", ".join(sorted(map(str, fact))) or "nothing")]
    return [] if fact is None else [("fact", fact_text(fact))]


def block_facts(function: FunctionGraph, solution: Result[object]) -> dict[Label, BlockFacts]:
    """The facts of each block that the solution reaches."""
    blocks, live = function.graph.blocks, live_in(function)
    walks = {label: list(solution.walk(label)) for label in blocks if label in solution.facts}
    leaving: dict[Label, list[object]] = {}
    for label, walk in walks.items():
        for target in blocks[label].last.successors():
            leaving.setdefault(target, []).append(walk[-1][1])
    known = {}
    for label, walk in walks.items():
        rows, earlier = facts_at(solution.facts[label], live.get(label)), leaving.get(label, [None])
        news = {name for name, text in rows if any(known_of(name, f) != text for f in earlier)}
        known[label] = BlockFacts(rows, news, [after for _node, _before, after in walk])
    return known


def is_mismatch(fact: Fact) -> bool:
    """Whether the fact, or one of its items, joins types that have no common one."""
    atoms = fact.typed_atoms
    if fact.type is not None:
        return False
    return len(atoms) > 1 or any(is_mismatch(item) for atom in atoms for item in atom.items)


def failed_joins(function: FunctionGraph, solution: Result[object]) -> Iterator[FailedJoin]:
    """Where a mismatch that is later read first appears."""
    names, live = label_names(function), live_in(function)
    arriving: dict[Label, list[Any]] = {}
    for label in solution.facts:
        for _node, _before, edges in list(solution.walk(label))[-1:]:
            for target, fact in edges.items():
                arriving.setdefault(target, []).append(environment_in(fact))
    for label, block in names.items():
        if (types := environment_in(solution.facts.get(label))) is None:
            continue
        for name in sorted(live.get(label, ())):
            fact, incoming = types.get(name), [each.get(name) for each in arriving.get(label, ())]
            if is_mismatch(fact) and any(each.type is not None for each in incoming):
                start = span_of(function.graph.blocks[label].first)
                sides = sorted(_sides(fact, start), key=lambda side: (side[1].lineno, side[0]))
                yield FailedJoin(name, label, block, sides)


def _sides(fact: Fact, outer: Span) -> list[tuple[str, Span]]:
    """The types that have no common one, which may be those of an item, with their places."""
    atoms = fact.typed_atoms
    places = [span if (span := fact.place_of(atom)).lineno else outer for atom in atoms]
    if len(atoms) == 1:
        return _sides(next(filter(is_mismatch, atoms[0].items)), places[0])
    return [(str(atom.type or atom), span) for atom, span in zip(atoms, places, strict=True)]


def faults_of(error: Exception | None) -> list[tuple[Span, str]]:
    """The places that the compile errors point at, each with what they say of it."""
    diagnostics = error.diagnostics if isinstance(error, CompileError) else ()
    return [place for each in diagnostics for place in each.labels or [(each.span, each.message)]]


def joins_of(recording: Recording) -> dict[Signature, list[FailedJoin]]:
    """The failed joins of each function, if compiling failed."""
    typed = {key: typed_step(steps) for key, steps in recording.steps.items() if recording.error}
    return {key: list(failed_joins(each[0].graph, each[1])) for key, each in typed.items() if each}
