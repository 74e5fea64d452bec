"""Ordinary programs that build lists, dicts, sets, deques and heaps."""

import bisect
import heapq
import math
from collections import Counter, defaultdict, deque, namedtuple
from operator import attrgetter, itemgetter

import numpy as np

Job = namedtuple("Job", "deadline profit")


def ring_with_chords(n):
    graph = defaultdict(list)
    for u in range(n):
        for v in ((u + 1) % n, (u * 7 + 3) % n):
            graph[u].append((v, 1.0 + (u * v) % 5))
    return graph


def shortest_route(n, goal):
    graph = ring_with_chords(n)
    distance, previous, done = {0: 0.0}, {0: None}, set()
    frontier = [(0.0, 0)]
    while frontier:
        cost, u = heapq.heappop(frontier)
        if u in done:
            continue
        done.add(u)
        for v, weight in graph[u]:
            if cost + weight < distance.get(v, math.inf):
                distance[v], previous[v] = cost + weight, u
                heapq.heappush(frontier, (cost + weight, v))
    if goal not in distance:
        return None
    route, node = [], goal
    while node is not None:
        route.append(node)
        node = previous[node]
    return route[::-1]


def maze_steps(walls):
    rows, columns = walls.shape
    steps = [[-1] * columns for _ in range(rows)]
    steps[0][0] = 0
    queue = deque([(0, 0)])
    moves = [(0, 1), (1, 0), (0, -1), (-1, 0)]
    while queue:
        r, c = queue.popleft()
        for dr, dc in moves:
            y, x = r + dr, c + dc
            if 0 <= y < rows and 0 <= x < columns and not walls[y, x] and steps[y][x] < 0:
                steps[y][x] = steps[r][c] + 1
                queue.append((y, x))
    return np.array(steps)


def strong_components(n):
    edges = [[(u * 2) % n, (u * u + 1) % n] for u in range(n)]
    index, low, stack, waiting, found = {}, {}, [], set(), []

    def visit(u):
        index[u] = low[u] = len(index)
        stack.append(u)
        waiting.add(u)
        for v in edges[u]:
            if v not in index:
                visit(v)
                low[u] = min(low[u], low[v])
            elif v in waiting:
                low[u] = min(low[u], index[v])
        if low[u] == index[u]:
            members = stack[stack.index(u) :]
            del stack[-len(members) :]
            waiting.difference_update(members)
            found.append(sorted(members))

    for u in range(n):
        if u not in index:
            visit(u)
    return sorted(found, key=len)


def root_of(parent, x):
    while parent[x] != x:
        parent[x] = parent[parent[x]]
        x = parent[x]
    return x


def spanning_tree(points):
    n = len(points)
    edges = [
        (math.hypot(points[i, 0] - points[j, 0], points[i, 1] - points[j, 1]), i, j)
        for i in range(n)
        for j in range(i)
    ]
    edges.sort(key=itemgetter(0))
    parent, chosen = list(range(n)), []
    for _, i, j in edges:
        a, b = root_of(parent, i), root_of(parent, j)
        if a != b:
            parent[a] = b
            chosen.append((i, j))
    return chosen


def life(generations):
    alive = {(0, 1), (1, 0), (1, 1), (1, 2), (2, 0)}
    for _ in range(generations):
        near = Counter((x + i, y + j) for x, y in alive for i in (-1, 0, 1) for j in (-1, 0, 1))
        alive = {cell for cell, n in near.items() if n == 3 or (n == 4 and cell in alive)}
    return sorted(alive)


def merged(left, right):
    out, i, j = [], 0, 0
    while i < len(left) and j < len(right):
        if right[j] < left[i]:
            out.append(right[j])
            j += 1
        else:
            out.append(left[i])
            i += 1
    return out + left[i:] + right[j:]


def merge_sorted(items):
    if len(items) < 2:
        return items
    half = len(items) // 2
    return merged(merge_sorted(items[:half]), merge_sorted(items[half:]))


def median_by_merging(values):
    return merge_sorted(list(values))[len(values) // 2]


def queens(n):
    solutions, placed, taken = [], [], [set(), set(), set()]

    def place(row):
        if row == n:
            solutions.append(placed.copy())
        for column in range(n):
            lines = column, row - column, row + column
            if not any(line in used for line, used in zip(lines, taken)):
                for k in range(3):
                    taken[k].add(lines[k])
                placed.append(column)
                place(row + 1)
                placed.pop()
                for k in range(3):
                    taken[k].remove(lines[k])

    place(0)
    return len(solutions), min(solutions) if solutions else []


def window_maxima(values, width):
    window, maxima, recent = deque(), [], deque(maxlen=width)
    for i, value in enumerate(values):
        while window and values[window[-1]] <= value:
            window.pop()
        window.append(i)
        recent.append(value)
        if window[0] <= i - width:
            window.popleft()
        maxima.append(values[window[0]] - sum(recent) / len(recent))
    return np.array(maxima)


def longest_rise(values):
    tails = []
    for value in values:
        at = bisect.bisect_left(tails, value, 0, len(tails))
        if at == len(tails):
            tails.append(value)
        else:
            tails[at] = value
    return len(tails)


def cache_hits(pages, room):
    cache, hits = {}, 0
    for page in pages:
        if page in cache:
            hits += 1
            cache[page] = cache.pop(page) + 1
        else:
            if len(cache) == room:
                del cache[next(iter(cache))]
            cache[page] = 1
    return hits, cache


def commonest_words(text, count):
    counts = {}
    for word in text.lower().split():
        counts[word] = counts.get(word, 0) + 1
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return ranked[:count], max(counts, key=counts.get)


def knapsack(weights, values, room):
    best = [0] * (room + 1)
    for weight, value in zip(weights, values):
        for left in range(room, weight - 1, -1):
            best[left] = max(best[left], best[left - weight] + value)
    return best[-1]


def chain_length(n, known):
    if n not in known:
        known[n] = 1 + chain_length(3 * n + 1 if n % 2 else n // 2, known)
    return known[n]


def longest_chain(limit):
    known = {1: 1}
    return max(range(1, limit), key=lambda n: chain_length(n, known))


def schedule(deadlines, profits):
    jobs = [Job(int(d), float(p)) for d, p in zip(deadlines, profits)]
    jobs.sort(key=attrgetter("deadline", "profit"))
    kept = []
    for job in jobs:
        heapq.heappush(kept, job.profit)
        if len(kept) > job.deadline:
            heapq.heappop(kept)
    return sum(kept), heapq.nlargest(2, kept)


def build_order(n):
    needs = {task: [d for d in range(1, task) if task % d == 0] for task in range(1, n)}
    waiting = {task: len(before) for task, before in needs.items()}
    users = {}
    for task, before in needs.items():
        for other in before:
            if other not in users:
                users[other] = []
            users[other].append(task)
    ready, order = deque(task for task in waiting if not waiting[task]), []
    while ready:
        order.append(task := ready.popleft())
        for user in users.get(task, []):
            waiting[user] -= 1
            if waiting[user] == 0:
                ready.append(user)
    return dict(zip(order, range(n))), list(enumerate(reversed(order)))


def pascal(n):
    rows = [[1]]
    for _ in range(n):
        last = rows[-1]
        rows.append([1, *[a + b for a, b in zip(last, last[1:])], 1])
    return rows


def sliding_puzzle(shuffles):
    start = [0, 1, 2, 3, 4, 5]
    for k in range(shuffles):
        start[k % 6], start[(k * k + 1) % 6] = start[(k * k + 1) % 6], start[k % 6]
    depth, queue = {tuple(start): 0}, deque([tuple(start)])
    while queue:
        state = queue.popleft()
        hole = state.index(0)
        for other in range(6):
            if abs(other - hole) == 3 or (abs(other - hole) == 1 and other // 3 == hole // 3):
                moved = list(state)
                moved[hole], moved[other] = moved[other], moved[hole]
                if (key := tuple(moved)) not in depth:
                    depth[key] = depth[state] + 1
                    queue.append(key)
    return len(depth), max(depth.values())


def totals_by_key(keys, amounts):
    totals, lowest = defaultdict(float), defaultdict(lambda: math.inf)
    nested = defaultdict(lambda: defaultdict(int))
    for key, amount in zip(keys, amounts):
        totals[key] += amount
        lowest[key] = min(lowest[key], amount)
        nested[key % 2][key] += 1
    return dict(totals), sorted(lowest.values()), {k: dict(v) for k, v in nested.items()}


def narrow_labels(labels):
    last = [0] * 8
    for i in range(len(labels)):
        last[i % 8] = labels[i]
    total = 0
    for label in last:
        if label > 2:
            total += 1
    return last, total


_RNG = np.random.default_rng(0)
_REALS, _INTS = _RNG.random(40), _RNG.integers(1, 9, 40)

SAME = {
    shortest_route: [(30, 17), (30, 99)],
    maze_steps: [(_RNG.random((6, 7)) < 0.2,)],
    strong_components: [(24,)],
    spanning_tree: [(_RNG.random((9, 2)),)],
    life: [(12,)],
    median_by_merging: [(_REALS,)],
    queens: [(5,), (3,)],
    window_maxima: [(_REALS, 4)],
    longest_rise: [(_INTS,)],
    cache_hits: [(_INTS, 4)],
    commonest_words: [("the cat and The dog and the end", 3), ("", 1)],
    knapsack: [(_INTS[:9], _INTS[9:18], 15)],
    longest_chain: [(30,)],
    schedule: [(_INTS, _REALS)],
    build_order: [(13,)],
    pascal: [(5,)],
    sliding_puzzle: [(2,)],
    totals_by_key: [(_INTS, _REALS)],
    narrow_labels: [(_INTS[:5].astype(np.int32),)],
}
OVERFLOWS = {}
REFUSED = {}
