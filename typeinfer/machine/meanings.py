"""What each primitive means: the one semantics that folding, evaluating and proving share.

A meaning computes with Python's operators on exact integers, doubles and truth values, and asks a
`Domain` for the rest. It never branches on a value, so a value may as well be a vector of lanes or
a solver's term. `%` and `//` are applied to a negative number only as in `wrap`.
"""

import ctypes
import math
import operator
import struct
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, TypeAlias

from hoopl._tuples import NamedTuple
from typeinfer.machine.primitives import EXACT, NativeFunction, Primitive
from typeinfer.types import ADDRESS, Scalar

Value: TypeAlias = Any
"""What a word holds, in the terms of some domain."""


class UndefinedBehaviour(Exception):
    """An expansion used a result that a primitive does not define."""


class Domain:
    """Values as Python's numbers, and memory as this process's. Subclass it for other values."""

    def __init__(self) -> None:
        self._kept: list[object] = []

    def constant(self, kind: Scalar, number: float) -> Value:
        """The value of a constant word."""
        return number

    def choose(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        """One of two values."""
        return if_true if condition else if_false

    def may_hold(self, condition: Value) -> bool:
        """False only if the condition is certainly false."""
        return bool(condition)

    def forbid(self, condition: Value) -> None:
        """Note that the behaviour is undefined where a condition holds."""
        if condition:
            raise UndefinedBehaviour

    def round(self, kind: Scalar, number: Value) -> Value:
        """The float of this type that is nearest to an integer or a double."""
        if kind.bits == 64:
            return float(number)
        if isinstance(number, int) and abs(number) > 2**53 and number & 2047:
            number = number & ~2047 | 2048  # a sticky bit, so that it is rounded only once
        return ctypes.c_float(number).value

    def truncate(self, number: Value) -> Value:
        """The integer part of a float, or any integer if it has none."""
        return int(number) if math.isfinite(number) else 0

    def divide(self, dividend: Value, divisor: Value) -> Value:
        """The quotient of two doubles, which IEEE 754 defines for a zero too."""
        return dividend / divisor if divisor else dividend * math.copysign(math.inf, divisor)

    def intrinsic(self, name: str, kind: Scalar, operands: Sequence[Value]) -> Value:
        """An exactly rounded operation on floats, by its name in C."""
        symbol = ("rint" if name == "roundeven" else name) + ("f" if kind.bits == 32 else "")
        return self.call(NativeFunction(symbol, (kind,) * len(operands), kind), operands)

    def bits_of(self, kind: Scalar, number: Value) -> Value:
        """The bits of a float, as a natural number."""
        return int.from_bytes(struct.pack(f"<{_code(kind)}", number), "little")

    def float_of(self, kind: Scalar, bits: Value) -> Value:
        """The float that has these bits."""
        return struct.unpack(f"<{_code(kind)}", bits.to_bytes(kind.size, "little"))[0]

    def load(self, kind: Scalar, address: Value) -> Value:
        """The value in memory at an address."""
        return struct.unpack(_code(kind), ctypes.string_at(address, kind.size))[0]

    def store(self, kind: Scalar, address: Value, value: Value) -> None:
        """Put a value into memory."""
        ctypes.memmove(address, struct.pack(_code(kind), value), kind.size)

    def reserve(self, size: Value) -> Value:
        """The address of new zeroed memory, which lasts as long as the domain."""
        self._kept.append(block := ctypes.create_string_buffer(size))
        return ctypes.addressof(block)

    def address_of(self, target: object) -> Value:
        """The address of a Python object, or of a C function."""
        self._kept.append(target)
        if type(target) is NativeFunction:
            return ctypes.cast(ctypes.pythonapi[target.symbol], ctypes.c_void_p).value
        return id(target)

    def call(self, function: NativeFunction, arguments: Sequence[Value]) -> Value:
        """The result of a C function."""
        types = [_C_TYPES[_code(kind)] for kind in function.parameters]
        if function.symbol:
            address = self.address_of(function)
        else:
            address, arguments, types = arguments[0], arguments[1:], types[1:]
        result = _C_TYPES[_code(function.result)] if function.result else None
        return ctypes.PYFUNCTYPE(result, *types)(address)(*arguments)


def _code(kind: Scalar) -> str:
    """The letter by which `struct` and `ctypes` know a type."""
    return {"b": "?", "f": "..fd", "i": "bhiq"}.get(kind.kind, "BHIQ")[kind.size.bit_length() - 1]


_C_TYPES: dict[str, Any] = {
    "?": ctypes.c_bool, "f": ctypes.c_float, "d": ctypes.c_double,
    "b": ctypes.c_int8, "h": ctypes.c_int16, "i": ctypes.c_int32, "q": ctypes.c_int64,
    "B": ctypes.c_uint8, "H": ctypes.c_uint16, "I": ctypes.c_uint32, "Q": ctypes.c_uint64,
}  # fmt: skip

NUMBERS = Domain()
"""The domain that constants are folded in."""


class Typing(NamedTuple):
    """What a meaning knows of an instruction besides its operands' values."""

    domain: Domain
    operand: Scalar
    """The type of the first operand."""
    result: Scalar
    detail: Any


class Meaning(NamedTuple):
    """Two functions of a `Typing` and the operands' values."""

    value: Callable[..., Value]
    """Gives the result, or a tuple if there are not just one. It is total."""
    defined: Callable[..., Value] = lambda t, *_: True
    """Where this is false, the result may be passed over by `SELECT`, and no more."""


def wrap(kind: Scalar, number: Value) -> Value:
    """An integer modulo the size of a type."""
    return (number - kind.min) % (kind.max - kind.min + 1) + kind.min


def _fits(kind: Scalar, number: Value) -> Value:
    return (kind.min <= number) & (number <= kind.max)


def _held(t: Typing, number: Value) -> Value:
    return t.domain.round(t.result, number) if t.result.kind == "f" else wrap(t.result, number)


def _arithmetic(function: Callable[[Value, Value], Value]) -> Meaning:
    def defined(t: Typing, a: Value, b: Value) -> Value:
        return (
            _fits(t.result, function(a, b)) if t.detail is EXACT and t.result.is_integer else True
        )

    return Meaning(lambda t, a, b: _held(t, function(a, b)), defined)


def _overflowing(function: Callable[[Value, Value], Value]) -> Meaning:
    def value(t: Typing, a: Value, b: Value) -> tuple[Value, Value]:
        exact = function(a, b)
        return wrap(t.result, exact), wrap(t.result, exact) != exact

    return Meaning(value)


def _plain(function: Callable[..., Value]) -> Meaning:
    return Meaning(lambda t, *operands: function(*operands))


def _divide(t: Typing, a: Value, b: Value) -> Value:
    if t.result.kind == "f":
        return _held(t, t.domain.divide(a, b))
    size = abs(a) // abs(t.domain.choose(b == 0, 1, b))
    return wrap(t.result, t.domain.choose((a < 0) ^ (b < 0), -size, size))


def _remainder(t: Typing, a: Value, b: Value) -> Value:
    if t.result.kind == "f":
        return t.domain.intrinsic("fmod", t.result, (a, b))
    return wrap(t.result, a - _divide(t, a, b) * b)


def _can_divide(t: Typing, a: Value, b: Value) -> Value:
    return True if t.result.kind == "f" else (b != 0) & ((a != t.result.min) | (b != -1))


def traps(primitive: Primitive, operand: Scalar) -> bool:
    """Whether it is wrong even to run this primitive where its result is not defined."""
    if primitive in (Primitive.DIVIDE, Primitive.REMAINDER):
        return operand.kind != "f"
    return primitive in (Primitive.LOAD, Primitive.STORE, Primitive.CALL)


def _can_shift(t: Typing, _a: Value, count: Value) -> Value:
    return (count >= 0) & (count < t.result.bits)


def _cast(t: Typing, a: Value) -> Value:
    if t.result.kind == "b":
        return a  # of a bool: any other word is compared with zero instead
    if t.operand.kind == "f" and t.result.kind != "f":
        return wrap(t.result, t.domain.truncate(a))
    return _held(t, t.domain.choose(a, 1, 0) if t.operand.kind == "b" else a)


def _can_cast(t: Typing, a: Value) -> Value:
    if t.operand.kind != "f" or t.result.kind == "f":
        return True
    return (abs(a) < 2.0**64) & _fits(t.result, t.domain.truncate(a))


def _reinterpret(t: Typing, a: Value) -> Value:
    bits = t.domain.bits_of(t.operand, a) if t.operand.kind == "f" else a % (1 << t.operand.bits)
    return t.domain.float_of(t.result, bits) if t.result.kind == "f" else wrap(t.result, bits)


def _intrinsic(t: Typing, *operands: Value) -> Value:
    if t.result.kind == "f":
        return t.domain.intrinsic(t.detail, t.result, operands)
    width = t.result.bits
    n = operands[0] % (1 << width)
    if t.detail == "bswap":
        return wrap(t.result, sum((n >> at & 255) << width - 8 - at for at in range(0, width, 8)))
    counted: Callable[[int], Value] = {
        "ctpop": lambda bit: n >> bit & 1 == 1,
        "ctlz": lambda bit: n >> bit == 0,
        "cttz": lambda bit: n % (2 << bit) == 0,
    }[t.detail]
    return sum(t.domain.choose(counted(bit), 1, 0) for bit in range(width))


def _address(_t: Typing, base: Value, *steps: Value) -> Value:
    return wrap(ADDRESS, base + sum(map(operator.mul, steps[::2], steps[1::2])))


def _compare_exchange(t: Typing, address: Value, expected: Value, new: Value) -> Value:
    found = t.domain.load(t.result, address)
    t.domain.store(t.result, address, t.domain.choose(found == expected, new, found))
    return found


P = Primitive
MEANINGS: dict[Primitive, Meaning] = {
    P.ADD: _arithmetic(operator.add),
    P.SUBTRACT: _arithmetic(operator.sub),
    P.MULTIPLY: _arithmetic(operator.mul),
    P.DIVIDE: Meaning(_divide, _can_divide),
    P.REMAINDER: Meaning(_remainder, _can_divide),
    P.NEGATE: _plain(operator.neg),
    P.AND: _plain(operator.and_),
    P.OR: _plain(operator.or_),
    P.XOR: _plain(operator.xor),
    P.SHIFT_LEFT: Meaning(lambda t, a, count: _held(t, a << (count & 63)), _can_shift),
    P.SHIFT_RIGHT: Meaning(lambda t, a, count: a >> (count & 63), _can_shift),
    P.EQUAL: _plain(operator.eq),
    P.NOT_EQUAL: _plain(operator.ne),
    P.LESS: _plain(operator.lt),
    P.LESS_EQUAL: _plain(operator.le),
    P.SELECT: Meaning(lambda t, *operands: t.domain.choose(*operands)),
    P.ADD_OVERFLOWS: _overflowing(operator.add),
    P.SUBTRACT_OVERFLOWS: _overflowing(operator.sub),
    P.MULTIPLY_OVERFLOWS: _overflowing(operator.mul),
    P.CAST: Meaning(_cast, _can_cast),
    P.REINTERPRET: Meaning(_reinterpret),
    P.INTRINSIC: Meaning(_intrinsic),
    P.PACK: Meaning(lambda t, *items: items * (t.result.lanes // len(items))),
    P.LANE: _plain(operator.getitem),
    P.LANE_BITS: _plain(lambda lanes: sum(bit << at for at, bit in enumerate(lanes))),
    P.LANE_UNION: _plain(lambda lanes: reduce(operator.or_, lanes)),
    P.OPAQUE: _plain(lambda lanes: lanes),
    P.OFFSET: Meaning(_address),
    P.LOAD: Meaning(lambda t, *place: t.domain.load(t.result, _address(t, *place))),
    P.STORE: Meaning(
        lambda t, value, *place: t.domain.store(t.operand, _address(t, *place), value)
    ),
    P.ATOMIC_LOAD: Meaning(lambda t, address: t.domain.load(t.result, address)),
    P.COMPARE_EXCHANGE: Meaning(_compare_exchange),
    P.STACK: Meaning(lambda t: t.domain.reserve(t.detail)),
    P.STACK_POINTER: Meaning(lambda t: t.domain.constant(ADDRESS, ADDRESS.max)),  # never low
    P.OBJECT: Meaning(lambda t: t.domain.address_of(t.detail)),
    P.CALL: Meaning(lambda t, *arguments: t.domain.call(t.detail, arguments)),
    P.PREFETCH: Meaning(lambda t, _address: None),
    P.KEEP: Meaning(lambda t, *_owners: None),
}
