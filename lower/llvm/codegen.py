"""Running LLVM: verify, optimise, and make machine code for this CPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_int, c_size_t, c_void_p, string_at
from functools import cache

from lower.llvm.effort import Effort, is_crowded
from lower.runtime.llvm import call, checked, host, owned, text
from lower.runtime.locking import LOCK

_THOROUGH = Effort.FULL, Effort.UNROLL
_TIDYING = "SROA", "SimplifyCFG", "InstCombine", "LoopRotate", "SimplifyCFG"


@cache
def _target(level: int) -> c_void_p:
    triple, cpu, features = host()
    if triple.startswith("x86"):
        # LLVM takes these instructions to be far quicker than separate loads and stores are.
        features += ",+prefer-no-gather,+prefer-no-scatter"
    target = checked("GetTargetFromTriple", triple)
    prints, is_jit, abi = False, False, ""
    options = level, "pic", "small", prints, is_jit, abi
    machine: c_void_p = call("CreateTargetMachine", target, triple, cpu, features, *options)
    return machine


@cache
def _data_layout() -> str:
    return text("CopyStringRepOfTargetData", call("CreateTargetMachineData", _target(3)))


@contextmanager
def _optimised(llvm_ir: str, level: int) -> Iterator[c_void_p]:
    # A context of its own, since types and constants are freed only with their context.
    with (
        LOCK,
        owned(call("ContextCreate"), "ContextDispose") as context,
        owned(checked("ParseAssembly", context, llvm_ir), "DisposeModule") as module,
    ):
        call("SetTarget", module, host()[0])
        call("SetDataLayout", module, _data_layout())
        checked("VerifyModule", module)  # on invalid IR the passes may hang or abort
        if level:
            effort = Effort.marked_in(llvm_ir)
            packs = level == 3 and effort in _THOROUGH and not is_crowded(llvm_ir)
            _run_passes(module, level, effort, packs_straight_code=packs)
        yield module


def _run_passes(module: c_void_p, level: int, effort: Effort, *, packs_straight_code: bool) -> None:
    """Neither a pass builder nor its pipeline can be used twice."""
    with owned(call("CreatePipelineTuningOptions"), "DisposePipelineTuningOptions") as options:
        call("PTOSetLoopVectorization", options, level == 3)
        call("PTOSetSLPVectorization", options, packs_straight_code)
        with owned(call("CreatePassBuilder", _target(level), options), "DisposePassBuilder") as pb:
            if effort is Effort.SIMPLIFY:
                _simplify_body(module, pb)
                return
            if effort is Effort.TIDY:
                passes = call("CreateNewModulePassManager")
                for name in _TIDYING:
                    call(f"module_Add{name}Pass", passes)
            else:
                most = {Effort.VECTORISE: 1, Effort.FULL: 2, Effort.UNROLL: 3}[effort]
                passes = call("buildPerModuleDefaultPipeline", pb, min(level, most))
            with owned(passes, "DisposeNewModulePassManger"):  # so spelt
                call("RunNewModulePassManager", passes, module, pb, is_long=True)


def _simplify_body(module: c_void_p, builder: c_void_p) -> None:
    """Run the first half of O1 on the first function that a module defines: its only body."""
    with (
        owned(call("ModuleFunctionsIter", module), "DisposeFunctionsIter") as functions,
        owned(
            call("buildFunctionSimplificationPipeline", builder, 1), "DisposeNewFunctionPassManger"
        ) as passes,
    ):
        body = call("FunctionsIterNext", functions)
        while call("IsDeclaration", body, gives=c_int):
            body = call("FunctionsIterNext", functions)
        call("RunNewFunctionPassManager", passes, body, builder, is_long=True)


def _emitted(llvm_ir: str, level: int, *, as_object: bool) -> bytes:
    with _optimised(llvm_ir, level) as module:
        target = _target(level if Effort.marked_in(llvm_ir) in _THOROUGH else min(level, 1))
        made = checked("TargetMachineEmitToMemory", target, module, as_object, is_long=True)
        with owned(made, "DisposeMemoryBuffer") as buffer:
            size = call("GetBufferSize", buffer, gives=c_size_t)
            return string_at(call("GetBufferStart", buffer), size)


def optimised_ir(llvm_ir: str) -> str:
    """The module after LLVM's passes."""
    with _optimised(llvm_ir, 3) as module:
        return text("PrintModuleToString", module)


def assembly(llvm_ir: str) -> str:
    """The module's machine code, as text."""
    return _emitted(llvm_ir, 3, as_object=False).decode()


def object_code(llvm_ir: str, level: int = 3) -> bytes:
    """The module as an object file, optimised at this level."""
    return _emitted(llvm_ir, level, as_object=True)
