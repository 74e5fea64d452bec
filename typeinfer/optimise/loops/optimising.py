"""The passes over loops, in order."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import TypeAlias

from cfg import FunctionGraph
from hoopl import Fuel, Loop
from typeinfer.analysis.loops.dependences import is_loaded_next
from typeinfer.analysis.loops.info import LoopInfo
from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import applied
from typeinfer.legality import Remark, prefer
from typeinfer.optimise.loops.arithmetic import reassociate, reduce_by_subtraction
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.hoisting import hoist_loop_bound
from typeinfer.optimise.loops.jamming import jam_loops, jam_rows, jam_within_groups
from typeinfer.optimise.loops.speculation import speculate_loop
from typeinfer.optimise.loops.splitting import skip_empty_loop, split_at_wrap, split_loop
from typeinfer.optimise.loops.strip_mining import strip_mine
from typeinfer.optimise.loops.vectorising import run_in_lanes
from typeinfer.optimise.loops.versioning import version_branches, version_loops
from typeinfer.types import Type

LoopPass: TypeAlias = Callable[[Editor], None]


def _each_loop(rule: str, rewrite: Callable[[Editor, Loop], None]) -> LoopPass:
    def run(editor: Editor) -> None:
        for loop in reversed(editor.info.loops):
            with editor.trying(rule, loop):
                rewrite(editor, loop)

    return run


def _count_bits(editor: Editor, loop: Loop) -> None:
    values = [*filter(None, map(applied, editor.nodes(loop.labels)))]
    takes_bits = any(
        each.operation.opcode in (op.AND, op.RSHIFT)
        or (each.operation.opcode is op.FLOORDIV and getattr(each.arguments[1], "value", 0) == 2)
        for each in values
    )
    prefer(takes_bits and len(values) <= 12 and not loop.children, "it is a small loop over bits")
    from typeinfer.optimise.loops.bit_counting import count_bits

    count_bits(editor, loop)


def _batch_calls(editor: Editor, loop: Loop) -> None:
    opcodes = (each.operation.opcode for each in map(applied, editor.nodes(loop.labels)) if each)
    calls = any(each is op.REAL_POW or (each and each.libm and not each.exact) for each in opcodes)
    prefer(calls and not loop.children, "it is an innermost loop that calls `exp` or its like")
    from typeinfer.optimise.loops.batching.distribution import batch_calls

    batch_calls(editor, loop)


def _absorb_powers(editor: Editor) -> None:
    values = filter(None, map(applied, editor.info.function.graph.nodes()))
    if any(each.operation.opcode in (op.POW, op.REAL_POW) for each in values):
        from typeinfer.optimise.loops.absorbing import absorb_powers

        absorb_powers(editor)


def _carry_in_register(editor: Editor, loop: Loop) -> None:
    condition = "an iteration loads what the one before it stored"
    updates = editor.has(loop, op.LOAD) and editor.has(loop, op.STORE)
    prefer(updates and not loop.children, condition)
    described = editor.hot_loop(loop)
    pairs = product(described.accesses or (), repeat=2)
    prefer(any(is_loaded_next(described, *pair) for pair in pairs), condition)
    from typeinfer.optimise.loops.carrying import carry_in_registers

    carry_in_registers(editor, described)


PASSES: dict[str, LoopPass] = {
    "count bits": _each_loop("count_bits", _count_bits),
    "reassociate": reassociate,
    "reduce": reduce_by_subtraction,
    "hoist": _each_loop("hoist_loop_bound", hoist_loop_bound),
    "batch": _each_loop("batch_calls", _batch_calls),
    "empty": _each_loop("skip_empty_loop", skip_empty_loop),
    "jam": jam_loops,
    "speculate": _each_loop("speculate_loop", speculate_loop),
    "version": version_loops,
    "absorb": _absorb_powers,
    "jam rows": jam_rows,
    "jam groups": jam_within_groups,
    "wrap": _each_loop("split_at_wrap", split_at_wrap),
    "lanes": run_in_lanes,
    "split": _each_loop("split_loop", split_loop),
    "carry": _each_loop("carry_in_register", _carry_in_register),
    "version branches": version_branches,
    "strip mine": _each_loop("strip_mine", strip_mine),
}
"""The pipeline makes a stage `loops.NAME` of each."""


class LoopOptimiser:
    """Runs passes on one function. They share their analyses until one changes the graph."""

    def __init__(self, fuel: Fuel, arguments: Sequence[Type], *, fastmath: bool) -> None:
        self._fuel, self._arguments, self._fastmath = fuel, arguments, fastmath
        self._skipped = "jam" if fastmath else "reassociate"  # a reordered sum vectorises instead
        self._info: LoopInfo | None = None
        self.remarks: list[Remark] = []

    def run(self, name: str, function: FunctionGraph) -> FunctionGraph:
        """The function after the named pass, which is the same object if nothing changed."""
        return function if name == self._skipped else self.edit(PASSES[name], function)

    def edit(self, rewrite: LoopPass, function: FunctionGraph) -> FunctionGraph:
        """The same for any pass."""
        if self._info is None or self._info.function is not function:
            self._info = LoopInfo(function)
        if not self._info.nest:
            return function
        rewrite(editor := Editor(self._info, self._fuel, self._arguments, self._fastmath))
        self.remarks += editor.remarks
        return editor.finish()
