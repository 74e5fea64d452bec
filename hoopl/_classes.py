"""What a compile, and the entry of cached code, can learn of a user's class without running it."""

import os
import sys
from collections import deque
from types import FunctionType, MemberDescriptorType
from weakref import WeakKeyDictionary

from hoopl._handling import OUR_PACKAGES

_IMMUTABLE_TYPE = 1 << 8
_ADD_NO_STATE = "abc", "collections.abc", "typing"
_WRAPPED = {property: "fset", classmethod: "__func__", staticmethod: "__func__"}
_attribute_names: "WeakKeyDictionary[type, tuple[str, ...]]" = WeakKeyDictionary()


def is_numpy(value: object, name: str) -> bool:
    """Whether a value is of NumPy's class with this name. It does not import NumPy."""
    return issubclass(type(value), getattr(sys.modules.get("numpy"), name, ()))


def is_users_class(kind: type) -> bool:
    """Whether a class is written in Python, and not by the standard library, NumPy or us."""
    if kind.__flags__ & _IMMUTABLE_TYPE:
        return False
    package = str(kind.__module__).partition(".")[0]
    if package not in sys.stdlib_module_names:
        return package not in OUR_PACKAGES and package not in ("cffi", "numpy", "scipy")
    path = getattr(sys.modules.get(package), "__file__", None)  # a user's module can have its name
    is_standard = path is None or path.startswith(os.path.dirname(os.__file__))
    return not is_standard or (package == "types" and "__dataclass_fields__" in vars(kind))


def is_plain_class(kind: type) -> bool:
    """Whether it is a user's class whose instances are nothing but their attributes."""
    if not is_users_class(kind) or any("__array__" in vars(base) for base in kind.__mro__):
        return False
    bases = kind.__mro__[1:-1]
    is_bare = all(is_users_class(base) or base.__module__ in _ADD_NO_STATE for base in bases)
    return is_bare and not any("__getattribute__" in vars(base) for base in kind.__mro__[:-1])


def extends_container(kind: type) -> bool:
    """Whether it is a user's list, dict or the like, whose methods compile but not its items."""
    return issubclass(kind, (deque, dict, frozenset, list, set, tuple)) and is_users_class(kind)


def is_field(kind: type, name: str) -> bool:
    """Whether reading this attribute of an instance runs no descriptor but that of a slot."""
    found = next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)
    return type(found) is MemberDescriptorType or not hasattr(type(found), "__get__")


def attribute_names(kind: type) -> tuple[str, ...]:
    """The attributes that a class declares, or that its functions assign.

    Asking an instance for its `__dict__` would make one, and slow every later use of it.
    """
    if kind not in _attribute_names:
        from dis import get_instructions

        names: list[str] = [*getattr(kind, "__dataclass_fields__", ())]
        for base in kind.__mro__[-2::-1]:
            for name, member in vars(base).items():
                function = getattr(member, _WRAPPED.get(type(member), ""), member)
                function = getattr(function, "py_func", None) if _is_ours(function) else function
                if type(member) is MemberDescriptorType:
                    names.append(name)
                elif type(function) is FunctionType:
                    steps = get_instructions(function)
                    names += (step.argval for step in steps if step.opname == "STORE_ATTR")
        _attribute_names[kind] = tuple(dict.fromkeys(names))
    return _attribute_names[kind]


def is_class_variable(kind: type, name: str) -> bool:
    """Whether a class's own functions may assign this attribute of it, as they would a counter."""
    if not is_plain_class(kind) or name in getattr(kind, "__dataclass_fields__", ()):
        return False
    is_stored = any(name in vars(base) for base in kind.__mro__) and is_field(kind, name)
    return (
        is_stored and name in attribute_names(kind) and name not in getattr(kind, "__slots__", ())
    )


def _is_ours(value: object) -> bool:
    return str(type(value).__module__).partition(".")[0] in OUR_PACKAGES
