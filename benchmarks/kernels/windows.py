"""Plain loops over windows and stencils that test their own edges, in the usual spellings.

`KERNELS` has the same form as in `numeric_loops`. Outputs are filled beforehand, so that no page
fault is timed.
"""

import numpy as np

from benchmarks.kernels._inputs import counters, octets, uniform, whole


def box_mean(image, out):
    n, m = image.shape
    for i in range(n):
        for j in range(m):
            total = 0.0
            count = 0
            for di in range(-1, 2):
                for dj in range(-1, 2):
                    if 0 <= i + di < n and 0 <= j + dj < m:
                        total += image[i + di, j + dj]
                        count += 1
            out[i, j] = total / count


def life_with_walls(grid, new):
    n, m = grid.shape
    for i in range(n):
        for j in range(m):
            alive = 0
            for di in range(-1, 2):
                for dj in range(-1, 2):
                    if di == 0 and dj == 0:
                        continue
                    ni, nj = i + di, j + dj
                    if ni < 0 or ni >= n or nj < 0 or nj >= m:
                        continue
                    alive += grid[ni, nj]
            new[i, j] = 1 if alive == 3 or (alive == 2 and grid[i, j] == 1) else 0


def dilate(image, out, radius):
    n, m = image.shape
    for i in range(n):
        for j in range(m):
            best = image[i, j]
            for di in range(-radius, radius + 1):
                for dj in range(-radius, radius + 1):
                    if i + di >= 0 and i + di < n and j + dj >= 0 and j + dj < m:
                        best = max(best, image[i + di, j + dj])
            out[i, j] = best


def neighbour_sums(a, out):
    n, m = a.shape
    for i in range(n):
        for j in range(m):
            total = 0.0
            if i > 0:
                total += a[i - 1, j]
            if i < n - 1:
                total += a[i + 1, j]
            if j > 0:
                total += a[i, j - 1]
            if j < m - 1:
                total += a[i, j + 1]
            out[i, j] = total


def heat_with_fixed_ends(u, new, r, steps):
    n = len(u)
    for _ in range(steps):
        for i in range(n):
            if i == 0 or i == n - 1:
                new[i] = u[i]
            else:
                new[i] = u[i] + r * (u[i - 1] - 2 * u[i] + u[i + 1])
        for i in range(n):
            u[i] = new[i]


def plate_with_fixed_rim(u, new):
    n, m = u.shape
    for i in range(n):
        for j in range(m):
            if i == 0 or j == 0 or i == n - 1 or j == m - 1:
                new[i, j] = u[i, j]
            else:
                new[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])


def gradient(y, dx, out):
    n = len(y)
    for i in range(n):
        if i == 0:
            out[i] = (y[1] - y[0]) / dx
        elif i == n - 1:
            out[i] = (y[i] - y[i - 1]) / dx
        else:
            out[i] = (y[i + 1] - y[i - 1]) / (2 * dx)


def clamped_filter(signal, taps, out):
    n, half = len(signal), len(taps) // 2
    for i in range(n):
        total = 0.0
        for k in range(-half, half + 1):
            total += taps[k + half] * signal[min(max(i + k, 0), n - 1)]
        out[i] = total


def clamped_blur(image, out):
    n, m = image.shape
    for i in range(n):
        for j in range(m):
            total = 0.0
            for di in range(-1, 2):
                for dj in range(-1, 2):
                    y = min(max(i + di, 0), n - 1)
                    x = min(max(j + dj, 0), m - 1)
                    total += image[y, x]
            out[i, j] = total / 9


def clamped_laplacian(a, out):
    n, m = a.shape
    for i in range(n):
        for j in range(m):
            up, down = max(i - 1, 0), min(i + 1, n - 1)
            left = j - 1 if j > 0 else 0
            right = j + 1 if j < m - 1 else m - 1
            out[i, j] = a[up, j] + a[down, j] + a[i, left] + a[i, right] - 4 * a[i, j]


def causal_filter(x, taps, y):
    for i in range(len(x)):
        total = 0.0
        for k in range(len(taps)):
            if i - k >= 0:
                total += taps[k] * x[i - k]
        y[i] = total


def count_peaks(a):
    n, peaks = len(a), 0
    for i in range(n):
        if (i == 0 or a[i] > a[i - 1]) and (i == n - 1 or a[i] > a[i + 1]):
            peaks += 1
    return peaks


def cheapest_path(cost, best):
    n, m = cost.shape
    for i in range(n):
        for j in range(m):
            if i == 0 and j == 0:
                best[i, j] = cost[i, j]
            elif i == 0:
                best[i, j] = best[i, j - 1] + cost[i, j]
            elif j == 0:
                best[i, j] = best[i - 1, j] + cost[i, j]
            else:
                best[i, j] = min(best[i - 1, j], best[i, j - 1]) + cost[i, j]
    return best[n - 1, m - 1]


def knapsack_table(weights, values, table):
    n, capacity = len(weights), table.shape[1] - 1
    for i in range(1, n + 1):
        for w in range(capacity + 1):
            if weights[i - 1] <= w:
                table[i, w] = max(table[i - 1, w], table[i - 1, w - weights[i - 1]] + values[i - 1])
            else:
                table[i, w] = table[i - 1, w]
    return table[n, capacity]


def ring_diffusion(u, new):
    n = len(u)
    for i in range(n):
        left = i - 1
        if left < 0:
            left = n - 1
        right = i + 1
        if right == n:
            right = 0
        new[i] = u[i] + 0.1 * (u[left] - 2 * u[i] + u[right])


def window_sums(a, half, out):
    n = len(a)
    for i in range(n):
        total = 0.0
        for j in range(max(0, i - half), min(n, i + half + 1)):
            total += a[j]
        out[i] = total


def like_neighbours(grid, out):
    n, m = grid.shape
    for r in range(n):
        for c in range(m):
            count = 0
            for dr, dc in [(-1, 0), (1, 0), (0, -1), (0, 1)]:
                nr, nc = r + dr, c + dc
                if 0 <= nr < n and 0 <= nc < m and grid[nr, nc] == grid[r, c]:
                    count += 1
            out[r, c] = count


def count_mines(mines, out):
    n, m = mines.shape
    for i in range(n):
        for j in range(m):
            count = 0
            for y in range(max(0, i - 1), min(n, i + 2)):
                for x in range(max(0, j - 1), min(m, j + 2)):
                    count += mines[y, x]
            out[i, j] = count


def rolling_mean(a, window, out):
    for i in range(len(a)):
        if i < window - 1:
            out[i] = np.nan
        else:
            total = 0.0
            for k in range(i - window + 1, i + 1):
                total += a[k]
            out[i] = total / window


def sums_on_small_boards(boards, out):
    count, n, m = boards.shape
    for b in range(count):
        for i in range(n):
            for j in range(m):
                total = 0
                for di in range(-1, 2):
                    for dj in range(-1, 2):
                        if 0 <= i + di < n and 0 <= j + dj < m:
                            total += boards[b, i + di, j + dj]
                out[b, i, j] = total


def _boards(*shape):
    return whole(2, *shape), whole(2, *shape)


def _planes(n):
    return uniform(n, n), np.ones((n, n))


def _lines(n):
    return uniform(n), np.ones(n)


KERNELS = {
    box_mean: (_planes, 40, 400),
    life_with_walls: (lambda n: _boards(n, n), 40, 400),
    dilate: (lambda n: (octets(n, n), octets(n, n), 2), 40, 300),
    neighbour_sums: (_planes, 40, 600),
    heat_with_fixed_ends: (lambda n: (*_lines(n), 0.2, n // 4), 40, 3_000),
    plate_with_fixed_rim: (_planes, 40, 600),
    gradient: (lambda n: (uniform(n), 0.1, np.ones(n)), 100, 500_000),
    clamped_filter: (lambda n: (uniform(n), uniform(9), np.ones(n)), 100, 200_000),
    clamped_blur: (_planes, 40, 400),
    clamped_laplacian: (_planes, 40, 600),
    causal_filter: (lambda n: (uniform(n), uniform(32), np.ones(n)), 100, 80_000),
    count_peaks: (lambda n: (uniform(n),), 100, 400_000),
    cheapest_path: (lambda n: (whole(100, n, n), whole(2, n, n)), 40, 800),
    knapsack_table: (
        lambda n: (whole(50, n) + 1, whole(100, n, seed=2), counters(n + 1, 10 * n)),
        10,
        250,
    ),
    ring_diffusion: (_lines, 100, 400_000),
    window_sums: (lambda n: (uniform(n), 5, np.ones(n)), 100, 200_000),
    like_neighbours: (lambda n: _boards(n, n), 40, 400),
    count_mines: (lambda n: _boards(n, n), 40, 400),
    rolling_mean: (lambda n: (uniform(n), 20, np.ones(n)), 100, 100_000),
    sums_on_small_boards: (lambda n: _boards(n, 8, 8), 3, 2_000),
}
