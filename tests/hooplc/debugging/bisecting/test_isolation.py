"""A trial's ending is known whatever this process does about SIGCHLD."""

import os
import signal
from contextlib import suppress

import pytest

from hooplc.debugging.bisecting import commands
from hooplc.debugging.bisecting.isolation import in_child


def reap_all(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


@pytest.fixture(params=[signal.SIG_DFL, signal.SIG_IGN, reap_all])
def disposition(request):
    usual = signal.signal(signal.SIGCHLD, request.param)
    yield
    assert signal.signal(signal.SIGCHLD, usual) is request.param


def hang(parent):
    parent.allow(0.01)
    signal.pause()


@pytest.mark.usefixtures("disposition")
def test_how_a_trial_ends():
    assert in_child(lambda parent: parent.send(1)) == ([1], "")
    assert in_child(lambda _: os._exit(3)) == ([], "exited with status 3")
    assert in_child(lambda _: os.abort())[1].startswith("crashed: Abort")
    assert in_child(hang) == ([], "did not finish in 0.01 s")


@pytest.mark.usefixtures("disposition")
def test_how_a_command_ends():
    with pytest.raises(commands.NothingCompiled, match="exited with status 3"):
        commands.bisect_command(["sh", "-c", "exit 3"])
