"""Seeded arrays for the kernels to work on."""

import numpy as np


def uniform(*shape, seed=1):
    return np.random.default_rng(seed).random(shape)


def between(low, high, *shape, seed=1):
    return np.random.default_rng(seed).uniform(low, high, shape)


def normal(*shape, seed=1):
    return np.random.default_rng(seed).standard_normal(shape)


def whole(bound, *shape, dtype=np.int64, seed=1):
    return np.random.default_rng(seed).integers(bound, size=shape, dtype=dtype)


def counters(*shape):
    return np.zeros(shape, np.int64)


def octets(*shape, seed=1):
    return whole(256, *shape, dtype=np.uint8, seed=seed)
