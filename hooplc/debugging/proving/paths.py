"""The ways through a node, or through the small graph that replaces it.

One walk serves both the proof, whose values are terms, and the run that confirms a counterexample.
A generic node means the operation that the table has for its operands' types.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from cfg import Assign, Branch, Const, Enter, Goto, Perform, Raise, RequireBound, Return, Var
from cfg.ir.nodes import RETURN, Unbind
from cfg.ir.values import Operand, UnaryOp, Value
from hoopl import Label, O
from hoopl.graphs.graph import AnyGraph, label_of
from typeinfer.inference.environment import Environment
from typeinfer.inference.transfer import typed
from typeinfer.ir.calls import Invocation
from typeinfer.ir.operation import Apply
from typeinfer.ir.table import AlwaysRaises, Context, Unsupported
from typeinfer.machine.evaluator import Unmodelled
from typeinfer.types.facts import UNBOUND, Fact, fact_of_constant

MOST_STEPS = 400
"""Over all paths. It ends a walk that has met a loop or a recursion."""


class Ending(NamedTuple):
    """How a path leaves: by a jump to a label, by an exception of a class, or otherwise."""

    verb: str
    target: object = None


FALLS_THROUGH, RETURNS = Ending("goes on"), Ending("returns")
UNDEFINED = Ending("has no defined behaviour")


def raising(error: type[BaseException]) -> Ending:
    """The ending of a path that raises."""
    return Ending(f"raises {error.__name__}", error)


def arguments_of(node: Raise) -> list[str]:
    """The variables that stand for the exception's arguments."""
    return [f"args[{position}]" for position in range(len(node.arguments))]


class Observed(NamedTuple):
    """The variables that a node or its replacement writes, and that something else may read."""

    usually: frozenset[str]
    by_handler: frozenset[str] = frozenset()
    """Those that matter once it has raised."""

    def after(self, ending: Ending | None) -> list[str]:
        """Those that matter on a path that ends so."""
        is_raised = ending and isinstance(ending.target, type)
        return sorted(self.by_handler if is_raised else self.usually)


class Held(NamedTuple):
    """What a variable holds."""

    fact: Fact
    value: Any
    is_bound: Any = True


class Path(NamedTuple):
    """One way through some nodes: when it is taken, and what it has done so far."""

    facts: Environment
    written: Mapping[str, Held] = {}
    condition: Any = True
    memory: Any = None
    ending: Ending | None = None

    def writing(self, name: str, held: Held) -> "Path":
        """This path after a write."""
        written = {**self.written, name: held}
        return self._replace(facts=self.facts.set(name, held.fact), written=written)

    def where(self, condition: Any, ending: Ending | None = None) -> "Path":
        """The part of this path on which a condition holds."""
        return self._replace(condition=self.condition & condition, ending=ending)


Outcomes = Iterator[tuple[Path, Held | None]]
"""Each path out of a value's computation, with the result unless the path has ended."""


class Walk(ABC):
    """Runs nodes from a state of which `facts` hold. A subclass says what values are."""

    def __init__(self, facts: Environment, context: Context) -> None:
        self.facts, self._context = facts, context
        self._steps = 0

    @abstractmethod
    def initial(self, name: str) -> Held:
        """What a variable holds at the start."""

    @abstractmethod
    def literal(self, constant: Const) -> Any:
        """The value of a constant."""

    @abstractmethod
    def truth(self, value: Any) -> Any:
        """The condition that a bool's value stands for."""

    @abstractmethod
    def apply(self, value: Apply, operands: Sequence[Held], path: Path) -> Outcomes:
        """Run a typed operation."""

    def read(self, operand: Operand, path: Path) -> Held:
        """What an operand holds at the end of a path."""
        if isinstance(operand, Const):
            return Held(fact_of_constant(operand), self.literal(operand))
        return path.written.get(operand.name) or self.initial(operand.name)

    def paths(self, graph: AnyGraph) -> list[Path]:
        """Every path from the graph's entry to its ending."""
        blocks = {label_of(block): block.nodes for block in graph.all_blocks()}
        first = None if graph.shape[0] is O else next(iter(blocks))
        return list(self._from(blocks, blocks[first], Path(self.facts)))

    def _from(
        self, blocks: Mapping[Any, Sequence[Any]], nodes: Sequence[Any], path: Path
    ) -> Iterator[Path]:
        if path.condition is False:
            return
        if path.ending is None and nodes:
            for after in self._step(nodes[0], path):
                yield from self._from(blocks, nodes[1:], after)
        elif path.ending and isinstance(label := path.ending.target, Label) and label in blocks:
            yield from self._from(blocks, blocks[label], path._replace(ending=None))
        else:
            yield path._replace(ending=path.ending or FALLS_THROUGH)

    def _step(self, node: Any, path: Path) -> Iterator[Path]:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise Unmodelled("a loop, or so many paths")
        match node:
            case Enter():
                yield path
            case Assign(target=name, value=value):
                for after, held in self._evaluate(value, path):
                    yield after.writing(name, held) if held else after
            case Perform(value=value):
                yield from (after for after, _ in self._evaluate(value, path))
            case Goto(target=target):
                yield path._replace(ending=_jump(target))
            case Branch(condition=condition, if_true=if_true, if_false=if_false):
                for after, held in self._evaluate(UnaryOp("not", condition), path):
                    is_false = self.truth(held.value) if held else True
                    yield after.where(is_false, _jump(if_false) if held else after.ending)
                    yield after.where(is_false ^ True, _jump(if_true))
            case RequireBound(name=name):
                is_bound = self.read(Var(name), path).is_bound
                yield path.where(is_bound)
                yield path.where(is_bound ^ True, raising(UnboundLocalError))
            case Unbind(name=name):
                yield path.writing(name, Held(UNBOUND, None, False))
            case Return(result=result):
                yield path.writing(RETURN, self.read(result, path))._replace(ending=RETURNS)
            case Raise(exception=Const(type() as error), arguments=arguments):
                for name, argument in zip(arguments_of(node), arguments, strict=True):
                    path = path.writing(name, self.read(argument, path))
                yield path._replace(ending=raising(error))
            case _:
                raise Unmodelled(f"`{node}`")

    def _evaluate(self, value: Value, path: Path) -> Outcomes:
        if isinstance(value, Var | Const):
            return iter([(path, self.read(value, path))])
        try:
            found = value if type(value) is Apply else typed(value, path.facts, self._context)
        except AlwaysRaises as always:
            return iter([(path._replace(ending=raising(always.error_class)), None)])
        except Unsupported:
            found = None
        if found is None:
            raise Unmodelled(f"`{value}`, which has no typed form")
        operands = [self.read(each, path) for each in found.arguments]
        if type(call := found.operation.detail) is Invocation and call.can_be_inlined:
            return self._call(call, operands, path)
        return self.apply(found, operands, path)

    def _call(self, call: Invocation, operands: Sequence[Held], path: Path) -> Outcomes:
        """A call means its callee's source, run on variables of its own."""
        callee = self._context.callees.generic_graph(call.callee)
        inner = path
        for name in {name for node in callee.graph.nodes() for name in node.writes()}:
            inner = inner.writing(name, Held(UNBOUND, None, False))
        for name, source in zip(callee.parameters, call.sources, strict=True):
            given = self.read(source, path) if isinstance(source, Const) else operands[source]
            inner = inner.writing(name, given)
        blocks = {label: block.nodes for label, block in callee.graph.blocks.items()}
        for end in self._from(blocks, blocks[callee.entry], inner):
            back = end._replace(facts=path.facts, written=path.written)
            is_back = end.ending is RETURNS
            yield (back._replace(ending=None), end.written[RETURN]) if is_back else (back, None)


def _jump(label: Label) -> Ending:
    return Ending(f"goes to {label.name or 'another block'}", label)
