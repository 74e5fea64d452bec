import ast
import functools
from types import SimpleNamespace

import numpy as np
import pytest

import hooplc
from tests.typeinfer.snippets import assert_agrees, define, one_liner, refusal


@pytest.fixture
def mapped(tmp_path):
    return np.memmap(tmp_path / "numbers", np.float64, "w+", shape=(2, 2))


def test_one_function_tells_the_classes_apart(mapped):
    text = 'type(a), isinstance(a, np.memmap), isinstance(a, np.ndarray), hasattr(a, "filename")'
    assert_agrees(one_liner(text, "a"), lambda: (np.asarray(mapped),), lambda: (mapped,))
    assert_agrees(one_liner(f"a = M; {text}", "", M=mapped), ())


def test_the_other_side_of_the_test_is_not_compiled():
    function = one_liner("a.flush() if isinstance(a, np.memmap) else a[0]", "a")
    assert_agrees(function, (np.ones(1),))


DECIDED = """
    m + 1, -m, np.exp(m), a * m, m @ m, m > 0, m[m > 0], m[[0]], np.asarray(m), np.array(m),
    np.copy(m), np.asarray(m)[0], m.T, m.copy(), m.astype(np.int8), m.reshape(4), m.ravel(),
    m.flatten(), m.T.copy(), np.zeros_like(m), np.full_like(m, 1), np.zeros(m.shape), (a, m)[0],
    (a, m)[1], same(m), same(a), sum((m, m)), np.add(m[0], 1), like(), add_to(m, a), add_to(a, m)
"""
SLICES = "m[0], m[n:], m[:, n:][0], m[...], m if n else a, same(m[n:]), add_to(m[n:], 0)"


@pytest.mark.parametrize(
    ("arrays", "question"), [(DECIDED, "type({})"), (SLICES, "isinstance({}, np.memmap)")]
)
def test_views_and_results_have_numpys_class(mapped, arrays, question):
    parts = ast.parse(f"({arrays})", mode="eval").body.elts
    text = ", ".join(question.format(ast.unparse(part)) for part in parts)
    names = {
        "same": one_liner("x", "x"),
        "add_to": one_liner("x += y; x", "xy"),
        "like": functools.partial(np.ones_like, mapped),
    }
    cases = [(m, np.ones((2, 2)), n) for m in (mapped, mapped.copy()) for n in (0, 1, 2)]
    assert_agrees(one_liner(text, "man", **names), *(lambda case=case: case for case in cases))


def test_the_rows_of_a_loop(mapped):
    function = define("""
        def count(m):
            total = 0
            for row in m:
                total += isinstance(row, np.memmap)
            return total
    """)
    assert_agrees(function, lambda: (mapped,), lambda: (mapped.copy(),), (np.ones((2, 2)),))


@pytest.mark.parametrize(
    "text",
    [
        "type(m[0])",
        "type(m.sum(axis=0))",
        "isinstance(m.T[0], np.memmap)",
        "isinstance(np.add(m, 1, m), np.memmap)",
        "isinstance(np.array(m, subok=True), np.memmap)",
        "isinstance(m.copy() if m[0, 0] else m + 1, np.memmap)",
    ],
)
def test_what_is_not_known_is_refused(mapped, text):
    assert "cannot tell whether this array" in refusal(one_liner(text, "m"), mapped)


@pytest.mark.parametrize("backend", ["llvm", "interpreter"])
def test_an_array_that_is_fetched_at_run_time(mapped, backend):
    plain, holder = np.asarray(mapped), SimpleNamespace(a=mapped)
    function = one_liner("isinstance(S.a[0], np.memmap), isinstance(S.a, np.memmap)", "", S=holder)
    for_memmap, for_plain = (hooplc.jit(function, backend=backend) for _ in "12")
    assert for_memmap() == (True, True)
    holder.a = plain
    assert for_memmap() == for_plain() == (False, False)
    holder.a = mapped
    with pytest.raises(TypeError, match="is a memmap this time"):
        for_plain()
    mixed = one_liner("isinstance(L[i], np.memmap)", "i", L=[plain, mapped])
    assert_agrees(mixed, (0,), (1,), backends=[backend])
