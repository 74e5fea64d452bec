"""A dropped function takes all that is its own with it, and nothing that is still needed."""

import gc
import linecache
import runpy
import weakref

import numpy as np
import pytest

import hooplc
from cfg import Span
from cfg.diagnostics import source_line
from hooplc.extend import NativeFunction, operation, scalar

WAYS = {
    "jit": lambda function: hooplc.jit(function)(3),
    "vectorize": lambda function: hooplc.vectorize(function)(np.array([3]))[0],
    "c_function": lambda function: hooplc.c_function(function, int)(3),
}


@pytest.mark.parametrize("way", WAYS)
def test_what_a_dropped_function_captured_is_freed(way):
    def run():
        weights, table = np.arange(4.0), {"scale": 2.0}

        def helper(i):
            return weights[i] * table["scale"]

        def function(i):
            return helper(i) + np.median(weights)

        assert WAYS[way](function) == 7.5
        return [weakref.ref(each) for each in (weights, helper, function)]

    references = run()
    gc.collect()
    assert [reference() is None for reference in references] == [True] * 3


def test_the_text_of_a_dropped_function_is_forgotten(tmp_path):
    (path := tmp_path / "generated.py").write_text("def successor(n):\n    return n + 1\n")
    compiled = hooplc.jit(runpy.run_path(str(path))["successor"])
    assert compiled(1) == 2
    path.unlink()
    linecache.checkcache(str(path))
    span = Span(str(path), "successor", 2, 0, 2, 0)
    assert source_line(span) == "    return n + 1"
    del compiled
    gc.collect()
    assert source_line(span) == ""


def test_a_users_routine_is_freed_with_its_caller():
    def run():
        def body(_m, x):
            return x + 1

        successor = NativeFunction("successor", (scalar(int),), scalar(int), body=body)
        declared = operation(int, result=int, expand=lambda m, x: m.call(successor, x))(abs)
        assert hooplc.jit(lambda n: declared(n))(3) == 4
        return weakref.ref(body)

    reference = run()
    gc.collect()
    assert reference() is None


def test_code_outlives_every_finaliser_and_result_that_needs_it(folder):
    script = """
        import gc, hooplc, numpy as np
        class Holder:
            def __del__(self):
                print(self.function(20), self.pointer(20))
                revived.append(self)
        revived = []
        function, pointer = hooplc.jit(lambda n: n + 1), hooplc.c_function(lambda n: n + 2, int)
        function(1)
        made = hooplc.jit(lambda n: np.ones(n))(3)
        holder = Holder()
        holder.function, holder.pointer, holder.cycle = function, pointer, holder
        del function, pointer, holder
        gc.collect()
        print(revived[0].function(1), made.sum())
        del made
    """
    assert folder.output_of(script).splitlines() == ["21 22", "2 3.0"]
