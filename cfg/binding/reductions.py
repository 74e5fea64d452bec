"""`sum(x * x for x in a)` and its like become loops, so that no generator has to exist."""

from collections.abc import Callable
from functools import partial
from numbers import Number
from typing import Any

from cfg.binding import iteration
from cfg.binding.consumers import reduction_parts
from cfg.binding.context import Binder, Comprehension
from cfg.binding.cursors import Cursor, Iteration, Packed
from cfg.binding.lists import ListComprehension
from cfg.frontend.builder import call_to, tuple_of
from cfg.frontend.scopes import ARGUMENT, fresh_name
from cfg.ir import intrinsics
from cfg.ir.nodes import Instruction, Raise
from cfg.ir.values import BinOp, Call, Const, Operand, Value, Var
from hoopl import Label

Include = Callable[[Operand], None]


def reduction(binder: Binder, node: Instruction, function: Any, call: Call) -> Value | None:
    """None if the call needs no loop of ours: type inference knows tuples and arrays."""
    parts = reduction_parts(function, call)
    assert parts
    sources, options = parts
    is_apart = isinstance(binder.look_up(sources[0]), Comprehension | Cursor)
    if not is_apart and not options.keys() - {"start"}:
        return None
    loops = _Loops(binder, node, sources)
    if function in (any, all):
        return loops.quantifier(function is any)
    if function in (min, max):
        return loops.extreme(function, options)
    return loops.total(function is sum, options.get("start"))


def collected(binder: Binder, node: Instruction, call: Call, callee: Any) -> Value:
    """A call that exhausts a generator expression. `callee` is a constant or a method."""
    output, span = binder.output, node.span
    loops = _Loops(binder, node, call.arguments[:1])
    if not isinstance(callee, Const) and callee.name != "join":
        # The generator may read the container, so each item goes in before the next is made.
        extend = partial(call_to, intrinsics.extend_by, callee.owner, Const(callee.name))
        output.perform(extend(Const(())), span)
        loops.run(lambda x: output.perform(extend(output.as_operand(tuple_of([x]), span)), span))
        return Const(None)
    others = [loops.option(each) for each in call.arguments[1:]]
    whole = output.keep(call_to(intrinsics.new_list), span)
    loops.run(lambda item: output.perform(call_to(intrinsics.method("append"), whole, item), span))
    if isinstance(callee, Const):
        return Call(callee, (whole, *others), call.keywords)
    return call_to(intrinsics.method("join"), callee.owner, whole)


class _Loops:
    """The loops of one reduction, with its accumulators."""

    def __init__(self, binder: Binder, call: Instruction, sources: tuple[Operand, ...]) -> None:
        self._binder, self._output, self._call, self._span = binder, binder.output, call, call.span
        self._done = Label("reduced")
        self._source: Any = binder.look_up(sources[0])
        if len(sources) > 1:
            self._source = loop = Iteration(binder, call.span)
            loop.cursor = loop.over(tuple_of(binder.operands(sources, call)), call.span)
        elif not isinstance(self._source, Comprehension):
            self._source = iteration.start(binder, call, sources[0])

    def total(self, is_sum: bool, start: Operand | None) -> Value:
        """`sum` or `math.prod`."""
        output, span = self._output, self._span
        neutral = call_to(intrinsics.start_total, Const(0 if is_sum else 1))
        initial = output.keep(self._binder.move(start, self._call)[0] if start else neutral, span)
        if is_sum and start and not isinstance(getattr(start, "value", None), Number):
            output.perform(call_to(sum, Const(()), initial), span)  # which refuses text
        total, symbol = output.keep(initial, span), "+" if is_sum else "*"
        compensates = is_sum and intrinsics.sum_compensates(float, float)
        error = output.keep(Const(0j), span) if compensates else Const(0j)
        is_first = output.keep(Const(True), span) if intrinsics.KEEPS_REAL_OPERANDS else None

        def include(item: Operand) -> None:
            added = Label("added")
            if isinstance(error, Var):
                lost = call_to(intrinsics.rounding_error, error, total, item)
                output.assign(error.name, lost, span)
            if is_first:
                # The loop's join has made the start complex, and `0 + z` is not `0j + z`.
                maybe, first, later = Label("complex"), Label("first"), Label("later")
                kind = output.compute(call_to(type, item), span)
                is_complex = output.compute(BinOp("is", kind, Const(complex)), span)
                output.branch(is_complex, maybe, later, span)
                output.start(maybe)
                output.branch(is_first, first, later, span)
                output.start(first)
                output.assign(total.name, BinOp(symbol, initial, item), span)
                output.goto(added, span)
                output.start(later)
            output.assign(total.name, BinOp(symbol, total, item), span)
            if is_first:
                output.fall_into(added, span)
                output.assign(is_first.name, Const(False), span)

        self.run(include)
        return call_to(intrinsics.finish_total, total, error)

    def quantifier(self, is_any: bool) -> Value:
        """`any` or `all`."""
        output, span = self._output, self._span
        answer = output.keep(Const(not is_any), span)

        def include(item: Operand) -> None:
            decided, undecided = Label("decided"), Label("undecided")
            targets = (decided, undecided) if is_any else (undecided, decided)
            if isinstance(item, Const):
                output.goto(targets[0] if item.value else targets[1], span)
            else:
                output.branch(item, *targets, span)
            output.start(decided)
            output.assign(answer.name, Const(is_any), span)
            is_lazy = not isinstance(self._source, ListComprehension)  # a list is made in full
            output.goto(self._done if is_lazy else undecided, span)
            output.start(undecided)

        self.run(include, is_tested=True)
        return answer

    def extreme(self, function: Any, options: dict[str, Operand]) -> Value:
        """`min` or `max`."""
        output, span = self._output, self._span
        given = {name: self.option(operand) for name, operand in options.items()}
        key = None if given.get("key") == Const(None) else given.get("key")
        is_empty, best = output.keep(Const(True), span), output.state()
        best_rank = output.state() if key else best

        def include(item: Operand) -> None:
            rank = self._rank(key, item) if key else item
            compare, take, following = Label("compare"), Label("better"), Label("compared")
            output.branch(is_empty, take, compare, span)
            output.start(compare)
            beats = BinOp("<" if function is min else ">", rank, output.read(best_rank, span))
            output.branch(output.compute(beats, span), take, following, span)
            output.start(take)
            for name, value in {best: item, best_rank: rank, is_empty.name: Const(False)}.items():
                output.assign(name, value, span)
            output.fall_into(following, span)

        self.run(include)
        output.branch(is_empty, empty := Label("empty"), found := Label("found"), span)
        output.start(empty)
        if "default" in given:
            output.assign(best, given["default"], span)
            output.goto(found, span)
        else:
            output.end(Raise.of(ValueError, intrinsics.empty_message(function), span))
        output.start(found)
        return output.read(best, span)

    def _rank(self, key: Operand, item: Operand) -> Operand:
        """`key(item)`, or the item itself if the key turns out to be None."""
        output, span = self._output, self._span
        if isinstance(key, Const):
            return output.compute(Call(key, (item,)), span)
        rank, keyed, ranked = output.keep(item, span), Label("keyed"), Label("ranked")
        output.branch(output.compute(BinOp("is", key, Const(None)), span), ranked, keyed, span)
        output.start(keyed)
        output.assign(rank.name, Call(key, (item,)), span)
        output.fall_into(ranked, span)
        return rank

    def option(self, operand: Operand) -> Operand:
        """An argument of the call, which keeps its value while the loops run."""
        value, _ = self._binder.move(operand, self._call)
        return value if isinstance(value, Const) else self._output.keep(value, self._span)

    def run(self, include: Include, is_tested: bool = False) -> None:
        """Emit the loops, with `include` for each item, or for its truth if it `is_tested`."""
        binder, output, source, span = self._binder, self._output, self._source, self._span
        if isinstance(source, ListComprehension):
            label, node = binder.label, binder.node
            binder.consumers[source.variable] = include
            binder.postponed.difference_update(source.blocks)
            output.goto(source.blocks[0], span)
            binder.run(source.blocks)
            output.start(source.done)
            binder.label, binder.node = label, node
        elif isinstance(source, Comprehension):
            assert source.definition and source.iteration
            subject = binder.subject.inner(source.definition, [source.syntax] if is_tested else [])
            inner = Binder(subject, output, binder.rule, binder)
            inner.known[ARGUMENT], inner.consumers["yield"] = source.iteration, include
            inner.run(inner.subject.code.blocks)
        else:
            output.start_loop(head := Label("for"), span)
            source.cursor.test(body := Label("body"), self._done)
            output.start(body)
            item = source.cursor.item
            if isinstance(item, Packed):
                item = item.realise(binder, Var(ARGUMENT), self._call)
            include(output.assign(fresh_name("item", output.taken), item, span))
            output.fall_into(Label("next"), span)
            source.advance()
            output.goto(head, span)
        output.fall_into(self._done, span)
