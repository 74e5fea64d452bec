"""Lists, dicts, sets and text, as people use them."""

import bisect
import heapq
import math
from collections import Counter, defaultdict, deque

import numpy as np

PARTICLE = np.dtype([("id", np.int32), ("position", np.float64), ("speed", np.float64)])


def primes_below(limit):
    primes = []
    for n in range(2, limit):
        if all(n % p for p in primes):
            primes.append(n)
    return primes


def append_to_one_read_other(first, second):
    first.append(99)
    second[0] += 1
    return len(second), first[0], first is second


def alias_and_copy(xs):
    alias = xs
    copy = xs[:]
    alias += [7]
    alias = alias + [8]
    copy.reverse()
    return alias, copy


def remove_evens_while_looping(xs):
    for x in xs:
        if x % 2 == 0:
            xs.remove(x)
    return len(xs)


def collect_divisors(n, found):
    for d in range(1, n + 1):
        if n % d == 0:
            found.append(d)


def list_filled_by_helper(n):
    divisors = []
    collect_divisors(n, divisors)
    return divisors


def list_filled_through_another(n):
    inner = []
    outer = [inner]
    for i in range(n):
        outer[0].append(i * i)
    return inner


def repeated_rows_are_one_row(n):
    shared = [[0] * n] * n
    separate = [[0] * n for _ in range(n)]
    shared[0][1] = 5
    separate[0][1] = 5
    return shared, separate


def append_row_totals(rows):
    for row in rows:
        row.append(sum(row))
    return [row[-1] for row in rows]


def append_inside_tuple(pair, x):
    pair[0].append(x)
    pair[1].pop()
    return len(pair[0]) - len(pair[1])


def rank_by_score(names, scores):
    entries = list(zip(names, scores))
    entries.sort(key=lambda entry: entry[1], reverse=True)
    return [name for name, _ in entries]


def slice_of_list(xs, start, stop, step):
    return xs[start:stop:step]


def last_three_cubes(n):
    window = [0, 0, 0]
    for i in range(n):
        window[:2] = window[1:]
        window[2] = i**3
    return window


def move_to_front(xs, wanted):
    for x in wanted:
        position = xs.index(x)
        xs.insert(0, xs.pop(position))
    return xs[0]


def count_values(a):
    counts = {}
    for x in a:
        counts[x] = counts.get(x, 0) + 1
    return list(counts.items())


def order_after_delete_and_insert(keys):
    positions = {}
    for i, key in enumerate(keys):
        positions[key] = i
    del positions[keys[0]]
    positions[keys[0]] = -1
    positions[keys[1]] = -2
    return list(positions), list(positions.values())


def group_by_length(words):
    groups = {}
    for word in words:
        groups.setdefault(len(word), []).append(word)
    return list(groups.items())


def count_lattice_paths(rows, columns):
    paths = {(0, 0): 1}
    for i in range(rows):
        for j in range(columns):
            if (i, j) not in paths:
                paths[i, j] = paths.get((i - 1, j), 0) + paths.get((i, j - 1), 0)
    return paths[rows - 1, columns - 1], len(paths)


def signed_zeros_are_one_key(xs):
    last_seen = {}
    for i, x in enumerate(xs):
        last_seen[x] = i
    return [(math.copysign(1.0, key), i) for key, i in last_seen.items()]


def take_from_stock(stock, order):
    for item in order:
        stock[item] -= 1
        if stock[item] == 0:
            stock.pop(item)
    return sum(stock.values())


def grow_dict_while_looping(table):
    for key in table:
        table[key + 100] = 0
    return len(table)


def neighbours_by_node(edges, probe):
    neighbours = defaultdict(list)
    for a, b in edges:
        neighbours[a].append(b)
        neighbours[b].append(a)
    degree = len(neighbours[probe])
    return degree, list(neighbours.items())


def commonest_words(text, count):
    tally = Counter(text.lower().split())
    return tally.most_common(count), tally["absent"], len(tally)


def compare_sets(xs, ys):
    left, right = set(xs), set(ys)
    return sorted(left & right), sorted(left - right), len(left | right), left <= right


def slide_a_set(n, width):
    live = set()
    hits = 0
    for i in range(n):
        live.add(i)
        live.discard(i - width)
        hits += i // 2 in live
    return hits, sorted(live)


def distinct_word_pairs(words):
    seen = set()
    for pair in zip(words, words[1:]):
        seen.add(pair)
    return sorted(seen)


def shortest_distances(graph, source):
    distances = {}
    frontier = []
    heapq.heappush(frontier, (0.0, source))
    while frontier:
        distance, node = heapq.heappop(frontier)
        if node in distances:
            continue
        distances[node] = distance
        for neighbour, length in graph[node]:
            heapq.heappush(frontier, (distance + length, neighbour))
    return list(distances.items())


def pop_from_callers_heap(heap, count):
    heapq.heapify(heap)
    return [heapq.heappop(heap) for _ in range(count)]


def moving_average(xs, width):
    window = deque(maxlen=width)
    averages = []
    for x in xs:
        window.append(x)
        averages.append(sum(window) / len(window))
    return averages


def longest_increasing_run(xs):
    tails = []
    for x in xs:
        i = bisect.bisect_left(tails, x)
        if i == len(tails):
            tails.append(x)
        else:
            tails[i] = x
    return len(tails)


def split_and_join(text, separator):
    return text.split(), text.split(separator), "-".join(text.strip().split(separator, 1))


def find_all(text, needle):
    positions = []
    at = text.find(needle)
    while at != -1:
        positions.append(at)
        at = text.find(needle, at + 1)
    return positions, text.count(needle)


def parse_count_and_weight(line):
    count, weight = line.split(",")
    return int(count), float(weight)


def format_report(names, values):
    lines = []
    for i, (name, value) in enumerate(zip(names, values), start=1):
        lines.append(f"{i:02d} {name:<6}{value:8.2f} " + str(value) + " {:.1e}".format(value))
    return "\n".join(lines)


def describe_characters(text):
    return len(text), text[::-1], text.upper(), [ord(c) for c in text], text[-1].isalpha()


def run_length_encode(text):
    encoded = ""
    i = 0
    while i < len(text):
        j = i
        while j < len(text) and text[j] == text[i]:
            j += 1
        encoded += str(j - i) + text[i]
        i = j
    return encoded


def arithmetic_on_missing_price(prices, item):
    return prices.get(item) * 2


def build_records(n):
    records = np.zeros(n, dtype=PARTICLE)
    for i in range(n):
        records[i] = (i, 0.5 * i, -1.0)
    records["speed"][1:] *= 2.0
    return records


def double(x):
    return 2.0 * x


def square(x):
    return x * x


def run_program_of_functions(x, program):
    operations = (double, square, math.sqrt)
    trace = []
    for code in program:
        x = operations[code](x)
        trace.append(x)
    return trace


def list_of_ints_and_strings(n):
    mixed = []
    mixed.append(n)
    mixed.append("many")
    return mixed[n]


def dict_of_floats_and_strings(x, key):
    settings = {}
    settings["rate"] = x
    settings["name"] = "slow"
    return settings[key]


def list_or_dict_by_branch(n):
    if n > 0:
        store = [n]
    else:
        store = {n: n}
    return len(store)


def _twice(xs):
    return xs, xs


def _roads():
    return {0: [(1, 4.0), (2, 1.0)], 1: [(3, 1.0)], 2: [(1, 2.0), (3, 5.0)], 3: [(0, 0.5)]}


SAME = {
    primes_below: [(30,), (2,)],
    append_to_one_read_other: [lambda: ([1, 2], [1, 2]), lambda: _twice([1, 2])],
    alias_and_copy: [lambda: ([1, 2, 3],)],
    remove_evens_while_looping: [lambda: ([2, 4, 6, 7, 8, 10],), lambda: ([1, 3],)],
    list_filled_by_helper: [(36,), (0,)],
    list_filled_through_another: [(4,), (0,)],
    repeated_rows_are_one_row: [(3,), (1,)],
    append_row_totals: [lambda: ([[1, 2], [3], [4, 5, 6]],), lambda: ([[1, 2]] * 2,)],
    append_inside_tuple: [lambda: (([1], [2, 3]), 4), lambda: (_twice([1, 2]), 4)],
    rank_by_score: [lambda: (["ann", "bo", "cy", "di", "ed"], [2, 3, 2, 3, 1])],
    slice_of_list: [
        lambda: ([0, 1, 2, 3, 4], 1, 99, 2),
        lambda: ([0, 1, 2, 3, 4], -1, -99, -2),
        lambda: ([0, 1, 2, 3, 4], 3, 1, 1),
        lambda: ([0, 1, 2, 3, 4], 0, 3, 0),
    ],
    last_three_cubes: [(1,), (8,)],
    move_to_front: [lambda: ([1, 2, 3, 4], [3, 4, 3]), lambda: ([1, 2, 3, 4], [4, 9, 2])],
    count_values: [lambda: ([5, 3, 5, -1, 3, 5],), lambda: (np.array([9, 2, 9, 0], np.int32),)],
    order_after_delete_and_insert: [lambda: ([30, 10, 20],), lambda: (["c", "a", "b"],)],
    group_by_length: [lambda: (["pear", "fig", "plum", "apple", "nut"],)],
    count_lattice_paths: [(5, 7), (1, 1), (0, 3)],
    signed_zeros_are_one_key: [lambda: ([-0.0, 1.5, 0.0, -1.5, 1.5],)],
    take_from_stock: [
        lambda: ({"nut": 2, "bolt": 1}, ["nut", "bolt"]),
        lambda: ({"nut": 2, "bolt": 1}, ["bolt", "nut", "bolt", "nut"]),
    ],
    grow_dict_while_looping: [lambda: ({1: 10, 2: 20},)],
    neighbours_by_node: [lambda: ([(3, 1), (1, 2)], 1), lambda: ([(3, 1), (1, 2)], 8)],
    commonest_words: [("to be or not To Be that is", 3), ("", 2)],
    compare_sets: [lambda: ([1, 2, 2, 9], [9, 2, 4]), lambda: (["b"], ["a", "b"])],
    slide_a_set: [(2000, 5), (6, 0)],
    distinct_word_pairs: [lambda: (["a", "rose", "is", "a", "rose"],), lambda: (["one"],)],
    shortest_distances: [lambda: (_roads(), 0), lambda: (_roads(), 4)],
    pop_from_callers_heap: [lambda: ([9, 4, 7, 1, 8, 2, 6], 2), lambda: ([3, 1], 3)],
    moving_average: [lambda: ([1.0, 2.5, 4.0, -3.0, 0.5], 3), lambda: ([1.0], 0)],
    longest_increasing_run: [lambda: ([3, 1, 4, 1, 5, 9, 2, 6],), lambda: (np.zeros(0),)],
    split_and_join: [(" a,b,, c\td ", ","), ("", ","), ("a::b::", "::"), ("a b", "")],
    find_all: [("aaaa", "aa"), ("naïve café é", "é"), ("abc", "x"), ("ab", "")],
    parse_count_and_weight: [
        ("12,0.1",),
        (" -1_000 , 2.5e-3\n",),
        ("+7,-inf",),
        ("1.5,2",),
        ("1,2,3",),
    ],
    format_report: [lambda: (["tin", "wolfram", "zinc"], [2.675, 1e16, -0.00001])],
    describe_characters: [("plain",), ("straße",), ("αβ\U0001f40d",), ("",)],
    run_length_encode: [("aaabccdddddddddd",), ("ééa",), ("",)],
    arithmetic_on_missing_price: [lambda: ({"tea": 2.5}, "tea"), lambda: ({"tea": 2.5}, "jam")],
    build_records: [(3,), (0,)],
    run_program_of_functions: [
        lambda: (3.0, [0, 1, 2, -3]),
        lambda: (-1.0, [0, 2]),
        lambda: (1.0, [3]),
    ],
}


OVERFLOWS = {}


REFUSED = {
    list_of_ints_and_strings: ((1,), "mixed"),
    dict_of_floats_and_strings: ((0.5, "rate"), "settings"),
    list_or_dict_by_branch: ((1,), "store"),
}
