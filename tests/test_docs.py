"""The examples in the manual run, and print what the manual says that they do.

A `text` block right after a `python` block is its output. In a `console` block, each
line that starts with `$ hooplc` is run. In any output, `...` stands for any text.
"""

import doctest
import linecache
import re
import shlex
import shutil
import sys
from types import ModuleType

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|pycon)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.M)
COMMAND = re.compile(r"^\$ hooplc (.*)\n((?:(?!\$ |```).*\n)*)", re.M)


def pages_with(pattern):
    found = (page for page in PAGES if pattern.search(page.read_text(encoding="utf-8")))
    return [pytest.param(page, id=page.name) for page in found]


def reads_as(want, got):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(want, got, flags)


@pytest.mark.parametrize("page", pages_with(BLOCK))
def test_python_examples(page, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "manual", module := ModuleType("manual"))
    for number, (language, code, output) in enumerate(BLOCK.findall(page.read_text("utf-8"))):
        if 'backend="mlir"' in code and not any(map(shutil.which, ["mlir-opt", "mlir-opt-22"])):
            pytest.skip("the rest of the page needs mlir-opt")
        name = f"<{page.name}, example {number}>"
        if language == "pycon":
            test = doctest.DocTestParser().get_doctest(code, {}, name, page.name, 0)
            test.globs = vars(module)
            runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
            assert runner.run(test, clear_globs=False).failed == 0
            continue
        monkeypatch.setitem(linecache.cache, name, (len(code), None, code.splitlines(True), name))
        exec(compile(code, name, "exec"), vars(module))
        printed = capsys.readouterr().out
        assert not output or reads_as(output, printed), f"{code}\nprints\n{printed}"


@pytest.mark.parametrize("page", pages_with(COMMAND))
def test_commands(page, folder):
    shutil.copytree(ROOT / "examples", folder.path / "examples")
    for command, output in COMMAND.findall(page.read_text("utf-8")):
        done = folder.hooplc(*shlex.split(command))
        printed = (done.stdout or done.stderr).replace(f"{folder.path}/", "")
        # A command may fail only if the manual shows how, and never by being misused.
        assert done.returncode == 0 or (output and done.returncode != 2), done.stderr
        assert "Traceback" not in done.stderr or "Traceback" in output, done.stderr
        assert not output or reads_as(output, printed), f"hooplc {command}\nprints\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!http)([\w./-]+\.\w+)(?:#[^)]*)?\)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
