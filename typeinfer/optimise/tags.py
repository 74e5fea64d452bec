"""Hold each union of numbers that share a payload as two variables, and drop the unread tags.

    total = 0.0                          total = 0.0
    total = to.float | float64(total)    $total.tag = 1; total = to.float64(total)
    for ...:                             for ...:
        total = iadd.float64(total, x)       total = iadd.float64(total, x)
        total = to.float | float64(total)    $total.tag = 0
    return total                         return tagged($total.tag, total)

The payload's graph is then what it would be with no union, so the loop passes know it. A tag is
kept only if something can tell: it reaches the result, a tuple, a call, or a check of Python's.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import count, filterfalse
from operator import and_
from typing import Any, TypeGuard

from cfg import Assign, Branch, Const, FunctionGraph, Instruction, Perform, Return, Span, Var
from cfg.ir.nodes import is_hidden
from cfg.ir.values import Value
from hoopl import Fuel, Graph
from typeinfer.ir.calls import Dispatch
from typeinfer.ir.conversions import (
    KEEPS_ZERO,
    TAG,
    ConvertIfBound,
    Retagging,
    is_conversion,
    is_tag,
    payload,
    tag_name,
)
from typeinfer.ir.operation import Apply, Operation, applied
from typeinfer.legality import legal
from typeinfer.machine import Datum, Machine, Record, Word
from typeinfer.types import INT, Scalar, Type, Union, untagged


def _is_shared(kind: object) -> TypeGuard[Union]:
    return type(kind) is Union and kind.shared is not None


def split_tags(
    function: FunctionGraph, types: Sequence[Type], result: Type, fuel: Fuel
) -> FunctionGraph:
    """The function with no variable of such a union, for one unit of fuel."""
    given = {
        n: kind for n, kind in zip(function.parameters, types, strict=True) if _is_shared(kind)
    }
    nodes = list(function.graph.nodes())
    first = next((node for node in nodes if _gives_union(node)), None)
    if not (first or given):
        return function
    unions = _copies_of({*given, *(n for node in nodes if (n := _gives_union(node)))}, nodes)
    if not all(_can_split(node, unions) for node in nodes):
        return function
    entry = function.graph.blocks[function.entry].first
    named = ", ".join(sorted(filterfalse(is_hidden, unions)))
    if not fuel.draw("split_tags", first or entry, first or entry, named, stage="specialise"):
        return function

    serials = count()
    blocks = {
        label: [new for node in block for new in _split(node, unions, result, next(serials))]
        for label, block in function.graph.blocks.items()
    }
    span = entry.span
    start: list[Instruction] = [
        Assign(tag_name(name), Const(0), span=span) for name in sorted(unions)
    ]
    start += [node for name, kind in given.items() for node in _unpacked(name, kind, span)]
    blocks[function.entry][1:1] = start
    unread = _unread([node for block in blocks.values() for node in block])
    kept = (
        [node for node in block if unread.isdisjoint(node.writes())] for block in blocks.values()
    )
    return function.with_graph(Graph.of_blocks(kept))


def _gives_union(node: Instruction) -> str | None:
    """The variable that the node makes such a union, if any."""
    if type(node) is ConvertIfBound:
        return node.name if _is_shared(node.type) else None
    value = applied(node)
    return (
        node.target
        if type(node) is Assign and value and _is_shared(value.operation.result)
        else None
    )


def _copies_of(names: set[str], nodes: Sequence[Instruction]) -> set[str]:
    copies = [(n.value.name, n.target) for n in nodes if type(n) is Assign and type(n.value) is Var]
    while new := {target for source, target in copies if source in names} - names:
        names |= new
    return names


def _can_split(node: Instruction, unions: set[str]) -> bool:
    """Whether the node says which of its operands are unions, and may read them."""
    if type(node) is ConvertIfBound:
        keeps_payload = _is_shared(node.type) or isinstance(node.type, Scalar)
        return not _is_shared(node.source) or legal(keeps_payload)
    is_typed = isinstance(node, (Assign, Perform, Branch, Return))
    return is_typed or legal(unions.isdisjoint(map(str, node.operands)))


def _split(node: Instruction, unions: set[str], result: Type, serial: int) -> Iterator[Instruction]:
    span, value = node.span, applied(node)
    if type(node) is Return and _is_shared(result) and type(node.result) is Var:
        yield _packed(node.result.name, node.result, result, span)
        yield node
    elif type(node) is Assign and type(node.value) is Var and node.value.name in unions:
        yield node
        yield Assign(tag_name(node.target), Var(tag_name(node.value.name)), span=span)
    elif type(node) is ConvertIfBound and node.source and _is_shared(node.type):
        yield _converted_tag(node.name, node.source, node.type, span)
        yield ConvertIfBound(node.name, node.type.principal, span=span)
    elif value and isinstance(node, Assign | Perform):
        yield from _split_operation(node, value, serial)
    else:
        yield node


def _split_operation(node: Assign | Perform, value: Apply, serial: int) -> Iterator[Instruction]:
    operation, span = value.operation, node.span
    result, detail = operation.result, operation.detail
    target, source = node.target if type(node) is Assign else "", (*operation.operands, None)[0]
    is_of_number = _is_shared(source) or isinstance(source, Scalar)
    if source and is_conversion(node) and _is_shared(result) and is_of_number:
        yield _converted_tag(target, source, result, span)
        if (held := untagged(source)) is not result.shared:
            yield payload(target, held, result.principal, span)
        return
    arguments, packing = list(value.arguments), []
    for at, (operand, kind) in enumerate(zip(arguments, operation.operands, strict=True)):
        if _is_shared(kind) and type(operand) is Var:
            name = target if is_conversion(node) else f"%{serial}.{at}{TAG}"
            arguments[at] = Var(name)
            packing.append(_packed(name, operand, kind, span))
    exact = Apply(operation, tuple(arguments))
    if not (target and type(detail) is Dispatch and detail.uniform):
        yield from (*packing, node.with_value(exact))
        yield from _unpacked(target, result, span) if target and _is_shared(result) else ()
        return
    cases = (case.without(*operation.removed) for _, case in detail.cases[1:])
    if not legal(not any(case.may_raise for case in cases)):
        yield from (*packing, Assign(f"%{serial}{TAG}", exact, span=span))  # for Python's checks
    if _is_shared(result):
        tag = _tag_by_cases(value, result) if detail.cases else _tag_of_extreme(value, result)
        yield Assign(tag_name(target), tag, span=span)
    yield node.with_value(Apply(detail.uniform.without(*operation.removed), value.arguments))


def _mirrored(union: Union, tag: Any) -> Any:
    """A tag's variable counts from the last member, so that 0 is always the payload's own type."""
    return len(union.members) - 1 - tag


def _number_of(union: Union, kind: Any) -> int:
    return int(_mirrored(union, union.tag_for(kind)))


def _tagging(union: Union) -> Operation:
    def meaning(tag: int, number: Any) -> Any:
        kind = union.members[_mirrored(union, tag)]
        return kind.coerce(number.real if kind is INT else number)

    def expand(_m: Machine, tag: Word, number: Datum) -> Record:
        return Record(union, [_mirrored(union, tag), number])

    return Operation("tagged", (INT, union.principal), union, meaning, expand, detail=TAG)


def _packed(target: str, variable: Var, union: Union, span: Span) -> Assign:
    return Assign(
        target, Apply(_tagging(union), (Var(tag_name(variable.name)), variable)), span=span
    )


def _tag_of(union: Union) -> Operation:
    def meaning(value: Any) -> int:
        return int(_mirrored(union, union.tag_of(value)))

    return Operation("tag", (union,), INT, meaning, lambda m, x: _mirrored(union, x.fields[0]))


def _unpacked(name: str, union: Union, span: Span) -> list[Instruction]:
    tag = Assign(tag_name(name), Apply(_tag_of(union), (Var(name),)), span=span)
    return [tag, payload(name, union, union.principal, span)]


def _converted_tag(name: str, source: Type, target: Union, span: Span) -> Assign:
    if not isinstance(source, Union):
        return Assign(tag_name(name), Const(_number_of(target, source)), span=span)
    table: dict[tuple[int, ...], int] = {
        (_number_of(source, each),): _number_of(target, each) for each in source.members
    }
    return Assign(tag_name(name), _looked_up(table, [name]), span=span)


def _unions_in(value: Apply) -> dict[int, Union]:
    return {at: kind for at, kind in enumerate(value.operation.operands) if _is_shared(kind)}


def _tag_by_cases(value: Apply, result: Union) -> Value:
    unions, table = _unions_in(value), {}
    for facts, case in value.operation.detail.cases:
        key = tuple(_number_of(union, facts[at].type) for at, union in unions.items())
        table[key] = _number_of(result, case.result)
    return _looked_up(table, [str(value.arguments[at]) for at in unions])


def _tag_of_extreme(value: Apply, result: Union) -> Apply:
    """That of `min` or `max`, which the values decide. Their tags follow the operands."""
    extreme, unions = value.operation, _unions_in(value)

    def by(run: Callable[[Operation, Sequence[Any]], Any], *given: Any) -> Any:
        numbers, tags = list(given[: len(extreme.operands)]), given[len(extreme.operands) :]
        for tag, (at, union) in zip(tags, unions.items(), strict=True):
            numbers[at] = run(_tagging(union), [tag, numbers[at]])
        return run(_tag_of(result), [run(extreme, numbers)])

    def expand(m: Machine, *data: Datum) -> Any:
        return by(lambda operation, operands: operation.apply(m, *operands), *data)

    types = tuple(map(untagged, extreme.operands))
    operation = Operation(
        f"tag of {extreme.name}",
        (*types, *[INT] * len(unions)),
        INT,
        partial(by, Operation.evaluate),
        expand,
        checks=extreme.checks,
        detail=KEEPS_ZERO if legal(set(types) == {result.shared}) else None,
    )
    tags = (Var(tag_name(str(value.arguments[at]))) for at in unions)
    return Apply(operation, (*value.arguments, *tags))


def _looked_up(table: Mapping[tuple[int, ...], int], names: Sequence[str]) -> Value:
    """The tag that a table gives for the tags of some variables."""
    tags = tuple(Var(tag_name(name)) for name in names)
    if all(key == (tag,) for key, tag in table.items()):
        return tags[0]

    def expand(m: Machine, *words: Word) -> Word:
        found = m.constant(INT, 0)
        for key, tag in table.items():
            if tag:
                found = reduce(and_, map(Word.equals, words, key)).select(tag, found)
        return found

    detail = None if table[(0,) * len(tags)] else KEEPS_ZERO
    types = (INT,) * len(tags)
    return Apply(Operation("retag", types, INT, Retagging(table), expand, detail=detail), tags)


def _unread(nodes: Sequence[Instruction]) -> set[str]:
    """The tags that serve nothing but each other."""
    reads: dict[str, list[str]] = defaultdict(list)
    for node in nodes:
        reads[node.target if type(node) is Assign and is_tag(node.target) else ""] += node.reads()
    pending = [""]
    for name in pending:
        pending += reads.pop(name, ())
    return set(reads)
