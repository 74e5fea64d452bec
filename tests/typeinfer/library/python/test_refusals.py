import numpy as np
import pytest

from tests.typeinfer.snippets import one_liner, refusal


@pytest.mark.parametrize(
    ("text", "headline", "way_out"),
    [
        ("list(a)", "list(float64[::1]) is not supported", "use a tuple or an array"),
        ("sorted(a)", "sorted(float64[::1])", "np.sort"),
        ("pairs = zip(a, a); 0", "zip(", "header of a `for` loop"),
        ("sum(j for j in range(i / 2))", "float as an integer", "divide with `//`"),
        ("max(*a)", "*", "name each item"),
        ("L.append(i)", "changing a list", "use an array"),
        ("items = L; items += a", "changing a list", "use an array"),
        ("L[0] = i", "changing a list", "use an array"),
        ("[0.0] * i", "a list", "np.array"),
        ("i * [0.0]", "int and list[float]", "np.array"),
        ("(1, 2)[:i]", "a slice of a tuple", "constant bounds"),
    ],
)
def test_the_error_names_the_thing_and_a_way_out(text, headline, way_out):
    items = [1]
    first, *_, last = refusal(one_liner(text, "ai", L=items), np.ones(2), 1).splitlines()
    assert headline in first
    assert way_out in last
    assert items == [1]
