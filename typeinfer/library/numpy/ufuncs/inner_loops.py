"""Calling NumPy's own inner loops, whose results no formula of ours would match to the bit."""

import ctypes
from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from typeinfer.library.numpy.traversal.expressions import line_holding, scratch_line
from typeinfer.machine import ArrayValue, Datum, Machine, NativeFunction, Word
from typeinfer.machine.words import Number
from typeinfer.types import ADDRESS, INT, Scalar

_FUNCTIONS, _DATA, _LENGTH = 32, 40, 48
"""Offsets in `PyUFuncObject` of two tables in the order of `ufunc.types`, and of their length."""
_LOOP = NativeFunction("", (ADDRESS,) * 5, None)


class InnerLoop(NamedTuple):
    """One of a ufunc's compiled loops, by its position in `ufunc.types`."""

    ufunc: object
    position: int
    has_data: bool

    def run(self, m: Machine, count: Word, lines: Sequence[ArrayValue]) -> None:
        """Run the loop over some lines: the inputs, and then the outputs."""
        _run(m, *self._pointers(m), count, lines)

    def call(
        self, m: Machine, pointers: Sequence[Word], lengths: Sequence[Word], steps: Sequence[Word]
    ) -> None:
        """Run the loop of a ufunc that has core dimensions, which follow the outer one."""
        _call(m, *self._pointers(m), pointers, lengths, steps)

    def once(self, m: Machine, inputs: Sequence[Any], outputs: Sequence[Scalar]) -> list[Datum]:
        """The loop's results for one item of each input."""
        kinds = *(item.type for item in inputs), *outputs
        if len(outputs) > 1 or any(kind.fields for kind in kinds):
            return _once(m, *self._pointers(m), inputs, outputs)
        function = _as_function(kinds, self.has_data)

        def once() -> Any:
            return m.call(function, m.address_of(self.ufunc), self.position, *inputs)

        if kinds[0].kind != "f" or kinds != (kinds[0], kinds[0]):
            return [once()]
        return [m.map_item(inputs[0], once, partial(self.run_dense, kinds[0]))]

    def run_dense(self, item: Scalar, m: Machine, count: Word, buffers: Sequence[Word]) -> None:
        """Run the loop over adjacent items of one type, at each of some addresses."""
        self.call(m, buffers, [count], [count.like(item.size)] * len(buffers))

    def _pointers(self, m: Machine) -> tuple[Word, Word]:
        return _pointers(m, m.address_of(self.ufunc), self.position, self.has_data)


def _pointers(m: Machine, ufunc: Word, position: Number, has_data: bool) -> tuple[Word, Word]:
    """The loop and its data, read when the code runs, since stored code can hold no address."""

    def entry(table: int) -> Word:
        return m.load(ADDRESS, m.offset(m.load(ADDRESS, m.offset(ufunc, table)), position, 8))

    return entry(_FUNCTIONS), entry(_DATA) if has_data else ufunc.like(0)


def _run(m: Machine, loop: Word, data: Word, count: Word, lines: Sequence[ArrayValue]) -> None:
    pointers, steps = [line.data for line in lines], [line.strides[0] for line in lines]
    _call(m, loop, data, pointers, [count], steps)


def _call(m: Machine, loop: Word, data: Word, *tables: Sequence[Word]) -> None:
    """The tables are the operands' addresses, the lengths and the strides."""
    words = [word for table in tables for word in table]
    block = m.scratch(8 * len(words))
    for i, word in enumerate(words):
        m.store(word, m.offset(block, 8 * i))
    lengths = m.offset(block, 8 * len(tables[0]))
    m.call(_LOOP, loop, block, lengths, m.offset(lengths, 8 * len(tables[1])), data)


def _once(
    m: Machine, loop: Word, data: Word, inputs: Sequence[Datum], outputs: Sequence[Scalar]
) -> list[Datum]:
    """With the strides that NumPy gives scalars, since a loop may pick its method by them.

    A function of one float picks by them only how it loads, and a dense load is quicker.
    """
    is_dense = [getattr(each.type, "kind", "") for each in inputs] == ["f"]
    operands = [line_holding(m, each, is_dense=is_dense) for each in inputs]
    results = [scratch_line(m, item, 1, item.size) for item in outputs]
    _run(m, loop, data, m.constant(INT, 1), [*operands, *results])
    return [line.load([m.constant(INT, 0)]) for line in results]


@cache
def _as_function(kinds: tuple[Scalar, ...], has_data: bool) -> NativeFunction:
    """A pure routine, so that the back end can hoist and merge calls as it does libm's."""
    *inputs, output = kinds

    def body(m: Machine, ufunc: Word, position: Word, *items: Word) -> Datum:
        return _once(m, *_pointers(m, ufunc, position, has_data), items, [output])[0]

    symbol = ".".join([__name__, *map(str, kinds), *["data"] * has_data])
    return NativeFunction(symbol, (ADDRESS, INT, *inputs), output, pure=True, body=body, hot=True)


def inner_loop(ufunc: Any, dtypes: Sequence[Any]) -> InnerLoop | None:
    """A ufunc's loop for these dtypes, or None if NumPy keeps it somewhere else."""
    letters = "".join(dtype.char for dtype in dtypes)
    signature = f"{letters[: ufunc.nin]}->{letters[ufunc.nin :]}"
    is_layout_known = ctypes.c_int.from_address(id(ufunc) + _LENGTH).value == ufunc.ntypes
    if signature not in ufunc.types or not is_layout_known:
        return None
    position, functions = ufunc.types.index(signature), pointer_at(id(ufunc) + _FUNCTIONS)
    if not functions or not pointer_at(functions + 8 * position):
        return None
    return InnerLoop(ufunc, position, bool(pointer_at(id(ufunc) + _DATA)))


def pointer_at(address: int) -> int:
    """The pointer that this process holds at an address."""
    return ctypes.c_size_t.from_address(address).value
