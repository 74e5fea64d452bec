"""The machine's dealings with the interpreter: exceptions, and calls of Python."""

from __future__ import annotations

import operator
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from lower.boundary import capi, handling, routines
from lower.boundary.boxing import box, ints_of, unbox
from lower.boundary.calling import Caller, complaint_for, vector_call_for
from lower.boundary.context import LEASED, pin_once
from lower.boundary.leases import take_lease
from lower.boundary.matching import matches
from lower.memory import owners
from lower.runtime import calls
from lower.runtime.failures import Failure, FailureTable
from lower.ssa.blocks import BlockBuilder
from lower.ssa.ir import Block, Edge, Fork
from typeinfer.ir.python_calls import PythonCall
from typeinfer.machine import Datum, NativeFunction, Record, Word
from typeinfer.machine.primitives import Primitive
from typeinfer.machine.records import owners_of, words_of
from typeinfer.machine.words import any_too_large, is_too_large
from typeinfer.types import ADDRESS, BOOL, INT, OBJECT, Array, Type, leaves
from typeinfer.types.model import INT_OVERFLOW


class CallingBuilder(BlockBuilder, Caller):
    """The machine for a function that has an error exit, and its entry's context."""

    def __init__(self, failures: FailureTable, *, holds_gil: bool) -> None:
        super().__init__()
        self._failures, self.holds_gil = failures, holds_gil
        self.hidden_parameters = self.new_word(INT, "budget"), self.new_word(ADDRESS, "context")
        self._scratch: dict[tuple[int, int], Word] = {}
        self._scratch_taken = 0
        self._error_exit = self.landing = self.new_landing("error")
        """`landing` is where a failure goes: to the error exit, or on its way to a handler."""
        self.failed_to: set[Block] = set()
        self._callers_exception: Word | None = None
        self.is_in_tracebacks = True
        """False where other code gives an exception this function's frame."""

    # Failing

    def in_registers(self, words: Sequence[Word]) -> Sequence[Word]:
        """The words, after raising for any constant int among them that is too large."""
        if not any_too_large(words):
            return words
        self._fail(self.constant(BOOL, True), OverflowError, (INT_OVERFLOW,))
        return [word.like(0) if is_too_large(word) else word for word in words]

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
        if failed.constant:
            self._cut_short()
        spans = self.span.frames() if self.is_in_tracebacks else ()
        frames = tuple(tuple(span[:6]) for span in spans)
        site = self._failures.add(Failure(error, arguments, bool(values), frames))
        zero = self.constant(INT, 0)
        reported = [zero.like(site), *self.in_registers(values), zero, zero][:3]
        passed = self.new_block("checked")
        edges = Edge(self.landing, reported), Edge(passed, [])
        self.failed_to.add(self.landing)
        self.block.terminator = Fork(failed, *edges, self.span, rarely=True)
        self.start(passed)

    @abstractmethod
    def _cut_short(self) -> None:
        """Note a sure failure, after which the end of the expansion is never reached."""

    # Catching

    def new_landing(self, hint: str) -> Block:
        """A block for failures, which takes a site's number and the two values that it reports."""
        block = self.new_block(hint)
        block.parameters = [self.new_word(INT, each) for each in ("site", "a", "b")]
        return block

    def _land(self, landing: Block, fail: NativeFunction = routines.fail) -> None:
        self.start(landing)
        self.call(fail, self.address_of(self._failures), *landing.parameters)

    def catch(self, landing: Block) -> None:
        """Start a landing, after which its exception is the one being handled."""
        if self._callers_exception is None:
            self.block = self.blocks[0]
            self._callers_exception = self.stack(8)
            self.store(self.constant(ADDRESS, 0), self._callers_exception)
        self._land(landing, handling.fail)
        self.call(handling.catch, self._callers_exception)

    def handled_exception(self) -> Word:
        owner: Word = self.call(handling.held if self.holds_gil else handling.shared)
        self.propagate_if(owner.equals(0))
        return owner

    def end_handler(self, outer: Sequence[Word] = ()) -> None:
        """Go back to handling the exception that has this owner, or with none the caller's."""
        if outer:
            self.call(handling.resume, *outer)
        elif self._callers_exception is not None:
            self.call(handling.restore, self._callers_exception)

    # Calls

    def scratch(self, size: int) -> Word:
        """Operations share it, so that a frame does not grow with their number."""
        self._scratch_taken += 1
        if (key := (self._scratch_taken, size)) not in self._scratch:
            here, self.block = self.block, self.blocks[0]
            self._scratch[key], self.block = self.stack(size), here
        return self._scratch[key]

    def leased(self) -> Word:
        return capi.field(self, ADDRESS, self.hidden_parameters[1], LEASED)

    def take_lease(self, source: Word) -> None:
        self.propagate_if(self.call(take_lease, self.hidden_parameters[1], source).equals(0))

    def call_python(
        self, function: Callable[..., Any], arguments: Sequence[Datum], result: Type
    ) -> Any:
        if isinstance(function, PythonCall) and function.shortcut and self.holds_gil:
            from lower.boundary.shortcuts import SHORTCUTS

            return SHORTCUTS[function.shortcut](self, function, *arguments)
        gil = None if self.holds_gil else self.call(capi.PyGILState_Ensure)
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

    def adopted(self, pointer: Word, kind: Type) -> Record:
        self.propagate_if(pointer.equals(0))
        return Record(kind, [self.call(owners.adopt, pointer)])

    def boxed(self, datum: Datum, kind: Type) -> Any:
        self.in_registers(words_of(datum))
        if not self.holds_gil:
            boxed = self.call_python(calls.same, [datum], kind)
        else:
            boxed = self.adopted(box(self, datum), kind)
        self.emit(Primitive.KEEP, (), owners_of(datum))  # this may be no part of an operation
        return boxed

    def object_of(self, owner: Word) -> Word:
        return owners.untagged(self, owner) if self.holds_gil else super().object_of(owner)
