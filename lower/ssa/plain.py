"""The machine for routines and wrappers, which are C functions: they have no error exit."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NoReturn

from lower.ssa.blocks import BlockBuilder
from lower.ssa.ir import Function
from typeinfer.machine import Check, Datum, NativeFunction, Word
from typeinfer.machine.words import Number
from typeinfer.types import Type


def _cannot(action: str) -> NoReturn:
    raise TypeError(f"a routine cannot {action}; do that in the expansion that calls it")


class PlainBuilder(BlockBuilder):
    """The machine for a C function, which refuses whatever needs an error exit."""

    def literal(self, value: object) -> Datum:
        _cannot("use a literal")

    def allocate(self, size: Word, *, zeroed: bool = False) -> tuple[Word, Word]:
        _cannot("allocate")

    def needs(self, check: Check) -> bool:
        return True

    def fail_if(self, failed: Word, error: type[Exception], message: str, *values: Word) -> None:
        if failed.constant is not False:
            _cannot("raise")

    def work(self, amount: Number) -> None:
        _cannot("poll for Ctrl-C")

    def call_python(
        self, function: Callable[..., Any], arguments: Sequence[Datum], result: Type
    ) -> NoReturn:
        _cannot("call Python")

    def call_compiled(self, callee: Hashable, arguments: Sequence[Datum], result: Type) -> Datum:
        _cannot("call a compiled function")


def routines_of(functions: Iterable[Function]) -> list[NativeFunction]:
    """The routines that these functions call or take the address of."""
    return list(dict.fromkeys(each for f in functions for each in f.natives() if each.body))


def lower_routine(routine: NativeFunction) -> Function:
    """A routine in SSA form."""
    assert routine.body
    m = PlainBuilder()
    parameters = [m.new_word(kind) for kind in routine.parameters]
    result = routine.body(m, *parameters)
    m.leave(*([result] if routine.result else []))
    results = [routine.result] if routine.result else []
    return m.finish(routine.symbol, parameters, results, exported=True)
