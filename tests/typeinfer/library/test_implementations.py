"""How a library function is found, compiled into its caller, and left to the real one."""

import traceback
from importlib import import_module

import numpy as np
import pytest

import hooplc
from hooplc.extend import Library
from tests.typeinfer.snippets import refusal
from typeinfer.library import plain

BACKENDS = pytest.mark.parametrize("backend", ["llvm", "interpreter"])


class Real:
    """A function that cannot be compiled, and counts its calls."""

    def __init__(self):
        self.calls = 0

    def __call__(self, a, start=0.0):
        self.calls += 1
        return np.float64(sum(list(a), start))


def give_up_if(condition):
    for _ in range(condition):
        raise NotImplementedError


def add_up(a, start=0.0):
    if a.ndim != 1:
        raise NotImplementedError
    give_up_if(len(a) > 3)
    total = np.float64(start)
    for i in range(max(len(a), 1)):
        total += a[i]
    return total


def compiled(implementation, **options):
    real, library = Real(), Library()
    library.implements(real)(implementation)

    def caller(a):
        return real(a * 2, start=1.0) + real(a)

    return real, hooplc.jit(caller, tables=[library], verify=True, **options)


@BACKENDS
def test_the_real_function_runs_only_where_the_body_declines(backend):
    real, caller = compiled(add_up, backend=backend)
    assert (caller(np.ones(3)), real.calls) == (10, 0)
    assert (caller(np.ones(4)), real.calls) == (13, 2)


def test_declining_by_type_asks_the_next_implementation():
    real, library = Real(), Library()
    library.implements(real)(add_up)
    library.implements(real)(lambda a: -1)
    assert hooplc.jit(lambda a: real(a), tables=[library])(np.ones((2, 2))) == -1


def test_any_fuel_gives_the_same_answer():
    needed = len(compiled(add_up)[1].compile_for(np.ones(3)).rewrites)
    calls = set()
    for fuel in range(needed + 1):
        real, caller = compiled(add_up, fuel=fuel, backend="interpreter")
        assert caller(np.ones(3)) == 10
        calls.add(real.calls)
    assert calls == {0, 1, 2}


def frames(function, *arguments):
    with pytest.raises((IndexError, ValueError)) as caught:
        function(*arguments)
    return [frame.name for frame in traceback.extract_tb(caught.value.__traceback__)][1:]


@BACKENDS
def test_a_traceback_has_the_users_lines_and_none_of_ours(backend):
    assert frames(compiled(add_up, backend=backend)[1], np.ones(0)) == ["caller", "add_up"]
    product = hooplc.jit(lambda a, b: np.dot(a, b), backend=backend)
    assert frames(product, np.ones(2), np.ones(3)) == ["<lambda>"]


def countdown(a, start=0.0):
    return countdown(a[1:], start) if len(a) else start


@pytest.mark.parametrize(
    ("implementation", "fault"),
    [(lambda a, start=0.0: a if start else start, "on one path"), (countdown, "is recursive")],
)
def test_an_error_in_an_implementation_shows_the_call(implementation, fault):
    real, library = Real(), Library()
    library.implements(real)(implementation)
    message = refusal(lambda a: real(a) + 1, np.ones(2), tables=[library])
    assert fault in message and "real(a) + 1" in message


def test_an_implementation_can_call_the_function_that_it_implements():
    library = Library()
    library.implements(np.ptp)(lambda a: np.ptp(a) + 100)
    assert hooplc.jit(lambda a: np.ptp(a), tables=[library])(np.arange(3.0)) == 102


def test_only_a_function_can_be_an_implementation():
    with pytest.raises(TypeError, match="plain function"):
        Library().implements(np.ptp)(np.max)


def test_the_contents_name_what_each_module_implements():
    for module in plain.CONTENTS:
        import_module(f"{plain.__name__}.{module}")
    found = {module: set() for module in plain.CONTENTS}
    for function, resolvers in plain.library._resolvers.items():
        for resolver, _ in resolvers:
            for implementation in getattr(resolver, "args", ())[:1]:
                found[implementation.__module__.rpartition(".")[2]].add(function.__name__)
    assert found == {module: set(names.split()) for module, names in plain.CONTENTS.items()}


def test_modules_load_on_demand_and_not_from_the_cache(folder):
    script = """
        import sys, numpy as np, hooplc
        a = np.ones(3)
        hooplc.jit(lambda a: a[0], cache=True)(a)
        print("typeinfer.library.plain.products" in sys.modules, end=" ")
        print(hooplc.jit(lambda a: np.dot(a, a), cache=True)(a), "typeinfer" in sys.modules)
        """
    assert [folder.output_of(script) for _ in range(2)] == ["False 3.0 True", "False 3.0 False"]
