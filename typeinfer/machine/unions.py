"""Unions in registers: a tag, and then one payload or the words of every member."""

from collections.abc import Callable, Sequence
from functools import partial

from typeinfer.machine.machine import D, Machine
from typeinfer.machine.records import Datum, Record, assemble, word_types
from typeinfer.machine.words import Word
from typeinfer.types import INT, Type, Union


def blank(m: Machine, kind: Type) -> Datum:
    """What stands where there is no value. Its owners are null, so it can be counted."""
    return assemble(kind, (m.constant(each, 0) for each in word_types(kind)))


def tagged(m: Machine, union: Union, tag: int, datum: Datum) -> Record:
    """The union that holds a datum of one member's type, or of the shared one."""
    if union.shared:
        return Record(union, [m.constant(INT, tag), datum])
    members = (datum if at == tag else blank(m, each) for at, each in enumerate(union.members))
    return Record(union, [m.constant(INT, tag), *members])


def first_of(m: Machine, choices: Sequence[tuple[Callable[[], Word], Callable[[], D]]]) -> D:
    """Run the first expansion whose test holds. The last is not tested."""
    (test, expand), *others = choices
    return m.choose(test(), expand, partial(first_of, m, others)) if others else expand()


def by_tag(m: Machine, datum: Record, expand: Callable[[int], D], tags: Sequence[int] = ()) -> D:
    """Run the expansion for the member that a union holds, which is among `tags` if any."""
    assert isinstance(datum.type, Union)
    tags = tags or range(len(datum.type.members))
    return first_of(m, [(partial(datum.fields[0].equals, t), partial(expand, t)) for t in tags])
