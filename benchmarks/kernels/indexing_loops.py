"""Loops whose work is in their indices: bytes and images, tables, graphs, searches and sorts.

`KERNELS` has the same form as in `numeric_loops`. Every second one is `SET_ASIDE`.
"""

import numpy as np

from benchmarks.kernels._inputs import counters, octets, uniform, whole


def to_grey(image, out):
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            red, green, blue = int(image[y, x, 0]), int(image[y, x, 1]), int(image[y, x, 2])
            out[y, x] = (77 * red + 150 * green + 29 * blue) >> 8


def swap_channels(pixels):
    for i in range(0, len(pixels), 4):
        pixels[i], pixels[i + 2] = pixels[i + 2], pixels[i]


def decode_samples(data, out):
    for i in range(len(out)):
        out[i] = int(data[2 * i]) | int(data[2 * i + 1]) << 8


def halve_image(image, out):
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            top = int(image[2 * y, 2 * x]) + int(image[2 * y, 2 * x + 1])
            bottom = int(image[2 * y + 1, 2 * x]) + int(image[2 * y + 1, 2 * x + 1])
            out[y, x] = (top + bottom + 2) // 4


def brighten_channel(channel, amount):
    for y in range(channel.shape[0]):
        for x in range(channel.shape[1]):
            channel[y, x] = min(int(channel[y, x]) + amount, 255)


def repeating_key(data, key):
    for i in range(len(data)):
        data[i] ^= key[i % len(key)]


def apply_permutation(items, order, out):
    for i in range(len(order)):
        out[i] = items[order[i]]


def group_sums(groups, values, sums, sizes):
    for i in range(len(groups)):
        sums[groups[i]] += values[i]
        sizes[groups[i]] += 1


def count_pairs(text, table):
    for i in range(len(text) - 1):
        table[int(text[i]) * 256 + int(text[i + 1])] += 1


def transpose_flat(source, target, rows, columns):
    for k in range(rows * columns):
        target[(k % columns) * rows + k // columns] = source[k]


def keep_positive(items, out):
    kept = 0
    for item in items:
        if item > 0:
            out[kept] = item
            kept += 1
    return kept


def run_lengths(items, lengths):
    runs, i = 0, 0
    while i < len(items):
        j = i + 1
        while j < len(items) and items[j] == items[i]:
            j += 1
        lengths[runs] = j - i
        runs += 1
        i = j
    return runs


def merge_sorted(left, right, out):
    i = j = 0
    while i < len(left) and j < len(right):
        if left[i] <= right[j]:
            out[i + j] = left[i]
            i += 1
        else:
            out[i + j] = right[j]
            j += 1
    return i + j


def bubble_sort(items):
    for end in range(len(items) - 1, 0, -1):
        for i in range(end):
            if items[i] > items[i + 1]:
                items[i], items[i + 1] = items[i + 1], items[i]


def selection_sort(items):
    for i in range(len(items)):
        least = i
        for j in range(i + 1, len(items)):
            if items[j] < items[least]:
                least = j
        items[i], items[least] = items[least], items[i]


def count_matches(text, pattern):
    count = 0
    for start in range(len(text) - len(pattern) + 1):
        k = 0
        while k < len(pattern) and text[start + k] == pattern[k]:
            k += 1
        if k == len(pattern):
            count += 1
    return count


def union_find(parents, left, right):
    parts = len(parents)
    for edge in range(len(left)):
        a, b = left[edge], right[edge]
        while parents[a] != a:
            parents[a] = parents[parents[a]]
            a = parents[a]
        while parents[b] != b:
            parents[b] = parents[parents[b]]
            b = parents[b]
        if a != b:
            parents[a] = b
            parts -= 1
    return parts


def breadth_first(neighbours, depths, queue):
    head, tail = 0, 1
    depths[0] = 1
    while head < tail:
        node = queue[head]
        head += 1
        for other in neighbours[node]:
            if depths[other] == 0:
                depths[other] = depths[node] + 1
                queue[tail] = other
                tail += 1
    return tail


def coin_change(coins, ways):
    ways[0] = 1
    for coin in coins:
        for amount in range(coin, len(ways)):
            ways[amount] = (ways[amount] + ways[amount - coin]) % 1_000_000_007
    return ways[-1]


def common_subsequence(a, b, table):
    for i in range(len(a)):
        for j in range(len(b)):
            if a[i] == b[j]:
                table[i + 1][j + 1] = table[i][j] + 1
            else:
                table[i + 1][j + 1] = max(table[i][j + 1], table[i + 1][j])
    return table[-1, -1]


def increasing_subsequence(items, best):
    for i in range(len(items)):
        best[i] = 1
        for j in range(i):
            if items[j] < items[i] and best[j] + 1 > best[i]:
                best[i] = best[j] + 1


def summed_area(image, table):
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            table[y + 1, x + 1] = image[y, x] + table[y, x + 1] + table[y + 1, x] - table[y, x]


def life_on_torus(board, following):
    n, m = board.shape
    for i in range(n):
        for j in range(m):
            alive = -board[i, j]
            for di in (-1, 0, 1):
                for dj in (-1, 0, 1):
                    alive += board[(i + di) % n, (j + dj) % m]
            following[i, j] = 1 if alive == 3 or (alive == 2 and board[i, j] == 1) else 0


def fenwick_updates(tree, positions):
    for position in positions:
        i = position + 1
        while i < len(tree):
            tree[i] += 1
            i += i & -i


def _two(bound, n):
    return whole(bound, n), whole(bound, n, seed=2)


def _sorted_pair(n):
    return np.sort(uniform(n)), np.sort(uniform(n, seed=2)), np.zeros(2 * n)


KERNELS = {
    to_grey: (lambda n: (octets(n, n, 3), octets(n, n)), 20, 1_200),
    swap_channels: (lambda n: (octets(4 * n),), 40, 1_000_000),
    decode_samples: (lambda n: (octets(2 * n), np.zeros(n, np.uint16)), 99, 3_000_000),
    halve_image: (lambda n: (octets(2 * n, 2 * n), octets(n, n)), 20, 1_000),
    brighten_channel: (lambda n: (octets(n, n, 3)[:, :, 1], 40), 20, 1_200),
    repeating_key: (lambda n: (octets(n), octets(13)), 99, 2_000_000),
    apply_permutation: (lambda n: (uniform(5_000), whole(5_000, n), np.zeros(n)), 99, 1_000_000),
    group_sums: (lambda n: (whole(99, n), uniform(n), np.zeros(99), counters(99)), 99, 1_000_000),
    count_pairs: (lambda n: (octets(n), np.zeros(2**16, np.int32)), 99, 2_000_000),
    transpose_flat: (lambda n: (uniform(n * n), np.zeros(n * n), n, n), 9, 700),
    keep_positive: (lambda n: (uniform(n) - 0.5, np.zeros(n)), 99, 600_000),
    run_lengths: (lambda n: (whole(2, n), counters(n)), 99, 500_000),
    merge_sorted: (_sorted_pair, 40, 300_000),
    bubble_sort: (lambda n: (uniform(n),), 30, 2_000),
    selection_sort: (lambda n: (whole(10**6, n),), 30, 2_500),
    count_matches: (lambda n: (octets(n) % 16, octets(4) % 16), 99, 2_000_000),
    union_find: (lambda n: (np.arange(n), *_two(n, n)), 40, 100_000),
    breadth_first: (lambda n: (whole(n, n, 4), counters(n), counters(n)), 40, 100_000),
    coin_change: (lambda n: (np.arange(1, 100, 3), counters(n)), 120, 40_000),
    common_subsequence: (lambda n: (*_two(4, n), counters(n + 1, n + 1)), 20, 900),
    increasing_subsequence: (lambda n: (uniform(n), counters(n)), 30, 1_500),
    summed_area: (lambda n: (uniform(n, n), np.zeros((n + 1, n + 1))), 12, 900),
    life_on_torus: (lambda n: (whole(2, n, n), counters(n, n)), 9, 400),
    fenwick_updates: (lambda n: (counters(4_097), whole(4_096, n)), 40, 300_000),
}
SET_ASIDE = list(KERNELS)[1::2]
