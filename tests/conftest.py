import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and the tests that send it would never end."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's own cache."""
    monkeypatch.setenv("HOOPLC_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))


class Folder:
    """A user's working folder, with a cache of its own, in which to run Python."""

    def __init__(self, path):
        self.path, self.cache = path, path / "cache"

    def write(self, name, text):
        (self.path / name).write_text(textwrap.dedent(text), encoding="utf-8")

    def start(self, *arguments, **environment):
        ours = {"PYTHONPATH": str(ROOT), "HOOPLC_CACHE_DIR": str(self.cache)}
        return subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=self.path,
            env={**os.environ, **ours, **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def python(self, *arguments, **environment):
        with self.start(*arguments, **environment) as process:
            try:
                out, err = process.communicate(timeout=120)
            finally:
                process.kill()
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def output_of(self, script, **environment):
        self.write("script.py", script)
        done = self.python("script.py", **environment)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def hooplc(self, *arguments):
        return self.python("-m", "hooplc", *arguments)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
