"""Nested functions, lifted out: what one reads of its surroundings becomes extra parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from types import CellType, CodeType, FunctionType
from typing import Any, Self

from cfg.ir.flags import CO_VARARGS, CO_VARKEYWORDS
from cfg.ir.values import Const, Operand, Value
from hoopl._frozen import frozen


class Cell:
    """A variable that nested functions read, or the value of one of their defaults."""

    def __init__(self, name: str, is_final: bool, is_shared: bool = False) -> None:
        self.name = name
        self.is_final = is_final
        """Whether it keeps the first value that it gets."""
        self.is_shared = is_shared
        """Whether a nested function assigns it. What is captured is then Python's own cell."""
        self.constant: Const | None = None
        """Set if the variable only ever holds what one import gives."""
        self.function: LocalFunction | None = None
        """Set if the variable only ever names this function. Then it needs no value: whoever
        reads it captures what the function captures, which is how recursion stays finite."""


class LocalFunction:
    """One `def` or `lambda` inside a compiled function. It is equal only to itself."""

    def __init__(
        self,
        source: Any,
        namespace: dict[str, Any],
        closure: dict[str, Cell | CellType],
        defaults: dict[str, Cell],
    ) -> None:
        self.source = source
        """What the front end translates when it is asked for this function's graph."""
        self.code: CodeType = source.code
        self.name = self.code.co_name
        self.namespace = namespace
        self.closure = closure
        """Each free variable. Python's own cells come from outside the compiled function."""
        self.defaults = defaults
        self.parameters = self.code.co_varnames[
            : self.code.co_argcount + self.code.co_kwonlyargcount
        ]

    def __repr__(self) -> str:
        return f"<local function {self.name}>"

    def cells_read(self) -> list[Cell]:
        """The variables that a call may read, itself or through the functions that they name."""
        found: dict[Cell, None] = {}
        pending = [self]
        while pending:
            for cell in pending.pop().closure.values():
                if isinstance(cell, Cell) and cell not in found:
                    found[cell] = None
                    if cell.function:
                        pending.append(cell.function)
        return list(found)

    @cached_property
    def captures(self) -> tuple[Cell, ...]:
        """What each captured operand holds. The function's own defaults come first."""
        cells = list(self.defaults.values())
        for cell in self.cells_read():
            cells += cell.function.defaults.values() if cell.function else [cell]
        return tuple(dict.fromkeys(cells))

    def bind(self, positional_count: int, keywords: Sequence[str]) -> list[Any]:
        """For each parameter, its index in `(*arguments, *captured)`.

        `*args` has a tuple of them. So has `**keywords`, which starts with a constant of the names.
        """
        count = positional_count + len(keywords)
        named = {keyword: index for index, keyword in enumerate(keywords, positional_count)}
        own = self._binder(*range(positional_count), **named)
        if self.code.co_flags & CO_VARKEYWORDS:
            own[-1] = Const(tuple(own[-1])), *own[-1].values()
        captured = range(count, count + len(self.captures))
        return [*(captured[~at] if type(at) is int and at < 0 else at for at in own), *captured]

    @cached_property
    def _binder(self) -> Callable[..., list[Any]]:
        """A function with this signature that returns its arguments, so CPython does the binding.

        The default that is captured at index `i` is `~i`.
        """
        signature = list(self.parameters)
        rest = [self.code.co_varnames[len(signature)]] if self.code.co_flags & CO_VARARGS else []
        if rest or self.code.co_kwonlyargcount:
            signature.insert(self.code.co_argcount, "*" + "".join(rest))
        if self.code.co_posonlyargcount:
            signature.insert(self.code.co_posonlyargcount, "/")
        if self.code.co_flags & CO_VARKEYWORDS:
            rest.append(self.code.co_varnames[len(self.parameters) + len(rest)])
            signature.append(f"**{rest[-1]}")
        binder: FunctionType = eval(
            f"lambda {', '.join(signature)}: [{', '.join([*self.parameters, *rest])}]", {}
        )
        binder.__qualname__ = self.code.co_qualname
        self._set_defaults(binder, {name: ~index for index, name in enumerate(self.defaults)})
        return binder

    def instantiate(self, captured: Sequence[Any]) -> FunctionType:
        """The Python function that has captured these values."""
        values = dict(zip(self.captures, captured, strict=True))
        cells = {
            cell: values[cell] if cell.is_shared else CellType(values.get(cell))
            for cell in self.cells_read()
        }
        for cell, filled in cells.items():
            if cell.function:
                filled.cell_contents = cell.function._over(cells, values)
        return self._over(cells, values)

    def _over(self, cells: dict[Cell, CellType], values: dict[Cell, Any]) -> FunctionType:
        free = (self.closure[name] for name in self.code.co_freevars)
        closure = tuple(cells[cell] if isinstance(cell, Cell) else cell for cell in free)
        function = FunctionType(self.code, self.namespace, closure=closure)
        self._set_defaults(function, {name: values[cell] for name, cell in self.defaults.items()})
        vars(function).update(definition=self, captured=tuple(map(values.get, self.captures)))
        return function

    def _set_defaults(self, function: FunctionType, defaults: dict[str, Any]) -> None:
        positional = self.parameters[: self.code.co_argcount]
        function.__defaults__ = tuple(defaults[name] for name in positional if name in defaults)
        function.__kwdefaults__ = {
            name: value for name, value in defaults.items() if name not in positional
        }


@frozen
class MakeClosure(Value):
    """A nested function together with the present values of what it captures."""

    definition: LocalFunction
    captured: tuple[Operand, ...]

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.captured

    removable = True

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return type(self)(self.definition, tuple(operands))

    def compute(self, *arguments: Any) -> Any:
        return self.definition.instantiate(arguments)

    def __str__(self) -> str:
        return f"closure {self.definition.name}[{', '.join(map(str, self.captured))}]"
