"""Loops over strings, bytes and buffers, as people write them. The annotations are for mypyc."""

import random
from array import array


def count_words(text: str) -> int:
    count, in_word = 0, False
    for character in text:
        if character.isalnum():
            count += not in_word
            in_word = True
        else:
            in_word = False
    return count


def word_frequencies(text: str) -> tuple[int, int]:
    counts: dict[str, int] = {}
    for line in text.splitlines():
        for word in line.lower().split():
            word = word.strip(".,")
            counts[word] = counts.get(word, 0) + 1
    return max(counts.values()), len(counts)


def caesar(text: str, shift: int) -> str:
    pieces = []
    for c in text:
        if "a" <= c <= "z":
            pieces.append(chr((ord(c) - ord("a") + shift) % 26 + ord("a")))
        else:
            pieces.append(c)
    return "".join(pieces)


def run_length_encoding(text: str) -> str:
    encoded, i = "", 0
    while i < len(text):
        j = i
        while j < len(text) and text[j] == text[i]:
            j += 1
        encoded += f"{j - i}{text[i]}"
        i = j
    return encoded


def longest_palindrome(text: str) -> str:
    best = ""
    for middle in range(2 * len(text) - 1):
        low, high = middle // 2, (middle + 1) // 2
        while low >= 0 and high < len(text) and text[low] == text[high]:
            low, high = low - 1, high + 1
        if high - low - 1 > len(best):
            best = text[low + 1 : high]
    return best


def spelling_distance(a: str, b: str) -> int:
    above = list(range(len(b) + 1))
    for i, x in enumerate(a):
        row = [i + 1]
        for j, y in enumerate(b):
            row.append(min(above[j + 1] + 1, row[j] + 1, above[j] + (x != y)))
        above = row
    return above[-1]


def count_motifs(genome: str, k: int) -> tuple[int, int]:
    counts: dict[str, int] = {}
    for i in range(len(genome) - k + 1):
        motif = genome[i : i + k]
        counts[motif] = counts.get(motif, 0) + 1
    return len(counts), max(counts.values())


def tokenise(source: str) -> tuple[int, int, int]:
    numbers = names = operators = i = 0
    while i < len(source):
        start = i
        if source[i].isdigit():
            while i < len(source) and source[i].isdigit():
                i += 1
            numbers += int(source[start:i])
        elif source[i].isalpha():
            while i < len(source) and source[i].isalpha():
                i += 1
            names += source[start:i] not in ("if", "else")
        else:
            operators += source[i] in "+-*/=<"
            i += 2 if source.startswith("==", i) else 1
    return numbers, names, operators


def summarise_log(lines: list[str]) -> str:
    report = []
    for line in lines:
        if line.startswith("#"):
            continue
        level, code, seconds = line.split(",")
        if level.upper() == "ERROR" or float(seconds) > 0.9:
            report.append(f"{level}:{int(code) + 1}")
    return "\n".join(report)


def base64(data: bytes) -> str:
    alphabet = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
    out = bytearray()
    for i in range(0, len(data) - 2, 3):
        group = data[i] << 16 | data[i + 1] << 8 | data[i + 2]
        for shift in range(18, -1, -6):
            out.append(alphabet[group >> shift & 63])
    return out.decode()


def sieve_in_bytes(n: int) -> int:
    is_prime = bytearray([1]) * n
    for i in range(2, n):
        if is_prime[i]:
            for j in range(i * i, n, i):
                is_prime[j] = 0
    count = 0
    for flag in is_prime:
        count += flag
    return count - 2


def smooth_samples(samples: "array[int]") -> int:
    view, peak = memoryview(samples), 0
    for i in range(1, len(view)):
        view[i] = (view[i - 1] + view[i]) // 2
    for sample in samples:
        peak = max(peak, abs(sample))
    return peak


def _drawn(choices, count, separator="", seed=1):
    return separator.join(random.Random(seed).choices(choices, k=count))


def _prose(count):
    words = [_drawn("etaoinshrdlué", 2 + n % 7, seed=n) for n in range(500)]
    return _drawn([*words, *["The", "end.\n", "and,"] * 40], count, " ")


def _log(count):
    draw = random.Random(1)
    levels = draw.choices(["info", "warning", "error", "# note"], k=count)
    return [f"{level},{draw.randrange(600)},{draw.random():.3f}" for level in levels]


def _samples(count):
    return array("h", random.Random(1).choices(range(-9000, 9000), k=count))


KERNELS = {
    count_words: (lambda n: (_prose(n),), 20, 100_000),
    word_frequencies: (lambda n: (_prose(n),), 20, 50_000),
    caesar: (lambda n: (_prose(n), 3), 20, 50_000),
    run_length_encoding: (lambda n: (_drawn("aaaaabbc", n),), 20, 200_000),
    longest_palindrome: (lambda n: (_drawn("ab", n),), 20, 150_000),
    spelling_distance: (lambda n: (_drawn("abcd", n), _drawn("abcd", n, seed=2)), 10, 700),
    count_motifs: (lambda n: (_drawn("ACGT", n), 6), 20, 100_000),
    tokenise: (
        lambda n: (_drawn(["if", "x", "rate", "==", "+", "42", "1000"], n, " "),),
        20,
        80_000,
    ),
    summarise_log: (lambda n: (_log(n),), 20, 30_000),
    base64: (lambda n: (random.Random(1).randbytes(n),), 30, 600_000),
    sieve_in_bytes: (lambda n: (n,), 100, 500_000),
    smooth_samples: (lambda n: (_samples(n),), 20, 400_000),
}
