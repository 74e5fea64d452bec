"""Running LLVM: verify, optimise, and make machine code for this CPU."""

from functools import cache
from typing import Any

import llvmlite.binding as llvm
from llvmlite.binding.newpassmanagers import NewPassManager

from lower.llvm.effort import is_crowded
from lower.runtime.loading import LOCK, host


@cache
def _target(level: int) -> Any:
    triple, cpu, features = host()
    if triple.startswith("x86"):
        # LLVM takes these instructions to be far quicker than separate loads and stores are.
        features += ",+prefer-no-gather,+prefer-no-scatter"
    return llvm.Target.from_triple(triple).create_target_machine(
        cpu, features, opt=level, reloc="pic", codemodel="small"
    )


def _optimised(text: str, level: int) -> Any:
    target = _target(level)
    # A context of its own, since types and constants are freed only with their context.
    module = llvm.parse_assembly(text, llvm.create_context())
    module.triple, module.data_layout = target.triple, str(target.target_data)
    module.verify()  # on invalid IR the passes may hang or abort
    if level:
        options = llvm.create_pipeline_tuning_options(speed_level=level)
        options.loop_vectorization = level == 3
        options.slp_vectorization = level == 3 and not is_crowded(text)
        builder = llvm.create_pass_builder(target, options)  # neither can be used twice
        passes = builder.getModulePassManager()
        try:
            passes.run(module, builder)
        finally:  # its own `close` finds the wrong `_dispose`, and leaks 80 kB
            NewPassManager._dispose(passes)
            passes.detach()
    return module


def optimised_ir(text: str) -> str:
    """The module after LLVM's passes."""
    with LOCK:
        return str(_optimised(text, 3))


def assembly(text: str) -> str:
    """The module's machine code, as text."""
    with LOCK:
        return str(_target(3).emit_assembly(_optimised(text, 3)))


def object_code(text: str, level: int = 3) -> bytes:
    """The module as an object file, optimised at this level."""
    with LOCK:
        return bytes(_target(level).emit_object(_optimised(text, level)))
