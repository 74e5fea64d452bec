"""Comparing Python's numbers, which is exact whatever their types, and testing identity."""

import operator
from collections.abc import Callable
from functools import partial

from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.python.arithmetic import expands
from typeinfer.machine import Machine, Word, convert
from typeinfer.machine.words import is_too_large
from typeinfer.types import BOOL, FLOAT, INT, STR, UINT64, Object, Scalar, Static, Tuple, is_dynamic

table = Table()

Relation = Callable[[Word, Word], Word]
RELATIONS = [opcode.functions[0] for opcode in op.COMPARISONS]
"""The six operators that compare. They apply to words too."""


def compare(relation: Relation, m: Machine, a: Word, b: Word) -> Word:
    """Compare the values of two integers, or of an int and a float, with no rounding."""
    if a.type.kind == "f" and b.type.kind == "f":
        return relation(a, b)
    if a.type.kind == "f" or (a.constant is not None and b.constant is None and b.type.kind != "f"):
        return compare(lambda x, y: relation(y, x), m, b, a)
    if b.type.kind == "f":
        return _compare_with_float(m, relation, a, b)
    if b.constant is not None:
        if a.constant is not None or not a.type.min <= b.constant <= a.type.max:
            difference = (a.constant or 0) - b.constant
            return relation(
                m.constant(INT, (difference > 0) - (difference < 0)), m.constant(INT, 0)
            )
        return relation(a, a.like(b.constant))
    if a.type is b.type:
        return relation(a, b)
    if a.type is UINT64 and b.type.kind == "i":
        return compare(lambda x, y: relation(y, x), m, b, a)
    if b.type is UINT64:
        return (a < 0).select(relation(b.like(0), b.like(1)), relation(a.cast(UINT64), b))
    wide = UINT64 if a.type is UINT64 else INT
    return relation(a.cast(wide), b.cast(wide))


for _opcode in op.COMPARISONS:
    expands(_opcode, "ii", "if", "fi", "ff")(partial(compare, _opcode.functions[0]))


def _compare_with_float(m: Machine, relation: Relation, n: Word, x: Word) -> Word:
    rounded: Word = convert(m, n, FLOAT)
    if n.constant is not None and rounded.constant == n.constant:
        return relation(rounded, x)
    if x.constant is not None and abs(x.constant) < 2**53:
        return relation(rounded, x)
    # Rounding keeps order, so only a tie needs a second test. `x` is then a whole number.
    if is_too_large(n) and rounded.constant is not None:
        tie = compare(relation, m, n, m.constant(INT, int(rounded.constant)))
    else:
        beyond = relation(n.like(0), n.like(1))
        tie = (x >= 2.0**63).select(beyond, relation(n, x.cast(INT)))
    return rounded.equals(x).select(tie, relation(rounded, x))


@table.resolves(operator.eq, operator.ne)
def resolve_static_equality(request: Request) -> Operation | None:
    """None, strings, dtypes and functions, with each other or with a number."""
    statics = [kind.value for kind in request.types if type(kind) is Static]
    if not all(map(is_plain, statics)) or len(request.types) != 2:
        return None
    if len(statics) == 2:
        return request.known(bool(request.function(*statics)))
    if statics and (statics[0] is None or isinstance(statics[0], str)):
        other = next(kind for kind in request.types if type(kind) is not Static)
        if isinstance(other, (Scalar, Tuple)) or (other.family == STR and statics[0] is None):
            return request.known(request.function is operator.ne)
    return None


def is_library_function(value: object) -> bool:
    """One of NumPy's, or one of ours that wraps a user's."""
    return callable(value) and type(value).__module__.partition(".")[0] in ("numpy", "hooplc")


def is_plain(value: object) -> bool:
    """Whether a constant never changes, and comparing it runs none of the user's code."""
    is_dtype = type(value).__module__ == "numpy.dtypes"
    is_function = type(value) in (type, type(len), type(is_plain)) or is_library_function(value)
    return value is None or type(value) in (str, bytes) or is_dtype or is_function


@table.resolves(operator.is_, operator.is_not)
def resolve_identity(request: Request) -> Operation | None:
    """`is` and `is not`, where the types decide them or both sides are bools."""
    if len(request.types) != 2:
        return None
    (left, right), if_same = request.types, request.function is operator.is_
    if is_dynamic(left) or is_dynamic(right):
        return None
    if Object in (type(left), type(right)) and left.family == right.family:
        return None
    if type(left) is Static or type(right) is Static:
        return request.known((left == right) == if_same)
    if left is BOOL and right is BOOL:
        relation = Word.equals if if_same else Word.differs
        return request.operation(BOOL, lambda m, a, b: relation(a, b))
    return request.known(not if_same) if BOOL in (left, right) else None
