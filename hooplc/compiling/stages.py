"""The standard stages, in order."""

from cfg import FunctionGraph
from hooplc.compiling.pipeline import Job, Stage
from typeinfer.passes.combined import infer
from typeinfer.passes.dead_code import without_dead_code


def specialise(function: FunctionGraph, job: Job) -> FunctionGraph:
    inference = infer(function, job.signature.types, job.context, job.fuel, job.options.rules)
    job.result, job.errors = inference.result, inference.errors
    return inference.function


def clean_up(function: FunctionGraph, job: Job) -> FunctionGraph:
    return without_dead_code(function, job.fuel)


STAGES = (Stage("specialise", specialise), Stage("clean up", clean_up))
