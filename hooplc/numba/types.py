"""`numba.types`."""

from hooplc.numba.language.vocabulary import WrapperAddressProtocol as WrapperAddressProtocol
from hooplc.numba.refusals import refusing as _refusing
from hooplc.signatures import types as _types
from hooplc.signatures.types import unliteral as unliteral

globals().update(_types.NAMES)

# Numba's abstract classes and sets of types, for an overload to test its arguments with.
ArrayCompatible = Buffer = _types.Array
BaseAnonymousTuple = _types.BaseTuple
Sequence = _types.ListType | _types.UniTuple
Container = Sequence | _types.Set
IterableType = Container | _types.Array | _types.DictType | _types.UnicodeType
signed_domain = frozenset({_types.i1, _types.i2, _types.i4, _types.i8})
unsigned_domain = frozenset({_types.u1, _types.u2, _types.u4, _types.u8})
integer_domain = signed_domain | unsigned_domain
real_domain, complex_domain = frozenset({_types.f4, _types.f8}), frozenset({_types.c8, _types.c16})
number_domain = integer_domain | real_domain | complex_domain

__getattr__ = _refusing("types", "see the types that docs/numba.md lists")
