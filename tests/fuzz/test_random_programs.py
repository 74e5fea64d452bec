from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.fuzz.oracle import check
from tests.fuzz.programs import random_program


@settings(
    max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(st.randoms(use_true_random=False).map(random_program), st.integers(0, 1000))
def test_cpython_the_interpreter_and_native_code_agree(program, seed):
    check(program, seed)
