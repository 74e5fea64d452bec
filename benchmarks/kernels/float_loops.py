"""Loops over floats: powers, elementary functions, quadrature, filters and simulations.

`KERNELS` has the same form as in `numeric_loops`. Every second one is `SET_ASIDE`.
"""

import math

import numpy as np

from benchmarks.kernels._inputs import counters, uniform


def gaussian_density(samples, points, width, out):
    for i, point in enumerate(points):
        total = 0.0
        for sample in samples:
            total += math.exp(-0.5 * ((point - sample) / width) ** 2)
        out[i] = total / len(samples)


def logistic_loss(scores, labels):
    loss = 0.0
    for i in range(len(scores)):
        p = 1.0 / (1.0 + math.exp(-scores[i]))
        loss -= labels[i] * math.log(p) + (1.0 - labels[i]) * math.log(1.0 - p)
    return loss


def entropy(weights):
    total = 0.0
    for p in weights:
        if p > 0.0:
            total -= p * np.log(p)
    return total


def damped_wave(times, out):
    for i in range(times.size):
        out[i] = np.exp(-0.3 * times[i]) * np.cos(7.0 * times[i])


def fourier_transform(signal, real, imaginary):
    n = len(signal)
    for k in range(n):
        for t in range(n):
            angle = 2.0 * math.pi * k * t / n
            real[k] += signal[t] * math.cos(angle)
            imaginary[k] -= signal[t] * math.sin(angle)


def haversine(latitudes, longitudes, out):
    for i in range(1, len(out)):
        north = math.sin((latitudes[i] - latitudes[i - 1]) / 2) ** 2
        east = math.sin((longitudes[i] - longitudes[i - 1]) / 2) ** 2
        chord = north + math.cos(latitudes[i]) * math.cos(latitudes[i - 1]) * east
        out[i] = 12742.0 * math.asin(math.sqrt(chord))


def gamma_correct(image, gamma):
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            image[y, x] = image[y, x] ** gamma


def skewness(items, mean):
    second = third = 0.0
    for x in items:
        second += (x - mean) ** 2
        third += (x - mean) ** 3
    return third / second**1.5


def cubic(items, out):
    for i in range(len(items)):
        x = items[i]
        out[i] = 2.0 * x**3 - 3.0 * x**2 + 1.0


def lennard_jones(x, y):
    energy = 0.0
    for i in range(len(x)):
        for j in range(i + 1, len(x)):
            r2 = (x[i] - x[j]) ** 2 + (y[i] - y[j]) ** 2 + 0.01
            inverse = 1.0 / r2**3
            energy += 4.0 * inverse * (inverse - 1.0)
    return energy


def pairwise_distances(points, out):
    n, dimensions = points.shape
    for i in range(n):
        for j in range(n):
            total = 0.0
            for k in range(dimensions):
                total += (points[i, k] - points[j, k]) ** 2
            out[i, j] = math.sqrt(total)


def simpson(a, b, n):
    h = (b - a) / n
    total = math.sin(a) + math.sin(b)
    for i in range(1, n):
        total += (4.0 if i % 2 else 2.0) * math.sin(a + i * h)
    return total * h / 3


def softplus_float32(items, out):
    one = np.float32(1)
    for i in range(len(items)):
        out[i] = np.log(one + np.exp(items[i]))


def exponential_smoothing(items, alpha, out):
    level = items[0]
    for i, item in enumerate(items):
        level += alpha * (item - level)
        out[i] = level


def newton_roots(items, out):
    for i in range(len(items)):
        x = items[i] + 1.0
        while abs(x * x - items[i]) > 1e-12:
            x = 0.5 * (x + items[i] / x)
        out[i] = x


def horner(coefficients, points, out):
    for i in range(len(points)):
        value = 0.0
        for c in coefficients:
            value = value * points[i] + c
        out[i] = value


def leibniz(n):
    total, sign = 0.0, 1.0
    for k in range(n):
        total += sign / (2 * k + 1)
        sign = -sign
    return 4.0 * total


def pendulum(angle, steps):
    speed = 0.0
    for _ in range(steps):
        speed -= 0.001 * math.sin(angle)
        angle += 0.001 * speed
    return angle


def interpolate_table(table, points, out):
    scale = len(table) - 1
    for i in range(len(points)):
        position = points[i] * scale
        cell = int(position)
        out[i] = table[cell] + (position - cell) * (table[cell + 1] - table[cell])


def deposit_on_grid(x, y, grid):
    rows, columns = grid.shape
    for k in range(len(x)):
        grid[math.floor(y[k] * rows), math.floor(x[k] * columns)] += 1


def quantise(items, out):
    for i in range(len(items)):
        out[i] = min(255, max(0, int(items[i] * 300.0 - 20.0)))


def greatest_drawdown(prices):
    peak, worst = prices[0], 0.0
    for price in prices:
        if price > peak:
            peak = price
        elif peak - price > worst:
            worst = peak - price
    return worst


def tridiagonal_solve(lower, diagonal, upper, right):
    n = len(right)
    for i in range(1, n):
        factor = lower[i] / diagonal[i - 1]
        diagonal[i] -= factor * upper[i - 1]
        right[i] -= factor * right[i - 1]
    right[-1] /= diagonal[-1]
    for i in range(n - 2, -1, -1):
        right[i] = (right[i] - upper[i] * right[i + 1]) / diagonal[i]


def binomial_option(values, up, down):
    for step in range(len(values) - 1, 0, -1):
        for i in range(step):
            values[i] = up * values[i + 1] + down * values[i]
    return values[0]


def _mapping(n):
    return uniform(n), np.zeros(n)


def _two(n):
    return uniform(n), uniform(n, seed=2)


KERNELS = {
    gaussian_density: (lambda n: (uniform(n), uniform(n, seed=2), 0.2, np.zeros(n)), 40, 800),
    logistic_loss: (lambda n: (8 * uniform(n) - 4, uniform(n, seed=2).round()), 99, 200_000),
    entropy: (lambda n: (uniform(n),), 99, 600_000),
    damped_wave: (_mapping, 99, 300_000),
    fourier_transform: (lambda n: (uniform(n), np.zeros(n), np.zeros(n)), 40, 500),
    haversine: (lambda n: (*_two(n), np.zeros(n)), 99, 100_000),
    gamma_correct: (lambda n: (uniform(n, n), 2.2), 40, 500),
    skewness: (lambda n: (uniform(n), 0.5), 99, 1_000_000),
    cubic: (_mapping, 99, 1_000_000),
    lennard_jones: (_two, 40, 1_500),
    pairwise_distances: (lambda n: (uniform(n, 8), np.zeros((n, n))), 12, 600),
    simpson: (lambda n: (0.0, 3.0, n), 100, 500_000),
    softplus_float32: (lambda n: (uniform(n).astype("f4"), np.zeros(n, "f4")), 99, 500_000),
    exponential_smoothing: (lambda n: (uniform(n), 0.1, np.zeros(n)), 99, 1_000_000),
    newton_roots: (lambda n: (0.1 + 50 * uniform(n), np.zeros(n)), 40, 100_000),
    horner: (lambda n: (uniform(20), *_mapping(n)), 40, 300_000),
    leibniz: (lambda n: (n,), 99, 3_000_000),
    pendulum: (lambda n: (1.0, n), 99, 200_000),
    interpolate_table: (lambda n: (uniform(256), *_mapping(n)), 99, 1_000_000),
    deposit_on_grid: (lambda n: (*_two(n), counters(64, 64)), 99, 1_000_000),
    quantise: (lambda n: (uniform(n), np.zeros(n, np.uint8)), 99, 1_000_000),
    greatest_drawdown: (lambda n: ((uniform(n) - 0.499).cumsum(),), 99, 1_000_000),
    tridiagonal_solve: (lambda n: (uniform(n), 3 + uniform(n), *_two(n)), 40, 300_000),
    binomial_option: (lambda n: (uniform(n), 0.51, 0.49), 30, 5_000),
}
SET_ASIDE = list(KERNELS)[1::2]
