"""Delete legality conditions one at a time, and list those that no test misses.

    python -m tests.legality [SOURCE_FILE_OR_FOLDER ...]

A condition is a call of `legality.require` or `legal`. A first run of the tests that mirror its
folder notes which of them find it false. Only those can miss it, so only they run again without it.
"""

import argparse
import ast
import json
import os
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest

from typeinfer import legality

ROOT = Path(__file__).resolve().parent.parent
SECONDS = 60


def conditions_in(paths):
    """The text of each condition, by its file, line and column."""
    found = {}
    for path in paths:
        for file in [path] if path.is_file() else sorted(path.rglob("*.py")):
            if f"from {legality.__name__} import" not in (source := file.read_text()):
                continue  # its `require` is some other function
            for node in ast.walk(ast.parse(source)):
                match node:
                    case ast.Call(ast.Name("require" | "legal"), [holds, *_]):
                        place = f"{file.relative_to(ROOT)}:{node.lineno}:{node.col_offset + 1}"
                        found[place] = ast.unparse(holds)
    return found


@cache
def places_in(code):
    """The place of each instruction."""
    file = os.path.relpath(code.co_filename, ROOT)
    return [f"{file}:{line}:{(column or 0) + 1}" for line, _, column, _ in code.co_positions()]


class Deleting:
    """A plugin under which one condition always holds. It notes the tests that refute others."""

    def __init__(self, deleted):
        self.deleted, self.refuted_by, self.test = deleted, {}, None
        for name in ("require", "legal"):
            setattr(legality, name, self.watching(getattr(legality, name)))

    def watching(self, real):
        def watched(holds, *rest):
            caller = sys._getframe(1)
            place = places_in(caller.f_code)[caller.f_lasti // 2]
            if not holds and self.test:
                self.refuted_by.setdefault(place, {})[self.test] = None
            return real(holds or place == self.deleted, *rest)

        return watched

    def pytest_runtest_setup(self, item):
        self.test = item.nodeid


def run(tests, deleted=None):
    """Whether the tests pass, and which of them refute each condition. They may crash or hang."""
    with tempfile.TemporaryFile("w+") as notes:
        if (child := os.fork()) == 0:
            plugin, options = Deleting(deleted), ["-qx", "-p", "no:cacheprovider"]
            if deleted:
                for stream in (1, 2):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
                options += ["-o", f"faulthandler_timeout={SECONDS}"]
                options += ["-o", "faulthandler_exit_on_timeout=true"]
            status = pytest.main([*options, *tests], [plugin])
            print(json.dumps(plugin.refuted_by), file=notes, flush=True)
            os._exit(status)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status not in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.NO_TESTS_COLLECTED)
        notes.seek(0)
        return status == 0, json.loads(notes.read() or "{}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT / "typeinfer", ROOT / "lower"])
    conditions = conditions_in([path.resolve() for path in parser.parse_args().paths])
    if not conditions:
        sys.exit("there is no legality condition there")
    os.chdir(ROOT)
    folders = {Path("tests", place).parent for place in conditions}
    outermost = [str(each) for each in sorted(folders) if folders.isdisjoint(each.parents)]
    passed, refuted_by = run(outermost)
    if not passed:
        sys.exit("the tests fail with every condition in place")
    survivors = 0
    for place, text in conditions.items():
        if place not in refuted_by or run(list(refuted_by[place]), place)[0]:
            survivors += 1
            print(f"{place}: survives: {text}", flush=True)
    print(f"{survivors} of {len(conditions)} legality conditions survive deletion")
    return bool(survivors)


if __name__ == "__main__":
    sys.exit(main())
