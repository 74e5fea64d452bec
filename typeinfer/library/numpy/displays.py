"""Nested lists and tuples of numbers, as the items of an array."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np

from typeinfer.ir.table import AlwaysRaises
from typeinfer.library.numpy.indexing import is_cast_on_store, stores_natively
from typeinfer.library.numpy.scalars import pack, packing_checks
from typeinfer.library.numpy.traversal.memory import new_array
from typeinfer.machine import ArrayValue, Check, Machine
from typeinfer.machine.conversions import cast
from typeinfer.machine.records import Datum
from typeinfer.types import COMPLEX, INT, Array, List, Scalar, Tuple, Type, scalar_for


def as_item(m: Machine, number: Any, to: Scalar) -> Any:
    """Convert a scalar as storing it in an array does."""
    if number.type.kind == "c" and to.kind not in "bc":
        number = number.fields[0]
    return (cast if is_cast_on_store(number.type, to) else pack)(m, number, to)


def item_checks(source: Scalar, to: Scalar) -> tuple[Check, ...]:
    """The checks of `as_item`."""
    real: Any = source.fields[0] if source.kind == "c" else source
    return () if is_cast_on_store(source, to) else packing_checks(real, to)


def can_store(source: Scalar, to: Scalar) -> bool:
    """Whether native code can store the number. Only NumPy's own complex numbers drop a part."""
    return stores_natively(source, to) and (source is not COMPLEX or to.kind in "bc")


def require_storable(source: Scalar, to: Scalar) -> None:
    """Raise `AlwaysRaises` unless `can_store`."""
    if not can_store(source, to):
        raise AlwaysRaises(TypeError(f"a complex number cannot be stored in an array of {to}"))


class Display(NamedTuple):
    """The shape of some nested numbers, and the type of each in C order."""

    shape: tuple[int, ...]
    leaves: tuple[Scalar, ...]

    @property
    def natural_item(self) -> Scalar:
        """The dtype that `np.array` picks."""
        dtypes = [leaf.dtype for leaf in self.leaves] or [np.dtype(float)]
        found = dtypes[0]
        for dtype in dtypes:  # pair by pair, as NumPy does: promotion is not associative
            found = np.promote_types(found, dtype)
        item = scalar_for(found)
        assert item
        return item

    def checks(self, to: Scalar) -> list[Check]:
        """The checks of storing every number as an item of this type."""
        return [check for leaf in self.leaves for check in item_checks(leaf, to)]

    def build(self, m: Machine, datum: Datum, kind: Array) -> ArrayValue:
        """A new array that holds the numbers."""
        items = [as_item(m, leaf, kind.item) for leaf in _leaves(datum)]
        array = new_array(m, kind, [m.constant(INT, length) for length in self.shape])
        for place, item in zip(product(*map(range, self.shape)), items, strict=True):
            array.store([m.constant(INT, index) for index in place], item)
        return array


def display_of(kind: Type) -> Display | None:
    """None unless the nesting is regular and holds only numbers."""
    if type(kind) is Scalar:
        return Display((), (kind,))
    if not isinstance(kind, (Tuple, List)):
        return None
    rows = [row for item in kind.items if (row := display_of(item)) is not None]
    if len(rows) < len(kind.items):
        return None
    if len({row.shape for row in rows}) > 1:
        message = "setting an array element with a sequence. The shape is inhomogeneous."
        raise AlwaysRaises(ValueError(message))
    inner = rows[0].shape if rows else ()
    return Display((len(rows), *inner), tuple(leaf for row in rows for leaf in row.leaves))


def _leaves(datum: Any) -> list[Datum]:
    if type(datum.type) is Scalar:
        return [datum]
    return [leaf for item in datum.fields for leaf in _leaves(item)]
