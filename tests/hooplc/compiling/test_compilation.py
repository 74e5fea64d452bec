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
