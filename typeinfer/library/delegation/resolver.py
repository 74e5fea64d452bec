"""The resolver of last resort, for whatever NumPy can answer."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from cfg import Const
from cfg.ir.intrinsics import Member, get_item, method
from cfg.ir.values import BINARY
from hoopl._reads import depend_on
from typeinfer.ir.effects import ALLOCATES, on_items
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table, Unsupported, by_position
from typeinfer.library.delegation.certainty import is_decided
from typeinfer.library.delegation.prediction import gives_an_operand, result_type, run_trials
from typeinfer.library.delegation.purity import is_for_numpy, name_of, require_pure
from typeinfer.library.delegation.samples import safe_on_samples
from typeinfer.types import (
    NONE,
    OBJECT,
    Array,
    Compound,
    Object,
    Records,
    Slice,
    Static,
    Tuple,
    Type,
    Union,
    leaves,
)
from typeinfer.types.contents import readable
from typeinfer.types.facts import Fact

table = Table()

_ASK_ONLY_OF_TYPES = {
    np.can_cast, np.finfo, np.iinfo, np.iscomplexobj, np.isrealobj, np.isscalar, np.result_type,
}  # fmt: skip
_DEPEND_ON_VALUES = {
    "cosm", "fractional_matrix_power", "funm", "logm", "poly", "real_if_close", "roots", "signm",
    "sqrtm", "trim_zeros",
    *(f"{series}roots" for series in ("cheb", "herm", "herme", "lag", "leg", "poly")),
}  # fmt: skip
"""The functions whose type depends on values that the samples may not have."""
_ONLY_READ = {get_item, np.dot, *BINARY.values()}
_ALWAYS_PACKED = {np.ascontiguousarray, np.asfortranarray, np.ravel, method("ravel")}


@table.fallback
def resolve_in_numpy(request: Request) -> Operation | None:
    """A call into NumPy, whose result type is predicted from trials."""
    if not is_for_numpy(request):
        return None
    require_pure(request)
    function = request.function
    if not all(map(_has_samples, request.facts)):
        return None
    if function in (min, max):
        _require_one_family(request)
    statics = [kind.value for kind in leaves(request.types) if type(kind) is Static]
    may_change = any(type(value) in (list, tuple) for value in statics)
    predict = _predict.__wrapped__ if may_change else _predict
    prediction = predict(function, tuple(request.facts), request.keywords)
    for value in statics:  # of a list only the types of the items matter
        if type(value) not in (list, tuple):
            depend_on(value)
    if isinstance(prediction, Const):
        return request.known(prediction.value)
    has_arrays = any(isinstance(kind, Array) for kind in leaves(request.types))
    only_reads = not has_arrays or (function in _ONLY_READ and len(request.types) == 2)
    effect = ALLOCATES if only_reads else ALLOCATES | on_items(writes=range(len(request.types)))
    return request.in_python(prediction, effect, numpy_name=name_of(function))


def _has_samples(fact: Fact) -> bool:
    """Whether all that a value holds is numbers and arrays, of types that are known."""
    if isinstance(fact.type, Compound):
        return all(map(_has_samples, fact.items))
    if not isinstance(fact.type, Object):
        return fact.type is not None and type(fact.type) is not Records
    contents = fact.typed_atoms[0].contents if fact.type.python_class in (list, tuple) else ()
    return bool(contents) and _has_samples(readable(contents[0]))


def _require_one_family(request: Request) -> None:
    """The result is one of the operands, whichever of them won in the trials."""
    given = request.types[: len(request.types) - len(request.keywords)]
    if len({kind.family for kind in given}) > 1:
        names = " and ".join(dict.fromkeys(map(str, given)))
        way_out = f"use `np.{request.name}imum`, or convert them to one type"
        raise Unsupported(f"{request.name}() mixes {names}", way_out)


@lru_cache(maxsize=4096)
def _predict(function: object, facts: tuple[Fact, ...], keywords: tuple[str, ...]) -> Type | Const:
    """The result's type, or the result itself. Each visit of a loop asks again."""
    trials, errors = run_trials(by_position(safe_on_samples(function), keywords), facts)
    if (
        not trials
        and errors
        and all(isinstance(error, AttributeError) for error in errors)
        and type(function) is Member
    ):
        raise Unsupported(str(errors[0]), "check the spelling")
    if not trials or getattr(function, "__name__", "") in _DEPEND_ON_VALUES:
        return OBJECT  # a sample's failure proves nothing of the call
    types = [fact.type for fact in facts if fact.type]
    first = trials[0]
    is_exact = first.sample.is_exact and not errors and not first.warnings
    if function in _ASK_ONLY_OF_TYPES or (is_exact and _is_immutable(first.result)):
        return Const(first.result)
    arrays = [kind for kind in leaves(types) if isinstance(kind, Array)]
    is_writable = all(array.writable for array in arrays)
    keeps_layout = gives_an_operand(trials) or _view_has_one_layout(function, facts)
    likely = result_type(trials, keeps_layout, is_writable)
    is_sure = likely in (NONE, OBJECT) or is_decided(function, types)
    return likely if is_sure else Union.of([likely, OBJECT])


def _is_immutable(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_immutable, value))
    is_data = isinstance(value, (int, float, complex, str, slice, np.number, np.bool_, np.dtype))
    return is_data or isinstance(value, type)


def _view_has_one_layout(function: object, facts: Sequence[Fact]) -> bool:
    """Whether the layout of a view follows from the operands' types, as it did in the trials.

    For most it need not: a column of a wide matrix has the same type as the matrix, but is far
    from packed once it is reshaped to a vector.
    """
    source, others = facts[0].type if facts else None, facts[1:]
    if function in (np.reshape, method("reshape")):
        return isinstance(source, Array) and source.ndim == 1
    if function is get_item:
        steps = [fact.items[2] for fact in others if isinstance(fact.type, Slice)]
        return all(step.constant for step in steps) and not any(
            isinstance(fact.type, Tuple) for fact in others
        )
    return function in _ALWAYS_PACKED
