"""What the implementations of draws are made of: steps that plain Python cannot say."""

from collections.abc import Callable
from typing import Any, NamedTuple

from typeinfer.ir.effects import DRAWS, Effects
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request
from typeinfer.library.implementations import Function
from typeinfer.machine import Check
from typeinfer.types import Type


class Step:
    """A function with an expansion. It means the same to the interpreter and to native code."""

    def __init__(
        self,
        meaning: Callable[..., Any],
        result: Type,
        expand: Callable[..., Any],
        *checks: Check,
        effects: Effects = DRAWS,
    ) -> None:
        self.__name__, self._meaning = meaning.__name__, meaning
        self._result, self._checks, self._effects = result, checks, effects
        self.expand = expand

    def __call__(self, *operands: Any) -> Any:
        """Run the meaning."""
        return self._meaning(*operands)

    def operation(self, request: Request) -> Operation:
        """The step on these operands."""
        return request.operation(self._result, self.expand, *self._checks, effect=self._effects)


def step(
    result: Type, expand: Callable[..., Any], *checks: Check
) -> Callable[[Callable[..., Any]], Step]:
    """Make the decorated function the meaning of a step that touches a source's state."""
    return lambda meaning: Step(meaning, result, expand, *checks)


class Implementation(NamedTuple):
    """A plain function that does what a method does. Its first parameter is the source."""

    function: Any
    is_built_in: bool = True


class Methods(dict[str, Implementation]):
    """The implementations for a class of sources, by the method's name."""

    def add(self, function: Function) -> Function:
        """Implement the method of the function's own name."""
        self[function.__name__] = Implementation(function)
        return function


def decline_unless(condition: Any) -> None:
    """Leave the call to the real method unless this holds. Nothing may have been drawn yet."""
    if not condition:
        raise NotImplementedError
