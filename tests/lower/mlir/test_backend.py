"""Code that went through MLIR gives CPython's answers."""

import math
import traceback

import numpy as np
import pytest

import hooplc
from benchmarks.kernels import short_arrays
from hooplc.extend import MLIR
from lower.mlir import tools
from tests.lower.mlir.marks import needs_mlir
from tests.support import difference, fresh, outcome

pytestmark = needs_mlir


def assert_same(function, *cases, backend="mlir"):
    compiled = hooplc.jit(function, backend=backend)
    for case in cases:
        fault = difference(*(outcome(f, fresh(case)) for f in (compiled, function)))
        assert not fault, f"{function.__name__}{fresh(case)!r}: {fault}"
    assert compiled.compile_for(*fresh(cases[0])).is_native


def integer_operations(a, b):
    arithmetic = a + b, a - b, a * b, a // b, a % b, a / b, -a, abs(a)
    bits = a & b, a | b, a ^ b, ~a, a << b, a >> b
    return arithmetic, bits, (a < b, a <= b, a == b, a != b), float(a), np.int16(b), np.float32(a)


@pytest.mark.parametrize(
    "kind", ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
)
def test_integers_of_every_dtype(kind):
    limits, make = np.iinfo(kind), getattr(np, kind)
    firsts = [limits.min, limits.max, 0, 100]
    seconds = [0, 3, 70] + [-1] * (limits.min < 0)
    assert_same(integer_operations, *((make(a), make(b)) for a in firsts for b in seconds))


def float_operations(a, b):
    return a + b, a - b, a * b, a / b, a // b, a % b, -a, abs(a), a < b, a <= b, a == b, a != b


@pytest.mark.parametrize("make", [float, np.float32, np.float64])
def test_floats_agree_to_the_bit(make):
    values = [0.0, -0.0, 0.1, -7.5, 1e30, math.inf, math.nan]
    assert_same(float_operations, *((make(a), make(b)) for a in values for b in values))


def test_bools_and_complex_numbers():
    def mixed(p, q, z):
        return p & q, p ^ q, ~p, p < q, p + q, z * z + 1j, z == 2

    assert_same(mixed, *((np.bool_(p), np.bool_(q), 1.5 - 2j) for p in (0, 1) for q in (0, 1)))


def test_constants_are_spelled_exactly():
    def constants(x, y):
        wide = x + 1e22, x * 5e-324, x + 0.1, x * -0.0, min(x, math.inf), x + math.nan
        return (
            wide,
            y + np.float32(0.1),
            y * np.float32(math.inf),
            np.uint64(2**64 - 1) + np.uint64(y),
        )

    assert_same(constants, (1.0, np.float32(0)), (3.0, np.float32(2)))


def test_libm_is_called_and_not_rewritten():
    def maths(x):
        exact = math.sqrt(x), math.floor(x), math.ceil(x), math.copysign(x, -1.0), round(x)
        return exact, math.sin(x), math.cos(x), math.exp(x), math.pow(2.0, x), math.pow(x, 0.5)

    assert_same(
        maths, *((x,) for x in [*np.random.default_rng(0).uniform(0, 40, 200).tolist(), -1.0])
    )
    compilation = hooplc.jit(maths, backend="mlir").compile_for(float)
    assert "call @sin(" in compilation.mlir and "math.sin" not in compilation.mlir
    assert "nobuiltin" in compilation.llvm_ir


def depth(n):
    return 0 if n == 0 else 1 + depth(n - 1)


def spin(n):
    return spin(n + 1) if n else 0


def test_control_flow_and_calls():
    def naïve_search(n):
        for größe in range(2, n):
            k = 0
            while k < größe:
                k += 1
                if k % 2:
                    continue
                if k * größe > 40:
                    break
            else:
                continue
            return k + depth(größe)
        return größe

    assert_same(naïve_search, (0,), (5,), (30,))
    with pytest.raises(RecursionError):
        hooplc.jit(spin, backend="mlir")(1)


def test_every_check_raises_at_its_line():
    def checked(a, i, n):
        a[0] = a[i]
        a[1] = 7 // n
        assert n != 5, f"n is {n}"
        return math.sqrt(n) + n * n

    def read_only():
        return np.frombuffer(bytes(24), np.int64), 0, 1

    a = np.arange(3)
    assert_same(checked, (a, 3, 1), (a, -4, 1), (a, -1, 0), (a, 1, 5), (a, 1, -1), read_only)
    with pytest.raises(OverflowError) as raised:
        hooplc.jit(checked, backend="mlir")(a, 0, 2**40)
    assert traceback.extract_tb(raised.tb)[-1].line == "return math.sqrt(n) + n * n"


def running_total(a):
    for i in range(a.shape[0]):
        for j in range(1, a.shape[1]):
            a[i, j] += a[i, j - 1]
    return a[-1, -1]


def grid(dtype=float):
    return np.arange(5 * 67).reshape(5, 67).astype(dtype)


def packed_field():
    records = np.zeros((5, 67), [("tag", "u1"), ("x", "f8")])
    records["x"] = grid()
    return records["x"]


def unaligned():
    shifted = np.zeros(5 * 67 * 8 + 1, np.uint8)[1:].view(float).reshape(5, 67)
    shifted[:] = grid()
    return shifted


@pytest.mark.parametrize(
    "make",
    [
        *(lambda dtype=dtype: grid(dtype) for dtype in ("?", "i1", "u2", "f4", "c16", ">i4")),
        lambda: grid()[::-1, ::-2],
        lambda: grid().T,
        packed_field,
        unaligned,
    ],
)
def test_arrays_of_any_strides(make):
    assert_same(running_total, lambda: (make(),))


def test_arrays_that_are_made_and_returned():
    def smoothed(a):
        out = np.zeros(len(a) - 1)
        out += (a[1:] + a[:-1]) / 2
        return out, out.sum()

    assert_same(smoothed, (np.arange(9.0),), (np.arange(0.0),))


def test_the_module_is_in_the_standard_dialects_until_the_passes_lower_it():
    def norm(a):
        total = 0.0
        for i in range(len(a)):
            total += a[i] * a[i]
        return math.sqrt(total)

    compilation = hooplc.jit(norm, backend="mlir").compile_for(np.ones(2))
    for operation in ("func.func", "arith.mulf", "cf.cond_br", "math.sqrt", "memref.load"):
        assert operation in compilation.mlir
        assert operation not in compilation.optimised_mlir
    assert "llvm.func @entry" in compilation.optimised_mlir


def test_users_choose_the_passes():
    def twice(x):
        return x * x + x * x

    def products(backend):
        compiled = hooplc.jit(twice, backend=backend)
        assert compiled(3.0) == 18.0
        return compiled.compile_for(float).optimised_mlir.count("llvm.fmul")

    assert products(MLIR([])) == 2
    assert products(MLIR([]).with_passes("--sccp", "cse")) == 1


def test_a_pass_that_fails_is_reported_at_the_function():
    with pytest.raises(hooplc.CompileError, match=r"(?s)mlir-opt.* failed.*no-such-pass") as raised:
        hooplc.jit(depth, backend=MLIR(["no-such-pass"]))(1)
    assert raised.value.lineno == depth.__code__.co_firstlineno


def test_the_command_shows_the_module_before_and_after(folder):
    folder.write("half.py", "def half(x):\n    return x * 0.5\n")
    shown = folder.hooplc("show", "--stage", "mlir", "half.py:half", "1.0").stdout
    assert 0 < shown.index("arith.mulf") < shown.index("llvm.fmul")


def test_a_loop_that_canonicalising_cuts_off(monkeypatch):
    monkeypatch.setattr(tools, "_MOST_SECONDS", 20)
    make, size, _timed_size = short_arrays.KERNELS[short_arrays.clipped_descent]
    assert_same(short_arrays.clipped_descent, make(size))
