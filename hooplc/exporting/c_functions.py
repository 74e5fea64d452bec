"""A function as a pointer that C can call."""

import ctypes
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from types import FunctionType
from typing import Any

from cfg import CompileError
from hoopl._frames import drop_our_frames
from hoopl._phrases import counted
from hooplc.compiling.compilation import Compilation
from hooplc.dispatch.binding import parameters_of
from hooplc.dispatch.options import Options
from hooplc.dispatch.specialisations import compiler
from hooplc.dispatch.threads import exclusively
from hooplc.exporting.kernels import function_and_options, only_typed, refuse_result
from hooplc.extend.types import scalar
from lower.boundary.c_entry import CEntry
from lower.boundary.c_types import c_type
from typeinfer.types import NONE, Scalar, Type, untagged
from typeinfer.types.pointers import Pointer


def c_function(
    function: Callable[..., Any],
    /,
    *types: Any,
    result: Any = None,
    packed: bool = False,
    **options: Any,
) -> Any:
    """Compile for these types, and give a ctypes function pointer with an `address`.

    types:  classes of numbers, or ctypes' numbers and pointers. Or else one whole signature.
    result: the type to convert the result to, if not its own.
    packed: take the arguments as `(int count, double *values)`, as SciPy's `quad` gives them.

    The other options are those of `jit`. C cannot catch, so a call that raises gives NaN or 0,
    and its exception goes to `sys.unraisablehook`, except inside `with pointer.raising():`.
    """
    function, checked = function_and_options("c_function", function, options)
    if result is not None or not all(type(each) is type for each in types):
        from hooplc.exporting.c_signatures import declared_by

        types, checked = declared_by(function, types, result, checked)
    kinds = tuple(each if isinstance(each, Pointer) else scalar(each) for each in types)
    if len(kinds) != (count := len(parameters_of(function))):
        has = f"{function.__name__} has {counted(count, 'parameter')}"
        raise TypeError(f"{has}, so it needs as many types, not {len(kinds)}")
    for kind in kinds:
        if not _is_c_type(kind) or (packed and c_type(kind) is not ctypes.c_double):
            raise TypeError(f"a {'packed ' if packed else ''}C function cannot take {kind}")

    failures = _Failures(function.__name__, count)
    entry = CEntry(failures, failures.refuse_count if packed else None)
    try:
        # With `nogil`, the body takes the GIL whenever it needs it, so its caller need not.
        compilation, returns = _compiled(function, kinds, checked._replace(nogil=True), entry)
    except CompileError as error:
        drop_our_frames(error)
        raise

    parameters = [ctypes.c_int, ctypes.POINTER(ctypes.c_double)] if packed else map(c_type, kinds)
    pointer: Any
    if compilation._code:
        pointer = ctypes.CFUNCTYPE(c_type(returns), *parameters)(compilation._code.address)
        pointer._code = compilation._code  # which is freed with the pointer
    else:
        run = partial(_interpret, compilation, returns, entry)
        returned = ctypes.c_void_p if isinstance(returns, Pointer) else c_type(returns)
        pointer = ctypes.CFUNCTYPE(returned, *parameters)(run)
    pointer.address, pointer.raising = ctypes.cast(pointer, ctypes.c_void_p).value, failures.raising
    pointer._compiled_from = function, kinds, checked  # for `bisect`, `explain` and `prove`
    return pointer


def _compiled(
    function: FunctionType, kinds: Sequence[Type], options: Options, entry: CEntry
) -> tuple[Compilation, Type]:
    """The compilation, which may lack native code for want of fuel, and its result's type."""
    make = partial(compiler(), function, kinds, options, **entry.convention._asdict())
    compilation = typed = exclusively(make)
    if compilation.result_type is None:
        typed = exclusively(lambda: only_typed(function, kinds, options))
    result = typed.result_type and untagged(typed.result_type)
    if not result or not (_is_c_type(result) or result == NONE):
        refuse_result("c_function", typed, "a real number, a pointer or None")
    return compilation, result


def _is_c_type(kind: Type) -> bool:
    return isinstance(kind, Pointer) or (isinstance(kind, Scalar) and kind.kind in "biuf")


def _interpret(compilation: Compilation, result: Type, entry: CEntry, *arguments: Any) -> Any:
    """What the native entry does, for a function that has none."""
    try:
        if entry.on_wrong_count:
            count, values = arguments
            if count != len(compilation.argument_types):
                entry.on_wrong_count(count)
            arguments = values[:count]
        value = compilation._run([0 if each is None else each for each in arguments])
    except BaseException as error:
        # It reports as native code does, through a call that cannot pass an exception on.
        ctypes.CFUNCTYPE(None, ctypes.py_object)(entry.on_error)(error)
        return None if result == NONE else math.nan if getattr(result, "kind", "") == "f" else 0
    if isinstance(result, Pointer):
        return ctypes.cast(value, ctypes.c_void_p).value
    return value.item() if hasattr(value, "dtype") else value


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
