"""Habits of everyday Python that cross several features."""

from collections import OrderedDict
from dataclasses import dataclass
from functools import cmp_to_key, lru_cache
from itertools import chain, combinations, islice, product


def count_paths(n):
    @lru_cache(maxsize=None)  # noqa: UP033
    def paths(i, j):
        return paths(i - 1, j) + paths(i, j - 1) if i and j else 1

    return paths(n, n), paths.cache_info().hits


def largest_number(words):
    return sorted(words, key=cmp_to_key(lambda a, b: int(b + a) - int(a + b)))


def halvings(n):
    path = ()
    while n := n // 2:
        path += (n,)
    return path


def shape_of(numbers):
    match numbers:
        case []:
            return 0
        case [1, _]:
            return 1
        case [first, *middle, _, last]:
            return first + 10 * sum(middle) + 100 * last
    return -1


def evict(key):
    recent = OrderedDict(a=1, b=2, c=3)
    recent.move_to_end(key, last=False)
    return recent.popitem(last=False), recent


@dataclass
class Reading:
    value: float | None
    unit: object = None


def count_complete(readings):
    return sum(1 for each in readings if each.value is not None and each.unit)


def pad(row):
    end, cells, items = object(), [], iter(row)
    while (item := next(items, end)) is not end:
        cells.append(item)
        cells.append(None)
    return cells


def split_record(record):
    _, *fields = record
    fields[1].append("last")
    return fields[0] * record[2][-1]


def rearrange(numbers, size):
    pairs = [a * b for a, b in combinations(numbers, 2)]
    words = ["".join(letters) for letters in product("ab", repeat=size)]
    return pairs, words, list(islice(chain(numbers, [0.5]), 1, None))


_USUAL = [Reading(float(n), "m") for n in range(40)]

SAME = {
    count_paths: [(4,)],
    largest_number: [(["3", "30", "34"],)],
    halvings: [(9,), (1,)],
    shape_of: [([1, 2],), ([2, 2],), ([1, 2, 3],), ([1, 2, 3, 4, 5],)],
    evict: [("b",), ("z",)],
    pad: [([1, "a"],)],
    split_record: [lambda: ((0, 2, [1]),)],
    rearrange: [([1, 2, 3], 2), ([4], 0)],
    count_complete: [([*_USUAL, Reading(None, "m"), Reading(1.0), *_USUAL],)],
}

OVERFLOWS = {}

REFUSED = {}
