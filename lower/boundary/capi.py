"""The parts of CPython's and NumPy's C interfaces that compiled code uses, on 64-bit machines."""

import sys
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from types import CellType

from typeinfer.machine import Machine, NativeFunction, Word
from typeinfer.types import ADDRESS, FLOAT, INT, INT32, Scalar

_P = ADDRESS


def _c(symbol: str, result: Scalar | None, *parameters: Scalar) -> NativeFunction:
    return NativeFunction(symbol, parameters, result)


Py_IncRef = _c("Py_IncRef", None, _P)
Py_DecRef = _c("Py_DecRef", None, _P)
Py_BuildValue = _c("Py_BuildValue", _P, _P)._replace(variadic=True)
PyCapsule_GetPointer = _c("PyCapsule_GetPointer", _P, _P, _P)
PyCapsule_New = _c("PyCapsule_New", _P, _P, _P, _P)
PyComplex_FromDoubles = _c("PyComplex_FromDoubles", _P, FLOAT, FLOAT)
PyErr_CheckSignals = _c("PyErr_CheckSignals", INT32)
PyErr_Clear = _c("PyErr_Clear", None)
PyErr_Fetch = _c("PyErr_Fetch", None, _P, _P, _P)
PyErr_NoMemory = _c("PyErr_NoMemory", _P)
PyErr_NormalizeException = _c("PyErr_NormalizeException", None, _P, _P, _P)
PyErr_Occurred = _c("PyErr_Occurred", _P)
PyErr_Restore = _c("PyErr_Restore", None, _P, _P, _P)
PyErr_SetObject = _c("PyErr_SetObject", None, _P, _P)
PyEval_RestoreThread = _c("PyEval_RestoreThread", None, _P)
PyEval_SaveThread = _c("PyEval_SaveThread", _P)
PyException_GetTraceback = _c("PyException_GetTraceback", _P, _P)
PyException_SetTraceback = _c("PyException_SetTraceback", INT32, _P, _P)
PyFloat_FromDouble = _c("PyFloat_FromDouble", _P, FLOAT)
PyGILState_Ensure = _c("PyGILState_Ensure", INT32)
PyGILState_Release = _c("PyGILState_Release", None, INT32)
PyIter_Next = _c("PyIter_Next", _P, _P)
PyLong_AsLongLong = _c("PyLong_AsLongLong", INT, _P)
PyLong_AsVoidPtr = _c("PyLong_AsVoidPtr", _P, _P)
PyLong_FromLongLong = _c("PyLong_FromLongLong", _P, INT)
PyMem_RawCalloc = _c("PyMem_RawCalloc", _P, INT, INT)
PyMem_RawFree = _c("PyMem_RawFree", None, _P)
PyMem_RawMalloc = _c("PyMem_RawMalloc", _P, INT)
PyMem_RawRealloc = _c("PyMem_RawRealloc", _P, _P, INT)
PyObject_CallFunction = _c("PyObject_CallFunction", _P, _P, _P)._replace(variadic=True)
PyObject_CallNoArgs = _c("PyObject_CallNoArgs", _P, _P)
PyObject_CallOneArg = _c("PyObject_CallOneArg", _P, _P, _P)
PyObject_GenericGetAttr = _c("PyObject_GenericGetAttr", _P, _P, _P)
PyObject_VectorcallMethod = _c("PyObject_VectorcallMethod", _P, _P, _P, INT, _P)
PyObject_GetIter = _c("PyObject_GetIter", _P, _P)
PyObject_Hash = _c("PyObject_Hash", INT, _P)
PyObject_Vectorcall = _c("PyObject_Vectorcall", _P, _P, _P, INT, _P)
PySet_Add = _c("PySet_Add", INT32, _P, _P)
PyTuple_New = _c("PyTuple_New", _P, INT)
PyType_GenericAlloc = _c("PyType_GenericAlloc", _P, _P, INT)
PyType_GetFlags = _c("PyType_GetFlags", INT, _P)
PyType_IsSubtype = _c("PyType_IsSubtype", INT32, _P, _P)
PyUnicode_Compare = _c("PyUnicode_Compare", INT32, _P, _P)
PyUnicode_Contains = _c("PyUnicode_Contains", INT32, _P, _P)
PyWeakref_NewRef = _c("PyWeakref_NewRef", _P, _P, _P)
PyUnicode_Append = _c("PyUnicode_Append", None, _P, _P)
madvise = _c("madvise", INT32, _P, INT, INT32)
memmove = _c("memmove", _P, _P, _P, INT)
memset = _c("memset", _P, _P, INT32, INT)

# Offsets of fields, in bytes. `layouts` checks each.
TYPE = 8
NUMBER = 16
"""The value of a float, a complex or a NumPy scalar."""
TUPLE_LENGTH, TUPLE_ITEMS = 16, tuple.__basicsize__
LIST_ITEMS = 24
"""The address of a list's items. Its length is where a tuple's is."""
LENGTHS: dict[type, int] = {
    **dict.fromkeys([str, bytes, bytearray, list, tuple, deque, dict, defaultdict, Counter], 16),
    **dict.fromkeys([set, frozenset], 24),
}
BYTES = 32
TEXT_HASH, TEXT_STATE = 24, 32
"""In a string: its hash or -1, and its flags."""
TEXT_FORM, COMPACT_BYTES, COMPACT_ASCII = 0x3C, 0x24, 0x60
"""The flags that say how it is held, their value if a byte for each character follows its header,
and those that are set if it is ASCII too."""
ASCII, LATIN = ((each * 9).__sizeof__() - 10 for each in "a\xe9")
"""The size of that header."""
CELL_CONTENTS = CellType.__basicsize__ - 8
ARRAY_DATA, ARRAY_NDIM, ARRAY_SHAPE, ARRAY_STRIDES, ARRAY_DTYPE, ARRAY_FLAGS = (
    16,
    24,
    32,
    40,
    56,
    64,
)
ARRAY_BASE = 48
DTYPE_CLASS, DTYPE_BYTE_ORDER, DTYPE_NUMBER, DTYPE_ITEM_SIZE = 16, 26, 28, 40
TIME_UNIT = NUMBER + 8
"""In a `datetime64` or a `timedelta64`: two ints, the unit and its multiple."""
DTYPE_EXTRAS, EXTRAS_TIME_UNIT = DTYPE_ITEM_SIZE + 72, 32
"""In the dtype of one: the address of a record that has the same two."""

ARRAY_WRITEABLE = 0x400
HEAP_TYPE, HAVE_VECTORCALL = 1 << 9, 1 << 11
_HAS_IMMORTALS = sys.getrefcount(None) >= 2**31

# NumPy's functions are reached through a table of pointers.
PyArray_NewFromDescr = 94, _c("", _P, _P, _P, _P, INT32, _P, _P, _P, INT32, _P)
PyArray_SetBaseObject = 282, _c("", INT32, _P, _P, _P)


def field(m: Machine, kind: Scalar, address: Word, offset: int) -> Word:
    return m.load(kind, m.offset(address, offset))


def set_field(m: Machine, address: Word, offset: int, word: Word) -> None:
    m.store(word, m.offset(address, offset))


def c_string(m: Machine, text: str) -> Word:
    return m.offset(m.address_of(text.encode()), BYTES)


def new_reference(m: Machine, pointer: Word) -> Word:
    m.call(Py_IncRef, pointer)
    return pointer


def increment(m: Machine, pointer: Word) -> None:
    """`Py_INCREF`, in line. An immortal object's count has the sign bit of its low half set."""
    count = m.load(INT32 if _HAS_IMMORTALS else INT, pointer)
    m.store(count + ((count >= 0).cast(INT32) if _HAS_IMMORTALS else 1), pointer)


def decrement(m: Machine, pointer: Word) -> None:
    """`Py_DECREF`, which is called only for the last reference, or for an immortal object."""
    count = m.load(INT32, pointer)
    with m.when(count > 1):
        m.store(count - 1, pointer)
    with m.when(count <= 1):
        m.call(Py_DecRef, pointer)


def call_numpy(m: Machine, entry: tuple[int, NativeFunction], *arguments: Word | int) -> Word:
    from numpy._core._multiarray_umath import _ARRAY_API  # type: ignore[import-not-found]

    index, function = entry
    table = m.call(PyCapsule_GetPointer, m.address_of(_ARRAY_API), 0)
    result: Word = m.call(function, field(m, ADDRESS, table, 8 * index), *arguments)
    return result


@contextmanager
def holding_gil(m: Machine) -> Iterator[None]:
    """Around code that needs the GIL, in a thread that may or may not have it."""
    state = m.call(PyGILState_Ensure)
    yield
    m.call(PyGILState_Release, state)
