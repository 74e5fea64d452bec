import numpy as np

from tests.typeinfer.library.numpy.samples import agrees, ramp


def test_shape_and_size():
    agrees("a.shape, a.strides, a.size, a.ndim, a.itemsize, len(a)", lambda: (ramp(4, 3)[::2].T,))
    agrees("len(a)", (np.array(1),))


def test_truth():
    arrays = [np.array(each) for each in ([0.0], [np.nan], [1.0, 2.0], [], 0, [[1j]])]
    agrees("bool(a), not a, 1 if a > 0 else 2", *((each,) for each in arrays))
