"""Arrays of records. A field is a view of their bytes, so the operations on arrays do the rest."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from cfg import Const
from cfg.ir.intrinsics import Member, attribute, get_item, iteration_length, method, set_item
from typeinfer.ir.effects import ALLOCATES, NO_OPERANDS, Effects
from typeinfer.ir.opcodes import LOAD, STORE
from typeinfer.ir.operation import Operation, checks_of
from typeinfer.ir.table import Request, Table
from typeinfer.library.numpy.views import Selection
from typeinfer.machine import ArrayValue, Datum, Machine, Record
from typeinfer.machine.records import WRITABLE
from typeinfer.types import INT, NONE, Array, List, Records, Scalar, Tuple, scalar_for
from typeinfer.types.facts import Fact, fact_of_type
from typeinfer.types.of_values import is_record_dtype

table = Table()


class _Field:
    """One field of some records, as an array with their axes and then its own."""

    @classmethod
    def of(cls, records: Records, name: object) -> "_Field | None":
        """None if there is no such field, or native code cannot hold it."""
        if type(name) is not str or name not in records.dtype.fields:
            return None
        dtype, offset, *_ = records.dtype.fields[name]
        is_held = scalar_for(dtype.base) or is_record_dtype(dtype.base)
        return cls(records, dtype, offset) if is_held else None

    def __init__(self, records: Records, dtype: Any, offset: int) -> None:
        self._offset, self._shape = offset, dtype.shape
        self._strides = np.empty(dtype.shape, dtype.base).strides
        ndim = records.ndim + dtype.ndim
        self.is_item = records.is_item and not ndim
        self.type: Array | Records
        if item := scalar_for(dtype.base):
            self.type = Array(item, ndim, swapped=not dtype.base.isnative)
        else:
            is_named = records.has_attributes
            inner = np.dtype((np.record, dtype.base)) if is_named else dtype.base
            self.type = Records(inner, ndim, self.is_item, is_named)

    def view(self, m: Machine, records: Record) -> Record:
        """The field of each record."""
        [whole] = records.fields
        shape = *whole.shape, *(m.constant(INT, each) for each in self._shape)
        strides = *whole.strides, *(m.constant(INT, each) for each in self._strides)
        place = m.offset(whole.data, self._offset), whole.flags & WRITABLE
        kind = self.type if isinstance(self.type, Array) else self.type.bytes
        view = ArrayValue.of(kind, whole.owner, *place, shape, strides)
        return view if kind is self.type else Record(self.type, [view])


def _reading(request: Request, field: _Field) -> Operation:
    if not field.is_item or not isinstance(field.type, Array):
        return request.operation(field.type, lambda m, records, *_: field.view(m, records))

    def expand(m: Machine, records: Record, *_: Datum) -> Datum:
        view: Any = field.view(m, records)
        return view.load([])  # type: ignore[no-any-return]

    return request.operation(field.type.item, expand, effect=LOAD.effects)


@table.resolves(get_item)
def resolve_item(request: Request) -> Operation | None:
    """`records["name"]`, `records[i, j:k]`, and `records[mask]`."""
    kind, *indices = request.types
    if type(kind) is not Records:
        return None
    if len(indices) == 1 and (field := _Field.of(kind, request.constant(1))):
        return _reading(request, field)
    if kind.is_item:
        return None
    if selection := Selection.of(kind.bytes, request.facts[1:], 1):
        result = kind.part(selection.result.ndim, selection.is_item)

        def expand(m: Machine, records: Record, *operands: Datum) -> Record:
            return _selected(m, result, selection, records, operands)

        return request.operation(result, expand, *selection.checks)
    is_gathered = len(indices) == 1 and type(indices[0]) is Array and indices[0].ndim == 1
    return request.in_python(kind, ALLOCATES) if is_gathered and kind.ndim else None


def _selected(
    m: Machine, kind: Records, selection: Selection, records: Record, indices: Sequence[Datum]
) -> Record:
    return Record(
        kind, [ArrayValue(kind.bytes, selection.view(m, records.fields[0], indices).fields)]
    )


class _Store(NamedTuple):
    """A store into a field of numbers."""

    field: _Field
    operation: Operation
    key: Const

    @classmethod
    def of(cls, request: Request, field: _Field | None, value: Fact) -> "_Store | None":
        """None unless numbers are stored in numbers."""
        if not (field and type(field.type) is Array and isinstance(value.type, (Scalar, Array))):
            return None
        key = Const(() if field.is_item and isinstance(value.type, Scalar) else ...)
        return cls(field, request.part(set_item, field.type, value, key), key)

    @property
    def effects(self) -> Effects:
        """In terms of the records and then the value."""
        origins = frozenset([0]), frozenset([1]), NO_OPERANDS
        return STORE.effects | self.operation.effects.through(origins)

    def expand(self, m: Machine, records: Record, item: Datum) -> None:
        """Store the item, or the items, in this field of each record."""
        self.operation.apply(m, self.field.view(m, records), item, m.literal(self.key.value))


def _into_field(request: Request, field: _Field | None, position: int) -> Operation | None:
    """The store of the operand at a position into a field of the first."""
    if not (store := _Store.of(request, field, request.facts[position])):
        return None

    def expand(m: Machine, *operands: Any) -> None:
        store.expand(m, operands[0], operands[position])

    effects = store.effects.through([frozenset([0]), frozenset([position])])
    return request.operation(NONE, expand, *checks_of([store.operation]), effect=effects)


@table.resolves(set_item)
def resolve_store(request: Request) -> Operation | None:
    """`records["name"] = x`, and `records[i] = (x, y)`."""
    (kind, whole, *indices), value = request.types, request.facts[1]
    if type(kind) is not Records:
        return None
    if len(indices) == 1 and (field := _Field.of(kind, request.constant(2))):
        return _into_field(request, field, 1)
    selection = None if kind.is_item else Selection.of(kind.bytes, request.facts[2:], 2)
    if not selection or not selection.is_item:
        return None
    one, names = kind.part(0, True), kind.dtype.names
    if type(whole) is Records and whole.is_item and whole.dtype == kind.dtype:
        values = [fact_of_type(each.type.item) for each in _number_fields(one)]
    else:
        values = list(value.items) if isinstance(whole, Tuple) else []
    found = (_Store.of(request, _Field.of(one, n), v) for n, v in zip(names, values, strict=False))
    stores = list(filter(None, found))
    if not len(stores) == len(values) == len(names):
        return None

    def expand(m: Machine, records: Record, given: Record, *operands: Datum) -> None:
        record, items = _selected(m, one, selection, records, operands), given.fields
        if type(whole) is Records:
            items = tuple(each.view(m, given).load([]) for each in _number_fields(one))
        for store, item in zip(stores, items, strict=True):
            store.expand(m, record, item)

    checks = dict.fromkeys([*selection.checks, *checks_of(each.operation for each in stores)])
    effects = reduce(or_, (each.effects for each in stores), LOAD.effects.through([frozenset([1])]))
    return request.operation(NONE, expand, *checks, effect=effects)


def _number_fields(record: Records) -> list[Any]:
    fields = (_Field.of(record, name) for name in record.dtype.names)
    return [each for each in fields if each and each.is_item and isinstance(each.type, Array)]


@table.fallback
def resolve_attribute(request: Request) -> Operation | None:
    """A field of a `recarray`, or of one of its records."""
    kind, wanted = request.types[0] if request.types else None, request.function
    if type(kind) is not Records or type(wanted) is not Member or wanted.is_method:
        return None
    field = _attribute_field(kind, wanted.name)
    return _reading(request, field) if field else None


@table.resolves(setattr)
def resolve_assignment(request: Request) -> Operation | None:
    """A store into such a field."""
    if len(request.types) != 3 or type(kind := request.types[0]) is not Records:
        return None
    return _into_field(request, _attribute_field(kind, request.constant(1)), 2)


def _attribute_field(kind: Records, name: Any) -> _Field | None:
    is_field = kind.has_attributes and type(name) is str and not hasattr(kind.python_class, name)
    return _Field.of(kind, name) if is_field else None


@table.resolves(len, iteration_length, *map(attribute, ("shape", "size", "ndim", "dtype")))
def resolve_extent(request: Request) -> Operation | None:
    """What the records say of themselves, as any array does."""
    if len(request.types) != 1 or type(kind := request.types[0]) is not Records or kind.is_item:
        return None
    if request.function is attribute("dtype"):
        return request.known(kind.dtype)
    part = request.part(request.function, kind.bytes)
    return request.operation(part.result, lambda m, records: part.apply(m, *records.fields))


@table.resolves(method("copy"), np.empty_like, np.sort, np.zeros_like, keywords=True)
def resolve_alike(request: Request) -> Operation | None:
    """New records like some others, which NumPy makes."""
    if len(request.types) != 1 + len(request.keywords) or set(request.keywords) - {"order", "kind"}:
        return None
    if type(kind := request.types[0]) is not Records or kind.is_item:
        return None
    return request.in_python(kind, ALLOCATES)


_MAKERS: list[Any] = [np.empty, np.ones, np.zeros]


@table.resolves(*_MAKERS, keywords=True)
def resolve_new(request: Request) -> Operation | None:
    """`np.zeros(shape, dtype)`, which NumPy makes."""
    if len(request.types) != 2 or request.keywords not in ((), ("dtype",)):
        return None
    shape, dtype = request.types[0], request.constant(1)
    lengths = shape.items if isinstance(shape, (Tuple, List)) else [shape]
    if not is_record_dtype(dtype) or not all(type(each) is Scalar for each in lengths):
        return None
    return request.in_python(Records(dtype, len(lengths)), ALLOCATES)
