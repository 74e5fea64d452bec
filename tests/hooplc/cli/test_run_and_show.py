import sys

import numpy as np
import pytest

import hooplc
from hooplc.cli import main

KERNELS = """
import hooplc
print("importing")

def ratio(a, b=2):
    return a / b

def ends(items):
    return items[0], items[-1], items

@hooplc.jit(promote=True)
def decorated(flag):
    return 1 if flag else 0.5

def mixed(flag):
    return 1 if flag else 0.5

def negate(node, facts):
    from cfg import Assign, BinOp
    match node:
        case Assign(target, BinOp("/", left, right)):
            return Assign(target, BinOp("-", left, right))

def chatter(node, facts):
    print(end="chatter")

def fail(node, facts):
    raise KeyError("setting")

def misshape(node, facts):
    return 42

def leave():
    raise SystemExit(0)

def nested(items):
    return {items[0]: [items / 3]}
"""


@pytest.fixture
def command(folder, monkeypatch, capsys):
    folder.write("k.py", KERNELS)
    np.save(folder.path / "a.npy", np.arange(3, dtype=np.float32) / 2)
    np.save(folder.path / "objects.npy", np.array([None]))
    folder.write("text.npy", "1, 2, 3")
    folder.write("broken.py", "def f(:")
    folder.write("raises.py", "raise KeyError('setting')")
    monkeypatch.chdir(folder.path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def command(line):
        try:
            status = main(line.split())
        except SystemExit as leaving:
            status = leaving.code
        return status, *capsys.readouterr()

    yield command
    for name in ("k", "k_file", "broken", "raises"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    ("line", "result"),
    [
        ("k.py:ratio 7", "3.5"),
        ("k.py:ratio -1e3 -4", "250.0"),
        ("k.py:ratio -inf b=4", "-inf"),
        ("k.py:ratio 7 --fuel 0", "3.5"),
        ("--backend interpreter k.py:ratio 7", "3.5"),
        ("k.py:ratio 7 --rule k.py:negate", "5"),
        ("k.py:ratio --fuel 0 7 --promote b=1", "7.0"),
        ("k.py:ends [-inf,nan]", "(-inf, nan, [-inf, nan])"),
        pytest.param(f"k.py:ratio a={'0' * 300}", "0.0", id="longer than a file's name"),
        ("k.py:ends a.npy", "(0.0, 1.0, [0.0, 0.5, 1.0])"),
        ("k.py:ends [4,5]", "(4, 5, [4, 5])"),
        ("k.py:nested [3.0,1.0]", "{3.0: [[1.0, 0.3333333333333333]]}"),
        ("k.py:decorated True", "1.0"),
        ("k.py:mixed False --promote", "0.5"),
    ],
)
def test_standard_output_is_the_result_alone(command, line, result):
    assert command(f"run {line}") == (0, f"{result}\n", "importing\n")


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("k.py:ratio 1 0", 1, 'k.py", line 6, in ratio'),
        ("k.py:mixed True", 3, "error: the return value is int on one path and float"),
        ("k.py:ratio ...", 3, "argument 'a' is an ellipsis"),
        ("k.py:leave", 1, "SystemExit: 0"),
        ("k.py:ratio 1 --rule k.py:fail", 3, "raised by rule 'fail'"),
        ("k.py:ratio 1 --rule k.py:misshape", 3, "rule 'misshape' returned 42"),
        ("k.py", 2, "expected FILE:FUNCTION"),
        ("missing.py:f", 2, "cannot read missing.py"),
        ("k.py:nothing", 2, "k.py has no function 'nothing'; it has ratio, ends"),
        ("k.py:hooplc", 2, "is a module, not a Python function"),
        ("broken.py:f", 2, "SyntaxError"),
        ("raises.py:f", 2, "KeyError: 'setting'"),
        ("k.py:ratio", 2, "wrong arguments for ratio(a, b=2)"),
        ("k.py:ratio seven", 2, "'seven' is neither a Python literal nor a .npy file"),
        ("k.py:ends none.npy", 2, "cannot read none.npy"),
        ("k.py:ends text.npy", 2, "text.npy is not an array"),
        ("k.py:ends objects.npy", 2, "objects.npy is not an array"),
        ("k.py:ends [[1],[]]", 2, "rows differ in length"),
        ("k.py:ratio 1 --fuel -1", 2, "fuel cannot be negative"),
    ],
)
def test_a_failure_has_its_own_status_and_message(command, line, status, words):
    got, out, err = command(f"run {line}")
    assert (got, out) == (status, "")
    assert words in err
    assert "hooplc/cli" not in err


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        ("cfg", "a / b"),
        ("typed", "truediv.float(a, b)"),
        ("rewrites", "line 6  specialise"),
        ("specialise", "    return "),
        ("ssa", "divide"),
        ("llvm", "fdiv double"),
        ("optimised", "fdiv double"),
        ("asm", "div"),
    ],
)
def test_show_prints_each_stage_without_running(command, stage, words):
    status, out, _ = command(f"show --stage {stage} k.py:ratio 1.0 0.0")
    assert status == 0 and words in out


@pytest.mark.parametrize("name", ["run", "show", "explain"])
def test_what_a_rule_prints_goes_to_standard_error(command, name):
    status, out, err = command(f"{name} k.py:ratio 1 --rule k.py:chatter")
    assert (status, "chatter" in out, "chatter" in err) == (0, False, True)


def test_bad_process_fuel_is_bad_input(command, monkeypatch):
    monkeypatch.setenv("HOOPLC_FUEL", "lots")
    status, _, err = command("run k.py:ratio 1")
    assert status == 2 and "HOOPLC_FUEL must be a whole number" in err


def test_show_says_when_there_is_no_native_code(command):
    status, _, err = command("show --stage llvm --fuel 0 k.py:ratio 1")
    assert status == 2 and "fuel runs out" in err


def test_help_and_version(command):
    assert command("--version")[:2] == (0, f"hooplc {hooplc.__version__}\n")
    assert "exit status" in command("--help")[1]
    assert "FILE:FUNCTION" in command("run --help")[1]
    assert command("")[0] == 2


def test_it_runs_as_a_process(folder):
    folder.write("k.py", KERNELS)
    assert folder.hooplc("run", "k.py:ratio", "1").stdout == "0.5\n"


def test_a_file_in_a_package_imports_its_neighbours(folder):
    (folder.path / "shapes").mkdir()
    folder.write("shapes/__init__.py", "")
    folder.write("shapes/units.py", "SCALE = 3")
    folder.write("shapes/area.py", "from .units import SCALE\ndef f(x): return SCALE * x")
    assert folder.hooplc("run", "shapes/area.py:f", "2").stdout == "6\n"
