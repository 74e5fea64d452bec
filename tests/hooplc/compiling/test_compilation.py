import gc

import pytest

import hooplc


@pytest.mark.parametrize("is_enabled", [False, True])
def test_the_cycle_collector_is_left_as_it_was(is_enabled):
    (gc.enable if is_enabled else gc.disable)()
    try:
        assert hooplc.jit(lambda x: x + 1)(1) == 2
        with pytest.raises(hooplc.CompileError):
            hooplc.jit(lambda x: {x})(1)
        assert gc.isenabled() is is_enabled
    finally:
        gc.enable()


def test_a_sample_that_is_nested_too_deeply_is_refused():
    nested = 1
    for _ in range(5000):
        nested = (nested,)
    with pytest.raises(hooplc.CompileError, match="argument 'x'"):
        hooplc.jit(lambda x: 0).compile_for(nested)
