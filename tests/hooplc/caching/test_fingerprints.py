"""Each program runs with `V` as 1, 1 and 2. The second run must hit, and the third must miss."""

import pytest

from hooplc.caching.fingerprints import Fingerprint, Uncacheable

PROGRAMS = """
import abc, dataclasses, enum, sys, types
import numpy as np
import hooplc
from cfg import Assign, Const
from hooplc.extend import PIPELINE, Stage, operation

V = int(sys.argv[1])

def show(name, function, **options):
    compiled = hooplc.jit(function, cache=True, **options)
    print(name, int(compiled()), "miss" if compiled._compilations else "hit")

@dataclasses.dataclass
class Settings:
    k: int = 0

@dataclasses.dataclass(frozen=True, slots=True)
class Secretive(abc.ABC):
    k: int
    def __reduce__(self):
        return Secretive, (0,)

class Meta(type):
    k = V

class Level(enum.IntEnum):
    HIGH = V

settings, secretive, Classy = Settings(V), Secretive(V), Meta("Classy", (), {})
Made = dataclasses.make_dataclass("Made", [], namespace={"k": V})
show("dataclass", lambda: settings.k)
show("reduce", lambda: secretive.k)
show("metaclass", lambda: Classy.k)
show("enum", lambda: Level.HIGH + 0)
show("make_dataclass", lambda: Made.k)

first = np.ones(1)
second = first[:] if V == 1 else first + 1
show("aliases", lambda: first[0] * second[0])

table, config = np.array([V]), types.ModuleType("config")
config.K = V

@operation(int, result=int, expand=lambda m, x: x * int(table[0]))
def scaled(x):
    return x * int(table[0])

def from_array(node, facts):
    return node.with_value(Const(int(table[0]))) if isinstance(node, Assign) else None

def by_string(node, facts):
    return node.with_value(Const(getattr(config, "K"))) if isinstance(node, Assign) else None

def stage(function, job):
    return function.with_graph(function.graph.map_nodes(lambda n: from_array(n, None) or n))

show("operation", lambda: scaled(1))
show("rule", lambda: 0, rules=[from_array])
show("getattr", lambda: 0, rules=[by_string])
show("stage", lambda: 0, pipeline=PIPELINE.insert_before("specialise", Stage("mine", stage)))
"""


def test_whatever_the_compiler_reads_is_in_the_key(folder):
    folder.write("programs.py", PROGRAMS)
    for value, outcome in ("1", "miss"), ("1", "hit"), ("2", "miss"):
        done = folder.python("programs.py", value)
        lines = done.stdout.splitlines()
        assert (done.stderr, len(lines)) == ("", 10)
        assert lines == [f"{line.split()[0]} {value} {outcome}" for line in lines]


def test_an_extension_that_imports_as_it_runs_has_no_key():
    def ours():
        import cfg  # noqa: F401

    def theirs():
        import settings  # noqa: F401

    assert Fingerprint(ours, are_extensions=True).digest
    with pytest.raises(Uncacheable, match="theirs imports a module"):
        assert Fingerprint(theirs, are_extensions=True).digest


def test_an_object_that_raises_when_it_is_read_has_no_key():
    class Shy:
        def __repr__(self):
            raise RuntimeError

    with pytest.raises(Uncacheable, match="the state of a set cannot be read"):
        assert Fingerprint({Shy()}).digest
