"""`min`, `max`, `sum`, `any`, `all` and `math.prod`, of tuples and of one-dimensional arrays.

For a generator expression the front end writes a loop, which uses the three steps at the end.
"""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from cfg import Const
from cfg.ir import intrinsics
from hoopl._frozen import evolve
from typeinfer.ir.calls import Dispatch
from typeinfer.ir.effects import ALLOCATES, Effect, in_bulk
from typeinfer.ir.operation import Operation, checks_of
from typeinfer.ir.table import AlwaysRaises, Request, Table
from typeinfer.library.python.tuples import is_sequence
from typeinfer.machine import ArrayValue, Datum, Machine, Record, Word, convert
from typeinfer.machine.checks import DOMAIN, OVERFLOW
from typeinfer.machine.conversions import truth
from typeinfer.machine.records import assemble, words_of
from typeinfer.types import (
    BOOL,
    COMPLEX,
    FLOAT,
    INT,
    OBJECT,
    STR,
    Array,
    Object,
    Scalar,
    Tuple,
    Type,
    Union,
    untagged,
)
from typeinfer.types.facts import Fact, empty_total, fact_of_constant, fact_of_type

table = Table()


def _vector_item(kind: Type) -> Scalar | None:
    return kind.item if isinstance(kind, Array) and kind.ndim == 1 else None


def _fold(m: Machine, array: ArrayValue, first: Datum, step: Callable[[Any, Any], Any]) -> Any:
    """`first` stands for the first item."""
    result: Any = m.cell(first)
    m.spend(array.shape[0])
    with m.count(array.shape[0], 1) as index:
        result.set(step(result.get(), array.load([index])))
    return result.get()


@table.resolves(min, max)
def resolve_extreme(request: Request) -> Operation | None:
    """`min` and `max`."""
    beats = operator.lt if request.function is min else operator.gt

    def better(best: Any, other: Any) -> Any:
        """The first of equals, or of NaNs."""
        if isinstance(best, Word):
            return beats(other, best).select(other, best)
        m, test = best.words()[0].machine, request.part(beats, best.type, best.type)
        return m.choose(test.apply(m, other, best), lambda: other, lambda: best)

    if len(request.types) == 1 and (item := _vector_item(request.types[0])) and item.kind != "c":

        def of_array(m: Machine, array: ArrayValue) -> Any:
            message = intrinsics.empty_message(request.function)
            m.check(DOMAIN, lambda: array.shape[0].equals(0), message)
            return _fold(m, array, array.load([m.constant(INT, 0)]), better)

        return request.operation(item, of_array, DOMAIN, effect=in_bulk([0]))

    is_packed = len(request.types) == 1 and is_sequence(request.types[0])
    facts = request.facts[0].items if is_packed else request.facts
    if is_packed and not facts:
        raise AlwaysRaises(ValueError(intrinsics.empty_message(request.function)))
    if len(facts) < 2 - is_packed:
        return None
    types = [fact.type or OBJECT for fact in facts]
    are_numbers = all(isinstance(t, Scalar) and t.kind != "c" for t in map(untagged, types))
    if not are_numbers and not all(isinstance(fact.type, Tuple) for fact in facts):
        return None
    kind = request.common_type(facts, f"{request.name}()")
    tests = [] if isinstance(kind, Scalar) else [request.part(beats, kind, kind)]

    def expand(m: Machine, *operands: Any) -> Any:
        def better_record(best: Record, other: Record) -> Record:
            return m.choose(truth(m, tests[0].apply(m, other, best)), lambda: other, lambda: best)

        choose: Any = better_record if tests else better
        return reduce(choose, operands[0].fields if is_packed else operands)

    operands = [kind] * len(facts)
    packed = [request.types[0].with_items(operands)] if is_packed else None
    extreme = request.operation(kind, expand, *checks_of(tests), operands=packed or operands)
    if not isinstance(kind, Union):
        return extreme
    fact, shared = reduce(request.context.lattice.join, facts), kind.shared
    uniform = request.part(request.function, *[shared] * len(facts)) if shared else None
    detail = None if is_packed else Dispatch((), uniform)
    return evolve(
        extreme,
        operands=request.types,
        expand=partial(_converting, extreme),
        refine=lambda *_: fact,
        detail=detail,
    )


def _converting(operation: Operation, m: Machine, *operands: Datum) -> Any:
    return operation.apply(m, *operands)


@table.resolves(any, all)
def resolve_quantifier(request: Request) -> Operation | None:
    """`any` and `all`."""
    if len(request.types) != 1:
        return None
    [kind], is_any = request.types, request.function is any
    if is_sequence(kind) and all(isinstance(item, Scalar) for item in kind.items):

        def of_tuple(m: Machine, whole: Record) -> Word:
            truths = [truth(m, item) for item in whole.fields]
            return reduce(
                operator.or_ if is_any else operator.and_, truths, m.constant(BOOL, not is_any)
            )

        return request.operation(BOOL, of_tuple)

    def of_array(m: Machine, array: ArrayValue) -> Word:
        length, index = array.shape[0], m.cell(m.constant(INT, 0))

        def is_undecided() -> Word:
            return truth(m, array.load([index.get()])) ^ is_any

        with m.while_(lambda: m.both(index.get() < length, is_undecided)):
            index.set(index.get().plus(1))
        m.spend(index.get())
        return (index.get() < length) ^ (not is_any)

    return request.operation(BOOL, of_array, effect=in_bulk([0])) if _vector_item(kind) else None


@table.resolves(sum, math.prod, keywords=True)
def resolve_total(request: Request) -> Operation | None:
    """`sum` and `math.prod`."""
    is_sum, count = request.function is sum, len(request.types)
    if (count, request.keywords) not in [(1, ()), (2, ("start",)), *[(2, ())] * is_sum]:
        return None
    combine, default = (operator.add, 0) if is_sum else (operator.mul, 1)
    start = request.facts[1] if count == 2 else fact_of_constant(Const(default))
    if is_sum and start.type and start.type.family in (STR, Object(bytes), Object(bytearray)):
        raise AlwaysRaises(TypeError("sum() can't sum strings or bytes; use `join` instead"))
    if is_sequence(request.types[0]):
        return _total_of_tuple(request, combine, start, default)
    if not (item := _vector_item(request.types[0])) or type(start.type) is not Scalar:
        return None
    first = request.part(combine, start, item)
    step = request.part(combine, first.result, item)
    if step.result is not first.result or not isinstance(step.result, Scalar):
        return None
    empty = start if count == 2 else empty_total(default)
    fact = request.context.lattice.either([fact_of_type(step.result), empty])
    result = fact.type or OBJECT
    if is_sum and _compensates(step.result, item):
        return request.in_python(result)

    def expand(m: Machine, array: ArrayValue, given: Datum | None = None) -> Any:
        initial = m.literal(default) if given is None else given

        def of_items() -> Any:
            total = first.apply(m, initial, array.load([m.constant(INT, 0)]))
            return convert(m, _fold(m, array, total, lambda a, b: step.apply(m, a, b)), result)

        return m.choose(array.shape[0] > 0, of_items, lambda: convert(m, initial, result))

    checks = *checks_of([first, step]), OVERFLOW
    return request.operation(result, expand, *checks, effect=in_bulk([0]), refine=lambda *_: fact)


def _total_of_tuple(
    request: Request, combine: Callable[..., object], start: Fact, default: int
) -> Operation:
    steps: list[Operation] = []
    for item in request.facts[0].items:
        steps.append(request.part(combine, steps[-1].result if steps else start, item))
    result = steps[-1].result if steps else start.type
    assert result

    def expand(m: Machine, whole: Record, given: Datum | None = None) -> Datum:
        total: Any = m.literal(default) if given is None else given
        # CPython compensates in one loop for each type of total, and has none for a bool.
        may_compensate, error = combine is operator.add and total.type is not BOOL, None
        for step, item in zip(steps, whole.fields, strict=True):
            if error and step.result is not total.type:
                total, error = _compensated(m, total, error), None
            if may_compensate and _compensates(total.type, item.type):
                error = _rounding_error(m, error or m.literal(0j), total, item)
            total = step.apply(m, total, item)
        return _compensated(m, total, error) if error else total

    effect = max((step.effect for step in steps), default=Effect.NONE)  # arrays may be added
    return request.operation(result, expand, *checks_of(steps), effect=effect)


def _compensates(total: Type, item: Type) -> bool:
    if type(total) is not Scalar or type(item) is not Scalar:
        return False
    return intrinsics.sum_compensates(total.python_class, item.python_class)


def _rounding_error(m: Machine, error: Any, total: Any, item: Datum) -> Record:
    """Neumaier's method, on each part that the item has."""
    parts = list(error.fields)
    added = words_of(item) if item.type is COMPLEX else [convert(m, item, FLOAT)]
    for i, (a, b) in enumerate(zip(words_of(total), added, strict=False)):
        rounded = a + b
        parts[i] += (abs(a) >= abs(b)).select((a - rounded) + b, (b - rounded) + a)
    return Record(COMPLEX, parts)


def _compensated(m: Machine, total: Any, error: Any) -> Datum:
    pairs = zip(words_of(total), error.fields, strict=False)
    parts = ((lost.differs(0) & lost.is_finite()).select(part + lost, part) for part, lost in pairs)
    return assemble(total.type, parts)


@table.resolves(intrinsics.start_total)
def resolve_start(request: Request) -> Operation | None:
    """The 0 or 1 that a total starts from. Folded, it would not join with a float."""
    fact = empty_total(request.constant(0))
    return request.operation(INT, lambda m, n: n, refine=lambda _: fact, effect=ALLOCATES)


@table.resolves(intrinsics.rounding_error)
def resolve_rounding_error(request: Request) -> Operation | None:
    """The error that a compensated sum has gathered."""
    if OBJECT in request.types:
        return None
    if not _compensates(*request.types[1:]):
        return request.operation(COMPLEX, lambda m, error, *_: error)
    return request.operation(COMPLEX, _rounding_error)


@table.resolves(intrinsics.finish_total)
def resolve_finish(request: Request) -> Operation | None:
    """A total, with its rounding error added back."""
    if request.types[0] == OBJECT:
        return None
    if not _compensates(kind := request.types[0], kind):
        return request.operation(kind, lambda m, total, _: total, refine=lambda total, _: total)
    return request.operation(kind, _compensated)
