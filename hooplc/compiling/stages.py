"""The standard stages, in order."""

from cfg import FunctionGraph
from hoopl import loop_nest
from hooplc.compiling.pipeline import Job, Stage
from typeinfer.optimise.combined import infer
from typeinfer.optimise.dead_code import without_dead_code
from typeinfer.optimise.fusion import fuse_arrays


def specialise(function: FunctionGraph, job: Job) -> FunctionGraph:
    inference = infer(function, job.signature.types, job.context, job.fuel, job.options.rules)
    job.result, job.errors = inference.result, inference.errors
    return inference.function


def clean_up(function: FunctionGraph, job: Job) -> FunctionGraph:
    return without_dead_code(function, job.fuel)


def loops(function: FunctionGraph, job: Job) -> FunctionGraph:
    if job.errors or not loop_nest(function.graph, [function.entry]):
        return function
    from typeinfer.optimise.loops.optimising import (
        optimise_loops,  # not on the path of every first call
    )

    return optimise_loops(function, job.fuel, fastmath=job.options.fastmath)


def fuse(function: FunctionGraph, job: Job) -> FunctionGraph:
    return fuse_arrays(function, job.fuel)


STAGES = (
    Stage("specialise", specialise),
    Stage("loops", loops),
    Stage("clean up", clean_up),
    Stage("fuse", fuse),
)
