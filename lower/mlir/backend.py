"""The MLIR back end as `jit` takes it."""

import os
from collections.abc import Iterable, Sequence

from cfg.diagnostics import CompileError, Diagnostic
from lower.mlir.emit import Emitter
from lower.mlir.tools import ToolError, find_tool, run_tool
from lower.module import Module

_TO_LLVM_DIALECT = ("convert-to-llvm", "reconcile-unrealized-casts")


class MLIR:
    """A back end that goes through `mlir-opt` and `mlir-translate`.

    passes: `mlir-opt`'s flags for the passes to run before it converts to the llvm dialect.
    tools:  the directory of the two programs, if not $HOOPLC_MLIR_TOOLS or one on PATH.
    """

    __slots__ = ("_passes", "_tools")

    def __init__(
        self,
        passes: Iterable[str] = ("canonicalize", "cse"),
        *,
        tools: str | os.PathLike[str] | None = None,
    ) -> None:
        self._passes = tuple(passes)
        if isinstance(passes, str) or not all(isinstance(each, str) for each in self._passes):
            raise TypeError(f"passes must be a list of the names of passes, not {passes!r}")
        self._tools = None if tools is None else os.fspath(tools)

    @property
    def passes(self) -> tuple[str, ...]:
        return self._passes

    def with_passes(self, *passes: str) -> "MLIR":
        """A back end that runs these after its own."""
        return MLIR((*self._passes, *passes), tools=self._tools)

    def __call__(self, module: Module) -> str:
        return self._run("mlir-translate", ["--mlir-to-llvmir"], self._optimised(module), module)

    def _optimised(self, module: Module) -> str:
        flags = [f"--{name.removeprefix('--')}" for name in (*self._passes, *_TO_LLVM_DIALECT)]
        return self._run("mlir-opt", flags, Emitter(module).text, module)

    def _run(self, tool: str, arguments: Sequence[str], text: str, module: Module) -> str:
        try:
            return run_tool(find_tool(tool, self._tools), arguments, text)
        except ToolError as error:
            raise CompileError([Diagnostic(error.message, module.span, help=error.help)]) from None

    def __repr__(self) -> str:
        return f"MLIR({list(self._passes)}, tools={self._tools!r})"
