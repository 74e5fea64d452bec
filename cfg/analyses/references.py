"""What a variable refers to: a function of the program, or something with a dotted name.

This asks only what the source assigns to each name, wherever it does so. A name that is given
two different things refers to nothing.
"""

import ast
import os
from collections import defaultdict
from collections.abc import Container, Sequence
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

from cfg.frontend.files import graphs_in
from cfg.ir.control import unguarded
from cfg.ir.nodes import Assign
from cfg.ir.objects import Import, build_class
from cfg.ir.scopes import Definition, Load, MakeFunction, SourceGraph, Store
from cfg.ir.values import Attribute, Call, Const, Operand, SpreadCall, Value, Var

_MOST_STEPS = 50
"""From one name to another, as through aliases and imports. It ends a circle of them."""
_MODULES_KEPT = 64
"""The latest that were imported. Each takes a few megabytes."""


class Reference(NamedTuple):
    """What a value is known to be. Of most values, nothing is known."""

    name: str = ""
    """As it would be imported, as in `os.system` or `print`; or `.read` if the owner is unknown."""
    definition: Definition | None = None
    """The function, class or module, if its source is at hand."""
    is_bound: bool = False
    """Whether it is an instance of that class, or that method of an instance."""

    def is_among(self, names: Container[str]) -> bool:
        """Whether it has one of these names. `.read` matches that attribute of any owner."""
        return self.name in names or (
            "." in self.name and self.name[self.name.rfind(".") :] in names
        )

    def arguments(self, call: Call) -> dict[str, Sequence[Operand]] | None:
        """What a call of it may pass for each parameter, or None if it is no function at hand.

        The callee stands for its own object, in a call of a method.
        """
        if not self.definition or isinstance(self.definition.syntax, ast.ClassDef | ast.Module):
            return None
        signature, parameters = self.definition.signature, self.definition.graph.parameters
        if isinstance(call, SpreadCall):
            return dict.fromkeys(parameters, call.operands)
        split = len(call.arguments) - len(call.keywords)
        positional = call.operands[: split + 1] if self.is_bound else call.arguments[:split]
        named = dict(zip(call.keywords, call.arguments[split:], strict=True))
        count = len(signature.posonlyargs) + len(signature.args)
        found: dict[str, Sequence[Operand]] = {
            name: [named.pop(name)] if name in named else positional[:count][index : index + 1]
            for index, name in enumerate(parameters)
        }
        if signature.vararg:
            found[parameters[count + len(signature.kwonlyargs)]] = positional[count:]
        if signature.kwarg:
            found[parameters[-1]] = list(named.values())
        return found


class References:
    """Finds references. With `imports`, it reads the modules beside a file or its package."""

    def __init__(self, *, imports: bool = False) -> None:
        self._imports = imports
        self._in_use: WeakValueDictionary[Path, Definition] = WeakValueDictionary()
        self._find, self._read = cache(_find), lru_cache(_MODULES_KEPT)(self._module)

    def of(self, graph: SourceGraph, value: Value) -> Reference:
        """What a value or an operand of this graph refers to."""
        return self._of(graph.definition, value, _MOST_STEPS)

    def _of(self, scope: Definition, value: Value, steps: int) -> Reference:
        if not (steps := steps - 1):
            return Reference()
        match value:
            case Var(name):
                is_method = scope.outer and isinstance(scope.outer.syntax, ast.ClassDef)
                if is_method and name in ("self", "cls"):
                    return Reference("", scope.outer, is_bound=name == "self")
                is_given = name in scope.graph.parameters
                return Reference() if is_given else self._named(scope, name, steps) or Reference()
            case Load(place) if place.home == "cell":
                name = place.name
                while name in scope.closure and scope.outer:
                    name, scope = scope.closure[name], scope.outer
                return self._named(scope, f"cell {name}", steps) or Reference()
            case Load(place):
                found = self._named(scope, f"class {place.name}", steps)
                while scope.outer:
                    scope = scope.outer
                found = found or self._named(scope, f"global {place.name}", steps)
                return found or Reference(place.name)
            case Import(module, names, level):
                name = module.partition(".")[0] if names is None else module
                return Reference(name, self._imported(scope, name, level))
            case Attribute(owner, name):
                return self._member(self._of(scope, owner, steps), name, steps)
            case MakeFunction():
                return Reference(value.definition.qualname, value.definition)
            case Call(Const(function), arguments) if function is build_class:
                return self._of(scope, arguments[0], steps)
            case Call(callee, arguments):
                made = self._of(scope, callee, steps)
                if made.definition and isinstance(made.definition.syntax, ast.ClassDef):
                    return Reference("", made.definition, is_bound=True)
                if len(arguments) == 1 and self._is_decorated(scope, arguments[0]):
                    return self._of(scope, arguments[0], steps)
        return Reference()

    def _named(self, scope: Definition, key: str, steps: int) -> Reference | None:
        """None if the scope never assigns it."""
        if not (values := _assigned(scope).get(key)):
            return None
        return self._of(scope, values[0], steps) if len(values) == 1 else Reference()

    def _is_decorated(self, scope: Definition, operand: Value) -> bool:
        match _assigned(scope).get(str(operand)):
            case [MakeFunction() as made]:
                return bool(getattr(made.definition.syntax, "decorator_list", None))
            case [Call(_, [argument])] if str(operand)[0] == "%":
                return self._is_decorated(scope, argument)
        return False

    def _member(self, owner: Reference, name: str, steps: int) -> Reference:
        dotted, scope = f"{owner.name}.{name}", owner.definition
        if scope and isinstance(scope.syntax, ast.ClassDef):
            found = self._named(scope, f"class {name}", steps)
            syntax = found and found.definition and found.definition.syntax
            if found and isinstance(syntax, ast.FunctionDef | ast.AsyncFunctionDef):
                decorators = set(map(ast.unparse, syntax.decorator_list))
                is_bound = owner.is_bound and "staticmethod" not in decorators
                if "property" not in decorators:
                    return found._replace(is_bound=is_bound or "classmethod" in decorators)
        elif scope and isinstance(scope.syntax, ast.Module):
            found = self._named(scope, f"global {name}", steps)
            is_package = scope.graph.span.filename.endswith("__init__.py")
            if is_package and not (found and found.definition):
                return Reference(dotted, self._imported(scope, name, 1))
            return Reference(dotted, found.definition if found else None)
        return Reference(dotted)

    def _imported(self, scope: Definition, module: str, level: int) -> Definition | None:
        if not self._imports or not (file := self._find(scope.graph.span.filename, module, level)):
            return None
        return self._read(file)

    def _module(self, file: Path) -> Definition | None:
        """The same one for as long as anyone holds a part of it, so that a circle of calls ends."""
        module = self._in_use.get(file) or _module_at(file)
        return module and self._in_use.setdefault(file, module)


def _find(importer: str, module: str, level: int) -> Path | None:
    """The module's file. An absolute import starts beside the importer's outermost package."""
    folders = Path(importer).absolute().parents
    outside = (folder for folder in folders if not (folder / "__init__.py").is_file())
    for root in islice(folders, level - 1, level) if level else islice(outside, 1):
        path = root.joinpath(*module.split("."))
        for file in (path / "__init__.py", path.parent / f"{path.name}.py"):
            if os.path.isfile(file):
                return file
    return None


@lru_cache(maxsize=64)
def _assigned(scope: Definition) -> dict[str, list[Value]]:
    """What each variable and place is given. A place's key is as it is printed."""
    found: dict[str, list[Value]] = defaultdict(list)
    for node in map(unguarded, scope.graph.graph.nodes()):
        if isinstance(value := getattr(node, "value", None), Store):
            found[str(value.place)].append(value.item)
        elif isinstance(node, Assign):
            found[node.target].append(node.value)
        else:
            for name in node.writes():
                found[name].append(Const(None))
    return found


def _module_at(file: Path) -> Definition | None:
    try:
        return next(graphs_in(file.read_bytes(), str(file), every_scope=True)).definition
    except (OSError, SyntaxError):
        return None
