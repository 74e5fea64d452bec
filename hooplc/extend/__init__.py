"""Add to the compiler from your own file: operations, nodes, stages and back ends.

Nothing is registered. An operation is found where compiled code calls it, and everything else
is an argument of `jit`.
"""

from hooplc.compiling.backends import llvm_backend
from hooplc.compiling.pipeline import Job, Pipeline, Stage
from hooplc.compiling.pipeline import standard_pipeline as _standard_pipeline
from hooplc.extend.nodes import Statement, Terminator
from hooplc.extend.operations import DeclaredOperation, operation
from hooplc.extend.types import array, scalar
from lower.mlir.backend import MLIR
from typeinfer.ir.effects import Effect
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table, Unsupported
from typeinfer.library.implementations import Library
from typeinfer.machine import Check, Machine, NativeFunction, Word

PIPELINE = _standard_pipeline()
"""The stages that `jit` runs unless it is given others."""

__all__ = [
    "MLIR",
    "PIPELINE",
    "Check",
    "DeclaredOperation",
    "Effect",
    "Job",
    "Library",
    "Machine",
    "NativeFunction",
    "Operation",
    "Pipeline",
    "Request",
    "Stage",
    "Statement",
    "Table",
    "Terminator",
    "Unsupported",
    "Word",
    "array",
    "llvm_backend",
    "operation",
    "scalar",
]
