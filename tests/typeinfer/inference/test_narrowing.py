"""After a test, a union has only the members that pass it."""

import pytest

import hooplc
from tests.support import assert_same_as_cpython
from tests.typeinfer.snippets import define


def with_optional(body):
    return define(f"def use(n):\n x = n if n >= 0 else None\n {body}")


@pytest.mark.parametrize(
    "body",
    [
        "return 0 if x is None else x",
        "return x if x is not None and x > 1 else 0",
        "return x or 7",
        "return x if isinstance(x, int) else 0",
        "return 0 if x == None else x",
        "if x is None:\n  x = 5\n return x",
        "assert x is not None\n return x",
        "while x is None:\n  x = 3\n return x",
        "match x:\n  case int(k):\n   return k\n return 0",
        "try:\n  return x if x else 0\n finally:\n  n = 0",
    ],
)
def test_a_test_leaves_an_int(body):
    function = with_optional(body)
    compiled = hooplc.jit(function, backend="interpreter", verify=True)
    assert str(compiled.compile_for(int).result_type) == "int"
    assert [compiled(n) for n in (0, 2)] == [function(n) for n in (0, 2)]


def test_a_test_says_nothing_once_its_subject_has_changed():
    function = with_optional(
        "found = x is not None\n x = None if n else 1\n return x if found else 0"
    )
    assert_same_as_cpython(function, (-1,), (0,), (1,))


@pytest.mark.parametrize(
    "use", ["x + 1", "-x", "1.5 < x", "x.real", "[1, 2][x]", "math.sqrt(x)", "x()", "sum(range(x))"]
)
def test_a_wrong_use_raises_cpythons_own_error(use):
    function = define(f"def use(x):\n return {use}")
    with pytest.raises((AttributeError, TypeError)) as wanted:
        function(None)
    with pytest.raises(wanted.type) as found:
        hooplc.jit(function, backend="interpreter")(None)
    assert str(found.value) == str(wanted.value)
