"""Holding a compiled function to what CPython does."""

import warnings

import numpy as np

import hooplc

WAYS = {
    "native": {"verify": True},
    "interpreted": {"backend": "interpreter"},
    "short of fuel": {"fuel": 4},
}


def outcome(function, arguments):
    """The result or the exception, and the arguments as the call left them."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return function(*arguments), arguments
        except hooplc.CompileError:
            raise
        except Exception as error:
            return error, arguments


def difference(got, want, tolerance=0.0, *, exact_arrays=False):
    """None if they agree. Scalars agree to the bit unless there is a tolerance.

    Arrays may differ by rounding, as whole-array operations do, unless they must be exact.
    """
    if isinstance(want, Exception) or isinstance(got, Exception):
        agree = isinstance(want, Exception) and type(got) in (type(want), _builtin(want))
    elif isinstance(want, (tuple, list)):
        if type(got) is type(want) and len(got) == len(want):
            pairs = zip(got, want, strict=True)
            faults = (difference(g, w, tolerance, exact_arrays=exact_arrays) for g, w in pairs)
            return next(filter(None, faults), None)
        agree = False
    elif isinstance(want, np.ndarray):
        agree = isinstance(got, np.ndarray) and _same_array(got, want, exact_arrays)
    elif isinstance(want, (bool, int, float, complex, np.generic)):
        agree = _same_scalar(got, want, tolerance)
    else:
        agree = got is want or got == want
    return None if agree else f"got {got!r}, but CPython gives {want!r}"


def _builtin(error):
    return next(base for base in type(error).__mro__ if base.__module__ == "builtins")


def _same_array(got, want, is_exact):
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return False
    if want.dtype.kind not in "fc":
        return np.array_equal(got, want)
    if is_exact:
        return repr(got.tolist()) == repr(want.tolist())
    tolerance = 1e-5 if np.finfo(want.dtype).bits == 32 else 1e-12
    with np.errstate(all="ignore"):
        return np.allclose(got, want, rtol=tolerance, atol=0, equal_nan=True)


_KINDS = [(bool, np.bool_), (int, np.integer), (float, np.floating), (complex, np.complexfloating)]


def _kind(value):
    return next((kinds for kinds in _KINDS if isinstance(value, kinds)), None)


def _same_scalar(got, want, tolerance):
    """A Python number must come back as one, and so must a NumPy one."""
    if _kind(got) != _kind(want):
        return False
    if str(getattr(got, "dtype", None)) != str(getattr(want, "dtype", None)):
        return False
    got, want = (each.item() if isinstance(each, np.generic) else each for each in (got, want))
    return repr(got) == repr(want) or abs(got - want) < tolerance * abs(want)


def assert_same_as_cpython(function, *cases, tolerance=0.0, **options):
    """Each case is a tuple of arguments, or a function that makes one if they hold arrays."""
    assert cases
    for way, chosen in WAYS.items():
        compiled = hooplc.jit(function, **{**chosen, **options})
        for case in cases:
            fault = difference(*(outcome(f, fresh(case)) for f in (compiled, function)), tolerance)
            assert not fault, f"{function.__name__}{fresh(case)!r}, {way}: {fault}"


def fresh(case):
    if callable(case):
        return case()
    return tuple(each.copy("K") if isinstance(each, np.ndarray) else each for each in case)
