"""A typed graph to SSA: each node becomes primitives, in one walk over the blocks."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from cfg import (
    Assign,
    Branch,
    Const,
    FunctionGraph,
    Goto,
    Instruction,
    Perform,
    Raise,
    RequireBound,
    Return,
    Span,
)
from cfg.diagnostics import CompileError, Diagnostic
from cfg.ir.control import Attempt, EndAttempt, EndHandler
from cfg.ir.nodes import Unbind
from cfg.ir.values import Var
from hoopl import Label, Last, reverse_postorder
from lower.memory.ownership import count_references
from lower.ssa.bodies import BodyBuilder, Unit
from lower.ssa.interrupts import add_polls
from lower.ssa.ir import Block, Function
from lower.ssa.variables import Variables
from typeinfer.ir.conversions import ConvertIfBound
from typeinfer.ir.hints import Unlikely, Unpredictable
from typeinfer.ir.operation import Apply
from typeinfer.ir.work import work_of
from typeinfer.machine import Datum, Word, convert
from typeinfer.machine.conversions import truth
from typeinfer.machine.records import words_of
from typeinfer.types import Static, Type, erased, untagged

_Choice: TypeAlias = "Label | tuple[Word, _Choice, _Choice] | None"


def lower_graph(
    function: FunctionGraph,
    types: Sequence[Type],
    result: Type,
    unit: Unit,
    symbol: str,
    *,
    is_recursive: bool,
    parallel: bool = False,
) -> Function:
    """A typed function in SSA form, with its polls and reference counts."""
    polled = add_polls(function)
    types = list(map(erased, types))
    m = BodyBuilder(unit, erased(result), parallel=parallel)
    arguments = [m.new_datum(*pair) for pair in zip(types, function.parameters, strict=True)]
    m.accounts.clear()  # arguments are borrowed
    m.span = function.span
    if is_recursive:
        m.require_stack()
        m.work(work_of(polled.graph.nodes()))
    variables = Variables(m, function, arguments)
    Walk(m, variables).run(polled)
    parameters = [word for argument in arguments for word in words_of(argument)]
    # LLVM would optimise a loop twice if it inlined it, and gain nothing.
    body = m.finish_body(symbol, parameters, inlinable=not variables.has_loops)
    manage_memory(m, body)
    return body


def manage_memory(m: BodyBuilder, body: Function) -> tuple[Word, int] | None:
    """Decide where a function's memory lies and when it is freed, unless it is never to run.

    Gives the address and the number of the slots that hold its references, if it has any.
    """
    if m.unit.is_survey:
        return None
    if m.accounts:  # a function that makes no owner need not load these
        from lower.memory import borrowing, pinning, stacking

        stacking.place_on_stack(m, body)
        borrowing.borrow_items(m, body)
        pinning.skip_pins(m, body)
    return count_references(m, body)


def no_lowering(node: Instruction) -> Diagnostic:
    """The error for a user's node or value that native code cannot run."""
    name = type(node.value if isinstance(node, Assign | Perform) else node).__name__
    way_out = "derive it from a node of hooplc.extend and define `expand`"
    if node.writes():
        way_out += " and `result_type`"
    if type(node) in (Assign, Perform):
        way_out = "call a declared operation in its place"
    return Diagnostic(
        f"{name} has no lowering to native code",
        node.span,
        help=f'{way_out}, or use backend="interpreter"',
    )


def _in_order(function: FunctionGraph) -> Iterator[Label]:
    """Reverse postorder, but with each attempt's body straight after it, and so before its handler.

    A part of the body that always raises is in no loop, and would otherwise follow the loop.
    """
    blocks, order = function.graph.blocks, reverse_postorder(function.graph, [function.entry])
    waiting = {label: rank for rank, label in enumerate(order)}
    pending = order[::-1]
    while pending:
        if waiting.pop(label := pending.pop(), None) is None:
            continue
        yield label
        if type(last := blocks[label].last) is Attempt:
            body = [last.body]
            for part in body:
                if EndAttempt not in map(type, blocks[part].middles):
                    body += [each for each in blocks[part].successors() if each not in body]
            pending += sorted(body, key=waiting.__getitem__, reverse=True)


class Walk:
    """The one walk over a graph's blocks."""

    def __init__(self, m: BodyBuilder, variables: Variables) -> None:
        self.m, self.variables = m, variables
        self._outside = m.landing
        self._landings: dict[Label, Block] = {}
        """Where a failure goes from each block that starts within an attempt."""

    def run(self, function: FunctionGraph) -> None:
        """Lower each node that control can reach, in reverse postorder.

        The function is that of the variables, whose analyses it shares, but with polls.
        """
        self.variables.jump(function.entry)
        for label in _in_order(self.variables.function):
            self.variables.land(label)
            if not self.variables.is_reached(label):
                continue
            self.m.landing = self._landings.get(label, self._outside)
            block = function.graph.blocks[label]
            self.m.span = self._place(block.first)
            self.variables.enter(label)
            for node in (*block.middles, block.last):
                self.m.start_node(node, self._place(node))
                try:
                    self._lower(node)
                except Exception as error:  # a mistake in an expansion, which may be a user's
                    if not isinstance(error, CompileError):
                        error.add_note(f"in `{node}`, at {node.span.filename}:{node.span.lineno}")
                    raise
            if self.m.landing is not self._outside:
                self._landings.update(dict.fromkeys(block.successors(), self.m.landing))

    def _place(self, node: Instruction) -> Span:
        return node.span

    def _lower(self, node: Instruction) -> None:
        m, variables = self.m, self.variables
        match node:
            case Assign(target, Apply() as value):
                variables.set(target, self._apply(value))
            case Assign(target, Var(name)):
                variables.set(target, variables.get(name))
            case Assign(target, Const() as value):
                variables.set(target, self._read(value))
            case Perform(Apply() as value):
                self._apply(value)
            case Perform(Var() | Const()):
                pass
            case Goto(label):
                variables.jump(label)
            case Branch(condition, if_true, if_false):
                test = truth(m, self._read(condition))
                rarely, evenly = isinstance(node, Unlikely), isinstance(node, Unpredictable)
                variables.fork(test, if_true, if_false, rarely=rarely, unpredictable=evenly)
            case RequireBound(name):
                m.fail_if(~variables.is_bound(name), UnboundLocalError, node.message)
            case ConvertIfBound(name, kind):
                variables.convert(name, kind)
            case Return(result):
                m.return_(convert(m, self._read(result), m.result))
            case Raise():
                self._raise([self._read(operand) for operand in node.operands])
            case Attempt(body, handler):
                self._landings[body] = variables.attempt(body, handler)
            case EndAttempt():
                m.landing = self._outside
            case EndHandler(outer):
                m.end_handler(words_of(self._read(outer)))
            case Unbind(name):
                variables.unbind(name)
            case _:
                self._expand(node)

    def _read(self, operand: Var | Const) -> Datum:
        if isinstance(operand, Const):
            return self.m.literal(operand.value)
        if (datum := self.variables.get(operand.name)) is None:
            way_out = "a stage did this, and `verify=True` names it; specialise again after it"
            raise CompileError(
                [Diagnostic(f"'{operand}' has no one type", self.m.span, (), way_out)]
            )
        return datum

    def _apply(self, value: Apply) -> Datum:
        operands = [self._read(operand) for operand in value.arguments]
        with self.m.expanding(value.operation, operands):
            result: Datum = value.operation.apply(self.m, *operands)
        return result

    def _raise(self, operands: list[Datum]) -> None:
        m = self.m
        known = [kind.value for operand in operands if type(kind := operand.type) is Static]
        if len(known) == len(operands):
            self._end_with(*known)
        else:
            with m.expanding(None, operands):
                m.raise_with(operands)
            self._end_with(SystemError, "an exception was lost")

    def _end_with(self, error: type[BaseException], *arguments: object) -> None:
        self.m.raise_(error, arguments)
        self.m.return_(self.m.zero(self.m.result))

    # Nodes that users declare

    def _expand(self, node: Instruction) -> None:
        if not (hasattr(node, "expand") and hasattr(node, "_expanded")):
            raise CompileError([no_lowering(node)])
        operands = [self._read(operand) for operand in node.operands]
        with self.m.expanding(None, operands):
            plain = [convert(self.m, each, untagged(each.type)) for each in operands]
            outcome = node._expanded(self.m, plain)
        if isinstance(node, Last):
            self._choose(outcome)
        for name in node.writes():
            self.variables.set(name, outcome)

    def _choose(self, choice: _Choice) -> None:
        """A label, or a condition and the choices for when it holds and when it does not."""
        m = self.m
        if isinstance(choice, Label):
            self.variables.jump(choice)
        elif choice is None:
            self._end_with(SystemError, "a node with no successor did not raise")
        else:
            condition, if_true, if_false = choice
            sides = m.new_block("edge"), m.new_block("edge")
            m.fork(truth(m, condition), *sides)
            for side, rest in zip(sides, (if_true, if_false), strict=True):
                m.start(side)
                self._choose(rest)
