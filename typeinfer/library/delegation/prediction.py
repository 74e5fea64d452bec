"""The type of a call's result, read from trials on samples."""

import warnings
from collections.abc import Sequence
from threading import RLock
from typing import Any, Literal, NamedTuple, cast

import numpy as np

from hoopl._reads import is_writable
from typeinfer.library.delegation.samples import (
    ARRANGEMENTS,
    Recipe,
    Sample,
    extremes,
    rounds_of_recipes,
)
from typeinfer.types import (
    OBJECT,
    Array,
    Compound,
    Container,
    Object,
    Scalar,
    Slice,
    Static,
    Type,
    Union,
    type_of,
)
from typeinfer.types.facts import Fact

_FILTERS = RLock()
"""Python's warning filters are global, and two threads must not swap them at once."""


class Trial(NamedTuple):
    """One call of a NumPy function on sample operands."""

    sample: Sample
    result: object
    warnings: set[type[Warning]]


def run_trials(function: Any, facts: Sequence[Fact]) -> tuple[list[Trial], list[Exception]]:
    """The first round in which anything worked, then the extremes, and the errors of them all."""
    trials: list[Trial] = []
    errors: list[Exception] = []

    def attempt(recipe: Recipe, arrangements: Sequence[int]) -> None:
        for arrangement in arrangements:
            if (sample := Sample(facts, recipe, arrangement)).operands is None:
                return
            issued.clear()
            try:
                result = function(*sample.operands)
            except Exception as error:
                errors.append(error)
                return
            trials.append(Trial(sample, result, {each.category for each in issued}))
            if not sample.arrays:
                return

    with _FILTERS, warnings.catch_warnings(record=True) as issued, np.errstate(all="ignore"):
        warnings.simplefilter("always")
        for recipes in rounds_of_recipes(facts):
            for recipe in recipes:
                attempt(recipe, ARRANGEMENTS)
            if trials:
                break
        if trials and not trials[0].sample.is_exact:
            for recipe in extremes(trials[0].sample.recipe):
                attempt(recipe, ARRANGEMENTS[:1])
    return trials, errors


def gives_an_operand(trials: Sequence[Trial]) -> bool:
    """As `np.asarray` does, and a call with `out=`."""
    return all(any(trial.result is array for array in trial.sample.arrays) for trial in trials)


def result_type(trials: Sequence[Trial], keeps_layout: bool, writable: bool) -> Type:
    """The one type of the results, or else `object`.

    `keeps_layout` and `writable` say what can be trusted of a result that is a view.
    """
    kinds = [_type_of(trial.result) for trial in trials]
    families = {kind.family: kind for kind in kinds}
    if len(families) == 2 and (
        twins := families.keys() & {getattr(k, "twin", None) for k in kinds}
    ):
        return Union.of(kinds, cast(Scalar, twins.pop()))
    if len(families) != 1:
        return OBJECT
    if isinstance(kind := kinds[0], Compound):
        columns = zip(*(kind.take_apart(trial.result) for trial in trials), strict=True)
        parts = ([t._replace(result=r) for t, r in zip(trials, c, strict=True)] for c in columns)
        return kind.with_items(result_type(part, keeps_layout, writable) for part in parts)
    if kind == Object(list):
        items = [
            trial._replace(result=item)
            for trial in trials
            for item in cast(list[object], trial.result)
        ]
        return Container(list, (result_type(items, keeps_layout, writable),))
    if not isinstance(kind, Array):
        return kind
    results = [trial.result for trial in trials]
    views = [t for t in trials if any(np.may_share_memory(t.result, a) for a in t.sample.arrays)]
    layout = _layout(results) if keeps_layout or not views else "A"
    writable = (writable or not views) and all(map(is_writable, results))
    return Array(kind.item, kind.ndim, layout, writable=writable, swapped=kind.swapped)


def _type_of(value: Any) -> Type:
    if type(value) in (list, str, bytes):
        return Object(type(value))
    kind = type_of(value)
    is_unknown = isinstance(kind, Slice) or (isinstance(kind, Static) and value is not None)
    return OBJECT if is_unknown else kind


def _layout(results: Sequence[Any]) -> Literal["C", "F", "A"]:
    def always_steps_by_one(axis: int) -> bool:
        telling = [each for each in results if each.size and each.shape[axis] > 1]
        return bool(telling) and all(each.strides[axis] == each.itemsize for each in telling)

    if results[0].ndim == 0 or always_steps_by_one(-1):
        return "C"
    return "F" if always_steps_by_one(0) else "A"
