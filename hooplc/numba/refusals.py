"""Stand-ins for the parts of Numba that are not offered."""

from collections.abc import Callable
from typing import Any, NoReturn


class Refused:
    """A part of Numba that is not offered, or something that it would have made.

    A project that names or decorates with one can still be imported. Running it is the error.
    """

    def __init__(self, name: str, way_out: str, made: str = "") -> None:
        self._name, self.way_out, self._made = name, way_out, made
        self.__name__ = made or name

    @property
    def message(self) -> str:
        """What to tell the user."""
        needs = f"{self._made} needs" if self._made else "this needs"
        return f"{needs} numba.{self._name}, which hooplc.numba does not offer"

    def __call__(self, *arguments: Any, **keywords: Any) -> "Refused":
        if self._made:
            self.fail()
        is_decorating = len(arguments) == 1 and hasattr(arguments[0], "__code__")
        return Refused(self._name, self.way_out, arguments[0].__name__) if is_decorating else self

    def fail(self, *_arguments: object) -> NoReturn:
        """Raise the error that names it."""
        raise NotImplementedError(f"{self.message}; {self.way_out}")

    __getitem__ = fail

    def __getattr__(self, name: str) -> "Refused":
        if name.startswith("__") or name in ("_name", "_made", "way_out", "py_func"):
            raise AttributeError(name)
        return Refused(f"{self._name}.{name}", self.way_out)

    def __mro_entries__(self, _bases: object) -> tuple[type, ...]:
        return (object,)

    def __instancecheck__(self, _instance: object) -> bool:
        return False

    def __repr__(self) -> str:
        return f"<numba.{self._name}, which is not offered>"


def refusing(prefix: str, way_out: str) -> Callable[[str], Refused]:
    """The `__getattr__` of a module whose other names are not offered."""

    def refuse(name: str) -> Refused:
        if name.startswith("__"):
            raise AttributeError(name)
        return Refused(f"{prefix}.{name}", way_out)

    return refuse


CUDA = Refused("cuda", "compiled code runs on the CPU only")
