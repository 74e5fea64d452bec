"""Dataflow analysis interleaved with rewriting, over any control-flow graph.

Stock lattices are in `hoopl.lattices`, and checks of a lattice's laws in `hoopl.testing`.
`hoopl.adapters` makes graphs of programs that have no node classes.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from hoopl.version import __version__

if TYPE_CHECKING:
    from hoopl.debugging.bisecting import Bisection, bisect, bisect_trials
    from hoopl.debugging.contradictions import Contradiction, first_contradiction
    from hoopl.debugging.trace import Trace
    from hoopl.debugging.trial import Trial
    from hoopl.debugging.visits import PassTrace, Visit
    from hoopl.errors import FactError, HooplError, LabelError, NoFixpoint, ShapeError
    from hoopl.fuel.fuel import Fuel
    from hoopl.fuel.rewrite import Identity, Rewrite
    from hoopl.graphs.builder import Builder
    from hoopl.graphs.dominance import (
        DominatorTree,
        dominance_frontiers,
        dominators,
        post_dominators,
    )
    from hoopl.graphs.export import to_dot, to_networkx
    from hoopl.graphs.graph import Block, Graph, format_graph, naming_labels
    from hoopl.graphs.nodes import C, First, Label, Last, Middle, Node, O
    from hoopl.graphs.traversal import (
        Loop,
        loop_nest,
        postorder,
        predecessors,
        preorder,
        reverse_postorder,
    )
    from hoopl.lattices.lattice import Lattice
    from hoopl.passes.combining import combine, pair
    from hoopl.passes.dataflow import Backward, Forward, simplify
    from hoopl.passes.gen_kill import GenKill
    from hoopl.passes.result import Result
    from hoopl.passes.rules import Rule, Rules, deep, map_rules, named, restart, then
    from hoopl.passes.summaries import Summaries

__all__ = [
    "Backward",
    "Bisection",
    "Block",
    "Builder",
    "C",
    "Contradiction",
    "DominatorTree",
    "FactError",
    "First",
    "Forward",
    "Fuel",
    "GenKill",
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
    "Summaries",
    "Trace",
    "Trial",
    "Visit",
    "__version__",
    "bisect",
    "bisect_trials",
    "combine",
    "deep",
    "dominance_frontiers",
    "dominators",
    "first_contradiction",
    "format_graph",
    "loop_nest",
    "map_rules",
    "named",
    "naming_labels",
    "pair",
    "post_dominators",
    "postorder",
    "predecessors",
    "preorder",
    "restart",
    "reverse_postorder",
    "simplify",
    "then",
    "to_dot",
    "to_networkx",
]

# Each name is imported when it is first used, so a start-up pays only for what it needs.
_MODULES = {
    "debugging.bisecting": ("Bisection", "bisect", "bisect_trials"),
    "debugging.contradictions": ("Contradiction", "first_contradiction"),
    "debugging.trace": ("Trace",),
    "debugging.visits": ("PassTrace", "Visit"),
    "debugging.trial": ("Trial",),
    "errors": ("FactError", "HooplError", "LabelError", "NoFixpoint", "ShapeError"),
    "fuel.fuel": ("Fuel",),
    "fuel.rewrite": ("Identity", "Rewrite"),
    "graphs.builder": ("Builder",),
    "graphs.dominance": ("DominatorTree", "dominance_frontiers", "dominators", "post_dominators"),
    "graphs.export": ("to_dot", "to_networkx"),
    "graphs.graph": ("Block", "Graph", "format_graph", "naming_labels"),
    "graphs.nodes": ("C", "First", "Label", "Last", "Middle", "Node", "O"),
    "graphs.traversal": (
        "Loop",
        "loop_nest",
        "postorder",
        "predecessors",
        "preorder",
        "reverse_postorder",
    ),
    "lattices.lattice": ("Lattice",),
    "passes.dataflow": ("Backward", "Forward", "simplify"),
    "passes.combining": ("combine", "pair"),
    "passes.gen_kill": ("GenKill",),
    "passes.result": ("Result",),
    "passes.rules": ("Rule", "Rules", "deep", "map_rules", "named", "restart", "then"),
    "passes.summaries": ("Summaries",),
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
