"""Which checks of a region a guard can stand in for, and what that guard must test.

Any plan is sound. The art is to leave alone the checks whose guard would fail in a program that
runs without error, since that sends the whole region to its slow copy.
"""

from collections import Counter
from collections.abc import Container, Iterator
from typing import Any

from cfg import Assign, Span, Var
from cfg.ir import intrinsics
from hoopl import Label
from typeinfer.analysis.ranges.recognising import indices_of, is_integer, spelling_of
from typeinfer.ir.operation import Apply
from typeinfer.ir.unlikely import Unlikely
from typeinfer.machine import Check
from typeinfer.machine.checks import INEXACT_OPERAND, OVERFLOW, READ_ONLY, SATURATION, ZERO_DIVISION
from typeinfer.optimise.loops.counted import increment_of
from typeinfer.optimise.loops.guarding.guards import Condition, guard_fails, inputs_of
from typeinfer.optimise.loops.symbolic.terms import Term
from typeinfer.optimise.loops.symbolic.tracing import Site, Tracer
from typeinfer.types import FLOAT, INT, UINT64

Excuse = tuple[Check, list[Condition]]
"""A check, and the conditions under which it cannot fail."""
_LARGEST_ADDEND = 2**32
_MOST_SLOW_TURNS = 8


def _soon_turns_positive(index: Term) -> bool:
    if index.kind not in ("+", "-") or (index.first or 0) < -_MOST_SLOW_TURNS:
        return False
    return bool(index.parts[0].is_counter and index.parts[1].kind == "constant")


class Plan:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer, self.terms = tracer, tracer.terms
        self.removed: dict[tuple[Label, int], list[Check]] = {}
        """By the block and position of their node."""
        self.conditions: list[Condition] = []
        self.starts_from_end = False
        """Whether an index such as `i - 1` is negative for the first few turns only."""
        sums: dict[str, list[Site]] = {}
        for site in tracer.sites():
            if not tracer.conditional_loops.intersection(site.place.loops):
                for check, conditions in self._excuses(site):
                    self._remove(site, check, conditions)
            if site.result is None and increment_of(site.node):
                sums.setdefault(site.node.target, []).append(site)
        nodes = tracer.editor.nodes(tracer.labels)
        writes = Counter(name for node in nodes for name in node.writes())
        for name, sites in sums.items():
            if len(sites) == writes[name]:
                self._bound_sum(name, sites)
        zero = self.terms.constant(0)
        self.conditions += (Condition("<", (zero, step)) for step in tracer.rising)

    def __str__(self) -> str:
        return "the guard tests that " + ", ".join(dict.fromkeys(map(str, self.conditions)))

    def guard(self, checked: Label, fast: Label, span: Span) -> list[Any]:
        """The end of a block that goes to one copy of the region or the other."""
        failed = Var("%guard")
        return [
            Assign(failed.name, guard_fails(self.conditions), span=span),
            Unlikely(failed, checked, fast, span=span),
        ]

    def require_natural(self, names: Container[str]) -> None:
        """Of those that the guard reads. A range from zero takes one comparison, and others two."""
        zero = self.terms.constant(0)
        for operand, kind in inputs_of(self.conditions):
            if kind is INT and type(operand) is Var and operand.name in names:
                self.conditions.append(Condition("<=", (zero, self.terms.operand(operand))))

    def applied_to(self, label: Label) -> list[Any]:
        """The block without the checks."""
        block = list(self.tracer.editor.blocks[label])
        for position, node in enumerate(block):
            if checks := self.removed.get((label, position)):
                operation = node.value.operation.without(*checks)
                block[position] = node.with_value(Apply(operation, node.value.arguments))
        return block

    def _remove(self, site: Site, check: Check, conditions: list[Condition]) -> None:
        if check in site.node.value.operation.checks:
            self.removed.setdefault((site.label, site.position), []).append(check)
            self.conditions += conditions

    def _excuses(self, site: Site) -> Iterator[Excuse]:
        operation = site.node.value.operation
        if not operation.checks:
            return
        if indices_of(operation):
            yield from self._of_indexing(site)
        elif (spelling := spelling_of(operation)) in ("/", "//", "%", "divmod"):
            yield from self._of_division(site, spelling)
        elif spelling and operation.result is INT:
            if site.result and site.result.magnitude <= INT.max:
                for check in (OVERFLOW, SATURATION):
                    yield check, [Condition("bounded", (site.result,))]
        elif spelling and is_integer(operation.result):
            # NumPy's result may wrap. What raises is a Python int that does not convert.
            pairs = zip(site.operands, operation.operands, strict=True)
            ints = [term for term, kind in pairs if kind is INT]
            if ints and FLOAT not in operation.operands:
                yield from self._fitting(site, OVERFLOW, ints, operation.result)

    def _of_indexing(self, site: Site) -> Iterator[Excuse]:
        operation, terms = site.node.value.operation, self.terms
        whole, kind, zero = site.operands[0], operation.operands[0], terms.constant(0)
        array = whole.parts[0] if whole and whole.kind == "operand" else None
        for index in indices_of(operation):
            if not (offset := self._predictable(site, site.operands[index.position])):
                continue
            may_be_negative = index.negative in operation.checks
            counts_from_end = may_be_negative and (offset.first or 0) < 0
            if counts_from_end:
                self.starts_from_end |= _soon_turns_positive(offset)
            else:
                yield index.negative, [Condition("<=", (zero, offset))]
            if array is not None:
                length = terms.length(array, kind, index.axis)
                inside = [Condition("<", (offset, length))]
                if may_be_negative:
                    least = terms.make("-", zero, length) if counts_from_end else zero
                    inside.append(Condition("<=", (least, offset)))
                yield index.bounds, inside
        if operation.meaning is intrinsics.set_item:
            if array is not None:
                yield READ_ONLY, [Condition("writable", (array, kind))]
            is_plain = all(
                is_integer(each) and each is not UINT64 for each in operation.operands[1:]
            )
            if is_plain and is_integer(kind.item):
                yield from self._fitting(site, OVERFLOW, site.operands[1:2], kind.item)

    def _of_division(self, site: Site, spelling: str) -> Iterator[Excuse]:
        operation, divisor = site.node.value.operation, site.operands[1]
        if operation.operands == (FLOAT, FLOAT) and divisor and divisor.kind == "operand":
            yield ZERO_DIVISION, [Condition("nonzero", divisor.parts)]
        elif operation.operands in ((INT, INT), (FLOAT, FLOAT)):
            # A float has a term other than "operand" only if it was converted from an int.
            divisor = self._predictable(site, divisor)
            if divisor and (divisor.first is None or divisor.first > 0):
                for check in (ZERO_DIVISION, OVERFLOW):
                    yield check, [Condition("<", (self.terms.constant(0), divisor))]
        if spelling == "/" and all(site.operands):
            exact = [self.terms.make("fit", term, -(2**53), 2**53) for term in site.operands]
            yield INEXACT_OPERAND, [Condition("bounded", (term,)) for term in exact]

    def _fitting(
        self, site: Site, check: Check, values: list[Term | None], kind: Any
    ) -> Iterator[Excuse]:
        if all(self._predictable(site, term) for term in values):
            fits = [
                self.terms.make("fit", term, kind.min, min(kind.max, INT.max)) for term in values
            ]
            yield check, [Condition("bounded", (term,)) for term in fits]

    def _predictable(self, site: Site, term: Term | None) -> Term | None:
        """The term, if the site is likely to meet it at both of its bounds.

        That is not so for `a[i + 1]` under `if i < last`, nor for `a[i - 1]` in a loop over
        `range(i)`, which does not run when `i` is 0.
        """
        if term is None or term.is_counter:
            return term
        tested = (test.varies for _side, test in site.place.tests if test)
        return term if term.is_tight and all(map(term.varies.isdisjoint, tested)) else None

    def _bound_sum(self, name: str, sites: list[Site]) -> None:
        """A variable that is only ever added to stays within its addends times their turns."""
        terms, zero = self.terms, self.terms.constant(0)
        total = self.tracer.term(Var(name), self.tracer.entry)
        for site in sites:
            addend, step = site.operands[1], increment_of(site.node)
            if not (step and addend and addend.magnitude <= _LARGEST_ADDEND):
                return
            if site.node.value.operation.result is not INT:
                return
            # Each of the turns may add any value of the addend, or nothing.
            ends = (terms.make(kind, addend, zero) for kind in ("min", "max"))
            added = terms.apply("*", terms.between(*ends, is_tight=False), site.place.turns)
            total = terms.apply("+" if step.sign > 0 else "-", total, added)
        for site in sites if total else ():
            self._remove(site, OVERFLOW, [Condition("bounded", (total,))])
