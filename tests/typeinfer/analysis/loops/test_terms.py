import random

import pytest

from typeinfer.analysis.loops.terms import Entry, Term, floor_divide, maximum, minimum, wrap

X, Y = Term.of(Entry("x")), Term.of(Entry("y"))
FORMS = [
    (Term.__add__, int.__add__),
    (Term.__sub__, int.__sub__),
    (Term.__mul__, int.__mul__),
    (minimum, min),
    (maximum, max),
    (lambda a, _: floor_divide(a, Term.of(2)), lambda a, _: a // 2),
    (lambda a, _: wrap(a, Term.of(127)), lambda a, _: (a + 128) % 256 - 128),
]


def test_equal_polynomials_are_one_term():
    assert Term.of(1) + X * X - Y * Y == (X + Y) * (X - Y) + 1
    assert floor_divide(X * 4 + 3, Term.of(2)) == X * 2 + 1
    assert str(-X * Y * 2 + X - 3) == "x - 2 * x * y - 3"


@pytest.mark.parametrize("seed", range(20))
def test_a_term_has_the_value_of_its_expression(seed):
    rng = random.Random(seed)
    values = {"x": rng.randrange(-99, 99), "y": rng.randrange(-99, 99)}
    made = [(X, values["x"]), (Y, values["y"]), (Term.of(2), 2), (Term.of(-3), -3)]
    for _ in range(12):
        (symbolic, concrete), (a, b) = rng.choice(FORMS), rng.choices(made, k=2)
        made.append((symbolic(a[0], b[0]), concrete(a[1], b[1])))
    for term, value in made:
        assert term.mapped(lambda atom: Term.of(values[atom])).constant == value
