import os
import sys

import pytest

KERNELS = """
    import hooplc
    from cfg import Assign, BinOp, Const

    def bad_shift(node, _facts):
        match node:
            case Assign(value=BinOp("//", left, Const(4))):
                return node.with_value(BinOp(">>", left, Const(3)))

    def quarter(x, *, extra=0):
        return x // 4 + extra

    def unsure(c):
        return 1 if c else 2.5

    def double(x):
        return x * 2

    def last_quarter(x, *rest, extra=0, **more):
        return rest[-1] // 4 + extra
"""
SCRIPT = """
    from kernels import *
    assert hooplc.jit(double, backend="interpreter")(4) == 8
    assert hooplc.jit(quarter, rules=[bad_shift])(40) == 10, "wrong quarter"
"""


@pytest.fixture
def folder(folder):
    folder.write("kernels.py", KERNELS)
    return folder


def test_bisecting_a_function(folder):
    rule = "--rule=kernels.py:bad_shift"
    done = folder.hooplc("bisect", rule, "kernels.py:quarter", "-40", "extra=1")
    assert done.returncode == 1
    assert done.stderr.startswith("trial 1: as compiled: fails\n")
    assert done.stdout.startswith("Found one bad rewrite")
    assert "the result is -4, but in CPython it is -9" in done.stdout
    assert "culprit: bad_shift" in done.stdout and "kernels.py:11\n" in done.stdout

    done = folder.hooplc("bisect", "-q", "kernels.py:quarter", "--", "-40")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("Nothing fails")


def test_extra_arguments_are_bound_once(folder):
    call = "kernels.py:last_quarter", "1", "2", "40", "extra=3", "other=4"
    done = folder.hooplc("bisect", "-q", "--rule=kernels.py:bad_shift", *call)
    assert "the result is 8, but in CPython it is 13" in done.stdout
    assert done.stdout.endswith(")(1, 2, 40, extra=3, other=4)\n")


def test_bisecting_a_command(folder):
    folder.write("script.py", SCRIPT)
    done = folder.hooplc("bisect", "--", sys.executable, "-S", "-c", "pass")
    assert done.returncode == 2
    assert "the command compiled nothing with hooplc, and succeeded" in done.stderr

    done = folder.hooplc("bisect", "--", sys.executable, "script.py")
    assert done.returncode == 1, done.stderr
    assert "culprit: bad_shift\n  pass     specialise, on quarter(int, int)" in done.stdout
    assert "AssertionError: wrong quarter" in done.stdout
    assert "+     %1 = x >> 3" in done.stdout
    settings = dict(word.split("=") for word in done.stdout.splitlines()[-1].split()[:2])
    assert folder.python("script.py", **settings).returncode == 1
    settings["HOOPLC_FUEL"] = str(int(settings["HOOPLC_FUEL"]) - 1)
    assert folder.python("script.py", **settings).returncode == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["bisect", "--", "./missing"], "cannot run ./missing: No such file"),
        (["bisect", "kernels.py"], "expected FILE:FUNCTION"),
        (["bisect", "--fuel=3", "--", "true"], "a command has its own"),
        (["bisect", "--timeout=0", "--", "true"], "positive number of seconds"),
        (["explain", "--html=no/page.html", "kernels.py:double", "1"], "cannot write no/page.html"),
    ],
)
def test_bad_input(folder, words, message):
    done = folder.hooplc(*words)
    assert done.returncode == 2
    assert message in done.stderr and "Traceback" not in done.stderr


def test_explaining(folder):
    done = folder.hooplc("explain", "kernels.py:quarter", "40")
    assert done.returncode == 0
    assert done.stdout.startswith("quarter(int, int) -> int: native\n")
    brief = folder.hooplc("explain", "--brief", "kernels.py:quarter", "40").stdout
    assert "Source of quarter" in brief and "Graph of" not in brief
    assert done.stdout.startswith(brief)

    done = folder.hooplc("explain", "--html", "page.html", "kernels.py:unsure", "True")
    assert (done.returncode, done.stdout) == (3, "")
    assert "is int on one path and float on another" in done.stderr
    assert (folder.path / "page.html").read_text("utf-8").startswith("<!doctype html>")


def test_a_search_that_is_terminated_stops_its_trial(folder):
    trial = """
        import os, pathlib, signal, time
        pathlib.Path("pid").write_text(str(os.getpid()))
        time.sleep(0.2)
        os.kill(os.getppid(), signal.SIGTERM)
        time.sleep(30)
    """
    folder.write("trial.py", trial)
    assert folder.hooplc("bisect", "--", sys.executable, "trial.py").returncode == 130
    with pytest.raises(ProcessLookupError):
        os.kill(int((folder.path / "pid").read_text()), 0)


def test_proving(folder):
    done = folder.hooplc("prove", "kernels.py:quarter", "int", "extra=uint8")
    assert done.returncode == 0 and " 0 refuted, 0 undecided" in done.stdout
    done = folder.hooplc("prove", "--rule=kernels.py:bad_shift", "kernels.py:quarter", "7")
    assert done.returncode == 1
    assert "refuted: bad_shift" in done.stdout and "given    x = " in done.stdout
    assert folder.hooplc("prove", "kernels.py:quarter", "integer").returncode == 2
