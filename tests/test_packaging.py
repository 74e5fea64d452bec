"""The wheel holds all that the product needs."""

import subprocess
import sys
import zipfile

from tests.conftest import ROOT
from tests.test_layout import LAYERS


def test_the_wheel_has_every_file_and_runs_the_example(folder):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder.path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = folder.path.glob("hoopl-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder.path / "site")
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    files = (path for package in LAYERS for path in (ROOT / package).rglob("*") if path.is_file())
    assert packed == {p.relative_to(ROOT).as_posix() for p in files if p.suffix != ".pyc"}

    script = (ROOT / "examples/mandelbrot.py").read_text() + "print(hooplc.__file__)"
    output = folder.output_of(script, PYTHONPATH=str(folder.path / "site"))
    assert "same as CPython: True" in output
    assert output.endswith(str(folder.path / "site/hooplc/__init__.py"))
