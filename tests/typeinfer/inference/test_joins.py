import enum
import itertools
from collections import namedtuple
from functools import reduce

import numpy as np
import pytest
from hypothesis import strategies

import hooplc
from cfg import Const
from hoopl.testing import check_lattice
from tests.typeinfer.snippets import assert_agrees, define, one_liner, refusal
from typeinfer.inference.environment import Environments
from typeinfer.types import FLOAT, INT, NamedTuple, Tuple, type_of
from typeinfer.types.facts import (
    EMPTY_SUM,
    UNBOUND,
    UNKNOWN,
    fact_of_constant,
    fact_of_items,
    fact_of_type,
)
from typeinfer.types.joins import PromotingTypes, StrictTypes

Pair, Side = namedtuple("Pair", "a b"), enum.Enum("Side", "LEFT RIGHT")
VALUES = [0, 1, 300, -1, True, 0.0, -0.0, 0.1, 1j, None, "a", "b", *Side, abs, np.True_]
VALUES += [np.uint8(1), np.int64(1), np.float32(1), np.float64(1), np.complex64(1)]
VALUES += [np.ones((2, 2)), np.ones((2, 2)).T, np.broadcast_to(1.0, (2, 2)), np.ones(2)]
SINGLE = [fact_of_constant(Const(value)) for value in VALUES]
SINGLE += [*(fact_of_type(type_of(value)) for value in VALUES), UNBOUND, UNKNOWN, EMPTY_SUM]
BOTH = pytest.mark.parametrize(
    "lattice", [StrictTypes(), PromotingTypes()], ids=["strict", "promoting"]
)


def facts(lattice):
    def larger(smaller):
        kinds = strategies.sampled_from([Tuple(()), NamedTuple((), Pair)])
        pairs = strategies.builds(fact_of_items, kinds, strategies.tuples(smaller, smaller))
        return pairs | strategies.builds(lattice.join, smaller, smaller)

    return strategies.recursive(strategies.sampled_from(SINGLE), larger, max_leaves=5)


@BOTH
def test_the_laws(lattice):
    check_lattice(lattice, facts(lattice))


@BOTH
def test_the_laws_for_environments(lattice):
    environments = Environments(lattice)

    def environment(bindings):
        return reduce(lambda e, pair: e.set(*pair), bindings.items(), environments.nothing_bound)

    bindings = strategies.dictionaries(strategies.sampled_from(["x", "y", "%1"]), facts(lattice))
    check_lattice(environments, bindings.map(environment), examples=40)


@BOTH
def test_the_order_of_joins_never_changes_the_type(lattice):
    for three in itertools.combinations([*SINGLE[:9], *SINGLE[15:21], EMPTY_SUM], 3):
        assert len({lattice.common_type(order) for order in itertools.permutations(three)}) == 1


def of(*values):
    return [fact_of_type(v) if v in (INT, FLOAT) else fact_of_constant(Const(v)) for v in values]


@pytest.mark.parametrize(
    ("joined", "strict", "promoting"),
    [
        (of(INT, np.int64(1)), "int | int64", "int | int64"),
        (of(False, np.True_), "bool | bool_", "bool | bool_"),
        (of(0, 255, np.uint8(1)), "int | uint8", "int | uint8"),
        (of(0, 256, np.uint8(1)), "None", "int64"),
        (of(0.5, np.float32(1)), "float | float32", "float | float32"),
        (of(0.1, np.float32(1)), "None", "float32"),
        (of(True, 2), "None", "int"),
        (of(0, 0.5), "None", "float"),
        (of(0, 0.5, 1j), "None", "complex"),
        (of(np.int32(1), np.float32(1)), "None", "float64"),
        (of((0, "a"), (0.5, "b")), "None", "tuple[float, str]"),
        (of(None, 1), "int | None", "int | None"),
        (of(None, 1, 0.5), "None", "float | None"),
    ],
)
def test_what_a_join_resolves_to(joined, strict, promoting):
    found = [str(lattice.common_type(joined)) for lattice in (StrictTypes(), PromotingTypes())]
    assert found == [strict, promoting]


@pytest.mark.parametrize(("constant", "accepted"), [("255", True), ("256", False)])
def test_acceptance_does_not_depend_on_the_layout_of_blocks(constant, accepted):
    shapes = [
        "x = {} if p else {} if q else {}",
        "x = ({} if q else {}) if p else {}",
        "x = {}\n while p:\n  x = {} if q else {}\n  p = False",
    ]
    for shape, arms in itertools.product(shapes, itertools.permutations(["0", constant, "u"])):
        function = define(f"def pick(p, q, u):\n {shape.format(*arms)}\n return x")
        if accepted:
            compiled = hooplc.jit(function, backend="interpreter").compile_for(True, True, np.uint8)
            assert str(compiled.result_type) == "int | uint8"
        else:
            assert "'x' is" in refusal(function, True, True, np.uint8)


def test_a_hash_that_starts_from_a_literal_takes_the_type_of_the_items():
    function = define("def digest(a):\n h = 0\n for x in a:\n  h = h * 31 + x\n return h")
    assert_agrees(function, (np.full(9, 1000, np.int32),))


def test_promotion_widens_and_the_default_does_not():
    function = define("def total(a):\n t = 0\n for x in a:\n  t += x\n return t")
    assert_agrees(function, (np.ones(3, np.float32),), ((0.5, 2.0),), ((1j,),), promote=True)
    assert "pass promote=True" in refusal(function, (0.5,))
    either = one_liner("(1, x) if x < 0 else (x, True)", "x")
    assert repr(hooplc.jit(either, promote=True)(2.5)) == "(2.5, 1.0)"
