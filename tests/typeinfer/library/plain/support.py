"""Holding the library's functions to NumPy's, on operands that hypothesis draws."""

import numpy as np
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import hooplc
from tests.support import difference, outcome
from tests.typeinfer.library.numpy.samples import LAYOUTS
from tests.typeinfer.snippets import one_liner

REALS, NUMBERS = "?Blfd", "?BlfdD"
"""Dtypes, by NumPy's letters: one of each kind, and both widths of float."""
LENGTHS = st.sampled_from([3, 2, 1, 4, 9, 0])
_FINITE = [1, 0, 2, 3, 100, -1, -7, 0.5, -0.25]
"""Their sums and products are exact, so the order of adding them does not show."""
_SPECIAL = [np.nan, np.inf, -np.inf]


@st.composite
def arrays(draw, dtypes="d", ndim=1, *, shape=None, finite=False, layouts=("C", "spaced")):
    """Arrays of these dtypes. Each dtype and layout is compiled for, so keep them few."""
    dtype = np.dtype(draw(st.sampled_from(dtypes)))
    shape = shape or [draw(LENGTHS) for _ in range(ndim)]
    random = np.random.default_rng(draw(st.integers(0, 999)))
    is_special = dtype.kind in "fc" and not finite and draw(st.booleans())
    items = random.choice(_FINITE + _SPECIAL * is_special, shape)
    if dtype.kind == "c":
        items = items + 1j * random.choice(_FINITE, shape)
    items = items.astype(dtype if dtype.kind in "bfc" else int).astype(dtype)
    return LAYOUTS[draw(st.sampled_from(layouts))](items)


def _copy(operand):
    if not isinstance(operand, np.ndarray) or not operand.flags.writeable:
        return operand
    return operand.copy("K") if operand.flags.forc else LAYOUTS["spaced"](operand)


def check(text, *strategies, backend="interpreter", examples=18, inlined=True):
    """A one-liner on `a`, `b`, `c`... gives NumPy's result or exception, by the library's code."""
    function = one_liner(text, "abcde"[: len(strategies)])
    compiled, used = hooplc.jit(function, backend=backend, verify=True), []

    @settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.tuples(*strategies))
    def run(operands):
        got, want = (outcome(f, tuple(map(_copy, operands))) for f in (compiled, function))
        fault = difference(got, want, 1e-6 if _is_single(want[0]) else 1e-12)
        assert not fault, f"{text} on {operands!r}: {fault}"
        if not any(used):
            rewrites = compiled.compile_for(*operands).rewrites
            used.append(any(each.rule == "inline_library" for each in rewrites))

    run()
    assert any(used) == inlined, f"{text}: the library was {'not ' * inlined}used"


def _is_single(result):
    return getattr(result, "dtype", None) in (np.float32, np.complex64)
