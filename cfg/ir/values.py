"""The right-hand sides of assignments: one operation on variables and constants."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import lru_cache
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any, Self, TypeAlias

from cfg.ir import intrinsics
from hoopl._frozen import field, frozen, represent


class Value:
    """A computation. Passes know values only through these members."""

    __slots__ = ()
    __repr__ = represent

    @property
    def operands(self) -> tuple[Operand, ...]:
        return ()

    @property
    def removable(self) -> bool:
        """Whether it can neither raise nor have an effect, so that an unused one may go."""
        return False

    @property
    def may_raise(self) -> bool:
        """Whether it can fail, or run code that can."""
        return not self.removable

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return self

    def compute(self, *arguments: Any) -> Any:
        """The result, given the value of each operand."""
        raise NotImplementedError


@frozen
class Var(Value):
    name: str

    removable = True

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self,)

    def with_operands(self, operands: Sequence[Operand]) -> Any:
        return operands[0]

    def compute(self, *arguments: Any) -> Any:
        return arguments[0]

    def __str__(self) -> str:
        return self.name


MAX_TUPLE_ITEMS = 1000
"""Counting those of the tuples inside it. Each item of a tuple is a variable to the compiler."""
MAX_TUPLE_DEPTH = 20


def is_small_tuple(whole: Any, items_of: Callable[[Any], Any] | None = None) -> bool:
    """Whether it is within the limits. `items_of` opens something that stands for a tuple."""
    level, count = [whole], 0
    for _ in range(MAX_TUPLE_DEPTH + 1):
        opened = (
            list(map(items_of, level)) if items_of else [t for t in level if isinstance(t, tuple)]
        )
        if (count := count + sum(map(len, opened))) > MAX_TUPLE_ITEMS:
            return False
        if not (level := [item for items in opened for item in items]):
            return True
    return False


@lru_cache(maxsize=256)
def is_named_tuple(kind: type) -> bool:
    """Whether the class adds only names, methods and arithmetic to a tuple, and no state."""
    if not issubclass(kind, tuple) or not hasattr(kind, "_fields") or kind.__dictoffset__:
        return False
    special = (name for name in (*dir(tuple), *_HOOKS) if name[0] == "_" and name not in _RENAMED)
    return all(getattr(kind, name, None) is getattr(tuple, name, None) for name in special)


_HOOKS = "__bool__", "__getattr__", "__reversed__"
_RENAMED = frozenset({
    "__class__", "__class_getitem__", "__doc__", "__getnewargs__", "__init_subclass__", "__new__",
    "__repr__", "__str__", "__subclasshook__", "__add__", "__mul__", "__rmul__",
})  # fmt: skip


def constant_key(value: object) -> object:
    """What tells constants apart: 1, True and 1.0 differ, as do 0.0 and -0.0."""
    if type(value) in (int, bool, str, bytes):
        return type(value), value
    if type(value) is FunctionType or type(value) is type:
        return id(value)
    if isinstance(value, tuple):
        is_plain = (type(value) is tuple or is_named_tuple(type(value))) and is_small_tuple(value)
        return (type(value), *map(constant_key, value)) if is_plain else id(value)
    if isinstance(value, (MethodType, BuiltinMethodType)):  # made afresh each time it is read
        return id(value.__self__), id(value.__func__) if isinstance(
            value, MethodType
        ) else value.__qualname__
    if isinstance(value, (slice, range)):
        return type(value), constant_key((value.start, value.stop, value.step))
    if type(value) is float or type(value) is complex:
        return type(value), value.real.hex(), value.imag.hex()
    if any(base.__name__ == "generic" for base in type(value).__mro__):
        return type(value), value.dtype.str, value.tobytes()  # type: ignore[attr-defined]  # a NumPy scalar
    return id(value)


@frozen(eq=False)
class Const(Value):
    value: Any

    removable = True

    def compute(self, *arguments: Any) -> Any:
        return self.value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Const) and constant_key(self.value) == constant_key(other.value)

    def __hash__(self) -> int:
        return hash(constant_key(self.value))

    def __str__(self) -> str:
        if name := getattr(self.value, "__name__", None):
            return str(name)
        if getattr(self.value, "ndim", 0) or " at 0x" in (text := repr(self.value)):
            return f"<{type(self.value).__name__}>"
        return text


Operand: TypeAlias = Var | Const


class Generic(Value):
    """An operation whose meaning depends on its operands' types: a Python function of them."""

    __slots__ = ()

    @property
    def function(self) -> Callable[..., Any]:
        raise NotImplementedError

    def compute(self, *arguments: Any) -> Any:
        return self.function(*arguments)


_ARITHMETIC = {
    "+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow",
    "@": "matmul", "<<": "lshift", ">>": "rshift", "&": "and", "|": "or", "^": "xor",
}  # fmt: skip
BINARY: dict[str, Callable[..., Any]] = {
    **{spelling: getattr(operator, f"__{name}__") for spelling, name in _ARITHMETIC.items()},
    "<": operator.lt, "<=": operator.le, "==": operator.eq,
    ">": operator.gt, ">=": operator.ge, "!=": operator.ne,
    "is": operator.is_, "is not": operator.is_not,
    "in": intrinsics.is_in, "not in": intrinsics.is_not_in,
}  # fmt: skip
IN_PLACE: dict[str, Callable[..., Any]] = {
    spelling: getattr(operator, f"i{name}") for spelling, name in _ARITHMETIC.items()
}
UNARY: dict[str, Callable[..., Any]] = {
    "-": operator.neg, "+": operator.pos, "~": operator.invert, "not": operator.not_,
}  # fmt: skip


@frozen
class BinOp(Generic):
    """`left op right`, comparisons included. `x += y` is `+` with `in_place` set."""

    op: str
    left: Operand
    right: Operand
    in_place: bool = field(default=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if self.op not in BINARY:
            raise ValueError(f"{self.op!r} is not one of Python's binary operators")

    @property
    def function(self) -> Callable[..., Any]:
        return IN_PLACE[self.op] if self.in_place and self.op in IN_PLACE else BINARY[self.op]

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.left, self.right

    @property
    def may_raise(self) -> bool:
        return self.op not in ("is", "is not")

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return type(self)(self.op, operands[0], operands[1], in_place=self.in_place)

    def __str__(self) -> str:
        return f"{self.left} {self.op}{'=' * self.in_place} {self.right}"


@frozen
class UnaryOp(Generic):
    op: str
    operand: Operand

    @property
    def function(self) -> Callable[..., Any]:
        return UNARY[self.op]

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self.operand,)

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return type(self)(self.op, operands[0])

    def __str__(self) -> str:
        return f"not {self.operand}" if self.op == "not" else f"{self.op}{self.operand}"


@frozen
class Attribute(Generic):
    owner: Operand
    name: str

    @property
    def function(self) -> Callable[..., Any]:
        return intrinsics.attribute(self.name)

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self.owner,)

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return type(self)(operands[0], self.name)

    def __str__(self) -> str:
        return f"{self.owner}.{self.name}"


@frozen
class Subscript(Generic):
    """`container[i, j]`. Several indices stand for the tuple of them."""

    container: Operand
    indices: tuple[Operand, ...]

    @property
    def function(self) -> Callable[..., Any]:
        return intrinsics.get_item

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.container, *self.indices

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return type(self)(operands[0], tuple(operands[1:]))

    def __str__(self) -> str:
        return f"{self.container}[{', '.join(map(str, self.indices))}]"


class LoopItem(Subscript):
    """The item that a `for` loop has come to. Its indices are the position and the loop's end."""

    __slots__ = ()

    @property
    def function(self) -> Callable[..., Any]:
        return intrinsics.loop_item

    def __str__(self) -> str:
        return f"{self.container}[{self.indices[0]}]"


class Item(Subscript):
    """One item of a tuple that is known to have it, as after unpacking."""

    __slots__ = ()
    may_raise = False


@frozen
class SetItem(Generic):
    """`container[i, j] = item`, which gives None."""

    container: Operand
    indices: tuple[Operand, ...]
    item: Operand

    @property
    def function(self) -> Callable[..., Any]:
        return intrinsics.set_item

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.container, self.item, *self.indices

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return type(self)(operands[0], tuple(operands[2:]), operands[1])

    def __str__(self) -> str:
        return f"{Subscript(self.container, self.indices)} = {self.item}"


@frozen
class Call(Generic):
    """A call. `keywords` names the last of the arguments."""

    callee: Operand
    arguments: tuple[Operand, ...]
    keywords: tuple[str, ...] = ()

    @property
    def function(self) -> Callable[..., Any]:
        return operator.call

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.callee, *self.arguments

    @property
    def may_raise(self) -> bool:
        return type(self.callee) is not Const or id(self.callee.value) not in _INFALLIBLE

    def with_operands(self, operands: Sequence[Operand]) -> Self:
        return type(self)(operands[0], tuple(operands[1:]), self.keywords)

    def compute(self, *arguments: Any) -> Any:
        return intrinsics.call_with_keywords(arguments[0], arguments[1:], self.keywords)

    def __str__(self) -> str:
        names = [""] * (len(self.arguments) - len(self.keywords)) + [f"{k}=" for k in self.keywords]
        shown = (f"{name}{value}" for name, value in zip(names, self.arguments, strict=True))
        return f"{self.callee}({', '.join(shown)})"


_INFALLIBLE = frozenset(map(id, intrinsics.INFALLIBLE))


class SpreadCall(Call):
    """A call with `*` or `**`. Its first argument is an iterable of all the positional ones.

    If `keywords` is `("**",)`, its second argument is a dict of all the others.
    """

    __slots__ = ()

    def compute(self, *arguments: Any) -> Any:
        return arguments[0](*arguments[1], **self.named(arguments[2:]))

    def named(self, values: Sequence[Any]) -> dict[str, Any]:
        """The keyword arguments, given the values of all arguments but the first."""
        if self.keywords == ("**",):
            return dict(values[0])
        return dict(zip(self.keywords, values, strict=True))

    def __str__(self) -> str:
        return super().__str__().replace("(", "(*", 1).replace("**=", "**")


class Record(Value):
    """A value that is equal to another of its class if their `__match_args__` are.

    It is quicker to define than a `frozen` class, and most programs never make one.
    """

    __slots__ = ()

    def _fields(self) -> tuple[object, ...]:
        return type(self), *[getattr(self, name) for name in getattr(self, "__match_args__", ())]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash(self._fields())


class Opaque(Value):
    """Stands for a construct that was refused, so that the rest can still be checked."""

    __slots__ = ()

    def __str__(self) -> str:
        return "<unsupported>"
