"""Facts and rewrites in words, for the reports of `bisect` and `explain`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from cfg import Span
from cfg.ir.spans import NOWHERE
from cfg.printer import format_node
from hoopl import Graph, Label, Node, Rewrite


def span_of(node: Any) -> Span:
    return getattr(node, "span", NOWHERE)


class LabelNames(dict[Label, str]):
    """The given names, and for any other label a new one."""

    def __init__(self, known: Mapping[Label, str] | None = None) -> None:
        super().__init__(known or {})
        self._uses: dict[str, int] = defaultdict(int)

    def get(self, label: Label, _default: Any = None, /) -> Any:
        if label not in self:
            stem = label.name or "block"
            self[label] = stem + "'" * self._uses[stem]
            self._uses[stem] += 1
        return self[label]


def sides_of(rewrite: Rewrite, names: Mapping[Label, str] | None = None) -> tuple[str, list[str]]:
    """The node, and the nodes that replace it."""
    names = LabelNames(names)
    before = format_node(rewrite.node, names)
    replacement: object = rewrite.replacement  # a faulty rule may have given anything
    if not isinstance(replacement, Graph):
        return before, [repr(replacement)]
    return before, [format_node(node, names) for node in replacement.nodes()]


def change_of(rewrite: Rewrite) -> str:
    before, after = sides_of(rewrite)
    return f"{before}  ->  {'; '.join(after) or 'nothing'}"


def variables_in(fact: Any) -> dict[str, str] | None:
    """What a forward fact says of each variable. None if it is a fact of some other kind."""
    if callable(items := getattr(fact, "items", None)):
        pairs = list(items())
        if all(type(name) is str for name, _ in pairs):
            return {name: str(known) for name, known in sorted(pairs, key=lambda pair: pair[0])}
    return None


def fact_text(fact: Any) -> str:
    """A set of names is sorted, since its order changes from one process to the next."""
    if isinstance(fact, (set, frozenset)):
        return "{" + ", ".join(sorted(map(str, fact))) + "}"
    return str(fact)


def reason_for(rewrite: Rewrite) -> str:
    """The part of the rule's fact that is about the node."""
    node, fact = rewrite.node, rewrite.fact
    if fact is None:
        return ""
    if isinstance(fact, (set, frozenset)) and _names(node, "writes"):
        return f"{fact_text(fact)} after it"
    if (variables := variables_in(fact)) is None:
        return fact_text(fact)
    read = dict.fromkeys(_names(node, "reads"))
    known = [f"{name}: {variables.get(name, 'unbound')}" for name in read]
    return ", ".join(known) or "none needed: it reads no variable"


def _names(node: Node, method: str) -> Iterable[str]:
    return getattr(node, method, tuple)()
