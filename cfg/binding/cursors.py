"""The counters of a loop over a sequence, or over `range`, `zip` and their like.

Each counts up to an end, which is a length or else a `Stream`.
"""

import math
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any, cast

from cfg.binding.context import Binder, Deferred
from cfg.binding.subject import target_of
from cfg.frontend.builder import call_to, tuple_of
from cfg.ir import intrinsics
from cfg.ir.nodes import Instruction, Raise
from cfg.ir.spans import Span
from cfg.ir.values import BinOp, Call, Const, LoopItem, Operand, Subscript, UnaryOp, Value, Var
from hoopl import Label
from hoopl._prange import prange


class Packed(Deferred):
    """A tuple that need not be made if it is unpacked at once."""

    def __init__(self, items: "Sequence[Value | Packed]") -> None:
        self.items = items

    def realise(self, binder: Binder, operand: Var, user: Instruction) -> Value:
        parts = [
            each.realise(binder, operand, user) if isinstance(each, Packed) else each
            for each in self.items
        ]
        return tuple_of([binder.output.as_operand(part, user.span) for part in parts])


class Cursor(Deferred):
    """One iterable, part of the way through."""

    def __init__(self, test: Callable[[Label, Label], None], item: Value | Packed) -> None:
        self.test = test
        """Ends the block by going to the first label if there is an item, or else to the second."""
        self.item = item
        self.builtin = ""
        """The name of the function that made it, if one did."""


class _Bounds(Deferred):
    """A range that is about to be reversed."""

    def __init__(self, *parts: Operand) -> None:
        self.parts = parts


def has_cursor(function: object, call: Call) -> bool:
    """Whether a loop can take this call apart. Any other is made, and gives an iterator."""
    numpy, form = sys.modules.get("numpy"), (len(call.arguments), *call.keywords)
    if numpy and function is numpy.ndindex:
        return not call.keywords
    if type(call) is not Call or not call.arguments:
        return False
    if function is range or function is prange:
        return form in ((1,), (2,), (3,))
    if function is enumerate:
        return form in ((1,), (2,), (2, "start"))
    if function is zip and call.keywords == ("strict",):
        return len(call.arguments) > 1 and type(call.arguments[-1]) is Const
    if function is zip:
        return not call.keywords
    return form == (1,) and (function is reversed or bool(numpy and function is numpy.ndenumerate))


class Iteration(Deferred):
    """Emits the set-up of one loop's cursors, and keeps the counters that they run on."""

    cursor: Cursor

    def __init__(self, binder: Binder, span: Span) -> None:
        self._binder, self._output, self._span = binder, binder.output, span
        self._steps: dict[Var, Operand] = {}
        self._parallel: set[Var] = set()
        """The counters of `prange`."""
        self._indices: dict[Var, Operand] = {}
        """Tuples that run through the indices of a shape."""
        self._position: Var | None = None

    def advance(self) -> None:
        """Step each counter."""
        for counter, step in self._steps.items():
            is_parallel = counter in self._parallel
            advance = intrinsics.advance_in_parallel if is_parallel else intrinsics.advance
            self._output.assign(counter.name, call_to(advance, counter, step), self._span)
        for index, shape in self._indices.items():
            self._output.assign(
                index.name, call_to(intrinsics.next_index, index, shape), self._span
            )

    def open(self, iterable: Operand, user: Instruction) -> Cursor:
        """The cursor of an operand."""
        if isinstance(known := self._binder.look_up(iterable), Cursor):
            return known
        return self.over(*self._moved(iterable, user))

    def over(self, items: Value, span: Span) -> Cursor:
        """The cursor of a sequence."""
        sequence, length = self._sequence(items, span)
        position = self._shared_position()
        item = LoopItem(sequence, (position, length))
        return Cursor(self._test(BinOp("<", position, length)), item)

    def builtin(self, node: Instruction, function: Any, call: Call) -> Deferred:
        """What stands for a call that `has_cursor`."""
        made: Deferred = getattr(self, f"_{function.__name__}")(node, call)
        if isinstance(made, Cursor):
            made.builtin = function.__name__
        return made

    def _moved(self, iterable: Operand, user: Instruction) -> tuple[Value, Span]:
        maker = self._binder.subject.maker(iterable)
        return self._binder.move(iterable, user)[0], (maker or user).span

    def _sequence(
        self, items: Value, span: Span, measure: Any = intrinsics.iteration_length
    ) -> tuple[Operand, Operand]:
        """An iterable that is read by index, and its length."""
        sequence = self._keep(items, span)
        return sequence, self._keep(call_to(measure, sequence), span)

    def _range(self, node: Instruction, call: Call) -> Deferred:
        binder = self._binder
        given = binder.operands(call.arguments, node)
        bounds = [self._integer(bound, node.span) for bound in given[:2]]
        step = given[2] if len(given) == 3 else Const(1)
        if not _literal(step):
            step = self._keep(call_to(intrinsics.range_step, step), node.span)
        parts = bounds[0] if len(bounds) == 2 else Const(0), bounds[-1], step
        user = binder.subject.only_user(target_of(node))
        is_reversed = binder.callee(user.value.callee) is reversed
        return _Bounds(*parts) if is_reversed else self._count(*parts)

    def _prange(self, node: Instruction, call: Call) -> Deferred:
        made = self._range(node, call)
        if isinstance(made, Cursor):
            self._parallel.add(cast(Var, made.item))
        return made

    def _count(self, start: Operand, stop: Operand, step: Operand) -> Cursor:
        # A start that is not constant already has a variable, which nothing else needs.
        counter = start if isinstance(start, Var) else self._new_state(start)
        self._steps[counter] = step
        if known := _literal(step):
            return Cursor(self._test(BinOp("<" if known > 0 else ">", counter, stop)), counter)
        return Cursor(self._test(call_to(intrinsics.in_range, counter, stop, step)), counter)

    def _enumerate(self, node: Instruction, call: Call) -> Cursor:
        inner = self.open(call.arguments[0], node)
        number: Value = (position := self._shared_position())
        if len(call.arguments) == 2:
            start = self._integer(self._binder.operand(call.arguments[1], node), node.span)
            number = BinOp("+", position, start)
        return Cursor(inner.test, Packed([number, inner.item]))

    def _zip(self, node: Instruction, call: Call) -> Cursor:
        output, arguments, strict = self._output, call.arguments, False
        if call.keywords:
            arguments, strict = arguments[:-1], bool(arguments[-1].compute())
        first, *others = cursors = [self.open(argument, node) for argument in arguments]

        def test_all(more: Label, done: Label) -> None:
            for cursor in cursors[:-1]:
                cursor.test(following := Label("zip"), done)
                output.start(following)
            cursors[-1].test(more, done)

        def test_strictly(more: Label, done: Label) -> None:
            first.test(going := Label("zip"), ended := Label("zip_ended"))
            for start, end, fault in ((going, more, "shorter"), (ended, done, "longer")):
                output.start(start)
                for count, cursor in enumerate(others, 1):
                    even, uneven = Label("zip"), Label("zip_uneven")
                    cursor.test(*((even, uneven) if start is going else (uneven, even)))
                    output.start(uneven)
                    before = "argument 1" if count == 1 else f"arguments 1-{count}"
                    message = f"zip() argument {count + 1} is {fault} than {before}"
                    output.end(Raise.of(ValueError, message, self._span))
                    output.start(even)
                output.goto(end, self._span)

        item = Packed([cursor.item for cursor in cursors])
        return Cursor(test_strictly if strict else test_all, item)

    def _reversed(self, node: Instruction, call: Call) -> Cursor:
        inner = self._binder.look_up(call.arguments[0])
        if isinstance(inner, _Bounds):
            return self._count_back(*inner.parts)
        if isinstance(inner, Cursor):
            message = f"`{inner.builtin}` objects cannot be reversed"
            refused = self._output.report(node.span, message, "reverse what it is given")
            return Cursor(self._test(refused), refused)
        sequence, length = self._sequence(
            *self._moved(call.arguments[0], node), intrinsics.reversed_length
        )
        last = self._new_state(BinOp("-", length, Const(1)))
        item = LoopItem(sequence, (last, last))
        return Cursor(self._count(last, Const(-1), Const(-1)).test, item)

    def _ndindex(self, node: Instruction, call: Call) -> Cursor:
        given = self._binder.operands(call.arguments, node)
        is_spread = type(call) is not Call
        lengths = call_to(intrinsics.spread, *given) if is_spread else tuple_of(given)
        return self._over_shape(call_to(intrinsics.index_space, self._keep(lengths, node.span)))

    def _ndenumerate(self, node: Instruction, call: Call) -> Cursor:
        given = self._binder.operand(call.arguments[0], node)
        array = self._keep(call_to(sys.modules["numpy"].asarray, given), node.span)
        indices = self._over_shape(call_to(intrinsics.attribute("shape"), array))
        index = cast(Var, indices.item)
        return Cursor(indices.test, Packed([index, Subscript(array, (index,))]))

    def _over_shape(self, lengths: Value) -> Cursor:
        shape = self._keep(lengths, self._span)
        size, ndim = (self._keep(call_to(f, shape), self._span) for f in (math.prod, len))
        index = self._new_state(BinOp("*", Const((0,)), ndim))
        self._indices[index] = shape
        return Cursor(self._test(BinOp("<", self._shared_position(), size)), index)

    def _count_back(self, start: Operand, stop: Operand, step: Operand) -> Cursor:
        """`reversed(range(a, b, s))` is `range(last, a - s, -s)`."""
        output, span, known, first = self._output, self._span, _literal(step), _literal(start)
        end = stop  # the first of a, a + s, ... that is not in the range
        if known not in (1, -1):
            distance = output.compute(BinOp("-", start, stop), span)
            overshoot = output.compute(BinOp("%", distance, step), span)
            end = output.compute(BinOp("+", stop, overshoot), span)
        last = self._new_state(BinOp("-", end, step))
        if known and first is not None:
            return self._count(last, Const(first - known), Const(-known))
        back = Const(-known) if known else self._new_state(UnaryOp("-", step))
        return self._count(last, self._new_state(BinOp("-", start, step)), back)

    def _shared_position(self) -> Var:
        """The number of iterations so far. With one counter for all, indices are provably safe."""
        if self._position is None:
            self._position = self._new_state(Const(0))
            self._steps[self._position] = Const(1)
        return self._position

    def _test(self, condition: Value) -> Callable[[Label, Label], None]:
        output, span = self._output, self._span
        return lambda more, done: output.branch(output.compute(condition, span), more, done, span)

    def _integer(self, operand: Operand, span: Span) -> Operand:
        if _literal(operand) is not None:
            return operand
        return self._keep(call_to(operator.index, operand), span)

    def _keep(self, value: Value, span: Span) -> Operand:
        """An operand that keeps its value whatever the loop's body assigns."""
        return value if isinstance(value, Const) else self._output.keep(value, span)

    def _new_state(self, value: Value) -> Var:
        return self._output.keep(value, self._span)


def _literal(operand: Operand) -> int | None:
    return operand.value if isinstance(operand, Const) and type(operand.value) is int else None
