"""Kernels with `prange` loops, which both compilers are given `parallel=True` for.

KERNELS maps each to (make_arguments, size checked against CPython, size timed).
"""

import math

import numpy as np

from benchmarks.kernels._inputs import uniform, whole
from hooplc import prange


def symmetric_distances(points):
    n = len(points)
    out = np.zeros((n, n))
    for i in prange(n):
        for j in range(i):
            total = 0.0
            for k in range(points.shape[1]):
                total += (points[i, k] - points[j, k]) ** 2
            out[i, j] = out[j, i] = math.sqrt(total)
    return out


def count_primes(n):
    count = 0
    for k in prange(2, n):
        p = 2
        while p * p <= k and k % p:
            p += 1
        if p * p > k:
            count += 1
    return count


def many_short_sweeps(u, v, steps):
    for _ in range(steps):
        for i in prange(1, len(u) - 1):
            for j in range(1, u.shape[1] - 1):
                v[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])
        u, v = v, u
    return u


def spreads_of_rows(table):
    out = np.empty(len(table))
    for i in prange(len(table)):
        ordered = np.sort(table[i])
        out[i] = ordered[-2] - ordered[1]
    return out


def damped_energy(x):
    total = 0.0
    for i in prange(len(x)):
        total += math.sin(x[i]) ** 2 * math.exp(-x[i])
    return total


def normalise_segments(ends, values):
    for i in prange(len(ends) - 1):
        total = 0.0
        for k in range(ends[i], ends[i + 1]):
            total += values[k]
        for k in range(ends[i], ends[i + 1]):
            values[k] /= total
    return values


def decaying_cosine(x, t):
    return np.exp(-x) * np.cos(x * t) + 0.5 * x


def _segments(n):
    ends = np.cumsum(1 + whole(60, n))
    return ends, 1 + uniform(ends[-1])


KERNELS = {
    symmetric_distances: (lambda n: (uniform(n, 24),), 12, 700),
    count_primes: (lambda n: (n,), 200, 200_000),
    many_short_sweeps: (lambda n: (uniform(n, n), uniform(n, n), 2 * n), 8, 250),
    spreads_of_rows: (lambda n: (uniform(n, 32),), 20, 20_000),
    damped_energy: (lambda n: (uniform(n),), 100, 1_000_000),
    normalise_segments: (_segments, 20, 100_000),
    decaying_cosine: (lambda n: (uniform(n), 3.0), 100, 1_000_000),
}
