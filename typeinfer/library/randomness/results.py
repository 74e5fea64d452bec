"""The type of what a source's real method gives, found by trying it on a source of our own."""

import inspect
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, product
from typing import Any

from cfg.ir.intrinsics import call_with_keywords
from hoopl._frozen import evolve
from typeinfer.library.objects.items import class_of, items_of
from typeinfer.library.python.tuples import is_sequence
from typeinfer.types import (
    OBJECT,
    Array,
    Compound,
    Object,
    Range,
    Scalar,
    Static,
    Type,
    Union,
    type_of,
)
from typeinfer.types.contents import readable
from typeinfer.types.facts import Fact

_NUMBERS = 1, 0, 2, 0.5
"""One of these suits any parameter of any distribution, if each array has a single item."""
_MOST_TRIALS = 300


class _NoSample(Exception):
    """An operand is of a type that cannot be made up, or could run the user's code."""


def result_type(
    source_class: type, name: str, facts: Sequence[Fact], keywords: Sequence[str]
) -> Type | None:
    """The type that the operands' types decide, or None if that is not known."""
    method = getattr(_scratch(source_class), name)
    with warnings.catch_warnings(action="ignore"), suppress(_NoSample):
        is_data = _which_are_data(method, len(facts), keywords)
        for numbers in islice(_choices_of_numbers(len(facts)), _MOST_TRIALS):
            operands = list(map(_sample, facts, numbers, is_data))
            with suppress(Exception):
                return _type_of(call_with_keywords(method, operands, keywords), operands, facts)
    return None


def _scratch(source_class: type) -> object:
    if source_class.__name__ == "Generator":
        return sys.modules["numpy.random"].default_rng(0)
    return source_class(0)


def _choices_of_numbers(count: int) -> Iterator[Sequence[float]]:
    yield range(1, count + 1)  # bounds that differ come first: equal ones can be a special case
    yield from product(_NUMBERS, repeat=count)


def _which_are_data(method: Any, count: int, keywords: Sequence[str]) -> list[bool]:
    """For each operand, whether NumPy would make an array of a sequence there."""
    if not type(method.__self__).__module__.startswith("numpy"):
        return [False] * count
    names = [*inspect.signature(method).parameters, *[""] * count][: count - len(keywords)]
    return [name != "size" for name in (*names, *keywords)]


def _sample(fact: Fact, number: float, is_data: bool) -> Any:
    kind, numpy = fact.type, sys.modules.get("numpy")
    if type(kind) is Scalar:
        return fact.constant.value if kind.kind == "b" and fact.constant else kind.coerce(number)
    if type(kind) is Array and numpy:
        return numpy.full((1,) * kind.ndim, number, kind.dtype)
    if isinstance(kind, Compound) and kind.python_class is range:
        sequence: Any = range(1)
    elif isinstance(kind, Compound):
        sequence = kind.put_together(_sample(item, number, False) for item in fact.items)
    elif kind and class_of(kind) in (list, tuple) and is_data:  # as a size, its length would matter
        sequence = [_sample(readable(items_of(fact)), number, True)]
    elif type(kind) is Static and _is_option(kind.value):
        return kind.value
    else:
        raise _NoSample
    if not (is_data and numpy):
        return sequence
    with suppress(ValueError, TypeError):
        whole = numpy.asarray(sequence)
        return numpy.full((1,) * whole.ndim, number, whole.dtype)
    raise _NoSample


def _is_option(value: object) -> bool:
    """Whether it is None, a string or a dtype."""
    if isinstance(value, type):
        return value.__module__ in ("builtins", "numpy")
    return value is None or type(value) is str or type(value).__module__ == "numpy.dtypes"


def _type_of(result: Any, operands: Sequence[Any], facts: Sequence[Fact]) -> Type | None:
    kind = Object(bytes) if type(result) is bytes else type_of(result)
    if type(kind) is not Array:
        return kind if type(kind) in (Scalar, Object) else None
    for operand, fact in zip(operands, facts, strict=True):
        if operand is result:  # `out` is given back
            return fact.type
    kind = evolve(kind, layout="A" if kind.ndim > 1 else "C")
    # Of a population that is an empty sequence, NumPy makes an array of floats.
    may_be_floats = result.dtype != float and any(_may_be_empty(fact.type) for fact in facts[:1])
    return Union.of([kind, OBJECT]) if may_be_floats else kind


def _may_be_empty(kind: Any) -> bool:
    return type(kind) is Range or (class_of(kind) in (list, tuple) and not is_sequence(kind))
