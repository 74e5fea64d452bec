"""How the compiler's nodes and facts read on the page."""

from collections.abc import Mapping, Sequence

from cfg import Branch, FunctionGraph, Goto, Span
from cfg.printer import format_node, label_names
from hoopl import First, Label, Last, Node, Result, Rewrite
from hoopl.graphs.graph import AnyBlock
from hoopl.page.wording import FactRows, Row, Wording, opening_rows
from hooplc.debugging.describing import (
    LabelNames,
    environment_in,
    known_of,
    reason_for,
    span_of,
    writes_of,
)
from hooplc.debugging.explaining.code.copies import Copy
from hooplc.debugging.explaining.code.listings import part_of
from hooplc.debugging.explaining.places import Places
from hooplc.debugging.explaining.solutions import (
    BlockFacts,
    FailedJoin,
    block_facts,
    facts_at,
    live_in,
)
from typeinfer.ir.operation import Operation


class FunctionWording(Wording):
    """The wording for one graph of a function. Facts stand only where they change."""

    def __init__(
        self,
        function: FunctionGraph,
        places: Places,
        solution: Result[object] | None = None,
        joins: Sequence[FailedJoin] = (),
        copies: Mapping[Label, Copy] | None = None,
        faults: Sequence[tuple[Span, str]] = (),
    ) -> None:
        super().__init__()
        self._places, self._joins, self._copies = places, joins, copies or {}
        self._names, self._live = LabelNames(label_names(function)), live_in(function)
        self._faults = _faulty_nodes(function, faults)
        self._known = block_facts(function, solution) if solution else {}

    def name(self, label: Label | None) -> str:
        return "entry" if label is None else self._names.get(label)

    def caption(self, label: Label | None) -> tuple[str, int]:
        part = part_of(self._copies.get(label) if label else None)
        return part.name, part.rank

    def text(self, node: Node) -> str:
        return format_node(node, self._names)

    def keys(self, node: Node) -> str:
        return self._places.keys(span_of(node))

    def place(self, node: Node) -> str:
        return f"line {span_of(node).lineno}"

    def edge_kind(self, last: Last, side: int) -> str:
        return ("true", "false")[side] if type(last) is Branch else "jump"

    def facts(self, fact: object, label: Label | None) -> FactRows:
        return facts_at(fact, self._live.get(label) if label else None)

    def reason(self, rewrite: Rewrite) -> str:
        return reason_for(rewrite)

    def contents(
        self, label: Label | None, block: AnyBlock, result: Result[object] | None
    ) -> tuple[list[Row], FactRows]:
        facts, news, afters = self._known.get(block.label, BlockFacts([], set(), []))
        failed = {join.variable for join in self._joins if join.label is label}
        rows = opening_rows([fact for fact in facts if fact[0] in news | failed], failed)
        for index, node in enumerate(block):
            if index == 1 or (index and type(node) is not Goto):  # arrows show the other jumps
                row = self._row(node, afters[index] if afters else None)
                fault = self._faults.get(id(node))
                rows.append(row._replace(kind="fault", fact=fault) if fault else row)
        return rows, facts

    def _row(self, node: Node, after: object) -> Row:
        whole = text = f"if {node.condition}" if type(node) is Branch else self.text(node)
        operation: Operation | None = getattr(getattr(node, "value", None), "operation", None)
        if operation and operation.removed and not operation.checks:
            text = whole.replace(repr(operation), repr(operation).partition("[no ")[0], 1) + " ✓"
        if environment_in(after) is not None:
            fact = "; ".join(known_of(name, after) for name in writes_of(node))
        else:
            fact = str(operation.result) if operation and writes_of(node) else ""
        return Row(text, fact, self.keys(node), whole="" if text == whole else whole)


def _faulty_nodes(function: FunctionGraph, faults: Sequence[tuple[Span, str]]) -> dict[int, str]:
    """What the errors say of a node, by its id: of the one at their place, or last on its line."""
    nodes = [node for node in function.graph.nodes() if not isinstance(node, First | Goto)]
    found = {}
    for span, text in faults:
        near = [n for n in nodes if span_of(n)[:3] == span[:3]]
        exact = [n for n in near if span_of(n)[:6] == span[:6]]
        found.update({id(node): text for node in (exact or near)[-1:]})
    return found
