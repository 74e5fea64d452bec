"""Calling NumPy's own inner loops, whose results no formula of ours would match to the bit."""

import ctypes
from collections.abc import Sequence
from typing import Any, NamedTuple

from typeinfer.machine import ArrayValue, Datum, Machine, NativeFunction, Word
from typeinfer.operations.numpy.traversal.expressions import line_holding, scratch_line
from typeinfer.types import ADDRESS, INT, Scalar

_FUNCTIONS, _DATA = 32, 40
"""Offsets in `PyUFuncObject` of two tables, each in the order of `ufunc.types`."""
_LOOP = NativeFunction("", (ADDRESS,) * 5, None)


class InnerLoop(NamedTuple):
    ufunc: Any
    position: int
    has_data: bool

    def run(self, m: Machine, count: Word, lines: Sequence[ArrayValue]) -> None:
        """The lines are the inputs and then the outputs."""
        words = [*(line.data for line in lines), count, *(line.strides[0] for line in lines)]
        block = m.scratch(8 * len(words))
        for i, word in enumerate(words):
            m.store(word, m.offset(block, 8 * i))
        counts, steps = m.offset(block, 8 * len(lines)), m.offset(block, 8 * len(lines) + 8)
        data = self._entry(m, _DATA) if self.has_data else 0
        m.call(_LOOP, self._entry(m, _FUNCTIONS), block, counts, steps, data)

    def once(self, m: Machine, inputs: Sequence[Datum], outputs: Sequence[Scalar]) -> list[Datum]:
        results = [scratch_line(m, item, 1, item.size) for item in outputs]
        self.run(m, m.constant(INT, 1), [*(line_holding(m, item) for item in inputs), *results])
        return [line.load([m.constant(INT, 0)]) for line in results]

    def _entry(self, m: Machine, table: int) -> Word:
        """Read when the code runs, since stored code can hold no address."""
        entries = m.load(ADDRESS, m.offset(m.address_of(self.ufunc), table))
        return m.load(ADDRESS, m.offset(entries, 8 * self.position))


def inner_loop(ufunc: Any, dtypes: Sequence[Any]) -> InnerLoop | None:
    """None if NumPy keeps the loop for these types somewhere else."""
    letters = "".join(dtype.char for dtype in dtypes)
    signature = f"{letters[: ufunc.nin]}->{letters[ufunc.nin :]}"
    if signature not in ufunc.types:
        return None
    position, functions = ufunc.types.index(signature), _pointer_at(id(ufunc) + _FUNCTIONS)
    if not functions or not _pointer_at(functions + 8 * position):
        return None
    return InnerLoop(ufunc, position, bool(_pointer_at(id(ufunc) + _DATA)))


def _pointer_at(address: int) -> int:
    return ctypes.c_size_t.from_address(address).value
