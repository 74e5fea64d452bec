"""`numba.core.errors`. What Numba's compiler raises is a `hooplc.CompileError` here."""

import hooplc


class NumbaWarning(Warning):
    """For filters to name. Nothing issues it."""


NumbaDeprecationWarning = NumbaPendingDeprecationWarning = NumbaWarning
NumbaExperimentalFeatureWarning = NumbaPerformanceWarning = NumbaTypeSafetyWarning = NumbaWarning

_ERRORS = """LoweringError NumbaError NumbaNotImplementedError NumbaTypeError NumbaValueError
    RequireLiteralValue TypingError UnsupportedBytecodeError UnsupportedError"""


def __getattr__(name: str) -> type[Exception]:
    """The class is fetched late, since that loads part of the compiler."""
    if name not in _ERRORS.split():
        raise AttributeError(f"hooplc.numba does not offer numba.core.errors.{name}")
    return hooplc.CompileError
