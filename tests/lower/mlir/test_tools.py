import sys

import pytest

import hooplc
from hooplc.extend import MLIR
from lower.mlir.tools import SETTING, ToolError, find_tool, run_tool


def install(folder, *names):
    for name in names:
        (folder / name).write_text("#!/bin/sh\necho 'LLVM version 15.0'; exit 3\n")
        (folder / name).chmod(0o755)


@pytest.fixture(autouse=True)
def bare_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv(SETTING, raising=False)


def one():
    return 1


def test_our_version_is_preferred_then_the_plain_name_then_the_nearest(tmp_path):
    for name in ("mlir-opt-17", "mlir-opt-23", "mlir-opt", "mlir-opt-22"):
        install(tmp_path, name)
        assert find_tool("mlir-opt") == str(tmp_path / name)


def test_a_setting_comes_before_the_path(tmp_path, monkeypatch):
    for folder in (tmp_path / "set", tmp_path / "given", tmp_path):
        folder.mkdir(exist_ok=True)
        install(folder, "mlir-opt")
    monkeypatch.setenv(SETTING, str(tmp_path / "set"))
    assert find_tool("mlir-opt") == str(tmp_path / "set" / "mlir-opt")
    assert find_tool("mlir-opt", str(tmp_path / "given")) == str(tmp_path / "given" / "mlir-opt")


def test_without_the_tools_the_error_says_how_to_install_them(tmp_path):
    with pytest.raises(hooplc.CompileError, match=r"(?s)not on PATH.*apt install mlir-22-tools"):
        hooplc.jit(one, backend="mlir")()
    with pytest.raises(hooplc.CompileError, match=r"is not in .*nowhere"):
        hooplc.jit(one, backend=MLIR(tools=tmp_path / "nowhere"))()
    assert "func.func" in hooplc.jit(one).compile_for().mlir


def test_another_version_that_fails_is_named(tmp_path):
    install(tmp_path, "mlir-opt", "mlir-translate")
    with pytest.raises(hooplc.CompileError, match=r"(?s)status 3.*is another version"):
        hooplc.jit(one, backend="mlir")()


def test_bad_settings_are_refused_at_once():
    with pytest.raises(TypeError, match="list of the names"):
        MLIR("cse")
    with pytest.raises(TypeError, match=r"an instance, such as MLIR\(\)"):
        hooplc.jit(backend=MLIR)


def test_a_tool_that_does_not_end_is_stopped(monkeypatch):
    monkeypatch.setattr("lower.mlir.tools._MOST_SECONDS", 0.1)
    with pytest.raises(ToolError, match="did not finish in"):
        run_tool(sys.executable, ["-c", "import time; time.sleep(60)"], "")
