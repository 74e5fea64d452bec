"""How an operation on unboxed containers is declared: a pattern for each operand and the result.

    @form(method("append"), on=(SEQUENCE(T), T))
    def append(call, items, item): ...

A variable such as `T` stands for a place inside a container. As an operand it is a value that is
stored there, and as the result one that is read. The patterns tell the escape analysis how
containers flow, and then give the expansion its operands in their unboxed types.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, ItemsView, Iterator, Sequence, ValuesView
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

from cfg import Span
from hoopl._frozen import evolve
from lower.boundary.calling import Caller, callable_for
from lower.containers.cells import (
    Cell,
    Escape,
    as_unboxed,
    is_container,
    is_view,
    out_of_sight,
    take,
)
from lower.containers.conversions import can_read, held_as, read_as
from lower.containers.keys import signature
from lower.containers.values import MAPPINGS, SEQUENCES, Unboxed, Visit
from lower.runtime.calls import on_empty
from typeinfer.ir.python_calls import PythonCall
from typeinfer.legality import require
from typeinfer.library.objects.items import is_index
from typeinfer.library.python.ranges import count_of
from typeinfer.machine import ArrayValue, Datum, Record, Word, convert
from typeinfer.machine.slices import is_slice
from typeinfer.machine.unions import blank
from typeinfer.types import (
    BOOL,
    INT,
    NEVER,
    NONE,
    OBJECT,
    UINT64,
    Array,
    Cursor,
    List,
    Object,
    Range,
    Tuple,
    Type,
)

Function = TypeVar("Function", bound=Callable[..., Any])
Prepare: TypeAlias = Callable[[Caller, Any], Any]
"""Gives what an expansion gets for an operand."""


class Binding:
    """The cells that one call's variables stand for, and what must hold of their layouts."""

    def __init__(self, span: Span) -> None:
        self.span = span
        self.places: dict[Variable, Cell] = defaultdict(Cell)
        self.containers: list[Cell] = []
        """The call is native only if all of these are unboxed."""
        self.conditions: list[Callable[[], object]] = []
        """Each raises `Declined` if it does not hold."""
        self.made: list[Cell] = []
        """The containers that the call makes."""
        self.result: Cell | None = None
        """The one of those that it gives."""


class Pattern:
    """What an operand must be. This one takes a value that holds no container, as it is."""

    def __init__(self, accepts: Callable[[Type], bool] = lambda _: True) -> None:
        self.accepts = accepts

    def bind(self, binding: Binding, kind: Type, cells: Iterator[Cell]) -> Prepare:
        """Note what the call does with an operand, which has these cells for its owners."""
        for cell in take(kind, cells):
            cell.make_real(Escape("it is compared with an item", binding.span))
        return lambda m, datum: datum

    def bind_result(self, binding: Binding, kind: Type, cells: Iterator[Cell]) -> None:
        """Note where the call's result comes from."""
        Pattern.bind(self, binding, kind, cells)


class Place(Pattern):
    """A value that is stored in a place, or read from it."""

    def cell(self, binding: Binding) -> Cell:
        """The place, in one call."""
        raise NotImplementedError

    def bind(self, binding: Binding, kind: Type, cells: Iterator[Cell]) -> Prepare:
        binding.made += (place := self.cell(binding)).store(kind, cells, binding.span)
        return lambda m, datum: held_as(m, datum, place.held())

    def bind_result(self, binding: Binding, kind: Type, cells: Iterator[Cell]) -> None:
        (place := self.cell(binding)).read(kind, cells, binding.span)
        binding.conditions.append(
            lambda: require(can_read(place.held(), kind), "its items are read as they are held")
        )


class Variable(Place):
    """A place that each of a form's patterns means by it."""

    def cell(self, binding: Binding) -> Cell:
        return binding.places[self]


T, K, V = Variable(), Variable(), Variable()


class Fields(Place):
    """A tuple whose fields are these places."""

    def __init__(self, *parts: Place) -> None:
        super().__init__()
        self.parts = parts

    def cell(self, binding: Binding) -> Cell:
        whole = _tuple_of([part.cell(binding) for part in self.parts])
        binding.conditions.append(lambda: require(type(whole.held()) is Tuple, "it holds pairs"))
        return whole


def _tuple_of(parts: Sequence[Cell]) -> Cell:
    whole = Cell()
    whole.stored[Tuple((NEVER,) * len(parts))] = None
    whole.parts += parts
    return whole


class Sought(Pattern):
    """A value that is compared with those in a place, and is not stored."""

    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place

    def bind(self, binding: Binding, kind: Type, cells: Iterator[Cell]) -> Prepare:
        place, own = self.place.cell(binding), take(kind, cells)
        for cell in out_of_sight(kind, iter(own)):
            cell.make_real(Escape("it is compared with an item", binding.span))

        def compares() -> None:
            letters = signature(as_unboxed(kind, iter(own)))
            require(letters and letters == signature(place.held()), f"its items are like {kind}")

        binding.conditions.append(compares)
        return lambda m, datum: datum


class Default(Pattern):
    """A value that is the result in place of an item. The expansion gets it as it is."""

    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place

    def bind(self, binding: Binding, kind: Type, cells: Iterator[Cell]) -> Prepare:
        self.place.cell(binding).read(kind, cells, binding.span)
        return lambda m, datum: datum


class Of(Pattern):
    """A container of one of some classes, with these places. As the result, it is a new one."""

    def __init__(self, classes: Sequence[type], *places: Place) -> None:
        super().__init__(lambda kind: type(kind) is Object and kind.python_class in classes)
        self.places = places

    def bind(self, binding: Binding, kind: Type, cells: Iterator[Cell]) -> Prepare:
        binding.containers.append(cell := next(cells))
        for position, place in enumerate(self.places):
            cell.part(position).unify(place.cell(binding))
        return partial(_opened, cell)

    def bind_result(self, binding: Binding, kind: Type, cells: Iterator[Cell]) -> None:
        assert isinstance(kind, Object)
        self.bind(binding, kind, cells)
        binding.result = cell = binding.containers[-1]
        binding.made.append(cell)
        if kind.python_class is not defaultdict:  # whose form names its factory
            cell.root.makers[kind.python_class, None] = None


LIST, SEQUENCE, SET = partial(Of, [list]), partial(Of, SEQUENCES), partial(Of, [set])
MUTABLE, MAPPING = partial(Of, [list, deque]), partial(Of, MAPPINGS)


def _opened(cell: Cell, m: Caller, datum: Record) -> Any:
    kind = cell.layout()
    if isinstance(datum.type, Object) and is_view(datum.type):
        kind = evolve(kind, view=datum.type.python_class)
    return kind.at(m, datum.fields[0])


class _First(Pattern):
    """A result that is held as the first operand is: itself, a view of it or a cursor over it."""

    def bind_result(self, binding: Binding, kind: Type, cells: Iterator[Cell]) -> None:
        binding.containers[0].unify(next(cells))


class CursorPattern(Pattern):
    """A loop's cursor. The expansion gets its owner, and the layout of what it runs over."""

    def bind(self, binding: Binding, kind: Type, cells: Iterator[Cell]) -> Prepare:
        binding.containers.append(cell := next(cells))
        return lambda m, datum: (datum.fields[0], cell.layout())


class _IndexPattern(Pattern):
    def bind(self, binding: Binding, kind: Type, cells: Iterator[Cell]) -> Prepare:
        return lambda m, word: word.cast(INT)


PLAIN, SLICE, FLAG = Pattern(), Pattern(is_slice), Pattern(lambda kind: kind is BOOL)
INDEX = _IndexPattern(lambda kind: is_index(kind) and kind is not UINT64)
FIRST = _First(lambda kind: isinstance(kind, Object) and kind != OBJECT)
CURSOR = CursorPattern(lambda kind: isinstance(kind, Cursor))


class Source(NamedTuple):
    """Something iterable, while an expansion is built."""

    item: Type
    size: Word
    each: Callable[[Visit], None]
    """Visits the items, which are not counted."""
    container: Any = None
    """The unboxed container that it is, if any."""


class Each(Pattern):
    """Anything iterable that needs no interpreter. Its items go to a place."""

    def __init__(
        self,
        place: Place,
        *,
        only: Sequence[type] = (),
        but: Sequence[type] = (),
        takes_fixed: bool = True,
    ) -> None:
        def accepts(kind: Type) -> bool:
            is_vector = isinstance(kind, Array) and kind.ndim == 1
            is_fixed = is_vector or isinstance(kind, (Tuple, List, Range))
            if not (is_container(kind) or is_view(kind) or (takes_fixed and is_fixed)):
                return False
            python_class = getattr(kind, "python_class", None)
            return python_class not in but and (not only or python_class in only)

        super().__init__(accepts)
        self.place = place

    def bind(self, binding: Binding, kind: Type, cells: Iterator[Cell]) -> Prepare:
        place, span = self.place.cell(binding), binding.span
        binding.conditions.append(place.held)
        if isinstance(kind, Object):
            binding.containers.append(cell := next(cells))
            if kind.python_class is ItemsView:
                place.unify(_tuple_of([cell.part(0), cell.part(1)]))
            else:
                place.unify(cell.part(int(kind.python_class is ValuesView)))
            return lambda m, datum: _unboxed_source(_opened(cell, m, datum), place.held())
        if isinstance(kind, (Tuple, List)):
            for item in kind.items:
                binding.made += place.store(item, cells, span)
        else:
            place.store(kind.item if isinstance(kind, Array) else INT, cells, span)
            take(kind, cells)
        return lambda m, datum: _plain_source(m, datum, place.held())


def _unboxed_source(container: Any, item: Type) -> Source:
    def each(visit: Visit) -> None:
        container.each(lambda datum: visit(convert(container.m, datum, item)))

    return Source(item, container.size, each, container)


def _plain_source(m: Caller, whole: Record, item: Type) -> Source:
    if isinstance(whole.type, (Tuple, List)):

        def each_field(visit: Visit) -> None:
            for part in whole.fields:
                visit(held_as(m, part, item))

        return Source(item, m.constant(INT, len(whole.fields)), each_field)
    is_array = isinstance(whole, ArrayValue)
    size = whole.shape[0] if isinstance(whole, ArrayValue) else count_of(whole).cast(INT)
    size = size if is_array else (size < 0).select(INT.max, size)

    def each(visit: Visit) -> None:
        with m.count(size) as at:
            if isinstance(whole, ArrayValue):
                visit(convert(m, whole.load([at]), item))
            else:
                visit(convert(m, whole.fields[0] + at * whole.fields[2], item))
        m.spend(size)

    return Source(item, size, each)


class Call(NamedTuple):
    """What an expansion is given besides its operands."""

    m: Caller
    original: PythonCall
    operands: Sequence[Datum]
    made: Unboxed | None
    """The layout of the result, if that is a new container."""

    @property
    def function(self) -> Any:
        """What the program calls."""
        return self.original.function

    def new(self) -> Any:
        """The container that will be the result, as yet empty."""
        assert self.made
        return self.made.new(self.m)

    def as_result(self, value: Any) -> Any:
        """A datum or a container, in the type that the program expects."""
        m, kind = self.m, self.original.result
        if kind is NEVER or getattr(value, "type", None) is NEVER:
            return blank(m, kind)
        if value is None:
            return m.literal(None)
        is_datum = isinstance(value, (Word, Record))
        return read_as(m, value, kind) if is_datum else Record(kind, [value.owner])

    def fail_like(self, failed: Word, sample: Callable[[], object]) -> None:
        """Raise what `sample` does, so that the message is this Python's own."""
        try:
            sample()
        except Exception as error:
            self.m.raise_if(failed, type(error), error.args)

    def fail_in_python(self, failed: Word, *, as_if_empty: bool = False) -> None:
        """Let the interpreter raise, given a copy of the first operand or else an empty one."""
        m, function, operands = self.m, callable_for(self.original, NONE), self.operands
        if as_if_empty:
            kind: Any = operands[0].type
            function, operands = partial(on_empty, function, kind.python_class), operands[1:]
        with m.when(failed, rarely=True):
            m.call_python(function, operands, NONE)
            m.propagate_if(m.constant(BOOL, True))


class Form(NamedTuple):
    """One native operation."""

    operands: Sequence[Pattern]
    rest: Pattern | None
    """For any further operands."""
    keywords: tuple[str, ...]
    result: Pattern
    condition: Callable[[Binding, PythonCall], None] | None
    """Runs once the patterns are bound, to note whatever they cannot say."""
    expand: Callable[..., Any]

    def patterns(self, call: PythonCall, types: Sequence[Type]) -> list[Pattern] | None:
        """The pattern of each operand, if a call with these types fits."""
        if call.keywords != self.keywords or not self.result.accepts(call.result):
            return None
        patterns = list(self.operands)
        patterns += [self.rest] * (len(types) - len(patterns)) if self.rest else []
        pairs = zip(patterns, types, strict=False)
        fits = len(patterns) == len(types) and all(each.accepts(kind) for each, kind in pairs)
        return patterns if fits else None


_FORMS: dict[object, list[Form]] = defaultdict(list)


def forms_of(function: object) -> Sequence[Form]:
    """The native forms of a function, which may be any object that can be called."""
    try:
        return _FORMS.get(function, ())
    except TypeError:  # it is not hashable
        return ()


def form(
    *functions: Hashable,
    on: Sequence[Pattern] = (),
    rest: Pattern | None = None,
    keywords: tuple[str, ...] = (),
    gives: Pattern = PLAIN,
    where: Callable[[Binding, PythonCall], None] | None = None,
) -> Callable[[Function], Function]:
    """Declare the decorated expansion as the native form of some functions."""

    def add(expand: Function) -> Function:
        for function in functions:
            _FORMS[function].append(Form(on, rest, keywords, gives, where, expand))
        return expand

    return add


def comparable(binding: Binding, _call: PythonCall) -> None:
    """The condition that the values of `T` can be compared with each other."""
    place = binding.places[T]
    binding.conditions.append(
        lambda: require(
            signature(place.held()), "its items are numbers or strings, or sequences of them"
        )
    )
