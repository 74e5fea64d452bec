"""Vectorise a loop whose checks depend on its data, by running strips of it speculatively.

    for i in range(n):
        out[i] = math.sqrt(a[i])
        total += int(b[i])

A strip runs with no checks. It notes whether any operand was suspect, and its stores go to a
buffer. If none was, the buffer is committed. Otherwise the variables are restored, and the loop as
it was takes over. Each item is read once, so the value that is used is the value that was checked.
"""

from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, TypeVar, cast

from cfg import Assign, Const, Goto, Instruction, Perform, Var
from cfg.ir.values import Operand
from hoopl import Loop
from hoopl._frozen import evolve
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.bounds import Bounds, Unbounded
from typeinfer.analysis.loops.dependences import dependence
from typeinfer.analysis.loops.description import Access, Description
from typeinfer.analysis.loops.terms import ONE, ZERO, exact
from typeinfer.ir.effects import on_items
from typeinfer.ir.hints import Unlikely
from typeinfer.ir.operation import Apply, Operation, applied, with_operation
from typeinfer.ir.work import work_per_iteration
from typeinfer.legality import Declined, prefer, require
from typeinfer.machine import ArrayValue, Machine, Word
from typeinfer.machine.checks import OVERFLOW
from typeinfer.optimise.loops.cutting import Pieces
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import formula, new_buffer, value_of
from typeinfer.optimise.loops.planning import Plan, is_int_sum, without
from typeinfer.optimise.loops.strip_mining import longest_strip, strip_end
from typeinfer.optimise.loops.value_tests import ValueTest, has_vector_form, value_test
from typeinfer.types import INT, NONE, Array

if TYPE_CHECKING:
    from numpy.typing import NDArray

T = TypeVar("T")
BUFFER_LENGTH = 256
MOST_STORES = 4
MOST_NODES = 100
FEWEST_TRIPS = 16
_LARGEST_TOTAL = 2**62
"""At the start of a strip. Its addends may come to as much again."""


def speculate_loop(editor: Editor, loop: Loop) -> None:
    """Speculate an innermost loop, if that leaves it with no check at all."""
    nodes = editor.nodes(loop.labels)
    is_simple = len(nodes) <= MOST_NODES and all(map(has_vector_form, nodes))
    prefer(is_simple, "it could vectorise")
    _Speculation(editor, editor.hot_loop(loop)).apply()


def _beyond(limit: int, position: int = 0) -> ValueTest:
    return ValueTest((OVERFLOW,), position, INT, lambda n: (n <= -limit) | (n >= limit))


class _Speculation:
    """Making one declines the rewrite unless it is right and pays."""

    def __init__(self, editor: Editor, loop: Description) -> None:
        self._editor, self._loop, self._plan = editor, loop, Plan(loop.region)
        prefer((loop.most_trips or FEWEST_TRIPS) >= FEWEST_TRIPS, "it may run often")
        require(not loop.has_other_exits, "only its counted exits leave it")
        self._pieces = Pieces(editor, loop)
        require(loop.accesses is not None, "it touches memory only as items of known arrays")
        self._stores = [access for access in loop.accesses or () if access.is_store]
        self._weight = work_per_iteration(editor.blocks, loop.loop)
        self._longest = BUFFER_LENGTH if self._stores else longest_strip(self._weight)
        self._carried = editor.info.carried(loop.loop)
        self._totals: list[str] = []
        self._tests = self._sums_tests()
        for site in loop.sites:
            node = applied(self._plan.node(site))
            if node and node.operation.may_raise and site not in self._tests:
                test = value_test(node.operation)
                require(test, "each check that is left depends on one value")
                if test:
                    self._tests[site] = test
        prefer(self._tests, "a guard cannot remove all its checks")
        prefer(self._stores or self._totals, "its checks are what keeps it from vectorising")
        self._check_stores()
        self._suspect, self._slot, self._base = map(editor.fresh, ("suspect", "slot", "base"))
        self._buffers = {store.site: editor.fresh("buffer") for store in self._stores}

    def _sums_tests(self) -> dict[Site, ValueTest]:
        """Addends so small that a strip of them cannot make a total overflow."""
        tests = {}
        for name in self._carried:
            if self._loop.induction(name):
                continue
            total = self._loop.reduction(name)
            if not total or total.is_read or any(site.gives_float for site, _ in total.updates):
                raise Declined("all that it carries could be kept in vectors")
            if is_int_sum(total) and any(self._plan.checks(site) for site, _ in total.updates):
                self._totals.append(name)
                limit = _LARGEST_TOTAL // (self._longest * len(total.updates))
                tests.update({site: _beyond(limit, at) for site, at in total.updates})
        return tests

    def _check_stores(self) -> None:
        """A strip makes all its loads, and then each store for all its iterations in turn."""
        loop, stores = self._loop, self._stores
        prefer(len(stores) <= MOST_STORES, "its buffers are small")
        for store in stores:
            require(store.site.label in loop.spine, "every iteration makes each store")
            strides = [loop.stride(index) for index in store.indices]
            require(all(e and e.constant is not None for e in strides), "its stores walk along")
            require(not any(loop.first(each).varies for each in store.indices), "from a known item")
            is_row = _view_type(store.site).unit_axis is not None
            prefer(is_row and strides[store.kind.unit_axis or 0] in (ONE, -ONE), "they fill a row")
            bounds = Bounds(loop.region, store.site.label)
            try:
                positions = bounds.natural(*map(exact, store.indices))
            except Unbounded:
                raise Declined("its stores have bounds") from None
            prefer(not any(each.is_negative for each in positions), "no store counts from the end")
            self._plan.guard.add(positions)
        accesses = loop.accesses or []
        for (one, first), (other, second) in product(enumerate(accesses), repeat=2):
            if second.is_store and (one < other or not first.is_store):
                found = dependence(loop, first, second)
                require(found, "its dependences are known")
                if found:
                    is_kept = found.distance is None or (found.distance, other) > (0, one)
                    require(is_kept, "no access depends on a store that is held back")
                    self._plan.presume(found)

    def apply(self) -> None:
        editor, pieces, loop = self._editor, self._pieces, self._loop.loop
        assign, span = pieces.assign, editor.span(loop)
        head, entries = loop.head, editor.entries(loop)
        test = self._plan.guard.branch(head, pieces.start, span)
        editor.draw("speculate_loop", editor.blocks[head][-1], test, self._plan.guard)
        saved = {Var(name): editor.fresh("saved") for name in self._carried}
        opening = [assign(copy, variable) for variable, copy in saved.items()]
        opening += assign(self._base, pieces.done), assign(self._suspect, Const(False))
        for total in map(Var, self._totals):
            opening += self._noted(_beyond(_LARGEST_TOTAL), total, total)
        before: list[Instruction] = []
        commits: list[Instruction] = []
        for store in self._stores:
            starts = {editor.fresh("first"): self._loop.first(index) for index in store.indices}
            buffer = self._buffers[store.site]
            before += (assign(name, value_of(term)) for name, term in starts.items())
            before.append(assign(buffer, _new_buffer(_view_type(store.site))))
            operands = store.array, buffer, self._base, pieces.limit, *starts
            commits.append(Perform(Apply(self._commit(store), operands), span=store.site.node.span))
        restoring = (assign(variable, copy) for variable, copy in saved.items())
        undo = editor.block("undo", *restoring, Goto(head, span=span))
        commit = editor.block("commit", *commits, Goto(pieces.more, span=span))
        pieces.build(
            strip_end(pieces, self._weight, self._longest),
            counts_work=True,
            before=before,
            opening=opening,
            expand=self._speculated,
            closing=editor.block("verdict", Unlikely(self._suspect, undo, commit, span=span)),
        )
        editor.redirect(entries, head, editor.block("guard", *test))

    def _noted(self, test: ValueTest, operand: Operand, harmless: Var) -> list[Assign]:
        """Note whether an operand is suspect, and if it is, go on with a harmless one."""
        assign = self._pieces.assign
        return [
            assign(self._suspect, test.noting(self._suspect, operand)),
            assign(harmless, test.replacing(operand)),
        ]

    def _speculated(self, site: Site) -> list[Instruction]:
        node, added = self._plan.node(site), list[Instruction]()
        operands = list(node.operands)
        if test := self._tests.get(site):
            added += self._noted(test, operands[test.position], harmless := Var("%harmless"))
            operands[test.position] = harmless
            node = without(node, [check for check in self._plan.checks(site) if check.raises])
            if test.quicker:
                node = with_operation(node, partial(evolve, expand=test.quicker))
        if buffer := self._buffers.get(site):
            inputs = (self._pieces.done, INT), (self._base, INT)
            slot = formula("slot", inputs, INT, lambda m, done, base: done.minus(base))
            added.append(self._pieces.assign(self._slot, slot))
            indices: list[Operand] = _place(_view_type(site), self._slot, Const(0))
            operands = [buffer, operands[1], *indices]
        return [*added, node.with_operands(operands)]

    def _commit(self, store: Access) -> Operation:
        """From an array, a buffer, a strip and the indices of the first iteration."""
        strides = [(self._loop.stride(index) or ZERO).offset for index in store.indices]
        kind = _view_type(store.site)

        def expand(m: Machine, array: ArrayValue, buffer: ArrayValue, *words: Word) -> None:
            base, limit, *starts = words
            with m.count(limit, base, independent=True) as k:
                indices = [start + k * n for start, n in zip(starts, strides, strict=True)]
                array.store(indices, buffer.load(_place(kind, k - base, k.like(0))))

        def meaning(array: "NDArray[Any]", buffer: "NDArray[Any]", *numbers: int) -> None:
            base, limit, *starts = numbers
            for k in range(base, limit):
                indices = [start + k * n for start, n in zip(starts, strides, strict=True)]
                array[*indices] = buffer[*_place(kind, k - base, 0)]

        operands = store.kind, kind, *[INT] * (2 + len(strides))
        return Operation("commit", operands, NONE, meaning, expand, effect=on_items([1], [0]))


def _place(kind: Array, along: T, across: T) -> list[T]:
    """A value for each axis of a buffer, which is one row."""
    return [along if axis == kind.unit_axis else across for axis in range(kind.ndim)]


def _view_type(store: Site) -> Array:
    assert store.operation
    return cast(Array, store.operation.operands[0])


def _new_buffer(kind: Array) -> Apply:
    return new_buffer(kind, _place(kind, BUFFER_LENGTH, 1))
