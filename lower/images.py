"""From LLVM IR to an image that can be loaded, with the routines that it calls."""

from collections.abc import Iterable

from lower.llvm.codegen import object_code
from lower.llvm.emit import Emitter
from lower.module import Module
from lower.runtime.loading import LOCK, Image
from lower.ssa.ir import Function
from lower.ssa.plain import lower_routine
from typeinfer.machine import NativeFunction

_routine_images: dict[NativeFunction, Image] = {}
"""Each routine is compiled once in a process."""


def build_image(module: Module, llvm_ir: str, level: int = 3) -> Image:
    defined = {function.symbol for function in module.functions}
    with LOCK:
        called = [each for each in _routines_of(module.functions) if each.symbol not in defined]
        _compile_routines(called)
        needs = {id(image): image for image in map(_routine_images.__getitem__, called)}
    exports = tuple(function.symbol for function in module.functions if function.exported)
    return Image(object_code(llvm_ir, level), exports, tuple(module.objects), (*needs.values(),))


def _routines_of(functions: Iterable[Function]) -> list[NativeFunction]:
    return list(dict.fromkeys(each for f in functions for each in f.natives() if each.body))


def _compile_routines(wanted: list[NativeFunction]) -> None:
    """All that are missing go into one module, since each module costs LLVM milliseconds."""
    lowered: dict[NativeFunction, Function] = {}
    pending = list(wanted)
    for routine in pending:
        if routine not in _routine_images and routine not in lowered:
            lowered[routine] = lower_routine(routine)
            pending += _routines_of([lowered[routine]])
    if lowered:
        module = Module(list(lowered.values()))
        level = 3 if any(routine.hot for routine in lowered) else 0
        image = build_image(module, Emitter(module).text, level)
        _routine_images.update(dict.fromkeys(lowered, image))
