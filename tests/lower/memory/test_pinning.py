import numpy as np
import pytest

import hooplc
from tests.typeinfer.snippets import define

PRELUDE = """
def first(arrays):
    for _ in range(2):
        if len(arrays) == 9:
            return first(arrays)
    return arrays[0]

def f(arrays, shrinker):
"""


class Shrinker:
    def __init__(self, array):
        self.array = array

    def __str__(self):
        try:
            self.array.resize(1, refcheck=False)
        except ValueError:
            return "pinned"
        return "resized"


@pytest.mark.parametrize("nogil", [False, True])
@pytest.mark.parametrize(
    "source", ["arrays[0]", "first(arrays)", "arrays[0] if shrinker else None"]
)
def test_an_array_that_outlives_other_code_is_pinned(source, nogil):
    function = define(f"{PRELUDE}    a = {source}\n    return str(shrinker), a[0]")
    array = np.ones(4)
    assert hooplc.jit(function, nogil=nogil)([array], Shrinker(array)) == ("pinned", 1.0)


@pytest.mark.parametrize("nogil", [False, True])
def test_one_that_is_used_at_once_is_not_while_the_gil_is_held(nogil):
    function = hooplc.jit(lambda arrays: arrays[0][1], nogil=nogil)
    assert ("skip_pin" in str(hooplc.explain(function, ([np.ones(2)],)))) != nogil
