import numpy as np
import pytest

from tests.typeinfer.snippets import one_liner, refusal


@pytest.mark.parametrize(
    ("text", "headline", "way_out"),
    [
        ("sum(j for j in range(i / 2))", "float as an integer", "divide with `//`"),
        ("L.append(0.5)", "this list holds int", "pass it as an argument"),
        ("a.shape = 1, 2", "assignment to an attribute", "a.reshape"),
    ],
)
def test_the_error_names_the_thing_and_a_way_out(text, headline, way_out):
    items = [1]
    first, *_, last = refusal(one_liner(text, "ai", L=items), np.ones(2), 1).splitlines()
    assert headline in first
    assert way_out in last
    assert items == [1]
