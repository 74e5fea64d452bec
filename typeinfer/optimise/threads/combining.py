"""The operations by which a total may be gathered in any grouping, with their identities."""

import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

from typeinfer.analysis.definitions import Site
from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Context, Request
from typeinfer.legality import legal
from typeinfer.types import INT, Scalar, Type
from typeinfer.types.facts import fact_of_type

_LEAST, _GREATEST = (op.MIN, op.MINIMUM), (op.MAX, op.MAXIMUM)
_OPCODES = op.ADD, op.MUL, op.AND, op.OR, op.XOR, *_LEAST, *_GREATEST


class Monoid(NamedTuple):
    """An associative operation on one type of number, and the value that it leaves alone."""

    opcode: op.Opcode
    kind: Scalar
    operation: Operation

    @property
    def identity(self) -> Any:
        kind = self.kind
        if self.opcode in (*_LEAST, *_GREATEST):
            infinity = {"f": math.inf, "c": complex(math.inf, math.inf)}.get(kind.kind)
            least, greatest = (-infinity, infinity) if infinity else (kind.min, kind.max)
            return kind.python_class(greatest if self.opcode in _LEAST else least)
        if self.opcode is op.AND:
            return kind.python_class(-1 if kind.kind == "i" else kind.max)
        if self.opcode is op.ADD and kind.kind in "fc":  # 0.0 would turn -0.0 into 0.0
            return kind.python_class(complex(-0.0, -0.0) if kind.kind == "c" else -0.0)
        return kind.python_class(self.opcode.identity)

    @property
    def rounds(self) -> bool:
        """Whether the result depends on the grouping."""
        return self.kind.kind in "fc" and self.opcode in (op.ADD, op.MUL)


def monoid_of(context: Context, updates: Sequence[tuple[Site, int]], kind: Type) -> Monoid | None:
    """What some operations all do to a total, which each has as the operand at a position."""
    opcodes = {op.ADD if site.opcode is op.SUB and at == 0 else site.opcode for site, at in updates}
    if type(kind) is not Scalar or not legal(len(opcodes) == 1 and opcodes <= set(_OPCODES)):
        return None
    [opcode], first = opcodes, updates[0][0].operation
    assert opcode and first
    # A chunk's product could overflow where the whole has long been 0.
    if not legal(opcode is not op.MUL or kind is not INT):
        return None
    return monoid_for(context, opcode, operator.add if opcode is op.ADD else first.meaning, kind)


def monoid_for(context: Context, opcode: op.Opcode, function: Any, kind: Scalar) -> Monoid | None:
    """That of a function on two numbers of a type, if it gives a third."""
    operation = context.table.resolve(Request(context, function, [fact_of_type(kind)] * 2))
    return Monoid(opcode, kind, operation) if operation.result is kind else None
