"""Fuel and bisecting reach every way of compiling."""

import numpy as np
import pytest

import hooplc
from cfg import Assign, BinOp
from hooplc import numba
from hooplc.dispatch import process_fuel


def mistake(node, facts):
    match node:
        case Assign(_, BinOp("-", left, right)):
            return node.with_value(BinOp("+", left, right))


def gap(x, y):
    return x - y


def gaps(x, y, out):
    out[0] = x - y


WAYS = {
    "vectorize": lambda **o: hooplc.vectorize(gap, **o)([5], 3)[0],
    "signatures": lambda **o: hooplc.vectorize(["f8(f8, f8)"], **o)(gap)(5, 3),
    "reduce": lambda **o: hooplc.vectorize(gap, **o).reduce([5, 3]),
    "guvectorize": lambda **o: hooplc.guvectorize(["i8, i8, i8[:]"], "(),()->()", **o)(gaps)(5, 3),
    "c_function": lambda **o: hooplc.c_function(gap, int, int, **o)(5, 3),
}
NUMBAS = {
    "njit": lambda: numba.njit("f8(f8, f8)")(gap)(5, 3),
    "cfunc": lambda: numba.cfunc("f8(f8, f8)")(gap).ctypes(5, 3),
    "numba.vectorize": lambda: numba.vectorize(gap)([5], 3)[0],
}


@pytest.mark.parametrize("way", [*WAYS, *NUMBAS])
def test_it_draws_on_the_fuel_of_the_process(way, monkeypatch):
    for amount, is_enough in (0, False), (1, False), (1000, True):
        process_fuel._supply.cache_clear()
        monkeypatch.setenv("HOOPLC_FUEL", str(amount))
        assert (WAYS | NUMBAS)[way]() == 2
        if amount:
            left = process_fuel._supply(str(amount), "", "")._remaining
            assert left < amount and (left > 0) == is_enough


@pytest.mark.parametrize("way", WAYS)
def test_no_fuel_means_no_bad_rewrite(way, monkeypatch):
    assert WAYS[way](rules=[mistake]) == 8
    process_fuel._supply.cache_clear()
    monkeypatch.setenv("HOOPLC_FUEL", "0")
    assert WAYS[way](rules=[mistake]) == 2


@pytest.mark.parametrize(
    "function",
    [
        hooplc.vectorize(gap),
        hooplc.guvectorize(["i8, i8, i8[:]"], "(),()->()")(gaps),
        numba.njit("u1[:](i8[:], u1)")(gap),
    ],
    ids=["vectorize", "guvectorize", "njit"],
)
def test_bisect_names_the_rule(function):
    report = hooplc.bisect(function, (np.array([5, 6]), 259), rules=[mistake])
    assert [each.rule for each in report.culprits] == ["mistake"]
    assert "x - y" in str(hooplc.explain(function, (np.array([5, 6]), 3)))


def test_bisect_takes_a_c_function_with_its_own_types_and_rules():
    [culprit] = hooplc.bisect(hooplc.c_function(gap, float, int, rules=[mistake]), (5, 3)).culprits
    assert (culprit.rule, culprit.function) == ("mistake", "gap(float, int)")
