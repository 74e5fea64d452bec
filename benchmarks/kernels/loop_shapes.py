"""One kernel for each way of writing a loop that makes its checks hard to remove.

`KERNELS` has the same form as in `numeric_loops`.
"""

import math

import numpy as np

from benchmarks.kernels._inputs import uniform, whole


def flat_matrix_product(a, b, c, n):
    for i in range(n):
        for k in range(n):
            scale = a[i * n + k]
            for j in range(n):
                c[i * n + j] += scale * b[k * n + j]


def sum_of_products(n):
    total = 0
    for i in range(n):
        for j in range(n):
            total += i * j + (i ^ j)
    return total


def sum_as_python_int(items, repeats):
    total = 0
    for _ in range(repeats):
        for item in items:
            total += int(item)
    return total


def count_above(items, limit, repeats):
    count = 0
    for _ in range(repeats):
        for i in range(len(items)):
            if items[i] > limit:
                count += 1
    return count


def histogram(pixels, counts):
    for pixel in pixels:
        counts[pixel] += 1


def bin_floats(samples, counts):
    bins = len(counts)
    for x in samples:
        counts[int(x * bins)] += 1


def scale_window(items, lo, hi, repeats):
    for _ in range(repeats):
        for i in range(lo, hi):
            items[i] = items[i] * 0.5 + 1.0


def shift_backwards(source, target, repeats):
    for _ in range(repeats):
        for i in range(len(source) - 1, 0, -1):
            target[i] = source[i - 1] + source[i]


def add_pairs(source, target, repeats):
    for _ in range(repeats):
        for i in range(0, len(source), 2):
            target[i // 2] = source[i] + source[i + 1]


def differences_with_while(source, target, repeats):
    for _ in range(repeats):
        i = 0
        while i < len(source) - 1:
            target[i] = source[i + 1] - source[i]
            i += 1


def binary_searches(ordered, wanted, found):
    for i, key in enumerate(wanted):
        low, high = 0, len(ordered)
        while low < high:
            middle = (low + high) // 2
            if ordered[middle] < key:
                low = middle + 1
            else:
                high = middle
        found[i] = low


def polynomial_hash(n, modulus):
    state = 1
    for i in range(n):
        state = (state * 31 + i) % modulus
    return state


def ring_average(items, out):
    n = len(items)
    for i in range(n):
        out[i] = (items[(i - 1) % n] + items[i] + items[(i + 1) % n]) / 3


def fortran_column_sums(matrix, sums, repeats):
    for _ in range(repeats):
        for j in range(matrix.shape[1]):
            for i in range(matrix.shape[0]):
                sums[i] += matrix[i, j]


def strided_dot(x, y, repeats):
    total = 0.0
    for _ in range(repeats):
        for a, b in zip(x, y):  # noqa: B905, since Numba has no `strict`
            total += a * b
    return total


def blur_bytes(image, out):
    rows, columns = image.shape
    for r in range(1, rows - 1):
        for c in range(1, columns - 1):
            total = 0
            for dr in range(-1, 2):
                for dc in range(-1, 2):
                    total += np.int32(image[r + dr, c + dc])
            out[r, c] = total // 9


def convolve_float32(signal, taps, out):
    for k in range(len(taps)):
        for i in range(len(signal) - len(taps) + 1):
            out[i] += taps[k] * signal[i + k]


def nearest_centres(points, centres, nearest):
    for p in range(points.shape[0]):
        least = math.inf
        for c in range(centres.shape[0]):
            distance = 0.0
            for axis in range(points.shape[1]):
                gap = points[p, axis] - centres[c, axis]
                distance += gap * gap
            if distance < least:
                least, nearest[p] = distance, c


def knapsack(weights, values, best):
    for item in range(len(weights)):
        weight = weights[item]
        for room in range(len(best) - 1, weight - 1, -1):
            best[room] = max(best[room], best[room - weight] + values[item])
    return best[-1]


def square_roots(items, out, repeats):
    for _ in range(repeats):
        for i in range(len(items)):
            out[i] = math.sqrt(items[i])


def number_items(out, repeats):
    for turn in range(repeats):
        for i in range(len(out)):
            out[i] = i + turn


def matrix_times_vector(matrix, vector, out):
    for row in range(matrix.shape[0]):
        total = 0.0
        for column in range(matrix.shape[1]):
            total += matrix[row, column] * vector[column]
        out[row] = total


def filter_image(image, weights, out):
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            total = 0.0
            for dy in range(weights.shape[0]):
                for dx in range(weights.shape[1]):
                    total += image[y + dy, x + dx] * weights[dy, dx]
            out[y, x] = total


def squared_deviation(items, mean):
    total = 0.0
    for item in items:
        total += (item - mean) ** 2
    return total


def trapezoids(heights, places):
    area = 0.0
    for i in range(1, len(places)):
        area += 0.5 * (heights[i] + heights[i - 1]) * (places[i] - places[i - 1])
    return area


def darts_in_circle(throws):
    state, hits = 12345, 0
    for _ in range(throws):
        state = (state * 1103515245 + 12345) % 2**31
        x = state / 2**31
        state = (state * 1103515245 + 12345) % 2**31
        y = state / 2**31
        if x * x + y * y < 1.0:
            hits += 1
    return hits


def edge_strengths(image, out):
    for y in range(1, image.shape[0] - 1):
        for x in range(1, image.shape[1] - 1):
            down, across = image[y + 1, x] - image[y - 1, x], image[y, x + 1] - image[y, x - 1]
            out[y, x] = math.sqrt(down**2 + across**2)


def searches(n):
    return np.sort(uniform(n)), uniform(n, seed=2), np.zeros(n, np.int64)


def signal_and_taps(n):
    return uniform(n).astype(np.float32), uniform(n // 10).astype(np.float32), np.zeros(n, "f4")


def bytes_and_output(n):
    return whole(256, n, n, dtype=np.uint8), np.zeros((n, n), np.uint8)


KERNELS = {
    flat_matrix_product: (lambda n: (uniform(n * n), uniform(n * n), np.zeros(n * n), n), 9, 300),
    sum_of_products: (lambda n: (n,), 30, 4_000),
    sum_as_python_int: (lambda n: (whole(1000, n, dtype=np.int32), n), 30, 5_000),
    count_above: (lambda n: (uniform(n), 0.5, n), 30, 5_000),
    histogram: (lambda n: (whole(256, n, dtype=np.uint8), np.zeros(256, np.int64)), 99, 5_000_000),
    bin_floats: (lambda n: (uniform(n), np.zeros(100, np.int64)), 99, 3_000_000),
    scale_window: (lambda n: (uniform(n), 3, n - 3, n), 30, 4_000),
    shift_backwards: (lambda n: (uniform(n), np.zeros(n), 2 * n), 30, 2_000),
    add_pairs: (lambda n: (uniform(2 * n), np.zeros(n), 4 * n), 30, 1_500),
    differences_with_while: (lambda n: (uniform(n), np.zeros(n), 2 * n), 30, 2_000),
    binary_searches: (searches, 50, 100_000),
    polynomial_hash: (lambda n: (n, 1_000_003), 99, 2_000_000),
    ring_average: (lambda n: (uniform(n), np.zeros(n)), 30, 1_000_000),
    fortran_column_sums: (lambda n: (uniform(n, n).T, np.zeros(n), n), 10, 280),
    strided_dot: (lambda n: (uniform(2 * n)[::2], uniform(3 * n)[::3], n), 20, 2_500),
    blur_bytes: (bytes_and_output, 12, 1_500),
    convolve_float32: (signal_and_taps, 60, 20_000),
    nearest_centres: (lambda n: (uniform(n, 3), uniform(20, 3), np.zeros(n, np.int64)), 9, 90_000),
    knapsack: (lambda n: (1 + whole(50, n), whole(99, n), np.zeros(5 * n, np.int64)), 20, 1_200),
    square_roots: (lambda n: (uniform(n), np.zeros(n), n), 30, 2_000),
    number_items: (lambda n: (np.zeros(n, np.int32), n), 30, 6_000),
    matrix_times_vector: (lambda n: (uniform(n, n), uniform(n), np.zeros(n)), 9, 1_500),
    filter_image: (lambda n: (uniform(n + 4, n + 4), uniform(5, 5), np.zeros((n, n))), 9, 500),
    squared_deviation: (lambda n: (uniform(n), 0.5), 30, 2_000_000),
    trapezoids: (lambda n: (uniform(n), np.sort(uniform(n, seed=2))), 900, 1_000_000),
    darts_in_circle: (lambda n: (n,), 300, 1_000_000),
    edge_strengths: (lambda n: (uniform(n, n), np.zeros((n, n))), 12, 1_000),
}
