"""Calls of the user's classes."""

from abc import ABCMeta
from enum import Enum
from inspect import CO_VARKEYWORDS
from typing import Any

from cfg import Const
from cfg.ir.values import is_named_tuple
from hoopl._classes import is_plain_class, is_users_class
from hoopl._reads import class_member, dataclass_fields, read
from typeinfer.ir.calls import Source
from typeinfer.ir.effects import ALLOCATES
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import AlwaysRaises, Request, Table
from typeinfer.library.instances.members import compilable, is_generated, member
from typeinfer.library.instances.written import call_written, constants, passed_on
from typeinfer.library.objects.dynamic import dynamic
from typeinfer.library.python.calls import bind
from typeinfer.types import Object

table = Table()


@table.fallback
def resolve_call(request: Request) -> Operation | None:
    """A new instance. The interpreter makes one of an unusual class, and it is an `object`."""
    owner = request.function
    if not isinstance(owner, type) or not is_users_class(owner):
        return None
    if is_named_tuple(owner) or issubclass(owner, Enum):
        return None
    if not _is_made_plainly(owner):
        return dynamic(request)
    parameters, arguments = passed_on(request)
    has_init = member(owner, "__init__") is not None
    if arguments and not has_init:
        raise AlwaysRaises(TypeError(f"{owner.__name__}() takes no arguments"))
    lines = ["self = object.__new__(owner)", *[f"self.__init__({arguments})"][:has_init]]
    return call_written(
        request, "new", constants(owner=owner) | parameters, [*lines, "return self"]
    )


def _is_made_plainly(owner: type) -> bool:
    """Whether its call is `object.__new__` and an `__init__` that can be compiled.

    The methods of a context manager run in the interpreter, so its instances are left there too.
    """
    is_call_usual = (
        type(owner) in (type, ABCMeta)
        or not member(type(owner), "__call__")
        or (read(class_member, type(owner), "__call__") is type.__call__)
    )
    if not is_plain_class(owner) or not is_call_usual:
        return False
    if member(owner, "__new__") or member(owner, "__exit__"):
        return False
    init = member(owner, "__init__")
    if compilable(init):
        return not getattr(init, "py_func", init).__code__.co_flags & CO_VARKEYWORDS
    return init is None or dataclass_of(owner, init) is not None


@table.resolves(object.__new__)
def resolve_allocation(request: Request) -> Operation | None:
    """An instance with no attributes yet."""
    owner = request.constant(0) if len(request.types) == 1 else None
    if not isinstance(owner, type) or not is_plain_class(owner):
        return None
    return request.in_python(Object(owner), ALLOCATES, shortcut="allocate")


def dataclass_of(owner: type, init: object) -> type | None:
    """The base for which `dataclass` generated this `__init__`, if it did."""
    bases = (base for base in owner.__mro__ if vars(base).get("__init__") is init)
    found = next((base for base in bases if "__dataclass_fields__" in vars(base)), None)
    return found if is_generated(init) else None


def initialise_dataclass(request: Request, owner: type, init: Any) -> Operation:
    """The call of a generated `__init__`, written out again for the arguments that it is given."""
    code = init.__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    bound = zip(names, bind(init, len(request.types), request.keywords), strict=True)
    given: dict[str, Source] = {name: at for name, at in bound if not isinstance(at, Const)}
    parameters: dict[str, Source] = {"self": 0}
    lines, for_post_init = [], []
    is_frozen, *declared = read(dataclass_fields, owner)
    for at, (name, is_stored, default, factory) in enumerate(declared):
        source, value = given.get(name), f"x{at}"
        if source is None and factory is not None:
            source, value = Const(factory), f"x{at}()"
        elif source is None and default:
            source = Const(*default)
        elif source is None:
            continue
        parameters[f"x{at}"] = source
        if not is_stored:
            for_post_init.append(value)
        elif is_frozen:
            lines.append(f"object.__setattr__(self, {name!r}, {value})")
        else:
            lines.append(f"self.{name} = {value}")
    if member(owner, "__post_init__"):
        lines.append(f"self.__post_init__({', '.join(for_post_init)})")
    return call_written(request, "__init__", parameters, lines or ["pass"])
