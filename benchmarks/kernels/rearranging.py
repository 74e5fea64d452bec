"""Kernels that sort, join, bin and solve on short arrays, once in each iteration.

KERNELS maps each to (make_arguments, size checked against CPython, size timed).
"""

import numpy as np


def trimmed_means(series, width):
    means = np.zeros(len(series))
    for i in range(width, len(series)):
        means[i] = np.sort(series[i - width : i])[2:-2].mean()
    return means


def rank_votes(scores):
    votes = np.zeros(scores.shape[1], np.int64)
    for row in scores:
        votes[np.argsort(row)[-1]] += 1
    return votes


def barycentric(corners, points):
    total = 0.0
    for i in range(len(points)):
        edges = corners[i, 1:] - corners[i, 0]
        total += np.linalg.solve(edges.T, points[i] - corners[i, 0])[0] * np.linalg.det(edges)
    return total


def polygon_areas(xs, ys):
    areas = np.empty(len(xs))
    for i in range(len(xs)):
        areas[i] = abs((xs[i] * np.roll(ys[i], 1) - ys[i] * np.roll(xs[i], 1)).sum()) / 2
    return areas


def longest_runs(table):
    longest = np.empty(len(table), np.int64)
    for i in range(len(table)):
        breaks = np.nonzero(table[i] > 0.7)[0]
        ends = np.concatenate((np.array([-1]), breaks, np.array([table.shape[1]])))
        longest[i] = np.diff(ends).max()
    return longest


def resample_rows(table, count):
    total = 0.0
    for row in table:
        places = np.linspace(0.0, len(row) - 1.0, count)
        total += np.interp(places, np.arange(len(row)), row).sum()
    return total


def majority(labels):
    winners = np.empty(len(labels), np.int64)
    for i in range(len(labels)):
        winners[i] = np.argmax(np.bincount(labels[i])) + len(np.unique(labels[i]))
    return winners


def weighted_by_place(volume):
    total = 0.0
    for (i, j, k), x in np.ndenumerate(volume):
        total += x * (i + j - k)
    return total


def _reals(*shape, seed=0):
    return np.random.default_rng(seed).random(shape)


KERNELS = {
    trimmed_means: (lambda n: (_reals(n), 11), 30, 30_000),
    rank_votes: (lambda n: (_reals(n, 8),), 20, 30_000),
    barycentric: (lambda n: (_reals(n, 4, 3) + 2 * np.eye(4, 3), _reals(n, 3, seed=1)), 9, 5_000),
    polygon_areas: (lambda n: (_reals(n, 6), _reals(n, 6, seed=1)), 9, 20_000),
    longest_runs: (lambda n: (_reals(n, 24),), 9, 20_000),
    resample_rows: (lambda n: (_reals(n, 12), 20), 9, 10_000),
    majority: (lambda n: ((_reals(n, 15) * 6).astype(np.int64),), 9, 10_000),
    weighted_by_place: (lambda n: (_reals(n, n, n),), 3, 100),
}
