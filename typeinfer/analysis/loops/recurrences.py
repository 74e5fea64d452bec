"""How the variables that a loop carries depend on their last values.

total += a[i]                      a reduction
state = (state * 31 + a[i]) % m    a congruence
if a[i] < least: least = a[i]      kept or replaced
"""

from __future__ import annotations

from functools import cached_property

from cfg import Const, Var
from cfg.ir.nodes import is_temporary
from cfg.ir.values import Operand
from hoopl._tuples import NamedTuple
from typeinfer.analysis.definitions import Definition, Phi, Site
from typeinfer.analysis.loops.shape import LoopShape
from typeinfer.ir import opcodes as op
from typeinfer.legality import legal
from typeinfer.types import INT, INT64


class Reduction(NamedTuple):
    """A variable that the loop only combines with values that do not depend on it."""

    name: str
    updates: list[tuple[Site, int]]
    """Each operation that does so, and the position of its other operand."""
    is_read: bool
    """Whether anything else in the loop depends on it."""


class Round(NamedTuple):
    """One step `state = (state * multiplier + addend) % modulus`."""

    multiplier: Operand
    addend: Operand | Site
    """If the loop changes it, the node that adds it."""
    modulus: Operand


class Congruence(NamedTuple):
    """An integer of 64 bits that every iteration takes through some rounds, with one modulus."""

    name: str
    rounds: list[Round]
    is_read: bool
    """Whether anything else in the loop depends on it."""

    @property
    def takes_data(self) -> bool:
        """Whether some addend changes."""
        return any(isinstance(each.addend, Site) for each in self.rounds)


class Recurrences(LoopShape):
    """A loop, and the flow of values within one iteration."""

    def _incoming(self, name: str, *, back: bool = True) -> list[Definition]:
        """The definitions of a variable that come round the loop, or else those that enter it."""
        edges = self._definitions.incoming(Phi(self.head, name)).items()
        return [each for source, each in edges if (source in self.order) == back]

    def reduction(self, name: str) -> Reduction | None:
        """How a variable that the loop assigns accumulates, if it does."""
        definitions, head = self._definitions, Phi(self.head, name)
        dependents, updates = self.dependents(name), []
        chain: dict[Definition, None] = {head: None}
        pending = self._incoming(name)
        for each in pending:
            if each in chain:
                continue
            if each is None or not legal(each in dependents):
                return None
            chain[each] = None
            if isinstance(each, Phi):
                pending += definitions.incoming(each).values()
                continue
            carried = [at for at, read in enumerate(definitions.inputs(each)) if read in dependents]
            if not each.is_copy:
                is_binary = each.stands_for and len(each.node.operands) == 2 and len(carried) == 1
                if not is_binary or not legal(_accumulates(each, carried[0])):
                    return None
                updates.append((each, 1 - carried[0]))
            pending += [definitions.inputs(each)[at] for at in carried]
        return Reduction(name, updates, _any_reads(dependents - chain.keys()))

    def congruence(self, name: str) -> Congruence | None:
        """The rounds that a variable goes through, if that is all that changes it."""
        head, dependents, rounds = Phi(self.head, name), self.dependents(name), list[Round]()
        chain, (each, *others) = set[Site | Phi]([head]), dict.fromkeys(self._incoming(name))
        if not legal(not others):
            return None

        def undo(*opcodes: op.Opcode) -> tuple[Site, Operand] | None:
            """Step back over a node with one of these opcodes. Gives it and its other operand."""
            nonlocal each
            while isinstance(each, Site) and each in dependents and each.is_copy:
                chain.add(each)
                [each] = self._definitions.inputs(each)
            if not (isinstance(site := each, Site) and site.operation and site.opcode in opcodes):
                return None
            inputs = self._definitions.inputs(site)
            carried = [at for at, read in enumerate(inputs) if read in dependents]
            is_linear = carried == [0] or (carried == [1] and site.opcode is not op.MOD)
            if not (legal(is_linear) and site.operation.result in (INT, INT64)):
                return None
            chain.add(site)
            each = inputs[carried[0]]
            return site, site.node.operands[1 - carried[0]]

        while reduced := undo(op.MOD, op.AND):
            added, multiplied = undo(op.ADD), undo(op.MUL)
            multiplier, modulus = multiplied[1] if multiplied else Const(1), _modulus(*reduced)
            if not (modulus and legal(self._is_fixed(modulus) and self._is_fixed(multiplier))):
                return None
            addend = Const(0) if not added else added[1] if self._is_fixed(added[1]) else added[0]
            rounds.insert(0, Round(multiplier, addend, modulus))
        if not (
            rounds and legal(each == head and all(r.modulus == rounds[0].modulus for r in rounds))
        ):
            return None
        return Congruence(name, rounds, _any_reads(dependents - chain))

    def _is_fixed(self, operand: Operand) -> bool:
        return type(operand) is not Var or operand.name not in self._definitions.assigned[self.head]

    def dependents(self, name: str) -> set[Site | Phi]:
        """All that depends, within one iteration, on the value that a variable has at the head."""
        found: list[Site | Phi] = [Phi(self.head, name)]
        seen = set(found)
        for each in found:
            found += (new := [user for user in self._users.get(each, ()) if user not in seen])
            seen.update(new)
        return seen

    def varies(self, site: Site) -> bool:
        """Whether a node's operands depend on a variable that the loop carries."""
        return any(site in self.dependents(name) for name in self._definitions.assigned[self.head])

    def is_recurrent(self, name: str) -> bool:
        """Whether a variable's next value depends on its last."""
        return not self.dependents(name).isdisjoint(self._incoming(name))

    def is_kept_or_replaced(self, name: str) -> bool:
        """Whether a variable's next value is its last, or else does not depend on that."""
        dependents, pending = self.dependents(name), self._incoming(name)
        for each in pending:
            if each == Phi(self.head, name) or each not in dependents:
                continue
            dependents.remove(each)
            if isinstance(each, Phi):
                pending += self._definitions.incoming(each).values()
            elif each.is_copy:
                pending += self._definitions.inputs(each)
            else:
                return False
        return Phi(self.head, name) in pending

    @cached_property
    def _users(self) -> dict[Definition, list[Site | Phi]]:
        """The nodes that read each definition, and the phis inside the loop that it reaches."""
        definitions = self._definitions
        users: dict[Definition, list[Site | Phi]] = {}
        ends = (each for name in definitions.assigned[self.head] for each in self._incoming(name))
        uses: list[tuple[Definition, Site | Phi | None]] = [(each, None) for each in ends]
        sites = (site for label in self.order for site in definitions.sites[label])
        uses += ((each, site) for site in sites for each in definitions.inputs(site))
        for each, user in uses:
            if isinstance(each, Phi) and self.order.get(each.label) and each not in users:
                uses += ((source, each) for source in definitions.incoming(each).values())
            users.setdefault(each, []).extend([user] if user else [])
        return users


def _any_reads(dependents: set[Site | Phi]) -> bool:
    """A temporary's phi matters only if a node reads it."""
    return any(not (isinstance(each, Phi) and is_temporary(each.name)) for each in dependents)


def _modulus(site: Site, operand: Operand) -> Operand | None:
    """That of a remainder, or of a mask of the low bits."""
    if site.opcode is op.MOD:
        return operand
    modulus = int(operand.value) + 1 if type(operand) is Const else 0
    return Const(modulus) if legal(modulus > 0 and modulus.bit_count() == 1) else None


def _accumulates(site: Site, position: int) -> bool:
    """Whether the total, as this operand, is combined in a way that could be regrouped."""
    assert site.stands_for
    return site.stands_for.associative or (site.stands_for is op.SUB and position == 0)
