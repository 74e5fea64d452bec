"""Set up `.venv` from the lock file if need be, and do one thing in it.

python dev.py example       compile and run the example
python dev.py test [ARGS]   run the tests; ARGS go to pytest
python dev.py lint          ruff on everything, strict mypy on the source
python dev.py legality      delete each legality condition, and list those that no test misses
python dev.py bench [ARGS]  measure beside Numba; ARGS go to the benchmark
python dev.py lock          rewrite requirements.lock from pyproject.toml
"""

import hashlib
import os
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
PROJECT, LOCK = ROOT / "pyproject.toml", ROOT / "requirements.lock"


def run(*arguments: str) -> None:
    if status := subprocess.call([PYTHON, *arguments], cwd=ROOT):
        sys.exit(status)


def set_up(group: str = "") -> None:
    """Install the project, and a group of its dependencies, at their locked versions."""
    stamp = VENV / f"installed-{group or 'project'}"
    wanted = hashlib.sha256(PROJECT.read_bytes() + LOCK.read_bytes() + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted and os.path.exists(PYTHON):
        return
    print(f"Installing into {VENV.name} ...", file=sys.stderr)
    # The pip that runs this script does the work, since Debian's Python cannot make another.
    venv.create(VENV, symlinks=os.name != "nt")
    extras = tomllib.loads(PROJECT.read_text())["dependency-groups"].get(group, [])
    install = ["install", "--quiet", "--constraint", str(LOCK), "--editable", str(ROOT), *extras]
    pip = [sys.executable, "-m", "pip", "--python", PYTHON, "--disable-pip-version-check"]
    if status := subprocess.call([*pip, *install], stdout=sys.stderr):
        sys.exit(status)
    # pip compiles no bytecode for an editable project, and start-up is far slower without it.
    run("-m", "compileall", "-q", "hoopl", "cfg", "typeinfer", "lower", "hooplc")
    stamp.write_text(wanted)


def main() -> None:
    match sys.argv[1:]:
        case ["example"]:
            set_up()
            run("examples/mandelbrot.py")
        case ["test", *arguments]:
            set_up("dev")
            run("-m", "pytest", *(arguments or ["--numprocesses", "auto", "--quiet"]))
        case ["lint"]:
            set_up("dev")
            run("-m", "ruff", "check", ".")
            run("-m", "ruff", "format", "--check", ".")
            run("-m", "mypy")
        case ["legality", *paths]:
            set_up("dev")
            run("-m", "tests.legality", *paths)
        case ["bench", *arguments]:
            set_up("bench")
            run("-m", "benchmarks.compiler", *arguments)
        case ["lock"]:
            set_up("lock")
            groups = ["--group", "dev", "--group", "bench", "--group", "lock"]
            bare = ["--no-annotate", "--no-header", "--quiet", "--output-file", LOCK.name]
            run(
                "-m",
                "uv",
                "pip",
                "compile",
                PROJECT.name,
                "--universal",
                "--python-version=3.11",
                *groups,
                *bare,
            )
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
