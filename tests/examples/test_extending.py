import ast
import runpy
from importlib import import_module

import pytest

import hooplc
from examples.extending.coin_flip import kernel, libc, sign
from examples.extending.total_division import hit_rate
from tests.conftest import ROOT
from tests.lower.mlir.marks import BACKENDS

FOLDER = ROOT / "examples" / "extending"
OURS = {"hoopl", "cfg", "typeinfer", "lower", "hooplc"}
OUTPUTS = {
    "operations": ["3", "5050", "2.220446049250313e-16", "True"],
    "total_division": ["75.0 0.0"],
    "other_callers": ["[[0.3989, 0.242], [0.1995, 0.176]]", "0.682689"],
}


def output_of(name, capsys):
    runpy.run_path(str(FOLDER / f"{name}.py"), run_name="__main__")
    return capsys.readouterr().out.splitlines()


@pytest.mark.parametrize("name", OUTPUTS)
def test_an_example_prints_its_answers(name, capsys):
    assert output_of(name, capsys) == OUTPUTS[name]


def test_the_option_switches_the_coin_on(capsys):
    counts = [line.partition(": ")[2] for line in output_of("coin_flip", capsys)]
    assert counts[:2] == ["[(1, 1000)]"] * 2
    assert counts[2] == counts[3]
    tally = dict(ast.literal_eval(counts[3]))
    assert 400 < tally[1] < 600 and 170 < tally[0] < 330 and 170 < tally[-1] < 330


@pytest.mark.parametrize("backend", BACKENDS)
def test_every_branch_flips_a_coin_even_in_loops_and_callees(backend):
    @kernel(reckless=True, backend=backend)
    def walk(position):
        while position < 0:
            position += sign(position) + 10
        return position

    def by_hand(position):
        while libc.rand() & 1:
            position += (1 if libc.rand() & 1 else -1 if libc.rand() & 1 else 0) + 10
        return position

    runs = []
    for function in walk, by_hand:
        function(0)
        libc.srand(7)
        runs.append([function(0) for _ in range(50)])
    assert runs[0] == runs[1] and len(set(runs[0])) > 3


def test_a_stage_of_ones_own_is_listed_and_kept_by_callers():
    assert "total_divide" in [each.rule for each in hit_rate.compile_for(int, int).rewrites]
    assert hooplc.jit(lambda n: hit_rate(n, n))(0) == 0.0


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.py")), ids=lambda path: path.stem)
def test_an_example_uses_only_public_names(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] in OURS:
            assert node.module in ("hoopl", "cfg", "hooplc.extend")
            assert {alias.name for alias in node.names} <= {*import_module(node.module).__all__}
        elif isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")
            assert getattr(node.value, "id", "") != "hooplc" or node.attr in hooplc.__all__
