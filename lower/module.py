"""A program in SSA form, ready for a back end."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cfg import FunctionGraph
from cfg.ir.function import is_generator
from cfg.ir.spans import NOWHERE, Span
from hoopl import Fuel
from hoopl._reads import CONTAINERS
from hoopl._tuples import NamedTuple
from lower.boundary.layouts import require_known_layouts
from lower.boundary.wrapper import VECTORCALL, Body
from lower.runtime.failures import FailureTable
from lower.ssa.bodies import BodyBuilder, Substitute
from lower.ssa.graphs import lower_graph
from lower.ssa.ir import Function
from lower.ssa.plain import lower_routine, routines_of
from lower.ssa.simplifying import straighten
from typeinfer.ir.calls import Signature
from typeinfer.ir.operation import applied
from typeinfer.ir.python_calls import PythonCall
from typeinfer.machine import Datum, NativeFunction
from typeinfer.types import Object, Type, erased

if TYPE_CHECKING:
    from lower.containers.unboxing import Unboxing


class TypedFunction(NamedTuple):
    """A function that has been through the stages."""

    graph: FunctionGraph
    result: Type
    is_recursive: bool
    parallel: bool = False
    """Whether its large array operations are to be threaded."""


class Module:
    """Functions, and the Python objects that their code refers to."""

    def __init__(self, functions: Sequence[Function], span: Span = NOWHERE) -> None:
        self.functions = functions
        self.span = span
        """Where to report a fault of the whole module."""
        self.has_users_code = False
        """Whether an operation that a user declared was expanded into it."""
        self.unboxing: Unboxing | None = None
        """What became of its containers, if it makes any."""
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
    def __init__(
        self, program: Mapping[Signature, TypedFunction], fuel: Fuel, nogil: bool, fastmath: bool
    ) -> None:
        self.fuel = fuel
        self.failures, self.nogil, self.fastmath = FailureTable(), nogil, fastmath
        self.has_users_code = self.is_survey = False
        self.substitute_for: Callable[[PythonCall], Substitute | None] = lambda call: None
        self.outlined: list[Function] = []
        self.wanted: list[tuple[_Unit, Signature]] = []
        """The functions that something calls. One may be wanted both with the GIL and without."""
        self.suffix, self._program = "", program
        self.scopes: dict[str, str] = {}
        """For each function's symbol, its scope of fuel."""
        # The prefix keeps two functions of one name apart, and all of them from the C library.
        self._symbols = {
            signature: f"py{number or ''}.{typed.graph.name}"
            for number, (signature, typed) in enumerate(program.items())
        }

    def symbol_of(self, callee: Signature) -> str:
        if (self, callee) not in self.wanted:
            self.wanted.append((self, callee))
        return self._symbols[callee] + self.suffix

    def lowered(self) -> list[Function]:
        """The program's first function, and all that it needs."""
        bodies = []
        self.symbol_of(next(iter(self._program)))
        for part, key in self.wanted:  # the list grows as calls are found
            graph, result, recurs, parallel = self._program[key]
            symbol, traits = part.symbol_of(key), {"is_recursive": recurs, "parallel": parallel}
            with self.fuel.scope(scope := f"{key}{part.suffix}"):
                if is_generator(graph):
                    from lower.ssa.generators import lower_generator

                    new = lower_generator(graph, key.types, result, part, symbol)
                else:
                    new = [lower_graph(graph, key.types, result, part, symbol, **traits)]
            bodies += new
            for function in (*new, *self.outlined):
                self.scopes.setdefault(function.symbol, scope)
        return bodies + self.outlined

    @cached_property
    def on_threads(self) -> "_Unit":
        if self.nogil:
            return self
        unit = copy(self)
        unit.nogil, unit.suffix = True, ".nogil"
        return unit

    @cached_property
    def with_gil(self) -> "_Unit":
        if not self.nogil:
            return self
        unit = copy(self)
        unit.nogil, unit.suffix = False, f"{self.suffix}.gil"
        vars(unit).update(with_gil=unit, on_threads=self)
        return unit

    def inline(
        self, m: BodyBuilder, body: Any, arguments: Sequence[Datum], declined: Callable[[], Datum]
    ) -> Datum:
        from lower.ssa.inlining import inline_body

        return inline_body(m, body, arguments, declined)

    def in_chunks(self, m: BodyBuilder, *arguments: Any, **options: Any) -> None:
        from lower.threads.outlining import in_chunks

        in_chunks(m, *arguments, **options)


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
    unit, unboxing = _Unit(program, fuel, nogil, fastmath), None
    root, typed = next(iter(program.items()))
    if any(_may_make_container(each.graph) for each in program.values()):
        from lower.containers.unboxing import abstracted, unbox

        survey = _Unit(program, Fuel(0), nogil, fastmath)
        survey.is_survey, survey.substitute_for = True, abstracted
        unboxing = unbox(survey.lowered(), erased(typed.result), fuel, survey.scopes)
        unit.substitute_for = unboxing.substitutes.get
    bodies, result = unit.lowered(), unboxing.result if unboxing else typed.result
    recurs = any(each.is_recursive for each in program.values())
    wrapper = entry(Body(unit.symbol_of(root), root.types, result, nogil, recurs))
    functions = (*bodies, *_users_routines(bodies), wrapper)
    module = Module([straighten(each) for each in functions], typed.graph.span)
    module.has_users_code = any(part.has_users_code for part, _ in unit.wanted)
    module.unboxing = unboxing
    return module


def _may_make_container(function: FunctionGraph) -> bool:
    results = (value.operation.result for value in map(applied, function.graph.nodes()) if value)
    return any(type(kind) is Object and kind.python_class in CONTAINERS for kind in results)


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
