"""Each primitive's meaning is what LLVM makes of it."""

import itertools
import math
import random

import numpy as np
import pytest

import hooplc
from hooplc.extend import operation
from tests.support import difference
from tests.typeinfer.snippets import define
from typeinfer.machine import NativeFunction, Record, routine
from typeinfer.machine.evaluator import Evaluator
from typeinfer.machine.meanings import MEANINGS, UndefinedBehaviour
from typeinfer.machine.primitives import Primitive as P
from typeinfer.machine.vectors import vector_of
from typeinfer.types import ADDRESS, BOOL, FLOAT, INT, NUMPY_SCALARS, Tuple, numpy_scalar

REALS = [kind for kind in NUMPY_SCALARS.values() if kind.kind != "c"]


def samples(kind):
    draw = random.Random(kind.name)
    if kind.kind == "b":
        return [np.False_, np.True_]
    if kind.kind == "f":
        values = [0.0, -0.0, 0.5, -2.5, 3.5, 255.9, 1e-40, 3e38, 2.0**63, math.inf, math.nan]
        values += [draw.uniform(-300, 300) for _ in range(4)]
    else:
        values = [0, 1, -1, 7, kind.bits, kind.min, kind.max, 2**60 + 2**36 + 1]
        values += [draw.randint(kind.min, kind.max) for _ in range(4)]
        values = [value for value in values if kind.min <= value <= kind.max]
    return list(map(kind.python_class, values))


def comparisons(a, b):
    return [a == b, a != b, a < b, a <= b, (a < b).select(a, b)]


def of_bools(m, a, b):
    return [*comparisons(a, b), a & b, a | b, a ^ b, *map(a.cast, REALS)]


def of_integers(m, a, b):
    kind, count = a.type, b & a.type.bits - 1
    divisor = (b.equals(0) | (a.equals(kind.min) & b.equals(-1))).select(1, b)
    checked = [P.ADD_OVERFLOWS, P.SUBTRACT_OVERFLOWS, P.MULTIPLY_OVERFLOWS]
    return [
        *of_bools(m, a, b),
        *[a + b, a - b, a * b, a / divisor, a.remainder(divisor), a << count, a >> count],
        *(word for primitive in checked for word in m.overflowing(primitive, a, b)),
        *map(a.intrinsic, ["ctpop", "ctlz", "cttz"] + (["bswap"] if kind.bits > 8 else [])),
    ]


def of_floats(m, a, b):
    bits = a.reinterpret(numpy_scalar("i", a.type.bits))
    integers = [kind for kind in REALS if kind.is_integer]
    return [
        *comparisons(a, b),
        *[a + b, a - b, a * b, a / b, a.remainder(b), -a, bits, (bits ^ 1).reinterpret(a.type)],
        *map(a.intrinsic, ["sqrt", "fabs", "floor", "ceil", "trunc", "roundeven"]),
        *[a.intrinsic("copysign", b), a.intrinsic("fma", b, a)],
        *(a.cast(kind) for kind in REALS if kind.kind in "bf"),
        *(((a > to.min) & (a < to.max)).select(a.cast(to), 0) for to in integers),
    ]


@routine(INT, result=INT)
def triangle(m, n):
    total = m.cell(n.like(0))
    with m.count(n) as i, m.when((i & 1).equals(1)):
        total.set(total.get() + i)
    return total.get()


def of_memory(m, a, b):
    block = m.stack(32)
    m.store(a, block, [(a.like(1), a.like(8))])
    m.store(b.cast(FLOAT), m.offset(block, 2, 8))
    m.emit(P.KEEP, (), ())
    m.emit(P.PREFETCH, (), [m.offset(block, a)])
    return [
        m.load(numpy_scalar("u", 16), m.offset(block, 9)),
        m.load(FLOAT, block, [(a.like(4), a.like(4))]),
        m.load(BOOL, m.offset(block, 8)),
        m.compute(P.COMPARE_EXCHANGE, INT, m.offset(block, 8), b, b ^ 5),
        m.compute(P.ATOMIC_LOAD, INT, m.offset(block, 8)),
        m.address_of(None).cast(INT),
        m.compute(P.STACK_POINTER, ADDRESS).differs(0),
        m.call(NativeFunction("labs", (INT,), INT), a >> 1),
        m.call(triangle, b & 15),
    ]


def of_vectors(m, a, b):
    def vector(primitive, kind, *operands, detail=None):
        return m.emit(primitive, [vector_of(kind, 8)], operands, detail)[0]

    mixed = vector(P.PACK, INT, a, b, a + 1, b - 1, a ^ b, a.like(7), a, b)
    same, block = vector(P.OPAQUE, INT, vector(P.PACK, INT, b)), m.stack(64)
    less = vector(P.LESS, BOOL, mixed, same)
    m.store(vector(P.SELECT, INT, less, vector(P.ADD, INT, mixed, same), mixed), block)
    floats = vector(P.CAST, FLOAT, m.load(vector_of(INT, 8), block))
    sizes = vector(P.INTRINSIC, FLOAT, floats, detail="fabs")
    return [
        *m.emit(P.LANE_BITS, [numpy_scalar("u", 8)], [less]),
        *m.emit(P.LANE_UNION, [INT], [mixed]),
        *m.emit(P.LANE, [FLOAT], [sizes, a & 7]),
        m.load(INT, m.offset(block, 3, 8)),
    ]


CASES = [({"b": of_bools, "f": of_floats}.get(kind.kind, of_integers), kind) for kind in REALS]
CASES += (of_memory, INT), (of_vectors, INT)


def as_tuple(words_of):
    def expand(m, *operands):
        words = words_of(m, *operands)
        return Record(Tuple(tuple(word.type for word in words)), words)

    return expand


@pytest.mark.parametrize(("words_of", "kind"), CASES, ids=lambda each: getattr(each, "name", ""))
def test_llvm_agrees(words_of, kind):
    meant = Evaluator(expand := as_tuple(words_of), [kind, kind])
    declared = operation(kind, kind, result=meant.result.type, expand=expand)(lambda a, b: None)
    native = hooplc.jit(define("def run(a, b): return declared(a, b)", declared=declared))
    for pair in itertools.product(samples(kind), repeat=2):
        assert not difference(meant(*pair), native(*pair)), pair


def test_those_cases_cover_every_primitive():
    emitted = set()

    class Noting(Evaluator):
        def emit(self, primitive, *more):
            emitted.add(primitive)
            return super().emit(primitive, *more)

    for words_of, kind in CASES:
        Noting(as_tuple(words_of), [kind, kind])
    assert emitted == set(P) == set(MEANINGS)


@pytest.mark.parametrize("kind", [kind for kind in REALS if kind.is_integer], ids=str)
def test_constants_fold_to_what_variables_give(kind):
    unfolded = Evaluator(as_tuple(of_integers), [kind, kind])
    for a, b in itertools.product(samples(kind)[:7], repeat=2):
        words = of_integers(unfolded, unfolded.constant(kind, a), unfolded.constant(kind, b))
        pairs = zip(words, unfolded(a, b), strict=True)
        assert all(word.constant in (None, value.item() if word.type.is_numpy else value)
                   for word, value in pairs)  # fmt: skip


@pytest.mark.parametrize(
    ("expand", "operands"),
    [
        (lambda m, a, b: a.plus(b), (INT.max, 1)),
        (lambda m, a, b: a << b, (1, 64)),
        (lambda m, a, b: (a.cast(FLOAT) * 2).cast(INT), (2**62, 0)),
        (lambda m, a, b: m.choose((a >> b) > 0, lambda: a, lambda: b), (1, -1)),
        (lambda m, a, b: b.equals(0).select(0, a / b), (1, 0)),  # it traps before the choice
        (lambda m, a, b: a.remainder(b), (INT.min, -1)),
    ],
)
def test_using_an_undefined_result_is_found(expand, operands):
    with pytest.raises(UndefinedBehaviour):
        Evaluator(expand, [INT, INT])(*operands)


def test_a_choice_may_pass_over_an_undefined_result():
    assert Evaluator(lambda m, a, b: (b < 64).select(a << b, 0), [INT, INT])(1, 70) == 0
