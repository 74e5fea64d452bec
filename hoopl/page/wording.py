"""How nodes, facts and rewrites read on a page. A client with more to say derives from it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import islice
from typing import NamedTuple, TypeAlias

from hoopl.fuel.rewrite import Rewrite
from hoopl.graphs.graph import AnyBlock, Graph
from hoopl.graphs.nodes import ClientNode, First, Label, Last
from hoopl.lattices.persistent_map import Map
from hoopl.passes.result import Result

FactRows: TypeAlias = list[tuple[str, str]]
"""A fact as rows of a name, which may be empty, and what is known under that name."""

MOST_FACTS_IN_A_BOX = 8
_MOST_FACTS = 200
_MOST_NODES_SHOWN = 12


class Row(NamedTuple):
    """A line of a box."""

    text: str
    fact: str = ""
    keys: str = ""
    kind: str = "node"
    """Or "fault", for a node that is wrong; "fact", for what holds at the start of the block; or
    "mismatch", for a fact that is wrong."""
    whole: str = ""
    """The text in full, if it is shown abridged."""


class Change(NamedTuple):
    """A rewrite, as text."""

    rule: str
    place: str
    keys: str
    before: str
    after: list[str]
    reason: str


class Wording:
    """The wording for any IR, from `show` and the `str` of its facts. Use it in `naming_labels`."""

    def __init__(self, show: Callable[[ClientNode], str] = str) -> None:
        self._show = show
        self._keys: dict[int, str] = {}

    def name(self, label: Label | None) -> str:
        """The heading of a block."""
        return "entry" if label is None else repr(label)

    def caption(self, label: Label | None) -> tuple[str, int]:
        """What follows the heading; and a rank, by which the lit blocks are visited."""
        return "", 0

    def text(self, node: ClientNode) -> str:
        """A node in full."""
        return str(self._show(node))

    def keys(self, node: ClientNode) -> str:
        """Words that the node shares with all that should light up when it is clicked."""
        return self._keys.setdefault(id(node), f"n{len(self._keys)}")

    def place(self, node: ClientNode) -> str:
        """Where the node came from, if it says."""
        origin = getattr(node, "origin", None)
        return "" if origin is None else f"at {origin}"

    def edge_kind(self, last: Last, side: int) -> str:
        """The style of the arrow to a successor: "jump", "true" or "false"."""
        return "jump"

    def facts(self, fact: object, label: Label | None) -> FactRows:
        """The fact at the start of a block."""
        return _first((name, fact_text(part)) for name, part in _parts(fact, ""))

    def reason(self, rewrite: Rewrite) -> str:
        """What the rule was given."""
        text = "; ".join(map(_line, self.facts(rewrite.fact, None)))
        return text if len(text) < 200 else f"{text[:200]}…"

    def change(self, rewrite: Rewrite) -> Change:
        """A rewrite. The nodes of its replacement take the keys of the node that they replace."""
        node, keys = rewrite.node, self.keys(rewrite.node)
        replacement: object = rewrite.replacement  # a faulty rule may have given anything
        after = [repr(replacement)]
        if isinstance(replacement, Graph):
            for made in replacement.nodes():
                self._keys.setdefault(id(made), keys)
            after = list(map(self.text, replacement.nodes()))
        if len(after) > _MOST_NODES_SHOWN:
            after[_MOST_NODES_SHOWN:] = [f"and {len(after) - _MOST_NODES_SHOWN} more nodes"]
        reason = self.reason(rewrite)
        return Change(rewrite.rule, self.place(node), keys, self.text(node), after, reason)

    def contents(
        self, label: Label | None, block: AnyBlock, result: Result[object] | None
    ) -> tuple[list[Row], FactRows]:
        """The rows of a block's box, with what each node does to the fact; and its first fact."""
        steps = [] if result is None else list(result.walk(label))
        facts = self.facts(steps[0][1], label) if steps else []
        rows = opening_rows(facts)
        for index, node in enumerate(block):
            news = ""
            if result is not None and steps and not isinstance(node, Last):
                _, before, after = steps[index]
                news = _news(before, after) if result._forward else _news(after, before)
            if news or not isinstance(node, First):
                rows.append(Row(self.text(node), news, self.keys(node)))
        return rows, facts


def opening_rows(facts: FactRows, failed: Set[str] = frozenset()) -> list[Row]:
    """The first few facts, as a box starts with them. Those named in `failed` are marked."""
    facts = sorted(facts, key=lambda fact: fact[0] not in failed)
    rows = [
        Row(_line(fact), kind="mismatch" if fact[0] in failed else "fact")
        for fact in facts[:MOST_FACTS_IN_A_BOX]
    ]
    if len(facts) > len(rows):
        rows.append(Row(f"and {len(facts) - len(rows)} more", kind="fact"))
    return rows


def _line(fact: tuple[str, str]) -> str:
    return ": ".join(filter(None, fact))


def _first(rows: Iterable[tuple[str, str]]) -> FactRows:
    first = list(islice(rows, _MOST_FACTS + 1))
    if len(first) > _MOST_FACTS:
        first[-1] = "…", f"only the first {_MOST_FACTS} are shown"
    return first


def _parts(fact: object, name: str) -> Iterator[tuple[str, object]]:
    """A fact taken apart: a product by its fields, and a map by its keys."""
    if isinstance(fact, tuple) and fact and type(fact).__str__ is object.__str__:
        fields: Sequence[object] = getattr(fact, "_fields", range(len(fact)))
        for field, part in zip(fields, fact, strict=True):
            yield from _parts(part, f"{name}.{field}" if name else str(field))
    elif isinstance(fact, Map | Mapping):
        for key, part in fact.items():
            yield f"{name}[{key}]" if name else str(key), part
    elif fact is not None:
        yield name, fact


def fact_text(part: object) -> str:
    """A fact as text. A set is sorted, since its order changes from one process to the next."""
    if not isinstance(part, Set):
        return str(part)
    members = sorted(map(str, part))
    if len(members) > _MOST_FACTS:
        members[_MOST_FACTS:] = [f"and {len(members) - _MOST_FACTS} more"]
    return "{" + ", ".join(members) + "}"


def _news(old: object, new: object) -> str:
    """What a transfer did to a fact."""
    if new is old:
        return ""
    before, after = dict(_parts(old, "")), dict(_parts(new, ""))
    news = [f"{name} dropped" for name in before if name not in after]
    for name, part in after.items():
        if (was := before.get(name)) is part:
            continue
        if isinstance(was, Set) and isinstance(part, Set):
            signed = (("+", part - was), ("-", was - part))
            text = " ".join(f"{sign}{fact_text(members)}" for sign, members in signed if members)
        else:
            text = "" if name in before and fact_text(was) == fact_text(part) else fact_text(part)
        if text:
            news.append(_line((name, text)))
    return "; ".join(news)
