"""An operation on unions, as one *case* for each choice of their members.

Each case is resolved as any other operation is, and the tags pick one at run time. The result is
the join of the cases' results. Only the case of the principal members has to compile: another
that has no native form is left to the interpreter, so a union never makes a program invalid.
"""

import operator
from collections.abc import Sequence
from functools import partial, reduce
from itertools import product
from math import prod
from typing import Any

from cfg.ir import intrinsics, protocols
from hoopl._reads import CONTAINERS
from typeinfer.ir.operation import Operation, checks_of
from typeinfer.ir.table import AlwaysRaises, Dispatch, Request, Unsupported
from typeinfer.library.python.calls import python_function
from typeinfer.library.python.forwarding import forwarded, resolved
from typeinfer.machine import Check, Datum, Machine, Word, convert
from typeinfer.machine.conversions import narrow
from typeinfer.machine.unions import blank, first_of
from typeinfer.types import BOOL, INT, NEVER, OBJECT, Closure, Compound, Static, Type, Union
from typeinfer.types.facts import NONE_ATOM, NOTHING, Fact, fact_of_items, fact_of_type
from typeinfer.types.joins import StrictTypes, is_known_function

MOST_CASES = 32
"""An operation that would have more is left to the interpreter."""

_PASS_ON = (
    ascii, format, partial, print, repr, str, intrinsics.as_object, intrinsics.call_spread,
    intrinsics.format_field, intrinsics.make_list, intrinsics.make_tuple, intrinsics.new_cell,
    intrinsics.new_list,
)  # fmt: skip
"""The functions that only hold their operands, or box them."""
_MOVE_ITEMS = (
    bool, len, tuple, operator.add, operator.call, operator.iadd, operator.is_, operator.is_not,
    operator.not_, protocols.match_class, protocols.match_sequence, intrinsics.get_item,
    intrinsics.iteration_length, intrinsics.loop_item, intrinsics.reversed_length,
    intrinsics.spread, intrinsics.unpack,
)  # fmt: skip
"""Those that never look at the items of a tuple that is their first operand."""


def dispatch(request: Request) -> Operation | None:
    """The operation with all its cases, or None if the function takes unions as they are."""
    if takes_unions(request):
        return None
    lattice, is_deep = request.context.lattice, not _only_moves_items(request)
    choices = [_choices(fact, lattice, is_deep) for fact in request.facts]
    if (count := prod(map(len, choices))) == 1:
        return None
    if count > MOST_CASES:
        return _interpreted(request)
    cases = [(facts, _case(request, facts)) for facts in product(*choices)]
    return _by_cases(request, cases)


def takes_unions(request: Request) -> bool:
    """Whether the function is compiled for its operands' types, or only passes them on."""
    function = request.function
    if any(function is each for each in _PASS_ON):
        return True
    if function is operator.call:
        return isinstance(request.types[0], Closure)
    if isinstance(function, type):
        return issubclass(function, tuple) and function is not tuple
    return bool(python_function(function)) and not request.context.table._resolvers_of(function)


def _only_moves_items(request: Request) -> bool:
    """Whether the unions inside its tuples can stay as they are."""
    function, first = request.function, request.types[0]
    is_method = type(function) is intrinsics.Member
    if isinstance(first, Union):
        first = first.principal
    if getattr(first.family, "python_class", None) in CONTAINERS:
        return is_method or function is intrinsics.set_item or function is intrinsics.get_item
    return isinstance(first, Compound) and (is_method or any(function is f for f in _MOVE_ITEMS))


def _choices(fact: Fact, lattice: StrictTypes, is_deep: bool) -> list[Fact]:
    """What an operand may be. The principal choice is first."""
    if isinstance(kind := fact.type, Union):
        members = sorted(lattice.members_of(fact), key=lambda each: each.type != kind.principal)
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
        return resolved(case)
    except (AlwaysRaises, Unsupported) as failure:
        return failure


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
    if isinstance(principal := found[0][1], Unsupported) and not has_functions:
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
    fact = _joined([_result_of(*case) for case in cases], request.context.lattice)
    result = fact.type or OBJECT

    def meaning(*values: Any) -> Any:
        def is_chosen(facts: Sequence[Fact]) -> bool:
            return all(map(_is_choice, values, request.types, _types(facts)))

        return next(case for facts, case in cases if is_chosen(facts)).evaluate(values)

    def expand(m: Machine, *data: Datum) -> Datum:
        def test(facts: Sequence[Fact]) -> Word:
            return reduce(operator.and_, map(partial(_holds, m), data, _types(facts)))

        def run(facts: Sequence[Fact], operation: Operation) -> Any:
            given = operation.apply(m, *map(partial(narrow, m), data, _types(facts)))
            return blank(m, result) if operation.result is NEVER else convert(m, given, result)

        return first_of(m, [(partial(test, case[0]), partial(run, *case)) for case in cases])

    return Operation(
        f"{operations[0].name} by tag",
        request.types,
        result,
        meaning,
        expand,
        checks=tuple(checks_of(operations)),
        effect=reduce(operator.or_, (each.effects for each in operations)),
        refine=lambda *_: fact if fact.type else fact_of_type(OBJECT),
        stores=tuple(store for each in operations for store in each.stores),
        detail=Dispatch(tuple(cases)),
    )


def _types(facts: Sequence[Fact]) -> list[Any]:
    return [fact.type for fact in facts]


def _result_of(facts: Sequence[Fact], operation: Operation) -> Fact:
    return operation.result_fact(lambda: facts)


def _joined(results: Sequence[Fact], lattice: StrictTypes) -> Fact:
    """The first that returns is the usual result, and whatever differs from it is a variant."""
    if not (returned := [each for each in results if each.type is not NEVER]):
        return fact_of_type(NEVER)
    whole = reduce(lattice.join, returned, NOTHING)
    usual = {atom.family for atom in returned[0].atoms} | {NONE_ATOM.family}
    return lattice.fact_of(
        atom if atom.family in usual else atom._replace(is_variant=True) for atom in whole.atoms
    )


def _is_choice(value: Any, kind: Type, chosen: Type) -> bool:
    """Whether a value of a type has the members that a case is for."""
    if kind == chosen:
        return True
    if isinstance(kind, Union):
        tag = kind.tag_for(chosen)
        return kind.tag_of(value) == tag and _is_choice(value, kind.members[tag], chosen)
    assert isinstance(kind, Compound)
    return all(map(_is_choice, kind.take_apart(value), kind.items, chosen.fields))


def _holds(m: Machine, datum: Any, chosen: Type) -> Word:
    """`_is_choice`, in native code."""
    holds = m.constant(BOOL, True)
    if (kind := datum.type) == chosen:
        return holds
    if isinstance(kind, Union):
        tag = kind.tag_for(chosen)
        holds = datum.fields[0].equals(tag)
        return holds if kind.shared else holds & _holds(m, datum.fields[1 + tag], chosen)
    return reduce(operator.and_, map(partial(_holds, m), datum.fields, chosen.fields), holds)
