"""The operations that cannot tell a Python number from the NumPy one that holds it.

In `total += a[i]`, NumPy converts `total` anyway. Such an operation reads only the payload of a
union, and so is the very one that it would be without the tag.
"""

import operator
import sys
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any

from cfg.ir import intrinsics
from cfg.ir.values import BINARY, IN_PLACE
from hoopl._frozen import evolve
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, is_among
from typeinfer.library.python.forwarding import resolved
from typeinfer.types import (
    BOOL_,
    INT,
    STR,
    Array,
    Compound,
    Object,
    Scalar,
    Static,
    Type,
    Union,
    untagged,
)
from typeinfer.types.facts import Fact, fact_of_items, fact_of_type

_READ_THE_VALUE = (
    bool, chr, complex, float, int, range, slice, operator.index, operator.not_, operator.truth,
    intrinsics.advance, intrinsics.in_range, intrinsics.range_step,
)  # fmt: skip
_TAKE_ANY_BOOL = bool, float, int, operator.not_, operator.truth
_ARITHMETIC = (*(f for s, f in BINARY.items() if not s[0].isalpha()), *IN_PLACE.values(), divmod)


def without_tags(request: Request, *, is_deep: bool) -> Operation | None:
    """The operation on the payloads, if that is what it does whatever the tags are."""
    parts = [part for kind in request.types for part in (_parts(kind) if is_deep else [kind])]
    unions = [part for part in parts if isinstance(part, Union)]
    if not all(union.shared for union in unions) or not _is_oblivious(request, parts, unions):
        return None
    facts = [payload_of(fact, is_deep=is_deep) for fact in request.facts]
    operation = resolved(Request(request.context, request.function, facts, request.keywords))
    if refine := operation.refine:
        fact = refine(*facts)
        return evolve(operation, refine=lambda *_: fact)
    return operation


def payload_of(fact: Fact, *, is_deep: bool = True) -> Fact:
    """What is known of a number that has lost its tag, or of a tuple of them."""
    if isinstance(kind := fact.type, Union):
        return fact_of_type(untagged(kind))
    if is_deep and isinstance(kind, Compound):
        return fact_of_items(kind, map(payload_of, fact.items))
    return fact


def _parts(kind: Type) -> list[Type]:
    return (
        [p for item in kind.items for p in _parts(item)] if isinstance(kind, Compound) else [kind]
    )


def _is_oblivious(request: Request, parts: Sequence[Type], unions: Sequence[Union]) -> bool:
    function, first = request.function, request.types[0]
    package = str(getattr(function, "__module__", "")).partition(".")[0]
    if is_among(function, _READ_THE_VALUE) or package in ("math", "cmath"):
        has_bools = any(union.principal is BOOL_ for union in unions)  # which is no index
        is_product = request.name in ("prod", "sumprod")
        return not is_product and (not has_bools or is_among(function, _TAKE_ANY_BOOL))
    if function is intrinsics.rounding_error:  # adding to the int 0 is as exact as to 0.0
        return all(set(union.members) == {INT, union.shared} for union in unions)
    if function is intrinsics.get_item or function is intrinsics.loop_item:
        return _is_sequence(first) and all(_is_integer(union) for union in unions)
    if function is intrinsics.set_item and isinstance(first, Array):
        indices = [part for kind in request.types[2:] for part in _parts(kind)]
        are_positions = all(_is_integer(each) for each in indices if isinstance(each, Union))
        return are_positions and _is_stored_alike(request.facts[1], first.item)
    if "numpy" not in sys.modules or not all(isinstance(p, _PLAIN) for p in parts):
        return False
    if is_among(function, _ARITHMETIC) or type(function) is sys.modules["numpy"].ufunc:
        is_flat = not any(isinstance(kind, Compound) for kind in request.types)
        is_numpys = function not in _ARITHMETIC or any(map(_is_numpys, parts))
        return is_flat and is_numpys and _promote_alike(tuple(map(_item_of, parts)))
    if _may_cast(request, unions):
        return False
    is_method = type(function) is intrinsics.Member and isinstance(first, Array)
    are_twins = all(u.shared in (t, t.twin) for u in unions for t in _scalars(u))
    # Other functions take a Python number either for weak or for its twin.
    is_numpys = is_method or package == "numpy"
    return is_numpys and are_twins and _promote_alike(tuple(map(_item_of, parts)))


def _may_cast(request: Request, unions: Sequence[Union]) -> bool:
    """A cast to an integer type refuses a Python number that does not fit, and wraps NumPy's."""
    if isinstance(request.function, type):
        return not request.name.startswith("float") or any(map(_is_integer, unions))
    has_dtype = Static in map(type, request.types) or request.name == "full_like"
    return has_dtype and request.name in ("array", "asarray", "full", "full_like")


_PLAIN = Scalar, Array, Union, Static


def _scalars(kind: Any) -> Sequence[Any]:
    return kind.members if isinstance(kind, Union) else [kind]


def _is_sequence(kind: Type) -> bool:
    return isinstance(kind, (Array, Compound)) or kind.family in _SEQUENCES


_SEQUENCES = STR, *map(Object, (bytearray, bytes, list, tuple))


def _is_integer(union: Union) -> bool:
    return all(each.is_integer for each in _scalars(union))


def _is_stored_alike(value: Fact, item: Scalar) -> bool:
    """A Python number that does not fit an array of integers raises, where NumPy's may wrap."""
    kind = value.type or item
    if not any(isinstance(part, Union) for part in _parts(kind)):
        return True
    if item.kind in "bfc" or untagged(kind) is item:
        return True
    constants = (atom.constant for atom in value.atoms if atom.type is not untagged(kind))
    return item.is_integer and all(c and 0 <= c.value.real <= item.max for c in constants)


def _item_of(kind: Type) -> Type | None:
    return kind.item if isinstance(kind, Array) else None if isinstance(kind, Static) else kind


def _is_numpys(kind: Type) -> bool:
    return isinstance(kind, Array) or (isinstance(kind, Scalar) and kind.is_numpy)


@cache
def _promote_alike(items: tuple[Type | None, ...]) -> bool:
    """Whether NumPy computes in one dtype, whichever members the unions are."""
    import numpy

    choices = [_scalars(item) for item in items if item]
    if any(each.kind in "Mm" for members in choices for each in members):
        return False
    samples = ([t.dtype if t.is_numpy else t.python_class() for t in each] for each in choices)
    distinct = {tuple(map(repr, each)): each for each in samples}
    return len({numpy.result_type(*chosen) for chosen in product(*distinct.values())}) == 1
