"""Arguments for random programs: numbers at the edges, and arrays laid out every way."""

import random
from typing import NamedTuple

import numpy as np

RNG = np.random.default_rng()
DTYPES = [
    *("bool_", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float32", "float64", "int64", "float64", "int64", "float64"),
]
EDGE_INTS = [
    2**63 - 1,
    -(2**63),
    2**63 - 3,
    2 - 2**63,
    2**62,
    2**53 + 1,
    2**32,
    2**31 - 1,
    3037000500,
]
EDGE_FLOATS = [
    0.0,
    -0.0,
    1e308,
    5e-324,
    2.0**63,
    2.0**53,
    float("inf"),
    float("-inf"),
    float("nan"),
]
LAYOUTS = ["plain"] * 6 + ["reversed", "strided", "fortran", "read-only", "unaligned", "swapped"]


def random_int(rng):
    return rng.choice(EDGE_INTS) if rng.random() > 0.85 else rng.randint(-4, 9)


def random_float(rng):
    return rng.choice(EDGE_FLOATS) if rng.random() > 0.85 else rng.randint(-40, 40) / 7


def random_scalar(rng, kind):
    if kind in ("bool", "bool_"):
        return (bool if kind == "bool" else np.bool_)(rng.randint(0, 1))
    if kind in ("int", "float"):
        return random_int(rng) if kind == "int" else random_float(rng)
    with np.errstate(all="ignore"):
        if kind.startswith("float"):
            return getattr(np, kind)(random_float(rng))
    limits = np.iinfo(kind)
    edge = rng.choice([limits.min, limits.max, limits.max // 2 + 1])
    return getattr(np, kind)(edge if rng.random() > 0.85 else max(rng.randint(-4, 9), limits.min))


class ArraySpec(NamedTuple):
    dtype: str
    ndim: int
    layout: str
    overlaps: int | None
    """The position of an earlier argument whose memory this one shares."""
    is_tame: bool = False
    """Whether most items are small and positive, so that a loop gets far before one fails."""
    is_exact: bool = False
    """Whether the items are small multiples of a half, or NaN, and a matrix has three rows."""


COINS = np.ones(4, bool)
"""What decides which member a union is. No compiler can know them."""


def seed_sources(seed):
    """Reset all that a program can draw from."""
    COINS[:] = [seed >> bit & 1 == bit % 2 for bit in (0, 1, 2)] + [seed % 3 > 0]
    random.seed(seed)
    np.random.seed(seed)
    RNG.bit_generator.state = np.random.PCG64(seed).state


def random_arguments(rng, specs):
    """Specs are names of scalar types, or `ArraySpec`s. One seed gives equal, fresh values."""
    is_kernel = "length" in specs
    length = rng.choice(
        [1, 5, 8, 20, 37, 37, 70] if is_kernel else [0, 1, 3, 5, 5, 8, 8, 8, 37, 70]
    )
    memory, arguments = {}, []
    if is_exact := any(getattr(spec, "is_exact", False) for spec in specs):
        length = rng.choice([10, 10, 12, 23])
    for position, spec in enumerate(specs):
        if isinstance(spec, str):
            arguments.append(_argument(rng, spec, length))
            continue
        shape = [max(0, length + rng.choice([0] * 6 + [1, -1])) for _ in range(spec.ndim)]
        shape[:-1] = [min(rows, 3 if is_kernel or is_exact else 6) for rows in shape[:-1]]
        if spec.overlaps is None:
            memory[position] = _tame(rng, spec, length) if spec.is_tame else _filled(rng, spec, 900)
        buffer = memory[position] = memory[position if spec.overlaps is None else spec.overlaps]
        if spec.is_tame:
            buffer = buffer.view(spec.dtype)
        arguments.append(_view(buffer[rng.randint(0, 3) :], shape, spec.layout))
    return tuple(arguments)


def _argument(rng, kind, length):
    if kind == "length":
        return length + rng.choice([0, 0, 0, -1, -1, -2, 1, -length])
    if kind == "step":
        return rng.choice([-1, 0, 1, 1, 1, 2, 2, 3])
    if kind == "far":
        room = rng.choice([0, 1, 2, length - 1, length, length + 1, 5 * length, 2**33, 2**62])
        return rng.choice([0, 27, 2**63 - 1 - room, room - 2**63])
    return random_scalar(rng, kind)


def _tame(rng, spec, length):
    items = np.resize([rng.randint(1, 7) for _ in range(11)], 2400).astype(spec.dtype)
    for _ in range(rng.choice([0, 0, 1, 4])):
        odd = [
            random_scalar(rng, spec.dtype),
            0,
            np.array(rng.choice(EDGE_INTS)).astype(spec.dtype),
        ]
        items[rng.randint(0, length + 2)] = rng.choice(odd)
    return items


def _exact_scalar(rng, kind):
    return np.nan if kind.startswith("float") and rng.random() < 0.01 else rng.randint(-2, 14) / 2


def _filled(rng, spec, size):
    dtype, draw = (
        np.dtype(getattr(np, spec.dtype)),
        _exact_scalar if spec.is_exact else random_scalar,
    )
    items = np.resize([draw(rng, spec.dtype) for _ in range(11)], size)
    if spec.layout == "unaligned":
        buffer = np.zeros(size * dtype.itemsize + 1, np.uint8)[1:].view(dtype)
        buffer[:] = items
        return buffer
    return items.astype(dtype.newbyteorder() if spec.layout == "swapped" else dtype)


def _view(buffer, shape, layout):
    size = int(np.prod(shape))
    if layout == "strided":
        buffer = buffer[::2]
    view = buffer[:size].reshape(shape, order="F" if layout == "fortran" else "C")
    if layout == "repeated":
        return np.lib.stride_tricks.as_strided(view, strides=(0, *view.strides[1:]))
    if layout == "read-only":
        view.flags.writeable = False
    return view[..., ::-1] if layout == "reversed" else view
