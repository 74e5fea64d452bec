"""Dataflow analysis interleaved with rewriting, over any control-flow graph.

Stock lattices are in `hoopl.lattices`, and checks of a lattice's laws in `hoopl.testing`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from hoopl.version import __version__

if TYPE_CHECKING:
    from hoopl.debugging.trace import PassTrace, Trace, Visit
    from hoopl.errors import FactError, HooplError, LabelError, NoFixpoint, ShapeError
    from hoopl.fuel.fuel import Fuel
    from hoopl.fuel.identity import Identity
    from hoopl.fuel.rewrite import Rewrite
    from hoopl.graphs.block import Block
    from hoopl.graphs.graph import Graph
    from hoopl.graphs.nodes import C, First, Label, Last, Middle, Node, O
    from hoopl.graphs.printing import format_graph, naming_labels
    from hoopl.graphs.traversal import (
        Loop,
        loop_nest,
        postorder,
        predecessors,
        preorder,
        reverse_postorder,
    )
    from hoopl.lattices.lattice import Lattice
    from hoopl.passes.dataflow import Backward, Forward
    from hoopl.passes.pairing import pair
    from hoopl.passes.result import Result
    from hoopl.passes.rules import Rule, Rules, deep, restart, then

__all__ = [
    "Backward",
    "Block",
    "C",
    "FactError",
    "First",
    "Forward",
    "Fuel",
    "Graph",
    "HooplError",
    "Identity",
    "Label",
    "LabelError",
    "Last",
    "Lattice",
    "Loop",
    "Middle",
    "NoFixpoint",
    "Node",
    "O",
    "PassTrace",
    "Result",
    "Rewrite",
    "Rule",
    "Rules",
    "ShapeError",
    "Trace",
    "Visit",
    "__version__",
    "deep",
    "format_graph",
    "loop_nest",
    "naming_labels",
    "pair",
    "postorder",
    "predecessors",
    "preorder",
    "restart",
    "reverse_postorder",
    "then",
]

# Each name is imported when it is first used, so a start-up pays only for what it needs.
_MODULES = {
    "debugging.trace": ("PassTrace", "Trace", "Visit"),
    "errors": ("FactError", "HooplError", "LabelError", "NoFixpoint", "ShapeError"),
    "fuel.fuel": ("Fuel",),
    "fuel.identity": ("Identity",),
    "fuel.rewrite": ("Rewrite",),
    "graphs.block": ("Block",),
    "graphs.graph": ("Graph",),
    "graphs.nodes": ("C", "First", "Label", "Last", "Middle", "Node", "O"),
    "graphs.printing": ("format_graph", "naming_labels"),
    "graphs.traversal": (
        "Loop",
        "loop_nest",
        "postorder",
        "predecessors",
        "preorder",
        "reverse_postorder",
    ),
    "lattices.lattice": ("Lattice",),
    "passes.dataflow": ("Backward", "Forward"),
    "passes.pairing": ("pair",),
    "passes.result": ("Result",),
    "passes.rules": ("Rule", "Rules", "deep", "restart", "then"),
}

if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names:
                value = globals()[name] = getattr(import_module(f"hoopl.{module}"), name)
                return value
        raise AttributeError(f"module 'hoopl' has no attribute {name!r}")

    def __dir__():
        return __all__
