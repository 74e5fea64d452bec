"""Types and signatures as objects, with the names and the notation that Numba gives them."""

import builtins
import enum
from collections.abc import Collection, Iterable, Iterator
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np

_interned: "WeakValueDictionary[tuple[type, str], Any]" = WeakValueDictionary()


class _Interning(type):
    """Makes equal types one object, since the compiler tells constants apart by identity."""

    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        made = super().__call__(*arguments, **keywords)
        made._call = cls, arguments, keywords
        return _interned.setdefault((cls, made.name), made)


class Type(metaclass=_Interning):
    """A declared type. Index it for an array of it, and call it on types for a signature."""

    _call: tuple[type, tuple[Any, ...], dict[str, Any]]

    def __init__(self, name: str) -> None:
        self.name = self.__name__ = name

    def __getitem__(self, axes: slice | tuple[slice, ...]) -> "Array":
        axes = axes if isinstance(axes, tuple) else (axes,)
        if not all(axis in (slice(None), slice(None, None, 1)) for axis in axes):
            raise KeyError(f"each axis of an array type is `:` or `::1`, not {axes!r}")
        layout = "C" if not axes or axes[-1].step else "F" if axes[0].step else "A"
        return Array(self, len(axes), layout)

    __iter__: Any = None

    def __call__(self, *arguments: Any) -> Any:
        if len(arguments) == 1 and not isinstance(arguments[0], Type):
            return self.cast(arguments[0])
        return Signature(self, arguments)

    def cast(self, value: Any) -> Any:
        """The value as this type. Only numbers need converting."""
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        return _remade, self._call

    def __repr__(self) -> str:
        return self.name


def _remade(kind: type, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    return kind(*arguments, **keywords)


class Signature:
    """The types of a function's arguments, and of its result unless that is None."""

    def __init__(self, return_type: Type | None, args: Iterable[Type]) -> None:
        self.return_type, self.args = return_type, tuple(args)
        for each in self.args if return_type is None else (return_type, *self.args):
            if not isinstance(each, Type):
                raise TypeError(f"a signature is made of types such as float64, not {each!r}")

    def as_type(self) -> "FunctionType":
        """The type of a function that has it."""
        return FunctionType(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Signature) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.return_type, self.args))

    def __repr__(self) -> str:
        return f"{self.return_type or ''}({', '.join(map(str, self.args))})"


# Scalars


class Scalar(Type):
    """The type of the items of one dtype. NumPy takes it for that dtype."""

    def __init__(self, name: str) -> None:
        self.dtype = np.dtype(name)
        self.bitwidth = 8 * self.dtype.itemsize
        super().__init__(self.dtype.name)

    def cast(self, value: Any) -> Any:
        """Convert as C does, so that an integer wraps."""
        if type(value) is int and self.dtype.kind in "iu":
            value = np.uint64(value % 2**64)
        with np.errstate(all="ignore"):
            return np.asarray(value).astype(self.dtype)[()]


class Boolean(Scalar):
    """`boolean`, which is no `Number`."""


class Number(Scalar):
    """An integer, float or complex type."""


class Integer(Number):
    """An integer type, signed or not."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.signed, limits = self.dtype.kind == "i", np.iinfo(self.dtype)
        self.minval, self.maxval = limits.min, limits.max


class Float(Number):
    """A real floating-point type."""


class Complex(Number):
    """A complex type."""

    @property
    def underlying_float(self) -> Float:
        """The type of each part."""
        return Float(f"float{self.bitwidth // 2}")


class NPDatetime(Scalar):
    """NumPy's `datetime64` in one unit."""

    def __init__(self, unit: str) -> None:
        super().__init__(f"M8[{unit or 'generic'}]")
        self.unit = unit


class NPTimedelta(Scalar):
    """NumPy's `timedelta64` in one unit."""

    def __init__(self, unit: str) -> None:
        super().__init__(f"m8[{unit or 'generic'}]")
        self.unit = unit


class Record(Type):
    """The type of the items of a structured dtype."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        super().__init__(f"Record({dtype.descr})")
        self.dtype = dtype


def from_dtype(dtype: Any) -> Type:
    """The type of a dtype's items."""
    dtype = np.dtype(dtype)
    if dtype.kind in "Mm":
        unit = dtype.name.partition("[")[2].rstrip("]")
        return (NPDatetime if dtype.kind == "M" else NPTimedelta)(unit)
    if dtype.names:
        return Record(dtype)
    classes = {"b": Boolean, "i": Integer, "u": Integer, "f": Float, "c": Complex}
    if dtype.kind not in classes:
        raise NotImplementedError(f"there is no type for the dtype {dtype}")
    return classes[dtype.kind](dtype.name)


def as_dtype(kind: Any) -> np.dtype[Any]:
    """The dtype whose items have this type."""
    if not isinstance(kind, Scalar | Record | np.dtype):
        raise NotImplementedError(f"{kind!r} is not the type of a dtype's items")
    return kind if isinstance(kind, np.dtype) else kind.dtype


# Types that are made of others


class Array(Type):
    """Arrays of one item type and number of axes. The layout is "C", "F" or "A" for any."""

    def __init__(
        self, dtype: Type, ndim: int, layout: str, readonly: bool = False, aligned: bool = True
    ) -> None:
        self.dtype, self.ndim, self.layout, self.mutable = dtype, ndim, layout, not readonly
        self.aligned = aligned
        super().__init__(f"{'readonly ' * readonly}array({dtype}, {ndim}d, {layout})")

    def copy(self, **changes: Any) -> Self:
        """The type with another `dtype`, `ndim`, `layout` or `readonly`."""
        own = {"dtype": self.dtype, "ndim": self.ndim, "layout": self.layout}
        return type(self)(**{**own, "readonly": not self.mutable, **changes})


class BaseTuple(Type):
    """Tuples of a fixed length."""

    types: tuple[Type, ...]

    def __len__(self) -> int:
        return len(self.types)

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Type]:
        return iter(self.types)

    def __getitem__(self, position: Any) -> Any:
        return self.types[position]


class UniTuple(BaseTuple):
    """Tuples whose items have one type."""

    def __init__(self, dtype: Type, count: int) -> None:
        super().__init__(f"UniTuple({dtype} x {count})")
        self.dtype, self.count, self.types = dtype, count, (dtype,) * count


class Tuple(BaseTuple):
    """Tuples of these types. If they are all one, this gives a `UniTuple`."""

    def __new__(cls, types: Collection[Type]) -> Any:
        count, distinct = len(types), set(types)
        return UniTuple(distinct.pop(), count) if len(distinct) == 1 else super().__new__(cls)

    def __init__(self, types: Collection[Type]) -> None:
        self.types, self.count = tuple(types), len(types)
        super().__init__(f"Tuple({', '.join(map(str, self.types))})")


def NamedTuple(types: Collection[Type], _cls: type) -> BaseTuple:
    """Tuples of these types, whatever their fields are called."""
    return Tuple(types)


def NamedUniTuple(dtype: Type, count: int, _cls: type) -> BaseTuple:
    """Tuples of one type, whatever their fields are called."""
    return UniTuple(dtype, count)


class _Holder(Type):
    """A type with one parameter, its `dtype`."""

    def __init__(self, dtype: Type, reflected: bool = False) -> None:
        super().__init__(f"{type(self).__name__}({dtype})")
        self.dtype = self.item_type = dtype


class ListType(_Holder):
    """Lists. `typed.List` makes Python's own, so `List` is this class too."""


class Set(_Holder):
    """Sets."""


class CPointer(_Holder):
    """Pointers, as C passes them."""


class DType(_Holder):
    """The type of a dtype that is passed as a value."""


class NumberClass(_Holder):
    """The type of a class such as `np.float32` that is passed as a value."""

    @property
    def instance_type(self) -> Type:
        """The type of what the class makes."""
        return self.dtype


class DictType(Type):
    """Dicts."""

    def __init__(self, keyty: Type, valty: Type) -> None:
        super().__init__(f"DictType({keyty}, {valty})")
        self.key_type, self.value_type = keyty, valty


class Optional(Type):
    """None, or a value of this type."""

    def __init__(self, typ: Type) -> None:
        super().__init__(f"Optional({typ})")
        self.type = typ


class Omitted(Type):
    """An argument that is left to its default."""

    def __init__(self, value: object) -> None:
        super().__init__(f"omitted(default={value!r})")
        self.value = value


class FunctionType(Type):
    """Functions with this signature."""

    def __init__(self, signature: Signature) -> None:
        super().__init__(f"FunctionType({signature})")
        self.signature = signature


class NoneType(Type):
    """`none`, which is also `void`."""


class UnicodeType(Type):
    """`unicode_type`, of strings."""


class Literal(Type):
    """The type of one value that is known when compiling."""

    literal_value: Any


class StringLiteral(Literal, UnicodeType):
    """One string."""

    def __init__(self, value: str) -> None:
        super().__init__(f"Literal[str]({value})")
        self.literal_value = value


class IntegerLiteral(Literal, Integer):
    """One integer."""

    def __init__(self, value: int) -> None:
        Integer.__init__(self, "int64")
        self.literal_value = value
        self.name = self.__name__ = f"Literal[int]({value})"


class Opaque(Type):
    """Any other values. The name says what they are."""


def unliteral(kind: Type) -> Type:
    """The type, less the value that a literal one knows."""
    return typeof(kind.literal_value) if isinstance(kind, Literal) else kind


boolean = bool_ = b1 = Boolean("bool")
int8, int16, int32, int64 = i1, i2, i4, i8 = [Integer(f"i{size}") for size in (1, 2, 4, 8)]
uint8, uint16, uint32, uint64 = u1, u2, u4, u8 = [Integer(f"u{size}") for size in (1, 2, 4, 8)]
float16, float32, float64 = f2, f4, f8 = [Float(f"f{size}") for size in (2, 4, 8)]
complex64, complex128 = c8, c16 = Complex("c8"), Complex("c16")
char, short, intc, double = int8, int16, int32, float64
byte, uchar, ushort, uintc = uint8, uint8, uint16, uint32
int_ = intp = long_ = longlong = ssize_t = int64
uint = uintp = ulong = ulonglong = size_t = uint64
none = void = NoneType("none")
unicode_type = string = UnicodeType("unicode_type")
voidptr, pyobject = Opaque("void*"), Opaque("pyobject")
List, optional = ListType, Optional


def typeof(value: Any) -> Type:
    """The type of a value."""
    match value:
        case None:
            return none
        case np.ndarray(flags=flags):
            layout = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A"
            return Array(from_dtype(value.dtype), value.ndim, layout, not flags.writeable)
        case enum.Enum():
            return Opaque(type(value).__name__)
        case str():
            return unicode_type
        case builtins.bool() | int() | float() | complex() | np.generic():
            return from_dtype(np.asarray(value).dtype)
        case np.dtype():
            return DType(from_dtype(value))
        case Scalar():
            return NumberClass(value)
        case type() if issubclass(value, np.number | np.bool_):
            return NumberClass(from_dtype(value))
        case tuple():
            return Tuple([typeof(item) for item in value])
        case list() | set():
            return (Set if isinstance(value, set) else ListType)(_first_type(value))
        case dict():
            return DictType(_first_type(value), _first_type(value.values()))
    return Opaque(type(value).__name__)


def _first_type(items: Iterable[object]) -> Type:
    return next(map(typeof, items), pyobject)


def _is_spelling(name: str, value: object) -> bool:
    return name[0] != "_" and (isinstance(value, Type | _Interning) or name.startswith("Named"))


NAMES = {name: value for name, value in globals().copy().items() if _is_spelling(name, value)}
"""What the text of a signature may name."""
NAMES["bool"] = boolean


def parsed(text: str) -> Any:
    """The type, signature or tuple of types that some text spells."""
    try:
        return eval(text, {"__builtins__": {}}, NAMES)
    except (AttributeError, NameError, SyntaxError, KeyError, TypeError) as error:
        raise TypeError(f"{text!r} is no type or signature: {error}") from None


def as_type(spelling: Any) -> Type:
    """A type, from itself, its text, or a class or dtype of numbers."""
    kind = parsed(spelling) if isinstance(spelling, str) else spelling
    is_number = isinstance(kind, type) and issubclass(kind, int | float | complex | np.generic)
    if is_number or isinstance(kind, np.dtype):
        return from_dtype(kind)
    if not isinstance(kind, Type):
        raise TypeError(f"{spelling!r} is no type, such as float64 or 'int32[:]'")
    return kind


def as_signature(spelling: Any) -> Signature:
    """A signature, from itself, a tuple of its arguments' types, or the text of either."""
    found = parsed(spelling) if isinstance(spelling, str) else spelling
    if isinstance(found, Signature):
        return found
    if isinstance(found, Type) and isinstance(spelling, str):  # "(int64)"
        return Signature(None, [found])
    if not isinstance(found, tuple):
        raise TypeError(f"{spelling!r} is no signature, such as 'float64(float64, int32[:])'")
    return Signature(None, map(as_type, found))
