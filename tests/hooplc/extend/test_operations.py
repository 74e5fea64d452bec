import ctypes
import ctypes.util
import math
import operator
import traceback

import numpy as np
import pytest

import hooplc
from cfg import Assign, Const
from hooplc.extend import Check, Effect, Table, Unsupported, array, operation, scalar
from tests.lower.mlir.marks import BACKENDS
from tests.support import assert_same_as_cpython


class Negative(Exception):
    pass


def expand_halve(m, n):
    m.fail_if(n < 0, Negative, "{} is negative", n)
    return n >> 1


@operation(int, result=int, expand=expand_halve, raises=Negative)
def halve(n):
    if n < 0:
        raise Negative(f"{n} is negative")
    return n // 2


@operation(np.uint8, result=np.uint8, expand=lambda m, x: x + x)
@operation(float, result=float, expand=lambda m, x: x + x)
def double(x):
    return x + x


def graph_of(function, *arguments, **options):
    return str(hooplc.jit(function, **options).compile_for(*arguments).graph)


def test_it_is_called_interpreted_and_compiled_alike():
    def caller(n):
        return halve(n) + halve(n + 1)

    assert_same_as_cpython(caller, (7,), (-1,), (True,), (np.int16(9),))


@pytest.mark.parametrize("backend", BACKENDS)
def test_its_exception_has_its_message_and_the_callers_line(backend):
    def caller(n):
        halve(n)  # unused, but it may raise
        return 0

    with pytest.raises(Negative, match="-3 is negative") as raised:
        hooplc.jit(caller, backend=backend)(-3)
    assert "caller" in [frame.name for frame in traceback.extract_tb(raised.tb)]


def test_it_is_folded_and_removed_when_dead():
    def caller(x):
        double(x)
        return halve(20) + halve(halve(8))

    text = graph_of(caller, float)
    assert "return 12" in text and "double" not in text and "halve" not in text


def test_an_operation_with_effects_is_neither_folded_nor_removed():
    calls = []
    note = operation(int, result=None)(calls.append)

    def caller():
        for _ in range(2):
            note(5)

    compiled = hooplc.jit(caller)
    assert compiled.compile_for().is_native and calls == []
    compiled()
    assert calls == [5, 5]


def test_the_exact_signature_wins_and_then_the_first_that_fits():
    def caller(x):
        return double(x)

    assert_same_as_cpython(caller, (np.uint8(200),), (1.5,), (3,), (300,), (np.int32(3),))
    assert [repr(double(x)) for x in (1.5, 3, np.int32(3))] == ["3.0", "np.uint8(6)", "6.0"]


def test_other_types_are_refused_with_those_that_are_declared():
    def caller(x):
        return halve(x)

    def by_keyword(x):
        return halve(n=x)

    expected = r"(?s)halve\(float\) is not declared.*\(int\) -> int"
    with pytest.raises(hooplc.CompileError, match=expected) as raised:
        hooplc.jit(caller)(1.5)
    assert raised.value.lineno == caller.__code__.co_firstlineno + 1
    with pytest.raises(TypeError, match=expected):
        halve(1.5)
    with pytest.raises(hooplc.CompileError, match="no keyword"):
        hooplc.jit(by_keyword)(1)


def test_it_can_be_passed_as_an_argument():
    def apply(function, x):
        return function(x)

    assert_same_as_cpython(apply, (halve, 9), (double, 2.5))


def test_tuples_and_constants_as_results():
    @operation((int, float), result=(float, int, bool), expand=lambda m, p: (*p.fields[::-1], True))
    def swapped(pair):
        return pair[1], pair[0], True

    assert_same_as_cpython(lambda n, x: swapped((n, x)), (1, 2.5), (1, 2))


def expand_reverse(m, a):
    with m.count(a.shape[0] >> 1) as i:
        j = a.shape[0] - 1 - i
        first, last = a.load([i]), a.load([j])
        a.store([i], last)
        a.store([j], first)


@operation(array(np.int32, writable=True), result=None, expand=expand_reverse)
def reverse(a):
    a[:] = a[::-1].copy()


def test_an_operation_that_stores_keeps_its_place_among_loads():
    def caller(a):
        before = a[0]
        reverse(a)
        return before, a[0]

    assert_same_as_cpython(caller, lambda: (np.arange(9, dtype=np.int32)[::-2],))
    with pytest.raises(hooplc.CompileError, match=r"declared for \(writable int32\[:\]\)"):
        hooplc.jit(caller)(np.frombuffer(bytes(8), np.int32))


@pytest.mark.parametrize("backend", BACKENDS)
def test_c_functions_by_name_and_by_pointer(backend):
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    scale = operation(float, np.int32, result=float, native=libm.ldexp)(
        lambda x, n: math.ldexp(x, int(n))
    )
    magnitude = operation(np.int8, result=np.int32, native="abs")(lambda n: abs(int(n)))
    is_odd = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_int64)(lambda n: n % 2 == 1)
    odd = operation(int, result=bool, native=is_odd)(lambda n: n % 2 == 1)

    def caller(x, n):
        return scale(x, n), magnitude(n), odd(n)

    assert hooplc.jit(caller, backend=backend)(12.0, -3) == (1.5, 3, True)


def test_a_check_can_be_declared_by_name():
    nonzero = Check("nonzero", ZeroDivisionError)

    def expand(m, x):
        m.check(nonzero, lambda: x.equals(0), "no inverse")
        return 1.0 / x

    inverse = operation(float, result=float, expand=expand, raises=nonzero)(lambda x: 1.0 / x)
    with pytest.raises(ZeroDivisionError, match="no inverse"):
        hooplc.jit(lambda x: inverse(x))(0.0)


def test_it_is_explained():
    def caller(n):
        return halve(n)

    assert "halve" in str(hooplc.explain(caller, (3,)))


def test_bisecting_blames_a_wrong_expansion_on_native_code_and_a_wrong_rule_by_name():
    off_by_one = operation(int, result=int, expand=lambda m, n: n + 1)(lambda n: n)

    def caller(n):
        return off_by_one(n)

    assert hooplc.bisect(caller, (3,)).verdict == "back end"

    def halves_are_zero(node, facts):
        if isinstance(node, Assign) and Const(halve) in node.operands:
            return node.with_value(Const(0))

    report = hooplc.bisect(lambda n: halve(n) + 1, (8,), rules=[halves_are_zero])
    assert [culprit.rule for culprit in report.culprits] == ["halves_are_zero"]


def test_the_disk_cache_sees_a_changed_expansion(folder):
    script = """
        import hooplc
        from hooplc.extend import operation
        step = operation(int, result=int, expand=lambda m, n: n + {0})(lambda n: n)
        @hooplc.jit(cache=True)
        def caller(n):
            return step(n)
        print(caller(1))
    """
    assert [folder.output_of(script.format(n), PYTHONDONTWRITEBYTECODE="1") for n in (1, 2)] == [
        "2",
        "3",
    ]


def test_a_table_gives_meaning_to_functions_that_exist():
    table = Table()

    @table.resolves(operator.matmul)
    def refuse_numbers(request):
        if request.are_scalars("f", 2):
            raise Unsupported("@ needs pairs", "use *")

    @table.resolves(math.sqrt)
    def unchecked_root(request):
        if request.are_scalars("f", 1):
            return request.operation(scalar(float), lambda m, x: x.intrinsic("sqrt"))

    def root(x):
        return math.sqrt(x)

    assert math.isnan(hooplc.jit(root, tables=[table])(-1.0))
    with pytest.raises(ValueError, match="domain"):
        hooplc.jit(root, tables=[table])(-1)
    with pytest.raises(ValueError, match="domain"):
        hooplc.jit(root)(-1.0)
    with pytest.raises(hooplc.CompileError, match="@ needs pairs"):
        hooplc.jit(lambda x: x @ x, tables=[table])(1.0)


@pytest.mark.parametrize(
    ("types", "options", "error", "message"),
    [
        ([str], {}, TypeError, "not a type of number"),
        ([np.floating], {}, TypeError, "not a type of number"),
        ([int, int], {}, TypeError, "meaning of .* must take 2 operands"),
        ([int], {"expand": lambda n: n}, TypeError, "must take a machine and 1 operand"),
        ([int], {"expand": 3}, TypeError, "expand must be a function"),
        ([int], {"expand": abs, "native": "labs"}, TypeError, "not both"),
        ([int], {"native": "no_such_function"}, ValueError, "no C function"),
        ([int], {"native": abs}, TypeError, "ctypes function"),
        ([int], {"native": ctypes.CFUNCTYPE(None, ctypes.c_float)(abs)}, TypeError, "void"),
        ([complex], {"native": "cabs"}, TypeError, "real numbers"),
        ([int], {"raises": "ValueError"}, TypeError, "exception classes"),
        ([array(float)], {"effect": Effect.NONE}, ValueError, "READS at least"),
    ],
)
def test_a_bad_declaration_is_refused_at_once(types, options, error, message):
    with pytest.raises(error, match=message):
        operation(*types, result=int, **options)(lambda n: n)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"expand": lambda m, n: n.cast(scalar(float))}, "gives float, not int"),
        ({"expand": lambda m, n: None}, "gives None, not int"),
        ({"expand": expand_halve}, "can raise Negative, but declares no check"),
        ({}, "gave float, but is declared to give int"),
    ],
)
def test_a_broken_promise_is_an_error(options, message):
    broken = operation(int, result=int, **options)(lambda n: n / 2)
    with pytest.raises(TypeError, match=message):
        hooplc.jit(lambda n: broken(n))(3)


@pytest.mark.parametrize("backend", BACKENDS)
def test_an_expansion_compares_selects_and_indexes_as_python_spells_it(backend):
    def expand(m, a, n):
        a.store([1], 2.5)
        return (n == 0).select(1, 0), (a.load([0]) != a.load([1])).select(0.5, 2)

    @operation(array(float), int, result=(int, float), expand=expand)
    def undeclared(a, n):
        raise NotImplementedError

    @operation(array(float, writable=True), int, result=(int, float), expand=expand)
    def probe(a, n):
        a[1] = 2.5
        return int(n == 0), 0.5 if a[0] != a[1] else 2.0

    def caller(n):
        return probe(np.full(2, n + 0.5), n)

    assert [hooplc.jit(caller, backend=backend)(n) for n in (0, 2)] == [(1, 0.5), (0, 2.0)]
    with pytest.raises(TypeError, match="writable=True"):
        hooplc.jit(lambda a: undeclared(a, 0))(np.ones(2))


@pytest.mark.parametrize(
    ("expand", "message"),
    [
        (lambda m, a: 1.0 if a.shape[0] == 0 else 2.0, "no value until the code runs"),
        (lambda m, a: a.load([0, 0]), "one index for each of its axes"),
    ],
)
def test_an_error_in_an_expansion_names_the_call(expand, message):
    @operation(array(float), result=float, expand=expand)
    def faulty(a):
        return 1.0

    with pytest.raises(TypeError, match=message) as raised:
        hooplc.jit(lambda a: faulty(a))(np.ones(2))
    assert "faulty(a)" in raised.value.__notes__[0] and __file__ in raised.value.__notes__[0]
