"""In which iterations of a loop two accesses touch the same item.

Two items of one array are the same only if their indices are equal on every axis, so one axis
that tells iterations apart is enough. With `c` for the counter, an axis does so if:

    a[2 * c + 1], a[2 * c + 5]    the indices differ by a constant, which gives the distance
    a[n * c + j], a[n * c + k]    one stride is more than all that the rest can add
"""

from contextlib import suppress
from typing import NamedTuple

from typeinfer.analysis.loops.bounds import HIGH, LOW, Bounds, Unbounded
from typeinfer.analysis.loops.description import Access, Description
from typeinfer.analysis.loops.terms import ONE, Term, exact
from typeinfer.legality import legal


class Dependence(NamedTuple):
    """What `first` touches in iteration k, `second` can touch only in iteration k + `distance`.

    It presumes that different arrays do not overlap, that no two items of one array share memory,
    and that none of the `presumed` terms is negative.
    """

    first: Access
    second: Access
    distance: int | None
    """None if they never touch the same item."""
    presumed: tuple[Term, ...] = ()


def dependence(loop: Description, first: Access, second: Access) -> Dependence | None:
    """The dependence between two accesses of a region's outermost loop, if it can be found."""
    if first.array != second.array:
        return Dependence(first, second, None)
    one, other = (Bounds(loop.region, each.site.label) for each in (first, second))
    for a, b in zip(first.indices, second.indices, strict=True):
        with suppress(Unbounded):
            if found := _along_axis(loop, a, b, one, other):
                distance, presumed = found
                inside = (*_inside(one, a), *_inside(other, b))
                if not any(term.is_negative for term in (*presumed, *inside)):
                    return Dependence(first, second, distance, (*presumed, *inside))
    return None


def _inside(bounds: Bounds, index: Term) -> tuple[Term, ...]:
    """An index that counts from the end, or that has wrapped, is not the position of its item."""
    return bounds.natural(exact(index))


def _along_axis(
    loop: Description, a: Term, b: Term, one: Bounds, other: Bounds
) -> tuple[int | None, tuple[Term, ...]] | None:
    if (stride := loop.stride(a)) is None:
        return None
    rest, other_rest = (index - stride * Term.of(loop.counter) for index in (a, b))
    step, gap = stride.constant, (a - b).constant
    if step is not None:
        if gap is None or not legal(not rest.varies):
            return None
        if step == 0:
            return (None, ()) if legal(gap) else None
        return (None if gap % step else gap // step), ()
    presumed: list[Term] = []
    for high, low in (
        (one.of(rest, HIGH), other.of(other_rest, LOW)),
        (other.of(other_rest, HIGH), one.of(rest, LOW)),
    ):
        presumed += [stride - (high.term - low.term) - 1, *high.presumed, *low.presumed]
    return 0, tuple(presumed)


def meeting(loop: Description, moving: Access, fixed: Access) -> Term | None:
    """The one iteration in which an access that moves along an axis reaches a fixed item."""
    if moving.array != fixed.array or any(index.varies for index in fixed.indices):
        return None
    match [pair for pair in zip(moving.indices, fixed.indices, strict=True) if pair[0] != pair[1]]:
        case [(index, target)] if (stride := loop.stride(index)) in (ONE, -ONE):
            assert stride
            start = loop.first(index)
            return None if start.varies else (target - start) * stride
    return None


def is_loaded_next(loop: Description, store: Access, load: Access) -> bool:
    """Whether a load has the indices that a store had in the iteration before."""
    if not store.is_store or load.is_store or store.array != load.array:
        return False
    pairs = zip(store.indices, load.indices, strict=True)
    return all(loop.stride(index) == stored - index for stored, index in pairs)
