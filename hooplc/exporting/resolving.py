"""Calls of ufuncs in compiled code.

One on numbers is a call of the kernel. Any other goes through the interpreter to the ufunc's own
loops, and a dry run on samples gives its type.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cfg import CompileError
from hoopl._frozen import evolve
from hoopl._reads import depend_on, read
from hooplc.exporting.ufuncs import Ufunc
from typeinfer.ir.effects import Effect
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Unsupported, by_position
from typeinfer.library.objects.dynamic import dynamic
from typeinfer.types import (
    Array,
    Compound,
    Object,
    Scalar,
    Static,
    Type,
    scalar_for,
    type_of,
    untagged,
)
from typeinfer.types.facts import Fact

_METHODS = "accumulate", "at", "outer", "reduce", "reduceat"


def resolve_call(ufunc: Ufunc, request: Request) -> Operation:
    """`ufunc(...)`."""
    are_numbers = all(isinstance(kind, Scalar | Static) for kind in request.types)
    if ufunc.signature or not are_numbers or {"dtype", "where"} & set(request.keywords):
        return _through_python(ufunc, "__call__", request, request.facts)
    if not read(getattr, ufunc, "_variants"):
        scalar = read(getattr, ufunc, "_scalar")
        plain = Request(request.context, scalar, request.facts, request.keywords)
        return request.context.table.resolve(plain)
    if request.keywords or len(request.types) != ufunc.nin:
        return _through_python(ufunc, "__call__", request, request.facts)
    try:
        kernel, dtypes, _ = ufunc._variant_for([_sample(fact) for fact in request.facts])
    except TypeError as error:
        raise Unsupported(str(error), "convert the arguments, or add a signature") from None
    call = request.part(kernel, *[scalar_for(each) for each in dtypes or ()])  # type: ignore[arg-type]
    result = untagged(call.result)
    # As from Python, it takes and gives NumPy's numbers. An inlined copy would convert neither.
    detail = call.detail._replace(can_be_inlined=False)
    return evolve(call, result=getattr(result, "twin", None) or result, refine=None, detail=detail)


def resolve_member(ufunc: Ufunc, request: Request) -> Operation | None:
    """`ufunc.reduce(...)` and the like."""
    member = request.function
    if not (member.is_method and member.name in _METHODS and hasattr(ufunc, member.name)):
        return None
    return _through_python(ufunc, member.name, request, request.facts[1:])


def _through_python(
    ufunc: Ufunc, method: str, request: Request, facts: Sequence[Fact]
) -> Operation:
    # Its result type may be left from a compile that was not recorded.
    depend_on(read(getattr, ufunc, "_scalar"), read(getattr, ufunc, "_arguments"))
    if any(isinstance(fact.type, Object) for fact in facts):
        return dynamic(request)
    call = by_position(getattr(ufunc._dry()[0], method), request.keywords)
    try:
        result = call(*map(_sample, facts))
    except CompileError as error:
        raise Unsupported("", causes=error.diagnostics) from None
    except (IndexError, TypeError, ValueError) as error:
        raise Unsupported(f"this call of {ufunc.__name__} is wrong: {error}") from None
    return request.in_python(_of_any_layout(type_of(result)), Effect.WRITES)


def _sample(fact: Fact) -> Any:
    """A value of an operand's type. An array's axes have one item, so that any two broadcast."""
    kind: Any = fact.type
    if fact.constant:
        return fact.constant.value
    if isinstance(kind, Compound):
        return kind.put_together(map(_sample, fact.items))
    if isinstance(kind, Array):
        return np.zeros((1,) * kind.ndim, kind.dtype)
    if not isinstance(kind, Scalar):
        raise Unsupported(f"a ufunc cannot be given {kind}", "pass arrays and numbers")
    return np.zeros((), kind.dtype)[()] if kind.is_numpy else kind.python_class()


def _of_any_layout(kind: Type) -> Type:
    if isinstance(kind, Compound):
        return kind.with_items(map(_of_any_layout, kind.items))
    return evolve(kind, layout="A") if isinstance(kind, Array) and kind.ndim else kind
