"""The page in a real Jupyter notebook, which is served on this machine alone."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import pytest

from tests.browser import browser  # noqa: F401
from tests.conftest import ROOT

# ruff: noqa: F811

CELL = """import numpy as np, hooplc

def double(a, out):
    for i in range(len(a)):
        out[i] = 2 * a[i]
    for i in range(len(a)):
        a[0] *= out[i]

hooplc.explain(double, (np.ones(9), np.ones(9)))"""


@pytest.fixture
def notebook(tmp_path):
    """The address of a notebook with that cell. Its kernel sees the packages that the tests do."""
    if not (program := shutil.which("jupyter-notebook")):
        pytest.skip("there is no jupyter-notebook on the PATH")
    cell = {"cell_type": "code", "source": CELL, "outputs": [], "execution_count": None}
    kernel = {"name": "python3", "display_name": "Python 3"}
    contents = {"cells": [cell | {"metadata": {}}], "metadata": {"kernelspec": kernel}}
    (tmp_path / "try.ipynb").write_text(json.dumps(contents | {"nbformat": 4, "nbformat_minor": 4}))
    folders = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"
    environment = dict.fromkeys(folders, str(tmp_path)) | {
        "JUPYTER_TOKEN": (token := secrets.token_hex()),
        "PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path]),
    }
    options = "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"
    offline = "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"
    command = [program, *options, *offline]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | environment) as server:
        try:
            # The server writes this file after the one that says where it listens.
            while not list(tmp_path.glob("jpserver-*-open.html")):
                assert server.poll() is None
                time.sleep(0.1)
            [described] = tmp_path.glob("jpserver-*.json")
            yield f"{json.loads(described.read_text())['url']}notebooks/try.ipynb?token={token}"
        finally:
            server.terminate()


def test_the_page_works_in_a_cell_and_keeps_its_keys_to_itself(notebook, browser):
    page = browser.new_page(viewport={"width": 1300, "height": 1100})
    page.set_default_timeout(60_000)
    with page.expect_websocket(lambda socket: "/api/kernels/" in socket.url) as opened:
        page.goto(notebook)
    opened.value.wait_for_event("framereceived")  # a cell that is run too early does nothing
    page.locator('.jp-Notebook-ExecutionIndicator[data-status="idle"]').wait_for()
    page.locator(".jp-Cell .cm-content").click()
    page.keyboard.press("Control+Enter")
    frame = page.frame_locator(".jp-OutputArea iframe")
    assert "runs" in frame.locator('[data-kind="vectorised"]').inner_text()
    assert "LLVM gives no" not in frame.locator('[data-kind="not vectorised"]').inner_text()

    frame.locator("#lines .text", has_text="out[i] = 2").click()
    frame.get_by_role("tab", name="Stages").click()
    match = frame.locator('[data-stage="optimised LLVM IR"] .matches small')
    assert match.inner_text().startswith("vector copy, 1 of")
    for key in ("n", "b"):  # to the notebook, `b` would add a cell
        page.keyboard.press(key)
    assert ", 2 of" in match.inner_text() and page.locator(".jp-Cell").count() == 1
    page.close()
