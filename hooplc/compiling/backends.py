"""A back end is a function from a module in SSA form to LLVM IR. All that follows is shared."""

from collections.abc import Callable

from lower.llvm.emit import Emitter
from lower.module import Module

Backend = Callable[[Module], str]


def llvm_backend(module: Module) -> str:
    """The default back end, which writes LLVM IR directly."""
    return Emitter(module).text


def backend_for(choice: str | Backend) -> Backend:
    """The back end that the option `backend` names."""
    if choice == "mlir":
        from lower.mlir.backend import MLIR

        return MLIR()
    return llvm_backend if isinstance(choice, str) else choice


def mlir_text(module: Module) -> str:
    """The module in MLIR, before any pass."""
    from lower.mlir import emit

    return emit.Emitter(module).text


def optimised_mlir_text(module: Module, choice: str | Backend) -> str:
    """The module after the passes of the chosen back end, or else after the default ones."""
    from lower.mlir.backend import MLIR

    return (choice if isinstance(choice, MLIR) else MLIR())._optimised(module)
