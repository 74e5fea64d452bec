"""The machine that a user's function is built on: it can fail, allocate and call Python.

Every compiled function takes two words after its arguments: how much work may be done before
the next poll, and the address of its entry's context (`lower/boundary/context.py`). It gives back
the work that is left, or -1 with a Python exception set, and then the words of its result.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeAlias

from cfg import Instruction, Span
from hoopl import Fuel
from hoopl._reads import pinned_view, read
from lower.boundary import capi, handling, routines
from lower.boundary.boxing import box, ints_of, unbox
from lower.boundary.calling import Caller, complaint_for, vector_call_for
from lower.boundary.context import LEASED, LIMIT, pin_once
from lower.boundary.leases import take_lease
from lower.boundary.matching import matches
from lower.memory import owners
from lower.runtime import calls
from lower.runtime.failures import Failure, FailureTable
from lower.ssa import ir
from lower.ssa.blocks import BlockBuilder
from lower.ssa.fuel import Account
from lower.ssa.ir import Block, Edge, Fork, Function
from typeinfer.ir.operation import Operation
from typeinfer.ir.python_calls import PythonCall
from typeinfer.ir.work import FULL_BUDGET
from typeinfer.machine import Check, Datum, NativeFunction, Record, Word
from typeinfer.machine.checks import POLL
from typeinfer.machine.primitives import Primitive
from typeinfer.machine.records import assemble, numbers_of, owners_of, word_types, words_of
from typeinfer.machine.words import Number, any_too_large, is_too_large
from typeinfer.types import (
    ADDRESS,
    BOOL,
    INT,
    NONE,
    OBJECT,
    OWNER,
    Array,
    Compound,
    Object,
    Records,
    Scalar,
    Type,
    leaves,
    type_of,
)
from typeinfer.types.model import INT_OVERFLOW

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


class BodyBuilder(BlockBuilder, Caller):
    """The machine for the body of one compiled function."""

    def __init__(self, unit: Unit, result: Type, *, parallel: bool = False) -> None:
        self._fresh_owners: list[Word] = []
        self._used: list[Word] = []
        self._unkept: Word | None = None
        super().__init__()
        self.unit, self.result, self.fastmath = unit, result, unit.fastmath
        self.holds_gil, self.parallel = not unit.nogil, parallel
        self.hidden_parameters = self.new_word(INT, "budget"), self.new_word(ADDRESS, "context")
        self.budget = self.cell(self.hidden_parameters[0])
        self.accounts: dict[Word, Account] = {}
        """For each owner, the account of the node that made it."""
        self.node = Instruction()
        self._account = Account(self.node, unit.fuel)
        self._operation: Operation | None = None
        self._scratch: dict[tuple[int, int], Word] = {}
        self._scratch_taken = 0
        self._copy_callee: Callable[[Hashable, Sequence[Datum]], Datum] | None = None
        """Set while a library function is being inlined, whose callees are inlined too."""
        self._may_poll = True
        """False inside a library function whose own poll was put off."""
        self._owes_poll = False
        self._error_exit = self.landing = self.new_landing("error")
        """`landing` is where a failure goes: to the error exit, or on its way to a handler."""
        self.failed_to: set[Block] = set()
        self._callers_exception: Word | None = None
        self.is_in_tracebacks = True
        """False where other code gives an exception this function's frame."""

    def new_word(self, kind: Scalar, hint: object = "") -> Word:
        word = super().new_word(kind, "budget" if hint is getattr(self, "budget", 0) else hint)
        if kind is OWNER:
            self._fresh_owners.append(word)
            self.accounts[word] = self._account
        return word

    def emit(
        self,
        primitive: Primitive,
        results: Sequence[Scalar],
        operands: Sequence[Word],
        detail: object = None,
    ) -> list[Word]:
        return super().emit(primitive, results, self.in_registers(operands), detail)

    def in_registers(self, words: Sequence[Word]) -> Sequence[Word]:
        """The words, after raising for any constant int among them that is too large."""
        if not any_too_large(words):
            return words
        self._fail(self.constant(BOOL, True), OverflowError, (INT_OVERFLOW,))
        return [word.like(0) if is_too_large(word) else word for word in words]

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
        if kept := [word for word in used + self._fresh_owners if word is not unkept]:
            self.emit(Primitive.KEEP, (), kept)
        self._used = []
        self._operation, self.cells = None, {self.budget: self.budget.get()}

    @contextmanager
    def nesting(self, copy_callee: Callable[[Hashable, Sequence[Datum]], Datum]) -> Iterator[None]:
        """Around the nodes of a graph that is part of one operation, which polls at its end."""
        outer = self._operation, self._fresh_owners, self._copy_callee, self.span
        cells, budget, may_poll = dict(self.cells), self.budget.get(), self._may_poll
        self._may_poll = self.needs(POLL)
        self._operation, self._fresh_owners, self._copy_callee = None, [], copy_callee
        yield
        self._operation, self._fresh_owners, self._copy_callee, self.span = outer
        self._owes_poll = self.budget.get() is not budget
        self.cells, self._may_poll = cells | self.cells, may_poll

    def _distrust(self) -> None:
        self.unit.has_users_code = True

    # Failing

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

    def raise_(self, error: type[BaseException], arguments: tuple[object, ...]) -> None:
        """Raise an exception whose arguments are constants."""
        self._fail(self.constant(BOOL, True), error, arguments)

    def raise_if(self, failed: Word, error: type[Exception], arguments: tuple[object, ...]) -> None:
        self._fail(failed, error, arguments)

    def raise_with(self, operands: Sequence[Datum]) -> None:
        error = self.call_python(operator.call, operands, OBJECT)
        self.call(handling.throw, *error.fields)
        self.propagate_if(self.constant(BOOL, True))

    def propagate_if(self, failed: Word) -> None:
        """Leave with the exception that is already set."""
        self._fail(failed, None, ())

    def _fail(
        self,
        failed: Word,
        error: type[BaseException] | None,
        arguments: tuple[object, ...],
        values: Sequence[Word] = (),
    ) -> None:
        if failed.constant and self._used:  # the end of the expansion may never be reached
            self.emit(Primitive.KEEP, (), self._used + self._fresh_owners)
        spans = self.span.frames() if self.is_in_tracebacks else ()
        frames = tuple(tuple(span[:6]) for span in spans)
        site = self.unit.failures.add(Failure(error, arguments, bool(values), frames))
        zero = self.constant(INT, 0)
        reported = [zero.like(site), *self.in_registers(values), zero, zero][:3]
        passed = self.new_block("checked")
        edges = Edge(self.landing, reported), Edge(passed, [])
        self.failed_to.add(self.landing)
        self.block.terminator = Fork(failed, *edges, self.span, rarely=True)
        self.start(passed)

    def work(self, amount: Number) -> None:
        before = self.budget.get()
        self.budget.set(before - amount)
        # An operation starts with no debt. LLVM takes a borrow from the subtraction's own flags.
        is_plain = isinstance(amount, int) and not self._owes_poll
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

    # Catching

    def new_landing(self, hint: str) -> Block:
        """A block for failures, which takes a site's number and the two values that it reports."""
        block = self.new_block(hint)
        block.parameters = [self.new_word(INT, each) for each in ("site", "a", "b")]
        return block

    def _land(self, landing: Block, fail: NativeFunction = routines.fail) -> None:
        self.start(landing)
        self.call(fail, self.address_of(self.unit.failures), *landing.parameters)

    def catch(self, landing: Block) -> None:
        """Start a landing, after which its exception is the one being handled."""
        if self._callers_exception is None:
            self.block = self.blocks[0]
            self._callers_exception = self.stack(8)
            self.store(self.constant(ADDRESS, 0), self._callers_exception)
        self._land(landing, handling.fail)
        self.call(handling.catch, self._callers_exception)

    def handled_exception(self) -> Word:
        owner: Word = self.call(handling.shared if self.unit.nogil else handling.held)
        self.propagate_if(owner.equals(0))
        return owner

    def end_handler(self, outer: Sequence[Word] = ()) -> None:
        """Go back to handling the exception that has this owner, or with none the caller's."""
        if outer:
            self.call(handling.resume, *outer)
        elif self._callers_exception is not None:
            self.call(handling.restore, self._callers_exception)

    # Memory and calls

    def scratch(self, size: int) -> Word:
        """Operations share it, so that a frame does not grow with their number."""
        self._scratch_taken += 1
        if (key := (self._scratch_taken, size)) not in self._scratch:
            here, self.block = self.block, self.blocks[0]
            self._scratch[key], self.block = self.stack(size), here
        return self._scratch[key]

    def allocate(self, size: Word, *, zeroed: bool = False) -> tuple[Word, Word]:
        owner = self.call(owners.allocate, size, int(zeroed))
        self._fail(owner.equals(0), MemoryError, ("unable to allocate {} bytes",), [size])
        return owner, owners.data_of(self, owner)

    def leased(self) -> Word:
        return capi.field(self, ADDRESS, self.hidden_parameters[1], LEASED)

    def take_lease(self, source: Word) -> None:
        self.propagate_if(self.call(take_lease, self.hidden_parameters[1], source).equals(0))

    def call_python(
        self, function: Callable[..., Any], arguments: Sequence[Datum], result: Type
    ) -> Any:
        for argument in arguments:
            self.in_registers(words_of(argument))  # raise now, before there is anything to free
        if isinstance(function, PythonCall) and (substitute := self.unit.substitute_for(function)):
            return substitute(self, arguments)
        if isinstance(function, PythonCall) and function.shortcut and not self.unit.nogil:
            from lower.boundary.shortcuts import SHORTCUTS

            return SHORTCUTS[function.shortcut](self, function, *arguments)
        gil = self.call(capi.PyGILState_Ensure) if self.unit.nogil else None
        vector = self.scratch(8 * len(arguments) + 8)
        for position, argument in enumerate(arguments):
            capi.set_field(self, vector, 8 * position, box(self, argument))
        target, keywords, is_method = vector_call_for(function, result)
        operands = self.hidden_parameters[1], self.address_of(target), vector, len(arguments)
        names = self.address_of(keywords) if keywords else 0
        returned = self.call(routines.call_object, *operands, names, is_method)
        return self._checked(function, returned, result, is_borrowed=False, gil=gil)

    def result_of(self, call: PythonCall, pointer: Word, *, is_borrowed: bool = False) -> Datum:
        return self._checked(call, pointer, call.result, is_borrowed=is_borrowed)

    def _checked(
        self,
        function: Any,
        pointer: Word,
        kind: Type,
        *,
        is_borrowed: bool,
        gil: Word | None = None,
    ) -> Datum:
        def leave_python() -> None:
            if not is_borrowed:
                self.call(capi.Py_DecRef, pointer)
            if gil is not None:
                self.call(capi.PyGILState_Release, gil)

        or_twin = isinstance(function, PythonCall) and function.is_item
        is_there = self.constant(BOOL, True) if is_borrowed else pointer.differs(0)
        is_right = self.both(is_there, lambda: matches(self, pointer, kind, or_twin=or_twin))
        with self.when(~is_right, rarely=True):
            self.call(
                routines.reject_result, self.address_of(complaint_for(function, kind)), pointer
            )
            leave_python()
            self.propagate_if(self.constant(BOOL, True))
        datum = unbox(self, pointer, kind, owners.hold if gil is None else owners.share, or_twin)
        # An int that does not fit, or a header that could not be made, leaves its exception set.
        suspect = self.constant(BOOL, gil is not None or Array in map(type, leaves([kind])))
        for word in ints_of(datum):
            suspect |= word.equals(-1)
        failed = self.both(suspect, lambda: self.call(capi.PyErr_Occurred).differs(0))
        leave_python()
        if failed.constant is not False:  # in our own words, so that no handler hides the limit
            self._fail(failed, OverflowError if ints_of(datum) else None, (INT_OVERFLOW,))
        return datum

    def before_other_code(self) -> None:
        pin_once(self, self.hidden_parameters[1])

    def need_not_keep(self, owner: Word) -> None:
        self._unkept = owner

    def adopted(self, pointer: Word, kind: Type) -> Record:
        self.propagate_if(pointer.equals(0))
        return Record(kind, [self.call(owners.adopt, pointer)])

    def boxed(self, datum: Datum, kind: Type) -> Any:
        self.in_registers(words_of(datum))
        if self.unit.nogil:
            boxed = self.call_python(calls.same, [datum], kind)
        else:
            boxed = self.adopted(box(self, datum), kind)
        self.emit(Primitive.KEEP, (), owners_of(datum))  # this may be no part of an operation
        return boxed

    def object_of(self, owner: Word) -> Word:
        return super().object_of(owner) if self.unit.nogil else owners.untagged(self, owner)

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
