"""The transfer function of range analysis. Like that of types, it knows only typed operations."""

from collections.abc import Mapping

from cfg.ir.control import Attempt, EndAttempt
from cfg.ir.nodes import Assign, Branch, Goto, Instruction, RequireBound, Unbind, is_hidden
from cfg.ir.values import Const, Operand, Value, Var
from hoopl import First, Label, Last
from typeinfer.analysis.ranges.arithmetic import ARITHMETIC
from typeinfer.analysis.ranges.bounds import Offsets, Range, longest
from typeinfer.analysis.ranges.lattice import (
    UNBOUNDED,
    UNREACHED,
    Comparison,
    Copy,
    Known,
    NotNegative,
    Ranges,
    Shape,
)
from typeinfer.ir import opcodes as op
from typeinfer.ir.calls import on_payloads
from typeinfer.ir.lists import LENGTH, LONGEST, is_length, may_shorten
from typeinfer.ir.operation import Apply, applied
from typeinfer.types import INT, Array, Scalar, Type, type_of


def transfer(node: Instruction, facts: Ranges) -> Ranges | dict[Label, Ranges]:
    """The facts after a node. Only those that a list is long enough speak of memory."""
    if isinstance(node, Last):
        if isinstance(node, Branch) and node.if_true is not node.if_false:
            return _edges(node, facts)
        if isinstance(node, Attempt):  # what failed may have got part of the way
            return {node.body: facts, node.handler: facts.without_list_lengths()}
        if not isinstance(node, (Goto, Branch)):
            facts = facts.without_list_lengths()
        return dict.fromkeys(node.successors(), facts)
    if (value := applied(node)) and value.operation.indices:
        facts = _after_indexing(value, facts)
    if may_shorten(value.operation) if value else not _only_binds(node):
        facts = facts.without_list_lengths()
    if facts is UNREACHED:
        return facts
    if type(node) is Assign:
        fact = _value(node.value, facts)
        if fact is None and type(node.value) is Var and is_hidden(node.target):
            fact = Copy(node.value.name)
        return facts.assigning(node.target, fact)
    for name in node.writes():
        facts = facts.assigning(name, None)
    return facts


def with_counters(
    counters: Mapping[Label, Mapping[str, int | None]], node: Instruction, facts: Ranges
) -> Ranges | dict[Label, Ranges]:
    """`transfer`, but a `for` loop's counter comes to its head as widening would leave it.

    That spares a visit of the loop. Only the loop's test reads it, and that bounds it again.
    """
    if type(node) is not Goto or node.target not in counters:
        return transfer(node, facts)
    for name, step in counters[node.target].items():
        if step and is_hidden(name) and type(known := facts.known.get(name)) is Range:
            rising = Range(known.low, UNBOUNDED, floors=known.floors)
            falling = Range(-UNBOUNDED, known.high, ceilings=known.ceilings)
            facts = facts.learning(name, rising if step > 0 else falling)
    return {node.target: facts}


def _only_binds(node: Instruction) -> bool:
    return isinstance(node, (First, EndAttempt, RequireBound, Unbind)) or node.removable


def is_integer(kind: Type) -> bool:
    """Whether a type is Python's int or one of NumPy's integers."""
    return type(kind) is Scalar and kind.is_integer


def operand_ranges(value: Apply, facts: Ranges) -> list[Range] | None:
    """The range of each operand, or None unless all are integers."""
    ranges = []
    for operand, kind in zip(value.arguments, value.operation.operands, strict=True):
        if (found := facts.of(operand, kind)) is None:
            return None
        ranges.append(found)
    return ranges


def exact_result(value: Apply, facts: Ranges) -> Range | None:
    """The range of the result before it wraps, saturates or raises `OverflowError`."""
    arithmetic = ARITHMETIC.get(value.operation.opcode)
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
    if type(value) is not Apply:
        return None
    value = on_payloads(value)
    if (opcode := value.operation.opcode) is None:
        whole = value.arguments[0] if is_length(value.operation) else None
        return _list_length(facts.original_of(whole)) if type(whole) is Var else None
    result = value.operation.result
    if type(value.operation.operands[0]) is not Scalar:
        return _of_shape(value, facts)
    if type(result) is not Scalar:
        return None
    if result.kind == "b":
        return _comparison(opcode, value, facts)
    if result.kind == "f":
        return NotNegative() if _is_not_negative(opcode, value, facts) else None
    exact = exact_result(value, facts)
    if exact is None or exact.low > exact.high:
        return None
    if exact.fits(result):
        return exact
    if result is not INT:
        return None  # NumPy's integers wrap
    low, high = (max(INT.min, min(INT.max, end)) for end in exact[:2])
    return Range(low, high) if opcode is op.ADVANCE else exact._replace(low=low, high=high)


def _of_shape(value: Apply, facts: Ranges) -> Known | None:
    """Lengths, and the shape that they are taken from."""
    opcode, whole, kind = value.operation.opcode, value.arguments[0], value.operation.operands[0]
    if type(whole) is not Var:
        return None
    if type(kind) is Array:
        shape = Shape(facts.original_of(whole), longest(kind))
        if opcode is op.LENGTH or (opcode is op.SIZE and kind.ndim == 1):
            return _length(shape, 0)
        if opcode is op.SIZE:
            return Range(0, shape.longest)
        return shape if opcode is op.SHAPE else None
    if type(known := facts.known.get(whole.name)) is not Shape:
        return None
    if opcode is op.UNPACK:
        return known
    if type(axis := value.arguments[1]) is Const:
        return _length(known, int(axis.value) % len(kind.fields))
    return Range(0, known.longest)


def _length(shape: Shape, axis: int) -> Range:
    exactly: Offsets = {(shape.array, axis): 0}
    return Range(0, shape.longest, exactly, exactly)


def _list_length(name: str) -> Range:
    """It has no floor, so it stays true as the list grows."""
    return Range(0, LONGEST, ceilings={(name, LENGTH): 0})


def _comparison(opcode: op.Opcode, value: Apply, facts: Ranges) -> Comparison | None:
    operands, types = value.arguments, value.operation.operands
    if opcode is op.NOT and type(operands[0]) is Var:
        inner = facts.known.get(operands[0].name)
        return inner.negated() if type(inner) is Comparison else None
    if opcode in op.COMPARISONS and all(map(is_integer, types)):
        return Comparison(opcode, operands, types)
    return None


def _is_not_negative(opcode: op.Opcode, value: Apply, facts: Ranges) -> bool:
    """Of a float result. Division is left out, since `1 / -0.0` is negative."""
    operands = value.arguments
    if opcode in (op.ABS, op.FABS, op.SQRT, op.EXP):
        return True
    if opcode is op.MUL and operands[0] == operands[1]:
        return True
    if opcode is op.POW:
        return type(operands[1]) is Const and bool(operands[1].value == 2)
    keeps_sign = opcode.converts or opcode in (op.ADD, op.MUL, op.MIN, op.MAX)
    return keeps_sign and all(map(facts.is_not_negative, operands, value.operation.operands))


def _after_indexing(value: Apply, facts: Ranges) -> Ranges:
    """An index that did not raise is below the length."""
    operands, types = value.arguments, value.operation.operands
    if type(whole := operands[0]) is not Var:
        return facts
    name, kind = facts.original_of(whole), types[0]
    for position, axis, *_ in value.operation.indices:
        known = facts.of(operands[position], types[position])
        if known and type(operands[position]) is Var and not known.is_below((name, axis)):
            shape = Shape(name, longest(kind)) if type(kind) is Array else None
            length = _length(shape, axis) if shape else _list_length(name)
            facts = _learn(facts, operands[position], known.at_most(length, -1))
    return facts


# Branches


def _edges(node: Branch, facts: Ranges) -> dict[Label, Ranges]:
    test = facts.known.get(node.condition.name) if type(node.condition) is Var else None
    if type(test) is Range and test.fits(INT):
        test = Comparison(op.NE, (node.condition, Const(0)), (INT, INT))
    if type(test) is not Comparison:
        return {node.if_true: facts, node.if_false: facts}
    return {node.if_true: _assuming(facts, test), node.if_false: _assuming(facts, test.negated())}


def _assuming(facts: Ranges, test: Comparison) -> Ranges:
    left, right = map(facts.of, test.operands, test.types)
    if left is None or right is None:
        return facts
    facts = _learn(facts, test.operands[0], _where(left, test.relation, right))
    return _learn(facts, test.operands[1], _where(right, test.relation.swapped, left))


def _where(one: Range, relation: op.Opcode | None, other: Range) -> Range:
    """What is left of a range, given that its value has this relation to the other's."""
    if relation is op.NE:
        if other.low != other.high:
            return one
        low = one.low + 1 if one.low == other.low else one.low
        return one._replace(low=low, high=one.high - 1 if one.high == other.low else one.high)
    if relation in (op.GT, op.GE, op.EQ):
        one = one.at_least(other, 1 if relation is op.GT else 0)
    if relation in (op.LT, op.LE, op.EQ):
        one = one.at_most(other, -1 if relation is op.LT else 0)
    return one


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
