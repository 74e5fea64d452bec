import os
import sys
from types import SimpleNamespace

import pytest

import hooplc
from hooplc.cli import main

ELSEWHERE = {
    "Windows": (sys, "platform", "win32"),
    "pypy": (sys.implementation, "name", "pypy"),
    "free-threaded Python": (sys, "abiflags", "t"),
    "s390x": (os, "uname", lambda: SimpleNamespace(machine="s390x")),
    "32-bit Python": (sys, "maxsize", 2**31 - 1),
}


def double(x):
    return 2 * x


@pytest.mark.parametrize("name", ELSEWHERE)
def test_jit_names_the_platform_in_one_line(name, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(RuntimeError) as caught:
        patch.setattr(*ELSEWHERE[name])
        hooplc.jit(double)
    [line] = str(caught.value).splitlines()
    assert line.startswith(f"hooplc cannot compile on {name}: it needs ")


@pytest.mark.parametrize("name", ["vectorize", "explain", "bisect"])
def test_so_do_the_other_ways_in(name, monkeypatch):
    way_in = getattr(hooplc, name)
    monkeypatch.setattr(sys, "abiflags", "t")
    with pytest.raises(RuntimeError, match="free-threaded"):
        way_in(double) if name == "vectorize" else way_in(double, (1,))


def test_so_does_the_command(folder, monkeypatch, capsys):
    folder.write("doubling.py", "def double(x): return 2 * x")
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "abiflags", "t")
    assert main(["run", f"{folder.path}/doubling.py:double", "1"]) == 3
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith("hooplc cannot compile on free-threaded Python")


def test_the_engine_and_the_front_end_need_nothing_of_unix_or_llvm(folder):
    output = folder.output_of("""
        import ctypes, os, sys, threading
        sys.platform = "win32"
        del os.fork, os.register_at_fork, os.uname, sys.abiflags
        sys.modules.update(dict.fromkeys(["llvmlite", "resource", "fcntl", "pwd"]))
        import cfg, hoopl, hooplc
        def double(x):
            return 2 * x
        print(cfg.interpret(cfg.build_graph(double), [4]))
        try:
            hooplc.jit(double)
        except RuntimeError as error:
            print(error)
    """)
    assert output.splitlines() == ["8", "hooplc cannot compile on Windows: it needs Linux or macOS"]
