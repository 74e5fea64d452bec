"""`attrs.frozen` for the compiler's own classes, without loading attrs.

Importing attrs and having it build these classes takes a fifth of a cold start. It still takes
them for its own: `attrs.evolve`, `attrs.fields` and subclassing all work.
"""

from collections.abc import Callable, Mapping
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NoReturn

__all__ = ["evolve", "field", "frozen", "represent"]


class _Field(dict[str, Any]):
    """The options of `attrs.field` that we use: `default`, `init`, `kw_only`, `eq` and `repr`."""


class _AttrsFields:
    """A class's `__attrs_attrs__`, which only attrs can make, and only attrs asks for."""

    def __set_name__(self, owner: Any, _name: str) -> None:
        self._owner = owner

    def __get__(self, _instance: object, _subclass: type) -> Any:
        import attrs

        described = {name: attrs.field(**each) for name, each in self._owner._fields_.items()}
        twin = attrs.make_class(self._owner.__name__, described)
        self._owner.__attrs_attrs__ = attrs.fields(twin)
        return self._owner.__attrs_attrs__


class _Initialiser:
    """A class's `__init__`, which is compiled when first asked for. Most programs need few."""

    def __init__(self, fields: dict[str, _Field]) -> None:
        self._fields = fields

    def __set_name__(self, owner: Any, _name: str) -> None:
        self._owner = owner

    def __get__(self, instance: object, subclass: type) -> Any:
        self._owner.__init__ = function = _initialiser(self._owner, self._fields)
        return function.__get__(instance, subclass)


def _frozen(
    cls: Any = None, /, *, eq: bool = True, repr: bool = True, cache_hash: bool = False
) -> Any:
    if cls is None:
        return partial(_frozen, eq=eq, repr=repr, cache_hash=cache_hash)
    own = {name: v for name, v in vars(cls).items() if name not in ("__dict__", "__weakref__")}
    fields: dict[str, _Field] = {}
    for base in reversed(cls.__mro__[1:]):
        fields |= vars(base).get("_fields_", {})
    slots = [name for name in cls.__annotations__ if name not in fields]
    slots += ["_hash"] if cache_hash and not hasattr(cls, "_hash") else []
    slots += [] if any(base.__weakrefoffset__ for base in cls.__bases__) else ["__weakref__"]
    for name in cls.__annotations__:
        given = own.pop(name, _Field())
        fields.pop(name, None)
        fields[name] = given if type(given) is _Field else _Field(default=given)
    taken = {name: each for name, each in fields.items() if each.get("init", True)}
    compared = tuple(name for name, each in fields.items() if each.get("eq", True))
    members = {
        "_fields_": fields,
        "_taken_": [(name.lstrip("_"), name) for name in taken],
        "_compared_": compared,
        "__slots__": tuple(slots),
        "__qualname__": cls.__qualname__,
        "__attrs_attrs__": _AttrsFields(),
        "__match_args__": tuple(name for name, each in taken.items() if not each.get("kw_only")),
        "__init__": _Initialiser(taken),
        "__setattr__": _set_once,
        "__delattr__": _refuse,
        **({"__repr__": represent} if repr else {}),
        **(_equality(compared, cache_hash) if eq and "__eq__" not in own else {}),
    }
    slotted = type(cls)(cls.__name__, cls.__bases__, members | own)
    for member in own.values():  # `super()` must find the new class
        function = getattr(member, "fget", getattr(member, "__func__", member))
        for cell in getattr(function, "__closure__", None) or ():
            if cell.cell_contents is cls:
                cell.cell_contents = slotted
    return slotted


def _initialiser(cls: type, fields: dict[str, _Field]) -> Any:
    positional, keywords, lines = ["self"], list[str](), []
    names: dict[str, Any] = {"fields": fields, "__name__": cls.__module__}
    for name, each in fields.items():
        parameter = name.lstrip("_")
        default = f"=fields[{name!r}]['default']" if "default" in each else ""
        (keywords if each.get("kw_only") else positional).append(parameter + default)
        names[f"set_{name}"] = getattr(cls, name).__set__  # twice as quick as `object.__setattr__`
        lines.append(f"set_{name}(self, {parameter})")
    if hasattr(cls, "__attrs_post_init__"):
        lines.append("self.__attrs_post_init__()")
    parameters = ", ".join([*positional, "*", *keywords] if keywords else positional)
    exec(f"def __init__({parameters}): {'; '.join(lines) or 'pass'}", names)
    names["__init__"].__qualname__ = f"{cls.__qualname__}.__init__"
    return names["__init__"]


def _equality(compared: tuple[str, ...], cache_hash: bool) -> dict[str, Callable[..., Any]]:
    key = attrgetter("__class__", *compared)

    def equals(self: object, other: object) -> Any:
        return key(self) == key(other) if type(self) is type(other) else NotImplemented

    def cached_hash(self: Any) -> Any:
        try:
            return self._hash
        except AttributeError:
            object.__setattr__(self, "_hash", hash(key(self)))
            return self._hash

    def state(self: Any) -> Any:  # a hash does not hold in another process
        return None, {name: getattr(self, name) for name in self._fields_}

    if cache_hash:
        return {"__eq__": equals, "__hash__": cached_hash, "__getstate__": state}
    return {"__eq__": equals, "__hash__": lambda self: hash(key(self))}


def _set_once(self: object, name: str, value: object) -> None:
    """A subclass's own `__init__` may give each field its first value."""
    if hasattr(self, name):
        _refuse(self, name)
    object.__setattr__(self, name, value)


def _refuse(_self: object, _name: str) -> NoReturn:
    from attrs.exceptions import FrozenInstanceError

    raise FrozenInstanceError


def _declaration(kind: type) -> Mapping[str, Any]:
    """The members of the nearest class in its MRO that declares fields, to us or to attrs."""
    for members in map(vars, kind.__mro__):
        if "__attrs_attrs__" in members:
            return members
    return {}


def represent(thing: Any) -> str:
    """The `repr` of a frozen instance, of an attrs one, or of one with `__match_args__`."""
    names = getattr(thing, "__match_args__", ())
    if (fields := _declaration(type(thing)).get("_fields_")) is not None:
        names = [name for name, each in fields.items() if each.get("repr", True)]
    elif hasattr(thing, "__attrs_attrs__"):
        names = [each.name for each in thing.__attrs_attrs__ if each.repr]
    return f"{type(thing).__name__}({', '.join(f'{n}={getattr(thing, n)!r}' for n in names)})"


def _evolve(old: Any, /, **changes: Any) -> Any:
    if (taken := _declaration(type(old)).get("_taken_")) is None:  # attrs made the class
        import attrs

        return attrs.evolve(old, **changes)
    return type(old)(**{parameter: getattr(old, name) for parameter, name in taken} | changes)


if TYPE_CHECKING:
    from attrs import evolve, field, frozen
else:
    evolve, field, frozen = _evolve, _Field, _frozen
