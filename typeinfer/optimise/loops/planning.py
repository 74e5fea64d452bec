"""Which checks of a region a guard can stand in for, and what that guard must test.

Any plan is sound. The art is to leave alone the checks whose guard would fail in a program that
runs without error, since that sends the whole region to its slow copy.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import pairwise
from typing import TYPE_CHECKING, cast

from cfg import Instruction, Var
from cfg.ir.nodes import is_temporary
from hoopl import Label
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.bounds import HIGH, LOW, Bounds, Unbounded, most_iterations
from typeinfer.analysis.loops.description import Description, Region
from typeinfer.analysis.loops.recurrences import Reduction
from typeinfer.analysis.loops.terms import ZERO, Entry, Term, Unknown, exact, maximum
from typeinfer.analysis.loops.values import fits_int
from typeinfer.ir import opcodes as op
from typeinfer.ir.calls import Dispatch
from typeinfer.ir.lists import LIST
from typeinfer.ir.operation import Operation, with_operation
from typeinfer.legality import legal
from typeinfer.machine import Check
from typeinfer.machine.checks import (
    DOMAIN,
    INEXACT_OPERAND,
    OVERFLOW,
    READ_ONLY,
    SATURATION,
    ZERO_DIVISION,
    Index,
)
from typeinfer.machine.records import WRITABLE
from typeinfer.optimise.loops.formulas import Condition, Guard, Test
from typeinfer.types import FLOAT, INT, Array, Scalar, Type

if TYPE_CHECKING:
    from typeinfer.analysis.loops.dependences import Dependence

_MOST_SLOW_ITERATIONS = 8


class Plan:
    """The checks that a region's fast copy leaves out, and the guard that makes that safe."""

    def __init__(self, region: Region) -> None:
        self._region, self._values = region, region.values
        self._bounds = cache(partial(Bounds, region))
        self._deciding = cache(self._deciding_at)
        self.guard = Guard()
        self.removed: dict[Site, list[Check]] = {}
        self.starts_from_end = False
        """Whether an index such as `i - 1` is negative for the first few iterations only."""
        for site in self._values.sites:
            if site.operation and site.operation.checks and not self._may_be_skipped(site.label):
                self._plan(site, site.operation)
        for loop in region.loops.values():
            if any(site.opcode in (op.ADD, op.SUB) and self.checks(site) for site in loop.sites):
                self._plan_sums(loop)

    def checks(self, site: Site) -> list[Check]:
        """The checks that a node keeps."""
        removed = self.removed.get(site, ())
        return [c for c in site.operation.checks if c not in removed] if site.operation else []

    def node(self, site: Site) -> Instruction:
        """A node as the fast copy has it."""
        return without(site.node, self.removed.get(site, ()))

    def presume(self, found: Dependence) -> None:
        """Have the guard test what a dependence presumes."""
        self.guard.add(presumptions(found))

    # What a guard can be expected to pass

    def _may_be_skipped(self, label: Label) -> bool:
        """Whether a block is in an inner loop that some iterations do not reach."""
        nested = pairwise(self._region.around(label))
        return any(inner.head not in at.spine or self._deciding(inner.head) for at, inner in nested)

    def _deciding_at(self, label: Label) -> frozenset[Unknown]:
        """The unknowns that decide whether a block runs."""
        found: frozenset[Unknown] = frozenset()
        for loop in self._region.around(label):
            if loop.head is not label:
                found |= loop.deciding(label) | (loop.trips or ZERO).varies
        return found

    def _is_predictable(self, site: Site, position: int, term: Term) -> bool:
        """Whether an operand is likely to reach its bounds.

        That is not so for `i + 1` under `if i < last`, nor for `i - 1` in a loop over `range(i)`,
        which does not run when `i` is 0. An induction variable at least comes near them.
        """
        low, high = (self._bounds(site.label).of(term, side) for side in (LOW, HIGH))
        is_induction = self._values.operand(site, position).atom in self._values.carried
        is_untested = self._deciding(site.label).isdisjoint(low.eliminated | high.eliminated)
        return low.is_tight and high.is_tight and (is_induction or is_untested)

    # Claims

    def _remove(self, site: Site, checks: Iterable[Check], conditions: Sequence[Condition]) -> None:
        if any(isinstance(each, Term) and each.is_negative for each in conditions):
            return
        if kept := [check for check in checks if check in self.checks(site)]:
            self.removed.setdefault(site, []).extend(kept)
            self.guard.add(conditions)

    def _claim(
        self,
        site: Site,
        checks: Sequence[Check],
        positions: Iterable[int],
        low: Term | int | None,
        high: Term | int | None,
    ) -> None:
        """Remove checks that pass whenever these operands are within these bounds."""
        if not any(check in self.checks(site) for check in checks):
            return
        with suppress(Unbounded):
            naturals = []
            for position in positions:
                term = exact(self._region.operand(site, position))
                if not self._is_predictable(site, position, term):
                    return
                naturals += [] if low is None else [term - low]
                naturals += [] if high is None else [-term + high]
            self._remove(site, checks, self._bounds(site.label).natural(*naturals))

    def _plan(self, site: Site, operation: Operation) -> None:
        kinds, result = operation.operands, operation.result
        for index in operation.indices if kinds[:1] != (LIST,) else ():
            self._plan_index(site, index)
        if site.opcode is op.STORE:
            self._plan_store(site, kinds)
        elif site.opcode in (op.TRUEDIV, op.FLOORDIV, op.MOD, op.DIVMOD):
            self._plan_division(site, kinds)
        elif type(operation.detail) is Dispatch and (uniform := operation.detail.uniform):
            # `total / n` after an inner loop raises if the total is still Python's.
            is_outer = all(loop.loop.children for loop in self._region.around(site.label))
            if uniform.opcode is op.TRUEDIV and kinds[1] in (INT, FLOAT) and is_outer:
                self._plan_divisor(site, [ZERO_DIVISION], is_float=True)
        elif site.opcode is op.RANGE_STEP and kinds == (INT,):
            self._claim(site, [DOMAIN], [0], 1, None)
        elif site.opcode and result is INT and site.node.writes():
            self._plan_overflow(site, kinds)
        elif site.opcode and INT in kinds and _is_integer(result) and all(map(_is_integer, kinds)):
            # NumPy's result may wrap. What raises is a Python int that does not convert.
            self._claim_fit(site, [at for at, kind in enumerate(kinds) if kind is INT], result)

    def _claim_fit(self, site: Site, positions: list[int], kind: Type) -> None:
        assert type(kind) is Scalar
        self._claim(site, [OVERFLOW], positions, kind.min, min(kind.max, INT.max))

    def _plan_index(self, site: Site, index: Index) -> None:
        counts_from_end, view = False, self._values.view(site)
        if index.negative in self.checks(site):
            with suppress(Unbounded):
                term = exact(self._region.operand(site, index.position))
                counts_from_end = (low := self._bounds(site.label).of(term, LOW).term).is_negative
                if counts_from_end and low.constant and low.offset >= -_MOST_SLOW_ITERATIONS:
                    strides = [loop.stride(term) for loop in self._region.around(site.label)]
                    self.starts_from_end |= any(each and each.offset > 0 for each in strides)
        if view and (length := view.length(index.axis)):
            is_natural = legal(index.negative not in self.checks(site))
            least = None if is_natural else -length if counts_from_end else ZERO
            self._claim(site, [index.bounds], [index.position], least, length - 1)
        self._claim(site, [index.negative], [index.position], 0, None)

    def _plan_store(self, site: Site, kinds: Sequence[Type]) -> None:
        array = cast(Array, kinds[0])
        if view := self._values.view(site):
            inputs = ((view.array, view.kind),)
            test = Test(f"{view.array} is writable", inputs, lambda a: (a.flags & WRITABLE) == 0)
            self._remove(site, [READ_ONLY], [test])
        if array.item.is_integer and legal(all(map(fits_int, kinds[1:]))):
            self._claim_fit(site, [1], array.item)

    def _plan_divisor(self, site: Site, checks: Sequence[Check], *, is_float: bool) -> None:
        # A float has a term other than a variable only if it was converted from an int.
        divisor = self._region.operand(site, 1).atom
        if is_float and type(divisor) is Entry:
            test = Test(f"{divisor} is not zero", ((Var(str(divisor)), FLOAT),), lambda x: x == 0)
            self._remove(site, [ZERO_DIVISION], [test])
        else:
            self._claim(site, checks, [1], 1, None)

    def _plan_division(self, site: Site, kinds: Sequence[Type]) -> None:
        if legal(kinds in ((INT, INT), (FLOAT, FLOAT))):
            self._plan_divisor(site, [ZERO_DIVISION, OVERFLOW], is_float=kinds[1] is FLOAT)
        if INEXACT_OPERAND in self.checks(site):
            operands = [exact(self._region.operand(site, at)) for at in (0, 1)]
            self._claim_moderate(site, [INEXACT_OPERAND], operands, -(2**53), 2**53)

    def _plan_overflow(self, site: Site, kinds: Sequence[Type]) -> None:
        """An operand that has wrapped differs from its term, so each must fit as well."""
        operands = (self._region.operand(site, at) for at in range(len(kinds)))
        wrapped = [each for each in operands if not legal(not each.may_wrap)]
        terms = [self._region.result(site), *wrapped]
        self._claim_moderate(site, [OVERFLOW, SATURATION], terms, INT.min, INT.max)

    def _claim_moderate(
        self, site: Site, checks: Sequence[Check], terms: Iterable[Term], low: int, high: int
    ) -> None:
        """Remove checks that pass whenever terms are within bounds that are far apart."""
        with suppress(Unbounded):
            naturals = (each for term in terms for each in (term - low, -term + high))
            if all(map(_is_plausible, conditions := self._bounds(site.label).natural(*naturals))):
                self._remove(site, checks, conditions)

    def _plan_sums(self, loop: Description) -> None:
        for name in self._values.definitions.assigned[loop.head]:
            total = None if is_temporary(name) else loop.reduction(name)
            if total and is_int_sum(total) and any(self.checks(site) for site, _ in total.updates):
                with suppress(Unbounded):
                    self._plan_sum(loop, total)

    def _plan_sum(self, loop: Description, total: Reduction) -> None:
        """A sum stays within its start, plus each addend's bound for each time that it is added."""
        if not (start := loop.start(total.name)):
            return
        conditions: list[Term] = []
        for side, limit in ((LOW, INT.min), (HIGH, INT.max)):
            first = self._bounds(loop.head).of(exact(self._region.closed(start)) * side, HIGH)
            farthest = first.term
            conditions += first.presumed
            for site, position in total.updates:
                addend = exact(self._region.operand(site, position))
                toward = side if site.opcode is op.ADD else -side
                most = self._bounds(site.label).of(addend * toward, HIGH)
                around = self._region.around(site.label)
                times = most_iterations(around[around.index(loop) :])
                farthest += maximum(most.term, ZERO) * times.term
                conditions += (*most.presumed, *times.presumed)
            conditions.append(-farthest + limit * side)
        if all(map(_is_plausible, conditions)):
            for site, _ in total.updates:
                self._remove(site, [OVERFLOW], conditions)


def presumptions(found: Dependence) -> list[Condition]:
    """What a guard must test for a dependence to be as it was found."""
    from typeinfer.library.numpy.traversal.memory import has_distinct_items, may_overlap

    pair = sorted(((each.array, each.kind) for each in found[:2]), key=str)
    if (one := pair[0][0]) == (other := pair[1][0]):
        test = Test(f"no items of {one} overlap", (pair[0],), lambda a: ~has_distinct_items(a))
    else:
        test = Test(f"{one} and {other} do not overlap", tuple(pair), may_overlap)
    return [test, *found.presumed]


def _is_plausible(condition: Term) -> bool:
    """Whether a term is not negative when all that it is made of is moderate."""
    return not condition.mapped(lambda _atom: Term.of(1000)).is_negative


def is_int_sum(total: Reduction) -> bool:
    """Whether a reduction only adds and subtracts Python's ints."""
    return all(
        legal(site.opcode in (op.ADD, op.SUB)) and site.operation and site.operation.result is INT
        for site, _ in total.updates
    )


def without(node: Instruction, checks: Sequence[Check]) -> Instruction:
    """The node, with an operation that leaves out these checks."""
    return with_operation(node, lambda old: old.without(*checks)) if checks else node


def _is_integer(kind: Type) -> bool:
    return type(kind) is Scalar and kind.kind in "biu"
