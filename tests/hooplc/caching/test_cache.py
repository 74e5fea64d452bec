import os

import pytest

import hooplc

LIBRARY = """
OFFSET = 1
class Settings:
    gain = 2
def shifted(x, by=0):
    return x + OFFSET + by
"""
SCRIPT = """
import sys
import hooplc, library
from constants import SCALE
def make(extra):
    @hooplc.jit(cache=True)
    def f(x):
        return library.shifted(x) * SCALE * library.Settings.gain // 1 + extra
    return f
print(make(0)(3), "compiled" if {"cfg", "typeinfer"} & set(sys.modules) else "hit")
"""


@pytest.fixture
def run(folder):
    folder.write("library.py", LIBRARY)
    folder.write("constants.py", "SCALE = 10")
    folder.write("script.py", SCRIPT)

    def run(**environment):
        done = folder.python("-B", "script.py", **environment)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    return run


def test_a_hit_loads_no_compiler_whatever_the_hash_seed(run):
    assert [run(PYTHONHASHSEED=seed) for seed in "12"] == ["80 compiled", "80 hit"]


EDITS = [
    ("script.py", "+ extra", "- extra - 1", "79"),
    ("script.py", "make(0)", "make(5)", "85"),
    ("script.py", "make(0)", "make(False)", "80"),
    ("script.py", "(3)", "(3.0)", "80.0"),
    ("script.py", "cache=True", "cache=True, promote=True", "80"),
    ("constants.py", "10", "10.0", "80.0"),
    ("library.py", "OFFSET = 1", "OFFSET = 2", "100"),
    ("library.py", "gain = 2", "gain = 3", "120"),
    ("library.py", "by=0", "by=1", "100"),
    ("library.py", "x + OFFSET", "x - OFFSET", "40"),
]


def test_any_change_is_a_miss(folder, run):
    run()
    for name, old, new, result in EDITS:
        original = (folder.path / name).read_text()
        folder.write(name, original.replace(old, new))
        assert run() == f"{result} compiled", new
        folder.write(name, original)
    assert run() == "80 hit"


def test_a_damaged_entry_costs_a_compile(folder, run):
    run()
    [entry] = folder.cache.iterdir()
    whole = entry.read_bytes()
    for damaged in (b"", whole[:-100], whole[:900] + bytes([whole[900] ^ 1]) + whole[901:]):
        entry.write_bytes(damaged)
        assert run() == "80 compiled"
    assert run() == "80 hit"


def test_a_folder_that_cannot_be_written_costs_a_compile(folder, run):
    assert run(HOOPLC_CACHE_DIR=str(folder.path / "script.py" / "cache")) == "80 compiled"


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on file size")
def test_a_full_disk_leaves_nothing_behind(folder, run):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    folder.write("script.py", limit + SCRIPT)
    assert run() == "80 compiled"
    assert list(folder.cache.iterdir()) == []


def test_racing_processes(folder, run):
    racers = [folder.start("-B", "script.py") for _ in range(4)]
    assert [racer.communicate()[0].split()[0] for racer in racers] == ["80"] * 4
    assert len(list(folder.cache.iterdir())) == 1
    assert run() == "80 hit"


def test_cached_code_shares_the_programs_objects(folder):
    script = """
        import sys, traceback, hooplc, numpy as np
        COUNTS = np.zeros(3, np.int64)
        class Full(Exception): pass
        @hooplc.jit(cache=True)
        def count(a, kind, measure):
            COUNTS[1] += measure(a)
            if COUNTS[1] > 4:
                raise Full("no room")
            return a[1:], np.zeros(2, kind) + COUNTS[1], COUNTS[0] == 0
        view, made, flag = count(a := np.arange(4.0), np.dtype("int8"), len)
        try:
            count(a, np.dtype("int8"), len)
        except Full as error:
            line = traceback.extract_tb(error.__traceback__)[-1].line
        print(view, view.base is a, made, flag is np.True_, COUNTS, line, "cfg" in sys.modules)
    """
    expected = '[1. 2. 3.] True [4 4] True [0 8 0] raise Full("no room")'
    assert [folder.output_of(script) for _ in "12"] == [f"{expected} True", f"{expected} False"]


def test_a_changed_rule_is_a_miss(folder):
    script = """
        import hooplc
        from cfg import Assign, BinOp, Const
        def rule(node, facts):
            match node:
                case Assign(target, BinOp("+", left, _)):
                    return Assign(target, BinOp("*", left, Const({})))
        print(hooplc.jit(lambda x: x + 1, rules=[rule], cache=True)(10))
    """
    assert [folder.output_of(script.format(n)) for n in (2, 3, 2)] == ["20", "30", "20"]
    assert len(list(folder.cache.iterdir())) == 2


def test_what_cannot_be_keyed_is_compiled_with_a_warning(folder):
    script = """
        import threading, hooplc
        lock = threading.Lock()
        print(hooplc.jit(lambda: 7, cache=True, rules=[lambda node, facts: lock and None])())
    """
    folder.write("script.py", script)
    done = folder.python("script.py")
    assert done.stdout == "7\n"
    assert "not cached: the state of a lock cannot be read" in done.stderr


def test_the_command_shows_and_clears_only_our_files(folder, run):
    run()
    (folder.cache / "notes.txt").write_text("mine")
    shown = folder.hooplc("cache").stdout.splitlines()
    assert shown[0] == str(folder.cache) and shown[1].split()[:3] == ["f", "1", "entry,"]
    assert folder.hooplc("cache", "clear").stdout.startswith("removed 1 entry")
    assert [path.name for path in folder.cache.iterdir()] == ["notes.txt"]


def test_code_that_calls_numpy_and_prints_is_cached(folder):
    script = """
        import sys, hooplc, numpy as np
        from scipy.special import erf
        @hooplc.jit(cache=True)
        def f(a):
            b = np.exp(a) + np.sin(a[0]) + erf(a)
            print(f"{np.linalg.norm(b[b > 0]):.1f}", np.add.reduce(a), np.arange(3) @ np.arange(3))
        f(np.zeros(4))
        print("typeinfer" in sys.modules)
    """
    runs = [folder.output_of(script).splitlines() for _ in "12"]
    assert runs == [["2.0 0.0 5", "True"], ["2.0 0.0 5", "False"]]


def test_an_interpreted_function_makes_its_key_once(monkeypatch, tmp_path):
    monkeypatch.setenv("HOOPLC_CACHE_DIR", str(tmp_path))
    function = hooplc.jit(lambda x: x + 1, cache=True, fuel=0)
    assert function(1) == 2
    monkeypatch.delattr("hooplc.caching.Slot")
    assert function(2) == 3


def test_closures_of_one_function_each_keep_an_entry(folder):
    script = """
        import sys, hooplc
        def adder(k): return lambda x: x + k
        def double(x): return 2 * x
        apply = hooplc.jit(lambda g: g(10), cache=True)
        print([apply(g) for g in (adder(1), adder(2), double, adder(0.5))], "cfg" in sys.modules)
    """
    expected = "[11, 12, 20, 10.5]"
    assert [folder.output_of(script) for _ in "12"] == [f"{expected} True", f"{expected} False"]


def test_another_versions_entry_is_ignored(folder, run):
    run()
    folder.write("script.py", "import hoopl.version; hoopl.version.__version__ = '0'" + SCRIPT)
    assert [run(), run()] == ["80 compiled", "80 hit"]
    one, other = folder.cache.iterdir()
    mine, theirs = one.read_bytes(), other.read_bytes()
    one.write_bytes(theirs)
    other.write_bytes(mine)
    assert run() == "80 compiled"


@pytest.mark.skipif(os.name == "nt", reason="needs a password database")
@pytest.mark.parametrize("chosen", ["", "~/cache"])
def test_with_no_home_folder_nothing_is_kept(folder, chosen):
    script = """
        import os, pwd
        pwd.getpwuid = {}.__getitem__
        for name in "HOME", "XDG_CACHE_HOME":
            os.environ.pop(name, None)
        import hooplc.cli
        print(hooplc.jit(lambda: 7, cache=True)(), os.listdir())
        print(hooplc.cli.main(["cache"]), hooplc.cli.main(["cache", "clear"]))
    """
    folder.write("script.py", script)
    done = folder.python("script.py", HOOPLC_CACHE_DIR=chosen)
    assert done.stdout.splitlines() == ["7 ['script.py']", "2 2"]
    assert done.stderr.count("there is no home folder; set HOOPLC_CACHE_DIR") == 2


def test_a_vectorized_function_sees_an_edit(folder):
    script = """
        import hooplc
        K = {}
        print(hooplc.vectorize(lambda x: x + K, cache=True)([1, 2]))
    """
    assert [folder.output_of(script.format(k)) for k in (1, 2, 1)] == ["[2 3]", "[3 4]", "[2 3]"]
    assert len(list(folder.cache.iterdir())) == 4  # a result type and a loop for each


def test_a_failed_import_is_a_miss_once_it_fails_in_another_way(folder):
    script = """
        import hooplc
        @hooplc.jit(cache=True)
        def f():
            try:
                import plugin
            except ImportError as error:
                return error.name
        print(f())
    """
    assert folder.output_of(script).strip() == "plugin"
    folder.write("plugin.py", "import its_dependency")
    assert folder.output_of(script).strip() == "its_dependency"


def test_a_returned_closure_that_assigns_is_cached(folder):
    script = """
        import hooplc
        @hooplc.jit(cache=True)
        def counter(total):
            def add(step):
                nonlocal total
                total += step
                return total
            return add
        add = counter(1)
        print(add(2), add(3), len(counter._compilations))
    """
    assert [folder.output_of(script).strip() for _ in range(2)] == ["3 6 1", "3 6 0"]
