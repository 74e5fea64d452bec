import os
import sys

from hooplc.debugging.bisecting.commands import Command
from hooplc.debugging.bisecting.plans import Departure, Mode, Plan
from tests.conftest import ROOT


def observe(folder, monkeypatch, script, plan, timeout=None):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    folder.write("script.py", script)
    command = Command([sys.executable, str(folder.path / "script.py")], timeout)
    command._is_first = False
    return command.observe(plan)


def test_the_notes_of_a_forked_process_that_crashes_are_kept(folder, monkeypatch):
    script = """
        import os, hooplc
        if os.fork() == 0:
            hooplc.jit(lambda x: x * x + x)(2)
        else:
            os.wait()
        os.kill(os.getpid(), 9)
    """
    seen = observe(folder, monkeypatch, script, Plan(Mode.INTERPRETED, 1))
    trial = seen.as_trial(seen.failed)
    assert (trial.failed, trial.detail) == (True, "the command crashed: Killed")
    assert [identity.rule for identity in trial.made] == ["specialise"]


def test_a_hung_command_is_stopped_with_all_that_it_started(folder):
    os.mkfifo(pipe := folder.path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    command = Command(["sh", "-c", f"sleep 60 > {pipe} & wait"], 0.2)
    command._is_first = False
    assert command.observe(Plan(Mode.NATIVE)).detail == "the command did not finish in 0.2 s"
    os.set_blocking(reader, True)
    assert os.read(reader, 1) == b""  # no writer is left
    os.close(reader)


def test_the_model_of_the_contract_runs_in_a_command(folder, monkeypatch):
    script = """
        import hooplc
        hooplc.jit(lambda x: x * x % 7)(2**40)
    """
    seen = observe(folder, monkeypatch, script, Plan(Mode.CONTRACT))
    assert seen.failed
    assert [each.text.rpartition("/")[2] for each in dict.fromkeys(seen.sent(Departure))] == [
        "script.py:3: int does not fit in 64 bits"
    ]
