"""Tests that look at every iteration's indices before the loop runs, where no proof can.

    for k in range(starts[i], starts[i + 1]): values[k] /= norm      segments that follow each other
    out[order[i]] = solve(i)                                          indices that are all different

An *inspector* works out only the indices. They may come from arrays that the loop leaves alone.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any, cast

from cfg import Var
from typeinfer.analysis.loops.bounds import HIGH, LOW, Unbounded
from typeinfer.analysis.loops.description import Description
from typeinfer.analysis.loops.independence import in_one_iteration
from typeinfer.analysis.loops.parts import Extent, Root, Touch
from typeinfer.analysis.loops.terms import Length, Term, Unknown
from typeinfer.analysis.loops.unknowns import Unknowns
from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import Apply
from typeinfer.legality import legal
from typeinfer.machine import ArrayValue, Cell, Machine, Word
from typeinfer.optimise.loops.formulas import Guard, Input, Test, value_of
from typeinfer.types import BOOL, INT, UINT8, Array


class Inspector:
    """Makes the tests for one loop."""

    def __init__(self, loop: Description, touches: Sequence[Touch]) -> None:
        self._loop = loop
        self._loads: dict[Unknown, tuple[Root, list[Term]]] = {}
        """The unknowns that an inspector can load, each after those in its indices."""
        self.tables: set[Root] = set()
        """The arrays that some test has taken indices from."""
        written = {touch.part.root for touch in touches if touch.is_write}
        for atom, site in Unknowns(loop.region).makers.items():
            match [touch.part for touch in touches if touch.site is site]:
                case [part] if site.opcode is op.LOAD and part.is_exact and not part.root.path:
                    indices = [cast(Extent, each).low for each in part.extents]
                    if legal(part.root not in written and all(map(self._is_known, indices))):
                        self._loads[cast(Unknown, atom)] = part.root, indices

    def _is_known(self, term: Term) -> bool:
        return term.varies <= {self._loop.counter, *self._loads}

    def _as_first_loaded(self, term: Term) -> Term:
        """Loads of one item all give one value."""
        loads = self._loads.items()
        first = {a: next(b for b, other in loads if other == item) for a, item in loads}
        return term.substituted({a: Term.of(b) for a, b in first.items()})

    def segments(self, touches: Sequence[Touch], *, of_any_length: bool) -> Test | None:
        """Along some axis, each iteration's indices are above all those of the ones before.

        Parts of one length are as likely to be meant to overlap, and those that move by fixed steps
        would have been proved apart.
        """
        root = touches[0].part.root
        for extents in zip(*(touch.part.extents for touch in touches), strict=True):
            if not legal(all(extents)):
                continue
            lows, highs, presumed = [], [], list[Term]()
            for extent in cast(Iterable[Extent], extents):
                lows.append(self._bound(extent, extent.low, LOW, presumed))
                highs.append(self._bound(extent, extent.high, HIGH, presumed))
                presumed += [self._bound(extent, each, LOW, presumed) for each in extent.presumed]
            pairs = list(dict.fromkeys(zip(lows, highs, strict=True)))
            counter = {self._loop.counter}
            are_uneven = all(x.varies - counter or self._loop.stride(x) is None for x in lows)
            is_likely = of_any_length or any((high - low).varies for low, high in pairs)
            if are_uneven and is_likely and all(map(self._is_known, (*lows, *highs, *presumed))):
                ends = [end for pair in pairs for end in pair]
                return self._test(
                    f"the parts of {root} follow each other", ends, presumed, _in_order
                )
        return None

    def distinct(self, touches: Sequence[Touch]) -> Test | None:
        """Along some axis, each iteration has one index, and no other iteration has it."""
        root = touches[0].part.root
        for axis, extents in enumerate(
            zip(*(touch.part.extents for touch in touches), strict=True)
        ):
            if not legal(all(extents)):
                continue
            index, *others = {self._as_first_loaded(end) for each in extents for end in each[:2]}
            if legal(not others) and index.varies - {self._loop.counter}:
                presumed = [t for each in cast(Iterable[Extent], extents) for t in each.presumed]
                if not root.path and all(map(self._is_known, (index, *presumed))):
                    length = Term.of(Length(root.operand, cast(Array, root.kind), axis))
                    presumed += index, length - index - 1
                    text = f"no index of {root} comes twice"
                    return self._test(text, [index], presumed, _marking, length)
        return None

    def _bound(self, extent: Extent, term: Term, side: int, presumed: list[Term]) -> Term:
        """A bound that an inspector can work out, or else the term as it is."""
        known = {self._loop.counter, *self._loads}
        with suppress(Unbounded):
            for found in in_one_iteration(self._loop, extent, term, side, known):
                presumed += found.presumed
                return found.term
        return term

    def _test(
        self,
        text: str,
        terms: Sequence[Term],
        presumed: Sequence[Term],
        start: Callable[..., Callable[..., Word]],
        *fixed: Term,
    ) -> Test:
        """`start(m, *fixed)` gives a function of each iteration's terms that is true to fail."""
        loop = self._loop
        needed = {loop.counter}.union(*(term.varies for term in (*terms, *presumed)))
        loads: list[tuple[Unknown, Root, list[Apply]]] = []
        for unknown, (root, indices) in reversed(self._loads.items()):
            if unknown in needed:
                needed.update(*(index.varies for index in indices))
                loads.insert(0, (unknown, root, list(map(value_of, indices))))
                self.tables.add(root)
        guard = Guard()
        guard.add([*presumed, *(term + INT.max for term in terms if not term.is_natural)])
        fails, values = guard.fails(), list(map(value_of, terms))
        first = loop.first(Term.of(loop.counter))
        opening = list(map(value_of, (first, cast(Term, loop.trips), *fixed)))
        formulas = fails, *values, *opening, *(each for *_, at in loads for each in at)
        given = [pair for each in formulas for pair in _inputs(each) if str(pair[0]) not in needed]
        inputs = (*dict.fromkeys([*given, *((r.operand, r.whole) for _, r, _ in loads)]),)

        def expand(*data: Any) -> Word:
            m, held = data[0].machine, dict(zip((each for each, _ in inputs), data, strict=True))
            counter, trips, *others = (_value(m, each, held) for each in opening)
            clashes, done = start(m, *others), m.cell(trips.like(0))
            has_failed: Cell[Word] = m.cell(m.constant(BOOL, False))
            with m.while_(lambda: ~has_failed.get() & (done.get() < trips), small=True):
                held[Var(loop.counter)] = counter + done.get()
                for unknown, root, indices in loads:
                    at = [_value(m, each, held) for each in indices]
                    held[Var(unknown)] = _load(m, held[root.operand], at, has_failed)
                has_failed.set(has_failed.get() | _value(m, fails, held))
                with m.when(~has_failed.get()):
                    has_failed.set(clashes(*(_value(m, each, held) for each in values)))
                done.set(done.get() + 1)
            return has_failed.get()

        return Test(text, inputs, expand)


def _inputs(value: Apply) -> Iterable[Input]:
    return zip(value.arguments, value.operation.operands, strict=True)


def _value(m: Machine, value: Apply, held: dict[Any, Any]) -> Word:
    word: Word = value.operation.apply(m, *(held[each] for each in value.arguments))
    return word


def _load(m: Machine, array: ArrayValue, indices: Sequence[Word], has_failed: Cell[Word]) -> Word:
    for index, length in zip(indices, array.shape, strict=True):
        has_failed.set(has_failed.get() | (index.unsigned() >= length.unsigned()))
    return m.choose(
        has_failed.get(),
        lambda: m.constant(INT, 0),
        lambda: cast(Word, array.load(indices)).cast(INT),
    )


def _in_order(m: Machine) -> Callable[..., Word]:
    highest = m.cell(m.constant(INT, -1))

    def clashes(*ends: Word) -> Word:
        before = highest.get()
        highest.set(reduce(Word.at_least, ends[1::2], before))
        return reduce(Word.at_most, ends[::2]) <= before

    return clashes


def _marking(m: Machine, length: Word) -> Callable[..., Word]:
    _, marks = m.allocate(length, zeroed=True)

    def clashes(index: Word) -> Word:
        place = m.offset(marks, index)
        is_marked = m.load(UINT8, place).differs(0)
        m.store(m.constant(UINT8, 1), place)
        return is_marked

    return clashes
