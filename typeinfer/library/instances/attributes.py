"""Reading and assigning the attributes of instances, and calling their methods."""

from types import MemberDescriptorType
from typing import Any

from cfg import Const
from cfg.ir import intrinsics, protocols
from hoopl._classes import attribute_names, is_class_variable, is_field
from hoopl._reads import class_member, guard_key, inherited_member, is_frozen, read
from typeinfer.ir.calls import Source
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.instances.construction import dataclass_of, initialise_dataclass
from typeinfer.library.instances.members import compilable, interpreted, member, plain_class
from typeinfer.library.instances.written import call_written, passed_on
from typeinfer.library.objects.dynamic import dynamic
from typeinfer.library.objects.items import as_item, gives, gives_item
from typeinfer.library.python.forwarding import forwarded
from typeinfer.library.python.objects import guardable
from typeinfer.types import NONE, OBJECT, Static
from typeinfer.types.facts import Fact, fact_of_type

table = Table()


@table.fallback
def resolve_member(request: Request) -> Operation | None:
    """`instance.name` and `instance.name(...)`."""
    wanted = request.function
    if type(wanted) is not intrinsics.Member or not (owner := plain_class(request.types[0])):
        return None
    name, kind = wanted.name, request.types[0]
    if type(kind) is Static and read(is_frozen, owner, name):
        return None  # it is a constant
    if name == "__class__" and wanted.is_method:
        return forwarded(request, owner, range(1, len(request.types)))
    if name == "__class__":
        return request.known(owner)
    if not read(is_field, owner, name):
        found = read(class_member, owner, name)
        is_hidden = name in read(attribute_names, owner) and not hasattr(found, "__set__")
        is_hidden |= type(found) is property and bool(member(owner, "__getattr__"))
        return dynamic(request) if is_hidden else _through_class(request, owner, found, wanted)
    if wanted.is_method:
        parameters, arguments = passed_on(request, 1)
        lines = [f"function = self.{name}", f"return function({arguments})"]
        return call_written(request, "call", {"self": 0, **parameters}, lines)
    fields = request.context.callees.fields()
    if _has_default(owner, name):
        fields.write(owner, name, _class_variable(request, owner, name))
    if member(owner, "__getattr__") and name not in read(attribute_names, owner):
        return dynamic(request)
    shortcut = "" if member(owner, "__getattr__") else "read_field"
    return gives_item(request, fields.read(owner, name), shortcut=shortcut)


def _class_variable(request: Request, owner: type, name: str) -> Fact:
    """What a class holds under a name. Subclasses share it, so it is a field of `type` itself."""
    fields = request.context.callees.fields()
    now = read(class_member, owner, name, summary=guard_key)
    fields.note_outside(kind := guardable(now))
    fact = as_item(fact_of_type(kind))
    if not read(is_class_variable, owner, name):
        return fact
    fields.write(type, name, fact)
    return fields.read(type, name)


@table.fallback
def resolve_of_class(request: Request) -> Operation | None:
    """`Class.name` and `Class.name = item`, for an attribute that its functions assign."""
    function, owner = request.function, request.constant(0) if request.types else None
    is_store = function is setattr and len(request.types) == 3
    if not isinstance(owner, type) or not (is_store or type(function) is intrinsics.Member):
        return None
    name = request.constant(1) if is_store else function.name
    if type(name) is not str or not read(is_class_variable, owner, name):
        return None
    if is_store:
        item = as_item(request.facts[2])
        return gives(request, NONE, *request.context.callees.fields().write(type, name, item))
    if function.is_method:
        return dynamic(request)
    return gives_item(request, _class_variable(request, owner, name))


def _has_default(owner: type, name: str) -> bool:
    """Whether an instance that lacks the attribute has its class's."""
    if name in getattr(owner, "__dataclass_fields__", ()) and name in read(attribute_names, owner):
        return False
    bases = (vars(base) for base in owner.__mro__)
    return any(name in each and type(each[name]) is not MemberDescriptorType for each in bases)


def _through_class(request: Request, owner: type, found: Any, wanted: Any) -> Operation:
    """The use of a method or a descriptor, of which the first operand is the instance."""
    given: list[Source] = [*range(len(request.types))]
    function: Any
    if not wanted.is_method:
        function = read(getattr, found, "fget") if type(found) is property else None
    elif type(found) in (staticmethod, classmethod):
        function = read(getattr, found, "__func__")
        given[:1] = [Const(owner)] if type(found) is classmethod else []
    elif declaring := dataclass_of(owner, found):
        return initialise_dataclass(request, declaring, found)
    else:
        function = found
    if compilable(function):
        return forwarded(request, function, given)
    if wanted.is_method:
        return dynamic(request)
    if not compilable(found):
        return interpreted(request, OBJECT)
    if fields := request.context.callees.gathering:  # a bound method is as a closure
        fields.note_captured(request.facts)
    return request.in_python(OBJECT)


@table.resolves(intrinsics.inherited, keywords=True)
def resolve_inherited(request: Request) -> Operation | None:
    """`super().name` and `super().name(...)`."""
    owner, (after, name, is_method) = plain_class(request.types[0]), request.constant(1)
    if not owner or not issubclass(owner, after):
        return dynamic(request)
    found, others = read(inherited_member, owner, after, name), range(2, len(request.types))
    if found is object.__init__ and not others:
        return request.known(None)
    if found is object.__setattr__:
        return forwarded(request, found, [0, *others])
    wanted = intrinsics.Member(name, is_method)
    is_generated = is_method and dataclass_of(owner, found)
    if is_generated or compilable(found if is_method else getattr(found, "fget", None)):
        use: Any = _Inherited(owner, found, wanted)
        return forwarded(request, use, [0, *others])
    return dynamic(request)


class _Inherited:
    """Stands for the use of one base's member, on an instance of `owner`."""

    def __init__(self, owner: type, found: object, wanted: intrinsics.Member) -> None:
        self.parts, self.__name__ = (owner, found, wanted), wanted.name


@table.fallback
def resolve_of_base(request: Request) -> Operation | None:
    """What `resolve_inherited` has found."""
    function = request.function
    return _through_class(request, *function.parts) if type(function) is _Inherited else None


@table.resolves(setattr, object.__setattr__)
def resolve_store(request: Request) -> Operation | None:
    """`instance.name = item`, which a property's setter or `__setattr__` may take over."""
    if len(request.types) != 3 or not (owner := plain_class(request.types[0])):
        return None
    if type(name := request.constant(1)) is not str:
        return interpreted(request, NONE)
    if request.function is setattr and (guard := member(owner, "__setattr__")):
        return forwarded(request, guard, [0, 1, 2]) if compilable(guard) else dynamic(request)
    found = read(class_member, owner, name)
    if type(found) is property and compilable(setter := read(getattr, found, "fset")):
        return call_written(
            request, "assign", {"setter": Const(setter), "x": 0, "y": 2}, ["setter(x, y)"]
        )
    if type(found) is not MemberDescriptorType and hasattr(found, "__set__"):
        return interpreted(request, NONE)
    stores = request.context.callees.fields().write(owner, name, as_item(request.facts[2]))
    return gives(request, NONE, *stores, shortcut="write_field")


@table.resolves(getattr)
def resolve_named(request: Request) -> Operation | None:
    """`getattr(instance, "name")`."""
    if len(request.types) != 2 or type(name := request.constant(1)) is not str:
        return None
    return forwarded(request, intrinsics.attribute(name), [0])


@table.resolves(protocols.match_class)
def resolve_pattern(request: Request) -> Operation | None:
    """`case Point(a, y=b)`, for attributes that every instance has."""
    owner = plain_class(request.types[0])
    wanted, count, keywords = map(request.constant, (1, 2, 3))
    if not owner or not isinstance(wanted, type):
        return None
    is_instance = request.part(isinstance, *request.facts[:2]).known
    if is_instance == Const(False):
        return request.known(None)
    names = (*read(getattr, wanted, "__match_args__", ())[:count], *keywords)
    are_there = set(names).intersection(getattr(owner, "__dataclass_fields__", ()))
    if not is_instance or len(are_there) < count + len(keywords):
        return None
    parts = "".join(f"self.{name}, " for name in names)
    return call_written(request, "parts", {"self": 0}, [f"return ({parts})"])
