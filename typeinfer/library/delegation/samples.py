"""Small operands of the right types, on which to try a call.

No one choice suits every function: an index must be in range, a matrix for `cholesky` positive
definite, a new shape of the old size. So there are several recipes, and those that fail are
ignored. They also differ on purpose, to show up a type that depends on sizes or values.
"""

import math
import random
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from cfg import Const
from hoopl._reads import guard_keys, read, telling_items
from typeinfer.types import INT, NEVER, Array, Compound, List, Object, Range, Scalar, Static, Tuple
from typeinfer.types.contents import readable
from typeinfer.types.facts import Fact, fact_of_constant

MOST_ITEMS = 2**22
"""No call is tried if a generous guess at the size of its result is larger."""
LARGEST_CONSTANT = 32
"""A larger one may be a size, and is replaced like a variable."""
_NUMBERS = int, float, complex, np.number


class Recipe(NamedTuple):
    """How one trial makes its sample operands."""

    extent: int | None
    """The length of every axis. None for the product of the call's integers."""
    integers: Sequence[int]
    """For the operands that are not constant, in turn."""
    real: float
    is_tame: bool = True
    """Whether arrays hold increasing fractions or positive definite matrices."""
    largest_constant: int = LARGEST_CONSTANT
    stagger: Sequence[int] = (0,)
    """What to add to the extent for each array in turn, as a diagonal and its neighbour need."""
    thin_axis: int | None = None
    """An axis that has one item, whatever the extent."""


def rounds_of_recipes(facts: Sequence[Fact]) -> Iterator[list[Recipe]]:
    """A round is needed only if nothing has worked so far. Last of all, constants give way."""
    usual = [Recipe(3, [1], 0.5), Recipe(2, [0], 1.0), Recipe(4, [2], -2.0, is_tame=False)]
    usual += [Recipe(3, [3], -1.0, is_tame=False), Recipe(None, [2], 1.0)]
    named = [n for n in _numbers(_constants(facts)) if type(n) is int and 4 < n <= LARGEST_CONSTANT]
    named += [len(fact.items) for fact in facts if isinstance(fact.type, Compound)]
    longer = [
        Recipe(extent, [1], 1.0)
        for extent in sorted({8, 16, *named, *(n + 1 for n in named)} - {0, 1})
    ]
    shuffler = random.Random(0)
    mixed = [Recipe(3, shuffler.choices(range(4), k=5), 1.0) for _ in range(24)]
    mixed += [Recipe(2, range(64), 1.0)]
    uneven = [Recipe(3, [1], 1.0, stagger=each) for each in [(0, -1), (-1, 0), (0, 1), (0, 0, -1)]]
    least = [Recipe(1, [1], 1.0), Recipe(1, [0], 1.0)]
    for largest in (LARGEST_CONSTANT, 1):
        for recipes in (usual, longer, mixed, uneven, least):
            yield [recipe._replace(largest_constant=largest) for recipe in recipes]


def extremes(usual: Recipe) -> list[Recipe]:
    """Operands that often give another type: empty, of one item or row, zero or negative."""
    return [
        *(usual._replace(extent=extent, stagger=(0,)) for extent in (0, 1)),
        *(usual._replace(thin_axis=axis) for axis in (0, -1)),
        usual._replace(integers=[0], real=0.0),
        usual._replace(integers=[-1]),
    ]


def safe_on_samples(function: Any) -> Any:
    """The function to try. LAPACK writes wherever a pivot points, so it gets no made-up ones."""
    if not (linalg := sys.modules.get("scipy.linalg")) or function is not linalg.lu_solve:
        return function

    def with_valid_pivots(lu_and_piv: Any, *operands: Any, **options: Any) -> Any:
        lu, pivots = lu_and_piv
        valid = np.zeros_like(pivots, shape=np.shape(lu)[:-1])
        return function((lu, valid), *operands, **options)

    return with_valid_pivots


class Sample:
    """One value for each operand. `operands` is None if even these could be too much work."""

    def __init__(self, facts: Sequence[Fact], recipe: Recipe, arrangement: int) -> None:
        self.recipe, self._arrangement, self._turn = recipe, arrangement, 0
        self.is_exact = True
        """Whether every operand is a constant that was kept."""
        self.arrays: list[Any] = []
        plans = [self._plan(fact) for fact in facts]
        sizes = (abs(int(n)) for n in _numbers(plans) if isinstance(n, (int, np.integer)))
        product = math.prod(size for size in sizes if 0 < size <= INT.max)
        self._extent = max(product, 2) if recipe.extent is None else recipe.extent
        self.operands = None
        if self._work(plans) <= MOST_ITEMS:
            self.operands = [self._built(plan) for plan in plans]

    @property
    def _length(self) -> int:
        return 2 if self.recipe.extent is None else self.recipe.extent

    def _plan(self, fact: Fact) -> Any:
        """The value, but with types in place of arrays, whose size is yet to be settled."""
        kind = fact.type
        if isinstance(kind, Range):
            self.is_exact = False
            return range(self._length)
        if isinstance(kind, Object):  # a list or a tuple
            self.is_exact = False
            item = readable(fact.typed_atoms[0].contents[0])
            count = 0 if item.type is NEVER else self._length
            like = List(()) if kind.python_class is list else Tuple(())
            return _Parts(like, [self._plan(item) for _ in range(count)])
        if isinstance(kind, Compound):
            return _Parts(kind, [self._plan(item) for item in fact.items])
        if isinstance(kind, Static) and type(kind.value) not in (list, tuple):
            return kind.value
        if isinstance(kind, Scalar) and fact.constant and self._keeps(fact.constant.value):
            return fact.constant.value
        self.is_exact = False
        if isinstance(kind, Static):  # a global list, which may change
            shown = read(telling_items, kind.value, summary=guard_keys)  # each affects the dtype
            items = [self._plan(fact_of_constant(Const(item))) for item in shown]
            return _Parts(List(()), items)
        return self._number(kind) if isinstance(kind, Scalar) else kind

    def _keeps(self, number: object) -> bool:
        is_no_size = type(number) is int and not INT.min <= number <= INT.max
        return is_no_size or _is_time(number) or _weight(number) <= self.recipe.largest_constant

    def _number(self, kind: Scalar) -> Any:
        if kind.kind in "efc":
            is_real = kind.kind == "f" or self.recipe.is_tame
            return kind.coerce(self.recipe.real if is_real else 1 + 1j)
        integers, self._turn = self.recipe.integers, self._turn + 1
        number = integers[(self._turn - 1) % len(integers)]
        return kind.coerce(abs(number) if kind.kind == "u" else number)

    def _work(self, plans: Sequence[Any]) -> float:
        """As if each operand multiplied the size, and the largest number did so on every axis."""
        ranks = [plan.ndim for plan in _leaves(plans) if isinstance(plan, Array)]
        weights = [_weight(number) for number in _numbers(plans)]
        widths = [len(plan.items) for plan in plans if isinstance(plan, _Parts)]
        factors = [*[self._extent] * sum(ranks), *weights, *filter(None, widths)]
        factors += [max(weights, default=1)] * (max([2, *ranks]) - 1)
        return math.prod(float(min(factor, MOST_ITEMS + 1)) for factor in factors)

    def _built(self, plan: object) -> Any:
        if isinstance(plan, _Parts):
            return plan.kind.put_together(map(self._built, plan.items))
        if not isinstance(plan, Array):
            return plan
        stagger = self.recipe.stagger
        extent = self._extent + stagger[len(self.arrays) % len(stagger)]
        array = _arranged(plan, extent, self._arrangement)
        array[...] = _contents(plan, extent, self.recipe.is_tame)
        if plan.ndim > 1 and (axis := self.recipe.thin_axis) is not None:
            array = array[:1] if axis == 0 else array[..., :1]
        self.arrays.append(array)
        return array


class _Parts(NamedTuple):
    kind: Compound
    items: list[Any]


def _leaves(plans: Sequence[Any]) -> Iterator[Any]:
    for plan in plans:
        yield from _leaves(plan.items) if isinstance(plan, _Parts) else [plan]


def _numbers(plans: Sequence[Any]) -> list[Any]:
    return [plan for plan in _leaves(plans) if isinstance(plan, _NUMBERS) and not _is_time(plan)]


def _is_time(value: object) -> bool:
    return isinstance(value, (np.datetime64, np.timedelta64))


def _constants(facts: Sequence[Fact]) -> list[Any]:
    inner = (_constants(fact.items) for fact in facts if isinstance(fact.type, Compound))
    own = [fact.constant.value for fact in facts if fact.constant]
    return own + [value for values in inner for value in values]


def _weight(number: Any) -> float:
    """How many items a number could ask for, as a count or as a step."""
    if type(number) is int and not INT.min <= number <= INT.max:
        return 1  # NumPy refuses it as a size at once
    size = math.hypot(number.real, number.imag)
    return max(size, 1 / size) if size and math.isfinite(size) else 1


ARRANGEMENTS = range(3)


def _arranged(kind: Array, extent: int, arrangement: int) -> Any:
    """An empty array: packed, with gaps wherever the type allows, or packed the other way."""
    order: Any = "F" if kind.layout == "F" or (kind.layout == "A" and arrangement == 2) else "C"
    steps = [2 if arrangement == 1 and axis != kind.unit_axis else 1 for axis in range(kind.ndim)]
    steps = [step if axis in (0, kind.ndim - 1) else 1 for axis, step in enumerate(steps)]
    whole: Any = np.empty([extent * step for step in steps], kind.dtype, order)
    return whole[(*(slice(None, None, step) for step in steps), ...)]


def _contents(kind: Array, extent: int, is_tame: bool) -> Any:
    """Never all zeros, on which LAPACK prints complaints."""
    counts = np.arange(extent**kind.ndim).reshape((extent,) * kind.ndim)
    if kind.item.kind in "Mm":
        return counts
    if kind.item.kind == "b":
        return is_tame | (counts % 2 == 0)
    if kind.ndim < 2:
        values = counts if kind.item.is_integer else (counts + 1) / (extent + 1)
    elif is_tame:
        values = np.eye(extent) if kind.item.is_integer else np.eye(extent) / 2 + 0.25
    else:
        values = np.roll(np.eye(extent), 1, axis=0)  # its eigenvalues are complex
    if is_tame or kind.item.kind == "u":
        return values
    return values * (-1 + 1j if kind.item.kind == "c" else -1)
