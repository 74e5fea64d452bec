"""`float16`, `datetime64` and `timedelta64`, against NumPy to the bit."""

import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hooplc
from tests.lower.mlir.marks import BACKENDS
from tests.support import fresh, outcome
from tests.typeinfer.snippets import define, one_liner

pytestmark = pytest.mark.filterwarnings("ignore:.*generic.*:DeprecationWarning")
_EDGES = [-(2**63), 1 - 2**63, 2**63 - 1, -(2**62), 2**53 + 1, 0, 1, -1]
_COUNTS = st.sampled_from(_EDGES) | st.integers(-100, 100) | st.integers(-(2**40), 2**40)


def scalars(name):
    if name in ("int", "float"):
        return _COUNTS if name == "int" else st.floats() | st.floats(-9, 9)
    dtype = np.dtype(name)
    if dtype.kind == "f":
        return st.floats(width=8 * dtype.itemsize).map(dtype.type)
    return _COUNTS.map(lambda count: np.array(count).astype(dtype)[()])


def operands(name):
    """A name that ends in `[:]` is that of a vector of three."""
    if not name.endswith("[:]"):
        return scalars(name)
    items = st.lists(scalars(name[:-3]), min_size=3, max_size=3)
    return items.map(lambda given: np.array(given, name[:-3]))


def exactly(value):
    if isinstance(value, Exception):
        return next(base for base in type(value).__mro__ if base.__module__ == "builtins")
    if isinstance(value, tuple):
        return list(map(exactly, value))
    if not isinstance(value, (np.ndarray, np.generic)):
        return repr(value)
    canonical = np.where(np.isnan(value), np.nan, value) if value.dtype.kind == "f" else value
    return isinstance(value, np.ndarray), value.dtype, value.shape, canonical.tobytes()


def calls_numpy(function, arguments):
    names = []
    sys.setprofile(lambda frame, event, argument: names.append(frame.f_code.co_name))
    try:
        outcome(function, fresh(arguments))
    finally:
        sys.setprofile(None)
    return "call_numpy" in names


def check(text, names, backend="llvm", *, is_native=False):
    function = one_liner(text, "abc"[: len(names.split())])
    compiled = hooplc.jit(function, backend=backend, verify=True)

    @settings(max_examples=40, derandomize=True, deadline=None, database=None)
    @given(st.tuples(*map(operands, names.split())))
    def agrees(arguments):
        got, want = (outcome(each, fresh(arguments)) for each in (compiled, function))
        assert exactly(got) == exactly(want)
        assert not (is_native and calls_numpy(compiled, arguments))

    agrees()


COMPARISONS = "a < b, a <= b, a == b, a != b, a > b, a >= b"
NATIVE = [
    (f"a + b, a - b, a * b, a / b, a // b, a % b, a ** b, {COMPARISONS}", "f2 f2"),
    ("-a, abs(a), np.sqrt(a), np.exp(a), np.floor(a), np.sign(a), np.isnan(a), not a", "f2"),
    ("a + b, a < b, b * c, a + 1, np.float16(b), np.float16(c), float(a)", "f2 float f4"),
    ("max(a, b), min(a, b), np.maximum(a, b), np.minimum(a, b), np.nextafter(a, b)", "f2 f2"),
    ("a * b + 2, np.tanh(a), a.astype(float), b.astype(np.float16), a > b, a * a", "f2[:] f8[:]"),
    ("a[0] = b; a[1:] = a[:-1]; a += a; a.copy(), max(a), sum(a), np.full(2, a[0])", "f2[:] float"),
    (f"{COMPARISONS}, np.maximum(a, b), np.minimum(a, b), min(a, b), np.isnat(a)", "M8[s] M8[s]"),
    (f"{COMPARISONS}, a - b", "M8[D] M8[ms]"),
    ("a + b, b + a, a - b", "M8[h] m8[15m]"),
    (f"a / b, a // b, a % b, {COMPARISONS}", "m8[s] m8[ms]"),
    ("-a, abs(a), +a, a / b, a // b, a > 0, bool(a), a * c, c * a, a / c", "m8[us] int float"),
    ("a * b, b * a", "m8[W] int"),
    ("a + b, a - 1", "M8[M] int"),
    ("a.astype('M8[D]'), np.datetime64(b, 's'), np.timedelta64(b, 'h')", "M8[s] int"),
    ("a[0] = b; a[1:].fill(a[2]); max(a), np.where(a < b, a, b), a.astype(int)", "M8[s][:] M8[s]"),
    ("a[0] = 3; a / b, -a, np.zeros(2, 'm8[s]'), np.full(2, b), np.isnat(a)", "m8[s][:] m8[s]"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "names"), NATIVE)
def test_native_operations(text, names):
    check(text, names, is_native=True)


@pytest.mark.parametrize("backend", [BACKENDS[0], BACKENDS[2]])
@pytest.mark.parametrize("row", [0, 4, 7, 9, 14])
def test_the_other_back_ends(row, backend):
    check(*NATIVE[row], backend)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a.sum(), a.max(), np.sort(a), a.argmax(), round(a[0], 1), int(a[1])", "f2[:]"),
        ("b[0] = a; b[1:] = a", "f2 i4[:]"),
        ("a - b, a.astype('M8[Y]'), a.astype('M8'), a.min(), np.diff(a)", "M8[D][:] M8[D]"),
        ("a < b, a.astype('M8[D]'), b.astype('M8[M]')", "M8[M] M8[D]"),
        ("a[0] = b; a[1:] = b", "M8[s][:] M8[ms]"),
        ("a += b; a.sum(), a.astype(float), np.array([b, b])", "m8[ms][:] m8[s]"),
        ("a + b", "M8[s] M8[s]"),
        ("a == b, a != b", "M8[s] float"),
        ("a + b", "m8[Y] m8[D]"),
    ],
)  # fmt: skip
def test_what_is_left_to_numpy(text, names):
    check(text, names)


def test_every_half_converts_and_every_tie_rounds_to_even():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    steps = halves[:0x7C00].astype(np.float64)
    ties = np.append((steps[1:] + steps[:-1]) / 2, 65520.0)
    convert = one_liner("a.astype(np.float32), b.astype(np.float16)", "ab")
    for dtype in np.float32, np.float64:
        near = [np.nextafter(ties.astype(dtype), dtype(to)) for to in (0, np.inf)]
        case = halves, np.concatenate([ties, -ties, *near], dtype=dtype)
        assert exactly(outcome(hooplc.jit(convert), case)) == exactly(outcome(convert, case))


@pytest.mark.parametrize("options", [{}, {"fuel": 5}, {"backend": "interpreter"}])
def test_loops_and_constants(options):
    function = define(
        """
        def longest_gap(times, weights):
            longest, total, late = np.timedelta64(0, "s"), 0.0, 0
            for i in range(1, len(times)):
                if not np.isnat(times[i]):
                    longest = max(longest, times[i] - times[i - 1])
                    late += int(times[i] > np.datetime64("1970-01-01T00:01") + GRACE)
                total += weights[i] * 0.1
            return longest, total, late, np.timedelta64(1, "D"), np.timedelta64(1, "h")
        """,
        GRACE=np.timedelta64(5, "s"),
    )
    case = np.array([0, 50, "NaT", 64, 99], "M8[s]"), np.arange(5, dtype=np.float16)
    got = hooplc.jit(function, verify=True, **options)(*case)
    assert exactly(got) == exactly(function(*case))


def test_each_unit_and_byte_order_is_a_type_of_its_own():
    first = hooplc.jit(lambda a, b: (a[0], a[1:], b))
    for name in "M8[s]", "M8[ms]", ">M8[ms]", "M8[2ms]", "m8[ms]", "m8[s]", ">f2", "f2":
        case = (a := np.arange(3).astype(name)), a[2]
        assert exactly(first(*case)) == exactly(first.py_func(*case))


def test_the_present_is_not_a_constant():
    now = hooplc.jit(lambda: np.datetime64("now"))
    assert "call_object" in now.compile_for().llvm_ir
    assert np.datetime64("now") <= now()
