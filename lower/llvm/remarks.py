"""Asking LLVM's loop vectoriser why it declined.

It says so only on standard error, after an option that holds for the whole process, Numba's use of
LLVM included. So another process optimises the module again: this file is its program.
"""

import os
import re
import subprocess
import sys

from lower.llvm import codegen
from lower.llvm.effort import Effort
from lower.runtime.llvm import call

_REMARK = re.compile(r"^remark: .*?:(\d+):(\d+): (?:loop not vectorized: )?(.*)", re.MULTILINE)
_OPTIONS = "-pass-remarks-analysis=loop-vectorize", "-pass-remarks-missed=loop-vectorize"


def vectoriser_remarks(llvm_ir: str) -> list[tuple[str, int, int]]:
    """Each remark, with the line and column of its debug location. None if no process starts."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=llvm_ir,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            check=False,
        )
    except OSError:
        return []
    return [(text, int(line), int(column)) for line, column, text in _REMARK.findall(done.stderr)]


if __name__ == "__main__":
    for option in _OPTIONS:
        call("SetCommandLine", "hooplc", option)
    text = sys.stdin.buffer.read().decode()
    for lesser in Effort.TIDY, Effort.SIMPLIFY:
        text = text.replace(lesser.value, Effort.VECTORISE.value)
    codegen.optimised_ir(text)
