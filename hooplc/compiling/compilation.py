"""One function, compiled for one combination of argument types."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from types import FunctionType
from typing import Any, NoReturn

from cfg import FunctionGraph, interpret
from cfg.ir.values import is_named_tuple
from hoopl import Fuel, Rewrite
from hoopl._handling import WrongPresumption
from hooplc.compiling.backends import backend_for, mlir_text, optimised_mlir_text
from hooplc.compiling.pipeline import StageRunner, run_stage
from hooplc.compiling.program import Program
from hooplc.dispatch.options import Options
from hooplc.dispatch.threads import collector_paused, exclusively, on_large_stack
from lower.boundary.wrapper import VECTORCALL, Body, build_wrapper
from lower.images import build_image
from lower.llvm import codegen
from lower.module import Module, lower_program
from lower.runtime.entries import entry_to
from lower.runtime.loading import LoadedCode
from lower.ssa.fuel import STAGE as LOWERING
from lower.ssa.ir import Function
from typeinfer.ir.calls import Signature
from typeinfer.types import Type
from typeinfer.types.facts import fact_of_type


@contextmanager
def _memos_cleared() -> Iterator[None]:
    """Afterwards, empty the memos that would keep a user's functions and classes alive."""
    try:
        yield
    finally:
        fact_of_type.cache_clear()
        is_named_tuple.cache_clear()


class Compilation:
    """What `compile_for` gives: every form that the function took on its way."""

    def __init__(
        self,
        function: FunctionType,
        types: tuple[Type, ...],
        options: Options,
        fuel: Fuel | None = None,
        *,
        run_stage: StageRunner = run_stage,
        entry: Callable[[Body], Function] = VECTORCALL.entry,
        guard: Callable[[Function], Function] = VECTORCALL.guard,
        may_restart: bool = True,
    ) -> None:
        self.argument_types = types
        self._options, self._entry = options, entry
        self._fuel = fuel or Fuel(options.fuel)
        root = Signature(function, types, declared=options.declared)
        may_restart &= entry is VECTORCALL.entry
        self._program = Program(root, options, self._fuel, run_stage, may_restart=may_restart)
        self._code: LoadedCode | None = None
        self._is_lowered = False
        with collector_paused(), _memos_cleared():
            self._program.build()
            if self._program.restarts:
                self._entry = partial(build_wrapper, passes_on=WrongPresumption)
            if self._program.is_typed and options.backend != "interpreter":
                self._code = LoadedCode(build_image(self._module, self._llvm_ir, guard))
                del self._module  # most of a compilation's memory, and seldom wanted again
        self._root = self._program.functions[self._program.root]

    @property
    def is_native(self) -> bool:
        """Whether it has machine code. If not, the graph runs on the interpreter."""
        return self._code is not None

    @property
    def result_type(self) -> Type | None:
        """The result's type, or None if the fuel or the stages ran out before it was inferred."""
        return self._root.result if self._program.is_typed else None

    @property
    def graph(self) -> FunctionGraph:
        """The graph after the last stage. It prints as text."""
        return self._root.graph

    @property
    def graphs(self) -> dict[str, FunctionGraph]:
        """The graph as translated from the source and after each stage, by the stage's name."""
        return dict(self._program.graphs[self._program.root])

    @property
    def rewrites(self) -> list[Rewrite]:
        """The rewrites that survived, in order. Each cost one unit of fuel."""
        return list(self._fuel.rewrites)

    @property
    def ssa(self) -> str:
        """The function and its callees in SSA form, with the entry that CPython calls."""
        return exclusively(lambda: str(self._module))

    @property
    def llvm_ir(self) -> str:
        """The module as the back end wrote it, before LLVM's passes."""
        return exclusively(lambda: self._llvm_ir)

    @cached_property
    def mlir(self) -> str:
        """The module before MLIR's passes. Any compilation has it, and it needs no tools."""
        return exclusively(lambda: mlir_text(self._module))

    @cached_property
    def optimised_mlir(self) -> str:
        """The module after MLIR's passes, in the llvm dialect."""
        return exclusively(lambda: optimised_mlir_text(self._module, self._options.backend))

    @cached_property
    def optimised_llvm_ir(self) -> str:
        """The module after LLVM's passes."""
        return exclusively(lambda: codegen.optimised_ir(self.llvm_ir))

    @cached_property
    def assembly(self) -> str:
        """The machine code, as text."""
        return exclusively(lambda: codegen.assembly(self.llvm_ir))

    # Python 3.11 holds one lock over all instances' use of a cached property. A compile needs
    # these two, so they are read only under the compiler's lock, and never the other way round.

    @cached_property
    def _llvm_ir(self) -> str:
        return backend_for(self._options.backend)(self._module)

    @cached_property
    def _module(self) -> Module:
        if not self._program.is_typed:
            raise ValueError(
                f"{self.graph.name} has no native code: "
                "the fuel or the stages ran out before it was specialised"
            )
        nogil, fastmath = self._options.nogil, self._options.fastmath
        functions = self._program.functions
        # Only the first lowering pays. Any later one makes the same choices.
        paid = (each.identity for each in self._fuel.rewrites if each.stage == LOWERING)
        fuel, self._is_lowered = Fuel(only=paid) if self._is_lowered else self._fuel, True
        module = lower_program(functions, fuel, nogil=nogil, fastmath=fastmath, entry=self._entry)
        # Rules, stages and tables can each bring an expansion, and a user's may have mistakes.
        is_extended = self._options.dialect or any(each.dialect for each in functions)
        if self._options.verify or is_extended or module.has_users_code:
            from lower.ssa.verifier import verify_words

            verify_words(module.functions)
        return module

    def _run(self, arguments: Sequence[Any]) -> Any:
        values = [
            kind.admit(value) for kind, value in zip(self.argument_types, arguments, strict=True)
        ]
        if self._code:
            fallback = self._restart if self._program.restarts else self._refuse
            return entry_to(self._code, fallback)(*values)
        run = partial(interpret, self.graph, values)
        # Each call takes the interpreter kilobytes of native stack.
        is_leaf = self._program.is_typed and len(self._program.functions) == 1
        try:
            result = run() if is_leaf and not self._root.is_recursive else on_large_stack(run)
        except WrongPresumption:
            if not self._program.restarts:
                raise
        else:
            return self._root.result.admit(result) if self._program.is_typed else result
        return self._restart(*arguments)  # outside the handler, which would be an error's context

    def _restart(self, *arguments: Any) -> Any:
        return exclusively(lambda: self._unpresuming)._run(arguments)

    @cached_property
    def _unpresuming(self) -> "Compilation":
        """The same function for any shapes."""
        function = self._program.root.function
        return Compilation(function, self.argument_types, self._options, may_restart=False)

    def _refuse(self, *arguments: Any) -> NoReturn:
        if self._code and self._code.image.guard:
            raise RecursionError(
                f"this thread's stack is too low for the {self._code.image.stack.frames:,} bytes "
                f"of frames that {self.graph.name} needs; see threading.stack_size"
            )
        raise TypeError(f"{self._program.root} cannot take {arguments!r}")

    def __repr__(self) -> str:
        return f"<Compilation of {self._program.root}>"
