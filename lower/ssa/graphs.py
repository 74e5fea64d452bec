"""A typed graph to SSA. Liveness keeps it pruned: a dead variable never gets a phi node."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from cfg import Const, FunctionGraph, live_variables
from cfg.diagnostics import CompileError, Diagnostic
from cfg.ir.nodes import (
    Assign,
    Branch,
    Goto,
    Instruction,
    Perform,
    Raise,
    RequireBound,
    Return,
    is_hidden,
)
from cfg.ir.values import Operand, Var
from hoopl import Label, Loop, loop_nest, reverse_postorder
from lower.runtime.failures import raise_exception
from lower.ssa.blocks import Arrival, Values
from lower.ssa.bodies import BodyBuilder, Unit
from lower.ssa.interrupts import add_polls, weight_of
from lower.ssa.ir import Function
from lower.ssa.ownership import count_references
from typeinfer.lattice.facts import UNBOUND
from typeinfer.machine import Datum, Word, convert
from typeinfer.machine.conversions import truth
from typeinfer.machine.records import words_of
from typeinfer.operations.operation import Apply
from typeinfer.types import BOOL, NONE, Static, Type


def lower_graph(
    function: FunctionGraph,
    types: Sequence[Type],
    result: Type,
    unit: Unit,
    symbol: str,
    *,
    is_recursive: bool,
) -> Function:
    function = add_polls(function)
    m = BodyBuilder(unit, result)
    arguments = [m.new_datum(*pair) for pair in zip(types, function.parameters, strict=True)]
    m.span = function.span
    if is_recursive:
        m.require_stack()
        m.work(weight_of(function.graph.nodes()))
    walk = _Walk(m, function)
    walk.run(dict(zip(function.parameters, arguments, strict=True)))
    parameters = [word for argument in arguments for word in words_of(argument)]
    # LLVM would optimise a loop twice if it inlined it, and gain nothing.
    return count_references(m, m.finish_body(symbol, parameters, inlinable=not walk.written))


def _flag(name: str) -> Hashable:
    """The key of the bool that says whether a variable is bound."""
    return name, "is bound"


class _Walk:
    def __init__(self, m: BodyBuilder, function: FunctionGraph) -> None:
        self.m, self.graph = m, function.graph.blocks
        self.order = reverse_postorder(function.graph, [function.entry])
        self.live = live_variables(function)
        self.blocks = {label: m.new_block(label.name or "block") for label in self.order}
        self.edge_counts = Counter(
            s for label in self.order for s in self.graph[label].successors()
        )
        self.checked = {n.name for n in function.graph.nodes() if type(n) is RequireBound}
        self.written: dict[Label, set[str]] = {}
        """For each loop's head, the variables that the loop assigns."""
        for loop in loop_nest(function.graph, [function.entry]):
            self._note_writes(loop)
        self.arrivals: dict[Label, list[Arrival]] = defaultdict(list)
        self.inherited: dict[Label, Values] = {}
        self.carried: dict[Label, dict[Hashable, Type]] = {}
        self.values: Values = {}

    def _note_writes(self, loop: Loop) -> None:
        nodes: Iterable[Any] = (node for label in loop.labels for node in self.graph[label])
        self.written[loop.head] = {name for node in nodes for name in node.writes()}
        for child in loop.children:
            self._note_writes(child)

    def run(self, arguments: Values) -> None:
        m = self.m
        self.values = {_flag(name): m.constant(BOOL, name in arguments) for name in self.checked}
        self.values |= arguments
        self._go_to(self.order[0])
        for label in self.order:
            block: Any = self.graph[label]
            m.span = block.first.span
            self._enter(label)
            for node in (*block.middles, block.last):
                m.span = node.span
                self._lower(node)

    # Edges

    def _enter(self, label: Label) -> None:
        m, block = self.m, self.blocks[label]
        if label in self.inherited:
            m.start(block)
            self.values = self.inherited.pop(label)
        else:
            arrivals = self.arrivals.pop(label)
            self._fill_gaps(arrivals)
            self.values = m.start_join(block, arrivals)
        if label in self.written:
            written = self.written[label]
            changing = {m.budget, *written, *map(_flag, written & self.checked)}
            carried = [key for key in self.values if key in changing]
            self.carried[label] = {key: self.values[key].type for key in carried}
            self.blocks[label] = head = m.new_block(label.name or "loop")
            block.name = f"before.{block.name}"
            self.values = m.start_loop(head, self.values, carried)
        m.cells = {m.budget: self.values.pop(m.budget)}

    def _fill_gaps(self, arrivals: list[Arrival]) -> None:
        """A variable that is unbound on some edges is checked before it is read."""
        brought = {key: datum for arrival in arrivals for key, datum in arrival.values.items()}
        for arrival in arrivals:
            if len(arrival.values) < len(brought):
                for key, datum in brought.items():
                    arrival.values.setdefault(key, self.m.zero(datum.type))

    def _carried_to(self, label: Label) -> Values:
        """The variables that are live at a label, with the types that they have there."""
        m, first = self.m, self.graph[label].first
        facts = getattr(first, "facts", None)
        values: Values = {}
        for name in sorted(self.live[label]):
            datum, fact = self.values.get(name), facts.get(name) if facts else UNBOUND
            if fact.type:
                datum = m.zero(fact.type) if datum is None else convert(m, datum, fact.type)
            if datum is not None and (fact.type or fact is UNBOUND):
                m.in_registers(words_of(datum))
                values[name] = datum
            if name in self.checked:
                values[_flag(name)] = self.values.get(_flag(name), m.constant(BOOL, False))
        values[m.budget] = m.budget.get()
        return values

    def _go_to(self, label: Label) -> None:
        m, values = self.m, self._carried_to(label)
        if (carried := self.carried.get(label)) is None:
            self.arrivals[label].append(m.jump(self.blocks[label], values))
        else:
            for key in carried.keys() - values.keys():
                values[key] = m.zero(carried[key])
            m.jump_carrying(self.blocks[label], values, carried)

    def fork(self, condition: Word, if_true: Label, if_false: Label, rarely: bool = False) -> None:
        """An edge into a join gets a block of its own, for the conversions that it needs."""
        m, labels = self.m, (if_true, if_false)
        sides = [
            self.blocks[label] if self.edge_counts[label] == 1 else m.new_block("edge")
            for label in labels
        ]
        m.fork(condition, sides[0], sides[1], rarely)
        for label, side in zip(labels, sides, strict=True):
            if self.edge_counts[label] == 1:
                names = self.live[label]
                kept = (*names, *map(_flag, names & self.checked))
                values = {key: self.values[key] for key in kept if key in self.values}
                self.inherited[label] = values | {m.budget: m.budget.get()}
            else:
                m.start(side)
                self._go_to(label)

    # Nodes

    def _read(self, operand: Operand) -> Any:
        return self.values[operand.name] if type(operand) is Var else self.m.literal(operand.value)  # type: ignore[union-attr]

    def _write(self, name: str, datum: Datum | None) -> None:
        if datum is None:  # a copy of a mismatched variable, which nothing will read
            self.values.pop(name, None)
        else:
            self.values[name] = datum
        if type(datum) is Word and datum.name[:1] == "." and not is_hidden(name):
            datum.name = name + datum.name
        if name in self.checked:
            self.values[_flag(name)] = self.m.constant(BOOL, True)

    def _lower(self, node: Instruction) -> None:
        m = self.m
        match node:
            case Assign(target, Apply() as value):
                self._write(target, self._apply(value))
            case Assign(target, Var(name)):
                self._write(target, self.values.get(name))
            case Assign(target, Const(constant)):
                self._write(target, m.literal(constant))
            case Perform(Apply() as value):
                self._apply(value)
            case Perform(Var() | Const()):
                pass
            case Goto(label):
                self._go_to(label)
            case Branch(condition, if_true, if_false):
                self.fork(truth(m, self._read(condition)), if_true, if_false)
            case RequireBound(name):
                m.fail_if(~self.values[_flag(name)], UnboundLocalError, node.message)
            case Return(result):
                m.return_(convert(m, self._read(result), m.result))
            case Raise():
                self._raise([self._read(operand) for operand in node.operands])
            case _:
                message = f"{type(node).__name__} has no lowering to native code"
                raise CompileError(
                    [Diagnostic(message, node.span, help='use backend="interpreter"')]
                )

    def _apply(self, value: Apply) -> Any:
        operands = [self._read(operand) for operand in value.arguments]
        with self.m.expanding(value.operation, operands):
            return value.operation.apply(self.m, *operands)

    def _raise(self, operands: list[Any]) -> None:
        m = self.m
        if all(type(operand.type) is Static for operand in operands):
            error, *arguments = (operand.type.value for operand in operands)
            m.raise_(error, tuple(arguments))
        else:
            with m.expanding(None, operands):
                m.call_python(raise_exception, operands, NONE)
            m.raise_(SystemError, ("an exception was lost",))
        m.return_(m.zero(m.result))
