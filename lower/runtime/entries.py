"""Python objects whose call goes straight to machine code.

CPython calls an object through a function pointer inside it if its type says where that is.
Only a type made through the C interface can say so, and a subclass does not inherit it.
"""

import ctypes
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

FALLBACK_OFFSET, BUCKETS_OFFSET = object.__basicsize__, object.__basicsize__ + 8
"""Where native code finds these slots, which CPython lays out in the order of their names."""

_LONGEST_CHAIN = 4
"""Up to this many wrappers, trying each in turn is about as quick as hashing."""

Target = Callable[..., Any]


class Code(Protocol):
    """Loaded machine code that CPython can call."""

    address: int


class Hasher(Code, Protocol):
    """Code that passes a call on to the bucket that the hash of its arguments' types picks."""

    def hash_of(self, arguments: tuple[object, ...]) -> int:
        """The hash that a call with these arguments is routed by."""


class Entry:
    """A piece of machine code, and the callable to which it passes the calls that are not its
    own. A `natively_callable` subclass can be called."""

    __slots__ = ("__dict__", "__weakref__", "_fallback", "_hashed", "_running")
    _fallback: Target
    _hashed: list[Target]
    """For a `Hasher`, the buckets. Their number is a power of two."""

    def _enter_at(self, code: Code | None, fallback: Target) -> None:
        # The old code is right with the new fallback too, so no thread can see a bad pair.
        self._fallback, self._running = fallback, code
        pointer = ctypes.c_void_p.from_address(id(self) + type(self).__basicsize__ - 8)
        pointer.value = code.address if code else None

    if TYPE_CHECKING:

        def __call__(self, /, *arguments: Any, **keywords: Any) -> Any: ...


# Until there is code, a call goes straight to the fallback, with no frame of ours in between.
Entry.__call__ = vars(Entry)["_fallback"]  # type: ignore[method-assign]


class Dispatcher(Entry):
    """An entry that takes a call to the wrapper for its types, in constant time and stack.

    A wrapper passes on the calls that are not its own, so wrappers form chains, and each chain
    ends in the Python function `miss`. A few wrappers are one chain. More are spread over the
    buckets of a hash table, where each is placed by the first call that misses it.
    """

    __slots__ = ("_miss", "_outgrown", "_routes")

    def __init__(self, miss: Target) -> None:
        self._fallback = self._miss = miss
        self._hashed = [miss]
        self._routes: dict[tuple[Code, int | None], None] = {}
        """Each wrapper with a hash that leads to it, or with None if it is in the one chain."""
        self._outgrown: list[list[Target]] = []
        """Earlier tables, which calls on other threads may still be passing through."""

    def _route(
        self, code: Code, arguments: tuple[object, ...] | None, hasher: Callable[[], Hasher]
    ) -> bool:
        """Have calls like this one, if it is known, reach `code`. False if nothing changed."""
        if len(self._hashed) == 1 and (code, None) in self._routes:
            return False
        if len(self._routes) < _LONGEST_CHAIN:
            self._routes[code, None] = None
            rest = self._hashed[0]
            self._hashed[0] = entry_to(code, rest)
            self._enter_at(code, rest)
            return True
        if arguments is None or (code, key := hasher().hash_of(arguments)) in self._routes:
            return False
        self._routes[code, key] = None
        buckets, placing = self._hashed, [(code, key)]
        if 2 * len(self._routes) > len(buckets):
            self._outgrown.append(buckets)
            buckets = [self._miss] * (2 << len(self._routes).bit_length())
            placing = [(each, at) for each, at in self._routes if at is not None]
        for each, at in placing:
            buckets[at % len(buckets)] = entry_to(each, buckets[at % len(buckets)])
        self._hashed = buckets
        self._enter_at(hasher(), self._fallback)
        return True


class Member(ctypes.Structure):
    """CPython's `PyMemberDef`."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("type", ctypes.c_int),
        ("offset", ctypes.c_ssize_t),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


class Slot(ctypes.Structure):
    """CPython's `PyType_Slot`."""

    _fields_ = (("slot", ctypes.c_int), ("value", ctypes.c_void_p))


class Spec(ctypes.Structure):
    """CPython's `PyType_Spec`."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("basicsize", ctypes.c_int),
        ("itemsize", ctypes.c_int),
        ("flags", ctypes.c_uint),
        ("slots", ctypes.POINTER(Slot)),
    )


_PY_TP_MEMBERS, _T_PYSSIZET, _READONLY, _HAVE_VECTORCALL = 72, 19, 1, 1 << 11
C = TypeVar("C", bound=type[Entry])


def natively_callable(base: C) -> C:
    """A final subclass, of the same name, with room for the function pointer."""
    members = (Member * 2)(
        Member(b"__vectorcalloffset__", _T_PYSSIZET, base.__basicsize__, _READONLY)
    )
    slots = (Slot * 2)(Slot(_PY_TP_MEMBERS, ctypes.addressof(members)))
    name = f"{base.__module__}.{base.__name__}".encode()
    spec = Spec(name, base.__basicsize__ + 8, 0, _HAVE_VECTORCALL, slots)
    signature = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.POINTER(Spec), ctypes.py_object)
    leaf: C = signature(("PyType_FromSpecWithBases", ctypes.pythonapi))(spec, (base,))
    leaf._definition = spec, members  # type: ignore[attr-defined]  # CPython keeps pointers into these
    leaf.__doc__ = base.__doc__
    return leaf


@natively_callable
class Link(Entry):
    """One wrapper of a chain."""

    __slots__ = ()


@natively_callable
class Switch(Dispatcher):
    """A dispatcher and no more."""

    __slots__ = ()


def entry_to(code: Code, fallback: Target) -> Entry:
    """A callable that runs this code."""
    link = Link()
    link._enter_at(code, fallback)
    return link
