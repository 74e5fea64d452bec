"""`jit`, and the function that it returns.

A call runs down a chain of machine code, one link for each signature so far. Each link passes
on the calls that are not its own, and at the end of the chain a new signature is compiled.
"""

import os
from collections.abc import Callable
from functools import partial, update_wrapper
from importlib import import_module
from threading import RLock
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, overload

from hoopl._frames import drop_our_frames
from hooplc.binding import forwarder
from hooplc.options import Options, checked_options
from hooplc.shadowing import require_our_packages

require_our_packages(("lower",))

from lower.runtime import entries  # noqa: E402

if TYPE_CHECKING:
    from hooplc.compiling.compilation import Compilation


@entries.natively_callable
class JitFunction(entries.Chain):
    """A function that is compiled at its first call with each combination of argument types."""

    __slots__ = ()
    __name__: str
    __qualname__: str

    def __init__(self, function: FunctionType, options: Options) -> None:
        update_wrapper(self, function)
        self.py_func = function
        """The function as it was written."""
        self._options = options
        self._lock = RLock()
        self._compilations: dict[Any, Compilation] = {}
        # Keywords and defaults are bound, and then go down a second chain of the same code.
        self._bound = entries.Link(self._call_slowly)
        entries.Chain.__init__(self, forwarder(function, self._bound))

    def compile_for(self, /, *arguments: Any, **keywords: Any) -> "Compilation":
        """Compile without running. Each argument is a sample value or a type."""
        require_our_packages()
        from cfg import CompileError
        from hooplc.compiling.arguments import declared_types

        values = forwarder(self.py_func, lambda *values: values)(*arguments, **keywords)
        try:
            return self._compilation(declared_types(self.py_func, values))
        except CompileError as error:
            drop_our_frames(error)
            raise

    def _compilation(self, types: tuple[Any, ...]) -> "Compilation":
        from hooplc.compiling.compilation import Compilation

        with self._lock:
            if types not in self._compilations:
                compilation = Compilation(self.py_func, types, self._options, self._fuel())
                if compilation._code:
                    self._link(compilation._code)
                self._compilations[types] = compilation
            return self._compilations[types]

    def _fuel(self) -> Any:
        """None unless the whole process is on one supply."""
        if not any(name.startswith("HOOPLC_FUEL") for name in os.environ):
            return None
        return import_module("hooplc.process_fuel").fuel_for(self._options)

    def _link(self, code: Any) -> None:
        self._bound._prepend(code)
        if not self.py_func.__code__.co_kwonlyargcount:
            self._prepend(code)

    def _call_slowly(self, *arguments: Any) -> Any:
        require_our_packages()
        from cfg import CompileError
        from hooplc.compiling.arguments import actual_types

        compilation = None
        try:
            compilation = self._compilation(actual_types(self.py_func, arguments))
            return compilation._run(arguments)
        except BaseException as error:
            if compilation or isinstance(error, CompileError):
                drop_our_frames(error)
            raise

    def __get__(self, instance: object, _owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __repr__(self) -> str:
        return f"<jit function {self.__qualname__}>"


@overload
def jit(function: Callable[..., Any], /, **options: Any) -> JitFunction: ...
@overload
def jit(**options: Any) -> Callable[[Callable[..., Any]], JitFunction]: ...
def jit(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile a function to native code, as `@jit` or `@jit(...)`.

    fuel:     the most rewrites to make; None for no limit.
    rules:    rewrites of your own, which see each node before the built-in ones do.
    backend:  "llvm", or "interpreter" to run the optimised graph in Python.
    promote:  widen numbers of different types at a join, which is otherwise an error.
    nogil:    release the GIL while native code runs.
    fastmath: allow float sums to be reordered, so that they vectorise.
    """
    checked = checked_options(**options)
    return partial(_decorate, checked) if function is None else _decorate(checked, function)


def _decorate(options: Options, function: Any) -> Any:
    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(_decorate(options, function.__func__))
    if isinstance(function, MethodType):
        return MethodType(_decorate(options, function.__func__), function.__self__)
    if isinstance(function, JitFunction):
        function = function.py_func
    if not isinstance(function, FunctionType):
        raise TypeError(f"jit needs a function written in Python, not {function!r}")
    return JitFunction(function, options)
