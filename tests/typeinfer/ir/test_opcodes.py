"""Each row tells the truth: of its expansions, of its checks and of its laws."""

import itertools
import math
import operator
import random

import numpy as np
import pytest
from attrs import evolve

import hooplc
from hooplc.extend import Effect, Operation, Table
from tests.support import difference, outcome
from tests.typeinfer.library.python.edges import BOOLS, COMPLEXES, FLOATS, INTS
from tests.typeinfer.snippets import one_liner
from typeinfer.ir import opcodes as op
from typeinfer.ir.operation import applied
from typeinfer.ir.table import AlwaysRaises, Context, Request, Unsupported
from typeinfer.library.standard import standard_table
from typeinfer.machine.evaluator import Evaluator
from typeinfer.types import BOOL, COMPLEX, FLOAT, INT, type_of
from typeinfer.types.facts import fact_of_type
from typeinfer.types.joins import StrictTypes

DRAW = random.Random(0)
VALUES = {
    BOOL: BOOLS,
    INT: INTS + [DRAW.randint(-(2**bits), 2**bits) for bits in range(4, 63, 6)],
    FLOAT: FLOATS + [DRAW.uniform(-1, 1) * 10.0**power for power in range(-3, 20, 3)],
    COMPLEX: COMPLEXES + [complex(DRAW.gauss(), DRAW.gauss()) for _ in range(20)],
}
ROWS = list(op.OPCODES.values())
FORMS = [(row, form) for row in ROWS for form in row.forms if row.functions]


def resolved(function, types):
    context = Context(standard_table(), StrictTypes(), None)
    return context.table.resolve(Request(context, function, list(map(fact_of_type, types))))


def some(columns, most):
    cases = list(itertools.product(*columns))
    return random.Random(1).sample(cases, min(most, len(cases)))


def assert_expansion_means_it(operation, cases):
    """Also with each check removed, on the operands that pass it."""
    evaluators = {
        check: Evaluator(operation.apply, operation.operands, [check])
        for check in (None, *operation.checks)
    }
    for case in cases:
        want = outcome(lambda *xs: operation.result.admit(operation.evaluate(xs)), case)[0]
        if isinstance(want, Exception):
            assert any(isinstance(want, check.raises or ()) for check in operation.checks), case
        for check, evaluator in evaluators.items():
            if check and (
                isinstance(want, Exception) or (check.passes and not check.passes(*case))
            ):
                continue
            fault = difference(outcome(evaluator, case)[0], want)
            assert not fault, f"{operation} without {check} on {case}: {fault}"


@pytest.mark.parametrize(("row", "form"), FORMS, ids=[f"{r}{f.operands}" for r, f in FORMS])
def test_a_form_expands_to_its_meaning(row, form):
    operation = resolved(row.functions[0], form.operands)
    assert (operation.opcode, operation.result) == (row, form.result)
    cases = some(map(VALUES.get, form.operands), 150)
    if row is op.POW:  # the kind of error for a complex result that overflows is another
        cases = [(x, y) for x, y in cases if x >= 0 or not y % 1 or (abs(x) < 1e9 and abs(y) < 9)]
    assert_expansion_means_it(operation, cases)


@pytest.mark.parametrize(
    ("function", "types"),
    [
        *((f, (INT, INT)) for f in (math.gcd, math.lcm, min, max)),
        *((f, (FLOAT, FLOAT)) for f in (math.hypot, min, max)),
        *((f, (kind,)) for f in (int, float, bool, operator.not_, round) for kind in (INT, FLOAT)),
        (math.isqrt, (INT,)),
        (pow, (INT, INT, INT)),
    ],
)
def test_what_has_a_resolver_of_its_own_expands_to_its_meaning(function, types):
    assert_expansion_means_it(resolved(function, types), some(map(VALUES.get, types), 80))


@pytest.mark.parametrize("dtype", [np.int8, np.uint64, np.float32])
@pytest.mark.parametrize("row", [r for r in ROWS if r.ufunc and (r.exact or not r.libm)], ids=str)
def test_a_ufunc_expands_to_its_meaning(row, dtype):
    ufunc, kind = getattr(np, row.ufunc), type_of(dtype(0))
    try:
        operation = resolved(ufunc, [kind] * ufunc.nin)
    except (AlwaysRaises, Unsupported):
        return
    values = [0.0, -0.0, 1.5, -7.0, 3e38, math.inf, math.nan] if dtype is np.float32 else []
    values = values or [0, 1, 5, kind.bits, kind.min, kind.max, max(kind.min, -1)]
    assert operation.opcode is row
    assert_expansion_means_it(operation, some([list(map(dtype, values))] * ufunc.nin, 49))


@pytest.mark.parametrize("row", [r for r in ROWS if r.swapped or r.identity is not None], ids=str)
def test_the_laws_hold_of_integers(row):
    def meaning(row):
        return row.functions[0] if row.functions else getattr(np, row.ufunc)

    f = meaning(row)
    for a, b, c in itertools.product([-6, -1, 0, 1, 4, 9], repeat=3):
        assert not row.swapped or f(a, b) == meaning(row.swapped)(b, a)
        assert not row.negated or f(a, b) != meaning(row.negated)(a, b)
        assert not row.associative or f(f(a, b), c) == f(a, f(b, c))
        assert row.identity is None or f(a, row.identity) == a


def opcodes_in(text, **options):
    values = {"a": np.ones(3), "m": np.ones((2, 2)), "i": 1, "x": 2.0, "t": (0, 1)}
    compiled = hooplc.jit(one_liner(text, values), backend="interpreter", **options)
    nodes = compiled.compile_for(*values.values()).graph.graph.nodes()
    return [value.operation.opcode for value in map(applied, nodes) if value]


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("i // 2", op.FLOORDIV),
        ("i //= 2; i", op.FLOORDIV),
        ("np.floor_divide(a[0], x)", op.FLOORDIV),
        ("pow(i, i)", op.POW),
        ("pow(i, i, 7)", None),
        ("np.float32(x)", op.CONVERT),
        ("a[i]", op.LOAD),
        ("m[i, 0] = x", op.STORE),
        ("m[i]", op.ROW),
        ("m[i, 1:]", op.SLICE),
        ("m[t]", None),  # its indices are not operands
        ("len(m)", op.LENGTH),
        ("m.shape[1]", op.ITEM),
        ("a + a", None),
        ("math.gamma(x)", None),
    ],
)
def test_the_row_follows_from_the_function_and_the_types(text, last):
    assert opcodes_in(text)[-1] is last


def test_a_users_operation_has_the_row_of_its_meaning():
    table = Table()

    @table.resolves(operator.add)
    def resolve(request):
        return request.operation(FLOAT, lambda m, a, b: b + a)

    assert opcodes_in("x + x", tables=[table]) == [op.ADD]
    add = Operation("mine", (INT, INT), INT, operator.add, lambda m, a, b: a + b)
    assert add.opcode is op.ADD
    assert evolve(add, meaning=lambda a, b: 0).opcode is None
    assert evolve(add, effect=Effect.WRITES).opcode is None
