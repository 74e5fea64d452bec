"""Taint: data from a source that reaches a sink, also through calls.

Within a function, the fact gives each variable the *origins* of its value. An origin is a source,
or else a parameter, global or cell, which stands for whatever the caller has put there. A
function's summary pairs origins with what they reach: its result, or a sink.
"""

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import cfg
from hoopl import Forward, Last, Summaries
from hoopl.lattices import Map, MapOf, SetUnion

Fact: TypeAlias = Map[str, frozenset[str]]
Summary: TypeAlias = frozenset[tuple[str, str]]
SummaryOf: TypeAlias = Callable[[cfg.Definition], Summary]

SOURCES = "input", "sys.argv", "sys.stdin", "os.environ", "os.getenv", "flask.request", ".recv"
SINKS = (
    "eval", "exec", "os.system", "os.popen", "pickle.loads", ".execute", "subprocess.run",
    "subprocess.call", "subprocess.check_call", "subprocess.check_output", "subprocess.Popen",
)  # fmt: skip
SANITISERS = "bool", "float", "int", "len", "shlex.quote"
_MUTATORS = ".append", ".extend", ".insert", ".add", ".update", ".write", ".put"
_SOURCE, _RESULT = "source ", "return"
_FACTS = MapOf(SetUnion())


class Taint:
    """The analysis for these dotted names. A call that has no source at hand passes taint on."""

    def __init__(
        self,
        sources: Iterable[str] = SOURCES,
        sinks: Iterable[str] = SINKS,
        sanitisers: Iterable[str] = SANITISERS,
    ) -> None:
        self.sources, self.sinks, self.sanitisers = set(sources), set(sinks), set(sanitisers)
        self.references = cfg.References(imports=True)
        self._solved: WeakKeyDictionary[cfg.Definition, Summary] = WeakKeyDictionary()

    def __call__(self, function: cfg.SourceGraph) -> Iterator[tuple[cfg.Span, str]]:
        """Each call at which data from a source goes to a sink, or to a function that has one."""
        summaries = Summaries(SetUnion(), self._summarise)
        flows = _Flows(self, function, summaries.__getitem__).found
        self._solved.update(summaries)  # weakly, or a long run would hold each file that it read
        for span, origin, end in sorted(flows):
            if origin.startswith(_SOURCE) and end != _RESULT:
                yield span, f"data from {origin.removeprefix(_SOURCE)} reaches {end}"

    def _summarise(self, definition: cfg.Definition, summary_of: SummaryOf) -> Summary:
        """A flow from a source to a sink is reported where it is, and not again in each caller."""
        if definition in self._solved:
            return self._solved[definition]
        flows = (flow[1:] for flow in _Flows(self, definition.graph, summary_of).found)
        return frozenset(each for each in flows if each[1] == _RESULT or _SOURCE not in each[0])


class _Flows:
    """Solves one function. Facts only rise, so each flow that is `found` on the way holds."""

    def __init__(self, taint: Taint, function: cfg.SourceGraph, summary_of: SummaryOf) -> None:
        self.found: set[tuple[cfg.Span, str, str]] = set()
        self._taint, self._function, self._summary_of = taint, function, summary_of
        self._known, self._parts, outside = {}, {}, list(function.parameters)
        for node in map(cfg.unguarded, function.graph.nodes()):
            if isinstance(node, cfg.Assign | cfg.Perform):
                named = getattr(node.value, "callee", node.value)
                known = self._known[id(node)] = taint.references.of(function, named)
                self._parts.update({name: node.value for name in node.writes() if name[0] == "%"})
                if isinstance(node.value, cfg.Load) and not known.name:
                    outside.append(str(node.value.place))
        start = _FACTS.of({name: frozenset({name}) for name in outside})
        Forward(_FACTS, self._transfer).run(function.graph, {function.entry: start})

    def _transfer(self, node: Any, fact: Fact) -> Any:
        after = self._across(cfg.unguarded(node), fact)
        edges = dict.fromkeys(node.successors(), after) if isinstance(node, Last) else None
        if isinstance(node, cfg.Guarded) and edges:
            edges[node.handler] = fact
        return after if edges is None else edges

    def _across(self, node: Any, fact: Fact) -> Fact:
        result, known = _origins(fact, node.operands), self._known.get(id(node), cfg.Reference())
        match value := getattr(node, "value", None):
            case _ if known.is_among(self._taint.sources):
                result = frozenset({_SOURCE + known.name})
            case cfg.Load(place):
                result = fact[str(place)]
            case cfg.Store(place):
                fact = fact.set(str(place), result)
            case cfg.SetItem(whole) | cfg.SetAttribute(whole):
                fact = self._put_in(whole, result, fact)
            case cfg.Call(cfg.Const(), [whole, *_]) if not node.writes():  # a display grows
                fact = self._put_in(whole, result, fact)
            case cfg.Call(callee):
                result = self._call(node, value, known, fact)
                fact = self._put_in(callee, result, fact) if known.is_among(_MUTATORS) else fact
        if isinstance(node, cfg.Return) or getattr(value, "kind", "").startswith("yield"):
            self.found.update((node.span, origin, _RESULT) for origin in result)
        for name in node.writes():
            fact = fact.set(name, result) if result else fact.discard(name)
        return fact

    def _call(self, node: Any, call: cfg.Call, callee: cfg.Reference, fact: Fact) -> frozenset[str]:
        if callee.is_among(self._taint.sanitisers):
            return frozenset()
        if callee.is_among(self._taint.sinks):
            sink = f"{callee.name.lstrip('.')} at {node.span.filename}:{node.span.lineno}"
            self.found.update(
                (node.span, each, sink) for each in _origins(fact, self._command(call))
            )
            return _origins(fact, call.operands)
        if callee.definition and isinstance(callee.definition.syntax, ast.ClassDef):
            name = cfg.Attribute(call.callee, "__call__" if callee.is_bound else "__init__")
            method = self._taint.references.of(self._function, name)._replace(is_bound=True)
            return self._call(node, call, method, fact) | _origins(fact, call.operands)
        if not callee.definition or (arguments := callee.arguments(call)) is None:
            return _origins(fact, call.operands)
        result: set[str] = set()
        for origin, end in self._summary_of(callee.definition):
            is_given = origin in arguments
            given = _origins(fact, arguments[origin]) if is_given else fact[origin] | {origin}
            if end == _RESULT:
                result |= given
            else:
                self.found.update((node.span, each, end) for each in given)
        return frozenset(result)

    def _command(self, call: cfg.Call) -> Iterable[cfg.Value]:
        """What a sink obeys: its first argument, or the first item of a list that no shell gets."""
        named = dict(zip(call.keywords[::-1], map(str, call.arguments[::-1]), strict=False))
        has_shell = named.get("shell", "False") != "False"
        match [self._parts.get(str(each)) for each in call.arguments[:1]]:
            case [cfg.Call(cfg.Const(), [cfg.Const(), *_]) as made] if not has_shell:
                return () if str(made.callee) in ("make_list", "make_tuple") else call.arguments[:1]
        return call.arguments[:1]

    def _put_in(self, part: cfg.Value, origins: frozenset[str], fact: Fact) -> Fact:
        """Taint an object, and each that it is an item or an attribute of."""
        value = self._parts.get(str(part))
        if isinstance(value, cfg.Attribute | cfg.Subscript):
            return self._put_in(value.operands[0], origins, fact)
        holder = str(value.place if isinstance(value, cfg.Load) else part)
        return fact.set(holder, fact[holder] | origins)


def _origins(fact: Fact, operands: Iterable[cfg.Value]) -> frozenset[str]:
    return frozenset[str]().union(*[fact[x.name] for x in operands if isinstance(x, cfg.Var)])
