"""Every row of the pages on what compiles and on the differences from CPython is true."""

import re

import pytest

import hooplc
from cfg.frontend.limits import MAX_NESTING, MAX_OPERATIONS
from cfg.ir.values import MAX_TUPLE_DEPTH, MAX_TUPLE_ITEMS
from hooplc.compiling.results import MOST_CALL_DEPTH, MOST_NESTED_SPECIALISATIONS
from lower.runtime.failures import MOST_FRAMES
from tests.conftest import ROOT
from tests.support import fresh, outcome
from tests.typeinfer.snippets import assert_agrees, define, over, refusal
from typeinfer.ir.python_calls import PythonCall


class Page:
    def __init__(self, name):
        self.text = (ROOT / "docs" / name).read_text(encoding="utf-8")
        exec(re.search(r"```python\n(.*?)```", self.text, re.DOTALL)[1], names := {})
        self.values = {k: v for k, v in names.items() if k[0] != "_" and type(v) is not type(re)}

    def rows(self, heading=""):
        text = self.text.split(f"## {heading}\n")[1].split("\n## ")[0] if heading else self.text
        tables = re.findall(r"^\| ---.*\n((?:\|.*\n)+)", text, re.MULTILINE)
        rows = [line.strip("| ").split(" | ") for table in tables for line in table.splitlines()]
        assert rows
        return rows

    def examples(self, heading):
        return [code for row in self.rows(heading) for code in re.findall("`(.*?)`", row[1])]


LANGUAGE, DIFFERENCES = Page("language.md"), Page("differences.md")


def calls_the_interpreter(function, arguments):
    graph = hooplc.jit(function, backend="interpreter").compile_for(*arguments).graph.graph
    operations = (
        getattr(getattr(node, "value", None), "operation", None) for node in graph.nodes()
    )
    return any(operation and type(operation.meaning) is PythonCall for operation in operations)


@pytest.mark.parametrize(
    ("code", "is_native"),
    [(code, True) for code in LANGUAGE.examples("Native operations")]
    + [(code, False) for code in LANGUAGE.examples("Operations that call the interpreter")],
)
def test_what_compiles(code, is_native):
    function, arguments = over(code, LANGUAGE.values)
    assert not isinstance(outcome(function, fresh(arguments))[0], Exception)
    assert_agrees(function, arguments, backends=["llvm"])
    assert calls_the_interpreter(function, arguments) != is_native


@pytest.mark.parametrize("code", LANGUAGE.examples("What is refused"))
def test_what_is_refused(code):
    function, arguments = over(f"{code}; 0" if code.startswith("yield") else code, LANGUAGE.values)
    assert refusal(function, *arguments).splitlines()[-1].startswith("help: ")


def test_the_limits():
    stated = [int(limit.replace(",", "")) for _, limit in LANGUAGE.rows("Limits")]
    sizes = [MAX_OPERATIONS, MAX_NESTING, MAX_TUPLE_ITEMS, MAX_TUPLE_DEPTH]
    assert stated == [*sizes, MOST_CALL_DEPTH, MOST_NESTED_SPECIALISATIONS]
    assert f"at most {MOST_FRAMES:,} calls" in DIFFERENCES.text


def test_a_sum_of_arrays_compiles_with_the_way_out():
    function = define("def total(m):\n return sum((row for row in m), np.zeros(2))")
    assert_agrees(function, (LANGUAGE.values["m"],))


EXAMPLES = [row for row in DIFFERENCES.rows() if len(row) == 4]
"""The table of casts has five columns, and no code."""


@pytest.mark.parametrize("row", EXAMPLES, ids=lambda row: row[1])
def test_a_difference(row):
    code, *stated = (cell.strip("`") for cell in row[1:])
    function, arguments = over(code, DIFFERENCES.values)
    ways = function, hooplc.jit(function)
    results = [outcome(way, fresh(arguments))[0] for way in ways]
    assert [type(r).__name__ if isinstance(r, Exception) else repr(r) for r in results] == stated
