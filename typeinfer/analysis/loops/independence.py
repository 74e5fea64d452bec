"""Whether different iterations of a loop touch different items, and what that presumes.

One axis that keeps them apart is enough. With `c` for the counter, it does so if:

    a[2 * c], a[2 * c + 5]          `dependences` finds no distance, or a distance of 0
    a[c * n : (c + 1) * n]          each iteration's indices end before the next one's start
    a[c], a[k] with c > k           all the indices of one are below all those of the other

Two axes do so together if:

    a[c // n, c % n]                the counter can be worked out from the indices
    a[c, j], a[j, c] with j >= c    each keeps to its own side of the diagonal
"""

from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from itertools import permutations, product
from typing import TypeAlias, cast

from typeinfer.analysis.loops.bounds import HIGH, LOW, Bound, Bounds, Unbounded
from typeinfer.analysis.loops.dependences import dependence
from typeinfer.analysis.loops.description import Access, Description
from typeinfer.analysis.loops.parts import Extent, Touch
from typeinfer.analysis.loops.terms import (
    WRAPPING,
    ZERO,
    Applied,
    Atom,
    Term,
    Unknown,
    floor_divide,
    maximum,
    minimum,
    wrap,
)
from typeinfer.analysis.loops.unknowns import Unknowns
from typeinfer.legality import legal
from typeinfer.types import Array

Presumed: TypeAlias = tuple[Term, ...]
"""Terms that are known on entry, none of which may be negative."""


def independence(loop: Description, one: Touch, other: Touch) -> Presumed | None:
    """What it takes for two iterations never to share an item, were both touches of one array."""
    return next(
        (found for found in _proofs(loop, one, other) if not any(t.is_negative for t in found)),
        None,
    )


def _is_plausible(term: Term) -> bool:
    """Whether a term is not negative when all that it is made of is moderate."""
    return not term.mapped(lambda _atom: Term.of(1000)).is_negative


def _proofs(loop: Description, one: Touch, other: Touch) -> Iterator[Presumed]:
    pairs = [(a, b) for a, b in zip(one.part.extents, other.part.extents, strict=True) if a and b]
    for prove in _in_order, _disjoint:
        for a, b in pairs:
            with suppress(Unbounded):
                inside = (t for x in (a, b) for t in _bounds(loop, x).natural(*x.presumed))
                holds = tuple(inside)
                yield from ((*holds, *found) for found in prove(loop, a, b))
    with suppress(Unbounded):
        yield from _mirrored(loop, pairs)
    with suppress(Unbounded):
        yield from _unravelled(loop, pairs)
    if points := [(a.low, b.low) for a, b in pairs if a.low == a.high and b.low == b.high]:
        root, indices = one.part.root, zip(*points, strict=True)
        first, second = (
            Access(touch.site, root.operand, cast(Array, root.kind), each)
            for touch, each in zip((one, other), indices, strict=True)
        )
        # A callee's indices rest on more than their own signs.
        are_plain = all(x.presumed == (x.low,) for pair in pairs for x in pair if x.low == x.high)
        found = dependence(loop, first, second)
        if are_plain and found and legal(not found.distance):
            yield found.presumed


def _bounds(loop: Description, extent: Extent) -> Bounds:
    return Bounds(loop.region, extent.label)


def _disjoint(loop: Description, a: Extent, b: Extent) -> Iterator[Presumed]:
    gaps, presumed = [], list[Term]()
    for below, above in (a, b), (b, a):
        high = _bounds(loop, below).of(below.high, HIGH)
        low = _bounds(loop, above).of(above.low, LOW)
        gaps.append(low.term - high.term - 1)
        presumed += (*high.presumed, *low.presumed)
    are_fixed = not any(term.varies for term in (*a[:2], *b[:2])) and a[:2] != b[:2]
    if are_fixed or any(map(_is_plausible, gaps)):
        yield maximum(*gaps), *presumed


def _mirrored(loop: Description, pairs: Sequence[tuple[Extent, Extent]]) -> Iterator[Presumed]:
    for (row, later), (other_later, column) in permutations(pairs, 2):
        diagonal = row.low
        if {*row[:2], *column[:2]} != {diagonal} or not _tells_counter(loop, diagonal):
            continue
        extents = row, later, other_later, column
        inside = [t for x in extents for t in _bounds(loop, x).natural(*x.presumed)]
        for side in LOW, HIGH:
            ends = (
                in_one_iteration(loop, x, (diagonal - end) * side, LOW, {loop.counter})
                for x in (later, other_later)
                for end in [x.high if side == HIGH else x.low]
            )
            for one, other in product(*ends):
                if legal(not (one.term.varies or other.term.varies)):
                    yield *inside, one.term, other.term, *one.presumed, *other.presumed


def _unravelled(loop: Description, pairs: Sequence[tuple[Extent, Extent]]) -> Iterator[Presumed]:
    """A quotient and its remainder tell their dividend."""
    unknowns, known, presumed = Unknowns(loop.region), list[Term](), list[Term]()
    for a, b in pairs:
        spelt = {unknowns.spelt_out(end) for end in (*a[:2], *b[:2])}
        if legal(len(spelt) == 1 and all(x.presumed == (x.low,) for x in (a, b))):
            [(index, divisors)] = spelt
            division = unknowns.division(a.low.atom)
            signed = [] if division and division.is_remainder else [index]
            presumed += (t for x in (a, b) for t in _bounds(loop, x).natural(*signed, *divisors))
            known.append(index)
    for _ in range(len(known) - 1):
        for term, other in permutations(list(known), 2):
            if type(quotient := term.atom) is Applied and quotient.function is floor_divide:
                dividend, divisor = quotient.parts
                if legal(other + divisor * term == dividend and not divisor.varies):
                    known.append(dividend)
    if any(_tells_counter(loop, term) for term in known[1:]):
        yield tuple(presumed)


def _tells_counter(loop: Description, term: Term) -> bool:
    """Whether a term has another value in each iteration, and one throughout it."""
    stride = loop.stride(term)
    return bool(stride and stride.constant) and term.varies == {loop.counter}


def _in_order(loop: Description, a: Extent, b: Extent) -> Iterator[Presumed]:
    """The indices rise from each iteration to the next, or else they fall."""
    for side in HIGH, LOW:
        for one, other in product(_precedes(loop, a, b, side), _precedes(loop, b, a, side)):
            yield *one, *other


def _precedes(loop: Description, a: Extent, b: Extent, side: int) -> Iterator[Presumed]:
    """All of `a` in one iteration comes before all of `b` in any later one."""
    far, near = (a.high, b.low) if side == HIGH else (a.low, b.high)
    ends = in_one_iteration(loop, a, far * side, HIGH, {loop.counter})
    starts = in_one_iteration(loop, b, near * side, LOW, {loop.counter})
    for end, start in product(ends, starts):
        following = start.term.substituted({loop.counter: Term.of(loop.counter) + 1})
        gap, rising = following - end.term - 1, _never_falls(loop, start.term)
        if legal(not gap.varies and rising is not None) and _is_plausible(gap):
            yield gap, *(rising or ()), *end.presumed, *start.presumed


def in_one_iteration(
    loop: Description, extent: Extent, term: Term, side: int, known: Set[Unknown]
) -> Iterator[Bound]:
    """Bounds on a term that have only the `known` unknowns, which one iteration does not change."""

    def is_inner(atom: Atom) -> bool:
        is_wrapped = type(atom) is Applied and atom.function is wrap
        return bool(atom.varies - known or (is_wrapped and atom.varies == {loop.counter}))

    summands = [factors for factors in term.summands if any(map(is_inner, factors))]
    if not summands:
        yield Bound(term)
        summands = [factors for factors in term.summands if any(atom.varies for atom in factors)]
    for factors in summands[:1] if any(map(is_inner, term.atoms)) else summands:
        [atom, *others] = (each for each in factors if each.varies)
        scale = Term({tuple(each for each in factors if not each.varies): 1})
        times = term.summands[factors]
        for end in (
            ()
            if others or atom in known
            else _ends(loop, extent, atom, side if times > 0 else -side)
        ):
            replaced = term + (end.term - Term.of(atom)) * scale * times
            for bound in in_one_iteration(loop, extent, replaced, side, known):
                yield Bound(bound.term, (*bound.presumed, *end.presumed, scale))


def _ends(loop: Description, extent: Extent, atom: Atom, side: int) -> Iterator[Bound]:
    natural = _bounds(loop, extent).natural
    if type(atom) is Unknown:
        if found := loop.region.range_of(atom, extent.label):
            yield Bound(found.high if side == HIGH else found.low, natural(*found.presumed))
    elif type(atom) is Applied and atom.function is wrap:
        value, kind = atom.parts[0], WRAPPING[atom.parts[1].offset]
        yield Bound(value, natural(value - kind.min, -value + kind.max))
    elif type(atom) is Applied and legal(atom.function is (minimum if side == HIGH else maximum)):
        yield from map(Bound, atom.parts)


def _never_falls(loop: Description, term: Term) -> Presumed | None:
    """What it takes for a term in the counter to be no less in any later iteration."""
    if (stride := loop.stride(term)) is not None:
        return (stride,)
    presumed: list[Term] = []
    for factors, times in term.summands.items():
        varying = [atom for atom in factors if atom.varies]
        presumed.append(Term({tuple(a for a in factors if not a.varies): times if varying else 0}))
        for atom in varying:
            parts: Presumed | None = ()
            if type(atom) is Applied and atom.function is floor_divide:
                a, b = atom.parts
                parts = _never_falls(loop, a) if legal(not b.varies) else None
                presumed.append(b - 1)
            elif type(atom) is Applied:
                found = [_never_falls(loop, part) for part in atom.parts]
                is_extreme = atom.function in (minimum, maximum) and None not in found
                parts = tuple(t for each in found for t in each or ()) if is_extreme else None
            if parts is None or not legal(len(varying) == 1):
                return None
            presumed += parts
    return tuple(each for each in presumed if each != ZERO)
