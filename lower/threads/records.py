"""The fields of records that threads share, by the names that their `ctypes` layouts give them."""

import ctypes
from collections.abc import Callable

from typeinfer.machine import Machine, Word
from typeinfer.machine.primitives import Primitive
from typeinfer.machine.words import Number
from typeinfer.types import ADDRESS, INT


class Fields:
    """A record at an address. Each field is an int or an address."""

    def __init__(self, m: Machine, layout: type[ctypes.Structure], address: Word) -> None:
        self._m, self._layout, self.address = m, layout, address

    @classmethod
    def on_stack(cls, m: Machine, layout: type[ctypes.Structure], **values: Number) -> "Fields":
        """A new record. The fields that are not given are zero."""
        record = cls(m, layout, m.stack(ctypes.sizeof(layout)))
        for name, *_ in layout._fields_:
            record[name] = values.get(name, 0)
        return record

    def place(self, name: str) -> Word:
        """The address of a field."""
        return self._m.offset(self.address, getattr(self._layout, name).offset)

    def __getitem__(self, name: str) -> Word:
        is_address = (name, ctypes.c_void_p) in self._layout._fields_
        return self._m.load(ADDRESS if is_address else INT, self.place(name))

    def __setitem__(self, name: str, value: Number) -> None:
        self._m.store(self._m.constant(INT, 0).like(value), self.place(name))

    # Fields that another thread may be changing

    def watch(self, name: str) -> Word:
        """An int as it is now."""
        return self._m.compute(Primitive.ATOMIC_LOAD, INT, self.place(name))

    def exchange(self, name: str, expected: Number, new: Number) -> Word:
        """Replace an int if it is as expected. Gives whether it was."""
        old, new = map(self._m.constant(INT, 0).like, (expected, new))
        found = self._m.compute(Primitive.COMPARE_EXCHANGE, INT, self.place(name), old, new)
        return found.equals(old)

    def update(self, name: str, change: Callable[[Word], Number]) -> Word:
        """Replace an int by a function of it, in one step. Gives the old value."""
        m = self._m
        old = m.cell(self.watch(name))
        with m.while_(lambda: ~self.exchange(name, old.get(), change(old.get())), small=True):
            old.set(self.watch(name))
        return old.get()
