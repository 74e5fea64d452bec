"""`jit`, and the function that it returns.

A call goes straight to machine code, which finds the specialisation for its types. Only a call
that has none runs any Python, in `specialisations`.
"""

from collections.abc import Callable
from functools import partial, update_wrapper
from importlib import import_module
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, overload

from hooplc.dispatch.imports import require_our_packages

require_our_packages(("lower",))

from hooplc.dispatch.binding import call_by_position, forwarder, has_varargs  # noqa: E402
from hooplc.dispatch.checking import checked_options  # noqa: E402
from hooplc.dispatch.options import Decorated, Options  # noqa: E402
from hooplc.dispatch.specialisations import Specialisations, tidy_traceback  # noqa: E402
from lower.runtime import entries  # noqa: E402

if TYPE_CHECKING:
    from hooplc.compiling.compilation import Compilation


@entries.natively_callable
class JitFunction(entries.Dispatcher, Decorated):
    """A function that is compiled at its first call with each combination of argument types."""

    # Not in `__dict__`, which `functools.wraps` copies to whatever decorates this.
    __slots__ = ("_bound", "_options", "_specialisations", "_twins")
    __name__: str
    __qualname__: str

    def __init__(self, function: FunctionType, options: Options) -> None:
        update_wrapper(self, function)
        self.py_func: FunctionType = function
        """The function as it was written."""
        self._options = options
        self._twins: list[FunctionType] = []
        self._specialisations = known = Specialisations(function, options)
        # Keywords and defaults are bound, and then dispatched again among the same code.
        self._bound = entries.Switch(known.call)
        entries.Dispatcher.__init__(self, forwarder(function, self._bound))
        known.serve(self._bound)
        if not (function.__code__.co_kwonlyargcount or has_varargs(function)):
            known.serve(self)

    def compile_for(self, /, *arguments: Any, **keywords: Any) -> "Compilation":
        """Compile without running. Each argument is a sample value or a type."""
        values = forwarder(self.py_func, lambda *values: values)(*arguments, **keywords)
        try:
            return self._specialisations.compile_for(values)
        except Exception as error:
            tidy_traceback(error)
            raise

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name[:1] != "_" and (language := getattr(self, "_options", Options()).language):
                return language.attribute_of(self, name)
            raise AttributeError(f"'JitFunction' object has no attribute {name!r}")

    @property
    def _compilations(self) -> "dict[Any, Compilation]":
        return self._specialisations.compilations

    def _call_instead(self, target: Callable[..., Any]) -> None:
        """From now on, pass every call to something with the same parameters."""
        self._enter_at(None, target)
        self._bound._enter_at(None, partial(call_by_position, self.py_func, target))

    def __get__(self, instance: object, _owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> Any:
        return import_module("hooplc.dispatch.pickling").reduced(self)

    def __setstate__(self, state: Any) -> None:
        import_module("hooplc.dispatch.pickling").restore(self, state)

    @property
    def _twin(self) -> Any:
        if not self._twins:
            self._twins.append(import_module("hooplc.dispatch.pickling").twin_of(self))
        return self._twins[0]

    def __copy__(self) -> "JitFunction":
        return self

    def __deepcopy__(self, _memo: object) -> "JitFunction":
        return self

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
    backend:  "llvm", "mlir", "interpreter" to run the optimised graph in Python, or your own.
    promote:  widen numbers of different types at a join, which is otherwise an error.
    nogil:    release the GIL while native code runs.
    parallel: thread independent `range` loops and large array expressions, as `prange` loops are.
    cache:    keep machine code on disk, for later processes.
    fastmath: allow float sums to be reordered, so that they vectorise.
    verify:   check the graph after each stage.
    pipeline: the stages to run; see `hooplc.extend`.
    tables:   tables of operations, which are asked before the built-in one.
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
