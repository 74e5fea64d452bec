"""The checks that depend on the value of one operand alone, as tests that cannot raise."""

from collections.abc import Callable
from typing import Any, NamedTuple

from cfg import Assign, Var
from cfg.ir import intrinsics
from typeinfer.analysis.ranges.recognising import is_integer, spelling_of
from typeinfer.ir.operation import Apply, Operation
from typeinfer.machine import Check, Word
from typeinfer.machine.checks import DOMAIN, OVERFLOW, ZERO_DIVISION
from typeinfer.optimise.loops.editing import checks_of, may_raise
from typeinfer.types import BOOL, FLOAT, UINT64, Scalar

SUSPECT = Var("$suspect")


class ValueTest(NamedTuple):
    """The checks pass for an operand that is not suspect, and 1 never is."""

    checks: tuple[Check, ...]
    position: int
    kind: Scalar
    is_suspect: Callable[[Any], Any]
    """Of a Python number or of a word."""

    def noting(self) -> Operation:
        """From a flag and the operand, whether either is suspect."""

        def meaning(flag: bool, operand: Any) -> bool:
            return flag or bool(self.is_suspect(_plain(operand)))

        def expand(_m: Any, flag: Word, operand: Word) -> Any:
            return flag | self.is_suspect(_widened(operand))

        return Operation("note_suspect", (BOOL, self.kind), BOOL, meaning, expand)

    def replacing(self) -> Operation:
        """The operand, or 1 if it is suspect."""

        def meaning(operand: Any) -> Any:
            return 1 if self.is_suspect(_plain(operand)) else operand

        def expand(_m: Any, operand: Word) -> Any:
            return self.is_suspect(_widened(operand)).select(1, operand)

        return Operation("unless_suspect", (self.kind,), self.kind, meaning, expand)


def unchecked(node: Any) -> Any:
    if not may_raise(node):
        return node
    raising = [check for check in checks_of(node) if check.raises]
    return node.with_value(Apply(node.value.operation.without(*raising), node.value.arguments))


def rehearsed(node: Any, test_of: Callable[[Operation], ValueTest | None]) -> list[Any]:
    """In place of raising, the node sets `SUSPECT` and goes on with a harmless operand."""
    if not may_raise(node) or not (test := test_of(node.value.operation)):
        return [node]
    operands = list(node.operands)
    operand, operands[test.position] = operands[test.position], Var("%harmless")
    return [
        Assign(SUSPECT.name, Apply(test.noting(), (SUSPECT, operand)), span=node.span),
        Assign("%harmless", Apply(test.replacing(), (operand,)), span=node.span),
        unchecked(node).with_operands(operands),
    ]


def value_test(operation: Operation) -> ValueTest | None:
    """The test that stands for all of the operation's checks that raise, if there is one."""
    spelling, test = spelling_of(operation), None
    types: Any = operation.operands
    if spelling == "sqrt" and types == (FLOAT,):
        test = ValueTest((DOMAIN,), 0, FLOAT, lambda x: x < 0)
    elif spelling == "/" and types == (FLOAT, FLOAT):
        test = ValueTest((ZERO_DIVISION,), 1, FLOAT, lambda x: abs(x) <= 0)
    elif spelling == "copy" and types[0] is not UINT64:  # ranges follow that one, and 1 may not fit
        test = _of_conversion(0, types[0], operation.result)
    elif operation.meaning is intrinsics.set_item and all(map(_is_plain_index, types[2:])):
        test = _of_conversion(1, types[1], getattr(types[0], "item", None))
    raising = (check for check in operation.checks if check.raises)
    return test if test and all(check in test.checks for check in raising) else None


def _of_conversion(position: int, source: Any, to: Any) -> ValueTest | None:
    if not is_integer(to) or type(source) is not Scalar or source.kind not in "iuf":
        return None
    if source.kind == "f":
        low, beyond = float(to.min), float(to.max + 1)
        return ValueTest(
            (OVERFLOW, DOMAIN), position, source, lambda x: ((x >= low) & (x < beyond)) ^ True
        )
    least, most = max(to.min, source.min), min(to.max, source.max)
    return ValueTest((OVERFLOW,), position, source, lambda n: (n < least) | (n > most))


def _is_plain_index(kind: Any) -> bool:
    """A uint64 has a check of its own, under the same name as that of the item."""
    return is_integer(kind) and kind.max < 2**63


def _plain(number: Any) -> Any:
    return number.item() if hasattr(number, "item") else number


def _widened(word: Word) -> Word:
    return word.cast(FLOAT) if word.type.kind == "f" else word
