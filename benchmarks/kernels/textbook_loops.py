"""Algorithms as a textbook writes them, with no power of a float. None was tuned for.

`KERNELS` has the same form as in `numeric_loops`.
"""

import math

import numpy as np

from benchmarks.kernels._inputs import counters, uniform, whole


def moving_average(x, w, out):
    for i in range(len(x) - w + 1):
        s = 0.0
        for j in range(i, i + w):
            s += x[j]
        out[i] = s / w


def rolling_max(x, w, out):
    for i in range(len(x)):
        m = x[i]
        for j in range(max(0, i - w + 1), i):
            if x[j] > m:
                m = x[j]
        out[i] = m


def autocorrelation(x, out):
    n = len(x)
    for lag in range(len(out)):
        s = 0.0
        for i in range(n - lag):
            s += x[i] * x[i + lag]
        out[lag] = s / n


def count_inversions(a):
    c = 0
    for i in range(len(a)):
        for j in range(i + 1, len(a)):
            if a[i] > a[j]:
                c += 1
    return c


def happy_numbers(n):
    count = 0
    for i in range(1, n):
        x = i
        while x != 1 and x != 4:
            s = 0
            while x:
                d = x % 10
                s += d * d
                x //= 10
            x = s
        if x == 1:
            count += 1
    return count


def perfect_numbers(n):
    found = 0
    for i in range(2, n):
        s = 1
        d = 2
        while d * d <= i:
            if i % d == 0:
                s += d
                if d * d != i:
                    s += i // d
            d += 1
        if s == i:
            found += 1
    return found


def lu_in_place(a):
    n = a.shape[0]
    for k in range(n):
        for i in range(k + 1, n):
            a[i, k] /= a[k, k]
            for j in range(k + 1, n):
                a[i, j] -= a[i, k] * a[k, j]


def back_substitute(u, b, x):
    n = len(b)
    for i in range(n - 1, -1, -1):
        s = b[i]
        for j in range(i + 1, n):
            s -= u[i, j] * x[j]
        x[i] = s / u[i, i]


def ijk_product(a, b, c):
    for i in range(a.shape[0]):
        for j in range(b.shape[1]):
            s = 0.0
            for k in range(a.shape[1]):
                s += a[i, k] * b[k, j]
            c[i, j] = s


def covariance(x, c):
    n, m = x.shape
    for i in range(m):
        for j in range(i + 1):
            s = 0.0
            for k in range(n):
                s += x[k, i] * x[k, j]
            c[i, j] = c[j, i] = s / n


def row_cumsum(a, out):
    for i in range(a.shape[0]):
        s = 0.0
        for j in range(a.shape[1]):
            s += a[i, j]
            out[i, j] = s


def logistic_map(r, out, steps):
    for i in range(len(r)):
        x = 0.5
        for _ in range(steps):
            x = r[i] * x * (1.0 - x)
        out[i] = x


def nbody(pos, mass, acc):
    n = len(mass)
    for i in range(n):
        ax = ay = az = 0.0
        for j in range(n):
            if i != j:
                dx = pos[j, 0] - pos[i, 0]
                dy = pos[j, 1] - pos[i, 1]
                dz = pos[j, 2] - pos[i, 2]
                r2 = dx * dx + dy * dy + dz * dz
                f = mass[j] / (r2 * math.sqrt(r2))
                ax += f * dx
                ay += f * dy
                az += f * dz
        acc[i, 0] = ax
        acc[i, 1] = ay
        acc[i, 2] = az


def dtw(a, b, d):
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            d[i, j] = abs(a[i - 1] - b[j - 1]) + min(d[i - 1, j], d[i, j - 1], d[i - 1, j - 1])
    return d[-1, -1]


def max_subarray(a):
    best = cur = a[0]
    for i in range(1, len(a)):
        cur = max(a[i], cur + a[i])
        best = max(best, cur)
    return best


def matrix_chain(p, m):
    n = len(p) - 1
    for length in range(2, n + 1):
        for i in range(n - length + 1):
            j = i + length - 1
            best = 10**18
            for k in range(i, j):
                q = m[i, k] + m[k + 1, j] + p[i] * p[k + 1] * p[j + 1]
                if q < best:
                    best = q
            m[i, j] = best
    return m[0, n - 1]


def subset_sum(items, reach):
    reach[0] = True
    for x in items:
        for s in range(len(reach) - 1, x - 1, -1):
            if reach[s - x]:
                reach[s] = True


def gauss_seidel(u, sweeps):
    n, m = u.shape
    for _ in range(sweeps):
        for i in range(1, n - 1):
            for j in range(1, m - 1):
                u[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])


def poly_multiply(a, b, c):
    for i in range(len(a)):
        for j in range(len(b)):
            c[i + j] += a[i] * b[j]


def modular_sum(n, k):
    mod = 10**9 + 7
    ans = 0
    for i in range(1, n + 1):
        base, e, res = i, k, 1
        while e > 0:
            if e & 1:
                res = res * base % mod
            base = base * base % mod
            e >>= 1
        ans = (ans + res) % mod
    return ans


def closest_pair(x, y):
    best = math.inf
    for i in range(len(x)):
        for j in range(i):
            d = math.sqrt((x[i] - x[j]) * (x[i] - x[j]) + (y[i] - y[j]) * (y[i] - y[j]))
            if d < best:
                best = d
    return best


def three_sum(a):
    c = 0
    n = len(a)
    for i in range(n):
        for j in range(i + 1, n):
            for k in range(j + 1, n):
                if a[i] + a[j] + a[k] == 0:
                    c += 1
    return c


def lagrange(xs, ys, q, out):
    for t in range(len(q)):
        total = 0.0
        for i in range(len(xs)):
            term = ys[i]
            for j in range(len(xs)):
                if j != i:
                    term *= (q[t] - xs[j]) / (xs[i] - xs[j])
            total += term
        out[t] = total


def column_stats(a, mean, var):
    n, m = a.shape
    for j in range(m):
        s = 0.0
        for i in range(n):
            s += a[i, j]
        mean[j] = s / n
        v = 0.0
        for i in range(n):
            v += (a[i, j] - mean[j]) * (a[i, j] - mean[j])
        var[j] = v / n


def transitive_closure(r):
    n = len(r)
    for k in range(n):
        for i in range(n):
            for j in range(n):
                r[i, j] = r[i, j] or (r[i, k] and r[k, j])


def pascal_mod(c, n):
    for i in range(n):
        c[i, 0] = 1
        for j in range(1, i + 1):
            c[i, j] = (c[i - 1, j - 1] + c[i - 1, j]) % 1000000007


def ema_rows(a, out, alpha):
    for i in range(a.shape[0]):
        out[i, 0] = a[i, 0]
        for t in range(1, a.shape[1]):
            out[i, t] = alpha * a[i, t] + (1 - alpha) * out[i, t - 1]


def prim(w, dist, used):
    n = len(w)
    total = 0.0
    dist[0] = 0.0
    for _ in range(n):
        u = -1
        for v in range(n):
            if not used[v] and (u < 0 or dist[v] < dist[u]):
                u = v
        used[u] = True
        total += dist[u]
        for v in range(n):
            if not used[v] and w[u, v] < dist[v]:
                dist[v] = w[u, v]
    return total


def _two_series(n):
    table = np.full((n + 1, n + 1), np.inf)
    table[0, 0] = 0
    return uniform(n), uniform(n, seed=2), table


KERNELS = {
    moving_average: (lambda n: (uniform(n), 20, np.zeros(n)), 90, 200_000),
    rolling_max: (lambda n: (uniform(n), 20, np.zeros(n)), 90, 200_000),
    autocorrelation: (lambda n: (uniform(n), np.zeros(50)), 90, 50_000),
    count_inversions: (lambda n: (uniform(n),), 50, 5000),
    happy_numbers: (lambda n: (n,), 90, 60_000),
    perfect_numbers: (lambda n: (n,), 90, 20_000),
    lu_in_place: (lambda n: (uniform(n, n) + n * np.eye(n),), 20, 300),
    back_substitute: (lambda n: (uniform(n, n) + n * np.eye(n), uniform(n), np.zeros(n)), 20, 1500),
    ijk_product: (lambda n: (uniform(n, n), uniform(n, n), np.zeros((n, n))), 20, 180),
    covariance: (lambda n: (uniform(n, 50), np.zeros((50, 50))), 20, 2000),
    row_cumsum: (lambda n: (uniform(n, n), np.ones((n, n))), 20, 700),
    logistic_map: (lambda n: (3 + uniform(n), np.zeros(n), 200), 40, 10000),
    nbody: (lambda n: (uniform(n, 3), uniform(n), np.zeros((n, 3))), 40, 1000),
    dtw: (_two_series, 30, 1000),
    max_subarray: (lambda n: (whole(20, n) - 10,), 90, 2_000_000),
    matrix_chain: (lambda n: (whole(49, n + 1) + 1, counters(n, n)), 30, 300),
    subset_sum: (lambda n: (whole(199, 100) + 1, np.zeros(n, bool)), 300, 50_000),
    gauss_seidel: (lambda n: (uniform(n, n), 10), 12, 300),
    poly_multiply: (lambda n: (uniform(n), uniform(n), np.zeros(2 * n)), 30, 3000),
    modular_sum: (lambda n: (n, 1000003), 50, 50_000),
    closest_pair: (lambda n: (uniform(n), uniform(n, seed=2)), 50, 2000),
    three_sum: (lambda n: (whole(1998, n) - 999,), 30, 500),
    lagrange: (lambda n: (np.arange(12.0), uniform(12), uniform(n), np.zeros(n)), 30, 20000),
    column_stats: (lambda n: (uniform(n, 100), np.zeros(100), np.zeros(100)), 30, 5000),
    transitive_closure: (lambda n: (uniform(n, n) < 1 / n,), 20, 200),
    pascal_mod: (lambda n: (counters(n, n), n), 40, 1500),
    ema_rows: (lambda n: (uniform(n, n), np.ones((n, n)), 0.1), 20, 700),
    prim: (lambda n: (uniform(n, n), np.full(n, 9.0), np.zeros(n, bool)), 40, 1200),
}
