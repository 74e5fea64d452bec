"""The functions whose result type follows from their operands' types, so that samples prove it.

Of any other the samples only give the likely type. Its result is a union of that and `object`, and
the interpreter takes over for a result that no sample showed.
"""

from collections.abc import Sequence

import numpy as np

from cfg.ir.intrinsics import Member
from typeinfer.library.plain import CONTENTS
from typeinfer.types import Object, Type, leaves

_OTHERS = """argpartition array_split ascontiguousarray asfortranarray atleast_1d atleast_2d
    atleast_3d bartlett blackman broadcast_arrays broadcast_to choose compress copy diagflat
    diagonal dstack eigh eigvalsh einsum empty empty_like expand_dims fft fft2 fftfreq fftn fftshift
    flip fliplr flipud full full_like geomspace hamming hanning histogram2d ifft ifft2 ifftn
    ifftshift irfft irfft2 lexsort logspace lstsq meshgrid moveaxis ones ones_like packbits pad
    partition pinv polyder polyfit polyint qr ravel reshape resize rfft rfft2 rfftfreq rot90 select
    sliding_window_view slogdet split svd svdvals swapaxes tensordot transpose tri unpackbits unwrap
    vander zeros zeros_like"""
_DECIDED = {*" ".join([*CONTENTS.values(), _OTHERS]).split(), "indices"}
_DECIDED -= {"corrcoef", "cov", "cross", "matrix_power"}
_TAKE_SHAPES = "broadcast_to empty full indices ones reshape resize tile zeros"


def is_decided(function: object, types: Sequence[Type]) -> bool:
    """Whether no value or shape of such operands gives the function's result another type."""
    name = getattr(function, "__name__", "")
    if name.lstrip(".") in _TAKE_SHAPES.split() and any(
        isinstance(t, Object) for t in leaves(types)
    ):
        return False  # the length of a list is the result's number of axes
    if isinstance(getattr(function, "__self__", function), np.ufunc):
        return True
    if type(function) is Member:
        return name != ".squeeze"
    package = str(getattr(function, "__module__", "")).partition(".")[0]
    if package not in ("numpy", "scipy"):
        return True  # an operator, or a built-in function
    return isinstance(function, type) or (package == "numpy" and name in _DECIDED)
