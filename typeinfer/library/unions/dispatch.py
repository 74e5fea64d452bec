"""An operation on unions, as one *case* for each choice of their members.

Each case is resolved as any other operation is, and the tags pick one at run time. The result is
the join of the cases' results. Only one case has to compile: another
that has no native form is left to the interpreter, so a union never makes a program invalid.
"""

import operator
from collections.abc import Sequence
from functools import partial, reduce
from itertools import product
from math import prod
from typing import Any, TypeAlias, cast

from cfg.ir import intrinsics
from typeinfer.ir.calls import Dispatch, has_body_to_inline
from typeinfer.ir.operation import Operation, checks_of
from typeinfer.ir.table import AlwaysRaises, Request, Unsupported
from typeinfer.library.python.forwarding import forwarded, resolved
from typeinfer.library.unions.uniform import uniform_operation
from typeinfer.machine import Check, Datum, Machine, convert
from typeinfer.machine.conversions import narrow
from typeinfer.machine.unions import blank, first_of
from typeinfer.types import BOOL, INT, NEVER, NONE, OBJECT, Compound, Scalar, Static, Type, Union
from typeinfer.types.facts import Fact, fact_of_atom, fact_of_items, fact_of_type
from typeinfer.types.joins import StrictTypes, is_known_function

MOST_CASES = 32
"""An operation that would have more is left to the interpreter."""

_Case: TypeAlias = tuple[tuple[Fact, ...], Operation]


def dispatch(request: Request, *, is_deep: bool) -> Operation:
    """The operation with all its cases. `is_deep` opens the unions inside tuples too."""
    lattice = request.context.lattice
    choices = [_choices(fact, lattice, is_deep) for fact in request.facts]
    if prod(map(len, choices)) > MOST_CASES:
        return _interpreted(request)
    cases = [(facts, _case(request, facts)) for facts in product(*choices)]
    return _by_cases(request, cases)


def _choices(fact: Fact, lattice: StrictTypes, is_deep: bool) -> list[Fact]:
    """What an operand may be. The principal choice is first."""
    if isinstance(kind := fact.type, Union):
        members = sorted(lattice.members_of(fact), key=lambda each: each.type != kind.principal)
        if kind.shared:  # its case may come to stand for all, so it must not assume a constant
            members[0] = fact_of_type(kind.shared)
        return [choice for each in members for choice in _choices(each, lattice, is_deep)]
    if not (is_deep and isinstance(kind, Compound)):
        return [fact]
    items = [_choices(item, lattice, is_deep) for item in fact.items]
    if (count := prod(map(len, items))) == 1 or count > MOST_CASES:
        return [fact] * min(count, MOST_CASES + 1)
    return [fact_of_items(kind, chosen) for chosen in product(*items)]


def _case(request: Request, facts: Sequence[Fact]) -> Operation | AlwaysRaises | Unsupported:
    case = Request(request.context, request.function, facts, request.keywords)
    try:
        if case.function is operator.call and type(callee := case.types[0]) is Static:
            return forwarded(case, callee.value, range(1, len(facts)))
        if case.function is intrinsics.loop_item and case.types[2] is INT:
            return forwarded(case, intrinsics.get_item, (0, 1))
        return _folded(case, resolved(case))
    except (AlwaysRaises, Unsupported) as failure:
        return failure


def _folded(case: Request, operation: Operation) -> Operation:
    """A case on constants has a known result. So the 0 that a variable starts as stays known."""
    value = operation.on_constants([fact.constant for fact in case.facts])
    is_too_large = value and type(value.value) is int and not INT.min <= value.value <= INT.max
    return case.known(value.value) if value and not is_too_large else operation


def _interpreted(request: Request) -> Operation:
    from typeinfer.library.objects.dynamic import dynamic

    return dynamic(request)


def _raising(case: Request, always: AlwaysRaises) -> Operation:
    error, message = always.error_class, always.message

    def meaning(*_: object) -> None:
        raise error(message)

    def expand(m: Machine, *_: Datum) -> Datum:
        m.fail_if(m.constant(BOOL, True), error, message)
        return blank(m, NEVER)

    return case.operation(NEVER, expand, Check("member", error), meaning=meaning)


def _by_cases(
    request: Request, found: Sequence[tuple[tuple[Fact, ...], Operation | Exception]]
) -> Operation:
    has_functions = any(is_known_function(fact.type) for fact in found[0][0])
    has_native = any(
        isinstance(case, Operation) and NONE not in _types(facts) for facts, case in found
    )
    may_interpret = has_functions or _is_guess(request) or has_native
    if isinstance(principal := found[0][1], Unsupported) and not may_interpret:
        raise principal
    cases = []
    for facts, outcome in found:
        case = Request(request.context, request.function, facts, request.keywords)
        if isinstance(outcome, AlwaysRaises):
            outcome = _raising(case, outcome)
        cases.append((facts, outcome if isinstance(outcome, Operation) else _interpreted(case)))
    operations = [operation for _, operation in cases]
    if operations[0].known and all(each.known == operations[0].known for each in operations):
        return request.known(operations[0].known.value)
    uniform = uniform_operation(request, cases)
    results = [_result_of(*case, uniform) for case in cases if case[1].result is not NEVER]
    fact = request.context.lattice.either(results) if results else fact_of_type(NEVER)
    result = fact.type or OBJECT
    if uniform and uniform.result is result and not any(each.may_raise for each in operations[1:]):
        return uniform
    return _by_tag(request, cases, result, fact, uniform)


def _by_tag(
    request: Request, cases: Sequence[_Case], result: Type, fact: Fact, uniform: Operation | None
) -> Operation:
    operations = [operation for _, operation in cases]

    def inline(_: Operation) -> Operation:
        inlined = [(f, c.detail.inline(c) if has_body_to_inline(c) else c) for f, c in cases]
        return _by_tag(request, inlined, result, fact, uniform)

    def meaning(*values: Any) -> Any:
        def is_chosen(facts: Sequence[Fact]) -> bool:
            return all(map(_is_choice, values, request.types, _types(facts)))

        return next(case for facts, case in cases if is_chosen(facts)).evaluate(values)

    def expand(m: Machine, *data: Datum) -> Any:
        def test(facts: Sequence[Fact]) -> Any:
            return reduce(operator.and_, map(partial(_holds, m), data, _types(facts)))

        def run(facts: Sequence[Fact], operation: Operation) -> Any:
            given = operation.apply(m, *map(partial(narrow, m), data, _types(facts)))
            return blank(m, result) if operation.result is NEVER else convert(m, given, result)

        choices = [(partial(test, case[0]), partial(run, *case)) for case in cases]
        if not _is_guess(request):
            return first_of(m, choices)
        (is_usual, usual), *others = choices
        return m.choose(~is_usual(), partial(first_of, m, others), usual, rarely=True)

    has_bodies = any(map(has_body_to_inline, operations))
    return Operation(
        f"{operations[0].name} by tag",
        request.types,
        result,
        meaning,
        expand,
        checks=tuple(checks_of(operations)),
        effect=reduce(operator.or_, (each.effects for each in operations)),
        refine=lambda *_: fact,
        stores=tuple(store for each in operations for store in each.stores),
        detail=Dispatch(tuple(cases), uniform, inline if has_bodies else None),
    )


def _is_guess(request: Request) -> bool:
    """Whether an operand has a likely type, and is any `object` otherwise."""
    return any(isinstance(kind, Union) and OBJECT in kind.members for kind in request.types)


def _types(facts: Sequence[Fact]) -> list[Any]:
    return [fact.type for fact in facts]


def _result_of(facts: Sequence[Fact], operation: Operation, uniform: Operation | None) -> Fact:
    """A uniform operation's result type holds that of every case."""
    fact = operation.result_fact(lambda: facts)
    if uniform is None or fact.type is uniform.result:
        return fact
    [atom] = fact.atoms
    return fact_of_atom(atom._replace(holders=atom.holders | {cast(Scalar, uniform.result)}))


def _is_choice(value: Any, kind: Type, chosen: Type) -> bool:
    """Whether a value of a type has the members that a case is for."""
    if kind == chosen:
        return True
    if isinstance(kind, Union):
        tag = kind.tag_for(chosen)
        return kind.tag_of(value) == tag and _is_choice(value, kind.members[tag], chosen)
    assert isinstance(kind, Compound)
    return all(map(_is_choice, kind.take_apart(value), kind.items, chosen.fields))


def _holds(m: Machine, datum: Any, chosen: Type) -> Any:
    """`_is_choice`, in native code."""
    holds = m.constant(BOOL, True)
    if (kind := datum.type) == chosen:
        return holds
    if isinstance(kind, Union):
        tag = kind.tag_for(chosen)
        holds = datum.fields[0].equals(tag)
        return holds if kind.shared else holds & _holds(m, datum.fields[1 + tag], chosen)
    return reduce(operator.and_, map(partial(_holds, m), datum.fields, chosen.fields), holds)
