"""What each name in a function stands for."""

import ast
import sys
from functools import cached_property
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from cfg.frontend import syntax
from cfg.frontend.source import Definition, Source, find_source, first_line, inner_code
from cfg.ir.closures import Cell, LocalFunction
from cfg.ir.values import Const
from hoopl._reads import global_named, read


class Scope:
    """A name is a local, a variable of a compiled function around this one, or a constant."""

    def __init__(self, function: FunctionType | LocalFunction) -> None:
        self.source: Source
        self.namespace: dict[str, Any]
        self.closure: dict[str, Cell | CellType]
        if isinstance(function, LocalFunction):
            self.source, self.namespace = function.source, function.namespace
            self.closure, captures = function.closure, function.captures
        else:
            self.source, self.namespace = find_source(function), function.__globals__
            free = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
            self.closure, captures = dict(free), ()
        code = self.source.code
        self.locals = {*code.co_varnames, *code.co_cellvars}
        self.parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        if sys.version_info >= (3, 12):  # which lists a comprehension's variables among ours
            declared = {
                each.arg for each in ast.walk(self.source.tree.args) if type(each) is ast.arg
            }
            self.locals &= {*map(self.mangle, declared), *self.bindings}
        self.cells: dict[str, Cell] = {}
        """The locals that name a nested function or are read by one."""
        self.captured: dict[Cell, str] = {}
        """The extra parameter that brings in each variable from outside."""
        taken = set(self.locals)
        for cell in captures:
            name = f"{cell.name}'" if cell.name[0] == "$" else cell.name
            while name in taken:
                name += "'"
            taken.add(name)
            self.captured[cell] = name

    def new_local(self, like: str) -> str:
        """A variable that no name in the source means."""
        name = f"{like.lstrip('_') or like[:1]}'"
        while name in self.locals or name in self.captured.values():
            name += "'"
        self.locals.add(name)
        return name

    def mangle(self, name: str) -> str:
        """In `class C`, the name `__x` means `_C__x`."""
        if name[:2] == "__" and name[-2:] != "__" and (owner := self.source.class_name.lstrip("_")):
            return f"_{owner}{name}"
        return name

    def constant(self, node: ast.expr) -> Const | None:
        """The value of a name from outside, or of a dotted path through modules and classes."""
        path = []
        while isinstance(node, ast.Attribute):
            path.append(node.attr)
            node = node.value
        found = self.constant_named(self.mangle(node.id)) if isinstance(node, ast.Name) else None
        for name in reversed(path):
            if not is_namespace(found):
                return None
            assert found
            try:
                found = Const(read(getattr, found.value, self.mangle(name)))
            except (AttributeError, ImportError):
                return None
        return found

    def constant_named(self, name: str) -> Const | None:
        if name in self.locals:
            return None
        if name == "__debug__":
            return Const(not self.source.optimize)
        if isinstance(cell := self.closure.get(name), Cell):
            return None
        try:
            if cell is not None:
                return Const(read(getattr, cell, "cell_contents"))
            return Const(read(global_named, self.namespace, name))
        except (ValueError, KeyError):  # the cell is still empty, or nothing has the name
            return None

    def function_named(self, node: ast.expr) -> LocalFunction | None:
        """The nested function that this name always means, if there is one."""
        if not isinstance(node, ast.Name):
            return None
        name = self.mangle(node.id)
        cell = self.cells.get(name) or self.closure.get(name)
        return cell.function if isinstance(cell, Cell) else None

    def nested_source(self, tree: Definition) -> Source:
        """The source of a function that is defined inside this one."""
        if isinstance(tree, ast.FunctionDef) and (code := self._defs.get(first_line(tree))):
            return self.source._replace(tree=tree, code=code)
        # Lambdas can share a line, and dead code has no code object, so these are compiled again.
        names = {self.mangle(node.id) for node in ast.walk(tree) if isinstance(node, ast.Name)}
        visible = [name for name in names if name in self.locals or name in self.closure]
        code = self.source._replace(tree=tree).recompile(visible)
        qualname = f"{self.source.code.co_qualname}.<locals>.{code.co_name}"
        return self.source._replace(tree=tree, code=code.replace(co_qualname=qualname))

    @cached_property
    def _defs(self) -> dict[int, CodeType]:
        codes = inner_code(self.source.code)
        return {code.co_firstlineno: code for code in codes if code.co_name.isidentifier()}

    def cell(self, name: str) -> Cell:
        """The cell through which nested functions see this local."""
        if name not in self.cells:
            self.cells[name] = Cell(name, self.is_bound_once(name) and name not in self._in_loops)
        return self.cells[name]

    def is_bound_once(self, name: str) -> bool:
        return len(self.bindings.get(name, ())) + (name in self.parameters) == 1

    @cached_property
    def bindings(self) -> dict[str, list[tuple[int, int]]]:
        """Where each local is assigned."""
        found: dict[str, list[tuple[int, int]]] = {}
        for statement in self._body:
            for name, node in syntax.bindings(statement):
                found.setdefault(self.mangle(name), []).append(syntax.position(node))
        return found

    @cached_property
    def _in_loops(self) -> set[str]:
        nodes = (node for statement in self._body for node in syntax.in_scope(statement))
        loops = (node for node in nodes if isinstance(node, (ast.For, ast.While)))
        return {self.mangle(name) for loop in loops for name, _ in syntax.bindings(loop)}

    @property
    def _body(self) -> list[ast.stmt] | list[ast.expr]:
        body = self.source.tree.body
        return body if isinstance(body, list) else [body]


def is_namespace(operand: object) -> bool:
    """Whether the operand's attributes are looked up when compiling."""
    return isinstance(operand, Const) and isinstance(operand.value, (ModuleType, type))
