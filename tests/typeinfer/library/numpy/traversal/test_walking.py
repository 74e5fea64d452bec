from itertools import product

import numpy as np
import pytest

from tests.typeinfer.library.numpy.samples import LAYOUTS, agrees, ramp


def test_every_way_to_broadcast():
    shapes = list(product([0, 1, 2], [1, 3], [1, 2, 19]))
    cases = [(ramp(*one), ramp(*other) / 7) for one, other in product(shapes, shapes)]
    agrees("a - b, (a * b[0:1].T.T).sum()", *cases, tolerance=1e-14)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_operands_of_every_layout(layout):
    def case():
        return LAYOUTS[layout](ramp(3, 300)), ramp(300, dtype="f4")

    agrees("np.log(a) * b", case)


def test_runs_of_every_length_round_a_batch():
    lengths = 0, 1, 127, 128, 129, 255, 256, 257, 513
    cases = [(ramp(n) / 100,) for n in lengths]
    agrees("np.sin(np.exp(-a) + 1) * a, np.tanh(a).sum(), np.cos(a).max()", *cases, tolerance=1e-14)


def test_an_empty_array_with_a_very_long_axis():
    agrees("(a[:, ::2] + 1).sum()", lambda: (np.empty((2**50, 0)),))
