"""Lists, dicts, sets and heaps that a function makes for itself, as Numba compiles them too."""

import heapq

import numpy as np

from benchmarks.kernels._inputs import uniform, whole


def most_prime_factors(n):
    most = 0
    for k in range(2, n):
        factors, rest, p = [], k, 2
        while p * p <= rest:
            while rest % p == 0:
                factors.append(p)
                rest //= p
            p += 1
        if rest > 1:
            factors.append(rest)
        most = max(most, len(factors))
    return most


def total_depth(edges, n):
    neighbours = [[edges[0, 0]][:0] for _ in range(n)]
    for k in range(len(edges)):
        neighbours[edges[k, 0]].append(edges[k, 1])
        neighbours[edges[k, 1]].append(edges[k, 0])
    depth, queue = [-1] * n, [edges[0, 0]]
    depth[queue[0]] = 0
    for node in queue:
        for other in neighbours[node]:
            if depth[other] < 0:
                depth[other] = depth[node] + 1
                queue.append(other)
    return sum(depth)


def dijkstra(targets, costs):
    best = np.full(len(targets), np.inf)
    best[targets[0, 0]] = 0.0
    frontier = [(0.0 * costs[0, 0], targets[0, 0])]
    while frontier:
        cost, node = heapq.heappop(frontier)
        if cost <= best[node]:
            for k in range(targets.shape[1]):
                if cost + costs[node, k] < best[targets[node, k]]:
                    best[targets[node, k]] = cost + costs[node, k]
                    heapq.heappush(frontier, (cost + costs[node, k], targets[node, k]))
    return best


def distinct_pairs(tokens):
    counts = {}
    for i in range(len(tokens) - 1):
        pair = tokens[i], tokens[i + 1]
        if pair in counts:
            counts[pair] += 1
        else:
            counts[pair] = 1
    return len(counts)


def longest_distinct_run(items):
    window, left, longest = set(), 0, 0
    for right in range(len(items)):
        while items[right] in window:
            window.remove(items[left])
            left += 1
        window.add(items[right])
        longest = max(longest, right - left + 1)
    return longest


def common_subsequence(a, b):
    table = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            if a[i - 1] == b[j - 1]:
                table[i][j] = table[i - 1][j - 1] + 1
            else:
                table[i][j] = max(table[i - 1][j], table[i][j - 1])
    return table[-1][-1]


def hull_size(xs, ys):
    points = sorted([(xs[i], ys[i]) for i in range(len(xs))])
    hull = [points[0]]
    for x, y in points[1:]:
        while len(hull) > 1:
            (ax, ay), (bx, by) = hull[-2], hull[-1]
            if (bx - ax) * (y - ay) < (by - ay) * (x - ax):
                break
            hull.pop()
        hull.append((x, y))
    return len(hull)


def list_sieve(n):
    is_prime = [True] * n
    for p in range(2, n):
        if is_prime[p]:
            for multiple in range(p * p, n, p):
                is_prime[multiple] = False
    return len([p for p in range(2, n) if is_prime[p]])


def list_knapsack(weights, room):
    best = [0] * (room + 1)
    for k in range(len(weights)):
        weight = int(weights[k])
        for left in range(room, weight - 1, -1):
            best[left] = max(best[left], best[left - weight] + k)
    return best[room]


def list_product(a):
    n = len(a)
    rows = [[a[i, j] for j in range(n)] for i in range(n)]
    out = [[0.0 * a[0, 0]] * n for _ in range(n)]
    for i in range(n):
        for k in range(n):
            for j in range(n):
                out[i][j] += rows[i][k] * rows[k][j]
    return out[n // 2][n // 3]


def next_greater(values):
    waiting, found = [0], [-1] * len(values)
    for i in range(1, len(values)):
        while waiting and values[waiting[-1]] < values[i]:
            found[waiting.pop()] = i
        waiting.append(i)
    return np.array(found)


def bubbled_median(values):
    items = list(values)
    for done in range(len(items)):
        for j in range(len(items) - 1 - done):
            if items[j] > items[j + 1]:
                items[j], items[j + 1] = items[j + 1], items[j]
    return items[len(items) // 2]


def live_cells(generations):
    alive = {(0, 1), (1, 0), (1, 1), (1, 2), (2, 0)}
    for _ in range(generations):
        near = {(0, 0): 0}
        for x, y in alive:
            for i in range(-1, 2):
                for j in range(-1, 2):
                    near[x + i, y + j] = near.get((x + i, y + j), 0) + 1
        living = [at for at, n in near.items() if n == 3 or (n == 4 and at in alive)]
        alive = set(living)
    return len(alive)


KERNELS = {
    most_prime_factors: (lambda n: (n,), 300, 30_000),
    total_depth: (lambda n: (whole(n, 4 * n, 2), n), 50, 20_000),
    dijkstra: (lambda n: (whole(n, n, 8), uniform(n, 8)), 50, 20_000),
    distinct_pairs: (lambda n: (whole(100, n),), 200, 200_000),
    longest_distinct_run: (lambda n: (whole(5_000, n),), 300, 150_000),
    common_subsequence: (lambda n: (whole(4, n), whole(4, n, seed=2)), 20, 700),
    hull_size: (lambda n: (uniform(n), uniform(n, seed=2)), 60, 60_000),
    list_sieve: (lambda n: (n,), 100, 1_000_000),
    list_knapsack: (lambda n: (whole(50, 200) + 1, n), 60, 20_000),
    list_product: (lambda n: (uniform(n, n),), 5, 100),
    next_greater: (lambda n: (uniform(n),), 50, 400_000),
    bubbled_median: (lambda n: (uniform(n),), 20, 2_000),
    live_cells: (lambda n: (n,), 10, 300),
}
