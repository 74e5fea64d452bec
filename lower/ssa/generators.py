"""A generator function in SSA: the function that its callers call, and the one that resumes it.

Its body is built like any other, with a call in the place of each `yield`, and is split last of
all (`coroutines`). So every pass, and the counting of references, knows nothing of generators.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from cfg import FunctionGraph
from cfg.ir.generators import Pause
from hoopl._classes import is_users_class
from lower.boundary import capi, generators, handling
from lower.boundary.boxing import box
from lower.boundary.capi import set_field
from lower.boundary.context import LIMIT, new_context
from lower.boundary.routines import find_stack_limit, stack_floor
from lower.memory import owners
from lower.runtime.generators import GENERATOR_CLASS, Part
from lower.runtime.loading import Linked
from lower.ssa.bodies import BodyBuilder, Unit
from lower.ssa.coroutines import SUSPEND, Coroutine, split
from lower.ssa.graphs import Walk, manage_memory
from lower.ssa.interrupts import add_polls
from lower.ssa.ir import Function
from lower.ssa.variables import Variables
from typeinfer.ir.work import FULL_BUDGET
from typeinfer.machine import ArrayValue, Datum, NativeFunction, Record, Word
from typeinfer.machine.primitives import Primitive
from typeinfer.machine.records import assemble, owners_of, word_types, words_of
from typeinfer.types import ADDRESS, INT, OBJECT, OWNER, Object, Type, erased


class _GeneratorBuilder(BodyBuilder):
    """The machine for a generator's body. It has a context of its own, and Python's GIL."""

    def __init__(self, unit: Unit, result: Type) -> None:
        super().__init__(unit, result)
        self.generator = self.new_word(ADDRESS, "generator")
        self.context = new_context(self, self.constant(ADDRESS, 0), [])
        self.hidden_parameters = self.constant(INT, FULL_BUDGET), self.context
        self.budget.set(self.hidden_parameters[0])
        self._resumed_at = self.stack(8), self.stack(8)
        """The stack's pointer and floor for which the context has the limit. Both start as zero."""

    def owned(self, datum: Datum) -> Datum:
        """An argument, with references of the generator's own."""
        return assemble(datum.type, self._owned_words(datum, False))

    def _owned_words(self, datum: Datum, is_array: bool) -> Iterator[Word]:
        if isinstance(datum, Record):
            for part in datum.fields:
                yield from self._owned_words(part, isinstance(datum, ArrayValue))
        elif datum.type is OWNER:
            owner = self.call(generators.own, datum, owners.array_class(self) if is_array else 0)
            self.propagate_if(owner.equals(0) & datum.differs(0))
            yield owner
        else:
            yield datum

    def call_python(
        self, function: Callable[..., Any], arguments: Sequence[Datum], result: Type
    ) -> Any:
        """A container that may be part of a cycle stays real, so that the collector sees inside."""
        datum = super().call_python(function, arguments, result)
        types = [*(each.type for each in arguments), result]
        if self.unit.is_survey and any(map(_may_hold_generator, types)):
            for owner in (word for each in (*arguments, datum) for word in owners_of(each)):
                self.store(owner, self.context)  # a survey is never run
        return datum

    def pause(self, reason: Pause, operand: Datum) -> Datum:
        self.in_registers(words_of(operand))
        self.propagate_if((given := box(self, operand)).equals(0))
        if reason is Pause.RETURN:
            set_field(self, self.generator, Part.RETURNED, given)
            return self.literal(None)
        if reason is Pause.DELEGATE:
            found = self.call(capi.PyObject_GetIter, given)
            set_field(self, self.generator, Part.DELEGATE, found)
            self.call(capi.Py_DecRef, given)
            self.propagate_if(found.equals(0))
            given = given.like(0)
        self.propagate_if((sent := self._suspended(given)).equals(0))
        owner = self.call(owners.adopt, sent)
        self._renew_stack_limit()
        return Record(OBJECT, [owner])

    def _renew_stack_limit(self) -> None:
        """The pointer alone will not do: a new, smaller stack may start where an old one did."""
        now = self.compute(Primitive.STACK_POINTER, ADDRESS), stack_floor(self)
        before = [self.load(ADDRESS, cell) for cell in self._resumed_at]
        with self.when(now[0].differs(before[0]) | now[1].differs(before[1]), rarely=True):
            self.propagate_if((limit := find_stack_limit(self)).equals(0))
            set_field(self, self.context, LIMIT, limit)
            for word, cell in zip((now[0], stack_floor(self)), self._resumed_at, strict=True):
                self.store(word, cell)

    def _suspended(self, item: Word) -> Word:
        """What is sent in answer to an item. Meanwhile its handler, if it is in one, is not."""
        is_guarded = self.landing is not self._error_exit
        set_field(self, self.generator, Part.IS_GUARDED, self.constant(INT, int(is_guarded)))
        if (slot := self._callers_exception) is None:
            return self.call(SUSPEND, item)  # type: ignore[no-any-return]
        handled = self.call(handling.put_aside, slot)
        sent: Word = self.call(SUSPEND, item)
        self.call(handling.take_up, slot, handled)
        return sent


def _may_hold_generator(kind: Type) -> bool:
    if type(kind) is Object:
        return kind.python_class in (object, Iterator) or is_users_class(kind.python_class)
    return any(map(_may_hold_generator, kind.fields))


def lower_generator(
    function: FunctionGraph, types: Sequence[Type], result: Type, unit: Unit, symbol: str
) -> list[Function]:
    """The function that makes a generator, and the one that resumes it."""
    m = _GeneratorBuilder(unit.with_gil, erased(result))
    types, m.span = list(map(erased, types)), function.span
    arguments = [m.new_datum(*pair) for pair in zip(types, function.parameters, strict=True)]
    Walk(m, Variables(m, function, list(map(m.owned, arguments)))).run(add_polls(function))
    parameters = [word for argument in arguments for word in words_of(argument)]
    body = m.finish_body(f"{symbol}.resume", parameters, inlinable=False)
    body = body._replace(parameters=parameters)
    slots, count = manage_memory(m, body) or (m.context, 0)
    coroutine = Coroutine(body, 0, {}) if unit.is_survey else split(m, body, m.generator)
    maker = BodyBuilder(unit, erased(result))
    maker.span = function.span
    words = [maker.new_word(each) for kind in types for each in word_types(kind)]
    _make(maker, function.name, words, coroutine, (coroutine.offsets.get(slots, 0), count))
    making = maker.finish_body(symbol, words, inlinable=True)
    manage_memory(maker, making)
    return [making, coroutine.resume]


def _make(
    m: BodyBuilder, name: str, arguments: list[Word], coroutine: Coroutine, slots: tuple[int, int]
) -> None:
    """Return a new generator, which has taken the arguments."""
    gil = m.call(capi.PyGILState_Ensure) if m.unit.nogil else None
    maker = m.address_of(GENERATOR_CLASS)
    made = m.cell(m.call(generators.new_generator, maker, coroutine.frame_size))
    with m.when((generator := made.get()).differs(0)):
        frame = capi.field(m, ADDRESS, generator, Part.FRAME)
        for position, word in enumerate(arguments):
            set_field(m, frame, 8 * position, word)
        resume = NativeFunction(coroutine.resume.symbol, (ADDRESS, ADDRESS), ADDRESS)
        for part, word in {
            Part.CODE: capi.new_reference(m, m.address_of(Linked.CODE)),
            Part.NAME: capi.new_reference(m, m.address_of(name)),
            Part.RESUME: m.address_of(resume),
            Part.OWNERS: m.offset(frame, slots[0]),
            Part.OWNER_COUNT: m.constant(INT, slots[1]),
        }.items():
            set_field(m, generator, part, word)
        made.set(m.call(generators.start, generator))
    if gil is None:
        m.return_(m.adopted(made.get(), m.result))
        return
    null = m.constant(OWNER, 0)
    owner = m.choose(made.get().equals(0), lambda: null, lambda: owners.share(m, made.get()))
    m.call(capi.Py_DecRef, made.get())
    m.call(capi.PyGILState_Release, gil)
    m.propagate_if(owner.equals(0))
    m.return_(Record(m.result, [owner]))
