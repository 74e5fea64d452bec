"""Kernels that call NumPy on a row, a window or a 3-vector in each iteration.

KERNELS maps each to (make_arguments, size checked against CPython, size timed). Those in HELD_OUT
were not timed while the library was tuned.
"""

import numpy as np

# Geometry


def face_normals(corners, faces):
    normals = np.empty((len(faces), 3))
    for f in range(len(faces)):
        a, b, c = corners[faces[f, 0]], corners[faces[f, 1]], corners[faces[f, 2]]
        normal = np.cross(b - a, c - a)
        normals[f] = normal / np.linalg.norm(normal)
    return normals


def ray_hits(origins, direction, centres):
    hits = 0
    for origin in origins:
        for centre in centres:
            offset = origin - centre
            along = np.dot(offset, direction)
            if along * along - np.dot(offset, offset) + 0.05 > 0:
                hits += 1
    return hits


def rotate_points(points, rotation, shift):
    moved = np.empty_like(points)
    for i in range(len(points)):
        moved[i] = rotation @ points[i] + shift
    return moved


def boris_push(velocity, field, steps):
    for _ in range(steps):
        half = velocity + np.cross(velocity, field)
        velocity = velocity + np.cross(half, field) * (2 / (1 + np.dot(field, field)))
    return velocity


def inertia_tensor(points, masses):
    tensor = np.zeros((3, 3))
    for i in range(len(points)):
        tensor += masses[i] * np.outer(points[i], points[i])
    return tensor, np.trace(tensor)


def element_centres(corners, faces):
    centres = np.empty((len(faces), 3))
    for f in range(len(faces)):
        centres[f] = corners[faces[f]].sum(axis=0) / 3
    return centres


# Sparse products and factorisations


def sparse_product(values, columns, starts, x):
    y = np.empty(len(starts) - 1)
    for i in range(len(y)):
        row = slice(starts[i], starts[i + 1])
        y[i] = np.dot(values[row], x[columns[row]])
    return y


def sparse_transposed_product(values, columns, starts, x):
    y = np.zeros(len(x))
    for i in range(len(starts) - 1):
        low, high = starts[i], starts[i + 1]
        y[columns[low:high]] += values[low:high] * x[i]
    return y


def cholesky(a):
    factor = np.zeros_like(a)
    for i in range(len(a)):
        for j in range(i):
            factor[i, j] = (a[i, j] - np.dot(factor[i, :j], factor[j, :j])) / factor[j, j]
        factor[i, i] = np.sqrt(a[i, i] - np.dot(factor[i, :i], factor[i, :i]))
    return factor


def doolittle(a):
    for i in range(len(a)):
        for j in range(i):
            a[i, j] = (a[i, j] - np.dot(a[i, :j], a[:j, j])) / a[j, j]
        for j in range(i, len(a)):
            a[i, j] -= np.dot(a[i, :i], a[:i, j])


def gram_schmidt(bases):
    for basis in bases:
        for i in range(len(basis)):
            for j in range(i):
                basis[i] -= np.dot(basis[i], basis[j]) * basis[j]
            basis[i] /= np.linalg.norm(basis[i])


def gauss_seidel(a, b, sweeps):
    x = np.zeros(len(b))
    for _ in range(sweeps):
        for i in range(len(b)):
            x[i] += (b[i] - a[i] @ x) / a[i, i]
    return x


def pivot_rows(matrices):
    pivots = np.empty(matrices.shape[:2], np.int64)
    for m in range(len(matrices)):
        for k in range(matrices.shape[1]):
            pivots[m, k] = k + np.argmax(np.abs(matrices[m, k:, k]))
    return pivots


# Rolling windows


def rolling_variance(series, width):
    out = np.empty(len(series) - width)
    for i in range(len(out)):
        out[i] = np.var(series[i : i + width])
    return out


def rolling_gappy_mean(series, width):
    out = np.empty(len(series) - width)
    for i in range(len(out)):
        out[i] = np.nanmean(series[i : i + width])
    return out


def median_filter(image):
    out = np.zeros_like(image)
    for i in range(1, image.shape[0] - 1):
        for j in range(1, image.shape[1] - 1):
            out[i, j] = np.median(image[i - 1 : i + 2, j - 1 : j + 2])
    return out


def hampel(series, width):
    out = np.empty(len(series) - width)
    for i in range(len(out)):
        window = series[i : i + width]
        out[i] = np.median(np.abs(window - np.median(window)))
    return out


def days_since_high(series, width):
    out = np.empty(len(series) - width, np.int64)
    for i in range(len(out)):
        out[i] = width - series[i : i + width].argmax()
    return out


def finite_impulse_response(series, taps):
    out = np.empty(len(series) - len(taps))
    for i in range(len(out)):
        out[i] = np.dot(series[i : i + len(taps)], taps)
    return out


# Learning and filtering


def k_means(points, centres, rounds):
    labels = np.empty(len(points), np.int64)
    for _ in range(rounds):
        for i in range(len(points)):
            labels[i] = np.argmin(((centres - points[i]) ** 2).sum(axis=1))
        for k in range(len(centres)):
            members = points[labels == k]
            centres[k] = members.sum(axis=0) / max(len(members), 1)
    return labels


def kalman(readings, transition, sensor, noise):
    state, covariance = np.zeros(len(sensor)), noise.copy()
    for reading in readings:
        state = transition @ state
        covariance = transition @ covariance @ transition.T + noise
        spread = covariance @ sensor
        gain = spread / (np.dot(sensor, spread) + 1.0)
        state = state + gain * (reading - np.dot(sensor, state))
        covariance = covariance - np.outer(gain, spread)
    return state


def softmax_loss(features, weights, labels):
    loss = 0.0
    for i in range(len(features)):
        scores = weights @ features[i]
        odds = np.exp(scores - scores.max())
        loss -= np.log(odds[labels[i]] / odds.sum())
    return loss


def nearest_by_cosine(queries, items):
    nearest, scores = np.empty(len(queries), np.int64), np.empty(len(items))
    for i, query in enumerate(queries):
        for j, item in enumerate(items):
            scores[j] = np.dot(query, item) / (np.linalg.norm(query) * np.linalg.norm(item))
        nearest[i] = scores.argmax()
    return nearest


def viterbi(transition, emissions):
    scores, back = emissions[0].copy(), np.zeros(emissions.shape, np.int64)
    for t in range(1, len(emissions)):
        previous = scores.copy()
        for state in range(len(scores)):
            ways = previous + transition[:, state]
            back[t, state] = np.argmax(ways)
            scores[state] = ways.max() + emissions[t, state]
    return back


def clipped_descent(features, targets):
    weights = np.zeros(features.shape[1])
    for i in range(len(features)):
        gradient = (np.dot(weights, features[i]) - targets[i]) * features[i]
        weights -= 0.01 * np.clip(gradient, -0.2, 0.2)
    return weights


def chain_products(matrices):
    product = matrices[0].copy()
    for matrix in matrices:
        product = product @ matrix
        product /= np.trace(product)
    return product


# Masks and searches


def gains(table):
    out = np.empty(len(table))
    for i, row in enumerate(table):
        out[i] = row[row > 0.5].sum() + np.where(row < 0.2, row, 0.0).sum()
    return out


def threshold_rows(table):
    for row in table:
        row[row < row.mean()] = 0.0


def bin_by_edges(samples, edges):
    counts = np.zeros(len(edges) + 1, np.int64)
    for sample in samples:
        counts[np.searchsorted(edges, sample)] += 1
    return counts


def survival(hazards):
    out = np.empty(len(hazards))
    for i, row in enumerate(hazards):
        out[i] = np.cumprod(1 - row).sum() + np.prod(row) if row.all() else 0.0
    return out


def _reals(*shape, seed=0):
    return np.random.default_rng(seed).random(shape)


def _mesh(n):
    first = np.random.default_rng(0).integers(0, 900, (n, 1))
    return _reals(1000, 3), first + np.array([0, 17, 64])


def _sparse(n):
    random = np.random.default_rng(0)
    starts = np.concatenate(([0], np.cumsum(random.integers(3, 12, n))))
    columns = (np.arange(starts[-1]) * 7) % n
    return _reals(starts[-1]), columns, starts, _reals(n, seed=1)


def _definite(n):
    return (a := _reals(n, n)) + a.T + 2 * n * np.eye(n)


def _gappy(n):
    return np.where(_reals(n, seed=1) < 0.1, np.nan, _reals(n)), 20


def _classes(n):
    return _reals(n, 12), _reals(6, 12, seed=1), np.arange(n) % 6


KERNELS = {
    face_normals: (_mesh, 20, 20_000),
    ray_hits: (lambda n: (_reals(n, 3), np.ones(3) / 3**0.5, _reals(20, 3, seed=1)), 9, 2_000),
    rotate_points: (lambda n: (_reals(n, 3), _reals(3, 3, seed=1), _reals(3)), 20, 40_000),
    boris_push: (lambda n: (_reals(3), _reals(3, seed=1) / 9, n), 20, 20_000),
    inertia_tensor: (lambda n: (_reals(n, 3), _reals(n, seed=1)), 20, 30_000),
    element_centres: (_mesh, 20, 20_000),
    sparse_product: (_sparse, 30, 30_000),
    sparse_transposed_product: (_sparse, 30, 30_000),
    cholesky: (lambda n: (_definite(n),), 9, 300),
    doolittle: (lambda n: (_definite(n),), 9, 150),
    gram_schmidt: (lambda n: (_reals(n, 6, 6) + 2 * np.eye(6),), 3, 2_000),
    gauss_seidel: (lambda n: (_definite(n), _reals(n), 400), 5, 100),
    pivot_rows: (lambda n: (_reals(n, 8, 8),), 5, 8_000),
    rolling_variance: (lambda n: (_reals(n), 30), 50, 100_000),
    rolling_gappy_mean: (_gappy, 50, 100_000),
    median_filter: (lambda n: (_reals(n, n),), 8, 150),
    hampel: (lambda n: (_reals(n), 30), 50, 6_000),
    days_since_high: (lambda n: (_reals(n), 50), 80, 60_000),
    finite_impulse_response: (lambda n: (_reals(n), _reals(64, seed=1)), 90, 100_000),
    k_means: (lambda n: (_reals(n, 4), _reals(8, 4, seed=1), 4), 40, 4_000),
    kalman: (lambda n: (_reals(n), _reals(4, 4) / 4, _reals(4), np.eye(4)), 20, 5_000),
    softmax_loss: (_classes, 20, 20_000),
    nearest_by_cosine: (lambda n: (_reals(n, 32), _reals(100, 32, seed=1)), 5, 200),
    viterbi: (lambda n: (_reals(12, 12), _reals(n, 12, seed=1)), 9, 4_000),
    clipped_descent: (lambda n: (_reals(n, 10), _reals(n, seed=1)), 20, 30_000),
    chain_products: (lambda n: (_reals(n, 8, 8),), 9, 10_000),
    gains: (lambda n: (_reals(n, 24),), 9, 20_000),
    threshold_rows: (lambda n: (_reals(n, 24),), 9, 20_000),
    bin_by_edges: (lambda n: (_reals(n), np.linspace(0, 1, 100)), 50, 100_000),
    survival: (lambda n: (_reals(n, 12),), 9, 30_000),
}
HELD_OUT = list(KERNELS)[2::3]
