"""Loops and recursions over integers: bits, digits, hashes and number theory.

`KERNELS` has the same form as in `numeric_loops`. Every second one is `SET_ASIDE`.
"""

import numpy as np

from benchmarks.kernels._inputs import counters, octets, whole


def count_set_bits(limit):
    total = 0
    for n in range(limit):
        while n:
            n &= n - 1
            total += 1
    return total


def hamming_distances(codes, query, out):
    for i in range(len(codes)):
        different, count = codes[i] ^ query, 0
        while different != 0:
            count += 1
            different = different & (different - 1)
        out[i] = count


def bit_lengths(items, out):
    for i, item in enumerate(items):
        length = 0
        while item > 0:
            item >>= 1
            length += 1
        out[i] = length


def odd_parities(limit):
    odd = 0
    for n in range(limit):
        ones = 0
        while n > 0:
            ones += n % 2
            n //= 2
        odd += ones & 1
    return odd


def factors_of_two(limit):
    total = 0
    for n in range(1, limit):
        while n % 2 == 0:
            n //= 2
            total += 1
    return total


def reverse_bits(out, width):
    for i in range(len(out)):
        rest, mirrored = i, 0
        for _ in range(width):
            mirrored = (mirrored << 1) | (rest & 1)
            rest >>= 1
        out[i] = mirrored


def fibonacci(n):
    if n < 2:
        return n
    return fibonacci(n - 1) + fibonacci(n - 2)


def choose(n, k):
    if k == 0 or k == n:
        return 1
    return choose(n - 1, k - 1) + choose(n - 1, k)


def queens(size, columns, rising, falling):
    everything = (1 << size) - 1
    if columns == everything:
        return 1
    found = 0
    free = everything & ~(columns | rising | falling)
    while free:
        bit = free & -free
        free ^= bit
        found += queens(size, columns | bit, (rising | bit) << 1, (falling | bit) >> 1)
    return found


def count_subsets(items, i, target):
    if i == len(items):
        return 1 if target == 0 else 0
    return count_subsets(items, i + 1, target) + count_subsets(items, i + 1, target - items[i])


def takeuchi(x, y, z):
    if y >= x:
        return z
    return takeuchi(takeuchi(x - 1, y, z), takeuchi(y - 1, z, x), takeuchi(z - 1, x, y))


def digit_sums(limit):
    total = 0
    for n in range(limit):
        while n > 0:
            total += n % 10
            n //= 10
    return total


def count_palindromes(limit):
    count = 0
    for n in range(limit):
        rest, mirrored = n, 0
        while rest:
            rest, digit = divmod(rest, 10)
            mirrored = mirrored * 10 + digit
        if mirrored == n:
            count += 1
    return count


def primes_by_trial(limit):
    count = 0
    for n in range(2, limit):
        divisor = 2
        while divisor * divisor <= n:
            if n % divisor == 0:
                break
            divisor += 1
        else:
            count += 1
    return count


def modular_powers(bases, exponent, modulus, out):
    for i in range(len(bases)):
        result, base, rest = 1, int(bases[i]), exponent
        while rest > 0:
            if rest & 1:
                result = result * base % modulus
            base = base * base % modulus
            rest >>= 1
        out[i] = result


def congruential_generator(state, out):
    for i in range(len(out)):
        state = (1103515245 * state + 12345) % 2147483648
        out[i] = state >> 16


def xorshift(state, steps):
    for _ in range(steps):
        state ^= (state << 13) & 0xFFFFFFFF
        state ^= state >> 17
        state ^= (state << 5) & 0xFFFFFFFF
    return state


def fnv_hash(data):
    state = 2166136261
    for byte in data:
        state = ((state ^ int(byte)) * 16777619) & 0xFFFFFFFF
    return state


def crc32(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= int(byte)
        for _ in range(8):
            crc = (crc >> 1) ^ 0xEDB88320 if crc & 1 else crc >> 1
    return crc ^ 0xFFFFFFFF


def adler32(data):
    low, high = 1, 0
    for i in range(len(data)):
        low = (low + int(data[i])) % 65521
        high = (high + low) % 65521
    return high << 16 | low


def divisor_sums(sums):
    for d in range(1, len(sums)):
        for multiple in range(2 * d, len(sums), d):
            sums[multiple] += d


def pythagorean_triples(limit):
    count = 0
    for a in range(1, limit):
        for b in range(a, limit):
            for c in range(b, limit):
                if a * a + b * b == c * c:
                    count += 1
    return count


def dot_as_python_ints(left, right):
    total = 0
    for i in range(len(left)):
        total += int(left[i]) * int(right[i])
    return total


def josephus(people, step):
    survivor = 0
    for circle in range(2, people + 1):
        survivor = (survivor + step) % circle
    return survivor


KERNELS = {
    count_set_bits: (lambda n: (n,), 99, 1_000_000),
    hamming_distances: (lambda n: (whole(2**62, n), 0x5A5A5A5A, counters(n)), 40, 500_000),
    bit_lengths: (lambda n: (whole(2**40, n), counters(n)), 40, 300_000),
    odd_parities: (lambda n: (n,), 99, 300_000),
    factors_of_two: (lambda n: (n,), 99, 2_000_000),
    reverse_bits: (lambda n: (counters(2**n), n), 6, 18),
    fibonacci: (lambda n: (n,), 10, 30),
    choose: (lambda n: (n, n // 2), 8, 23),
    queens: (lambda n: (n, 0, 0, 0), 6, 11),
    count_subsets: (lambda n: (whole(20, n), 0, np.int64(4 * n)), 8, 20),
    takeuchi: (lambda n: (3 * n, 2 * n, n), 3, 8),
    digit_sums: (lambda n: (n,), 99, 500_000),
    count_palindromes: (lambda n: (n,), 200, 400_000),
    primes_by_trial: (lambda n: (n,), 99, 80_000),
    modular_powers: (lambda n: (whole(10**9, n), 10**9 + 5, 10**9 + 7, counters(n)), 20, 20_000),
    congruential_generator: (lambda n: (42, counters(n)), 99, 1_000_000),
    xorshift: (lambda n: (2463534242, n), 99, 2_000_000),
    fnv_hash: (lambda n: (octets(n),), 99, 3_000_000),
    crc32: (lambda n: (octets(n),), 40, 500_000),
    adler32: (lambda n: (octets(n),), 99, 1_000_000),
    divisor_sums: (lambda n: (counters(n),), 99, 200_000),
    pythagorean_triples: (lambda n: (n,), 20, 400),
    dot_as_python_ints: (lambda n: (whole(1000, n), whole(1000, n, seed=2)), 99, 1_000_000),
    josephus: (lambda n: (n, 7), 99, 1_000_000),
}
SET_ASIDE = list(KERNELS)[1::2]
