"""What the names from outside a live function stand for. Every such value is read here."""

from types import CellType, FunctionType, ModuleType
from typing import Any

from cfg.frontend.source import Source, find_source
from cfg.ir.closures import Cell, LocalFunction
from cfg.ir.objects import Import
from cfg.ir.values import Const
from hoopl._classes import is_class_variable, is_users_class
from hoopl._reads import global_named, read


class Names:
    """A function's source, its globals, and the variables that it takes from around it."""

    def __init__(self, function: FunctionType | LocalFunction) -> None:
        self.source: Source
        self.namespace: dict[str, Any]
        self.closure: dict[str, Cell | CellType]
        self._imports: dict[Import, Const | Exception] = {}
        if isinstance(function, LocalFunction):
            self.source, self.namespace = function.source, function.namespace
            self.closure, self.captures = function.closure, function.captures
        else:
            self.source, self.namespace = find_source(function), function.__globals__
            free = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
            self.closure, self.captures = dict(free), ()

    def of_global(self, name: str) -> Const | None:
        """The value of a global or a built-in, if there is one."""
        try:
            return Const(read(global_named, self.namespace, name))
        except KeyError:
            return None

    def of_import(self, step: Import) -> Const | Exception:
        """What an import gives or raises. It is tried once, as a module that fails runs again."""
        if step not in self._imports:
            try:
                parts = step.module, self.namespace, None, step.names, step.level
                self._imports[step] = Const(read(__import__, *parts))
            except Exception as error:
                self._imports[step] = error
        return self._imports[step]

    def of_cell(self, name: str) -> Const | None:
        """The value of a free variable, unless a compiled function around this one computes it."""
        if isinstance(cell := self.closure[name], Cell):
            return cell.constant
        try:
            return Const(read(getattr, cell, "cell_contents"))
        except ValueError:  # it is still empty
            return None


def is_namespace(operand: object) -> bool:
    """Whether the operand's attributes are looked up when compiling."""
    return isinstance(operand, Const) and isinstance(operand.value, (ModuleType, type))


def is_variable(namespace: Const, name: str) -> bool:
    """Whether this attribute of a class has to be read when the code runs."""
    owner = namespace.value
    return (
        isinstance(owner, type) and is_users_class(owner) and read(is_class_variable, owner, name)
    )


def member(namespace: Const, name: str) -> Const | None:
    """The value of an attribute of a module or a class, if there is one."""
    try:
        return Const(read(getattr, namespace.value, name))
    except (AttributeError, ImportError):
        return None
