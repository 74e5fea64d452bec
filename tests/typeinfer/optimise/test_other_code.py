"""Memory may change wherever other code runs, and nothing that was read is carried across."""

import contextlib
import enum
import signal
import weakref
from typing import NamedTuple

import numpy as np
import pytest

import hooplc
from hooplc.extend import Effect, array, operation
from tests.typeinfer.snippets import define, one_liner

data = np.ones(4)


def spoil(result):
    data[:] = 100.0
    return result


class Meddler:
    __str__ = __repr__ = lambda self: spoil("text")
    __format__ = lambda self, _: spoil("text")  # noqa: E731
    __eq__ = lambda self, _: spoil(False)  # noqa: E731
    __hash__ = __index__ = lambda self: spoil(1)
    __float__ = lambda self: spoil(1.0)  # noqa: E731
    write = lambda self, text: spoil(len(text))  # noqa: E731

    @property
    def size(self):
        data[0] = 100.0
        return 1


class Colour(enum.Enum):
    RED, BLUE = 1, 2
    __str__ = lambda self: spoil("red")  # noqa: E731


class Pair(NamedTuple):
    x: int
    __repr__ = lambda self: spoil("pair")  # noqa: E731


@operation(float, result=float)
def in_python(x):
    return spoil(x)


@operation(float, result=array(float), effect=Effect.WRITES)
def with_finaliser(x):
    weakref.finalize(made := np.full(2, x), spoil, None)
    return made


meddler = Meddler()
NAMES = {**globals(), "items": [meddler], "numbers": [1, 2], "table": {1: 2}}


@pytest.mark.parametrize(
    "between",
    [
        "str(meddler)",
        "repr((n, meddler))",
        "f'{meddler:>{n}}'",
        "'%s' % (meddler,)",
        "'{}'.format(meddler)",
        "str(items)",
        "str(Colour.RED if n else Colour.BLUE)",
        "str(Pair(n))",
        "print(n)",
        "meddler.size",
        "n in items",
        "numbers[meddler]",
        "meddler in table",
        "math.gamma(meddler)",
        "in_python(a[0])",
    ],
)
def test_an_expression_has_the_items_of_its_own_line(between):
    function = one_liner(f"t = a * 2; {between}; t.sum()", "an", **NAMES)
    compiled = hooplc.jit(function)
    compiled.compile_for(data, 1)
    data[:] = 1.0
    with contextlib.redirect_stdout(meddler):
        assert compiled(data, 1) == 8.0
    assert data[0] == 100.0


def test_a_finaliser_is_other_code():
    text = "made = with_finaliser(a[0]); t = a * 2; made[0]; t.sum()"
    data[:] = 1.0
    assert hooplc.jit(one_liner(text, "a", **NAMES))(data) == 8.0
    assert data[0] == 100.0


@contextlib.contextmanager
def ticking(handler):
    before = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def count_up(*_):
    data[:] += 1


def spin(n):
    x = 0
    for i in range(n):
        x ^= i + x // 2
    return x


@pytest.mark.parametrize("between", ["spin(20_000_000)", "wide.sum()", "np.exp(wide[:400]).max()"])
def test_a_handler_cannot_come_between_an_expression_and_its_items(between):
    """The handler may run before the line or after it, so long as the two reads agree."""
    source = f"""
        def late(a, wide):
            first, t, second = a[0], a * 1, a[0]
            x = {between}
            return first, t.max(), second, x
    """
    compiled, wide = hooplc.jit(define(source, spin=spin)), np.broadcast_to(1.0, (5000, 5000))
    compiled.compile_for(data, wide)
    data[:] = 0
    with ticking(count_up):
        first, fused, second, _ = compiled(data, wide)
    assert first <= fused <= second < data[0]


@pytest.mark.parametrize("text", ["(a * 2).sum()", "np.sqrt(np.exp(a * 0) * a * a * 4).sum()"])
def test_a_handler_sees_no_whole_array_operation_half_done(text):
    rows = np.broadcast_to(data, (3_000_000, 4))
    (compiled := hooplc.jit(one_liner(text, "a"))).compile_for(rows)
    data[:] = 1
    with ticking(count_up):
        total = compiled(rows)
    assert total % (2 * rows.size) == 0 and data[0] > 1


def test_a_handler_still_stops_a_whole_array_operation_that_would_run_for_years():
    def stop(*_):
        signal.setitimer(signal.ITIMER_REAL, 0)
        raise KeyboardInterrupt

    rows = np.broadcast_to(np.ones(1000), (2**40, 1000))
    (compiled := hooplc.jit(one_liner("a.sum()", "a"))).compile_for(rows)
    with pytest.raises(KeyboardInterrupt), ticking(stop):
        compiled(rows)


def test_a_poll_that_is_put_off_is_no_failure():
    function = one_liner("t = np.ones(2) * 2; s = a.sum(); t.sum() + s", "a")
    assert hooplc.jit(function)(np.broadcast_to(1.0, 2**25)) == 4 + 2**25


def shrink(array, refusals):
    try:
        array.resize(1, refcheck=False)
    except ValueError as error:
        refusals.append(error)


@pytest.mark.parametrize("nogil", [False, True])
@pytest.mark.parametrize(
    "other_code",
    [
        "str(shrinker)",
        "x = spin(40_000_000)",
        "x = shrinker in keys",
        "x = table.get(shrinker, 0)",
        "x = sum(1 for _ in t[0])",
    ],
)
def test_an_argument_cannot_be_resized_during_the_call(other_code, nogil):
    held, refusals = np.ones(10**6), []

    class Shrinker:
        def __str__(self):
            return shrink(held, refusals) or ""

        def __hash__(self):
            return (held[0] == 2 and shrink(held, refusals)) or 0

    def once_under_way(*_):
        if held[0] == 2 and held[1] == 1:
            shrink(held, refusals)

    text = f"a = t[1]; a[0] = 2; x = 0; {other_code}; a[1] = 2; a[-1], x"
    names = {"shrinker": Shrinker(), "spin": spin, "keys": {1}, "table": {1: 2}}
    compiled = hooplc.jit(one_liner(text, "t", **names), nogil=nogil)
    compiled.compile_for(given := (map(str, [Shrinker()]), held))
    with ticking(once_under_way) if "spin" in other_code else contextlib.nullcontext():
        assert compiled(given)[0] == 1.0
    assert refusals
    held.resize(1, refcheck=False)


@pytest.mark.parametrize("source", ["v", "settings.held", "items[0]", "items[1]", "pairs[0][1]"])
def test_no_array_that_compiled_code_holds_can_lose_its_data(source):
    held, refusals = np.ones(10**6), []

    class Settings:
        def __str__(self):
            return shrink(held, refusals) or ""

    settings, view = Settings(), held[1:]
    settings.held = held
    names = {"settings": settings, "items": [held, view], "pairs": [(0, held)]}
    compiled = hooplc.jit(one_liner(f"a = {source}; str(settings); a[-1]", "v", **names))
    assert compiled(view) == 1.0 and refusals
    assert not weakref.getweakrefcount(held)


@pytest.mark.parametrize("is_view", [False, True])
def test_a_global_array_cannot_be_resized_under_its_code(is_view):
    held, refusals = np.ones(10**6), []
    read = held[1:] if is_view else held
    compiled = hooplc.jit(lambda: read[-1])
    compiled()
    shrink(held, refusals)
    assert refusals and compiled() == 1.0


def test_an_array_keeps_the_shape_that_it_came_with():
    held = np.arange(4.0)

    class Folder:
        def __str__(self):
            held.shape = 2, 2
            return ""

    function = one_liner("str(folder); a[3], len(a)", "a", folder=Folder())
    assert hooplc.jit(function)(held) == (3.0, 4)
