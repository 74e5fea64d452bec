"""The table of opcodes: all that a pass may know of what an operation computes.

A row says which Python functions spell the opcode, on which of Python's numbers it works and how
it can fail there, and which laws it obeys. `typeinfer.library` gives each form its expansion.
"""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeAlias

from cfg.ir import intrinsics
from cfg.ir.intrinsics import attribute, get_item, method, set_item
from cfg.ir.values import BINARY, IN_PLACE
from hoopl._tuples import NamedTuple
from typeinfer.ir.effects import PURE, Effects, in_bulk, on_items
from typeinfer.machine import Word
from typeinfer.machine.checks import (
    DOMAIN,
    INEXACT_OPERAND,
    NEGATIVE_OPERAND,
    NEGATIVE_SHIFT,
    OVERFLOW,
    SATURATION,
    ZERO_DIVISION,
    Check,
)
from typeinfer.types import (
    BOOL,
    COMPLEX,
    FLOAT,
    FLOAT64,
    INT,
    NUMPY_SCALARS,
    Array,
    Scalar,
    Tuple,
    Type,
)
from typeinfer.types.model import INT_OVERFLOW

Function: TypeAlias = Callable[..., Any]
Test: TypeAlias = Callable[[Sequence[Type], Type], bool]
"""A test of an operation's operand types and result type."""


class Form(NamedTuple):
    """An opcode on certain of Python's numbers. Narrower operands are converted to these."""

    operands: tuple[Scalar, ...]
    result: Type
    checks: tuple[Check, ...]


def on(signature: str, *checks: Check) -> Form:
    """The form with a signature such as `ii->f`: b, i, f and c are bool, int, float and complex."""
    kinds = {"b": BOOL, "i": INT, "f": FLOAT, "c": COMPLEX}
    operands, results = (tuple(kinds[letter] for letter in side) for side in signature.split("->"))
    return Form(operands, results[0] if len(results) == 1 else Tuple(results), checks)


def _of_numbers(operands: Sequence[Type], _result: Type) -> bool:
    return set(map(type, operands)) == {Scalar}


OPCODES: dict[str, Opcode] = {}
"""Every row, by its name."""
_SPELT_BY: dict[object, list[Opcode]] = {}
"""The rows that a function, or the name of a ufunc, can stand for."""


class Opcode:
    """One row of the table.

    The laws hold of integers, whether they are unbounded or wrap. They do not say that a check
    fails alike in either order, and of floats they hold only but for rounding and NaN.
    """

    def __init__(
        self,
        name: str,
        functions: Sequence[Function],
        *forms: Form,
        ufunc: str = "",
        libm: str = "",
        exact: bool = False,
        undefined: Callable[..., Word] | None = None,
        as_floats: Collection[Scalar] = (),
        meaning: Function | None = None,
        applies: Test = _of_numbers,
        effects: Effects = PURE,
        commutative: bool = False,
        associative: bool = False,
        identity: int | None = None,
        swapped: str = "",
        negated: str = "",
        converts: bool = False,
        cost: Mapping[str, int] | None = None,
    ) -> None:
        self.name, self.forms, self.effects = name, forms, effects
        self.functions = tuple(functions)
        """The Python functions that spell it, an operator's in-place form among them."""
        self.ufunc = ufunc
        """The name of NumPy's function for it."""
        self.libm, self.exact = libm, exact
        """The C function that computes it on floats, and whether the ufunc gives the same bits."""
        self.undefined = undefined
        """Given the operands' words, whether they are outside the domain. NaN never is."""
        self.as_floats = as_floats
        """NumPy's scalars that it takes as floats. An operator leaves them all to the ufunc."""
        self.meaning = meaning
        """What the interpreter runs, where that is not the function that was called."""
        self.commutative, self.associative = commutative, associative
        self.identity = identity
        """The right operand with which the result equals the left."""
        self.converts = converts
        """Whether the result equals the one operand, if the result's type can hold that."""
        self.cost = cost or {}
        """By the kind of an operand, a guess at its time in additions, where that is long."""
        self._applies, self._arities = applies, {len(form.operands) for form in forms}
        self._swapped, self._negated = name if commutative else swapped, negated
        OPCODES[name] = self
        for spelling in filter(None, (*functions, meaning, ufunc)):
            _SPELT_BY.setdefault(spelling, []).append(self)

    def applies(self, operands: Sequence[Type], result: Type) -> bool:
        """Whether this is what its functions do to these types."""
        takes_as_many = not self._arities or len(operands) in self._arities
        return takes_as_many and self._applies(operands, result)

    @property
    def swapped(self) -> Opcode | None:
        """The opcode that gives the same result from the operands in the other order."""
        return OPCODES.get(self._swapped)

    @property
    def negated(self) -> Opcode | None:
        """For a comparison, the one that holds when it does not."""
        return OPCODES.get(self._negated)

    def __repr__(self) -> str:
        return self.name


def opcode_of(meaning: Any, operands: Sequence[Type], result: Type) -> Opcode | None:
    """The row for a function on these types."""
    if numpy := sys.modules.get("numpy"):
        if type(meaning) is numpy.ufunc and vars(numpy).get(name := meaning.__name__) is meaning:
            meaning = name
        elif type(result) is Scalar and result.is_numpy and meaning is result.python_class:
            meaning = int
    try:
        rows = _SPELT_BY.get(meaning, ())
    except TypeError:  # it is not hashable
        return None
    for row in rows:
        if row.applies(operands, result):
            return row
    return None


def _operator(symbol: str) -> tuple[Function, ...]:
    return (BINARY[symbol], IN_PLACE[symbol]) if symbol in IN_PLACE else (BINARY[symbol],)


def _math(name: str, *forms: Form, **more: Any) -> Opcode:
    """The row of a function of `math`. Unless told, NumPy's ufunc has the same name."""
    more = {"ufunc": name, "as_floats": _NUMPY_REALS, **more}
    functions = [getattr(math, name)] if hasattr(math, name) else []  # an older Python may lack it
    return Opcode(f"math.{name}", functions, *forms, **more)


def _libm(name: str, *forms: Form, **more: object) -> Opcode:
    """The row of a function of `math` that C has too. Unless told, it maps a float to a float."""
    usual = on("f->f", DOMAIN) if "undefined" in more else on("f->f")
    return _math(name, *(forms or [usual]), libm=name, **more)


def _complex(*checks: Check) -> list[Form]:
    """The forms of an operator with a complex operand."""
    mixed = ["cf->c", "fc->c"] if intrinsics.KEEPS_REAL_OPERANDS else []
    return [on(signature, *checks) for signature in (*mixed, "cc->c")]


def _bounded_power(base: Any, exponent: Any) -> Any:
    """`**`, without spending hours on an int that could only be thrown away."""
    are_ints = type(base) is int and type(exponent) is int
    if are_ints and abs(base) > 1 and exponent * (abs(base).bit_length() - 1) > 4096:
        raise OverflowError(INT_OVERFLOW)
    return base**exponent


def _bounded_shift(a: int, count: int) -> int:
    if a and count > 4096:
        raise OverflowError(INT_OVERFLOW)
    return a << count


def _saturating_add(counter: int, step: int) -> int:
    return max(INT.min, min(INT.max, counter + step))


def _of_array(operands: Sequence[Type], _result: Type) -> bool:
    return bool(operands) and type(operands[0]) is Array


def _of_tuple(operands: Sequence[Type], _result: Type) -> bool:
    return bool(operands) and isinstance(operands[0], Tuple)


def _of_item(first_index: int) -> Test:
    """An array, then numbers only, of which those from `first_index` on index every axis."""

    def applies(operands: Sequence[Type], result: Type) -> bool:
        array, numbers = operands[0], operands[1:]
        is_full = type(array) is Array and array.ndim == len(operands) - first_index
        return is_full and type(result) is not Array and _of_numbers(numbers, result)

    return applies


def _of_view(operands: Sequence[Type], result: Type) -> bool:
    return _of_array(operands, result) and type(result) is Array


def _of_row(operands: Sequence[Type], result: Type) -> bool:
    return _of_view(operands, result) and _of_numbers(operands[1:], result)


_NUMPY_REALS = {kind for kind in NUMPY_SCALARS.values() if kind.kind != "c"}
_MONOID: dict[str, Any] = {"commutative": True, "associative": True}
_DIVISION = ZERO_DIVISION, OVERFLOW, NEGATIVE_OPERAND
_ROUNDING = on("i->i"), on("f->i", DOMAIN, OVERFLOW)
_LONG_DIVISION = {"f": 200}
"""A remainder of floats takes a step for each bit between the operands' exponents."""

# fmt: off

# Arithmetic. NumPy's scalars share these rows, but wrap where Python's numbers check.
ADD = Opcode("add", _operator("+"), on("ii->i", OVERFLOW), on("ff->f"), *_complex(),
             ufunc="add", identity=0, **_MONOID)
SUB = Opcode("sub", _operator("-"), on("ii->i", OVERFLOW), on("ff->f"), *_complex(),
             ufunc="subtract", identity=0)
MUL = Opcode("mul", _operator("*"), on("ii->i", OVERFLOW), on("ff->f"), *_complex(),
             ufunc="multiply", identity=1, **_MONOID)
TRUEDIV = Opcode("truediv", _operator("/"), on("ii->f", ZERO_DIVISION, INEXACT_OPERAND),
                 on("ff->f", ZERO_DIVISION), *_complex(ZERO_DIVISION),
                 ufunc="divide", cost={"i": 16})
FLOORDIV = Opcode("floordiv", _operator("//"), on("ii->i", *_DIVISION), on("ff->f", ZERO_DIVISION),
                  ufunc="floor_divide", identity=1, cost=_LONG_DIVISION)
MOD = Opcode("mod", _operator("%"), on("ii->i", ZERO_DIVISION, NEGATIVE_OPERAND),
             on("ff->f", ZERO_DIVISION), ufunc="remainder", cost=_LONG_DIVISION)
DIVMOD = Opcode("divmod", [divmod], on("ii->ii", *_DIVISION), on("ff->ff", ZERO_DIVISION),
                ufunc="divmod", cost=_LONG_DIVISION)
POW = Opcode("pow", [*_operator("**"), pow], on("ii->i", ZERO_DIVISION, DOMAIN, OVERFLOW),
             on("ff->f", ZERO_DIVISION, DOMAIN, OVERFLOW),
             ufunc="power", libm="pow", meaning=_bounded_power, identity=1)
NEG = Opcode("neg", [operator.neg], on("i->i", OVERFLOW), on("f->f"), on("c->c"), ufunc="negative")
POS = Opcode("pos", [operator.pos], on("i->i"), on("f->f"), on("c->c"),
             ufunc="positive", converts=True)
ABS = Opcode("abs", [abs], on("i->i", OVERFLOW), on("f->f"), on("c->f", OVERFLOW), ufunc="absolute")
MIN = Opcode("min", [min], **_MONOID)
MAX = Opcode("max", [max], **_MONOID)
MINIMUM = Opcode("minimum", [], ufunc="minimum", **_MONOID)  # unlike `min`, it passes on a NaN
MAXIMUM = Opcode("maximum", [], ufunc="maximum", **_MONOID)

# Bits
AND = Opcode("and", _operator("&"), on("bb->b"), on("ii->i"),
             ufunc="bitwise_and", identity=-1, **_MONOID)
OR = Opcode("or", _operator("|"), on("bb->b"), on("ii->i"),
            ufunc="bitwise_or", identity=0, **_MONOID)
XOR = Opcode("xor", _operator("^"), on("bb->b"), on("ii->i"),
             ufunc="bitwise_xor", identity=0, **_MONOID)
INVERT = Opcode("invert", [operator.invert], on("i->i"), ufunc="invert")
LSHIFT = Opcode("lshift", _operator("<<"), on("ii->i", NEGATIVE_SHIFT, OVERFLOW),
                ufunc="left_shift", meaning=_bounded_shift, identity=0)
RSHIFT = Opcode("rshift", _operator(">>"), on("ii->i", NEGATIVE_SHIFT),
                ufunc="right_shift", identity=0)

# Comparisons, which are exact: an int is not rounded to meet a float.
_REALS = on("ii->b"), on("if->b"), on("fi->b"), on("ff->b")
LT = Opcode("lt", _operator("<"), *_REALS, ufunc="less", swapped="gt", negated="ge")
LE = Opcode("le", _operator("<="), *_REALS, ufunc="less_equal", swapped="ge", negated="gt")
GT = Opcode("gt", _operator(">"), *_REALS, ufunc="greater", swapped="lt", negated="le")
GE = Opcode("ge", _operator(">="), *_REALS, ufunc="greater_equal", swapped="le", negated="lt")
EQ = Opcode("eq", _operator("=="), *_REALS, ufunc="equal", commutative=True, negated="ne")
NE = Opcode("ne", _operator("!="), *_REALS, ufunc="not_equal", commutative=True, negated="eq")
COMPARISONS = LT, LE, GT, GE, EQ, NE

# Conversions. The classes of NumPy's scalars spell `CONVERT` too.
CONVERT = Opcode("convert", [int, float, operator.index, method("item")], converts=True)
TRUTH = Opcode("truth", [bool, operator.truth])
NOT = Opcode("not", [operator.not_], ufunc="logical_not")

# The steps of a loop over a range: its step, its test `(counter, stop, step)`, its next counter.
RANGE_STEP = Opcode("range_step", [intrinsics.range_step], converts=True)
IN_RANGE = Opcode("in_range", [intrinsics.in_range], on("iii->b"))
ADVANCE = Opcode("advance", [intrinsics.advance], on("ii->i", SATURATION), meaning=_saturating_add)

# The functions of `math`
SQRT = _libm("sqrt", undefined=lambda x: x < 0, exact=True)
CBRT = _libm("cbrt")
EXP = _libm("exp", on("f->f", OVERFLOW))
EXP2 = _libm("exp2", on("f->f", OVERFLOW))
EXPM1 = _libm("expm1", on("f->f", OVERFLOW))
LOG = _libm("log", on("f->f", DOMAIN), on("ff->f", DOMAIN, ZERO_DIVISION),
            undefined=lambda x: x <= 0)
LOG2 = _libm("log2", undefined=lambda x: x <= 0)
LOG10 = _libm("log10", undefined=lambda x: x <= 0)
LOG1P = _libm("log1p", undefined=lambda x: x <= -1)
SIN = _libm("sin", undefined=Word.is_infinite)
COS = _libm("cos", undefined=Word.is_infinite)
TAN = _libm("tan", undefined=Word.is_infinite)
ASIN = _libm("asin", undefined=lambda x: abs(x) > 1, ufunc="arcsin")
ACOS = _libm("acos", undefined=lambda x: abs(x) > 1, ufunc="arccos")
ATAN = _libm("atan", ufunc="arctan")
ATAN2 = _libm("atan2", on("ff->f"), ufunc="arctan2")
SINH = _libm("sinh", on("f->f", OVERFLOW))
COSH = _libm("cosh", on("f->f", OVERFLOW))
TANH = _libm("tanh")
ASINH = _libm("asinh", ufunc="arcsinh")
ACOSH = _libm("acosh", undefined=lambda x: x < 1, ufunc="arccosh")
ATANH = _libm("atanh", undefined=lambda x: abs(x) >= 1, ufunc="arctanh")
ERF = _libm("erf", ufunc="")
ERFC = _libm("erfc", ufunc="")
FABS = _libm("fabs", exact=True)
COPYSIGN = _libm("copysign", on("ff->f"), exact=True)
NEXTAFTER = _libm("nextafter", on("ff->f"), exact=True)
FLOOR = _libm("floor", *_ROUNDING, exact=True)
CEIL = _libm("ceil", *_ROUNDING, exact=True)
TRUNC = _libm("trunc", *_ROUNDING, exact=True, as_floats=[FLOAT64])  # the rest lack `__trunc__`
REAL_POW = _math("pow", on("ff->f", DOMAIN, OVERFLOW), ufunc="")
FMOD = _math("fmod", on("ff->f", DOMAIN), cost=_LONG_DIVISION)
MODF = _math("modf", on("f->ff"))
FREXP = _math("frexp", on("f->fi"), ufunc="")
LDEXP = _math("ldexp", on("fi->f", OVERFLOW))
DEGREES = _math("degrees", on("f->f"))
RADIANS = _math("radians", on("f->f"))
ISNAN = _math("isnan", on("f->b"))
ISINF = _math("isinf", on("f->b"))
ISFINITE = _math("isfinite", on("f->b"))
ISNORMAL = _math("isnormal", on("f->b"), ufunc="")
ISSUBNORMAL = _math("issubnormal", on("f->b"), ufunc="")
SIGNBIT = _math("signbit", on("f->b"))
FMIN = _math("fmin", on("ff->f"))
FMAX = _math("fmax", on("ff->f"))
HYPOT = _math("hypot")
ISQRT = _math("isqrt", ufunc="")
GCD = _math("gcd", cost={"i": 16, "u": 16}, **_MONOID)
LCM = _math("lcm", cost={"i": 16, "u": 16}, **_MONOID)

# Arrays. `Operation.indices` tells which operands index which axes.
LOAD = Opcode("load", [get_item], applies=_of_item(1), effects=on_items(reads=[0]))
STORE = Opcode("store", [set_item], applies=_of_item(2), effects=on_items(writes=[0]))
ROW = Opcode("row", [get_item], applies=_of_row)  # `a[i]`, with fewer indices than axes
SLICE = Opcode("slice", [get_item], applies=_of_view)
ASSIGN = Opcode("assign", [set_item], applies=_of_array, effects=in_bulk([1], [0]))  # `a[1:] = b`
UPDATE = Opcode("update", [*IN_PLACE.values()], applies=_of_array, effects=in_bulk([0, 1], [0]))
LENGTH = Opcode("length", [len, intrinsics.iteration_length], applies=_of_array)
SHAPE = Opcode("shape", [attribute("shape")], applies=_of_array)
SIZE = Opcode("size", [attribute("size")], applies=_of_array)

# Tuples. `a.shape[k]` is an `ITEM` of a `SHAPE`.
ITEM = Opcode("item", [get_item], applies=lambda types, result: (
    _of_tuple(types, result) and _of_numbers(types[1:], result)))
UNPACK = Opcode("unpack", [intrinsics.unpack], applies=_of_tuple)

# fmt: on
