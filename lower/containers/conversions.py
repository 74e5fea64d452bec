"""Between the type that an item is held as, and those that the program stores and reads it as.

A place holds whatever is stored there at any time. Inference knows what has been stored so far, so
a read may expect fewer members of a union, or may take a Python number for its NumPy twin.
"""

from typing import Any

from lower.containers.values import Items, Unboxed
from typeinfer.machine import Machine, Record, convert
from typeinfer.machine.conversions import member
from typeinfer.machine.unions import by_tag
from typeinfer.types import BOOL, NEVER, OBJECT, Array, List, Object, Scalar, Tuple, Type, Union

OTHER_TYPE = "an item has a type that its container holds, but was compiled to be read as another"


def held_as(m: Machine, value: Any, held: Type) -> Any:
    """A value that is being stored, in the type of its place. A list display becomes a list."""
    kind = value.type
    if isinstance(kind, Union) and kind != held:
        return by_tag(m, value, lambda tag: held_as(m, member(m, value, tag), held))
    if isinstance(held, Union) and isinstance(kind, (List, Tuple)):
        tag = held.tag_for(Object(list) if isinstance(kind, List) else kind)
        return convert(m, held_as(m, value, held.members[tag]), held)
    if isinstance(kind, Tuple):
        pairs = zip(value.fields, held.fields, strict=True)
        return Record(held, [held_as(m, *pair) for pair in pairs])
    if isinstance(kind, List) and isinstance(held, Unboxed):
        made = held.new(m)
        assert isinstance(made, Items)
        for item in value.fields:
            made.append(held_as(m, item, held.items[0]))
        return Record(held, [made.owner])
    return convert(m, value, held)


def can_read(held: Type, wanted: Type) -> bool:
    """Whether some values of one type can be given as another."""
    if wanted in (held, NEVER, OBJECT):
        return True
    if isinstance(held, Union):
        return any(can_read(each, wanted) for each in held.members)
    if isinstance(wanted, Union):
        return can_read(held, wanted.members[wanted.tag_for(held)])
    if held.family != wanted.family:
        return isinstance(held, Scalar) and held.twin is wanted
    if isinstance(held, Array) and isinstance(wanted, Array):
        return wanted.unit_axis in (None, held.unit_axis) and wanted.writable <= held.writable
    return not isinstance(held, Tuple) or all(map(can_read, held.fields, wanted.fields))


def read_as(m: Machine, item: Any, wanted: Type) -> Any:
    """An item as a type that `can_read` allows. Another member of a union raises `TypeError`."""
    held = item.type
    if wanted in (held, OBJECT) or (isinstance(held, Union) and held.shared is wanted):
        return convert(m, item, wanted)
    if isinstance(held, Union):
        tags = [tag for tag, each in enumerate(held.members) if can_read(each, wanted)]
        is_other = m.constant(BOOL, False)
        for tag in sorted(set(range(len(held.members))).difference(tags)):
            is_other |= item.fields[0].equals(tag)
        m.fail_if(is_other, TypeError, OTHER_TYPE)
        return by_tag(m, item, lambda tag: read_as(m, member(m, item, tag), wanted), tags)
    if isinstance(wanted, Union):
        return convert(m, read_as(m, item, wanted.members[wanted.tag_for(held)]), wanted)
    if isinstance(held, Tuple):
        pairs = zip(item.fields, wanted.fields, strict=True)
        return Record(wanted, [read_as(m, *pair) for pair in pairs])
    return convert(m, item, wanted)
