"""`jitclass`: a plain class, whose methods are jitted and whose fields are cast as they are set."""

import inspect
from collections.abc import Iterable, Mapping
from functools import partial
from importlib import import_module
from types import FunctionType, SimpleNamespace
from typing import Any

from hooplc.dispatch.options import SelfResolving
from hooplc.numba import config
from hooplc.numba.decorators import njit
from hooplc.signatures import types

Fields = tuple[tuple[str, types.Type], ...]
Spec = Mapping[str, Any] | Iterable[tuple[str, Any]]


def jitclass(cls_or_spec: Any = None, spec: Spec | None = None) -> Any:
    """Compile a class's methods. The spec and the annotations give the types of its fields."""
    if not isinstance(cls := cls_or_spec, type):
        return partial(jitclass, spec=spec if cls_or_spec is None else cls_or_spec)
    annotated = (inspect.get_annotations(base, eval_str=True) for base in reversed(cls.__mro__))
    fields = {name: as_numba_type(hint) for own in annotated for name, hint in own.items()}
    fields |= {name: types.as_type(kind) for name, kind in dict(spec or ()).items()}
    members = {name: each for base in cls.__mro__[-2::-1] for name, each in vars(base).items()}
    cls.class_type = SimpleNamespace(instance_type=types.Opaque(cls.__name__))  # type: ignore[attr-defined]
    if config.DISABLE_JIT:
        return cls
    for name, member in members.items():
        if isinstance(member, FunctionType | staticmethod):
            setattr(cls, name, njit(member))
        elif isinstance(member, property):
            setattr(cls, name, property(*(f and njit(f) for f in (member.fget, member.fset))))
            fields[name] = types.pyobject
    cls.__setattr__ = _setter_of(tuple(fields.items()))  # type: ignore[method-assign]
    return cls


def as_numba_type(annotation: Any) -> types.Type:
    """The type for a class of numbers. Any other annotation needs no cast, so any value fits it."""
    try:
        return types.as_type(annotation)
    except TypeError:
        return types.pyobject


def _setter_of(fields: Fields) -> Any:
    def __setattr__(self: object, name: str, value: object) -> None:
        object.__setattr__(self, name, _cast_field(fields, name, value))

    return __setattr__


class _FieldCast(SelfResolving):
    """Converts a value to the type of the field with this name."""

    __name__ = "cast_field"

    def _cast(self, fields: Fields, name: str) -> Any:
        if not (kind := dict(fields).get(name)):
            raise AttributeError(f"the spec of this jitclass has no field {name!r}")
        return import_module("hooplc.signatures.casts").cast_to(kind)

    def __call__(self, fields: Fields, name: str, value: object) -> Any:
        return self._cast(fields, name)(value)

    def _resolve(self, request: Any) -> Any:
        from typeinfer.ir.table import AlwaysRaises
        from typeinfer.library.python.forwarding import forwarded

        try:
            return forwarded(request, self._cast(request.constant(0), request.constant(1)), [2])
        except AttributeError as error:
            raise AlwaysRaises(error) from None


_cast_field = _FieldCast()


class deferred_type(types.Opaque):
    """The type of a field that refers to a class which is yet to be defined."""

    def __init__(self) -> None:
        super().__init__("deferred")

    def define(self, _kind: types.Type) -> None:
        """Nothing is needed, since an instance's type is its class."""
