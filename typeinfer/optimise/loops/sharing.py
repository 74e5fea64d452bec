"""Unroll and jam a nest in which each iteration updates the same row.

    for k in range(n):
        for j in range(m):
            c[i, j] += a[i, k] * b[k, j]

Four values of `k` make their updates in turn, between one load of `c[i, j]` and one store. The loop
as it was runs what is left over. LLVM vectorises both.

That leaves the loads from `b`, which may be too large to stay near the processor. So if there is a
loop over `i`, that is jammed first, and its lanes share them. Either jam alone gains little.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import product

from cfg import Assign, Goto, Instruction, Var
from hoopl import Label, Loop
from hoopl.graphs.traversal import loops_within
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.bounds import Bounds, Unbounded
from typeinfer.analysis.loops.dependences import Dependence
from typeinfer.analysis.loops.description import Access, Description
from typeinfer.analysis.loops.terms import ONE, exact
from typeinfer.ir import opcodes as op
from typeinfer.ir.effects import PURE
from typeinfer.ir.hints import Bounded
from typeinfer.ir.operation import effects_of
from typeinfer.legality import Declined, legal, prefer, require
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.jamming import FEWEST_INNER_TRIPS, LANES, Jam, check_size


def jam_rows(editor: Editor) -> None:
    """Jam the outermost loop of each nest whose iterations share rows."""
    pending = list(editor.info.outermost)
    for loop in pending:
        if loop.children:
            with editor.trying("jam_rows", loop):
                _jam_rows(editor, loop)
                continue
        pending += loop.children


def jam_within_groups(editor: Editor) -> None:
    """Jam the loop that updates rows, within the groups that share them."""
    for loop in editor.info.loops:
        first, *inner = (editor.blocks[each.head][0] for each in (loop, *loop.children))
        if type(first) is Bounded and any(getattr(each, "is_independent", 0) for each in inner):
            with suppress(Declined):
                _jam_rows(editor, loop, is_in_group=True)


def _jam_rows(editor: Editor, loop: Loop, *, is_in_group: bool = False) -> None:
    *around, leaf = loops_within([loop])
    is_plain = (
        len(around) <= 2
        and all(len(each.children) == 1 for each in around)
        and len(leaf.labels) == 2
    )
    require(is_plain, "it has one innermost loop, with no branch")
    if not is_in_group:
        check_size(editor, loop)
    prefer(not editor.has(leaf, op.SQRT, op.TRUEDIV), "its arithmetic is quicker than its stores")
    described = editor.info.describe(loop) if is_in_group else editor.hot_loop(loop)
    assert described
    jam = RowJam(editor, described)
    editor.draw("jam_rows", editor.blocks[loop.head][-1], jam.test, jam.guard)
    jam.apply()


def _moves(leaf: Description, access: Access) -> bool:
    return any(leaf.stride(index) in (ONE, -ONE) for index in access.indices)


def _updates(leaf: Description, outer: Description) -> list[list[Access]]:
    """For each item that every iteration of the loop around updates, all the accesses to it."""
    by_item: dict[object, list[Access]] = {}
    for access in leaf.accesses or ():
        by_item.setdefault(access[1:], []).append(access)
    found = []
    for accesses in by_item.values():
        stores = [each for each in accesses if each.is_store]
        stored = (each.site.operation and each.site.operation.operands[1] for each in stores)
        firsts = map(leaf.first, accesses[0].indices)
        if (
            0 < len(stores) < len(accesses)
            and legal(all(kind is stores[0].kind.item for kind in stored))
            and legal(all(outer.is_invariant(index) for index in firsts))
            and legal(_moves(leaf, stores[0]))
        ):
            found.append(accesses)
    return found


def _shares_matrix(leaf: Description, outer: Description) -> bool:
    """Whether each iteration of an outer loop loads the same rows, one after another."""
    loads = (each for each in leaf.accesses or () if not each.is_store and _moves(leaf, each))
    rows = ({u for index in load.indices for u in leaf.first(index).varies} for load in loads)
    return any(unknowns and outer.counter not in unknowns for unknowns in rows)


class RowJam(Jam):
    """A jam of a loop around one or two more, of which the innermost has no branch."""

    def __init__(self, editor: Editor, loop: Description) -> None:
        *around, leaf = loop.region.loops.values()
        self._leaf, self._updates = leaf, _updates(leaf, around[-1])
        prefer((leaf.most_trips or FEWEST_INNER_TRIPS) >= FEWEST_INNER_TRIPS, "its rows are long")
        prefer(self._updates, "each iteration updates the same row")
        if around[1:]:
            prefer(_shares_matrix(leaf, loop), "each iteration loads the same rows")
            self._updates = []
        places = [leaf.sites.index(each.site) for update in self._updates for each in update]
        self._in_turn = leaf.sites[min(places) : max(places) + 1] if places else []
        """The nodes from the first load of a row to the last store, which each lane runs whole."""
        self.is_rest_rare = type(editor.blocks[loop.head][0]) is Bounded
        super().__init__(editor, loop, [n for site in self._in_turn for n in site.node.writes()])
        self._is_independent = self.is_in_group or self._check_rows()
        self._invariant = self._invariants()

    def is_ordered(self, first: Access, second: Access) -> bool:
        """The jam around this one has shown that different rows do not meet."""
        updates = [[each.site for each in update] for update in self._updates]
        if self.is_in_group:
            updated = {site for update in updates for site in update}
            others = (each for each in (first, second) if each.site not in updated)
            return all(legal(not e.is_store and first.array != second.array) for e in others)
        return any(first.site in update and second.site in update for update in updates)

    def _check_rows(self) -> bool:
        """Whether no iteration of the innermost loop touches what another stores."""
        accesses = self._leaf.accesses or []
        stores = [each for each in accesses if each.is_store]
        for store in stores:
            try:
                bounds = Bounds(self._loop.region, store.site.label)
                inside = bounds.natural(*map(exact, store.indices))
            except Unbounded:
                raise Declined("its indices have bounds") from None
            self._plan.presume(Dependence(store, store, 0, inside))
        pairs = ((s, each) for s in stores for each in accesses if each.array == s.array)
        return all(legal(s.indices == e.indices and _moves(self._leaf, s)) for s, e in pairs)

    def _invariants(self) -> list[Site]:
        """The nodes that can come before the innermost loop. LLVM would not move a load."""
        leaf, info = self._leaf, self._editor.info
        if leaf.trips is None or leaf.trips.varies:
            return []
        stored = {access.array for access in leaf.accesses or () if access.is_store}
        loads = {a.site for a in leaf.accesses or () if legal(a.array not in stored)}
        written = [name for site in leaf.sites for name in site.node.writes()]
        found: list[Site] = []
        for site in leaf.sites:
            names = site.node.writes()
            is_sole = all(written.count(n) == 1 and n not in info.live[leaf.head] for n in names)
            sources = (each for each in info.definitions.inputs(site) if each and each not in found)
            if (
                legal(site in loads or effects_of(self._plan.node(site)) == PURE)
                and legal(not any(source.label in leaf.order for source in sources))
                and legal(is_sole)
            ):
                found.append(site)
        if not any(site.opcode is op.LOAD for site in found):
            return []
        self._plan.guard.add(
            [leaf.trips - 1, *(t for e in leaf.exits.values() for t in e.conditions)]
        )
        return found

    def spread(self, site: Site) -> list[Instruction]:
        if [site] == self._in_turn[:1]:
            return list(self._turns())
        return [] if site in self._in_turn or site in self._invariant else super().spread(site)

    def _turns(self) -> Iterator[Instruction]:
        """Each lane's nodes in turn. An item stays in a variable until its last store."""
        held = {a.site: f"%item{n}" for n, update in enumerate(self._updates) for a in update}
        lasts = {[a.site for a in update if a.is_store][-1] for update in self._updates}
        stored = set()
        for lane, site in product(range(LANES), self._in_turn):
            node = self._plan.node(site).renamed(partial(self._in_lane, lane))
            if site in held and site.opcode is op.STORE:
                stored.add(held[site])
                yield Assign(held[site], node.operands[1], span=node.span)
                yield from [node] if lane == LANES - 1 and site in lasts else ()
            elif held.get(site) in stored:
                yield Assign(node.writes()[0], Var(held[site]), span=node.span)
            elif site not in self._invariant:
                yield node

    def finish_front(self, copies: dict[Label, Label]) -> None:
        editor, head = self._editor, copies[self._leaf.head]
        editor.blocks[head][0] = Bounded(head, is_independent=self._is_independent, span=self._span)
        hoisted = [node for site in self._invariant for node in Jam.spread(self, site)]
        before = editor.block("invariant", *hoisted, Goto(head, span=self._span))
        editor.redirect(
            [copies[at] for at in editor.entries(self._leaf.loop) if at in copies], head, before
        )
