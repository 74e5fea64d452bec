"""Ordinary programs with classes, enums, named tuples and functions as values."""

import abc
import copy
import dataclasses
import enum
import functools
import heapq
import math
import operator
from collections import namedtuple
from dataclasses import InitVar, dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np


@dataclass
class Body:
    position: float
    speed: float = 0.0
    track: list = field(default_factory=list)

    def advance(self, dt):
        self.speed -= self.position * dt
        self.position += self.speed * dt
        self.track.append(self.position)

    @property
    def energy(self):
        return 0.5 * (self.position * self.position + self.speed * self.speed)


def advance_bodies(bodies, start, steps):
    bodies.append(Body(start))
    for _ in range(steps):
        for body in bodies:
            body.advance(0.125)
    return [body.energy for body in bodies], bodies[0], bodies[0] == bodies[-1]


class Overdrawn(Exception):
    def __init__(self, owner, missing):
        super().__init__(f"{owner} lacks {missing}")
        self.missing = missing


class Account:
    fee = 0

    def __init__(self, owner, balance=0):
        self.owner = owner
        self._balance = balance
        self.history = []

    @property
    def balance(self):
        return self._balance

    @balance.setter
    def balance(self, amount):
        if amount < 0:
            raise Overdrawn(self.owner, -amount)
        self.history.append(amount - self._balance)
        self._balance = amount

    def withdraw(self, amount):
        self.balance -= amount + self.fee


class Savings(Account):
    fee = 2

    def __init__(self, owner, balance, *, rate):
        super().__init__(owner, balance)
        self.rate = rate

    def withdraw(self, amount):
        super().withdraw(amount)
        self.rate /= 2


def run_a_bank(transfers):
    accounts = [Account("ann", 50), Savings("bo", 100, rate=0.04), Account("cy")]
    refused = []
    for source, target, amount in transfers:
        try:
            accounts[source].withdraw(amount)
        except Overdrawn as error:
            refused.append((str(error), error.missing))
        else:
            accounts[target].balance += amount
    return [(a.owner, a.balance, a.history) for a in accounts], refused, accounts[1].rate


class Vector:
    __slots__ = ("x", "y")

    def __init__(self, x, y):
        self.x, self.y = x, y

    @classmethod
    def diagonal(cls, size):
        return cls(size, size)

    def __add__(self, other):
        if not isinstance(other, Vector):
            return NotImplemented
        return Vector(self.x + other.x, self.y + other.y)

    def __iadd__(self, other):
        self.x += other.x
        self.y += other.y
        return self

    def __mul__(self, factor):
        return Vector(self.x * factor, self.y * factor)

    __rmul__ = __mul__

    def __neg__(self):
        return -1.0 * self

    def __abs__(self):
        return math.hypot(self.x, self.y)

    def __bool__(self):
        return self.x != 0 or self.y != 0

    def __eq__(self, other):
        return isinstance(other, Vector) and (self.x, self.y) == (other.x, other.y)

    def __hash__(self):
        return hash((self.x, self.y))

    def __repr__(self):
        return f"Vector({self.x}, {self.y})"


def vector_algebra(v, x):
    total = alias = v + Vector.diagonal(x) * 2.0
    total += -v
    if x > 5:
        total = total + 1
    return (
        total,
        alias is total,
        abs(total),
        not total,
        total != v,
        f"{v}",
        len({v, total, 1.0 * v}),
    )


class Node:
    def __init__(self, key):
        self.key = key
        self.left = self.right = None


class SearchTree:
    def __init__(self):
        self.root = None
        self.size = 0

    def insert(self, key):
        self.root = self._inserted(self.root, key)

    def _inserted(self, node, key):
        if node is None:
            self.size += 1
            return Node(key)
        if key < node.key:
            node.left = self._inserted(node.left, key)
        elif key > node.key:
            node.right = self._inserted(node.right, key)
        return node

    def __len__(self):
        return self.size

    def __contains__(self, key):
        node = self.root
        while node and node.key != key:
            node = node.left if key < node.key else node.right
        return node is not None

    def __eq__(self, other):
        return flattened(self.root) == flattened(other.root)


def flattened(node):
    return [] if node is None else [*flattened(node.left), node.key, *flattened(node.right)]


def height(node):
    return 0 if node is None else 1 + max(height(node.left), height(node.right))


def fill_a_tree(tree, keys):
    for key in keys:
        tree.insert(key)
    return len(tree), height(tree.root), keys[0] in tree, bool(tree), tree.root.left.key


class Entry:
    def __init__(self, key, value):
        self.key, self.value = key, value
        self.before = self.after = self


class LruCache:
    def __init__(self, capacity):
        self.capacity, self.entries, self.ring = capacity, {}, Entry("", 0)

    def _unlink(self, entry):
        entry.before.after, entry.after.before = entry.after, entry.before

    def _put_first(self, entry):
        entry.before, entry.after = self.ring, self.ring.after
        self.ring.after.before = self.ring.after = entry

    def __getitem__(self, key):
        entry = self.entries[key]
        self._unlink(entry)
        self._put_first(entry)
        return entry.value

    def __setitem__(self, key, value):
        if len(self.entries) == self.capacity:
            del self[self.ring.before.key]
        entry = self.entries[key] = Entry(key, value)
        self._put_first(entry)

    def __delitem__(self, key):
        self._unlink(self.entries.pop(key))


def count_cache_misses(words, capacity):
    cache, misses, total = LruCache(capacity), 0, 0
    for word in words:
        try:
            total += cache[word]
        except KeyError:
            misses += 1
            cache[word] = len(word)
    return misses, total, list(cache.entries)


class Shape(abc.ABC):
    @abc.abstractmethod
    def area(self): ...

    def describe(self):
        return f"{type(self).__name__} of {self.area():.1f}"


class Circle(Shape):
    def __init__(self, radius):
        self.radius = radius

    def area(self):
        return math.pi * self.radius**2


class Rectangle(Shape):
    def __init__(self, width, height):
        self.width, self.height = width, height

    def area(self):
        return self.width * self.height


class Square(Rectangle):
    def __init__(self, side):
        super().__init__(side, side)


def largest_shape(sizes):
    shapes = [(Circle if size > 2 else Square)(size) for size in sizes]
    shapes.append(Rectangle(1.0, 2.0) if sizes[0] else Shape())
    widths = [shape.width for shape in shapes if isinstance(shape, Rectangle)]
    return max(shapes, key=lambda shape: shape.area()).describe(), widths


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Name:
    text: str


@dataclass(frozen=True)
class Binary:
    symbol: str
    left: object
    right: object


def evaluate(tree, variables):
    match tree:
        case Number(value):
            return value
        case Name(text=text):
            return variables[text]
        case Binary("+", left, right):
            return evaluate(left, variables) + evaluate(right, variables)
        case Binary("*", left, right):
            return evaluate(left, variables) * evaluate(right, variables)
    raise ValueError(f"cannot evaluate {tree}")


@dataclass(order=True)
class Event:
    time: float
    name: str = field(compare=False)
    delay: InitVar[float] = 0.0
    is_late: bool = field(init=False, default=False)
    HORIZON: ClassVar[float] = 10.0

    def __post_init__(self, delay):
        self.time += delay
        self.is_late = self.time > self.HORIZON


def simulate_a_queue(arrivals):
    pending, log = [], []
    for i, time in enumerate(arrivals):
        heapq.heappush(pending, Event(time, name=f"arrive {i}"))
    while pending:
        event = heapq.heappop(pending)
        log.append((event.name, event.is_late))
        if event.name.startswith("arrive"):
            heapq.heappush(pending, Event(event.time, "leave", delay=2.5))
    return log, dataclasses.replace(event, name="end"), copy.copy(event) <= event


class Grid:
    def __init__(self, rows, columns):
        self.cells = np.zeros((rows, columns))
        self.total = 0

    def __getitem__(self, place):
        row, column = place
        return self.cells[row % len(self.cells), column]

    def __setitem__(self, place, value):
        self.cells[place] = value
        self.total += value

    def __call__(self, scale=1.0):
        return self.cells * scale


def heat_a_grid(n):
    grid = Grid(2, n)
    for i in range(n):
        grid[0, i] = grid[-2, i - 1] + 0.5
    return grid(scale=2.0), float(grid.total)


class Trie:
    def __init__(self):
        self.children = {}
        self.count = 0

    def add(self, word):
        node = self
        for letter in word:
            if letter not in node.children:
                node.children[letter] = Trie()
            node = node.children[letter]
            node.count += 1

    def with_prefix(self, prefix):
        node = self
        for letter in prefix:
            node = node.children.get(letter)
            if node is None:
                return 0
        return node.count


def count_prefixes(words, prefixes):
    trie = Trie()
    for word in words:
        trie.add(word)
    return [trie.with_prefix(prefix) for prefix in prefixes]


class Stack:
    def __init__(self):
        self.items = []

    def push(self, item):
        self.items.append(item)

    def pop(self):
        return self.items.pop()

    def __len__(self):
        return len(self.items)


def shunting_yard(tokens):
    operations = {"+": operator.add, "-": operator.sub, "*": operator.mul}
    values, symbols = Stack(), Stack()
    for token in tokens:
        if token in operations:
            symbols.push(token)
        elif token == ")":
            right, left = values.pop(), values.pop()
            values.push(operations[symbols.pop()](left, right))
        elif token != "(":
            values.push(int(token))
    return values.pop(), len(symbols)


class Button:
    def __init__(self, scale):
        self.scale, self.handlers, self.level = scale, [], 0

    def press(self):
        for handler in self.handlers:
            handler(self)
        return self.scale(self.level)


def press_a_button(step, times):
    button = Button(math.sqrt if times > 2 else math.exp)

    def raise_level(source):
        source.level += step

    button.handlers.append(raise_level)
    return [button.press() for _ in range(times)]


class Tally:
    def __init__(self):
        self.calls, self.last = 0, None


TALLY = Tally()


def count_in_a_global(x):
    before = TALLY.calls
    TALLY.calls += 1
    TALLY.last = x
    return TALLY.calls - before, TALLY.last


@functools.total_ordering
class Version:
    def __init__(self, text):
        self.parts = [int(part) for part in text.split(".")]

    def __eq__(self, other):
        return self.parts == other.parts

    def __lt__(self, other):
        return self.parts < other.parts

    def __str__(self):
        return ".".join(map(str, self.parts))

    @functools.cached_property
    def major(self):
        return self.parts[0]


def newest_version(texts):
    versions = sorted(Version(text) for text in texts)
    return str(max(versions)), versions[0] >= versions[-1], versions[0].major, versions[0].minor


class Light(enum.Enum):
    RED = "stop"
    GREEN = "go"
    AMBER = "wait"

    def following(self):
        members = list(Light)
        return members[(members.index(self) + 1) % len(Light)]


def cycle_a_light(start, steps):
    light, names = Light(start), []
    for _ in range(steps):
        light = light.following()
        names.append(light.name)
    counts = {each: names.count(each.name) for each in Light}
    return counts, light.value, light is Light.RED, Light[names[0]], light in Light


class Cell(enum.IntEnum):
    EMPTY = 0
    TREE = 1
    FIRE = 2


def ignite_trees(cells):
    counts = np.zeros(len(Cell), np.int64)
    for i in range(len(cells)):
        state = Cell.FIRE if cells[i] == Cell.TREE else Cell.EMPTY
        cells[i] = state
        counts[state] += state + 1
    arrays = np.full(2, Cell.TREE), np.where(cells, state, cells), np.array([state, Cell.TREE])
    return counts, state, Cell(cells[0]) < state, arrays


class Access(enum.Flag):
    READ = enum.auto()
    WRITE = enum.auto()
    RUN = enum.auto()


class Mode(enum.IntFlag):
    QUIET = 1
    FAST = 4


class Colour(enum.StrEnum):
    RED = enum.auto()
    BLUE = enum.auto()


def combine_flags(letters, bits):
    access = Access(0)
    for letter in letters:
        access |= Access.READ if letter == "r" else Access.WRITE
    mode = Mode(bits) & ~Mode.QUIET
    colour = Colour.RED if Access.WRITE in access else Colour("blue")
    if not access:
        access = ~access
    return access, access.name, access.value, mode, mode + 1, colour.upper(), colour == "red"


class Point(NamedTuple):
    x: float
    y: float

    def __add__(self, other):
        return Point(self.x + other.x, self.y + other.y)

    def __rmul__(self, factor):
        return Point(factor * self.x, factor * self.y)

    def __neg__(self):
        return -1 * self


class Span(namedtuple("Span", "start stop")):
    def __contains__(self, x):
        return self.start <= x < self.stop


def walk_a_path(steps, window):
    here = Point(0.0, 0.0)
    for step in steps:
        here += 2 * step
    return here, -here, here * 2, here._asdict(), here.x in window, 3 in Span(1, 4)


def double(x):
    return 2.0 * x


def apply_a_program(x, program):
    operations = (double, math.sqrt, abs)
    for code in program:
        x = operations[code](x)
    finish = math.cos if x > 1 else double
    return finish(x), finish


def _tree(*keys):
    tree = SearchTree()
    for key in keys:
        tree.insert(key)
    return tree


_SUM = Binary("+", Number(1.5), Binary("*", Name("x"), Binary("+", Name("y"), Number(2.0))))

SAME = {
    advance_bodies: [lambda: ([Body(1.0, 2.0, [0.5])], -2.0, 3), lambda: ([], 0.5, 2)],
    run_a_bank: [lambda: ([(0, 2, 30), (1, 0, 99), (1, 2, 10), (2, 2, 41)],)],
    vector_algebra: [lambda x=x: (Vector(1.0, -2.0), x) for x in (1.5, 0.0, 6.0)],
    fill_a_tree: [
        lambda: (_tree(), [5, 2, 8, 2, 9]),
        lambda: (_tree(), [1]),
        lambda: (_tree("m", "c"), ["a", "x"]),
    ],
    count_cache_misses: [lambda: (["a", "bb", "a", "ccc", "dd", "bb", "a", "a"], 3)],
    largest_shape: [lambda: ([1.0, 3.0, 2.0],), lambda: ([0.0],)],
    evaluate: [
        lambda: (_SUM, {"x": 3.0, "y": 0.25}),
        lambda: (_SUM, {"x": 3.0}),
        lambda: (Binary("-", _SUM, _SUM), {"x": 3.0}),
    ],
    simulate_a_queue: [lambda: ([9.0, 1.0, 2.0],)],
    heat_a_grid: [(3,), (0,)],
    count_prefixes: [lambda: (["tea", "ten", "to", "in"], ["te", "t", "x", ""])],
    shunting_yard: [
        lambda: (["(", "(", "1", "+", "2", ")", "*", "(", "3", "-", "7", ")", ")"],),
        lambda: (["1", ")"],),
    ],
    press_a_button: [(0.5, 3), (0.25, 1)],
    count_in_a_global: [(1.5,), (2.5,)],
    newest_version: [lambda: (["1.10", "1.9.2", "0.3"],), lambda: (["1.x"],)],
    cycle_a_light: [("go", 4), ("off", 1)],
    ignite_trees: [lambda: (np.array([0, 1, 2, 1], np.uint8),)],
    combine_flags: [("rw", 5), ("", 1), ("r", 6)],
    walk_a_path: [lambda: ([Point(1.0, 0.5), Point(-0.25, 2.0)], Span(0, 2))],
    apply_a_program: [lambda: (3.0, [0, 1, -1]), lambda: (-1.0, [0, 1]), lambda: (0.5, [3])],
}

OVERFLOWS = {}

REFUSED = {}
