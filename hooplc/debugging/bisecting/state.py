"""Making a forked process a fair place for a trial.

Forking gives it a copy of every argument and global, with all aliasing kept. That leaves two
things to do by hand: memory that is shared between processes, and code that is already compiled.
"""

import ctypes
import gc
import random
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from types import FunctionType
from typing import Any

from hoopl._classes import is_numpy, is_plain_class
from hooplc._code import code_within
from hooplc.dispatch.function import JitFunction
from hooplc.dispatch.options import Options
from typeinfer.types.of_values import is_random_class


def private_copies(arguments: Sequence[Any]) -> tuple[Any, ...]:
    """The arguments, with a copy of each array over foreign memory, such as a mapped file.

    Arrays that overlap still do.
    """
    foreign = {id(array): array for array in _arrays_in(tuple(arguments)) if _is_foreign(array)}
    if not foreign:
        return tuple(arguments)
    import numpy
    from numpy.lib.array_utils import byte_bounds

    regions: list[tuple[int, int, list[Any]]] = []
    for array in sorted(foreign.values(), key=byte_bounds):
        low, high = byte_bounds(array)
        if regions and low < regions[-1][1]:
            low, end, members = regions.pop()
            regions.append((low, max(end, high), [*members, array]))
        else:
            regions.append((low, high, [array]))
    copies = {}
    for low, high, members in regions:
        memory = bytearray((ctypes.c_char * (high - low)).from_address(low))
        for array in members:
            offset = array.ctypes.data - low
            copy = numpy.ndarray(array.shape, array.dtype, memory, offset, array.strides)
            copy.flags.writeable = array.flags.writeable
            copies[id(array)] = copy

    def moved(value: Any) -> Any:
        if not any(id(array) in copies for array in _arrays_in(value)):
            return value
        if not isinstance(value, tuple):
            return copies[id(value)]
        return getattr(value, "_make", tuple)(map(moved, value))

    return tuple(map(moved, arguments))


def _arrays_in(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for item in value:
            yield from _arrays_in(item)
    elif is_numpy(value, "ndarray"):
        yield value


def _is_foreign(array: Any) -> bool:
    owner = array
    while getattr(owner, "base", None) is not None:
        owner = owner.base
    return array.size > 0 and not getattr(getattr(owner, "flags", None), "owndata", False)


def reachable_state(function: FunctionType) -> dict[str, Any]:
    """What the function, or one that it calls, can change without being given it."""
    found: dict[str, Any] = {"the `random` module": random.random.__self__}  # type: ignore[attr-defined]
    if legacy := sys.modules.get("numpy.random"):
        found["`np.random`"] = legacy.random.__self__
    functions = [function]
    for each in functions:
        for name, value in _outer_variables(each):
            value = value.py_func if isinstance(value, JitFunction) else value
            if isinstance(value, FunctionType) and value not in functions:
                if not (value.__module__ or "").startswith("numpy"):
                    functions.append(value)
            elif _is_state(value, is_users=each.__globals__ is function.__globals__):
                found[name if each is function else f"{each.__name__}'s {name}"] = value
    return found


def _is_state(value: object, *, is_users: bool) -> bool:
    """Another module's containers are left out, since a library fills its caches as it likes."""
    if is_users and (isinstance(value, list | dict | set | deque) or is_plain_class(type(value))):
        return True
    return is_random_class(type(value)) or any(True for _ in _arrays_in(value))


def _outer_variables(function: FunctionType) -> Iterator[tuple[str, Any]]:
    for code in code_within(function.__code__):
        yield from ((name, function.__globals__.get(name)) for name in code.co_names)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # the cell is empty
            yield name, cell.cell_contents


def jitted_functions() -> list[Any]:
    """Every jitted function and ufunc in the process."""
    ufunc = getattr(sys.modules.get("hooplc.exporting.ufuncs"), "Ufunc", JitFunction)
    objects = gc.get_objects()
    wanted = {kind for kind in set(map(type, objects)) if {JitFunction, ufunc} & {*kind.__mro__}}
    return [each for each in objects if type(each) in wanted]


def run_as_python(functions: Sequence[Any]) -> None:
    """Make these call their Python functions, so that no suspect rewrite runs unasked."""
    for function in functions:
        if isinstance(function, JitFunction):
            function._call_instead(unoptimised(function.py_func, function._options))
        else:
            function._runs_as_python = True


def unoptimised(function: FunctionType, options: Options) -> Callable[..., Any]:
    """What a function means. With declared types or Numba's rules, that is its source graph."""
    if not (options.declared or options.language):
        return function
    meaning = Options(promote=True, language=options.language, declared=options.declared)
    return JitFunction(function, meaning._replace(fuel=0, backend="interpreter"))
