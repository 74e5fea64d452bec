"""`jit`, and the function that it returns.

A call goes straight to machine code, which finds the specialisation for its types. Only a call
that has none comes here, to load one from the cache or to compile it.
"""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial, update_wrapper
from importlib import import_module
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, overload

from hoopl._frames import drop_our_frames
from hooplc.dispatch.imports import require_our_packages

require_our_packages(("lower",))

from hooplc.dispatch.binding import forwarder  # noqa: E402
from hooplc.dispatch.checking import checked_options  # noqa: E402
from hooplc.dispatch.options import Decorated, Options  # noqa: E402
from hooplc.dispatch.threads import exclusively  # noqa: E402
from lower.runtime import entries  # noqa: E402

if TYPE_CHECKING:
    from hooplc.caching import Slot
    from hooplc.compiling.compilation import Compilation


@entries.natively_callable
class JitFunction(entries.Dispatcher, Decorated):
    """A function that is compiled at its first call with each combination of argument types."""

    # Not in `__dict__`, which `functools.wraps` copies to whatever decorates this.
    __slots__ = ("_bound", "_compilations", "_loaded", "_options", "_twins")
    __name__: str
    __qualname__: str

    def __init__(self, function: FunctionType, options: Options) -> None:
        update_wrapper(self, function)
        self.py_func: FunctionType = function
        """The function as it was written."""
        self._options = options
        self._compilations: dict[Any, Compilation] = {}
        self._loaded: dict[str | None, entries.Code] = {}
        """What came from the cache, by its key."""
        self._twins: list[FunctionType] = []
        # Keywords and defaults are bound, and then dispatched again among the same code.
        self._bound = entries.Switch(self._call_slowly)
        entries.Dispatcher.__init__(self, forwarder(function, self._bound))

    def compile_for(self, /, *arguments: Any, **keywords: Any) -> "Compilation":
        """Compile without running. Each argument is a sample value or a type."""
        values = forwarder(self.py_func, lambda *values: values)(*arguments, **keywords)
        try:
            return exclusively(
                lambda: self._compilation(values, self._cache_slot(values), are_samples=True)
            )
        except Exception as error:
            _tidy(error)
            raise

    def _call_slowly(self, *arguments: Any, is_shutting_down: Any = sys.is_finalizing) -> Any:
        if is_shutting_down():  # nothing can be imported, and this module's globals may be gone
            code = self.py_func.__code__
            split = code.co_argcount
            keywords = zip(code.co_varnames[split:], arguments[split:], strict=False)
            return self.py_func(*arguments[:split], **dict(keywords))
        run = None
        try:
            run = exclusively(lambda: self._prepare(arguments))
            return run(*arguments)
        except BaseException as error:
            _tidy(error, is_the_users=run is not None)
            raise

    def _prepare(self, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        """What to call with these arguments, which no specialisation has taken."""
        slot = None if self._has_compiled(arguments) else self._cache_slot(arguments)
        if slot and (code := self._loaded.get(slot.key) or slot.load()):
            self._loaded[slot.key] = code
            if self._link(code, arguments):
                return self._bound
        compilation = self._compilation(arguments, slot)
        if compilation._code:
            self._link(compilation._code, arguments)
        return lambda *values: compilation._run(values)

    def _has_compiled(self, arguments: Sequence[Any]) -> bool:
        """A function that is interpreted comes here at each call, and a key takes milliseconds."""
        if not (self._options.cache and self._compilations):
            return False
        from hooplc.compiling.arguments import actual_types

        return actual_types(self.py_func, arguments) in self._compilations

    def _cache_slot(self, arguments: Sequence[Any]) -> "Slot | None":
        options = self._options
        if not options.cache or options.backend == "interpreter" or _process_has_fuel():
            return None
        from hooplc.caching import Slot

        return Slot(self.py_func, arguments, options)

    def _compilation(
        self, values: Sequence[Any], slot: "Slot | None", *, are_samples: bool = False
    ) -> "Compilation":
        if not self._compilations:
            require_our_packages()
        from hooplc.compiling.arguments import actual_types, declared_types
        from hooplc.compiling.compilation import Compilation

        types = (declared_types if are_samples else actual_types)(self.py_func, values)
        if types not in self._compilations:
            make: Any = Compilation
            if _process_has_fuel():
                make = import_module("hooplc.dispatch.process_fuel").compile_with_process_fuel
            with slot.recording() if slot else nullcontext():
                compilation = make(self.py_func, types, self._options)
            if compilation._code:
                self._link(compilation._code, None)
                if slot:
                    slot.save(compilation._code.image)
            self._compilations[types] = compilation
        return self._compilations[types]

    def _link(self, code: entries.Code, arguments: tuple[Any, ...] | None) -> bool:
        if not self.py_func.__code__.co_kwonlyargcount:
            self._route(code, arguments, _selector)
        return self._bound._route(code, arguments, _selector)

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


def _selector() -> entries.Hasher:
    from lower.images import selector

    return selector()


def _process_has_fuel() -> bool:
    return any(name.startswith("HOOPLC_FUEL") for name in os.environ)


def _tidy(error: BaseException, *, is_the_users: bool = False) -> None:
    """Our frames stay only in the traceback of a fault of ours."""
    if is_the_users or isinstance(error, getattr(sys.modules.get("cfg"), "CompileError", ())):
        drop_our_frames(error)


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
