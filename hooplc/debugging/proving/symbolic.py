"""The walk whose values are terms: a list of them, one for each word of the value."""

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate, pairwise, starmap
from operator import or_
from typing import Any

from cfg import Const, Var
from hooplc.debugging.proving.paths import UNDEFINED, Held, Observed, Outcomes, Path, Walk, raising
from hooplc.debugging.proving.solver import Solver, SolverEvaluator
from hooplc.debugging.proving.terms import Truth
from typeinfer.analysis.ranges.bounds import longest
from typeinfer.analysis.ranges.claims import claims
from typeinfer.analysis.ranges.lattice import UNREACHED, Ranges
from typeinfer.inference.environment import Environment
from typeinfer.ir.operation import Apply, Operation
from typeinfer.ir.table import Context
from typeinfer.machine import Datum, Machine
from typeinfer.machine.evaluator import Evaluator, Unmodelled
from typeinfer.machine.records import numbers_of, word_types, words_of
from typeinfer.types import BOOL, INT, Array, Compound, Scalar, Type, Union, erased, type_of
from typeinfer.types.facts import UNBOUND, UNBOUND_ATOM, Fact


def recorded(
    machine: type[Evaluator], operation: Operation, operands: Sequence[Fact], rule: str
) -> tuple[Evaluator, bool]:
    """An operation's expansion, with no optimisation but `rule`, and whether that was asked for.

    The expansion sees constants as such, and its operands are the rest.
    """
    asked: set[str] = set()

    def draw(name: str, _reason: str) -> bool:
        asked.add(name)
        return name == rule

    def expand(m: Machine, *variables: Datum) -> Any:
        vars(m)["_draw"], rest = draw, iter(variables)
        data = [
            m.literal(each.constant.value) if each.constant else next(rest) for each in operands
        ]
        return operation.apply(m, *data)

    types = [_type_in(each) for each in operands if not each.constant]
    try:
        return machine(expand, types, operation.removed), rule in asked
    except Unmodelled:
        raise
    except Exception as error:  # it needs a machine that makes code
        raise Unmodelled(f"`{operation.name}`") from error


def places(kind: Union) -> list[slice]:
    """Where each member is among a union's words."""
    if kind.shared:
        return [slice(1, None)] * len(kind.members)
    ends = accumulate(len(word_types(field)) for field in kind.fields)
    return list(starmap(slice, pairwise(ends)))


class Symbolic(Walk):
    """Runs nodes from every state that some facts allow."""

    def __init__(
        self, facts: Environment, ranges: Ranges, context: Context, solver: Solver
    ) -> None:
        super().__init__(facts, context)
        self.solver, self._ranges, self._memory = solver, ranges, solver.memory
        self.inputs: dict[str, Held] = {}
        """The variables that have been read, and those that their facts speak of."""
        self.lengths: list[Any] = []
        self._stand_ins: dict[tuple[str, int | None], Any] = {}
        self.rule = ""
        """The one optimisation that expansions may make."""
        self.was_drawn = False
        solver.assumptions.append(ranges is not UNREACHED)

    def initial(self, name: str) -> Held:
        if name not in self.inputs:
            fact = self.facts.get(name)
            is_bound = fact != UNBOUND and (
                UNBOUND_ATOM not in fact.atoms or self.solver.unknown(BOOL)
            )
            self.inputs[name] = Held(fact, self._unknown(fact) if fact.type else None, is_bound)
            if (known := self._ranges.known.get(name)) is not None:
                self.solver.assumptions += claims(name, known, self.state_after(Path(self.facts)))
        return self.inputs[name]

    def _unknown(self, fact: Fact) -> list[Any]:
        kind = _type_in(fact)
        if fact.constant:
            return self.literal(fact.constant)
        if isinstance(kind, Compound):
            return [word for item in fact.items for word in self._unknown(item)]
        words = [self.solver.unknown(each) for each in word_types(kind)]
        self._assume_valid(kind, words)
        if isinstance(kind, Union) and kind.shared:
            self._assume_constants(fact, kind, kind.shared, words)
        return words

    def _assume_constants(self, fact: Fact, kind: Union, shared: Scalar, words: list[Any]) -> None:
        """A Python number beside a NumPy one is often just the 0 that a total starts from."""
        tags = [kind.tag_for(atom.type or shared) for atom in fact.typed_atoms]
        for tag, atom in zip(tags, fact.typed_atoms, strict=True):
            if atom.constant and isinstance(atom.type, Scalar) and tags.count(tag) == 1:
                payload = self.literal(Const(shared.coerce(atom.constant.value)))
                differs = _any(map(self.solver.differ, words[1:], payload))
                self.solver.assumptions.append(((words[0] == tag) & differs) ^ True)

    def _assume_valid(self, kind: Type, words: Sequence[Any]) -> None:
        if isinstance(kind, Array):
            for length in words[3 : 3 + kind.ndim]:
                self.solver.assumptions += [length >= 0, length <= longest(kind)]
                self.lengths.append(length)
        elif isinstance(kind, Union):
            self.solver.assumptions += [words[0] >= 0, words[0] < len(kind.members)]
            for tag, (member, place) in enumerate(zip(kind.members, places(kind), strict=True)):
                self._assume_valid(member, words[place])
                if kind.shared and isinstance(member, Scalar) and member.is_integer:
                    fits = (words[1] >= member.min) & (words[1] <= member.max)
                    self.solver.assumptions.append((words[0] != tag) | fits)

    def state_after(self, path: Path) -> "_State":
        """The variables at the end of a path, as range facts speak of them."""
        return _State(self, path)

    def stand_in(self, name: str, axis: int | None) -> Any:
        """An integer for a symbol whose variable has no type here. It still ties others."""
        if (name, axis) not in self._stand_ins:
            self._stand_ins[name, axis] = self.solver.unknown(INT)
        return self._stand_ins[name, axis]

    def literal(self, constant: Const) -> list[Any]:
        kind = type_of(constant.value)
        if len(words := numbers_of(kind, constant.value)) != len(word_types(kind)):
            raise Unmodelled("a Python object")
        return words

    def truth(self, value: list[Any]) -> Any:
        return value[0]

    def apply(self, value: Apply, operands: Sequence[Held], path: Path) -> Outcomes:
        solver, facts = self.solver, [each.fact for each in operands]
        evaluator, was_drawn = recorded(SolverEvaluator, value.operation, facts, self.rule)
        self.was_drawn |= was_drawn
        solver.memory, solver.undefined = self._memory_after(path), False
        run = evaluator.run(solver, [w for h in operands if not h.fact.constant for w in h.value])
        goes_on = solver.may_hold(run.mask)
        result = [run.use(word) for word in words_of(evaluator.result)] if goes_on else []
        path = path._replace(memory=solver.memory)
        yield path.where(solver.undefined, UNDEFINED), None
        for failure in run.failures:
            yield path.where(failure.condition, raising(failure.error)), None
        if goes_on:
            yield path.where(run.mask), Held(value.operation.result_fact(lambda: facts), result)

    def _memory_after(self, path: Path) -> Any:
        return self._memory if path.memory is None else path.memory

    def difference(self, old: list[Path], new: list[Path], observed: Observed) -> Any:
        """When the new paths do not do what the old ones do, and the old ones are defined."""
        is_undefined = _any(path.condition for path in old if path.ending is UNDEFINED)
        pairs = ((a, b) for a in old for b in new if a.ending is not UNDEFINED)
        apart = (a.condition & b.condition & self._differ(a, b, observed) for a, b in pairs)
        return _any(apart) & (is_undefined ^ True)

    def _differ(self, one: Path, other: Path, observed: Observed) -> Any:
        if one.ending != other.ending:
            return True
        found: Any = Truth(self._memory_after(one) != self._memory_after(other))
        for name in observed.after(one.ending):
            a, b = self.read(Var(name), one), self.read(Var(name), other)
            if a is not b:
                types = [each.fact.type and erased(each.fact.type) for each in (a, b)]
                if types[0] != types[1]:
                    return True
                if a.is_bound is not False and (a.value is None or b.value is None):
                    raise Unmodelled(f"'{name}', which has no one type")
                words = map(self.solver.differ, a.value or (), b.value or ())
                found |= _any(words) | (a.is_bound ^ b.is_bound)
        return found


class _State:
    """A `claims.State` of terms."""

    def __init__(self, walk: Symbolic, path: Path) -> None:
        self._walk, self._path = walk, path

    def number(self, name: str) -> Any:
        kind, words = self._held(name)
        if type(kind) is not Scalar or kind.kind == "c":
            return self._walk.stand_in(name, None)
        return self._walk.solver.choose(words[0], 1, 0) if kind.kind == "b" else words[0]

    def length(self, name: str, axis: int) -> Any:
        lengths = self.lengths(name)
        return lengths[axis] if 0 <= axis < len(lengths) else self._walk.stand_in(name, axis)

    def lengths(self, name: str) -> Sequence[Any]:
        kind, words = self._held(name)
        return list(words[3 : 3 + kind.ndim]) if isinstance(kind, Array) else []

    def _held(self, name: str) -> tuple[Type | None, Any]:
        """What is known of a union is known of its principal member."""
        fact, words, _ = self._walk.read(Var(name), self._path)
        if not isinstance(kind := fact.type, Union):
            return kind, words
        return kind.principal, words[places(kind)[kind.members.index(kind.principal)]]

    def items(self, name: str) -> Sequence[Any]:
        return list(self._walk.read(Var(name), self._path).value or ())


def _type_in(fact: Fact) -> Type:
    if fact.type is None:
        raise Unmodelled("a variable that has no one type")
    return fact.type


def _any(conditions: Any) -> Any:
    return reduce(or_, conditions, False)
