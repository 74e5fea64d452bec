import numpy as np
import pytest
from hypothesis import strategies as st

from tests.typeinfer.library.numpy.samples import agrees, ramp
from tests.typeinfer.library.plain.support import arrays, check

ONE = {"layouts": ["C"]}
METHODS = ["sum", "min", "max", "prod", "any", "all", "argmin", "argmax", "mean", "var", "std"]
FUNCTIONS = ["ptp", "count_nonzero", "median", "nanmedian"]
FUNCTIONS += [f"nan{name}" for name in METHODS if name not in ("any", "all")]
SCANS = ["cumsum", "cumprod", "nancumsum", "nancumprod"]
AXES = st.integers(-3, 2)


@pytest.mark.parametrize("name", METHODS[3:] + FUNCTIONS + SCANS)
def test_of_a_vector(name):
    check(
        f"np.{name}(a)",
        arrays("f" if name.startswith(("nanarg", "nancum", "nanstd")) else "bf", **ONE),
    )


@pytest.mark.parametrize(
    "name", [*METHODS, "count_nonzero", "median", "nanmin", "nanstd", "cumsum"]
)
def test_along_an_axis(name):
    call = f"a.{name}(b)" if name in METHODS else f"np.{name}(a, axis=b)"
    check(call, arrays("d", 2, **ONE), AXES)


@pytest.mark.parametrize(
    "text",
    [
        "a.sum(b, keepdims=True)",
        "a.argmax(keepdims=True)",
        "a[0, 0].mean(b, keepdims=True)",
        "a.std(b, ddof=1, keepdims=True)",
        "np.nanvar(a, ddof=b)",
        "a.sum(b, dtype=float)",
        "a.cumsum(b), a.cumprod()",
        "a.any(), a.all(), np.median(a), a.prod()",
    ],
)
def test_more_axes_and_options(text):
    check(text, arrays("f" if "nan" in text else "B", 3, **ONE), AXES)


def test_any_and_all_find_one_item_anywhere():
    cases = [(np.arange(150) == place,) for place in (0, 31, 32, 63, 64, 127, 128, 149, 150)]
    agrees("a.any(), (~a).all()", *cases)


def test_the_extremes_of_nothing_but_nan_and_infinity():
    cases = [(np.array(items),) for items in ([np.nan], [np.nan, np.inf], [-np.inf, np.nan], [])]
    agrees("np.nanmin(a), np.nanmax(a)", *cases)


def test_of_complex_numbers():
    check("a.mean(), a.var(), np.nansum(a), a.cumsum(), a.any()", arrays("D", finite=True, **ONE))


def test_in_native_code_on_both_sides_of_the_sizes_that_numpy_takes():
    text = "a.sum(b), a.argmax(b, keepdims=True), a.cumsum(b), a.std(), a[0].argmin(), a.all()"
    shapes = (3, 4), (10, 3000), (0, 2)
    cases = [(ramp(*shape) % 11, axis) for shape in shapes for axis in (0, -1, 2)]
    agrees(text, *cases, native=False, tolerance=1e-12)


@pytest.mark.parametrize("text", ["a.sum((0, 1))", "a.mean(where=a > 0)", "a.sum(0, np.int8)"])
def test_the_rest_is_left_to_numpy(text):
    check(text, arrays(shape=[2, 2], finite=True, **ONE), inlined=False, examples=3)


def test_membership():
    check("b in a, b not in a, np.all(a.sum() > b)", arrays("Bd", 2), st.sampled_from([2, 300]))
