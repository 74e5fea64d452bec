"""Numeric programs as people write them, with no thought for a compiler."""

import cmath
import enum
import functools
import math
import operator
from collections import namedtuple
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import hooplc

PROGRAMS = {}
_random = np.random.default_rng(0)
_vector, _matrix = _random.random(16), _random.random((6, 6))
_spd = _matrix @ _matrix.T + np.eye(6)


def tried_on(*cases):
    def add(function):
        PROGRAMS[function] = cases
        return function

    return add


@tried_on((-0.5 + 0.6j, 50), (2j, 5))
def escape_time(c, limit):
    z = 0j
    for n in range(limit):
        if abs(z) > 2:
            return n
        z = z**2 + c
    return limit


@tried_on((_vector,))
def slow_transform(x):
    n = len(x)
    out = np.zeros(n, dtype=complex)
    for k in range(n):
        out[k] = sum(x[j] * cmath.exp(-2j * math.pi * k * j / n) for j in range(n))
    return out


@tried_on((_vector.astype(complex),))
def fast_transform(x):
    n = len(x)
    if n <= 1:
        return x
    even, odd = fast_transform(x[::2]), fast_transform(x[1::2])
    twiddled = np.exp(-2j * np.pi * np.arange(n // 2) / n) * odd
    return np.concatenate([even + twiddled, even - twiddled])


@tried_on((97,), (2**31 - 1,), (561,), (2**61 - 1,))
def is_prime(n):
    if any(n % p == 0 for p in (2, 3, 5, 7, 11)):
        return n in (2, 3, 5, 7, 11)
    d, s = n - 1, 0
    while not d & 1:
        d, s = d >> 1, s + 1
    return all(
        pow(a, d, n) == 1 or any(pow(a, d << r, n) == n - 1 for r in range(s)) for a in (2, 7, 61)
    )


@tried_on((100,))
def sieve(n):
    prime = np.ones(n + 1, dtype=bool)
    prime[:2] = False
    for p in range(2, math.isqrt(n) + 1):
        if prime[p]:
            prime[p * p :: p] = False
    return np.nonzero(prime)[0]


@tried_on((_spd, _vector[:6]))
def conjugate_gradient(a, b, x0=None, tolerance=1e-8):
    x = np.zeros_like(b) if x0 is None else x0.copy()
    r = b - a @ x
    p, size = r.copy(), r @ r
    for _ in range(3):
        ap = a @ p
        alpha = size / (p @ ap)
        x += alpha * p
        r -= alpha * ap
        if np.linalg.norm(r) < tolerance:
            break
        size, previous = r @ r, size
        p = r + size / previous * p
    return x


@tried_on((_matrix, _vector[:6]), (np.zeros((2, 2)), np.ones(2)))
def gauss(a, b):
    n = len(b)
    m = np.hstack([a, b.reshape(-1, 1)])
    for k in range(n):
        pivot = k + np.argmax(np.abs(m[k:, k]))
        if m[pivot, k] == 0:
            raise np.linalg.LinAlgError(f"singular at column {k}")
        m[[k, pivot]] = m[[pivot, k]]
        m[k + 1 :] -= np.outer(m[k + 1 :, k] / m[k, k], m[k])
    x = np.zeros(n)
    for i in reversed(range(n)):
        x[i] = (m[i, -1] - m[i, i + 1 : n].dot(x[i + 1 :])) / m[i, i]
    return x


@tried_on((_matrix, 2))
def k_means(points, k):
    centres = points[:k].copy()
    for _ in range(4):
        labels = ((points[:, np.newaxis, :] - centres[None]) ** 2).sum(axis=2).argmin(axis=1)
        for j in range(k):
            if np.any(labels == j):
                centres[j] = points[labels == j].mean(axis=0)
    return centres, labels


def bisect(f, low, high, *, tolerance=1e-12):
    assert f(low) * f(high) < 0, "no root between %g and %g" % (low, high)  # noqa: UP031
    while high - low > tolerance:
        middle = (low + high) / 2
        low, high = (low, middle) if f(low) * f(middle) <= 0 else (middle, high)
    return low


@tried_on((2.0,), (-1.0,))
def roots(a):
    return bisect(lambda x: x * x - a, 0.0, 2.0), bisect(math.cos, 0.0, 3.0, tolerance=1e-3)


def pendulum(t, y, damping=0.1):
    angle, speed = y
    return np.array([speed, -damping * speed - np.sin(angle)])


@tried_on((pendulum, np.array([1.0, 0.0]), 10), (hooplc.jit(pendulum), np.array([1.0, 0.0]), 3))
def runge_kutta(f, y, steps):
    times, h = np.linspace(0, 1, steps + 1, retstep=True)
    for t in times[:-1]:
        k1 = f(t, y)
        k2 = f(t + h / 2, y + h / 2 * k1)
        y = y + h * k2
    return y


class Vector(NamedTuple):
    x: float
    y: float = 0.0

    @property
    def length(self):
        return math.hypot(self.x, self.y)

    def scaled(self, by):
        return Vector(self.x * by, y=self.y * by)


@tried_on((Vector(3.0, 4.0), 3))
def orbit(position, steps):
    speed = Vector(0.5)
    for _ in range(steps):
        pull = position.scaled(-1 / position.length**3)
        speed = Vector(speed.x + pull.x, speed.y + pull.y)
        position = position._replace(x=position.x + speed.x)
    return position, math.atan2(*speed)


Constants = namedtuple("Constants", "g weights")
EARTH = Constants(9.81, np.array([0.25, 0.5, 0.25]))


@dataclass
class Settings:
    step: float = 0.1
    scheme: str = "euler"

    def twice(self, x):
        return 2 * x * self.step


@dataclass(frozen=True)
class Grid:
    size: int = 4


SETTINGS, GRID = Settings(), Grid()


@tried_on((2.0,))
def fall(height):
    if SETTINGS.scheme == "euler":
        height -= EARTH.g * SETTINGS.step
    return height * EARTH.weights, SETTINGS.twice(height), np.zeros(GRID.size)


class State(enum.Enum):
    LOW = 1
    HIGH = 2


class Column(enum.IntEnum):
    X = 0
    Y = 1


@tried_on((_vector, State.LOW), (_vector, State.HIGH))
def crossings(signal, state):
    count = 0
    for value in signal:
        if state is State.LOW and value > 0.6:
            state, count = State.HIGH, count + 1
        elif state == State.HIGH and value < 0.4:
            state = State.LOW
    return count, state, state.name, State.HIGH.value


@tried_on((_matrix,))
def columns(table):
    return table[0, Column.Y] - table[:, Column.X].sum(), Column.Y + 1


def distance(a, b, metric="euclidean"):
    if metric == "euclidean":
        return np.sqrt(np.sum((a - b) ** 2))
    if metric in ("manhattan", "l1"):
        return np.abs(a - b).sum()
    raise ValueError("unknown metric {!r}".format(metric))  # noqa: UP032


@tried_on((_matrix, "l1"), (_matrix, "cosine"))
def nearest(rows, metric):
    best = min(range(1, len(rows)), key=lambda i: distance(rows[0], rows[i], metric=metric))
    return best, distance(rows[0], rows[best])


@tried_on((15,), (4,), (9,))
def classify(n):
    if n % 15 == 0:
        return "both"
    return "three" if n % 3 == 0 else str(n)


NEIGHBOURS = ((-1, 0), (1, 0), (0, -1), (0, 1))


@tried_on((_matrix > 0.3,))
def flood(open_cells):
    height, width = open_cells.shape
    seen = np.zeros((height, width), dtype=np.bool_)

    def visit(i, j):
        if not (0 <= i < height and 0 <= j < width) or seen[i, j] or not open_cells[i, j]:
            return 0
        seen[i, j] = True
        return 1 + sum(visit(i + di, j + dj) for di, dj in NEIGHBOURS)

    return max(visit(i, j) for i in range(height) for j in range(width))


@tried_on((_matrix > 0.5,))
def life(board):
    around = np.zeros(board.shape, dtype=int)
    for di in (-1, 0, 1):
        for dj in [-1, 0, 1]:
            if (di, dj) != (0, 0):
                around += np.roll(board, (di, dj), axis=(0, 1))
    return (around == 3) | (board & (around == 2))


@tried_on((_matrix,))
def softmax_entropy(logits):
    shifted = np.exp(logits - logits.max(axis=-1, keepdims=True))
    p = shifted / shifted.sum(axis=-1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        return -np.where(p > 0, p * np.log2(p), 0.0).sum(1)


@tried_on((_matrix, 2))
def principal_components(data, k):
    centred = (data - data.mean(0)) / data.std(axis=0, ddof=1)
    values, vectors = np.linalg.eigh(np.cov(centred, rowvar=False))
    order = np.argsort(values)[::-1][:k]
    return centred @ vectors[:, order], values[order] / values.sum()


@tried_on((np.frombuffer(b"kitten", np.uint8), np.frombuffer(b"sitting", np.uint8)))
def edit_distance(s, t):
    row = np.arange(len(t) + 1)
    for i, a in enumerate(s, 1):
        previous, row[0] = row[0], i
        for j, b in enumerate(t, start=1):
            previous, row[j] = row[j], min(row[j] + 1, row[j - 1] + 1, previous + (a != b))
    return int(row[-1])


@tried_on((_matrix,))
def shortest_paths(weights):
    n = weights.shape[0]
    cost, done = np.full(n, np.inf), np.zeros(n, bool)
    cost[0] = 0
    while not done.all():
        u = np.where(done, float("inf"), cost).argmin()
        done[u] = True
        np.minimum(cost, cost[u] + weights[u], out=cost)
    return cost


COEFFICIENTS = [0.5, -1.25, 2.0]
UNITS = {"km": 1000.0, "m": 1.0}


@tried_on((1.5,))
def horner(x):
    total = 0.0
    for c in reversed(COEFFICIENTS):
        total = total * x + c
    return total * UNITS["km"], np.polyval(COEFFICIENTS, x)


def is_even(n):
    return n == 0 or is_odd(n - 1)


def is_odd(n):
    return n != 0 and is_even(n - 1)


@tried_on((10,), (7,))
def parity(n):
    return is_even(n), is_odd(n)


def fold(combine, items, start):
    for item in items:
        start = combine(start, item)
    return start


def power(x, exponent):
    return x**exponent


square = functools.partial(power, exponent=2)


@tried_on((_vector,))
def higher_order(a):
    return fold(max, a, 0.0), fold(operator.add, a, 0.0), fold(np.hypot, a, 0.0), square(a[0])


@tried_on((3.0,), (_vector,), ((1.0, 2.0),))
def magnitude(x):
    if isinstance(x, np.ndarray):
        return float(np.sqrt(x.dot(x)))
    if isinstance(x, tuple):
        return math.sqrt(sum([v * v for v in x]))
    return abs(x)


@tried_on((3725.5,))
def clock(seconds):
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(int(minutes), 60)
    return f"{hours:02d}:{minutes:02d}:{round(seconds, 1):04.1f}"


@tried_on((12, 0.3))
def binomial_tail(n, p):
    return sum(math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n // 2, n + 1))


@tried_on((_vector, 3))
def smooth(signal, width):
    padded = np.pad(signal, (width // 2, width // 2), mode="edge")
    smoothed = np.convolve(padded, np.ones(width) / width, mode="valid")
    outliers = np.abs(signal - smoothed) > np.finfo(signal.dtype).eps + signal.std()
    signal[outliers] = np.median(signal)
    return np.cumsum(signal)[-1], np.count_nonzero(outliers)


@tried_on((_vector,))
def quicksort(a, low=0, high=None):
    if high is None:
        high = len(a) - 1
    if low >= high:
        return
    pivot, i = a[high], low
    for j in range(low, high):
        if a[j] < pivot:
            a[i], a[j] = a[j], a[i]
            i += 1
    a[i], a[high] = a[high], a[i]
    quicksort(a, low, i - 1)
    quicksort(a, i + 1, high)


@tried_on((8,))
def heat(n):
    x, y = np.meshgrid(np.linspace(0, 1, n), np.linspace(0, 1, n), indexing="ij")
    u = np.sin(np.pi * x) * y
    inner = slice(1, -1)
    u[inner, inner] += 0.1 * np.diff(u, 2, axis=0)[:, inner]
    return np.stack((u, *np.gradient(u)), axis=-1)


@tried_on((_vector,))
def extremes(a):
    low, high = math.inf, -math.inf
    where = None
    for x in a:
        low, high = min(low, x), max(high, x)
    return (low, high) if where is None else (high, low), a.size > 0 and a.any()
