import os
import subprocess
import sys

import pytest

import hoopl

CLIENT = """
from attrs import frozen
from hoopl import C, First, Forward, Graph, Label, Last, Lattice, Middle, O, deep, pair

@frozen
class Start(First):
    label: Label
class Step(Middle): ...
class Stop(Last): ...

class Maximum(Lattice[int]):
    bottom = 0

class Assigning(Lattice[int], First):
    def __init__(self) -> None:
        self.bottom = 0
        self.label = Label()

class Computing(Lattice[int], First):
    @property
    def bottom(self) -> int: return 0
    @property
    def label(self) -> Label: return Label()

class Mistyped(Lattice[int]):
    bottom = "no int"  # wrong

def transfer(node: Start | Step | Stop, fact: int) -> int | dict[Label, int]:
    return fact

def rule(node: Step, fact: int) -> Graph[O, O] | None:
    return None

start, step, stop = Start(Label()), Step(), Stop()
whole: Graph[C, C] = Graph.of(start) + Graph.of() + Graph.of(step, stop) | Graph.of(start, stop)
analysis = Forward(Maximum(), transfer, deep(rule))
facts: tuple[int, int] = pair(analysis, analysis).run(whole, {}).facts[start.label]

Graph.of(stop) + Graph.of(step)  # wrong
Graph.of(step) + Graph.of(start)  # wrong
Graph.of(step) | Graph.of(start)  # wrong
Graph.of(stop) | Graph.of(step)  # wrong
Graph.of(stop, step)  # wrong
Graph.of(step, start)  # wrong
opened: Graph[O, O] = Graph.of(step, stop)  # wrong
whole.entry  # wrong
Graph.of(step).entry.label  # wrong
analysis.run(whole, {start.label: "no int"})  # wrong
"""


def test_mypy_rejects_exactly_the_ill_shaped_lines(tmp_path, pytestconfig):
    (tmp_path / "client.py").write_text(CLIENT)
    options = ["--strict", "--follow-imports=silent", "--config-file=no-networkx.ini"]
    (tmp_path / "no-networkx.ini").write_text(  # its stubs take most of the time
        "[mypy]\n[mypy-networkx.*]\nfollow_imports = skip\nfollow_imports_for_stubs = True\n"
    )
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "client.py"],
        cwd=tmp_path,
        env=os.environ | {"MYPYPATH": str(pytestconfig.rootpath)},
        capture_output=True,
        text=True,
    )
    errors = {line.split(":")[1] for line in checked.stdout.splitlines() if ": error:" in line}
    marked = {str(n) for n, line in enumerate(CLIENT.splitlines(), 1) if line.endswith("# wrong")}
    assert errors == marked, checked.stdout + checked.stderr


def test_every_exported_name_exists():
    assert all(getattr(hoopl, name) is not None for name in hoopl.__all__)
    with pytest.raises(AttributeError, match="Forwards"):
        _ = hoopl.Forwards


def test_running_a_pass_needs_no_heavy_import(pytestconfig):
    script = (
        "import sys, hoopl.lattices; from hoopl import Backward, Forward, dominators, pair;"
        "print({'attr', 'dataclasses', 'hypothesis', 'networkx', 'numpy'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=pytestconfig.rootpath)
    assert output.strip() == b"set()"


@pytest.mark.parametrize(
    ("script", "words"), [("tiny/combining.py", "print 1"), ("python/intervals.py", "[100, 100]")]
)
def test_an_example_runs_as_a_script_from_anywhere(script, words, tmp_path, pytestconfig):
    for package in ("hoopl", "cfg"):  # as if installed: the examples are not on the path
        (tmp_path / package).symlink_to(pytestconfig.rootpath / package)
    output = subprocess.check_output(
        [sys.executable, pytestconfig.rootpath / "examples/engine" / script],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        text=True,
    )
    assert words in output
