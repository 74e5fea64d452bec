"""Whether two operands are sure to be one value, as `a[i]` is in `if a[i] > top: top = a[i]`."""

from collections.abc import Iterable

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

    def _source(self, site: Site, position: int) -> tuple[Definition, Operand]:
        """Where an operand was made, through any copies in the window."""
        definition = self._definitions.inputs(site)[position]
        if isinstance(definition, Site) and definition.is_copy and definition in self.sites:
            return self._source(definition, 0)
        return definition, site.node.operands[position]

    def are_same(self, one: Site, position: int, other: Site, other_position: int) -> bool:
        """Whether an operand of one node equals an operand of another."""
        (a, a_name), (b, b_name) = self._source(one, position), self._source(other, other_position)
        if a == b:
            return a_name == b_name
        return isinstance(a, Site) and isinstance(b, Site) and self.compute_alike(a, b)

    def gives(self, site: Site, other: Site, position: int) -> bool:
        """Whether what a node assigns equals an operand of another."""
        if site.is_copy:
            return self.are_same(site, 0, other, position)
        source, _ = self._source(other, position)
        return isinstance(source, Site) and self.compute_alike(site, source)

    def compute_alike(self, a: Site, b: Site) -> bool:
        """Whether two nodes make one operation on equal operands."""
        if not (a.operation and b.operation and a.opcode and a.opcode is b.opcode):
            return False
        return (
            legal(a in self.sites and b in self.sites)
            and a.operation.operands == b.operation.operands
            and a.operation.result == b.operation.result
            and all(self.are_same(a, at, b, at) for at in range(len(a.node.operands)))
        )
