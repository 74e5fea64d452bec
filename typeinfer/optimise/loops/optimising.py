"""The region passes over loops, in order."""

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


def optimise_loops(function: FunctionGraph, fuel: Fuel, *, fastmath: bool) -> FunctionGraph:
    editor = Editor(function)
    if fastmath:
        reassociate(editor, fuel)
    reduce_by_subtraction(editor, fuel)
    hoisted = [hoist_loop_bound(editor, *each, fuel) for each in enumerate(editor.all_loops())]
    if any(hoisted):
        editor = Editor(editor.finish())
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
