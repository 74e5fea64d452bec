"""The analyses of Python functions print the right facts beside the right lines."""

import runpy

import pytest

from examples.engine.python import intervals, reaching_definitions, signs, taint

FIRST = reaching_definitions.sample.__code__.co_firstlineno
EXPECTED = {
    intervals: {
        "i = 0": "i: [0, 0]",
        "total = 0": "total: [0, 0]",
        "offset = 2 * i - 50": "offset: [-50, 148]",
        "total += offset": "total: [1, inf]",
        "i += 1": "i: [1, 100]",
        "return i": "return: [100, 100]",
    },
    signs: {
        "power = 1": "power: +",
        "debt = 0": "debt: 0",
        "power = power * 2": "power: +",
        "debt = debt - power": "debt: -",
        "n = n - 1": "n: -0+",
        "return -debt + power": "return: +",
    },
    reaching_definitions: {
        "while n != 1:": f"n from {[FIRST, FIRST + 5]}",
        "if n % 2:": f"n from {[FIRST, FIRST + 5]}",
        "n = 3 * n + 1": f"n from {[FIRST, FIRST + 5]}",
        "n = n // 2": f"n from {[FIRST, FIRST + 4, FIRST + 5]}",
        "steps += 1": f"steps from {[FIRST + 1, FIRST + 6]}",
        "return steps": f"steps from {[FIRST + 1, FIRST + 6]}",
    },
    taint: {
        "os.system(command)": "TAINTED",
        'os.system("cat " + shlex.quote(name))': "safe",
    },
}


@pytest.mark.parametrize("example", EXPECTED, ids=lambda module: module.__name__)
def test_facts_beside_source_lines(example, capsys):
    runpy.run_path(example.__file__, run_name="__main__")
    noted = (line[4:].split("  # ") for line in capsys.readouterr().out.splitlines() if "#" in line)
    assert {code.strip(): note for code, note in noted} == EXPECTED[example]


def test_intervals_of_range_loops_inside_a_loop_that_tests_last():
    def nested():
        i = 0
        while True:
            for j in range(10):
                for k in range(j, 0, -2):
                    _ = k
            i += 1
            if i >= 100:
                return i

    notes = [note for _, note in intervals.assigned_values(intervals.analyse(nested))]
    assert {"j: [0, 9]", "k: [1, 9]", "i: [1, 100]", "return: [100, 100]"} <= set(notes)
