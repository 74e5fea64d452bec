"""Operations on objects and modules that only Python's own runtime can carry out."""

import types
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, Self, TypeVarTuple

from cfg.ir.values import Attribute, Operand, Value
from hoopl._frozen import frozen


@frozen
class SetAttribute(Value):
    """`owner.name = item`, which gives None."""

    owner: Operand
    name: str
    item: Operand

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.owner, self.item

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return type(self)(operands[0], self.name, operands[1])

    def compute(self, *arguments: Any) -> None:
        setattr(arguments[0], self.name, arguments[1])

    def __str__(self) -> str:
        return f"{self.owner}.{self.name} = {self.item}"


@frozen
class Import(Value):
    """What `__import__` gives: the module itself if there are `names`, or else its top package."""

    module: str
    names: tuple[str, ...] | None = None
    level: int = 0

    def __str__(self) -> str:
        return f"import {'.' * self.level}{self.module}"


class ImportFrom(Attribute):
    """A name of a module, as `from module import name` finds it."""

    __slots__ = ()

    @property
    def function(self) -> Callable[..., Any]:
        return partial(_import_from, name=self.name)


def _import_from(module: Any, name: str) -> Any:
    return _imported(module, f"{name} as item")["item"]


def import_all(module: Any, namespace: dict[str, Any]) -> None:
    """`from module import *`."""
    namespace.update(_imported(module, "*"))


def _imported(module: Any, names: str) -> dict[str, Any]:
    """CPython's own statement finds the names, in a module that is already there."""
    found: dict[str, Any] = {}
    builtins = {"__import__": lambda *_: module}
    exec(f"from _ import {names}", {"__name__": __name__, "__builtins__": builtins}, found)
    return found


def merge_keywords(keywords: dict[str, Any], more: Any, callee: Any) -> None:
    """`**more` in a call, where a repeated key is an error that names the callee."""
    if not hasattr(more, "keys"):
        callee(**more)  # which fails before it calls
    for key in list(more.keys()):
        if key in keywords:
            callee(**{key: None}, **{key: None})
        keywords[key] = more[key]


def build_class(
    body: Callable[[Any], None],
    name: str,
    parameters: tuple[Any, ...],
    bases: tuple[Any, ...],
    keywords: dict[str, Any],
) -> Any:
    """What a `class` statement makes. `body` fills the namespace."""
    cells = []

    def fill(namespace: Any) -> None:
        if parameters:
            namespace["__type_params__"] = parameters
        body(namespace)
        if isinstance(namespace, dict):
            cells.append(dict.get(namespace, "__classcell__"))

    made = types.new_class(name, (*bases, *_generic_base(parameters)), keywords, fill)
    if isinstance(made, type) and cells and type(cell := cells[0]) is types.CellType:
        defining = f"defining {name!r} as {made!r}"
        if cell == types.CellType():
            question = "Was __classcell__ propagated to type.__new__?"
            raise RuntimeError(f"__class__ not set {defining}. {question}")
        if cell.cell_contents is not made:
            raise TypeError(f"__class__ set to {cell.cell_contents!r} {defining}")
    return made


def _generic_base(parameters: tuple[Any, ...]) -> tuple[Any, ...]:
    spread = (tuple(each) if type(each) is TypeVarTuple else [each] for each in parameters)
    generic: Any = Generic
    return (generic[tuple(item for each in spread for item in each)],) if parameters else ()


def set_up_annotations(namespace: Any) -> None:
    """Give a class body or a module its `__annotations__`, unless a metaclass has."""
    try:
        namespace["__annotations__"]
    except KeyError:
        namespace["__annotations__"] = {}


def make_alias(statement: str, module: str, *thunks: Callable[[], Any]) -> Any:
    """Run a `type` statement whose lazy parts call `__thunks__[i]()`: nothing else makes them."""
    found: dict[str, Any] = {}
    exec(statement, {"__name__": module, "__thunks__": thunks}, found)
    return found.popitem()[1]


def check_format(requested: int) -> None:
    """The start of an `__annotate__` function, which gives only values."""
    if requested > 2:
        raise NotImplementedError
