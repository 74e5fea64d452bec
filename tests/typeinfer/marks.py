"""Sources that say in a comment which rules fire on a line: `# +must_fire -must_not`."""

import inspect
import re

import hooplc
from tests.conftest import ROOT

_TABLE_ROW = re.compile(r"^\| (`.*?`) \|", re.MULTILINE)
RULES = {
    name
    for cell in _TABLE_ROW.findall((ROOT / "docs/optimisations.md").read_text("utf-8"))
    for name in re.findall(r"\w+", cell)
}
"""As the manual lists them. A mark that forbade any other name could never fail."""


def assert_marks_hold(function, *arguments, **options):
    compiled = hooplc.jit(function, backend="interpreter", verify=True, **options)
    rewrites = compiled.compile_for(*arguments).rewrites
    fired = {(rewrite.node.span.lineno, rewrite.rule) for rewrite in rewrites}
    lines, first = inspect.getsourcelines(function)
    marks = [
        (number, sign, rule)
        for number, line in enumerate(lines, first)
        for sign, rule in re.findall(r" ([+-])(\w+)", line.partition("#")[2])
    ]
    assert marks
    assert {rule for _, _, rule in marks} <= RULES, "a mark names no rule"
    for number, sign, rule in marks:
        assert ((number, rule) in fired) == (sign == "+"), f"{sign}{rule}: {lines[number - first]}"


def marked(*arguments, **options):
    """Make a test of a marked function."""

    def make_test(function):
        return lambda: assert_marks_hold(function, *arguments, **options)

    return make_test
