"""Textbook algorithms written as loops over scalars and array items.

`KERNELS` maps each to a function that makes its arguments from a size, a size that CPython can
check, and the size to time.
"""

import math

import numpy as np

from benchmarks.kernels._inputs import uniform, whole


def collatz_peak_steps(bound):
    record = 0
    for seed in range(1, bound):
        value, length = seed, 0
        while value != 1:
            if value % 2:
                value = value * 3 + 1
            else:
                value //= 2
            length += 1
        if length > record:
            record = length
    return record


def totient_sum(bound):
    total = 0
    for n in range(2, bound):
        for k in range(1, n):
            x, y = n, k
            while y != 0:
                x, y = y, x % y
            if x == 1:
                total += 1
    return total


def mandelbrot(image, most):
    height, width = image.shape
    for row in range(height):
        for column in range(width):
            cr, ci = 2.5 * column / width - 2.0, 2.4 * row / height - 1.2
            zr = zi = 0.0
            turns = 0
            while turns < most and zr * zr + zi * zi < 4.0:
                zr, zi = zr * zr - zi * zi + cr, 2.0 * zr * zi + ci
                turns += 1
            image[row, column] = turns


def axpy(scale, source, target, repeats):
    for _ in range(repeats):
        for i in range(source.shape[0]):
            target[i] += scale * source[i]


def multiply_matrices(left, right, product):
    rows, inner = left.shape
    for i in range(rows):
        for k in range(inner):
            for j in range(right.shape[1]):
                product[i, j] += left[i, k] * right[k, j]


def jacobi(grid, spare, sweeps):
    rows, columns = grid.shape
    for _ in range(sweeps):
        for r in range(1, rows - 1):
            for c in range(1, columns - 1):
                around = grid[r, c - 1] + grid[r, c + 1] + grid[r - 1, c] + grid[r + 1, c]
                spare[r, c] = around / 4
        grid, spare = spare, grid


def floyd_warshall(cost):
    size = len(cost)
    for via in range(size):
        for start in range(size):
            for end in range(size):
                cost[start, end] = min(cost[start, end], cost[start, via] + cost[via, end])


def sieve(crossed):
    primes = 0
    for candidate in range(2, len(crossed)):
        if crossed[candidate]:
            continue
        primes += 1
        for composite in range(candidate * candidate, len(crossed), candidate):
            crossed[composite] = True
    return primes


def levenshtein(source, target, cells):
    rows, columns = len(source) + 1, len(target) + 1
    for r in range(rows):
        cells[r, 0] = r
    for c in range(columns):
        cells[0, c] = c
    for r in range(1, rows):
        for c in range(1, columns):
            swap = cells[r - 1, c - 1] + (1 if source[r - 1] != target[c - 1] else 0)
            cells[r, c] = min(swap, cells[r - 1, c] + 1, cells[r, c - 1] + 1)
    return cells[rows - 1, columns - 1]


def csr_times_vector(offsets, indices, entries, vector, result):
    for row in range(len(offsets) - 1):
        dot = 0.0
        for at in range(offsets[row], offsets[row + 1]):
            dot += entries[at] * vector[indices[at]]
        result[row] = dot


def gravitational_energy(points, masses):
    total = 0.0
    for a in range(len(points)):
        for b in range(a):
            x = points[a, 0] - points[b, 0]
            y = points[a, 1] - points[b, 1]
            z = points[a, 2] - points[b, 2]
            total -= masses[a] * masses[b] / math.sqrt(x * x + y * y + z * z)
    return total


def sort_by_insertion(values):
    for end in range(1, len(values)):
        moving, hole = values[end], end
        while hole > 0 and values[hole - 1] > moving:
            values[hole] = values[hole - 1]
            hole -= 1
        values[hole] = moving


def sparse_system(n, per_row=16):
    offsets = per_row * np.arange(n + 1)
    return offsets, whole(n, per_row * n), uniform(per_row * n), uniform(n, seed=2), np.empty(n)


def two_strings(n):
    return whole(4, n), whole(4, n, seed=2), np.zeros((n + 1, n + 1), np.int64)


KERNELS = {
    collatz_peak_steps: (lambda n: (n,), 200, 50_000),
    totient_sum: (lambda n: (n,), 40, 900),
    mandelbrot: (lambda n: (np.zeros((n, n), np.int64), 100), 10, 350),
    axpy: (lambda n: (1.5, uniform(n), uniform(n, seed=2), 5 * n), 20, 2_000),
    multiply_matrices: (lambda n: (uniform(n, n), uniform(n, n), np.zeros((n, n))), 10, 300),
    jacobi: (lambda n: (uniform(n, n), uniform(n, n, seed=2), n // 2), 12, 260),
    floyd_warshall: (lambda n: (whole(999, n, n),), 12, 200),
    sieve: (lambda n: (np.zeros(n, np.bool_),), 400, 2_000_000),
    levenshtein: (two_strings, 20, 1_400),
    csr_times_vector: (sparse_system, 25, 100_000),
    gravitational_energy: (lambda n: (uniform(n, 3), uniform(n, seed=2)), 15, 2_200),
    sort_by_insertion: (lambda n: (uniform(n),), 40, 7_000),
}
