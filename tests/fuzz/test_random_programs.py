import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import hooplc
from tests.fuzz.containers import check_containers, random_container_program
from tests.fuzz.instances import check_instance_seed
from tests.fuzz.kernels import random_kernel
from tests.fuzz.oracle import check
from tests.fuzz.programs import PRELUDE, library_program, random_program
from tests.fuzz.values import random_arguments
from tests.typeinfer.snippets import define


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.randoms(use_true_random=False), st.integers(0, 1000))
def test_cpython_the_interpreter_and_native_code_agree(rng, seed):
    check(random_program(rng), seed)


@pytest.mark.parametrize("seed", range(12))
def test_they_agree_on_loops_that_call_the_library(seed):
    check(library_program(random.Random(seed)), seed, cases=3)


def test_the_kernels_reach_every_rewrite_of_checks_and_loops():
    unseen = {
        *(f"remove_{name}_check" for name in ("negative_index", "bounds", "overflow", "zero")),
        *("remove_sign_check", "remove_saturation", "divide_unsigned", "divide_as_floats"),
        *("settle_direction", "hoist_loop_bound", "version_loop", "speculate_loop", "strip_mine"),
        *("split_loop", "jam_loop", "remove_division", "version_branch", "reduce_by_subtraction"),
        *("mask_lanes", "vectorise_addends", "vectorise_search", "vectorise_in_place"),
        *("store_unconditionally", "vectorise_sum", "jump_ahead", "absorb_power"),
        *("vectorise_map", "jam_rows", "split_edges", "share_position", "count_to_constant"),
        *("skip_empty_loop", "carry_in_register", "batch_calls", "select_with_prefetch"),
    }
    for rng in map(random.Random, range(400)):
        source, specs = random_kernel(rng)
        compiled = hooplc.jit(define(PRELUDE + source), backend="interpreter")
        rewrites = compiled.compile_for(*random_arguments(rng, specs)).rewrites
        unseen -= {rewrite.rule for rewrite in rewrites}
        if not unseen:
            break
    assert not unseen


@pytest.mark.parametrize("seed", range(4))
def test_containers_and_their_aliases_are_cpythons(seed):
    source = random_container_program(random.Random(seed))
    check_containers(source, backend="interpreter")
    check_containers(source, verify=True)


@pytest.mark.parametrize("seed", range(2))
def test_instances_and_generators_are_cpythons(seed):
    check_instance_seed(seed)
