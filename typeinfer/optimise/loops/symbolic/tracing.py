"""Follow a region once from its entry, and give each integer in it a term if it has one.

A loop's head forgets whatever the loop assigns, so one walk in order is enough.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from cfg import Assign, Branch, Const, Perform, Var
from cfg.ir import intrinsics
from cfg.ir.nodes import RequireBound
from cfg.ir.values import Operand, Value
from hoopl import Label, Loop
from typeinfer.analysis.ranges.recognising import is_integer, spelling_of
from typeinfer.ir.operation import Apply
from typeinfer.optimise.loops.counted import CountedLoop
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.symbolic.terms import Term, Terms
from typeinfer.types import BOOL, INT, UINT64, Array, Scalar, Type, type_of

Loops = Mapping[Label, tuple[Loop, CountedLoop | None]]
"""By their heads."""

_SHAPE = intrinsics.attribute("shape")
_RELATIONS = ("<", "<=", ">", ">=", "==", "!=", "not")


class Place(NamedTuple):
    """What is known at one point of the region."""

    values: dict[str, Term | None]
    """A variable that is not listed is as it was on entry."""
    tests: frozenset[tuple[Label, Term | None]]
    """The branches that lead here: the side taken, and the condition."""
    turns: Term | None
    """Bounds how often this point is passed."""
    loops: tuple[Label, ...]
    """The heads of the region's loops around this point."""


class Site(NamedTuple):
    label: Label
    position: int
    node: Any
    operands: list[Term | None]
    result: Term | None
    place: Place


class Tracer:
    def __init__(self, editor: Editor, labels: Sequence[Label], loops: Loops) -> None:
        """`labels` start with the region's one entry, and are in reverse postorder."""
        self.editor, self.labels, self.loops, self.terms = editor, labels, loops, Terms()
        self.rising: list[Term] = []
        """Steps that the terms of counters presume to be positive."""
        self.conditional_loops: set[Label] = set()
        """The inner loops that a branch may skip."""
        unsure = (node.name for node in editor.nodes(labels) if type(node) is RequireBound)
        self.entry = Place(dict.fromkeys(unsure), frozenset(), self.terms.constant(1), ())

    def sites(self) -> Iterator[Site]:
        """Each typed operation of the region."""
        arrivals: dict[Label, list[Place]] = {self.labels[0]: [self.entry]}
        around: dict[Label, Place] = {}
        for label in self.labels:
            before = _joined(arrivals.pop(label))
            # An edge out of a loop brings that loop's count, which no longer applies.
            while before.loops and label not in self.loops[before.loops[-1]][0].labels:
                outside = around[before.loops[-1]]
                before = before._replace(turns=outside.turns, loops=outside.loops)
            place, counted = before._replace(values=dict(before.values)), None
            if label in self.loops:
                around[label], (loop, counted) = before, self.loops[label]
                place = place._replace(turns=None, loops=(*place.loops, label))
                place.values.update(dict.fromkeys(self.editor.writers(loop)))
                if place.tests:
                    self.conditional_loops.add(label)
            yield from self._block(label, place)
            last = self.editor.blocks[label][-1]
            for target in dict.fromkeys(last.successors()):
                if counted and target is last.if_true:
                    after = self._inside(counted, before, place)
                elif isinstance(last, Branch) and not counted:
                    test = (target, self.term(last.condition, place))
                    after = place._replace(tests=place.tests | {test})
                else:
                    after = place
                arrivals.setdefault(target, []).append(after)

    def _block(self, label: Label, place: Place) -> Iterator[Site]:
        for position, node in enumerate(self.editor.blocks[label]):
            result = None
            if type(node) in (Assign, Perform) and type(node.value) is Apply:
                pairs = zip(node.value.arguments, node.value.operation.operands, strict=True)
                operands = [self.read(operand, kind, place) for operand, kind in pairs]
                result = self._result(node.value, operands)
                yield Site(label, position, node, operands, result, place)
                result = result or self.terms.within(node.value.operation.result)
            elif type(node) is Assign:
                result = self.term(node.value, place)
            place.values.update(dict.fromkeys(node.writes(), result))

    def term(self, value: Value, place: Place) -> Term | None:
        if type(value) is Var:
            return place.values.get(value.name, self.terms.operand(value))
        if type(value) is not Const:
            return None
        is_int = isinstance(value.value, int) or is_integer(type_of(value.value))
        return self.terms.constant(int(value.value)) if is_int else self.terms.operand(value)

    def read(self, operand: Operand, kind: Type, place: Place) -> Term | None:
        term = None if kind is UINT64 else self.term(operand, place)
        if term is not None and term.kind == "test":
            return self.terms.within(BOOL)
        return term or self.terms.within(kind)

    # Loops

    def _inside(self, loop: CountedLoop, before: Place, head: Place) -> Place:
        terms, step = self.terms, loop.step.constant
        start = self.read(Var(loop.counter), INT, before)
        if start is not None and loop.start is not None:
            start = terms.constant(loop.start)
        short_by = terms.constant(loop.direction * (not loop.is_inclusive))
        last = terms.apply("-", self.read(loop.stop, INT, head), short_by)
        if step is None and (amount := self.read(loop.step.amount, INT, head)):
            sign = terms.constant(loop.step.sign * loop.direction)
            self.rising.append(terms.apply("*", amount, sign) or terms.constant(0))
        elif step is None:
            return head
        if start is None or last is None:
            return head
        stride = terms.constant(step or 1)
        is_exact = step is not None and (abs(step) == 1 or not start.varies)
        if is_exact and step != loop.direction:
            whole_steps = terms.apply("*", self._turn(last, start, step), stride)
            if (last := terms.apply("+", start, whole_steps)) is None:
                return head
        counter = terms.counter(start, last, loop.direction, is_tight=is_exact)
        values = dict(head.values)
        for name, (operand, sign_of_step) in loop.steps.items():
            amount = self.read(operand, INT, head)
            moved = terms.apply("*", self._turn(counter, start, step), amount)
            moved_by = "+" if sign_of_step > 0 else "-"
            values[name] = terms.apply(moved_by, self.read(Var(name), INT, before), moved)
        values[loop.counter] = counter
        turns = terms.apply("*", terms.make("width", counter), before.turns)
        # Bounds that vary may leave the loop empty on some turns of an outer one.
        tests = {(loop.head, terms.make("test", start, last))} if counter.varies - {counter} else ()
        return Place(values, head.tests.union(tests), turns, head.loops)

    def _turn(self, counter: Term, start: Term, step: int | None) -> Term | None:
        """How many whole steps lead from `start` towards `counter`."""
        if step is None:
            return None
        distance = self.terms.apply("-", *(counter, start)[:: 1 if step > 0 else -1])
        return self.terms.apply("//", distance, self.terms.constant(abs(step)))

    # Operations

    def _result(self, value: Apply, operands: list[Term | None]) -> Term | None:
        operation, terms = value.operation, self.terms
        if (spelling := spelling_of(operation)) is None:
            return self._of_array(value, operands) if operands and operands[0] else None
        if spelling in _RELATIONS:
            known = [term for term in operands if term is not None]
            return terms.make("test", *known) if len(known) == len(operands) else None
        result: Any = operation.result
        kinds = [*operation.operands, result]
        if not all(type(kind) is Scalar and kind.kind in "biu" for kind in kinds):
            return None
        if not is_integer(result) or result is UINT64:
            return None
        term = self._arithmetic(spelling, operands)
        if term is None or result.bits == 64:
            return term
        # A narrow result that data can make wrap is left to be known by its type.
        return terms.make("fit", term, result.min, result.max) if term.is_tight else None

    def _arithmetic(self, spelling: str, operands: list[Term | None]) -> Term | None:
        terms, zero, one = self.terms, self.terms.constant(0), self.terms.constant(1)
        match spelling, operands:
            case "copy", [a]:
                return a
            case "negate", [a]:
                return terms.apply("-", zero, a)
            case "+" | "-" | "*" | "//" | "min" | "max", [a, b]:
                return terms.apply(spelling, a, b)
            case "advance", [a, b]:
                return terms.apply("+", a, b)
            case "**", [a, Term(kind="constant", first=2)]:
                return terms.apply("*", a, a)
            case "<<" | ">>", [a, Term(kind="constant", first=int(count))] if 0 <= count < 63:
                return terms.apply("*" if spelling == "<<" else "//", a, terms.constant(1 << count))
            case "abs", [a]:
                return terms.apply("max", terms.apply("max", a, terms.apply("-", zero, a)), zero)
            case "|" | "^", [Term() as a, Term() as b]:
                total = terms.apply("+", *(terms.make("fit", each, 0, INT.max) for each in (a, b)))
                return total and terms.between(zero, total, is_tight=False)
            case "%", [_, Term() as b] if b.is_tight:
                high = terms.apply("-", terms.make("fit", b, 1, INT.max), one)
                return high and terms.between(zero, high, is_tight=True)
            case "&", [_, Term() as b] | [Term() as b, _] if (b.first or 0) >= 0:
                mask = terms.make("fit", b, 0, INT.max)
                return terms.between(zero, mask, is_tight=not b.varies)
        return None

    def _of_array(self, value: Apply, operands: list[Any]) -> Term | None:
        meaning, kind, whole = value.operation.meaning, value.operation.operands[0], operands[0]
        if type(kind) is Array and whole.kind == "operand":
            if meaning is len or meaning is intrinsics.iteration_length:
                return self.terms.length(whole.parts[0], kind, 0)
            return self.terms.make("shape", whole.parts[0], kind) if meaning is _SHAPE else None
        if whole.kind == "shape" and meaning is intrinsics.unpack:
            return self.terms.make("shape", *whole.parts)
        if whole.kind == "shape" and meaning is intrinsics.get_item:
            match operands[1]:
                case Term(kind="constant", first=int(axis)) if abs(axis + 0.5) < len(kind.fields):
                    return self.terms.length(
                        whole.parts[0], whole.parts[1], axis % len(kind.fields)
                    )
        return None


def _joined(places: list[Place]) -> Place:
    first, *others = places
    if not others:
        return first
    unlisted = object()
    values = {
        name: term if all(place.values.get(name, unlisted) is term for place in places) else None
        for each in places
        for name, term in each.values.items()
    }
    shallowest = min(places, key=lambda place: len(place.loops))
    tests = first.tests.intersection(*(place.tests for place in others))
    return Place(values, tests, shallowest.turns, shallowest.loops)
