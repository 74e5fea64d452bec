"""The patterns of `match` that take a value apart. Each gives None, or a tuple of the parts.

The type of a number, an array or a tuple settles the test when compiling, and for a list it is a
test of the length. Any other subject is left to the interpreter.
"""

import operator
from collections.abc import Sequence
from contextlib import suppress

from cfg import Const
from cfg.ir import protocols
from hoopl._reads import read
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table, Unsupported
from typeinfer.library.python.tuples import rearrangement
from typeinfer.types import (
    NONE,
    PYTHON_SCALARS,
    STR,
    Array,
    NamedTuple,
    Object,
    Scalar,
    Tuple,
    Type,
)

table = Table()

_MATCH_THEMSELVES = bool, float, int, str, tuple


def _is_no_collection(kind: Type) -> bool:
    return isinstance(kind, (Scalar, Array)) or kind == NONE or kind.family == STR


def _items(request: Request, positions: Sequence[int]) -> Operation:
    def pick(whole: object, *_: object, items: object) -> list[object]:
        return [items(whole)[position] for position in positions]  # type: ignore[operator]

    return rearrangement(request, Tuple(()), pick)


def _at_run_time(request: Request) -> Operation:
    from typeinfer.library.objects.dynamic import dynamic

    return dynamic(request)


@table.resolves(operator.eq, operator.ne)
def resolve_literal(request: Request) -> Operation | None:
    """`case 0`, for a tuple: it equals no number of Python's, and no string."""
    if len(request.types) != 2 or not isinstance(request.types[0], Tuple):
        return None
    is_unlike = request.types[1] in PYTHON_SCALARS.values() or request.types[1].family == STR
    return request.known(request.function is operator.ne) if is_unlike else None


@table.resolves(protocols.match_sequence)
def resolve_sequence(request: Request) -> Operation | None:
    """`case [a, _, *rest]`."""
    kind, shape = request.types[0], request.constant(1)
    if _is_no_collection(kind):
        return request.known(None)
    if isinstance(kind, Tuple):
        positions = protocols.match_sequence(range(len(kind.items)), shape)
        if positions is None:
            return request.known(None)
        if "*x" not in shape:
            return _items(request, positions)
    if kind in (Object(list), Object(tuple)):
        with suppress(Unsupported):  # as when its items have two types
            return _by_subscripts(request, shape)
    return _at_run_time(request)


def _by_subscripts(request: Request, shape: tuple[str, ...]) -> Operation:
    """The parts after a star count from the end."""
    from typeinfer.library.instances.written import call_written

    count = len(shape)
    star = next((at for at, part in enumerate(shape) if "*" in part), count)
    rest = f"whole[{star}:{star + 1 - count or ''}]"
    places = [f"whole[{at if at < star else at - count}]" for at in range(count)]
    places[star : star + 1] = [rest if request.types[0] == Object(list) else f"list({rest})"]
    parts = "".join(f"{places[at]}, " for at, part in enumerate(shape) if "x" in part)
    test = f"== {count}" if star == count else f">= {count - 1}"
    lines = [f"return ({parts}) if len(whole) {test} else None"]
    return call_written(request, "parts", {"whole": 0}, lines)


@table.resolves(protocols.match_mapping)
def resolve_mapping(request: Request) -> Operation | None:
    """`case {"key": a}`."""
    is_refuted = _is_no_collection(kind := request.types[0]) or isinstance(kind, Tuple)
    return request.known(None) if is_refuted else _at_run_time(request)


@table.resolves(protocols.match_class)
def resolve_class(request: Request) -> Operation | None:
    """`case Point(a, y=b)`."""
    kind, (wanted, count, keywords) = request.types[0], map(request.constant, (1, 2, 3))
    if not (isinstance(wanted, type) and (_is_no_collection(kind) or isinstance(kind, Tuple))):
        return _at_run_time(request)
    is_instance = request.part(isinstance, *request.facts[:2]).known
    if is_instance == Const(False):
        return request.known(None)
    if is_instance and not keywords and (not count or (count == 1 and wanted in _MATCH_THEMSELVES)):
        return rearrangement(request, Tuple(()), lambda whole, *_, items: [whole][:count])
    if is_instance and isinstance(kind, NamedTuple):
        names = (*read(getattr, wanted, "__match_args__", ())[:count], *keywords)
        fields = kind.python_class._fields
        if len(set(names).intersection(fields)) == count + len(keywords):
            return _items(request, [fields.index(name) for name in names])
    return _at_run_time(request)
