"""Rules, and the combinators that say which rule sees whose replacement."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeAlias, final

from hoopl.fuel.rewrite import rule_name
from hoopl.graphs.graph import Graph
from hoopl.graphs.nodes import ClientNode, Node
from hoopl.solver.attempt import Choices

Rule: TypeAlias = Callable[[ClientNode, Any], Node | Graph[Any, Any] | None]
"""`rule(node, fact)` gives a node or a graph of the node's own shape, or None to decline.

It must be a pure function: the engine calls it speculatively, and may discard what it gives.
"""


@final
class Rules:
    """A combination of rules, made by `then`, `deep` or `restart`."""

    __slots__ = ("kind", "parts")

    def __init__(
        self, kind: Literal["then", "deep", "restart"], parts: tuple[Rule | Rules, ...]
    ) -> None:
        for part in parts:
            if not (isinstance(part, Rules) or callable(part)):
                raise TypeError(f"a rule is a function of a node and a fact, not {part!r}")
        self.kind, self.parts = kind, parts

    def __repr__(self) -> str:
        names = (repr(part) if isinstance(part, Rules) else rule_name(part) for part in self.parts)
        return f"{self.kind}({', '.join(names)})"


def then(*rules: Rule | Rules) -> Rules:
    """Each rule sees the replacement by the one before, or the node if that one declined."""
    return Rules("then", rules)


def deep(rule: Rule | Rules) -> Rules:
    """`rule` rewrites its own replacements too, until it declines."""
    return Rules("deep", (rule,))


def restart(rule: Rule | Rules) -> Rules:
    """The whole rewrite of the pass starts again on each replacement by `rule`."""
    return Rules("restart", (rule,))


@final
class OneSided:
    """A rule that sees one half of a pair of facts. The solver picks the half, to save a call."""

    def __init__(self, rule: Rule, side: int) -> None:
        self.rule, self.side, self.__name__ = rule, side, rule_name(rule)

    def __call__(self, node: ClientNode, facts: Any) -> Node | Graph[Any, Any] | None:
        return self.rule(node, facts[self.side])


def map_rules(rewrite: Rule | Rules, wrap: Callable[[Rule], Rule]) -> Rule | Rules:
    """The same combination of `wrap(rule)` for each rule."""
    if isinstance(rewrite, Rules):
        return Rules(rewrite.kind, tuple(map_rules(part, wrap) for part in rewrite.parts))
    return wrap(rewrite)


_Agenda: TypeAlias = tuple[Rule | Rules, ...]
"""What is still to be applied to a node, in order."""


def compile_rules(rewrite: Rule | Rules | None) -> Choices:
    """Turn a combination into a state machine, so that the solver interprets no combinators."""
    if rewrite is None:
        return []
    whole = (then(rewrite),)
    states: dict[tuple[int, ...], Choices] = {}
    unfilled: list[tuple[_Agenda, Choices]] = []
    namesakes: dict[str, dict[int, int]] = {}

    def state_of(agenda: _Agenda) -> Choices:
        key = tuple(map(id, agenda))  # a callable need not be hashable
        if key not in states:
            states[key] = []
            unfilled.append((agenda, states[key]))
        return states[key]

    start = state_of(whole)
    while unfilled:
        agenda, choices = unfilled.pop()
        tried = set()
        for rule, rest in _first_steps(agenda, (), whole):
            if id(rule) not in tried:  # asked again about the same node, it would decline again
                tried.add(id(rule))
                name = rule_name(rule)
                numbers = namesakes.setdefault(name, {})
                number = numbers.setdefault(id(rule), len(numbers) + 1)
                key = name if number == 1 else f"{name}#{number}"
                call, side = (rule.rule, rule.side) if isinstance(rule, OneSided) else (rule, None)
                choices.append((call, side, (name, key, state_of(rest))))
    return start


def _first_steps(agenda: _Agenda, after: _Agenda, whole: _Agenda) -> Iterator[tuple[Rule, _Agenda]]:
    """Each rule that may be the first to fire, with the agenda for its replacement."""
    for index, item in enumerate(agenda):
        rest = agenda[index + 1 :] + after
        if not isinstance(item, Rules):
            yield item, rest
        elif item.kind == "then":
            yield from _first_steps(item.parts, rest, whole)
        elif item.kind == "deep":
            yield from _first_steps(item.parts, (item, *rest), whole)
        else:
            for rule, _ in _first_steps(item.parts, (), whole):
                yield rule, whole
