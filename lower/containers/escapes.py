"""Escape analysis: which containers of a program the interpreter never needs to see.

The program is lowered once with each call of the interpreter left as a single instruction. In that
SSA a container is one word, so tuples, closures and tags need no cases here:

    a phi node, a select, an argument or a result    unifies the cells of its words
    a call that has a native form                    unifies as the form's patterns say
    any other instruction                            makes its words real

    until nothing changes:
        what is inside a real container is real
        a container that has no layout is real
        a call that cannot be native makes its words real, but for operands that it can copy
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from cfg import Span
from cfg.ir.spans import NOWHERE
from lower.containers import arrays, loops, ordering, sequences, tables  # noqa: F401  # they declare forms
from lower.containers.cells import (
    Cell,
    Escape,
    classes_within,
    is_container,
    is_view,
    out_of_sight,
    spread_reality,
    take,
)
from lower.containers.forms import Binding, Form, Prepare, forms_of
from lower.containers.readers import Copy, called, copy_for, drained_iterators
from lower.containers.sites import Site
from lower.ssa.ir import Function, Instruction, Leave
from typeinfer.ir.python_calls import PythonCall
from typeinfer.legality import Declined, legal
from typeinfer.machine import NativeFunction, Word
from typeinfer.machine.primitives import Primitive
from typeinfer.types import OWNER, Type


class Use:
    """One call of the interpreter, with a cell for each owner among its operands and its result."""

    def __init__(self, site: Site, span: Span, symbol: str, cells: Sequence[Cell]) -> None:
        self.site, self.span, self.symbol, self.cells = site, span, symbol, cells
        self.binding = Binding(span)
        self.form: Form | None = None
        """Its native form, for as long as that may serve."""
        self.prepare: list[Prepare] = []
        self.copies: dict[int, tuple[Copy, Cell]] = {}
        """By position, the operands that the interpreter can be given copies of."""
        self.is_drained = False
        """Whether it makes an iterator that is used up before any container can change."""
        self._bind()

    def _bind(self) -> None:
        call, types, cells = self.site.call, self.site.types, iter(self.cells)
        for form in forms_of(called(call)):
            if (patterns := form.patterns(call, types)) is not None:
                pairs = zip(patterns, types, strict=True)
                self.prepare = [each.bind(self.binding, kind, cells) for each, kind in pairs]
                form.result.bind_result(self.binding, call.result, cells)
                if form.condition:
                    form.condition(self.binding, call)
                self.form = form
                return

    def obstacle(self) -> Escape | None:
        """Why the call cannot be native, as things stand."""
        if not self.form:
            name = self.site.call.__name__.strip(".")
            return Escape(f"the interpreter runs `{name}` with it", self.span)
        for cell in self.binding.containers:
            if not legal(cell.root.escape is None):
                return cell.root.escape
        try:
            for condition in self.binding.conditions:
                condition()
        except Declined as declined:
            return self.declining(declined)
        return None

    def declining(self, declined: Declined) -> Escape:
        """The escape for a condition that does not hold here."""
        return Escape(f"unboxing needs that {declined}", self.span)

    def leave_to_interpreter(self, escape: Escape) -> None:
        """Make real whatever the interpreter would see."""
        self.form, cells = None, iter(self.cells)
        for position, kind in enumerate(self.site.types):
            own = take(kind, cells)
            if is_container(kind) or is_view(kind):
                inside = classes_within(own[0])
                copy = copy_for(self.site.call, position, inside, is_drained=self.is_drained)
            else:
                copy = None
            if copy:
                self.copies[position] = copy, own[0]
                own = [] if legal(copy.is_deep) else [own[0].part(0), own[0].part(1)]
            for cell in own:
                cell.make_real(escape)
        for cell in cells:
            cell.make_real(escape)


class Escapes:
    """The cells of a whole program. Its first function is the one that Python calls."""

    def __init__(self, functions: Sequence[Function], result: Type) -> None:
        self._cells: dict[object, Cell] = defaultdict(Cell)
        """For each owner word, and for each word of a result by its function and position."""
        self._functions = {function.symbol: function for function in functions}
        self.uses: dict[PythonCall, Use] = {}
        for function in functions:
            self._read(function)
        root, span = functions[0], NOWHERE
        self._escape(root.parameters, Escape("it meets a container of the caller's", span))
        owners = (at for at, word in enumerate(root.results) if word is OWNER)
        self.returned = [self._cells[root.symbol, at] for at in owners]
        """The cell of each owner in the result."""
        for cell in out_of_sight(result, iter(self.returned)):
            cell.make_real(Escape(f"it is returned in a {result}", span))
        self._native = list(self.uses.values())

    def _cell(self, word: Word) -> Cell:
        return self._cells[word] if word.constant is None else Cell()

    def _flow(self, sources: Iterable[Any], targets: Iterable[Any]) -> None:
        """Each is a word, or the key of a word of a result."""
        for pair in zip(sources, targets, strict=True):
            if any(isinstance(each, Word) and each.type is OWNER for each in pair):
                a, b = (self._cell(x) if isinstance(x, Word) else self._cells[x] for x in pair)
                a.unify(b)

    def _escape(self, words: Iterable[Word], escape: Escape) -> None:
        for word in words:
            if word.type is OWNER:
                self._cell(word).make_real(escape)

    def _read(self, function: Function) -> None:
        for block in function.blocks:
            for instruction in block.instructions:
                self._read_instruction(instruction, function.symbol)
            for edge in block.edges:
                self._flow(edge.arguments, edge.target.parameters)
            if isinstance(last := block.terminator, Leave):
                self._flow(last.results, _results_of(function))
        for call in drained_iterators(function):
            self.uses[call].is_drained = True

    def _read_instruction(self, instruction: Instruction, symbol: str) -> None:
        primitive, results, operands, detail, span = instruction
        callee = self._functions.get(detail.symbol) if type(detail) is NativeFunction else None
        if type(detail) is Site:
            cells = [self._cell(word) for word in (*operands, *results) if word.type is OWNER]
            if (known := self.uses.get(detail.call)) is None:
                self.uses[detail.call] = Use(detail, span, symbol, cells)
            else:  # a copy of a loop, or of a library function
                for a, b in zip(known.cells, cells, strict=True):
                    a.unify(b)
        elif callee and primitive is Primitive.CALL:
            self._flow(operands, callee.parameters)
            self._flow(results, _results_of(callee))
        elif primitive is Primitive.SELECT:
            self._flow(operands[1:], [*results, *results])
        elif not legal(primitive is Primitive.KEEP):
            escape = Escape("it is used as an object, or may be one from outside", span)
            self._escape((*operands, *results), escape)
            if callee:  # its address is taken, so anything may call it
                self._escape(callee.parameters, escape)
                for key in _results_of(callee):
                    self._cells[key].make_real(escape)

    def settle(self) -> None:
        """Make real all that has to be."""
        is_changing = True
        while is_changing:
            uses = self.uses.values()
            spread_reality([*self._cells.values(), *(c for use in uses for c in _cells_of(use))])
            is_changing = self._check_calls() or self._check_layouts()

    def _check_layouts(self) -> bool:
        is_changing = False
        for use in self.uses.values():
            copied = (cell for _, cell in use.copies.values())
            for cell in (*use.binding.containers, *use.binding.made, *copied):
                try:
                    if not cell.root.escape:
                        cell.layout()
                except Declined as declined:
                    is_changing |= cell.make_real(use.declining(declined))
        return is_changing

    def _check_calls(self) -> bool:
        before, self._native = self._native, []
        for use in before:
            if escape := use.obstacle():
                use.leave_to_interpreter(escape)
            else:
                self._native.append(use)
        return len(self._native) < len(before)


def _cells_of(use: Use) -> Iterator[Cell]:
    yield from use.cells
    yield from use.binding.places.values()
    for _, cell in use.copies.values():
        yield from cell.root.parts


def _results_of(function: Function) -> list[tuple[str, int]]:
    return [(function.symbol, at) for at in range(len(function.results))]
