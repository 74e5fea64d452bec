"""A machine that runs an expansion on values, by the primitives' meanings alone.

An expansion is recorded as nested steps, which then run under a mask: a branch narrows the mask,
and a failure takes its part out for good. For Python's numbers the mask is one bool. For lanes it
would be one bool each, and for a solver the condition of the path.
"""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from typeinfer.machine.checks import Check
from typeinfer.machine.machine import Cell, D, Machine
from typeinfer.machine.meanings import MEANINGS, Domain, Typing, Value, traps
from typeinfer.machine.primitives import NativeFunction, Primitive
from typeinfer.machine.records import Datum, assemble, numbers_of, word_types, words_of
from typeinfer.machine.vectors import lanewise
from typeinfer.machine.words import Number, Word, any_too_large
from typeinfer.types import BOOL, OWNER, Compound, Scalar, Static, Type, Union, type_of
from typeinfer.types.model import INT_OVERFLOW, Encoded

Step: TypeAlias = Callable[["Run"], None]


class Unmodelled(Exception):
    """An expansion needs more than primitives give: the heap's owners, or another function."""


class Failure(NamedTuple):
    """An exception, and the condition under which the expansion ends with it."""

    condition: Value
    error: type[Exception]
    message: str
    values: Sequence[Value]


class Run:
    """The state of one run of the recorded steps."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.mask: Value = True
        self.failures: list[Failure] = []
        self._words: dict[int, tuple[Value, Value]] = {}
        """By a word's identity, its value and whether that is defined."""

    def peek(self, word: Word) -> tuple[Value, Value]:
        """A word's value, and whether it is defined."""
        if word.constant is not None:
            return self.domain.constant(word.type, word.constant), True
        zero = {"b": False, "f": 0.0}.get(word.type.kind, 0)
        # A word has none after steps that always fail, which a solver's mask may not show.
        return self._words.get(id(word)) or (self.domain.constant(word.type, zero), False)

    def use(self, word: Word) -> Value:
        """A word's value, which must be defined."""
        value, defined = self.peek(word)
        self.domain.forbid(self.mask & (defined ^ True))
        return value

    def assign(self, word: Word, *state: Value) -> None:
        """Give a word a value and its definedness, where the mask holds."""
        old = self._words.get(id(word), state)
        value, defined = (self.domain.choose(self.mask, *p) for p in zip(state, old, strict=True))
        self._words[id(word)] = value, defined

    def steps(self, steps: Sequence[Step]) -> None:
        """Run steps for as long as any part of the mask is left."""
        for step in steps:
            if self.domain.may_hold(self.mask):
                step(self)

    def split(self, condition: Word) -> Value:
        """Narrow the mask to where a condition holds. Gives the part that was taken out."""
        holds = self.use(condition)
        self.mask, others = self.mask & holds, self.mask & (holds ^ True)
        return others


def _compute(
    primitive: Primitive, results: list[Word], operands: Sequence[Word], detail: object, run: Run
) -> None:
    """The step for one primitive."""
    types = operands[0].type if operands else BOOL, results[0].type if results else BOOL
    is_vector = types[0].lanes > 1 or types[1].lanes > 1
    meaning = lanewise(primitive) if is_vector else MEANINGS[primitive]
    typing, states = Typing(run.domain, *types, detail), list(map(run.peek, operands))
    values = [value for value, _ in states]
    defined = meaning.defined(typing, *values)
    if primitive is Primitive.SELECT and not is_vector:
        states[1:] = [(None, run.domain.choose(values[0], states[1][1], states[2][1]))]
    for _, is_defined in states:
        defined = defined & is_defined
    if traps(primitive, types[0]):
        run.domain.forbid(run.mask & (defined ^ True))
    found = meaning.value(typing, *values)
    for word, value in zip(results, found if len(results) > 1 else [found], strict=False):
        run.assign(word, value, defined)


class Evaluator(Machine):
    """An expansion that has been recorded for some types of operands, less some of its checks."""

    def __init__(
        self, expand: Callable[..., Datum], types: Sequence[Type], removed: Collection[Check] = ()
    ) -> None:
        self._steps: list[Step] = []
        self._removed = removed
        self.operands = [self._fresh(kind) for kind in types]
        self.result = expand(self, *self.operands)
        self._require_registers(words_of(self.result))

    def run(self, domain: Domain, values: Sequence[Value]) -> Run:
        """Run it with these values in the operands' words."""
        run, words = Run(domain), (word for each in self.operands for word in words_of(each))
        for word, value in zip(words, values, strict=True):
            run.assign(word, value, True)
        run.steps(self._steps)
        return run

    def __call__(self, *arguments: object) -> object:
        """The result for these Python values, or the exception that native code would raise."""
        pairs = zip(self.operands, arguments, strict=True)
        run = self.run(Domain(), [n for each, given in pairs for n in numbers_of(each.type, given)])
        for failure in run.failures:
            if failure.condition:
                raise failure.error(failure.message.format(*failure.values))
        return _python_value(run, self.result)

    def _fresh(self, kind: Type) -> Datum:
        return assemble(kind, (Word(self, each, "") for each in word_types(kind)))

    @contextmanager
    def _nested(self) -> Iterator[list[Step]]:
        outer, self._steps = self._steps, []
        yield self._steps
        self._steps = outer

    def _require_registers(self, words: Sequence[Word]) -> None:
        if any_too_large(words):
            self.fail_if(self.constant(BOOL, True), OverflowError, INT_OVERFLOW)

    def _copy(self, source: Datum, target: Datum) -> None:
        def step(run: Run) -> None:
            for old, new in zip(words_of(source), words_of(target), strict=True):
                run.assign(new, *run.peek(old))

        self._require_registers(words_of(source))
        self._steps.append(step)

    def emit(
        self,
        primitive: Primitive,
        results: Sequence[Scalar],
        operands: Sequence[Word],
        detail: object = None,
    ) -> list[Word]:
        if type(detail) is NativeFunction and primitive is Primitive.CALL and detail.body:
            returned = detail.body(self, *operands)
            return [returned] if results else []
        self._require_registers(operands)
        words = [Word(self, kind, "") for kind in results]
        self._steps.append(partial(_compute, primitive, words, operands, detail))
        return words

    def cell(self, initial: D) -> Cell[D]:
        cell: Cell[D] = _Cell(self, self._fresh(initial.type))
        cell.set(initial)
        return cell

    @contextmanager
    def when(self, condition: Word, *, rarely: bool = False) -> Iterator[None]:
        def step(run: Run) -> None:
            others = run.split(condition)
            run.steps(body)
            run.mask = run.mask | others

        with self._nested() as body:
            yield
        self._steps.append(step)

    def choose(
        self,
        condition: Word,
        if_true: Callable[[], D],
        if_false: Callable[[], D],
        *,
        rarely: bool = False,
    ) -> D:
        if condition.constant is not None:
            return if_true() if condition.constant else if_false()
        with self.when(condition):
            chosen = self.cell(if_true())
        with self.when(~condition):
            chosen.set(if_false())
        return chosen.get()

    @contextmanager
    def while_(
        self, condition: Callable[[], Word], *, small: bool = False, independent: bool = False
    ) -> Iterator[None]:
        def step(run: Run) -> None:
            finished: Value = False
            while run.domain.may_hold(run.mask):
                run.steps(test)
                if run.domain.may_hold(run.mask):
                    finished = finished | run.split(holds)
                run.steps(body)
            run.mask = finished

        with self._nested() as test:
            holds = condition()
        with self._nested() as body:
            yield
        self._steps.append(step)

    def fail_if(self, failed: Word, error: type[Exception], message: str, *values: Word) -> None:
        def step(run: Run) -> None:
            others = run.split(failed)
            run.failures.append(Failure(run.mask, error, message, list(map(run.use, values))))
            run.mask = others

        self._steps.append(step)

    def needs(self, check: Check) -> bool:
        return check not in self._removed

    def work(self, amount: Number) -> None:
        pass

    def literal(self, value: object) -> Datum:
        kind = type_of(value)
        return assemble(kind, map(self.constant, word_types(kind), numbers_of(kind, value)))

    def allocate(self, size: Word, *, zeroed: bool = False) -> tuple[Word, Word]:
        data = self.stack(0)
        self._steps.append(lambda run: run.assign(data, run.domain.reserve(run.use(size)), True))
        return self.constant(OWNER, 0), data

    def call_python(
        self, function: Callable[..., Any], arguments: Sequence[Datum], result: Type
    ) -> Datum:
        def step(run: Run) -> None:
            value = result.admit(function(*(_python_value(run, each) for each in arguments)))
            for word, number in zip(words_of(returned), numbers_of(result, value), strict=True):
                run.assign(word, number, True)

        returned = self._fresh(result)
        self._steps.append(step)
        return returned

    def borrow(self, target: object) -> Word:
        raise Unmodelled("an owner")

    def object_of(self, owner: Word) -> Word:
        raise Unmodelled("an owner")

    def call_compiled(self, callee: Hashable, arguments: Sequence[Datum], result: Type) -> Datum:
        raise Unmodelled(f"a call of {callee}")


class _Cell(Cell[Any]):
    def __init__(self, machine: Evaluator, words: Datum) -> None:
        self._machine, self._words = machine, words

    def get(self) -> Datum:
        self._machine._copy(self._words, now := self._machine._fresh(self._words.type))
        return now

    def set(self, datum: Datum) -> None:
        self._machine._copy(datum, self._words)


def _python_value(run: Run, datum: Datum) -> object:
    kind = datum.type
    if isinstance(datum, Word):
        return kind.coerce(run.use(datum))
    if isinstance(kind, Static):
        return kind.value
    if isinstance(kind, Encoded):
        return kind.fields[0].coerce(run.use(datum.fields[0])).view(kind.dtype)
    if isinstance(kind, Scalar):
        return kind.coerce(complex(*map(run.use, datum.fields)))
    if isinstance(kind, Compound):
        return kind.put_together(_python_value(run, each) for each in datum.fields)
    if isinstance(kind, Union):
        member = kind.members[tag := run.use(datum.fields[0])]
        value: Any = _python_value(run, datum.fields[1 if kind.shared else 1 + tag])
        return member.python_class(value) if isinstance(member, Scalar) and kind.shared else value
    raise Unmodelled(f"a {kind} as a Python object")
