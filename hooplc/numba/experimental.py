"""`numba.experimental`."""

from hooplc.numba.language.vocabulary import refusing

__getattr__ = refusing("experimental", "use a plain class")
