"""Holding draws to CPython's, to the bit, along with the state that they leave."""

import copy
import random
import sys

import numpy as np

import hooplc
from tests.support import outcome
from tests.typeinfer.snippets import define


def exactly(value):
    """What tells any two values apart. A source is its state."""
    if isinstance(value, (tuple, list)):
        return type(value), list(map(exactly, value))
    if isinstance(value, dict):
        return {key: exactly(item) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, np.random.Generator):
        return exactly(value.bit_generator.state)
    if isinstance(value, np.random.RandomState):
        return exactly(value.get_state(legacy=False))
    if isinstance(value, random.Random):
        return value.getstate()
    return type(value), "" if isinstance(value, Exception) else repr(value)


def assert_same_stream(function, *cases, **options):
    """Each case is copied, so both calls start from equal states. Gives the compiled function."""
    compiled = hooplc.jit(function, **options)
    for case in cases:
        got, want = (outcome(each, copy.deepcopy(case)) for each in (compiled, function))
        assert exactly(got) == exactly(want), case
    return compiled


def repeating(draws, times=200):
    """A function of `r` that makes scalar draws in turn. It gives all, and the last as they are."""
    head = f"def repeated(r):\n    out = np.empty(({times}, {len(draws)}))\n"
    stores = "".join(f"        out[i, {k}] = x{k} = {draw}\n" for k, draw in enumerate(draws))
    last = ", ".join(f"x{k}" for k in range(len(draws)))
    return define(f"{head}    for i in range({times}):\n{stores}    return out, {last}")


def calls_of_python(function, *arguments):
    """How many Python functions run during a call. Each delegated draw is one at least."""
    events = []
    sys.setprofile(lambda frame, event, argument: events.append(event))
    try:
        function(*arguments)
    finally:
        sys.setprofile(None)
    return events.count("call")


def assert_native(function, source, **options):
    compiled = assert_same_stream(function, (source,), **options)
    assert calls_of_python(compiled, source) == 0
