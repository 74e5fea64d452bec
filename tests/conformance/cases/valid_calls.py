"""Valid calls of NumPy whose type no sample shows, and values that stay objects."""

import math

import numpy as np

STENCIL = [1.0, -4.0, 6.0, -4.0, 1.0]


def concatenate_into(a, b, out):
    np.concatenate((a, b), out=out)
    return out[-1]


def average_with_five_weights(a):
    return np.average(a, weights=[1, 2, 3, 2, 1])


def dot_with_global_list(a):
    return np.dot(a, STENCIL)


def interpolate_on_five_knots(x, heights):
    return np.interp(x, [0, 1, 2, 4, 8], heights)


def cross_of_plane_vectors(u, v):
    return np.cross(u, v)


def shoelace_area(points):
    total = 0.0
    for i in range(len(points)):
        total += np.cross(points[i - 1], points[i])
    return abs(total) / 2


def left_turns(points):
    count = 0
    for i in range(len(points)):
        if np.cross(points[i - 1] - points[i - 2], points[i] - points[i - 1]) > 0:
            count += 1
    return count


def type_that_no_sample_shows(a):
    return np.emath.arccos(a).sum() * 2


def shape_from_a_list(lengths):
    return np.zeros(lengths) + 1


def powers_by_keywords(a, b):
    return pow(a, exp=b), pow(exp=b, base=a, mod=7), pow(a, b, None)


_POLYGON = np.array([[0.0, 0.0], [2.0, 0.0], [2.0, 1.0], [0.0, 3.0]])


def weight_per_label(labels, weights):
    return np.bincount(labels, weights, minlength=3) / 2


def array_from_range(n):
    return np.array(range(n)).sum() + 0.5


def halved_matrix_power(m, n):
    return np.linalg.matrix_power(m, n) / 2


def scalar_or_first_item(x):
    if np.ndim(x) == 0:
        return float(x)
    return float(x[0])


def function_chosen_by_flag(x, even):
    wave = math.cos if even else math.sin
    return wave(x)


def zero_the_interior(m, border):
    interior = np.s_[border:-border, border:-border]
    total = m[interior].sum()
    m[interior] = 0.0
    return total


def reshape_by_assignment(n):
    a = np.arange(2 * n)
    a.shape = (2, n)
    return a.sum(axis=0)


def checksum_and_trim(data):
    total = 0
    for byte in data:
        total = (31 * total + byte) % 65521
    return total, data[1:3]


SAME = {
    concatenate_into: [
        lambda: (np.ones(2), np.arange(3.0), np.zeros(5)),
        lambda: (np.ones(2), np.arange(3.0), np.zeros(4)),
    ],
    average_with_five_weights: [(np.arange(5.0) ** 2,)],
    dot_with_global_list: [(np.arange(5.0) ** 4,), (np.arange(5) ** 4,), (np.arange(4.0),)],
    interpolate_on_five_knots: [(3.0, np.arange(5.0)), (3.0, np.arange(4.0))],
    cross_of_plane_vectors: [(_POLYGON[2], _POLYGON[3]), (np.arange(3.0), np.ones(3))],
    shoelace_area: [(_POLYGON,)],
    left_turns: [(_POLYGON,)],
    type_that_no_sample_shows: [(np.array([0.5]),), (np.array([7.5]),)],
    shape_from_a_list: [([2],), ([1, 2, 3, 2, 1, 2],)],
    powers_by_keywords: [(3, 4)],
    weight_per_label: [(np.array([2, 0, 2]), np.ones(3)), (np.zeros(0, np.int64), np.ones(0))],
    array_from_range: [(4,), (0,)],
    halved_matrix_power: [(np.array([[2, 1], [1, 1]]), 3), (np.array([[2, 1], [1, 1]]), -1)],
    scalar_or_first_item: [(2.5,), (3,), (np.array([4.0, 5.0]),)],
    function_chosen_by_flag: [(0.5, True), (0.5, False)],
    zero_the_interior: [lambda: (np.arange(16.0).reshape(4, 4), 1)],
    reshape_by_assignment: [(3,)],
    checksum_and_trim: [(b"hello",), lambda: (bytearray([0, 255, 16, 32]),)],
}


OVERFLOWS = {}


REFUSED = {}
