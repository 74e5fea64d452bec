"""The lattice of environments for one function, with what it does at the heads of loops.

Specialising is not monotone in the strict order of types, since a first visit can find a type
that a later one does not:

    x = v = 0.0
    for a in float32s:
        x += v * dt     # a float while `v` is 0.0, and a float32 once `v` is known to be one
        v += a

A head accumulates, so that float would stay as a mismatch. In NumPy's order, where a Python number
is below every NumPy type that it promotes to, the results only rise. So a head *presumes* that
order, and `confirms` tells afterwards whether the edges of the solution meet strictly.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from cfg import Assign, BinOp, Call, Const, FunctionGraph, Var, live_variables
from cfg.ir import intrinsics
from cfg.ir.nodes import is_temporary
from hoopl import Label, Loop, loop_nest
from hoopl.graphs.traversal import loops_within
from typeinfer.analysis.definitions import Definitions, Phi
from typeinfer.inference.environment import Edge, Environment, Environments, Evaluate
from typeinfer.types import INT, Compound
from typeinfer.types.facts import UNBOUND, Fact, fact_of_type
from typeinfer.types.joins import StrictTypes, presumed, without_shifting_constants

MANY_CARRIED = 16
"""A loop that carries more variables, or a tuple of more items, is helped towards its fixpoint."""


class LoopHeads(Environments):
    """Environments that presume, accelerate and narrow where a loop of the function starts."""

    def __init__(
        self,
        types: StrictTypes,
        function: FunctionGraph,
        evaluate: Evaluate,
        *,
        presumes: bool,
        forgets: bool,
    ) -> None:
        """It `forgets` dead variables only if no rule can add a read of one."""
        super().__init__(types)
        self._types, self._function, self._evaluate = types, function, evaluate
        self.presumes = presumes
        loops = loops_within(loop_nest(function.graph, [function.entry]))
        self.loops = {loop.head: loop for loop in loops}
        self._live = live_variables(function) if loops else {}
        self._written = {loop.head: _written_in(function, loop) for loop in loops}
        self.counters = {
            loop.head: _counters(function, loop, self._written[loop.head]) for loop in loops
        }
        """By its head, each loop's counters with their steps, or None for one that may vary."""
        self._dead = {
            head: [name for name in written if name not in self._live[head]] if forgets else []
            for head, written in self._written.items()
        }
        self.converting: set[Label] = set()
        """At least the labels at which a variable has another type than on some edge."""
        self.reached: set[Label] = set()
        self._in_doubt: set[str] = set()
        """The variables that have had a type at a head which the strict order did not give them."""

    @cached_property
    def _definitions(self) -> Definitions:
        return Definitions(self._function, self.loops.values())

    def entering(self, head: Label, facts: Environment) -> Environment:
        """The facts on an edge to a loop's head, without what would only take another visit.

        A dead variable that the loop assigns is forgotten. A counter is never constant, or the test
        `i < len(a)` would fold away, and the head of an inner loop would lose that bound for good.
        """
        for name in filter(facts.variables.__contains__, self._dead[head]):
            facts = facts.set(name, UNBOUND)
        for name in self.counters[head]:
            if (fact := facts.get(name)).constant and fact.type is INT:
                any_int = fact_of_type(INT).assigned_at(fact.place_of(fact.typed_atoms[0]))
                facts = facts.set(name, self._types.join(fact, any_int))
        return facts

    def extend(self, old: Environment, new: Environment, label: Label) -> tuple[Environment, bool]:
        """The join at a label. At a loop's head it is in NumPy's order, and may go higher."""
        risen: list[Fact] = []

        def join(mine: Fact, theirs: Fact) -> Fact:
            if (fact := self._types.join(mine, theirs)) is not mine:
                risen.append(fact)
            if any(side.type != fact.type and side.typed_atoms for side in (mine, theirs)):
                self.converting.add(label)
            return fact

        joined = Environment(*(one.merge(other, join) for one, other in zip(old, new, strict=True)))
        if not risen:
            return old, False
        if label in self.loops:
            if any(map(_needs_raising, risen)):
                joined = self._raised(label, old, joined)
            if joined == old:
                return old, False
            joined = self._accelerated(label, joined)
        return joined, True

    def widen(self, old: Environment, new: Environment) -> Environment:
        return new  # `extend` has put it above `old`, perhaps only in NumPy's order

    def narrow(self, old: Environment, new: Environment) -> Environment:
        """Drop a type that only an early visit found."""
        for name in sorted(self._in_doubt):
            if (fact := new.get(name)).type and fact.type != old.get(name).type:
                old = old.set(name, fact)
        return old

    def confirms(self, edges: Iterable[Edge]) -> bool:
        """Whether no head needs its presumptions."""
        return not self._in_doubt or all(
            self._types.join(arriving.get(name), leaving.get(name)).type == arriving.get(name).type
            for label, _, leaving, arriving in edges
            if label in self.loops
            for name in self._in_doubt.intersection(self._live[label])
        )

    def _raised(self, head: Label, old: Environment, joined: Environment) -> Environment:
        for name in sorted(self._live[head]):
            before, fact = old.get(name), joined.get(name)
            if fact is before or not _needs_raising(fact):
                continue
            if fact.type is None and self.presumes:
                self._in_doubt.add(name)
                joined = joined.set(name, presumed(fact))
            elif fact.type and fact.type == before.type:
                joined = joined.set(name, without_shifting_constants(before, fact))
        return joined

    def _accelerated(self, head: Label, facts: Environment) -> Environment:
        if len(written := self._written[head]) <= MANY_CARRIED:
            return facts
        carried = [Phi(head, name) for name in sorted(self._live[head]) if name in written]
        if len(carried) <= MANY_CARRIED:
            return facts
        from typeinfer.inference.acceleration import accelerated

        reached = self.reached.intersection(self.loops[head].labels)
        raised = accelerated(carried, facts, reached, self._definitions, self._evaluate, self._join)
        for name, fact in raised.items():
            if fact.type != facts.get(name).type:
                self._in_doubt.add(name)
                self.converting.add(head)
            facts = facts.set(name, fact)
        return facts

    def _join(self, old: Fact, new: Fact) -> Fact:
        joined = self._types.join(old, new)
        return presumed(joined) if self.presumes else joined


def _needs_raising(fact: Fact) -> bool:
    """Whether it is a mismatch, or a long tuple."""
    if isinstance(fact.type, Compound):
        return len(fact.items) > MANY_CARRIED
    return not fact.type and bool(fact.typed_atoms)


def _written_in(function: FunctionGraph, loop: Loop) -> Counter[str]:
    """How often a loop assigns each variable, temporaries aside."""
    nodes = (node for label in loop.labels for node in function.graph.blocks[label])
    return Counter(name for node in nodes for name in node.writes() if not is_temporary(name))


def _counters(function: FunctionGraph, loop: Loop, writes: Counter[str]) -> dict[str, int | None]:
    """The variables whose one assignment steps them at the end of an iteration."""
    blocks = (function.graph.blocks[label] for label in loop.labels)
    latches = (block for block in blocks if loop.head in block.successors())
    nodes = (node for block in latches for node in block if type(node) is Assign)
    steps = {node.target: _step_of(node) for node in nodes if writes[node.target] == 1}
    return {name: step for name, step in steps.items() if step != 0}


def _step_of(node: Assign) -> int | None:
    """What the node adds to its target, if that is known. It is 0 for a node that is no step."""
    match node.value:
        case BinOp("+" | "-" as sign, Var(node.target), Const(int(step))):
            return step if sign == "+" else -step
        case BinOp("+", Const(int(step)), Var(node.target)):
            return step
        case Call(Const(intrinsics.advance | intrinsics.advance_in_parallel), (_, by)):
            return by.value if type(by) is Const and type(by.value) is int else None
    return 0
