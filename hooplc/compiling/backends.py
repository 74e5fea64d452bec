"""A back end is a function from a module in SSA form to LLVM IR. All that follows is shared."""

from collections.abc import Callable

from lower.llvm.emit import Emitter
from lower.module import Module

Backend = Callable[[Module], str]


def llvm_backend(module: Module) -> str:
    """The default back end, which writes LLVM IR directly."""
    return Emitter(module).text


def backend_for(choice: str | Backend) -> Backend:
    if choice == "mlir":
        from lower.mlir.backend import MLIR

        return MLIR()
    return llvm_backend if isinstance(choice, str) else choice
