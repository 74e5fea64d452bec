"""Python functions as control-flow graphs, and what can be done with one before it has types."""

from cfg.diagnostics import CompileError
from cfg.frontend import build_graph
from cfg.interpreter import interpret
from cfg.ir.closures import MakeClosure
from cfg.ir.function import FunctionGraph
from cfg.ir.nodes import (
    Assign,
    Branch,
    Enter,
    Goto,
    Instruction,
    Perform,
    Raise,
    RequireBound,
    Return,
)
from cfg.ir.spans import Span
from cfg.ir.values import Attribute, BinOp, Call, Const, SetItem, Subscript, UnaryOp, Value, Var
from cfg.liveness import live_variables
from cfg.printer import format_graph
from cfg.verifier import verify

__all__ = [
    "Assign",
    "Attribute",
    "BinOp",
    "Branch",
    "Call",
    "CompileError",
    "Const",
    "Enter",
    "FunctionGraph",
    "Goto",
    "Instruction",
    "MakeClosure",
    "Perform",
    "Raise",
    "RequireBound",
    "Return",
    "SetItem",
    "Span",
    "Subscript",
    "UnaryOp",
    "Value",
    "Var",
    "build_graph",
    "format_graph",
    "interpret",
    "live_variables",
    "verify",
]
