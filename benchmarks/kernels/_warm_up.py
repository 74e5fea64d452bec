"""What each compiler is given first, so that the kernels find it loaded."""

import numpy as np


def total(items):
    result = 0.0
    for item in items * 2:
        result += item
    return result


KERNELS = {total: (lambda n: (np.ones(n),), 9, 9)}
