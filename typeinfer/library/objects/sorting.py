"""Sorting by a key that compiles, and the getters of `operator` that serve as keys."""

import operator
from contextlib import suppress
from functools import lru_cache
from keyword import iskeyword
from typing import Any

from cfg.ir import intrinsics
from typeinfer.ir.effects import ANYTHING
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table, Unsupported
from typeinfer.library.instances.written import call_written, constants
from typeinfer.library.objects.items import items_of
from typeinfer.types import BOOL, NONE, OBJECT, Object
from typeinfer.types.contents import readable

table = Table()

_GETTERS = operator.itemgetter, operator.attrgetter

_SORTED = """items = list(given)
sort_by_keys(items, [key(item) for item in items], reverse)
return items"""

# As in CPython, the list is empty while its keys are made.
_SORT = """items = given[:]
given.clear()
try:
    sort_by_keys(items, [key(item) for item in items], reverse)
    if given:
        raise ValueError("list modified during sort")
finally:
    given[:] = items"""


@table.resolves(sorted, intrinsics.method("sort"), keywords=True)
def resolve_sort_by_key(request: Request) -> Operation | None:
    """`sorted(items, key=f)` and `items.sort(key=f)`. If `f` does not compile, Python calls it."""
    options = {name: at for at, name in enumerate(request.keywords, 1)}
    if len(request.types) != 1 + len(options) or options.keys() - {"reverse"} != {"key"}:
        return None
    key, flag = request.types[options["key"]], options.get("reverse")
    if key == NONE or isinstance(key, Object) or (flag and request.types[flag] is not BOOL):
        return None
    is_in_place = request.function is not sorted
    if is_in_place and request.types[0] != Object(list):
        return None
    if readable(items_of(request.facts[0])).type in (None, OBJECT):
        return None
    given = constants(reverse=False, sort_by_keys=intrinsics.sort_by_keys) | options | {"given": 0}
    lines = (_SORT if is_in_place else _SORTED).splitlines()
    with suppress(Unsupported):
        return call_written(request, request.name.strip("."), given, lines)
    return None


@table.resolves(*_GETTERS)
def resolve_getter(request: Request) -> Operation | None:
    """`itemgetter(1)` and `attrgetter("x")`, which are known if their operands are."""
    wanted = (str,) if request.function is operator.attrgetter else (int, str)
    keys = tuple(map(request.constant, range(len(request.facts))))
    if not keys or not all(type(key) in wanted for key in keys):
        return request.in_python(OBJECT, ANYTHING)
    return request.known(_getter(request.function, keys))


@lru_cache(maxsize=256)
def _getter(kind: Any, keys: tuple[int | str, ...]) -> object:
    """The same object at each visit, so that the facts settle."""
    return kind(*keys)


@table.fallback
def resolve_getting(request: Request) -> Operation | None:
    """A call of a known getter, as the subscripts or attributes that it stands for."""
    if type(getter := request.function) not in _GETTERS or len(request.types) != 1:
        return None
    keys = getter.__reduce__()[1]
    if type(getter) is operator.itemgetter:
        parts = [f"whole[{key!r}]" for key in keys if type(key) in (int, str)]
    else:
        parts = [f"whole.{key}" for key in keys if key.isidentifier() and not iskeyword(key)]
    if request.keywords or len(parts) < len(keys):
        return request.in_python(OBJECT, ANYTHING)
    return call_written(request, "getter", {"whole": 0}, [f"return {', '.join(parts)}"])


@table.resolves(intrinsics.sort_by_keys)
def resolve_sort_by_keys(request: Request) -> Operation | None:
    """The step that sorts. It stores nothing new."""
    return request.in_python(NONE, ANYTHING)
