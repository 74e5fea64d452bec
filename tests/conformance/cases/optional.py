"""Ordinary programs in which a value may be None."""

import math
from collections import deque

import numpy as np


def smallest_above(xs, floor):
    best = None
    for x in xs:
        if x > floor and (best is None or x < best):
            best = x
    return best


def _smoothed(previous, x):
    if previous is None:
        return x
    return 0.75 * previous + 0.25 * x


def state_that_starts_as_none(xs):
    state = None
    for x in xs:
        state = _smoothed(state, x)
    return state


def steps_through_maze(maze):
    steps = {(0, 0): 0}
    queue = deque([(0, 0)])
    while queue:
        row, column = queue.popleft()
        if maze[row][column] == "E":
            return steps[row, column]
        for r, c in ((row + 1, column), (row - 1, column), (row, column + 1), (row, column - 1)):
            inside = 0 <= r < len(maze) and 0 <= c < len(maze[0])
            if inside and maze[r][c] != "#" and (r, c) not in steps:
                steps[r, c] = steps[row, column] + 1
                queue.append((r, c))
    return None


def _position(a, wanted):
    for i in range(len(a)):
        if a[i] == wanted:
            return i
    return None


def distance_between(a, first, second):
    """Raises `TypeError` if either is missing."""
    return abs(_position(a, first) - _position(a, second))


def two_sum(values, target):
    seen = {}
    for i, value in enumerate(values):
        if (j := seen.get(target - value)) is not None:
            return j, i
        seen[value] = i
    return None


def gap_of_pair(values, target):
    first, second = two_sum(values, target)
    return second - first


def filled_forward(readings):
    filled, last = [], None
    for reading in readings:
        if reading is not None:
            last = reading
        filled.append(last)
    return filled


def parents_of(edges, count):
    parents = [None] * count
    for parent, child in edges:
        parents[child] = parent
    depths = []
    for start in range(count):
        depth, node = 0, parents[start]
        while node is not None:
            depth, node = depth + 1, parents[node]
        depths.append(depth)
    return parents, depths


def sum_of_rows(m):
    total = None
    for row in m:
        total = row.copy() if total is None else total + row
    return total


def _root(x):
    return math.sqrt(x) if x >= 0 else None


def described_root(x):
    match _root(x):
        case None:
            return "imaginary"
        case float(root) if root > 2:
            return f"large: {root:.1f}"
        case root:
            return f"small: {root}"


def longest_word(words):
    longest = None
    for word in words:
        if not longest or len(word) > len(longest):
            longest = word
    return longest.upper(), longest or "nothing", isinstance(longest, str)


def caught_misuse(x):
    root = _root(x)
    try:
        return int(root)
    except TypeError:
        return -1


def grouped(pairs):
    groups, current = [], None
    for key, value in pairs:
        if key:
            groups.append(current := [])
        current.append(value)
    return groups


def first_and_last(a, floor):
    first = last = None
    for i, x in enumerate(a):
        if x > floor:
            first, last = (i if first is None else first), i
    return (
        first,
        last,
        first == last,
        a[first:last].sum(),
        max((i for i in range(last or 0)), default=None),
    )


def chain_of_pairs(n):
    chain = None
    for i in range(n):
        chain = i, chain
    total = 0
    while chain is not None:
        total, chain = total + chain[0], chain[1]
    return total


def full_tree(depth):
    return (full_tree(depth - 1), depth, full_tree(depth - 1)) if depth else None


def greatest(values, key=None, extra=None):
    more = [value for value in values if value > 2] if extra is None else None
    return max(values, key=key), [value + 1 for value in more or ()]


SAME = {
    greatest: [([3, -4],), ([3, -4], abs, 1)],
    chain_of_pairs: [(0,), (5,)],
    full_tree: [(0,), (3,)],
    smallest_above: [([3.0, 1.5, 2.0], 1.0), ([3.0], 5.0), (np.arange(4), 1)],
    state_that_starts_as_none: [(np.arange(4.0),), (np.zeros(4)[:0],)],
    steps_through_maze: [(["..#", "#.E"],), ([".#", "#E"],)],
    distance_between: [(np.arange(5), 1, 4), (np.arange(5), 1, 9), (np.arange(5), 8, 9)],
    gap_of_pair: [([2, 7, 11], 13), ([2, 7, 11], 1)],
    filled_forward: [([None, 1.5, None, 2.5],), ([0.5, None],), ([0.5] * 40 + [None, 1.5],)],
    parents_of: [([(0, 1), (1, 2), (0, 3)], 5)],
    sum_of_rows: [(np.ones((3, 2)),), (np.ones((3, 2))[:0],)],
    described_root: [(-1.0,), (1.0,), (9.0,)],
    longest_word: [(["a", "", "ccc", "bb"],), ([""],), ([],)],
    caught_misuse: [(4.0,), (-4.0,)],
    grouped: [([(1, 2), (0, 3), (1, 4)],), ([(0, 2)],)],
    first_and_last: [(np.arange(5.0), 1.0), (np.arange(5.0), 9.0)],
}
OVERFLOWS = {}
REFUSED = {}
