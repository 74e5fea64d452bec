import functools
import pickle

import cloudpickle
import pytest

import hooplc


@hooplc.jit
def decorated(x):
    return x + 1


def plain(x):
    return x // 2


def test_a_decorated_function_goes_by_name():
    assert pickle.loads(pickle.dumps(decorated)) is decorated


def test_a_wrapped_function_keeps_its_options():
    copy = pickle.loads(pickle.dumps(hooplc.jit(plain, backend="interpreter")))
    assert (copy(9), copy.py_func, copy.compile_for(9).is_native) == (4, plain, False)


def test_closures_keep_their_own_values_and_are_compiled_once():
    def adder(amount):
        return hooplc.jit(lambda x: x + amount)

    one, two, again = (pickle.loads(cloudpickle.dumps(adder(n))) for n in (1, 2, 1))
    assert (one(10), two(10)) == (11, 12)
    assert again is one


FUNCTIONS = """
import hooplc
def halve(n):
    return n // 2
@hooplc.jit
def steps(n, done=0):
    return done if n <= 1 else steps(halve(n), done + 1)
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(folder, method):
    script = f"""{FUNCTIONS}
if __name__ == "__main__":
    import multiprocessing
    steps(1)
    with multiprocessing.get_context("{method}").Pool(2) as pool:
        print(pool.map(steps, [1, 8, 1024, 8.0]))
"""
    assert folder.output_of(script) == "[0, 3, 10, 3]"


def test_a_dask_cluster_runs_a_notebook_cells_function(folder):
    script = f"""
import linecache
from distributed import Client, LocalCluster
if __name__ == "__main__":
    cell = {FUNCTIONS!r}
    linecache.cache["<cell 1>"] = len(cell), None, cell.splitlines(True), "<cell 1>"
    exec(compile(cell, "<cell 1>", "exec"))
    options = dict(n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None)
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        print(client.gather(client.map(steps, [1, 8, 1024, 8.0])))
        print(type(client.submit(steps, 2, True).exception()).__name__)
"""
    assert folder.output_of(script).splitlines() == ["[0, 3, 10, 3]", "CompileError"]


def test_a_scripts_vectorized_function_goes_by_value_or_by_name(folder):
    script = """
        import pickle, subprocess, sys, cloudpickle, hooplc
        @hooplc.vectorize
        def halvings(n):
            return 0 if n <= 1 else 1 + halvings(n // 2)
        print(pickle.loads(pickle.dumps(halvings))([2, 8]), flush=True)
        receiver = "import pickle, sys; print(pickle.load(sys.stdin.buffer)([4, 16]))"
        subprocess.run([sys.executable, "-c", receiver], input=cloudpickle.dumps(halvings))
    """
    assert folder.output_of(script).splitlines() == ["[1 3]", "[2 4]"]


def test_a_decorator_over_a_jitted_function_takes_none_of_its_state():
    inner = hooplc.jit(plain)
    assert inner(9) == 4 and inner._twin

    @functools.wraps(inner)
    def outer(x):
        return inner(x) * 10

    assert pickle.loads(cloudpickle.dumps(outer))(9) == 40
    assert hooplc.jit(outer)._twin(9) == 40
