"""`numba.types`."""

from hooplc.numba.language.vocabulary import WrapperAddressProtocol as WrapperAddressProtocol
from hooplc.numba.language.vocabulary import refusing as _refusing
from hooplc.signatures.types import NAMES as _NAMES
from hooplc.signatures.types import unliteral as unliteral

globals().update(_NAMES)
__getattr__ = _refusing("types", "see the types that docs/numba.md lists")
