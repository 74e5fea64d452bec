"""Holding a threaded loop to what `range` gives, on inputs that are small enough to check."""

from contextlib import contextmanager, nullcontext
from itertools import product
from unittest import mock

import numpy as np

import hooplc
from hooplc.extend import PIPELINE, Pipeline
from lower.threads import outlining
from tests.support import difference, fresh, outcome
from typeinfer.ir import schedule

THREADING_ALONE = Pipeline(
    stage for stage in PIPELINE if stage.name == "loops.thread" or "." not in stage.name
)
"""The other passes over loops would double the time that these tests take."""


@contextmanager
def eagerly(threads=3):
    """Compile so that any loop of two iterations is cut into chunks, and shared out at once."""
    hooplc.set_num_threads(threads)
    try:
        with mock.patch.multiple(schedule, PATIENCE=1, LEAST_CHUNK=1):
            yield
    finally:
        hooplc.set_num_threads(None)


def threaded_lines(compilation):
    return [each.node.span.lineno for each in compilation.rewrites if "thread" in each.rule]


def reasons(compilation):
    remarks = (each for found in compilation._program.remarks.values() for each in found)
    return [each.condition for each in remarks if each.rule == "thread_loop"]


def _backwards(m, count, patience, run, real=outlining.in_chunks, **options):
    real(m, count, patience, lambda index: run(count - 1 - index), **options)


def last_chunk_first():
    return mock.patch.object(outlining, "in_chunks", _backwards)


def assert_as_range(function, *cases, tolerance=0.0, interpreted=False, **options):
    """Gives the compilation for the first case. After an exception, stores are not compared.

    Where no case raises, the last chunk starts first, so that a race shows on any machine.
    """
    options.setdefault("pipeline", THREADING_ALONE)
    wanted = [outcome(function, fresh(case)) for case in cases]
    raises = any(isinstance(result, Exception) for result, _ in wanted)
    with eagerly(), nullcontext() if raises else last_chunk_first():
        ways = [hooplc.jit(function, verify=True, **options)]
        ways += [hooplc.jit(function, backend="interpreter", **options)] if interpreted else []
        for compiled, (case, want) in product(ways, zip(cases, wanted, strict=True)):
            got = outcome(compiled, fresh(case))
            if isinstance(want[0], Exception):
                assert type(got[0]) is type(want[0]), got[0]
                assert str(got[0]) == str(want[0]) or "broadcast" in str(want[0])
            else:
                assert not (fault := difference(got, want, tolerance)), fault
        return ways[0].compile_for(*fresh(cases[0]))


def assert_threaded(function, *cases, **options):
    compilation = assert_as_range(function, *cases, **options)
    assert threaded_lines(compilation), reasons(compilation)


def assert_declined(reason, function, *cases, **options):
    compilation = assert_as_range(function, *cases, backend="interpreter", **options)
    assert not threaded_lines(compilation)
    assert any(reason in each for each in reasons(compilation)), reasons(compilation)


def integers(below, *shape, seed=0):
    return np.random.default_rng(seed).integers(0, below, shape)


def reals(*shape, seed=0):
    """Multiples of 1/8, whose sums are exact in any order."""
    return (integers(64, *shape, seed=seed) - 32) / 8
