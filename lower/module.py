"""A program in SSA form, ready for a back end."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from cfg import FunctionGraph
from cfg.ir.spans import NOWHERE, Span
from hoopl import Fuel
from lower.boundary.layouts import require_known_layouts
from lower.boundary.wrapper import VECTORCALL, Body
from lower.runtime.failures import FailureTable
from lower.ssa.graphs import lower_graph
from lower.ssa.inlining import inline_body
from lower.ssa.ir import Function
from lower.ssa.plain import lower_routine, routines_of
from lower.ssa.simplifying import straighten
from typeinfer.ir.table import Signature
from typeinfer.machine import NativeFunction
from typeinfer.types import Type


class TypedFunction(NamedTuple):
    """A function that has been through the stages."""

    graph: FunctionGraph
    result: Type
    is_recursive: bool


class Module:
    """Functions, and the Python objects that their code refers to."""

    def __init__(self, functions: Sequence[Function], span: Span = NOWHERE) -> None:
        self.functions = functions
        self.span = span
        """Where to report a fault of the whole module."""
        self.has_users_code = False
        """Whether an operation that a user declared was expanded into it."""
        self.objects: list[Any] = []
        self._positions: dict[int, int] = {}

    def position_of(self, target: object) -> int:
        """The place of an object among `objects`, to which it is added if it is new."""
        if id(target) not in self._positions:
            self._positions[id(target)] = len(self.objects)
            self.objects.append(target)
        return self._positions[id(target)]

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.functions))


class _Unit:
    inline = staticmethod(inline_body)

    def __init__(
        self, program: Mapping[Signature, TypedFunction], fuel: Fuel, nogil: bool, fastmath: bool
    ) -> None:
        self.fuel = fuel
        self.failures, self.nogil, self.fastmath = FailureTable(), nogil, fastmath
        self.has_users_code = False
        # The prefix keeps two functions of one name apart, and all of them from the C library.
        self.symbol_of = {
            signature: f"py{number or ''}.{typed.graph.name}"
            for number, (signature, typed) in enumerate(program.items())
        }.__getitem__


def lower_program(
    program: Mapping[Signature, TypedFunction],
    fuel: Fuel,
    *,
    nogil: bool = False,
    fastmath: bool = False,
    entry: Callable[[Body], Function] = VECTORCALL.entry,
) -> Module:
    """A program in SSA form. Its first function is called through the module's last."""
    require_known_layouts()
    unit, bodies = _Unit(program, fuel, nogil, fastmath), []
    for key, (graph, result, recurs) in program.items():
        with fuel.scope(str(key)):
            symbol = unit.symbol_of(key)
            bodies.append(lower_graph(graph, key.types, result, unit, symbol, is_recursive=recurs))
    root, typed = next(iter(program.items()))
    recurs = any(each.is_recursive for each in program.values())
    wrapper = entry(Body(unit.symbol_of(root), root.types, typed.result, nogil, recurs))
    functions = (*bodies, *_users_routines(bodies), wrapper)
    module = Module([straighten(each) for each in functions], typed.graph.span)
    module.has_users_code = unit.has_users_code
    return module


def _users_routines(callers: Sequence[Function]) -> list[Function]:
    """Ours are shared for the life of the process. A user's are freed with their caller."""
    lowered: dict[NativeFunction, Function] = {}
    pending = routines_of(callers)
    for routine in pending:
        is_ours = getattr(routine.body, "__module__", "").startswith(("typeinfer.", "lower."))
        if not is_ours and routine not in lowered:
            lowered[routine] = lower_routine(routine)._replace(exported=False)
            pending += routines_of([lowered[routine]])
    return list(lowered.values())
