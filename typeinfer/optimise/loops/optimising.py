"""The passes over loops, in order. Each loads only when some loop has what it needs."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TypeAlias

from cfg import FunctionGraph
from hoopl import Fuel, Loop
from hoopl._tuples import NamedTuple
from hoopl.graphs.traversal import loops_within
from typeinfer.analysis.loops.info import LoopInfo
from typeinfer.ir import opcodes as op
from typeinfer.ir.conversions import is_tag
from typeinfer.ir.operation import applied
from typeinfer.legality import Remark, prefer
from typeinfer.machine.checks import READ_ONLY
from typeinfer.optimise.loops.editing import Editor
from typeinfer.types import FLOAT, INT, INT64, Type

LoopPass: TypeAlias = Callable[[Editor], None]


class Need(NamedTuple):
    """A condition that is quick to test, and without which a pass cannot apply to a loop."""

    condition: str
    holds: Callable[[Editor, Loop], object]


class Pass(NamedTuple):
    """A function of an `Editor`, and of a loop too unless it walks the nests for itself."""

    function: str
    """As `module.name`, from this package."""
    rules: str
    """Their names, with spaces between."""
    needs: tuple[Need, ...] = ()
    walks: bool = False

    def run(self, editor: Editor) -> None:
        """Try it on the loops that have what it needs."""
        module, _, name = f"{__package__}.{self.function}".rpartition(".")
        is_needed = False
        for loop in reversed(editor.info.loops):
            with editor.trying(self.rules, loop):
                for need in self.needs:
                    prefer(need.holds(editor, loop), need.condition)
                is_needed = True
                if not self.walks:
                    getattr(import_module(module), name)(editor, loop)
        if self.walks and is_needed:
            getattr(import_module(module), name)(editor)


def _has(what: str, *opcodes: op.Opcode) -> Need:
    return Need(f"it has {what}", lambda editor, loop: editor.has(loop, *opcodes))


def _updates(editor: Editor, loop: Loop) -> bool:
    return editor.has(loop, op.LOAD) and editor.has(loop, op.STORE)


def _sets_tag(editor: Editor, loop: Loop) -> bool:
    blocks = (editor.info.function.graph.blocks[label] for label in loop.labels)
    return any(is_tag(name) for block in blocks for node in block for name in node.writes())


def _checks_data(editor: Editor, loop: Loop) -> bool:
    values = filter(None, map(applied, editor.nodes(loop.labels)))
    checks = (check for each in values for check in each.operation.checks if check is not READ_ONLY)
    has_data = editor.has(loop, op.LOAD, op.STORE, op.CONVERT)
    return has_data and any(check.raises not in (None, IndexError) for check in checks)


def _may_test_edges(editor: Editor, loop: Loop) -> bool:
    """Whether it indexes, and compares or clamps an int other than to see if a loop goes on."""
    nest = loops_within([loop])
    tests = {each.head for each in nest if set(editor.successors(each.head)) - set(each.labels)}
    values = filter(None, map(applied, editor.nodes(set(loop.labels) - tests)))
    return editor.has(loop, op.LOAD, op.STORE) and any(
        each.operation.opcode in _CHOICES and each.operation.operands[0] in (INT, INT64)
        for each in values
    )


def _repeats_index(editor: Editor, loop: Loop) -> bool:
    """Whether two of its accesses to an array have one index, which may count from the end."""
    values = filter(None, map(applied, editor.nodes(editor.info.hot.intersection(loop.labels))))
    pairs = [
        (each.arguments[0], each.arguments[index.position])
        for each in values
        for index in each.operation.indices
        if index.negative in each.operation.checks
    ]
    return len(set(pairs)) < len(pairs)


def _is_more_than_a_count(editor: Editor, loop: Loop) -> bool:
    """Whether it has a branch, items, floats, slow arithmetic, or much arithmetic."""
    slow = *_CALLS, op.TRUEDIV, op.SQRT, op.FLOORDIV, op.MOD, op.DIVMOD
    values = filter(None, map(applied, nodes := editor.nodes(loop.labels)))
    return (
        len(loop.labels) > 2
        or editor.has(loop, *slow, op.LOAD, op.AND, op.MIN, op.MAX, op.MINIMUM, op.MAXIMUM)
        or len(nodes) >= 20
        or any(each.operation.result is FLOAT for each in values)
    )


_CALLS = op.REAL_POW, *(each for each in op.OPCODES.values() if each.libm and not each.exact)
_CHOICES = *op.COMPARISONS, op.MIN, op.MAX, op.ABS, op.MOD
_EDGES = Need("it indexes, and compares or clamps an int", _may_test_edges)
_REPEATS = Need("it checks an index twice", _repeats_index)
_INNERMOST = Need("it is an innermost loop", lambda _editor, loop: not loop.children)
_NEST = Need("it holds another loop", lambda _editor, loop: loop.children)
_INNER = Need("it is in another loop", lambda editor, loop: loop not in editor.info.outermost)
_UPDATES = Need("it loads and stores", _updates)
_TESTS = Need("its head computes a test", lambda editor, loop: editor.nodes([loop.head])[1:])
_REMAINDER, _BITS = _has("a remainder", op.MOD), _has("bits", op.AND, op.RSHIFT, op.FLOORDIV)
_HALVING = _has("a division", op.FLOORDIV, op.RSHIFT)
_DATA = Need("it checks its data", _checks_data)
_UNVECTORISED = Need("it does more than LLVM can vectorise", _is_more_than_a_count)
_OF_LEAVES = (
    "jump_ahead vectorise_sum vectorise_search vectorise_in_place store_unconditionally"
    " vectorise_map vectorise_addends"
)

# fmt: off
PASSES = {
    "count bits": Pass("bit_counting.count_bits", "count_bits", (_INNERMOST, _BITS)),
    "reassociate": Pass("arithmetic.reassociate", "", walks=True),
    "reduce": Pass("arithmetic.reduce_by_subtraction", "", (_REMAINDER,), walks=True),
    "hoist": Pass("hoisting.hoist_loop_bound", "hoist_loop_bound", (_TESTS,)),
    "edges": Pass("edges.splitting.split_edges", "split_edges", (_EDGES,), walks=True),
    "count": Pass("counting.count_to_constant", "count_to_constant", (_INNER,)),
    "invariants": Pass("invariants.hoist_calls", "hoist_calls",
                       (_INNERMOST, _has("a call of `math`'s", op.SQRT, *_CALLS))),
    "batch": Pass("batching.distribution.batch_calls", "batch_calls",
                  (_INNERMOST, _has("a call of `exp` or its like", *_CALLS))),
    "absorb": Pass("absorbing.absorb_powers", "", (_has("a power", op.POW, op.REAL_POW),),
                   walks=True),
    "empty": Pass("splitting.skip_empty_loop", "skip_empty_loop",
                  (_NEST, _has("a product", op.MUL, op.POW))),
    "jam": Pass("jamming.jam_loops", "jam_loop", (_NEST,), walks=True),
    "mask lanes": Pass("vectorising.vectorise_nests", "mask_lanes", (_NEST,), walks=True),
    "peel": Pass("peeling.peel_for_tags", "", (_INNERMOST, Need("it sets a tag", _sets_tag))),
    "speculate": Pass("speculation.speculate_loop", "speculate_loop", (_INNERMOST, _DATA)),
    "version": Pass("versioning.version_loops", "", walks=True),
    "jam rows": Pass("sharing.jam_rows", "jam_rows", (_NEST, _UPDATES), walks=True),
    "jam groups": Pass("sharing.jam_within_groups", "", (_NEST, _UPDATES), walks=True),
    "lanes": Pass("vectorising.vectorise_leaves", _OF_LEAVES, (_UNVECTORISED,), walks=True),
    "split": Pass("splitting.split_loop", "split_loop", (_INNERMOST, _UPDATES)),
    "carry": Pass("carrying.carry_in_registers", "carry_in_register", (_INNERMOST, _UPDATES)),
    "select": Pass("binary_search.select_with_prefetch", "select_with_prefetch",
                   (_INNERMOST, _has("a load", op.LOAD), _HALVING)),
    "version branches": Pass("versioning.version_branches", "", walks=True),
    "strip mine": Pass("strip_mining.strip_mine", "strip_mine"),
    "positions": Pass("positions.share_positions", "share_position", (_REPEATS,), walks=True),
}
# fmt: on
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
        return function if name == self._skipped else self.edit(PASSES[name].run, function)

    def edit(self, rewrite: LoopPass, function: FunctionGraph) -> FunctionGraph:
        """The same for any pass."""
        if self._info is None or self._info.function is not function:
            self._info = LoopInfo(function)
        if not self._info.nest:
            return function
        rewrite(editor := Editor(self._info, self._fuel, self._arguments, self._fastmath))
        self.remarks += editor.remarks
        return editor.finish()
