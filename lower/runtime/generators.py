"""The class of native generators. Machine code does `next`, and the rarer methods are here.

Code from the cache refers to this, so nothing here imports the compiler.
"""

import ctypes
from collections.abc import Generator
from enum import IntEnum
from itertools import starmap
from types import TracebackType
from typing import Any, NoReturn

from lower.runtime.entries import Member, Slot, Spec

STARTED = 1
"""The position of a generator that has taken its arguments, and run none of its code."""


class Part(IntEnum):
    """The offset of each word of a generator. Python sees it as `_code`, `_name` and so on."""

    CODE, NAME, DELEGATE, SENT, THROWN, RETURNED = range(16, 64, 8)
    """References, or null. `CODE` keeps the machine code loaded."""
    POSITION, IS_RUNNING, IS_GUARDED = range(64, 88, 8)
    """The number of the `yield` that it waits at, and whether a handler surrounds that."""
    RESUME, FRAME = range(88, 104, 8)
    """The function that runs it, and the memory of its variables, which is null once it ends."""
    OWNERS, OWNER_COUNT = range(104, 120, 8)
    """The slots in that memory that hold references."""


REFERENCES = [part for part in Part if part < Part.POSITION]
_TRAVERSE, _ITER, _NEXT, _MEMBERS, _FINALISE = 71, 62, 63, 72, 80
_T_OBJECT_EX, _T_PYSSIZET = 16, 19
_NO_INSTANTIATION, _BASE_TYPE, _HAVE_GC = 1 << 7, 1 << 10, 1 << 14


class _Methods(Generator[Any, Any, Any]):
    """Each sets a part and calls `next`, which does the rest."""

    __slots__ = ()

    def send(self: Any, value: Any) -> Any:
        if value is not None and self._frame and self._position == STARTED:
            raise TypeError("can't send non-None value to a just-started generator")
        if self._frame and not self._is_running:
            self._sent = value
        return next(self)

    def throw(self: Any, kind: Any, value: Any = None, trace: TracebackType | None = None) -> Any:
        error = kind if value is None else value if isinstance(value, kind) else kind(value)
        error = error() if isinstance(error, type) and issubclass(error, BaseException) else error
        if not isinstance(error, BaseException):
            raise TypeError("exceptions must be classes or instances deriving from BaseException")
        if self._is_running:
            return next(self)  # which refuses
        if not self._frame:
            raise error
        self._thrown = error.with_traceback(trace or error.__traceback__)
        del kind, value, error  # or its traceback would keep it alive
        if hasattr(self, "_delegate"):
            self._is_running = True
            try:
                if items := self._pass_on():
                    return items[0]
            finally:
                self._is_running = False
            del self._delegate
        return next(self)

    def _pass_on(self: Any) -> list[Any]:
        """Give what was thrown to the iterator of a `yield from`. If that yields, give its item."""
        try:
            if isinstance(self._thrown, GeneratorExit):
                getattr(self._delegate, "close", bool)()
            elif hasattr(self._delegate, "throw"):
                item = self._delegate.throw(self._thrown)
                del self._thrown
                return [item]
        except StopIteration as stop:
            self._sent = stop.value
            del self._thrown
        except BaseException as error:
            self._thrown = error
        return []

    def _stop(self: Any) -> NoReturn:
        value = self._returned
        del self._returned
        raise StopIteration(value)

    def _escaped(self, stop: StopIteration) -> NoReturn:
        raise RuntimeError("generator raised StopIteration") from stop

    def __repr__(self: Any) -> str:
        return f"<compiled generator object {self._name} at {id(self):#x}>"


class _ClassMaker:
    """Makes the class, once machine code has brought the addresses of its functions."""

    __slots__ = ("made",)

    def __call__(self, following: int, traverse: int, finalise: int) -> None:
        kinds = ((part, _T_OBJECT_EX if part in REFERENCES else _T_PYSSIZET) for part in Part)
        members = (Member * (len(Part) + 1))(
            *(Member(f"_{part.name.lower()}".encode(), kind, part) for part, kind in kinds)
        )
        itself = ctypes.cast(ctypes.pythonapi.PyObject_SelfIter, ctypes.c_void_p)
        functions = {_NEXT: following, _TRAVERSE: traverse, _FINALISE: finalise, _ITER: itself}
        slots = (Slot * 6)(
            Slot(_MEMBERS, ctypes.addressof(members)), *starmap(Slot, functions.items())
        )
        flags = _NO_INSTANTIATION | _BASE_TYPE | _HAVE_GC
        spec = Spec(f"{__name__}.Native".encode(), max(Part) + 8, 0, flags, slots)
        signature = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.POINTER(Spec))
        base = signature(("PyType_FromSpec", ctypes.pythonapi))(spec)
        base._definition = spec, members  # CPython keeps pointers into these
        made = type("generator", (base, _Methods), {"__slots__": ("__weakref__",)})
        self.made: type = getattr(self, "made", made)  # another thread may have been quicker

    def __reduce__(self) -> str:
        return "GENERATOR_CLASS"


GENERATOR_CLASS = _ClassMaker()
MADE = object.__basicsize__
"""The offset of the class in its maker."""
