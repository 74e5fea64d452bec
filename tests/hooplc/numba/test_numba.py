import ast
import ctypes
import pickle
import warnings

import numpy as np
import pytest
from hooplc.numba.core.errors import TypingError

import hooplc
from hooplc import numba
from hooplc.numba import float32, float64, int32, int64, njit, types, uint8
from hooplc.numba.extending import intrinsic, overload, overload_method, register_jitable
from hooplc.numba.typed import Dict, List


def outcomes(function, *arguments):
    """The result natively, and on the interpreter with no fuel at all."""
    options = {**function._options._asdict(), "verify": True}
    native = hooplc.jit(function.py_func, **options)
    assert native.compile_for(*arguments).is_native
    with np.errstate(all="ignore"):
        starved = hooplc.jit(function.py_func, **{**options, "fuel": 0})(*arguments)
    return {repr(native(*arguments)), repr(starved)}


def test_types_are_spelt_as_in_numba():
    assert float64[:, ::1] is types.Array(float64, 2, "C") is numba.typeof(np.ones((2, 2)))
    assert (int32[::1, :].layout, int32[:].layout) == ("F", "A")
    assert numba.typeof((1, 2)) is types.UniTuple(int64, 2) is types.Tuple([int64, int64])
    assert numba.void(float32[:], numba.b1).args == (float32[:], numba.boolean)
    assert pickle.loads(pickle.dumps(float64[:])) is float64[:]
    assert numba.from_dtype(np.dtype("u1")) is uint8 and np.zeros(1, uint8).dtype == np.uint8
    assert isinstance(int32, types.Integer) and not isinstance(numba.b1, types.Number)


@pytest.mark.parametrize("signature", ["i4(f8, u1)", int32(float64, uint8)])
def test_a_signature_converts_arguments_and_result(signature):
    @njit(signature)
    def scaled(x, n):
        return x / 4 * n

    assert outcomes(scaled, 10, 259) == {"np.int32(7)"}
    assert njit(lambda: scaled(10, 259) + 0.5)() == 7.5


def test_the_signature_with_the_mildest_conversions_is_taken():
    @njit(["f8(f8)", "i8(i8)", "f4(f4)", "UniTuple(f8, 2)(UniTuple(i8, 2))", (float64[:],)])
    def same(x):
        return x

    given = 1, np.int8(1), 1.5, np.float32(1), (1.5, 2)
    assert repr([same(x) for x in given]) == "[1, np.int64(1), 1.5, np.float32(1.0), (1.0, 2.0)]"
    with pytest.raises(TypeError, match=r"No matching definition for .* array\(int64, 1d, C\)"):
        same(np.arange(2))


@pytest.mark.parametrize(
    ("decorate", "error", "message"),
    [
        (lambda: njit("f8(f8, f8)"), TypeError, "has 1 parameter, and the signature"),
        (lambda: njit("f9(f8)"), TypeError, "is no type or signature"),
        (lambda: njit(locals={"x": 3}), TypeError, "is no type"),
        (lambda: njit(fast=True), TypeError, "no option 'fast'"),
        (lambda: njit(error_model="c"), ValueError, "'python' or 'numpy'"),
        (lambda: numba.vectorize(target="cuda"), NotImplementedError, "numba.cuda"),
    ],
)
def test_a_wrong_decorator_is_refused(decorate, error, message):
    with pytest.raises(error, match=message):
        decorate()(lambda x: x)


def test_locals_and_casts_wrap_and_python_ints_do_not():
    @njit(locals={"h": numba.uint32, "part": float32})
    def hashed(n):
        h, part = 2166136261, 0.1
        for i in range(n):
            h = (h ^ i) * 16777619
        return h, part, uint8(n + 300), numba.int8(200), np.zeros(1, dtype=int32).itemsize

    h = 2166136261
    for i in range(9):
        h = (h ^ i) * 16777619 % 2**32
    assert outcomes(hashed, 9) == {
        repr((np.uint32(h), np.float32(0.1), uint8(53), np.int8(-56), 4))
    }
    assert njit(lambda n: int64(n) * n)(2**32) == 0
    with pytest.raises(OverflowError):
        njit("i8(i8)")(lambda n: n * n)(2**32)


def test_scalars_are_computed_in_64_bits_and_stores_wrap():
    @njit
    def totals(a, x):
        count, total, b = 0, 0.0, a.astype(np.int8)
        for i in range(len(a)):
            count += a[i]
            total += x[i]
            b[i] += 100
        return count, a[0] + a[1] - 400, total, b[0], (a[0] > 0) + (a[1] > 0), x[0] * x[0]

    found = outcomes(totals, np.uint8([100, 200]), np.float32([2**24, 1]))
    wide = np.int64(300), np.int64(-100), np.float64(2**24 + 1)
    assert found == {repr((*wide, np.int8(-56), np.int64(2), np.float32(2**48)))}


def test_a_widened_scalar_still_goes_into_a_narrow_array():
    @njit
    def brightened(a):
        b = a.copy()
        b += a[0] + 1
        b += a * 2
        b //= a[0] - 98
        return b, sum(a), sum([a[1], a[1]]), sum((a[1], a[1]))

    assert outcomes(brightened, np.uint8([100, 200])) == {
        repr((np.uint8([72, 94]), *np.int64([300, 400, 400])))
    }


def test_an_integer_is_unsigned_only_where_its_value_needs_it():
    @njit
    def mixed(a, small, big):
        for _ in range(2):
            big = big * 3 + 1
        counted = a[0] - a[0] - 1, pow(small[0], 2), (small + 100)[0]
        return *counted, a[0] * a[0], small[0] * 0xFFFFFFFFFFFFFFFF, big

    given, unsigned = (np.uint32([2**32 - 1]), np.uint8([200])), np.uint64
    counted = np.int64([-1, 40000, 300])
    expected = repr(
        (*counted, unsigned((2**32 - 1) ** 2), unsigned(2**64 - 200), unsigned(2**63 + 4))
    )
    assert outcomes(mixed, *given, unsigned(2**63)) == {expected}
    assert repr(mixed(*given, 2**63)) == expected
    with pytest.raises(OverflowError):
        njit("i8(i8)")(abs_of)(2**63)


def test_a_type_or_a_record_array_is_an_argument():
    records = np.ones(2, [("x", "f8")]).view(np.recarray)
    assert njit(lambda r, kind: r.x.astype(kind))(records, float32).dtype == np.float32


def test_records_flags_and_nditer():
    @njit
    def update(records, a):
        first = records[0]
        first.x = records.n.sum() + len(records)
        items = [item.item() for item in np.nditer(a)]
        return records[0].x, a.flags.c_contiguous, a.flags.f_contiguous, items

    given = np.ones(2, [("x", "f8"), ("n", "i4")]), np.arange(4).reshape(2, 2).T
    assert outcomes(update, *given) == {"(np.float64(4.0), False, True, [0, 1, 2, 3])"}
    assert njit((numba.typeof(given[0]),))(lambda records: records[1].n)(given[0]) == 1


def test_a_function_of_cythons_can_be_called():
    address = numba.extending.get_cython_function_address("scipy.special.cython_special", "gammaln")
    gammaln = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double, ctypes.c_int)(address)
    assert njit(lambda x: gammaln(x, 0))(3) == pytest.approx(np.log(2))

    class Wrapped(types.WrapperAddressProtocol):
        def __wrapper_address__(self):
            return address

        def signature(self):
            return float64(float64, int32)

    wrapped = Wrapped()
    assert njit(lambda x: wrapped(x, 0))(3) == gammaln(3, 0)


def test_the_error_model_decides_a_division_by_zero():
    def ratios(x, n):
        return x / n, n // n

    assert outcomes(njit(ratios, error_model="numpy"), 1.0, 0) == {"(np.float64(inf), np.int64(0))"}
    with pytest.raises(ZeroDivisionError):
        njit(ratios)(1.0, 0)


def test_options_keep_their_meaning():
    jitted = numba.jit(nopython=True, nogil=1, parallel={"prange": True}, inline="always")(abs_of)
    assert jitted.py_func is abs_of and jitted._options.nogil and jitted._options.parallel
    assert njit(fastmath={"fast"})(abs_of)._options.fastmath
    assert not njit(fastmath={"nnan"})(abs_of)._options.fastmath
    assert numba.jit(forceobj=True)(lambda x: x.real.__class__)(1) is int


def test_a_function_tells_its_signatures():
    jitted = njit(abs_of)
    jitted.compile("(float32[::1],)")
    assert jitted(np.ones(1, "f4")) == jitted(-1) == 1
    assert jitted.signatures == [(float32[::1],), (int64,)]
    assert jitted.overloads[int64,].signature == int64(int64) and len(jitted.inspect_llvm()) == 2
    assert njit("f8(i4)")(abs_of).nopython_signatures == [float64(int32)]


def test_a_signature_takes_a_value_of_several_types():
    half, maybe = njit("f4(f8)")(lambda x: x / 2), njit("optional(f8)(optional(i8))")(lambda x: x)
    both = njit(lambda a, n: (half(a[0] if n else 1), maybe(n if n else None)))
    assert repr([both(np.ones(1), n) for n in (0, 3)]) == repr([(half(1), None), (half(1), 3.0)])


def test_a_signature_binds_names_when_it_decorates():
    global FACTOR
    made = []
    for FACTOR, offset in (2, 10), (3, 20):

        def scaled(x):
            return FACTOR * x + offset  # noqa: B023

        pointer = numba.cfunc("i8(i8)")(scaled)
        made += njit("i8(i8)")(scaled), numba.vectorize(["i8(i8)"])(scaled), pointer
    FACTOR = None
    made = [getattr(each, "ctypes", each) for each in made]
    assert [f(1) for f in made] == [12] * 3 + [23] * 3 and njit(lambda f: f(2))(made[0]) == 14


def test_a_function_that_is_sent_keeps_its_declarations():
    offset = 1
    jitted = njit("f4(u1)", locals={"y": float32})(lambda x: (y := x + offset) * y)
    offset = None
    assert (
        repr(pickle.loads(pytest.importorskip("cloudpickle").dumps(jitted))(258))
        == "np.float32(9.0)"
    )


def test_a_range_takes_floats():
    assert outcomes(njit(lambda x: [i for i in range(x / 2, x)]), 5) == {"[2, 3, 4]"}  # noqa: C416


def abs_of(x):
    return abs(x)


def test_typed_containers():
    @njit
    def grouped(words, seen):
        rows = List.empty_list(float64[::1])
        lengths = Dict.empty(key_type=types.unicode_type, value_type=types.ListType(int64))
        for word in words:
            lengths[word] = List([len(word)])
            rows.append(np.zeros(len(word)))
            seen[word] = len(rows[-1])
        return lengths

    seen = Dict.empty(types.unicode_type, int64)
    assert grouped(List(["a", "bc"]), seen) == {"a": [1], "bc": [2]} and seen == {"a": 1, "bc": 2}
    assert isinstance(seen, Dict) and isinstance(List(), List)


def test_a_new_typed_container_casts_its_numbers():
    @njit
    def filled(x):
        small, totals = List.empty_list(uint8), Dict.empty(int64, value_type=float64)
        small.append(x)
        totals[0] = 1
        return small, totals

    assert outcomes(filled, 300) == {"([np.uint8(44)], {0: 1.0})"}


def size_of(x, extra=0):
    raise NotImplementedError


@overload(size_of)
def choose_size_of(x, extra=0):
    if isinstance(x, types.Array) and x.dtype == float64:
        ndim = x.ndim
        return lambda x, extra=0: x.size * ndim + extra
    if isinstance(x, types.Integer):
        return lambda x, extra=0: 1 + extra
    if isinstance(x, types.BaseTuple):
        raise TypingError("no tuples, please")


def zeros_of_rank(rank): ...


@overload(zeros_of_rank)
def choose_zeros_of_rank(rank):
    shape = (1,) * rank.literal_value
    return lambda rank: np.zeros(shape)


@overload_method(types.Array, "second")
def choose_second(a):
    return lambda a: a[1]


def test_overloads_are_chosen_by_type():
    twice = register_jitable(inline="always")(lambda x: 2 * x)
    sizes = njit(lambda a, n: (size_of(a), twice(size_of(n, extra=2)), a[0].second()))
    assert sizes(np.ones((2, 3)), 7) == (12, 6, 1.0)
    assert outcomes(njit(lambda a: size_of(a, extra=1)), np.ones(2)) == {"3"}
    with pytest.raises(TypingError, match=r"no overload of size_of takes \(float64, int64\)"):
        sizes(np.ones((2, 3)), 7.0)
    assert outcomes(njit(lambda: zeros_of_rank(2))) == {"array([[0.]])"}
    with pytest.raises(TypingError, match="no tuples, please"):
        sizes(np.ones((2, 3)), (1,))


def power(x, n): ...


@overload(power)
def choose_square(x):
    return lambda x: x * x


@overload(power)
def choose_power(x, n):
    if not isinstance(n, types.Literal):
        return lambda x, n: numba.literally(n)
    assert types.unliteral(x) in types.integer_domain and not isinstance(x, types.Sequence)
    exponent = n.literal_value
    return lambda x, n: x**exponent * size_of(x)


def test_an_overload_is_told_the_values_that_it_asks_for():
    assert outcomes(njit(lambda x: power(x, 2)), 5) == {"25"}
    both = njit(lambda x, n: power(x, n) + zeros_of_rank(numba.literally(n)).ndim)
    assert (both(3, 2), both(3, 1)) == (11, 4)
    assert [njit(lambda n: power(2, n))(n) for n in (3, np.int64(4))] == [8, 16]


def only_for_python(a, **options):
    warnings.warn("interpreted", stacklevel=1)
    return np.cumsum(a) * options["scale"]


def test_objmode_interprets_its_calls_and_types_its_results():
    @njit
    def mixed(a, scale):
        total = 0.0
        for _ in range(2):
            with numba.objmode(sums="float64[:]", count=int32):
                sums = only_for_python(a, scale=scale)
                count = len(sums.tolist())
            total += sums[-1] + count
        with numba.objmode:
            only_for_python(a, scale=1)
        return total

    with pytest.warns(UserWarning, match="interpreted"):
        assert mixed(np.ones(3), 2) == 18.0
        with pytest.raises(TypeError, match="complex128"):
            mixed(np.ones(3), 2j)
    assert str(mixed.compile_for(np.ones(3), 2).result_type) == "float | float64"


def test_literal_unroll_compiles_the_body_for_each_item():
    @njit
    def total_size(things):
        total = 0
        for thing in numba.literal_unroll(things):
            for factor in numba.literal_unroll((1, np.int8(2))):
                if total > 100:
                    break
                total += size_of(thing) * factor
        return total

    assert total_size((np.ones(2), 5, np.ones((2, 2)))) == 33


def test_what_is_not_offered_is_refused_by_name_where_it_is_used():
    @intrinsic
    def popcount(context, x):
        raise AssertionError

    with pytest.raises(hooplc.CompileError, match=r"popcount needs numba\.extending\.intrinsic"):
        njit(lambda x: popcount(x))(3)
    with pytest.raises(NotImplementedError, match=r"needs numba\.generated_jit"):
        numba.generated_jit(nopython=True)(abs_of)(np.ones(3))
    with pytest.raises(AttributeError, match=r"does not offer numba\.gdb"):
        _ = numba.gdb
    with pytest.raises(NotImplementedError, match=r"abs_of needs numba\.cuda\.jit"):
        numba.cuda.jit(abs_of)[1, 1](0)
    assert not numba.cuda.is_available()


def test_generated_functions_compile():
    made = {}
    exec("def twice(x):\n    return 2 * x", made)
    exec(compile(ast.parse("\n\ndef half(x): return x / 2"), "<tree>", "exec"), made)
    exec("def twice(x):\n    return 3 * x", {})
    assert njit(made["twice"])(4) == 8 and numba.vectorize(made["half"])([3]).tolist() == [1.5]
    assert njit(eval("lambda x: -x"))(1) == -1


def test_a_process_can_do_without_the_audit_hook(folder):
    script = """
        import sys
        sys.addaudithook(lambda event, _: event == "sys.addaudithook" and print("hooked"))
        from hooplc.numba import njit
        print(njit(lambda x: -x)(1))
    """
    folder.write("script.py", script)
    assert folder.python("script.py").stdout == "hooked\n-1\n"
    assert folder.python("script.py", HOOPLC_EXEC_SOURCES="0").stdout == "-1\n"


def test_a_cfunc_can_be_made_of_a_jitted_function():
    assert numba.cfunc("f8(f8)")(njit(lambda x: -x)).ctypes(1) == -1


def test_the_types_of_a_tuple_may_not_be_an_iterator():
    with pytest.raises(TypeError, match="has no len"):
        numba.types.Tuple(iter([numba.int64, numba.float64]))


class Tagged(np.ndarray):
    def __array_finalize__(self, source):
        self.unit = getattr(source, "unit", "m")


def test_a_subclass_that_only_adds_attributes_is_an_array():
    @njit
    def add(a, pair):
        for index in numba.pndindex(a.shape):
            a[index] += pair[0][index] + numba.get_thread_id()
        return numba.get_num_threads()

    a = np.ones((2, 2)).view(Tagged)
    assert add(a, (a, 1)) == numba.get_num_threads() and a.sum() == 8
    assert njit("f8(f8[:, :])")(lambda m: (m * m)[0, 0])(a.view(np.matrix)) == 4
    with pytest.raises(hooplc.CompileError, match="MaskedArray"):
        add(np.ma.ones((2, 2)), (a, 1))


link_type = numba.deferred_type()


@numba.experimental.jitclass(
    [("weight", float32), ("counts", int64[:]), ("next", numba.optional(link_type))]
)
class Link:
    total: float

    def __init__(self, weight, following):
        self.weight, self.next, self.total = weight, following, 0
        self.counts = np.zeros(2, np.int64)

    def add(self, x):
        self.total += x * self.weight
        self.counts[0] += 1
        if self.next is not None:
            self.next.add(x)

    @property
    def mean(self):
        return self.total / self.counts[0]

    @staticmethod
    def twice(x):
        return 2 * x


link_type.define(Link.class_type.instance_type)


def test_a_jitclass_casts_its_fields():
    @njit
    def extended(link):
        first = Link(Link.twice(2), link)
        first.add(3)
        return first

    last = Link(0.1, None)
    assert (repr(last.weight), repr(last.total)) == ("np.float32(0.1)", "0.0")
    last.weight = 2
    first = extended(last)
    first.add(1)
    assert (first.mean, last.mean, repr(first.weight)) == (8.0, 4.0, "np.float32(4.0)")
    with pytest.raises(AttributeError, match="no field 'wieght'"):
        last.wieght = 1


PROJECT = """
    import sys
    sys.modules["numba"] = None
    import numpy as np
    import hooplc.numba as numba
    sys.modules["numba"] = numba
    from numba.core.extending import overload
    from numba.typed.typedlist import List
    assert List is numba.typed.List and sys.modules["numba.typed"] is numba.typed
    def step(x): return x + 1
    @overload(step)
    def choose(x): return lambda x: x + STEP
    STEP = {}
    @numba.njit("f4(i8)", locals=dict(y=numba.uint8), cache=True)
    def f(n):
        y = step(n) + numba.int16(0)
        return y
    for LATER in (1, STEP):
        @numba.njit("i8()", cache=True)
        def g(): return LATER
        first = g if LATER == 1 else first
    assert (first(), g()) == (1, STEP) or numba.config.DISABLE_JIT
    rises = numba.stencil(lambda a: a[0] - a[-1] + STEP)
    cached = numba.njit(lambda a: rises(a), cache=True)
    assert numba.config.DISABLE_JIT or cached(np.arange(2)).tolist() == [0, 1 + STEP]
    print(f(255), hasattr(f, "py_func"), "typeinfer" in sys.modules)
"""


def test_it_needs_no_numba_and_is_cached_and_can_be_disabled(folder, monkeypatch):
    printed = [folder.output_of(PROJECT.format(step)) for step in (2, 2, 3)]
    assert printed == ["1.0 True True", "1.0 True False", "2.0 True True"]
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert folder.output_of(PROJECT.format(2)) == "256 False False"
