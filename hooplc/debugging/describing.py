"""Facts and rewrites in words, for the reports of `bisect`, `explain` and `prove`."""

from collections import defaultdict
from collections.abc import Mapping

from cfg import Instruction, Span
from cfg.ir.spans import NOWHERE
from cfg.printer import format_node
from hoopl import Graph, Label, Rewrite
from hoopl.page.wording import fact_text
from typeinfer.analysis.ranges.bounds import Range, written
from typeinfer.analysis.ranges.lattice import NOTHING_KNOWN, Copy, Ranges, Shape
from typeinfer.inference.environment import Environment
from typeinfer.types.facts import UNKNOWN_ATOM, Fact

_FAR = 2**56


def span_of(node: object) -> Span:
    """Where a node came from, if it says."""
    return getattr(node, "span", NOWHERE)


def writes_of(node: object) -> tuple[str, ...]:
    """The variables that a node writes."""
    return node.writes() if isinstance(node, Instruction) else ()


class LabelNames(dict[Label, str]):
    """The given names, and for any other label a new one."""

    def __init__(self, known: Mapping[Label, str] | None = None) -> None:
        super().__init__(known or {})
        self._uses: dict[str, int] = defaultdict(int)

    def get(self, label: Label, _default: object = None, /) -> str:
        if label not in self:
            stem = label.name or "block"
            self._uses[stem] += 1
            self[label] = f"{stem}.{self._uses[stem]}" if self._uses[stem] > 1 else stem
        return self[label]


def change_of(rewrite: Rewrite) -> str:
    """A rewrite on one line."""
    names = LabelNames()
    before = format_node(rewrite.node, names)
    replacement: object = rewrite.replacement  # a faulty rule may have given anything
    after = [repr(replacement)]
    if isinstance(replacement, Graph):
        after = [format_node(node, names) for node in replacement.nodes()]
    return f"{before}  ->  {'; '.join(after) or 'nothing'}"


def environment_in(fact: object) -> Environment | None:
    """The types, if they are part of the fact."""
    return next((part for part in _parts(fact) if isinstance(part, Environment)), None)


def known_of(name: str, fact: object) -> str:
    """What a forward fact says of a variable: its type or constant, and then its range."""
    types = environment_in(fact)
    if types is None:
        return ""
    known = types.get(name)
    if known.constant or known.type is None:
        return type_text(known)
    ranges = next((part for part in _parts(fact) if isinstance(part, Ranges)), NOTHING_KNOWN)
    more = ranges.known.get(name)
    if isinstance(more, Range):
        return ", ".join([type_text(known), *_bounds(more)])
    relation = "== " if isinstance(more, (Copy, Shape)) else ""
    return type_text(known) if more is None else f"{type_text(known)}, {relation}{more}"


def type_text(known: Fact) -> str:
    """The atoms of a fact, starting with the type that they resolve to."""
    # A mismatch spreads "unknown" round a loop, which says nothing more.
    atoms = known.atoms - {UNKNOWN_ATOM} if len(known.typed_atoms) > 1 else known.atoms
    ordered = sorted(atoms, key=lambda atom: (atom.type != known.type, str(atom)))
    is_wider = len(known.typed_atoms) > 1 and ordered[0].type != known.type
    if known.type and is_wider and " | " not in str(known.type):  # a union names them all
        return f"{known.type}, from {' | '.join(map(str, ordered))}"
    return " | ".join(map(str, ordered)) or "nothing"


def _bounds(known: Range) -> list[str]:
    """The clauses of a range, less any bound that comes only from the size of memory."""
    low, high = (bound if abs(bound) < _FAR else None for bound in (known.low, known.high))
    if low is not None and high is not None:
        clauses = [f"{low}..{high}"]
    else:
        clauses = [f">= {low}"] * (low is not None) + [f"<= {high}"] * (high is not None)
    for symbol in dict.fromkeys([*known.ceilings, *known.floors]):
        floor, ceiling = known.floors.get(symbol), known.ceilings.get(symbol)
        relations = {"==": floor} if floor == ceiling else {">=": floor, "<=": ceiling}
        for sign, offset in relations.items():
            if offset is not None:
                clauses.append(f"{sign} {written(symbol, offset)}")
    return clauses


def reason_for(rewrite: Rewrite) -> str:
    """The part of the rule's fact that is about the node."""
    node, fact = rewrite.node, rewrite.fact
    if isinstance(fact, frozenset) and isinstance(node, Instruction):
        return f"live after it: {fact_text(fact)}"
    if environment_in(fact) is None or not isinstance(node, Instruction):
        return "" if fact is None else fact_text(fact)
    return "; ".join(f"{name}: {known_of(name, fact)}" for name in dict.fromkeys(node.reads()))


def _parts(fact: object) -> list[object]:
    """Passes that run together have a tuple of facts."""
    return [leaf for part in fact for leaf in _parts(part)] if type(fact) is tuple else [fact]
