"""A node of one's own: a branch that ignores its condition and picks a side at random."""

import ctypes
from collections import Counter
from functools import partial

import attrs
import numpy as np

import hooplc
from cfg import Branch
from hoopl import Label
from hooplc.extend import NativeFunction, Terminator, scalar

# The interpreter and native code both ask C's generator, so one seed gives one run on either.
libc = ctypes.CDLL(None)
RAND = NativeFunction("rand", parameters=(), result=scalar(np.int32))


@attrs.frozen
class CoinFlip(Terminator):
    heads: Label
    tails: Label

    def execute(self):
        return self.heads if libc.rand() & 1 else self.tails

    def expand(self, m):
        return m.call(RAND) & 1, self.heads, self.tails


def flip_a_coin(node, facts):
    if isinstance(node, Branch):
        return CoinFlip(node.if_true, node.if_false)
    return None


def kernel(function=None, /, *, reckless=False, **options):
    """`jit`, with one more option."""
    if function is None:
        return partial(kernel, reckless=reckless, **options)
    return hooplc.jit(function, rules=[flip_a_coin] if reckless else [], **options)


def sign(x):
    if x > 0:
        return 1
    if x < 0:
        return -1
    return 0


if __name__ == "__main__":
    for reckless in (False, True):
        for backend in ("interpreter", "llvm"):
            libc.srand(1)
            compiled = kernel(sign, reckless=reckless, backend=backend)
            counts = Counter(compiled(5) for _ in range(1000))
            print(f"reckless={reckless} on {backend}: {sorted(counts.items())}")
