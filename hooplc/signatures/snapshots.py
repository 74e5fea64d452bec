"""The names from outside a function, as they stood when it was decorated.

Numba compiles for a signature at once, and some projects then rebind a global to make the next
function. Compiling waits for the first call here, so it must see the earlier values.
"""

from contextlib import suppress
from types import CellType, FunctionType
from typing import Any

from hooplc._code import code_within


class Snapshot:
    """The globals that a function names, and the contents of its cells."""

    def __init__(self, function: FunctionType) -> None:
        names = {name for code in code_within(function.__code__) for name in code.co_names}
        self._function: Any = function
        self._twin: FunctionType | None = None
        self._values = _outside(function, names)

    def _rebound(self) -> dict[str | int, Any]:
        now = _outside(self._function, {key for key in self._values if isinstance(key, str)})
        return {key: x for key, x in self._values.items() if now.get(key, self) is not x}

    def __getstate__(self) -> dict[str, Any]:
        """Only what has been rebound travels, since the function brings the rest."""
        values = self._rebound() if self._function else self._values
        return {"_values": values, "_function": None, "_twin": None}


def as_decorated(snapshot: Snapshot, function: FunctionType) -> FunctionType:
    """The function, or if one of its names has been rebound, a twin that has the old values."""
    snapshot._function = function
    if not (old := snapshot._rebound()):
        return function
    if snapshot._twin is None:
        closure = enumerate(function.__closure__ or ())
        cells = [CellType(old[at]) if at in old else cell for at, cell in closure]
        namespace = function.__globals__ | {k: x for k, x in old.items() if isinstance(k, str)}
        snapshot._twin = FunctionType(function.__code__, namespace, closure=tuple(cells))
    return snapshot._twin


def _outside(function: FunctionType, names: set[str]) -> dict[str | int, Any]:
    """These globals by name, and the cells' contents by position."""
    outer = function.__globals__
    values: dict[str | int, Any] = {name: outer[name] for name in names & outer.keys()}
    for at, cell in enumerate(function.__closure__ or ()):
        with suppress(ValueError):  # it is still empty
            values[at] = cell.cell_contents
    return values
