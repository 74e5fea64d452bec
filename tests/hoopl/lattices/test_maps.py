import os
import pickle
import random
import subprocess
import sys

import pytest

from hoopl.lattices import BOTTOM, TOP, Flat, MapOf


@pytest.mark.parametrize("keys", [8, 90, 400])
@pytest.mark.parametrize("missing", [BOTTOM, 0, TOP])
def test_every_version_agrees_with_a_dict(keys, missing):
    rng, flat = random.Random(keys), Flat()
    lattice = MapOf(flat, missing=missing)
    start = {key: rng.randrange(3) for key in range(keys) if rng.random() < 0.9}
    versions = [(lattice.of(start), dict.fromkeys(range(keys), missing) | start)]
    for _ in range(250):
        (one, model), (other, other_model) = rng.choices(versions[-20:], k=2)
        key, value = rng.randrange(keys), rng.choice([0, 1, 2, TOP, BOTTOM])
        joined = {key: flat.join(model[key], other_model[key]) for key in model}
        assert (lattice.join(one, other) is one) == (joined == model)
        assert (one == other) == lattice.equal(one, other) == (model == other_model)
        changes = [
            (one.set(key, value), model | {key: value}),
            (one.discard(key), model | {key: missing}),
            (lattice.join(one, other), joined),
        ]
        versions.append(rng.choice(changes))
    for version, model in versions:
        stored = {key: value for key, value in model.items() if value != missing}
        assert dict(version.items()) == stored
        assert len(version) == len(stored)
        for key in range(0, keys, 7):
            assert (version[key], version.get(key)) == (model[key], stored.get(key))
            assert (key in version) == (key in stored)


def test_equality_tells_constants_apart():
    lattice = MapOf(Flat())
    assert lattice.of({"x": 1}) != lattice.of({"x": True})
    assert len({lattice.of({"x": 1, "y": 2}), lattice.of({"y": 2, "x": 1})}) == 1


def test_bottom_is_below_a_map_whose_missing_fact_is_not_bottom():
    lattice = MapOf(Flat(), missing="unbound")
    joined = lattice.join(lattice.bottom, lattice.of({"x": 1}))
    assert (joined["x"], joined["y"]) == (1, "unbound")
    assert lattice.join(joined, lattice.of())["x"] is TOP


def test_a_join_of_large_maps_looks_only_at_what_differs():
    class Counting(Flat):
        joins = 0

        def join(self, old, new):
            self.joins += 1
            return super().join(old, new)

    lattice = MapOf(Counting())
    base = lattice.of({f"v{number}": number for number in range(5_000)})
    joined = lattice.join(base.set("v1", -1), base.set("v2", -1))
    assert (lattice.values.joins, joined["v1"], joined["v3"]) == (2, TOP, 3)


SCRIPT = """
import pickle, sys
from hoopl.lattices import Flat, MapOf
lattice = MapOf(Flat())
one, other = (lattice.of({f"{side}{n}": n for n in range(100)}) for side in "ab")
sys.stdout.buffer.write(pickle.dumps(lattice.join(one, other)))
"""


@pytest.mark.parametrize("seed", ["1", "2"])
def test_order_and_pickles_do_not_depend_on_the_hash_seed(seed, pytestconfig):
    output = subprocess.check_output(
        [sys.executable, "-c", SCRIPT],
        env=os.environ | {"PYTHONHASHSEED": seed},
        cwd=pytestconfig.rootpath,
    )
    joined = pickle.loads(output)
    assert list(joined) == [f"{side}{n}" for side in "ab" for n in range(100)]
    assert joined["b7"] == 7


@pytest.mark.parametrize("small_first", [True, False])
def test_a_small_map_joins_a_large_one_in_its_own_time(small_first):
    class Counting(Flat):
        calls = 0

        def equal(self, one, other):
            self.calls += 1
            return super().equal(one, other)

    lattice = MapOf(Counting())
    many = {f"v{number}": number for number in range(5_000)}
    small, large = lattice.of({"v1": -1, "v2": 2, "w": 0}), lattice.of(many)
    old, new = (small, large) if small_first else (large, small)
    joined, (extended, changed) = lattice.join(old, new), lattice.extend(old, new, None)
    assert not lattice.equal(old, new)
    assert lattice.values.calls < 10
    assert dict(joined) == dict(extended) == many | {"v1": TOP, "w": 0}
    assert changed
    assert lattice.extend(joined, small, None) == (joined, False)
