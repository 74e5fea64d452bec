"""The type of a call's result, read from trials on samples."""

import warnings
from collections.abc import Sequence
from threading import RLock
from types import BuiltinMethodType
from typing import Any, Literal, NamedTuple, cast

import numpy as np

from cfg import Const
from hoopl._reads import is_writable
from typeinfer.ir.table import Unsupported
from typeinfer.library.delegation.samples import (
    ARRANGEMENTS,
    LARGEST_CONSTANT,
    Sample,
    rounds_of_recipes,
)
from typeinfer.types import NEVER, Array, Compound, List, Object, Slice, Static, Type, type_of
from typeinfer.types.facts import Fact
from typeinfer.types.of_values import describe

_FILTERS = RLock()
"""Python's warning filters are global, and two threads must not swap them at once."""


class Trial(NamedTuple):
    """One call of a NumPy function on sample operands."""

    sample: Sample
    result: object
    warnings: set[type[Warning]]


def run_trials(function: Any, facts: Sequence[Fact]) -> tuple[list[Trial], list[Exception]]:
    """The first round in which anything worked, and the errors up to then."""
    trials: list[Trial] = []
    errors: list[Exception] = []
    with _FILTERS, warnings.catch_warnings(record=True) as issued, np.errstate(all="ignore"):
        warnings.simplefilter("always")
        for recipes in rounds_of_recipes(facts):
            for recipe in recipes:
                for arrangement in ARRANGEMENTS:
                    if (sample := Sample(facts, recipe, arrangement)).operands is None:
                        break
                    issued.clear()
                    try:
                        result = function(*sample.operands)
                    except Exception as error:
                        # With uneven arrays, or its constants replaced, the fault may be ours.
                        keeps_constants = recipe.largest_constant == LARGEST_CONSTANT
                        if (errors or keeps_constants) and not any(recipe.stagger):
                            errors.append(error)
                        break
                    trials.append(Trial(sample, result, {each.category for each in issued}))
                    if not sample.arrays:
                        break
            if trials:
                break
    current = [trial for trial in trials if DeprecationWarning not in trial.warnings]
    return current or trials, errors


def gives_an_operand(trials: Sequence[Trial]) -> bool:
    """As `np.asarray` does, and a call with `out=`."""
    return all(any(trial.result is array for array in trial.sample.arrays) for trial in trials)


def failure_type(name: str, errors: Sequence[Exception]) -> Type:
    """For a call that never worked. If sizes and values made no difference, it never will."""
    if not errors:
        raise Unsupported(f"{name} has too many operands to be tried", "split the call")
    first = errors[0]
    if isinstance(first, AttributeError):
        raise Unsupported(str(first), "check the spelling")
    if any(all(map(same, errors)) for same in (_is_type_error, lambda e: str(e) == str(first))):
        return NEVER
    raise Unsupported(
        f"{name} failed on each made-up sample of its operands: {type(first).__name__}: {first}",
        "check its operands, or call it outside the compiled function",
    )


def _is_type_error(error: Exception) -> bool:
    return isinstance(error, TypeError)


def result_type(name: str, trials: Sequence[Trial], keeps_layout: bool, writable: bool) -> Type:
    """`keeps_layout` and `writable` say what can be trusted of a result that is a view."""
    kinds = [_type_of(trial.result) for trial in trials]
    families = {kind.family: kind for kind in kinds}
    if len(families) == 2 and (
        twins := families.keys() & {getattr(k, "twin", None) for k in kinds}
    ):
        return cast(Type, twins.pop())  # as at a join
    if len(families) > 1:
        one, other, *_ = families.values()
        raise Unsupported(
            f"the type that {name} gives depends on values or sizes: "
            f"it can be {_without_layout(one)} or {_without_layout(other)}",
            _way_out(one, other),
        )
    if isinstance(kind := kinds[0], Compound):
        columns = zip(*(kind.take_apart(trial.result) for trial in trials), strict=True)
        parts = ([t._replace(result=r) for t, r in zip(trials, c, strict=True)] for c in columns)
        return kind.with_items(result_type(name, part, keeps_layout, writable) for part in parts)
    if isinstance(kind, Static) and isinstance(kind.value, BuiltinMethodType):
        raise Unsupported(f"the method {name} is not supported as a value", "call it at once")
    if isinstance(kind, Static) and kind.value is not None:
        way_out = "keep to bool, integer, float, complex and time arrays and scalars"
        raise Unsupported(f"{name} gives {describe(kind.value)}, which is not supported", way_out)
    if not isinstance(kind, Array):
        return kind
    results = [trial.result for trial in trials]
    views = [t for t in trials if any(np.may_share_memory(t.result, a) for a in t.sample.arrays)]
    layout = _layout(results) if keeps_layout or not views else "A"
    writable = (writable or not views) and all(map(is_writable, results))
    return Array(kind.item, kind.ndim, layout, writable=writable, swapped=kind.swapped)


def _type_of(value: object) -> Type:
    if type(value) is list:
        return List(tuple(map(type_of, value)))
    if type(value) in (str, bytes):
        return Object(type(value))
    kind = type_of(value)
    if isinstance(kind, Slice) or (isinstance(kind, Static) and value is not None):
        return _Unsupported(Const(value))
    return kind


class _Unsupported(Static):
    """Such results count as alike if their classes are, so that the error can name that."""

    __slots__ = ()

    @property
    def family(self) -> type:
        return type(self.value)


def _layout(results: Sequence[Any]) -> Literal["C", "F", "A"]:
    def always_steps_by_one(axis: int) -> bool:
        telling = [each for each in results if each.size and each.shape[axis] > 1]
        return bool(telling) and all(each.strides[axis] == each.itemsize for each in telling)

    if results[0].ndim == 0 or always_steps_by_one(-1):
        return "C"
    return "F" if always_steps_by_one(0) else "A"


def _without_layout(kind: Type) -> Type:
    return Array(kind.item, kind.ndim) if isinstance(kind, Array) else kind


def _way_out(one: Type, other: Type) -> str:
    if isinstance(one, Array) and isinstance(other, Array) and one.ndim == other.ndim:
        return "convert the operand to the wider dtype first, as with `.astype(complex)`"
    return "make constant whatever decides it, or call it outside the compiled function"
