"""Time text and classes beside CPython and mypyc: `python -m benchmarks.everyday`.

mypyc compiles each module as it stands, and needs a C compiler. All three run in this process and
take turns. A time is the least processor time of several runs. It exits with 1 if a result differs
from CPython's, or if CPython is quicker.
"""

import argparse
import importlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean
from time import process_time

import hooplc
from benchmarks.compiler.contenders import FOLDER, load
from tests.support import difference

MODULES = "classes", "text"


def with_mypyc(module: str, folder: Path):
    """The module as mypyc compiles it."""
    name = f"mypyc_{module}"
    shutil.copy(FOLDER / f"{module}.py", folder / f"{name}.py")
    command = [sys.executable, "-m", "mypyc", f"{name}.py"]
    built = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if built.returncode:
        raise SystemExit(f"mypyc could not compile {module}.py:\n{built.stdout}{built.stderr}")
    (folder / f"{name}.py").unlink()
    importlib.invalidate_caches()
    return importlib.import_module(name)


def least_seconds(functions, make_arguments, rounds: int) -> list[float]:
    """The best time of each function."""
    times = [[] for _ in functions]
    for _ in range(rounds):
        for function, own in zip(functions, times, strict=True):
            arguments, start = make_arguments(), process_time()
            function(*arguments)
            own.append(process_time() - start)
    return list(map(min, times))


def report(module: str, folder: Path | None, rounds: int) -> bool:
    """Print a module's rows. Gives whether each kernel is right, and beats CPython."""
    plain, rival = load(module), folder and with_mypyc(module, folder)
    holds, shares = True, []
    for kernel, (make, _, size) in plain.KERNELS.items():
        functions = [
            kernel,
            hooplc.jit(kernel),
            *([getattr(rival, kernel.__name__)] if rival else []),
        ]
        want, *results = (function(*make(size)) for function in functions)
        if fault := difference(results[0], want):
            print(f"{kernel.__name__}: {fault}"[:200])
        cpython, *others = least_seconds(functions, lambda: make(size), rounds)  # noqa: B023
        shares.append([seconds / cpython for seconds in others])
        holds &= not fault and others[0] < cpython
        print(_row(f"`{kernel.__name__}`", f"{1000 * cpython:.1f}", shares[-1]))
    print(_row(f"**{module}**, geometric mean", "", map(geometric_mean, zip(*shares, strict=True))))
    return holds


def _row(name: str, milliseconds: str, shares) -> str:
    return f"| {name} | {milliseconds} | {' | '.join(f'{share:.2f}' for share in shares)} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("modules", nargs="*", default=MODULES, help="of benchmarks/kernels")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--no-mypyc", action="store_true")
    options = parser.parse_args()
    rivals = ["hooplc / CPython", "mypyc / CPython"][: 2 - options.no_mypyc]
    print(f"| Kernel | CPython, ms | {' | '.join(rivals)} |\n{'| --- ' * (2 + len(rivals))}|")
    with tempfile.TemporaryDirectory() as name:
        sys.path.insert(0, name)
        folder = None if options.no_mypyc else Path(name)
        verdicts = [report(each, folder, options.rounds) for each in options.modules]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
