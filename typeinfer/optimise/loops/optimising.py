"""The region passes over loops, in order."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from cfg import FunctionGraph
from hoopl import Fuel
from typeinfer.optimise.loops.counted import counted_loop
from typeinfer.optimise.loops.editing import Editor, leaves_of
from typeinfer.optimise.loops.guarding.branches import version_branches
from typeinfer.optimise.loops.guarding.versioning import version_loops
from typeinfer.optimise.loops.hoisting import hoist_loop_bound
from typeinfer.optimise.loops.reassociation import reassociate
from typeinfer.optimise.loops.rehearsing.screening import only_values_are_checked, screen_loop
from typeinfer.optimise.loops.rehearsing.sums import only_sums_are_checked, try_sums
from typeinfer.optimise.loops.remainders import reduce_by_subtraction
from typeinfer.optimise.loops.splitting import split_loop
from typeinfer.types import Type


class Setting(NamedTuple):
    """What a loop pass is given beside the function."""

    fuel: Fuel
    arguments: tuple[Type, ...]
    """The types of the parameters, from which `types_at` finds those at any label."""
    fastmath: bool


LoopPass: TypeAlias = Callable[[FunctionGraph, Setting], FunctionGraph]


def _reassociate(function: FunctionGraph, setting: Setting) -> FunctionGraph:
    if not setting.fastmath:
        return function
    reassociate(editor := Editor(function), setting.fuel)
    return editor.finish()


def _simplify(function: FunctionGraph, setting: Setting) -> FunctionGraph:
    editor, fuel = Editor(function), setting.fuel
    spent = fuel.spent
    reduce_by_subtraction(editor, fuel)
    for number, loop in enumerate(editor.all_loops()):
        hoist_loop_bound(editor, number, loop, fuel)
    return editor.finish() if fuel.spent > spent else function


def _version(function: FunctionGraph, setting: Setting) -> FunctionGraph:
    editor, (fuel, _arguments, fastmath) = Editor(function), setting
    known = {loop.head: (loop, counted_loop(editor, loop)) for loop in editor.all_loops()}
    version_loops(editor, known, fuel, may_jam=not fastmath)
    innermost = [
        (loop, counted) for loop, counted in known.values() if counted and not loop.children
    ]
    for loop, counted in innermost:
        split_loop(editor, loop, counted, fuel)
    for applies, rewrite in (
        (only_values_are_checked, screen_loop),
        (only_sums_are_checked, try_sums),
    ):
        if heads := {loop.head for loop, _counted in innermost if applies(editor, loop)}:
            editor = Editor(editor.finish())  # these two need to know what is live now
            for loop in editor.all_loops():
                if loop.head in heads:
                    rewrite(editor, loop, fuel)
    nested = [leaf for top in editor.loops if top.children for leaf in leaves_of(top)]
    if nested and not fastmath:
        from typeinfer.optimise.loops.jamming.choosing import (  # spares start-up
            jam_loops,
            waits_for_floats,
        )

        if any(waits_for_floats(editor, leaf) for leaf in nested):
            editor = Editor(editor.finish())
            jam_loops(editor, fuel)
    version_branches(editor, fuel)
    return editor.finish()


PASSES: tuple[tuple[str, LoopPass], ...] = (
    ("reassociate", _reassociate),
    ("simplify", _simplify),
    ("version", _version),
)
"""The pipeline makes a stage `loops.NAME` of each. One that changes nothing should give back the
very function that it got, which is then neither verified nor shown again."""
