"""The types in a typed graph, which follow from its nodes, and the check that they agree.

After `specialise`, every pass may rely on these rules, and so must keep them:

- A variable that is read has one type on all paths to the read. Only a copy may read one that has
  several. Where paths bring different types, `conversion` nodes stand on the edges.
- Each operand has its operation's type, or one that converts to it without changing kind downwards.
- A branch tests a number, and what is returned converts to the function's result type.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from cfg import Assign, Branch, Const, FunctionGraph, Instruction, Return, Var, live_variables
from cfg.ir.nodes import Unbind
from cfg.ir.values import Operand
from hoopl import Forward, Label, Lattice
from hoopl.graphs.region import WholeBlock, outline_of
from hoopl.solver.edges import JoinedEdges
from typeinfer.ir.conversions import ConvertIfBound
from typeinfer.ir.operation import applied
from typeinfer.types import (
    NEVER,
    OBJECT,
    Array,
    Compound,
    Object,
    Scalar,
    Static,
    Type,
    Union,
    erased,
    type_of,
    untagged,
)


class Reaching(dict[str, frozenset[Type]]):
    """The types that reach a point in each variable. One that is unbound there is not listed."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self))  # which tells the engine that no fact is ever changed


_NONE: frozenset[Type] = frozenset()


def types_at(
    function: FunctionGraph,
    arguments: Sequence[Type],
    live: Mapping[Label, frozenset[str]] | None = None,
) -> dict[Label, dict[str, Type]]:
    """At each reachable label, the type of each live variable that has just one."""
    facts = _solve(function, arguments, live or live_variables(function))
    return {
        label: {name: kind for name, kinds in facts[label].items() if (kind := _only(kinds))}
        for label in facts
    }


def types_before(
    function: FunctionGraph, arguments: Sequence[Type]
) -> Iterator[tuple[Instruction, dict[str, Type]]]:
    """Each reachable node, with the type of each variable that it reads and that has just one."""
    for node, reaching in _walk(function, arguments):
        found = {name: _only(reaching.get(name, _NONE)) for name in node.reads()}
        yield node, {name: kind for name, kind in found.items() if kind}


def verify_types(function: FunctionGraph, arguments: Sequence[Type], result: Type) -> None:
    """Raises `InvalidGraph` for the first node that breaks a rule."""
    from cfg.verifier import invalid_node

    for node, reaching in _walk(function, arguments):
        for fault in _faults(node, reaching, result):
            raise invalid_node(function, node, fault)


def _walk(
    function: FunctionGraph, arguments: Sequence[Type]
) -> Iterator[tuple[Instruction, Reaching]]:
    for label, at_start in _solve(function, arguments, live_variables(function)).items():
        reaching = Reaching(at_start)
        for node in function.graph.blocks[label]:
            yield node, reaching
            _step(node, reaching)


class _ReachingTypes(Lattice[Reaching]):
    """Union, variable by variable."""

    bottom = Reaching()

    def join(self, old: Reaching, new: Reaching) -> Reaching:
        if new.items() <= old.items():
            return old
        return Reaching(old | {name: kinds | old.get(name, _NONE) for name, kinds in new.items()})


def _solve(
    function: FunctionGraph, arguments: Sequence[Type], live: Mapping[Label, frozenset[str]]
) -> Mapping[Label, Reaching]:
    def transfer(block: WholeBlock, before: Reaching) -> JoinedEdges[Reaching]:
        types = Reaching(before)
        for node in block.nodes:
            _step(node, types)
        # With only live variables on the edges, most loops settle in one visit.
        edges: JoinedEdges[Reaching] = JoinedEdges()
        for to in block.successors():
            edges[to] = Reaching({name: types[name] for name in live[to] if name in types})
        return edges

    given = (frozenset({erased(kind)}) for kind in arguments)
    entries = {function.entry: Reaching(zip(function.parameters, given, strict=True))}
    outline = outline_of(function.graph, function.entry)
    return Forward(_ReachingTypes(), transfer).run(outline, entries).facts


def _step(node: Instruction, reaching: Reaching) -> None:
    """Bring the types past one node, in place."""
    if type(node) is ConvertIfBound and node.name in reaching:
        reaching[node.name] = frozenset({node.type})
    for name in node.writes():
        reaching[name] = _written(node, reaching)
    if type(node) is Unbind:
        del reaching[node.name]


def _only(kinds: frozenset[Type]) -> Type | None:
    return next(iter(kinds)) if len(kinds) == 1 else None


def _of(operand: Operand, reaching: Reaching) -> frozenset[Type]:
    if isinstance(operand, Var):
        return reaching.get(operand.name, _NONE)
    return frozenset({type_of(operand.value)})


def _written(node: Instruction, reaching: Reaching) -> frozenset[Type]:
    if value := applied(node):
        return frozenset({value.operation.result})
    if type(node) is Assign and isinstance(node.value, Var | Const):
        return _of(node.value, reaching)
    kind = declared_result(node, [_only(_of(operand, reaching)) for operand in node.operands])
    return frozenset({kind}) if kind else _NONE


def declared_result(node: Instruction, operands: Sequence[Type | None]) -> Type | None:
    """The type that a user's node says it writes, given those of its operands."""
    declare = getattr(node, "_written_type", None)
    return declare([untagged(t) for t in operands if t]) if declare and all(operands) else None


def _faults(node: Instruction, reaching: Reaching, result: Type) -> Iterator[str]:
    if isinstance(getattr(node, "value", None), Var | Const):
        return
    types: list[Type] = []
    for operand in node.operands:
        if len(kinds := _of(operand, reaching)) != 1:
            found = " on one path and ".join(sorted(map(str, kinds)))
            yield f"reads '{operand}', which " + (
                f"is {found} on another" if kinds else "has no type"
            )
        types += kinds
    if type(node) is Branch and not isinstance(untagged(types[0]), Scalar):
        yield f"tests {types[0]}, which is not a number"
    wanted = types
    if value := applied(node):
        wanted = list(value.operation.operands)
    elif type(node) is Return and result is not NEVER:
        wanted = [erased(result)]
    if len(wanted) != len(types):
        yield f"has {len(types)} operands, and its operation takes {len(wanted)}"
    for operand, kind, due in zip(node.operands, types, wanted, strict=True):
        if not _converts(kind, due):
            yield f"is given {kind} in '{operand}', where {due} is due"


_RANKS = {"b": 0, "i": 1, "u": 1, "e": 2, "f": 2, "c": 3, "m": 4, "M": 5}


def _converts(source: Type, target: Type) -> bool:
    """Whether `machine.convert` keeps the value, but for rounding or a failed check."""
    if target in (source, OBJECT):
        return True
    if isinstance(source, Union):
        return all(_converts(each, target) for each in source.members)
    if isinstance(target, Union):
        return _converts(source, target.members[target.tag_for(source)])
    if isinstance(source, Scalar) and isinstance(target, Scalar):
        return _RANKS[source.kind] <= _RANKS[target.kind]
    if isinstance(source, Static):
        return isinstance(target, Object) and isinstance(source.value, target.python_class)
    if source.family != target.family:
        return False
    if isinstance(source, Array) and isinstance(target, Array):
        return target.unit_axis in (None, source.unit_axis) and target.writable <= source.writable
    return isinstance(source, Compound) and all(map(_converts, source.fields, target.fields))
