"""The transfer function of range analysis. Like that of types, it knows only typed operations."""

from typing import Any

from cfg.ir import intrinsics
from cfg.ir.nodes import Assign, Branch, Perform, is_hidden
from cfg.ir.values import Const, Operand, Value, Var
from hoopl import Label, Last
from typeinfer.analysis.ranges.arithmetic import ARITHMETIC
from typeinfer.analysis.ranges.bounds import Range, longest
from typeinfer.analysis.ranges.lattice import (
    UNREACHED,
    Comparison,
    Copy,
    Known,
    NotNegative,
    Ranges,
    Shape,
)
from typeinfer.analysis.ranges.recognising import indices_of, is_integer, spelling_of
from typeinfer.ir.operation import Apply
from typeinfer.types import INT, Array, Scalar, Type, type_of

_OPPOSITE = {"<": ">=", ">=": "<", ">": "<=", "<=": ">", "==": "!=", "!=": "=="}
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}
_SHAPE, _SIZE = intrinsics.attribute("shape"), intrinsics.attribute("size")


def transfer(node: Any, facts: Ranges) -> Any:
    if isinstance(node, Last):
        if isinstance(node, Branch) and node.if_true is not node.if_false:
            return _edges(node, facts)
        return dict.fromkeys(node.successors(), facts)
    if facts is UNREACHED:
        return facts
    if type(node) is Assign or type(node) is Perform:
        if type(node.value) is Apply and node.value.operation.indices:
            facts = _after_indexing(node.value, facts)
        if type(node) is Assign and facts is not UNREACHED:
            fact = _value(node.value, facts)
            if fact is None and type(node.value) is Var and is_hidden(node.target):
                fact = Copy(node.value.name)
            return facts.assigning(node.target, fact)
        return facts
    for name in node.writes():
        facts = facts.assigning(name, None)
    return facts


def operand_ranges(value: Apply, facts: Ranges) -> list[Range] | None:
    """None unless all are integers."""
    ranges = []
    for operand, kind in zip(value.arguments, value.operation.operands, strict=True):
        if (found := facts.of(operand, kind)) is None:
            return None
        ranges.append(found)
    return ranges


def exact_result(value: Apply, facts: Ranges) -> Range | None:
    """The range of the result before it wraps, saturates or raises `OverflowError`."""
    arithmetic = ARITHMETIC.get(spelling_of(value.operation))
    if arithmetic is None or not is_integer(value.operation.result):
        return None
    operands = operand_ranges(value, facts)
    return arithmetic(*operands) if operands else None


# Assignments


def _value(value: Value, facts: Ranges) -> Known | None:
    if type(value) is Const:
        kind = INT if type(value.value) is int else type_of(value.value)
        if is_integer(kind):
            return Range(int(value.value), int(value.value))
        is_float = type(kind) is Scalar and kind.kind == "f"
        return NotNegative() if is_float and facts.is_not_negative(value, kind) else None
    if type(value) is Var:
        return facts.known.get(value.name)
    if type(value) is not Apply or not value.arguments:
        return None
    result = value.operation.result
    if (spelling := spelling_of(value.operation)) is None:
        return _of_array(value, facts)
    if type(result) is not Scalar:
        return None
    if result.kind == "b":
        return _comparison(spelling, value, facts)
    if result.kind == "f":
        return NotNegative() if _is_not_negative(spelling, value, facts) else None
    exact = exact_result(value, facts)
    if exact is None or exact.low > exact.high:
        return None
    if exact.fits(result):
        return exact
    if result is not INT:
        return None  # NumPy's integers wrap
    low, high = (max(INT.min, min(INT.max, end)) for end in exact[:2])
    return Range(low, high) if spelling == "advance" else exact._replace(low=low, high=high)


def _of_array(value: Apply, facts: Ranges) -> Known | None:
    """Lengths, and the shape that they are taken from."""
    meaning, first, kind = value.operation.meaning, value.arguments[0], value.operation.operands[0]
    if type(kind) is Array:
        is_length = meaning is len or meaning is intrinsics.iteration_length
        if type(first) is not Var:
            return None
        if is_length or (meaning is _SIZE and kind.ndim == 1):
            return _length(Shape(facts.original_of(first), longest(kind)), 0)
        if meaning is _SIZE:
            return Range(0, longest(kind))
        return Shape(facts.original_of(first), longest(kind)) if meaning is _SHAPE else None
    if type(first) is Var and type(shape := facts.known.get(first.name)) is Shape:
        if meaning is intrinsics.unpack:
            return shape
        if meaning is intrinsics.get_item and value.operation.result is INT:
            axis = value.arguments[1]
            if type(axis) is Const and type(axis.value) is int:
                return _length(shape, axis.value % len(kind.fields))
            return Range(0, shape.longest)
    return None


def _length(shape: Shape, axis: int) -> Range:
    exactly = {(shape.array, axis): 0}
    return Range(0, shape.longest, exactly, exactly)  # type: ignore[arg-type]


def _comparison(spelling: str, value: Apply, facts: Ranges) -> Comparison | None:
    operands, types = value.arguments, value.operation.operands
    if spelling == "not" and type(operands[0]) is Var:
        inner = facts.known.get(operands[0].name)
        if type(inner) is Comparison:
            return inner._replace(relation=_OPPOSITE[inner.relation])
    if spelling in _OPPOSITE and all(map(is_integer, types)):
        return Comparison(spelling, operands, types)
    return None


def _is_not_negative(spelling: str, value: Apply, facts: Ranges) -> bool:
    """Of a float result. Division is left out, since `1 / -0.0` is negative."""
    operands = value.arguments
    if spelling in ("abs", "sqrt", "exp") or (spelling == "*" and operands[0] == operands[1]):
        return True
    if spelling == "**":
        return type(operands[1]) is Const and bool(operands[1].value == 2)
    each = map(facts.is_not_negative, operands, value.operation.operands)
    return spelling in ("+", "*", "copy", "min", "max") and all(each)


def _after_indexing(value: Apply, facts: Ranges) -> Ranges:
    """An index that did not raise is below the length."""
    for index in indices_of(value.operation):
        array, kind = value.arguments[0], value.operation.operands[0]
        if type(array) is Var and type(kind) is Array and facts is not UNREACHED:
            operand, operand_type = (
                value.arguments[index.position],
                value.operation.operands[index.position],
            )
            known = facts.of(operand, operand_type) if type(operand) is Var else None
            if known and not known.is_below((name := facts.original_of(array), index.axis)):
                length = _length(Shape(name, longest(kind)), index.axis)
                facts = _learn(facts, operand, known.at_most(length, -1))
    return facts


# Branches


def _edges(node: Branch, facts: Ranges) -> dict[Label, Ranges]:
    test = facts.known.get(node.condition.name) if type(node.condition) is Var else None
    if type(test) is Range and test.fits(INT):
        test = Comparison("!=", (node.condition, Const(0)), (INT, INT))
    if type(test) is not Comparison:
        return {node.if_true: facts, node.if_false: facts}
    return {
        node.if_true: _assuming(facts, test.relation, test.operands, test.types),
        node.if_false: _assuming(facts, _OPPOSITE[test.relation], test.operands, test.types),
    }


def _assuming(
    facts: Ranges, relation: str, operands: tuple[Operand, ...], types: tuple[Type, ...]
) -> Ranges:
    left, right = map(facts.of, operands, types)
    if left is None or right is None:
        return facts
    facts = _learn(facts, operands[0], _where(left, relation, right))
    return _learn(facts, operands[1], _where(right, _MIRRORED[relation], left))


def _where(one: Range, relation: str, other: Range) -> Range:
    if relation == "==":
        return one.at_least(other).at_most(other)
    if relation == "!=":
        if other.low != other.high:
            return one
        low, high = one.low + (one.low == other.low), one.high - (one.high == other.low)
        return one._replace(low=low, high=high)
    strict = len(relation) == 1
    return one.at_most(other, -strict) if relation[0] == "<" else one.at_least(other, strict)


def _learn(facts: Ranges, operand: Operand, found: Range) -> Ranges:
    if facts is UNREACHED or found.low > found.high:
        return UNREACHED
    if type(operand) is not Var:
        return facts
    # A test of `i + 1` also tells of `i`.
    for symbol, offset in found.floors.items():
        name, axis = symbol
        if axis is None and name != operand.name and found.ceilings.get(symbol) == offset:
            known = facts.known.get(name)
            if type(known) is Range:
                known = known.at_most(found, -offset).at_least(found, -offset)
                if known.low > known.high:
                    return UNREACHED
                facts = facts.learning(name, known)
    return facts.learning(operand.name, found)
