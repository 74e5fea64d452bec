"""Kernels that allocate, slice and compute on whole arrays.

KERNELS maps each to (make_arguments, size checked against CPython, size timed).
"""

import math

import numpy as np


def wave(height, previous, steps):
    """A stencil into a second grid, with the two swapped at each step."""
    for _ in range(steps):
        around = height[:-2, 1:-1] + height[2:, 1:-1] + height[1:-1, :-2] + height[1:-1, 2:]
        previous[1:-1, 1:-1] = 0.5 * around - previous[1:-1, 1:-1]
        height, previous = previous, height


def smooth(signal, passes):
    """A stencil over its own input."""
    for _ in range(passes):
        signal[1:-1] = (signal[:-2] + 2.0 * signal[1:-1] + signal[2:]) * 0.25


def pendulum(state):
    return np.array([state[1], -math.sin(state[0])])


def runge_kutta(state, dt, steps):
    """Tiny temporaries, one of them carried round the loop."""
    for _ in range(steps):
        k1 = pendulum(state)
        k2 = pendulum(state + 0.5 * dt * k1)
        k3 = pendulum(state + 0.5 * dt * k2)
        k4 = pendulum(state + dt * k3)
        state = state + dt / 6.0 * (k1 + 2.0 * k2 + 2.0 * k3 + k4)
    return state


def accelerations(positions, masses):
    result = np.zeros_like(positions)
    for i in range(len(positions)):
        for j in range(len(positions)):
            offset = positions[j] - positions[i]
            squared = np.sum(offset * offset) + 0.01
            result[i] += masses[j] / (squared * math.sqrt(squared)) * offset
    return result


def distance_table(points):
    table = np.empty((len(points), len(points)))
    for i, p in enumerate(points):
        for j, q in enumerate(points):
            table[i, j] = np.abs(p - q).sum()
    return table


def forward_substitution(lower, b):
    x = b.copy()
    for i in range(len(x)):
        x[i] = (x[i] - np.sum(lower[i, :i] * x[:i])) / lower[i, i]
    return x


def shortest_paths(lengths):
    for k in range(len(lengths)):
        for i in range(len(lengths)):
            lengths[i] = np.minimum(lengths[i], lengths[i, k] + lengths[k])


def softmax_rows(scores):
    result = np.empty_like(scores)
    for i in range(len(scores)):
        weights = np.exp(scores[i] - scores[i].max())
        result[i] = weights / weights.sum()
    return result


def rescale_columns(table):
    """Every view is strided."""
    for j in range(table.shape[1]):
        column = table[:, j]
        column -= column.min()
        column /= column.max()


def polynomial(x, y):
    """One large expression, whose time goes to memory."""
    return 3.0 * x**3 + 2.0 * x * y + y**2 + 1.0


def shift_and_scale(points, centre, scale):
    """Broadcasting over short rows."""
    return (points - centre) * scale


def life(board, generations):
    for _ in range(generations):
        rows = board[:-2] + board[1:-1] + board[2:]
        count = rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]
        board[1:-1, 1:-1] = (count == 3) | ((count == 4) & (board[1:-1, 1:-1] == 1))


def moving_average(series, width):
    result = np.empty(len(series) - width + 1)
    for i in range(len(result)):
        result[i] = series[i : i + width].sum() / width
    return result


def merge_sort(values):
    """Recursion that allocates and returns arrays."""
    if len(values) < 2:
        return values.copy()
    left, right = merge_sort(values[: len(values) // 2]), merge_sort(values[len(values) // 2 :])
    merged = np.empty_like(values)
    i = j = 0
    while i < len(left) and j < len(right):
        if left[i] <= right[j]:
            merged[i + j] = left[i]
            i += 1
        else:
            merged[i + j] = right[j]
            j += 1
    merged[i + j : len(left) + j] = left[i:]
    merged[len(left) + j :] = right[j:]
    return merged


def log_likelihood(samples, rate):
    """Ufuncs on scalars, which must round as NumPy's do."""
    total = 0.0
    for x in samples:
        total += np.log(1.0 + np.exp(-rate * x)) + np.sin(x)
    return total


def _reals(*shape, seed=0):
    return np.random.default_rng(seed).random(shape)


KERNELS = {
    wave: (lambda n: (_reals(n, n), -_reals(n, n, seed=1), n // 4), 8, 250),
    smooth: (lambda n: (_reals(n), 200), 20, 20_000),
    runge_kutta: (lambda n: (np.array([1.0, 0.0]), 1e-5, n), 20, 30_000),
    accelerations: (lambda n: (_reals(n, 3), _reals(n, seed=1)), 6, 300),
    distance_table: (lambda n: (_reals(n, 8),), 6, 400),
    forward_substitution: (lambda n: (_reals(n, n) + n * np.eye(n), 4 + _reals(n)), 8, 1500),
    shortest_paths: (lambda n: (_reals(n, n),), 8, 200),
    softmax_rows: (lambda n: (_reals(n, 100),), 4, 6000),
    rescale_columns: (lambda n: (_reals(n, 20),), 9, 30_000),
    polynomial: (lambda n: (_reals(n), _reals(n, seed=1)), 20, 5_000_000),
    shift_and_scale: (lambda n: (_reals(n, 3), _reals(3, seed=1), _reals(3, seed=2)), 9, 400_000),
    life: (lambda n: ((_reals(n, n) < 0.3).astype(np.uint8), 20), 9, 400),
    moving_average: (lambda n: (_reals(n), 20), 40, 300_000),
    merge_sort: (lambda n: (_reals(n),), 20, 40_000),
    log_likelihood: (lambda n: (_reals(n), 0.7), 20, 200_000),
}
