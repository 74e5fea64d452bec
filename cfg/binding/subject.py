"""A live function's blocks as the front end made them, with who writes and reads each variable."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from types import FunctionType
from typing import Any

from cfg.binding.names import Names, is_namespace, is_variable, member
from cfg.frontend.context import translate
from cfg.frontend.scopes import Scope, Unit, function_scope
from cfg.ir.closures import LocalFunction
from cfg.ir.control import unguarded
from cfg.ir.nodes import Unbind, is_hidden
from cfg.ir.scopes import Definition, Delete, Load, Store
from cfg.ir.values import Attribute, Call, Const, Operand, SpreadCall, Value, Var


class Subject:
    """The code to be bound. A position is an index into `nodes`, which are in source order.

    Compiled code keeps a cell as a plain variable, so here a load reads it and a store writes it.
    """

    def __init__(
        self,
        names: Names,
        scope: Scope,
        unit: Unit,
        outer: Subject | None,
        tested: Sequence[ast.expr] = (),
    ) -> None:
        self.names, self.scope, self.outer = names, scope, outer
        self._translate(unit, tested)
        lists = self.code.comprehensions.items()
        if more := [syntax for variable, syntax in lists if self._is_tested(variable)]:
            self._translate(unit, [*tested, *more])

    def _is_tested(self, name: str) -> bool:
        """Whether a list goes to `any` or `all`, so that its items need not agree on a type."""
        calls = [call for call in map(value_of, self.users(name)) if type(call) is Call]
        callee = self.constant(calls[-1].callee) if calls else None
        return callee in (Const(any), Const(all))

    def _translate(self, unit: Unit, tested: Sequence[ast.expr]) -> None:
        self.code = translate(self.scope, unit, tested)
        vars(self).pop("imported", None)  # temporaries are numbered afresh
        blocks = self.code.blocks.values()
        self.nodes: list[Any] = [unguarded(node) for block in blocks for node in block]
        self.readers: dict[str, list[int]] = defaultdict(list)
        self.writers: dict[str, list[int]] = defaultdict(list)
        for position, node in enumerate(self.nodes):
            for name in node.reads():
                self.readers[name].append(position)
            for name in written_by(node):
                self.writers[name].append(position)
            if type(value := value_of(node)) is Load and value.place.home == "cell":
                self.readers[value.place.name].append(position)

    @staticmethod
    def of(function: FunctionType | LocalFunction) -> Subject:
        """Raises `CompileError` if the source is missing, has changed or is beyond the limits."""
        names = Names(function)
        tree, code, _, class_name, optimize = names.source
        unit = Unit(code.co_filename, optimize, is_limited=True)
        scope = function_scope(tree, unit, code.co_qualname, class_name, code.co_freevars)
        return Subject(names, scope, unit, None)

    @cached_property
    def scopes(self) -> dict[Definition | None, Scope]:
        """The scope of each function that is made here."""
        return {scope.definition: scope for scope in self.scope.frames()}

    @cached_property
    def reshaped(self) -> set[str]:
        """The variables whose `shape` is assigned."""
        named = (v for v in map(value_of, self.nodes) if getattr(v, "name", "") == "shape")
        stores = (value.operands for value in named if value and len(value.operands) == 2)
        return {owner.name for owner, _ in stores if type(owner) is Var}

    @cached_property
    def passed_on(self) -> Var | None:
        """The parameter `**keywords`, if it only ever ends calls, and so need not become a dict."""
        if not self.scope.signature.kwarg:
            return None
        whole = Var(name := self.code.parameters[-1])

        def ends(call: Value | None) -> bool:
            is_spread = type(call) is SpreadCall and call.keywords[-1:] == ("**",)
            return bool(call and is_spread and call.operands.index(whole) == len(call.operands) - 1)

        is_kept = self.writers[name] or name in self.scope.cells | self.scope.deleted
        return whole if not is_kept and all(map(ends, map(value_of, self.users(name)))) else None

    @cached_property
    def imported(self) -> dict[str, Const]:
        """The value of each variable that one import assigns, and nothing else."""
        found: dict[str, Const] = {}
        if not any(isinstance(each, ast.Import | ast.ImportFrom) for each in self.code.statements):
            return found
        from cfg.binding.imports import outcome

        shared = {*self.code.parameters, *self.scope.assigned_within, *self.scope.closure}
        for node in self.nodes:
            value = outcome(self.names, value_of(node), found)
            for name in written_by(node):
                if type(value) is Const and len(self.writers[name]) == 1 and name not in shared:
                    found[name] = value
        return found

    def inner(self, definition: Definition, tested: Sequence[ast.expr] = ()) -> Subject:
        """The code of a function that is made here."""
        return Subject(self.names, self.scopes[definition], self.code.unit, self, tested)

    def owner(self, cell: str) -> tuple[Subject | None, str]:
        """Whose variable a cell is, and what it is called there. None is outside the function."""
        if cell not in self.scope.closure:
            return self, cell
        return self.outer.owner(self.scope.closure[cell]) if self.outer else (None, cell)

    def is_made_once(self, name: str) -> bool:
        """Whether it is a variable of the front end's own, with a single node that writes it."""
        return is_hidden(name) and len(self.writers[name]) == 1

    def users(self, name: str) -> list[Any]:
        """The nodes that read a variable."""
        return [self.nodes[position] for position in self.readers[name]]

    def only_user(self, name: str | None) -> Any:
        """The one node that takes the result of one other, or None."""
        if name and self.is_made_once(name) and len(self.readers[name]) == 1:
            return self.nodes[self.readers[name][0]]
        return None

    def maker(self, operand: Operand) -> Any:
        """The one node that computes an operand, or None."""
        if type(operand) is Var and self.is_made_once(operand.name):
            return self.nodes[self.writers[operand.name][0]]
        return None

    def changes_during(self, variable: str, temporary: str) -> bool:
        """Whether the variable may be written between the temporary's making and its last use."""
        start = self.writers[temporary][0]
        between = self.nodes[start + 1 : max(self.readers[temporary], default=start)]
        return any(variable in written_by(node) for node in between)

    def constant(self, operand: Operand) -> Const | None:
        """The value of a name from outside, or of a dotted path through modules and classes."""
        match value_of(self.maker(operand)):
            case Load(place) if place.home == "global":
                return self.names.of_global(place.name)
            case Load(place):
                owner, name = self.owner(place.name)
                return owner.imported.get(name) if owner else self.names.of_cell(name)
            case Attribute(whole, name) if (found := self.constant(whole)) and is_namespace(found):
                return None if is_variable(found, name) else member(found, name)
        return self.imported.get(str(operand)) if type(operand) is Var else None


def value_of(node: object) -> Value | None:
    """What a node computes, if it is an `Assign` or a `Perform`."""
    return getattr(node, "value", None)


def target_of(node: object) -> str | None:
    """The variable in which a node puts its result."""
    return getattr(node, "target", None)


def written_by(node: Any) -> tuple[str, ...]:
    """The variables and cells to which a node gives a value, and the cells that it empties."""
    if isinstance(value := value_of(node), Store | Delete) and value.place.home == "cell":
        return (value.place.name,)
    return () if type(node) is Unbind else node.writes()


def intrinsic_of(value: Value | None) -> Any:
    """The function that gives this piece of syntax its meaning. A user's callee is a variable."""
    if type(value) is Call and type(value.callee) is Const and callable(value.callee.value):
        return value.callee.value
    return None
