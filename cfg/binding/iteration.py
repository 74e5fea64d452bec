"""What a `for` loop runs over. It counts up to an end, which is a length or else a `Stream`."""

import ast
import math
import operator
import sys
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Sequence
from typing import Any, cast

from cfg.binding.context import Binder, Deferred
from cfg.binding.subject import Subject, intrinsic_of, target_of, value_of
from cfg.frontend.builder import call_to, tuple_of
from cfg.ir import intrinsics
from cfg.ir.nodes import Instruction, Next, Raise, is_temporary
from cfg.ir.scopes import MakeFunction, Store
from cfg.ir.spans import Span
from cfg.ir.values import (
    Attribute,
    BinOp,
    Call,
    Const,
    Item,
    LoopItem,
    Opaque,
    Operand,
    Subscript,
    UnaryOp,
    Value,
    Var,
)
from hoopl import Label
from hoopl._prange import prange

_LOOP_BUILTINS = range, prange, enumerate, zip, reversed
_REDUCTIONS: list[tuple[object, set[str]]] = [
    (sum, {"start"}), (math.prod, {"start"}), (any, set()), (all, set()),
    (min, {"key", "default"}), (max, {"key", "default"}),
]  # fmt: skip
_EXHAUST_THEIR_ARGUMENT = (
    Counter, OrderedDict, bytearray, bytes, deque, dict, frozenset, list, math.fsum, set, sorted,
    tuple,
)  # fmt: skip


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


def reduction_parts(
    function: object, call: Call
) -> tuple[tuple[Operand, ...], dict[str, Operand]] | None:
    """What a call of `sum` or its like runs over, and its options, if it can be a loop."""
    allowed = next((names for known, names in _REDUCTIONS if known is function), None)
    if allowed is None or type(call) is not Call:
        return None
    count = len(call.arguments) - len(call.keywords)
    sources, options = (
        call.arguments[:count],
        dict(zip(call.keywords, call.arguments[count:], strict=True)),
    )
    if function is sum and count == 2 and not options:
        return sources[:1], {"start": sources[1]}
    is_several = count > 1 and options.keys() == {"key"}
    return (sources, options) if (count == 1 or is_several) and options.keys() <= allowed else None


def feeds_generator(subject: Subject, starter: Any) -> bool:
    """Whether an `iter` is that of a generator expression which has to become a generator."""
    call = subject.only_user(target_of(starter))
    return bool(_generator_called(subject, call)) and not is_used_up(subject, call)


def _generator_called(subject: Subject, node: Any) -> Any:
    call = value_of(node)
    made = value_of(subject.maker(call.callee)) if type(call) is Call else None
    return (
        made.definition
        if type(made) is MakeFunction and made.definition.name == "<genexpr>"
        else None
    )


def is_used_up(subject: Subject, node: Any) -> bool:
    """Whether the generator expression that a node starts can be a loop, here and now.

    It can if a call takes all its items before it does anything, and it makes no function.
    """
    call = value_of(subject.only_user(name := target_of(node)))
    if type(call) is not Call or call.arguments[: len(call.arguments) - len(call.keywords)][:1] != (
        Var(name or ""),
    ):
        return False
    definition = _generator_called(subject, node)
    parts = set(map(type, list(ast.walk(definition.syntax))[1:]))
    if parts & {ast.Lambda, ast.GeneratorExp}:
        inner = subject.inner(definition)
        makers = (each for each in inner.nodes if type(value_of(each)) is MakeFunction)
        calls = (inner.only_user(target_of(each)) for each in makers)
        if not all(_generator_called(inner, each) and is_used_up(inner, each) for each in calls):
            return False
    if callee := subject.constant(call.callee):
        reduced = reduction_parts(callee.value, call)
        is_reduced = reduced is not None and len(reduced[0]) == 1
        return is_reduced or any(callee.value is each for each in _EXHAUST_THEIR_ARGUMENT)
    method = value_of(subject.maker(call.callee))
    is_method = type(method) is Attribute and method.name in ("join", "extend", "update")
    return is_method and len(call.arguments) == 1


def _loop_over(binder: Binder, name: str | None, is_builtin: bool) -> Instruction | None:
    """The node that starts a loop over this temporary, directly or through `zip` and its like."""
    user: Instruction | None = binder.subject.only_user(name)
    if not name or type(call := value_of(user)) is not Call:
        return None
    if intrinsic_of(call) is iter:
        return None if feeds_generator(binder.subject, user) else user
    function, positional = binder.callee(call.callee), len(call.arguments) - len(call.keywords)
    if function is zip or function is enumerate or function is reversed:
        iterables = call.arguments[: positional if function is zip else min(positional, 1)]
        return _loop_over(binder, target_of(user), True) if Var(name) in iterables else None
    parts = reduction_parts(function, call)
    return user if is_builtin and parts and parts[0] == (Var(name),) else None


def _iteration(binder: Binder, starter: Instruction) -> "Iteration":
    if id(starter) not in binder.loops:
        binder.loops[id(starter)] = Iteration(binder, starter.span)
    loop: Iteration = binder.loops[id(starter)]
    return loop


def start(binder: Binder, node: Instruction, iterable: Operand) -> "Iteration":
    """The loop that this node starts."""
    loop = _iteration(binder, node)
    loop.cursor = loop.open(iterable, node)
    return loop


def cursor_for(binder: Binder, node: Instruction, function: object, call: Call) -> Deferred | None:
    """What stands for a call of `range` or its like, if a loop takes the result apart."""
    numpy = sys.modules.get("numpy")
    known = [*_LOOP_BUILTINS, numpy.ndenumerate] if numpy else [*_LOOP_BUILTINS]
    is_ndindex = numpy and function is numpy.ndindex
    if not (is_ndindex or (type(call) is Call and any(function is each for each in known))):
        return None
    starter = _loop_over(binder, target_of(node), is_builtin=True)
    return _iteration(binder, starter).builtin(node, function, call) if starter else None


def is_read_by_position(binder: Binder, name: str) -> bool:
    """Whether a temporary is only indexed, or only looped over."""
    if not binder.subject.is_made_once(name):
        return False
    uses = map(value_of, binder.subject.users(name))
    is_indexed = all(getattr(use, "container", None) == Var(name) for use in uses)
    return is_indexed or bool(_loop_over(binder, name, is_builtin=True))


def open_if_zipped(binder: Binder, name: str) -> None:
    """Start on an argument of `zip` or `enumerate` at once, so that it needs no temporary."""
    user = binder.subject.only_user(name)
    if type(call := value_of(user)) is Call:
        function = binder.callee(call.callee)
        if (function is zip or function is enumerate) and (
            starter := _loop_over(binder, name, False)
        ):
            binder.known[name] = _iteration(binder, starter).open(Var(name), user)


def next_item(binder: Binder, node: Next) -> None:
    """The head of a loop. The item itself is read in the body, where it is used."""
    output, loop = binder.output, binder.look_up(node.iterator)
    assert isinstance(loop, Iteration)
    binder.loops[binder.label] = loop
    loop.cursor.test(node.body, node.exhausted)
    output.start(node.body)

    def settled(item: Value | Packed) -> Value | Packed:
        if isinstance(item, Packed):
            return Packed([settled(each) for each in item.items])
        return output.as_operand(item, node.span)

    item = loop.cursor.item
    can_wait = not output.handler and _is_only_named(binder, node.target)  # a copy has no guard
    binder.known[node.target] = item if can_wait else settled(item)


def _is_only_named(binder: Binder, name: str) -> bool:
    """Whether an item goes to plain variables, so that no store comes before it is read."""
    for user in binder.subject.users(name):
        value, target = value_of(user), target_of(user)
        if target and is_temporary(target):
            is_part = isinstance(value, Item) or intrinsic_of(value) is intrinsics.unpack
            if not (is_part and _is_only_named(binder, target)):
                return False
        elif not target and not isinstance(value, Store):
            return False
    return True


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
        """What stands for a call of `range`, `enumerate`, `zip` or `reversed`."""
        name = function.__name__
        made: Deferred | None = getattr(self, f"_{name}")(node, call.arguments, call.keywords)
        if made is None:
            construct, way_out = f"`{name}` with these arguments", f"write {_FORMS[name]}"
            return self._unknown(self._output.refuse(node.span, construct, way_out))
        if isinstance(made, Cursor):
            made.builtin = name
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

    def _range(
        self, node: Instruction, arguments: Sequence[Operand], keywords: Sequence[str]
    ) -> Deferred | None:
        if keywords or not 1 <= len(arguments) <= 3:
            return None
        binder = self._binder
        given = binder.operands(arguments, node)
        bounds = [self._integer(bound, node.span) for bound in given[:2]]
        step = given[2] if len(given) == 3 else Const(1)
        if not _literal(step):
            step = self._keep(call_to(intrinsics.range_step, step), node.span)
        parts = bounds[0] if len(bounds) == 2 else Const(0), bounds[-1], step
        user = binder.subject.only_user(target_of(node))
        is_reversed = binder.callee(user.value.callee) is reversed
        return _Bounds(*parts) if is_reversed else self._count(*parts)

    def _prange(
        self, node: Instruction, arguments: Sequence[Operand], keywords: Sequence[str]
    ) -> Deferred | None:
        made = self._range(node, arguments, keywords)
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

    def _enumerate(
        self, node: Instruction, arguments: Sequence[Operand], keywords: Sequence[str]
    ) -> Cursor | None:
        if (len(arguments), *keywords) not in ((1,), (2,), (2, "start")):
            return None
        inner = self.open(arguments[0], node)
        number: Value = (position := self._shared_position())
        if len(arguments) == 2:
            start = self._integer(self._binder.operand(arguments[1], node), node.span)
            number = BinOp("+", position, start)
        return Cursor(inner.test, Packed([number, inner.item]))

    def _zip(
        self, node: Instruction, arguments: Sequence[Operand], keywords: Sequence[str]
    ) -> Cursor | None:
        match keywords, arguments:
            case [[], [_, *_]]:
                strict = False
            case [["strict"], [_, *_, Const(literal)]]:
                arguments, strict = arguments[:-1], bool(literal)
            case _:
                return None
        output = self._output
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

    def _reversed(
        self, node: Instruction, arguments: Sequence[Operand], keywords: Sequence[str]
    ) -> Cursor | None:
        if keywords or len(arguments) != 1:
            return None
        inner = self._binder.look_up(arguments[0])
        if isinstance(inner, _Bounds):
            return self._count_back(*inner.parts)
        if isinstance(inner, Cursor):
            if not inner.builtin:  # it has been refused
                return inner
            message = f"`{inner.builtin}` objects cannot be reversed"
            return self._unknown(
                self._output.report(node.span, message, "reverse what it is given")
            )
        sequence, length = self._sequence(
            *self._moved(arguments[0], node), intrinsics.reversed_length
        )
        last = self._new_state(BinOp("-", length, Const(1)))
        item = LoopItem(sequence, (last, last))
        return Cursor(self._count(last, Const(-1), Const(-1)).test, item)

    def _ndindex(
        self, node: Instruction, arguments: Sequence[Operand], keywords: Sequence[str]
    ) -> Cursor | None:
        if keywords:
            return None
        given = self._binder.operands(arguments, node)
        is_spread = type(value_of(node)) is not Call
        lengths = call_to(intrinsics.spread, *given) if is_spread else tuple_of(given)
        return self._over_shape(call_to(intrinsics.index_space, self._keep(lengths, node.span)))

    def _ndenumerate(
        self, node: Instruction, arguments: Sequence[Operand], keywords: Sequence[str]
    ) -> Cursor | None:
        if keywords or len(arguments) != 1:
            return None
        given = self._binder.operand(arguments[0], node)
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

    def _unknown(self, value: Opaque) -> Cursor:
        return Cursor(self._test(value), value)


_FORMS = {
    "range": "`range(stop)`, `range(start, stop)` or `range(start, stop, step)`",
    "prange": "`prange(stop)`, `prange(start, stop)` or `prange(start, stop, step)`",
    "enumerate": "`enumerate(items)` or `enumerate(items, start)`",
    "zip": "`zip(a, b, ...)`, with a literal True or False for `strict`",
    "reversed": "`reversed(items)`",
    "ndindex": "`np.ndindex(shape)`",
    "ndenumerate": "`np.ndenumerate(array)`",
}


def _literal(operand: Operand) -> int | None:
    return operand.value if isinstance(operand, Const) and type(operand.value) is int else None
