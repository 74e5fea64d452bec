"""Split a loop's range where its body changes, so that each part can vectorise.

d[i, j] = min(d[i, j], d[i, k] + d[k, j])    before and after `j == k`, no store is to `d[i, k]`
b[i] = a[(i + 1) % n]                        between wraps, the remainder only counts
for q in range(p * p, n, p): ...             from some `p` on, the inner loop is empty
"""

import operator
from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import cast

from cfg import Assign, Branch, Const, Goto, Instruction, Var
from hoopl import Loop
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.bounds import Bounds, Unbounded
from typeinfer.analysis.loops.dependences import meeting
from typeinfer.analysis.loops.terms import ONE, Entry, Term
from typeinfer.ir import opcodes as op
from typeinfer.ir.hints import Unlikely
from typeinfer.ir.operation import effects_of
from typeinfer.legality import Declined, legal, prefer, require
from typeinfer.library.python.integers import near_remainder
from typeinfer.machine import Machine, Word
from typeinfer.machine.checks import FAR_OPERAND
from typeinfer.optimise.loops.cutting import Pieces, compare
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import Guard, Input, formula, trip_count, value_of
from typeinfer.types import INT

FEWEST_TRIPS = 32


def _piece_end(_m: Machine, done: Word, total: Word, pivot: Word) -> Word:
    is_last = (total - done < FEWEST_TRIPS) | (done > pivot)
    return is_last.select(total, pivot.at_least(done + 1).at_most(total))


def split_loop(editor: Editor, loop: Loop) -> None:
    """Give a piece of its own to the one iteration that stores an item which all of them read.

    Any split is right, so all that matters is whether this one pays.
    """
    nodes = editor.nodes(loop.labels)
    prefer(
        not any(effects_of(node).may_raise for node in nodes),
        "it could vectorise",
    )
    description = editor.hot_loop(loop)
    accesses = description.accesses or []
    # A loop such as `range(k + 1, n)` probably starts past the item.
    prefer(description.iteration.atoms == [description.counter], "it starts at a constant")
    pairs = (pair for pair in product(accesses, repeat=2) if pair[0].is_store > pair[1].is_store)
    pivots = (meeting(description, store, load) for store, load in pairs)
    if not (pivot := next((each for each in pivots if each and not each.is_negative), None)):
        raise Declined("one iteration stores an item that all of them read")
    pieces, entries, at = Pieces(editor, description), editor.entries(loop), editor.fresh("pivot")
    found, reason = pieces.assign(at, value_of(pivot)), f"iteration {pivot} stores what all read"
    editor.draw("split_loop", editor.blocks[loop.head][-1], [found], reason)
    inputs = ((each, INT) for each in (pieces.done, pieces.total, at))
    limit = formula("piece_end", inputs, INT, _piece_end)
    pieces.build(limit, counts_work=False, before=[found])
    editor.redirect(entries, loop.head, pieces.start)


def split_at_wrap(editor: Editor, loop: Loop) -> None:
    """End a piece wherever a remainder wraps. In between, it is an induction variable."""
    condition = "it takes the remainder of a counter that is within one modulus of it"
    sites = (site for label in loop.labels for site in editor.info.definitions.sites[label])
    wraps = [site for site in sites if _is_near_remainder(site)]
    prefer(wraps, condition)
    described = editor.hot_loop(loop)
    pieces, entries, span = Pieces(editor, described), editor.entries(loop), editor.span(loop)
    assign, done = pieces.assign, (pieces.done, INT)
    before: list[Instruction] = []
    opening: list[Instruction] = []
    inputs: list[Input] = [done, (pieces.total, INT)]
    strides, counting = [], {}
    for site in wraps:
        dividend, modulus = (described.region.operand(site, position) for position in (0, 1))
        stride, start = described.stride(dividend), described.first(dividend)
        if not (stride and legal(stride in (ONE, -ONE)) and not (start.varies or modulus.varies)):
            continue
        first, size, shift = map(editor.fresh, ("start", "modulus", "shift"))
        before += assign(first, value_of(start)), assign(size, value_of(modulus))
        inputs += (operands := [(first, INT), (size, INT)])
        strides.append(stride.offset)
        shifting = formula("shift", [done, *operands], INT, partial(_shift, stride.offset))
        opening.append(assign(shift, shifting))
        moved = Term.of(Entry(shift.name)) + Term.of(Entry(pieces.done.name)) * stride
        counting[site] = cast(Assign, site.node).with_value(value_of(moved))
    prefer(counting, condition)
    editor.draw("split_at_wrap", editor.blocks[loop.head][-1], opening, "a remainder seldom wraps")
    pieces.build(
        formula("next_wrap", inputs, INT, partial(_next_wrap, strides)),
        counts_work=False,
        before=before,
        opening=opening,
        expand=lambda site: [counting.get(site, site.node)],
    )
    is_short = Var("%short")
    choice = editor.block(
        "guard",
        assign(pieces.total, trip_count(described)),
        assign(is_short, compare(operator.lt, pieces.total, Const(FEWEST_TRIPS))),
        Unlikely(is_short, loop.head, pieces.start, span=span),
    )
    editor.redirect(entries, loop.head, choice)


def _is_near_remainder(site: Site) -> bool:
    if site.opcode is not op.MOD or not site.operation or site.operation.result is not INT:
        return False
    return legal(FAR_OPERAND in site.operation.removed)


def _shift(stride: int, m: Machine, done: Word, start: Word, modulus: Word) -> Word:
    """What the remainder would have been at the start, had it never wrapped since."""
    return near_remainder(m, start + done * stride, modulus) - done * stride


def _next_wrap(strides: Sequence[int], m: Machine, done: Word, total: Word, *words: Word) -> Word:
    size = total - done
    for stride, start, modulus in zip(strides, words[::2], words[1::2], strict=True):
        now = start + done * stride
        for end in (now.like(0), modulus):
            room = end - now if stride > 0 else now - end + 1
            size = (room > 0).select(room.at_most(size), size)
    return done + size


def skip_empty_loop(editor: Editor, loop: Loop) -> None:
    """Go on to a copy without the inner loop, once a guard finds that it will never run again."""
    condition = "it has one inner loop, which starts at a square"
    prefer(len(loop.children) == 1, condition)
    [child] = loop.children
    inner = editor.hot_loop(loop).region.loops[child.head]
    test = inner.exits.get(child.head)
    is_square = test and any(sum(bool(a.varies) for a in each) > 1 for each in test.left.summands)
    prefer(is_square and not child.children, condition)
    described = editor.info.describe(loop, fold=False)
    assert described
    test = described.region.loops[child.head].exits[child.head]
    require(test.relation is not op.NE, "its inner loop stops at a bound")
    excess = test.left - test.right - (test.relation is op.LE)
    try:
        conditions = Bounds(described.region, child.head).natural(excess, *test.presumed)
    except Unbounded:
        raise Declined("the start of its inner loop has bounds") from None
    (guard := Guard()).add(conditions)
    entries, span, failed = editor.entries(loop), editor.span(loop), Var("%guard")
    testing = Assign(failed.name, guard.fails(), span=span)
    editor.draw("skip_empty_loop", editor.blocks[loop.head][-1], [testing], guard)
    copies = editor.copy(label for label in loop.labels if label not in child.labels[1:])
    [leave] = inner.ways_out(child.head)
    editor.end(copies[child.head], Goto(copies.get(leave, leave), span=span))
    choice = editor.block("guard", testing, Branch(failed, loop.head, copies[loop.head], span=span))
    editor.redirect([*entries, *loop.labels], loop.head, choice)
