"""Keep in a register the item that one iteration stores and the next loads.

    for j in range(1, n):
        d[i, j] = min(d[i - 1, j], d[i, j - 1] + 1)

The load of `d[i, j - 1]` moves back to just after the store of `d[i, j]`, where LLVM can see that
it is the value just stored. Other code can store at a poll, so each strip loads its first itself.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import product
from operator import and_

from cfg import Assign, Instruction
from hoopl import Loop
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.dependences import dependence, is_loaded_next
from typeinfer.analysis.loops.description import Access, Description
from typeinfer.analysis.loops.terms import ZERO, Entry, Term
from typeinfer.ir import opcodes as op
from typeinfer.ir.effects import on_items
from typeinfer.ir.operation import Apply
from typeinfer.ir.work import work_per_iteration
from typeinfer.legality import legal, prefer
from typeinfer.machine import ArrayValue, Datum, Machine, Word, convert
from typeinfer.optimise.loops.cutting import Pieces
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import Condition, Guard, formula, value_of
from typeinfer.optimise.loops.planning import presumptions
from typeinfer.optimise.loops.strip_mining import longest_strip, strip_end
from typeinfer.types import INT, Scalar


def carry_in_registers(editor: Editor, innermost: Loop) -> None:
    """Carry each load that can be."""
    loop = editor.hot_loop(innermost)
    kinds = (access.kind.item for access in loop.accesses or ())
    prefer(all(type(kind) is Scalar for kind in kinds), "its items are plain numbers")
    pairs = product(loop.accesses or (), repeat=2)
    is_stored = any(is_loaded_next(loop, *pair) for pair in pairs)
    prefer(is_stored, "an iteration loads what the one before it stored")
    pieces, guard, span = Pieces(editor, loop), Guard(), editor.span(loop.loop)
    before: list[Instruction] = []
    opening: list[Instruction] = []
    replaced: dict[Site, list[Instruction]] = {}
    for load in loop.accesses or ():
        stores = [each for each in loop.accesses or () if is_loaded_next(loop, each, load)]
        if not stores or (conditions := _conditions(loop, load, stores)) is None:
            continue
        guard.add(conditions)
        held, indices = editor.fresh("held"), [editor.fresh("index") for _ in load.indices]
        for index, term in zip(indices, load.indices, strict=True):
            before.append(pieces.assign(first := editor.fresh("first"), value_of(loop.first(term))))
            moved = Term.of(Entry(pieces.done.name)) * (loop.stride(term) or ZERO).offset
            opening.append(pieces.assign(index, value_of(Term.of(Entry(first.name)) + moved)))
        inputs = [(load.array, load.kind), *((index, INT) for index in indices)]
        item = formula("first_item", inputs, load.kind.item, _item_if_any, effect=on_items([0]))
        opening.append(pieces.assign(held, item))
        replaced[load.site] = [Assign(load.site.node.writes()[0], held, span=load.site.node.span)]
        for store in stores:
            reload = Assign(held.name, _stored_item(store), span=load.site.node.span)
            replaced.setdefault(store.site, [store.site.node]).append(reload)
    prefer(
        replaced, "every iteration stores the item, after the load and with no check of an index"
    )
    entries, test = editor.entries(loop.loop), guard.branch(loop.head, pieces.start, span)
    editor.draw("carry_in_register", editor.blocks[loop.head][-1], opening, guard)
    weight = work_per_iteration(editor.blocks, loop.loop)
    loads = {site for site in replaced if site.opcode is op.LOAD}
    waiting = _waiting_on(editor, loop, loads)
    pieces.build(
        strip_end(pieces, weight, longest_strip(weight)),
        counts_work=True,
        before=before,
        opening=opening,
        expand=lambda site: replaced.get(site) or [_with_last(editor, site, waiting)],
    )
    editor.redirect(entries, loop.head, editor.block("guard", *test) if guard else pieces.start)


def _conditions(
    loop: Description, load: Access, stores: Sequence[Access]
) -> list[Condition] | None:
    """Those under which the load gives what these stores last stored, if there are any."""

    def follows_store(access: Access) -> bool:
        return any(loop.may_follow(store.site, access.site) for store in stores)

    strides = [loop.stride(index) for index in load.indices]
    if not (
        legal(not follows_store(load))
        and legal(not _checks_indices(load))
        and legal(not any(map(_checks_indices, stores)))
        and legal(loop.head not in loop.reached(loop.head, {store.site.label for store in stores}))
        and legal(all(stride and stride.constant is not None for stride in strides))
        and not any(loop.first(index).varies for index in load.indices)
    ):
        return None
    conditions: list[Condition] = []
    for other in loop.accesses or ():
        is_between = follows_store(other) or loop.may_follow(other.site, load.site)
        if other.is_store and other not in stores and not legal(not is_between):
            if not (found := dependence(loop, other, load)) or not legal(
                found.distance not in (0, 1)
            ):
                return None
            conditions += presumptions(found)
    return conditions


def _checks_indices(access: Access) -> bool:
    """Whether an index may be out of bounds, or count from the end."""
    assert access.site.operation
    operation = access.site.operation
    return any(check in operation.checks for index in operation.indices for check in index[2:])


def _item_if_any(m: Machine, array: ArrayValue, *indices: Word) -> Datum:
    """If the item is out of bounds, the loop does not come to load it."""
    pairs = [((at < 0).select(at + n, at), n) for at, n in zip(indices, array.shape, strict=True)]
    is_inside = reduce(and_, (place.unsigned() < length.unsigned() for place, length in pairs))
    zero = convert(m, m.literal(False), array.type.item)
    return m.choose(is_inside, lambda: array.load([place for place, _ in pairs]), lambda: zero)


def _stored_item(store: Access) -> Apply:
    assert store.site.operation
    (array, _value, *indices), kind = store.site.node.operands, store.site.operation.operands[0]
    inputs = [(array, kind), *((index, INT) for index in indices)]
    return formula(
        "stored_item", inputs, store.kind.item, lambda m, a, *at: a.load(at), effect=on_items([0])
    )


def _waiting_on(editor: Editor, loop: Description, loads: set[Site]) -> set[Site]:
    """The loads, and the nodes that compute with them."""
    found = set(loads)
    for site in loop.sites:
        if not found.isdisjoint(editor.info.definitions.inputs(site)):
            found.add(site)
    return found


def _with_last(editor: Editor, site: Site, waiting: set[Site]) -> Instruction:
    """In `min(a, b, c)`, the operands that are ready early can be compared meanwhile."""
    kind = site.operation and site.operation.result
    if site.opcode not in (op.MIN, op.MAX) or not legal(type(kind) is Scalar and kind.is_integer):
        return site.node
    pairs = zip(site.node.operands, editor.info.definitions.inputs(site), strict=True)
    return site.node.with_operands(
        [each for each, _ in sorted(pairs, key=lambda p: p[1] in waiting)]
    )
