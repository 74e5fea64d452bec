"""Running LLVM: verify, optimise, and make machine code for this CPU."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from ctypes import c_int, c_size_t, c_void_p, string_at
from functools import cache, partial

from lower.llvm.effort import Effort, is_crowded
from lower.llvm.parts import parts_of
from lower.runtime.llvm import call, checked, host, owned, text
from lower.runtime.locking import LOCK
from lower.runtime.stack import started_on_large_stack

_THOROUGH = Effort.FULL, Effort.UNROLL
_TIDYING = "SROA", "SimplifyCFG", "InstCombine", "LoopRotate", "SimplifyCFG"
_idle_targets: dict[int, list[c_void_p]] = {level: [] for level in range(4)}


@contextmanager
def _target(level: int) -> Iterator[c_void_p]:
    """A target machine. It is slow to make, and only one thread may use it at a time."""
    try:
        machine = _idle_targets[level].pop()
    except IndexError:
        machine = _new_target(level)
    try:
        yield machine
    finally:
        _idle_targets[level].append(machine)


def _new_target(level: int) -> c_void_p:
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
    with _target(3) as target:
        return text("CopyStringRepOfTargetData", call("CreateTargetMachineData", target))


def _context() -> AbstractContextManager[c_void_p]:
    """One for each compile, since types and constants are freed only with their context."""
    return owned(call("ContextCreate"), "ContextDispose")


def _optimised(context: c_void_p, llvm_ir: str, level: int) -> c_void_p:
    """A module, which goes with its context."""
    module: c_void_p = checked("ParseAssembly", context, llvm_ir, is_long=True)
    call("SetTarget", module, host()[0])
    call("SetDataLayout", module, _data_layout())
    checked("VerifyModule", module)  # on invalid IR the passes may hang or abort
    if level:
        effort = Effort.marked_in(llvm_ir)
        packs = level == 3 and effort in _THOROUGH and not is_crowded(llvm_ir)
        _run_passes(module, level, effort, packs_straight_code=packs)
    return module


def _run_passes(module: c_void_p, level: int, effort: Effort, *, packs_straight_code: bool) -> None:
    """Neither a pass builder nor its pipeline can be used twice."""
    with owned(call("CreatePipelineTuningOptions"), "DisposePipelineTuningOptions") as options:
        call("PTOSetLoopVectorization", options, level == 3)
        call("PTOSetSLPVectorization", options, packs_straight_code)
        with (
            _target(level) as target,
            owned(call("CreatePassBuilder", target, options), "DisposePassBuilder") as pb,
        ):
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


def _emitted(module: c_void_p, llvm_ir: str, level: int, *, as_object: bool) -> bytes:
    is_thorough = any(Effort.marked_in(part) in _THOROUGH for part in parts_of(llvm_ir))
    with _target(level if is_thorough else min(level, 1)) as target:
        made = checked("TargetMachineEmitToMemory", target, module, as_object, is_long=True)
    with owned(made, "DisposeMemoryBuffer") as buffer:
        size = call("GetBufferSize", buffer, gives=c_size_t)
        return string_at(call("GetBufferStart", buffer), size)


def _joined(context: c_void_p, llvm_ir: str) -> c_void_p:
    """The parts, each after its own passes, as one module."""
    whole, *others = (_optimised(context, part, 3) for part in parts_of(llvm_ir))
    for other in others:
        checked("LinkModules", whole, other)
    return whole


def optimised_ir(llvm_ir: str) -> str:
    """The module after LLVM's passes."""
    with LOCK, _context() as context:
        return text("PrintModuleToString", _joined(context, llvm_ir))


def assembly(llvm_ir: str) -> str:
    """The module's machine code, as text."""
    with LOCK, _context() as context:
        return _emitted(_joined(context, llvm_ir), llvm_ir, 3, as_object=False).decode()


def object_files(llvm_ir: str, level: int = 3) -> tuple[bytes, ...]:
    """One for each part of the module, optimised at this level. Each part has its own thread."""

    def compiled(part: str) -> bytes:
        with _context() as context:
            return _emitted(_optimised(context, part, level), part, level, as_object=True)

    first, *others = parts_of(llvm_ir)
    with LOCK:
        _data_layout()  # LLVM must be set up before threads share it
        results: list[Callable[[], bytes]] = [partial(compiled, part) for part in others]
        with suppress(RuntimeError):  # no thread can start at exit, or beyond the system's limit
            results = [*map(started_on_large_stack, results)]
        return compiled(first), *(result() for result in results)
