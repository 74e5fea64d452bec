"""`typing.NamedTuple` for the compiler's own classes, made in less than half of the time.

`typing` compiles a constructor for each class, and a first call loads over seventy. Here all
classes with one number of fields share its code.
"""

from collections import namedtuple
from collections.abc import Iterable
from functools import cache
from types import FunctionType
from typing import TYPE_CHECKING, Any, Self

__all__ = ["NamedTuple"]


class _Fields(tuple[Any, ...]):
    """The methods of a named tuple."""

    __slots__ = ()
    _fields: tuple[str, ...]

    @classmethod
    def _make(cls, items: Iterable[Any]) -> Self:
        return tuple.__new__(cls, items)

    def _replace(self, /, **changes: Any) -> Self:
        new = tuple.__new__(type(self), map(changes.pop, self._fields, self))
        if changes:
            raise ValueError(f"{type(self).__name__} has no field {min(changes)!r}")
        return new

    __replace__ = _replace

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        fields = (f"{name}={value!r}" for name, value in self._asdict().items())
        return f"{type(self).__name__}({', '.join(fields)})"


@cache
def _model(count: int) -> Any:
    """The standard library's named tuple of this many fields."""
    return namedtuple("Model", [f"field{position}" for position in range(count)])


class _Declared(type):
    def __new__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
        if not bases:
            return super().__new__(cls, name, bases, members)
        fields = tuple(type(name, (), members).__annotations__)
        defaults = {field: members[field] for field in fields if field in members}
        model = _model(len(fields))
        code = model.__new__.__code__.replace(co_varnames=("_cls", *fields))
        new = FunctionType(code, model.__new__.__globals__, "__new__", tuple(defaults.values()))
        new.__qualname__ = f"{name}.__new__"
        members |= {field: vars(model)[f"field{at}"] for at, field in enumerate(fields)}
        members |= {"__new__": new, "__slots__": (), "_fields": fields, "__match_args__": fields}
        return type(name, (_Fields,), members | {"_field_defaults": defaults})


if TYPE_CHECKING:
    from typing import NamedTuple
else:
    NamedTuple = _Declared("NamedTuple", (), {})
