"""Making named tuples, and reading their fields."""

from typing import Any

from cfg import Const
from cfg.ir.intrinsics import Member, method
from cfg.ir.values import is_named_tuple
from hoopl._reads import FieldGetter, class_member, read
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.python.calls import bind, python_function
from typeinfer.library.python.forwarding import forwarded, forwarded_call
from typeinfer.library.python.tuples import item_at, rearrangement
from typeinfer.types import NamedTuple

table = Table()


@table.fallback
def resolve_field(request: Request) -> Operation | None:
    """Reading a field, or calling the function that is in one."""
    member = request.function
    if type(member) is not Member or type(request.types[0]) is not NamedTuple:
        return None
    named = request.types[0].python_class
    getter = class_member(named, member.name)
    if member.name not in named._fields or type(getter) is not FieldGetter:
        return None
    position = named._fields.index(member.name)
    if not member.is_method:
        return item_at(request, position)
    callee = request.types[0].items[position]
    return forwarded_call(request, callee, (0, position), range(1, len(request.types)))


@table.fallback
def resolve_constructor(request: Request) -> Operation | None:
    """A call of a named tuple's class."""
    named: Any = request.function
    if not _is_made_plainly(named):
        return None
    count = len(named._fields)
    if not request.keywords and len(request.types) == count:
        return rearrangement(request, NamedTuple((), named), lambda *fields, items: fields)
    constructor = read(getattr, named, "__new__")
    _class, *sources = bind(constructor, len(request.types) + 1, request.keywords)
    return forwarded(request, named, [s if isinstance(s, Const) else s - 1 for s in sources], ())


def _is_made_plainly(named: object) -> bool:
    """Whether it is a named tuple's class, with the generated constructor and no other."""
    if not isinstance(named, type) or not is_named_tuple(named):
        return False
    return "_fields" in next(vars(base) for base in named.__mro__ if "__new__" in vars(base))


@table.resolves(method("_replace"), keywords=True)
def resolve_replace(request: Request) -> Operation | None:
    """`point._replace(x=1)`, unless the class has a `_replace` of the user's."""
    kind, names = request.types[0], request.keywords
    if type(kind) is not NamedTuple or len(request.types) != len(names) + 1:
        return None
    fields = kind.python_class._fields
    if not set(names) <= set(fields) or python_function(class_member(kind.named_by, "_replace")):
        return None

    def replaced(whole: Any, *new: Any, items: Any) -> list[Any]:
        old = dict(zip(fields, items(whole), strict=True))
        return list((old | dict(zip(names, new, strict=True))).values())

    return rearrangement(request, kind, replaced)
