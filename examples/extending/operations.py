"""Operations of one's own: expanded into primitives, or calling C."""

import math

import numpy as np

import hooplc
from hooplc.extend import Effect, array, operation, scalar


@operation(np.uint64, result=int, expand=lambda m, bits: bits.intrinsic("ctpop").cast(scalar(int)))
def popcount(bits):
    return int(bits).bit_count()


def expand_exact_quotient(m, a, b):
    m.fail_if(b <= 0, ValueError, "the divisor must be positive")
    m.fail_if(a.remainder(b).differs(0), ArithmeticError, "{} is no multiple of {}", a, b)
    return a / b


@operation(int, int, result=int, expand=expand_exact_quotient, raises=[ValueError, ArithmeticError])
def exact_quotient(a, b):
    if b <= 0:
        raise ValueError("the divisor must be positive")
    if a % b:
        raise ArithmeticError(f"{a} is no multiple of {b}")
    return a // b


@operation(float, float, result=float, native="nextafter")
def next_float(x, towards):
    return math.nextafter(x, towards)


def expand_checksum(m, data):
    total = m.cell(m.constant(scalar(np.uint8), 0))
    with m.count(data.shape[0]) as i:
        total.set(total.get() ^ data.load([i]))
    return total.get()


@operation(array(np.uint8), result=np.uint8, expand=expand_checksum, effect=Effect.READS)
def checksum(data):
    return np.bitwise_xor.reduce(data)


@hooplc.jit
def hamming_distance(a, b):
    distance = 0
    for i in range(len(a)):
        distance += popcount(a[i] ^ b[i])
    return distance


@hooplc.jit
def triangle(n):
    return exact_quotient(n * (n + 1), 2)


@hooplc.jit
def gap_above(x):
    return next_float(x, math.inf) - x


@hooplc.jit
def is_intact(packet):
    return checksum(packet) == 0


if __name__ == "__main__":
    print(hamming_distance(np.uint64([0b1011, 0]), np.uint64([0b0001, 2**63])))
    print(triangle(100))
    print(gap_above(1.0))
    print(is_intact(np.uint8([7, 12, 11])))
