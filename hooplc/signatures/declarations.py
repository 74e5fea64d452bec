"""What a decorator has declared of one function's types, and the choice among its signatures."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hoopl._phrases import counted
from hoopl._reads import read
from hooplc.dispatch.binding import parameters_of
from hooplc.signatures import types
from hooplc.signatures.snapshots import Snapshot, as_decorated
from hooplc.signatures.types import Signature, Type, as_signature, as_type

if TYPE_CHECKING:
    from cfg import FunctionGraph

_EXACT, _WIDER, _SAFE, _UNSAFE = 0, 1, 1_000, 1_000_000
"""The costs of conversions. Any number of one sort costs less than one of the next."""


class Declarations(NamedTuple):
    """Signatures and the types of variables."""

    signatures: tuple[tuple[Type | None, tuple[Type, ...]], ...] = ()
    """The result and the arguments of each. With none, any arguments are taken."""
    variables: tuple[tuple[str, Type], ...] = ()
    snapshot: Snapshot | None = None

    def source_of(self, function: FunctionType) -> FunctionType:
        """The function whose names are to be bound."""
        return read(as_decorated, self.snapshot, function) if self.snapshot else function

    def chosen_for(self, given: Sequence[Type]) -> Signature | None:
        """The first of the signatures that take these types with the mildest conversions."""
        costs = {each: _cost_of_all(each[1], given) for each in self.signatures}
        fitting = {each: cost for each, cost in costs.items() if cost is not None}
        return Signature(*min(fitting, key=fitting.__getitem__)) if fitting else None

    def rewritten(self, function: "FunctionGraph", given: Sequence[Any]) -> "FunctionGraph":
        """The source graph, with the conversions that arguments of these types need."""
        return import_module("hooplc.signatures.casts").with_casts(function, self, given)  # type: ignore[no-any-return]


def declarations_for(
    function: FunctionType,
    signatures: Sequence[Any],
    variables: Mapping[str, Any] | None = None,
    *,
    extending: Any = None,
    binds_now: bool = False,
) -> Declarations | None:
    """Checked declarations, from any spelling of them. None if there is nothing to declare."""
    listed, count = list(map(as_signature, signatures)), len(parameters_of(function))
    for signature in listed:
        if len(signature.args) != count:
            has = f"{function.__name__} has {counted(count, 'parameter')}"
            raise TypeError(f"{has}, and the signature {signature} has {len(signature.args)}")
    named = tuple((name, as_type(kind)) for name, kind in (variables or {}).items())
    pairs = tuple((each.return_type, each.args) for each in listed)
    named += extending.variables if extending else ()
    snapshot = Snapshot(function) if binds_now else extending and extending.snapshot
    return Declarations(pairs, named, snapshot) if pairs or named or snapshot else None


def _cost_of_all(declared: Sequence[Type], given: Sequence[Type]) -> int | None:
    costs = [cost for cost in map(_cost, declared, given) if cost is not None]
    return sum(costs) if len(costs) == len(declared) == len(given) else None


def _cost(declared: Type, given: Type) -> int | None:
    """Of converting an argument, or None if it cannot be passed."""
    if given is types.pyobject:  # the call finds out
        return _UNSAFE
    match declared, given:
        case types.Omitted(), _:
            return _cost(types.typeof(declared.value), given)
        case types.Optional(), types.Optional():
            return _cost(declared.type, given.type)
        case types.Optional(), _:
            return _EXACT if given is types.none else _cost(declared.type, given)
        case _, types.Optional():
            return _cost(declared, given.type)
        case types.Scalar(), types.Scalar():
            return _cost_of_cast(given.dtype, declared.dtype)
        case types.Array(), types.Array():
            is_alike = declared.dtype is given.dtype and declared.ndim == given.ndim
            return _EXACT if is_alike else None
        case types.BaseTuple(), types.BaseTuple():
            return _cost_of_all(declared.types, given.types)
        case types.ListType(dtype=wanted), types.ListType(dtype=item):
            return _EXACT if _cost(wanted, item) == _EXACT else _UNSAFE
        case types.CPointer(), types.CPointer():
            return _EXACT if declared is given else None
    if isinstance(declared, types.Opaque | types.FunctionType):
        return _SAFE
    return _EXACT if isinstance(given, type(declared)) else None


def _cost_of_cast(source: np.dtype[Any], target: np.dtype[Any]) -> int | None:
    if source == target:
        return _EXACT
    if source.kind != target.kind and (source.kind == "c" or {source.kind, target.kind} & {*"Mm"}):
        return None
    if not np.can_cast(source, target):
        return _UNSAFE
    return _WIDER if source.kind == target.kind else _SAFE
