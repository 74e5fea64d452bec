"""The iterators of `itertools` that only rearrange items, and so keep their types."""

import itertools
from collections.abc import Iterator

from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.objects.items import gives, is_empty, items_of, joined, tuple_of
from typeinfer.types import OBJECT
from typeinfer.types.contents import readable
from typeinfer.types.facts import Fact, fact_of_container

table = Table()

_LONGEST_FIXED = 8
"""A tuple of more items, or of a number that is not known, is one of any length."""


def _iterator(request: Request, slots: list[Fact], item: Fact) -> Operation | None:
    """An iterator over such items, unless those that go into it have no one type."""
    if not slots or any(is_empty(each) or readable(each).type in (None, OBJECT) for each in slots):
        return None
    return gives(request, fact_of_container(Iterator, item))


def _tuples(request: Request, slots: list[Fact], repeats: object) -> Operation | None:
    if type(repeats) is int and 0 < repeats * len(slots) <= _LONGEST_FIXED:
        return _iterator(request, slots, tuple_of(*slots * repeats))
    return _iterator(request, [slot := joined(slots)], fact_of_container(tuple, slot))


@table.resolves(itertools.combinations, itertools.combinations_with_replacement)
@table.resolves(itertools.permutations, itertools.pairwise)
def resolve_selections(request: Request) -> Operation | None:
    """Tuples of the items of one iterable."""
    given = request.constant(1) if len(request.facts) == 2 else None
    length = 2 if request.function is itertools.pairwise else given
    return _tuples(request, list(map(items_of, request.facts[:1])), length)


@table.resolves(itertools.product, keywords=True)
def resolve_product(request: Request) -> Operation | None:
    """Tuples with an item of each iterable. The only keyword is `repeat`."""
    count = len(request.facts) - len(request.keywords)
    repeats = request.constant(count) if request.keywords else 1
    return _tuples(request, list(map(items_of, request.facts[:count])), repeats)


@table.resolves(itertools.chain, itertools.cycle, itertools.islice)
def resolve_run(request: Request) -> Operation | None:
    """The items themselves."""
    sources = request.facts if request.function is itertools.chain else request.facts[:1]
    slot = joined(slots := list(map(items_of, sources)))
    return _iterator(request, [slot, *slots], slot)
