"""Time equal loops that are spelt differently: `python -m benchmarks.spellings`.

Each family prints its spellings' times as multiples of the quickest.
"""

from time import thread_time

import numpy as np

import hooplc

ROUNDS = 60


class Update:
    """Add a multiple of one vector to another."""

    @staticmethod
    def arguments():
        return np.linspace(0, 1, 2000), np.ones(2000), 2000

    repeats = 400

    def for_range(x, y, n):
        for i in range(n):
            y[i] += 0.5 * x[i]

    def while_less(x, y, n):
        i = 0
        while i < n:
            y[i] += 0.5 * x[i]
            i += 1

    def while_flipped(x, y, n):
        i = 0
        while n > i:
            y[i] += 0.5 * x[i]
            i = 1 + i

    def while_unequal(x, y, n):
        i = 0
        while i != n:
            y[i] += 0.5 * x[i]
            i += 1

    def step_first(x, y, n):
        i = -1
        while i + 1 < n:
            i += 1
            y[i] += 0.5 * x[i]

    def break_out(x, y, n):
        i = 0
        while True:
            if i >= n:
                break
            y[i] += 0.5 * x[i]
            i += 1

    def count_down(x, y, n):
        left = n
        while left:
            y[n - left] += 0.5 * x[n - left]
            left -= 1

    def offset(x, y, n):
        for i in range(1, n + 1):
            y[i - 1] += 0.5 * x[i - 1]

    def with_enumerate(x, y, n):
        for i, item in enumerate(x):
            y[i] += 0.5 * item

    def with_zip(x, y, n):
        for i, item in zip(range(n), x, strict=False):
            y[i] += 0.5 * item


class Product:
    """Multiply a matrix by a vector, which pays only if its rows are jammed."""

    @staticmethod
    def arguments():
        return np.linspace(0, 1, 128 * 200).reshape(128, 200), np.ones(200), np.zeros(129)

    repeats = 50

    def for_range(a, x, y):
        for i in range(a.shape[0]):
            total = 0.0
            for j in range(a.shape[1]):
                total += a[i, j] * x[j]
            y[i + 1] = total

    def while_flipped(a, x, y):
        i = 0
        while len(a) > i:
            total, j = 0.0, 0
            while not j >= len(x):
                total = total + a[i, j] * x[j]
                j = 1 + j
            i += 1
            y[i] = total

    def row_view(a, x, y):
        for i in range(len(a)):
            row, total = a[i], 0.0
            for j in range(len(row)):
                total += row[j] * x[j]
            y[i + 1] = total

    def row_slice(a, x, y):
        for i in range(len(a)):
            row, total = a[i, :], 0.0
            for j in range(row.size):
                total += row[j] * x[j]
            y[i + 1] = total

    def chained(a, x, y):
        for i in range(len(a)):
            total = 0.0
            for j in range(len(x)):
                total += a[i][j] * x[j]
            y[i + 1] = total

    def offset(a, x, y):
        for i in range(1, len(a) + 1):
            total = 0.0
            for j in range(1, len(x) + 1):
                total += a[i - 1, j - 1] * x[j - 1]
            y[i] = total

    def with_enumerate(a, x, y):
        for i, row in enumerate(a, 1):
            total = 0.0
            for j, item in enumerate(row):
                total += item * x[j]
            y[i] = total

    def with_zip(a, x, y):
        for i, row in enumerate(a):
            total = 0.0
            for u, v in zip(row, x, strict=False):
                total += u * v
            y[i + 1] = total

    def with_sum(a, x, y):
        for i in range(len(a)):
            y[i + 1] = sum(a[i, j] * x[j] for j in range(len(x)))


FAMILIES = Update, Product


def spellings(family):
    return {name: each for name, each in vars(family).items() if hasattr(each, "__code__")}


def ratios(family):
    """The time of each spelling, as a multiple of the quickest."""
    compiled = {name: hooplc.jit(each) for name, each in spellings(family).items()}
    best, arguments = dict.fromkeys(compiled, np.inf), family.arguments()
    for _ in range(ROUNDS):  # they take turns, so that a noisy moment hits them alike
        for name, function in compiled.items():
            start = thread_time()
            for _ in range(family.repeats):
                function(*arguments)
            best[name] = min(best[name], thread_time() - start)
    return {name: time / min(best.values()) for name, time in best.items()}


def main():
    for family in FAMILIES:
        found = ratios(family)
        print(f"{family.__name__}: the slowest takes {max(found.values()):.2f} times the quickest")
        print(*(f"  {name:16}{ratio:.2f}" for name, ratio in found.items()), sep="\n")


if __name__ == "__main__":
    main()
