"""The operations for Numba's vocabulary, its type objects, and users' overloads."""

import operator
from typing import Any, NamedTuple

import numpy as np

from cfg import Const
from cfg.ir import intrinsics
from hoopl._reads import read
from hooplc.numba.language import overloads, vocabulary
from hooplc.numba.language.blocks import interpreted
from hooplc.numba.language.vocabulary import Dict, List
from hooplc.numba.refusals import Refused
from hooplc.numba.stencils import stencil
from hooplc.signatures import types as declared
from hooplc.signatures.casts import cast_to, declared_type
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table, Unsupported
from typeinfer.library.objects.dynamic import dynamic
from typeinfer.library.python.calls import python_function
from typeinfer.library.python.forwarding import forwarded
from typeinfer.types import Array, Static
from typeinfer.types.contents import described

table = Table()


@table.resolves(List, List.empty_list, Dict, Dict.empty, keywords=True)
def resolve_container(request: Request) -> Operation:
    """A typed container is Python's own."""
    built_in = list if request.function in (List, List.empty_list) else dict
    has_items = isinstance(request.function, type) and len(request.types) > len(request.keywords)
    return forwarded(request, built_in, [0] if has_items else [], ())


@table.resolves(vocabulary.literal_unroll, vocabulary.literally)
def resolve_identity(request: Request) -> Operation | None:
    """What only marks its operand."""
    if len(request.types) != 1:
        return None
    return request.operation(request.types[0], lambda m, x: x, refine=lambda fact: fact)


@table.resolves(interpreted, keywords=True)
def resolve_interpreted(request: Request) -> Operation:
    """A call in an `objmode` block."""
    return dynamic(request)


@table.resolves(stencil, keywords=True)
def resolve_stencil(request: Request) -> Operation:
    """Only Python can make one."""
    raise Unsupported("compiled code cannot make a stencil", "make it outside the function")


@table.resolves(declared.typeof)
def resolve_typeof(request: Request) -> Operation:
    """`typeof(x)`."""
    return request.known(declared_type(described(request.facts[0])))


class Flags(NamedTuple):
    """Those of an array's flags that Numba has."""

    c_contiguous: bool
    f_contiguous: bool
    contiguous: bool


def _is_dense(array: Any) -> bool:
    step = array.itemsize
    for axis in range(array.ndim - 1, -1, -1):
        if array.shape[axis] != 1 and array.strides[axis] != step:
            return bool(array.size == 0)
        step *= array.shape[axis]
    return True


def _flags_of(array: Any) -> Flags:
    return Flags(_is_dense(array), _is_dense(array.T), _is_dense(array))


def _items_of(array: Any) -> Any:
    return array.T.ravel() if _is_dense(array.T) else array.ravel()


@table.resolves(intrinsics.attribute("flags"), np.nditer)
def resolve_storage(request: Request) -> Operation | None:
    """`a.flags`, and `np.nditer(a)` for a loop that reads the items."""
    if len(request.types) != 1 or not isinstance(request.types[0], Array):
        return None
    return forwarded(request, _items_of if request.function is np.nditer else _flags_of, [0])


def _static(kind: object) -> Any:
    return kind.value if isinstance(kind, Static) else None


@table.fallback
def resolve_refused(request: Request) -> Operation | None:
    """Any use of what is not offered."""
    for each in (request.function, *map(_static, request.types)):
        if isinstance(each, Refused):
            raise Unsupported(each.message, each.way_out)
    return None


@table.fallback
def resolve_wrapped_address(request: Request) -> Operation | None:
    """A call of a C function that Numba's protocol describes."""
    if not isinstance(request.function, vocabulary.WrapperAddressProtocol):
        return None
    pointer = read(getattr, request.function, "_pointer")
    return forwarded(request, pointer, range(len(request.types)))


@table.resolves(isinstance)
@table.fallback
def resolve_type_object(request: Request) -> Operation | None:
    """A type object as a cast, as part of another type, or as a dtype."""
    function, statics = request.function, list(map(_static, request.types))
    is_type = [isinstance(each, declared.Type) for each in statics]
    if isinstance(function, declared.Type) and is_type == [False]:
        return request.part(cast_to(function, keeps_python_class=False), *request.facts)
    if not any(is_type) or python_function(function):
        return None
    is_spelling = isinstance(function, declared.Type) or function in declared.NAMES.values()
    if is_spelling or function is intrinsics.get_item:
        constants = [fact.constant.value for fact in request.facts if fact.constant]
        return request.evaluated(*constants) if len(constants) == len(statics) else None
    if function is intrinsics.make_tuple or function is operator.is_:
        return None
    classes = {
        at: Const(each.dtype.type)
        for at, each in enumerate(statics)
        if isinstance(each, declared.Scalar)
    }
    sources = [classes.get(at, at) for at in range(len(statics))]
    return forwarded(request, function, sources) if classes else None


table.resolves(overloads.call_overloaded, overloads.call_with_values, keywords=True)(
    overloads.resolve_call
)
table.fallback(overloads.resolve_overload)
