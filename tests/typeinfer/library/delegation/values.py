"""Operands for one-liners, by the names that those use."""

import numpy as np
import scipy.linalg
import scipy.special

import hooplc
from tests.typeinfer.snippets import over

_random = np.random.default_rng(0)
_square = _random.random((5, 5))
VALUES = {
    "a": _random.random(12),
    "b": _random.random(12),
    "v": _random.random(5),
    "z": _random.random(4) + 1j,
    "k": np.arange(12),
    "picks": np.array([3, 0, 1]),
    "mask": _random.random(12) > 0.5,
    "m": _square,
    "spd": _square @ _square.T + np.eye(5),
    "wide": _random.random((3, 4)),
    "fortran": np.asfortranarray(_random.random((3, 4))),
    "cube": _random.random((2, 3, 4)),
    "empty": np.zeros((0, 3)),
    "n": 3,
    "i": 1,
    "x": 2.5,
    "flag": True,
}


def program(text, **names):
    return over(text, VALUES, linalg=scipy.linalg, special=scipy.special, **names)


def result_type(text):
    function, arguments = program(text)
    return hooplc.jit(function, backend="interpreter").compile_for(*arguments).result_type
