"""Distribute a strip of a loop around its calls, so that each runs as one batch.

    for i in strip:                          for i in strip: arguments[i] = p[i]
        total -= p[i] * log(p[i])            results = log(arguments)
                                             for i in strip: total -= p[i] * results[i]

The first loop is the *slice* of the body that the arguments depend on. It has variables of its own
and cannot raise, so if a call would, the loop as it was takes over from the start of the strip. A
call whose argument needs another's result waits for a later *level*.
"""

import operator
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import groupby
from typing import cast

from cfg import Assign, Branch, Const, Goto, Instruction, Perform, Var
from hoopl import Label, Loop
from hoopl._frozen import evolve
from typeinfer.analysis.definitions import Definition, Phi, Site
from typeinfer.analysis.loops.dependences import dependence
from typeinfer.analysis.loops.description import Access, Description
from typeinfer.ir import opcodes as op
from typeinfer.ir.effects import on_items
from typeinfer.ir.hints import Unlikely
from typeinfer.ir.operation import Apply, Operation, effects_of, with_operation
from typeinfer.ir.work import work_per_iteration
from typeinfer.legality import Declined, legal, prefer, require
from typeinfer.machine import ArrayValue, Machine, Word, convert
from typeinfer.machine.evaluator import Evaluator
from typeinfer.optimise.loops.batching.functions import LENGTH, Batch, batch_for
from typeinfer.optimise.loops.cutting import Pieces, compare, drop_exits
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import formula, new_buffer, trip_count
from typeinfer.optimise.loops.planning import Plan
from typeinfer.optimise.loops.roles import recurrent
from typeinfer.optimise.loops.strip_mining import strip_end
from typeinfer.types import BOOL, FLOAT, INT, Array, numpy_scalar

MOST_CALLS = 8
_ROW = LENGTH + 16
"""The items from one of a call's buffers to the next. NumPy takes neighbours to overlap."""


def batch_calls(editor: Editor, loop: Loop) -> None:
    """Distribute an innermost loop, if the arguments of some call can be had ahead of time."""
    _Distribution(editor, editor.hot_loop(loop)).apply()


class _Call:
    """A batch, with a row of its buffer for each argument and one for the results."""

    def __init__(self, editor: Editor, site: Site, batch: Batch, slot: Var) -> None:
        self._site, self._batch = site, batch
        self._operation, buffer = cast(Operation, site.operation), editor.fresh("batch")
        kind = Array(numpy_scalar("f", batch.item.bits), 1, "C", writable=True)
        self._inputs, self._span = ((buffer, kind), (slot, INT)), site.node.span
        shape = [_ROW * (batch.arity + 1)]
        self.allocation = Assign(buffer.name, new_buffer(kind, shape), span=self._span)

    def put(self, node: Instruction) -> Perform:
        """In place of the node, one that stores its arguments."""

        def expand(m: Machine, buffer: ArrayValue, slot: Word, *arguments: Word) -> Word:
            for row, argument in enumerate(arguments):
                buffer.store([slot + row * _ROW], convert(m, argument, buffer.type.item))
            return slot

        given = [*zip(node.operands, self._operation.operands, strict=True)][: self._batch.arity]
        value = formula("put", [*self._inputs, *given], INT, expand, effect=on_items(writes=[0]))
        return Perform(value, span=self._span)

    def run(self, failed: Var) -> Assign:
        """The node that runs the batch, and notes whether a call might have raised."""

        def expand(m: Machine, buffer: ArrayValue, count: Word, failed: Word) -> Word:
            rows = [buffer.address([count.like(at * _ROW)]) for at in range(self._batch.arity + 1)]
            passes = self._batch.run(m, count, rows)
            return failed if legal(not self._operation.may_raise) else failed | ~passes

        value = formula(
            "run", [*self._inputs, (failed, BOOL)], BOOL, expand, effect=on_items([0], [0])
        )
        return Assign(failed.name, value, span=self._span)

    def take(self, node: Instruction) -> Instruction:
        """In place of the node, one that reads its result."""

        def expand(m: Machine, buffer: ArrayValue, slot: Word) -> Word:
            item = buffer.load([slot + self._batch.arity * _ROW])
            return cast(Word, convert(m, item, self._operation.result))

        value = formula("take", self._inputs, self._operation.result, expand, effect=on_items([0]))
        return cast(Assign, node).with_value(value)


def _following(count: Var) -> Apply:
    return formula("next", [(count, INT)], INT, lambda m, n: n.plus(1))


class _Distribution:
    """Making one declines the rewrite unless it is right and pays."""

    def __init__(self, editor: Editor, loop: Description) -> None:
        self._editor, self._loop, self._span = editor, loop, editor.span(loop.loop)
        # Gathering under a branch would mispredict it twice, and LLVM hoists what is invariant.
        sites = (site for site in loop.sites if legal(site.label in loop.spine))
        batches = {site: b for site in sites if (b := batch_for(site)) and loop.varies(site)}
        self._plan = Plan(loop.region)
        are_products = all(each.is_product for each in batches.values())
        if editor.fastmath or (are_products and not self._gains_on_lanes(batches)):
            batches = {site: batch for site, batch in batches.items() if not batch.is_product}
        prefer(batches, "every iteration calls a function that has a batch")
        require(not loop.has_other_exits, "only its counted exits leave it")
        require(loop.accesses is not None, "it touches memory only as items of known arrays")
        self._pieces = Pieces(editor, loop)
        # Ranges may have removed a check of the slice's because an index outside it had passed.
        checks = (check for site in loop.sites for check in self._plan.checks(site))
        require(all(each.raises is not IndexError for each in checks), "a guard covers its indices")
        self._levels: dict[Site, int] = {}
        self._slices: dict[Site, set[Site | Phi]] = {}
        for site in list(batches)[:MOST_CALLS]:
            with suppress(Declined):
                self._slices[site] = part = self._slice(site)
                earlier = (level for at, level in self._levels.items() if at in part)
                self._levels[site] = 1 + max(earlier, default=0)
        prefer(self._levels, "the arguments of a call can be worked out ahead, with no check")
        self._fewest = min(batches[site].fewest for site in self._levels)
        prefer((loop.most_trips or self._fewest) >= self._fewest, "it may run often")
        self._slot, equals = editor.fresh("slot"), self._equal_nodes()
        firsts = {equals[site]: site for site in reversed(self._levels)}
        self._calls = {s: _Call(editor, s, batches[s], self._slot) for s in firsts.values()}
        self._sharing = {site: firsts[equals[site]] for site in self._levels}
        """For each call, the first that is equal to it."""

    def _gains_on_lanes(self, powers: Collection[Site]) -> bool:
        """Whether small powers are quicker in batches than where they are.

        A total or a comparison absorbs most of the doubt about them, and a store shows it. But
        what follows a batch is scalar code if it has a check, which lanes could have made.
        """
        loop = self._loop
        always = [site.label in loop.spine for site in loop.sites if site.opcode is op.STORE]
        checks = (c for site in loop.sites if site not in powers for c in self._plan.checks(site))
        is_map = all(always) and not recurrent(self._editor, loop)
        return any(always) and not (is_map and any(check.raises for check in checks))

    def _equal_nodes(self) -> dict[Definition, object]:
        """A value number for each node, which is right in slices since their loads see no store."""
        numbers: dict[Definition, object] = {}
        known: dict[object, int] = {}
        for site in self._loop.sites:
            pairs = zip(site.node.operands, self._editor.info.definitions.inputs(site), strict=True)
            parts = [numbers.get(source, (operand, source)) for operand, source in pairs]
            if site.operation and site.opcode:
                key = site.operation.meaning, site.operation.operands, *parts
                numbers[site] = known.setdefault(key, len(known))
            else:
                numbers[site] = parts[0] if site.is_copy else site
        return numbers

    # Slicing

    def _slice(self, call: Site) -> set[Site | Phi]:
        """All in the loop that a call's operands depend on, and whether it is made."""
        found: set[Site | Phi] = set()
        pending = self._needs(call)
        for each in pending:
            if each is not None and each.label in self._loop.order and each not in found:
                found.add(each)
                pending += self._needs(each)
        require(call not in found, "no result is needed for a later argument")
        loads = [each for each in self._loop.accesses or () if each.site in found]
        for site in (each for each in found if isinstance(each, Site) and each not in self._levels):
            require(self._ahead_of_time(site), "nothing raises")
        for load in loads:
            self._check_load(load)
        return found

    def _needs(self, each: Site | Phi) -> list[Definition]:
        """Its inputs, and the branches that may decide whether it runs, or which input it has."""
        loop, definitions = self._loop, self._editor.info.definitions
        if isinstance(each, Site):
            inputs = definitions.inputs(each)
            deciding = self._since_spine(each.label)
        else:
            incoming = {at: to for at, to in definitions.incoming(each).items() if at in loop.order}
            inputs = list(incoming.values())
            sources = incoming if len(set(inputs)) > 1 else ()
            deciding = [label for at in sources for label in (*self._since_spine(at), at)]
        ends = (definitions.sites[at][-1] for at in deciding if at not in loop.exits)
        return [*inputs, *(site for site in ends if isinstance(site.node, Branch))]

    def _since_spine(self, label: Label) -> Sequence[Label]:
        """The blocks before one, from the last that every iteration runs."""
        order = self._loop.order
        start = max(order[each] for each in self._loop.spine if order[each] <= order[label])
        return self._loop.loop.labels[start : order[label]]

    def _check_load(self, load: Access) -> None:
        """The slice makes a strip's loads before any of its stores."""
        loop = self._loop
        for store in (each for each in loop.accesses or () if each.is_store):
            if not (found := dependence(loop, load, store)):
                raise Declined("its dependences are known")
            is_earlier = loop.sites.index(load.site) < loop.sites.index(store.site)
            is_kept = found.distance is None or (found.distance, is_earlier) > (0, False)
            require(is_kept, "it loads nothing that it has stored")
            self._plan.presume(found)

    def _ahead_of_time(self, site: Site) -> Instruction | None:
        """A node as a slice has it. The real one will raise before any wrong value is used."""
        node = self._plan.node(site)
        if isinstance(node, Branch) or not effects_of(node).may_raise:
            return node
        is_of_floats = site.operation and all(kind is FLOAT for kind in site.operation.operands)
        is_harmless = legal(site.opcode in (op.SQRT, op.TRUEDIV) and is_of_floats)
        return with_operation(node, _unchecked) if is_harmless else None

    # Building

    def apply(self) -> None:
        editor, pieces, loop, span = self._editor, self._pieces, self._loop.loop, self._span
        entries, is_short, failed = editor.entries(loop), Var("%is_short"), editor.fresh("failed")
        test = self._plan.guard.branch(loop.head, pieces.start, span)
        reason = f"the arguments need no earlier iteration's result, and {self._plan.guard}"
        editor.draw("batch_calls", editor.blocks[loop.head][-1], test, reason)

        def taking(site: Site) -> list[Instruction]:
            first = self._sharing.get(site)
            return [self._calls[first].take(site.node) if first else self._plan.node(site)]

        pieces.build(
            strip_end(pieces, work_per_iteration(editor.blocks, loop), LENGTH),
            counts_work=True,
            before=[call.allocation for call in self._calls.values()],
            expand=taking,
            stepping=[pieces.assign(self._slot, _following(self._slot))],
        )
        *_, to_rest = editor.blocks[pieces.piece]
        rest = editor.block("rest", pieces.assign(self._slot, Const(0)), to_rest)
        start = editor.block("verdict", Unlikely(failed, loop.head, rest, span=span))
        ranked = sorted(self._calls, key=self._levels.__getitem__, reverse=True)
        for _level, sites in groupby(ranked, self._levels.__getitem__):
            start = self._add_level(list(sites), failed, start)
        editor.end(pieces.piece, pieces.assign(failed, Const(False)), Goto(start, span=span))
        counting = editor.block(
            "count",
            pieces.assign(pieces.total, trip_count(self._loop)),
            pieces.assign(is_short, compare(operator.lt, pieces.total, Const(self._fewest))),
            Unlikely(is_short, loop.head, editor.block("guard", *test), span=span),
        )
        editor.redirect(entries, loop.head, counting)

    def _add_level(self, sites: Sequence[Site], failed: Var, then: Label) -> Label:
        """Add the loop that gathers the arguments of some calls, and then their batches."""
        editor, pieces, loop, span = self._editor, self._pieces, self._loop, self._span
        part = {each for site in sites for each in self._slices[site]}
        names = {
            name: editor.fresh("ahead") for name in editor.info.definitions.assigned[loop.head]
        }

        def expand(site: Site) -> list[Instruction]:
            first, node = self._sharing.get(site), renamed(site.node)
            nodes: list[Instruction] = [self._calls[site].put(node)] if site in sites else []
            if site not in part:
                return nodes
            if first and legal(self._levels[first] < self._levels[sites[0]]):
                return [self._calls[first].take(node)]
            return [*nodes, renamed(cast(Instruction, self._ahead_of_time(site)))]

        def renamed(node: Instruction) -> Instruction:
            return node.renamed(lambda name: names[name].name if name in names else name)

        body = editor.copy(loop.loop.labels, expand)
        for label, copy in body.items():
            last = editor.blocks[copy][-1]
            if editor.info.definitions.sites[label][-1] in part:
                editor.end(copy, renamed(last))
            elif isinstance(last, Branch):  # either way leads on to all that is needed
                editor.end(copy, Goto(last.if_true, span=span))
        drop_exits(editor, loop, body)

        slot, goes_on, head = self._slot, Var("%goes_on"), Label(loop.head.name)
        step = editor.block("next", pieces.assign(slot, _following(slot)), Goto(head, span=span))
        editor.redirect(body.values(), body[loop.head], step)
        batches = (self._calls[site].run(failed) for site in sites)
        ways = body[loop.head], editor.block("batches", *batches, Goto(then, span=span))
        inputs = (slot, INT), (pieces.done, INT), (pieces.limit, INT)
        test = pieces.assign(
            goes_on, formula("in_strip", inputs, BOOL, lambda m, k, a, b: k < b.minus(a))
        )
        editor.block(head, test, Branch(goes_on, *ways, span=span), is_bounded=True)
        carried = (name for name in names if Phi(loop.head, name) in part)
        return editor.block(
            "gather",
            *(pieces.assign(names[name], Var(name)) for name in carried),
            pieces.assign(slot, Const(0)),
            Goto(head, span=span),
        )


def _unchecked(operation: Operation) -> Operation:
    """An operation on floats that gives an infinity or NaN where it would have raised."""
    checks = operation.checks

    def meaning(*operands: float) -> object:
        return Evaluator(operation.expand, operation.operands, checks)(*operands)

    return evolve(operation.without(*checks), meaning=meaning)
