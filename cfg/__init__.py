"""Python functions as control-flow graphs, and what can be done with one before it has types."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cfg.analyses.liveness import live_variables
    from cfg.analyses.references import Reference, References
    from cfg.binding import build_graph
    from cfg.diagnostics import CompileError
    from cfg.frontend.files import graphs_in
    from cfg.interpreter import interpret, interpreted
    from cfg.ir.closures import MakeClosure
    from cfg.ir.control import Catch, Guarded, Suppression, Suspend, Throw, unguarded
    from cfg.ir.function import FunctionGraph
    from cfg.ir.nodes import (
        Assign,
        Branch,
        Enter,
        Goto,
        Instruction,
        Next,
        Perform,
        Raise,
        RequireBound,
        Return,
        Unbind,
    )
    from cfg.ir.objects import Import, SetAttribute
    from cfg.ir.scopes import Definition, Delete, Load, MakeFunction, SourceGraph, Store
    from cfg.ir.spans import Span
    from cfg.ir.values import (
        Attribute,
        BinOp,
        Call,
        Const,
        Item,
        SetItem,
        SpreadCall,
        Subscript,
        UnaryOp,
        Value,
        Var,
    )
    from cfg.printer import format_graph
    from cfg.verifier import verify

__all__ = [
    "Assign",
    "Attribute",
    "BinOp",
    "Branch",
    "Call",
    "Catch",
    "CompileError",
    "Const",
    "Definition",
    "Delete",
    "Enter",
    "FunctionGraph",
    "Goto",
    "Guarded",
    "Import",
    "Instruction",
    "Item",
    "Load",
    "MakeClosure",
    "MakeFunction",
    "Next",
    "Perform",
    "Raise",
    "Reference",
    "References",
    "RequireBound",
    "Return",
    "SetAttribute",
    "SetItem",
    "SourceGraph",
    "Span",
    "SpreadCall",
    "Store",
    "Subscript",
    "Suppression",
    "Suspend",
    "Throw",
    "UnaryOp",
    "Unbind",
    "Value",
    "Var",
    "build_graph",
    "format_graph",
    "graphs_in",
    "interpret",
    "interpreted",
    "live_variables",
    "unguarded",
    "verify",
]

# Each name is imported when it is first used, so a start-up pays only for what it needs.
_MODULES = {
    "analyses.references": "Reference References",
    "analyses.liveness": "live_variables",
    "binding": "build_graph",
    "diagnostics": "CompileError",
    "frontend.files": "graphs_in",
    "interpreter": "interpret interpreted",
    "ir.closures": "MakeClosure",
    "ir.control": "Catch Guarded Suppression Suspend Throw unguarded",
    "ir.function": "FunctionGraph",
    "ir.nodes": "Assign Branch Enter Goto Instruction Next Perform Raise RequireBound Return"
    " Unbind",
    "ir.objects": "Import SetAttribute",
    "ir.scopes": "Definition Delete Load MakeFunction SourceGraph Store",
    "ir.spans": "Span",
    "ir.values": "Attribute BinOp Call Const Item SetItem SpreadCall Subscript UnaryOp Value Var",
    "printer": "format_graph",
    "verifier": "verify",
}

if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names.split():
                value = globals()[name] = getattr(import_module(f"cfg.{module}"), name)
                return value
        raise AttributeError(f"module 'cfg' has no attribute {name!r}")

    def __dir__():
        return __all__
