"""The kinds of variable that a threaded loop may carry, and how each is split among its chunks.

Each chunk gives a *share*, and the shares are merged in the order of the chunks. So the result
depends on where the chunks end, and never on which thread ran them.
"""

import operator
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, TypeAlias, cast

from cfg import Assign, Const, Instruction, Value, Var
from typeinfer.analysis.definitions import Site
from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import Apply, Operation
from typeinfer.machine import Datum, Machine, Record, Word
from typeinfer.machine.checks import OVERFLOW
from typeinfer.machine.primitives import Primitive
from typeinfer.machine.records import select
from typeinfer.optimise.loops.formulas import formula
from typeinfer.optimise.threads.combining import Monoid
from typeinfer.optimise.threads.steps import either, pack, pick, placeholder, step
from typeinfer.types import BOOL, INT, Tuple, Type
from typeinfer.types.model import INT_OVERFLOW

Assignments: TypeAlias = list[tuple[str, Value]]


class Carried(ABC):
    """Some variables that pass from each iteration to the next, or out of the loop."""

    names: Sequence[str]
    kind: Type
    """The type of a share."""
    rounds = False
    """Whether the result depends on where the chunks end."""

    @abstractmethod
    def opening(self, is_first: Var) -> Assignments:
        """What a chunk starts with. A variable that it reads has its value from before the loop."""

    def rewritten(self, site: Site, nodes: list[Instruction]) -> list[Instruction]:
        """What a chunk has in place of a node of the loop, given what it would have."""
        return nodes

    @abstractmethod
    def share(self) -> Value:
        """What a chunk ends by giving."""

    @abstractmethod
    def merge(self, m: Machine, earlier: Any, later: Any) -> Datum:
        """The share of two neighbouring runs of chunks, taken as one."""

    @abstractmethod
    def closing(self, merged: Var) -> tuple[Value | None, Assignments]:
        """What follows the loop, and the condition on which it does if there is one."""


class Total(Carried):
    """A reduction, as in `total += x`. Only the first chunk starts from what the variable held."""

    def __init__(self, name: str, monoid: Monoid, *, position: int = 0) -> None:
        self.name, self.kind, self.rounds = name, monoid.kind, monoid.rounds
        self.names, self._monoid, self._position = [name], monoid, position

    def opening(self, is_first: Var) -> Assignments:
        identity, kind = Const(self._monoid.identity), self._monoid.kind
        return [(self.name, either(is_first, Var(self.name), identity, kind))]

    def share(self) -> Value:
        return Var(self.name)

    def merge(self, m: Machine, earlier: Any, later: Any) -> Datum:
        operands = (later, earlier) if self._position else (earlier, later)
        merged: Datum = self._monoid.operation.apply(m, *operands)
        return merged

    def closing(self, merged: Var) -> tuple[Value | None, Assignments]:
        return None, [(self.name, merged)]


class FallingTag(Total):
    """The tag of a total, which stays NumPy's once any addend has been. The least one counts."""

    def opening(self, is_first: Var) -> Assignments:
        return []


class WideSum(Total):
    """A sum of Python's ints, with a count of the times that it has wrapped.

    A chunk's own sum need not fit an int, though the running total always does.
    """

    def __init__(self, name: str, monoid: Monoid, updates: Sequence[tuple[Site, int]]) -> None:
        super().__init__(name, monoid)
        self.kind, self._positions = Tuple((INT, INT)), dict(updates)

    def opening(self, is_first: Var) -> Assignments:
        paired = pack([(Var(self.name), INT), (Const(0), INT)])
        return [*super().opening(is_first), (self.name, paired)]

    def rewritten(self, site: Site, nodes: list[Instruction]) -> list[Instruction]:
        if site not in self._positions:
            return nodes
        return [cast(Assign, site.node).with_value(self._update(site))]

    def _update(self, site: Site) -> Apply:
        sign, at = -1 if site.opcode is not self._monoid.opcode else 1, self._positions[site]
        primitive = Primitive.SUBTRACT_OVERFLOWS if sign < 0 else Primitive.ADD_OVERFLOWS

        def meaning(total: tuple[int, int], addend: int) -> tuple[int, int]:
            wraps, low = divmod(total[0] + sign * addend - INT.min, 2**64)
            if abs(total[1] + wraps) > 1:
                raise OverflowError(INT_OVERFLOW)
            return low + INT.min, total[1] + wraps

        def expand(m: Machine, total: Record, addend: Word) -> Record:
            return self._added(m, total, primitive, addend)

        inputs = (site.node.operands[at], self.kind), (site.node.operands[1 - at], INT)
        return step("add.wide", inputs, self.kind, meaning, expand, OVERFLOW)

    def _added(self, m: Machine, total: Record, primitive: Primitive, addend: Word) -> Record:
        """If it has wrapped twice, the running total cannot have fitted."""
        low, has_wrapped = m.overflowing(primitive, total.fields[0], addend)
        wraps = m.cell(total.fields[1])
        with m.when(has_wrapped, rarely=True):
            wraps.set(wraps.get() + (low < 0).select(1, -1))
            m.check(OVERFLOW, lambda: abs(wraps.get()) > 1, INT_OVERFLOW)
        return Record(self.kind, (low, wraps.get()))

    def merge(self, m: Machine, earlier: Any, later: Any) -> Datum:
        both = Record(self.kind, (earlier.fields[0], earlier.fields[1] + later.fields[1]))
        return self._added(m, both, Primitive.ADD_OVERFLOWS, later.fields[0])

    def closing(self, merged: Var) -> tuple[Value | None, Assignments]:
        def expand(m: Machine, total: Record) -> Any:
            m.check(OVERFLOW, lambda: total.fields[1].differs(0), INT_OVERFLOW)
            return total.fields[0]

        def meaning(total: tuple[int, int]) -> int:
            return total[0] + total[1] * 2**64

        narrowed = step("narrow", [(merged, self.kind)], INT, meaning, expand, OVERFLOW)
        return None, [(self.name, narrowed)]


class Extreme(Total):
    """Python's `min` or `max`, where it matters which operand won: for its tag, or after a NaN.

    `max(top, x)` keeps the old value unless the new one beats it. `max(x, top)` takes the new one
    unless the old one beats it, and so forgets all that came before a NaN. For that form, a chunk
    notes in `seen` whether it has met any `x`, or a NaN.
    """

    _NOTHING, _NUMBER, _NAN = range(3)

    def __init__(
        self, names: Sequence[str], monoid: Monoid, updates: Sequence[tuple[Site, int]], seen: Var
    ) -> None:
        super().__init__(names[0], monoid, position=updates[0][1])
        self.names, self._updates, self._seen = names, dict(updates), seen
        self._tags = names[1:]
        self.kind = Tuple((INT, monoid.kind, *(INT for _ in self._tags)))

    def opening(self, is_first: Var) -> Assignments:
        tags = [(tag, either(is_first, Var(tag), Const(0), INT)) for tag in self._tags]
        return [(self._seen.name, Const(self._NOTHING)), *super().opening(is_first), *tags]

    def rewritten(self, site: Site, nodes: list[Instruction]) -> list[Instruction]:
        if not self._updates.get(site):
            return nodes

        def expand(m: Machine, seen: Word, x: Word) -> Word:
            now = seen.at_least(self._NUMBER)
            return x.is_nan().select(self._NAN, now) if x.type.kind == "f" else now

        kind = cast(Operation, site.operation).operands[0]
        seen = formula("seen", ((self._seen, INT), (site.node.operands[0], kind)), INT, expand)
        return [Assign(self._seen.name, seen, span=site.node.span), *nodes]

    def share(self) -> Value:
        return pack(list(zip((self._seen, *map(Var, self.names)), self.kind.fields, strict=True)))

    def merge(self, m: Machine, earlier: Any, later: Any) -> Datum:
        old, (seen, new, *_) = earlier.fields[1], later.fields
        beats = operator.gt if self._monoid.opcode is op.MAX else operator.lt
        if not self._position:
            return select(beats(new, old), later, earlier)
        wins = seen.equals(self._NAN) | (seen.equals(self._NUMBER) & ~beats(old, new))
        return select(wins, later, earlier)

    def closing(self, merged: Var) -> tuple[Value | None, Assignments]:
        return None, [(name, pick(merged, self.kind, at)) for at, name in enumerate(self.names, 1)]


class Latest(Carried):
    """Variables that are assigned together and never read, so that the last assignment counts."""

    def __init__(self, types: dict[str, Type], writers: Sequence[Site], flag: Var) -> None:
        self._types, self._writers, self._flag = types, writers, flag
        self.names, self.kind = list(types), Tuple((BOOL, *types.values()))

    def opening(self, is_first: Var) -> Assignments:
        unset = [(name, placeholder(kind)) for name, kind in self._types.items()]
        return [(self._flag.name, Const(False)), *unset]

    def rewritten(self, site: Site, nodes: list[Instruction]) -> list[Instruction]:
        noted = Assign(self._flag.name, Const(True), span=site.node.span)
        return [*nodes, noted] if site in self._writers else nodes

    def share(self) -> Value:
        return pack([(self._flag, BOOL), *((Var(n), kind) for n, kind in self._types.items())])

    def merge(self, m: Machine, earlier: Any, later: Any) -> Datum:
        return select(later.fields[0], later, earlier)

    def closing(self, merged: Var) -> tuple[Value | None, Assignments]:
        values: Assignments = [
            (name, pick(merged, self.kind, at)) for at, name in enumerate(self._types, 1)
        ]
        return pick(merged, self.kind, 0), values


class Best(Latest):
    """`if x > top: top, where = x, i`. The first variable is the one that is compared.

    Each chunk starts from the value before the loop, and its winner then meets the same test.
    """

    def __init__(
        self, types: dict[str, Type], writer: Site, flag: Var, test: Site, position: int, on: bool
    ) -> None:
        super().__init__(types, [writer], flag)
        self._test, self._position, self._on = cast(Operation, test.operation), position, on

    def opening(self, is_first: Var) -> Assignments:
        flag, _, *others = super().opening(is_first)
        return [flag, *others]

    def merge(self, m: Machine, earlier: Any, later: Any) -> Datum:
        rivals = [earlier.fields[1], later.fields[1]]
        wins = self._test.apply(m, *(rivals[::-1] if self._position else rivals)).cast(BOOL)
        return select(later.fields[0] & (wins if self._on else ~wins), later, earlier)
