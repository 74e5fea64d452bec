"""Take the guesswork out of a binary search.

    while low < high:
        middle = (low + high) // 2
        if a[middle] < key: low = middle + 1
        else: high = middle

The processor guesses that branch wrong half the time, so the new bounds are better selected. But a
guess also starts the next load early. So each iteration prefetches both items that may come next.
"""

from typing import cast

from cfg import Assign, Branch, Goto, Instruction, Perform
from hoopl import Label, Loop
from typeinfer.analysis.loops.description import Access, Description
from typeinfer.analysis.loops.terms import Applied, Entry, Term, Unknown, floor_divide
from typeinfer.ir.effects import Effects
from typeinfer.ir.hints import Unpredictable
from typeinfer.legality import Declined, prefer
from typeinfer.machine import ArrayValue, Datum, Machine, Word
from typeinfer.machine.primitives import Primitive
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import formula, value_of
from typeinfer.optimise.loops.versioning import small_arms
from typeinfer.types import INT, NONE

_IS_SEARCH = "it loads the item half way between two bounds, and moves one of them"


def select_with_prefetch(editor: Editor, loop: Loop) -> None:
    """Neither hint can change what the loop does."""
    prefer(loop.head in editor.info.hot, "it is not a fallback")
    if not (described := editor.info.describe(loop)) or described.exits:
        raise Declined(_IS_SEARCH)
    loads = (each for each in described.accesses or () if any(map(_is_halved, each.indices)))
    branches = (at for at in reversed(loop.labels[1:]) if type(editor.blocks[at][-1]) is Branch)
    if not (load := next(loads, None)) or not (label := next(branches, None)):
        raise Declined(_IS_SEARCH)
    branch = cast(Branch, editor.blocks[label][-1])
    arms, join = small_arms(editor, branch)
    prefer(len(arms) == 2, _IS_SEARCH)
    nodes = [node for arm in arms for node in _prefetching(editor, described, load, arm)]
    editor.draw("select_with_prefetch", editor.blocks[loop.head][-1], nodes, "it halves a range")
    editor.end(label, Unpredictable(branch.condition, *branch.successors(), span=branch.span))
    editor.redirect(arms, join, editor.block("meet", Goto(join, span=branch.span)))
    editor.blocks[loop.head][1:1] = nodes


def _is_halved(index: Term) -> bool:
    halves = (atom for atom in index.atoms if isinstance(atom, Applied) and atom.varies)
    return any(atom.function is floor_divide and atom.parts[1].constant == 2 for atom in halves)


def _prefetching(editor: Editor, loop: Description, load: Access, arm: Label) -> list[Instruction]:
    """Nodes for the head, which prefetch what the next iteration loads if it comes by an arm."""
    values, span = loop.region.values, load.site.node.span
    sites = editor.info.definitions.sites[arm]
    assigned = {name: values.of(site, name) for site in sites for name in site.node.writes()}
    bounds = {cast(Unknown, unknown): phi.name for unknown, phi in values.carried.items()}
    moved = {unknown: assigned[name] for unknown, name in bounds.items() if name in assigned}
    now = {unknown: Term.of(Entry(name)) for unknown, name in bounds.items()}
    indices = [index.substituted(moved).substituted(now) for index in load.indices]
    prefer(moved and not any(index.varies for index in indices), _IS_SEARCH)
    names = [editor.fresh("next") for _ in indices]
    inputs = [(load.array, load.kind), *((name, INT) for name in names)]
    kept = Effects(may_diverge=True)  # the least effect with which it is not dead code
    prefetch = formula("prefetch", inputs, NONE, _prefetch, effect=kept)
    computing = (
        Assign(n.name, value_of(i), span=span) for n, i in zip(names, indices, strict=True)
    )
    return [*computing, Perform(prefetch, span=span)]


def _prefetch(m: Machine, array: ArrayValue, *indices: Word) -> Datum:
    m.emit(Primitive.PREFETCH, (), [array.address(indices)])
    return m.literal(None)
