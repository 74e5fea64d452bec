"""Kernels that draw random numbers in a loop. Each seeds its source, so Numba's results compare.

KERNELS maps each to (make_arguments, size checked against CPython, size timed).
"""

import math
import random

import numpy as np


def quarter_circle(n):
    np.random.seed(1)
    inside = 0
    for _ in range(n):
        x, y = np.random.random(), np.random.random()
        inside += int(x * x + y * y < 1.0)
    return inside


def mean_reverting_path(n):
    np.random.seed(2)
    path = np.zeros(n)
    for i in range(1, n):
        path[i] = 0.99 * path[i - 1] + np.random.normal(0.0, 0.1)
    return path


def ising_flips(spins, n):
    np.random.seed(3)
    side = len(spins)
    for _ in range(n):
        i, j = np.random.randint(0, side), np.random.randint(0, side)
        around = spins[i - 1, j] + spins[(i + 1) % side, j]
        around += spins[i, j - 1] + spins[i, (j + 1) % side]
        if np.random.random() < math.exp(-0.8 * spins[i, j] * around):
            spins[i, j] = -spins[i, j]
    return spins


def queue_waits(n):
    np.random.seed(4)
    wait = total = 0.0
    for _ in range(n):
        wait = max(0.0, wait + np.random.exponential(0.9) - np.random.exponential(1.0))
        total += wait
    return total


def fixed_points(cards, n):
    np.random.seed(5)
    count = 0
    for _ in range(n):
        np.random.shuffle(cards)
        for i in range(len(cards)):
            count += int(cards[i] == i)
    return count


def gaussian_walk(n):
    random.seed(6)
    position = 0.0
    for _ in range(n):
        position += random.gauss(0.0, 1.0)
    return position


KERNELS = {
    quarter_circle: (lambda n: (n,), 100, 500_000),
    mean_reverting_path: (lambda n: (n,), 100, 300_000),
    ising_flips: (lambda n: (np.ones((32, 32), np.int64), n), 100, 200_000),
    queue_waits: (lambda n: (n,), 100, 300_000),
    fixed_points: (lambda n: (np.arange(52), n), 5, 20_000),
    gaussian_walk: (lambda n: (n,), 100, 200_000),
}
