"""What an expansion can ask for. Lowering supplies the abstract members."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Generic, TypeVar

from typeinfer.machine.checks import Check
from typeinfer.machine.folding import fold, wrapped
from typeinfer.machine.primitives import Primitive
from typeinfer.machine.records import Datum, Record
from typeinfer.machine.routines import NativeFunction
from typeinfer.machine.words import Number, Word
from typeinfer.types import ADDRESS, BOOL, INT, Scalar, Type

D = TypeVar("D", bound=Word | Record)
Steps = Sequence[tuple[Word, Word]]
"""Pairs of an index and a stride in bytes."""


class Cell(ABC, Generic[D]):
    """A variable of an expansion: what is set in a branch or a loop is read after it."""

    @abstractmethod
    def get(self) -> D: ...

    @abstractmethod
    def set(self, datum: D) -> None: ...


class Machine(ABC):
    fastmath = False
    """Whether the user allows float arithmetic to be reordered."""
    _access: str | None = None
    """The detail of loads and stores here."""

    # Words

    def constant(self, kind: Scalar, value: Any) -> Word:
        """A Python int stays as large as it is. It raises only if an instruction needs it."""
        if kind.is_integer and isinstance(value, float) and not value.is_integer():
            return Word(self, kind, "", value)  # a mistake, which the verifier will locate
        return Word(self, kind, "", int(value) if kind is INT else wrapped(kind, value))

    @abstractmethod
    def emit(
        self,
        primitive: Primitive,
        results: Sequence[Scalar],
        operands: Sequence[Word],
        detail: object = None,
    ) -> list[Word]: ...

    def compute(
        self, primitive: Primitive, result: Scalar, *operands: Word, detail: object = None
    ) -> Word:
        folded = fold(self, primitive, result, operands)
        return self.emit(primitive, (result,), operands, detail)[0] if folded is None else folded

    def overflowing(self, primitive: Primitive, left: Word, right: Word) -> list[Word]:
        return self.emit(primitive, (left.type, BOOL), (left, right))

    @abstractmethod
    def literal(self, value: object) -> Datum:
        """Any constant of the program."""

    # Memory

    def offset(self, address: Word, count: Number, stride: Number = 1) -> Word:
        index = self.constant(INT, 0).like(count)
        if index.constant == 0:
            return address
        return self.compute(Primitive.OFFSET, ADDRESS, address, index, index.like(stride))

    def load(self, kind: Scalar, address: Word, steps: Steps = ()) -> Word:
        place = address, *(word for step in steps for word in step)
        return self.compute(Primitive.LOAD, kind, *place, detail=self._access)

    def store(self, word: Word, address: Word, steps: Steps = ()) -> None:
        place = address, *(word for step in steps for word in step)
        self.emit(Primitive.STORE, (), (word, *place), self._access)

    def address_of(self, target: object) -> Word:
        """Where a Python object is. The code keeps it alive."""
        return self.emit(Primitive.OBJECT, (ADDRESS,), (), target)[0]

    @abstractmethod
    def borrow(self, target: object) -> Word:
        """An owner for a Python object that the code keeps alive."""

    @abstractmethod
    def object_of(self, owner: Word) -> Word:
        """The address of the Python object that an owner holds."""

    def stack(self, size: int) -> Word:
        return self.compute(Primitive.STACK, ADDRESS, detail=size)

    def scratch(self, size: int) -> Word:
        """Stack memory that lasts only to the end of the operation being expanded."""
        return self.stack(size)

    @abstractmethod
    def allocate(self, size: Word, *, zeroed: bool = False) -> tuple[Word, Word]:
        """An owner and its `size` bytes, or `MemoryError`. Nothing need free them."""

    # Control

    @abstractmethod
    def cell(self, initial: D) -> Cell[D]: ...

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
        """`first and second()`"""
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

    # Failing

    @abstractmethod
    def fail_if(self, failed: Word, error: type[Exception], message: str, *values: Word) -> None:
        """Raise. Up to two ints fill the message's `{}`."""

    @abstractmethod
    def needs(self, check: Check) -> bool:
        """Whether the operation being expanded still has to make this check."""

    def check(self, check: Check, failed: Callable[[], Word], message: str, *values: Word) -> None:
        if self.needs(check):
            assert check.raises
            self.fail_if(failed(), check.raises, message, *values)

    @abstractmethod
    def work(self, amount: Number) -> None:
        """Account for about this many operations, and look for Ctrl-C if it is time to."""

    # Calls

    def call(self, function: NativeFunction, *arguments: Number) -> Any:
        """Call C or a routine. Gives a word, or None if the function has no result."""
        words = [
            each if isinstance(each, Word) else self.constant(function.parameters[i], each)
            for i, each in enumerate(arguments)
        ]
        results = [function.result] if function.result else []
        return next(iter(self.emit(Primitive.CALL, results, words, function)), None)

    @abstractmethod
    def call_python(
        self, function: Callable[..., Any], arguments: Sequence[Datum], result: Type
    ) -> Any:
        """Call into the interpreter. A result of another type raises `TypeError`."""

    @abstractmethod
    def call_compiled(self, callee: Hashable, arguments: Sequence[Datum], result: Type) -> Datum:
        """Call another function of the program."""
