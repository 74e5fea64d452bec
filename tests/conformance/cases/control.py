"""Ordinary programs with generators, exceptions, context managers and closures."""

import contextlib
import functools
import heapq
import itertools
import math
import sys
from collections import deque
from dataclasses import dataclass

import numpy as np


def primes():
    found = []
    for n in itertools.count(2):
        if all(n % p for p in found):
            found.append(n)
            yield n


def collatz(n):
    while n != 1:
        yield n
        n = 3 * n + 1 if n % 2 else n // 2
    yield 1


def windows(items, width):
    window = deque(maxlen=width)
    for item in items:
        window.append(item)
        if len(window) == width:
            yield sum(window) / width


def run_a_pipeline(n):
    steps = collatz(n)
    first = next(steps)
    pairs = list(zip(windows(steps, 2), primes(), strict=False))
    return first, pairs, next(steps, -1), max(collatz(n)), 4 in collatz(n)


def rows_scaled(matrix, factor):
    for i, row in enumerate(matrix):
        yield i, row * factor
    yield from [(-1, matrix[0])]


def sum_scaled_rows(matrix):
    total, kept = np.zeros(matrix.shape[1]), []
    for i, row in rows_scaled(matrix + 1.0, 0.5):
        total += i * row
        kept.append(row)
    return total, kept


class Tree:
    def __init__(self, value, children=()):
        self.value, self.children = value, list(children)

    def __iter__(self):
        yield self.value
        for child in self.children:
            yield from child

    def leaves(self, depth=0):
        if not self.children:
            yield depth, self.value
        for child in self.children:
            yield from child.leaves(depth + 1)


def walk_a_tree(n):
    tree = Tree(0, [Tree(i, [Tree(10 * i + j) for j in range(i)]) for i in range(n)])
    return [2 * value for value in tree], sum(tree), sorted(tree), dict(tree.leaves())


def permutations(items):
    if len(items) <= 1:
        yield items
        return
    for i, item in enumerate(items):
        for rest in permutations(items[:i] + items[i + 1 :]):
            yield [item, *rest]


def shortest_tour(places):
    return min(
        sum(abs(b - a) for a, b in itertools.pairwise(tour)) for tour in permutations(places)
    )


def averager(log):
    total, count = 0.0, 0
    try:
        while True:
            try:
                x = yield total / max(count, 1)
            except ZeroDivisionError:
                log.append("reset")
                total, count = 0.0, 0
                yield -1.0
                log.append(repr(sys.exception()))
                continue
            if x is None:
                return count
            total, count = total + float(x), count + 1
    finally:
        log.append("closed")


def counted(log):
    count = yield from averager(log)
    log.append(f"{count} values")
    return "done"


def talk_to_a_coroutine(ending, log):
    mean = counted(log)
    seen = [next(mean), mean.send(2), mean.send(5.0), mean.throw(ZeroDivisionError("x"))]
    seen += [sys.exception(), next(mean), mean.send(1)]
    if ending == 0:
        mean.close()
    elif ending == 1:
        mean.throw(KeyError)
    elif ending == 2:
        try:
            next(mean)
        except StopIteration as stop:
            seen.append(stop.value)
    else:
        del mean
    return seen


def pairs_of(items):
    rest = iter(items)
    for first in rest:
        yield first, next(rest)


def add_in_pairs(items):
    return [a + b for a, b in pairs_of(items)]


class ParseError(ValueError):
    def __init__(self, message, position):
        super().__init__(f"{message} at {position}")
        self.position = position


@dataclass
class Token:
    kind: str
    text: str
    position: int


def tokens_of(text):
    i = 0
    while i < len(text):
        start, letter = i, text[i]
        i += 1
        if letter.isdigit():
            while i < len(text) and text[i] in "0123456789.":
                i += 1
            yield Token("number", text[start:i], start)
        elif letter in "+*/()":
            yield Token(letter, letter, start)
        elif not letter.isspace():
            raise ParseError(f"stray {letter!r}", start)


class Parser:
    def __init__(self, text):
        self.tokens = tokens_of(text)
        self.token = next(self.tokens, None)

    def take(self, *kinds):
        if (token := self.token) is not None and token.kind in kinds:
            self.token = next(self.tokens, None)
            return token
        return None

    def sum(self):
        value = self.product()
        while self.take("+"):
            value += self.product()
        return value

    def product(self):
        value = self.atom()
        while token := self.take("*", "/"):
            value = value * self.atom() if token.kind == "*" else value / self.atom()
        return value

    def atom(self):
        if self.take("("):
            value = self.sum()
            self.take(")")
            return value
        if (token := self.take("number")) is None:
            raise ParseError("expected a number", self.token.position if self.token else -1)
        try:
            return float(token.text)
        except ValueError as error:
            raise ParseError("bad number", token.position) from error


def calculate(lines):
    results, faults = [], []
    for line in lines:
        try:
            results.append(Parser(line).sum())
        except ParseError as error:
            faults.append((str(error), error.position, type(error.__cause__).__name__))
        except ArithmeticError:
            results.append(math.inf)
    return results, faults


class Transaction:
    def __init__(self, stock):
        self.stock, self.before = stock, dict(stock)

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        if kind is not None:
            self.stock.update(self.before)
        return kind is KeyError


@contextlib.contextmanager
def logged(log, name):
    log.append(f"start {name}")
    try:
        yield len(log)
    finally:
        log.append(f"end {name}")


def fill_orders(stock, orders, log):
    for order in orders:
        with logged(log, order[0]) as line, Transaction(stock):
            for item in order:
                stock[item] -= 1
                if stock[item] < 0:
                    raise RuntimeError(f"out of {item} in line {line}")
        with contextlib.suppress(IndexError):
            log.append(order[2])
    return stock


class Countdown:
    def __init__(self, start):
        self.left = start

    def __iter__(self):
        return self

    def __next__(self):
        if self.left <= 0:
            raise StopIteration
        self.left -= 1.5
        return self.left


def count_down(start):
    timer = Countdown(start)
    return next(timer), [x * 2 for x in timer], timer.left, next(timer, None)


def make_counter(step):
    count = 0

    def tick():
        nonlocal count
        count += step
        return count

    return tick


def memoised(function):
    known = {}

    def wrapper(*arguments):
        if arguments not in known:
            known[arguments] = function(*arguments)
        return known[arguments]

    return wrapper, known


def use_returned_closures(n):
    slow, fast = make_counter(1), make_counter(10)
    power, known = memoised(lambda base, exponent: base**exponent + slow())
    cube = functools.partial(power, n)
    return [fast() + cube(i % 2 + 2) for i in range(n)], len(known), slow()


def late_binding(n):
    late = [lambda x: x * i for i in range(n)]  # noqa: B023
    early = [lambda x, i=i: x * i for i in range(n)]
    scale = 1

    def scaled():
        for x in range(3):
            yield x * scale

    values = []
    for value in scaled():
        values.append(value)
        scale += n
    return [f(2) for f in late], [f(2) for f in early], values


def total_of(values):
    total = 0
    for value in values:
        total += value
    return total


def pass_generator_expressions(xs, limit):
    squares = (x * x for x in xs if x > limit)
    limit -= 1
    firsts = [next((x for x in xs if x > bound), None) for bound in (0, 2, 99)]
    for i, x in enumerate(x + 1 for x in range(2)):
        xs[i] += x
    least = heapq.nsmallest(2, (-x for x in xs))
    return next(squares), total_of(squares), firsts, least, next(x for x in xs if x > 4)


def retry(action, attempts, log):
    last = None
    for attempt in range(attempts):
        try:
            return action(attempt)
        except (ValueError, ZeroDivisionError) as error:
            last = error
            log.append(type(error).__name__)
        finally:
            log.append(f"try {attempt}")
    raise TimeoutError(f"gave up after {attempts}") from last


def retry_a_root(attempts, log):
    try:
        return retry(lambda k: math.sqrt(k - 1) / (k - 1), attempts, log)
    except TimeoutError as error:
        log.append(repr(error.__cause__))
        raise


def run_commands(lines):
    x, y, trail = 0, 0, []
    for line in lines:
        match line.split():
            case ["go", ("north" | "south") as way, steps] if steps.isdigit():
                y += int(steps) if way == "north" else -int(steps)
            case ["jump", *numbers] if len(numbers) == 2:
                x, y = map(int, numbers)
            case []:
                continue
            case [other, *_]:
                raise LookupError(other)
        trail.append((x, y))
    return trail


SAME = {
    run_a_pipeline: [(6,), (1,)],
    sum_scaled_rows: [(np.arange(6.0).reshape(3, 2),)],
    walk_a_tree: [(3,), (0,)],
    shortest_tour: [lambda: ([4, 1, 9, 6],)],
    talk_to_a_coroutine: [lambda k=k: (k, ["open"]) for k in range(4)],
    add_in_pairs: [lambda: ([1, 2, 3, 4],), lambda: ([1, 2, 3],)],
    calculate: [lambda: (["2 * (3 + 4.5)", "1 / 0", "1 + x", "1.2.3", "4 *"],)],
    fill_orders: [
        lambda: ({"nut": 2, "bolt": 1}, [["nut", "pin"], ["nut", "bolt", "nut"]], ["day"]),
        lambda: ({"nut": 2, "bolt": 1}, [["nut"], ["bolt", "bolt"]], ["day"]),
    ],
    count_down: [(5,), (0,)],
    use_returned_closures: [(3,)],
    late_binding: [(3,)],
    pass_generator_expressions: [lambda: ([1, 2, 3, 5], 2), lambda: ([0, 0], 1)],
    retry_a_root: [lambda: (3, ["go"]), lambda: (2, ["go"]), lambda: (0, ["go"])],
    run_commands: [lambda: (["go north 3", "", "jump 1 -2"],), lambda: (["go west 1"],)],
}

OVERFLOWS = {}

REFUSED = {}
