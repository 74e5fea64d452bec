"""Trials that are runs of a command, judged by its exit status.

The plan reaches each process that the command starts through a folder, which an environment
variable names. Each process adds its notes to a file of its own there, as it goes.
"""

import os
import pickle
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from hooplc.debugging.bisecting.experiment import Experiment
from hooplc.debugging.bisecting.isolation import describe_status
from hooplc.debugging.bisecting.plans import Note, Observation, Plan
from hooplc.debugging.bisecting.report import Report
from hooplc.debugging.bisecting.search import Search

TRIAL_VARIABLE = "HOOPLC_FUEL_TRIAL"
FIRST_TIMEOUT = 300.0
_LINES_SHOWN = 8


class NothingCompiled(Exception):
    """The command gave the search nothing to work on."""


def bisect_command(
    words: Sequence[str],
    *,
    timeout: float | None = None,
    progress: Callable[[str], object] | None = None,
) -> Report:
    """Find the rewrites that make a command fail. Only the main thread may call it."""
    # With SIGCHLD ignored, as it may be by inheritance, every command would seem to succeed.
    usual = signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    try:
        return Search(Command(words, timeout), progress).run()
    finally:
        signal.signal(signal.SIGCHLD, usual)


def experiment_in(folder: str) -> Experiment:
    """The experiment that a process started by the command is to run."""

    def send(note: Note) -> None:
        with open(os.path.join(folder, f"{os.getpid()}.notes"), "ab") as file:
            file.write(pickle.dumps(note))

    return Experiment(pickle.loads(Path(folder, "plan").read_bytes()), send)


class Command:
    """A command to try. It fails if its exit status is not zero."""

    def __init__(self, words: Sequence[str], timeout: float | None) -> None:
        self._words, self._timeout = list(words), timeout
        self._slowest_pass: float | None = None
        self._is_first = True

    def observe(self, plan: Plan) -> Observation:
        """Run the command under this plan."""
        with TemporaryDirectory(prefix="hooplc-bisect-") as name:
            folder = Path(name)
            (folder / "plan").write_bytes(pickle.dumps(plan))
            start = time.monotonic()
            ending = self._run(folder)
            if not ending and not plan.mode.is_native:
                self._slowest_pass = max(self._slowest_pass or 0, time.monotonic() - start)
            notes = [note for path in _oldest_first(folder) for note in _read(path)]
            output = (folder / "output").read_text(errors="replace")
        tail = "".join(f"\n  | {line}" for line in output.splitlines()[-_LINES_SHOWN:])
        if self._is_first and not notes:
            raise NothingCompiled(
                f"the command compiled nothing with hooplc, and {ending or 'succeeded'}{tail}"
            )
        self._is_first = False
        detail = ending and f"the command {ending}{tail}"
        is_refused = bool(ending) and "CompileError" in output
        return Observation(bool(ending), detail, ending, is_refused=is_refused, notes=notes)

    def reproduction(self, amount: int | None) -> str:
        """A shell command that shows the failure."""
        settings = "" if amount is None else f"HOOPLC_FUEL={amount} HOOPLC_FUEL_INTERPRET=1 "
        return settings + shlex.join(self._words)

    def _run(self, folder: Path) -> str:
        """How the command failed, or "" if it did not."""
        limit = self._timeout or FIRST_TIMEOUT
        if self._timeout is None and self._slowest_pass is not None:
            limit = 5 + 10 * self._slowest_pass
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("HOOPLC_FUEL")}
        with open(folder / "output", "wb") as output:
            process = subprocess.Popen(
                self._words,
                env={**inherited, TRIAL_VARIABLE: str(folder)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # so that all that it starts can be stopped with it
            )
        try:
            status = process.wait(limit)
        except subprocess.TimeoutExpired:
            return f"did not finish in {limit:.3g} s"
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        return describe_status(status) if status else ""


def _oldest_first(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.notes"), key=lambda path: path.stat().st_mtime_ns)


def _read(path: Path) -> Iterator[Note]:
    with path.open("rb") as file, suppress(EOFError, pickle.UnpicklingError):  # it may be cut short
        while True:
            yield pickle.load(file)
