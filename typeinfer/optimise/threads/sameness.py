"""Whether two operands are sure to be one value, as `a[i]` is in `if a[i] > top: top = a[i]`."""

from collections.abc import Collection, Iterable

from cfg.ir.values import Operand
from typeinfer.analysis.definitions import Definition, Definitions, Site
from typeinfer.ir.operation import effects_of
from typeinfer.legality import legal


class Window:
    """The last nodes of a straight run, as far back as none of them stores."""

    def __init__(self, definitions: Definitions, run: Iterable[Site]) -> None:
        self._definitions = definitions
        self.sites: list[Site] = []
        for site in run:
            stores = site.operation is not None and not legal(not effects_of(site.node).writes)
            self.sites = [] if stores else [*self.sites, site]

    def source(self, site: Site, position: int) -> tuple[Definition, Operand]:
        """Where an operand was made, through any copies in the window."""
        definition = self._definitions.inputs(site)[position]
        if isinstance(definition, Site) and definition.is_copy and definition in self.sites:
            return self.source(definition, 0)
        return definition, site.node.operands[position]

    def are_same(self, one: Site, position: int, other: Site, other_position: int) -> bool:
        """Whether an operand of one node equals an operand of another."""
        (a, a_name), (b, b_name) = self.source(one, position), self.source(other, other_position)
        if a == b:
            return a_name == b_name
        return isinstance(a, Site) and isinstance(b, Site) and self.repeats(a, [b])

    def gives(self, site: Site, other: Site, position: int) -> bool:
        """Whether what a node assigns equals an operand of another."""
        if site.is_copy:
            return self.are_same(site, 0, other, position)
        source, _ = self.source(other, position)
        return isinstance(source, Site) and self.repeats(site, [source])

    def repeats(self, site: Site, others: Collection[Site]) -> bool:
        """Whether a node computes just what one of some others does."""
        return any(self._compute_alike(site, other) for other in others)

    def _compute_alike(self, a: Site, b: Site) -> bool:
        if not (a.operation and b.operation and a.opcode and a.opcode is b.opcode):
            return False
        return (
            legal(a in self.sites and b in self.sites)
            and a.operation.operands == b.operation.operands
            and a.operation.result == b.operation.result
            and all(self.are_same(a, at, b, at) for at in range(len(a.node.operands)))
        )
