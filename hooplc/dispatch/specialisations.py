"""The slow path of a call: loading a specialisation from the cache, or compiling it."""

import os
import sys
import weakref
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from importlib import import_module
from types import FunctionType
from typing import TYPE_CHECKING, Any

from hoopl._frames import drop_our_frames
from hooplc.dispatch.binding import call_by_position
from hooplc.dispatch.imports import require_our_packages
from hooplc.dispatch.options import Options
from hooplc.dispatch.threads import exclusively
from lower.runtime import entries

if TYPE_CHECKING:
    from hooplc.caching import Slot
    from hooplc.compiling.compilation import Compilation


class Specialisations:
    """The code of one function for each combination of argument types so far."""

    def __init__(self, function: FunctionType, options: Options) -> None:
        self._function, self._options = function, options
        self.compilations: dict[Any, Compilation] = {}
        """What was compiled in this process, by the types of the arguments."""
        self.loaded: dict[str | None, entries.Code] = {}
        """What came from the cache, by its key."""
        self._dispatchers: list[weakref.ref[entries.Dispatcher]] = []

    def serve(self, dispatcher: entries.Dispatcher) -> None:
        """Route its calls to each new specialisation.

        It is held weakly. In a cycle, machine code would wait for the collector, which cannot
        see how much memory that takes.
        """
        self._dispatchers.append(weakref.ref(dispatcher))

    def compile_for(self, samples: Sequence[Any]) -> "Compilation":
        """The compilation for these sample values or types."""
        return exclusively(
            lambda: self._compilation(samples, self._cache_slot(samples), are_samples=True)
        )

    def call(
        self,
        *arguments: Any,
        is_shutting_down: Any = sys.is_finalizing,
        call_by_position: Any = call_by_position,
    ) -> Any:
        """Make a call that no machine code has taken, with one argument for each parameter."""
        if is_shutting_down():  # nothing can be imported, and this module's globals may be gone
            return call_by_position(self._function, self._function, *arguments)
        run, language, declared = None, self._options.language, self._options.declared
        try:
            if language and (admitted := language.admitted(arguments, declared)) is not arguments:
                run, arguments = self._dispatchers[0]() or self.call, admitted
            else:
                run = exclusively(lambda: self._prepare(arguments))
            return run(*arguments)
        except BaseException as error:
            tidy_traceback(error, is_the_users=run is not None)
            raise

    def _prepare(self, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        """What to call with these arguments, which no specialisation has taken."""
        slot = None if self._has_compiled(arguments) else self._cache_slot(arguments)
        if slot and (code := self.loaded.get(slot.key) or slot.load()):
            self.loaded[slot.key] = code
            if self._link(code, arguments):
                return entries.entry_to(code, self.call)
        compilation = self._compilation(arguments, slot)
        if compilation._code:
            self._link(compilation._code, arguments)
        return lambda *values: compilation._run(values)

    def _has_compiled(self, arguments: Sequence[Any]) -> bool:
        """A function that is interpreted comes here at each call, and a key takes milliseconds."""
        if not (self._options.cache and self.compilations):
            return False
        from hooplc.compiling.arguments import actual_types

        return actual_types(self._function, arguments) in self.compilations

    def _cache_slot(self, arguments: Sequence[Any]) -> "Slot | None":
        options = self._options
        if not options.cache or options.backend == "interpreter" or _process_has_fuel():
            return None
        from hooplc.caching import Slot

        return Slot(self._function, arguments, options)

    def _compilation(
        self, values: Sequence[Any], slot: "Slot | None", *, are_samples: bool = False
    ) -> "Compilation":
        if not self.compilations:
            require_our_packages()
        from hooplc.compiling.arguments import actual_types, declared_types

        types = (declared_types if are_samples else actual_types)(self._function, values)
        if types not in self.compilations:
            types = self._generalised(types, slot)
        if types not in self.compilations:
            with slot.recording() if slot else nullcontext():
                compilation = compiler()(self._function, types, self._options)
            if compilation._code:
                self._link(compilation._code, None)
                if slot:
                    slot.save(compilation._code.image)
            self.compilations[types] = compilation
        return self.compilations[types]

    def _generalised(self, types: tuple[Any, ...], slot: "Slot | None") -> tuple[Any, ...]:
        """The types to compile for: those of any strings, unless these are modes."""
        from hooplc.compiling.labels import are_modes, with_any_strings

        if (general := with_any_strings(types)) == types or general in self.compilations:
            return general
        with slot.recording() if slot else nullcontext():
            return types if are_modes(self._function, types, self._options) else general

    def _link(self, code: entries.Code, arguments: tuple[Any, ...] | None) -> bool:
        """Whether calls with these arguments did not reach this code before."""
        alive = filter(None, (reference() for reference in self._dispatchers))
        is_new = [dispatcher._route(code, arguments, _selector) for dispatcher in alive]
        return any(is_new)


def compiler() -> "Callable[..., Compilation]":
    """What makes each compilation that is to run, so that `HOOPLC_FUEL` reaches them all."""
    from hooplc.compiling.compilation import Compilation

    if not _process_has_fuel():
        return Compilation
    return import_module("hooplc.dispatch.process_fuel").compile_with_process_fuel  # type: ignore[no-any-return]


def _selector() -> entries.Hasher:
    from lower.selecting import selector

    return selector()


def _process_has_fuel() -> bool:
    return any(name.startswith("HOOPLC_FUEL") for name in os.environ)


def tidy_traceback(error: BaseException, *, is_the_users: bool = False) -> None:
    """Drop our frames from the traceback, unless the error is a fault of ours."""
    if is_the_users or isinstance(error, getattr(sys.modules.get("cfg"), "CompileError", ())):
        drop_our_frames(error)
