"""Give a turn of its own to the one store that changes an item which every turn reads.

    for j in range(n):
        d[i, j] = min(d[i, j], d[i, k] + d[k, j])

LLVM's vector loop runs only if the items stored do not include `d[i, k]`. They do not in the
turns before `j == k`, nor in those after it.
"""

from cfg import Const, Var
from cfg.ir.values import Operand
from hoopl import Fuel, Loop
from typeinfer.ir.operation import Apply, Operation
from typeinfer.machine import Machine, Word
from typeinfer.optimise.loops.counted import CountedLoop
from typeinfer.optimise.loops.cutting import cut
from typeinfer.optimise.loops.editing import STAGE, Editor, may_raise
from typeinfer.optimise.loops.symbolic.accesses import accesses_in, is_store, walks_items
from typeinfer.types import INT

FEWEST_TRIPS = 32


def _piece_end(counter: int, stop: int, pivot: int) -> int:
    if stop - counter < FEWEST_TRIPS or counter > pivot:
        return stop
    return min(stop, max(pivot, counter + 1))


def _expand_piece_end(_m: Machine, counter: Word, stop: Word, pivot: Word) -> Word:
    is_last = (stop <= counter) | ((stop - counter).unsigned() < FEWEST_TRIPS) | (counter > pivot)
    return is_last.select(stop, pivot.at_least(counter + 1).at_most(stop))


_PIECE_END = Operation("piece_end", (INT, INT, INT), INT, _piece_end, _expand_piece_end)


def split_loop(editor: Editor, loop: Loop, counted: CountedLoop, fuel: Fuel) -> None:
    nodes = list(editor.nodes(loop.labels))
    if any(map(may_raise, nodes)) or not any(map(is_store, nodes)):
        return
    if counted.start is None or counted.step.constant != 1 or counted.is_inclusive:
        return  # a loop such as `range(k + 1, n)` probably starts past the item
    if pivot := _pivot(editor, loop, counted):
        end = Apply(_PIECE_END, (Var(counted.counter), counted.stop, pivot))
        _first, test, branch = editor.blocks[loop.head]
        reason = f"every turn reads the item at {pivot}, and one stores it"
        if fuel.draw(split_loop, branch, test.with_value(end), reason, stage=STAGE):
            cut(editor, loop, counted, "piece", end, end)


def _pivot(editor: Editor, loop: Loop, counted: CountedLoop) -> Operand | None:
    """The last index of an item that the loop keeps reading, in a row that it stores."""
    accesses = accesses_in(editor, loop, counted)
    for store in (site for site in accesses if is_store(site.node) and walks_items(site)):
        array, _item, *stored = store.operands
        axis = store.node.value.operation.operands[0].unit_axis
        for load in (site for site in accesses if not is_store(site.node)):
            loaded = load.operands[1:]
            if array and load.operands[0] is array and len(loaded) == len(stored):
                index, stored_at = loaded[axis], stored[axis]
                is_same_row = [*loaded[:axis], stored_at, *loaded[axis + 1 :]] == stored
                if is_same_row and index and index.kind in ("operand", "constant"):
                    return Const(index.first) if index.kind == "constant" else index.parts[0]
    return None
