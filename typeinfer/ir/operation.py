"""A typed operation, and the value that applies one."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from typing import Any, Self, TypeAlias, cast

from cfg import Assign, Const, Instruction
from cfg.interpreter import PAUSES
from cfg.ir.values import Operand, Value
from hoopl._frozen import evolve, field, frozen
from typeinfer.ir.effects import ANYTHING, PURE, Effect, Effects, as_effects
from typeinfer.ir.opcodes import Opcode, opcode_of
from typeinfer.legality import legal
from typeinfer.machine import Check, Datum, Machine, convert
from typeinfer.machine.checks import ANY_ERROR, Index
from typeinfer.types import INT, Array, Scalar, Type, leaves
from typeinfer.types.facts import Atom, Fact, fact_of_constant, fact_of_type

Expansion: TypeAlias = Callable[..., Datum | None]
"""A function of a `Machine` and the operands. None stands for the result None."""


class RemovedCheckFailed(Exception):
    """A rewrite removed a check that was needed. Native code would go wrong silently here."""


@frozen(eq=False, repr=False)
class Operation:
    """All that is known of an operation on certain types."""

    name: str
    operands: tuple[Type, ...]
    """The operands are converted to these first."""
    result: Type
    meaning: Callable[..., Any]
    """What it does to Python values: for the interpreter, and for folding constants."""
    expand: Callable[..., Any]
    """What it does in primitives, given a `Machine` and the operands. None stands for None."""
    checks: tuple[Check, ...] = field(default=(), kw_only=True)
    removed: tuple[Check, ...] = field(default=(), kw_only=True)
    _effect: Effects = field(default=PURE, kw_only=True)
    known: Const | None = field(default=None, kw_only=True)
    """The result, if the types alone decide it."""
    refine: Callable[..., Fact] | None = field(default=None, kw_only=True)
    """Given the operands' facts, one that says more than the result's type."""
    detail: Any = field(default=None, kw_only=True)
    """Whatever a pass that knows this kind of operation needs of it."""
    indices: tuple[Index, ...] = field(default=(), kw_only=True)
    stores: tuple[Atom, ...] = field(default=(), kw_only=True)
    """What it puts in containers: for each, their sites and the new contents."""
    opcode: Opcode | None = field(init=False)
    """The row of the table that its meaning spells, or None if passes can know nothing of it."""

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "_effect", as_effects(self._effect))
        row = opcode_of(self.meaning, self.operands, self.result)
        object.__setattr__(self, "opcode", row if row and row.effects == self._effect else None)

    @property
    def effects(self) -> Effects:
        """What it may do besides giving its result."""
        if not self.may_raise:
            return self._effect
        polls = self._effect.polls or ANY_ERROR in self.checks
        return self._effect._replace(may_raise=True, polls=polls)

    @property
    def effect(self) -> Effect:
        """The least of the coarse bounds that covers its effects."""
        if self._effect.writes or self._effect.may_diverge:
            return Effect.WRITES
        is_view = type(self.result) is not Scalar and Array in map(type, leaves([self.result]))
        is_read = self._effect.reads or self._effect.allocates or is_view
        return Effect.READS if is_read else Effect.NONE

    @property
    def stands_for(self) -> Opcode | None:
        """Its opcode, or one that it computes with its operands or result in another form."""
        return self.detail if type(self.detail) is Opcode else self.opcode

    @property
    def may_raise(self) -> bool:
        """Whether a check that raises is left."""
        return bool(self.checks) and any(check.raises for check in self.checks)

    def without(self, *checks: Check) -> Self:
        """This operation less some checks, which a pass has proved needless."""
        kept = tuple(check for check in self.checks if check not in checks)
        return evolve(self, checks=kept, removed=(*self.removed, *checks))

    def with_all_checks(self) -> Self:
        """This operation with the checks back that passes removed."""
        return evolve(self, checks=tuple(checks_of([self])), removed=())

    def result_fact(self, operands: Callable[[], Sequence[Fact]]) -> Fact:
        """What inference knows of the result. The operands' facts are asked for only if needed."""
        if self.known:
            return fact_of_constant(self.known)
        return self.refine(*operands()) if self.refine else fact_of_type(self.result)

    def evaluate(self, arguments: Sequence[Any]) -> Any:
        """The meaning, with no limit on the size of an int."""
        values = [kind.coerce(value) for kind, value in zip(self.operands, arguments, strict=True)]
        return self.meaning(*values)

    def on_constants(self, operands: Sequence[Const | None]) -> Const | None:
        """Its result, if these are all constants and it can be worked out when compiling."""
        values = [operand.value for operand in operands if operand]
        if len(values) < len(operands) or not legal(self.effect is Effect.NONE):
            return None
        if ANY_ERROR in self.checks and any(type(v) is int and abs(v) > 10**4 for v in values):
            return None  # a factorial, say, on a path that may never run
        numpy = sys.modules.get("numpy")
        try:
            with numpy.errstate(all="ignore") if numpy else nullcontext():
                folded = fact_of_constant(Const(self.evaluate(values)))
        except Exception:
            return None
        return folded.constant if folded.constant and legal(folded.type == self.result) else None

    def apply(self, m: Machine, *data: Datum) -> Any:
        """Emit the expansion, with the conversions of the operands and the result."""
        pairs = zip(data, self.operands, strict=True)
        result = self.expand(m, *[x if x.type is to else convert(m, x, to) for x, to in pairs])
        return m.literal(None) if result is None else convert(m, result, self.result)

    def __repr__(self) -> str:
        removed = ", ".join(check.name for check in self.removed)
        return f"{self.name}[no {removed}]" if removed else self.name


def checks_of(parts: Iterable[Operation]) -> list[Check]:
    """The checks of an operation that expands into these."""
    return list(dict.fromkeys(check for part in parts for check in (*part.checks, *part.removed)))


@frozen
class Apply(Value):
    """A value that is a typed operation on variables and constants."""

    operation: Operation
    arguments: tuple[Operand, ...]

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.arguments

    @property
    def effects(self) -> Effects:
        """The operation's, whose checks are for ints of 64 bits. A larger constant can fail too."""
        for each in self.arguments:
            if type(each) is Const and type(n := each.value) is int and not INT.min <= n <= INT.max:
                return self.operation.effects._replace(may_raise=True)
        return self.operation.effects

    @property
    def removable(self) -> bool:
        return not self.operation.may_raise and self.effects.removable

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return type(self)(self.operation, tuple(operands))

    def compute(self, *arguments: object) -> Any:
        operation = self.operation
        for check in operation.removed:
            if check.passes and not check.passes(*arguments):
                raise self._failure(check, arguments)
        try:
            result = operation.evaluate(arguments)
            return result if isinstance(result, PAUSES) else operation.result.admit(result)
        except Exception as error:
            for check in operation.removed:
                if not check.passes and check.raises and isinstance(error, check.raises):
                    raise self._failure(check, arguments) from None
            raise

    def _failure(self, check: Check, arguments: Sequence[Any]) -> RemovedCheckFailed:
        return RemovedCheckFailed(
            f"the {check.name} check of {self.operation.name} was removed, "
            f"but fails for {', '.join(map(repr, arguments))}"
        )

    def __str__(self) -> str:
        return f"{self.operation!r}({', '.join(map(str, self.arguments))})"


def applied(node: object) -> Apply | None:
    """The typed operation that a node runs, with its arguments."""
    value = getattr(node, "value", None)
    return value if type(value) is Apply else None


def with_operation(node: Instruction, change: Callable[[Operation], Operation]) -> Instruction:
    """A node that runs a typed operation, with that operation changed."""
    value = applied(node)
    assert value
    return cast(Assign, node).with_value(Apply(change(value.operation), value.arguments))


def effects_of(node: Instruction) -> Effects:
    """The effects of any node. One that does not say what it does may do anything."""
    if value := applied(node):
        return value.effects
    return PURE if node.removable else ANYTHING._replace(may_raise=True)
