"""Sources that say in a comment which rules fire on a line: `# +must_fire -must_not`."""

import inspect
import re

import hooplc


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
    for number, sign, rule in marks:
        assert ((number, rule) in fired) == (sign == "+"), f"{sign}{rule}: {lines[number - first]}"


def marked(*arguments, **options):
    """Make a test of a marked function."""

    def make_test(function):
        return lambda: assert_marks_hold(function, *arguments, **options)

    return make_test
