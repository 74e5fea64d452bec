"""A program in SSA form, ready for a back end."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cfg import FunctionGraph
from lower.boundary.wrapper import build_wrapper
from lower.runtime.failures import FailureTable
from lower.ssa.graphs import lower_graph
from lower.ssa.ir import Function
from typeinfer.operations.table import Signature
from typeinfer.types import Type


class TypedFunction(NamedTuple):
    graph: FunctionGraph
    result: Type
    is_recursive: bool


class Module:
    """Functions, and the Python objects that their code refers to."""

    def __init__(self, functions: Sequence[Function]) -> None:
        self.functions = functions
        self.objects: list[Any] = []
        self._positions: dict[int, int] = {}

    def position_of(self, target: object) -> int:
        if id(target) not in self._positions:
            self._positions[id(target)] = len(self.objects)
            self.objects.append(target)
        return self._positions[id(target)]

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.functions))


class _Unit:
    def __init__(
        self, program: Mapping[Signature, TypedFunction], nogil: bool, fastmath: bool
    ) -> None:
        self.failures, self.nogil, self.fastmath = FailureTable(), nogil, fastmath
        # The prefix keeps two functions of one name apart, and all of them from the C library.
        self.symbol_of = {
            signature: f"py{number or ''}.{typed.graph.name}"
            for number, (signature, typed) in enumerate(program.items())
        }.__getitem__


def lower_program(
    program: Mapping[Signature, TypedFunction], *, nogil: bool = False, fastmath: bool = False
) -> Module:
    """The first function is the one that Python calls. Its wrapper is the module's last."""
    unit = _Unit(program, nogil, fastmath)
    bodies = [
        lower_graph(graph, key.types, result, unit, unit.symbol_of(key), is_recursive=recurs)
        for key, (graph, result, recurs) in program.items()
    ]
    root, typed = next(iter(program.items()))
    recurs = any(each.is_recursive for each in program.values())
    wrapper = build_wrapper(
        unit.symbol_of(root), root.types, typed.result, nogil=nogil, is_recursive=recurs
    )
    return Module([*bodies, wrapper])
