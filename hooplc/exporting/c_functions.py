"""A scalar function as a pointer that C can call."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from cfg import CompileError
from hoopl._frames import drop_our_frames
from hooplc.compiling.compilation import Compilation
from hooplc.dispatch.binding import parameters_of
from hooplc.dispatch.threads import exclusively
from hooplc.exporting.kernels import function_and_options, refuse_result
from hooplc.extend.types import scalar
from lower.boundary.c_entry import CEntry
from lower.boundary.c_types import c_type
from typeinfer.types import NONE, Scalar, Type


def c_function(
    function: Callable[..., Any], /, *types: Any, packed: bool = False, **options: Any
) -> Any:
    """Compile for these types, and give a ctypes function pointer with an `address`.

    packed: take the arguments as `(int count, double *values)`, as SciPy's `quad` gives them.

    The other options are those of `jit`. C cannot catch, so a call that raises gives NaN or 0,
    and its exception goes to `sys.unraisablehook`, except inside `with pointer.raising():`.
    """
    function, checked = function_and_options("c_function", function, options)
    kinds, count = tuple(map(scalar, types)), len(parameters_of(function))
    if len(kinds) != count:
        has = f"{function.__name__} has {count} {'parameter' if count == 1 else 'parameters'}"
        raise TypeError(f"{has}, so it needs as many types, not {len(kinds)}")
    for kind in kinds:
        if not _is_real(kind) or (packed and c_type(kind) is not ctypes.c_double):
            raise TypeError(f"a {'packed ' if packed else ''}C function cannot take {kind}")

    failures = _Failures(function.__name__, count)
    entry = CEntry(failures, failures.refuse_count if packed else None)
    # With `nogil`, the body takes the GIL whenever it needs it, so its caller need not.
    checked = checked._replace(nogil=True)
    try:
        compilation = exclusively(
            lambda: Compilation(function, kinds, checked, **entry.convention._asdict())
        )
        if compilation._code is None:
            raise ValueError(f"{function.__name__} has no native code with these options")
        result = compilation.result_type
        if not (_is_real(result) or result == NONE):
            refuse_result("c_function", compilation, "a real number or None")
    except CompileError as error:
        drop_our_frames(error)
        raise

    parameters = [ctypes.c_int, ctypes.POINTER(ctypes.c_double)] if packed else map(c_type, kinds)
    returned = c_type(result) if isinstance(result, Scalar) else None
    pointer: Any = ctypes.CFUNCTYPE(returned, *parameters)(compilation._code.address)
    pointer.address, pointer.raising = compilation._code.address, failures.raising
    pointer._code = compilation._code  # which is freed with the pointer
    return pointer


def _is_real(kind: Type | None) -> bool:
    return isinstance(kind, Scalar) and kind.kind in "biuf"


class _Failures:
    """Where the exceptions of one C function go. Calls come from any thread."""

    def __init__(self, name: str, count: int) -> None:
        self._name, self._count = name, count
        self._watchers: dict[object, list[BaseException]] = {}

    def __call__(self, error: BaseException) -> None:
        watchers = list(self._watchers.values())
        for caught in watchers:
            if not caught:
                caught.append(error)
        if not watchers:
            raise error

    def refuse_count(self, count: int) -> None:
        raise TypeError(f"{self._name}() takes {self._count} values, and was given {count}")

    @contextmanager
    def raising(self) -> Iterator[None]:
        """On leaving, raise the first exception of any call that was made meanwhile."""
        caught = self._watchers[key := object()] = []
        try:
            yield
        finally:
            del self._watchers[key]
            if caught:  # even over the block's own exception, which the NaN may have caused
                raise caught[0]

    def __repr__(self) -> str:
        return f"<C function {self._name}>"
