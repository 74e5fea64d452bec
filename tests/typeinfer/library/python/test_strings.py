import numpy as np
import pytest

import hooplc
from tests.typeinfer.snippets import assert_agrees, define, one_liner


@pytest.mark.parametrize(
    "text",
    [
        'f"{x:.2f}|{n!r:>{n}}|{a[0]}|{a}|{(n, x)!s}|{x=}|{{}}"',
        '"%d of %5.1f, %s" % (n, x, a[0]), "%x" % n',
        '"{} {last:e}".format(n, last=x), format(x, "+g"), repr(a[0]), bin(n)',
        '"-" * n + str(x), ", ".join((str(n), "b")), len(str(x)), int(str(n) + "0")',
        '"%d" % "text"',
        'word = "few" if n < 5 else "many"; word, word == "few", word in ("a", "many"), not word',
    ],
)
def test_text(text):
    assert_agrees(one_liner(text, "nxa"), (3, 2.5, np.ones(2)), (12, -0.0, np.zeros(1)))


@pytest.mark.parametrize("options", [{}, {"nogil": True}, {"backend": "interpreter"}])
def test_print_happens_when_the_code_runs_and_in_order(capsys, options):
    function = define("""
        def report(a):
            print()
            print("start", 1)
            for i in range(2):
                a[0] += 1
                print(i, a, None, sep="|", end=";", flush=True)
    """)
    compiled = hooplc.jit(function, **options)
    compiled.compile_for(np.zeros(1))
    assert capsys.readouterr().out == ""
    compiled(np.zeros(1))
    assert capsys.readouterr().out == "\nstart 1\n0|[1.]|None;1|[2.]|None;"


def test_raise_carries_values_and_the_users_own_class():
    function = define("""
        class Limit(ValueError):
            def __init__(self, text, value):
                super().__init__(text)
                self.value = value
        def check(x):
            raise Limit(f"{x:.1f} is too much", (x, 2))
    """)
    with pytest.raises(function.__globals__["Limit"], match=r"^7\.0 is too much$") as caught:
        hooplc.jit(function)(7.0)
    assert caught.value.value == (7.0, 2)


def test_a_string_argument_is_known_when_compiling_and_matched_by_value():
    compiled = hooplc.jit(one_liner('1 if mode.lower() == "whole" else 0.5', ["mode"]))
    assert [compiled("".join(parts)) for parts in (["WHO", "LE"], ["W", "HOLE"], "ab")] == [
        1,
        1,
        0.5,
    ]
    assert compiled.compile_for("WHOLE") is compiled.compile_for("".join("WHOLE"))
