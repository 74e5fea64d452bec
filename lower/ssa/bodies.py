"""The machine that a user's function is built on: it can fail, allocate and call Python.

Every compiled function takes two words after its arguments: how much work may be done before
the next poll, and the address of its entry's context (`lower/boundary/context.py`). It gives back
the work that is left, or -1 with a Python exception set, and then the words of its result.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeAlias

from cfg import Instruction, Span
from hoopl import Fuel
from hoopl._reads import pinned_view, read
from lower.boundary import capi, routines
from lower.boundary.boxing import unbox
from lower.boundary.context import LIMIT
from lower.memory import owners
from lower.runtime.failures import FailureTable
from lower.ssa import ir
from lower.ssa.blocks import BlockBuilder
from lower.ssa.callers import CallingBuilder
from lower.ssa.fuel import Account
from lower.ssa.ir import Function
from typeinfer.ir.operation import Operation
from typeinfer.ir.python_calls import PythonCall
from typeinfer.ir.work import FULL_BUDGET
from typeinfer.machine import Check, Datum, NativeFunction, Record, Word
from typeinfer.machine.checks import POLL
from typeinfer.machine.primitives import Primitive
from typeinfer.machine.records import assemble, numbers_of, owners_of, word_types, words_of
from typeinfer.machine.words import Number
from typeinfer.types import (
    ADDRESS,
    INT,
    NONE,
    Array,
    Compound,
    Object,
    Records,
    Scalar,
    Type,
    type_of,
)

OVERDRAFT = 2**28
"""How much further a whole-array operation goes before it polls part of the way through."""

Substitute: TypeAlias = Callable[["BodyBuilder", Sequence[Datum]], Datum]


class Unit(Protocol):
    """What the functions of one module share."""

    failures: FailureTable
    fuel: Fuel
    nogil: bool
    fastmath: bool
    has_users_code: bool
    is_survey: bool
    """Whether the code is only built for the escape analysis of containers to read."""
    outlined: list[Function]
    """The functions that were cut out of expansions."""

    @property
    def on_threads(self) -> Unit:
        """The unit for the module's code that runs on the pool's threads, without the GIL."""

    def substitute_for(self, call: PythonCall) -> Substitute | None:
        """What to build in place of a call of the interpreter, if anything."""

    @property
    def with_gil(self) -> Unit:
        """The unit for the module's code that only Python calls, such as a generator's."""

    def symbol_of(self, callee: Any) -> str:
        """The name of a compiled function in this module."""

    def in_chunks(self, m: BodyBuilder, *arguments: Any, **options: Any) -> None: ...

    def inline(
        self, m: BodyBuilder, body: Any, arguments: Sequence[Datum], declined: Callable[[], Datum]
    ) -> Datum: ...


class BodyBuilder(CallingBuilder):
    """The machine for the body of one compiled function."""

    def __init__(self, unit: Unit, result: Type, *, parallel: bool = False) -> None:
        self._fresh_owners: list[Word] = []
        self._used: list[Word] = []
        self._unkept: Word | None = None
        super().__init__(unit.failures, holds_gil=not unit.nogil)
        self.unit, self.result, self.fastmath = unit, result, unit.fastmath
        self.parallel = parallel
        self.budget = self.cell(self.hidden_parameters[0], "budget")
        self.accounts: dict[Word, Account] = {}
        """For each owner but those of the arguments, the account of the node that made it."""
        self.node = Instruction()
        self._account = Account(self.node, unit.fuel)
        self._operation: Operation | None = None
        self._copy_callee: Callable[[Hashable, Sequence[Datum]], Datum] | None = None
        """Set while a library function is being inlined, whose callees are inlined too."""
        self._may_poll = True
        """False inside a library function whose own poll was put off."""
        self._owes_poll = False

    def _note_owner(self, owner: Word) -> None:
        self._fresh_owners.append(owner)
        self.accounts[owner] = self._account

    def literal(self, value: Any) -> Datum:
        kind = type_of(value)
        if isinstance(kind, Compound):
            return Record(kind, [self.literal(item) for item in kind.take_apart(value)])
        if isinstance(kind, (Array, Records)):
            view = read(pinned_view, value)
            return unbox(self, self.address_of(view), kind, owners.borrow)
        if isinstance(kind, Object):
            return Record(kind, [self.borrow(value)])
        if not isinstance(kind, Scalar):
            return Record(kind)
        return assemble(kind, map(self.constant, word_types(kind), numbers_of(kind, value)))

    def start_node(self, node: Instruction, span: Span) -> None:
        """What is built from here on has this place in the source, and the node's account."""
        self.node, self.span, self._account = node, span, Account(node, self.unit.fuel)

    def _draw(self, rule: str, reason: str) -> bool:
        return self._account.draw(rule, reason)

    @contextmanager
    def expanding(self, operation: Operation | None, operands: Sequence[Datum]) -> Iterator[None]:
        """The context of one expansion. The memory that it touches stays alive to its end."""
        self._operation, self._fresh_owners, self._scratch_taken = operation, [], 0
        self._owes_poll = False
        used = self._used = [word for each in operands for word in owners_of(each)]
        yield
        if self._owes_poll and not self._copy_callee:
            self._poll_below(0)
        unkept, self._unkept = self._unkept, None
        counted = filter(self.accounts.__contains__, used + self._fresh_owners)
        if kept := [word for word in counted if word is not unkept]:
            self.emit(Primitive.KEEP, (), kept)
        self._used = []
        self._operation, self.cells = None, {self.budget: self.budget.get()}

    @contextmanager
    def nesting(self, copy_callee: Callable[[Hashable, Sequence[Datum]], Datum]) -> Iterator[None]:
        """Around the nodes of a graph that is part of one operation, which polls at its end."""
        outer = self._operation, self._fresh_owners, self._copy_callee, self.span
        cells, budget, may_poll = dict(self.cells), self.budget.get(), self._may_poll
        self._may_poll, owed = self.needs(POLL), self._owes_poll
        self._operation, self._fresh_owners, self._copy_callee = None, [], copy_callee
        yield
        self._operation, self._fresh_owners, self._copy_callee, self.span = outer
        self._owes_poll = owed or self.budget.get() is not budget
        self.cells, self._may_poll = cells | self.cells, may_poll

    def _distrust(self) -> None:
        self.unit.has_users_code = True

    # Checks and polls

    def needs(self, check: Check) -> bool:
        if check is POLL and not self._may_poll:
            return False
        return self._operation is None or check not in self._operation.removed

    def fail_if(self, failed: Word, error: type[Exception], message: str, *values: Word) -> None:
        if failed.constant is False:
            return
        operation = self._operation
        if operation and not any(c.raises for c in (*operation.checks, *operation.removed)):
            raise TypeError(f"{operation.name} can raise {error.__name__}, but declares no check")
        self._fail(failed, error, (message,), values)

    def _cut_short(self) -> None:
        if self._used:
            self.emit(Primitive.KEEP, (), self._used + self._fresh_owners)

    def work(self, amount: Number) -> None:
        before = self.budget.get()
        self.budget.set(before - amount)
        # LLVM takes a borrow from the subtraction's own flags, but a debt would not give one.
        # An operation starts with none, unless it is in a library function.
        is_plain = isinstance(amount, int) and not (self._owes_poll or self._copy_callee)
        self._poll_below(0, before.unsigned() < amount if is_plain else None)

    def spend(self, amount: Number, *, in_loop: bool = False) -> None:
        self.budget.set(self.budget.get() - amount)
        self._owes_poll = True
        if in_loop:
            self._poll_below(-OVERDRAFT)

    def _poll_below(self, least: int, is_below: Word | None = None) -> None:
        if not self.needs(POLL):  # between operations, a negative budget would mean failure
            self.budget.set(self.budget.get().at_least(0))
            return
        with self.when(self.budget.get() < least if is_below is None else is_below, rarely=True):
            self.propagate_if(self.call(routines.poll, self.hidden_parameters[1]).differs(0))
            self.budget.set(self.constant(INT, FULL_BUDGET))

    def require_stack(self) -> None:
        """Raise `RecursionError` if the stack has passed its limit."""
        limit = capi.field(self, ADDRESS, self.hidden_parameters[1], LIMIT)
        low = self.compute(Primitive.STACK_POINTER, ADDRESS) < limit
        self.fail_if(low, RecursionError, "maximum recursion depth exceeded")

    # Memory and calls

    def allocate(self, size: Word, *, zeroed: bool = False) -> tuple[Word, Word]:
        owner = self.call(owners.allocate, size, int(zeroed))
        self._fail(owner.equals(0), MemoryError, ("unable to allocate {} bytes",), [size])
        return owner, owners.data_of(self, owner)

    def call_python(
        self, function: Callable[..., Any], arguments: Sequence[Datum], result: Type
    ) -> Any:
        for argument in arguments:
            self.in_registers(words_of(argument))  # raise now, before there is anything to free
        if isinstance(function, PythonCall) and (substitute := self.unit.substitute_for(function)):
            return substitute(self, arguments)
        return super().call_python(function, arguments, result)

    def need_not_keep(self, owner: Word) -> None:
        self._unkept = owner

    def call_compiled(self, callee: Hashable, arguments: Sequence[Datum], result: Type) -> Datum:
        if self._copy_callee:
            return self._copy_callee(callee, arguments)
        symbol, context = self.unit.symbol_of(callee), self.hidden_parameters[1]
        budget, datum = call_body(self, symbol, arguments, self.budget.get(), context, result)
        self.propagate_if(budget < 0)
        self.budget.set(budget)
        return datum

    def inline(self, body: Any, arguments: Sequence[Datum], declined: Callable[[], Datum]) -> Datum:
        return self.unit.inline(self, body, arguments, declined)

    # Threads

    def in_chunks(self, *arguments: Any, **options: Any) -> None:
        self.unit.in_chunks(self, *arguments, **options)

    def lend(self, datum: Datum) -> Datum:
        return owners.lend(self, datum)

    @contextmanager
    def outlining(self) -> Iterator[None]:
        """Around the building of another function, for threads, within the same operation."""
        outer = dict(vars(self))
        BodyBuilder.__init__(self, self.unit.on_threads, NONE)
        kept = "span", "_account", "_operation", "_may_poll"
        vars(self).update({name: outer[name] for name in kept}, is_in_tracebacks=False)
        yield
        vars(self).update(outer)

    @contextmanager
    def without_polls(self) -> Iterator[None]:
        """Around code that must not let other code run."""
        may_poll, self._may_poll = self._may_poll, False
        yield
        self._may_poll = may_poll

    # Leaving

    def return_(self, datum: Datum) -> None:
        """Return a result, with what is left of the budget."""
        self.leave(self.budget.get(), *self.in_registers(words_of(datum)))

    def finish_body(self, symbol: str, parameters: Sequence[Word], *, inlinable: bool) -> Function:
        """The function that was built, with its error exit and hidden parameters."""
        self._land(self._error_exit)
        self.end_handler()
        self.leave(self.constant(INT, -1), *words_of(self.zero(self.result)))
        results = [INT, *word_types(self.result)]
        return self.finish(
            symbol, [*parameters, *self.hidden_parameters], results, inlinable=inlinable
        )


def calls_body(instruction: ir.Instruction) -> bool:
    """Whether `call_body` made it: no function of C's has results without a result type."""
    is_call = instruction.primitive is Primitive.CALL
    return is_call and bool(instruction.results) and instruction.detail.result is None


def call_body(
    m: BlockBuilder,
    symbol: str,
    arguments: Sequence[Datum],
    budget: Word,
    context: Word,
    result: Type,
) -> tuple[Word, Datum]:
    """Call a compiled function. Gives the budget that is left, or -1, and the result."""
    words = [*(word for argument in arguments for word in words_of(argument)), budget, context]
    function = NativeFunction(symbol, tuple(word.type for word in words), None)
    left, *results = m.emit(Primitive.CALL, [INT, *word_types(result)], words, function)
    return left, assemble(result, iter(results))
