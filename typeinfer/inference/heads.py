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

from collections import Counter, deque
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TypeAlias

from cfg import Assign, BinOp, Call, Const, FunctionGraph, Var, live_variables
from cfg.ir import intrinsics
from cfg.ir.nodes import is_temporary
from hoopl import Label, Loop, loop_nest
from hoopl.graphs.traversal import loops_within
from typeinfer.inference.environment import Environment, Environments
from typeinfer.types import INT
from typeinfer.types.facts import Fact, fact_of_type
from typeinfer.types.joins import StrictTypes, presumed, without_shifting_constants

MANY_CARRIED = 16
"""A loop that carries more variables, or a tuple of more items, is helped towards its fixpoint."""

Evaluate: TypeAlias = Callable[[Assign, Environment], Fact]
"""What a generic assignment would write, once it was specialised and folded."""


class LoopHeads(Environments):
    """Environments that presume, accelerate and narrow where a loop of the function starts."""

    def __init__(
        self, types: StrictTypes, function: FunctionGraph, evaluate: Evaluate, *, presumes: bool
    ) -> None:
        super().__init__(types)
        self._types, self._function, self._evaluate = types, function, evaluate
        self.presumes = presumes
        loops = loops_within(loop_nest(function.graph, [function.entry]))
        self.loops = {loop.head: loop for loop in loops}
        self._counters = {loop.head: _counters(function, loop) for loop in loops}
        self._reached: set[Label] = set()
        self._mismatched: set[str] = set()
        """The variables that have been live at a head with no strict type."""

    @cached_property
    def _live(self) -> dict[Label, list[str]]:
        live = live_variables(self._function)
        return {head: sorted(live[head]) for head in self.loops}

    def entering(self, label: Label, facts: Environment) -> Environment:
        """The facts with which a block starts. A loop's counter is never constant at its head.

        Taking it to be on the first visit would fold away the test `i < len(a)`, and the head of
        an inner loop would lose that bound for good.
        """
        self._reached.add(label)
        for name in self._counters.get(label, ()):
            if (fact := facts.get(name)).constant and fact.type is INT:
                any_int = fact_of_type(INT).assigned_at(fact.place_of(fact.typed_atoms[0]))
                facts = facts.set(name, self._types.join(fact, any_int))
        return facts

    def extend(self, old: Environment, new: Environment, label: Label) -> tuple[Environment, bool]:
        joined = self.join(old, new)
        if joined is old or label not in self.loops:
            return joined, joined != old
        for name in self._live[label]:
            if (fact := joined.get(name)) is (before := old.get(name)):
                continue
            if fact.type is None and self.presumes and fact.typed_atoms:
                self._mismatched.add(name)
                joined = joined.set(name, presumed(fact))
            elif fact.type and before.type == fact.type and len(fact.items) > MANY_CARRIED:
                joined = joined.set(name, without_shifting_constants(before, fact))
        if joined == old:
            return old, False
        return self._accelerated(label, joined), True

    def widen(self, old: Environment, new: Environment) -> Environment:
        return new  # `extend` has put it above `old`, perhaps only in NumPy's order

    def narrow(self, old: Environment, new: Environment) -> Environment:
        """Drop a type that only an early visit found."""
        for name in sorted(self._mismatched):
            if (fact := new.get(name)).type and fact.type != old.get(name).type:
                old = old.set(name, fact)
        return old

    def confirms(self, edges: Iterable[tuple[Label, Environment, Environment]]) -> bool:
        """Whether no head needs its presumptions, given each edge's target and its two facts."""
        return not self._mismatched or all(
            self._types.join(arriving.get(name), leaving.get(name)).type == arriving.get(name).type
            for label, leaving, arriving in edges
            if label in self.loops
            for name in self._mismatched.intersection(self._live[label])
        )

    def _accelerated(self, head: Label, facts: Environment) -> Environment:
        """Raise what depends on the variables that rose, by following definitions to their uses.

        In `a = b; b = c; c = x`, each visit would take the type of `x` one variable further.
        This only ever raises facts, and the engine still has to find them a fixpoint.
        """
        if len(self._live[head]) <= MANY_CARRIED:
            return facts
        blocks = self._function.graph.blocks
        reached = (blocks[at] for at in self.loops[head].labels if at in self._reached)
        nodes = [node for block in reached for node in block if type(node) is Assign]
        writes = Counter(node.target for node in nodes)
        carried = [name for name in self._live[head] if name in writes]
        if len(carried) <= MANY_CARRIED:
            return facts
        readers: dict[str, list[int]] = {}
        for index, node in enumerate(nodes):
            for name in node.reads():
                readers.setdefault(name, []).append(index)
        raised, pending, waiting = facts, deque(range(len(nodes))), set(range(len(nodes)))
        while pending:
            waiting.remove(index := pending.popleft())
            old = raised.get(name := (node := nodes[index]).target)
            new = self._types.join(old, self._evaluate(node, raised))
            # Of several assignments, one may only reach the head after another has undone it.
            keeps_type = writes[name] == 1 or is_temporary(name) or old.type in (None, new.type)
            if new is not old and new.type and keeps_type:
                raised = raised.set(name, new)
                pending += (reader for reader in readers.get(name, ()) if reader not in waiting)
                waiting.update(readers.get(name, ()))
        for name in carried:
            facts = facts.set(name, raised.get(name))
        return facts


def _counters(function: FunctionGraph, loop: Loop) -> list[str]:
    """The variables whose one assignment steps them at the end of an iteration."""
    blocks = [function.graph.blocks[label] for label in loop.labels]
    writes = Counter(name for block in blocks for node in block for name in node.writes())
    latches = (block for block in blocks if loop.head in block.successors())
    steps = (node.target for block in latches for node in block if _is_step(node))
    return [name for name in steps if writes[name] == 1]


def _is_step(node: object) -> bool:
    if type(node) is not Assign:
        return False
    match node.value:
        case BinOp("+" | "-", Var(node.target), Const(int(step))) | BinOp(
            "+", Const(int(step)), Var(node.target)
        ):
            return step != 0
        case Call(Const(intrinsics.advance)):
            return True
    return False
