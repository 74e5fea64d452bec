"""What both the text and the page start with."""

from typing import NamedTuple

from cfg import CompileError
from hooplc.debugging.explaining.recording import Recording
from hooplc.debugging.explaining.solutions import FailedJoin, failed_joins, typed_step
from typeinfer.ir.table import Signature


class Summary(NamedTuple):
    title: str
    status: str
    error: str


def summary_of(recording: Recording) -> Summary:
    title = str(recording.signature or recording.function.__qualname__)
    if isinstance(error := recording.error, CompileError):
        return Summary(title, "does not compile", str(error))
    if error is not None:
        lines = [f"{type(error).__name__}: {error}", *getattr(error, "__notes__", ())]
        return Summary(title, "compiling raised", "\n".join(lines))
    if recording.result is None:
        return Summary(title, "interpreted: the fuel or the stages ran out", "")
    status = "interpreted" if recording.options.backend == "interpreter" else "native"
    return Summary(f"{title} -> {recording.result}", status, "")


def joins_of(recording: Recording) -> dict[Signature, list[FailedJoin]]:
    """The failed joins of each function, if compiling failed."""
    typed = {key: typed_step(steps) for key, steps in recording.steps.items() if recording.error}
    return {key: list(failed_joins(each[0].graph, each[1])) for key, each in typed.items() if each}
