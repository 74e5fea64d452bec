import inspect
import re

import numpy as np
import pytest

import hooplc
from hooplc.debugging.explaining.code.listings import listings_of
from hooplc.debugging.explaining.places import Places
from tests.hooplc.debugging.explaining.samples import (
    best_of,
    gather,
    line_of,
    marked_up,
    mean,
    twice_the_mean,
)
from tests.typeinfer.snippets import define

ARGUMENTS = np.ones(3), np.zeros(2, "i8")


@pytest.fixture(scope="module")
def explanation():
    return hooplc.explain(gather, ARGUMENTS)


def test_the_text_has_types_facts_and_speculation(explanation):
    text = str(explanation)
    assert text.startswith("gather(float64[::1], int64[::1]) -> float | float64: native\n")
    for pattern in [
        r"def gather\(a, indices\): +# a: float64\[::1\], indices: int64\[::1\]",
        r"total = -1.0 +# unreachable",
        r"99\)\] +# total: float64",
        r"def clamp\(x, top\): +# x: int64, top: int = 99",
        r"i = \$\d +# int, >= 0, <= indices.shape\[0\]-1",
        r"specialise +inline +1",
        r"were withdrawn\n  line \d+ +propagate_constants +total \+= ",
    ]:
        assert re.search(pattern, text), pattern
    assert "return return" not in text and not re.search(r" = \S+ \+= ", text)


def test_only_the_checks_that_remain_are_listed(explanation):
    raising = [check for check in explanation.checks if check.raises]
    assert [(each.expression, each.raises, each.lineno) for each in raising] == [
        ("a[clamp(indices[i], 99)]", "IndexError", line_of(gather, "a[clamp"))
    ]


def test_every_stage_is_timed(explanation):
    stages = ["specialise", "loops", "clean up", "fuse"]
    assert list(explanation.seconds) == ["front end", *stages, "SSA", "LLVM IR", "machine code"]


def test_the_optimised_listing_is_the_real_one_with_source_lines(explanation):
    def operations(rows):
        return [re.sub(r"!\d+|#\d+", "", row) for row in rows if row.startswith("  ")]

    rows = listings_of(explanation._study, Places(()))[-1].rows
    real = hooplc.jit(gather).compile_for(*ARGUMENTS).optimised_llvm_ir
    assert operations(text for text, *_ in rows) == operations(real.splitlines())
    assert {keys for text, keys, _ in rows if "fadd" in text} == {f"0:{line_of(gather, 'a[clamp')}"}


@pytest.mark.parametrize("function", [mean, twice_the_mean])
def test_a_failed_join_is_shown_even_in_a_callee(function):
    failed = hooplc.explain(function, ARGUMENTS[:1])
    assert isinstance(failed.error, hooplc.CompileError)
    first, second = line_of(mean, "total = 0"), line_of(mean, "total += x")
    assert f"'total' joins int (line {first}) with float64 (line {second})" in str(failed)
    assert '"kind":"mismatch"' in failed.html


def nested(a):
    pair = (1, (0, 2.0))
    for x in a:
        pair = (1, (x, 2.0))
    return pair[1][0]


@pytest.mark.parametrize(("function", "subject"), [(best_of, "best[0]"), (nested, "pair[1][0]")])
def test_the_help_for_a_mismatch_in_a_tuple_works(function, subject):
    text = str(hooplc.explain(function, ARGUMENTS[:1]).error)
    path, lineno = subject[4:], line_of(function, "(0, ")
    assert f"'{subject}' is int on one path" in text and "<unknown>" not in text
    assert f"help: write `0.0` as item {path} on line {lineno}," in text
    mended = define(
        inspect.getsource(function).replace("(0, ", "(0.0, ").replace(function.__name__, "f")
    )
    assert hooplc.jit(mended)(ARGUMENTS[0]) == mended(ARGUMENTS[0])


def broken_rule(node, _facts):
    return 1 // 0 if node.reads() else None


def unsupported(a):
    return vars(a)


@pytest.mark.parametrize(
    ("function", "arguments", "options", "expected"),
    [
        (gather, ARGUMENTS, {"fuel": 3}, "interpreted: the fuel or the stages ran out"),
        (gather, ARGUMENTS, {"pipeline": []}, "interpreted: the fuel or the stages ran out"),
        (gather, ARGUMENTS, {"rules": [broken_rule]}, "raised by rule 'broken_rule'"),
        (gather, ARGUMENTS, {"backend": lambda module: "nonsense"}, "compiling raised"),
        (mean, (slice(2),), {}, "argument 'a' is"),
        (unsupported, (1,), {}, "does not compile"),
        (eval("lambda x: x"), (1,), {}, "does not compile"),
        (hooplc.jit(lambda c: 1 if c else 2.5, promote=True), (bool,), {}, "(bool) -> float"),
        (lambda a: (a * 2 + a).sum(), ARGUMENTS[:1], {}, "fuse"),
    ],
)
def test_there_is_always_a_text_and_a_page(function, arguments, options, expected):
    explanation = hooplc.explain(function, arguments, **options)
    assert expected in str(explanation)
    assert explanation.html.startswith("<!doctype html>")


def test_the_page_is_whole_and_the_users_text_cannot_end_its_data(tmp_path):
    hooplc.explain(marked_up, (1,)).save(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert page.count("</script>") == 2
    assert "<img" not in page and "<!--" not in page
    assert set(re.findall(r"https?://[^\s\"']+", page)) == {"http://www.w3.org/2000/svg"}
