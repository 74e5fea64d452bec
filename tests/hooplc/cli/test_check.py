from pathlib import Path

import pytest

from hooplc.cli import check, main

FAULTY = "import os\ndef f(a):\n    if a:\n        é = 1\n    y = 'ü', é\n    os.system(input())\n"
FINDINGS = [
    "faulty.py:5:5: the value assigned to 'y' is never read [dead-stores]",
    "faulty.py:5:14: 'é' may be unbound here [unbound]",
    "faulty.py:6:5: data from input reaches os.system at faulty.py:6 [taint]",
]
MINE = """
import cfg
def suspensions(graph):
    for node in graph.graph.nodes():
        if isinstance(getattr(node, "value", None), cfg.Suspend):
            yield node, f"{graph.name} suspends"
def broken(graph):
    return [1 / 0]
def vague(graph):
    return [(3, "a line is no span")]
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)  # so that the path is put back
    Path("faulty.py").write_text(FAULTY, encoding="utf-8")

    def run(*arguments):
        status = main(["check", *arguments])
        printed = capsys.readouterr()
        return status, printed.out.splitlines(), printed.err

    return run


def test_findings_come_in_order_with_columns_in_characters(run):
    assert run("faulty.py") == (1, FINDINGS, "")
    assert run("faulty.py", "--analysis", "unbound") == (1, FINDINGS[1:2], "")


@pytest.mark.parametrize(
    "saved",
    [
        FAULTY.encode("utf-8-sig"),
        FAULTY.replace("\n", "\r\n").encode(),
        FAULTY.replace("\n", "\r").encode(),
        FAULTY.replace("import os", "# coding: latin-1").replace("os.", "#").encode("latin-1"),
    ],
)
def test_files_as_people_save_them(run, saved):
    Path("faulty.py").write_bytes(saved)
    assert run("faulty.py")[1][:2] == FINDINGS[:2]


def test_a_clean_file_is_not_imported(run):
    Path("clean.py").write_text("raise SystemExit(5 is 5)")
    assert run("clean.py") == (0, [], "")


def test_a_folder_has_each_file_once_but_no_hidden_one_or_environment(run):
    for folder in (".git", "venv", "deep/er"):
        Path(folder).mkdir(parents=True)
        Path(folder, "other.py").write_text("def f(): x = 1")
    Path("venv/pyvenv.cfg").touch()
    _, lines, _ = run(".", "faulty.py")
    assert [line.split(":")[0] for line in lines] == ["faulty.py"] * 3 + ["deep/er/other.py"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"x = 1\ndef (", "bad.py:2:5: cannot parse: invalid syntax"),
        (b"def f():\n  break", "bad.py:2:3: cannot parse: 'break' outside loop"),
        (b"x = 1\n\ny = '\xff'", "bad.py:3:1: cannot parse: 'utf-8' codec can't decode"),
        (b"def f():\n  await x", "bad.py:2:3: cannot parse: 'await' outside async function"),
        (b"def f(a, a): pass", "bad.py:1:10: cannot parse: duplicate argument 'a'"),
        (b"# coding: klingon", "cannot parse: unknown encoding"),
        (b"# coding: hex", "cannot parse"),
        (b"\0", "null bytes"),
        (None, "bad.py: cannot read: No such file"),
    ],
)
def test_a_bad_file_is_reported_and_the_rest_go_on(run, content, complaint):
    if content:
        Path("bad.py").write_bytes(content)
    status, lines, errors = run("bad.py", "faulty.py")
    assert (status, lines) == (2, FINDINGS)
    assert complaint in errors


@pytest.mark.parametrize("place", ["my_checks", "my_checks.py"])
def test_an_analysis_of_ones_own(run, place):
    Path("my_checks.py").write_text(MINE)
    Path("code.py").write_text("class C:\n  async def f(self): await self")
    name = f"{place}:suspensions"
    assert run("code.py", "--analysis", name) == (1, [f"code.py:2:22: C.f suspends [{name}]"], "")
    for name, complaint in ("broken", "ZeroDivisionError"), ("vague", "a node or a Span, not 3"):
        status, _, errors = run("code.py", "--analysis", f"{place}:{name}")
        assert status == 3
        assert complaint in errors


@pytest.mark.parametrize("name", ["typo", "no_such_module:f", "os:sep", "os:nothing", "gone.py:f"])
def test_an_analysis_that_is_not_there(run, name):
    status, lines, errors = run("faulty.py", "--analysis", name)
    assert (status, lines) == (2, [])
    assert errors.startswith("hooplc: error:")


def test_a_folder_with_nothing_to_check(run):
    Path("empty").mkdir()
    assert run("empty") == (2, [], "hooplc: error: no Python file in empty\n")


def test_progress_goes_to_standard_error(run, monkeypatch):
    monkeypatch.setattr(check, "SECONDS_BEFORE_PROGRESS", 0)
    assert run("faulty.py") == (1, FINDINGS, "checked 0 of 1 files\n")
