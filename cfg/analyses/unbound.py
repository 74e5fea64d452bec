"""Possibly unbound variables: reads that some path reaches with no assignment.

The fact has an entry for each variable that may be unbound. It holds what is true on *every* path
that leaves the variable so, and an edge that contradicts it drops the entry. So this is not
reported, since where `x` is unbound `verbose` is false:

    if verbose: x = 1
    if verbose: print(x)
"""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import cfg
from hoopl import Forward, GenKill, Label, Last, Lattice

_NEVER_RETURN = {"exit", "quit", "sys.exit", "os._exit", "os.abort", ".fail", ".skipTest"}
_SWALLOW = ".suppress", ".raises", ".assertRaises", ".assertRaisesRegex"
"""Any other manager of a `with` is taken to let exceptions through."""
_OPPOSITES = {"is not": "is", "!=": "==", "not in": "in"}
_REFERENCES = cfg.References()

Token: TypeAlias = cfg.Value | str | None


class Claim(NamedTuple):
    """That a test comes out one way. Its `tokens` are those of an expression, in prefix order."""

    tokens: tuple[Token, ...]
    truth: bool


Fact: TypeAlias = dict[Token, frozenset[Claim]]


class Unbound(Lattice[Fact]):
    """More variables, or fewer claims about one, is higher."""

    bottom: Fact = {}  # noqa: RUF012

    def join(self, old: Fact, new: Fact) -> Fact:
        return old | {name: claims & old.get(name, claims) for name, claims in new.items()}


def possibly_unbound(function: cfg.SourceGraph) -> Iterator[tuple[cfg.Span, str]]:
    """Each read of a local that may raise `UnboundLocalError`."""
    nodes: list[Any] = list(map(cfg.unguarded, function.graph.nodes()))
    reads = {id(node): token for node in nodes if (token := _checked_by(node, function.definition))}
    if not reads:
        return
    counts = Counter(name for node in nodes for name in node.writes() if name[0] == "%")
    parts = {
        n.target: n.value for n in nodes if isinstance(n, cfg.Assign) and counts[n.target] == 1
    }
    calls = [node for node in nodes if isinstance(getattr(node, "value", None), cfg.Call)]
    callees = {id(node): _REFERENCES.of(function, node.value.callee) for node in calls}
    swallowing = {node.span for node in calls if callees[id(node)].is_among(_SWALLOW)}

    def across(node: Any, fact: Fact) -> Fact:
        """The fact after a node that has completed."""
        if fact and id(node) in callees and _never_returns(callees[id(node)]):
            return {}
        if id(node) in reads:
            return {token: claims for token, claims in fact.items() if token != reads[id(node)]}
        if not (changed := _changed_by(node)) or str(changed) in parts:
            return fact
        known = _claims_of_constant(changed, node)
        after = {
            token: known.union(each for each in claims if changed not in each.tokens)
            for token, claims in fact.items()
            if token != changed
        }
        is_unbound = isinstance(getattr(node, "value", node), cfg.Unbind | cfg.Delete)
        return after | {changed: frozenset()} if is_unbound and changed in start else after

    def transfer(node: Any, fact: Fact) -> Fact | dict[Label, Fact]:
        inner = cfg.unguarded(node)
        if not isinstance(node, Last):
            return across(node, fact)
        edges = dict.fromkeys(node.successors(), across(inner, fact))
        if isinstance(inner, cfg.Suppression) and inner.span not in swallowing:
            edges[inner.if_true] = {}
        elif isinstance(inner, cfg.Branch):
            for label, truth in ((inner.if_true, True), (inner.if_false, False)):
                edges[label] = _assuming(_tokens(inner.condition, parts), truth, fact)
        elif isinstance(inner, cfg.Next):
            has_items = Claim((inner.iterator,), True)
            edges[inner.body] = {token: claims - {has_items} for token, claims in fact.items()}
            edges[inner.exhausted] = _assuming(has_items.tokens, False, fact)
        return edges | {node.handler: fact} if isinstance(node, cfg.Guarded) else edges

    start: Fact = dict.fromkeys(reads.values(), frozenset())
    entry = {
        token: claims for token, claims in start.items() if str(token) not in function.parameters
    }
    result = Forward(Unbound(), transfer).run(function.graph, {function.entry: entry})
    for node, before, _ in result.walk_all():
        if (token := reads.get(id(cfg.unguarded(node)))) in before:
            name = str(token).split()[-1].rstrip("'")
            yield node.span, f"'{name}' may be unbound here"


def _checked_by(node: Any, function: cfg.Definition) -> Token:
    """The variable that must have a value: a local, or a cell that no nested function binds."""
    if isinstance(node, cfg.RequireBound):
        return cfg.Var(node.name)
    match getattr(node, "value", None):
        case cfg.Load((name, "cell", _)) as load if name in function.cells - function.nonlocals:
            return load
    return None


def _changed_by(node: Any) -> Token:
    match value := getattr(node, "value", None):
        case cfg.Store() | cfg.Delete():
            return cfg.Load(value.place)
        case cfg.SetAttribute(_, name):
            return name
    return next(map(cfg.Var, node.writes()), None)


def _tokens(value: cfg.Value, parts: dict[str, cfg.Value]) -> tuple[Token, ...]:
    """An expression in prefix order. None stands for a call or the like, whose value may vary."""
    tokens: list[Token] = []
    pending = [value]
    while pending:
        match value := pending.pop():
            case cfg.Var(name) if name in parts:
                pending.append(parts[name])
            case cfg.BinOp(name) | cfg.Attribute(_, name):
                tokens.append(name)
                pending += reversed(value.operands)
            case _:
                tokens.append(value if isinstance(value, cfg.Var | cfg.Const | cfg.Load) else None)
    return tuple(tokens)


@lru_cache(maxsize=64)
def _never_returns(callee: cfg.Reference) -> bool:
    """Whether it is an exit, or a function that has one on each path to its `return`."""
    if not (body := callee.definition) or body.is_async or body.is_generator:
        return callee.is_among(_NEVER_RETURN)

    def exits(node: Any) -> list[bool]:
        call = getattr(node, "value", None)
        named = _REFERENCES.of(body.graph, call.callee) if isinstance(call, cfg.Call) else None
        return [True] if named and named.is_among(_NEVER_RETURN) else []

    def returns(node: Any) -> list[bool]:
        return [True] if isinstance(node, cfg.Return) else []

    def on_edges(last: Any) -> list[Any]:
        return [(last.handler, (), ())] if isinstance(last, cfg.Guarded) else []

    _, _, entry, graph, _ = body.graph
    problem = GenKill(graph, returns, exits, on_edges=on_edges)
    return not problem.backward().run(graph, [entry]).facts[entry]


def _assuming(tokens: tuple[Token, ...], truth: bool, fact: Fact) -> Fact:
    if None in tokens:
        return fact
    if opposite := _OPPOSITES.get(str(tokens[0])):
        tokens, truth = (opposite, *tokens[1:]), not truth
    claim, denial = Claim(tokens, truth), Claim(tokens, not truth)
    return {token: claims | {claim} for token, claims in fact.items() if denial not in claims}


def _claims_of_constant(variable: Token, node: Any) -> frozenset[Claim]:
    """What is known of a flag such as `found = False`, or of the iterator of a literal."""
    match getattr(node, "value", None):
        case cfg.Const(literal):
            is_none = Claim(("is", variable, cfg.Const(None)), literal is None)
            return frozenset({Claim((variable,), bool(literal)), is_none})
        case cfg.Call(cfg.Const(function), [cfg.Const(literal)]) if function is iter and literal:
            return frozenset({Claim((variable,), True)})
    return frozenset()
