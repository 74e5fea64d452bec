"""Run the iterations of a loop in chunks, which a team of threads shares out.

    if a guard fails: the loop as it was
    else:
        shares = on_threads chunk(first, stop, ...), for each run of iterations
        give each variable that the loop carries its last value
        the start of one more iteration, as far as its exit

The guard tests that the loop is long enough, and what the proof of independence presumes. A chunk
is a function of its own, with a copy of the loop, and goes through the later stages like any other.
"""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any, cast

from cfg import Assign, Branch, Const, FunctionGraph, Goto, Instruction, Return, Var
from cfg.ir.nodes import is_hidden
from hoopl import Label, Loop, reverse_postorder
from hoopl._frozen import evolve
from hoopl.graphs.traversal import loops_within
from typeinfer.analysis.definitions import Site
from typeinfer.analysis.loops.description import Region
from typeinfer.analysis.loops.footprints import Footprints, raising_blocks
from typeinfer.analysis.loops.terms import Entry, Term
from typeinfer.ir import opcodes as op
from typeinfer.ir import schedule
from typeinfer.ir.calls import Outlined, Signature
from typeinfer.ir.hints import asks_for_threads
from typeinfer.ir.operation import Apply, Operation, with_operation
from typeinfer.ir.table import Context
from typeinfer.legality import legal, prefer, require
from typeinfer.machine import Machine, Word
from typeinfer.optimise.loops.cutting import add_tail, compare, drop_exits
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.formulas import Guard, Test, formula, value_of
from typeinfer.optimise.threads.arrays import Arrays
from typeinfer.optimise.threads.carried import Assignments, Best
from typeinfer.optimise.threads.launching import Launch
from typeinfer.optimise.threads.steps import pack, pick, step
from typeinfer.optimise.threads.variables import Variables
from typeinfer.optimise.threads.work import work_of_loop
from typeinfer.types import INT, Scalar, Tuple

_MOST_COPIED = 2**26
"""Bytes, in all the copies of private arrays."""
_WORK_PER_COPIED_BYTE = 8


def thread_loops(
    editor: Editor, context: Context, dialect: Any, *, parallel: bool, fastmath: bool
) -> None:
    """Thread the outermost `prange` loops that are safe, and with `parallel` the `range` loops."""

    def counters(loop: Loop) -> list[Site]:
        inner = {label for child in loop.children for label in child.labels}
        labels = (label for label in loop.labels if label not in inner)
        sites = (site for label in labels for site in editor.info.definitions.sites[label])
        return [site for site in sites if site.opcode is op.ADVANCE]

    def is_asked(loop: Loop) -> bool:
        return any(asks_for_threads(site.node) for site in counters(loop))

    def visit(loop: Loop, *, is_shared: bool) -> None:
        asked = [each for each in loops_within([loop]) if is_asked(each)]
        if is_asked(loop) or (parallel and counters(loop) and not is_shared and not asked):
            with editor.trying("thread_loop", loop):
                prefer(not is_shared, "no loop around it is threaded")
                require(loop in editor.info.loops, "nothing in it is inside `try` or `with`")
                threading = _Threading(editor, loop, context, is_asked=is_asked(loop))
                is_free = is_asked(loop) or fastmath
                require(is_free or not threading.rounds, "it is a `prange` loop, to regroup floats")
                threading.apply(dialect)
                is_shared = True
        for child in loop.children:
            visit(child, is_shared=is_shared)

    for outermost in editor.info.nest:
        visit(outermost, is_shared=False)


class _Threading:
    """Making one declines the rewrite unless it is right."""

    def __init__(self, editor: Editor, loop: Loop, context: Context, *, is_asked: bool) -> None:
        self._editor, self._context, self._span = editor, context, editor.span(loop)
        exits = editor.hot_loop(loop).exits
        self._raising = self._raising_blocks(loop, set(exits))
        labels, self._types = [*loop.labels, *self._raising], editor.types[loop.head]
        region = Region(editor.info.definitions, labels, loops_within([loop]))
        self._loop = description = region.loops[loop.head]
        self._trips = cast(Term, description.trips)
        counting = [self._trips - 2, *(t for e in description.exits.values() for t in e.conditions)]
        self._work = work_of_loop(description)
        if not self._work.is_open:
            counting.append(self._work.known - schedule.PATIENCE)
        prefer(not any(term.is_negative for term in counting), "it is long enough to share out")

        footprints = Footprints(region, self._types, context.callees)
        touches = footprints.touches(self._raising)
        footprints.require_own_containers()
        for touch in (each for each in touches if each.site.label in self._raising):
            line = touch.site.node.span.lineno
            require(not touch.is_write, f"line {line} stores nothing on the way to a `raise`")
        self._variables = Variables(editor, description, footprints, context, self._raising)
        # A look at each index of a light loop would take as long as the loop.
        may_inspect = is_asked and (self._work.is_open or bool(loop.children))
        self._arrays = Arrays(editor, description, touches, context, may_inspect=may_inspect)
        self._guard = self._variables.plan.guard if self._variables.uses_plan else Guard()
        self._guard.add([*counting, *self._variables.conditions, *self._arrays.conditions])
        counters = {s.node.writes()[0] for s in description.sites if s.opcode is op.ADVANCE}
        self._other_inductions = [name for name in self._variables.steps if name not in counters]
        for name in self._other_inductions:  # its last value must fit, and so then do the others
            if self._types[name] is INT:
                self._guard.add([self._after(name, self._trips) - INT.min])

    @property
    def rounds(self) -> bool:
        """Whether it regroups arithmetic on floats."""
        in_arrays = any(each.monoid and each.monoid.rounds for each in self._arrays.private)
        return in_arrays or any(each.rounds for each in self._variables.carried)

    def _raising_blocks(self, loop: Loop, exits: set[Label]) -> list[Label]:
        """The blocks that other ways out lead to. All must end in an exception."""
        editor, function = self._editor, self._editor.info.function
        raising, starts = raising_blocks(function), []
        for label in (label for label in loop.labels if label not in exits):
            for target in (to for to in editor.successors(label) if to not in loop.labels):
                line = editor.blocks[label][-1].span.lineno
                require(target in raising, f"it cannot end early, as it can on line {line}")
                starts.append(target)
        return reverse_postorder(function.graph, starts) if starts else []

    def _after(self, name: str, iterations: Term) -> Term:
        """The value of an induction variable after so many iterations."""
        return Term.of(Entry(name)) + self._variables.steps[name] * iterations

    def _advanced(self, iterations: Var) -> Assignments:
        count, steps = Term.of(Entry(iterations.name)), self._variables.steps
        return [(n, value_of(self._after(n, count), cast(Scalar, self._types[n]))) for n in steps]

    def _block(self, name: str | Label, values: Assignments, last: Instruction) -> Label:
        nodes = (Assign(target, value, span=self._span) for target, value in values)
        return self._editor.block(name, *nodes, evolve(last, span=self._span))

    # The function around the loop

    def apply(self, dialect: Any) -> None:
        editor, loop, variables = self._editor, self._loop, self._variables
        entries, inputs = editor.entries(loop.loop), self._inputs()
        failed, start = Var("%guard"), Label("threads")
        test = Assign(failed.name, self._guard.fails(), span=self._span)
        editor.draw("thread_loop", editor.blocks[loop.head][-1], [test], self._reason())

        types = INT, INT, *(self._types[name] for name in inputs)
        chunk = Signature(self._outlined(inputs), types, dialect)
        launch = Launch(
            chunk, inputs, variables.carried, self._arrays.private, self._context.callees
        )
        trips, work, size, patience, shares = map(
            editor.fresh, ("trips", "work", "size", "patience", "shares")
        )
        following = self._block("threaded", self._advanced(trips), Goto(add_tail(editor, loop)))
        for position, each in reversed(list(enumerate(variables.carried))):
            share = editor.fresh("share")
            condition, values = each.closing(share)
            closing = self._block("assigned", values, Goto(following))
            values = [(share.name, pick(shares, launch.result, position))]
            values += [(failed.name, condition)] if condition else []
            last = Branch(failed, closing, following) if condition else Goto(closing)
            following = self._block("share", values, last)
        waits = -Term.of(Entry(work.name)) + schedule.PATIENCE
        call = Apply(launch.operation(), (trips, size, patience, *map(Var, inputs)))
        values = [
            (trips.name, value_of(self._trips)),
            (work.name, value_of(self._work.known)),
            (size.name, self._chunk_size(trips, work)),
            (patience.name, value_of(waits)),
            (shares.name, call),
        ]
        self._block(start, values, Goto(following))
        guard = editor.block("guard", test, Branch(failed, loop.head, start, span=self._span))
        editor.redirect(entries, loop.head, guard)

    def _reason(self) -> str:
        """For `explain`: how the chunks share the loop's state, and what the guard tests."""
        names = [name for each in self._variables.carried for name in each.names]
        split = [*(n for n in names if not is_hidden(n)), *(a.name for a in self._arrays.private)]
        tests = (each.text for each in self._arrays.conditions if isinstance(each, Test))
        text = "it runs in chunks if " + ", and ".join(["it is long enough", *dict.fromkeys(tests)])
        return f"{text}; each chunk has its own {', '.join(split)}" if split else text

    def _inputs(self) -> list[str]:
        """The variables whose values from before the loop a chunk may read."""
        editor, head = self._editor, self._loop.head
        nodes = (node for at in (*self._loop.order, *self._raising) for node in editor.blocks[at])
        read = {name for node in nodes for name in node.reads()}
        names = sorted(read.intersection(editor.info.live[head]) - self._variables.unread)
        for name in names:
            require(name in self._types, f"`{name}` has one type throughout")
        return names

    def _chunk_size(self, trips: Var, work: Var) -> Apply:
        is_open, private = self._work.is_open, self._arrays.private

        def expand(m: Machine, trips: Word, work: Word, *arrays: Any) -> Word:
            chunks = trips.like(schedule.MOST_CHUNKS) if is_open else schedule.chunks_for(work)
            if arrays:
                size = reduce(operator.add, (a.size * a.type.item.size for a in arrays)) + 1
                chunks = chunks.at_most((_MOST_COPIED / size).at_least(2))
                worth = (work / (size * _WORK_PER_COPIED_BYTE)).at_least(16 if is_open else 1)
                chunks = chunks.at_most(worth)
            # The other rules for loops run iterations in groups of 4 or 16.
            multiple = (trips >= 1024).select(16, (trips >= 32).select(1 if is_open else 4, 1))
            return schedule.chunk_size(trips, chunks, multiple)

        inputs = (trips, INT), (work, INT), *((Var(each.name), each.kind) for each in private)
        return formula("chunk_size", inputs, INT, expand)

    # The chunk

    def _outlined(self, inputs: Sequence[str]) -> Outlined:
        editor, loop, carried = self._editor, self._loop, self._variables.carried
        first, stop, is_first, result = map(editor.fresh, ("first", "stop", "is_first", "result"))
        head, test = Label(loop.head.name), Var("%goes_on")
        body = editor.copy([*loop.order, *self._raising], self._in_chunk)
        drop_exits(editor, loop, body)
        following = step("add.int", [(first, INT), (Const(1), INT)], INT, operator.add, _plus)
        latch = self._block("next", [(first.name, following)], Goto(head))
        editor.redirect(body.values(), body[loop.head], latch)

        shares = [(editor.fresh("share"), each) for each in carried]
        ending: Assignments = [(share.name, each.share()) for share, each in shares]
        ending.append((result.name, pack([(share, each.kind) for share, each in shares])))
        end = self._block("end", ending, Return(result))
        goes_on = compare(operator.lt, first, stop)
        self._block(head, [(test.name, goes_on)], Branch(test, body[loop.head], end))
        opening = [(is_first.name, compare(operator.eq, first, Const(0))), *self._advanced(first)]
        opening += [pair for each in carried for pair in each.opening(is_first)]
        entry = self._block("entry", opening, Goto(head))

        name = f"{editor.info.function.name}.line_{self._span.lineno}"
        parameters = first.name, stop.name, *inputs
        function = FunctionGraph(name, parameters, entry, editor.graph_from(entry), self._span)
        return Outlined(function, Tuple(tuple(each.kind for each in carried)))

    def _in_chunk(self, site: Site) -> list[Instruction]:
        nodes = [site.node]
        if site.operation and site.operation.removed and not self._has_sound_ranges:
            nodes = [with_operation(site.node, Operation.with_all_checks)]
        for each in self._variables.carried:
            nodes = each.rewritten(site, nodes)
        return nodes

    @property
    def _has_sound_ranges(self) -> bool:
        """Whether what range analysis knew of an iteration holds though an earlier one raises.

        It may have bounded a variable by a check or a test that each earlier iteration passed.
        Of a `for` loop's own counter it keeps only constant bounds, which come from tests.
        """
        ranks = (each.kind.fields[1] for each in self._variables.carried if type(each) is Best)
        return legal(not self._raising) and legal(not self._other_inductions) and INT not in ranks


def _plus(m: Machine, a: Word, b: Word) -> Word:
    return a.plus(b)
