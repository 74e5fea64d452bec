"""What a type is, and the scalar types. `structures` has those that are made of others."""

import builtins
from collections.abc import Hashable
from functools import cache
from typing import Any

from hoopl._handling import INT_OVERFLOW as INT_OVERFLOW


class Type:
    """What is known of a variable when compiling, and so how native code holds it."""

    __slots__ = ()

    @property
    def fields(self) -> "tuple[Type, ...]":
        """The types of the parts that native code holds a value in."""
        return ()

    @property
    def family(self) -> Hashable:
        """Types of one family can meet at a join without a mismatch."""
        return self

    def coerce(self, value: Any) -> Any:
        """The value as this type, where a join let a value of another type through."""
        return value

    def admit(self, value: Any) -> Any:
        """Like `coerce`, for a result: raises if native code could not hold it."""
        return self.coerce(value)

    def __repr__(self) -> str:
        return str(self)


class Scalar(Type):
    """A number or a bool. There is one instance of each, so they compare by identity."""

    __slots__ = ("bits", "is_numpy", "kind", "max", "min", "name")
    lanes = 1
    """More only for the vectors that expansions compute with."""

    def __init__(self, name: str, kind: str, bits: int, *, is_numpy: bool = False) -> None:
        self.name, self.bits, self.is_numpy = name, bits, is_numpy
        self.kind = kind
        """NumPy's letter (b, i, u, f or c), or p for a pointer."""
        self.min = -(1 << bits - 1) if kind == "i" else 0
        self.max = 1 if kind == "b" else self.min + (1 << bits) - 1

    @property
    def size(self) -> int:
        """In bytes."""
        return self.bits // 8

    @property
    def twin(self) -> "Scalar | None":
        """For one of Python's numbers, NumPy's type of the same values."""
        return None if self.is_numpy else NUMPY_SCALARS.get((self.kind, self.bits))

    @property
    def is_integer(self) -> bool:
        """Whether it is a signed or unsigned integer. A bool is neither."""
        return self.kind in "iu"

    @property
    def fields(self) -> tuple[Type, ...]:
        if self.kind != "c":
            return ()
        return (numpy_scalar("f", self.bits // 2) if self.is_numpy else FLOAT,) * 2

    @property
    def python_class(self) -> Any:
        """The class of its values."""
        if not self.is_numpy:
            return getattr(builtins, self.name)
        import numpy

        return getattr(numpy, self.name)

    @property
    def dtype(self) -> Any:
        """The dtype of an array of these."""
        import numpy

        return numpy.dtype(self.python_class)

    def coerce(self, value: Any) -> Any:
        return value if type(value) is (wanted := self.python_class) else wanted(value)

    def admit(self, value: Any) -> Any:
        if self is INT and type(value) is float:
            raise ValueError(NEGATIVE_POWER)
        if self is FLOAT and type(value) is complex:
            raise ValueError(COMPLEX_POWER)
        value = self.coerce(value)
        if self is INT and not INT.min <= value <= INT.max:
            raise OverflowError(INT_OVERFLOW)
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        return _scalar_named, (self.name,)

    def __str__(self) -> str:
        return self.name


NEGATIVE_POWER = "int ** negative int is a float, but was compiled as an int; make the base a float"
COMPLEX_POWER = "a negative number to a fractional power is complex, but was compiled as a float"

BOOL = Scalar("bool", "b", 8)
INT = Scalar("int", "i", 64)
FLOAT = Scalar("float", "f", 64)
COMPLEX = Scalar("complex", "c", 128)
PYTHON_SCALARS: dict[type, Scalar] = {bool: BOOL, int: INT, float: FLOAT, complex: COMPLEX}

NUMPY_SCALARS = {
    (kind, bits): Scalar("bool_" if kind == "b" else f"{stem}{bits}", kind, bits, is_numpy=True)
    for kind, stem, widths in [
        ("b", "bool", [8]),
        ("i", "int", [8, 16, 32, 64]),
        ("u", "uint", [8, 16, 32, 64]),
        ("f", "float", [32, 64]),
        ("c", "complex", [64, 128]),
    ]
    for bits in widths
}


def numpy_scalar(kind: str, bits: int) -> Scalar:
    """NumPy's type of this letter and width."""
    return NUMPY_SCALARS[kind, bits]


BOOL_, UINT8, UINT64 = numpy_scalar("b", 8), numpy_scalar("u", 8), numpy_scalar("u", 64)
INT32, INT64 = numpy_scalar("i", 32), numpy_scalar("i", 64)
FLOAT32, FLOAT64 = numpy_scalar("f", 32), numpy_scalar("f", 64)

ADDRESS = Scalar("address", "p", 64)
OWNER = Scalar("owner", "p", 64)
"""A pointer to what keeps an array's memory, or a Python object, alive."""


class Encoded(Scalar):
    """A NumPy scalar that is held as an integer code: a `float16`, or a time in one unit.

    Its kind is e, M or m. Code for numbers tests `type(kind) is Scalar`, and so leaves it alone.
    """

    __slots__ = ()

    @property
    def fields(self) -> tuple[Type, ...]:
        return (UINT16 if self.kind == "e" else INT64,)

    @property
    def python_class(self) -> Any:
        return self.dtype.type

    @property
    def dtype(self) -> Any:
        return _dtype_named(self.name)

    def coerce(self, value: Any) -> Any:
        import numpy

        is_right = type(value) is self.python_class and value.dtype == self.dtype
        return value if is_right else numpy.array(value).astype(self.dtype)[()]

    def code_of(self, value: Any) -> int:
        """The integer that stands for one of its values."""
        return int(value.view("u2" if self.kind == "e" else "i8"))

    def __reduce__(self) -> tuple[Any, ...]:
        return encoded_scalar, (self.name,)


@cache
def encoded_scalar(name: str) -> Encoded:
    """The type of the dtype with this name, such as `datetime64[ms]`."""
    kind, bits = {"f": ("e", 16), "d": ("M", 64), "t": ("m", 64)}[name[0]]
    return Encoded(name, kind, bits, is_numpy=True)


@cache
def _dtype_named(name: str) -> Any:
    import numpy

    return numpy.dtype(name)


UINT16, FLOAT16 = numpy_scalar("u", 16), encoded_scalar("float16")


def _scalar_named(name: str) -> Scalar:
    known = (*PYTHON_SCALARS.values(), *NUMPY_SCALARS.values(), ADDRESS, OWNER)
    return next(scalar for scalar in known if scalar.name == name)


class _Never(Type):
    """The result of a call that does not return."""

    __slots__ = ()

    def __str__(self) -> str:
        return "never"


NEVER = _Never()
