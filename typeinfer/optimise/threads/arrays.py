"""What a threaded loop needs of its arrays: independent iterations, or else a copy for each chunk.

A chunk can have a copy of its own of two kinds of array:

    row[:] = a[i]; out[i] = row.sum()       scratch, which each iteration fills before it reads it
    counts[labels[i]] += 1                  a total, whose items are only ever added to
"""

import operator
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations, product
from typing import Any, NamedTuple, TypeAlias, cast

from cfg import Var
from cfg.ir.intrinsics import method
from cfg.ir.nodes import is_hidden
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.bounds import HIGH, LOW, Bounds, Unbounded
from typeinfer.analysis.loops.description import Description
from typeinfer.analysis.loops.independence import independence
from typeinfer.analysis.loops.parts import Root, Touch
from typeinfer.analysis.loops.terms import ONE, ZERO, Length, Term
from typeinfer.ir import opcodes as op
from typeinfer.ir.fusible import fusible_in
from typeinfer.ir.table import Context
from typeinfer.legality import legal, require
from typeinfer.machine import ArrayValue, Word
from typeinfer.machine.records import WRITABLE
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import Condition, Test
from typeinfer.optimise.threads.combining import Monoid, monoid_for, monoid_of
from typeinfer.optimise.threads.inspection import Inspector
from typeinfer.optimise.threads.sameness import Window
from typeinfer.types import INT, Array, Records, Scalar

_Box: TypeAlias = tuple[tuple[Term, Term], ...]
"""The first and last index along each axis, as terms that are known on entry."""


class Private(NamedTuple):
    """An array of which each chunk but the first has a copy."""

    name: str
    kind: Array
    monoid: Monoid | None
    """What gathers the copies. With none it is scratch, and the last copy counts."""


class Arrays:
    """The arrays that a loop touches. Making one declines a loop whose iterations share items."""

    def __init__(
        self,
        editor: Editor,
        loop: Description,
        touches: Sequence[Touch],
        context: Context,
        *,
        may_inspect: bool,
    ) -> None:
        self._inspector = Inspector(loop, touches) if may_inspect else None
        self._editor, self._loop, self._context = editor, loop, context
        self._definitions = editor.info.definitions
        self.conditions: list[Condition] = []
        self.private: list[Private] = []
        self._touches: dict[Root, list[Touch]] = {}
        for touch in touches:
            self._touches.setdefault(touch.part.root, []).append(touch)
        written = [root for root, each in self._touches.items() if any(t.is_write for t in each)]
        for root in written:
            self._test(f"no items of {root} overlap", _repeats_items, root)
            self._separate(root)
        for one, other in combinations(self._touches, 2):
            if one in written or other in written:
                self._keep_apart(one, other)

    def _test(self, text: str, fails: Any, *roots: Root) -> None:
        def on_wholes(*wholes: Any) -> Any:
            pairs = zip(roots, wholes, strict=True)
            return fails(*(_item_at(whole, root.path) for root, whole in pairs))

        inputs = tuple((root.operand, root.whole) for root in roots)
        self.conditions.append(Test(text, inputs, on_wholes))

    def _conflicts(self, one: Root, other: Root) -> Iterator[tuple[Touch, Touch]]:
        pairs = product(self._touches[one], self._touches[other])
        return ((a, b) for a, b in pairs if a.is_write or b.is_write)

    def _separate(self, root: Root) -> None:
        """Keep the iterations from sharing any item of one array."""
        conditions: list[Term] = []
        for one, other in self._conflicts(root, root):
            if (found := independence(self._loop, one, other)) is None:
                require(self._is_separated_otherwise(root), _dependence(one, other))
                return
            conditions += found
        self.conditions += conditions

    def _is_separated_otherwise(self, root: Root) -> bool:
        """By a look at its indices, or by copies. The likeliest to succeed comes first."""
        inspector, touches = self._inspector, self._touches[root]
        test = inspector.segments(touches, of_any_length=False) if inspector else None
        if not test and (self._is_total(root) or self._is_scratch(root)):
            self._test(f"{root} is writable", lambda a: (a.flags & WRITABLE) == 0, root)
            return True
        if inspector and not test:
            test = inspector.distinct(touches) or inspector.segments(touches, of_any_length=True)
        self.conditions += [test] if test else []
        return bool(test)

    def _keep_apart(self, one: Root, other: Root) -> None:
        """Two arrays may be the very same view, if the loop would be as safe with one name."""
        is_private = any(Var(each.name) in (one.operand, other.operand) for each in self.private)
        pairs = self._conflicts(one, other)
        a, b = cast(Array, one.kind), cast(Array, other.kind)
        may_coincide = (
            (a.ndim, a.item.size) == (b.ndim, b.item.size)
            and legal(not is_private)
            and legal(not self._inspector or self._inspector.tables.isdisjoint((one, other)))
            and legal(all(self._is_implied(independence(self._loop, *pair)) for pair in pairs))
        )
        how = "are one view or do not overlap" if may_coincide else "do not overlap"
        self._test(f"{one} and {other} {how}", partial(_clash, may_coincide), one, other)

    def _is_implied(self, terms: Sequence[Term] | None) -> bool:
        return terms is not None and all(t.is_natural or t in self.conditions for t in terms)

    def _make_private(self, root: Root, monoid: Monoid | None) -> bool:
        """A chunk is given its copy in place of a variable."""
        if type(root.operand) is not Var or root.path:
            return False
        self.private.append(Private(root.operand.name, cast(Array, root.kind), monoid))
        return True

    # Totals

    def _is_total(self, root: Root) -> bool:
        item, touches = cast(Array, root.kind).item, self._touches[root]
        updates: list[tuple[Site, int]] = []
        explained: list[tuple[Site, bool]] = []
        for site in (touch.site for touch in touches if touch.is_write):
            if site.opcode is op.STORE and (found := self._update_stored_by(site, item)):
                updates.append(found[1:])
                explained += (found[0], False), (site, True)
            elif _adds_in_place(site) or self._writes_back(site):
                explained += (site, False), (site, True)
        left = [(touch.site, touch.is_write) for touch in touches]
        for each in filter(left.__contains__, explained):
            left.remove(each)
        if not legal(not left) or type(item) is not Scalar:
            return False
        monoid = monoid_of(self._context, updates, item) if updates else None
        if any(site.opcode is op.UPDATE for site, _ in explained):
            is_sum = legal(not updates or (monoid and monoid.opcode is op.ADD))
            monoid = monoid_for(self._context, op.ADD, operator.add, item) if is_sum else None
        if monoid and item.kind == "f" and monoid.opcode in (op.MIN, op.MAX):
            # `max(x, a[k])` forgets all that came before a NaN.
            kinds = {(site.operation and site.operation.result, at) for site, at in updates}
            monoid = monoid if legal(kinds == {(item, 0)}) else None
        return bool(monoid) and self._make_private(root, monoid)

    def _update_stored_by(self, store: Site, item: Scalar) -> tuple[Site, Site, int] | None:
        """For `a[k] += x`: the load, the sum, and which operand of that the load is."""
        window = self._window_before(store)
        update = self._definitions.inputs(store)[1]
        if not isinstance(update, Site) or not update.operation or len(update.node.operands) != 2:
            return None
        result = update.operation.result
        if not legal(
            result is item or (item.kind in "fc" and item.kind == getattr(result, "kind", ""))
        ):
            return None
        for position, load in enumerate(self._definitions.inputs(update)):
            if (
                isinstance(load, Site)
                and load.opcode is op.LOAD
                and legal(load in window.sites and _has_same_place(window, load, store))
                and legal(self._only_feeds(load, update) and self._only_feeds(update, store))
            ):
                return load, update, position
        return None

    def _writes_back(self, store: Site) -> bool:
        """Whether it is the store by which `a[k] += row` ends, of the view `a[k]` over itself."""
        update = self._definitions.inputs(store)[1] if store.opcode is op.ASSIGN else None
        if not isinstance(update, Site) or update.opcode is not op.UPDATE:
            return False
        view = self._definitions.inputs(update)[0]
        is_view = isinstance(view, Site) and view.opcode in (op.ROW, op.SLICE)
        return is_view and _has_same_place(self._window_before(store), cast(Site, view), store)

    def _window_before(self, site: Site) -> Window:
        return Window(self._definitions, self._definitions.sites[site.label][1 : site.position])

    def _only_feeds(self, site: Site, user: Site) -> bool:
        """Whether one operand of a node in the same block is all that uses a node's result."""
        block = self._definitions.sites[site.label]
        users = [each for each in block for read in self._definitions.inputs(each) if read is site]
        live = (self._editor.info.live[to] for to in self._editor.successors(site.label))
        return users == [user] and all(site.node.writes()[0] not in names for names in live)

    # Scratch

    def _is_scratch(self, root: Root) -> bool:
        """Each iteration starts by storing over one box of items, and stores nowhere else.

        So what it reads is either its own, or was there before the loop.
        """
        touches, opening = self._touches[root], list[Touch]()
        if type(root.operand) is not Var or root.path:
            return False
        box: _Box | None = None
        conditions: list[Term] = []
        for touch in touches:
            if not any(_are_same_items(touch, each) for each in opening):
                filled = self._filled_by(touch, conditions)
                if not (filled and (filled := _joined(box, filled) if box else filled)):
                    break
                box = filled
            opening.append(touch)
        if not box:
            return False
        filling = {
            each.head for t in opening for each in self._loop.region.around(t.site.label)[1:]
        }
        for touch in touches[len(opening) :]:
            around = self._loop.region.around(touch.site.label)
            if not legal(filling.isdisjoint(each.head for each in around)):
                return False
            conditions += self._within(touch, box) if touch.is_write else ()
        if any(term.is_negative for term in conditions):
            return False
        self.conditions += conditions
        return self._make_private(root, None)

    def _filled_by(self, touch: Touch, conditions: list[Term]) -> _Box | None:
        """The items that a node stores over in every iteration, if they are always the same."""
        site, loops = touch.site, self._loop.region.around(touch.site.label)
        ways = [*(each.head for each in loops[1:]), site.label]
        inner = {each.counter: each for each in loops[1:]}
        if not (
            legal(touch.is_write and touch.part.is_exact and _stores_all(site))
            and legal(loops and all(at in each.spine for each, at in zip(loops, ways, strict=True)))
            and legal(all(x.has_known_trips and not x.has_other_exits for x in inner.values()))
            and legal(all(x.order[at] < x.order[site.label] for x in loops for at in x.exits))
        ):
            return None
        box, presumed = [], list[Term]()
        for extent, whole in zip(touch.part.extents, _whole(touch.part.root), strict=True):
            if extent is None or not (varies := extent.low.varies | extent.high.varies):
                box.append(extent[:2] if extent else whole)
                presumed += extent.presumed if extent else ()
                continue
            loop = inner.pop(next(iter(varies)), None)
            is_swept = len(varies) == 1 and loop and loop.stride(extent.low) == ONE
            if not loop or not legal(is_swept and extent.low == extent.high):
                return None
            first = loop.first(extent.low)
            box.append((first, first + cast(Term, loop.trips) - 1))
            presumed += first, *(t for each in loop.exits.values() for t in each.conditions)
        if not legal(not inner) or any(term.varies for term in presumed):
            return None
        conditions += presumed
        return tuple(box)

    def _within(self, touch: Touch, box: _Box) -> Iterator[Term]:
        """What it takes for a store to stay in the box. Where it may go anywhere, so must that."""
        for extent, whole, (first, last) in zip(
            touch.part.extents, _whole(touch.part.root), box, strict=True
        ):
            low, high = whole
            if extent and (first, last) != whole:
                with suppress(Unbounded):
                    bounds = Bounds(self._loop.region, extent.label)
                    ends = bounds.of(extent.low, LOW), bounds.of(extent.high, HIGH)
                    presumed = bounds.natural(*extent.presumed)
                    if not any(term.is_negative for term in presumed):
                        yield from (*presumed, *ends[0].presumed, *ends[1].presumed)
                        low, high = ends[0].term, ends[1].term
            yield from (low - first, last - high)


def _dependence(one: Touch, other: Touch) -> str:
    store, second = (one, other) if one.is_write else (other, one)
    root = str(store.part.root)
    shown = "an array" if is_hidden(root) else root if " " in root else f"`{root}`"
    return (
        f"no iteration depends on another, but line {second.site.node.span.lineno} may "
        f"{'store to' if second.is_write else 'read'} an item of {shown} "
        f"that line {store.site.node.span.lineno} stores to in another"
    )


def _item_at(whole: Any, path: Sequence[int]) -> Any:
    """The array at the end of a path. Records get one more axis, so that every byte counts."""
    if type(whole.type) is Records:
        [array] = whole.fields
        size, one = (array.machine.constant(INT, n) for n in (whole.type.dtype.itemsize, 1))
        kind = Array(array.type.item, array.type.ndim + 1)
        return array.view(kind, array.data, (*array.shape, size), (*array.strides, one))
    return _item_at(whole.fields[path[0]], path[1:]) if path else whole


# These import NumPy's half of the library late, since a loop with no arrays may have no NumPy.


def _repeats_items(array: ArrayValue) -> Word:
    from typeinfer.library.numpy.traversal.memory import has_distinct_items

    return ~has_distinct_items(array)


def _clash(may_coincide: bool, one: ArrayValue, other: ArrayValue) -> Word:
    from typeinfer.library.numpy.traversal.memory import may_overlap

    overlaps = may_overlap(one, other)
    if not may_coincide or one.type.ndim != other.type.ndim:
        return overlaps
    differs = one.data.differs(other.data)
    for a, b in zip((*one.shape, *one.strides), (*other.shape, *other.strides), strict=True):
        differs |= a.differs(b)
    return overlaps & differs


def _meaning(site: Site) -> object:
    return site.operation and site.operation.meaning


def _adds_in_place(site: Site) -> bool:
    return site.opcode is op.UPDATE and legal(_meaning(site) in (operator.iadd, operator.isub))


def _has_same_place(window: Window, load: Site, store: Site) -> bool:
    """Whether a subscript and a store have the same array and indices."""
    count = len(load.node.operands)
    pairs = zip(range(count), (0, *range(2, count + 1)), strict=True)
    is_alike = len(store.node.operands) == count + 1
    return is_alike and all(window.are_same(load, a, store, b) for a, b in pairs)


def _stores_all(site: Site) -> bool:
    """Whether a node that writes a view leaves none of its items as it was."""
    is_ufunc = fusible_in(site.node) and site.operation and site.operation.detail is None
    return site.opcode is op.STORE or _meaning(site) == method("fill") or bool(is_ufunc)


def _are_same_items(one: Touch, other: Touch) -> bool:
    ends = ([each and each[:2] for each in touch.part.extents] for touch in (one, other))
    return one.part.is_exact and next(ends) == next(ends) and one.site.label is other.site.label


def _whole(root: Root) -> _Box:
    kind = cast(Array, root.kind)
    return tuple((ZERO, Term.of(Length(root.operand, kind, axis)) - 1) for axis in range(kind.ndim))


def _joined(one: _Box, other: _Box) -> _Box | None:
    """The box that two make, if the second carries on from the first."""
    match [axis for axis, ends in enumerate(one) if ends != other[axis]]:
        case [axis] if legal(one[axis][1] + 1 == other[axis][0]):
            return *one[:axis], (one[axis][0], other[axis][1]), *one[axis + 1 :]
    return None
