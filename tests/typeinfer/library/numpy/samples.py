"""Arrays of every layout and dtype, and a comparison that insists on native code."""

import numpy as np

import hooplc
from tests.support import difference, fresh, outcome
from tests.typeinfer.snippets import one_liner
from typeinfer.machine.checks import ANY_ERROR
from typeinfer.types import NEVER

DTYPES = [np.dtype(letter) for letter in "?bBhHiIlLfdFD"]


def ramp(*shape, dtype=float):
    return np.arange(1, np.prod(shape, dtype=int) + 1).astype(dtype).reshape(shape)


def awkward(dtype, count=24, seed=0):
    """Ordinary values among zeros, limits, infinities and NaN."""
    dtype, random = np.dtype(dtype), np.random.default_rng(seed)
    if dtype.kind == "c":
        values = np.empty(count, dtype)
        values.real, values.imag = (awkward(float, count, seed + i) for i in (10, 20))
        return values
    if dtype.kind == "f":
        pool = [0.0, -0.0, 1, -1, 0.5, 2, np.inf, -np.inf, np.nan, *random.normal(0, 3, 9)]
    elif dtype.kind == "b":
        pool = [False, True]
    else:
        limits = np.iinfo(dtype)
        pool = [0, 1, 2, 3, 7, 64, limits.min, limits.max, *[-1, -7] * (dtype.kind == "i")]
    return random.choice(np.array(pool, dtype), count)


def read_only(array):
    array.flags.writeable = False
    return array


def unaligned(array):
    moved = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


def _spaced(array):
    spaced = np.zeros([2 * length for length in array.shape], array.dtype)
    spaced = spaced[(slice(None, None, 2),) * array.ndim]
    spaced[...] = array
    return spaced


LAYOUTS = {
    "C": np.array,
    "Fortran": np.asfortranarray,
    "spaced": _spaced,
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "broadcast": lambda array: np.broadcast_to(array[..., :1], array.shape),
    "unaligned": unaligned,
    "byte-swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "read-only": lambda array: read_only(array.copy()),
    "empty": lambda array: array[:0],
}


def calls_numpy(compilation):
    values = (getattr(node, "value", None) for node in compilation.graph.graph.nodes())
    operations = [value.operation for value in values if hasattr(value, "operation")]
    return any(ANY_ERROR in each.checks and each.result is not NEVER for each in operations)


def agrees(text, *cases, tolerance=0.0, native=True, **options):
    """A one-liner on `a`, `b`, `c`... does what it does under CPython, without calling NumPy."""
    function = one_liner(text, "abcde"[: len(fresh(cases[0]))])
    compiled = hooplc.jit(function, **options)
    for case in cases:
        fault = difference(*(outcome(f, fresh(case)) for f in (compiled, function)), tolerance)
        assert not fault, f"{text} on {fresh(case)!r}: {fault}"
    if native:
        assert not calls_numpy(compiled.compile_for(*fresh(cases[0])))
