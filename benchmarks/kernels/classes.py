"""Programs with classes and generators. The annotations are for mypyc, which needs them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum


@dataclass
class Body:
    x: float
    y: float
    vx: float
    vy: float
    mass: float


def n_bodies(count: int, steps: int) -> float:
    bodies = [Body(math.cos(i), math.sin(2 * i), 0.0, 0.0, 1.0 + i) for i in range(count)]
    for _ in range(steps):
        for body in bodies:
            for other in bodies:
                if other is not body:
                    dx, dy = other.x - body.x, other.y - body.y
                    square = dx * dx + dy * dy + 0.01
                    pull = 0.001 * other.mass / (square * math.sqrt(square))
                    body.vx += pull * dx
                    body.vy += pull * dy
        for body in bodies:
            body.x += 0.001 * body.vx
            body.y += 0.001 * body.vy
    return bodies[0].x


class Vector:
    def __init__(self, x: float, y: float, z: float) -> None:
        self.x = x
        self.y = y
        self.z = z

    def __add__(self, other: "Vector") -> "Vector":
        return Vector(self.x + other.x, self.y + other.y, self.z + other.z)

    def __mul__(self, factor: float) -> "Vector":
        return Vector(self.x * factor, self.y * factor, self.z * factor)

    @property
    def length(self) -> float:
        return math.sqrt(self.x * self.x + self.y * self.y + self.z * self.z)


def orbit(steps: int) -> float:
    place, velocity = Vector(1.0, 0.0, 0.1), Vector(0.0, 1.0, 0.0)
    for _ in range(steps):
        distance = place.length
        velocity = velocity + place * (-0.001 / (distance * distance * distance))
        place = place + velocity * 0.001
    return place.length


class Node:
    def __init__(self, key: int) -> None:
        self.key = key
        self.left: Node | None = None
        self.right: Node | None = None

    def insert(self, key: int) -> None:
        if key < self.key:
            if self.left is None:
                self.left = Node(key)
            else:
                self.left.insert(key)
        elif self.right is None:
            self.right = Node(key)
        else:
            self.right.insert(key)

    def __iter__(self) -> Iterator[int]:
        if self.left is not None:
            yield from self.left
        yield self.key
        if self.right is not None:
            yield from self.right


def _height(node: Node | None) -> int:
    return 0 if node is None else 1 + max(_height(node.left), _height(node.right))


def _tree(count: int) -> Node:
    root = Node(500_000)
    for i in range(count):
        root.insert(i * i * 7919 % 1_000_003)
    return root


def search_tree(count: int) -> int:
    return _height(_tree(count))


def walk_a_tree(count: int) -> int:
    root, total = _tree(500), 0
    for _ in range(count // 500):
        for key in root:
            total = (31 * total + key) % 1_000_003
    return total


class Shape:
    def area(self) -> float:
        return 0.0


class Circle(Shape):
    def __init__(self, radius: float) -> None:
        self.radius = radius

    def area(self) -> float:
        return math.pi * self.radius * self.radius


class Rectangle(Shape):
    def __init__(self, width: float, height: float) -> None:
        self.width = width
        self.height = height

    def area(self) -> float:
        return self.width * self.height


def total_area(rounds: int) -> float:
    shapes = [Circle(0.5 * i) if i % 3 else Rectangle(1.0 * i, 2.0) for i in range(300)]
    total = 0.0
    for _ in range(rounds):
        for shape in shapes:
            total += shape.area()
    return total


class DisjointSets:
    def __init__(self, size: int) -> None:
        self.parents = list(range(size))
        self.count = size

    def find(self, item: int) -> int:
        while self.parents[item] != item:
            self.parents[item] = self.parents[self.parents[item]]
            item = self.parents[item]
        return item

    def unite(self, one: int, other: int) -> None:
        one, other = self.find(one), self.find(other)
        if one != other:
            self.parents[one] = other
            self.count -= 1


def count_components(size: int) -> int:
    sets = DisjointSets(size)
    for i in range(size):
        sets.unite(i * 7919 % size, i * i % size)
    return sets.count


class State(Enum):
    IDLE = 0
    RISING = 1
    FALLING = 2


class Detector:
    def __init__(self) -> None:
        self.state = State.IDLE
        self.last = 0
        self.peaks = 0

    def feed(self, level: int) -> None:
        if level > self.last:
            self.state = State.RISING
        elif level < self.last:
            if self.state is State.RISING:
                self.peaks += 1
            self.state = State.FALLING
        self.last = level


def count_peaks(count: int) -> int:
    detector = Detector()
    for i in range(count):
        detector.feed(i * i % 1009)
    return detector.peaks + detector.state.value


def _collatz(n: int) -> Iterator[int]:
    while n != 1:
        yield n
        n = 3 * n + 1 if n % 2 else n // 2


def _odd(numbers: Iterator[int]) -> Iterator[int]:
    for n in numbers:
        if n % 2:
            yield n


def generator_pipeline(count: int) -> int:
    total = 0
    for start in range(1, count):
        for n in _odd(_collatz(start)):
            total += n
    return total


KERNELS = {
    n_bodies: (lambda n: (20, n), 3, 300),
    orbit: (lambda n: (n,), 50, 50_000),
    search_tree: (lambda n: (n,), 50, 20_000),
    walk_a_tree: (lambda n: (n,), 500, 100_000),
    total_area: (lambda n: (n,), 2, 1_500),
    count_components: (lambda n: (n,), 50, 100_000),
    count_peaks: (lambda n: (n,), 50, 300_000),
    generator_pipeline: (lambda n: (n,), 20, 4_000),
}
