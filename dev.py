"""Set up `.venv` from the lock file if need be, and do one thing in it.

python dev.py example       compile and run the example
python dev.py test [ARGS]   run the tests; ARGS go to pytest
python dev.py matrix [ARGS] run them on the oldest and the newest Python and NumPy
python dev.py lint          ruff on everything, strict mypy on the source
python dev.py legality      delete each legality condition, and list those that no test misses
python dev.py bench [ARGS]  measure beside Numba; ARGS go to the benchmark
python dev.py lock          rewrite requirements.lock from pyproject.toml
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROJECT, LOCK = ROOT / "pyproject.toml", ROOT / "requirements.lock"
ALL_TESTS = ["--numprocesses", "auto", "--quiet"]


def python_in(venv: Path) -> str:
    return str(venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def run(*arguments: str, venv: Path = VENV) -> None:
    if status := subprocess.call([python_in(venv), *arguments], cwd=ROOT):
        sys.exit(status)


def prepare(*command: str | Path) -> None:
    """Run a step of setting up, which must not write to the standard output."""
    if status := subprocess.call(command, stdout=sys.stderr):
        sys.exit(status)


def output_of(*command: str) -> str:
    """What the command prints, or nothing if it cannot be run."""
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def build_of(python: str) -> str:
    return output_of(python, "-I", "-c", "import sys; print(sys.version)")


def make_venv(venv: Path, python: str) -> None:
    """Make it, or make it anew if it is another Python's: its packages would not load."""
    if build_of(python_in(venv)) == build_of(python):
        return
    if venv.is_symlink():
        venv.unlink()
    elif venv.exists():
        print(f"Replacing {venv.name}, which this Python did not make ...", file=sys.stderr)
    prepare(python, "-m", "venv", "--clear", "--without-pip", venv)


def set_up(group: str = "", venv: Path = VENV, python: str = sys.executable, pin: str = "") -> None:
    """Install the project and a group of its dependencies, at their locked versions but `pin`."""
    make_venv(venv, python)
    stamp = venv / f"installed-{group or 'project'}"
    wanted = hashlib.sha256(PROJECT.read_bytes() + LOCK.read_bytes() + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {venv.relative_to(ROOT)} ...", file=sys.stderr)
    extras = tomllib.loads(PROJECT.read_text())["dependency-groups"].get(group, [])
    # The pip outside does the work, since Debian's Python cannot make another.
    pip = [python, "-m", "pip", "--python", python_in(venv), "--disable-pip-version-check"]
    prepare(*pip, "install", "--quiet", "--constraint", LOCK, "--editable", ROOT, *extras)
    if pin:
        prepare(*pip, "install", "--quiet", pin)
    # pip compiles no bytecode for an editable project, and start-up is far slower without it.
    run("-m", "compileall", "-q", "hoopl", "cfg", "typeinfer", "lower", "hooplc", venv=venv)
    stamp.write_text(wanted)


def find_python(version: str) -> str:
    """One that is installed, or else one that micromamba or uv fetches."""
    uv = [python_in(VENV), "-m", "uv", "python"]
    find = [*uv, "find", "--system", "--no-project", version]
    if sys.version.startswith(f"{version}."):
        return sys.executable
    if found := output_of(*find):
        return found
    if shutil.which("micromamba"):
        prefix = VENV / f"python{version}"
        if not build_of(python_in(prefix)):
            create = ["create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix"]
            prepare("micromamba", *create, prefix, f"python={version}", "pip")
        return python_in(prefix)
    prepare(*uv, "install", "--no-bin", version)
    return output_of(*find)


def run_matrix(arguments: list[str]) -> None:
    """Test on the oldest Python with the oldest NumPy, and on the newest with the newest."""
    project = tomllib.loads(PROJECT.read_text())["project"]
    oldest, *_, newest = re.findall(r"Python :: (3\.\d+)", " ".join(project["classifiers"]))
    [least_numpy] = re.findall(r"numpy>=([\d.]+)", " ".join(project["dependencies"]))
    failed = []
    for version, pin in [(oldest, f"numpy=={least_numpy}.*"), (newest, "")]:
        name, venv = f"Python {version} with {pin or 'the locked NumPy'}", VENV / f"test{version}"
        set_up("dev", venv, find_python(version), pin)
        print(f"Testing on {name}", flush=True)
        if subprocess.call([python_in(venv), "-m", "pytest", *arguments], cwd=ROOT):
            failed.append(name)
    if failed:
        sys.exit(f"Tests failed on {', and on '.join(failed)}")


def main() -> None:
    match sys.argv[1:]:
        case ["example"]:
            set_up()
            run("examples/mandelbrot.py")
        case ["test", *arguments]:
            set_up("dev")
            run("-m", "pytest", *(arguments or ALL_TESTS))
        case ["matrix", *arguments]:
            set_up("lock")  # for uv, which finds Pythons
            run_matrix(arguments or ALL_TESTS)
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
