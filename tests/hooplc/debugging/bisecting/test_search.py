"""Each verdict of `hooplc.bisect`, and how trials survive what a bad rewrite does to them."""

import ctypes
import inspect
import os
import time

import numpy as np
import pytest
from attrs import evolve

import hooplc
from cfg import Assign, BinOp, Call, Const, Var
from hoopl import Graph
from hooplc.compiling.backends import llvm_backend
from tests.threads import eagerly, last_chunk_first


def rule_from(name, old, new):
    """The rule that turns `x OLD constant` into `new(x, constant)`."""

    def rule(node, _facts):
        match node:
            case Assign(value=BinOp(op, left, Const() as right)) if op == old:
                return node.with_value(new(left, right))
        return None

    rule.__name__ = name
    return rule


bad_shift = rule_from("bad_shift", "//", lambda x, _: BinOp(">>", x, Const(3)))
good_shift = rule_from("good_shift", "//", lambda x, _: BinOp(">>", x, Const(2)))
and_as_or = rule_from("and_as_or", "&", lambda x, y: BinOp("|", x, y))


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(index for index, line in enumerate(lines) if text in line)


def blamed(report):
    return [(culprit.rule, culprit.lineno) for culprit in report.culprits]


def quarters(a, n):
    total = 0
    for i in range(n):
        total += (a - i) // 4
    return total


DIVISION = line_of(quarters, "// 4")


def test_the_report_gives_the_rule_line_fact_graphs_and_a_way_to_reproduce():
    progress = []
    report = hooplc.bisect(quarters, (90, 7), rules=[bad_shift], progress=progress.append)
    assert (report.verdict, blamed(report)) == ("found", [("bad_shift", DIVISION)])
    assert not report.enablers
    [culprit] = report.culprits
    assert (culprit.stage, culprit.function) == ("specialise", "quarters(int, int)")
    assert (culprit.filename, culprit.source) == (__file__, "total += (a - i) // 4")
    assert culprit.fact.startswith("%2: int")
    assert len(progress) == report.trials
    assert progress[0] == "trial 1: as compiled: fails"
    text = str(report)
    assert "the result is 73, but in CPython it is 150" in text
    assert "-     %3 = %2 // 4\n+     %3 = %2 >> 3" in text

    names = {"hooplc": hooplc, "quarters": quarters, "bad_shift": bad_shift}
    assert eval(report.reproduction, names) == 73
    less = report.reproduction.replace(f"fuel={report.fuel}", f"fuel={report.fuel - 1}")
    assert eval(less, names) == 150


def test_a_good_rule_is_not_blamed():
    report = hooplc.bisect(quarters, (90, 7), rules=[good_shift])
    assert (report.verdict, report.culprits) == ("nothing fails", [])
    assert str(report).startswith("Nothing fails")


def masked(a):
    low = a & 64
    high = a & 128
    return 1 if low and high else 0


def test_two_rewrites_that_are_wrong_only_together_are_both_named():
    report = hooplc.bisect(masked, (1,), rules=[and_as_or])
    assert blamed(report) == [("and_as_or", line_of(masked, x)) for x in ("& 64", "& 128")]
    assert "wrong only together" in str(report)


def test_a_rewrite_that_gave_the_bad_rule_its_fact_is_an_enabler():
    def drop_addition(node, facts):
        match node:
            case Assign(value=BinOp("+", Var() as left, right)) if facts.constant_of(right):
                return node.with_value(left)
        return None

    def offset(a):
        k = 2 * 3
        return a + k

    report = hooplc.bisect(offset, (1,), rules=[drop_addition])
    assert blamed(report) == [("drop_addition", line_of(offset, "a + k"))]
    assert sorted(each.rule for each in report.enablers) == ["fold", "specialise"]
    assert report.culprits[0].fact == "a: int; k: int = 6"


@hooplc.jit(rules=[bad_shift])
def quarter(x):
    return x // 4


def sum_of_quarters(a):
    return quarter(a) + quarter(a + 1)


def test_a_decorated_function_keeps_its_options_and_cpython_calls_it_as_written():
    line = line_of(quarter.py_func, "// 4")
    assert quarter(40) == 5
    assert blamed(hooplc.bisect(quarter, (40,))) == [("bad_shift", line)]
    assert hooplc.bisect(quarter, (40,), rules=[]).verdict == "nothing fails"
    report = hooplc.bisect(sum_of_quarters, (40,))
    assert blamed(report) == [("bad_shift", line)]
    assert quarter(40) == 5


def test_one_culprit_among_a_thousand_rewrites_takes_at_most_thirty_trials(tmp_path):
    lines = [f"    x = x ^ {n}" for n in range(1000)]
    lines[617] = "    x = x // 4"
    path = tmp_path / "long.py"
    path.write_text("\n".join(["def long(x):", *lines, "    return x"]))
    exec(compile(path.read_text(), str(path), "exec"), names := {})
    jitted = hooplc.jit(names["long"], rules=[bad_shift], backend="interpreter")
    assert len(jitted.compile_for(int).rewrites) >= 1000
    report = hooplc.bisect(jitted, (12345,))
    assert blamed(report) == [("bad_shift", 619)]
    assert report.trials <= 30


# Trials that end badly


def calling(name, function):
    return rule_from(name, "//", lambda x, _: Call(Const(function), (x,)))


def test_a_crash_is_a_failing_trial():
    report = hooplc.bisect(quarters, (1, 1), rules=[calling("crash", ctypes.string_at)])
    assert blamed(report) == [("crash", DIVISION)]
    assert "crashed: Segmentation fault" in report.detail


def countdown(n):
    while n != 0:
        n = n - 1
    return n


def test_a_hang_is_a_failing_trial():
    stall = rule_from("stall", "-", lambda x, _: x)
    report = hooplc.bisect(countdown, (3,), rules=[stall], timeout=0.05, backend="interpreter")
    assert blamed(report) == [("stall", line_of(countdown, "n - 1"))]
    assert report.detail == "it did not finish in 0.05 s"


def test_a_trial_that_sleeps_is_stopped_too():
    report = hooplc.bisect(masked, (1,), test=lambda _: time.sleep(60), timeout=0.02)
    assert report.verdict == "fails without rewrites"
    assert "did not finish" in report.detail


def test_breaking_the_verifier_is_a_failure_even_where_the_code_never_runs():
    stray = rule_from("stray", "//", lambda *_: Var("nowhere"))
    report = hooplc.bisect(quarters, (90, 0), rules=[stray])
    assert blamed(report) == [("stray", DIVISION)]
    assert "reads 'nowhere', which may be unbound" in report.detail


def test_a_replacement_that_stops_the_compiler_is_named():
    def misshapen(node, _facts):
        return "oops" if bad_shift(node, None) else None

    report = hooplc.bisect(quarters, (90, 7), rules=[misshapen])
    assert blamed(report) == [("misshapen", DIVISION)]
    assert "ShapeError" in report.detail


def test_a_rule_that_raises_is_named_and_not_what_gave_it_the_fact():
    def invert(node, facts):
        if Const(0) in map(facts.constant_of, node.reads()):
            raise ZeroDivisionError

    def offset(a):
        k = 2 - 2
        return a + k

    report = hooplc.bisect(offset, (1,), rules=[invert])
    assert blamed(report) == [("invert", line_of(offset, "a + k"))]
    assert "ZeroDivisionError" in report.detail


def test_a_rule_that_kills_the_compiler_is_a_suspect():
    def abort(_node, _facts):
        os.abort()

    report = hooplc.bisect(lambda a: a + 1, (1,), rules=[abort])
    assert report.verdict == "fails without rewrites"
    assert "compiling crashed" in report.detail and "suspect abort" in report.detail


# Who is not to blame


def test_specialising_what_a_bad_rule_made_is_no_culprit():
    """The rewrite is right in Python. It overflows only once it has types."""

    def round_trip(node, _facts):
        match node:
            case Assign(target, BinOp("//", left, Const(4))):
                up = Assign("%up", BinOp("<<", left, Const(62)))
                return Graph.of(up, Assign(target, BinOp(">>", Var("%up"), Const(64))))
        return None

    report = hooplc.bisect(quarters, (90, 7), rules=[round_trip])
    assert blamed(report) == [("round_trip", DIVISION)]


def test_a_rule_that_is_right_but_leaves_no_types_is_named():
    def by_string(node, _facts):
        return evolve(node, value=Call(Const(id), (Var("a"),))) if bad_shift(node, None) else None

    def unused(a):
        _ = a // 4
        return a

    report = hooplc.bisect(unused, (90,), rules=[by_string])
    assert blamed(report) == [("by_string", line_of(unused, "// 4"))]
    assert "is not supported" in report.detail


def mean(a):
    total = 0
    for x in a:
        total += x
    return total / len(a)


def test_a_function_that_does_not_compile():
    report = hooplc.bisect(mean, (np.ones(3),), rules=[good_shift])
    assert (report.verdict, report.culprits) == ("does not compile", [])
    assert "'total' is int on one path" in str(report)
    assert hooplc.bisect(mean, ([1.0],)).verdict == "does not compile"


def test_a_fault_of_the_back_end():
    def subtracting(module):
        return llvm_backend(module).replace("fadd", "fsub")

    report = hooplc.bisect(lambda a, b: a + b, (1.5, 2.0), backend=subtracting)
    assert (report.verdict, report.culprits) == ("back end", [])
    assert "the interpreter is right" in str(report)
    assert report.detail == "the result is -0.5, but in CPython it is 3.5"


def test_a_flaky_test(tmp_path):
    def alternating(_result):
        count = len(os.listdir(tmp_path))
        (tmp_path / str(count)).touch()
        return count % 3 == 1

    assert hooplc.bisect(quarters, (90, 7), test=alternating).verdict == "flaky"


def power(a, b):
    return a**b


def power_in_a_callee(a):
    def square(x):
        return x * x

    return power(square(a), 2) % 10


def float32_total(a):
    total = 0.0
    for x in a:
        total += x
    return total


def int_total(a):
    total = 0
    for x in a:
        total += x
    return total


def depth(n):
    return 0 if n == 0 else 1 + depth(n - 1)


@pytest.mark.parametrize(
    ("function", "arguments", "options", "reason"),
    [
        (power, (3, 50), {}, "does not fit in 64 bits"),
        (power, (2**70, 1), {}, "does not fit in 64 bits"),
        (power, (2, -1), {}, "int ** negative int"),
        (power, (-8.0, 0.5), {}, "is complex"),
        (power_in_a_callee, (2**20,), {}, f":{line_of(power, '**')}: int does not fit"),
        (int_total, (np.ones(0, "f4"),), {"promote": True}, "'total' goes from int to float32 at"),
        (lambda c: 1 if c else 2.5, (True,), {"promote": True}, "goes from int to float"),
        (float32_total, (1 / np.arange(1.0, 999),), {"fastmath": True}, "fastmath"),
        (lambda x, a: min(x, a[0]), (0, np.ones(1)), {"promote": True}, "from int to float64"),
        (lambda x: x in (x,), (float("nan"),), {}, "a NaN has no identity"),
        (lambda xs: xs[40] + 1, ([1] * 40 + [0.5, 1],), {}, "must keep to one type"),
        (depth, (5000,), {}, "recursion limit"),
    ],
)
def test_a_stated_difference_blames_no_rewrite(function, arguments, options, reason):
    report = hooplc.bisect(function, arguments, **options)
    assert (report.verdict, report.culprits) == ("stated difference", [])
    assert reason in report.detail


def test_stores_that_follow_an_exception_on_threads_are_a_stated_difference():
    def fill(out):
        for i in hooplc.prange(len(out)):
            out[i] = 1 // i

    with eagerly(), last_chunk_first():
        report = hooplc.bisect(fill, (np.full(40, 7),))
    assert (report.verdict, report.culprits) == ("stated difference", [])
    assert "after one that raises" in report.detail


def test_a_bad_rule_is_found_beside_a_stated_difference():
    def both(a, k):
        return int_total(a), k // 4

    report = hooplc.bisect(both, (np.ones(0, "f4"), 40), rules=[bad_shift], promote=True)
    assert blamed(report) == [("bad_shift", line_of(both, "// 4"))]


def test_a_closure_value_that_changed_after_compiling():
    scale = 2
    scaled = hooplc.jit(lambda x: x * scale)
    assert scaled(1) == 2
    scale = 3
    report = hooplc.bisect(scaled, (1,))
    assert report.verdict == "stated difference"
    assert "are read when a function is compiled" in report.detail


# Arguments


def shift_along(source, target):
    for i in range(len(source)):
        target[i] = source[i] // 4 + 16


@pytest.mark.parametrize("is_mapped", [False, True])
def test_each_trial_has_fresh_arguments_that_still_overlap(is_mapped, tmp_path):
    a = np.memmap(tmp_path / "a", "i8", "w+", shape=4) if is_mapped else np.empty(4, "i8")
    a[:] = 64, 0, 0, 0
    views = np.asarray(a)[:-1], np.asarray(a)[1:]

    def saw_the_overlap(_result, source, target):
        return target.tolist() == [32, 24, 22] and source.tolist() == [64, 32, 24]

    assert hooplc.bisect(shift_along, views, test=saw_the_overlap).verdict == "nothing fails"
    report = hooplc.bisect(shift_along, views, rules=[bad_shift])
    assert blamed(report) == [("bad_shift", line_of(shift_along, "// 4"))]
    assert report.detail == "source[1] is np.int64(24), but in CPython it is np.int64(32)"
    assert a.tolist() == [64, 0, 0, 0]


def test_a_store_to_an_array_that_is_no_argument_counts():
    store = np.zeros(1, "i8")

    def remember(x, *, at=0):
        store[at] = x // 4

    report = hooplc.bisect(remember, (40,), rules=[bad_shift])
    assert report.detail == "store[0] is np.int64(5), but in CPython it is np.int64(10)"
    assert report.reproduction.endswith("(40, at=0)")


def test_the_users_test_is_the_judge():
    report = hooplc.bisect(quarters, (90, 7), rules=[bad_shift], test=lambda total: total > 0)
    assert report.verdict == "nothing fails"
    report = hooplc.bisect(quarters, (90, 7), rules=[bad_shift], test=lambda total: total > 100)
    assert blamed(report) == [("bad_shift", DIVISION)]
    assert report.detail == "it returns 73, which the test rejects"


@pytest.mark.parametrize(
    ("arguments", "keywords", "error", "message"),
    [
        ((len, ()), {}, TypeError, "written in Python"),
        ((masked, 1), {}, TypeError, "as a tuple"),
        ((masked, (1, 2)), {}, TypeError, "takes 1 positional argument"),
        ((masked, (1,)), {"rule": []}, TypeError, "no option 'rule'"),
        ((masked, (1,)), {"timeout": 0}, ValueError, "positive number of seconds"),
        ((masked, (1,)), {"test": 3}, TypeError, "must be a function"),
        ((masked, (1,)), {"test": lambda: True}, TypeError, "must take the result"),
        ((masked, (1,)), {"test": lambda result: None}, TypeError, "returned None"),
        ((countdown, (-1,)), {"timeout": 0.1}, ValueError, "in CPython, countdown"),
    ],
)
def test_bad_input(arguments, keywords, error, message):
    with pytest.raises(error, match=message):
        hooplc.bisect(*arguments, **keywords)


def test_a_wrong_store_into_a_container_from_outside_is_found():
    latest = {"half": 0}

    def note_half(x):
        latest["half"] = x // 2

    rule = rule_from("by_three", "//", lambda x, _: BinOp("//", x, Const(3)))
    report = hooplc.bisect(note_half, (12,), rules=[rule], backend="interpreter")
    assert [each.rule for each in report.culprits] == ["by_three"]
    assert report.detail == "latest.items()[0][1] is 4, but in CPython it is 6"
