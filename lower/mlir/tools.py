"""Finding and running `mlir-opt` and `mlir-translate`."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence

VERSION = 22
"""That of the LLVM in llvmlite, which has to read what the tools write."""
SETTING = "HOOPLC_MLIR_TOOLS"

_HOW_TO_INSTALL = (
    f"install MLIR {VERSION}, with `apt install mlir-{VERSION}-tools` on Debian or Ubuntu, and if "
    f'it is not on PATH set {SETTING} to its directory; or use backend="llvm"'
)
_MOST_LINES = 12
_MOST_SECONDS = 120


class ToolError(Exception):
    def __init__(self, message: str, help: str) -> None:
        super().__init__(message)
        self.message, self.help = message, help


def find_tool(name: str, directory: str | None = None) -> str:
    """Our version comes first, then the plain name, and then the nearest other version."""
    directory = directory or os.environ.get(SETTING)
    directories = [directory] if directory else os.get_exec_path()
    path = os.pathsep.join(directories)
    found = shutil.which(f"{name}-{VERSION}", path=path) or shutil.which(name, path=path)
    for version in [] if found else _versions(name, directories):
        found = found or shutil.which(f"{name}-{version}", path=path)
    if not found:
        where = f"in {directory}" if directory else "on PATH"
        raise ToolError(f"the MLIR back end needs {name}, which is not {where}", _HOW_TO_INSTALL)
    return found


def _versions(name: str, directories: Sequence[str]) -> list[int]:
    readable = (each for each in directories if os.path.isdir(each) and os.access(each, os.R_OK))
    names = (file for each in readable for file in os.listdir(each))
    matches = filter(None, map(re.compile(rf"{name}-(\d+)").fullmatch, names))
    return sorted({int(match[1]) for match in matches}, key=lambda v: (abs(v - VERSION), -v))


def run_tool(path: str, arguments: Sequence[str], text: str) -> str:
    finished = _run(path, arguments, text)
    # Where SIGCHLD is ignored the status is always 0, and a tool that fails writes nothing.
    if finished.returncode == 0 and finished.stdout:
        return finished.stdout
    report = "".join(f"\n  {line}" for line in finished.stderr.splitlines()[:_MOST_LINES])
    message = f"{os.path.basename(path)} failed with status {finished.returncode}{report}"
    if f"version {VERSION}." in _run(path, ["--version"], "").stdout:
        raise ToolError(message, 'check the passes that you added, or use backend="llvm"')
    raise ToolError(message, f"{path} is another version; {_HOW_TO_INSTALL}")


def _run(path: str, arguments: Sequence[str], text: str) -> "subprocess.CompletedProcess[str]":
    try:
        return subprocess.run(
            [path, *arguments],
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_MOST_SECONDS,
        )
    except subprocess.TimeoutExpired:
        message = f"{os.path.basename(path)} did not finish in {_MOST_SECONDS} seconds"
        advice = 'try fewer passes, as in MLIR(["cse"]), or use backend="llvm"'
        raise ToolError(message, advice) from None
    except OSError as error:
        raise ToolError(f"{path} cannot be run: {error.strerror}", _HOW_TO_INSTALL) from None
