"""From LLVM IR to an image that can be loaded, with the routines that it calls."""

from collections.abc import Callable, Sequence

from lower.boundary import capi
from lower.boundary.routines import call_object
from lower.llvm.codegen import object_code
from lower.llvm.emit import Emitter
from lower.llvm.frames import frame_bytes
from lower.module import Module
from lower.runtime.loading import LOCK, Image
from lower.runtime.stack import SMALL_FRAMES, StackUse
from lower.ssa.ir import Function
from lower.ssa.plain import lower_routine, routines_of
from typeinfer.machine import NativeFunction

_routine_images: dict[NativeFunction, Image] = {}
"""Each of our routines is compiled once in a process."""


def build_image(module: Module, llvm_ir: str, guard: Callable[[Function], Function]) -> Image:
    """The image of a program. `guard` builds the check to put before its entry, if one is due."""
    with LOCK:
        image = _image_of(module, llvm_ir, 3)
        use = StackUse(frame_bytes(module.functions, image.code), _calls_out(module))
        if use.frames <= SMALL_FRAMES:
            return image._replace(stack=use)
        check = support_image([guard(module.functions[-1])], 0)
        return image._replace(stack=use, guard=check._replace(stack=use))


def _calls_out(module: Module) -> bool:
    """Whether a body calls Python, or C other than libm and what `capi` lists."""
    known = {each.symbol for each in vars(capi).values() if type(each) is NativeFunction}
    known.update(function.symbol for function in module.functions)
    return any(
        each is call_object or not (each.body or each.pure or each.symbol in known)
        for function in module.functions[:-1]
        for each in function.natives()
    )


def _image_of(module: Module, llvm_ir: str, level: int) -> Image:
    defined = {function.symbol for function in module.functions}
    called = [each for each in routines_of(module.functions) if each.symbol not in defined]
    _compile_routines(called)
    needs = {id(image): image for image in map(_routine_images.__getitem__, called)}
    exports = tuple(function.symbol for function in module.functions if function.exported)
    natives = (each for function in module.functions for each in function.natives())
    imports = tuple({(each.library, each.symbol): None for each in natives if each.library})
    code, objects = object_code(llvm_ir, level), tuple(module.objects)
    return Image(code, exports, objects, (*needs.values(),), imports=imports)


def support_image(functions: Sequence[Function], level: int) -> Image:
    """The image of some functions of our own, optimised at this level."""
    module = Module(functions)
    return _image_of(module, Emitter(module).text, level)


def _compile_routines(wanted: list[NativeFunction]) -> None:
    """All that are missing go into one module, since each module costs LLVM milliseconds."""
    lowered: dict[NativeFunction, Function] = {}
    pending = list(wanted)
    for routine in pending:
        if routine not in _routine_images and routine not in lowered:
            lowered[routine] = lower_routine(routine)
            pending += routines_of([lowered[routine]])
    if lowered:
        level = 3 if any(routine.hot for routine in lowered) else 0
        _routine_images.update(dict.fromkeys(lowered, support_image([*lowered.values()], level)))
