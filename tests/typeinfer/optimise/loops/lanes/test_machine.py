"""An expansion in lanes gives what it gives as scalars, unless the group is spoilt."""

import math
import operator
import random

import pytest

from typeinfer.library.python import integers
from typeinfer.machine import Record
from typeinfer.machine.evaluator import Evaluator
from typeinfer.optimise.loops.lanes.machine import LaneMachine
from typeinfer.types import BOOL, FLOAT, INT, Tuple

WIDTH = 8
EDGES = [sign * 2**bits + step for bits in (0, 31, 32, 50, 51, 53, 61, 62) for sign in (1, -1)
         for step in (-1, 0, 1)] + [INT.min, INT.max]  # fmt: skip


def in_lanes(expand):
    """A function of a list of pairs, which gives their results or None."""

    def run(m, *words):
        lanes = LaneMachine(m, WIDTH)
        result = expand(lanes, lanes.pack(INT, words[::2]), lanes.pack(INT, words[1::2]))
        results = [lanes.lane(result, number) for number in range(WIDTH)]
        return Record(Tuple((BOOL, *[result.type] * WIDTH)), [lanes.is_spoilt(), *results])

    def call(pairs, evaluator=Evaluator(run, [INT] * 2 * WIDTH)):  # noqa: B008
        is_spoilt, *results = evaluator(*(number for pair in pairs for number in pair))
        return None if is_spoilt else results

    return call


def large_remainder(m, a, b):
    product = (a * b + 1).unsigned()
    return (product / 1_000_000_007).cast(INT) ^ product.remainder(1_000_000_007).cast(INT)


def truncated_third(m, a, b):
    return (a.cast(FLOAT) / 3).cast(INT)


CASES = {
    "add": (integers.add, operator.add),
    "subtract": (integers.subtract, operator.sub),
    "multiply": (integers.multiply, operator.mul),
    "triple": (
        lambda m, a, b: integers.add(m, integers.multiply(m, a, a.like(3)), a.like(2**62)),
        lambda a, b: a * 3 + 2**62,
    ),
    "lessen": (lambda m, a, b: integers.add(m, a, a.like(-2)), lambda a, b: a - 2),
    "divide": (integers.floor_divide, operator.floordiv),
    "modulo": (integers.modulo, operator.mod),
    "true divide": (integers.true_divide, operator.truediv),
    "shift": (integers.shift_right, operator.rshift),
    "large": (large_remainder, lambda a, b: operator.xor(*divmod((a * b + 1) % 2**64, 10**9 + 7))),
    "convert": (truncated_third, lambda a, b: math.trunc(float(a) / 3)),
}


@pytest.mark.parametrize("name", CASES)
def test_a_group_is_right_or_spoilt(name):
    (expand, meaning), draw = CASES[name], random.Random(name)
    call = in_lanes(expand)
    for _ in range(40):
        pairs = [(draw.randrange(2**31), draw.randrange(1, 2**31)) for _ in range(WIDTH)]
        assert call(pairs) == [meaning(*pair) for pair in pairs]
        pairs[draw.randrange(WIDTH)] = draw.choice(EDGES), draw.choice([*EDGES, 3, 7])
        assert (found := call(pairs)) is None or found == [meaning(*pair) for pair in pairs]


def test_a_lane_that_is_not_running_spoils_nothing():
    def guarded(m, a, b):
        return m.choose(b.equals(0), lambda: a, lambda: integers.floor_divide(m, a, b))

    pairs = [(90, divisor) for divisor in range(WIDTH)]
    assert in_lanes(guarded)(pairs) == [90, 90, 45, 30, 22, 18, 15, 12]
    assert in_lanes(integers.floor_divide)(pairs) is None
