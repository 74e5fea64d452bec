"""Python objects whose call goes straight to machine code.

CPython calls an object through a function pointer inside it if its type says where that is.
Only a type made through the C interface can say so, and a subclass does not inherit it.
"""

import ctypes
from typing import TYPE_CHECKING, Any, TypeVar

FALLBACK_OFFSET = object.__basicsize__


class Chain:
    """Pieces of machine code. Each passes on the calls that are not its own, and the last
    passes them to a Python function. A `natively_callable` subclass can be called."""

    __slots__ = ("__dict__", "__weakref__", "_fallback")
    _fallback: Any
    """What the first piece calls with arguments that are not its own."""

    def __init__(self, last: Any) -> None:
        self._fallback = self._whole = last

    def _prepend(self, code: Any) -> None:
        link = entry_to(code, self._whole)
        # The old code is right with the new fallback too, so no thread can see a bad pair.
        self._fallback, self._whole = self._whole, link
        self._point_at(code)

    def _point_at(self, code: Any) -> None:
        self._code = code
        ctypes.c_void_p.from_address(id(self) + type(self).__basicsize__ - 8).value = code.address

    if TYPE_CHECKING:

        def __call__(self, /, *arguments: Any, **keywords: Any) -> Any: ...


# Until there is code, a call goes straight to the fallback, with no frame of ours in between.
Chain.__call__ = vars(Chain)["_fallback"]  # type: ignore[method-assign]


class _Member(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("type", ctypes.c_int),
        ("offset", ctypes.c_ssize_t),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


class _Slot(ctypes.Structure):
    _fields_ = (("slot", ctypes.c_int), ("value", ctypes.c_void_p))


class _Spec(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("basicsize", ctypes.c_int),
        ("itemsize", ctypes.c_int),
        ("flags", ctypes.c_uint),
        ("slots", ctypes.POINTER(_Slot)),
    )


_PY_TP_MEMBERS, _T_PYSSIZET, _READONLY, _HAVE_VECTORCALL = 72, 19, 1, 1 << 11
C = TypeVar("C", bound=type[Chain])


def natively_callable(base: C) -> C:
    """A final subclass, of the same name, with room for the function pointer."""
    members = (_Member * 2)(
        _Member(b"__vectorcalloffset__", _T_PYSSIZET, base.__basicsize__, _READONLY)
    )
    slots = (_Slot * 2)(_Slot(_PY_TP_MEMBERS, ctypes.addressof(members)))
    name = f"{base.__module__}.{base.__name__}".encode()
    spec = _Spec(name, base.__basicsize__ + 8, 0, _HAVE_VECTORCALL, slots)
    signature = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.POINTER(_Spec), ctypes.py_object)
    leaf: C = signature(("PyType_FromSpecWithBases", ctypes.pythonapi))(spec, (base,))
    leaf._definition = spec, members  # type: ignore[attr-defined]  # CPython keeps pointers into these
    leaf.__doc__ = base.__doc__
    return leaf


@natively_callable
class Link(Chain):
    __slots__ = ()


def entry_to(code: Any, fallback: Any) -> Chain:
    link = Link(fallback)
    link._point_at(code)
    return link
