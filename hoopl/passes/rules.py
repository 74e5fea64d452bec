"""Rules, and the combinators that say which rule sees whose replacement."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeAlias, final

from hoopl.fuel.rewrite import rule_name
from hoopl.graphs.graph import AnyGraph, Graph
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


def named(name: str, rule: Rule) -> Rule:
    """`rule` under this name, by which rewrites, traces and bisecting then know it."""
    if not isinstance(name, str) or not callable(rule):
        raise TypeError(f"named() takes a name and one rule, not {name!r} and {rule!r}")
    return NamedRule(rule, name)


def map_rules(rewrite: Rule | Rules, wrap: Callable[[Rule], Rule]) -> Rule | Rules:
    """The same combination, with `wrap(rule)` in place of each rule and under that rule's name."""
    wrapped: dict[int, Rule] = {}  # a rule that stands twice stays one rule

    def mapped(part: Rule | Rules) -> Rule | Rules:
        if isinstance(part, Rules):
            return Rules(part.kind, tuple(map(mapped, part.parts)))
        if id(part) not in wrapped:
            rule, name = wrap(part), rule_name(part)
            wrapped[id(part)] = rule if rule_name(rule) == name else named(name, rule)
        return wrapped[id(part)]

    return mapped(rewrite)


@final
class NamedRule:
    """A rule with a name, which may see just one `side` of a tuple of facts.

    The solver calls the inner rule itself, to save a call.
    """

    def __init__(self, rule: Rule, name: str | None = None, side: int | None = None) -> None:
        self.rule, self.side, self.__name__ = rule, side, name or rule_name(rule)

    def __call__(self, node: ClientNode, fact: Any) -> Node | AnyGraph | None:
        return self.rule(node, fact if self.side is None else fact[self.side])


_Agenda: TypeAlias = tuple[Rule | Rules, ...]
"""What is still to be applied to a node, in order."""


def compile_rules(rewrite: Rules) -> Choices:
    """Turn a combination into a state machine, so that the solver interprets no combinators."""
    whole = (rewrite,)
    states: dict[tuple[int, ...], Choices] = {(): []}
    found: list[tuple[_Agenda, Choices]] = []
    namesakes: dict[str, dict[int, int]] = {}

    def state_of(agenda: _Agenda) -> Choices:
        key = tuple(map(id, agenda))  # a callable need not be hashable
        if key not in states:
            states[key] = []
            found.append((agenda, states[key]))
        return states[key]

    start = state_of(whole)
    for agenda, choices in found:  # the list grows as states are found
        for rule, rest in _first_steps(agenda[:1], agenda[1:], whole):
            numbers = namesakes.setdefault(name := rule_name(rule), {})
            number = numbers.setdefault(id(rule), len(numbers) + 1)
            call, side = (rule.rule, rule.side) if isinstance(rule, NamedRule) else (rule, None)
            key = name if number == 1 else f"{name}#{number}"
            choices.append((call, side, (name, key, state_of(rest))))
        state_of(agenda[1:])
    # If an agenda's first item declines, the choices are those of the rest, which is shorter.
    for agenda, choices in sorted(found, key=lambda pair: len(pair[0])):
        distinct: dict[str, Any] = {}  # asked again, a rule would decline again
        for choice in choices + state_of(agenda[1:]):
            distinct.setdefault(choice[2][1], choice)
        choices[:] = distinct.values()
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
