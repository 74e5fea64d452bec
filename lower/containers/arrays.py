"""`np.array` of an unboxed sequence of numbers."""

from copy import copy
from typing import Any

from lower.containers.forms import SEQUENCE, Binding, Call, T, form
from lower.containers.readers import NEW_ARRAY
from lower.containers.values import Items
from typeinfer.ir.python_calls import PythonCall
from typeinfer.legality import require
from typeinfer.machine import ArrayValue, convert
from typeinfer.machine.records import WRITABLE
from typeinfer.types import INT, OBJECT, Array, Scalar, Type, Union


def _vector_of(item: Type) -> Array | None:
    """The array that NumPy makes of such items, if there are any."""
    number = item.shared if isinstance(item, Union) else item
    return Array(number.twin or number, 1, "C") if type(number) is Scalar else None


def _is_as_promised(binding: Binding, call: PythonCall) -> None:
    def condition() -> None:
        made = _vector_of(binding.places[T].held())
        require(made and call.result.family in (made.family, OBJECT), "it holds one kind of number")

    binding.conditions.append(condition)


@form(NEW_ARRAY, on=[SEQUENCE(T)], where=_is_as_promised)
def array_of(call: Call, items: Items) -> Any:
    """`np.array(items)`. NumPy chooses the dtype of an empty one."""
    m, length, kind = call.m, items.length, _vector_of(items.packing.kind)
    assert kind

    def filled() -> Any:
        owner, data = m.allocate(length * kind.item.size)
        flags, stride = m.constant(INT, WRITABLE), m.constant(INT, kind.item.size)
        array = ArrayValue.of(kind, owner, data, flags, [length], [stride])
        with items.positions() as at:
            array.store([at], convert(m, items.load(at), kind.item))
        return convert(m, array, call.original.result)

    def empty() -> Any:
        return m.call_python(copy(call.original), [m.literal(())], call.original.result)

    return m.choose(length.equals(0), empty, filled, rarely=True)
