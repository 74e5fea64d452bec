"""A guard against changing a fact in place.

Many blocks share one fact, so changing it silently changes the answer at all of them. What can be
hashed is taken to be immutable. Once a fact holds anything else, at any depth, each call into the
client is made between two snapshots. Such a client copies a fact at each change anyway, so it can
afford them.
"""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar

from hoopl.lattices.persistent_map import Map
from hoopl.reflection import compared_fields, is_numpy, map_attributes

P = ParamSpec("P")
T = TypeVar("T")

ATOMS: frozenset[type] = frozenset({bool, int, float, str, frozenset, type(None)})


def is_mutable(fact: Any, immutable: set[type]) -> bool:
    """Whether some part of `fact` can be changed in place.

    A class of the client's is judged by its first instance, and then added to `immutable`.
    """
    kind: type = type(fact)
    parts: Iterable[object]
    if kind is Map:
        parts = fact._sample()
        if type(fact.missing) in immutable and immutable.issuperset(map(type, parts)):
            return False
        parts = [fact.missing, *parts]
    elif isinstance(fact, tuple):
        parts = fact
    elif kind.__hash__ is None:
        return True
    else:
        immutable.add(kind)
        parts = [getattr(fact, name) for name in compared_fields(kind) or ()]
    for part in parts:  # noqa: SIM110 (a generator would double the time)
        if type(part) not in immutable and is_mutable(part, immutable):
            return True
    return False


def snapshot(fact: Any, within: tuple[int, ...] = ()) -> object:
    """Something that equals a later snapshot of `fact` unless that has changed."""
    kind: type = type(fact)
    if kind is set or (kind is dict and ATOMS.issuperset(map(type, fact.values()))):
        return fact.copy()
    if id(fact) in within:
        return None
    within = (*within, id(fact))

    def of(part: object) -> object:
        return part if type(part) in ATOMS or _is_hashable(part) else snapshot(part, within)

    if isinstance(fact, set | bytearray):
        return fact.copy()
    if isinstance(fact, tuple | list | deque):
        return [of(part) for part in fact]
    if isinstance(fact, dict):
        # Reading a defaultdict stores the default, which changes nothing that it says.
        default = getattr(fact, "default_factory", None)
        absent = [of(default())] if default else []
        return {key: copy for key, part in fact.items() if (copy := of(part)) not in absent}
    if kind is Map:
        return of(fact.missing), [of(part) for part in fact.values()]
    if is_numpy(kind):
        return fact.tobytes()
    if (names := compared_fields(kind)) is not None:
        return [of(getattr(fact, name)) for name in names]
    return fact if kind.__hash__ is not None else map_attributes(fact, of)


def _is_hashable(part: object) -> bool:
    """A map's hash leaves its facts out, and a tuple may hold a map, so neither counts."""
    if type(part) is Map or isinstance(part, tuple):
        return False
    try:
        hash(part)
    except TypeError:
        return False
    return True


def has_changed(fact: object, before: object) -> bool:
    """Whether `fact` differs from its snapshot, if its snapshots can be compared at all."""
    now = snapshot(fact)
    return _differ(before, now) and not _differ(now, snapshot(fact))


def guarded(
    call: Callable[P, T], watched: int | slice, complain: Callable[[Any], Exception]
) -> Callable[P, T]:
    """`call`, raising `complain(its first argument)` if it changes the `watched` arguments."""

    def checked(*arguments: P.args, **keywords: P.kwargs) -> T:
        before = snapshot(arguments[watched])
        result = call(*arguments, **keywords)
        if has_changed(arguments[watched], before):
            raise complain(arguments[0])
        return result

    return checked


def _differ(one: object, other: object) -> bool:
    try:
        return one != other
    except Exception:  # the `==` of a client's class, which cannot compare these copies
        return True
