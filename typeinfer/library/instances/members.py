"""Finding what a class has under a name, as the resolvers of instances need it."""

from types import FunctionType
from typing import Any

from hoopl._classes import is_plain_class
from hoopl._reads import class_member, read
from typeinfer.ir.effects import ANYTHING
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request
from typeinfer.library.python.calls import python_function
from typeinfer.types import NamedTuple, Object, Type


def plain_class(kind: Type) -> type | None:
    """The class of an instance, if it is one whose attributes have types."""
    family = kind.family
    is_instance = type(family) is Object and is_plain_class(family.python_class)
    return family.python_class if is_instance and isinstance(family, Object) else None


def own_class(kind: Type) -> type | None:
    """The class of an instance or a named tuple, either of which may have special methods."""
    return kind.named_by if type(kind) is NamedTuple else plain_class(kind)


def member(owner: type | None, name: str) -> Any:
    """What a class or its bases hold under the name. None if that is nothing, or is built in."""
    found = owner and read(class_member, owner, name)
    return (
        None if found is class_member(object, name) or found is class_member(tuple, name) else found
    )


def compilable(function: object) -> bool:
    """Whether it is a function with source, as those that `dataclass` generates are not."""
    found = python_function(function)
    return found is not None and not is_generated(found)


def is_generated(function: object) -> bool:
    """Whether it is a function that was made by `exec`."""
    return type(function) is FunctionType and function.__code__.co_filename == "<string>"


def interpreted(request: Request, result: Type) -> Operation:
    """A call that the interpreter makes, and in which the user's code may assign attributes."""
    if fields := request.context.callees.gathering:
        fields.expose(request.facts)
    return request.in_python(result, ANYTHING)
