import numpy as np
import pytest

from tests.typeinfer.library.delegation.values import program, result_type
from tests.typeinfer.snippets import assert_agrees, one_liner, refusal


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("m @ m", "float64[:, ::1]"),
        ("a[mask]", "float64[::1]"),
        ("np.argsort(a)", "int64[::1]"),
        ("np.sort(fortran)", "float64[::1, :]"),
        ("a.reshape(n, -1)", "float64[:, ::1]"),
        ("a.reshape(300, 400)", "float64[:, ::1]"),
        ("a[::2].reshape(n, -1)", "float64[:, :]"),
        ("wide.reshape(-1)", "float64[:]"),
        ("fortran.ravel()", "float64[::1]"),
        ("np.flip(a)", "float64[:]"),
        ("np.cumsum(a, out=b)", "float64[::1]"),
        ("np.linalg.eigh(spd)", "EighResult[float64[::1], float64[:, ::1]]"),
    ],
)
def test_a_layout_is_precise_only_where_it_can_be_promised(text, expected):
    assert str(result_type(text)) == expected


def test_only_what_is_always_writable_is_known_to_be():
    assert result_type("np.sort(a)").writable
    assert not result_type("np.diagonal(m)").writable
    assert_agrees(*program("np.diagonal(m)[0] = 1"))


@pytest.mark.parametrize(
    "text",
    ["np.sort(m)", "np.where(m > 2, m, 0)", "m.cumsum(1)", "np.broadcast_arrays(m, np.ones(3))"],
)
def test_a_promise_holds_for_layouts_that_no_sample_has(text):
    row = np.arange(3.0)
    odd = np.broadcast_to(row, (4, 3)), np.ones((4, 5))[:, :1], np.ones((4, 3))[::-1]
    assert_agrees(one_liner(text, "m"), *(lambda m=m: (m,) for m in odd), backends=["llvm"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("max(a, 0)", "max() mixes float64[::1] and int"),
        ("min(np.array(n), i)", "min() mixes int64[()] and int"),
        ("a.mistake()", "no attribute 'mistake'"),
    ],
)
def test_a_type_that_cannot_be_predicted_is_refused(text, words):
    function, arguments = program(text)
    assert words in refusal(function, *arguments).splitlines()[0]


@pytest.mark.parametrize(
    "text",
    [
        "np.emath.sqrt(a)",
        "np.squeeze(wide)",
        "wide.sum(axis=0, keepdims=flag)",
        "np.linspace(0, 1, dtype=np.longdouble)",
        "np.roots(a)",
        "f = a.sum; f()",
    ],
)
def test_a_type_that_the_operands_do_not_decide_is_object(text):
    assert str(result_type(text)) == "object"
    assert_agrees(*program(text), backends=["interpreter"])


def test_a_list_has_the_type_of_its_items():
    assert str(result_type("a.tolist()")) == "list[float]"


def test_a_call_that_cannot_be_tried_is_not_taken_to_fail():
    assert_agrees(one_liner("a.transpose(6, 5, 4, 3, 2, 1, 0)", "a"), (np.ones((1,) * 7),))
