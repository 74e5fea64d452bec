"""A first call works after Ctrl-C during an import, and while Python shuts down."""

import importlib
import sys

import pytest

from hooplc.dispatch.imports import importing


def test_a_call_works_after_each_of_many_imports_is_interrupted(folder):
    script = """
        import sys, hooplc
        imports, fatal = 0, 1
        def interrupt(event, _arguments):
            global imports
            imports += event == "import"
            if event == "import" and imports == fatal:
                raise KeyboardInterrupt
        sys.addaudithook(interrupt)
        total = hooplc.jit(lambda n: sum(i * i for i in range(n)))
        for attempt in range(100):
            imports, fatal = 0, 5 + 3 * attempt
            try:
                print(total(4), attempt > 3)
                break
            except KeyboardInterrupt:
                pass
    """
    assert folder.output_of(script) == "14 True"


def test_what_depends_on_an_interrupted_module_is_imported_again(folder, monkeypatch):
    (folder.path / "outer").mkdir()
    folder.write("outer/inner.py", "")
    folder.write("circular.py", "import outer")
    folder.write("unrelated.py", "")
    package = """
        import os, outer.inner, circular, unrelated
        if os.environ.pop("INTERRUPT", ""):
            raise KeyboardInterrupt
    """
    folder.write("outer/__init__.py", package)
    monkeypatch.syspath_prepend(folder.path)
    monkeypatch.setenv("INTERRUPT", "1")
    with pytest.raises(KeyboardInterrupt):
        importing(lambda: importlib.import_module("outer"))
    unrelated = sys.modules["unrelated"]
    outer = importlib.import_module("outer")
    assert outer.inner is sys.modules.pop("outer.inner")
    assert outer.circular.outer is outer
    assert outer.unrelated is unrelated
    for name in ("outer", "circular", "unrelated"):
        del sys.modules[name]


@pytest.mark.parametrize("holder", ["resource", "sys.resource"])
def test_calls_while_python_shuts_down(folder, holder):
    script = f"""
        import os, sys, hooplc, numpy as np
        def scale(n, *, by=2):
            return by * n // n * n
        def lowest(a):
            return np.partition(a, 0)[0]
        fresh, used, mapped = hooplc.jit(scale), hooplc.jit(scale), hooplc.vectorize(scale)
        in_numpy, items = hooplc.jit(lowest), np.array([2, 1])
        used(1), in_numpy(items)
        def print(*values, write=os.write, text=str):
            write(1, ' '.join([text(each) for each in values]).encode() + b'\\n')
        class Resource:
            def __init__(self):
                self.held = print, fresh, used, mapped, in_numpy, items, ZeroDivisionError
            def __del__(self):
                print, fresh, used, mapped, in_numpy, items, error = self.held
                print(fresh(7, by=3), used(0.5))
                try:
                    used(0)
                except error:
                    print("raised")
                print(mapped(items).tolist(), int(in_numpy(items)))
        {holder} = Resource()
    """
    lines = folder.output_of(script).splitlines()
    assert lines[:2] == ["21 1.0", "raised"]
    if holder == "resource":  # `sys` is cleared last, when NumPy itself no longer works
        assert lines[2:] == ["[4, 2] 1"]
