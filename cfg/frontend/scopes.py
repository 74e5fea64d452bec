"""Where each name lives, by Python's rules of scope, found from the syntax alone."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, TypeAlias

from cfg.ir.scopes import NAMESPACE, Definition, Place
from hoopl._tuples import NamedTuple

Kind: TypeAlias = Literal[
    "module", "class", "function", "annotation", "comprehension", "type parameters"
]

ARGUMENT = "$0"
"""The one parameter of a generator expression or a class body: its iterator, or its namespace."""
OWN_CLASS = "__class__'"
"""The cell in which methods find their class. A class body may see an outer `__class__` too."""
CONDITIONAL_ANNOTATIONS = "__conditional_annotations__"
_CLASS_CELLS = "__class__", NAMESPACE, CONDITIONAL_ANNOTATIONS

NO_PARAMETERS = ast.arguments([], [], None, [], [], None, [])
_ONE_PARAMETER = ast.arguments([ast.arg(ARGUMENT)], [], None, [], [], None, [])


class Unit(NamedTuple):
    """How one file is to be translated."""

    filename: str
    optimize: int = 0
    annotations: Literal["eager", "lazy", "text", "ignored"] = "ignored"
    is_limited: bool = False
    """Whether the compiler's limits on size and nesting hold."""


def annotation_mode(is_future: bool) -> Literal["eager", "lazy", "text"]:
    """What this Python does with annotations, with or without the import from `__future__`."""
    if is_future:
        return "text"
    return "lazy" if sys.version_info >= (3, 14) else "eager"


class Scope:
    """The names of one block of code.

    Comprehensions and lists of type parameters are inlined: their variables are renamed, and
    belong to the `frame` around them. Each other scope is its own frame, and has a graph.
    """

    def __init__(self, kind: Kind, syntax: Any, name: str, parent: Scope | None) -> None:
        self.kind, self.syntax, self.name, self.parent = kind, syntax, name, parent
        is_inlined = kind in ("comprehension", "type parameters")
        self.frame: Scope = parent.frame if parent and is_inlined else self
        self.class_name: str = parent.class_name if parent else ""
        self.private: dict[str, str] = parent.private if parent and kind != "class" else {}
        """The type parameters of a class, which its name mangles even outside its body."""
        self.qualname = name
        self.signature = NO_PARAMETERS
        self.inner: dict[object, Scope] = {}
        self.bound: dict[str, str] = {}
        """Each name that is local here, and its variable in the frame."""
        self.used: set[str] = set()
        self.globals: set[str] = set()
        self.nonlocals: dict[str, ast.stmt] = {}
        self.deleted: set[str] = set()
        self.reassigned: set[str] = set()
        """The targets of `:=`, which can change between a read and the use of its value."""
        self.cells: set[str] = set()
        self.assigned_within: set[str] = set()
        """The cells that a nested frame may assign."""
        self.closure: dict[str, str] = {}
        self.renamed: set[str] = set()
        self.places: dict[str, Place] = {}
        self.annotated: list[ast.AnnAssign] = []
        self.is_generator = self.is_async = False
        self.definition: Definition | None = None

    def mangle(self, name: str) -> str:
        """In `class C`, the name `__x` means `_C__x`."""
        if name[:2] != "__" or name[-2:] == "__" or "." in name:
            return name
        owner = self.private.get(name, self.class_name).lstrip("_")
        return f"_{owner}{name}" if owner else name

    def place(self, name: str) -> Place:
        """Where a name that the source spells so lives."""
        return self.places[self.mangle(name)]

    def bind(self, name: str) -> None:
        name = self.mangle(name)
        self.used.add(name)
        if name not in self.bound:
            self.bound[name] = name if self.frame is self else fresh_name(name, self.frame.renamed)

    def open(self, kind: Kind, key: object, syntax: Any, name: str = "") -> Scope:
        """A new scope directly inside this one, which `inner[key]` finds."""
        scope = self.inner[key] = Scope(kind, syntax, name, self)
        frame = self.frame
        if frame.kind != "module" and self.mangle(name) not in frame.globals:
            has_locals = frame.kind != "class" and type(frame.syntax) is not ast.GeneratorExp
            joint = ".<locals>." if has_locals else "."
            scope.qualname = f"{frame.qualname}{joint}{name}"
        return scope

    def frames(self) -> Iterator[Scope]:
        """The scopes directly inside this one that have graphs of their own."""
        for scope in self.inner.values():
            if scope.frame is scope:
                yield scope
            else:
                yield from scope.frames()


def fresh_name(like: str, taken: set[str]) -> str:
    """A variable that no name in the source means. It is added to those that are taken."""
    name = f"{like}'"
    while name in taken:
        name += "'"
    taken.add(name)
    return name


def parameters_of(signature: ast.arguments) -> list[ast.arg]:
    """In the order of a graph's parameters, which is that of a code object's."""
    variadic = filter(None, (signature.vararg, signature.kwarg))
    return [*signature.posonlyargs, *signature.args, *signature.kwonlyargs, *variadic]


def module_scope(tree: ast.Module, unit: Unit) -> Scope:
    """The scopes of a whole file."""
    scope = Scope("module", tree, "<module>", None)
    _Collector(unit).collect(scope, tree.body)
    return scope


def function_scope(
    tree: Any, unit: Unit, qualname: str, class_name: str, free: Iterable[str]
) -> Scope:
    """The scopes of one function, given the variables that it takes from outside."""
    outer = Scope("function", None, "", None)
    outer.bound = {name: name for name in free}
    outer.class_name = class_name
    scope = outer.open("function", tree, tree, getattr(tree, "name", "<lambda>"))
    scope.qualname = qualname
    scope.closure = dict(outer.bound)
    _Collector(unit).collect(scope, _take_parameters(scope, tree))
    return scope


def _take_parameters(scope: Scope, tree: Any) -> list[Any]:
    """Bind a function's parameters, and give its body."""
    scope.signature = tree.args
    scope.is_async = type(tree) is ast.AsyncFunctionDef
    for parameter in parameters_of(tree.args):
        scope.bind(parameter.arg)
    return tree.body if type(tree.body) is list else [tree.body]


_LEAVES = frozenset({"ctx", "op", "ops", "type_comment", "kind"})


class _Collector:
    """Notes what each scope binds and uses. A worklist stands in for recursion."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._work: list[tuple[Scope, list[Any]]] = []
        self._fields: dict[type, list[str]] = {}

    def collect(self, root: Scope, body: list[Any]) -> None:
        self._visit_later(root, body)
        for scope, nodes in self._work:
            self._visit(scope, nodes)
            if scope.annotated and self._unit.annotations == "lazy":
                self._annotate_body(scope)
        for scope, _ in self._work:
            for name in (*scope.globals, *scope.nonlocals):
                scope.bound.pop(name, None)
        for scope in dict.fromkeys(scope for scope, _ in self._work):
            scope.places = {name: self._resolve(scope, name) for name in scope.used}
        for scope, _ in self._work:  # only now is it known which locals are shared
            for name, place in scope.places.items():
                if place.home == "local" and place.name in scope.frame.cells:
                    scope.places[name] = place._replace(home="cell")

    def _visit_later(self, scope: Scope, nodes: Iterable[Any]) -> None:
        self._work.append((scope, list(nodes)))

    def _visit(self, scope: Scope, nodes: list[Any]) -> None:
        pending, fields = nodes[::-1], self._fields
        while pending:
            kind = type(node := pending.pop())
            if kind is ast.Name:
                if type(node.ctx) is ast.Load:
                    scope.used.add(scope.mangle(node.id))
                    if node.id == "super" and scope.frame.kind == "function":
                        scope.used.add("__class__")
                else:
                    self._bind(scope, node.id, is_deleted=type(node.ctx) is ast.Del)
            elif kind is list:
                pending += reversed(node)
            elif kind is ast.Attribute:
                pending.append(node.value)
            elif kind is ast.Constant:
                continue
            elif rule := _RULES.get(kind.__name__):
                pending.append(rule(self, scope, node))
            else:
                if (names := fields.get(kind)) is None:
                    every = reversed(getattr(kind, "_fields", ()))
                    names = fields[kind] = [name for name in every if name not in _LEAVES]
                for name in names:
                    pending.append(getattr(node, name))

    def _bind(self, scope: Scope, name: str, is_deleted: bool = False) -> None:
        scope.bind(name)
        if is_deleted:
            scope.deleted.add(scope.mangle(name))

    # Each rule gives the parts of its node that belong to the same scope.

    def _function(self, scope: Scope, node: Any) -> object:
        name = getattr(node, "name", "<lambda>")
        if type(node) is not ast.Lambda:
            scope.bind(name)
        around = self._type_parameters(scope, node)
        inner = around.open("function", node, node, name)
        self._visit_later(inner, _take_parameters(inner, node))
        if annotations := annotations_of(node):
            if self._unit.annotations == "lazy":
                keys = [ast.Constant(scope.mangle(each)) for each in annotations]
                self._annotate(around, node, keys, list(annotations.values()))
            elif self._unit.annotations == "eager":
                self._visit_later(around, annotations.values())
        return [getattr(node, "decorator_list", None), node.args.defaults, node.args.kw_defaults]

    def _class(self, scope: Scope, node: ast.ClassDef) -> object:
        scope.bind(node.name)
        around = self._type_parameters(scope, node)
        inner = around.open("class", node, node, node.name)
        inner.class_name, inner.signature = node.name, _ONE_PARAMETER
        self._visit_later(around, [*node.bases, *node.keywords])
        self._visit_later(inner, node.body)
        return node.decorator_list

    def _type_alias(self, scope: Scope, node: Any) -> object:
        self._thunk(self._type_parameters(scope, node), node.value, node.name.id)
        return node.name

    def _type_parameters(self, scope: Scope, node: Any) -> Scope:
        if not (parameters := getattr(node, "type_params", None)):
            return scope
        inner = scope.open("type parameters", (node, "type parameters"), node)
        self._visit_later(inner, ())
        if isinstance(node, ast.ClassDef):
            inner.private = {parameter.name: node.name for parameter in parameters}
        for parameter in parameters:
            inner.bind(parameter.name)
            for field in ("bound", "default_value"):
                if lazy := getattr(parameter, field, None):
                    self._thunk(inner, lazy, parameter.name)
        return inner

    def _thunk(self, scope: Scope, body: ast.expr, name: str) -> None:
        """An expression that is evaluated only when its value is asked for."""
        tree = ast.copy_location(ast.Lambda(NO_PARAMETERS, body), body)
        inner = scope.open("annotation", (body, "thunk"), tree, name)
        self._visit_later(inner, [body])

    def _annotate(self, scope: Scope, owner: Any, keys: list[Any], values: list[Any]) -> None:
        """The function `__annotate__`, written out as a lambda."""
        from cfg.ir.objects import check_format

        checker: Any = check_format
        check = ast.Call(ast.Constant(checker), [ast.Name(ARGUMENT, ast.Load())], [])
        tree = ast.Lambda(_ONE_PARAMETER, ast.BoolOp(ast.Or(), [check, ast.Dict(keys, values)]))
        ast.fix_missing_locations(ast.copy_location(tree, owner))
        inner = scope.open("annotation", (owner, "annotate"), tree, "__annotate__")
        self._visit_later(inner, _take_parameters(inner, tree))

    def _annotate_body(self, scope: Scope) -> None:
        """In a class, an annotation inside another statement counts only if that has run."""
        keys: list[ast.expr | None] = []
        values: list[ast.expr] = []
        for index, node in enumerate(scope.annotated):
            assert isinstance(node.target, ast.Name)
            key = ast.Constant(scope.mangle(node.target.id))
            if scope.kind == "module" or node in scope.syntax.body:
                keys.append(key)
                values.append(node.annotation)
            else:
                ran = ast.Name(CONDITIONAL_ANNOTATIONS, ast.Load())
                test = ast.Compare(ast.Constant(index), [ast.In()], [ran])
                keys.append(None)
                values.append(ast.IfExp(test, ast.Dict([key], [node.annotation]), ast.Dict([], [])))
        self._annotate(scope, scope.syntax, keys, values)

    def _annotated(self, scope: Scope, node: ast.AnnAssign) -> object:
        is_kept = scope.kind != "function"
        if is_kept and node.simple:
            scope.annotated.append(node)
        is_evaluated = is_kept and self._unit.annotations == "eager"
        is_idle = type(node.target) is ast.Name and not node.simple and not node.value  # `(x): int`
        return [node.value, not is_idle and node.target, is_evaluated and node.annotation]

    def _comprehension(self, scope: Scope, node: Any) -> object:
        if type(node) is ast.GeneratorExp:
            inner = scope.open("function", node, node, "<genexpr>")
            inner.signature, inner.is_generator = _ONE_PARAMETER, True
        else:
            inner = scope.open("comprehension", node, node)
        first, *others = node.generators
        inner.frame.is_async |= any(each.is_async for each in node.generators)
        results = [node.key, node.value] if type(node) is ast.DictComp else [node.elt]
        self._visit_later(inner, [first.target, first.ifs, others, results])
        return first.iter

    def _named(self, scope: Scope, node: ast.NamedExpr) -> object:
        """The target of `:=` belongs to the scope around all comprehensions."""
        owner, name = scope, scope.mangle(node.target.id)
        while owner.kind == "comprehension" or type(owner.syntax) is ast.GeneratorExp:
            assert owner.parent
            owner = owner.parent
        owner.bind(name)
        owner.frame.reassigned.add(name)
        if owner.frame is not scope.frame:
            owner.frame.assigned_within.add(name)
        scope.used.add(name)
        return node.value

    def _suspension(self, scope: Scope, node: Any) -> object:
        if type(node) is ast.Await:
            scope.frame.is_async = True
        else:
            scope.frame.is_generator = True
        return node.value

    def _declaration(self, scope: Scope, node: ast.Global | ast.Nonlocal) -> None:
        names = list(map(scope.mangle, node.names))
        scope.used.update(names)
        if type(node) is ast.Global:
            scope.globals.update(names)
        else:
            scope.nonlocals.update(dict.fromkeys(names, node))

    def _alias(self, scope: Scope, node: ast.alias) -> None:
        scope.bind(node.asname or node.name.partition(".")[0])

    def _capture(self, scope: Scope, node: Any) -> object:
        """A handler or a pattern, which holds the name that it binds as a string."""
        if name := getattr(node, "rest" if type(node) is ast.MatchMapping else "name"):
            self._bind(scope, name, is_deleted=type(node) is ast.ExceptHandler)
        return list(ast.iter_child_nodes(node))

    def _resolve(self, scope: Scope, name: str) -> Place:
        """Search outward. Code in a function does not see the names of the classes around it."""
        owner: Scope | None = scope
        sees_class, class_first = True, False
        while owner and owner.kind != "module":
            if owner.kind != "class":
                if name in owner.globals:
                    break
                if name in owner.bound:
                    return self._share(scope, owner, name, owner.bound[name], class_first)
                sees_class = sees_class and owner.kind in ("annotation", "type parameters")
            elif name in _CLASS_CELLS and owner is not scope:
                variable = OWN_CLASS if name == "__class__" else name
                return self._share(scope, owner, name, variable, class_first=False)
            elif sees_class:
                if name in owner.globals:
                    return Place(name, "global")
                if owner.frame is not scope.frame:
                    self._share(scope, owner, NAMESPACE, NAMESPACE, class_first=False)
                if name in owner.bound:
                    return Place(name, "class")
                sees_class, class_first = False, True
            owner = owner.parent
        if statement := scope.nonlocals.get(name):
            message = f"no binding for nonlocal '{name}' found"
            raise syntax_error(message, self._unit, statement.lineno, statement.col_offset)
        return Place(name, "global", class_first)

    def _share(
        self, scope: Scope, owner: Scope, name: str, variable: str, class_first: bool
    ) -> Place:
        """The place of a variable of `owner`, which is handed down through any frames between."""
        frame = scope.frame
        if frame is owner.frame:
            return Place(variable, "local")
        owner.frame.cells.add(variable)
        if name in scope.nonlocals:
            owner.frame.assigned_within.add(variable)
        while frame is not owner.frame:
            assert frame.parent
            outer = frame.parent.frame
            frame.closure[name] = variable if outer is owner.frame else name
            frame = outer
        return Place(name, "cell", class_first)


_RULES: dict[str, Callable[[_Collector, Scope, Any], object]] = {
    name: rule
    for names, rule in [
        ("FunctionDef AsyncFunctionDef Lambda", _Collector._function),
        ("ClassDef", _Collector._class),
        ("TypeAlias", _Collector._type_alias),
        ("AnnAssign", _Collector._annotated),
        ("ListComp SetComp DictComp GeneratorExp", _Collector._comprehension),
        ("NamedExpr", _Collector._named),
        ("Yield YieldFrom Await", _Collector._suspension),
        ("Global Nonlocal", _Collector._declaration),
        ("alias", _Collector._alias),
        ("ExceptHandler MatchAs MatchStar MatchMapping", _Collector._capture),
    ]
    for name in names.split()
}


def annotations_of(node: Any) -> dict[str, ast.expr]:
    """A function's annotations, in the order in which CPython evaluates them."""
    given = node.args
    parameters = *given.args, *given.posonlyargs, given.vararg, *given.kwonlyargs, given.kwarg
    found = {each.arg: each.annotation for each in parameters if each and each.annotation}
    if returns := getattr(node, "returns", None):
        found["return"] = returns
    return found


def syntax_error(message: str, unit: Unit, lineno: int, column: int) -> SyntaxError:
    """For what parses, but has no meaning."""
    return SyntaxError(message, (unit.filename, lineno, column + 1, None))
