"""What an expansion can ask for. Lowering supplies the abstract members."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Generic, TypeVar

from cfg import Span
from typeinfer.machine.checks import Check
from typeinfer.machine.primitives import Primitive
from typeinfer.machine.records import Datum, Record
from typeinfer.machine.words import Emitter, Number, Word
from typeinfer.types import ADDRESS, BOOL, Type

D = TypeVar("D", bound=Word | Record)


class Cell(ABC, Generic[D]):
    """A variable of an expansion: what is set in a branch or a loop is read after it."""

    @abstractmethod
    def get(self) -> D:
        """The value that was set last."""

    @abstractmethod
    def set(self, datum: D) -> None:
        """Replace the value with one of the same type."""


class Machine(Emitter):
    """All that an expansion can ask for: primitives, control flow, failure, memory and calls."""

    fastmath = False
    """Whether the user allows float arithmetic to be reordered."""
    parallel = False
    """Whether the user wants large array operations threaded."""
    holds_gil = False
    """Whether no other thread runs Python, but during a poll or a call of the interpreter."""

    @abstractmethod
    def literal(self, value: object) -> Datum:
        """Any constant of the program."""

    def _draw(self, rule: str, reason: str) -> bool:
        """Ask for fuel for an optimisation of this expansion, which must be right without it."""
        return True

    def _standing_for(self, span: Span) -> AbstractContextManager[None]:
        """Around what an expansion emits in place of other code, whose source it then has."""
        return nullcontext()

    def _distrust(self) -> None:
        """Note that a user's expansion is about to run, so that what it builds is verified."""

    # Memory

    def address_of(self, target: object) -> Word:
        """Where a Python object is. The code keeps it alive."""
        return self.emit(Primitive.OBJECT, (ADDRESS,), (), target)[0]

    @abstractmethod
    def borrow(self, target: object) -> Word:
        """An owner for a Python object that the code keeps alive."""

    @abstractmethod
    def object_of(self, owner: Word) -> Word:
        """The address of the Python object that an owner holds."""

    def boxed(self, datum: Datum, kind: Type) -> Any:
        """A value as a reference to a Python object."""
        return self.call_python(lambda value: value, [datum], kind)

    def stack(self, size: int) -> Word:
        """The address of `size` bytes that last as long as the call."""
        return self.compute(Primitive.STACK, ADDRESS, detail=size)

    def scratch(self, size: int) -> Word:
        """Stack memory that lasts only to the end of the operation being expanded."""
        return self.stack(size)

    @abstractmethod
    def allocate(self, size: Word, *, zeroed: bool = False) -> tuple[Word, Word]:
        """An owner and its `size` bytes, or `MemoryError`. Nothing need free them."""

    # Control

    @abstractmethod
    def cell(self, initial: D) -> Cell[D]:
        """A new variable."""

    @abstractmethod
    def when(self, condition: Word, *, rarely: bool = False) -> AbstractContextManager[None]:
        """Run the body only if the condition holds."""

    @abstractmethod
    def choose(
        self,
        condition: Word,
        if_true: Callable[[], D],
        if_false: Callable[[], D],
        *,
        rarely: bool = False,
    ) -> D:
        """Run one of two expansions, which give one type."""

    def both(self, first: Word, second: Callable[[], Word]) -> Word:
        """The word for `first and second()`."""
        return self.choose(first, second, lambda: self.constant(BOOL, False))

    @abstractmethod
    def while_(
        self, condition: Callable[[], Word], *, small: bool = False, independent: bool = False
    ) -> AbstractContextManager[None]:
        """Repeat the body. A `small` loop is not worth unrolling or vectorising.

        In an `independent` one, no iteration loads or stores what another stores.
        """

    @contextmanager
    def count(
        self, stop: Word, start: Number = 0, *, small: bool = False, independent: bool = False
    ) -> Iterator[Word]:
        """Repeat the body for each index from `start` up to `stop`."""
        index = self.cell(stop.like(start))
        with self.while_(lambda: index.get() < stop, small=small, independent=independent):
            yield index.get()
            index.set(index.get().plus(1))

    def in_chunks(
        self,
        count: Word,
        patience: Word,
        run: Callable[[Word], None],
        *,
        finish: Callable[[Word], None] | None = None,
        is_call: bool = False,
    ) -> None:
        """Expand `run`, to run for each index below `count`, on any thread and in any order.

        Threads are called on once `patience` units of work have been done without them. `run` may
        use words from outside, but no cell, and an owner only if `lend` made it. If chunks raise,
        all before the first of them run to their ends, and its exception is raised here. Before
        that, `finish` is given the index of the last chunk that counts. It must not raise.
        A chunk that `is_call` of a part of this function puts that in the traceback itself.
        """
        with self.count(count) as index:
            run(index)
        if finish:
            finish(count - 1)

    def lend(self, datum: Datum) -> Datum:
        """The same value for the threads of this operation to share: it has no count to change."""
        return datum

    # Failing

    @abstractmethod
    def fail_if(self, failed: Word, error: type[Exception], message: str, *values: Word) -> None:
        """Raise. Up to two ints fill the message's `{}`."""

    @abstractmethod
    def needs(self, check: Check) -> bool:
        """Whether the operation being expanded still has to make this check."""

    def check(self, check: Check, failed: Callable[[], Word], message: str, *values: Word) -> None:
        """Raise the check's exception if `failed()`, unless a pass has removed the check."""
        if self.needs(check):
            assert check.raises
            self.fail_if(failed(), check.raises, message, *values)

    @abstractmethod
    def work(self, amount: Number) -> None:
        """Account for about this many operations, and poll for signals if it is time to."""

    def spend(self, amount: Number, *, in_loop: bool = False) -> None:
        """Like `work`, but the poll waits for the operation's end, so that no handler sees half.

        A call `in_loop` still polls once the operation has gone on for far too long.
        """
        self.work(amount)

    def handled_exception(self) -> Word:
        """An owner of what `sys.exception()` gives."""
        raise NotImplementedError("only the body of a compiled function handles exceptions")

    def pause(self, reason: Any, operand: Datum) -> Datum:
        """Give up control, for one of `cfg.ir.generators.Pause`. Gives what is sent back."""
        raise NotImplementedError("only the body of a generator pauses")

    # Calls

    def map_item(
        self,
        argument: Word,
        once: Callable[[], Word],
        many: Callable[[Machine, Word, Sequence[Word]], object],
    ) -> Word:
        """A pure function, whose result has its argument's type. `once` expands it.

        Lanes call `many`, with a count and the addresses of their arguments and their results.
        """
        return once()

    def leased(self) -> Word:
        """Without the GIL: the address of the bit generator whose lock this call holds, if any."""
        return self.constant(ADDRESS, 0)

    def take_lease(self, source: Word) -> None:
        """Try for the lock of a `Generator` or `RandomState`, until other code may next run."""

    @abstractmethod
    def call_python(
        self, function: Callable[..., Any], arguments: Sequence[Datum], result: Type
    ) -> Any:
        """Call into the interpreter. A result of another type raises `TypeError`."""

    @abstractmethod
    def call_compiled(self, callee: Hashable, arguments: Sequence[Datum], result: Type) -> Datum:
        """Call another function of the program."""

    def inline(self, body: Any, arguments: Sequence[Datum], declined: Callable[[], Datum]) -> Datum:
        """Run a library function's `Body` here, and then `declined` if it declines."""
        return declined()
