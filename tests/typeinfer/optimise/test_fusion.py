import numpy as np
import pytest

import hooplc
from tests.support import assert_same_as_cpython, difference, outcome
from tests.typeinfer.library.numpy.samples import agrees, ramp
from tests.typeinfer.snippets import define, one_liner


def rules_used(text, *arguments):
    function = one_liner(text, "abc"[: len(arguments)])
    compilation = hooplc.jit(function, backend="interpreter").compile_for(*arguments)
    return [rewrite.rule for rewrite in compilation.rewrites if rewrite.stage == "fuse"]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("a * b + 1", 1),
        ("np.sum((a - b) ** 2)", 2),
        ("a[1:] = a[:-1] * 2 + b[1:]", 2),
        ("a += b * 2", 1),
        ("t = a * b; u = t; u.max()", 1),
        ("d = a - b; (d * d + d).sum()", 3),
        ("np.exp(a.astype('f4')).min()", 2),
        ("t = a * b; t.sum(), t.max()", 0),  # two loops read it
        ("t = a * b; t.sum(), t", 0),
        ("t = a * b; t[0]", 0),
        ("t = a * b; a[0] = 9; t.sum()", 0),  # its operand changes
        ("t = a * b; u = t + 1; b += 1; u.sum()", 1),
        ("t = a * b; t += 1; t.sum()", 0),
        ("t = a * b; a = b; t + a", 1),  # only the name changes
    ],
)
def test_what_fuses(text, count):
    arrays = ramp(9), ramp(9) / 4
    assert rules_used(text, *arrays) == ["fuse"] * count
    agrees(text, arrays, tolerance=1e-6)


def test_a_vector_is_not_recomputed_for_each_row():
    assert not rules_used("np.exp(b) * a", ramp(3, 4), ramp(4))


def test_exceptions_keep_their_order():
    agrees("(a + b) * a[c]", *((ramp(3), ramp(n), i) for n in (3, 4) for i in (0, 3)))
    agrees("t = a**b; a[c] + t", (ramp(2, dtype=int), np.array([1, -1]), 5))
    agrees("t = a + b; 1", (ramp(3), ramp(4)), (ramp(3), ramp(3)))


def test_each_step_keeps_its_dtype():
    agrees("(a + a) // 2 + b", (np.array([200, 100], "u1"), ramp(2)))


def test_a_temporary_that_a_later_block_reads_is_kept():
    def later(a, n):
        doubled = a * 2
        total = doubled.sum()
        for _ in range(n):
            total += doubled.sum()
        return total

    assert_same_as_cpython(later, (ramp(5), 2))


def test_the_write_back_of_an_updated_view_is_dropped():
    assert rules_used("a[b, 1:] += 1", ramp(3, 3), 1) == ["drop_write_back"]
    agrees("a[b, 1:] += 1", (ramp(3, 3), 1))


@pytest.mark.parametrize(
    "text", ["v = a[b]; v += 1; b += 1; a[b] = v", "v = a[b]; v += 1; a = a.T; a[b] = v"]
)
def test_other_stores_are_not_write_backs(text):
    agrees(text, (ramp(3, 3), 1))


def test_a_very_long_chain():
    function = define("def chain(a):\n" + "    a = a + 1\n" * 120 + "    return a")
    assert hooplc.jit(function)(ramp(2)).tolist() == [121, 122]


def test_every_amount_of_fuel_gives_the_answer():
    function = one_liner("a[1:] -= np.sqrt(a[:-1] * 2) + 1", "a")
    rewrites = hooplc.jit(function, backend="interpreter").compile_for(ramp(9)).rewrites
    first = [rewrite.stage for rewrite in rewrites].index("fuse")
    for fuel in range(first, len(rewrites)):
        compiled = hooplc.jit(function, fuel=fuel)
        assert not difference(*(outcome(f, (ramp(9),)) for f in (compiled, function)))
