"""One scalar function, applied over arrays and handed to SciPy as a C pointer."""

import math

import numpy as np
from scipy import LowLevelCallable
from scipy.integrate import quad

import hooplc


def density(x, sigma):
    return math.exp(-0.5 * (x / sigma) ** 2) / (sigma * math.sqrt(2 * math.pi))


if __name__ == "__main__":
    table = hooplc.vectorize(density)(np.array([0.0, 1.0]), np.array([[1.0], [2.0]]))
    print(table.round(4).tolist())

    pointer = hooplc.c_function(density, float, float, packed=True)
    with pointer.raising():
        area, _error = quad(LowLevelCallable(pointer), -2, 2, args=(2.0,))
    print(round(area, 6))
