"""The routines of native generators: making one, `next`, and what the collector needs.

A generator's body is a function `resume(generator, sent)` (`lower/ssa/generators.py`). It takes
over a reference to what is sent, or is given null to raise the exception that is set. It gives a
reference to an item, or else null: then it has raised, returned, or named a delegate.
"""

from functools import partial, reduce
from operator import or_

from lower.boundary import capi
from lower.boundary.capi import field, set_field
from lower.boundary.routines import fetch_exception
from lower.memory import owners
from lower.runtime.generators import MADE, REFERENCES, Part
from typeinfer.machine import Machine, NativeFunction, Word, routine
from typeinfer.types import ADDRESS, BOOL, INT, INT32, OWNER

_P = ADDRESS
_resume = NativeFunction("", (_P, _P, _P), _P)
_visit = NativeFunction("", (_P, _P, _P), INT32)
_send = NativeFunction("PyIter_Send", (_P, _P, _P), INT32)
_call_method = NativeFunction("PyObject_CallMethodObjArgs", (_P, _P), _P, variadic=True)
_enter_call = NativeFunction("Py_EnterRecursiveCall", (_P,), INT32)
_leave_call = NativeFunction("Py_LeaveRecursiveCall", (), None)
_is_raised = NativeFunction("PyErr_ExceptionMatches", (_P,), INT32)
_report = NativeFunction("PyErr_WriteUnraisable", (_P,), None)
_calloc = NativeFunction("PyMem_Calloc", (INT, INT), _P)
_free = NativeFunction("PyMem_Free", (_P,), None)
_YIELDED = 1
_MOST_DELEGATES = 16
"""A longer chain goes through CPython, which counts it against the limit on recursion."""


def _taken(m: Machine, generator: Word, part: Part) -> Word:
    """What a part held. It is null now."""
    pointer = field(m, ADDRESS, generator, part)
    set_field(m, generator, part, pointer.like(0))
    return pointer


def _call(m: Machine, generator: Word, method: str, *arguments: Word) -> Word:
    result: Word = m.call(
        _call_method, generator, m.address_of(method), *arguments, generator.like(0)
    )
    return result


def _is_set(m: Machine, generator: Word, part: Part) -> Word:
    return field(m, INT, generator, part).differs(0)


@routine(ADDRESS, hot=True)
def _end(m: Machine, generator: Word) -> None:
    """Release whatever its variables still hold, and free them."""
    frame, count = _taken(m, generator, Part.FRAME), _taken(m, generator, Part.OWNER_COUNT)
    m.call(owners.release_all, field(m, ADDRESS, generator, Part.OWNERS), count.cast(INT))
    m.call(_free, frame)


@routine(ADDRESS, result=ADDRESS, hot=True)
def _next(m: Machine, generator: Word) -> Word:
    """The next item. Most steps find nothing sent, thrown or delegated, and only resume it."""
    unusual = Part.IS_RUNNING, Part.DELEGATE, Part.SENT, Part.THROWN
    is_unusual = reduce(or_, (field(m, INT, generator, part) for part in unusual)).differs(0)
    item, goes_on = m.cell(generator.like(0)), m.cell(m.constant(BOOL, True))
    with m.when(~is_unusual & _is_set(m, generator, Part.FRAME)):
        set_field(m, generator, Part.IS_RUNNING, m.constant(INT, 1))
        item.set(m.call(_resume, field(m, ADDRESS, generator, Part.RESUME), generator, _none(m)))
        set_field(m, generator, Part.IS_RUNNING, m.constant(INT, 0))
        goes_on.set(_is_set(m, generator, Part.DELEGATE))
        with m.when(item.get().equals(0) & ~goes_on.get(), rarely=True):
            m.call(_finish, generator, 0)
    return m.choose(goes_on.get(), lambda: m.call(_next_in_chain, generator), item.get, rarely=True)


@routine(ADDRESS, result=ADDRESS, hot=True)
def _next_in_chain(m: Machine, generator: Word) -> Word:
    """Step the innermost of its delegates, until one gives an item or the generator ends."""
    item, is_running = m.cell(generator.like(0)), _is_set(m, generator, Part.IS_RUNNING)
    with m.when(is_running, rarely=True):
        message = m.address_of("generator already executing")
        m.call(capi.PyErr_SetObject, m.address_of(ValueError), message)
    goes_on = m.cell(~is_running & _is_set(m, generator, Part.FRAME))
    with m.while_(goes_on.get, small=True):
        outer, inner = _enter_delegates(m, generator)
        item.set(_step(m, inner))
        has_ended = item.get().equals(0) & ~_is_set(m, inner, Part.DELEGATE)
        _leave_delegates(m, generator, inner)
        goes_on.set(item.get().equals(0) & ~(has_ended & outer.equals(0)))
        with m.when(has_ended):
            m.call(_finish, inner, outer)
    return item.get()


def _enter_delegates(m: Machine, generator: Word) -> tuple[Word, Word]:
    """Mark a chain of native generators as running. Gives its last two, or null and itself."""
    outer, inner, depth = m.cell(generator.like(0)), m.cell(generator), m.cell(m.constant(INT, 0))

    def can_descend() -> Word:
        set_field(m, inner.get(), Part.IS_RUNNING, m.constant(INT, 1))
        delegate = field(m, ADDRESS, inner.get(), Part.DELEGATE)

        def is_ready() -> Word:
            return ~_is_set(m, delegate, Part.IS_RUNNING) & _is_set(m, delegate, Part.FRAME)

        def is_native() -> Word:
            classes = (field(m, ADDRESS, each, capi.TYPE) for each in (delegate, generator))
            return m.both(Word.equals(*classes), is_ready)

        is_plain = ~_is_set(m, inner.get(), Part.SENT) & (depth.get() < _MOST_DELEGATES)
        return m.both(delegate.differs(0) & is_plain, is_native)

    with m.while_(can_descend, small=True):
        outer.set(inner.get())
        inner.set(field(m, ADDRESS, inner.get(), Part.DELEGATE))
        depth.set(depth.get() + 1)
    return outer.get(), inner.get()


def _leave_delegates(m: Machine, generator: Word, inner: Word) -> None:
    link = m.cell(generator)

    def goes_further() -> Word:
        set_field(m, link.get(), Part.IS_RUNNING, m.constant(INT, 0))
        return link.get().differs(inner)

    with m.while_(goes_further, small=True):
        link.set(field(m, ADDRESS, link.get(), Part.DELEGATE))


def _step(m: Machine, generator: Word) -> Word:
    given = _taken(m, generator, Part.SENT)
    value = m.cell(m.choose(given.equals(0), lambda: _none(m), lambda: given))
    is_item = m.cell(m.constant(BOOL, False))
    with m.when((thrown := _taken(m, generator, Part.THROWN)).differs(0), rarely=True):
        m.call(capi.Py_DecRef, value.get())
        m.call(capi.PyErr_SetObject, field(m, ADDRESS, thrown, capi.TYPE), thrown)
        m.call(capi.Py_DecRef, thrown)
        value.set(thrown.like(0))
    with m.when((delegate := field(m, ADDRESS, generator, Part.DELEGATE)).differs(0)):
        m.store(delegate.like(0), answer := m.stack(8))
        with m.when(m.call(_enter_call, capi.c_string(m, "")).equals(0)):
            is_item.set(m.call(_send, delegate, value.get(), answer).equals(_YIELDED))
            m.call(_leave_call)
        m.call(capi.Py_DecRef, value.get())
        value.set(m.load(ADDRESS, answer))
        with m.when(~is_item.get()):
            m.call(capi.Py_DecRef, _taken(m, generator, Part.DELEGATE))
    body = field(m, ADDRESS, generator, Part.RESUME)
    return m.choose(is_item.get(), value.get, lambda: m.call(_resume, body, generator, value.get()))


def _none(m: Machine) -> Word:
    capi.increment(m, none := m.address_of(None))
    return none


@routine(ADDRESS, ADDRESS, hot=True)
def _finish(m: Machine, generator: Word, outer: Word) -> None:
    """After a body has ended, and emptied its slots: tell the caller or outer generator how."""
    set_field(m, generator, Part.OWNER_COUNT, m.constant(INT, 0))
    m.call(_end, generator)
    with m.when(has_failed := m.call(capi.PyErr_Occurred).differs(0), rarely=True):
        with m.when(m.call(_is_raised, m.address_of(StopIteration)).differs(0)):
            _call(m, generator, "_escaped", stop := _caught(m))
            m.call(capi.Py_DecRef, stop)
        with m.when(outer.differs(0)):
            set_field(m, outer, Part.THROWN, _caught(m))
    returned = field(m, ADDRESS, generator, Part.RETURNED)
    has_value = ~has_failed & returned.differs(0) & returned.differs(m.address_of(None))
    with m.when(has_value & outer.equals(0)):
        _call(m, generator, "_stop")
    with m.when(outer.differs(0)):
        set_field(m, outer, Part.SENT, _taken(m, generator, Part.RETURNED))
        m.call(capi.Py_DecRef, _taken(m, outer, Part.DELEGATE))


def _caught(m: Machine) -> Word:
    """Clear the exception that is set, and give a reference to it."""
    kind, error, traceback = fetch_exception(m)
    for reference in kind, traceback:
        m.call(capi.Py_DecRef, reference)
    return error


@routine(ADDRESS, ADDRESS, ADDRESS, result=INT32, hot=True)
def _traverse(m: Machine, generator: Word, visit: Word, argument: Word) -> Word:
    """Show the collector each object that it holds. The slots of one that runs are in flux."""
    status = m.cell(m.constant(INT32, 0))

    def show(pointer: Word, is_held: Word) -> None:
        with m.when(is_held & status.get().equals(0)):
            status.set(m.call(_visit, visit, pointer, argument))

    for part in REFERENCES:
        show(pointer := field(m, ADDRESS, generator, part), pointer.differs(0))
    count = _is_set(m, generator, Part.IS_RUNNING).select(
        0, field(m, INT, generator, Part.OWNER_COUNT)
    )
    with m.count(count, small=True) as position:
        owner = m.load(OWNER, m.offset(field(m, ADDRESS, generator, Part.OWNERS), position, 8))
        show(m.offset(owner, -owners.HELD), (owner.cast(INT) & owners.HELD).differs(0))
    return status.get()


@routine(ADDRESS, hot=True)
def _finalise(m: Machine, generator: Word) -> None:
    """Abandon a generator. It is closed only if some code could tell."""
    with m.when(_is_set(m, generator, Part.FRAME)):
        is_watched = _is_set(m, generator, Part.IS_GUARDED) | _is_set(m, generator, Part.DELEGATE)
        with m.when(is_watched):
            pending = [m.stack(8) for _ in range(3)]
            m.call(capi.PyErr_Fetch, *pending)
            closed = _call(m, generator, "close")
            with m.when(closed.equals(0)):
                m.call(_report, generator)
            m.call(capi.Py_DecRef, closed)
            m.call(capi.PyErr_Restore, *(m.load(ADDRESS, cell) for cell in pending))
        m.call(_end, generator)
    for part in Part.DELEGATE, Part.RETURNED:  # so that no cycle runs through it any more
        m.call(capi.Py_DecRef, _taken(m, generator, part))


@routine(ADDRESS, INT, result=ADDRESS, hot=True)
def new_generator(m: Machine, maker: Word, size: Word) -> Word:
    """A generator with a frame of zeros, or null. It counts as running until it has started."""
    with m.when(field(m, ADDRESS, maker, MADE).equals(0), rarely=True):
        functions = map(m.address_of, (_next, _traverse, _finalise))
        layout = capi.c_string(m, "LLL")
        m.call(capi.Py_DecRef, m.call(capi.PyObject_CallFunction, maker, layout, *functions))
    kind = field(m, ADDRESS, maker, MADE)
    generator = m.cell(
        m.choose(kind.equals(0), lambda: kind, lambda: m.call(capi.PyType_GenericAlloc, kind, 0))
    )
    with m.when(generator.get().differs(0)):
        set_field(m, generator.get(), Part.IS_RUNNING, m.constant(INT, 1))
        set_field(m, generator.get(), Part.FRAME, frame := m.call(_calloc, 1, size))
        with m.when(frame.equals(0), rarely=True):
            m.call(capi.Py_DecRef, generator.get())
            generator.set(m.call(capi.PyErr_NoMemory))
    return generator.get()


@routine(ADDRESS, result=ADDRESS, hot=True)
def start(m: Machine, generator: Word) -> Word:
    """Let a new generator take the arguments in its frame. Gives it, or else null."""
    first = m.call(_resume, field(m, ADDRESS, generator, Part.RESUME), generator, 0)
    set_field(m, generator, Part.IS_RUNNING, m.constant(INT, 0))
    with m.when(first.equals(0), rarely=True):
        m.call(_finish, generator, 0)
    m.call(capi.Py_DecRef, first.equals(0).select(generator, first))
    started: Word = first.equals(0).select(first, generator)
    return started


@routine(OWNER, ADDRESS, result=OWNER, hot=True)
def own(m: Machine, owner: Word, ndarray: Word) -> Word:
    """An owner that outlives the call which lent this one. Null for null, or if memory ran out.

    `ndarray` is null unless it is an array's, which stays pinned. Any other is held by its own
    count, which the collector can follow.
    """
    pointer = m.choose(owner.equals(0), lambda: ndarray.like(0), lambda: m.object_of(owner))

    def retained() -> Word:
        m.call(owners.retain, owner)
        return owner

    def of_object() -> Word:
        pinned = partial(m.call, owners.share_pinned, pointer, ndarray)
        return m.choose(ndarray.equals(0), lambda: owners.hold(m, pointer), pinned)

    return m.choose(pointer.equals(0), retained, of_object)
