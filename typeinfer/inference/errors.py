"""Why a graph that the combined pass has finished with cannot be compiled."""

import math
import operator
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from cfg import Span
from cfg.diagnostics import Diagnostic
from cfg.ir import intrinsics
from cfg.ir.nodes import RETURN, Assign, Instruction, Perform, Raise, is_hidden
from cfg.ir.spans import NOWHERE
from cfg.ir.values import Attribute, BinOp, Call, Const, Generic, SetItem, Subscript, UnaryOp, Var
from hoopl import Result
from typeinfer.analysis.ranges.lattice import Ranges
from typeinfer.inference.environment import Environment
from typeinfer.inference.transfer import typed
from typeinfer.ir.operation import Apply
from typeinfer.ir.table import AlwaysRaises, Context, MixedItems, Unsupported
from typeinfer.types import FLOAT, FLOAT64, INT, Scalar, Static, Type
from typeinfer.types.facts import NONE_ATOM, Atom, Fact

Solution: TypeAlias = Result[tuple[Environment, Ranges]]
_WHAT_COMPILES = "the manual's page on what compiles lists the operations and their types"


def errors_in(solution: Solution, context: Context) -> list[Diagnostic]:
    """The errors in source order, but for those that only follow from another."""
    found: dict[object, Diagnostic] = {}
    for label, block in solution.graph.blocks.items():
        if all(map(_is_settled, block)):
            continue
        for node, (facts, _ranges), _after in solution.walk(label):
            if not _is_settled(node):
                for key, error in _errors_at(node, facts, context):
                    if key not in found or error.span[2:4] < found[key].span[2:4]:
                        found[key] = error
    return sorted(found.values(), key=lambda error: (*error.calls, error.span)[0][2:4])


def mismatch_in(name: str, fact: Fact, span: Span, context: Context) -> Diagnostic:
    """The error for a variable that has no one type at this place."""
    name, span = fact.blame or (name, span)
    return _describe_mismatch(name, span, fact, context)


def is_generic(solution: Solution) -> bool:
    """Whether some operation was not specialised."""
    nodes = solution.graph.nodes()
    return any(type(node) in (Assign, Perform) and not _is_settled(node) for node in nodes)


def _is_settled(node: Instruction) -> bool:
    if type(node) is Assign or type(node) is Perform:
        return type(node.value) in (Apply, Var, Const)
    return not node.operands


def _errors_at(
    node: Instruction, facts: Environment, context: Context
) -> Iterator[tuple[object, Diagnostic]]:
    """A node's errors, each with a key that is the same wherever the one fault is met."""
    for operand in node.operands:
        if type(operand) is Var and (sides := _mismatch(fact := facts.get(operand.name), context)):
            name, span = fact.blame or (operand.name, node.span)
            key = name, *(place for _, place in sides)
            yield key, _describe_mismatch(name, span, fact, context)
    types = [facts.of(operand).type for operand in node.operands]
    if None in types:
        return
    if isinstance(node, (Assign, Perform)) and isinstance(node.value, Generic):
        try:
            typed(node.value, facts, context)
        except AlwaysRaises:
            pass
        except MixedItems as mixed:
            sides = _mismatch(mixed.items, context)
            yield tuple(place for _, place in sides), _describe_items(node.span, sides, facts)
        except Unsupported as refusal:
            for cause in refusal.causes:
                yield cause[:2], cause._replace(calls=(node.span, *cause.calls))
            if not refusal.causes:
                message = refusal.message or _describe_operation(node.value, types)
                yield node.span, Diagnostic(message, node.span, help=refusal.help or _WHAT_COMPILES)
    elif isinstance(node, Raise):
        raised = types[0].value if isinstance(types[0], Static) else None
        if not (isinstance(raised, type) and issubclass(raised, BaseException)):
            message = f"raise needs an exception class, not {types[0]}"
            yield node.span, Diagnostic(message, node.span, help='write `raise ValueError("...")`')


Side = tuple[Atom, Span]


def _mismatch(fact: Fact, context: Context) -> list[Side]:
    """The atoms that do not resolve, each with where it was assigned, in source order."""
    return _located_mismatch(fact, context, NOWHERE)[1]


def _located_mismatch(fact: Fact, context: Context, outer: Span) -> tuple[str, list[Side]]:
    """Those, after the subscripts of the item that has them, such as "[1][0]"."""
    atoms = fact.typed_atoms
    if fact.type or not atoms or context.lattice.resolve(atoms):
        return "", []
    atoms = [atom for atom in atoms if atom != NONE_ATOM]
    if len(usual := [atom for atom in atoms if not atom.is_variant]) > 1:
        atoms = usual
    sides = [(atom, span if (span := fact.place_of(atom)).lineno else outer) for atom in atoms]
    if len(atoms) > 1:
        return "", sorted(sides, key=lambda side: (side[1][2:4], str(side[0])))
    for index, item in enumerate(atoms[0].items):
        path, inside = _located_mismatch(item, context, sides[0][1])
        if inside:
            return f"[{index}]{path}", inside
    return "", []


def _describe_mismatch(name: str, read: Span, fact: Fact, context: Context) -> Diagnostic:
    path, sides = _located_mismatch(fact, context, NOWHERE)
    names = [str(atom.type or atom) for atom, _ in sides]
    subject, item = f"'{name}{path}'", path and f"item {path} of "
    if name == RETURN:
        subject, read = f"{item}the return value", sides[-1][1]
    elif is_hidden(name):
        subject = f"{item}this expression"
    labels = [(place, f"{kind} here") for kind, (_, place) in zip(names, sides, strict=True)]
    if all(place.lineno != read.lineno for place, _ in labels):
        labels.append((read, "read here"))
    elif name != RETURN:
        read = next(place for place, _ in reversed(labels) if place.lineno == read.lineno)
    message = f"{subject} is {names[0]} on one path and {' or '.join(names[1:])} on another"
    return Diagnostic(message, read, tuple(labels), _way_out(name, path, sides))


def _describe_items(read: Span, sides: list[Side], facts: Environment) -> Diagnostic:
    """Name the variable that is nearest to a container with these items."""

    def depth(fact: Fact) -> float:
        if {atom for atom, _ in sides} <= fact.atoms:
            return 0
        parts = (part for atom in fact.atoms for part in atom.items or atom.contents)
        return 1 + min(map(depth, parts), default=math.inf)

    holders = [(depth(fact), name) for name, fact in facts.items() if not is_hidden(name)]
    nearest, name = min((each for each in holders if each[0]), default=(math.inf, ""))
    subject = f"'{name}'" if nearest < math.inf else "this container"
    names = [str(atom.type or atom) for atom, _ in sides]
    labels = [(place, f"{kind} stored here") for kind, (_, place) in zip(names, sides, strict=True)]
    if all(place.lineno != read.lineno for place, _ in labels):
        labels.append((read, "an item is read here"))
    atoms, way_out = [atom for atom, _ in sides], "store one type in it"
    if {atom.type for atom in atoms} in ({INT, FLOAT}, {INT, FLOAT64}):
        literal, place = next((atom.constant, at) for atom, at in sides if atom.type is INT)
        way_out = f"write `{literal}.0`" if literal else "convert the int with `float()`"
        way_out += f" on line {place.lineno}"
    way_out += ", or pass promote=True to read its items as Python objects"
    return Diagnostic(f"{subject} holds both {' and '.join(names)}", read, tuple(labels), way_out)


def _way_out(name: str, path: str, sides: list[Side]) -> str:
    atoms = [atom for atom, _ in sides]
    scalars = [atom.type for atom in atoms if isinstance(atom.type, Scalar)]
    if len(scalars) < len(atoms):
        return "give it one type on every path, or use two variables"
    literal = next((atom.constant for atom in atoms if atom.type is INT and atom.constant), None)
    if literal and any(scalar.kind == FLOAT.kind for scalar in scalars):
        if path:
            lineno = next(place.lineno for atom, place in sides if atom.constant is literal)
            return f"write `{literal}.0` as item {path} on line {lineno}, or pass promote=True"
        prefix = "return " if name == RETURN else "" if is_hidden(name) else f"{name} = "
        return f"write `{prefix}{literal}.0`, or pass promote=True"
    return "convert one side to the other's type, or pass promote=True"


_SYNTAX: dict[object, str] = {
    intrinsics.iteration_length: "a for loop over {0}",
    intrinsics.unpack: "unpacking {0}",
    intrinsics.range_step: "a range whose step is {0}",
    intrinsics.format_field: "formatting {0}",
    operator.index: "{0} as an integer",
}


def _describe_operation(value: Generic, types: Sequence[Type | None]) -> str:
    listed = ", ".join(map(str, types[1:]))
    match value:
        case BinOp(op):
            return f"unsupported operand types for {op}: {types[0]} and {types[1]}"
        case UnaryOp(op):
            return (
                f"unsupported operand type for {'a truth test' if op == 'not' else op}: {types[0]}"
            )
        case Attribute(name=name):
            return f"the attribute .{name} of {types[0]} is not supported"
        case Subscript():
            return f"indexing {types[0]} with {listed} is not supported"
        case SetItem():
            indices = ", ".join(map(str, types[2:]))
            return f"storing {types[1]} in {types[0]} at {indices} is not supported"
        case Call() if isinstance(types[0], Static):
            function = types[0].value
            if syntax := next((text for f, text in _SYNTAX.items() if f is function), None):
                return f"{syntax.format(*types[1:])} is not supported"
            if isinstance(function, intrinsics.Member):
                return f"the method .{function.name}() of {types[1]} is not supported"
            return f"{types[0].constant}({listed}) is not supported"
    return f"{types[0]} cannot be called"
