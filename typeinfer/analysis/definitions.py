"""Which definition of a variable each read sees: SSA form, without rewriting the graph.

The engine finds it in one sweep. A loop's head defines every variable that the loop assigns, so
no fact has to come round a loop that has one way in.
"""

from collections.abc import Collection, Mapping
from typing import TypeAlias

from cfg import FunctionGraph, Instruction, Var
from hoopl import Forward, Label, Lattice, Loop
from hoopl._tuples import NamedTuple
from hoopl.graphs.region import WholeBlock, outline_of
from hoopl.graphs.traversal import predecessors, reverse_postorder
from hoopl.lattices import BOTTOM, TOP, Map, MapOf
from hoopl.solver.edges import JoinedEdges
from typeinfer.ir.opcodes import Opcode
from typeinfer.ir.operation import applied


class Site:
    """A node at its place in the graph. Copies of a block share nodes, but not sites."""

    __slots__ = ("label", "node", "opcode", "operation", "position")

    def __init__(self, label: Label, position: int, node: Instruction) -> None:
        self.label, self.position, self.node = label, position, node
        self.operation = value.operation if (value := applied(node)) else None
        self.opcode = self.operation.opcode if self.operation else None

    @property
    def stands_for(self) -> Opcode | None:
        """Its opcode, or that of the node which a pass has rewritten into this one."""
        return self.operation.stands_for if self.operation else None

    @property
    def gives_float(self) -> bool:
        """Whether it is an operation with a real floating-point result."""
        return getattr(self.operation and self.operation.result, "kind", "") == "f"

    @property
    def calls_libm(self) -> bool:
        """Whether it is a function of floats that no instruction computes, such as `exp`."""
        return bool(self.gives_float and self.opcode and self.opcode.libm and not self.opcode.exact)

    @property
    def is_copy(self) -> bool:
        """Whether it gives a variable the value of its one operand."""
        return type(getattr(self.node, "value", None)) is Var


class Phi(NamedTuple):
    """The value that a variable has where several definitions of it meet."""

    label: Label
    name: str


Definition: TypeAlias = Site | Phi | None
"""None stands for a parameter, a constant, or no value."""


class _Meeting(Lattice[object]):
    """A site, None, or the label at which different definitions last met."""

    bottom = BOTTOM

    def join(self, old: object, new: object) -> object:
        return new if old is BOTTOM else old if new in (old, BOTTOM) else TOP

    def extend(self, old: object, new: object, label: Label) -> tuple[object, bool]:
        met = label if (joined := self.join(old, new)) is TOP else joined
        return met, met is not old


_Facts: TypeAlias = Map[str, object]
_DEFINITIONS = MapOf(_Meeting(), missing=None)


class Definitions:
    """The definitions of one function."""

    def __init__(self, function: FunctionGraph, loops: Collection[Loop]) -> None:
        self.blocks = function.graph.blocks
        self.sites = {
            label: [Site(label, *each) for each in enumerate(block)]
            for label, block in self.blocks.items()
        }
        self._last = {
            label: {name: site for site in sites for name in site.node.writes()}
            for label, sites in self.sites.items()
        }
        self.assigned = {
            loop.head: {name: None for label in loop.labels for name in self._last[label]}
            for loop in loops
        }
        """By its head, the variables that each loop assigns."""
        reachable = set(reverse_postorder(function.graph, [function.entry]))
        self.sources = {
            label: [source for source in sources if source in reachable]
            for label, sources in predecessors(function.graph).items()
        }
        bodies = {loop.head: set(loop.labels) for loop in loops}
        self.natural = {
            head: body
            for head, body in bodies.items()
            if all(body.issuperset(self.sources[label]) for label in body if label is not head)
        }
        """By its head, the blocks of each loop that is entered nowhere else."""
        analysis = Forward(_DEFINITIONS, self._transfer, name="definitions")
        entries = {function.entry: _DEFINITIONS.of()}
        self._facts = analysis.run(outline_of(function.graph, function.entry), entries).facts
        self._inputs: dict[Site, list[Definition]] = {}

    def _transfer(self, block: WholeBlock, facts: _Facts) -> Mapping[Label, _Facts]:
        label = block.label
        if label in self.assigned:
            facts = facts._updated(dict.fromkeys(self.assigned[label], label))
        if self._last[label]:
            facts = facts._updated(self._last[label])
        onward = [to for to in block.successors() if label not in self.natural.get(to, ())]
        return JoinedEdges.fromkeys(onward, facts)

    def at_start(self, label: Label, name: str) -> Definition:
        """The definition that reaches the start of a block."""
        found = label if name in self.assigned.get(label, ()) else self._facts[label][name]
        if isinstance(found, Label):
            return Phi(found, name)
        return found if isinstance(found, Site) else None

    def incoming(self, phi: Phi) -> dict[Label, Definition]:
        """What each edge brings to a phi, by the block that it comes from."""
        return {
            source: self._last[source].get(phi.name) or self.at_start(source, phi.name)
            for source in self.sources[phi.label]
        }

    def inputs(self, site: Site) -> list[Definition]:
        """The definition of each operand."""
        if site not in self._inputs:
            latest: dict[str, Definition] = {}
            for each in self.sites[site.label]:
                self._inputs[each] = [
                    latest.get(operand.name) or self.at_start(site.label, operand.name)
                    if type(operand) is Var
                    else None
                    for operand in each.node.operands
                ]
                latest.update(dict.fromkeys(each.node.writes(), each))
        return self._inputs[site]
